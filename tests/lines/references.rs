//! A reference means what it stands for.

use super::{changes, differ, differ_with, replaced};
use irstep::text::Source;

const LLVM: &str = r#"%Pair = type { i32, %Inner }
%Inner = type { i8 }

define i32 @f(ptr %p, ptr %q) #0 {
  %a = load i32, ptr %p, !range !0, !alias.scope !2
  %b = load i32, ptr %q, !range !1, !noalias !3
  %c = getelementptr %Pair, ptr %p, i64 1, !ring !7
  ret i32 %a
}

define void @g() #1 {
  ret void
}

attributes #0 = { nounwind }
attributes #1 = { noreturn }
!0 = !{i32 0, i32 10}
!1 = !{i32 0, i32 1000}
!2 = !{!4}
!3 = !{!5}
!4 = distinct !{!4, !6}
!5 = distinct !{!5, !6}
!6 = distinct !{!6}
!7 = !{!8, i8 1}
!8 = !{!9, i8 2}
!9 = !{!7, i8 3}
"#;

#[test]
fn a_change_in_a_definition_is_a_change_in_each_function_that_leads_to_it() {
    for change in [
        ("!range !0", "!range !1"),
        ("i32 10}", "i32 11}"),
        ("{ nounwind }", "{ cold }"),
        ("%q) #0", "%q) #1"),
        ("{ i8 }", "{ i16 }"),
        // Two scopes have the same text, and are not the same scope.
        ("!noalias !3", "!noalias !2"),
        ("i8 3}", "i8 4}"),
        ("!ring !7", "!ring !8"),
        ("!{!7, i8 3}", "!{!8, i8 3}"),
    ] {
        let other = replaced(LLVM, &[change]);
        assert!(differ(LLVM, &other), "{change:?}");
        assert!(differ_with(&["-f", "f"], LLVM, &other), "{change:?}");
        assert!(!differ_with(&["-f", "g"], LLVM, &other), "{change:?}");
    }
}

#[test]
fn the_names_and_the_order_of_definitions_mean_nothing() {
    let numbers = [
        ("!4", "!40"),
        ("!7", "!70"),
        ("#0", "#5"),
        ("%Inner", "%\"inner one\""),
    ];
    assert!(!changes(LLVM, &numbers));
    assert!(!changes(LLVM, &[("!{!4, !6}", "!{!4, !6, !\"add: %to\"}")]));
    let (code, definitions) = LLVM.split_once("attributes #0").unwrap();
    let definitions = format!("attributes #0{definitions}");
    assert!(!differ(
        LLVM,
        &(code.to_owned() + &Vec::from_iter(definitions.lines().rev()).join("\n"))
    ));
    assert!(!changes(
        LLVM,
        &[
            ("!range !0", "!range !{i32 0, i32 10}"),
            ("%q) #0", "%q) nounwind")
        ]
    ));
}

#[test]
fn sharing_an_object_between_functions_counts() {
    let function = |name, node| format!("define void @{name}() {{\n  ret void, !id !{node}\n}}\n");
    let text = function("f", 0) + &function("g", 1) + "!0 = distinct !{}\n!1 = distinct !{}\n";
    assert!(changes(&text, &[("!id !1", "!id !0")]));
}

#[test]
fn a_block_address_stands_for_its_block() {
    let text = "@t = constant ptr blockaddress(@f, %x)\n\
                define i8 @f(ptr %t) {\n  indirectbr ptr %t, [label %x, label %y]\nx:\n  ret i8 1\ny:\n  ret i8 2\n}\n";
    assert!(!changes(text, &[("%x", "%z"), ("x:", "z:")]));
    assert!(changes(
        text,
        &[
            ("%x, label %y]\nx:", "%y, label %x]\ny:"),
            ("1\ny:", "1\nx:")
        ]
    ));
}

#[test]
fn debug_information_counts_but_for_its_locations() {
    let text = r#"define void @f(i32 %x) !dbg !1 {
    #dbg_value(i32 %x, !2, !DIExpression(), !4)
  ret void, !dbg !4
}
!0 = !DIFile(filename: "x.c", directory: "/a")
!1 = distinct !DISubprogram(name: "f", scope: !0, file: !0, line: 3, scopeLine: 3, spFlags: DISPFlagDefinition)
!2 = !DILocalVariable(name: "x", scope: !1, file: !0, line: 3, type: !3)
!3 = !DIBasicType(name: "int", size: 32)
!4 = !DILocation(line: 4, column: 2, scope: !1)
"#;
    assert!(!changes(
        text,
        &[
            (", line: 3, type", ", type"),
            ("ine: 3", "ine: 9"),
            ("x.c", "y.c"),
            ("column: 2", "column: 5")
        ]
    ));
    assert!(changes(text, &[("size: 32", "size: 64")]));
    assert!(changes(
        text,
        &[("DISPFlagDefinition", "DISPFlagOptimized")]
    ));
}

#[test]
fn mlir_aliases_and_resources_stand_for_their_values() {
    let text = include_str!("programs/kernels.mlir");
    assert!(!changes(text, &[("#even", "#map7"), ("weights", "w")]));
    assert!(!changes(text, &[("#even(", "affine_map<(d0) -> (d0*2)>(")]));
    assert!(changes(text, &[("[#all, #rows]", "[#rows, #all]")]));
    let other = replaced(text, &[("0002000000", "0003000000")]);
    assert!(differ_with(&["-f", "sum"], text, &other));
    assert!(!differ_with(&["-f", "inner::fill"], text, &other));

    let text = "\"a.b\"() {x = distinct[0]<unit>, y = distinct[1]<unit>} : () -> ()\n";
    assert!(!changes(text, &[("[0]", "[5]")]));
    assert!(changes(text, &[("[0]", "[1]")]));
}

#[test]
fn mir_allocations_and_closures_stand_for_their_definitions() {
    let closure = |index, span| {
        format!(
            "fn f::{{closure#{index}}}(_1: &{{closure@x.rs:{span}}}) -> () {{\n    bb0: {{\n        return;\n    }}\n}}\n"
        )
    };
    let text = "\
fn <impl at x.rs:1:1: 1:7>::f() -> () {
    let _1: {closure@x.rs:2:5: 2:7};
    let _2: &&u8;

    bb0: {
        _2 = const {alloc9: &&u8};
        return;
    }
}

alloc9 (static: A, size: 8, align: 8) {
    ╾───────alloc1────────╼                         │ ╾──────╼
}

alloc1 (size: 1, align: 1) {
    61                                              │ a
}
"
    .to_owned()
        + &closure(0, "2:5: 2:7")
        + &closure(1, "3:5: 3:7");
    let renamed = [
        ("alloc9", "alloc2"),
        ("─alloc1", "alloc1"),
        ("alloc1", "alloc10"),
        ("1:1: 1:7", "8:1: 8:7"),
        ("2:5: 2:7", "9:5: 9:7"),
    ];
    assert!(!changes(&text, &renamed));
    assert!(changes(&text, &[("61 ", "62 ")]));
    assert!(changes(&text, &[("static: A", "static: B")]));
    assert!(changes(
        &text,
        &[("_1: {closure@x.rs:2:5: 2:7}", "_1: {closure@x.rs:3:5: 3:7}")]
    ));
}

#[test]
fn what_a_text_does_not_define_is_named() {
    let unseen = |text: &str| {
        let (dialect, ir) = Source::new("test", text).parse(None).unwrap();
        dialect.unseen(&ir, ir.root())
    };
    assert!(unseen(LLVM).is_empty());
    assert_eq!(
        unseen(&replaced(LLVM, &[("!6 = distinct !{!6}\n", "")])),
        ["metadata"]
    );
    let function = &LLVM[LLVM.find("define").unwrap()..LLVM.find("attributes").unwrap()];
    assert_eq!(
        unseen(function),
        ["attribute groups", "metadata", "named types"]
    );
    let operation = "%0 = a.b #map, dense_resource<w>, #gpu.x<y> : !llvm.ptr loc(#loc1)\n";
    assert_eq!(unseen(operation), ["aliases", "resources"]);
}

#[test]
fn long_chains_and_doubling_definitions_cost_their_text() {
    let nodes: String = (0..5000)
        .map(|at| format!("!{at} = distinct !{{!{0}, !{0}}}\n", at + 1))
        .collect();
    for last in ["!{i8 1}", "!{!0, i8 1}"] {
        assert!(changes(
            &format!("!all = !{{!0}}\n{nodes}!5000 = {last}\n"),
            &[("i8 1", "i8 2")]
        ));
    }
}
