//! Reading by syntax, whatever the line breaks.

use super::{changes, differ, graphs, printed};
use crate::common::irstep;
use serde_json::json;

#[test]
fn llvm_ir_means_the_same_on_one_line_and_with_a_line_for_each_word() {
    let text = r#"@g = global i64 add (i64 ptrtoint (ptr @g to i64), i64 1)
declare i32 @h(ptr)
define i32 @f(i32 %x, ptr %p) prefix { i8 } { i8 1 } personality ptr @h {
entry:
  %a = atomicrmw volatile add ptr %p, i32 1 monotonic
  store ptr getelementptr inbounds (i8, ptr @g, i64 1), ptr %p
  %r = invoke i32 @h(ptr %p)
          to label %next unwind label %pad
next:
  %t = tail call i32 @h(ptr null)
  switch i32 %r, label %next [
    i32 1, label %pad
  ]
pad:
  %l = landingpad { ptr, i32 }
          cleanup
          catch ptr null
  ret i32 %x
}
"#;
    for layout in [
        text.replace('\n', " "),
        text.replace(' ', "\n")
            .replace("\n\n", "\n ")
            .replace("\n\n", "\n "),
        text.replace(", ", ","),
    ] {
        let layout = format!("; ModuleID = 'm'\n{layout}");
        assert!(!differ(text, &layout), "{layout}");
        assert!(!differ(text, &printed(&layout)), "{layout}");
    }
}

#[test]
fn unnamed_parameters_blocks_and_results_get_llvms_numbers() {
    let bare = "define i8 @f(i1, i8) {\n  br i1 %0, label %3, label %5\n  call i8 @g()\n  ret i8 %4\n  call void @h()\n  ret i8 %1\n}\n";
    let named = "define i8 @f(i1 %c, i8 %x) {\n  br i1 %c, label %a, label %\"b\"\na:\n  %r = call i8 @g()\n  ret i8 %r\nb:\n  call void @h()\n  ret i8 %x\n}\n";
    assert!(!differ(bare, named));
    assert_eq!(
        graphs(bare, "idom"),
        [json!({"2": null, "3": "2", "5": "2"})]
    );
}

#[test]
fn a_value_and_a_type_may_have_one_name() {
    let text =
        "%0 = type { i8 }\ndefine %0 @f(%0 %0) {\n  %2 = phi %0 [ %0, %1 ]\n  ret %0 %2\n}\n";
    assert!(!changes(
        text,
        &[("%0 %0", "%0 %x"), ("[ %0", "[ %x"), (") {\n", ") {\n1:\n")]
    ));
}

#[test]
fn a_block_address_is_no_edge() {
    let text = "define ptr @f() {\na:\n  ret ptr blockaddress(@f, %b)\nb:\n  ret ptr null\n}\n";
    assert_eq!(graphs(text, "successors")[0]["a"], json!([]));
}

#[test]
fn mlir_means_the_same_on_one_line() {
    let text = include_str!("programs/kernels.mlir");
    assert!(!differ(text, &text.replace('\n', " ")));
    assert!(!differ(
        text,
        &text.replace(", ", ",\n").replace(" : ", ":")
    ));
    assert!(!changes(
        text,
        &[
            ("%i", "%index"),
            ("%r", "%result"),
            ("%a", "%first"),
            ("^loop", "^again")
        ]
    ));
    assert!(changes(text, &[("%a, %b : index", "%b, %a : index")]));
}

#[test]
fn an_operation_with_a_region_may_use_a_value_of_a_later_block() {
    let text = "func.func @f() {\n  cf.br ^late\n^early:\n  a.op ins(%x : i8) {\n  }\n  return\n^late:\n  %x = a.one\n  %y = a.two\n  cf.br ^early\n}\n";
    assert!(changes(text, &[("ins(%x", "ins(%y")]));
    assert!(!changes(text, &[("%x", "%z")]));
}

#[test]
fn what_follows_a_functions_body_counts() {
    let text = "\"func.func\"() ({\n  \"func.return\"() : () -> ()\n}) {function_type = () -> (), sym_name = \"f\", cold} : () -> ()\n";
    assert_eq!(graphs(text, "function"), ["f"]);
    assert!(changes(text, &[("cold", "hot")]));
}

#[test]
fn a_function_is_known_by_its_whole_unescaped_name() {
    assert_eq!(
        graphs(include_str!("programs/kernels.mlir"), "function"),
        ["sum", "fill", "inner::fill"]
    );
    assert_eq!(
        graphs("hw.module @Top(in %d : i1) {\n  hw.output\n}\n", "function"),
        ["Top"]
    );
    assert_eq!(
        graphs(
            "define void @\"gr\\C3\\B6\\C3\\9Fe\"() { ret void }",
            "function"
        ),
        ["größe"]
    );
    let method = "fn <impl at x.rs:1:1: 1:7>::f(_1: T) -> ()\nyields ()\n {\n    bb0: {\n        return;\n    }\n}\n";
    assert_eq!(graphs(method, "function"), ["<impl at x.rs:1:1: 1:7>::f"]);
}

#[test]
fn comments_and_unknown_code_are_kept() {
    for text in [
        "; RUN: opt\n; }\n!named = !{}\n\ndefine void @f() {\n  ; above\n  novel i8 1 ; beside\n  ret void\n  ; below\n}\n\n; the end\n",
        "// RUN: opt\nnovel.include \"a.h\"\n\nfunc.func @f() {\n  // above\n  novel.op [\n    1 // inside\n  ]\n  return\n  // below\n}\n",
    ] {
        assert_eq!(printed(text), text);
        assert!(changes(text, &[("novel", "other")]));
    }
}

#[test]
fn what_is_no_code_is_an_error_with_its_place() {
    for (text, message) in [
        (
            "declare void @f()\n\ngarbage here\n",
            "3:1: this is not LLVM IR",
        ),
        (
            "define void @f() {\n  call void @g(i8 1\n  ret void\n}\n",
            "2:15: this bracket is never closed",
        ),
        (
            "@s = constant [1 x i8] c\"a\n",
            "1:25: this string is never closed",
        ),
        ("module {\n}\ngarbage here\n", "3:1: expected an operation"),
        (
            "const N: u8 = const 1_u8;\ngarbage here\n",
            "2:1: this is not MIR",
        ),
    ] {
        let output = irstep(&["run", "-"], text);
        assert!(
            output.code == 2 && output.err.contains(message),
            "{text}{}",
            output.err
        );
    }
}

const YAML: &str = "\
# RUN: llc
---
name: f
registers:
  - { id: 0, class: gr32 }
body: |
  bb.0:
    %0 = COPY $edi
    JCC_1 %bb.2, 9, implicit $eflags

  bb.1:
    RET 0, %0

  bb.2:
    RET 0
...
";

#[test]
fn machine_ir_in_yaml_is_read_whole() {
    assert_eq!(
        graphs(YAML, "successors"),
        [json!({"bb.0": ["bb.2", "bb.1"], "bb.1": [], "bb.2": []})]
    );
    assert!(printed(YAML).starts_with("# RUN: llc\n"));
    assert!(!changes(
        YAML,
        &[
            ("%0", "%7"),
            ("id: 0", "id: 7"),
            ("---\n", ""),
            ("...\n", "")
        ]
    ));
    let comments = [
        ("name: f", "name: f # it's f"),
        ("gr32 }", "gr32 } # the first"),
    ];
    assert!(!changes(YAML, &comments));
    assert!(changes(YAML, &[("gr32", "gr64")]));
    assert!(changes(YAML, &[(", 9,", ", 4,")]));
}

#[test]
fn assembly_has_blocks() {
    let text = "f:\n  testl %edi, %edi\n.LBB0_1:\n  decl %edi\n  jne .LBB0_1\n.LBB0_2:\n  retq\n";
    let output = irstep(&["dom", "-", "--dialect", "asm", "--format", "json"], text);
    assert!(
        output.out.contains(r#"".LBB0_1":[".LBB0_1",".LBB0_2"]"#),
        "{}{}",
        output.out,
        output.err
    );
}

#[test]
fn damaged_text_is_read_or_refused() {
    let mir = "fn <impl at é.rs:1:1: 1:7>::f::{closure#0}(_1: &{closure@x.rs:2:5: 2:7 (#0)}) -> () {\n    scope 1 (inlined g) { // at x.rs:3:7: 3:9\n    }\n    \
               bb0: {\n        asm!(\"a\nb\", options()); // scope 1 at x.rs:1:1: 1:2\n        _1 = const {alloc1: &u8};\n    }\n}\nalloc1 (size: 8) {\n    0x00 │ ╾─alloc1─╼ │ ╾╼\n}\n";
    let llvm = "%T = type { i8 }\ndefine i8 @\"f\\41\"(%T, ptr %p) #0 !dbg !1 {\n  #dbg_value(ptr %p, !1, !DIExpression(), !0)\n  switch i8 1, label %a [ i8 2, label %a ]\n\
                a: ; c\n  store ptr blockaddress(@f, %a), ptr %p, !dbg !0, !x !2\n}\nattributes #0 = { \"a\" }\n!0 = !DILocation(line: 1, scope: !1)\n!2 = distinct !{!2, !\"n\"}\n";
    let machine = "# Machine code for function f: IsSSA\n0B\tbb.0.a (%ir-block.1, align 4):\n  %0:gr32 = LD %stack.0.x, %bb.0, debug-location !1 :: (load from %ir.\"p\", !t <0x1>); x.c:1\n\
                   # End machine code for function f.\n";
    let yaml = format!(
        "--- |\n  define void @f() {{ ret void }}\n...\n{}",
        YAML.replace(
            "body",
            "stack:\n  - { id: 0, name: x,\n      size: 4 }\nbody"
        )
    );
    let mlir = "#a = loc(callsite(\"é\":1:2 at fused<#b>[#a]))\nfunc.func @f(%a: i8 loc(#a)) {\n  %b:2 = \"a.b\"(%a) ({\n  ^bb0(%c: i8):\n    yield\n  }) {x = distinct[0]<dense_resource<w>>} loc(#a)\n}\n\
                {-# dialect_resources: { builtin: { w: \"0x\" } } #-}\n";
    let asm = "f:\n  jne .L1 ; x.c:1:2\n.L1:\n  retq\n";
    let pieces = Vec::from_iter("é─\"'\\\n\r(){}[]<>%!#@^:;,=/. 0".chars());
    let mut random = fastrand::Rng::with_seed(15);
    for (name, text) in [
        ("mir", mir),
        ("llvm", llvm),
        ("llvm-machine", machine),
        ("llvm-machine-yaml", &yaml),
        ("mlir", mlir),
        ("asm", asm),
    ] {
        let dialect = irstep::dialects::all()
            .find(|dialect| dialect.name() == name)
            .unwrap();
        assert!(dialect.parse(text).is_ok(), "{name}");
        for _ in 0..700 {
            let mut chars = Vec::from_iter(text.chars());
            for _ in 0..random.u8(1..4) {
                let start = random.usize(..=chars.len());
                let longest = *random.choice(&[0, 1, 1, 8, 500]).unwrap();
                let end = chars.len().min(start + random.usize(..=longest));
                let piece = random.bool().then(|| *random.choice(&pieces).unwrap());
                chars.splice(start..end, piece);
            }
            let damaged = String::from_iter(chars);
            let read = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
                dialect.recognise(&damaged);
                match dialect.parse(&damaged) {
                    Ok(ir) => {
                        irstep::ir::print(dialect, &ir, ir.root());
                        dialect.named_functions(&ir);
                        for node in ir.subtree(ir.root()) {
                            dialect.locations().unwrap().stack(&ir, node);
                        }
                    }
                    Err(error) => assert!(damaged.is_char_boundary(error.offset)),
                }
            }));
            assert!(read.is_ok(), "{name}: {damaged}");
        }
    }
}
