//! All steps, nested as pass, function, step.

mod chapters;
mod pipeline;
mod program;
mod trace;

pub use chapters::{At, Census, Chapter, Progress, Timeline};
pub use pipeline::{Pipeline, Planned};
pub use program::{Request, fault_error, require_valid, veto_rule, veto_step};
pub use trace::{Run, Span, Trace};
