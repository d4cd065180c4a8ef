//! Logs as people really save them, and as crashes leave them.

use super::AsLog;
use super::formats::{dump, function};
use super::{EXAMPLE, changed, edits, log, open};
use crate::common::irstep;
use irstep::session::Input;
use std::io::Write;

#[test]
fn the_marks_of_saving_and_pasting_change_nothing() {
    let expected = edits(&mut *log(EXAMPLE));
    let variants = [
        EXAMPLE.replace('\n', "\r\n"),
        EXAMPLE.replace('\n', "  \n"),
        EXAMPLE.replace("\n  ", "\n\t"),
        EXAMPLE.replace("\n  ", "\n"),
        format!("\u{feff}{EXAMPLE}"),
        format!("$ opt -print-after-all dot.ll\nwarning: something\n{EXAMPLE}$ \n"),
        EXAMPLE
            .replace("; ***", "\x1b[0m; ***")
            .replace("mul nsw", "\x1b[1;32mmul\x1b[0m nsw"),
    ];
    for (index, variant) in variants.iter().enumerate() {
        assert_eq!(edits(&mut *log(variant)), expected, "variant {index}");
    }
}

#[test]
fn files_pipes_and_archives_read_alike() {
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(EXAMPLE.as_bytes()).unwrap();
    let forms = [
        EXAMPLE.as_bytes().to_vec(),
        gzip.finish().unwrap(),
        zstd::encode_all(EXAMPLE.as_bytes(), 1).unwrap(),
    ];
    let expected = edits(&mut *log(EXAMPLE));
    for bytes in forms {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, &bytes).unwrap();
        assert_eq!(edits(&mut *open(&file)), expected);
        assert_eq!(
            irstep(&["log", "-", "--format", "json"], &bytes).out,
            irstep(&["log", "-", "--format", "json"], EXAMPLE).out
        );
    }
}

#[test]
fn a_log_that_is_cut_anywhere_gives_the_steps_before_the_cut() {
    let expected = edits(&mut *log(EXAMPLE));
    let mut random = fastrand::Rng::with_seed(9);
    for _ in 0..60 {
        let length = random.usize(100..EXAMPLE.len());
        let found = edits(&mut *log(&EXAMPLE[..length]));
        assert!(
            expected.starts_with(&found),
            "cut at {length}: {:?}",
            found.last()
        );
    }
}

#[test]
fn what_a_cut_module_lacks_is_not_taken_for_removed() {
    let (f, g) = (function("f", 1), function("g", 1));
    let module = format!(
        "; ModuleID = 'a.c'\n\n@a = global i8 0\n@b = global i8 1\n\n{f}\n{g}\nattributes #0 = {{ cold }}\n"
    );
    let [first, second] =
        ["A", "B"].map(|pass| dump(&format!("After {pass} on [module]"), &module));
    for length in 0..second.len() {
        assert_eq!(
            changed(&mut *log(&(first.clone() + &second[..length]))),
            [""; 0],
            "{}",
            &second[..length]
        );
    }
    assert_eq!(
        changed(&mut *log(&(first + &second.replace(&g, "")))),
        ["2 B g"]
    );
}

#[test]
fn damaged_lines_give_no_panic() {
    let mut random = fastrand::Rng::with_seed(10);
    for _ in 0..40 {
        let mut lines: Vec<String> = EXAMPLE.lines().map(str::to_owned).collect();
        for _ in 0..6 {
            let (at, other) = (random.usize(1..lines.len()), random.usize(..lines.len()));
            let column = lines[at].floor_char_boundary(random.usize(..=lines[at].len()));
            match random.u8(..3) {
                0 => lines[at] = lines[other].clone(),
                1 => lines[at].truncate(column),
                _ => lines[at].insert(
                    column,
                    random
                        .choice("\"%!#;:{}é".chars().collect::<Vec<_>>())
                        .unwrap(),
                ),
            }
        }
        let output = irstep(&["log", "-"], lines.join("\n"));
        assert!(
            output.code != 101 && !output.err.contains("panicked"),
            "{}",
            output.err
        );
    }
}

#[test]
fn a_crash_is_laid_to_the_pass_that_had_begun() {
    let report =
        "PLEASE submit a bug report\nStack dump:\n1.\tRunning pass \"gvn<>\" on function \"f\"\n";
    let log = log(&(dump("Before GVNPass on f", &function("f", 1)) + report));
    let last = log.pass_run(log.pass_run_count() - 1);
    assert_eq!(
        (last.pass, last.function, last.remarks),
        ("GVNPass", "f", report.trim_end())
    );
    assert_eq!(
        log.warning().unwrap(),
        "the compiler stopped: it crashed while running pass \"gvn<>\" on function \"f\""
    );
}

#[test]
fn a_crash_inside_a_dump_keeps_its_message() {
    let text = dump("After A on f", &function("f", 1))
        + &dump(
            "After B on f",
            "define i32 @f() {\nLLVM ERROR: out of memory\n",
        );
    let warning = log(&text).warning().unwrap();
    assert_eq!(
        warning,
        "1 dump of f is left out (dump 2: the log is cut short there); the compiler stopped: LLVM ERROR: out of memory"
    );
}

#[test]
fn what_cannot_be_read_names_the_flag_to_use() {
    let mixed =
        dump("After A on f", "define i32 @f() {\n") + &dump("After A on g", &function("g", 1));
    for (text, flag) in [
        (mixed.as_str(), "-Ccodegen-units=1"),
        ("Running pass: SROAPass on f\n", "-print-after-all"),
    ] {
        let output = irstep(&["log", "-"], text);
        assert!(
            output.code == 2 && output.err.contains(flag),
            "{}",
            output.err
        );
    }
}

#[test]
fn the_changes_of_a_dump_that_is_left_out_are_not_laid_to_the_next_pass() {
    let texts = [
        ("A", function("f", 1)),
        ("B", function("f", 2).replace("add", "\u{10}")),
        ("C", function("f", 2)),
    ];
    for reads_ahead in [false, true] {
        let mut log = log(&texts
            .each_ref()
            .map(|(pass, text)| dump(&format!("After {pass} on f"), text))
            .concat());
        if reads_ahead {
            log.read_ahead();
        }
        assert_eq!(changed(&mut *log), ["3 (unattributed) f"]);
        assert!(
            log.warning()
                .unwrap()
                .starts_with("1 dump of f is left out (dump 2: a control character")
        );
    }
}

#[test]
fn a_pipe_opens_while_it_is_still_being_written() {
    use irstep::timeline::Timeline;
    use std::os::fd::AsRawFd;
    let (reader, mut writer) = std::io::pipe().unwrap();
    let dumps =
        [1, 2].map(|constant| dump(&format!("After P{constant} on f"), &function("f", constant)));
    writer.write_all(dumps[0].as_bytes()).unwrap();
    let Ok(Input::Log(mut log)) = Input::open(format!("/dev/fd/{}", reader.as_raw_fd()).as_ref())
    else {
        panic!()
    };
    assert!(log.poll().is_some());
    assert_eq!(log.open(0).1, 0);
    writer.write_all(dumps[1].as_bytes()).unwrap();
    drop(writer);
    log.finish().unwrap();
    assert_eq!(
        (log.poll(), changed(&mut *log)),
        (None, vec!["2 P2 f".to_owned()])
    );
}

#[test]
fn a_banner_in_a_string_is_none() {
    let module = format!(
        "; ModuleID = 'a'\n@s = constant [9 x i8] c\"*** IR Dump After B ***\"\n{}",
        function("f", 1)
    );
    assert_eq!(
        log(&dump("After A on [module]", &module))
            .as_log()
            .summary()
            .dumps,
        1
    );
}

#[test]
fn lost_input_is_named_and_is_no_success() {
    let cut =
        dump("After A on f", &function("f", 1)) + &dump("After A on g", "define i32 @g() {\n");
    for (text, words) in [
        (&*cut, "1 dump of g is left out"),
        (
            include_str!("samples/failed-pass.log"),
            "MLIR switched to its generic form",
        ),
    ] {
        for command in ["log", "run", "stats"] {
            let output = irstep(&[command, "-"], text);
            assert!(
                output.code == 1 && output.err.contains(words),
                "{command}: {}",
                output.err
            );
        }
        assert_eq!(changed(&mut *log(text)), [""; 0]);
    }
}

#[test]
fn a_remark_of_rustcs_is_a_remark_wherever_it_starts() {
    let remark = "note: a.rs:1:2 licm (missed): failed to hoist\n      It is not safe.\n\n";
    let text = [1, 2, 2]
        .map(|n| dump(&format!("After P{n} on f"), &function("f", n)))
        .concat();
    let expected = edits(&mut *log(&text));
    // The first banner must be whole for the text to be a log.
    for at in text.find("define").unwrap()..=text.len() {
        let mut log = log(&[&text[..at], remark, &text[at..]].concat());
        assert_eq!(edits(&mut *log), expected, "at {at}");
        let mut remarks = (0..log.pass_run_count()).map(|index| log.pass_run(index).remarks);
        assert!(remarks.any(|text| text == remark.trim_end()), "at {at}");
    }
}

#[test]
fn formats_that_are_not_read_are_refused_by_name() {
    for (text, name) in [
        (
            "After simplify:\nlet code size(3) f_0 (x) my_closure -> k * k1 =\n  cont k (x)\n",
            "Flambda 2",
        ),
        (
            "(let (f/270 = (function x/272 x/272))\n  (makeblock 0 f/270))\n",
            "Lambda",
        ),
        ("cmm:\n(data)\n(data int 3063)\n", "Cmm"),
        (
            ";; Function f (f, funcdef_no=0)\n\nint f (int x)\n{\n  return x_1(D);\n}\n",
            "GCC",
        ),
    ] {
        let output = irstep(&["log", "-"], text);
        assert!(
            output.code == 2 && output.err.contains(name),
            "{}",
            output.err
        );
    }
}

#[test]
fn no_pass_is_blamed_across_a_part_that_someone_cut_out() {
    let dump = |pass, value| {
        format!("; *** IR Dump After {pass} on f ***\ndefine i32 @f() {{\n  ret i32 {value}\n}}\n")
    };
    let text = [dump("A", 1), "[...]\n".into(), dump("B", 2), dump("C", 3)].concat();
    assert_eq!(changed(&mut *log(&text)), ["2 (unattributed) f", "3 C f"]);
}

#[test]
fn text_after_an_mlir_banner_does_not_hide_its_pass() {
    let dump = |pass, value, rest| {
        format!(
            "// -----// IR Dump After {pass} (p) //----- //{rest}\nfunc.func @f() -> i32 {{\n  \
             %0 = arith.constant {value} : i32\n  return %0 : i32\n}}\n\n"
        )
    };
    let text = [
        dump("A", 1, ""),
        dump("B", 2, " [3/7] Linking"),
        dump("C", 3, ""),
    ]
    .concat();
    assert_eq!(changed(&mut *log(&text)), ["2 B f", "3 C f"]);
}
