//! The steps that are inferred from real compilers' logs.

mod validity;

use irstep::session::{Input, Registry};
use irstep::timeline::{At, Timeline, Trace};
use std::io::Write;
use std::process::{Command, Output, Stdio};

const PROGRAMS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/steps/programs");

/// Runs a command line in the folder of the programs.
fn run(line: &str, input: &str) -> Output {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(input.as_bytes()).unwrap();
    std::io::Seek::rewind(&mut file).unwrap();
    let mut words = line.split_whitespace();
    Command::new(words.next().unwrap())
        .args(words)
        .current_dir(PROGRAMS)
        .stdin(Stdio::from(file))
        .output()
        .unwrap_or_else(|error| panic!("{line}: {error}"))
}

/// The standard output and the standard error of a command that must succeed.
fn output(line: &str, input: &str) -> [String; 2] {
    let Output {
        status,
        stdout,
        stderr,
    } = run(line, input);
    let texts = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(
        status.success(),
        "{line}: {}",
        &texts[1][texts[1].len().saturating_sub(2000)..]
    );
    texts
}

/// Calls `visit` with the name of each step's pass, its trace and its number in that.
fn each_step(log: &str, mut visit: impl FnMut(&str, &mut Trace, usize)) {
    let Input::Log(mut log) = Registry::built_in().open_text("test", log).unwrap() else {
        panic!("this was not taken for a log")
    };
    log.finish().unwrap();
    let (timeline, mut at): (&mut dyn Timeline, _) = (&mut *log, At::default());
    while let Some(next) = timeline.after(at) {
        at = next;
        let pass = timeline.pass_run(at.pass_run).pass.to_owned();
        let (trace, step) = timeline.locate(at);
        visit(&pass, trace, step);
    }
}

/// A step as `rule: reason`.
fn told(trace: &Trace, step: usize) -> String {
    let reason = trace
        .journal()
        .reason(trace.ir(), &trace.journal().steps()[step - 1]);
    format!("{}: {reason}", trace.rule_name(step))
}

#[test]
fn the_comment_above_a_changed_line_is_not_marked() {
    let dump = |flag| {
        format!(
            "*** IR Dump After P on f ***\n; Function Attrs: nounwind\ndefine void @f(ptr {flag}%p) {{\n  ret void\n}}\n"
        )
    };
    let log = dump("") + &dump("nonnull ");
    let shown = crate::common::irstep(&["log", "-", "--bookkeeping"], log).out;
    let marked: Vec<&str> = shown
        .lines()
        .filter(|line| line.starts_with("  - ") || line.starts_with("  ~ "))
        .collect();
    assert_eq!(
        marked,
        [
            "  -  define void @f(ptr %p) {",
            "  ~  define void @f(ptr nonnull %p) {"
        ]
    );
}

#[test]
#[ignore = "needs the corpus, opt-22 and mlir-opt-22"]
fn small_cases_that_once_misled_read_as_their_rewrites() {
    let case =
        |name: &str| crate::common::read(crate::common::corpus(&format!("faults/steps/{name}")));
    let steps = |log: &str| {
        let mut steps = Vec::new();
        each_step(log, |pass, trace, step| {
            steps.push(format!("{pass} {}", told(trace, step)))
        });
        steps
    };
    let opt = |name, pass| {
        let line =
            format!("opt-22 -passes={pass} -disable-output -print-before-all -print-after-all");
        steps(&output(&line, &case(name))[1])
    };
    assert_eq!(
        opt("narrowed.ll", "instcombine")[1],
        "InstCombinePass fold: trunc i64 (add i64 %n, 1) to i32 => add i32 (trunc i64 %n to i32), 1"
    );
    let compared = opt("scmp.ll", "instcombine");
    assert!(
        matches!(&compared[..], [only] if only.contains("fold: sub nsw") && only.contains("=> call i32 @llvm.scmp")),
        "{compared:?}"
    );
    assert_eq!(
        opt("volatile.ll", "instcombine"),
        ["InstCombinePass fold: mul %a0, 2 => shl %a0, 1"]
    );
    assert_eq!(
        opt("inline.ll", "inline")[0],
        "InlinerPass inline: hb is inlined."
    );

    // No state may add 3 and then 1 or 2 as well.
    let line = "mlir-opt-22 -canonicalize -mlir-print-ir-before-all -mlir-print-ir-after-all -mlir-disable-threading";
    let mut states = 0;
    each_step(&output(line, &case("canon.mlir"))[1], |_, trace, step| {
        let text = crate::common::text_at(trace, step);
        let adds = |constant| {
            text.lines()
                .any(|line| line.contains("addi") && line.contains(constant))
        };
        assert!(adds("%c3_i32") != adds("%c2_i32"), "{text}");
        states += 1;
    });
    assert!(states > 0);

    let mut lifted = steps(&case("lifted.log"));
    lifted.retain(|step| step.starts_with("lift_lets"));
    assert!(
        lifted.len() > 3 && lifted.iter().all(|step| step.contains(" lift: ")),
        "{lifted:#?}"
    );
}
