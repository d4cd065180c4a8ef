//! The SIL interpreter.

use crate::ir::{Call, End, Outcome, Store};

pub(super) fn eval(_ir: &Store, _call: &Call, _fuel: u64) -> Result<Outcome, String> {
    let end = End::Unsupported("irstep has no interpreter for sil".to_owned());
    Ok(Outcome { output: String::new(), end, counts: Vec::new(), witness: Vec::new() })
}

pub(super) fn trials(_ir: &Store) -> Vec<Call> {
    Vec::new()
}
