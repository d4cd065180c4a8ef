//! What counts as meaning in the line-based IRs.

use super::changes;
use crate::common::irstep;
use irstep::ir::print;
use irstep::text::Source;

const LLVM: &str = "\
define i32 @f(i32 %0, ptr %1) #0 !dbg !4 {
  %3 = add nsw i32 %0, 1, !dbg !7
  switch i32 %3, label %6 [
    i32 1, label %4
  ]

4:                                                ; preds = %2
  %5 = load i32, ptr %1, align 4, !tbaa !5
  br label %6

6:                                                ; preds = %4, %2
  %7 = phi i32 [ %5, %4 ], [ %3, %2 ]
  ret i32 %7
}
";

const MLIR: &str = "\
module {
  func.func @f(%arg0: i1, %arg1: i32) -> i32 {
    %0 = scf.if %arg0 -> (i32) {
      %1 = arith.addi %arg1, %arg1 : i32 loc(\"a.mlir\":3:4)
      scf.yield %1 : i32
    } else {
      %1 = arith.muli %arg1, %arg1 : i32
      scf.yield %1 : i32
    }
    cf.br ^bb1(%0 : i32)
  ^bb1(%2: i32):  // pred: ^bb0
    return %2 : i32
  }
}
";

const MIR: &str = "\
fn f(_1: u32) -> u32 {
    debug a => _1;
    let mut _0: u32;
    scope 1 {
        let _2: bool;
    }

    bb0: {
        _2 = Lt(copy _1, const 3_u32);
        assert(move _2, \"_1 is not in bb1\") -> [success: bb1, unwind continue];
    }

    bb1: {
        _0 = copy _1;
        return;
    }
}
";

const MACHINE: &str = "\
# Machine code for function f: IsSSA
bb.0.entry:
  successors: %bb.1(0x80000000); %bb.1(100.00%)
  %0:gr32 = COPY $edi

bb.1 (%ir-block.3):
  %1:gr32 = nsw ADD32rr %0:gr32(tied-def 0), %0:gr32, implicit-def dead $eflags
  RET 0, %1:gr32
# End machine code for function f.
";

#[test]
fn each_ir_is_recognised_and_prints_as_it_was_read() {
    for (name, text) in [
        ("llvm", LLVM),
        ("mlir", MLIR),
        ("mir", MIR),
        ("llvm-machine", MACHINE),
    ] {
        let (dialect, ir) = Source::new("test", &format!("$ cat file\n{text}"))
            .parse(None)
            .unwrap();
        assert_eq!(
            (dialect.name(), print(dialect, &ir, ir.root()).as_str()),
            (name, text)
        );
    }
}

#[test]
fn names_numbers_and_locations_mean_nothing() {
    let named = [
        ("%2", "%entry"),
        ("!4 {", "!9 {\nentry:"),
        ("%3", "%sum"),
        ("%4", "%load"),
        ("\n4:", "\nload:"),
    ];
    assert!(!changes(LLVM, &named));
    assert!(!changes(
        LLVM,
        &[
            ("#0", "#3"),
            ("!5", "!8"),
            (", !dbg !7", ", !DIAssignID !9"),
            ("; preds = %4, %2", "")
        ]
    ));
    assert!(!changes(
        MLIR,
        &[
            ("%1", "%sum"),
            ("^bb1", "^exit"),
            (" loc(\"a.mlir\":3:4)", "")
        ]
    ));
    assert!(!changes(
        MIR,
        &[
            ("_2", "_7"),
            ("scope 1", "scope 2"),
            ("bb1:", "bb4:"),
            ("bb1,", "bb4,")
        ]
    ));
    assert!(!changes(
        MACHINE,
        &[
            ("%1:", "%9:"),
            ("  RET", "32B\t  RET"),
            ("block.3", "block.4")
        ]
    ));
}

#[test]
fn flags_operands_and_metadata_kinds_mean_something() {
    for change in [
        ("add nsw", "add"),
        ("ret i32 %7", "ret i32 %3"),
        (", !tbaa !5", ""),
        ("i32 1, label", "i32 2, label"),
    ] {
        assert!(changes(LLVM, &[change]), "{change:?}");
    }
    let module = format!(
        "{LLVM}attributes #0 = {{ nounwind }}\n!5 = !{{i32 0, i32 9}}\n!7 = !DILocation(line: 3)\n"
    );
    assert!(!changes(
        &module,
        &[("#0", "#1"), ("!5", "!6"), ("line: 3", "line: 4")]
    ));
    assert!(changes(&module, &[("nounwind", "cold")]));
    assert!(changes(&module, &[("i32 9", "i32 8")]));
    assert!(changes(MLIR, &[("return %2", "return %0")]));
    assert!(changes(MIR, &[("is not in bb1", "is not in bb2")]));
    assert!(changes(MACHINE, &[("nsw ", "")]));
}

#[test]
fn a_line_with_very_many_names_prints_whole() {
    let arguments = vec!["i32 %x"; 1000].join(", ");
    let text = format!(
        "define void @f(i32 %x) {{\n  call void @g({arguments}), !dbg !3\n  ret void\n}}\n"
    );
    assert_eq!(irstep(&["run", "-"], &text).out, text);

    let parameters: Vec<String> = (0..200).map(|index| format!("%a{index}: i8")).collect();
    let label = format!("^bb1({}):", parameters.join(", "));
    let text = format!("func.func @f() {{\n  return\n{label}\n  return\n}}\n");
    assert_eq!(irstep(&["run", "-"], &text).out, text);
}

#[test]
fn a_change_in_a_line_with_very_many_names_stays_small() {
    let call = |pass, constant| {
        let half = "i32 %x, ".repeat(1000);
        format!(
            "*** IR Dump After {pass} on f ***\ndefine void @f(i32 %x) {{\n  call void @g({half}i8 {constant}, {half}i8 0)\n}}\n"
        )
    };
    let steps = irstep(
        &["log", "-", "--format", "oneline"],
        call("A", 1) + &call("B", 2),
    )
    .out;
    assert!(steps.lines().count() == 1 && steps.len() < 1000, "{steps}");
}

#[test]
fn debug_records_memory_operands_and_probabilities_count() {
    let record = "    #dbg_value(i32 %5, !9, !DIExpression(), !7)\n  br label";
    let tracked = super::replaced(LLVM, &[("  br label", record)]);
    assert!(super::differ(LLVM, &tracked));
    assert!(changes(&tracked, &[("value(i32 %5", "value(i32 %3")]));
    assert!(!changes(&tracked, &[("!7)", "!8)"), ("%5", "%five")]));

    let load = MACHINE.replace("$eflags", "$eflags :: (load (s32) from %ir.p)");
    assert!(changes(&load, &[("(load", "(volatile load")]));
    assert!(!changes(&load, &[("%ir.p", "%ir.3")]));
    assert!(changes(MACHINE, &[("0x80000000", "0x40000000")]));
}

#[test]
fn a_function_without_an_end_is_an_error_with_its_place() {
    let output = irstep(&["run", "-"], LLVM.trim_end_matches("}\n"));
    assert_eq!(output.code, 2);
    assert!(
        output
            .err
            .contains("<stdin>:13:13: the input ends inside a function"),
        "{}",
        output.err
    );
}

#[test]
fn reasons_spell_blocks_as_the_screen_does() {
    let reasons = |before: &str, after: &str| {
        let dumps = [before, after].map(|body| {
            format!("*** IR Dump After P on f ***\ndefine void @f(i1 %0) {{\n{body}}}\n")
        });
        crate::common::irstep(&["log", "-", "--format", "oneline"], dumps.concat()).out
    };
    let rest = |n: u8| {
        format!(
            "{n}:\n  call void @g()\n  br i1 %0, label %{n}, label %{}\n{0}:\n  ret void\n",
            n + 1
        )
    };
    let before = format!(
        "  br label %2\n{}",
        rest(2).replace("  call", "  %x = call i8 @h()\n  call")
    );
    let hoisted = reasons(
        &before,
        &format!("  %x = call i8 @h()\n  br label %3\n{}", rest(3)),
    );
    assert!(
        hoisted.contains("out of the loop at block 3, to"),
        "{hoisted}"
    );
    let guarded = format!(
        "  br i1 %0, label %3, label %2\n2:\n  unreachable\n{}",
        rest(3)
    );
    let guarded = reasons(&format!("  br label %2\n{}", rest(2)), &guarded);
    assert!(
        guarded.contains("now branches to block 2") && !guarded.contains('\''),
        "{guarded}"
    );
}
