//! Random keys in a real terminal, while the compiler runs, fails, hangs, crashes and prints without end.

use super::Folder;
use super::terminal::Terminal;

/// It behaves as the file `mood` says, and lists its moods and its processes.
const RUSTC: &str = r#"#!/bin/sh
mood=$(cat mood)
sleep 600 &
echo $$ $! >> processes
echo $mood >> moods
touch "$TMPDIR/litter"
case $mood in
  fail) echo 'error: no' >&2; exit 1 ;;
  hang) trap '' TERM INT HUP; wait ;;
  crash) rustc "$@"; kill -SEGV $$ ;;
  flood) while :; do printf '*** IR Dump \033[31m%9999s\n' . >&2; sleep 0.01; done ;;
esac
exec rustc "$@"
"#;

const SOURCE: &str = "\
pub fn scale(a: u32) -> u32 { a * 3 + a }
pub fn pick(values: &[u32], i: usize) -> u32 { values[i] }
";

/// All but those that quit, suspend, or open another program. Those that start a compiler come up more often.
const KEYS: &str =
    "rrff}}{{xxXwwHllllhhjjk][gGbcCBFi!/snNpmZWoTe.,uUJKvdtDSLzaAyR?: 123\r\r\r\t\x7f";

const ESCAPE: &str = "\x1b";

/// `ROUNDS` asks for more than one round.
#[test]
fn nothing_outlives_irstep_whatever_the_compiler_and_the_user_do() {
    let rounds: u64 = std::env::var("ROUNDS").map_or(1, |rounds| rounds.parse().unwrap());
    for round in 0..rounds {
        let mut random = fastrand::Rng::with_seed(round);
        let project = Folder::with(&[("x.rs", SOURCE), ("rustc", RUSTC), ("mood", "work")]);
        project.shell("chmod +x rustc; mkdir tmp");
        let mut terminal = Terminal::run(&format!(
            "cd {}; EDITOR=true TMPDIR=$PWD/tmp exec $IRSTEP --theme dark -f pick -- ./rustc -O --crate-type=lib x.rs",
            project.path("").display()
        ));
        terminal.expect("", "fn pick(");

        let mut moods = ["work", "fail", "hang", "crash", "flood"];
        random.shuffle(&mut moods);
        // It ends with a compiler that would never end by itself.
        for mood in moods.into_iter().chain(random.choice(["hang", "flood"])) {
            project.write("moods", "");
            project.write("mood", mood);
            let has_started = (0..600).any(|_| {
                terminal.press(ESCAPE);
                terminal.press("r");
                crate::common::read(project.path("moods")).contains(mood)
            });
            assert!(has_started, "round {round}: no compile that would {mood}");
            for _ in 0..12 {
                let keys = String::from_iter(
                    (0..3).filter_map(|_| random.choice(KEYS.as_bytes()).map(|&key| key as char)),
                );
                terminal.press(if random.u8(0..8) == 0 { ESCAPE } else { &keys });
            }
        }

        let (signal, code) = [("TERM", 143), ("HUP", 129), ("INT", 130)][round as usize % 3];
        terminal.signal(signal);
        terminal.assert_ends(code);
        assert_eq!(project.shell("ls -A tmp"), "", "round {round}");
        // A process that has been killed may take a moment to go.
        let left =
            || project.shell("ps -o stat=,args= -p \"$(echo $(cat processes))\" | grep -v ^Z");
        assert!(
            (0..200).any(|_| left().is_empty()),
            "round {round}: {}",
            left()
        );
    }
}
