//! `irstep eval`

use super::shared::{Context, Passes};
use super::subject::file_or_pipe;
use crate::analysis::run;
use crate::ir::{Call, End};
use crate::session::Request;
use crate::text::limits;
use anyhow::{Error, Result, bail};
use std::path::PathBuf;
use std::process::ExitCode;

/// Run the program, after the passes that -p names if any, and print its output and its result
#[derive(clap::Args)]
pub struct Args {
    /// An IR file, or `-` for standard input [default: a pipe]
    file: Option<PathBuf>,
    #[command(flatten)]
    passes: Passes,
    /// Also say what the run cost, such as its allocations, on standard error
    #[arg(long)]
    counts: bool,
    /// How many operations the run may take
    #[arg(long, value_name = "N", default_value_t = limits::FUEL)]
    fuel: u64,
    /// The function's arguments, in the IR's own syntax
    #[arg(value_name = "ARG", allow_negative_numbers = true)]
    args: Vec<String>,
}

impl Args {
    pub fn run(mut self, context: &Context) -> Result<ExitCode> {
        // In `… | irstep eval -f g -- 1`, what stands in the place of FILE is the first argument.
        let after_dashes = std::env::args_os().skip_while(|word| word != "--").nth(1);
        let is_argument = |file: &mut PathBuf| {
            after_dashes.is_some_and(|word| word == *file) && !file.exists() && *file != *"-"
        };
        if let Some(first) = self.file.take_if(is_argument) {
            self.args.insert(0, first.display().to_string());
        }
        let request = self.passes.request(context)?;
        let request = Request {
            pipeline: request.pipeline.or(Some("none".into())),
            ..request
        };
        let trace = request
            .load(&context.open_program(file_or_pipe(self.file.as_deref())?, request.dialect)?)?;
        if trace.stopped().is_some() {
            return Ok(context.verdict(&trace));
        }
        let (dialect, ir) = (trace.dialect(), trace.ir());
        let function = self
            .passes
            .function_in(dialect, ir)?
            .map(|function| dialect.function_name(ir, function));
        let outcome = run(
            dialect,
            ir,
            &Call {
                function,
                args: self.args,
            },
            self.fuel,
        )
        .map_err(Error::msg)?;

        let mut printed = outcome.output;
        printed.extend(outcome.events.iter().map(|event| format!("{event}\n")));
        let result = match &outcome.end {
            End::Value(value) => value,
            End::Trap(_) | End::Fault(_) => "trap",
            End::OutOfFuel | End::Unsupported(_) => "",
        };
        if !result.is_empty() {
            if !printed.is_empty() && !printed.ends_with('\n') {
                printed.push('\n');
            }
            printed.extend([result, "\n"]);
        }
        context.print_code(&printed)?;
        for caveat in &outcome.caveats {
            context.note(caveat);
        }
        if self.counts {
            for (name, number) in &outcome.counts {
                context.tell(&format!("{name}: {number}"));
            }
        }
        match outcome.end {
            End::Value(_) => Ok(ExitCode::SUCCESS),
            End::Trap(_) | End::Fault(_) => {
                context.tell(&format!("the program {}", outcome.end));
                Ok(ExitCode::FAILURE)
            }
            End::OutOfFuel => {
                bail!(
                    "the program has not ended within the fuel limit of {} operations; --fuel raises it",
                    self.fuel
                )
            }
            End::Unsupported(_) => bail!("the program {}", outcome.end),
        }
    }
}
