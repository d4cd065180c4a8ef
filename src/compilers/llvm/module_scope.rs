//! Source lines from an LLVM before 20.
//!
//! Its dump of a function has no source lines, and that of a loop only the loop. A dump of the whole module has both,
//! but costs the module's size for each pass on each function that is dumped.

use super::LOCATIONS;
use crate::compilers::{Compilation, Dumps, Job};

pub(super) const MODULE_SCOPE: &str = "-print-module-scope";

/// The largest module that is dumped whole for one function, which then takes about five seconds.
const BYTES_FOR_ONE: u64 = 1 << 20;

/// The same for all of its functions.
const BYTES_FOR_ALL: u64 = 64 << 10;

/// Makes a job dump whole modules, if it needs that. If that would take too long, it says what the dumps will lack.
pub(in crate::compilers) fn add_module_scope(
    compilation: &Compilation,
    unit: usize,
    job: &mut Job,
) -> Option<String> {
    let bytes = compilation.llvm_bytes(unit)?;
    if compilation.supports(LOCATIONS) {
        return None;
    }
    let limit = match job.dumps {
        Dumps::Of(_) => BYTES_FOR_ONE,
        Dumps::All | Dumps::None => BYTES_FOR_ALL,
    };
    let words = &compilation.command().words;
    if bytes <= limit || words.iter().any(|word| word.ends_with(MODULE_SCOPE)) {
        job.flags.passes.push(MODULE_SCOPE.to_owned());
        return None;
    }
    let remedy = match bytes <= BYTES_FOR_ONE {
        true => "Ask for one function with -f to get them.".to_owned(),
        false => format!(
            "To get them slowly, add LLVM's option {MODULE_SCOPE}. LLVM 22 does not need it."
        ),
    };
    Some(format!(
        "LLVM IR has no source lines here, since this LLVM prints them only with the whole module, which is large. {remedy}"
    ))
}
