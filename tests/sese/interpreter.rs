//! The interpreter.

use super::run;
use crate::common::trace;
use irstep::ir::{Call, End};

fn value(text: &str) -> End {
    End::Value(text.into())
}

/// Runs a body that has the 8-bit integers `%a` and `%b`, and defines `%r`. Its type is left open.
fn compute(body: &str, a: &str, b: &str) -> End {
    let text = format!(
        "struct Pair {{ var first: Builtin.Int8; var second: Builtin.Int8 }}\n\
         sil @f : $@convention(thin) (Builtin.Int8, Builtin.Int8) -> Imported {{\n\
         bb0(%a : $I, %b : $I):\n  %flag = integer_literal $Builtin.Int1, 0\n  {body}\n  return %r\n}}"
    );
    run(
        &trace(&text.replace("$I", "$Builtin.Int8"), "none"),
        &[a, b],
    )
}

#[test]
fn builtins_wrap_at_their_width() {
    let cases = [
        ("add", "127", "1", "-128"),
        ("sub", "-128", "1", "127"),
        ("mul", "16", "17", "16"),
        ("sdiv", "-7", "2", "-3"),
        ("srem", "-7", "2", "-1"),
        ("udiv", "-2", "2", "127"),
        ("urem", "-1", "16", "15"),
        ("shl", "65", "1", "-126"),
        ("ashr", "-8", "1", "-4"),
        ("lshr", "-8", "1", "124"),
        ("xor", "-1", "5", "-6"),
        ("cmp_slt", "-1", "1", "1"),
        ("cmp_ult", "-1", "1", "0"),
        ("cmp_sge", "3", "3", "1"),
        ("sadd_with_overflow", "127", "1", "-128"),
    ];
    for (name, a, b, expected) in cases {
        assert_eq!(
            compute(&format!("%r = builtin \"{name}_Int8\"(%a, %b) : $I"), a, b),
            value(expected),
            "{name}"
        );
    }
    let checked = |name, a, b| {
        compute(
            &format!("%r = builtin \"{name}_with_overflow_Int8\"(%a, %b, %flag) : $()"),
            a,
            b,
        )
    };
    assert_eq!(checked("smul", "-128", "-1"), value("(-128, 1)"));
    assert_eq!(checked("sadd", "-1", "1"), value("(0, 0)"));
    assert_eq!(checked("uadd", "-1", "1"), value("(0, 1)"));
    assert_eq!(checked("usub", "0", "1"), value("(-1, 1)"));
    assert_eq!(
        compute(
            "%r = builtin \"sextOrBitCast_Int8_Int64\"(%a) : $Builtin.Int64",
            "-2",
            "0"
        ),
        value("-2")
    );
    assert_eq!(
        compute(
            "%r = builtin \"zext_Int8_Int64\"(%a) : $Builtin.Int64",
            "-2",
            "0"
        ),
        value("254")
    );
    assert!(matches!(
        compute("%r = builtin \"sdiv_Int8\"(%a, %b) : $I", "1", "0"),
        End::Fault(_)
    ));
    assert!(matches!(
        compute("%r = builtin \"sdiv_Int8\"(%a, %b) : $I", "-128", "-1"),
        End::Fault(_)
    ));
}

#[test]
fn fields_are_found_by_their_declaration_in_values_and_in_memory() {
    let extract = "%p = struct $Pair (%a, %b)\n  %r = struct_extract %p, #Pair.second";
    assert_eq!(compute(extract, "1", "2"), value("2"));
    let memory = "%cell = alloc_stack $Pair\n  %p = struct $Pair (%a, %a)\n  store %p to %cell\n  \
                  %field = struct_element_addr %cell, #Pair.second\n  store %b to %field\n  %r = load %cell\n  dealloc_stack %cell";
    assert_eq!(compute(memory, "1", "2"), value("Pair(1, 2)"));
    let unset = "%cell = alloc_stack $I\n  %r = load %cell\n  dealloc_stack %cell";
    assert!(matches!(compute(unset, "1", "2"), End::Fault(_)));
}

#[test]
fn undef_is_poison() {
    let passed = "br bb1(undef : $I, %a)\nbb1(%u : $I, %x : $I):\n  debug_value %u\n  %r = builtin \"add_Int8\"";
    assert_eq!(
        compute(&format!("{passed}(%x, %b) : $I"), "1", "2"),
        value("3")
    );
    assert_eq!(
        compute(&format!("{passed}(%u, %b) : $I"), "1", "2"),
        End::Fault("it needs an integer, and has undef".into())
    );
    assert!(matches!(
        compute("br bb1(undef : $I)\nbb1(%r : $I):", "1", "2"),
        End::Fault(_)
    ));
}

#[test]
fn arguments_are_assigned_all_at_once() {
    let swap = "%true = integer_literal $Builtin.Int1, -1\n  br bb1(%a, %b, %true)\nbb1(%x : $I, %y : $I, %again : $Builtin.Int1):\n  \
                cond_br %again, bb1(%y, %x, %flag), bb2\nbb2:\n  %r = tuple (%x, %y)";
    assert_eq!(compute(swap, "1", "2"), value("(2, 1)"));
}

const TRIANGLE: &str = r#"
sil @triangle : $@convention(thin) (Int) -> Int {
bb0(%0 : $Int):
  %n = struct_extract %0, #Int._value
  %one = integer_literal $Builtin.Int64, 1
  %is_last = builtin "cmp_eq_Int64"(%n, %one) : $Builtin.Int1
  cond_br %is_last, bb1, bb2
bb1:
  return %0
bb2:
  %less = builtin "sub_Int64"(%n, %one) : $Builtin.Int64
  %argument = struct $Int (%less)
  %f = function_ref @triangle : $@convention(thin) (Int) -> Int
  %inner = apply %f(%argument) : $@convention(thin) (Int) -> Int
  %rest = struct_extract %inner, #Int._value
  %sum = builtin "add_Int64"(%n, %rest) : $Builtin.Int64
  %result = struct $Int (%sum)
  return %result
}"#;

#[test]
fn calls_may_recurse_deeply_but_not_for_ever() {
    let program = trace(TRIANGLE, "none");
    assert_eq!(run(&program, &["10000"]), value("50005000"));
    let call = Call {
        function: Some("triangle".into()),
        args: vec!["0".into()],
    };
    assert_eq!(
        program
            .dialect()
            .interpreter()
            .unwrap()
            .eval(program.ir(), &call, 1000)
            .unwrap()
            .end,
        End::OutOfFuel
    );
    assert!(
        program
            .dialect()
            .interpreter()
            .unwrap()
            .test_inputs(program.ir())
            .contains(&call)
    );
}

#[test]
fn a_wide_instruction_costs_fuel_by_its_width() {
    let end = |width: usize| {
        let elements = vec!["%a"; width].join(", ");
        let text = format!(
            "sil @f : $(Int) -> Int {{\nbb0(%a : $Int):\n  %t = tuple ({elements})\n  return %a\n}}"
        );
        let program = trace(&text, "none");
        program
            .dialect()
            .interpreter()
            .unwrap()
            .eval(
                program.ir(),
                &Call {
                    function: None,
                    args: vec!["1".into()],
                },
                50,
            )
            .unwrap()
            .end
    };
    assert_eq!([end(8), end(100)], [value("1"), End::OutOfFuel]);
}

#[test]
fn a_wrong_call_is_an_error_and_an_unknown_instruction_is_not() {
    let program = trace(TRIANGLE, "none");
    let error = |args: &[&str]| {
        let call = Call {
            function: None,
            args: args.iter().map(|&arg| arg.into()).collect(),
        };
        program
            .dialect()
            .interpreter()
            .unwrap()
            .eval(program.ir(), &call, 1000)
            .unwrap_err()
    };
    assert_eq!(error(&[]), "triangle takes 1 argument, and not 0");
    assert!(
        error(&["x"]).starts_with("`x` is no Int; write an integer from -9223372036854775808 to")
    );
    assert_eq!(
        compute("%r = frobnicate %a", "1", "2"),
        End::Unsupported("the interpreter cannot run this frobnicate".into())
    );
    let trap = "%true = integer_literal $Builtin.Int1, -1\n  cond_fail %true, \"too big\"\n  %r = tuple ()";
    assert_eq!(compute(trap, "1", "2"), End::Trap("too big".into()));
}
