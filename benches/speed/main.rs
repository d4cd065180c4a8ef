//! Times irstep as users meet it, and prints Markdown tables.
//!
//! ```sh
//! cargo bench -- FILE...     # the library and the debugger on these files
//! cargo bench                # the same on generated inputs
//! cargo bench -- scaling     # every command at a size and at ten times that size; it needs GNU time
//! ```
//!
//! Any other word keeps only the generated inputs whose names contain it.

mod scaling;
mod shapes;

use anyhow::Result;
use irstep::session::Input;
use irstep::session::Request;
use irstep::tui::{Debugger, Look};
use ratatui::backend::CrosstermBackend;
use ratatui::layout::Rect;
use ratatui::{Terminal, TerminalOptions, Viewport};
use std::path::{Path, PathBuf};
use std::time::Instant;
use std::{env, fs, io};

const SCREEN: Rect = Rect::new(0, 0, 200, 60);
/// The passes are run this often, and the median counts.
const RUNS: usize = 5;
/// The keys that neither step nor scroll, and do not search the timeline.
const OTHER_KEYS: [&str; 11] = [
    "help",
    "break",
    "function",
    "why",
    "explain",
    "find",
    "next-use",
    "next-change",
    "open",
    "copy",
    "next-function",
];

fn main() -> Result<()> {
    let words: Vec<String> = env::args()
        .skip(1)
        .filter(|word| word != "--bench")
        .collect();
    let (files, mut words): (Vec<String>, Vec<String>) = words
        .into_iter()
        .partition(|word| Path::new(word).is_file());
    let is_scaling = words.extract_if(.., |word| word == "scaling").count() > 0;
    let shapes = shapes::SHAPES
        .iter()
        .filter(|shape| files.is_empty() && words.iter().all(|word| shape.name.contains(word)));
    let folder = tempfile::tempdir()?;
    if is_scaling {
        return scaling::measure(shapes, folder.path());
    }
    let mut inputs: Vec<(String, PathBuf)> = files
        .iter()
        .map(|file| {
            (
                file.rsplit('/').next().unwrap_or(file).to_owned(),
                file.into(),
            )
        })
        .collect();
    for shape in shapes {
        let path = folder.path().join(inputs.len().to_string());
        fs::write(&path, (shape.generate)(shape.size))?;
        inputs.push((shape.name.to_owned(), path));
    }
    println!(
        "| Input | Load, ms | Pass | Steps | Pass, ms | Journal, bytes a step |\n| --- | --- | --- | --- | --- | --- |"
    );
    inputs
        .iter()
        .try_for_each(|(name, path)| passes(name, path))?;
    println!(
        "\n| Input | Open | Key, median | Key, 99% | Slowest mode | Slowest other key | Jump | Continue | Search | History | Combined diff |"
    );
    println!("|{}", " --- |".repeat(11));
    inputs
        .iter()
        .try_for_each(|(name, path)| debugger(name, path))
}

/// The result of some work, and its milliseconds.
fn timed<T>(work: impl FnOnce() -> Result<T>) -> Result<(T, f64)> {
    let start = Instant::now();
    Ok((work()?, start.elapsed().as_secs_f64() * 1e3))
}

fn percentile(samples: &mut [f64], percent: usize) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[(samples.len() * percent / 100).min(samples.len() - 1)]
}

fn passes(name: &str, path: &Path) -> Result<()> {
    let Input::Ir(source) = Input::open(path)? else {
        return Ok(());
    };
    let request = Request::default();
    let (input, load) = timed(|| request.read(&source))?;
    let run = |_| request.run(input.restart(), &Default::default());
    let traces = (0..RUNS).map(run).collect::<Result<Vec<_>>>()?;
    let bytes = traces[0].journal().bytes() / traces[0].len().max(1);
    for (index, run) in traces[0].runs().iter().enumerate() {
        let mut times: Vec<f64> = traces
            .iter()
            .map(|trace| trace.runs()[index].time.as_secs_f64() * 1e3)
            .collect();
        let sections = traces[0]
            .journal()
            .sections()
            .iter()
            .filter(|section| section.run == index + 1);
        let steps: usize = sections.map(|section| section.steps.len()).sum();
        let [name, load, bytes] = [name.to_owned(), format!("{load:.0}"), bytes.to_string()]
            .map(|cell| if index == 0 { cell } else { String::new() });
        let stopped = if run.stop.is_some() { ", stopped" } else { "" };
        println!(
            "| {name} | {load} | {} | {steps}{stopped} | {:.1} | {bytes} |",
            run.planned,
            percentile(&mut times, 50)
        );
    }
    Ok(())
}

/// A debugger on a terminal that takes the escapes and throws them away.
struct Session {
    debugger: Debugger,
    terminal: Terminal<CrosstermBackend<io::Sink>>,
}

impl Session {
    /// The milliseconds from a command to its finished frame. One that has nothing to do here counts all the same.
    fn key(&mut self, command: &str) -> Result<f64> {
        let work = || {
            self.debugger
                .command(command)
                .unwrap_or_else(|error| self.debugger.complain(&error));
            let picture = self.debugger.frame();
            self.terminal.draw(|frame| *frame.buffer_mut() = picture)?;
            Ok(())
        };
        Ok(timed(work)?.1)
    }

    fn keys(&mut self, commands: &[&str]) -> Result<Vec<f64>> {
        commands.iter().map(|command| self.key(command)).collect()
    }

    fn slowest(&mut self, commands: &[&str]) -> Result<f64> {
        Ok(percentile(&mut self.keys(commands)?, 100))
    }
}

fn debugger(name: &str, path: &Path) -> Result<()> {
    let look = Look::sized(SCREEN.width, SCREEN.height);
    let (debugger, open) = timed(|| {
        let mut debugger = Debugger::open_input(
            Input::open(path)?,
            None,
            Request::default(),
            look,
            Default::default(),
        )?;
        debugger.frame();
        Ok(debugger)
    })?;
    let terminal = Terminal::with_options(
        CrosstermBackend::new(io::sink()),
        TerminalOptions {
            viewport: Viewport::Fixed(SCREEN),
        },
    )?;
    let mut session = Session { debugger, terminal };
    session.debugger.settle()?;
    let jump = session.slowest(&["last", "first", "last", "first"])?;

    let walk = [
        "step",
        "step",
        "down",
        "step",
        "back",
        "page-down",
        "step",
        "next-name",
        "page-up",
        "step",
    ]
    .repeat(6);
    let modes = [
        ("inline", "layout inline"),
        ("split", "layout split"),
        ("plain", "layout plain"),
        ("details", "details"),
        ("dominance", "dominance"),
    ];
    let (mut all, mut worst) = (Vec::new(), (0.0, ""));
    for (mode, command) in modes {
        session.keys(&["layout inline", "first", command])?;
        let mut times = Vec::new();
        for stride in ["step 0", "step 1000", "step 5000", "step 40000"] {
            session.key(stride)?;
            times.extend(session.keys(&walk)?);
            session.key("back 40")?;
        }
        let slow = percentile(&mut times, 99);
        worst = if slow > worst.0 { (slow, mode) } else { worst };
        all.extend(times);
    }
    session.keys(&[
        "dominance",
        "details",
        "close",
        "first",
        "step 2000",
        "down",
        "down",
    ])?;
    let mut other = (0.0, "");
    for key in OTHER_KEYS {
        // The first use of a key may fill a cache, which a jump's target covers.
        session.keys(&[key, "close", "goto 2000", "down", "down"])?;
        let time = session.key(key)?;
        other = if time > other.0 { (time, key) } else { other };
        session.keys(&["close", "goto 2000", "down", "down"])?;
    }
    let history = session.slowest(&["history", "close"])?;
    // The breakpoint lies at the far end, and nothing meets it on the way there.
    session.keys(&["last", "close", "break selection", "first"])?;
    let resume = session.slowest(&["continue", "reverse"])?;
    session.keys(&["delete", "first", "break appears \"nowhere\""])?;
    let search = session.slowest(&["continue"])?;
    session.keys(&["first", "mark"])?;
    let combined = session.slowest(&["last"])?;
    let [median, slow] = [50, 99].map(|percent| percentile(&mut all, percent));
    println!(
        "| {name} | {open:.0} | {median:.1} | {slow:.1} | {:.1} ({}) | {:.1} ({}) | {jump:.0} | {resume:.0} | {search:.0} | {history:.0} | {combined:.0} |",
        worst.0, worst.1, other.0, other.1
    );
    Ok(())
}
