//! Input as people really bring it: pasted, damaged, or past a limit.

#[path = "../../fuzz/src/exercise.rs"]
mod exercise;

mod errors;
mod findings;
mod limits;
mod pasted;
mod pipes;

/// One program of each IR, with something of substance at its very top.
const PROGRAMS: &[(&str, &str)] = &[
    ("flambda", include_str!("../../examples/classic.flambda")),
    (
        "flambda imports",
        "import_symbol camlB\neffect (let (one/1 Const(1)) one/1)\nEnd camlA\n",
    ),
    (
        "flambda effects",
        "effect (let (one/1 Const(1)) one/1)\neffect (let (two/2 Const(2)) two/2)\nEnd camlA\n",
    ),
    ("ks-2021", include_str!("../../examples/capture.ks")),
    (
        "ks-2019",
        "(def f Float ((x : Float))\n  (let (y x) (+ y y)))\n\n(def g Float ((x : Float))\n  (* x 2.0))\n",
    ),
    ("sil", include_str!("../../examples/sink-to-ancestor.sil")),
    (
        "sil declarations",
        "sil @f : $@convention(thin) () -> ()\n\nsil @g : $@convention(thin) () -> ()\n",
    ),
    ("llvm", include_str!("samples/two.ll")),
    ("llvm-machine", include_str!("samples/twice.machine")),
    ("llvm-machine-yaml", include_str!("samples/twice.mir")),
    ("mlir", include_str!("samples/two.mlir")),
    ("mir", include_str!("samples/two.mir")),
];

/// One log of each format, and a recorded session.
const TIMELINES: &[(&str, &str)] = &[
    ("llvm log", include_str!("samples/llvm.log")),
    ("llvm diff log", include_str!("samples/llvm-diff.log")),
    ("mlir log", include_str!("samples/mlir.log")),
    ("swift log", include_str!("samples/swift.log")),
    ("ocaml log", include_str!("samples/ocaml.log")),
    ("ocaml pass log", include_str!("samples/ocaml-pass.log")),
    ("session", include_str!("../reports/version-1/run.irstep")),
];

/// Fails with all of a table's bad rows at once.
fn assert_none(failures: Vec<String>) {
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
