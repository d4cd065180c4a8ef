//! `irstep completions`, and the manual page, which both come from the command line's definition.

use super::Cli;
use super::shared::Context;
use crate::session::Registry;
use anyhow::Result;
use clap::builder::PossibleValuesParser;
use clap::{Command, CommandFactory};
use clap_complete::Shell;
use std::collections::BTreeSet;
use std::io::Write;
use std::process::ExitCode;

/// Print a shell's completions
#[derive(clap::Args)]
pub struct Args {
    shell: Shell,
}

/// Print the manual page, for `man -l -`
#[derive(clap::Args)]
pub struct Manual {}

impl Args {
    pub fn run(self, context: &Context) -> Result<ExitCode> {
        // The generator panics if it cannot write, so it writes to memory.
        let mut script = Vec::new();
        clap_complete::generate(
            self.shell,
            &mut with_names(Cli::command(), context.registry),
            "irstep",
            &mut script,
        );
        context.print(script)?;
        Ok(ExitCode::SUCCESS)
    }
}

impl Manual {
    pub fn run(self, context: &Context) -> Result<ExitCode> {
        let mut command = Cli::command().disable_help_subcommand(true);
        command.build();
        let mut page = Vec::new();
        clap_mangen::Man::new(command.clone()).render(&mut page)?;
        for subcommand in command.get_subcommands() {
            let (mut section, manual) = (Vec::new(), clap_mangen::Man::new(subcommand.clone()));
            manual.render_synopsis_section(&mut section)?;
            manual.render_description_section(&mut section)?;
            manual.render_options_section(&mut section)?;
            writeln!(
                page,
                ".SH \"IRSTEP {}\"",
                subcommand.get_name().to_uppercase()
            )?;
            page.extend(String::from_utf8(section)?.replace(".SH ", ".SS ").bytes());
        }
        context.print(page)?;
        Ok(ExitCode::SUCCESS)
    }
}

/// Offers the names of passes and rules for the arguments that take them. The commands accept more than these.
fn with_names(command: Command, registry: &Registry) -> Command {
    let catalogue = registry.catalogue();
    let passes = || catalogue.iter().map(|&(pass, _)| pass);
    let names = || passes().map(|pass| pass.name);
    let rules = || passes().flat_map(|pass| pass.rules).map(|rule| rule.name);
    let command = command.mut_args(|argument| {
        let offered: BTreeSet<&str> = match argument
            .get_value_names()
            .and_then(|names| names.first())
            .map(|name| name.as_str())
        {
            Some("PIPELINE") => names().chain(["none"]).collect(),
            Some("DIALECT") => registry
                .dialects
                .iter()
                .map(|dialect| dialect.name())
                .collect(),
            Some("STEP|RULE|PASS") => rules().collect(),
            Some("PASS|RULE") => names().chain(rules()).collect(),
            _ => return argument,
        };
        argument.value_parser(PossibleValuesParser::new(offered))
    });
    command.mut_subcommands(|command| with_names(command, registry))
}
