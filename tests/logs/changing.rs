//! Files that change while they are open.

use super::formats::{dump, function};
use super::{EXAMPLE, changed, edits, log, open};
use crate::common::irstep;
use irstep::session::Input;
use irstep::timeline::{At, Timeline};
use std::fs::{self, File};
use std::io::Write;
use tempfile::NamedTempFile;

fn saved(text: &str) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    fs::write(&file, text).unwrap();
    file
}

/// Passes that each change `f`.
fn passes(constants: impl Iterator<Item = u32>) -> String {
    constants
        .map(|constant| dump(&format!("After P{constant} on f"), &function("f", constant)))
        .collect()
}

/// Sections without news, enough for a file that is read in place.
fn padding() -> String {
    format!(
        "*** IR Pass Printer on f ignored ***\n; {}\n",
        "x".repeat(1 << 20)
    )
    .repeat(33)
}

#[test]
fn a_small_log_stays_whole_and_says_what_became_of_its_file() {
    type Change = fn(&NamedTempFile);
    let changes: [(Change, &str); 4] = [
        (
            |file| file.as_file().set_len(100).unwrap(),
            "has been overwritten",
        ),
        (
            |file| fs::write(file, EXAMPLE.replace("i32", "i128")).unwrap(),
            "has been overwritten",
        ),
        (
            |file| fs::write(file, EXAMPLE.repeat(2)).unwrap(),
            "has grown",
        ),
        (
            |file| drop(saved("other").persist(file).unwrap()),
            "has been replaced",
        ),
    ];
    let expected = edits(&mut *log(EXAMPLE));
    for (change, warning) in changes {
        let file = saved(EXAMPLE);
        let mut log = open(&file);
        assert_eq!(log.warning(), None);
        change(&file);
        assert_eq!(edits(&mut *log), expected);
        assert!(log.warning().unwrap().contains(warning), "{warning}");
    }
}

#[test]
fn a_large_log_leaves_out_what_its_file_has_lost() {
    let text = passes(1..6) + &padding();
    let file = saved(&text);
    let (mut log, mut ahead) = (open(&file), open(&file));
    ahead.read_ahead();
    fs::write(&file, passes(1..6).replace("%x, 3", "%x, 9")).unwrap();
    for log in [&mut log, &mut ahead] {
        assert_eq!(
            changed(&mut **log),
            ["2 P2 f", "4 (unattributed) f", "5 P5 f"]
        );
        assert!(log.pass_run(3).remarks.starts_with("This dump is left out"));
        assert!(
            log.warning()
                .unwrap()
                .ends_with("is left out (dump 3: the log file has changed since it was opened)")
        );
    }
}

#[test]
#[ignore = "slow without optimisation"]
fn places_stay_valid_when_a_trace_is_made_again_from_a_lost_file() {
    let large = |name: String| {
        let body = "  store i32 %x, ptr %p\n".repeat(100_000);
        dump(
            &format!("After A on {name}"),
            &format!("define void @{name}(i32 %x, ptr %p) {{\n{body}}}\n"),
        )
    };
    let file = saved(
        &(passes(1..4)
            + &(0..5)
                .map(|index| large(format!("g{index}")))
                .collect::<String>()
            + &padding()),
    );
    let mut log = open(&file);
    assert_eq!(log.steps_in(3), 1);
    (4..9).for_each(|pass_run| _ = log.open(pass_run));
    file.as_file().set_len(0).unwrap();
    let (trace, step) = log.locate(At {
        pass_run: 3,
        step: 1,
    });
    assert_eq!(trace.rule_name(step), "lost");
    assert_eq!(
        log.number(At {
            pass_run: 3,
            step: 1
        }),
        Some(2)
    );
}

#[test]
fn two_runs_in_one_file_are_never_joined() {
    // The first dump is in the first piece that is read, and the file changes at some time after that.
    let text = |constant| passes(constant..constant + 1) + &padding();
    let (file, second) = (saved(&text(1)), text(2).replace("xx", "yy") + &passes(3..4));
    let Ok(Input::Log(mut log)) = Input::open(file.path()) else {
        panic!("this is a log")
    };
    File::create(&file)
        .unwrap()
        .write_all(second.as_bytes())
        .unwrap();
    log.finish().unwrap();
    assert_eq!(log.summary().dumps, 1);
    assert!(log.warning().unwrap().contains("overwritten"));
}

#[test]
fn a_recording_holds_the_log_as_it_was_read() {
    let (file, folder) = (saved(EXAMPLE), tempfile::tempdir().unwrap());
    let (path, recording) = (
        file.path().to_str().unwrap(),
        folder.path().join("a.irstep"),
    );
    let recording = recording.to_str().unwrap();
    assert_eq!(
        irstep(&[path, "--script", "-", "--record", recording], "step 3\n").code,
        0
    );
    file.as_file().set_len(0).unwrap();
    let steps = |path, text| irstep(&["log", path, "--format", "json"], text).out;
    assert_eq!(steps(recording, ""), steps("-", EXAMPLE));
}
