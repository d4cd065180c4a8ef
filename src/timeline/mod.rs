//! All steps, nested as pass, function, step.

mod key;
mod pass_runs;
mod pipeline;
mod trace;
mod veto;

pub use key::StepKey;
pub use pass_runs::{At, PassRun, Progress, Timeline};
pub use pipeline::{Pipeline, Planned};
pub use trace::{Run, Span, Trace};
pub use veto::{veto_rule, veto_step};
