//! Address lowering, case by case.

use super::{AT_USE, LOWER, declined, first_broken_step, module};
use crate::common::{self, assert_sound, irstep, steps};
use irstep::ir::Role;
use irstep::timeline::Trace;

fn example(name: &str, pipeline: &str) -> Trace {
    common::trace(
        irstep::dialects::examples()
            .find(|example| example.name == name)
            .unwrap()
            .text,
        pipeline,
    )
}

pub(super) fn lower(ty: &str, body: &str) -> Trace {
    let mut trace = common::trace(&module(ty, &body.replace("; ", "\n")), LOWER);
    assert_eq!(
        first_broken_step(&mut trace),
        None,
        "{}",
        common::result(&mut trace)
    );
    trace
}

/// The function's last form on one line, without the types of callees.
pub(super) fn code(trace: &mut Trace) -> String {
    let text = common::result(trace);
    let lines = text
        .lines()
        .skip_while(|line| !line.starts_with("sil [ossa]"))
        .skip(1);
    let lines = lines
        .filter(|line| !matches!(*line, "" | "}"))
        .map(|line| line.trim().split(" : $@convention").next().unwrap());
    lines.collect::<Vec<_>>().join("; ")
}

/// The nodes that a step gives a role.
fn playing(trace: &Trace, step: &str, role: Role) -> Vec<String> {
    let number = steps(trace).iter().position(|other| other == step).unwrap() + 1;
    let changes = trace
        .journal()
        .changes(number - 1, number)
        .iter()
        .filter(|change| change.role == role);
    changes
        .map(|change| trace.ir().str(trace.ir().name(change.node)).to_owned())
        .collect()
}

#[test]
fn two_values_share_a_projection() {
    let mut trace = example("shared-projection.sil", LOWER);
    assert_sound(&mut trace);
    let projections: Vec<String> = steps(&trace)
        .into_iter()
        .filter(|step| step.contains("project"))
        .collect();
    let expected = "use-projection %pair, use-projection %both, use-projection %copy, use-projection %b, \
                    project-early %both, project-early %copy, project-early %b, \
                    sink-projection %b_addr, sink-projection %copy_addr, sink-projection %both_addr";
    assert_eq!(projections.join(", "), expected);
    let storage = trace.journal().facts(0, trace.len()).map(|fact| {
        let ir = trace.ir();
        format!(
            "{} < {}: {}",
            ir.str(ir.text(fact.node)),
            fact.under.map_or("", |n| ir.str(ir.text(n))),
            ir.str(fact.label)
        )
    });
    let storage: Vec<String> = storage.collect();
    assert_eq!(
        storage[1..4],
        [
            "%pair < %result: returned",
            "%both < %pair: payload of .some",
            "%copy < %both: element 0"
        ]
    );
}

#[test]
fn made_at_the_use_the_shared_projection_breaks_dominance() {
    let mut trace = example("shared-projection.sil", AT_USE);
    let (step, faults) = first_broken_step(&mut trace).unwrap();
    assert_eq!(steps(&trace)[step - 1], "project-at-use %b");
    assert_eq!(
        faults,
        [
            "%both_addr = init_enum_data_addr in entry does not dominate its use by %b_addr = tuple_element_addr in entry"
        ]
    );
    let check = irstep(
        &["check", "examples/shared-projection.sil", "-p", AT_USE],
        "",
    );
    assert!(
        check.code == 1 && check.out.contains("%both_addr") && check.out.contains("%b_addr"),
        "{}",
        check.out
    );
}

#[test]
fn an_opened_archetype_obstructs_and_holds_back() {
    let mut trace = example("opened-archetype.sil", LOWER);
    assert_sound(&mut trace);
    assert_eq!(declined(&trace), ["obstructed %early"]);
    assert_eq!(
        playing(&trace, "project-after-opening %all", Role::Obstruction),
        ["open_existential_value"]
    );
}

#[test]
fn projections_sink_to_the_common_ancestor() {
    let mut trace = example("sink-to-ancestor.sil", LOWER);
    assert_sound(&mut trace);
    assert_eq!(
        playing(&trace, "sink-projection %item_addr", Role::Ancestor),
        ["choose"]
    );
    assert_eq!(
        playing(&trace, "sink-projection %item_addr", Role::Use),
        ["apply"; 3]
    );
    assert_eq!(
        playing(&trace, "sink-projection %item_addr", Role::Projection),
        ["struct_element_addr"]
    );
    assert!(code(&mut trace).contains(
        "choose:; %box_addr = struct_element_addr %outer : $*Box<Box<T>>, #Box.value; %item_addr"
    ));
}

#[test]
fn a_shared_projection_rises_above_an_opening_that_it_does_not_need() {
    let opened = "$@opened(\"1\", any P) Self";
    let trace = lower(
        "(@in_guaranteed any P) -> @out Box<(Any, T)>",
        &format!(
            "a(%p : @guaranteed $any P):; %first = apply %get<T>(); %second = apply %get<T>(); \
             %o = open_existential_value %p to {opened}; %c = copy_value %first; %oc = copy_value %o; %t = tuple (%c, %oc); \
             %any = init_existential_value %t, $(T, {}), $Any; %u = tuple (%any, %second); \
             %b = struct $Box<(Any, T)> (%u); destroy_value %first; return %b",
            &opened[1..]
        ),
    );
    assert!(steps(&trace).contains(&"project-early %u_addr".to_owned()));
}

#[test]
fn a_loop_does_not_compute_its_next_value_over_the_last() {
    let mut trace = lower(
        "() -> @out T",
        "a:; %x = apply %get<T>(); br head(%x); head(%v : @owned $T):; cond_br undef, body, exit; \
         body:; %next = apply %pass<T>(%v); br head(%next); exit:; return %v",
    );
    assert_eq!(declined(&trace), ["overwrites %next"]);
    assert!(code(&mut trace).contains(
        "apply undef<T>(%next_slot, %result); copy_addr [take] %next_slot to [init] %result"
    ));
}

#[test]
fn a_loop_phi_is_not_built_in_an_enum() {
    let trace = lower(
        "() -> @out Optional<T>",
        "a:; %x = apply %get<T>(); br head(%x); head(%v : @owned $T):; cond_br undef, body, exit; \
         body:; destroy_value %v; %next = apply %get<T>(); br head(%next); \
         exit:; %e = enum $Optional<T>, #Optional.some!enumelt, %v; return %e",
    );
    assert_eq!(declined(&trace), ["initializing-chain %v"]);
}

#[test]
fn a_lone_slot_is_freed_on_the_back_edge() {
    let mut trace = lower(
        "() -> ()",
        "a:; br head; head:; cond_br undef, body, exit; body:; %x = apply %get<T>(); %s = struct $Box<T> (%x); \
         %b = begin_borrow %s; end_borrow %b; destroy_value %s; br head; exit:; %r = tuple (); return %r",
    );
    assert!(code(&mut trace).contains("br body_end; body_end:; dealloc_stack %s_slot; br head"));
}

#[test]
fn loadable_values_pass_through_temporary_slots() {
    let mut trace = lower(
        "(@owned Klass) -> @owned Klass",
        "a(%k : @owned $Klass):; %r = apply %pass<Klass>(%k); return %r",
    );
    let expected = "a(%k : @owned $Klass):; %k_slot = alloc_stack $Klass; store %k to [init] %k_slot; %r_slot = alloc_stack $Klass; \
                    apply undef<Klass>(%r_slot, %k_slot); %r = load [take] %r_slot; dealloc_stack %r_slot; dealloc_stack %k_slot; return %r";
    assert_eq!(code(&mut trace), expected);
}

#[test]
fn new_values_are_numbered_after_the_old_and_keep_their_location() {
    let mut trace = lower(
        "(@in T) -> ()",
        "bb0(%0 : @owned $T):; %7 = copy_value %0 : $T, scope 2; unreachable",
    );
    assert_eq!(
        code(&mut trace),
        "bb0(%0 : $*T):; %9 = alloc_stack $T, scope 2; copy_addr %0 to [init] %9 : $*T, scope 2; unreachable"
    );
}

#[test]
fn a_function_that_cannot_be_lowered_is_declined_whole() {
    for (ty, body, rule, cause) in [
        (
            "(@in T) -> ()",
            "a(%x : @owned $T):\n%c = copy_value %x\nnot_invented %c\nunreachable",
            "unsupported f",
            "not_invented",
        ),
        (
            "(@owned T) -> ()",
            "a(%x : @owned $T):\napply %take<T>(%x)\nunreachable",
            "unsupported f",
            "%x has an address",
        ),
        (
            "(@in T) -> ()",
            "a(%x : @owned $T):\napply undef(%x) : $(@owned T) -> ()\nunreachable",
            "unsupported f",
            "registers",
        ),
        (
            "(@in T) -> (@out Int, @owned T)",
            "a(%x : @owned $T):\n%t = tuple (undef : $Int, %x)\nreturn %t",
            "unsupported f",
            "registers",
        ),
        (
            "() -> ()",
            "a:\ntry_apply undef() : $() -> (T, Int, @out T, @error Far), normal b, error c\nb(%r : @owned $(T, Int, T)):\n\
             (%x, %n, %y) = destructure_tuple %r\nunreachable\nc(%e : $Far):\nunreachable",
            "unsupported f",
            "registers",
        ),
        (
            "() -> @yields @in Int",
            "a:\nyield undef : $Int, resume b, unwind b\nb:\nunreachable",
            "unsupported f",
            "other edges",
        ),
        (
            "(@in T) -> ()",
            "a(%x : @owned $T):\nbr a(%x)",
            "unsupported f",
            "entry block a",
        ),
        (
            "(@in T, @in T) -> (T, T)",
            "a(%x : @owned $T, %y : @owned $T):\n%t = tuple (%x, %y)\nreturn %t",
            "unsupported f",
            "return",
        ),
        (
            "(@in T, @in Far) -> ()",
            "a(%x : @owned $T, %y : @owned $Far):\nunreachable",
            "unknown-type f",
            "Far",
        ),
        (
            "(@in (T, T)) -> (@out T, @out T)",
            "a(%x : @owned $(T, T)):\nreturn %x",
            "unsupported f",
            "several results",
        ),
        (
            "(@in T) -> ()",
            "a(%x : @owned $T):\n%s = struct $Far<T> (%x)\nunreachable",
            "unknown-type f",
            "fields of Far<T>",
        ),
    ] {
        let text = module(ty, body);
        let mut trace = common::trace(&text, LOWER);
        assert_eq!(
            (trace.len(), declined(&trace)),
            (0, vec![rule.to_owned()]),
            "{body}"
        );
        let reason = trace
            .journal()
            .refusal(trace.ir(), &trace.journal().declined()[0])
            .to_string();
        assert!(reason.contains(cause), "{reason}");
        assert_eq!(common::result(&mut trace), super::reprint(&text));
    }
}

#[test]
fn an_address_of_unknown_type_is_passed_as_it_is() {
    for address in [
        "struct_element_addr %a, #Far.count",
        "index_addr %a, undef : $Builtin.Word",
    ] {
        let trace = lower(
            "(@inout Far) -> ()",
            &format!("a(%a : $*Far):; %p = {address}; apply %peek<Int>(%p); unreachable"),
        );
        assert_eq!((trace.len(), declined(&trace)), (0, vec![]), "{address}");
    }
}

#[test]
fn only_functions_in_ownership_form_are_lowered() {
    let text = module("(@in T) -> @out T", "a(%x : @owned $T):\nreturn %x");
    assert!(!common::trace(&text, LOWER).is_empty());
    let trace = common::trace(&text.replace("[ossa] ", ""), LOWER);
    assert_eq!(
        (trace.len(), declined(&trace)),
        (0, vec!["unsupported f".to_owned()])
    );
}

#[test]
fn run_and_check_fail_for_a_function_that_is_left() {
    let left = module("(@in Far) -> ()", "a(%x : @owned $Far):\nunreachable");
    let text =
        left + "sil [ossa] @g : $<T> (@in T) -> @out T {\na(%x : @owned $T):\n  return %x\n}\n";
    let run = irstep(&["run", "-"], &text);
    let names_it = run.err.contains("left f as it was") && run.err.contains("Far");
    assert!(
        run.code == 1 && names_it && run.out.contains("copy_addr"),
        "{}",
        run.err
    );
    assert_eq!(irstep(&["run", "-f", "g", "-"], &text).code, 0);
    let check = irstep(&["check", "-"], &text);
    assert!(
        check.code == 1 && check.out.contains("%x is passed in memory"),
        "{}",
        check.out
    );
}

#[test]
fn no_opaque_value_may_be_left_when_the_pass_is_over() {
    let ir = super::parse(&module(
        "() -> ()",
        "a:\n%x = not_invented : $T\nunreachable",
    ));
    let after = irstep::ir::Stage::After(LOWER, &Default::default());
    assert_eq!(
        super::faults(&ir, after),
        ["%x is an opaque value, since $T is address-only"]
    );
}

#[test]
fn a_weak_reference_is_stored_and_loaded_in_memory() {
    let mut trace = lower(
        "(@guaranteed Optional<Klass>) -> @owned Optional<Klass>",
        "a(%k : @guaranteed $Optional<Klass>):; %w = weak_copy_value %k; %o = strong_copy_weak_value %w; \
         destroy_value %w; return %o",
    );
    let expected = "%w_slot = alloc_stack $@sil_weak Optional<Klass>; store_weak %k to [init] %w_slot; \
                    %o = load_weak %w_slot; destroy_addr %w_slot";
    assert!(code(&mut trace).contains(expected), "{}", code(&mut trace));
    let steps = steps(&trace).join(", ");
    assert!(
        steps.contains("def-reference %w, use-reference %w"),
        "{steps}"
    );
}

#[test]
fn a_store_tells_the_debugger_of_each_variable_of_its_slot() {
    let mut trace = lower(
        "(@in T) -> ()",
        "a(%x : @owned $T):; %s = alloc_stack $T; store %x to [init] %s; debug_value %s, let, name \"v\"; unreachable",
    );
    let expected =
        "debug_value %x, let, name \"v\", expr op_deref; copy_addr [take] %x to [init] %s";
    assert!(code(&mut trace).contains(expected), "{}", code(&mut trace));
}

#[test]
fn silgens_assign_becomes_a_move_over_the_old_value() {
    let mut trace = lower(
        "(@in T, @inout T) -> ()",
        "a(%x : @owned $T, %p : $*T):; assign %x to %p; unreachable",
    );
    assert!(code(&mut trace).contains("copy_addr [take] %x to %p"));
}

#[test]
fn only_a_cast_between_classes_stays_in_registers() {
    for (source, target, expected) in [
        ("AnyObject", "Klass", "checked_cast_br"),
        ("Klass", "any Bound", "checked_cast_br"),
        ("any Error", "Klass", "checked_cast_addr_br"),
        ("any Error", "CancellationError", "checked_cast_addr_br"),
        ("AnyObject", "String", "checked_cast_addr_br"),
    ] {
        let mut trace = lower(
            &format!("(@owned {source}) -> ()"),
            &format!(
                "a(%x : @owned ${source}):; checked_cast_br {source} in %x to {target}, yes, no; \
                 yes(%y : @owned ${target}):; unreachable; no(%n : @owned ${source}):; unreachable"
            ),
        );
        assert_eq!(declined(&trace), [""; 0], "{target}");
        assert!(code(&mut trace).contains(expected), "{target}");
    }
    let body = "a(%x : @owned $AnyObject):; %y = unconditional_checked_cast %x to Far; unreachable";
    assert_eq!(
        declined(&lower("(@owned AnyObject) -> ()", body)),
        ["unknown-type f"]
    );
}

#[test]
fn another_crate_can_write_a_pass_on_the_typed_view() {
    use irstep::dialects::sil::{build::Make, node::View, op::Op};
    use irstep::ir::Build;

    let text = module(
        "() -> ()",
        "a:\n%n = integer_literal $Builtin.Word, 21\nunreachable",
    );
    let mut trace = Trace::new(super::sil(), super::parse(&text));
    let double = |rw: &mut irstep::ir::Rewriter| {
        let entry = rw.entry_block(rw.functions().next().unwrap()).unwrap();
        let old = rw
            .instructions(entry)
            .find(|&it| rw.op(it) == Op::IntegerLiteral)
            .unwrap();
        let (name, value) = (
            rw.intern("%twice"),
            rw.selector(old).parse::<i64>().unwrap(),
        );
        let new = rw.integer_literal(name, "Builtin.Word", 2 * value);
        rw.replace(old, new);
        rw.step_named("double", new, "It is doubled.", &[])
    };
    trace.record("double", double).unwrap();
    assert_eq!(
        code(&mut trace),
        "a:; %twice = integer_literal $Builtin.Word, 42; unreachable"
    );
}

#[test]
fn the_compilers_comments_give_the_order_of_users_and_predecessors() {
    let chosen = |users: &str, predecessors: &str| {
        let body = format!(
            "bb0:\n%0 = apply undef<T>() : $<X> () -> @out X // {users}\n%1 = apply %get<T>()\n%2 = apply %get<T>()\n\
             cond_br undef, bb1, bb2\nbb1:\n%4 = struct $Box<T> (%0)\nbr bb3(%1)\nbb2:\n%6 = tuple (%0, undef : $T)\nbr bb3(%2)\n\
             bb3(%8 : @owned $T): // {predecessors}\nunreachable"
        );
        let trace = common::trace(&module("() -> ()", &body), LOWER);
        let storage = trace
            .journal()
            .facts(0, trace.len())
            .filter_map(|fact| Some([fact.node, fact.under?]));
        storage
            .map(|pair| {
                pair.map(|node| trace.ir().str(trace.ir().text(node)))
                    .join(" in ")
            })
            .collect::<Vec<_>>()
    };
    assert_eq!(chosen("", ""), ["%0 in %6", "%2 in %8"]);
    assert_eq!(
        chosen("users: %4, %6", "Preds: bb1 bb2"),
        ["%0 in %4", "%1 in %8"]
    );
    assert_eq!(chosen("users: %4, %9", "Preds: bb1"), chosen("", ""));
}

#[test]
fn an_opaque_payload_of_an_unknown_enum_is_declined_for_that_enum() {
    let text = module(
        "() -> ()",
        "a:\n%e = apply %get<Imported<Int>>()\nswitch_enum %e, case #Imported.one!enumelt: b\nb(%t : @owned $T):\nunreachable",
    );
    let run = crate::common::irstep(&["run", "-p", LOWER, "-"], text);
    assert!(run.err.contains("Nothing declares Imported"), "{}", run.err);
}
