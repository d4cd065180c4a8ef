//! `irstep stats`

use super::log::Rendering;
use super::shared::{Context, Subject};
use crate::input::{Input, Source};
use crate::inquiry::{Counts, Profile, profile};
use crate::report::{Format, Report};
use crate::timeline::{Timeline, require_valid};
use crate::view::{Class, Line};
use crate::words::count;
use anyhow::Result;
use serde::Serialize;
use std::collections::BTreeMap;
use std::process::ExitCode;
use std::sync::atomic::AtomicBool;
use std::time::Instant;

/// How many passes of a log the text form lists.
const LISTED_PASSES: usize = 25;

/// Print the steps, rules, size and time of each pass
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    subject: Subject,
    /// The form of the output
    #[arg(long, default_value = "text", value_parser = ["text", "json"])]
    format: String,
}

#[derive(Default, Serialize)]
struct Stats {
    dialect: &'static str,
    functions: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    steps: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    dumps: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    notices: Option<usize>,
    seconds: Seconds,
    passes: Vec<PassStats>,
}

#[derive(Default, Serialize)]
struct Seconds {
    load: f64,
    passes: f64,
}

#[derive(Serialize)]
#[serde(untagged)]
enum PassStats {
    /// One run of one of irstep's passes, or the input, with the size of the code after it.
    Own {
        pass: String,
        steps: u64,
        seconds: f64,
        rules: BTreeMap<&'static str, u64>,
        declined: BTreeMap<&'static str, u64>,
        nodes: usize,
        statements: usize,
        #[serde(flatten)]
        measures: BTreeMap<&'static str, u64>,
    },
    /// All runs of a log's pass, and on how many functions the text then differs.
    Logged { pass: String, runs: usize, changed: usize },
}

fn total(counts: &Counts) -> u64 {
    counts.iter().map(|(_, number)| number).sum()
}

fn cells(texts: impl IntoIterator<Item = String>) -> Vec<Line> {
    texts
        .into_iter()
        .enumerate()
        .map(|(column, text)| Line::of(if column == 0 { Class::Strong } else { Class::Plain }, &text))
        .collect()
}

impl Args {
    pub fn run(self, context: &Context) -> Result<ExitCode> {
        let (start, input) = (Instant::now(), self.subject.input()?);
        let format = if self.format == "json" { Format::Json } else { Format::Text };
        let mut report = Rendering { format: Some(format), details: false }.report(context, "stats")?;
        let timeline = match input {
            Input::Ir(source) => self.of_program(context, &source, start, &mut report)?,
            input => {
                let mut timeline = self.subject.timeline_of(input, context)?;
                self.of_log(&mut *timeline, start, &mut report)?;
                timeline
            }
        };
        report.finish()?;
        context.verdict(&*timeline)
    }

    fn of_program(
        &self,
        context: &Context,
        source: &Source,
        start: Instant,
        report: &mut Report,
    ) -> Result<Box<dyn Timeline>> {
        let request = self.subject.passes.request(context);
        let trace = request.read(source)?;
        require_valid(source, &trace)?;
        let (load, dialect) = (start.elapsed().as_secs_f64(), trace.dialect());
        let function = self.subject.passes.function_in(dialect, trace.ir())?;
        let functions = function.map_or_else(|| dialect.functions(trace.ir()), |function| vec![function]);
        let functions: Vec<String> =
            functions.into_iter().map(|function| dialect.function_name(trace.ir(), function)).collect();
        let mut trace = request.run(trace, &AtomicBool::new(false))?;
        let profiles = profile(&mut trace, function);
        let steps = profiles.iter().map(|profile| total(&profile.rules) as usize).sum();
        let seconds = Seconds { load, passes: profiles.iter().map(|profile| profile.time.as_secs_f64()).sum() };

        let summary =
            format!(", {}, {}; read in {:.1} ms", count(functions.len(), "function"), count(steps, "step"), load * 1e3);
        report.paragraph(&Line::of(Class::Strong, dialect.name()).and(Class::Plain, &summary))?;
        let row = |profile: &Profile| {
            let numbers = [total(&profile.rules), total(&profile.declined), profile.size.statements as u64];
            let numbers = numbers.into_iter().chain(profile.size.measures.iter().map(|&(_, number)| number));
            let time = format!("{:.1}", profile.time.as_secs_f64() * 1e3);
            cells(std::iter::once(profile.pass.clone()).chain(numbers.map(|number| number.to_string())).chain([time]))
        };
        let header = [&["pass", "steps", "declined", "statements"], dialect.measures(), &["ms"]].concat();
        report.table(&header, &profiles.iter().map(row).collect::<Vec<_>>())?;
        for profile in profiles.iter().filter(|profile| !profile.rules.is_empty() || !profile.declined.is_empty()) {
            let applied = profile.rules.iter().map(|&(rule, number)| (Line::of(Class::Function, rule), number));
            let declined = profile
                .declined
                .iter()
                .map(|&(rule, number)| (Line::of(Class::Faint, &format!("declined: {rule}")), number));
            let rows =
                applied.chain(declined).map(|(rule, number)| vec![rule, Line::of(Class::Plain, &number.to_string())]);
            report.table(&[&profile.pass, "times"], &rows.collect::<Vec<_>>())?;
        }

        let own = |profile: Profile| PassStats::Own {
            pass: profile.pass,
            steps: total(&profile.rules),
            seconds: profile.time.as_secs_f64(),
            rules: profile.rules.into_iter().collect(),
            declined: profile.declined.into_iter().collect(),
            nodes: profile.size.nodes,
            statements: profile.size.statements,
            measures: profile.size.measures.into_iter().collect(),
        };
        let passes = profiles.into_iter().map(own).collect();
        report.json(&Stats {
            dialect: dialect.name(),
            functions,
            steps: Some(steps),
            seconds,
            passes,
            ..Stats::default()
        })?;
        Ok(Box::new(trace))
    }

    /// Counts what a log or a transcript holds, without inferring any step.
    fn of_log(&self, timeline: &mut dyn Timeline, start: Instant, report: &mut Report) -> Result<()> {
        let function = self.subject.passes.function.as_ref().map(|part| timeline.pick_function(part)).transpose()?;
        let mut stats = match timeline.census() {
            Some(census) => Stats {
                dialect: census.dialect,
                functions: census.functions,
                dumps: Some(census.dumps),
                notices: Some(census.notices),
                ..Stats::default()
            },
            None => {
                let last = timeline.last();
                let steps = timeline.number(last);
                let trace = timeline.open(0).0;
                let (dialect, ir) = (trace.dialect(), trace.seek(0));
                let functions =
                    dialect.functions(ir).into_iter().map(|function| dialect.function_name(ir, function)).collect();
                Stats { dialect: dialect.name(), functions, steps, ..Stats::default() }
            }
        };
        let mut tallies: BTreeMap<&str, (usize, usize, usize)> = BTreeMap::new();
        for chapter in (1..timeline.chapter_count()).map(|chapter| timeline.chapter(chapter)) {
            if chapter.pass != "input" && function.as_ref().is_none_or(|function| function == chapter.function) {
                let (last_run, runs, changed) = tallies.entry(chapter.pass).or_default();
                *runs += usize::from(std::mem::replace(last_run, chapter.run) != chapter.run);
                *changed += usize::from(chapter.steps != Some(0));
            }
        }
        let mut tallies: Vec<(&str, usize, usize)> =
            tallies.into_iter().map(|(pass, (_, runs, changed))| (pass, runs, changed)).collect();
        tallies.sort_by_key(|&(_, _, changed)| std::cmp::Reverse(changed));
        stats.seconds.load = start.elapsed().as_secs_f64();

        let size = stats.dumps.map_or_else(|| count(stats.steps.unwrap_or(0), "step"), |dumps| count(dumps, "dump"));
        let summary = format!(
            ", {}, {size}; read in {:.1} ms",
            count(stats.functions.len(), "function"),
            stats.seconds.load * 1e3
        );
        report.paragraph(&Line::of(Class::Strong, stats.dialect).and(Class::Plain, &summary))?;
        let rows = tallies
            .iter()
            .take(LISTED_PASSES)
            .map(|(pass, runs, changed)| cells([pass.to_string(), runs.to_string(), changed.to_string()]));
        report.table(&["pass", "runs", "functions whose text changed"], &rows.collect::<Vec<_>>())?;
        if tallies.len() > LISTED_PASSES {
            report.aside(&format!("--format json lists {}.", count(tallies.len() - LISTED_PASSES, "more pass")))?;
        }
        stats.passes = tallies
            .into_iter()
            .map(|(pass, runs, changed)| PassStats::Logged { pass: pass.to_owned(), runs, changed })
            .collect();
        Ok(report.json(&stats)?)
    }
}
