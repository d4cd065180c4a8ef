//! What a compiler says about its own decisions.

use super::Log;
use crate::ir::{Arg, Rewriter, Rule, RuleKind};
use serde::{Deserialize, Serialize};

static MISSED: Rule = Rule {
    name: "missed",
    kind: RuleKind::Decline,
    summary: "The compiler says that it considered an optimisation, and did not make it.",
    before: "",
    after: "",
};

/// A compiler's remark on an optimisation.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Remark {
    /// The compiler's name for the function.
    pub function: String,
    /// The pass, as the log names it.
    pub pass: String,
    /// The compiler's words.
    pub message: String,
}

impl Log {
    /// Gives each remark to the last run of its pass on its function.
    pub(super) fn attach(&mut self, remarks: Vec<Remark>) {
        for remark in remarks {
            let pass_run = self.runs.iter().rposition(|run| {
                *run.pass == remark.pass && *self.units[run.unit as usize].name == remark.function
            });
            if let Some(pass_run) = pass_run {
                self.runs[pass_run].remarks.push(remark);
                self.invalidate(pass_run);
            }
        }
    }
}

/// Records a pass run's remarks, with the function as the pass found it.
pub(super) fn record(rw: &mut Rewriter, remarks: &[Remark]) {
    for remark in remarks {
        rw.decline(
            &MISSED,
            rw.root(),
            None,
            "{0}",
            &[Arg::Text(&remark.message)],
        );
    }
}
