//! `irstep stats`

use super::log::Rendering;
use super::shared::Context;
use super::subject::Subject;
use crate::analysis::{Counts, Profile, Tally, profile, tally_passes};
use crate::report::{Format, Report};
use crate::session::{Input, Session, require_valid};
use crate::text::Source;
use crate::text::words::count;
use crate::timeline::{Timeline, Trace};
use crate::view::{Class, Line};
use anyhow::Result;
use serde::Serialize;
use std::collections::BTreeMap;
use std::io;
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
struct Stats<Pass> {
    dialect: &'static str,
    functions: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    steps: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    dumps: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    notices: Option<usize>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    compilations: Vec<String>,
    seconds: Seconds,
    passes: Vec<Pass>,
}

#[derive(Default, Serialize)]
struct Seconds {
    load: f64,
    passes: f64,
}

/// One run of one of irstep's passes, or the input, with the size of the code after it.
#[derive(Default, Serialize)]
struct OwnPass<'a> {
    pass: &'a str,
    steps: u64,
    seconds: f64,
    rules: BTreeMap<&'static str, u64>,
    declined: BTreeMap<&'static str, u64>,
    nodes: usize,
    statements: usize,
    #[serde(flatten)]
    measures: BTreeMap<&'static str, u64>,
}

impl<'a> From<&'a Profile> for OwnPass<'a> {
    fn from(profile: &'a Profile) -> OwnPass<'a> {
        let by_name = |counts: &Counts| counts.iter().copied().collect();
        OwnPass {
            pass: &profile.pass,
            steps: sum(&profile.rules),
            seconds: profile.time.as_secs_f64(),
            rules: by_name(&profile.rules),
            declined: by_name(&profile.declined),
            nodes: profile.size.nodes,
            statements: profile.size.statements,
            measures: by_name(&profile.size.measures),
        }
    }
}

impl Args {
    pub fn run(self, context: &Context) -> Result<ExitCode> {
        let (start, input) = (Instant::now(), self.subject.input(context)?);
        let format = if self.format == "json" {
            Format::Json
        } else {
            Format::Text
        };
        let mut report = Rendering {
            format: Some(format),
            details: false,
        }
        .report(context, "stats")?;
        let timeline: Box<dyn Timeline> = match input {
            Input::Ir(source) => Box::new(self.of_program(context, &source, start, &mut report)?),
            input => {
                let mut session = self.subject.session_of(input, context)?;
                self.of_log(&mut session, start, &mut report)?;
                session.timeline
            }
        };
        report.finish()?;
        Ok(context.verdict(&*timeline))
    }

    fn of_program(
        &self,
        context: &Context,
        source: &Source,
        start: Instant,
        report: &mut Report,
    ) -> Result<Trace> {
        let request = self.subject.passes.request(context)?;
        let input = request.read(source)?;
        require_valid(source, &input)?;
        let (load, dialect) = (start.elapsed().as_secs_f64(), input.dialect());
        let function = self.subject.passes.function_in(dialect, input.ir())?;
        let functions = dialect.named_functions(input.ir()).into_iter();
        let functions =
            functions.filter(|&(node, _)| function.is_none_or(|function| function == node));

        let mut trace = request.run(input, &AtomicBool::new(false))?;
        let profiles = profile(&mut trace, function);
        let passes: Vec<OwnPass> = profiles.iter().map(OwnPass::from).collect();
        let stats = Stats {
            dialect: dialect.name(),
            functions: functions.map(|(_, name)| name).collect(),
            steps: Some(passes.iter().map(|pass| pass.steps as usize).sum()),
            seconds: Seconds {
                load,
                passes: passes.iter().map(|pass| pass.seconds).sum(),
            },
            passes,
            ..Stats::default()
        };
        stats.write(report)?;
        let counted = dialect.searches().iter().filter(|it| it.is_counted);
        write_profiles(
            report,
            &Vec::from_iter(counted.map(|it| it.name)),
            &profiles,
        )?;
        Ok(trace)
    }

    /// Counts what a log or a transcript holds, without inferring any step.
    fn of_log(&self, session: &mut Session, start: Instant, report: &mut Report) -> Result<()> {
        let summary = session.summary();
        let timeline = session.timeline();
        let function = self.subject.passes.function_of(&mut *timeline)?;
        let mut stats = Stats {
            passes: tally_passes(timeline, function.as_deref()),
            ..Stats::default()
        };
        if let Some(summary) = summary {
            (stats.dialect, stats.functions) = (summary.dialect, summary.functions);
            stats.compilations = summary.compilations;
            (stats.dumps, stats.notices) = (Some(summary.dumps), Some(summary.notices));
        } else {
            let last = timeline.last();
            stats.steps = timeline.number(last);
            let trace = timeline.open(0).0;
            let (dialect, ir) = (trace.dialect(), trace.seek(0));
            stats.dialect = dialect.name();
            stats.functions = dialect
                .named_functions(ir)
                .into_iter()
                .map(|(_, name)| name)
                .collect();
        }
        stats.functions = function.map_or(stats.functions, |function| vec![function]);
        stats.seconds.load = start.elapsed().as_secs_f64();
        stats.write(report)?;
        Ok(write_tallies(report, &stats.passes)?)
    }
}

impl<Pass: Serialize> Stats<Pass> {
    /// All of it as JSON, or its first line as text.
    fn write(&self, report: &mut Report) -> io::Result<()> {
        let functions = count(self.functions.len(), "function");
        let size = self.dumps.map_or_else(
            || count(self.steps.unwrap_or(0), "step"),
            |dumps| count(dumps, "dump"),
        );
        let summary = format!(
            ", {functions}, {size}; read in {:.1} ms",
            self.seconds.load * 1e3
        );
        report.paragraph(&Line::of(Class::Strong, self.dialect).and(Class::Plain, &summary))?;
        if self.compilations.len() > 1 {
            let list = format!(
                "{} compilations: {}",
                self.compilations.len(),
                self.compilations.join(", ")
            );
            report.paragraph(&Line::of(Class::Plain, &list))?;
        }
        report.json(self)
    }
}

fn write_profiles(report: &mut Report, measures: &[&str], profiles: &[Profile]) -> io::Result<()> {
    let overview = |profile: &Profile| {
        let numbers = [
            sum(&profile.rules),
            sum(&profile.declined),
            profile.size.statements as u64,
        ];
        let numbers = numbers
            .into_iter()
            .chain(profile.size.measures.iter().map(|&(_, number)| number));
        let mut cells = row(Class::Strong, &profile.pass, numbers);
        cells.push(Line::of(
            Class::Plain,
            &format!("{:.1}", profile.time.as_secs_f64() * 1e3),
        ));
        cells
    };
    let header = [
        &["pass", "steps", "declined", "statements"],
        measures,
        &["ms"],
    ]
    .concat();
    report.table(&header, &profiles.iter().map(overview).collect::<Vec<_>>())?;
    for profile in profiles
        .iter()
        .filter(|profile| !profile.rules.is_empty() || !profile.declined.is_empty())
    {
        let applied = profile
            .rules
            .iter()
            .map(|&(rule, times)| row(Class::Function, rule, [times]));
        let declined = profile.declined.iter();
        let declined =
            declined.map(|&(rule, times)| row(Class::Faint, &format!("declined: {rule}"), [times]));
        report.table(
            &[&profile.pass, "times"],
            &applied.chain(declined).collect::<Vec<_>>(),
        )?;
    }
    Ok(())
}

fn write_tallies(report: &mut Report, tallies: &[Tally]) -> io::Result<()> {
    let (listed, rest) = tallies.split_at(tallies.len().min(LISTED_PASSES));
    let rows = listed
        .iter()
        .map(|tally| row(Class::Strong, &tally.pass, [tally.runs, tally.changed]));
    report.table(
        &["pass", "runs", "functions whose text changed"],
        &rows.collect::<Vec<_>>(),
    )?;
    if !rest.is_empty() {
        report.aside(&format!(
            "--format json lists {}.",
            count(rest.len(), "more pass")
        ))?;
    }
    Ok(())
}

fn row(class: Class, name: &str, numbers: impl IntoIterator<Item = u64>) -> Vec<Line> {
    let numbers = numbers
        .into_iter()
        .map(|number| Line::of(Class::Plain, &number.to_string()));
    std::iter::once(Line::of(class, name))
        .chain(numbers)
        .collect()
}

fn sum(counts: &Counts) -> u64 {
    counts.iter().map(|(_, number)| number).sum()
}
