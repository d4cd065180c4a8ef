//! A file gives the same result however it was saved or pasted.

use super::{PROGRAMS, TIMELINES, assert_none};
use crate::common::irstep;

const CLANG: &str = "x.c:3:7: warning: unused variable 'y'\n    3 |   int y; }\n      |       ^\n1 warning generated.\n";
const OCAMLOPT: &str = "File \"a.ml\", line 3, characters 6-7:\n3 |   let y = 1 in\n          ^\nWarning 26: unused y.\n\n";
const SWIFTC: &str = "a.swift:2:7: warning: variable 'y' was never used\n  var y = 1\n      ^\n";

fn around_lines(before: &str, text: &str, after: &str) -> String {
    text.lines()
        .map(|line| format!("{before}{line}{after}\n"))
        .collect()
}

fn numbered(text: &str, margin: fn(usize) -> String) -> String {
    text.lines()
        .zip(1..)
        .map(|(line, number)| format!("{}{line}\n", margin(number)))
        .collect()
}

fn variants(text: &str) -> Vec<(&'static str, Vec<u8>)> {
    let texts = [
        ("CRLF", around_lines("", text, "\r")),
        ("a byte order mark", format!("\u{feff}{text}")),
        ("tabs", text.replace("\n  ", "\n\t")),
        ("trailing blanks", around_lines("", text, " \t")),
        ("blank lines around", format!("\n\n{text}\n\n")),
        ("colours", around_lines("\x1b[1;32m", text, "\x1b[0m\x1b[K")),
        ("no final newline", text.trim_end().to_owned()),
        ("indentation", around_lines("    ", text, "")),
        ("quote marks", around_lines("> ", text, "")),
        (
            "time stamps",
            around_lines("2024-01-02T03:04:05.1234567Z ", text, ""),
        ),
        (
            "Jenkins' stamps",
            around_lines("[2027-01-02T13:50:01.123Z] ", text, ""),
        ),
        ("line numbers", numbered(text, |n| format!("{n:6}\t"))),
        (
            "a prompt above",
            format!("(venv) me@box:~/src$ cc -O2 x.c\n{text}"),
        ),
        ("clang's warning above", format!("{CLANG}{text}")),
        ("ocamlopt's warning above", format!("{OCAMLOPT}{text}")),
        ("swiftc's warning above", format!("{SWIFTC}{text}")),
        ("fences", format!("```text\n{text}```\n")),
        (
            "a bug report",
            format!("This (see below) fails:\n\n```\n{text}```\n\nAny idea why?\n"),
        ),
    ];
    let latin = (
        "Latin-1 above",
        [b"$ cat caf\xe9\n", text.as_bytes()].concat(),
    );
    let packed = ("zstd", zstd::encode_all(text.as_bytes(), 1).unwrap());
    texts
        .into_iter()
        .map(|(name, text)| (name, text.into_bytes()))
        .chain([latin, packed])
        .collect()
}

/// SIL is printed with the layout of its comments and declarations, so only the words count.
fn assert_all_agree(samples: &[(&str, &str)], args: &[&str]) {
    let mut failures = Vec::new();
    for (sample, text) in samples {
        let clean = irstep(args, text);
        assert!(
            clean.code == 0 && clean.err.is_empty() && !clean.out.is_empty(),
            "{sample}: {}",
            clean.err
        );
        for (variant, bytes) in variants(text) {
            let pasted = irstep(args, bytes);
            if pasted.code != 0
                || !pasted
                    .out
                    .split_whitespace()
                    .eq(clean.out.split_whitespace())
            {
                failures.push(format!(
                    "{sample} with {variant}: {}{:.200}",
                    pasted.err, pasted.out
                ));
            }
        }
    }
    assert_none(failures);
}

#[test]
fn programs_give_the_same_result() {
    assert_all_agree(PROGRAMS, &["run", "-"]);
}

#[test]
fn logs_and_sessions_give_the_same_steps() {
    assert_all_agree(TIMELINES, &["log", "-", "--format", "json"]);
}

#[test]
fn logs_may_lose_their_indentation() {
    for (sample, text) in TIMELINES
        .iter()
        .filter(|(sample, _)| *sample != "llvm diff log")
    {
        let flush: String = text.lines().flat_map(|line| [line.trim(), "\n"]).collect();
        let [clean, flush] =
            [text, &*flush].map(|text| irstep(&["log", "-", "--format", "json"], text));
        assert_eq!((flush.err, flush.out), (clean.err, clean.out), "{sample}");
    }
}

#[test]
fn the_name_of_a_file_does_not_matter() {
    let folder = tempfile::tempdir().unwrap();
    for (sample, text) in PROGRAMS.iter().chain(TIMELINES) {
        for name in ["dump", "dump.sil", "dump.gz"] {
            let path = folder.path().join(name);
            std::fs::write(&path, text).unwrap();
            let output = irstep(&["run", path.to_str().unwrap()], "");
            assert_eq!(
                (output.code, output.out),
                (0, irstep(&["run", "-"], text).out),
                "{sample} as {name}"
            );
        }
    }
}

#[test]
fn a_diff_without_its_first_column_is_not_passed_over_in_silence() {
    let flush: String = include_str!("samples/llvm-diff.log")
        .lines()
        .flat_map(|line| [line.trim(), "\n"])
        .collect();
    assert!(irstep(&["log", "-"], flush).err.contains("lost the blanks"));
}

#[test]
fn the_files_of_a_folder_may_be_saved_again() {
    let steps = |save: fn(&str) -> String| {
        let folder = tempfile::tempdir().unwrap();
        let twice = include_str!("samples/two.mir")
            .split_inclusive("\n}\n")
            .next()
            .unwrap();
        for (moment, code) in [("before", twice), ("after", &twice.replace("Add", "Shl"))] {
            let text = save(&format!("// MIR for `twice` {moment} GVN\n\n{code}"));
            std::fs::write(
                folder
                    .path()
                    .join(format!("a.twice.3-2-001.GVN.{moment}.mir")),
                text,
            )
            .unwrap();
        }
        irstep(
            &["log", folder.path().to_str().unwrap(), "--format", "json"],
            "",
        )
        .out
    };
    let clean = steps(str::to_owned);
    assert!(clean.contains("Shl"));
    assert_eq!(
        steps(|text| format!("\u{feff}{}", around_lines("", text, "\r").trim_end())),
        clean
    );
}

/// What stands above a program is skipped, which must never happen in silence.
#[test]
fn a_mistyped_item_is_refused_or_kept() {
    let mut failures = Vec::new();
    for (sample, text) in PROGRAMS {
        let starts = (0..text.len()).filter(|&at| at == 0 || text.as_bytes()[at - 1] == b'\n');
        for start in starts.map(|at| at + usize::from(text[at..].starts_with('('))) {
            let word = text[start..].split([' ', '\n']).next().unwrap();
            if word.starts_with(char::is_alphabetic) && !word.contains([':', '(']) {
                let typo = format!("{}q{}", &word[..1], &word[1..]);
                let output = irstep(
                    &["run", "-", "-p", "none"],
                    [&text[..start], &typo, &text[start + word.len()..]].concat(),
                );
                if !output.err.contains(": <stdin>:") && !output.out.contains(&typo) {
                    failures.push(format!("{sample} drops `{typo}`"));
                }
            }
        }
    }
    assert_none(failures);
}

#[test]
fn a_program_that_lacks_its_top_is_not_read_in_silence() {
    for (sample, cut) in [
        ("flambda", "(let"),
        ("ks-2021", "(map"),
        ("llvm", "%sum"),
        ("mlir", "%0"),
        ("mir", "bb0"),
    ] {
        let text = PROGRAMS
            .iter()
            .find(|program| program.0 == sample)
            .unwrap()
            .1;
        let output = irstep(&["run", "-"], &text[text.find(cut).unwrap()..]);
        assert!(
            output.err.contains(": <stdin>:"),
            "{sample}: {}",
            output.out
        );
    }
}

#[test]
fn a_second_program_is_not_dropped() {
    for (sample, text) in PROGRAMS {
        let output = irstep(
            &["run", "-"],
            format!("Before:\n```\n{text}```\nAfter:\n```\n{text}```\n"),
        );
        assert!(
            output.code == 2 && output.err.contains("a second program"),
            "{sample}: {}",
            output.err
        );
    }
}

#[test]
fn each_unit_of_a_build_runs_through_the_passes() {
    let text = include_str!("samples/two-units.flambda");
    let (first, second) = text.split_at(text.rfind("After closure").unwrap());
    let [first_alone, second_alone] =
        [first, second].map(|unit| irstep(&["log", "-", "--format", "oneline"], unit).out);
    let both = format!("{first}    ocamlopt unit_b.cmx\n{second}");
    let steps = irstep(&["log", "-", "--format", "oneline"], &both);
    assert!(
        steps.code == 0 && !first_alone.is_empty() && !second_alone.is_empty(),
        "{}",
        steps.err
    );
    assert_eq!(
        steps.out.lines().count(),
        first_alone.lines().count() + second_alone.lines().count()
    );
    assert_eq!(irstep(&["check", "-"], &both).code, 0);
}

#[test]
fn lines_above_a_program_are_mentioned_and_lines_below_it_are_refused() {
    let mut failures = Vec::new();
    for (sample, text) in PROGRAMS {
        let above = irstep(&["run", "-"], format!("{CLANG}{text}"));
        if above.code != 0 || !above.err.contains("skipped lines 1 to ") {
            failures.push(format!("{sample}, above: {}", above.err));
        }
        let below = irstep(&["run", "-"], format!("{text}garbage here\n"));
        let line = format!("<stdin>:{}:", text.lines().count() + 1);
        if !(below.code == 2 && below.err.contains(&line) && below.err.contains("delete the rest"))
        {
            failures.push(format!("{sample}, below: {}", below.err));
        }
    }
    assert_none(failures);
}

#[test]
fn no_break_spaces_are_refused_with_the_cure() {
    for text in [
        include_str!("samples/two.ll"),
        include_str!("samples/llvm.log"),
    ] {
        let output = irstep(&["run", "-"], text.replace("\n  ", "\n\u{a0}\u{a0}"));
        assert!(
            output.code == 2 && output.err.contains("no-break spaces"),
            "{}",
            output.err
        );
    }
}

#[test]
fn what_looks_like_wrapping_may_be_part_of_the_program() {
    let comment = "(def f Float () 1.0)\n#|\n$ ksc f.ks\n```\n|#\n";
    assert_eq!(irstep(&["eval", "-", "-f", "f"], comment).out, "1.0\n");
    assert!(
        irstep(&["run", "-"], "@s = constant [4 x i8] c\"a\u{a0}b\"")
            .out
            .contains("a\u{a0}b")
    );
    assert_eq!(
        irstep(&["run", "-"], b"; caf\xe9\n(def f Float () 1.0)").code,
        0
    );
}

#[test]
fn stray_text_before_a_banner_drops_no_dump() {
    for (sample, text) in TIMELINES
        .iter()
        .filter(|(sample, _)| ["llvm log", "mlir log"].contains(sample))
    {
        let steps = |text: &str| irstep(&["log", "-", "--format", "oneline"], text).out;
        for stray in ["\r", "Building...", "\x1b[?2004l\r", "*** 50% "] {
            assert_eq!(
                steps(&format!("{stray}{text}")),
                steps(text),
                "{sample} after {stray:?}"
            );
        }
    }
}

#[test]
fn code_below_ordinary_text_is_not_dropped() {
    for (sample, text) in PROGRAMS
        .iter()
        .filter(|(sample, _)| sample.starts_with("ks") || sample.starts_with("sil"))
    {
        assert_eq!(
            irstep(&["run", "-"], format!("{text}make: done\n{text}")).code,
            2,
            "{sample}"
        );
    }
    assert_eq!(
        irstep(&["run", "-"], "sil @f : $() -> ()\nsil hidden").code,
        2
    );
}

#[test]
fn a_no_break_space_does_not_hide_a_banner() {
    for (sample, text) in &TIMELINES[..3] {
        let output = irstep(&["log", "-"], text.replacen("IR Dump", "IR\u{a0}Dump", 1));
        assert!(
            output.code == 2 && output.err.contains("no-break spaces"),
            "{sample}: {}",
            output.err
        );
    }
}

#[test]
fn a_no_break_space_does_not_hide_a_function() {
    let log = "# *** IR Dump After DCE ***:\n#\u{a0}Machine code for function f: IsSSA\n";
    let output = irstep(&["log", "-"], log);
    assert_eq!(output.code, 2);
    assert!(output.err.contains("no-break spaces"), "{}", output.err);
}

#[test]
fn lines_that_were_cut_out_do_not_pass_for_removed_code() {
    let line_based = ["llvm", "llvm-machine", "mlir", "mir"];
    let programs = PROGRAMS.iter().filter(|it| line_based.contains(&it.0));
    let logs = TIMELINES
        .iter()
        .filter(|it| ["llvm log", "mlir log"].contains(&it.0));
    for (name, text) in programs.chain(logs) {
        for ellipsis in ["...", "  ... 12 more lines", "[...]", "\u{2026}"] {
            let mut lines = Vec::from_iter(text.trim_end().lines());
            lines.insert(lines.len() - 2, ellipsis);
            let output = irstep(&["log", "-"], lines.join("\n"));
            let is_named = output.err.contains("lines seem to be left out");
            assert!(
                output.code != 0 && is_named,
                "{name}, {ellipsis}: {}",
                output.err
            );
        }
    }
    let variadic = "declare i32 @printf(ptr,\n  ...)\n";
    assert_eq!(irstep(&["run", "-"], variadic).out, variadic);
}
