//! The interpreter.

use super::support::{program_with, set};
use irstep::dialects::flambda::Flambda;
use irstep::ir::{Call, Dialect, End, Outcome};

fn call(body: &str, argument: &str, fuel: u64) -> Outcome {
    let ir = Flambda
        .parse(&format!(
            "import_symbol camlStdlib\n{}",
            program_with(body, "")
        ))
        .unwrap();
    Flambda
        .interpreter()
        .unwrap()
        .eval(
            &ir,
            &Call {
                function: Some("f/1".into()),
                args: vec![argument.into()],
            },
            fuel,
        )
        .unwrap()
}

fn end(body: &str) -> String {
    call(body, "3", 10_000_000).end.to_string()
}

/// Applies a primitive to the fields of a tuple.
fn apply(primitive: &str, arity: usize, arguments: &str) -> String {
    let reads: String = (0..arity)
        .map(|index| format!("x/1{index} (field {index}<> a/2) "))
        .collect();
    let operands: String = (0..arity).map(|index| format!(" x/1{index}")).collect();
    call(
        &format!("(let ({reads} r/5 ({primitive}<>{operands})) r/5)"),
        &format!("({arguments}, 0)"),
        10_000,
    )
    .end
    .to_string()
}

#[test]
fn primitives_give_what_ocaml_gives() {
    for (primitive, arity, arguments, expected) in [
        ("+", 2, "4611686018427387903, 1", "-4611686018427387904"),
        ("/", 2, "-7, 2", "-3"),
        ("mod", 2, "-7, 2", "-1"),
        ("lsr", 2, "-1, 1", "4611686018427387903"),
        ("asr", 2, "-8, 1", "-4"),
        ("-48+", 1, "'7'", "7"),
        ("isout", 2, "5, -1", "1"),
        ("isout", 2, "5, 5", "0"),
        ("compare_ints", 2, "2, 3", "-1"),
        ("*.", 2, "1.5, 3.", "4.5"),
        ("<.", 2, "nan, 1.", "0"),
        ("!<.", 2, "nan, 1.", "1"),
        ("compare_floats", 2, "nan, 1.", "-1"),
        ("int_of_float", 1, "-2.7", "-2"),
        ("caml_sqrt_float", 1, "2.25", "1.5"),
        ("Int32.add", 2, "2147483647l, 1l", "-2147483648l"),
        ("Int32.lsr", 2, "-1l, 28", "15l"),
        ("int64_of_int32", 1, "-1l", "-1L"),
        ("caml_int64_float_of_bits", 1, "9218868437227405312L", "inf"),
        (
            "caml_int64_bits_of_float",
            1,
            "-2.",
            "-4611686018427387904L",
        ),
        ("Int64.<", 2, "1L, 2L", "1"),
        ("make_immarraylocal[float]", 1, "1.", "[0: 1.0]"),
        ("makeblock_unique 248", 1, "1", "[248: 1]"),
        ("makearray[int]", 2, "1, 2", "[0: 1 2]"),
        ("array.get[int]", 2, "(4, 5), 1", "5"),
        ("caml_make_vect", 2, "2, 7", "[0: 7 7]"),
        ("caml_array_sub", 3, "(1, 2, 3), 1, 2", "[0: 2 3]"),
        ("caml_array_append", 2, "(1, 2), (3, 4)", "[0: 1 2 3 4]"),
        ("string.get", 2, r#""a\200\n", 1"#, "200"),
        ("caml_string_equal", 2, r#""a,b", "a,b""#, "1"),
        ("==", 2, r#""a", "a""#, "0"),
        ("caml_compare", 2, r#"(1, "b"), (1, "ab")"#, "1"),
        ("caml_lessthan", 2, "(1, 9, 9), (2, 0)", "0"),
        ("caml_equal", 2, "(nan, 1), (nan, 1)", "0"),
        ("caml_int_of_string", 1, r#""-0x1_f""#, "-31"),
        ("caml_format_int", 2, r#""%05d", -42"#, r#""-0042""#),
        ("caml_format_int", 2, r#""%-4X|", 255"#, r#""FF  |""#),
        ("caml_format_float", 2, r#""%.12g", 0.1"#, r#""0.1""#),
        ("caml_format_float", 2, r#""%g", 1e20"#, r#""1e+20""#),
        (
            "caml_format_float",
            2,
            r#""%6.2f", -3.14159"#,
            r#"" -3.14""#,
        ),
    ] {
        assert_eq!(
            apply(primitive, arity, arguments),
            format!("returns {expected}"),
            "{primitive} {arguments}"
        );
    }
}

#[test]
fn checked_primitives_raise_and_unchecked_ones_go_wrong() {
    assert_eq!(
        apply("/", 2, "1, 0"),
        "traps: uncaught exception Division_by_zero"
    );
    assert_eq!(
        apply("array.get[gen]", 2, "(1, 2), 2"),
        r#"traps: uncaught exception Invalid_argument("index out of bounds")"#
    );
    assert_eq!(
        apply("caml_int_of_string", 1, r#""x""#),
        r#"traps: uncaught exception Failure("int_of_string")"#
    );
    assert_eq!(
        apply("/u", 2, "1, 0"),
        "goes wrong: in r/5, it divides by zero without a check"
    );
    assert_eq!(
        apply("field 0", 1, "1"),
        "goes wrong: in r/5, it uses 1 as a block"
    );
    assert_eq!(
        apply("field 2", 1, "(1, 2)"),
        "goes wrong: in r/5, it uses field 2 of a block of size 2"
    );
}

#[test]
fn mutation_and_loops() {
    let sum = "(let (one/5 Const(1) r/6 (makemutable 0<> one/5)) (let_mutable m/7 one/5 (let (\
               up/8 *(for i/9 one/5 to a/2 (let (x/10 Read_mut(m/7) y/11 (+<> x/10 i/9)) (assign m/7 y/11))) \
               none/12 *(for j/13 one/5 downto a/2 unreachable) \
               loop/14 *(while (let (n/15 (field 0<> r/6) c/16 (<<> n/15 a/2)) c/16) (let (u/17 (+:=5<> r/6)) u/17)) \
               total/18 Read_mut(m/7) both/19 (makeblock 0<> total/18 r/6)) both/19)))";
    assert_eq!(end(sum), "returns [0: 7 [0: 6]]");
}

#[test]
fn a_recursive_value_is_patched_into_its_dummy() {
    let cycle = |size| {
        end(&format!(
            "(let (n/5 Const({size}) l/6 (caml_alloc_dummy<> n/5) c/7 (makeblock 1<> a/2 l/6) \
             u/8 (caml_update_dummy<> l/6 c/7) t/9 (field_imm 1<> l/6) h/10 (field_imm 0<> t/9) \
             g/11 (caml_obj_tag<> t/9) r/12 (makeblock 0<> h/10 g/11)) r/12)"
        ))
    };
    assert_eq!(cycle(2), "returns [0: 3 1]");
    assert_eq!(
        cycle(1),
        "goes wrong: in u/8, it uses [1: 3 [0: 0]] as a block of size 1"
    );
}

#[test]
fn atomics() {
    let body = "(let (n/5 Const(10) r/6 (makemutable 0<> a/2) b/7 (atomic_cas<> r/6 n/5 n/5) \
                c/8 (atomic_cas<> r/6 a/2 n/5) d/9 (atomic_fetch_add<> r/6 a/2) e/10 (atomic_exchange<> r/6 a/2) \
                g/11 (atomic_load_imm<> r/6) all/12 (makeblock 0<> b/7 c/8 d/9 e/10 g/11)) all/12)";
    assert_eq!(end(body), "returns [0: 0 1 10 13 3]");
}

#[test]
fn a_switch_takes_its_first_fitting_case() {
    let arm = |number: u8| format!("(let (r/1{number} Const({number})) r/1{number})");
    let [a, b, c, d] = [1, 2, 3, 4].map(arm);
    let switch =
        format!("(switch(9,1) a/2 case int 0: {a} case int 0: {b} case tag 0: {c} default: {d})");
    let strings = format!(r#"(stringswitch a/2 case "int 0": {a} case "\098": {b} case "": {c})"#);
    let ends = |body, arguments: [&str; 3]| {
        arguments.map(|argument| call(body, argument, 100).end.to_string())
    };
    assert_eq!(
        ends(&switch, ["0", "(0, 0)", "5"]),
        ["returns 1", "returns 3", "returns 4"]
    );
    assert_eq!(
        ends(&strings, [r#""int 0""#, r#""b""#, r#""""#]),
        ["returns 1", "returns 2", "returns 3"]
    );
    assert_eq!(
        call(&strings, r#""c""#, 100).end.to_string(),
        "goes wrong: in f/1, no case of a switch fits"
    );
}

#[test]
fn calls_may_be_partial_or_over_applied() {
    let functions = set(
        "(minus/6 = fun x/7 y/8 -> (let (d/9 (-<> x/7 y/8)) d/9)) (get/10 = fun u/11 -> minus/6)",
        "",
        "",
    );
    let start =
        format!("(let (s/5 {functions} m/12 (project_closure minus/6 from s/5) ten/13 Const(10)");
    assert_eq!(
        end(&format!(
            "{start} p/14 *(apply<> m/12 ten/13)) (apply<> p/14 a/2))"
        )),
        "returns 7"
    );
    let sibling = "g/14 (move_within_set_of_closures get/10 <-- minus/6 (closure = m/12))";
    assert_eq!(
        end(&format!(
            "{start} {sibling}) (apply<> g/14 a/2 a/2 ten/13))"
        )),
        "returns -7"
    );
}

#[test]
fn a_freed_value_cannot_be_read() {
    let freed = "goes wrong: in y/6, it reads a value that was freed when its region closed";
    let (local, read) = (
        "(let (p/5 (makelocalblock 0<> a/2))",
        "(let (y/6 (field 0<> p/5)) y/6)",
    );
    assert_eq!(end(&format!("(region {local} {read}))")), "returns 3");
    assert_eq!(
        end(&format!("(region {local} (region (exclave {read}))))")),
        "returns 3"
    );
    assert_eq!(end(&format!("(region {local} (exclave {read})))")), freed);
    assert_eq!(
        end(&format!("(region {local} (exclave (region {read}))))")),
        freed
    );
    let escaping = "(region (let (q/7 (makelocalblock 0<> a/2)";
    assert_eq!(
        end(&format!(
            "(catch {escaping}) (exit 1 q/7))) with (1 p/5) {read})"
        )),
        freed
    );
    assert_eq!(
        end(&format!(
            "(try {escaping} r/8 (raise<> q/7)) r/8)) with p/5 {read})"
        )),
        freed
    );
    assert_eq!(
        end("(region (let (x/5 (float_of_int[L]<> a/2)) (exclave (let (y/6 (~.<> x/5)) y/6))))"),
        freed
    );

    let reader = set(&format!("(g/8 = fun p/5 -> {read})"), "", "");
    let passing = |call| {
        format!(
            "(let (s/9 {reader} g/10 (project_closure g/8 from s/9)) {escaping}) ({call}<> g/10 q/7))))"
        )
    };
    assert_eq!(end(&passing("apply")), "returns 3");
    assert_eq!(end(&passing("applytail")), freed);
}

#[test]
fn allocations_are_counted_by_where_they_go() {
    let body = "(region (let (p/5 (makelocalblock 0<> a/2) q/6 (makelocalmutable 0<> a/2) r/7 (makeblock 0<> a/2)) a/2))";
    assert_eq!(
        call(body, "1", 100).counts,
        [("heap allocations", 1), ("local allocations", 2)]
    );
}

#[test]
fn what_cannot_be_run_is_named() {
    assert_eq!(
        end("(let (m/5 camlStdlib x/6 (field 30<> m/5)) x/6)"),
        "cannot be run: it needs the value of the symbol camlStdlib"
    );
    assert_eq!(
        end("(let (x/5 (caml_md5_string<> a/2)) x/5)"),
        "cannot be run: it calls caml_md5_string, which the interpreter does not know"
    );
    for lookalike in [
        "add",
        "equal",
        "sqrt",
        "compare_names",
        "caml_weak_compare",
        "make_array",
        "ml_flush",
    ] {
        assert!(
            apply(lookalike, 2, "1, 2").starts_with("cannot be run"),
            "{lookalike}"
        );
    }
    assert!(apply("caml_make_vect", 2, "1000000000000, 0").contains("limit"));
    assert_eq!(call("(apply<> f/1 a/2)", "1", 1000).end, End::OutOfFuel);
    assert_eq!(
        call(
            "(letrec (l/5 (makeblock 0<> a/2 l/5)) (let (e/6 (caml_equal<> l/5 l/5)) e/6))",
            "1",
            1000
        )
        .end,
        End::OutOfFuel
    );
}

#[test]
fn deep_recursion_needs_no_native_stack() {
    let depth = "(if a/2 then begin (let (n/5 (-1+<> a/2) r/6 *(apply<> f/1 n/5) s/7 (1+<> r/6)) s/7) end else begin a/2 end)";
    assert_eq!(
        call(depth, "100000", 10_000_000).end,
        End::Value("100000".into())
    );
}
