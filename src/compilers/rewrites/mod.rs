//! Stopping a real compiler part-way through a pass, and vetoing what it would do.
//!
//! LLVM, MLIR and Swift can each be told to let a pass act on its first so many *candidates*, such as the instructions
//! that it visits, and to skip the rest. The counts at which the function changes are the pass's rewrites. [`Rewrites`]
//! finds them (`search`, `split`) and gives them to a log as steps. The same options make a [`Veto`], and the limits
//! that a bisection varies (`limit`).

mod finder;
mod limit;
mod lit;
mod llvm;
mod mlir;
mod modules;
mod search;
mod split;
mod swift;
mod target;
mod veto;

pub use finder::{Rewrites, SearchProgress};
pub(crate) use limit::{Culprit, Limiter, ListedRun};
pub use lit::Test;
// For the fuzzer, which cannot reach these readers through a compiler.
#[doc(hidden)]
pub use mlir::{actions as mlir_actions, operations as mlir_operations};
pub use veto::{Veto, Vetoes};

use crate::logs::{Format, Log, Options, Stream};
use crate::timeline::Timeline;
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::io::Cursor;

/// A pass manager that irstep can steer. A compiler may have two, as rustc has its own and LLVM's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum PassManager {
    /// LLVM's, on IR and on machine code.
    Llvm,
    /// MLIR's.
    Mlir,
    /// Swift's, on SIL.
    Sil,
    /// rustc's, on MIR.
    Mir,
}

impl PassManager {
    fn of_dialect(name: &str) -> Option<PassManager> {
        match name {
            "llvm" | "llvm-machine" => Some(PassManager::Llvm),
            "mlir" => Some(PassManager::Mlir),
            "sil" => Some(PassManager::Sil),
            "mir" => Some(PassManager::Mir),
            _ => None,
        }
    }
}

/// The functions of one dump, which starts with its banner, by symbol. They are cut as a log's are, so the two compare.
fn functions_in(format: &'static Format, dump: &str) -> Result<Vec<(String, String)>> {
    let stream = Stream::text(format, Cursor::new(dump.to_owned()));
    let mut log = Log::new("a dump", [Ok(stream)], Options::default());
    log.finish()?;
    let function = |pass_run| {
        let [_, text] = log.texts(pass_run)?;
        Ok((log.identity(pass_run).symbol.to_owned(), text))
    };
    (1..log.pass_run_count()).map(function).collect()
}

/// One function of a dump, or nothing if the dump lacks it.
fn function_in(format: &'static Format, dump: &str, symbol: &str) -> Result<String> {
    let mut functions = functions_in(format, dump)?.into_iter();
    let function = functions.rfind(|(name, _)| name == symbol);
    Ok(function.map(|(_, text)| text).unwrap_or_default())
}

/// The parts of a compiler's output that start at a banner, each up to the next.
fn sections(output: &str, is_banner: impl Fn(&str) -> bool) -> Vec<&str> {
    let (mut starts, mut offset) = (Vec::new(), 0);
    for line in output.split_inclusive('\n') {
        if is_banner(line) {
            starts.push(offset);
        }
        offset += line.len();
    }
    starts.push(output.len());
    starts.windows(2).map(|at| &output[at[0]..at[1]]).collect()
}

fn first_line(text: &str) -> &str {
    text.lines().next().unwrap_or_default()
}
