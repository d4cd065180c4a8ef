use super::*;
use irstep::compilers::{Flags, Job, Product};

const FOLD: &str =
    "define i32 @f(i32 %x) {\n  %a = add i32 %x, 1\n  %b = add i32 %a, 2\n  ret i32 %b\n}\n";

#[test]
#[ignore = "needs clang 19 and 22"]
fn clang_dumps_one_function_down_to_its_assembly() {
    let project = Project::new(&[("score.c", SCORE)]);
    for version in [19, 22] {
        let compilation = project.compile(&format!("clang-{version} -O2 -c score.c"));
        assert_eq!(
            names(&compilation),
            ["clamp score.c:1", "weight score.c:2", "score score.c:3"]
        );
        assert_eq!(compilation.supports("-print-inst-addrs"), version == 22);
        assert!(compilation.caveats().is_empty());
        let passes = passes(&mut dump(&compilation, "score"), "score");
        // Its inner loop is deleted, after which LLVM prints no dump.
        let log = dump(&compilation, "score").log;
        let mut runs = (0..log.pass_run_count()).map(|index| log.pass_run(index));
        assert!(runs.any(|run| run.pass == "LoopDeletionPass" && run.steps != Some(0)));
        let expected = [
            "input",
            "SROA",
            "Inliner",
            "loop-reduce",
            "isel",
            "assembly",
        ];
        assert_in_order(&passes, &expected);
        if version == 22 {
            assert!(
                !passes.iter().any(|pass| pass.contains(" or ")),
                "{passes:?}"
            );
        }
    }
}

#[test]
#[ignore = "needs clang 22"]
fn clang_writes_nothing_where_the_users_build_does() {
    let main = "#include \"score.h\"\nint main(void) { int a[] = {1, 2}; return score(a, 2); }\n";
    let project = Project::new(&[
        ("score.c", SCORE),
        ("main.c", main),
        ("score.h", "int score(const int *, int);\n"),
        ("flags", "-o 'from file.o' -MJ commands.json"),
    ]);
    let before = project.snapshot();
    for flags in [
        "-c score.c",
        "-c score.c -oscore.o -MD -MF deps.d -MT target -save-temps -ftime-trace=trace.json",
        "-c score.c --output=score.o -Wp,-MMD,deps.d -gsplit-dwarf -g --coverage -fstack-usage -save-stats",
        "-S score.c @flags -fsave-optimization-record -foptimization-record-file=remarks.yaml",
        "-c score.c -Xclang -dependency-file -Xclang deps.d -Xclang -MT -Xclang x --serialize-diagnostics score.dia",
        "-c score.c -flto -mllvm -ir-dump-directory=dumps -mllvm -print-after-all",
        "score.c main.c -o program -Wl,-z,now,-Map,program.map -Xlinker -Map=other.map",
    ] {
        let compilation = project.compile(&format!("clang-22 -O2 {flags}"));
        assert_eq!(dump(&compilation, "weight").crash, None);
        let job = Job {
            product: Product::Requested,
            ..Job::default()
        };
        assert!(compilation.run(0, &job, &NEVER).unwrap().product.exists());
        assert_eq!(project.snapshot(), before, "{flags}");
    }

    let compilation = project.compile("clang-22 -O2 score.c main.c");
    assert_eq!(
        compilation.sources(),
        ["main.c", "score.c", "score.h"].map(|it| project.path().join(it))
    );
    let flags = Flags {
        passes: vec!["-opt-bisect-limit=3".into()],
        ..Flags::default()
    };
    let job = Job {
        flags,
        product: Product::Requested,
        ..Job::default()
    };
    let run = compilation.run(0, &job, &NEVER).unwrap();
    assert!(
        run.output
            .stderr_text()
            .unwrap()
            .contains("NOT running pass (4)")
    );
    assert_eq!(
        std::process::Command::new(&run.product)
            .status()
            .unwrap()
            .code(),
        Some(8)
    );
}

#[test]
#[ignore = "needs clang 22"]
fn only_the_users_own_functions_are_listed() {
    let source = "#include <utility>\nnamespace n { int f(int a, int b) { std::swap(a, b); return a - b; } }\n";
    let compilation = Project::new(&[("é x.cpp", source)]).compile("clang++-22 -O2 -c 'é x.cpp'");
    assert_eq!(names(&compilation), ["n::f(int, int) é x.cpp:2"]);
}

#[test]
#[ignore = "needs clang 22"]
fn a_function_that_is_inlined_everywhere_ends_as_erased() {
    let source = "static int é(int x) { return x * x; }\nint ü(int y) { return é(y) + 1; }\n";
    let project = Project::new(&[("x.c", source)]);
    let compilation = project.compile("clang-22 -O2 -c x.c");
    let last = |name| passes(&mut dump(&compilation, name), name).pop().unwrap();
    assert_eq!([last("é"), last("ü")], ["(unattributed)", "assembly"]);
    assert!(
        dump(&compilation, "é")
            .log
            .warning()
            .unwrap()
            .contains("é has no assembly")
    );

    // Without assembly, the final IR says which functions are left.
    for flag in ["-emit-llvm", "-flto"] {
        let compilation = project.compile(&format!("clang-22 -O2 {flag} -c x.c"));
        let is_erased = |name| {
            let log = dump(&compilation, name).log;
            log.pass_run(log.pass_run_count() - 1).pass == "(unattributed)"
        };
        assert!(is_erased("é") && !is_erased("ü"), "{flag}");
    }
}

#[test]
#[ignore = "needs clang 22 and gcc"]
fn clang_is_refused_with_the_cause() {
    let project = Project::new(&[("bad.c", "int f(void) { return x; }\n")]);
    assert!(
        project
            .refusal("clang-22 -c bad.c")
            .contains("bad.c:1:22: error: use of undeclared identifier 'x'")
    );
    assert!(
        project
            .refusal("clang-22 -E bad.c")
            .contains("with -E, clang optimises nothing")
    );
    assert!(
        project
            .refusal("clang-22 -c -x c -")
            .contains("must name its input file")
    );
    assert!(
        project
            .refusal("clang-22 -c missing.c")
            .contains("no such file")
    );
    assert!(project.refusal("cc -c bad.c").contains("`cc` is not clang"));
}

#[test]
#[ignore = "needs LLVM 22"]
fn opt_and_llc() {
    let project = Project::new(&[("f.ll", FOLD)]);
    let before = project.snapshot();
    let opt = project.compile("opt-22 -passes=instcombine,gvn f.ll -o f.bc");
    assert_eq!(
        passes(&mut dump(&opt, "f"), "f"),
        ["input", "InstCombinePass", "GVNPass"]
    );
    let flags = Flags {
        passes: vec!["-debug-counter=instcombine-visit=0".into()],
        ..Flags::default()
    };
    assert!(
        opt.run(
            0,
            &Job {
                flags,
                ..Job::default()
            },
            &NEVER
        )
        .unwrap()
        .output
        .status
        .success()
    );
    let llc = project.compile("llc-22 -filetype=obj f.ll");
    assert_in_order(
        &passes(&mut dump(&llc, "f"), "f"),
        &["input", "isel", "assembly"],
    );
    assert_eq!(project.snapshot(), before);
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_crash_opens_at_the_last_dump() {
    let project = Project::new(&[("f.ll", FOLD)]);
    let compilation =
        project.compile("opt-22 -passes=function(instcombine,trigger-crash-function) f.ll");
    let mut dumped = dump(&compilation, "f");
    assert!(dumped.crash.as_ref().unwrap().contains("Stack dump"));
    assert_in_order(&passes(&mut dumped, "f"), &["input", "InstCombinePass"]);
    assert!(
        project
            .refusal("opt-22 -passes=nonsense f.ll")
            .contains("unknown pass name 'nonsense'")
    );
}

#[test]
#[ignore = "needs LLVM 22"]
fn llc_shows_what_one_pass_does_to_machine_ir() {
    let code = "name: f\nbody: |\n  bb.0:\n    $rax = COPY $rdi\n    $rdi = COPY $rax\n    RET64 implicit $rdi\n";
    let project = Project::new(&[("f.mir", code)]);
    let compilation = project.compile("llc-22 -mtriple=x86_64 -run-pass=machine-cp f.mir");
    let log = dump(&compilation, "f").log;
    let mut runs = (0..log.pass_run_count()).map(|index| log.pass_run(index));
    assert!(runs.any(|run| run.pass.contains("machine-cp") && run.steps != Some(0)));
    assert!(
        (0..log.pass_run_count()).all(|it| !log.pass_run(it).pass.contains("machineinstr-printer"))
    );
}

#[test]
#[ignore = "needs LLVM 19 and 22"]
fn llvm_19_gives_source_lines_unless_the_module_is_too_large() {
    let caveats = |functions: usize, line: &str, function: Option<&str>| {
        let text = String::from_iter((0..functions).map(|n| FOLD.replace("@f", &format!("@f{n}"))));
        let project = Project::new(&[("x.ll", &text)]);
        let compilation = project.compile(&format!("{line} -passes=instcombine x.ll"));
        let function = function.map(|name| compilation.pick_function(name).unwrap());
        compilation.dump(function, &NEVER).unwrap().caveats.concat()
    };
    assert_eq!(caveats(1000, "opt-19", Some("f0")), "");
    assert!(caveats(1000, "opt-19", None).contains("Ask for one function"));
    assert!(caveats(15_000, "opt-19", Some("f0")).contains("-print-module-scope"));
    assert_eq!(
        caveats(15_000, "opt-19 -print-module-scope", Some("f0")),
        ""
    );
    assert_eq!(caveats(15_000, "opt-22", Some("f0")), "");
}
