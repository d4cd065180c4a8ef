//! What goes into an interpreter, and what comes out.

use super::NodeId;
use std::fmt;

/// One run of a program.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Call {
    /// The full name of the function to call, or none for the program's own entry point.
    pub function: Option<String>,
    /// The arguments, in the dialect's syntax.
    pub args: Vec<String>,
}

/// What a run did.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outcome {
    /// What it printed.
    pub output: String,
    /// How it ended.
    pub end: End,
    /// What it cost, such as `("heap allocations", 3)`. A pass may change these.
    pub counts: Vec<(&'static str, u64)>,
    /// Observations that only [`Interpreter::mismatch`](super::Interpreter::mismatch) reads, such as region lifetimes.
    pub witness: Vec<u64>,
    /// What it exchanged with code that the interpreter only stands in for, in order, such as `calls f(1)`.
    pub events: Vec<String>,
    /// A hash of what the interpreter stands in for. Runs that differ in it cannot be compared.
    pub environment: u64,
    /// The functions whose code it ran. The called one may be left out.
    pub entered: Vec<NodeId>,
    /// A sentence on each reason why the real program may do something else.
    pub caveats: Vec<String>,
}

/// How a run ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum End {
    /// It returned this value, which is empty for a program that has no result.
    Value(String),
    /// The program stopped itself: a failed assertion, an overflow check, an uncaught exception.
    Trap(String),
    /// It did what no valid program does, such as reading a freed or undefined value.
    Fault(String),
    /// It ran out of fuel.
    OutOfFuel,
    /// It needs this, which the interpreter cannot run.
    Unsupported(String),
}

impl End {
    /// Whether the run says anything about the program.
    pub fn is_conclusive(&self) -> bool {
        !matches!(self, End::OutOfFuel | End::Unsupported(_))
    }
}

impl fmt::Display for End {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            End::Value(value) if value.is_empty() => write!(f, "ends normally"),
            End::Value(value) => write!(f, "returns {value}"),
            End::Trap(cause) => write!(f, "traps: {cause}"),
            End::Fault(cause) => write!(f, "goes wrong: {cause}"),
            End::OutOfFuel => write!(f, "runs out of fuel"),
            End::Unsupported(what) => write!(f, "cannot be run: {what}"),
        }
    }
}

impl Outcome {
    /// A run that did nothing but end so.
    pub fn new(end: End) -> Outcome {
        Outcome {
            output: String::new(),
            end,
            counts: Vec::new(),
            witness: Vec::new(),
            events: Vec::new(),
            environment: 0,
            entered: Vec::new(),
            caveats: Vec::new(),
        }
    }

    /// How `after` differs from this run in its result, its events or its output, if it does.
    pub fn difference(&self, after: &Outcome) -> Option<String> {
        let both_trap = matches!((&self.end, &after.end), (End::Trap(_), End::Trap(_)));
        if self.end != after.end && !both_trap {
            return Some("the result differs".into());
        }
        if self.events != after.events {
            return Some("its calls and writes to outside code differ".into());
        }
        (self.output != after.output).then(|| "the output differs".into())
    }
}
