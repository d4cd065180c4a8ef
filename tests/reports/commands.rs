//! Recording, opening and exporting, through the real binary.

use crate::common::{self, irstep};
use std::path::Path;

const SCRIPT: &str = "step 2\nnote look here\nlayout split\nstep\nback\nlayout inline\nstep 0\n";
pub const VERSION_1: &str = "tests/reports/version-1/run.irstep";

pub fn path(folder: &tempfile::TempDir, name: &str) -> String {
    folder.path().join(name).to_str().unwrap().to_owned()
}

pub fn succeed(args: &[&str], stdin: &str) -> String {
    let output = irstep(args, stdin);
    assert_eq!(
        (output.code, &*output.err),
        (i32::from(args[0] == "diff"), ""),
        "{args:?}"
    );
    output.out
}

/// Records the script in each format, and finds that exporting its session gives the same files.
fn assert_exports(command: &[&str]) {
    let folder = tempfile::tempdir().unwrap();
    let record = |name: &str| {
        succeed(
            &[
                command,
                &["--script", "-", "--record", &path(&folder, name)],
            ]
            .concat(),
            SCRIPT,
        )
    };
    record("s.irstep");
    for extension in ["md", "html", "cast", "svg"] {
        let [direct, exported] = ["direct", "exported"].map(|name| format!("{name}.{extension}"));
        record(&direct);
        succeed(
            &[
                "export",
                &path(&folder, "s.irstep"),
                "-o",
                &path(&folder, &exported),
            ],
            "",
        );
        let [direct, exported] = [direct, exported].map(|name| common::read(path(&folder, &name)));
        // A replay has already counted a log's steps, so its list of steps may start out more open.
        let is_exact = extension != "cast" || !command[0].ends_with(".log");
        let kept = |text: &str| {
            text.lines()
                .filter(|line| is_exact || !line.contains(r#","o","#))
                .collect::<String>()
        };
        assert!(
            direct.contains("look here") && kept(&direct) == kept(&exported),
            "{extension}"
        );
    }
    succeed(&["check", &path(&folder, "s.irstep")], "");
}

#[test]
fn a_run_exports_as_it_records() {
    assert_exports(&["examples/inserted.flambda", "-p", "lift-lets"]);
}

#[test]
fn a_log_exports_as_it_records() {
    assert_exports(&["examples/llvm-licm.log"]);
}

#[test]
fn a_comparison_exports_as_it_records() {
    let folder = tempfile::tempdir().unwrap();
    let after = path(&folder, "after.flambda");
    std::fs::write(
        &after,
        succeed(&["run", "examples/inserted.flambda", "-p", "lift-lets"], ""),
    )
    .unwrap();
    assert_exports(&["diff", "examples/inserted.flambda", &after]);
}

#[test]
fn export_refuses_what_it_cannot_do() {
    let folder = tempfile::tempdir().unwrap();
    let (page, other) = (path(&folder, "s.md"), path(&folder, "other.md"));
    std::fs::write(&page, "precious").unwrap();
    for (args, cause) in [
        ([VERSION_1, "-o", &page], "exists already"),
        (
            [VERSION_1, "-o", &path(&folder, "s.irstep")],
            "must end in .md",
        ),
        (
            [VERSION_1, "-o", &path(&folder, "no/s.svg")],
            "cannot write",
        ),
        (
            ["examples/classic.flambda", "-o", &other],
            "is not a recorded session",
        ),
    ] {
        let output = irstep(&[&["export"], &args[..]].concat(), "");
        assert!(
            output.code == 2 && output.err.contains(cause),
            "{}",
            output.err
        );
    }
    assert!(common::read(&page) == "precious" && !Path::new(&other).exists());
    succeed(&["export", VERSION_1, "-o", &page, "--force"], "");
    assert!(common::read(&page).contains("lift-region"));
}

#[test]
fn a_comparison_of_one_function_is_made_again_as_it_was() {
    let folder = tempfile::tempdir().unwrap();
    let [before, after] = ["lift-lets:closures=constant", "lift-lets"].map(|pipeline| {
        let program = succeed(
            &[
                "run",
                "tests/review/nested-closures.flambda",
                "-p",
                pipeline,
            ],
            "",
        );
        std::fs::write(path(&folder, pipeline), program).unwrap();
        path(&folder, pipeline)
    });
    let session = path(&folder, "s.irstep");
    succeed(
        &[
            "diff",
            &before,
            &after,
            "-f",
            "straight/73",
            "--script",
            "-",
            "--record",
            &session,
        ],
        "step\n",
    );
    assert!(succeed(&["check", &session], "").starts_with("ok"));
}

#[test]
fn the_recording_of_a_review_opens_with_both_sides() {
    let folder = tempfile::tempdir().unwrap();
    let file = path(&folder, "s.irstep");
    let review = [
        "review",
        "examples/inserted.flambda",
        "--against",
        "lift-lets:regions=off",
    ];
    let live = irstep(
        &[&review[..], &["--script", "-", "--record", &file]].concat(),
        "step\n",
    )
    .out;
    assert!(live.contains("old: lift-lets:regions=off"), "{live}");
    let again = succeed(&[&file, "--script", "-"], "step\n");
    assert_eq!(again, live);
    assert_eq!(irstep(&["check", &file], "").code, 0);
}
