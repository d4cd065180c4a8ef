//! What steps say, and which edits are one step.

use super::parse;
use crate::diff;
use crate::ir::{Rewriter, Step, print};
use crate::testing::text_at;
use crate::timeline::Trace;

/// The steps of a pass between two dumps.
fn inferred(pass: &str, old: &str, new: &str) -> Trace {
    let ((dialect, old), (_, new)) = (parse(old).unwrap(), parse(new).unwrap());
    let mut trace = Trace::new(dialect, old);
    let infer = |rw: &mut Rewriter| diff::infer(rw, dialect, rw.root(), &new, new.root());
    trace.record(pass, infer).unwrap();
    let last = trace.len();
    assert_eq!(text_at(&mut trace, last), print(dialect, &new, new.root()));
    trace
}

fn told(trace: &Trace) -> Vec<String> {
    let told = |step: &Step| {
        let reason = trace.journal().reason(trace.ir(), step);
        format!("{}: {reason}", trace.ir().str(step.rule))
    };
    trace.journal().steps().iter().map(told).collect()
}

/// An LLVM function from lines with `|` between them.
fn function(body: &str) -> String {
    let lines: String = body
        .split('|')
        .map(|line| format!("{}\n", line.trim()))
        .collect();
    format!("define i32 @f(i32 %a, i32 %b, ptr %p, i1 %c) {{\nentry:\n{lines}}}\n")
}

#[track_caller]
pub(super) fn check(pass: &str, old: &str, new: &str, expected: &[&str]) {
    assert_eq!(
        told(&inferred(pass, &function(old), &function(new))),
        expected
    );
}

#[test]
fn a_value_and_the_user_that_makes_up_for_it_are_one_rule() {
    check(
        "instcombine",
        "%d = sdiv i32 %b, 4 | %s = sub nsw i32 %a, %d | ret i32 %s",
        "%d.neg = sdiv i32 %b, -4 | %s = add i32 %d.neg, %a | ret i32 %s",
        &["fold: sub nsw %a, (sdiv %b, 4) => add (sdiv %b, -4), %a"],
    );
    check(
        "instcombine",
        "%0 = sdiv i32 %b, 4 | %1 = sub i32 %a, %0 | ret i32 %1",
        "%0 = sdiv i32 %b, -4 | %1 = add i32 %0, %a | ret i32 %1",
        &["fold: sub %a, (sdiv %b, 4) => add (sdiv %b, -4), %a"],
    );
    check(
        "instcombine",
        "%w = add i32 %a, 1 | %t = trunc i32 %w to i8 | store i8 %t, ptr %p | ret i32 0",
        "%0 = trunc i32 %a to i8 | %t = add i8 %0, 1 | store i8 %t, ptr %p | ret i32 0",
        &["fold: trunc i32 (add i32 %a, 1) to i8 => add i8 (trunc i32 %a to i8), 1"],
    );
    check(
        "instcombine",
        "%t = icmp ne i32 %a, 0 | br i1 %t, label %x, label %y | x: | ret i32 1 | y: | ret i32 2",
        "%t = icmp eq i32 %a, 0 | br i1 %t, label %y, label %x | x: | ret i32 1 | y: | ret i32 2",
        &[
            "invert-branch: The branch in entry is inverted: br i1 (icmp ne i32 %a, 0), label %x, label %y => br i1 (icmp eq i32 %a, 0), label %y, label %x",
        ],
    );
}

#[test]
fn a_name_that_is_handed_to_another_value_proves_nothing_about_it() {
    check(
        "instcombine",
        "%add = add i32 %a, %b | %s = select i1 %c, i32 %add, i32 %a | ret i32 %s",
        "%add = select i1 %c, i32 %b, i32 0 | %s = add i32 %a, %add | ret i32 %s",
        &[
            "fold: select i1 %c, i32 (add i32 %a, %b), i32 %a => add i32 %a, (select i1 %c, i32 %b, i32 0)",
        ],
    );
}

#[test]
fn operands_that_trade_places_along_a_chain_are_one_step() {
    let chain = |x, y| {
        function(&format!(
            "%t = add i32 %a, {x} | %u = add i32 %t, %a | %v = add i32 %u, {y} | ret i32 %v"
        ))
    };
    assert_eq!(
        inferred("reassociate", &chain("1", "%b"), &chain("%b", "1")).len(),
        1
    );
}

#[test]
fn a_rule_is_never_cut_short() {
    for length in 100..170 {
        let load = format!("load i32, ptr @{}, align 4", "g".repeat(length));
        let old = function(&format!("%x = {load} | %y = add i32 %x, %x | ret i32 %y"));
        let told = told(&inferred(
            "gvn",
            &old,
            &function("%y = add i32 %a, %a | ret i32 %y"),
        ));
        assert!(
            told[0] == format!("fold: {load} => %a") || !told[0].contains("=>"),
            "{told:?}"
        );
    }
}

#[test]
fn independent_rewrites_are_separate_steps() {
    for [x, y] in [["%x", "%y"], ["%0", "%1"]] {
        check(
            "instcombine",
            &format!("{x} = mul i32 %a, 2 | {y} = udiv i32 {x}, 4 | ret i32 {y}"),
            &format!("{x} = shl i32 %a, 1 | {y} = lshr i32 {x}, 2 | ret i32 {y}"),
            &[
                "fold: mul %a, 2 => shl %a, 1",
                &format!("fold: udiv {x}, 4 => lshr {x}, 2"),
            ],
        );
    }
    check(
        "mem2reg",
        "%s = alloca i32 | %t = alloca i32 | store i32 %a, ptr %s | store i32 %b, ptr %t \
         | %x = load i32, ptr %s | %y = load i32, ptr %t | %r = add i32 %x, %y | ret i32 %r",
        "%r = add i32 %a, %b | ret i32 %r",
        &[
            "promote: %s is promoted to a register.",
            "promote: %t is promoted to a register.",
        ],
    );
}

#[test]
fn a_store_through_a_pointer_in_another_slot_goes_with_the_slots() {
    check(
        "sroa",
        "%s = alloca [2 x i32] | %q = alloca ptr | store ptr %s, ptr %q | %base = load ptr, ptr %q \
         | %second = getelementptr i32, ptr %base, i64 1 | store i32 %a, ptr %second \
         | %again = getelementptr [2 x i32], ptr %s, i64 0, i64 1 | %x = load i32, ptr %again | ret i32 %x",
        "ret i32 %a",
        &["promote: %s and %q are promoted to registers."],
    );
    check(
        "sroa",
        "%s = alloca i32 | %q = alloca ptr | %t = alloca ptr | store ptr %s, ptr %q | %copy = load ptr, ptr %q \
         | store ptr %copy, ptr %t | %to = load ptr, ptr %t | store i32 %a, ptr %to | %x = load i32, ptr %s | ret i32 %x",
        "ret i32 %a",
        &["promote: %s, %q and %t are promoted to registers."],
    );
}

#[test]
fn a_reason_names_only_the_attributes_that_change_and_no_placeholder() {
    let call = |rest: &str| format!("%x = call i32 @g(){rest} | ret i32 %x");
    for (old, new, reason) in [
        ("", " #3", "The flags or attributes of %x change."),
        ("", " cold #3", "%x gains cold."),
        ("", ", !range !5", "%x gains !range."),
        (r#" "a"="b c""#, r#" cold "a"="b c""#, "%x gains cold."),
        (
            r#" "a"="b" "c"="d""#,
            r#" "a"="b""#,
            r#"%x loses "c" = "d"."#,
        ),
    ] {
        check(
            "pass",
            &call(old),
            &call(new),
            &[&format!("flags: {reason}")],
        );
    }
}

#[test]
fn one_word_in_repetitive_code_is_one_step() {
    let code = |changed: usize| {
        let copy = |at: usize| {
            let (load, value) = (2 * at, 2 * at + 1);
            let operation = if at == changed { "mul" } else { "shl" };
            format!(
                "%{load} = load volatile i32, ptr %p | %{value} = {operation} i32 %{load}, 2 | store volatile i32 %{value}, ptr %p | "
            )
        };
        function(&((0..4).map(copy).collect::<String>() + "ret i32 0"))
    };
    for changed in 0..4 {
        let expected = format!("fold: mul %{0}, 2 => shl %{0}, 2", 2 * changed);
        assert_eq!(
            told(&inferred("instcombine", &code(changed), &code(9))),
            [expected]
        );
    }
}

#[test]
fn a_call_is_inlined_only_by_an_inliner() {
    let (old, new) = (
        "%call = call i32 @_Z2hbi(i32 %a) | ret i32 %call",
        "%z.i = call i32 @llvm.ctlz.i32(i32 %a, i1 true) | %s.i = xor i32 %z.i, 31 | ret i32 %s.i",
    );
    check("InlinerPass", old, new, &["inline: hb(int) is inlined."]);
    check(
        "InstCombinePass",
        old,
        new,
        &[
            "replaced: call i32 @_Z2hbi(i32 %a) => xor i32 (call i32 @llvm.ctlz.i32(i32 %a, i1 true)), 31",
        ],
    );
}

#[test]
fn moves_are_told_by_loops_and_dominance() {
    let code = |above: &str, inside: &str| {
        format!(
            "{above} br label %loop | loop: | {inside} store i32 %m, ptr %p | br i1 %c, label %loop, label %exit | exit: | ret i32 0"
        )
    };
    let product = "%m = mul i32 %a, %b |";
    let (inside, above) = (code("", product), code(product, ""));
    check(
        "licm",
        &inside,
        &above,
        &["hoist: %m = mul i32 %a, %b is hoisted out of the loop at loop, to entry."],
    );
    check(
        "sink",
        &above,
        &inside,
        &["sink: %m = mul i32 %a, %b is sunk from entry into the loop at loop."],
    );
}

#[test]
fn a_loop_that_only_loses_its_header_is_not_deleted() {
    let old = "br label %h | h: | br label %x | x: | br i1 %c, label %y, label %e | y: | br label %h | e: | ret i32 0";
    let bypassed =
        "br label %x | x: | br i1 %c, label %y, label %e | y: | br label %x | e: | ret i32 0";
    check(
        "pass",
        old,
        bypassed,
        &["merge-blocks: h only jumps on to x, and is removed."],
    );
    check(
        "pass",
        old,
        "br label %e | e: | ret i32 0",
        &["delete-loop: The loop at h is deleted."],
    );
}

#[test]
fn an_edge_changes_with_its_phis() {
    let direct = "br i1 %c, label %x, label %j | x: | store i32 0, ptr %p | br label %j \
                  | j: | %v = phi i32 [ %a, %entry ], [ %b, %x ] | ret i32 %v";
    let split = "br i1 %c, label %x, label %e | e: | br label %j | x: | store i32 0, ptr %p | br label %j \
                 | j: | %v = phi i32 [ %a, %e ], [ %b, %x ] | ret i32 %v";
    check(
        "gvn",
        direct,
        split,
        &["split-edge: The edge from entry to j is split by the new e."],
    );
    check(
        "simplifycfg",
        split,
        direct,
        &["merge-blocks: e only jumps on to j, and is removed."],
    );
    check(
        "simplifycfg",
        &direct.replace("store i32 0, ptr %p |", ""),
        "%v = select i1 %c, i32 %b, i32 %a | ret i32 %v",
        &["select: The branch in entry becomes a select: %v = select i1 %c, i32 %b, i32 %a."],
    );
}

#[test]
fn numbered_blocks_merge_into_the_one_that_is_branched_to() {
    let (call, other) = ("call void @g()", "call void @g() | ret i32 1");
    check(
        "simplifycfg",
        &format!(
            "br i1 %c, label %0, label %1 | 0: | {call} | br label %2 | 1: | {other} | 2: | store i32 %a, ptr %p | ret i32 %b"
        ),
        &format!(
            "br i1 %c, label %0, label %1 | 0: | {call} | store i32 %a, ptr %p | ret i32 %b | 1: | {other}"
        ),
        &["merge-blocks: block 2 is merged into block 0."],
    );
}

#[test]
fn flags_and_forwarding_phis_are_bookkeeping_and_volatile_is_not() {
    let old = "%x = load i32, ptr %p, align 1 | br label %e | e: | ret i32 %x";
    for (new, expected, is_bookkeeping) in [
        (
            old.replace("align 1", "align 4"),
            "flags: %x loses align 1 and gains align 4.",
            true,
        ),
        (
            old.replace("ret i32 %x", "%y = phi i32 [ %x, %entry ] | ret i32 %y"),
            "lcssa: %y is a new phi that only passes %x on.",
            true,
        ),
        (
            old.replace("load", "load volatile"),
            "replaced: load i32, ptr %p, align 1 => load volatile i32, ptr %p, align 1",
            false,
        ),
    ] {
        let trace = inferred("pass", &function(old), &function(&new));
        assert_eq!(told(&trace), [expected]);
        assert_eq!(
            trace.journal().is_bookkeeping(&trace.journal().steps()[0]),
            is_bookkeeping
        );
    }
}

#[test]
fn numbers_ascend_in_every_state() {
    let old = "store i32 %a, ptr %p | %0 = load i32, ptr %p | %1 = mul i32 %0, 2 | ret i32 %1";
    let new = "%0 = freeze i32 %a | store i32 %0, ptr %p | %1 = load i32, ptr %p | %2 = shl i32 %1, 1 | ret i32 %2";
    let mut trace = inferred("pass", &function(old), &function(new));
    let between = function(&new.replace("shl i32 %1, 1", "mul i32 %1, 2"));
    let (dialect, between) = parse(&between).unwrap();
    assert_eq!(
        text_at(&mut trace, 1),
        print(dialect, &between, between.root())
    );
}

#[test]
fn constants_that_fold_together_are_one_step() {
    let function = |body: &str| {
        format!(
            "func.func @f(%x: i32) -> i32 {{\n{}\n}}\n",
            body.replace('|', "\n")
        )
    };
    let old = "%c1 = arith.constant 1 : i32 | %c2 = arith.constant 2 : i32 \
               | %0 = arith.addi %x, %c1 : i32 | %1 = arith.addi %0, %c2 : i32 | return %1 : i32";
    let new = "%c3 = arith.constant 3 : i32 | %0 = arith.addi %x, %c3 : i32 | return %0 : i32";
    assert_eq!(
        told(&inferred("Canonicalizer", &function(old), &function(new))),
        [
            "fold: arith.addi (arith.addi %x, (arith.constant 1)), (arith.constant 2) => arith.addi %x, (arith.constant 3)"
        ]
    );
}

#[test]
fn a_compilers_rewrite_is_one_step_under_its_own_name() {
    let [(dialect, old), (_, new)] = [
        "%x = mul i32 %a, 2 | %y = add i32 %b, 0 | ret i32 %x",
        "%x = shl i32 %a, 1 | ret i32 %x",
    ]
    .map(|body| parse(&function(body)).unwrap());
    let mut trace = Trace::new(dialect, old);
    trace
        .record("pass", |rw| {
            diff::infer_one(rw, dialect, rw.root(), &new, new.root(), Some("Pattern"))
        })
        .unwrap();
    assert_eq!(
        told(&trace),
        ["Pattern: %x = mul %a, 2; %y = add %b, 0 => %x = shl %a, 1"]
    );
}

#[test]
fn loads_whose_addresses_are_recomputed_keep_their_users() {
    let old = "%0 = getelementptr i8, ptr %p, i32 4 | %1 = shl i32 %a, 3 | %2 = getelementptr i8, ptr %0, i32 %1 \
               | %3 = getelementptr i8, ptr %2, i32 -4 | %4 = load i32, ptr %3 \
               | %5 = shl i32 %a, 3 | %6 = getelementptr i8, ptr %0, i32 %5 | %7 = load i32, ptr %6 \
               | %y = shl i32 %7, 1 | %r = add i32 %y, %4 | ret i32 %r";
    let new = "%s = mul i32 %a, 8 | %t = getelementptr i8, ptr %p, i32 %s | %0 = load i32, ptr %t \
               | %u = mul i32 %a, 8 | %v = getelementptr i8, ptr %p, i32 %u | %w = getelementptr i8, ptr %v, i32 4 \
               | %1 = load i32, ptr %w | %y = shl i32 %1, 1 | %r = add i32 %y, %0 | ret i32 %r";
    let mut trace = inferred("pass", &function(old), &function(new));
    assert!(
        told(&trace).iter().all(|step| !step.contains("load")),
        "{:#?}",
        told(&trace)
    );
    for step in 0..=trace.len() {
        assert_eq!(text_at(&mut trace, step).matches("load").count(), 2);
    }
}

#[test]
fn a_lowering_and_a_new_loop_variable_are_no_folds() {
    check(
        "ExpandPass",
        "%x = mul i32 %a, 2 | ret i32 %x",
        "%x = shl i32 %a, 1 | ret i32 %x",
        &["replaced: mul %a, 2 => shl %a, 1"],
    );
    let counted = |start, next, test| {
        function(&format!(
            "br label %l | l: | {start} | {next} | {test} | br i1 %t, label %l, label %e | e: | ret i32 0"
        ))
    };
    let old = counted(
        "%i = phi i32 [ 0, %entry ], [ %j, %l ]",
        "%j = add i32 %i, 1",
        "%t = icmp slt i32 %j, 9",
    );
    let new = counted(
        "%v = phi i64 [ 9, %entry ], [ %w, %l ]",
        "%w = sub i64 %v, 1",
        "%t = icmp ne i64 %w, 0",
    );
    let told = told(&inferred("indvars", &old, &new));
    assert!(
        matches!(&told[..], [only] if only.starts_with("replaced: ")),
        "{told:#?}"
    );
}

#[test]
fn what_a_reason_names_is_not_counted_again() {
    check(
        "sroa",
        "%s = alloca i64 | store i32 %a, ptr %s | ret i32 0",
        "%t = alloca i32 | store i16 1, ptr %t | ret i32 0",
        &[
            "replaced: The stack slot %s is replaced by the new %t. With that, 1 instruction is removed, and 1 instruction is inserted.",
        ],
    );
    check(
        "gvn",
        "br i1 %c, label %x, label %j | x: | store i32 0, ptr %p | br label %j | j: | ret i32 0",
        "br i1 %c, label %x, label %e | e: | call void @g() | br label %j | x: | store i32 0, ptr %p | br label %j \
         | j: | ret i32 0",
        &[
            "split-edge: The edge from entry to j is split by the new e. With that, 1 instruction is inserted.",
        ],
    );
}

#[test]
fn a_constant_keeps_its_declared_type() {
    let program = |value| {
        format!(
            "const N: u32 = const {value}_u32;\n\nfn f() -> () {{\n    let mut _0: ();\n\n    bb0: {{\n        return;\n    }}\n}}\n"
        )
    };
    assert_eq!(
        told(&inferred("pass", &program(4), &program(5))),
        ["replaced: const N: u32 = const 4_u32 => const N: u32 = const 5_u32"]
    );
}

#[test]
fn a_swift_function_goes_by_the_comment_above_it() {
    let function = |comment, name| {
        format!(
            "// {comment}\nsil @{name} : $@convention(thin) (Int) -> Int {{\nbb0(%0 : $Int):\n  return %0 : $Int\n}}\n\n"
        )
    };
    let old = "sil_stage canonical\n\n".to_owned() + &function("f(_:)", "$s1m1fyS2iF");
    let new = old.clone() + &function("g(_:), loc \"m.swift\":2:6, scope 2", "$s1m1gyS2iF");
    assert_eq!(
        told(&inferred("pass", &old, &new)),
        ["inserted: The function g(_:) is new."]
    );
}

#[test]
fn a_merged_block_is_not_the_new_one_that_takes_its_number() {
    let function = |blocks: &[&str]| {
        let block = |(number, code): (usize, &&str)| {
            let code = code.replace("; ", ";\n        ");
            format!("\n    bb{number}: {{\n        {code};\n    }}\n")
        };
        let blocks: String = blocks.iter().enumerate().map(block).collect();
        format!(
            "fn f(_1: bool) -> u32 {{\n    let mut _0: u32;\n    let mut _2: u32;\n{blocks}}}\n"
        )
    };
    let start = "switchInt(copy _1) -> [0: bb1, otherwise: bb2]";
    let other = "_0 = const 1_u32; return";
    let old = [
        start,
        other,
        "_2 = g() -> [return: bb3, unwind continue]",
        "_0 = Add(copy _2, const 7_u32); return",
    ];
    let new = [
        start,
        other,
        "_2 = const 3_u32; _0 = Add(copy _2, const 7_u32); return",
        "unreachable",
    ];
    let told = told(&inferred("Inline", &function(&old), &function(&new)));
    assert!(
        told.contains(&"inline: g is inlined.".to_owned())
            && told.iter().all(|step| !step.contains("hoist")),
        "{told:#?}"
    );
}

#[test]
fn a_short_circuit_becomes_a_select_at_its_first_branch() {
    let ends = "x: | ret i32 1 | y: | ret i32 2";
    check(
        "simplifycfg",
        &format!(
            "br i1 %c, label %rhs, label %end | rhs: | %t = icmp slt i32 %a, %b | br label %end \
             | end: | %0 = phi i1 [ false, %entry ], [ %t, %rhs ] | br i1 %0, label %x, label %y | {ends}"
        ),
        &format!(
            "%t = icmp slt i32 %a, %b | %0 = select i1 %c, i1 %t, i1 false | br i1 %0, label %x, label %y | {ends}"
        ),
        &[
            "select: The branch in entry becomes a select: %0 = select i1 %c, i1 %t, i1 false. Other branches change with it.",
        ],
    );
}

#[test]
fn a_result_becomes_indirect_in_one_step() {
    let sil = |body: &str| {
        format!("sil [ossa] @f : $@convention(thin) <T> (@in T) -> @out Optional<T> {{\n{body}}}\n")
    };
    let old = "bb0(%0 : @owned $T):\n  %1 = enum $Optional<T>, #Optional.some!enumelt, %0 : $T\n  \
               return %1 : $Optional<T>\n";
    let new = "bb0(%0 : $*Optional<T>, %1 : $*T):\n  \
               %2 = init_enum_data_addr %0 : $*Optional<T>, #Optional.some!enumelt\n  \
               copy_addr [take] %1 to [init] %2 : $*T\n  \
               inject_enum_addr %0 : $*Optional<T>, #Optional.some!enumelt\n  \
               %5 = tuple ()\n  return %5 : $()\n";
    assert_eq!(inferred("AddressLowering", &sil(old), &sil(new)).len(), 1);
}
