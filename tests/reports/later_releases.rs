//! Files of version 1 open, whole, whatever the passes come to do. Those in `version-1/` are never made again.

use super::commands::{VERSION_1, path, succeed};
use crate::common::{self, irstep};
use serde_json::{Value, json};

fn objects(text: &str) -> Vec<Value> {
    text.lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

/// The transcript as a release would meet it whose passes make none of its steps.
fn outdated(transcript: &str) -> String {
    let mut lines = objects(transcript);
    lines
        .iter_mut()
        .filter(|line| line["type"] == "file")
        .for_each(|file| file["text"] = json!(""));
    lines.iter().map(|line| format!("{line}\n")).collect()
}

#[test]
fn every_kind_of_transcript_keeps_its_steps_and_notes() {
    for name in ["run", "parts", "diff", "log", "review"] {
        let stored = common::read(format!("tests/reports/version-1/{name}.irstep"));
        let lines = objects(&stored);
        let last_part = lines.rsplit(|line| line["type"] == "start").next().unwrap();
        let notes = lines
            .iter()
            .filter(|line| line["type"] == "note")
            .map(|note| note["text"].as_str().unwrap());
        let notes: Vec<&str> = notes.collect();
        for transcript in [outdated(&stored), stored.clone()] {
            let folder = tempfile::tempdir().unwrap();
            let file = path(&folder, "s.irstep");
            std::fs::write(&file, transcript).unwrap();
            let screen = succeed(&[&file, "--script", "-", "--size", "160x40"], "replay\n");
            assert!(
                screen.contains(&format!("note: {}", notes[notes.len() - 1])),
                "{name}: {screen}"
            );
            for page in ["s.md", "s.html", "s.cast"].map(|page| path(&folder, page)) {
                assert_eq!(irstep(&["export", &file, "-o", &page], "").code, 0);
                assert!(
                    notes.iter().all(|note| common::read(&page).contains(note)),
                    "{name}: {page}"
                );
            }
            let listed = objects(&irstep(&["log", &file, "--format", "json"], "").out);
            let gist = |step: &Value| {
                let stated = (step["inferred"] != true).then(|| [&step["rule"], &step["changes"]]);
                json!([&step["step"], &step["pass"], &step["subject"], stated])
            };
            for step in last_part
                .iter()
                .filter(|line| line["type"] == "step" && line["at"][1] != 0)
            {
                assert!(
                    listed.iter().any(|other| gist(other) == gist(step)),
                    "{name}: {}",
                    gist(step)
                );
            }
        }
    }
}

#[test]
fn a_transcript_whose_steps_have_changed_fails_its_check_and_shows_its_notes_with_them() {
    let stale = common::read(VERSION_1).replace(
        r#""pipeline":"lift-lets""#,
        r#""pipeline":"lift-lets:regions=off""#,
    );
    let check = irstep(&["check", "-"], &stale);
    assert!(
        check.code == 1 && check.out.contains("no longer happens"),
        "{}{}",
        check.out,
        check.err
    );
    let log = irstep(&["log", "-", "--format", "oneline"], &stale);
    assert!(
        log.code == 0 && log.err.starts_with("warning: the recorded step"),
        "{}",
        log.err
    );
    let folder = tempfile::tempdir().unwrap();
    let file = path(&folder, "s.irstep");
    std::fs::write(&file, stale).unwrap();
    let screen = succeed(&[&file, "--script", "-", "--size", "160x60"], "notes\n");
    assert!(
        screen.contains("which is no step here") && screen.contains("(exclave"),
        "{screen}"
    );
}

#[test]
fn a_reworded_reason_changes_nothing() {
    let stored = common::read(VERSION_1);
    let reworded = stored.replace("An exclave is inserted", "There is a new exclave");
    assert_ne!(stored, reworded);
    assert_eq!(irstep(&["check", "-"], &reworded).code, 0);
    let [then, now] = [stored, reworded].map(|text| irstep(&["log", "-"], text));
    assert_eq!((then.out, ""), (now.out, &*now.err));
}

#[test]
fn a_replay_keeps_to_the_recorded_steps_where_its_commands_now_lead_elsewhere() {
    let folder = tempfile::tempdir().unwrap();
    let file = path(&folder, "s.irstep");
    let record = [
        "examples/inserted.flambda",
        "-p",
        "lift-lets",
        "--script",
        "-",
        "--record",
        &file,
    ];
    succeed(&record, "last\nnote the end\n");
    let (recorded, last) = (
        common::read(&file),
        common::trace(super::PROGRAM, "lift-lets").len(),
    );
    let more_steps = (
        r#""pipeline":"lift-lets""#,
        r#""pipeline":"lift-lets,simplify""#,
    );
    for (old, new) in [
        more_steps,
        (r#""command":"last""#, r#""command":"retired""#),
    ] {
        std::fs::write(&file, recorded.replace(old, new)).unwrap();
        let screen = succeed(&[&file, "--script", "-"], "replay\n");
        assert!(
            screen.contains(&format!("step {last}/")) && screen.contains("note: the end"),
            "{screen}"
        );
    }
}
