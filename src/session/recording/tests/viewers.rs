//! Transcripts in the programs that people open them with.

use super::{HOSTILE, record, terminal};
use std::path::Path;
use std::process::Command;

/// Presses keys on the page, and writes what it sees into the title.
const PROBE: &str = r#"<script>
const press = (key) => dispatchEvent(new KeyboardEvent("keydown", { key }));
const step = () => document.querySelector(".step.current .label").textContent;
const tint = () => getComputedStyle(document.querySelector("ins")).backgroundColor;
const seen = [document.images.length, performance.getEntriesByType("resource").length, step()];
for (const key of ["ArrowRight", "ArrowRight", "ArrowRight", "ArrowLeft"]) seen.push((press(key), step()));
seen.push(document.querySelector(".step.current .note").textContent.slice(0, 15).replace(/[<>]/g, "|"));
seen.push(tint(), (press("t"), tint()));
document.title = seen.join(";");
</script>"#;

fn chromium(page: &Path) -> String {
    let profile = tempfile::tempdir().unwrap();
    let mut command = Command::new("chromium");
    command.args([
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-sync",
        "--dump-dom",
    ]);
    command.args([
        "--disable-background-networking",
        "--disable-component-update",
    ]);
    // Chromium does not start as root with its sandbox on.
    if std::os::unix::fs::MetadataExt::uid(&profile.path().metadata().unwrap()) == 0 {
        command.arg("--no-sandbox");
    }
    command
        .arg(format!("--user-data-dir={}", profile.path().display()))
        .arg(format!("file://{}", page.display()));
    String::from_utf8(command.output().unwrap().stdout).unwrap()
}

#[test]
#[ignore = "needs chromium"]
fn the_page_steps_with_the_arrow_keys_in_light_and_dark() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("s.html");
    std::fs::write(
        &path,
        record(&path, HOSTILE, HOSTILE).replace("</body>", PROBE),
    )
    .unwrap();
    let page = chromium(&path);
    let title = page
        .split_once("<title>")
        .and_then(|(_, rest)| rest.split_once("</title>"))
        .unwrap()
        .0;
    let steps = "step 0;step 5;step 2;step 2;step 5";
    assert_eq!(
        title,
        format!("0;0;{steps};|/pre||/script|;rgb(255, 226, 176);rgb(90, 58, 12)")
    );
}

#[test]
#[ignore = "needs asciinema"]
fn asciinema_plays_a_cast() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("s.cast");
    record(&path, "f.flambda", "look here");
    let pty = portable_pty::native_pty_system()
        .openpty(Default::default())
        .unwrap();
    let mut command = portable_pty::CommandBuilder::new("asciinema");
    command.args(["play", "--speed", "100", path.to_str().unwrap()]);
    command.env("ASCIINEMA_CONFIG_HOME", folder.path());
    command.env("LC_ALL", "C.UTF-8");
    let mut player = pty.slave.spawn_command(command).unwrap();
    drop(pty.slave);
    let mut terminal = terminal();
    std::io::copy(&mut pty.master.try_clone_reader().unwrap(), &mut terminal).unwrap();
    assert!(player.wait().unwrap().success());
    let screen = terminal.screen().contents();
    assert!(
        screen.starts_with("step 5 │ 漢字 end") && screen.trim_end().ends_with("look here"),
        "{screen}"
    );
}
