//! How each command's time and memory grow with its input.

use crate::shapes::Shape;
use anyhow::{Context, Result, ensure};
use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

/// Each command's arguments, where `IN` is the input and `DIR` a scratch folder.
const COMMANDS: [&str; 16] = [
    "run IN",
    "stats IN",
    "log IN",
    "log IN --format json",
    "log IN --format markdown",
    "log IN --format html",
    "check IN",
    "dom IN --format json",
    "blame IN 77",
    "diff IN IN",
    "review IN --against none",
    "IN --script DIR/script --force --record DIR/session.irstep",
    "export DIR/session.irstep --force -o DIR/session.md",
    "export DIR/session.irstep --force -o DIR/session.html",
    "export DIR/session.irstep --force -o DIR/session.cast",
    "export DIR/session.irstep --force -o DIR/session.svg",
];
/// A command that takes longer than this many seconds ends the benchmark.
const PATIENCE: &str = "60";
/// The exit code by which `timeout` says so.
const TIMED_OUT: i32 = 124;
/// Each command is run this often, and the quickest run counts.
const RUNS: usize = 3;

#[derive(Clone, Copy)]
struct Cost {
    seconds: f64,
    megabytes: f64,
}

/// What a command costs, or none if it does not apply to this input.
fn run(command: &str, input: &Path, folder: &Path) -> Result<Option<Cost>> {
    let peak = folder.join("peak");
    let path = |word: &str| {
        if word == "IN" {
            input.display().to_string()
        } else {
            word.replace("DIR", &folder.display().to_string())
        }
    };
    let mut time = Command::new("time");
    time.args(["--quiet", "--format", "%M", "--output"])
        .arg(&peak);
    time.args(["timeout", PATIENCE, env!("CARGO_BIN_EXE_irstep")])
        .args(command.split(' ').map(path));
    time.stdout(Stdio::null()).stderr(Stdio::null());
    let mut seconds = f64::INFINITY;
    for _ in 0..RUNS {
        let start = Instant::now();
        let code = time.status().context("cannot run GNU time")?.code();
        seconds = seconds.min(start.elapsed().as_secs_f64());
        ensure!(
            code != Some(TIMED_OUT),
            "`{command}` takes over {PATIENCE} s"
        );
        if code == Some(2) {
            return Ok(None);
        }
    }
    Ok(Some(Cost {
        seconds,
        megabytes: fs::read_to_string(peak)?.trim().parse::<f64>()? / 1024.0,
    }))
}

pub fn measure<'a>(shapes: impl Iterator<Item = &'a Shape>, folder: &Path) -> Result<()> {
    fs::write(folder.join("script"), "step 5\nnote here\nlast\n")?;
    println!(
        "| Input | Command | Seconds | At ten times | Ratio | Peak MB | At ten times | Ratio |"
    );
    println!("|{}", " --- |".repeat(8));
    for shape in shapes {
        let costs = |size: usize| -> Result<Vec<Option<Cost>>> {
            let input = folder.join("input");
            fs::write(&input, (shape.generate)(size))?;
            COMMANDS
                .iter()
                .map(|command| run(command, &input, folder).context(shape.name))
                .collect()
        };
        let (small, large) = (costs(shape.size / 40)?, costs(shape.size / 4)?);
        for (command, (small, large)) in COMMANDS.iter().zip(small.into_iter().zip(large)) {
            let Some((small, large)) = small.zip(large) else {
                continue;
            };
            print!("| {} | `{}` ", shape.name, command.replace("DIR/", ""));
            print!(
                "| {:.3} | {:.3} | {:.1} ",
                small.seconds,
                large.seconds,
                large.seconds / small.seconds
            );
            println!(
                "| {:.0} | {:.0} | {:.1} |",
                small.megabytes,
                large.megabytes,
                large.megabytes / small.megabytes
            );
        }
    }
    Ok(())
}
