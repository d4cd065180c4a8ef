//! Stopping InstCombine at many counts in one run of `opt`, which spends most of its time starting.
//!
//! The module gets a copy of the function for each count. A counter runs on from one function to the next, and how many
//! candidates a stopped copy has is not known beforehand. So a *spacer* stands before each copy: a long row of calls of
//! `poison`. InstCombine counts its way along the row, and the first call that it may act on makes the rest unreachable.
//! The next copy therefore starts at a count of our choosing, and the calls that are left tell where the last one ended.

use crate::compilers::rewrites::search::State;
use crate::dialects::llvm::{defined_name, unescape};
use anyhow::{Context, Result, ensure};
use rustc_hash::FxHashMap;
use std::fmt::Write;

const CALL: &str = "  call void poison()";

/// What it takes to end a spacer: visits of the call, of the store that replaces it, and of the `ret`.
const SPACER_END: usize = 3;

/// The copies share their debug information, which the verifier forbids and the pass does not mind.
const UNVERIFIED: [&str; 2] = ["-disable-verify", "-disable-auto-upgrade-debug-info"];

/// About how many lines a batch may have before it takes much longer than starting `opt`.
const LINES: usize = 12_000;

/// A function, ready to be copied.
pub(super) struct Batch {
    module: String,
    /// The function's name as the module spells it, with its `@`.
    name: String,
    definition: String,
    /// More candidates than the function has when it is stopped anywhere.
    slot: usize,
    /// A count that the module's own functions do not reach.
    start: usize,
}

impl Batch {
    /// `candidates` is how many the function has, and `others` how many the rest of the module has.
    pub fn new(module: String, symbol: &str, candidates: usize, others: usize) -> Option<Batch> {
        let is_own = |line: &str| defined_name(line).is_some_and(|it| unescape(it) == symbol);
        let mut lines = module.lines().skip_while(|line| !is_own(line)).peekable();
        let header = *lines.peek()?;
        let bare = defined_name(header)?;
        let name = [format!("@{bare}("), format!("@\"{bare}\"(")]
            .into_iter()
            .find(|name| header.contains(name))?;
        let body = Vec::from_iter(lines.take_while(|line| !line.starts_with('}')));
        // A stopped pass still looks at each instruction that it has not come to, though the whole pass may delete it.
        let slot = candidates + body.len();
        Some(Batch {
            definition: body.join("\n") + "\n}\n",
            name,
            module,
            slot,
            start: others + slot,
        })
    }

    /// How many counts to try at once.
    pub fn size(&self) -> usize {
        (LINES / self.slot).clamp(4, 32)
    }

    /// The module that stops a copy at each count, and the options for `opt`. The counts must ascend, so that each copy
    /// sees only declarations that it would have added itself.
    pub fn input(&self, counter: &str, counts: &[usize]) -> Result<(String, Vec<String>)> {
        let mut module = self.module.clone();
        let (mut ranges, mut printed) = (Vec::new(), Vec::new());
        module += &spacer(0, self.start + 1);
        for (index, &count) in counts.iter().enumerate() {
            let start = self.start + index * (SPACER_END + self.slot);
            ranges.push(format!("{start}-{}", start + SPACER_END + count - 1));
            let copy = copy_name(index);
            // A bare `comdat` in the header means the one of the function's own name.
            writeln!(module, "${copy} = comdat any")?;
            module += &(self.definition).replacen(&self.name, &format!("@{copy}("), 1);
            module += &spacer(index + 1, self.slot - count + 1);
            printed.extend([copy, spacer_name(index + 1)]);
        }
        let end = self.start + counts.len() * (SPACER_END + self.slot);
        ranges.push(format!("{end}-{}", end + SPACER_END - 1));
        let mut options = Vec::from(UNVERIFIED.map(String::from));
        options.extend([
            format!("-debug-counter={counter}={}", ranges.join(":")),
            format!("-filter-print-funcs={}", printed.join(",")),
        ]);
        Ok((module, options))
    }

    /// The state of one copy, given the functions that were printed.
    pub fn state(&self, index: usize, printed: &FxHashMap<String, String>) -> Result<State> {
        let text = |name| printed.get(name).context("opt did not print a copy");
        let (copy, spacer) = (copy_name(index), spacer_name(index + 1));
        let spacer = text(&spacer)?;
        let unused = spacer.matches(CALL).count();
        ensure!(
            unused > 0 && spacer.contains("store "),
            "a copy has more candidates than there is room for"
        );
        Ok(State {
            text: text(&copy)?.replacen(&format!("@{copy}("), &self.name, 1),
            candidates: self.slot - unused,
        })
    }
}

fn copy_name(index: usize) -> String {
    format!("irstep.copy.{index}")
}

fn spacer_name(index: usize) -> String {
    format!("irstep.spacer.{index}")
}

fn spacer(index: usize, calls: usize) -> String {
    let calls = format!("{CALL}\n").repeat(calls);
    format!(
        "define void @{}() {{\n{calls}  ret void\n}}\n",
        spacer_name(index)
    )
}
