//! The timeline of a compile before any function is dumped: their names, and no code.

use crate::compilers::Function;
use crate::ir::{
    Builder, Dialect, Layout, NodeId, Origin, ParseError, Printer, Shape, Store, Syntax,
};
use crate::timeline::{At, PassRun, Timeline, Trace};

pub(super) struct Listing {
    names: Vec<String>,
    nothing: Trace,
}

impl Listing {
    pub fn new(functions: &[Function]) -> Listing {
        Listing {
            names: functions
                .iter()
                .map(|function| function.name.clone())
                .collect(),
            nothing: Trace::new(&Blank, Builder::new(0u16).finish()),
        }
    }
}

impl Timeline for Listing {
    fn pass_run_count(&self) -> usize {
        1
    }

    fn pass_run(&self, index: usize) -> PassRun<'_> {
        PassRun {
            origin: Origin::Inferred,
            ..self.nothing.pass_run(index)
        }
    }

    fn open(&mut self, _pass_run: usize) -> (&mut Trace, usize) {
        (&mut self.nothing, 0)
    }

    fn pass_run_of_section(&self, _pass_run: usize, _section: usize) -> usize {
        0
    }

    fn last_of_trace(&self, _pass_run: usize) -> usize {
        0
    }

    fn warning(&self) -> Option<String> {
        None
    }

    fn number(&self, _at: At) -> Option<usize> {
        Some(0)
    }

    fn function_names(&mut self) -> Vec<&str> {
        self.names.iter().map(String::as_str).collect()
    }
}

/// The dialect of no code at all.
struct Blank;

impl Syntax for Blank {
    fn layout(&self, _ir: &Store, _node: NodeId) -> Layout {
        Layout::INLINE
    }

    fn open(&self, _ir: &Store, _node: NodeId, _out: &mut Printer) {}

    fn gap(&self, _ir: &Store, _parent: NodeId, _child: NodeId, _out: &mut Printer) {}

    fn close(&self, _ir: &Store, _node: NodeId, _out: &mut Printer) {}

    fn highlights(&self) -> &'static str {
        ""
    }
}

impl Dialect for Blank {
    fn name(&self) -> &'static str {
        ""
    }

    fn recognise(&self, _text: &str) -> Option<usize> {
        None
    }

    fn parse(&self, _text: &str) -> Result<Store, ParseError> {
        Ok(Builder::new(0u16).finish())
    }

    fn shape(&self, _ir: &Store, _node: NodeId) -> Shape {
        Shape::Other
    }
}
