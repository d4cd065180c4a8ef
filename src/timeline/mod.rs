//! All steps, nested as pass, function, step.

mod pass_runs;
mod pipeline;
mod program;
mod trace;

pub use pass_runs::{At, LogSummary, PassRun, Progress, Timeline};
pub use pipeline::{Pipeline, Planned};
pub use program::{Request, fault_error, require_valid, veto_rule, veto_step};
pub use trace::{Run, Span, Trace};
