//! How a pass describes itself: its options, its rules, and why it may stop early.

use super::rewriter::Rewriter;
use std::fmt;

/// A compiler pass. `explain`, the rule reference, completions and vetoes all read this description.
pub struct Pass {
    /// Its name in a pipeline.
    pub name: &'static str,
    /// What it does, in a sentence or two.
    pub summary: &'static str,
    /// The original that it follows, and how the two differ.
    pub origin: &'static str,
    /// The options that it takes.
    pub options: &'static [PassOption],
    /// Every rule that it applies, and every reason for which it declines.
    pub rules: &'static [&'static Rule],
    /// Runs it over the whole program.
    pub run: fn(&mut Rewriter, &Options) -> Result<(), Stop>,
}

/// An option of a pass.
pub struct PassOption {
    /// Its name in a pipeline.
    pub name: &'static str,
    /// Each value with what it means. The first is the default.
    pub values: &'static [(&'static str, &'static str)],
}

/// The value of every option of one pass, in the order of [`Pass::options`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options(pub Vec<(&'static str, &'static str)>);

impl Options {
    /// Whether the option has this value.
    pub fn is(&self, name: &str, value: &str) -> bool {
        self.0.contains(&(name, value))
    }
}

/// A rule of a pass, or a reason for declining one.
#[derive(Debug)]
pub struct Rule {
    /// Its name, in kebab case.
    pub name: &'static str,
    /// What sort of rule it is.
    pub kind: RuleKind,
    /// What it does or means, with its side conditions, in plain sentences.
    pub summary: &'static str,
    /// A tiny piece of code that it fits.
    pub before: &'static str,
    /// That code afterwards. Empty if the rule changes no code.
    pub after: &'static str,
}

/// What sort of rule a [`Rule`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RuleKind {
    /// A choice that the user may veto. The pass asks [`Rewriter::allows`] first.
    Optional,
    /// A rewrite that cannot be vetoed, and the sentence that says why.
    Required(&'static str),
    /// A rewrite that is inferred from two states of a program.
    Inferred,
    /// An inferred change of flags, attributes, debug values or declarations alone.
    Bookkeeping,
    /// It establishes facts, and changes no code.
    Analysis,
    /// A reason for declining a rewrite.
    Decline,
    /// A reason for leaving a function as it is, although later passes need it rewritten. `run` then fails.
    Failure,
}

impl RuleKind {
    /// Whether it says why something was not done.
    pub fn declines(self) -> bool {
        matches!(self, RuleKind::Decline | RuleKind::Failure)
    }
}

/// Why a pass ended early. The steps before it stand.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    /// The user asked for it.
    Cancelled,
    /// The program outgrew this many nodes.
    Grown(usize),
    /// The pass cannot go on, for this reason.
    Failed(String),
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Stop::Cancelled => write!(f, "it was cancelled"),
            Stop::Grown(limit) => {
                write!(f, "the program reached the growth limit of {limit} nodes")
            }
            Stop::Failed(reason) => write!(f, "{reason}"),
        }
    }
}

impl std::error::Error for Stop {}
