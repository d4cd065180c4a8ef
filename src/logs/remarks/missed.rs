//! Missed optimisations as declined rewrites.
//!
//! LLVM gives only the innermost frame of a remark's place. So the copies of inlined code share it, as do all of a Rust
//! function's loops over slices, and other evidence must say which is meant.

use super::Remark;
use super::subjects::Subjects;
use super::topics::Topic;
use crate::ir::{Arg, Build, Frame, NodeId, Rewriter};
use rustc_hash::{FxHashMap, FxHashSet};

/// Records the remarks of one pass run, each once for each piece of code that it is about.
pub(super) fn decline_all(rw: &mut Rewriter, subjects: &Subjects, remarks: &[&Remark]) {
    let mut repeats = FxHashMap::<&Remark, usize>::default();
    for remark in remarks {
        *repeats.entry(remark).or_default() += 1;
    }
    let mut recorded = FxHashSet::default();
    let mut previous: Option<(&Remark, NodeId)> = None;
    for &remark in remarks {
        let found = subjects.find(rw, remark);
        // "loop not vectorized" follows "loop not vectorized: because", which may have a more telling place.
        let summarised = previous.take().filter(|(cause, subject)| {
            cause
                .message
                .strip_prefix(&remark.message)
                .is_some_and(|why| why.starts_with(':'))
                && found.contains(subject)
        });
        let (meant, copies) = match (&found[..], summarised) {
            ([], _) => (vec![subjects.function], 1),
            (_, Some((_, subject))) => (vec![subject], 1),
            (all, None) if repeats[remark] >= all.len() => (all.to_vec(), 1),
            ([first, ..], None) => (vec![*first], found.len()),
        };
        if let [only] = found[..] {
            previous = Some((remark, only));
        }
        for subject in meant {
            if recorded.insert((remark, subject)) {
                decline(rw, subjects, remark, subject, copies);
            }
        }
    }
}

/// Records one remark. `subject` is the first of so many `copies`, of which it is about some.
fn decline(
    rw: &mut Rewriter,
    subjects: &Subjects,
    remark: &Remark,
    subject: NodeId,
    copies: usize,
) {
    let label = remark
        .callee
        .clone()
        .unwrap_or_else(|| subjects.label(rw, subject));
    let (label, blocker) = (rw.intern(&label), subjects.within_loop(rw, remark, subject));
    let own_stack = subjects.stack(rw, blocker.unwrap_or(subject));
    let is_located = own_stack.first().map(|it| it.line) == remark.stack.first().map(|it| it.line);
    let place = place(if is_located && copies == 1 {
        &own_stack
    } else {
        &remark.stack
    });
    let template = match copies {
        1 => "{0}{1}",
        _ => {
            "{0}{1} (There are {2} copies of this code, and the compiler does not say which it means.)"
        }
    };
    let arguments = [
        Arg::Text(&place),
        Arg::Text(&remark.message),
        Arg::Number(copies),
    ];
    rw.decline(
        Topic::of(remark).rule,
        (subject, label),
        blocker,
        template,
        &arguments,
    );
}

/// What goes before a message: the place in the function itself, and where inlined code comes from.
fn place(stack: &[Frame]) -> String {
    match stack {
        [] => String::new(),
        [only] => format!("{only}: "),
        [inner, .., outer] => {
            let file = inner.file.rsplit('/').next().unwrap_or_default();
            format!("{outer}, inlined from {file}:{}: ", inner.line)
        }
    }
}
