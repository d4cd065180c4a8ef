//! Each rule and each reason for declining, on small functions.

use super::{MODES, declined, faults_at_end, region_tree, rewrite, run, steps_of, undefs_passed};
use crate::common::{assert_sound, irstep, read, result, steps, trace};
use irstep::ir::{End, Provenance, Role, Stop};
use irstep::timeline::Trace;

fn example(name: &str) -> String {
    read(format!(
        "{}/examples/{name}.sil",
        env!("CARGO_MANIFEST_DIR")
    ))
}

/// A function of `%n` and `%c`, in the spelling without operand types. `$I` is a 64-bit integer.
pub(super) fn function(body: &str) -> String {
    let head = "sil @f : $@convention(thin) (Builtin.Int64, Builtin.Int1) -> Builtin.Int64";
    format!("{head} {{\nbb0(%n : $I, %c : $Builtin.Int1):\n{body}\n}}\n")
        .replace("$I", "$Builtin.Int64")
}

fn reason(trace: &Trace, step: usize) -> String {
    trace
        .journal()
        .reason(trace.ir(), &trace.journal().steps()[step - 1])
        .to_string()
}

fn pointed_at(trace: &mut Trace, step: usize, role: Role) -> Vec<String> {
    let span = trace.span(step - 1, step);
    let nodes = span.changes.iter().filter(|change| change.role == role);
    nodes
        .map(|change| span.after.str(span.after.name(change.node)).to_owned())
        .collect()
}

#[test]
fn a_class_member_replaces_the_undef_of_a_while_with_a_break() {
    let mut trace = rewrite(&example("while-break"), "peel");
    assert_sound(&mut trace);
    let expected = "classes bb1, absorb bb1, escaping bb1, choose-member %27, new-header bb1, new-latch bb8, \
                    patch-preheader bb0, patch-edge bb3, patch-edge bb5, patch-edge bb4, demux bb9, wire-header bb7, \
                    contract bb6";
    assert_eq!(steps(&trace).join(", "), expected);
    assert_eq!(pointed_at(&mut trace, 4, Role::Link), ["%27", "%9"]);
    assert_eq!(pointed_at(&mut trace, 4, Role::Definition), ["%4"]);
    let mid_rewrite =
        (1..=trace.len()).filter(|step| trace.journal().steps()[step - 1].mid_rewrite);
    assert!(mid_rewrite.eq(5..=11));
    assert_eq!(
        MODES.map(|mode| undefs_passed(&result(&mut rewrite(&example("while-break"), mode)))),
        [0, 0, 1]
    );
    assert_eq!(
        run(&rewrite(&example("while-break"), "keep"), &["5", "3"]),
        End::Value("3".into())
    );
}

#[test]
fn the_repeat_while_sum_is_peeled() {
    assert_eq!(
        MODES.map(|mode| undefs_passed(&result(&mut rewrite(&example("repeat-sum"), mode)))),
        [0, 1, 1]
    );
    let mut trace = rewrite(&example("repeat-sum"), "peel");
    assert!(
        reason(&trace, steps_of(&trace, "leave-undef")[0])
            .ends_with("%15 is defined inside the loop, in bb1.")
    );
    let step = steps_of(&trace, "peel")[0];
    let span = trace.span(step - 1, step);
    let original = |change: &irstep::ir::Change| match span.after.origin(change.node) {
        Provenance::Cloned(original) => Some(span.after.str(span.after.text(original))),
        _ => None,
    };
    assert_eq!(
        span.changes.iter().filter_map(original).collect::<Vec<_>>(),
        ["bb1", "bb2", "bb4", "bb6"]
    );
}

#[test]
fn the_region_tree_appears_once_the_loops_are_whiles() {
    let mut trace = rewrite(&example("while-break"), "peel");
    let expected = "\
[sequence
  <while Preheader: bb0, Header: bb7, exit: bb9
    [sequence
      {condition Header: bb1
        {condition Header: bb2
          block bb3
          block bb4}
        block bb5}
      block bb8]>
  block bb9]";
    assert_eq!(region_tree(&trace).join("\n"), expected);
    trace.seek(0);
    assert_eq!(
        region_tree(&trace),
        ["no region tree: the loop at bb1 is left from bb2, which is not its header"]
    );
}

#[test]
fn the_verifier_holds_loops_to_the_postconditions() {
    let faults = |text: &str| faults_at_end(&trace(text, "none"));
    assert_eq!(
        faults(&example("while-break")),
        ["the loop at bb1 is left from bb2, which is not its header"]
    );
    assert_eq!(
        faults(&example("repeat-sum")),
        ["the loop at bb1 has a cond_fail in its header"]
    );
    let critical = function("  br bb1\nbb1:\n  cond_br %c, bb1, bb2\nbb2:\n  return %n");
    assert_eq!(
        faults(&critical),
        ["the loop at bb1 is reached from bb1 by a cond_br"]
    );
    let twice = function("  cond_br %c, bb1, bb1\nbb1:\n  cond_br %c, bb1, bb2\nbb2:\n  return %n");
    assert_eq!(
        faults(&twice),
        ["the loop at bb1 is entered by 2 edges and has 1 back edge"]
    );
}

#[test]
fn some_functions_are_declined_unchanged() {
    let cases = [
        (
            "no-exit",
            function("  cond_br %c, bb1, bb2\nbb1:\n  br bb1\nbb2:\n  return %n"),
        ),
        (
            "terminator",
            function("  br bb1\nbb1:\n  some_branch %n, bb1, bb2\nbb2:\n  return %n"),
        ),
        (
            "irreducible",
            function(
                "  cond_br %c, bb1, bb2\nbb1:\n  br bb2\nbb2:\n  cond_br %c, bb1, bb3\nbb3:\n  return %n",
            ),
        ),
    ];
    for (rule, text) in cases {
        let trace = rewrite(&text, "peel");
        assert_eq!(
            (trace.len(), declined(&trace), faults_at_end(&trace)),
            (0, vec![rule], vec![])
        );
    }
}

#[test]
fn a_tail_that_frees_older_stack_memory_stays_outside() {
    let text = function(
        "  %cell = alloc_stack $I\n  br bb1\nbb1:\n  cond_br %c, bb2, bb3\nbb2:\n  cond_br %c, bb1, bb4\n\
         bb3:\n  dealloc_stack %cell\n  br bb5\nbb4:\n  dealloc_stack %cell\n  br bb5\nbb5:\n  return %n",
    );
    let mut trace = rewrite(&text, "peel");
    assert_sound(&mut trace);
    result(&mut trace);
    assert_eq!(
        (declined(&trace), faults_at_end(&trace)),
        (vec!["pinned"], vec![])
    );
}

#[test]
fn an_entry_block_may_be_a_header_and_undef_may_be_passed() {
    let cases = [
        function("  cond_fail %c\n  cond_br %c, bb0(%n, %c), bb1\nbb1:\n  return %n"),
        function(
            "  br bb1(undef : $I)\nbb1(%old : $I):\n  debug_value %old\n  %x = builtin \"add_Int64\"(%n, %n) : $I\n  \
             cond_fail %c\n  cond_br %c, bb1(%n), bb2\nbb2:\n  br bb3(undef : $I)\nbb3(%y : $I):\n  debug_value %y\n  return %x",
        ),
    ];
    for (text, mode) in cases.iter().flat_map(|text| MODES.map(|mode| (text, mode))) {
        let mut rewritten = rewrite(text, mode);
        assert_sound(&mut rewritten);
        let again = trace(&result(&mut rewritten), "none");
        assert_eq!(faults_at_end(&rewritten), [""; 0]);
        assert_eq!(
            run(&again, &["4", "false"]),
            run(&trace(text, "none"), &["4", "false"])
        );
    }
}

/// Repeat-while loops inside each other, each with a value of its own that code after it reads.
fn nested_repeats(depth: usize) -> String {
    let mut body = String::from("  br enter0\n");
    for level in 0..depth {
        body += &format!("enter{level}:\n  br enter{}\n", level + 1);
    }
    body += &format!("enter{depth}:\n  %v{depth} = builtin \"add_Int64\"(%n, %n) : $I\n");
    for level in (0..depth).rev() {
        body += &format!(
            "  %v{level} = builtin \"add_Int64\"(%v{}, %n) : $I\n  cond_fail %c\n",
            level + 1
        );
        body += &format!("  cond_br %c, enter{level}, leave{level}\nleave{level}:\n");
    }
    function(&(body + "  return %v0"))
}

#[test]
fn nested_peeling_doubles_the_inner_body() {
    let mut trace = rewrite(&nested_repeats(3), "peel");
    assert_eq!(result(&mut trace).matches("(%n, %n)").count(), 8);
    assert_eq!(run(&trace, &["2", "false"]), End::Value("10".into()));
}

#[test]
fn nested_peeling_stops_at_the_growth_limit() {
    // One wide instruction reaches the limit in few steps.
    let wide = format!(
        "enter40:\n  %wide = builtin \"wide\"({}) : $()\n",
        ["%c"; 4000].join(", ")
    );
    let trace = rewrite(&nested_repeats(40).replace("enter40:\n", &wide), "peel");
    assert!(
        matches!(trace.runs()[0].stop, Some(Stop::Grown(_))),
        "{:?}",
        trace.stopped()
    );
    assert_eq!(
        trace.journal().steps().last().map(|step| step.mid_rewrite),
        Some(false)
    );
}

#[test]
fn many_loops_with_early_returns_end_up_inside_each_other() {
    let one = |at| {
        let exits = format!(
            "cond_br %c, end(%v{at}), again{at}\nagain{at}:\n  cond_br %c, loop{at}(%v{at}), loop{}(%v{at})",
            at + 1
        );
        format!(
            "loop{at}(%a{at} : $I):\n  %v{at} = builtin \"add_Int64\"(%a{at}, %n) : $I\n  {exits}\n"
        )
    };
    let loops: String = (0..20).map(one).collect();
    let text = function(&format!(
        "  br loop0(%n)\n{loops}loop20(%a : $I):\n  br end(%a)\nend(%r : $I):\n  return %r"
    ));
    let trace = rewrite(&text, "peel");
    assert_eq!((trace.stopped(), faults_at_end(&trace)), (None, vec![]));
    assert_eq!(
        [run(&trace, &["2", "false"]), run(&trace, &["2", "true"])],
        ["42", "4"].map(|it| End::Value(it.into()))
    );
    let depths = region_tree(&trace)
        .into_iter()
        .filter_map(|line| line.find("<while"))
        .collect::<Vec<_>>();
    assert!(
        depths.len() == 20 && depths.is_sorted_by(|outer, inner| outer < inner),
        "{depths:?}"
    );
}

#[test]
fn each_of_many_variables_starts_its_own_slot() {
    let each = |item: fn(usize) -> String| (0..40).map(item).collect::<Vec<_>>();
    let text = function(&format!(
        "{}  br loop({})\nloop({}):\n{}  cond_fail %c\n  cond_br %c, loop({}), exit\nexit:\n{}  return %n",
        each(|at| format!("  %first{at} = integer_literal $I, {at}\n")).concat(),
        each(|at| format!("%first{at}")).join(", "),
        each(|at| format!("%old{at} : $I")).join(", "),
        each(|at| format!("  %new{at} = builtin \"add_Int64\"(%old{at}, %n) : $I\n")).concat(),
        each(|at| format!("%new{at}")).join(", "),
        each(|at| format!("  fix_lifetime %new{at}\n")).concat(),
    ));
    let mut trace = rewrite(&text, "peel");
    let steps = steps_of(&trace, "choose-member").into_iter();
    let chosen: Vec<String> = steps
        .flat_map(|step| pointed_at(&mut trace, step, Role::Definition))
        .collect();
    assert_eq!(chosen, each(|at| format!("%first{at}")));
}

#[test]
fn a_large_class_that_fails_some_loops_still_serves_a_later_one() {
    let one = |at: usize, exit: String| {
        format!(
            "  br loop{at}\nloop{at}:\n  cond_fail %c\n  %v{at} = builtin \"add_Int64\"(%n, %n) : $I\n  \
             cond_br %c, loop{at}, exit{at}\nexit{at}:\n  {exit}\n"
        )
    };
    let arm = |at: usize, code: String| {
        format!("  cond_br %c, arm{at}, next{at}\narm{at}:\n{code}next{at}:\n")
    };
    let lone = |at: usize| arm(at, one(at, format!("br end(%v{at})")));
    let twice = arm(
        2,
        one(2, "cond_br %c, end(%v2), more\nmore:".into()) + &one(3, "br end(%v3)".into()),
    );
    let plain = (10..600).map(|at| {
        arm(
            at,
            format!("  %v{at} = integer_literal $I, 0\n  br end(%v{at})\n"),
        )
    });
    let arms: String = [lone(0), lone(1), twice, lone(4)]
        .into_iter()
        .chain(plain)
        .collect();
    let trace = rewrite(
        &function(&format!("{arms}  unreachable\nend(%r : $I):\n  return %r")),
        "classes",
    );
    let choices: Vec<String> = steps(&trace)
        .into_iter()
        .filter(|step| step.contains(" %v"))
        .collect();
    assert_eq!(
        choices.join(", "),
        "leave-undef %v0, leave-undef %v1, leave-undef %v2, choose-member %v3, leave-undef %v4"
    );
    assert!(reason(&trace, steps_of(&trace, "leave-undef")[1]).contains("and so on for at least"));
}

#[test]
fn the_commands_run_and_check_the_examples() {
    let eval = |args: &[&str]| irstep(&[&["eval"], args].concat(), "");
    assert_eq!(
        eval(&["examples/while-break.sil", "--", "5", "3"]).out,
        "3\n"
    );
    assert_eq!(
        eval(&["examples/repeat-sum.sil", "-p", "sese-loops", "--", "5"]).out,
        "10\n"
    );
    for name in ["while-break", "repeat-sum", "labelled-break"] {
        let output = irstep(
            &["check", &format!("examples/{name}.sil"), "-p", "sese-loops"],
            "",
        );
        assert_eq!(output.code, 0, "{}{}", output.out, output.err);
    }
}
