//! Running one pass on one function with `opt`, which takes milliseconds however long the compile takes.

use super::batch::Batch;
use super::{
    Counter, LOCATIONS, Located, UNLIMITED, counter, counter_option, read_stop, tool, watch_options,
};
use crate::compilers::process::{at_once, read_lossy};
use crate::compilers::rewrites::functions_in;
use crate::compilers::rewrites::search::{State, Stoppable, stop_failure};
use crate::compilers::rewrites::target::{Moment, Target};
use crate::compilers::{Invocation, Scratch};
use crate::dialects::llvm::{defined_name, unescape};
use crate::logs::formats;
use anyhow::{Context, Result, bail, ensure};
use rustc_hash::FxHashMap;
use std::fs;
use std::sync::atomic::{AtomicBool, Ordering};

/// The option that prints how often each counter was asked.
const TOTALS: &str = "-print-debug-counter";

/// The order of a value's uses is the order in which a pass comes back to them.
const USE_ORDER: &str = "-preserve-ll-uselistorder";

/// The bytes of code whose metadata takes longer to read in each run than it takes to drop once.
const MUCH_CODE: usize = 16 << 10;

pub(super) struct Alone {
    target: Target,
    /// `opt` with its pass.
    opt: Invocation,
    /// The file with the function.
    input: String,
    /// How many candidates the other functions have before this one's.
    first: usize,
    /// How many they have in all.
    others: usize,
    last: State,
    batch: Option<Batch>,
    has_batch_failed: AtomicBool,
    _scratch: Scratch,
}

impl Alone {
    /// It fails unless the pass gives the meaning `after`. Alone, a pass lacks what earlier ones had worked out.
    pub fn new(located: &Located, after: u64, cancel: &AtomicBool) -> Result<Alone> {
        let target = &located.target;
        let counter = counter(target)?;
        ensure!(!counter.alone.is_empty(), "the pass cannot run alone");
        let mut exact = vec![USE_ORDER.to_owned()];
        exact.retain(|option| target.compilation().supports(option));
        let (tool, whole) = at_once(
            || tool(target, "opt", cancel),
            || located.module(Moment::Before, exact.clone(), cancel),
        );
        let (tool, whole, scratch) = (tool?, whole?, Scratch::new()?);
        let (input, mut module) = (scratch.file("function.ll"), isolate(&whole, &target.symbol));
        fs::write(&input, &module)?;
        if module.len() + MUCH_CODE < whole.len() {
            // Printing it again drops the metadata that only the other functions used.
            target.compile.count_run();
            let print = tool.clone().and(exact).and(["-S", &input]);
            module = isolate(
                &print.succeed(&scratch, cancel)?.stdout_text()?,
                &target.symbol,
            );
            fs::write(&input, &module)?;
        }
        for pipeline in counter.alone {
            let opt = tool
                .clone()
                .and(["-disable-output", &format!("-passes={pipeline}")]);
            let run = (opt.clone())
                .and(watch_options(counter.pass, &target.symbol))
                .and([
                    &input,
                    &counter_option(counter.name, UNLIMITED, &[]),
                    TOTALS,
                ]);
            target.compile.count_run();
            let output = run.run(&scratch, cancel)?.stderr_text()?;
            let (candidates, last) = read_stop(&output, 0, target)?;
            if target.meaning(&last.text)? != after {
                continue;
            }
            let others = total(&output, counter)?.saturating_sub(last.candidates);
            let batch = match counter.can_batch() {
                true => Batch::new(module, &target.symbol, last.candidates, others),
                false => None,
            };
            return Ok(Alone {
                target: target.clone(),
                opt,
                input,
                first: candidates.first().map_or(0, |it| it.count),
                others,
                last,
                batch,
                has_batch_failed: AtomicBool::new(false),
                _scratch: scratch,
            });
        }
        bail!("the pass gives other code alone")
    }

    /// The functions that `opt` prints after the pass, by symbol, and the rest of what it says.
    fn run(
        &self,
        input: &str,
        options: Vec<String>,
        cancel: &AtomicBool,
    ) -> Result<(FxHashMap<String, String>, String)> {
        let scratch = Scratch::new()?;
        self.target.compile.count_run();
        // LLVM writes to standard error a few bytes at a time, which would take longer than the pass.
        let folder = scratch.file("dumps");
        let opt = self.opt.clone().and(options).and([
            input,
            LOCATIONS,
            &format!("-print-after={}", counter(&self.target)?.pass),
            &format!("-ir-dump-directory={folder}"),
        ]);
        let said = opt.run(&scratch, cancel)?.stderr_text()?;
        let mut dumps = String::new();
        for file in fs::read_dir(folder).with_context(|| stop_failure(&self.target))? {
            dumps += &read_lossy(file?.path())?;
        }
        let functions = functions_in(&formats::LLVM, &dumps)?;
        Ok((functions.into_iter().collect(), said))
    }

    fn run_batch(
        &self,
        batch: &Batch,
        counts: &[usize],
        cancel: &AtomicBool,
    ) -> Result<Vec<State>> {
        // Copies can affect each other, as when each adds a string to the module. A last one that is not stopped tells.
        let counts = [counts, &[self.last.candidates]].concat();
        let (module, options) = batch.input(counter(&self.target)?.name, &counts)?;
        let scratch = Scratch::new()?;
        let input = scratch.file("copies.ll");
        fs::write(&input, module)?;
        let (printed, _) = self.run(&input, options, cancel)?;
        let states = (0..counts.len()).map(|index| batch.state(index, &printed));
        let mut states = states.collect::<Result<Vec<State>>>()?;
        ensure!(
            states.pop().as_ref() == Some(&self.last),
            "a copy of the function ends otherwise than the function"
        );
        Ok(states)
    }

    fn batch(&self) -> Option<&Batch> {
        match self.has_batch_failed.load(Ordering::Relaxed) {
            true => None,
            false => self.batch.as_ref(),
        }
    }
}

impl Stoppable for Alone {
    fn last(&self) -> (usize, &State) {
        (self.last.candidates, &self.last)
    }

    fn state_at(&self, count: usize, cancel: &AtomicBool) -> Result<State> {
        let (target, counter) = (&self.target, counter(&self.target)?);
        let options = vec![
            format!("-filter-print-funcs={}", target.symbol),
            counter_option(counter.name, self.first + count, &[]),
            TOTALS.to_owned(),
        ];
        let (mut printed, said) = self.run(&self.input, options, cancel)?;
        Ok(State {
            text: (printed.remove(&target.symbol)).with_context(|| stop_failure(target))?,
            candidates: total(&said, counter)?.saturating_sub(self.others),
        })
    }

    fn batch_size(&self) -> usize {
        self.batch().map_or(1, Batch::size)
    }

    fn states_at_once(&self, counts: &[usize], cancel: &AtomicBool) -> Option<Vec<State>> {
        let states = self.run_batch(self.batch()?, counts, cancel).ok();
        self.has_batch_failed
            .fetch_or(states.is_none(), Ordering::Relaxed);
        states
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
