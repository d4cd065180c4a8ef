//! Running one pass on one function with `opt`, which takes milliseconds however long the compile takes.

use super::{Located, UNLIMITED, counter, counter_option, read_stop, tool, watch_options};
use crate::compilers::rewrites::search::{State, Stoppable};
use crate::compilers::rewrites::target::{Moment, Target};
use crate::compilers::{Invocation, Scratch};
use crate::dialects::llvm::{defined_name, unescape};
use anyhow::{Result, bail, ensure};
use std::sync::atomic::{AtomicBool, Ordering};

pub(super) struct Alone {
    target: Target,
    /// `opt` with its input and its pass.
    opt: Invocation,
    /// How many candidates the other functions have before this one's.
    first: usize,
    last: State,
    _scratch: Scratch,
}

impl Alone {
    /// It fails unless the pass gives the meaning `after`. Alone, a pass lacks what earlier ones had worked out.
    pub fn new(located: &Located, after: u64, cancel: &AtomicBool) -> Result<Alone> {
        let target = &located.target;
        let pipelines = counter(target)?.alone;
        ensure!(!pipelines.is_empty(), "the pass cannot run alone");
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
        for pipeline in pipelines {
            let opt =
                tool.clone()
                    .and([&bitcode, "-disable-output", &format!("-passes={pipeline}")]);
            let (first, last) = stop(target, &opt, UNLIMITED, cancel)?;
            if target.meaning(&last.text)? == after {
                return Ok(Alone {
                    target: target.clone(),
                    opt,
                    first,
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
        Ok(stop(&self.target, &self.opt, self.first + count, cancel)?.1)
    }
}

fn stop(
    target: &Target,
    opt: &Invocation,
    end: usize,
    cancel: &AtomicBool,
) -> Result<(usize, State)> {
    let (counter, scratch) = (counter(target)?, Scratch::new()?);
    target.compile.runs.fetch_add(1, Ordering::Relaxed);
    let opt = (opt.clone())
        .and(watch_options(counter.pass, &target.symbol))
        .and([counter_option(counter.name, end, &[])]);
    read_stop(&opt.run(&scratch, cancel)?.stderr_text()?, 0, target)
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
