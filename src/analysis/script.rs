//! A user's shell command that judges files.

use crate::compilers::{Invocation, Scratch};
use anyhow::{Result, ensure};
use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

/// How many of the last lines of a script's output are kept.
const OUTPUT_LINES: usize = 20;

/// A command for `sh`, with placeholders such as `{}` for the files that it judges.
pub struct Script {
    command: String,
    placeholders: &'static [&'static str],
    timeout: Duration,
}

/// How a script ended.
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    /// How it failed, if it did: "exits with 1".
    pub failure: Option<String>,
    /// Whether the shell could not find or start a program.
    pub is_not_runnable: bool,
    /// The end of what it printed.
    pub output: String,
}

impl Script {
    /// A script that fails if it takes longer than `timeout`. It must have one of the placeholders.
    pub fn new(
        command: &str,
        placeholders: &'static [&'static str],
        timeout: Duration,
    ) -> Result<Script> {
        ensure!(
            placeholders.iter().any(|it| command.contains(it)),
            "the command `{command}` has no {}, so it would not see what it is to judge",
            placeholders.join(" or ")
        );
        Ok(Script {
            command: command.to_owned(),
            placeholders,
            timeout,
        })
    }

    /// The command with a file for each placeholder, each as one word whatever its name.
    fn line(&self, files: &[&Path]) -> String {
        let (mut line, mut rest) = (String::new(), &*self.command);
        while let Some(character) = rest.chars().next() {
            let mut named = self.placeholders.iter().zip(files);
            match named.find_map(|(name, file)| Some((rest.strip_prefix(name)?, file))) {
                Some((after, file)) => {
                    line += &shell_words::quote(&file.to_string_lossy());
                    rest = after;
                }
                None => {
                    line.push(character);
                    rest = &rest[character.len_utf8()..];
                }
            }
        }
        line
    }

    /// Runs it where irstep runs.
    pub fn run(&self, files: &[&Path], cancel: &AtomicBool) -> Result<Outcome> {
        let scratch = Scratch::new()?;
        let shell = Invocation {
            timeout: Some(self.timeout),
            ..Invocation::new("sh").and(["-c", &format!("exec 2>&1\n{}", self.line(files))])
        };
        let output = shell.run(&scratch, cancel)?;
        let failure = match output.status.code() {
            _ if output.has_timed_out => Some(format!("takes longer than {:?}", self.timeout)),
            Some(0) => None,
            Some(code) => Some(format!("exits with {code}")),
            None => Some(format!("dies ({})", output.status)),
        };
        let said = output.stderr_text()? + &output.stdout_text()?;
        let mut lines: Vec<&str> = said.lines().rev().take(OUTPUT_LINES).collect();
        lines.reverse();
        Ok(Outcome {
            failure,
            is_not_runnable: matches!(output.status.code(), Some(126 | 127)),
            output: lines.join("\n"),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_one_word_and_is_not_expanded_again() {
        let script = Script::new(
            "printf '%s|' {a} {b}",
            &["{a}", "{b}"],
            Duration::from_secs(60),
        )
        .unwrap();
        let files = [Path::new("it's {b}"), Path::new("$HOME; x")];
        let outcome = script.run(&files, &AtomicBool::new(false)).unwrap();
        assert_eq!(
            (outcome.failure, &*outcome.output),
            (None, "it's {b}|$HOME; x|")
        );
    }
}
