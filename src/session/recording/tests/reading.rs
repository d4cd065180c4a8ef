//! Reading `.irstep` files.

use super::super::{Replay, Transcript};
use super::session;
use super::{PROGRAM, User, header, recorded};
use crate::report::{RenderedStep, Wants};
use crate::session::Registry;
use crate::testing as common;
use crate::timeline::{At, Timeline};

fn read(text: &str) -> Transcript {
    Transcript::read("s.irstep", text).unwrap_or_else(|error| panic!("{error:#}"))
}

fn error(text: &str) -> String {
    format!("{:#}", Transcript::read("s.irstep", text).err().unwrap())
}

fn commands(replay: &Replay) -> Vec<&str> {
    replay
        .actions
        .iter()
        .map(|action| &*action.command)
        .collect()
}

fn notes(replay: &Replay) -> Vec<String> {
    let session = &replay.opened.sessions[0];
    let notes = session.notes().all();
    notes
        .map(|(at, note)| format!("{}: {note}", session.timeline.label(at)))
        .collect()
}

#[test]
fn a_transcript_gives_the_whole_timeline_without_the_input_file() {
    let transcript = read(&recorded("irstep", "gone.flambda", "look here"));
    let mut replay = transcript.replay(0, Registry::built_in(), &Default::default());
    assert_eq!(replay.opened.sessions[0].timeline.warning(), None);
    assert_eq!(replay.warning, None);
    assert_eq!(
        commands(&replay),
        ["goto 0", "goto 5", "goto 2", "goto 5", "note look here"]
    );
    assert_eq!(notes(&replay), ["step 5: look here"]);
    let last = replay.opened.sessions[0].timeline.last();
    assert_eq!(
        replay.opened.sessions[0].timeline.number(last),
        Some(common::trace(PROGRAM, "lift-lets").len())
    );
    let agreement = transcript.check(Registry::built_in()).unwrap();
    assert_eq!((agreement.steps, agreement.differences), (2, vec![]));
}

#[test]
fn a_reworded_reason_costs_nothing() {
    let text = recorded("irstep", "f", "look here");
    assert!(text.contains("was bound"));
    let transcript = read(&text.replace("was bound", "is bound"));
    assert_eq!(
        transcript.check(Registry::built_in()).unwrap().differences,
        [""; 0]
    );
    let replay = transcript.replay(0, Registry::built_in(), &Default::default());
    assert_eq!(
        (notes(&replay), replay.warning),
        (vec!["step 5: look here".to_owned()], None)
    );
}

#[test]
fn a_note_finds_its_step_under_another_number() {
    let text = recorded("irstep", "f", "look here");
    let transcript = read(&text.replace(r#""skips":[]"#, r#""skips":["1"]"#));
    let replay = transcript.replay(0, Registry::built_in(), &Default::default());
    assert_eq!(notes(&replay), ["step 4: look here"]);
}

#[test]
fn a_note_whose_step_is_gone_keeps_that_step_beside_the_whole_timeline() {
    let text = recorded("irstep", "f", "look here");
    let transcript = read(&text.replace(
        r#":"lift-lets","skips"#,
        r#":"lift-lets:regions=off","skips"#,
    ));
    let differences = transcript.check(Registry::built_in()).unwrap().differences;
    assert_eq!(
        differences,
        ["step 5 (lift-region *match*/91) no longer happens"]
    );
    let mut replay = transcript.replay(0, Registry::built_in(), &Default::default());
    assert!(
        replay
            .warning
            .as_ref()
            .unwrap()
            .contains("step 5 (lift-region")
    );
    assert_eq!(commands(&replay), ["goto 0", "goto 5", "goto 2", "goto 5"]);
    let session = &mut replay.opened.sessions[0];
    let (_, note) = session.notes().all().next().unwrap();
    assert_eq!(
        note.to_string(),
        "(on lift-region *match*/91, which is no step here) look here"
    );
    assert!(
        note.recorded
            .as_ref()
            .unwrap()
            .reason
            .to_string()
            .contains("exclave")
    );
    let last = session.last();
    assert_eq!(
        session.timeline.number(last),
        Some(common::trace(PROGRAM, "lift-lets:regions=off").len())
    );
}

#[test]
fn an_input_that_no_longer_runs_leaves_the_recorded_steps() {
    let text = recorded("irstep", "f", "look here");
    let transcript = read(&text.replace(r#""pipeline":"lift-lets""#, r#""pipeline":"gone""#));
    let differences = transcript.check(Registry::built_in()).unwrap().differences;
    assert!(
        differences[0].contains("`gone` is no pass"),
        "{differences:?}"
    );
    let replay = transcript.replay(0, Registry::built_in(), &Default::default());
    assert!(
        replay.opened.sessions[0]
            .timeline
            .warning()
            .unwrap()
            .contains("`gone` is no pass")
    );
    assert_eq!(
        commands(&replay),
        ["step 2", "back 1", "step 1", "note look here"]
    );
    assert_eq!(notes(&replay), ["step 5: look here"]);
}

#[test]
fn recorded_steps_show_as_they_were_shown() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("s.irstep");
    let mut user = User::start(&path, "f");
    (0..=common::trace(PROGRAM, "lift-lets").len()).for_each(|step| user.goto(step));
    let mut stale =
        read(&common::read(&path).replace(r#""pipeline":"lift-lets""#, r#""pipeline":"gone""#))
            .replay(0, Registry::built_in(), &Default::default())
            .opened
            .into_newest()
            .timeline;
    let shown = |timeline: &mut dyn Timeline, number| {
        let at = timeline.nth(number).unwrap();
        let entry = RenderedStep::step(
            timeline,
            at,
            None,
            Wants {
                diff: true,
                ..Wants::default()
            },
        );
        let lines = entry
            .diff
            .hunks
            .iter()
            .flatten()
            .map(|line| line.to_string());
        // The line that stands for moved code at its old place is cut off, and need not be at the same character.
        let start = |line: String| {
            line.chars()
                .filter(|&c| c != ' ')
                .take(50)
                .collect::<String>()
        };
        let marked = lines.filter(|line| !line.starts_with("   ")).map(start);
        (
            entry.number,
            entry.rule,
            entry.subject,
            entry.reason.to_string(),
            marked.collect::<Vec<_>>(),
        )
    };
    for number in 1..=common::trace(PROGRAM, "lift-lets").len() {
        assert_eq!(
            shown(&mut *stale, number),
            shown(user.session.timeline(), number)
        );
    }
}

#[test]
fn a_recording_that_is_cut_anywhere_opens_with_its_whole_lines() {
    let text = recorded("irstep", "f", "look here");
    let start = text.find("{\"type\":\"action\"").unwrap();
    let cuts = (start..text.len())
        .step_by(211)
        .chain(text.len() - 90..=text.len());
    for cut in cuts {
        let torn = String::from_utf8_lossy(&text.as_bytes()[..cut]);
        let page =
            String::from_utf8(read(&torn).page(crate::report::Format::Markdown).unwrap()).unwrap();
        assert_eq!(
            page.contains("look here"),
            cut + 1 >= text.len(),
            "cut at {cut}"
        );
    }
    assert_eq!(
        error(&text[..60]),
        "s.irstep was cut short before its input was recorded"
    );
}

#[test]
fn a_new_pipeline_starts_a_part_and_stores_the_input_once() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("s.irstep");
    let mut user = User::start(&path, "f");
    user.goto(5);
    user.note("withdrawn");
    user.note("");
    user.recorder
        .restart(header(&mut session("f", "lift-lets:regions=off")))
        .unwrap();
    user.session = session("f", "lift-lets:regions=off");
    user.goto(5);
    user.note("kept");
    let text = common::read(&path);
    assert_eq!(text.matches(r#"{"type":"file""#).count(), 1);
    let transcript = read(&text);
    assert_eq!(
        (
            transcript.parts(),
            transcript.check(Registry::built_in()).unwrap().differences
        ),
        (2, vec![])
    );
    assert_eq!(
        notes(&transcript.replay(0, Registry::built_in(), &Default::default())),
        [""; 0]
    );
    assert_eq!(
        notes(&transcript.replay(1, Registry::built_in(), &Default::default())),
        ["step 5: kept"]
    );
}

#[test]
fn bad_files_are_refused_with_the_line_and_the_cause() {
    let signed = |line: &str| error(&format!("{{\"irstep_transcript\":1}}\n{line}\n"));
    assert!(error("").starts_with("s.irstep:1: this is not a transcript"));
    assert_eq!(
        error("{\"irstep_transcript\":7}\n"),
        "s.irstep is a transcript of version 7, and this irstep reads up to version 2"
    );
    assert_eq!(
        signed("nonsense"),
        "s.irstep:2: bad transcript: expected ident at column 2"
    );
    assert!(
        signed(r#"{"type":"action"}"#)
            .starts_with("s.irstep:2: bad transcript: missing field `ms`")
    );
    assert!(signed(r#"{"type":"visit","at":[0,0]}"#).ends_with("before any `start` line"));
    let text = recorded("irstep", "f", "n");
    assert!(
        error(&text.replace(r#""file":0"#, r#""file":9"#))
            .starts_with("s.irstep:3: bad transcript: no line")
    );
    assert!(
        error(&(text + "{\"type\":\"visit\",\"at\":[9,9]}\n")).ends_with("describes that step")
    );
}

#[test]
fn a_damaged_transcript_never_panics() {
    let text =
        recorded("irstep", "f", "n").replace(r#""pipeline":"lift-lets""#, r#""pipeline":"gone""#);
    let words: Vec<&str> = text.split_inclusive([',', '[', ']', ':']).collect();
    let others = [
        "0,",
        "1]",
        "7,",
        "18446744073709551615,",
        r#""moved","#,
        r#""removed","#,
        r#""replaced","#,
        r#""○","#,
    ];
    let (mut random, mut opened) = (fastrand::Rng::with_seed(8), 0);
    for _ in 0..150 {
        let mut damaged = words.clone();
        let index = random.usize(..words.len());
        let other = others[random.usize(..others.len())];
        let like = |word: &&mut &str| {
            word.ends_with(&other[other.len() - 1..])
                && word.starts_with('"') == other.starts_with('"')
        };
        damaged[index..]
            .iter_mut()
            .filter(like)
            .take(random.usize(1..3))
            .for_each(|word| *word = other);
        let Ok(transcript) = Transcript::read("s", &damaged.concat()) else {
            continue;
        };
        let mut timeline = transcript
            .replay(0, Registry::built_in(), &Default::default())
            .opened
            .into_newest()
            .timeline;
        let mut at = Some(At::default());
        while let Some(place) = at {
            RenderedStep::step(
                &mut *timeline,
                place,
                None,
                Wants {
                    diff: true,
                    changes: true,
                    panes: true,
                    ..Wants::default()
                },
            );
            at = timeline.after(place);
        }
        opened += 1;
    }
    assert!(opened > 50, "{opened}");
}
