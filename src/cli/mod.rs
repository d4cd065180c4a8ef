//! The command line, one file a command.

mod bisect;
mod blame;
mod check;
mod completions;
mod console;
mod debug;
mod diff;
mod dom;
mod eval;
mod explain;
mod export;
mod log;
mod output;
mod review;
mod run;
mod save_test;
mod scripts;
mod shared;
mod signals;
mod stats;
mod subject;

use crate::compilers;
use crate::session::Registry;
use crate::text::words::nearest;
use clap::error::ErrorKind;
use clap::parser::ValueSource;
use clap::{Arg, CommandFactory, FromArgMatches, Parser, Subcommand};
use console::Console;
use shared::Context;
use std::path::Path;
use std::process::ExitCode;

const EXAMPLES: &str = "\
Examples:
  irstep                                         Pick a built-in example
  irstep -- clang -O2 -c x.c                     Step through a real compile
  irstep -f parse -- cargo build --release       The same, for one function of a crate
  irstep x.ll -p instcombine                     Each fold, as LLVM made it
  irstep dump.flambda -p lift-lets               Step through one of irstep's own passes
  irstep blame x.c:12 -- clang -O2 -c x.c        What became of a source line
  irstep bisect --test '{}' -- clang -O2 x.c     The one rewrite that breaks a program
  irstep check f.sil                             Verify and run the IR after every step
  irstep review --old 'clang-19 -O2 -c x.c' --new 'clang-22 -O2 -c x.c'

Exit codes: 0 for success, 1 for a failed check, a trap or a difference, 2 for bad usage or unreadable input.";

/// A terminal debugger for compiler passes: each rewrite on its own, with what moved and why
#[derive(Parser)]
#[command(name = "irstep", version, after_help = EXAMPLES, max_term_width = 120)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    debug: debug::Args,
    #[command(flatten)]
    console: Console,
}

#[derive(Subcommand)]
enum Command {
    Run(run::Args),
    Log(log::Args),
    Stats(stats::Args),
    Check(check::Args),
    Eval(eval::Args),
    Dom(dom::Args),
    Blame(blame::Args),
    Bisect(bisect::Args),
    SaveTest(save_test::Args),
    Diff(diff::Args),
    Review(review::Args),
    Export(export::Args),
    Explain(explain::Args),
    Completions(completions::Args),
    Man(completions::Manual),
}

impl Cli {
    /// The process's arguments. An option of the debugger that stands before a command would have no effect on it.
    fn read() -> Cli {
        let mut command = Cli::command();
        if let Some(message) = mistyped_command(&command) {
            command.error(ErrorKind::InvalidSubcommand, message).exit();
        }
        let matches = command.get_matches_mut();
        let is_given = |argument: &&Arg| {
            !argument.is_global_set()
                && matches.value_source(argument.get_id().as_str())
                    == Some(ValueSource::CommandLine)
        };
        let is_set = |argument: &&Arg| matches.ids().any(|id| id == argument.get_id());
        let stray = command
            .get_arguments()
            .filter(is_set)
            .find(is_given)
            .map(Arg::to_string);
        if let Some((name, stray)) = matches.subcommand_name().zip(stray) {
            command
                .error(
                    ErrorKind::ArgumentConflict,
                    format!("`{stray}` must come after `{name}`"),
                )
                .exit();
        }
        Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit())
    }
}

/// The error for a first argument that is a slip for a command. The debugger would take it for its file.
fn mistyped_command(command: &clap::Command) -> Option<String> {
    let word = std::env::args_os().nth(1)?.into_string().ok()?;
    if !word.chars().all(char::is_alphabetic) || Path::new(&word).exists() {
        return None;
    }
    let meant = nearest(
        &word,
        command.get_subcommands().map(clap::Command::get_name),
    )?;
    (meant != word).then(|| format!("`{word}` is not a command or a file; did you mean `{meant}`?"))
}

/// Runs irstep on the process's arguments. It takes a [`Registry`], or a list of passes that
/// pipelines may name as well as the built-in ones.
pub fn main(registry: impl Into<Registry>) -> ExitCode {
    let registry: &'static Registry = Box::leak(Box::new(registry.into()));
    let cli = Cli::read();
    let is_judging = matches!(
        cli.command,
        Some(Command::Check(_) | Command::Eval(_) | Command::Diff(_) | Command::Review(_))
    );
    let context = Context {
        console: cli.console,
        registry,
        is_judging,
        held: Default::default(),
    };
    signals::install();

    let result = match cli.command {
        None => cli.debug.run(&context),
        Some(Command::Run(args)) => args.run(&context),
        Some(Command::Log(args)) => args.run(&context),
        Some(Command::Stats(args)) => args.run(&context),
        Some(Command::Check(args)) => args.run(&context),
        Some(Command::Eval(args)) => args.run(&context),
        Some(Command::Dom(args)) => args.run(&context),
        Some(Command::Blame(args)) => args.run(&context),
        Some(Command::Bisect(args)) => args.run(&context),
        Some(Command::SaveTest(args)) => args.run(&context),
        Some(Command::Diff(args)) => args.run(&context),
        Some(Command::Review(args)) => args.run(&context),
        Some(Command::Export(args)) => args.run(&context),
        Some(Command::Explain(args)) => args.run(&context),
        Some(Command::Completions(args)) => args.run(&context),
        Some(Command::Man(args)) => args.run(&context),
    };
    compilers::clean_up();
    result.unwrap_or_else(|error| {
        if error
            .chain()
            .filter_map(|cause| cause.downcast_ref())
            .any(output::is_closed_pipe)
        {
            return ExitCode::SUCCESS;
        }
        context.tell(&format!("error: {error:#}"));
        ExitCode::from(2)
    })
}
