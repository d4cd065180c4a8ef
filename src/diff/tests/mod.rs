//! The matcher: whatever it pairs, its steps lead from the one program to the other.

mod loops;
mod wording;

use crate::ir::{Dialect, Store, print};
use crate::session::Request;
use crate::testing::{corpus_files, read, steps, text_at};
use crate::text::Source;
use crate::timeline::Trace;
use crate::view::{ViewOptions, hunks};
use crate::{dialects, diff};

type Program = (&'static dyn Dialect, Store);

fn parse(text: &str) -> Option<Program> {
    Source::new("test", text).parse(None).ok()
}

/// The steps between two programs, each of which must be viewable, with the right text at either end.
fn diff(name: &str, (dialect, old): &Program, (_, new): &Program) -> Trace {
    let mut trace =
        diff::diff(*dialect, old.clone(), new).unwrap_or_else(|stop| panic!("{name}: {stop}"));
    let is_same = diff::same(*dialect, (old, old.root()), (new, new.root()));
    assert_eq!(trace.is_empty(), is_same, "{name}");
    assert!(
        diff::same(*dialect, (trace.ir(), trace.ir().root()), (new, new.root())),
        "{name}"
    );
    if !is_same {
        let last = trace.len();
        assert!(
            text_at(&mut trace, last) == print(*dialect, new, new.root()),
            "{name} ends in another text"
        );
    }
    for step in (1..=trace.len()).rev() {
        let span = trace.span(step - 1, step);
        assert!(
            !span.changes.is_empty(),
            "{name}: step {step} states no change"
        );
        hunks(span, None, ViewOptions::default(), 1, 8);
    }
    assert!(
        text_at(&mut trace, 0) == print(*dialect, old, old.root()),
        "{name} does not rewind"
    );
    trace
}

fn steps_between(old: &str, new: &str) -> Vec<String> {
    steps(&diff("test", &parse(old).unwrap(), &parse(new).unwrap()))
}

const LOOP: &str = "\
define i32 @f(i32 %a, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %square = mul nsw i32 %a, %a
  %next = add i32 %i, %square
  %done = icmp sge i32 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret i32 %next
}
";

#[test]
fn a_removed_duplicate_takes_its_uses_along() {
    let twice = LOOP.replace(
        "  %next = add i32 %i, %square",
        "  %again = mul nsw i32 %a, %a\n  %next = add i32 %again, %square",
    );
    assert_eq!(
        steps_between(&twice, &LOOP.replace("%i, %square", "%square, %square")),
        ["cse %again"]
    );
}

#[test]
fn an_edit_inside_moved_code_is_a_step_of_its_own() {
    let program = |bindings: &str| format!("effect (let ({bindings}) b/2)\nEnd camlA\n");
    let old = program("b/2 *(let (a/1 *(let (x/3 Const(1) y/4 (-<> x/3 x/3)) y/4)) a/1)");
    let new = program("a/1 *(let (x/3 Const(2) y/4 (-<> x/3 x/3)) y/4) b/2 *a/1");
    assert_eq!(steps_between(&old, &new), ["lift a/1", "replaced x/3"]);
}

/// Each built-in program, and some states on its way through its passes.
fn states() -> Vec<(String, Program)> {
    let mut states = Vec::new();
    for example in dialects::examples().filter(|example| !example.name.ends_with(".log")) {
        let mut trace = Request::default()
            .load(&Source::new(example.name, example.text))
            .unwrap();
        for step in [0, trace.len() / 2, trace.len()] {
            states.extend(
                parse(&text_at(&mut trace, step))
                    .map(|program| (format!("{} at {step}", example.name), program)),
            );
        }
    }
    states
}

/// Compares neighbours both ways round, and pairs at random.
fn compare_among(programs: &[(String, Program)], random_pairs: usize) {
    let mut random = fastrand::Rng::with_seed(1);
    let neighbours = (1..programs.len()).flat_map(|at| [(at - 1, at), (at, at - 1)]);
    let others = std::iter::repeat_with(|| {
        (
            random.usize(..programs.len()),
            random.usize(..programs.len()),
        )
    });
    for (old, new) in neighbours.chain(others.take(random_pairs)) {
        let ((old_name, old), (new_name, new)) = (&programs[old], &programs[new]);
        if old.0.name() == new.0.name() {
            diff(&format!("{old_name} to {new_name}"), old, new);
        }
    }
}

#[test]
fn any_two_programs_are_joined_by_steps() {
    compare_among(&states(), 200);
}

#[test]
fn a_word_changed_anywhere_is_a_step() {
    let mut random = fastrand::Rng::with_seed(2);
    let mut programs = states();
    programs.push(("loop".into(), parse(LOOP).unwrap()));
    let mut reported = 0;
    for (name, program) in &programs {
        let text = print(program.0, &program.1, program.1.root());
        let words: Vec<&str> = text.split_inclusive([' ', '\n', '(', ')', ',']).collect();
        for _ in 0..20 {
            let (mut changed, at) = (words.clone(), random.usize(..words.len()));
            changed[at] = words[random.usize(..words.len())];
            if let Ok(other) = program.0.parse(&changed.concat()) {
                let name = format!("{name} with {} for word {at}", changed[at]);
                reported += usize::from(!diff(&name, program, &(program.0, other)).is_empty());
            }
        }
    }
    assert!(reported > 50, "{reported}");
}

#[test]
fn shuffled_and_dropped_lines_are_joined_by_steps() {
    let mut random = fastrand::Rng::with_seed(3);
    let log = include_str!("../../../examples/llvm-licm.log");
    let function = &log[log.find("define").unwrap()..log.find("\n}").unwrap() + 3];
    let mut variant = || {
        let mut lines: Vec<&str> = function.lines().collect();
        for _ in 0..random.usize(..12) {
            let line = lines.remove(random.usize(1..lines.len() - 1));
            for _ in 0..random.usize(..3) {
                lines.insert(random.usize(1..lines.len()), line);
            }
        }
        parse(&lines.join("\n")).unwrap()
    };
    for round in 0..200 {
        diff(&format!("round {round}"), &variant(), &variant());
    }
}

#[test]
#[ignore = "needs the corpus"]
fn any_two_real_programs_are_joined_by_steps() {
    for (folder, ending) in [
        ("flambda/lift-lets", ".flambda"),
        ("flambda/extract-projections", ".flambda"),
        ("ksc/opt-lets/head", ".ks"),
        ("sil/address-lowering", ".sil"),
        ("sil/sese", ".sil"),
        ("logs/src", ".ll"),
        ("logs/mir/total", ".mir"),
    ] {
        let mut files = corpus_files(folder, ending);
        files.retain(|path| path.metadata().unwrap().len() < 100_000);
        let programs: Vec<_> = files
            .iter()
            .map(|path| {
                let name = path.display().to_string();
                let program = parse(&read(path)).unwrap_or_else(|| panic!("cannot read {name}"));
                (name, program)
            })
            .collect();
        assert!(programs.len() > 3, "{folder}");
        compare_among(&programs, 100);
    }
}

#[test]
fn a_constant_among_many_operands_changes_only_its_neighbours() {
    let call = |changed: usize| {
        let operands: Vec<String> = (0..1000)
            .map(|at| format!("i32 %a, i32 {}", usize::from(at == changed)))
            .collect();
        parse(&LOOP.replace(
            "entry:\n",
            &format!("entry:\n  call void @g({})\n", operands.join(", ")),
        ))
        .unwrap()
    };
    let (old, new) = (call(usize::MAX), call(500));
    let trace = diff("test", &old, &new);
    assert_eq!((trace.len(), trace.ir().id_bound()), (1, old.1.id_bound()));
}

#[test]
fn a_long_shuffle_takes_the_fewest_moves() {
    let program = |order: &mut dyn Iterator<Item = usize>| {
        let body: String = order
            .map(|at| format!("  %v{at} = add i32 %a, {at}\n"))
            .collect();
        parse(&LOOP.replace("entry:\n", &format!("entry:\n{body}"))).unwrap()
    };
    let (dialect, old) = program(&mut (0..6000));
    let (_, new) = program(&mut (0..6000).step_by(2).chain((1..6000).step_by(2)));
    let trace = diff::diff(dialect, old, &new).unwrap();
    assert!(diff::same(
        dialect,
        (trace.ir(), trace.ir().root()),
        (&new, new.root())
    ));
    assert_eq!(trace.journal().changes(0, trace.len()).len(), 2999);
}
