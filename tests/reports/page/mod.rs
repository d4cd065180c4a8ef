//! The HTML page in a real browser.

use super::commands::{path, succeed};
use std::process::Command;

const LOG: &str = "examples/llvm-licm.log";

/// What a script sees on a page that is opened at an address, in a window of some width.
fn browse(page: &str, address: &str, width: u32, script: &str) -> Vec<String> {
    let folder = tempfile::tempdir().unwrap();
    let file = path(&folder, "page.html");
    let probe = format!("<script>{}{script}</script>", include_str!("probe.js"));
    std::fs::write(&file, page.replace("</body>", &probe)).unwrap();
    let mut command = Command::new("chromium");
    command.args(["--headless", "--disable-gpu", "--disable-quic"]);
    command.args(["--no-first-run", "--disable-sync", "--dump-dom"]);
    command.args([
        "--disable-background-networking",
        "--disable-component-update",
    ]);
    // Chromium does not start as root with its sandbox on.
    if std::os::unix::fs::MetadataExt::uid(&folder.path().metadata().unwrap()) == 0 {
        command.arg("--no-sandbox");
    }
    command.args([
        "--virtual-time-budget=30000".to_owned(),
        format!("--window-size={width},800"),
        format!("--user-data-dir={}", path(&folder, "profile")),
        format!("file://{file}{address}"),
    ]);
    let dom = String::from_utf8(command.output().unwrap().stdout).unwrap();
    let title = dom.split_once("<title>").unwrap().1;
    serde_json::from_str(title.split_once("</title>").unwrap().0).unwrap()
}

fn page_of(file: &str) -> String {
    succeed(&["log", file, "--format", "html"], "")
}

#[test]
#[ignore = "needs chromium"]
fn the_address_the_counter_and_the_step_in_view_are_one() {
    assert_eq!(
        browse(&page_of(LOG), "#3", 1300, include_str!("moving.js")),
        [
            "opened: #3 step 3 card 3",
            "right twice: #5 step 5 card 5",
            "back: #4 step 4 card 4",
            "scrolled: #6 step 6 card 6",
            "left: #5 step 5 card 5",
            "outline: #2 step 2 card 2",
            "filtered: 1 2 3 4 5 6",
            "folded: ",
            "help: true",
        ]
    );
}

#[test]
#[ignore = "needs chromium"]
fn a_card_unfolds_to_its_whole_function() {
    let file = "examples/while-break.sil";
    let cards = browse(&page_of(file), "", 1300, include_str!("unfolding.js"));
    assert!(cards.len() > 3, "{cards:?}");
    // A page leaves out effects, locations and most types, so the first word of each line has to do.
    let heads = |code: &str| -> Vec<String> {
        let words = code
            .lines()
            .filter_map(|line| line.split_whitespace().next());
        let words = words.skip_while(|word| *word != "sil");
        let words = words
            .take_while(|word| *word != "}")
            .filter(|word| !["//", "[global:"].contains(word));
        words
            .map(|word| word.split(['(', ':']).next().unwrap().to_owned())
            .collect()
    };
    for card in cards {
        let (step, code) = card.split_once('\n').unwrap();
        let expected = heads(&succeed(&["run", file, "--at", step], ""));
        assert!(expected.len() > 10);
        assert_eq!(heads(code), expected, "step {step}");
    }
}

#[test]
#[ignore = "needs chromium"]
fn a_page_is_legible_in_light_and_dark_and_fits_a_narrow_window() {
    for (file, width, has_outline) in [(LOG, 500, false), ("examples/inserted.flambda", 1300, true)]
    {
        assert_eq!(
            browse(&page_of(file), "", width, include_str!("looking.js")),
            [
                "faint: ",
                "faint: ",
                "wider than the window: false",
                &format!("outline: {has_outline}"),
                &format!("outline: {}", !has_outline),
            ]
        );
    }
}

#[test]
#[ignore = "needs chromium"]
fn a_note_stays_text() {
    let note = "</pre></script><img src=x onerror=document.title=1337> ``` *a* &amp;";
    let folder = tempfile::tempdir().unwrap();
    let file = path(&folder, "s.html");
    succeed(
        &[
            "examples/inserted.flambda",
            "--script",
            "-",
            "--record",
            &file,
        ],
        &format!("goto 2\ngoto 5\nnote {note}\n"),
    );
    assert_eq!(
        browse(
            &crate::common::read(&file),
            "",
            1300,
            include_str!("hostile.js")
        ),
        ["loaded: 0", note, "rgb(204, 242, 211)", "rgb(23, 63, 36)"]
    );
}
