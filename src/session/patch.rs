//! The files that a range of commits changes, as git has them.

use super::{Input, Registry};
use crate::analysis::{FileDiff, Version};
use crate::compilers::{Invocation, Scratch};
use crate::dialects;
use crate::report::review::ChangedFile;
use crate::text::Source;
use anyhow::{Context, Error, Result, bail, ensure};
use std::path::Path;
use std::sync::atomic::AtomicBool;

/// The changed files of a range, each with its two versions compared.
#[derive(Default)]
pub struct Patch {
    pub files: Vec<ChangedFile>,
    /// The files that could not be compared, each with the reason.
    pub failures: Vec<(String, Error)>,
}

impl Patch {
    /// Compares what `git diff RANGE -- PATH` would.
    pub fn of(range: &str, path: Option<&Path>, registry: &Registry) -> Result<Patch> {
        ensure!(
            !range.starts_with('-'),
            "`{range}` is not a range of commits"
        );
        let top = git(["rev-parse", "--show-toplevel"])?;
        let top = Path::new(top.trim_end_matches('\n'));
        let path = path.map(|path| path.to_string_lossy());
        let options = [
            "diff",
            "--raw",
            "-z",
            "--no-abbrev",
            "--no-relative",
            "--no-color",
            "--find-renames",
            range,
            "--",
        ];
        let listing = git(options.into_iter().chain(path.as_deref()))?;
        let (mut fields, mut patch) = (listing.split_terminator('\0'), Patch::default());
        while let Some(record) = fields.next() {
            let [old_mode, new_mode, old_id, new_id, status] =
                record.split(' ').collect::<Vec<_>>()[..]
            else {
                bail!("cannot read git's list of changed files, at `{record}`")
            };
            let old_path = fields.next().unwrap_or_default();
            let new_path = match status.starts_with(['R', 'C']) {
                true => fields.next().unwrap_or_default(),
                false => old_path,
            };
            let name = match old_path == new_path {
                true => new_path.to_owned(),
                false => format!("{old_path} -> {new_path}"),
            };
            let compare = || {
                let old = read(top, old_path, old_mode.trim_start_matches(':'), old_id)?;
                compare([old, read(top, new_path, new_mode, new_id)?], registry)
            };
            match compare() {
                Ok(diff) => {
                    let only = ["D", "A"].iter().position(|&it| it == status);
                    patch.files.push(ChangedFile { name, only, diff });
                }
                Err(error) => patch.failures.push((name, error)),
            }
        }
        Ok(patch)
    }

    /// What git takes as the old side of a range, and as the new.
    pub fn sides(range: &str) -> [String; 2] {
        let commit = |name: &str| if name.is_empty() { "HEAD" } else { name }.to_owned();
        if let Some((old, new)) = range.split_once("...") {
            [
                format!("the merge base of {} and {}", commit(old), commit(new)),
                commit(new),
            ]
        } else if let Some((old, new)) = range.split_once("..") {
            [commit(old), commit(new)]
        } else if let Some(new) = range.strip_suffix("^!") {
            [format!("{new}^"), new.to_owned()]
        } else {
            [range.to_owned(), "the working tree".to_owned()]
        }
    }
}

impl Registry {
    /// A file as one side of a diff. It may hold a program, or the dumps around one pass.
    pub(crate) fn version(&self, source: Source) -> Version {
        let step = match self.open_text(&source.name, &source.text) {
            Ok(Input::Log(mut log)) => Version::of_log(&mut log),
            _ => None,
        };
        step.unwrap_or(Version::Text(source))
    }
}

/// The differences in a file, unless it is neither IR nor a test.
fn compare(sources: [Source; 2], registry: &Registry) -> Result<Option<FileDiff>> {
    let texts = sources.each_ref().map(|source| &*source.text);
    let is_empty = texts.iter().all(|text| text.trim().is_empty());
    let is_code =
        dialects::is_ir_file(&sources[1].name) || dialects::test_dialects(texts).is_some();
    let versions = sources.map(|source| registry.version(source));
    if !is_empty && (is_code || versions.iter().any(|it| matches!(it, Version::Step { .. }))) {
        FileDiff::of(versions, &registry.dialects, None).map(Some)
    } else {
        Ok(None)
    }
}

/// One version of a file. It is empty if there is none, or only a link or a submodule.
fn read(top: &Path, path: &str, mode: &str, id: &str) -> Result<Source> {
    let text = if !mode.starts_with("100") {
        String::new()
    } else if id.bytes().all(|digit| digit == b'0') {
        // Git has no object yet for what is only in the working tree.
        let bytes = std::fs::read(top.join(path)).with_context(|| format!("cannot read {path}"))?;
        String::from_utf8_lossy(&bytes).into_owned()
    } else {
        git(["cat-file", "blob", id])?
    };
    Ok(Source::new(path, &text))
}

fn git<'a>(words: impl IntoIterator<Item = &'a str>) -> Result<String> {
    let (git, scratch) = (Invocation::new("git").and(words), Scratch::new()?);
    git.succeed(&scratch, &AtomicBool::new(false))?
        .stdout_text()
}
