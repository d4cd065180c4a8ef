use super::*;

const PAIR: &str = "\
let[@inline never] minmax a b = if a < b then (a, b) else (b, a)
let span a b = let (lo, hi) = minmax a b in Offset.add (hi - lo)
";

#[test]
#[ignore = "needs mlir-opt 19 and 22"]
fn mlir_opt() {
    let source = "func.func @f(%x: i32) -> i32 {\n  %c = arith.constant 0 : i32\n  %y = arith.addi %x, %c : i32\n  return %y : i32\n}\n";
    let project = Project::new(&[("f.mlir", source), ("bad.mlir", "func.func @f(")]);
    let before = project.snapshot();
    for version in [19, 22] {
        let compilation = project.compile(&format!(
            "mlir-opt-{version} f.mlir --canonicalize --cse -o out.mlir"
        ));
        assert_eq!(names(&compilation), ["f f.mlir:1"]);
        assert_in_order(
            &passes(&mut dump(&compilation, "f"), "f"),
            &["Canonicalizer", "CSE"],
        );
    }
    assert!(
        project
            .refusal("mlir-opt-22 bad.mlir")
            .contains("error: expected non-function type")
    );
    assert_eq!(project.snapshot(), before);
}

#[test]
#[ignore = "needs swiftc"]
fn swiftc() {
    let source = "public func twice(_ x: Int) -> Int { let y = x; return y &* 2 }\n";
    let project = Project::new(&[("twice.swift", source)]);
    let before = project.snapshot();
    let compilation =
        project.compile("swiftc -O -emit-library -emit-module -emit-dependencies twice.swift");
    assert_eq!(names(&compilation), ["twice(_:) twice.swift:1"]);
    assert_eq!(compilation.functions()[0].symbol, "$s5twiceAAyS2iF");
    let passes = passes(&mut dump(&compilation, "twice"), "twice(_:)");
    assert_in_order(
        &passes,
        &["MandatoryInlining", "InstCombine", "isel", "assembly"],
    );
    assert_eq!(project.snapshot(), before);
}

#[test]
#[ignore = "needs ocamlopt with Flambda"]
fn ocamlopt() {
    let project = Project::new(&[
        ("offset.mli", "val add : int -> int\n"),
        ("offset.ml", "let add x = x + 1\n"),
        ("pair.ml", PAIR),
    ]);
    let before = project.snapshot();
    let compilation =
        project.compile("ocamlopt -O3 -bin-annot -S offset.mli offset.ml pair.ml -o pair");
    assert_eq!(
        names(&compilation),
        ["add offset.ml:1", "minmax pair.ml:1", "span pair.ml:2"]
    );
    let passes = passes(&mut dump(&compilation, "span"), "span");
    assert_in_order(&passes, &["lift_lets", "Inline_and_simplify", "assembly"]);
    assert!(
        project
            .refusal("ocamlopt -c pair.ml")
            .contains("Unbound module")
    );
    assert_eq!(project.snapshot(), before);
}

#[test]
fn a_file_alone_gets_its_usual_command() {
    let command = |file: &str, passes, program| {
        CompileCommand::for_file(Path::new(file), passes, program, &COMPILERS)
            .map(|it| it.to_string())
    };
    for (file, passes, program, expected) in [
        ("x.c", None, "clang-19", "clang-19 -O2 -c x.c"),
        (
            "-a b.rs",
            None,
            "rustc",
            "rustc -O --edition=2024 --crate-type=lib './-a b.rs'",
        ),
        (
            "x.ll",
            Some("sroa,gvn"),
            "bin/opt",
            "bin/opt -S -passes=sroa,gvn x.ll",
        ),
        ("x.ll", None, "llc-22", "llc-22 -O2 x.ll"),
        (
            "x.mlir",
            Some("cse,inline"),
            "iree-opt",
            "iree-opt --cse --inline x.mlir",
        ),
    ] {
        assert_eq!(
            command(file, passes, Some(program)).as_deref(),
            Some(expected)
        );
    }
    assert_eq!(command("x.ll", None, None), None);
    assert_eq!(command("x.sil", Some("sese-loops"), None), None);
}
