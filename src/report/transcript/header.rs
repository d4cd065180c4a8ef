//! Where a recording starts.

use crate::ir::print;
use crate::text::Source;
use crate::timeline::{Pipeline, Trace};
use crate::view::{Class, Line};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// Where a timeline comes from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Origin {
    /// irstep's passes on a program.
    Program {
        /// The program.
        source: Arc<Source>,
        /// Its dialect's name.
        dialect: String,
        /// The pipeline.
        pipeline: String,
        /// The vetoes, as `--skip` takes them.
        skips: Vec<String>,
    },
    /// The edits between two programs.
    Diff {
        /// The first.
        before: Arc<Source>,
        /// The second.
        after: Arc<Source>,
        /// Their dialect's name.
        dialect: String,
        /// The whole name of the function that the comparison is about, if it is about one.
        function: Option<String>,
    },
    /// A compiler's log, whose text the recorder asks the timeline for, or a review.
    Log {
        /// What to call it.
        name: String,
    },
}

impl Origin {
    /// The origin of a run whose input is no file of its own.
    pub fn of_trace(name: &str, trace: &Trace) -> Origin {
        let input = trace.restart();
        Origin::Program {
            source: Source::new(name, &print(trace.dialect(), input.ir(), input.ir().root()))
                .into(),
            dialect: trace.dialect().name().to_owned(),
            pipeline: Pipeline(trace.runs().iter().map(|run| run.planned.clone()).collect())
                .to_string(),
            skips: Vec::new(),
        }
    }

    /// What to call it.
    pub fn name(&self) -> String {
        match self {
            Origin::Program { source, .. } => source.name.clone(),
            Origin::Diff { before, after, .. } => format!("{} and {}", before.name, after.name),
            Origin::Log { name } => name.clone(),
        }
    }

    pub(super) fn describe(&self) -> Line {
        let say = |words| Line::of(Class::Plain, words);
        match self {
            Origin::Program {
                source,
                pipeline,
                skips,
                ..
            } => {
                let line = Line::of(Class::Function, pipeline).and(Class::Plain, " on ");
                let line = line.and(Class::Function, &source.name);
                let vetoes = skips.join(",");
                if skips.is_empty() {
                    line
                } else {
                    line.and(Class::Plain, ", skipping ")
                        .and(Class::Function, &vetoes)
                }
            }
            Origin::Diff { before, after, .. } => say("From ")
                .and(Class::Function, &before.name)
                .and(Class::Plain, " to ")
                .and(Class::Function, &after.name),
            Origin::Log { name } => say("Steps in ").and(Class::Function, name),
        }
    }
}

/// The screen on which a session ran.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Screen {
    /// Its width.
    pub columns: u16,
    /// Its height.
    pub rows: u16,
    /// Whether its background was dark.
    pub dark: bool,
    /// Whether it was drawn with ASCII characters only.
    pub ascii: bool,
}

/// All that is needed to stand where a recording starts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Header {
    /// Where the timeline comes from.
    pub origin: Origin,
    /// The screen.
    pub screen: Screen,
    /// The commands that restore the debugger's state, for a recording that starts midway.
    pub setup: Vec<String>,
}
