//! Deep programs work, and past a limit irstep refuses and names it.

use crate::common::{Output, irstep};
use irstep::text::limits;
use std::io::Write;
use std::process::Command;

/// Runs a command on a file, with 2 GB of address space.
fn capped(command: &str, bytes: impl AsRef<[u8]>) -> Output {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(bytes.as_ref()).unwrap();
    let script = format!("ulimit -v 2000000; exec \"$0\" {command} \"$1\"");
    let mut shell = Command::new("sh");
    let output = shell
        .args(["-c", &script, env!("CARGO_BIN_EXE_irstep")])
        .arg(file.path())
        .output()
        .unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Output {
        code: output.status.code().expect("no signal"),
        out: text(output.stdout),
        err: text(output.stderr),
    }
}

fn assert_refused(output: Output, code: i32, limit: &str) {
    assert!(
        output.code == code && output.err.contains(limit),
        "{limit}: {} {:.500}",
        output.code,
        output.err
    );
}

#[test]
fn a_small_archive_of_a_huge_file_is_refused() {
    let megabyte = zstd::encode_all(&vec![b' '; 1 << 20][..], 1).unwrap();
    assert_refused(
        capped("run", megabyte.repeat(4096)),
        2,
        "size limit of 256 MiB",
    );
}

#[test]
#[ignore = "slow without optimisation"]
fn nesting_is_limited_in_every_dialect() {
    let deep = |top: &str, level: &str| top.to_owned() + &level.repeat(limits::NESTING + 1);
    let texts = [
        deep("effect ", "(region "),
        deep("(def f Float () ", "(neg "),
        deep("(def f ", "(Vec "),
        deep("sil @f : $", "("),
        deep("func.func @f() {\n", "a.b {\n"),
    ];
    texts
        .iter()
        .for_each(|text| assert_refused(capped("run", text), 2, "nesting limit of 1000000"));
}

#[test]
#[ignore = "slow without optimisation"]
fn a_hundred_thousand_nested_lets_run() {
    let lets: String = (0..100_000)
        .map(|n| format!("(let (x{} (add x{n} 1))\n", n + 1))
        .collect();
    let program = format!(
        "(def main Integer () (let (x0 0) {lets} x100000{}",
        ")".repeat(100_002)
    );
    assert_eq!(
        irstep(&["eval", "-", "-p", "opt-lets"], program).out,
        "100000\n"
    );

    let lets: String = (2..100_002)
        .map(|n| format!("(let (x/{n} (+<> x/{} x/0))\n", n - 1))
        .collect();
    let program = format!(
        "effect (let (x/0 Const(1) x/1 Const(0)) {lets} x/100001{}\nEnd camlA",
        ")".repeat(100_001)
    );
    let output = irstep(&["run", "-", "-p", "lift-lets"], program);
    assert_eq!(
        (output.code, output.out.matches("(+<>").count()),
        (0, 100_000)
    );
}

#[test]
#[ignore = "slow without optimisation"]
fn a_program_that_doubles_at_each_step_is_stopped() {
    let lets: String = (0..40)
        .map(|n| format!("(let (x{} (if c (neg x{n}) (exp x{n}))) ", n + 1))
        .collect();
    let program = format!(
        "(def f Float ((x0 : Float) (c : Bool)) {lets} x40{}",
        ")".repeat(41)
    );
    assert_refused(capped("stats", program), 1, "growth limit");
}

#[test]
fn runs_that_never_end_are_stopped() {
    let recursion = "(def f Integer ((n : Integer)) (add 1 (f n))) (def main Integer () (f 1))";
    let vector = "(def main Integer () (size (build 2000000000 (lam (i : Integer) i))))";
    let bytes =
        "effect (let (n/1 Const(100000000000) b/2 (caml_create_bytes<> n/1)) b/2)\nEnd camlA";
    let calls = "sil @main : $() -> () {\nbb0:\n  %0 = function_ref @main : $() -> ()\n  \
                 %1 = apply %0() : $() -> ()\n  return %1 : $()\n}\n";
    assert_refused(
        capped("eval --fuel 1000", recursion),
        2,
        "fuel limit of 1000 ",
    );
    assert_refused(capped("eval", recursion), 2, "limit of 300000");
    assert_refused(capped("eval", vector), 2, "fuel limit");
    assert_refused(capped("eval", bytes), 2, "limit of 16777216 words");
    assert_refused(capped("eval -f main", calls), 2, "limit of 300000");
}

#[test]
#[ignore = "slow without optimisation"]
fn a_log_is_refused_past_its_limits() {
    let packed =
        |text: &str, times: usize| zstd::encode_all(text.repeat(times).as_bytes(), 1).unwrap();
    let notices = packed("*** IR Pass A on f ignored ***\n", 10_000)
        .repeat(limits::BANNERS as usize / 10_000 + 1);
    assert_refused(capped("stats", notices), 2, "limit of 10000000 banners");
    let dump = [
        packed("*** IR Dump At Start ***\n", 1),
        packed("; a comment\n", 100_000).repeat(300),
    ]
    .concat();
    assert_refused(capped("stats", dump), 2, "size limit of 256 MiB");
}

#[test]
fn a_query_on_very_deep_code_is_refused() {
    let (mut program, depth) = (tempfile::NamedTempFile::new().unwrap(), limits::QUERY_DEPTH);
    write!(
        program,
        "(def f Float ((x : Float)) {}x{})",
        "(neg ".repeat(depth),
        ")".repeat(depth)
    )
    .unwrap();
    let mut query = tempfile::Builder::new().suffix(".scm").tempfile().unwrap();
    write!(query, "(assert) @match").unwrap();
    let args = [
        program.path().to_str().unwrap(),
        "-p",
        "none",
        "--script",
        "-",
    ];
    assert_refused(
        irstep(&args, format!("find {}\n", query.path().display())),
        2,
        "20000, the limit for queries",
    );
}

#[test]
#[ignore = "slow without optimisation"]
fn what_grows_too_large_to_list_or_to_run_is_cut_off() {
    let (headers, latches): (String, String) = (1..=5000)
        .map(|n| {
            (
                format!("h{}:\n  br label %h{n}\n", n - 1),
                format!("l{n}:\n  br i1 %c, label %h{n}, label %l{}\n", n - 1),
            )
        })
        .unzip();
    let nest = format!(
        "define void @f(i1 %c) {{\n{headers}h5000:\n  br label %l5000\n{latches}l0:\n  ret void\n}}\n"
    );
    assert_refused(capped("dom --format json", nest), 2, "limit of 10000000");

    let lets: String = (0..limits::BLAMED + 2)
        .map(|n| format!("(let (x{} (add x{n} x{n})) ", n + 1))
        .collect();
    let chain = format!(
        "(def f Float ((x0 : Float)) {lets} x0{}",
        ")".repeat(limits::BLAMED + 3)
    );
    assert_refused(
        irstep(&["blame", "add", "-p", "none"], chain),
        0,
        "were not followed",
    );

    let recursion = "effect (let (s/1 (set_of_closures id=1 \
        (f/2 = fun x/3 -> (let (r/4 *(apply<> f/2 x/3) t/5 (+<> r/4 r/4)) t/5)) \
        free_vars={ } specialised_args={}) direct_call_surrogates={ } set_of_closures_origin=1] \
        c/6 (project_closure f/2 from s/1)) (apply<> c/6 c/6))\nEnd camlA";
    assert_refused(
        capped("eval --fuel 1000000000", recursion),
        2,
        "limit of 8388608 entries",
    );
}

#[test]
fn the_manual_has_the_limits() {
    let manual = include_str!("../../docs/limits.md").replace(',', "");
    let sizes = [
        format!("{} MiB", limits::FILE_BYTES >> 20),
        format!("{} GiB", limits::SPOOL_BYTES >> 30),
        format!("{} GiB", limits::COMPILER_OUTPUT_BYTES >> 30),
        format!("{} MiB", limits::SOURCE_BYTES >> 20),
    ];
    let counts = [
        limits::BANNERS as usize,
        limits::NESTING,
        limits::INLINING_DEPTH,
        limits::BLAMED,
        limits::QUERY_DEPTH,
        limits::DOMINANCE_ENTRIES,
        limits::FUEL as usize,
        limits::RUN_DEPTH,
        limits::HEAP_WORDS,
        limits::STACK_ENTRIES,
        limits::grown_nodes(0),
    ];
    for limit in counts.map(|count| count.to_string()).iter().chain(&sizes) {
        assert!(manual.contains(&format!("| {limit} ")), "{limit}");
    }
}
