//! The files of rustc's `-Zdump-mir`, and the `.diff` files of its MIR tests.

use super::file_name;
use crate::dialects::mir::MIR;
use crate::logs::{Emit, Event, FileOrder, Format, FunctionDump, Moment, Parser, Pass, Section};
use anyhow::Result;
use rustc_hash::FxHashMap;
use std::path::Path;

const HEADING: &str = "// MIR for `";
const OLD_HEADING: &str = "- // MIR for `";

/// The dumps of `-Zdump-mir`, as a folder or one after the other.
pub static RUSTC: Format = Format {
    least_banners: 2,
    file_order,
    unmixed: "remove the folder and compile again",
    ..Format::new(
        HEADING,
        |line| banner(line).is_some(),
        || Box::new(Dumps::default()),
    )
};

/// A test of rustc's that shows one pass as a diff of the whole function.
pub static RUSTC_TEST: Format = Format::new(
    OLD_HEADING,
    |line| line.strip_prefix("- ").and_then(banner).is_some(),
    || Box::new(Diffs),
);

fn banner(line: &str) -> Option<Pass<'_>> {
    let (item, words) = line.strip_prefix(HEADING)?.rsplit_once("` ")?;
    let (moment, name) = match words.split_once(' ')? {
        ("before", pass) => (Moment::Before, pass),
        // Phases, such as `built`, are in lower case.
        ("after", phase) if phase.starts_with(char::is_lowercase) => (Moment::State, phase),
        ("after", pass) => (Moment::After, pass),
        _ => return None,
    };
    Some(Pass {
        function: Some(item),
        ..Pass::new(name, moment)
    })
}

/// Splits `CRATE.ITEM.D-P-NNN.PASS.before.mir` at its number. Older releases write `PPP-NNN`.
fn file_order(path: &Path) -> Option<FileOrder> {
    let name = file_name(path)?;
    // The passes that StateTransform runs get the number of the dump before it.
    let endings = [".StateTransform.before.mir", ".before.mir", ".after.mir"];
    let moment = endings.iter().position(|ending| name.ends_with(ending))? as u64;
    let (rest, _) = name.strip_suffix(".mir")?.rsplit_once('.')?;
    let (item, number) = rest.rsplit_once('.')?.0.rsplit_once('.')?;
    let numbers = number
        .split('-')
        .map(|part| part.parse().ok())
        .chain([Some(moment)]);
    numbers
        .map(|number| Some((item.to_owned(), number?)))
        .collect()
}

/// Emits a banner and its dump, under a name that may tell it from others of the same path.
fn emit_dump(pass: Pass, name: &str, body: &str, emit: Emit) -> Result<()> {
    emit(Event::Pass(Pass {
        function: Some(name),
        ..pass
    }))?;
    if !body.lines().any(|line| line.trim_ascii_end() == "}") {
        return emit(Event::Cut(name));
    }
    emit(Event::Dump(
        FunctionDump::new(name, &MIR, body.trim_start()).into(),
    ))
}

/// Only their files' names tell apart the shims of different types, or the impls that one macro
/// makes.
#[derive(Default)]
struct Dumps {
    /// For each path, the items that have had it, as their files name them.
    namesakes: FxHashMap<String, Vec<String>>,
}

impl Parser for Dumps {
    fn parse(&mut self, section: Section, emit: Emit) -> Result<()> {
        let (line, body) = section.split();
        let Some(
            pass @ Pass {
                function: Some(path),
                ..
            },
        ) = banner(line)
        else {
            return emit(Event::Remark(section.text));
        };
        let item = section
            .file
            .and_then(file_order)
            .and_then(|mut order| order.pop());
        let (item, _) = item.unwrap_or_default();
        let items = self.namesakes.entry(path.to_owned()).or_default();
        // An item's files come together, so only the last one can recur.
        if items.last() != Some(&item) {
            items.push(item);
        }
        match items.len() {
            1 => emit_dump(pass, path, body, emit),
            count => emit_dump(pass, &format!("{path} #{count}"), body, emit),
        }
    }
}

struct Diffs;

impl Parser for Diffs {
    fn parse(&mut self, section: Section, emit: Emit) -> Result<()> {
        if !section.text.starts_with(OLD_HEADING) {
            return emit(Event::Remark(section.text));
        }
        for other_side in ['+', '-'] {
            let lines = section
                .text
                .lines()
                .filter(|line| !line.starts_with(other_side));
            let text: String = lines
                .flat_map(|line| [line.get(2..).unwrap_or_default(), "\n"])
                .collect();
            let (line, body) = Section {
                text: &text,
                ..section
            }
            .split();
            match banner(line) {
                Some(pass) => emit_dump(pass, pass.function.unwrap_or_default(), body, emit)?,
                None => emit(Event::Cut(""))?,
            }
        }
        Ok(())
    }
}
