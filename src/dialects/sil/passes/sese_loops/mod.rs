//! `sese-loops`

use crate::dialects::Example;
use crate::ir::{Fault, NodeId, Options, Outline, Pass, Store};

pub(in crate::dialects::sil) static PASS: Pass =
    Pass { name: "sese-loops", summary: "Not written yet.", origin: "", options: &[], rules: &[], run: |_, _| Ok(()) };

pub(in crate::dialects::sil) const EXAMPLES: &[Example] = &[];

/// What must hold of a well-formed function when the pass has ended.
pub(in crate::dialects::sil) fn postconditions(_ir: &Store, _function: NodeId, _options: &Options) -> Vec<Fault> {
    Vec::new()
}

pub(in crate::dialects::sil) fn outlines(_ir: &Store, _function: NodeId) -> Vec<Outline> {
    Vec::new()
}
