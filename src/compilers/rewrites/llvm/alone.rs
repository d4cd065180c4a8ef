//! Running one pass on one function with `opt`, which takes milliseconds however long the compile takes.

use super::{
    Counter, LOCATIONS, Located, UNLIMITED, counter, counter_option, read_stop, tool, watch_options,
};
use crate::compilers::process::read_lossy;
use crate::compilers::rewrites::function_in;
use crate::compilers::rewrites::search::{State, Stoppable, stop_failure};
use crate::compilers::rewrites::target::{Moment, Target};
use crate::compilers::{Invocation, Scratch};
use crate::dialects::llvm::{defined_name, unescape};
use crate::logs::formats;
use anyhow::{Context, Result, bail, ensure};
use std::sync::atomic::{AtomicBool, Ordering};

/// The option that prints how often each counter was asked.
const TOTALS: &str = "-print-debug-counter";

pub(super) struct Alone {
    target: Target,
    /// `opt` with its input and its pass.
    opt: Invocation,
    /// How many candidates the other functions have before this one's.
    first: usize,
    /// How many they have in all.
    others: usize,
    last: State,
    _scratch: Scratch,
}

impl Alone {
    /// It fails unless the pass gives the meaning `after`. Alone, a pass lacks what earlier ones had worked out.
    pub fn new(located: &Located, after: u64, cancel: &AtomicBool) -> Result<Alone> {
        let target = &located.target;
        let counter = counter(target)?;
        ensure!(!counter.alone.is_empty(), "the pass cannot run alone");
        let tool = tool(target, "opt", cancel)?;
        // The order of a value's uses is the order in which a pass comes back to them.
        let exact = "-preserve-ll-uselistorder";
        let options = Vec::from_iter(
            target
                .compilation()
                .supports(exact)
                .then(|| exact.to_owned()),
        );
        let module = located.module(Moment::Before, options, cancel)?;

        // Writing it as bitcode drops the metadata that only the other functions used.
        let scratch = Scratch::new()?;
        let (text, bitcode) = (scratch.file("function.ll"), scratch.file("function.bc"));
        std::fs::write(&text, isolate(&module, &target.symbol))?;
        target.compile.runs.fetch_add(1, Ordering::Relaxed);
        tool.clone()
            .and([&text, "-o", &bitcode])
            .succeed(&scratch, cancel)?;
        for pipeline in counter.alone {
            let opt =
                tool.clone()
                    .and([&bitcode, "-disable-output", &format!("-passes={pipeline}")]);
            let run = (opt.clone())
                .and(watch_options(counter.pass, &target.symbol))
                .and([
                    counter_option(counter.name, UNLIMITED, &[]),
                    TOTALS.to_owned(),
                ]);
            target.compile.runs.fetch_add(1, Ordering::Relaxed);
            let output = run.run(&scratch, cancel)?.stderr_text()?;
            let (first, last) = read_stop(&output, 0, target)?;
            if target.meaning(&last.text)? == after {
                return Ok(Alone {
                    target: target.clone(),
                    opt,
                    first,
                    others: total(&output, counter)?.saturating_sub(last.candidates),
                    last,
                    _scratch: scratch,
                });
            }
        }
        bail!("the pass gives other code alone")
    }
}

impl Stoppable for Alone {
    fn last(&self) -> (usize, &State) {
        (self.last.candidates, &self.last)
    }

    fn state_at(&self, count: usize, cancel: &AtomicBool) -> Result<State> {
        let (target, counter, scratch) = (&self.target, counter(&self.target)?, Scratch::new()?);
        target.compile.runs.fetch_add(1, Ordering::Relaxed);
        // LLVM writes to standard error a few bytes at a time, which would take longer than the pass.
        let folder = scratch.file("dumps");
        let opt = self.opt.clone().and([
            format!("-print-after={}", counter.pass),
            format!("-filter-print-funcs={}", target.symbol),
            format!("-ir-dump-directory={folder}"),
            LOCATIONS.to_owned(),
            counter_option(counter.name, self.first + count, &[]),
            TOTALS.to_owned(),
        ]);
        let output = opt.run(&scratch, cancel)?.stderr_text()?;
        let dump = std::fs::read_dir(folder)
            .ok()
            .and_then(|mut files| files.next());
        let dump = dump.with_context(|| stop_failure(target))??;
        Ok(State {
            text: function_in(&formats::LLVM, &read_lossy(dump.path())?, &target.symbol)?,
            candidates: total(&output, counter)?.saturating_sub(self.others),
        })
    }
}

/// Reads a counter's line of [`TOTALS`], such as `early-cse : {14,0-3}`.
fn total(output: &str, counter: &Counter) -> Result<usize> {
    let total = output.lines().rev().find_map(|line| {
        let values = line
            .strip_prefix(counter.name)?
            .trim_start()
            .strip_prefix(": {")?;
        values.split(',').next()?.parse().ok()
    });
    total.context("opt did not print its counters")
}

/// The module with the bodies of the other functions emptied. They stay definitions, with their linkage and attributes,
/// so the pass sees them as before and `#3` keeps its number.
fn isolate(module: &str, symbol: &str) -> String {
    let (mut kept, mut is_emptied) = (String::new(), false);
    for line in module.split_inclusive('\n') {
        is_emptied &= !line.starts_with('}');
        if !is_emptied && !orders_shared_uses(line) {
            kept.push_str(line);
        }
        if line.starts_with("define ")
            && defined_name(line).is_some_and(|it| unescape(it) != symbol)
        {
            is_emptied = true;
            kept.push_str("  unreachable\n");
        }
    }
    kept
}

/// Whether a line gives the order of the uses of a global or a constant, some of which are now gone.
fn orders_shared_uses(line: &str) -> bool {
    let Some(directive) = line.trim_start().strip_prefix("uselistorder") else {
        return false;
    };
    let value = directive.rsplit_once(", {").map_or(directive, |it| it.0);
    let is_local = value
        .rsplit(' ')
        .next()
        .is_some_and(|word| word.starts_with('%'))
        || (value.ends_with('"') && !value.contains('@'));
    !(is_local && line.starts_with(' '))
}

#[cfg(test)]
mod tests {
    #[test]
    fn other_functions_lose_their_bodies_and_shared_values_their_order() {
        let module = "\
define internal void @g() #0 {
  call void @h()
  ret void
}
define i32 @f(i32 %x) #1 {
  ret i32 %x
  uselistorder i32 %x, { 1, 0 }
  uselistorder ptr @h, { 1, 0 }
}
uselistorder ptr @g, { 1, 0 }
";
        let isolated = "\
define internal void @g() #0 {
  unreachable
}
define i32 @f(i32 %x) #1 {
  ret i32 %x
  uselistorder i32 %x, { 1, 0 }
}
";
        assert_eq!(super::isolate(module, "f"), isolated);
    }
}
