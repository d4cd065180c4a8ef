//! Making LLVM's dumps into the log that a reader would want.
//!
//! `-filter-print-funcs` still lets through the whole module at the start, and a banner for each pass on every other
//! function. And a pass that deletes its loop prints no dump: its result first shows in the dump before the next pass
//! that changes something, which `-print-before-changed` gives.

use crate::compilers::Dumps;
use crate::dialects::llvm::{ATTRIBUTES, defined_name};
use anyhow::Result;
use std::fs::File;
use std::io::{BufRead, BufReader, BufWriter, Write};
use std::path::Path;

/// Copies the dumps that `-print-changed` wrote to `source`, keeping those that were asked for.
pub(super) fn tidy(source: &Path, target: &Path, dumps: Dumps) -> Result<()> {
    let mut tidier = Tidier {
        output: BufWriter::with_capacity(1 << 16, File::create(target)?),
        only: match dumps {
            Dumps::Of(function) => Some(&function.symbol),
            Dumps::All | Dumps::None => None,
        },
        section: Section::Dropped,
        function: String::new(),
        hidden: Vec::new(),
        held: String::new(),
        attributes: String::new(),
    };
    let (mut input, mut line) = (
        BufReader::with_capacity(1 << 16, File::open(source)?),
        vec![],
    );
    while input.read_until(b'\n', &mut line)? > 0 {
        tidier.line(&String::from_utf8_lossy(&line))?;
        line.clear();
    }
    tidier.release()?;
    Ok(tidier.output.flush()?)
}

/// How many bytes of a file come before LLVM's first dump.
pub(in crate::compilers) fn first_banner(path: &Path) -> Result<u64> {
    let mut offset = 0;
    for line in BufReader::new(File::open(path)?).split(b'\n') {
        let line = line?;
        if line.starts_with(b"*** IR ") {
            break;
        }
        offset += line.len() as u64 + 1;
    }
    Ok(offset)
}

struct Tidier<'a> {
    output: BufWriter<File>,
    /// The one function to keep.
    only: Option<&'a str>,
    section: Section,
    /// The function of the last banner that named one.
    function: String,
    /// The passes that have deleted a loop of that function since its last dump.
    hidden: Vec<String>,
    /// The banners since the first of those, which wait until it is known what it did.
    held: String,
    /// The last line, if it lists the attributes of a function of the first module.
    attributes: String,
}

/// What becomes of the lines under a banner.
#[derive(Clone, Copy, PartialEq)]
enum Section {
    Kept,
    Dropped,
    /// The first module, in or outside the one function to keep.
    Start {
        is_inside: bool,
    },
}

impl Tidier<'_> {
    fn line(&mut self, line: &str) -> Result<()> {
        if line.starts_with("*** IR ") {
            return self.banner(line);
        }
        let is_kept = match &mut self.section {
            Section::Kept => true,
            Section::Dropped => false,
            Section::Start { is_inside } => {
                let is_kept =
                    *is_inside || (line.starts_with("define ") && defined_name(line) == self.only);
                *is_inside = is_kept && !line.starts_with('}');
                // The comment above a function is where its dumps spell out its attributes.
                let above = std::mem::take(&mut self.attributes);
                if is_kept {
                    self.output.write_all(above.as_bytes())?;
                } else if line.starts_with(ATTRIBUTES) {
                    line.clone_into(&mut self.attributes);
                }
                is_kept
            }
        };
        if is_kept {
            self.output.write_all(line.as_bytes())?;
        }
        Ok(())
    }

    fn banner(&mut self, line: &str) -> Result<()> {
        let words = line["*** IR ".len()..].trim_end();
        let (words, is_late) = match words.split_once(" ***") {
            Some((words, _)) => (words, !words.contains(" on ") && words.ends_with(')')),
            None => (words, false),
        };
        self.section = Section::Dropped;
        if words == "Dump At Start" {
            self.section = match self.only {
                Some(_) => Section::Start { is_inside: false },
                None => Section::Kept,
            };
            return Ok(self.output.write_all(line.as_bytes())?);
        }
        if let Some(notice) = words.strip_prefix("Pass ") {
            if let Some(pass) = notice.strip_suffix(" invalidated")
                && pass.ends_with("Pass")
                && self.only.is_none_or(|only| only == self.function)
            {
                self.hidden.push(pass.to_owned());
                self.held.push_str(line);
            }
            return Ok(());
        }
        let unchanged = words.strip_suffix(" omitted because no change");
        let unit = unchanged
            .unwrap_or(words)
            .split_once(" on ")
            .unwrap_or_default()
            .1;
        let function = unit.rsplit_once(" in function ").map_or(unit, |it| it.1);
        if function != self.function && !unit.starts_with(['[', '(']) && !is_late {
            // Only the function's own passes can bring its next dump.
            if self.only.is_none() {
                self.release()?;
            }
            function.clone_into(&mut self.function);
        }
        let is_wanted = |only| {
            let mut group = function.trim_matches(['(', ')']).split(", ");
            is_late || unit == "[module]" || group.any(|member| member == only)
        };
        if words.ends_with(" filtered out") || !self.only.is_none_or(is_wanted) {
            return Ok(());
        }
        if unchanged.is_some() && !self.hidden.is_empty() {
            self.held.push_str(line);
        } else if words.starts_with("Dump Before ") && !self.hidden.is_empty() {
            self.reveal(line)?;
        } else if !words.starts_with("Dump Before ") || is_late {
            self.release()?;
            self.output.write_all(line.as_bytes())?;
            self.section = Section::Kept;
        }
        Ok(())
    }

    /// Starts a dump before a pass, which shows what the hidden passes did.
    fn reveal(&mut self, banner: &str) -> Result<()> {
        self.hidden.dedup();
        self.section = Section::Kept;
        let [pass] = &self.hidden[..] else {
            self.release()?;
            return Ok(self.output.write_all(banner.as_bytes())?);
        };
        let function = self.only.unwrap_or(&self.function);
        writeln!(self.output, "*** IR Dump After {pass} on {function} ***")?;
        // The passes that changed nothing in between follow it.
        let later = self.held.split_inclusive('\n');
        self.held = later
            .filter(|line| !line.starts_with("*** IR Pass "))
            .collect();
        self.hidden.clear();
        Ok(())
    }

    fn release(&mut self) -> Result<()> {
        self.output.write_all(self.held.as_bytes())?;
        self.held.clear();
        self.hidden.clear();
        Ok(())
    }
}
