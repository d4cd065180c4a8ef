//! How each command's time and memory grow with its input.

use crate::shapes::Shape;
use anyhow::{Context, Result};
use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

/// Each command's arguments, where `IN` is the input and `DIR` a scratch folder.
const COMMANDS: [&str; 11] = [
    "run IN",
    "stats IN",
    "log IN",
    "log IN --format json",
    "log IN --format html",
    "check IN",
    "dom IN --format json",
    "diff IN IN",
    "review IN --against none",
    "IN --script DIR/script --force --record DIR/session.irstep",
    "export DIR/session.irstep --force -o DIR/session.cast",
];
/// A command that takes longer than this many seconds is stopped.
const PATIENCE: &str = "30";

/// A command's seconds and peak megabytes, or none if it does not apply to this input.
fn run(command: &str, input: &Path, folder: &Path) -> Result<Option<(f64, f64)>> {
    let peak = folder.join("peak");
    let path = |word: &str| {
        if word == "IN" { input.display().to_string() } else { word.replace("DIR", &folder.display().to_string()) }
    };
    let mut time = Command::new("time");
    time.args(["--quiet", "--format", "%M", "--output"]).arg(&peak).args([
        "timeout",
        PATIENCE,
        env!("CARGO_BIN_EXE_irstep"),
    ]);
    let start = Instant::now();
    let status = time
        .args(command.split(' ').map(path))
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .status()
        .context("cannot run GNU time")?;
    let (seconds, kilobytes) = (start.elapsed().as_secs_f64(), fs::read_to_string(peak)?.trim().parse::<f64>()?);
    Ok((status.code() != Some(2)).then_some((seconds, kilobytes / 1024.0)))
}

pub fn measure<'a>(shapes: impl Iterator<Item = &'a Shape>, folder: &Path) -> Result<()> {
    fs::write(folder.join("script"), "step 5\nnote here\nlast\n")?;
    println!(
        "| Input | Command | Seconds | At ten times | Ratio | Peak MB | At ten times | Ratio |\n|{}",
        " --- |".repeat(8)
    );
    for shape in shapes {
        let mut results = Vec::new();
        for size in [shape.size / 40, shape.size / 4] {
            let input = folder.join("input");
            fs::write(&input, (shape.generate)(size))?;
            results.push(COMMANDS.iter().map(|command| run(command, &input, folder)).collect::<Result<Vec<_>>>()?);
        }
        for (index, command) in COMMANDS.iter().enumerate() {
            let Some((small, large)) = results[0][index].zip(results[1][index]) else { continue };
            let command = command.replace("DIR/", "");
            print!("| {} | `{command}` | {:.2} | {:.2} | {:.1} ", shape.name, small.0, large.0, large.0 / small.0);
            println!("| {:.0} | {:.0} | {:.1} |", small.1, large.1, large.1 / small.1);
        }
    }
    Ok(())
}
