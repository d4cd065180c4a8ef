//! From code back to its source.

use irstep::text::Source;

/// The inlining stack of each node that has one.
fn stacks(text: &str) -> Vec<String> {
    let (dialect, ir) = Source::new("test", text).parse(None).unwrap();
    let spell = |node| {
        let stack = dialect.locations().unwrap().stack(&ir, node);
        let frames = stack
            .iter()
            .map(|at| format!("{}:{}:{}", at.file, at.line, at.column));
        Vec::from_iter(frames).join(" < ")
    };
    ir.subtree(ir.root())
        .map(spell)
        .filter(|stack| !stack.is_empty())
        .collect()
}

#[test]
fn llvm_ir_has_them_in_comments_or_in_metadata() {
    let commented = "define void @f() {\n  fence acquire, !dbg !9 ; 0x55b6d50b3460 ; a b.h:7:1 @[ b.c:1:83 @[ c.c:2 ] ]\n  \
                     invoke void @g()\n    to label %0 unwind label %0 ; x.c:3:4\n  ret void ; x.c:0\n}\n";
    assert_eq!(
        stacks(commented),
        ["a b.h:7:1 < b.c:1:83 < c.c:2:0", "x.c:3:4"]
    );
    let defined = r#"define void @f() !dbg !2 {
  ret void, !dbg !5
}
!0 = !DIFile(filename: "x.c", directory: "/")
!1 = !DIFile(filename: "x, line: 1.h", directory: "/")
!2 = distinct !DISubprogram(name: "f", file: !0, line: 10, scopeLine: 11)
!3 = distinct !DILexicalBlock(scope: !2, file: !1, line: 1)
!4 = distinct !DILocation(line: 12, column: 3, scope: !2)
!5 = !DILocation(line: 2, column: 9, scope: !3, inlinedAt: !4)
"#;
    assert_eq!(
        stacks(defined),
        ["x.c:10:0", "x.c:10:0", "x, line: 1.h:2:9 < x.c:12:3"]
    );
}

#[test]
fn machine_ir_has_them_in_comments() {
    let text = "# Machine code for function f: IsSSA\nbb.0:\n  %0:gr32 = COPY $edi, debug-location !16 :: (load (s32)); x.h:5:24 @[ x.c:9:1 ]\n  \
                DBG_VALUE %0, $noreg, !\"a\", debug-location !3; x.c:4 line no:2\n# End machine code for function f.\n";
    assert_eq!(stacks(text), ["x.h:5:24 < x.c:9:1", "x.c:4:0"]);
}

#[test]
fn mlir_has_aliases_call_sites_and_fused_locations() {
    let text = r#"#a = loc("a.py":1:2 to :9)
a.b loc(callsite(#named at callsite("b.py":3:4 at #a)))
a.b loc(fused<#x.y<[1]>>[unknown, "c.py":5, #a])
a.b %i loc(#a) = 0 {
} loc("d.py":6:7)
a.b loc(#cycle)
#named = loc("x"(#a))
#cycle = loc(callsite(#cycle at #cycle))
"#;
    assert_eq!(
        stacks(text),
        ["a.py:1:2 < b.py:3:4 < a.py:1:2", "c.py:5:0", "d.py:6:7"]
    );
}

#[test]
fn mir_has_spans_and_inlined_scopes() {
    let text = "\
fn f() -> () {
    scope 1 (inlined g) { // at x.rs:3:7: 3:9
        scope 2 {
        }
    }

    bb0: {
        nop;                             // scope 2 at lib.rs:50:1: 50:8
        return;                          // scope 0 at x.rs:4:2: 4:2
    }
}
";
    assert_eq!(
        stacks(text),
        ["x.rs:3:7", "lib.rs:50:1 < x.rs:3:7", "x.rs:4:2"]
    );
}
