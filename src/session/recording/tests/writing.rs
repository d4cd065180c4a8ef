//! Writing each format.

use super::super::{Recorder, Transcript};
use super::session;
use super::{HOSTILE, User, header, live, recipe, recorded, terminal};
use crate::report::Format;
use crate::session::Note;
use crate::session::{Comparison, Registry};
use crate::testing as common;
use crate::timeline::At;
use serde_json::Value;
use std::time::Duration;

const EXTENSIONS: [&str; 5] = ["irstep", "md", "html", "cast", "svg"];

#[test]
fn the_same_session_gives_the_same_bytes() {
    for extension in EXTENSIONS {
        let first = recorded(extension, "f.flambda", "look here");
        assert!(first.contains("look here"), "{extension}");
        assert_eq!(
            first,
            recorded(extension, "f.flambda", "look here"),
            "{extension}"
        );
    }
}

#[test]
fn markdown_has_each_visited_step_once_with_its_notes() {
    let page = recorded("md", "f.flambda", "one\ntwo");
    let titles: Vec<&str> = page
        .lines()
        .filter(|line| line.starts_with("**step"))
        .collect();
    assert_eq!(
        titles,
        [
            "**step 0: input**",
            "**step 5: lift-region** `*match*/91`",
            "**step 2: let-of-let** `result/71`"
        ]
    );
    assert!(
        page.starts_with(
            "## `lift-lets` on `f.flambda`\n\n*A session in irstep: 2 steps visited, 1 note.*"
        ),
        "{page}"
    );
    assert!(page.contains("```\n\n> **Note:** one\\\n> two\n"), "{page}");
    assert!(
        page.lines()
            .any(|line| line.starts_with("+ ◇") && line.ends_with("(exclave")),
        "{page}"
    );
}

#[test]
fn a_page_from_a_session_file_is_the_page_that_was_recorded_directly() {
    let transcript = Transcript::read("s", &recorded("irstep", "f.flambda", HOSTILE)).unwrap();
    for (extension, format) in [("md", Format::Markdown), ("html", Format::Html)] {
        let page = String::from_utf8(transcript.page(format).unwrap()).unwrap();
        assert_eq!(page, recorded(extension, "f.flambda", HOSTILE));
    }
}

#[test]
fn names_and_notes_stay_text() {
    for extension in ["md", "html", "svg"] {
        let page = recorded(extension, HOSTILE, HOSTILE);
        assert!(
            !page.contains(|c: char| c.is_control() && c != '\n'),
            "{extension}"
        );
        assert!(page.contains("&lt;img src=x"), "{extension}");
        // In Markdown the name is in a code span, whose fence is longer than any in it.
        let outside = page.split("````").step_by(2).collect::<String>();
        assert!(!outside.contains("<img"), "{extension}");
    }
    let cast = recorded("cast", HOSTILE, HOSTILE);
    assert!(!cast.contains("\\u001b]") && !cast.contains("\\u0007") && !cast.contains('\u{9b}'));
}

#[test]
fn a_cast_plays_the_frames_and_marks_steps_and_notes() {
    let cast = recorded("cast", "f.flambda", "look here");
    let lines: Vec<Value> = cast
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    assert_eq!(
        [
            &lines[0]["version"],
            &lines[0]["width"],
            &lines[0]["height"]
        ],
        [2, 120, 3]
    );
    let events = |code| {
        lines[1..]
            .iter()
            .filter(move |event| event[1] == code)
            .map(|event| event[2].as_str().unwrap())
    };
    let region = "step 5: lift-region *match*/91";
    let markers = [
        "step 0: input",
        region,
        "step 2: let-of-let result/71",
        region,
        "note: look here",
    ];
    assert_eq!(events("m").collect::<Vec<_>>(), markers);
    assert!(
        lines[1..]
            .iter()
            .map(|event| event[0].as_f64().unwrap())
            .is_sorted()
    );
    let mut terminal = terminal();
    events("o").for_each(|output| terminal.process(output.as_bytes()));
    let rows: Vec<String> = terminal
        .screen()
        .rows(0, 120)
        .map(|row| row.trim_end().to_owned())
        .collect();
    assert_eq!([&rows[0], &rows[2]], ["step 5 │ 漢字 end", "look here"]);
}

#[test]
fn a_picture_pins_text_to_cells_and_draws_its_lines() {
    let picture = recorded("svg", "f.flambda", "note");
    // "end" starts in column 14, after two wide characters.
    assert!(
        picture.contains(r##"<text x="126" textLength="27" y="14" fill="#dde3ea">end</text>"##),
        "{picture}"
    );
    assert!(
        picture.contains("M67.5 0.5V18.5") && picture.contains("M67.5 0.5V9.5"),
        "{picture}"
    );
    assert!(!picture.contains(['│', '─', '┴']));
}

#[test]
fn nothing_is_overwritten_unasked() {
    let folder = tempfile::tempdir().unwrap();
    for extension in EXTENSIONS {
        let path = folder.path().join("s").with_extension(extension);
        Recorder::check(&path, false).unwrap();
        assert!(!path.exists());
        std::fs::write(&path, "precious").unwrap();
        let error = Recorder::create(live(&path, false), header(&mut session("f", "none")))
            .err()
            .unwrap();
        assert!(error.to_string().contains("exists already"), "{error}");
        assert!(Recorder::check(&path, false).is_err() && Recorder::check(&path, true).is_ok());
        assert_eq!(common::read(&path), "precious");
        Recorder::create(live(&path, true), header(&mut session("f", "none")))
            .unwrap()
            .finish()
            .unwrap();
        assert!(!common::read(&path).contains("precious"));
    }
}

#[test]
fn a_bad_path_fails_at_once() {
    let folder = tempfile::tempdir().unwrap();
    for (name, cause) in [
        ("no/such/folder.md", "cannot write"),
        ("s.txt", "must end in .irstep"),
    ] {
        let path = folder.path().join(name);
        assert!(
            Recorder::check(&path, false)
                .unwrap_err()
                .to_string()
                .contains(cause)
        );
        assert!(
            Recorder::create(live(&path, false), header(&mut session("f", "none")))
                .err()
                .unwrap()
                .to_string()
                .contains(cause)
        );
        assert!(!path.exists());
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_reported_once_and_again_at_the_end() {
    let folder = tempfile::tempdir().unwrap();
    let mut open = session("f", "none");
    for extension in EXTENSIONS {
        let path = folder.path().join("s").with_extension(extension);
        std::os::unix::fs::symlink("/dev/full", &path).unwrap();
        let mut recorder =
            Recorder::create(live(&path, true), header(&mut session("f", "none"))).unwrap();
        let mut failures = 0;
        for _ in 0..3 {
            failures += usize::from(recorder.action("note n", Duration::ZERO).is_err());
            failures += usize::from(
                recorder
                    .note(&mut open, (0, At::default()), &Note::new("n", None))
                    .is_err(),
            );
        }
        assert_eq!(failures, usize::from(extension != "svg"), "{extension}");
        assert!(
            format!("{:#}", recorder.finish().unwrap_err()).contains("No space left"),
            "{extension}"
        );
    }
}

#[test]
fn notes_are_in_the_file_before_the_recording_ends() {
    let folder = tempfile::tempdir().unwrap();
    for extension in ["irstep", "md", "html", "cast"] {
        let path = folder.path().join("s").with_extension(extension);
        let mut user = User::start(&path, "f");
        user.goto(5);
        user.note("look here");
        assert!(common::read(&path).contains("look here"), "{extension}");
    }
}

#[test]
fn a_review_opens_whole_with_its_notes_on_their_side() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("s.irstep");
    let (registry, never) = (Registry::built_in(), Default::default());
    let recipes = ["lift-lets:regions=off", "lift-lets"].map(|pipeline| recipe("f", pipeline));
    let comparison = Comparison::of(recipes, None, registry, &Default::default()).unwrap();
    let mut opened = comparison.open(&never).unwrap();
    let [old, new] = &mut opened.sessions[..] else {
        panic!("a review has two sides")
    };
    let mut both = header(old);
    both.sessions.push(new);
    let mut recorder = Recorder::create(live(&path, false), both).unwrap();
    let at = |step| At { pass_run: 2, step };
    recorder.visit(old, (0, at(2))).unwrap();
    recorder.visit(new, (1, at(3))).unwrap();
    recorder
        .note(new, (1, at(3)), &Note::new("only here", None))
        .unwrap();

    let transcript = Transcript::read("s", &common::read(&path)).unwrap();
    let page = String::from_utf8(transcript.page(Format::Markdown).unwrap()).unwrap();
    assert!(
        page.contains("old: lift-lets") && page.contains("new: lift-lets"),
        "{page}"
    );
    let mut again = transcript.replay(0, registry, &never).opened;
    assert_eq!(
        again.alignment.unwrap().describe_start(),
        opened.alignment.unwrap().describe_start()
    );
    assert_eq!(again.sessions[0].notes().all().count(), 0);
    assert_eq!(
        again.sessions[1].notes().on(at(3), None)[0].to_string(),
        "only here"
    );
    assert_eq!(again.sessions[1].last(), new.last());
}
