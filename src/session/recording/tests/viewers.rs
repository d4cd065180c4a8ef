//! Transcripts in the programs that people open them with.

use super::{record, terminal};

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
