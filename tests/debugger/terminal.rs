use super::Folder;
use crate::common;
use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};
use std::io::{Read, Write};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};
use vt100::MouseProtocolMode;

/// A shell command in a pseudo-terminal, in which `$IRSTEP` is the real binary.
pub struct Terminal {
    master: Box<dyn MasterPty>,
    keys: Box<dyn Write>,
    output: Receiver<Vec<u8>>,
    parser: vt100::Parser,
    child: Box<dyn Child + Send + Sync>,
    modes: String,
}

fn cells(number: u16) -> std::num::NonZeroU16 {
    number.try_into().unwrap()
}

impl Terminal {
    pub fn run(script: &str) -> Terminal {
        let pair = native_pty_system()
            .openpty(PtySize {
                rows: 30,
                cols: 130,
                ..PtySize::default()
            })
            .unwrap();
        let modes = format!("{:?}", pair.master.get_termios());
        let mut command = CommandBuilder::new("sh");
        command.args(["-c", script]);
        command.cwd(env!("CARGO_MANIFEST_DIR"));
        command.env("IRSTEP", env!("CARGO_BIN_EXE_irstep"));
        command.env("TERM", "xterm-256color");
        command.env_remove("VISUAL");
        command.env_remove("NO_COLOR");
        let child = pair.slave.spawn_command(command).unwrap();
        let (mut reader, (sender, output)) = (pair.master.try_clone_reader().unwrap(), channel());
        std::thread::spawn(move || {
            let mut chunk = [0; 4096];
            while let Ok(length @ 1..) = reader.read(&mut chunk) {
                sender.send(chunk[..length].to_vec()).ok();
            }
        });
        let keys = pair.master.take_writer().unwrap();
        Terminal {
            master: pair.master,
            keys,
            output,
            parser: vt100::Parser::new(cells(30), cells(130), 0),
            child,
            modes,
        }
    }

    #[track_caller]
    fn wait_until(&mut self, holds: impl Fn(&vt100::Screen) -> bool) {
        let deadline = Instant::now() + Duration::from_secs(60);
        while !holds(self.parser.screen()) {
            let chunk = self
                .output
                .recv_timeout(deadline.saturating_duration_since(Instant::now()));
            self.parser.process(
                &chunk.unwrap_or_else(|_| {
                    panic!("it stayed at\n{}", self.parser.screen().contents())
                }),
            );
        }
    }

    #[track_caller]
    pub fn expect(&mut self, keys: &str, text: &str) {
        self.keys.write_all(keys.as_bytes()).unwrap();
        self.wait_until(|screen| screen.contents().contains(text));
    }

    /// Types keys, and gives them a moment, so that Esc and the next key are not read as one.
    pub fn press(&mut self, keys: &str) {
        self.keys.write_all(keys.as_bytes()).unwrap();
        std::thread::sleep(Duration::from_millis(25));
    }

    pub fn signal(&self, name: &str) {
        let command = format!("kill -{name} {}", self.child.process_id().unwrap());
        assert!(
            std::process::Command::new("sh")
                .args(["-c", &command])
                .status()
                .unwrap()
                .success()
        );
    }

    #[track_caller]
    fn assert_restored(&mut self) {
        self.wait_until(|screen| !screen.alternate_screen() && !screen.hide_cursor());
        let screen = self.parser.screen();
        assert!(
            !screen.bracketed_paste() && screen.mouse_protocol_mode() == MouseProtocolMode::None
        );
    }

    #[track_caller]
    pub fn assert_ends(&mut self, code: u32) {
        self.assert_restored();
        assert_eq!(self.child.wait().unwrap().exit_code(), code);
        assert_eq!(format!("{:?}", self.master.get_termios()), self.modes);
    }
}

const INSERTED: &str = "exec $IRSTEP --theme dark examples/inserted.flambda -p lift-lets";

#[test]
fn it_steps_resizes_and_quits() {
    let mut terminal = Terminal::run(INSERTED);
    terminal.expect("", "step 0/20");
    assert!(terminal.parser.screen().alternate_screen());
    terminal.expect("\x1b[C\x1b[C\x1b[C\x1b[D", "step 2/20");
    terminal.expect("", "Scope");
    terminal
        .master
        .resize(PtySize {
            rows: 24,
            cols: 80,
            ..PtySize::default()
        })
        .unwrap();
    terminal.parser.screen_mut().set_size(cells(24), cells(80));
    terminal.wait_until(|screen| {
        !screen.contents().contains("Steps") && screen.contents().contains("q quit")
    });
    terminal.expect(" ", "step 4/20");
    terminal.expect("q", "");
    terminal.assert_ends(0);
}

#[test]
fn with_no_file_it_offers_the_examples() {
    let mut terminal = Terminal::run("exec $IRSTEP");
    terminal.expect("", "Examples");
    terminal.expect("j\r", "irstep  classic.flambda");
    terminal.expect("\x03", "");
    terminal.assert_ends(0);
}

#[test]
fn a_piped_input_leaves_the_keys_to_the_terminal() {
    let mut terminal =
        Terminal::run("cat examples/inserted.flambda | $IRSTEP --theme dark -p lift-lets");
    terminal.expect("", "<stdin>");
    terminal.expect("lll", "step 3/20");
    terminal.expect("q", "");
    terminal.assert_ends(0);
}

#[test]
fn a_pipe_that_stays_silent_shows_progress_and_can_be_left() {
    let folder = tempfile::tempdir().unwrap();
    let pipe = folder.path().join("pipe").display().to_string();
    let mut terminal = Terminal::run(&format!("mkfifo {pipe}; exec $IRSTEP --theme dark {pipe}"));
    terminal.expect("", "Reading");
    terminal.expect("q", "");
    terminal.assert_ends(0);
}

#[test]
fn a_signal_restores_the_terminal_and_ends_the_recording() {
    let folder = tempfile::tempdir().unwrap();
    let page = folder.path().join("session.md");
    let mut terminal = Terminal::run(&format!("{INSERTED} --record {}", page.display()));
    terminal.expect("", "step 0/20");
    terminal.expect("5\r", "step 5/20");
    terminal.signal("TERM");
    terminal.assert_ends(143);
    assert!(common::read(page).contains("lift-region"));
}

#[test]
fn a_killed_recording_opens_with_its_notes() {
    let folder = tempfile::tempdir().unwrap();
    let session = folder.path().join("session.irstep").display().to_string();
    let mut terminal = Terminal::run(&format!("{INSERTED} --record {session}"));
    terminal.expect("", "step 0/20");
    terminal.expect("5\ralook at the exclave\rl", "step 6/20");
    terminal.signal("KILL");
    terminal.child.wait().unwrap();
    let output = common::irstep(&[&session, "--script", "-"], "notes\nopen\n");
    assert!(
        output.out.contains("step 5/20") && output.out.contains("note: look at the exclave"),
        "{}",
        output.out
    );
}

#[test]
fn it_suspends_and_comes_back() {
    let mut terminal = Terminal::run(INSERTED);
    terminal.expect("", "step 0/20");
    terminal.expect("\x1a", "");
    terminal.assert_restored();
    // The process may not have stopped yet, and then would miss a single signal.
    while !terminal.parser.screen().alternate_screen() {
        terminal.signal("CONT");
        terminal
            .output
            .recv_timeout(Duration::from_millis(50))
            .into_iter()
            .for_each(|chunk| terminal.parser.process(&chunk));
    }
    terminal.expect("", "step 0/20");
    terminal.expect("l", "step 1/20");
    terminal.expect("q", "");
    terminal.assert_ends(0);
}

#[test]
fn the_editor_changes_the_input_and_the_place_is_kept() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("a b.flambda");
    std::fs::copy("examples/inserted.flambda", &file).unwrap();
    let editor = "sed -i.bak s/denominator/divisor/g";
    let mut terminal = Terminal::run(&format!(
        "EDITOR='{editor}' exec $IRSTEP --theme dark '{}' -p lift-lets",
        file.display()
    ));
    terminal.expect("", "step 0/20");
    terminal.expect("5\r", "denominator/157");
    terminal.expect("e", "divisor/157");
    terminal.expect("", "step 5/20");
    std::fs::write(&file, "let_symbol (").unwrap();
    terminal.expect("", "The last good version is shown");
    terminal.expect("q", "");
    terminal.assert_ends(0);
}

#[test]
fn a_bad_file_is_reported_on_the_ordinary_screen() {
    let mut terminal = Terminal::run("exec $IRSTEP --theme dark no-such-file");
    terminal.expect("", "cannot read no-such-file");
    terminal.assert_ends(2);
}

/// Whether any cell of the first frame is coloured, and whether any is bold and any in reverse.
fn styles(command: &str) -> [bool; 3] {
    let mut terminal = Terminal::run(&format!(
        "{command} --theme dark examples/inserted.flambda --at 5"
    ));
    terminal.expect("", "q quit");
    let screen = terminal.parser.screen().clone();
    terminal.expect("q", "");
    terminal.assert_ends(0);
    let any = |holds: fn(&vt100::Cell) -> bool| {
        (0..30).any(|row| (0..130).any(|column| screen.cell(row, column).is_some_and(holds)))
    };
    [
        any(|cell| [cell.fgcolor(), cell.bgcolor()] != [vt100::Color::Default; 2]),
        any(vt100::Cell::bold),
        any(vt100::Cell::inverse),
    ]
}

#[test]
fn no_color_takes_only_the_colours_and_the_flag_wins_over_it() {
    assert_eq!(styles("NO_COLOR=1 exec $IRSTEP"), [false, true, true]);
    assert_eq!(
        styles("NO_COLOR=1 exec $IRSTEP --color always")[..2],
        [true, true]
    );
}

#[test]
fn a_compiler_that_hangs_is_cancelled_and_leaves_nothing() {
    let wrapper = "#!/bin/sh\n\
        if [ -e hang ]; then sleep 600 & echo $! > child; wait; fi\n\
        exec rustc \"$@\"\n";
    let source = "pub fn f(a: u32) -> u32 { a * 3 }\n";
    let project = Folder::with(&[("x.rs", source), ("rustc", wrapper)]);
    project.shell("chmod +x rustc; mkdir tmp");
    let mut terminal = Terminal::run(&format!(
        "cd {}; TMPDIR=$PWD/tmp exec $IRSTEP --theme dark -- ./rustc -O --crate-type=lib x.rs",
        project.path("").display()
    ));
    terminal.expect("", "step 0/");
    project.write("hang", "");
    terminal.expect("r", "Compiling again");
    // The spinner keeps the frames coming.
    terminal
        .wait_until(|_| std::fs::read(project.path("child")).is_ok_and(|id| id.ends_with(b"\n")));
    terminal.expect("l", "step 1/");
    terminal.expect("?", "Esc close");
    terminal.expect("\x1b", "Esc stop");
    terminal.expect("\x1b", "The compile is stopped");
    terminal.expect("G", "assembly > x::f");
    terminal.expect("q", "");
    terminal.assert_ends(0);
    assert_eq!(project.shell("ls -A tmp"), "");
    assert_eq!(project.shell("ps -o stat= -p $(cat child) | grep -v Z"), "");
}

#[test]
fn a_warning_about_the_input_is_shown_on_the_screen_and_again_after_it() {
    let mut terminal = Terminal::run(
        "(echo 'make: Entering directory'; cat examples/inserted.flambda) | $IRSTEP --theme dark",
    );
    terminal.expect("", "step 0/");
    terminal.expect("", "warning: ");
    terminal.expect("q", "");
    terminal
        .wait_until(|screen| !screen.alternate_screen() && screen.contents().contains("warning: "));
    terminal.assert_ends(0);
}
