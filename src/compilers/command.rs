//! A compile as the user asked for it.

use super::process::quoted;
use super::{Compiler, Invocation, Scratch};
use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Programs that only pass their arguments on to a compiler. A cache would swallow the dumps.
const LAUNCHERS: &[&str] = &["ccache", "sccache", "distcc"];

/// A compiler's command line. It is plain data: nothing runs until it is given to a
/// [`Compilation`](super::Compilation).
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct CompileCommand {
    /// The program and its arguments.
    pub words: Vec<String>,
    /// Where it runs, if not where irstep does. Recordings leave this out.
    #[serde(skip)]
    pub directory: Option<PathBuf>,
    /// That folder, if it is only there for this command.
    #[serde(skip)]
    scratch: Option<Arc<Scratch>>,
}

impl CompileCommand {
    /// The command with these words.
    pub fn new<W: Into<String>>(words: impl IntoIterator<Item = W>) -> CompileCommand {
        CompileCommand {
            words: words.into_iter().map(Into::into).collect(),
            directory: None,
            scratch: None,
        }
    }

    /// Splits a line into words at its blanks and quotes, as a shell would, but expands nothing.
    pub fn parse(line: &str) -> Result<CompileCommand> {
        shell_words::split(line)
            .map(CompileCommand::new)
            .with_context(|| format!("cannot read the command `{line}`"))
    }

    /// The usual command for a file, if it is one to compile: a source file, or an IR file with `passes` or a `program`.
    pub fn for_file(
        file: &Path,
        passes: Option<&str>,
        program: Option<&str>,
        compilers: &[&dyn Compiler],
    ) -> Option<CompileCommand> {
        let file = file.to_str()?;
        // A name that starts with a dash would pass for a flag.
        let file = &format!("{}{file}", if file.starts_with('-') { "./" } else { "" });
        let named = program.and_then(|program| {
            let compiler = compilers
                .iter()
                .find(|compiler| compiler.recognises(base_name(program), &[]))?;
            compiler.usual_command(file, passes.or(Some("")))
        });
        let mut words = named.or_else(|| {
            compilers
                .iter()
                .find_map(|compiler| compiler.usual_command(file, passes))
        })?;
        words[0] = program.map_or_else(|| newest_on_path(&words[0]), str::to_owned);
        Some(CompileCommand::new(words))
    }

    /// As [`CompileCommand::for_file`], for a file that is only in memory, such as an example or a pipe.
    pub fn for_text(
        name: &str,
        text: &str,
        passes: Option<&str>,
        program: Option<&str>,
        compilers: &[&dyn Compiler],
    ) -> Result<Option<CompileCommand>> {
        let Some(mut command) =
            CompileCommand::for_file(Path::new(name), passes, program, compilers)
        else {
            return Ok(None);
        };
        // It runs in another folder than the one in which the user named it.
        if let Some(path) = program.filter(|program| program.contains('/')) {
            command.words[0] = std::path::absolute(path)?.display().to_string();
        }
        let scratch = Scratch::new()?;
        std::fs::write(scratch.file(name), text)?;
        command.directory = Some(scratch.path().to_owned());
        command.scratch = Some(Arc::new(scratch));
        Ok(Some(command))
    }

    /// The compiler that it runs, and how.
    pub(super) fn resolve<'c>(
        &self,
        compilers: &[&'c dyn Compiler],
    ) -> Result<(&'c dyn Compiler, Invocation)> {
        let mut words = self
            .words
            .iter()
            .skip_while(|word| LAUNCHERS.contains(&base_name(word)));
        let Some(program) = words.next() else {
            bail!("no compiler is named; give its command, as in `-- clang -O2 -c x.c`")
        };
        let mut invocation = Invocation::new(program).and(words);
        invocation.directory = self.directory.clone();
        let recognises = |compiler: &&dyn Compiler| {
            compiler.recognises(base_name(program), &invocation.arguments)
        };
        match compilers.iter().copied().find(recognises) {
            Some(compiler) => Ok((compiler, invocation)),
            None => {
                let names: Vec<&str> = compilers.iter().map(|compiler| compiler.name()).collect();
                bail!(
                    "irstep does not know how to run `{program}`. It runs {}, with any version or path. \
                     For a build tool, give the one compiler command that it prints. For another compiler that \
                     is built on LLVM or MLIR, pipe its dumps into irstep",
                    names.join(", ")
                )
            }
        }
    }
}

impl fmt::Display for CompileCommand {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let words: Vec<String> = self.words.iter().map(|word| quoted(word)).collect();
        f.write_str(&words.join(" "))
    }
}

/// A program's name without its folder or version.
pub(super) fn base_name(program: &str) -> &str {
    let name = program.rsplit('/').next().unwrap_or(program);
    match name.rsplit_once('-') {
        Some((base, version)) if version.starts_with(|c: char| c.is_ascii_digit()) => base,
        _ => name,
    }
}

/// The tools called `name` that may have come with a compiler, such as `opt-22` for `clang-22`: the one beside the
/// program as it was typed, and the one beside the file that it is a link to.
pub(super) fn sibling_tools(compiler: &Invocation, name: &str) -> Vec<String> {
    let typed = &compiler.program;
    let file = if typed.contains('/') {
        Some(compiler.path(typed))
    } else {
        let mut files = folders_on_path().into_iter().map(|it| it.join(typed));
        files.find(|file| file.is_file())
    };
    let real = file.and_then(|file| file.canonicalize().ok());
    let sibling = |program: &str| {
        let start = program.rfind('/').map_or(0, |slash| slash + 1);
        let version = &program[start + base_name(program).len()..];
        format!("{}{name}{version}", &program[..start])
    };
    let mut tools = vec![sibling(typed)];
    if let Some(real) = real {
        // LLVM's own build calls its compiler `clang-22`, and its tools just `opt` and so on.
        tools.push(sibling(&real.to_string_lossy()));
        tools.push(real.with_file_name(name).display().to_string());
    }
    tools
}

fn folders_on_path() -> Vec<PathBuf> {
    std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect()
}

/// The program to run for a usual name. Distributions install `clang-19` beside `clang-22`, often with no `clang` or an
/// old one, so the first folder on `PATH` that has any gives its newest.
fn newest_on_path(name: &str) -> String {
    let newest_in = |folder: PathBuf| {
        let versions = folder.read_dir().ok()?.flatten().filter_map(|entry| {
            let file = entry.file_name().into_string().ok()?;
            let version: u32 = match file.strip_prefix(name)? {
                "" => 0,
                suffix => suffix.strip_prefix('-')?.parse().ok()?,
            };
            Some((version, file))
        });
        Some(versions.max()?.1)
    };
    folders_on_path()
        .into_iter()
        .find_map(newest_in)
        .unwrap_or_else(|| name.to_owned())
}

/// Whether a file's name ends in one of these extensions.
pub(super) fn has_extension(file: &str, extensions: &[&str]) -> bool {
    file.rsplit_once('.')
        .is_some_and(|(_, extension)| extensions.contains(&extension))
}
