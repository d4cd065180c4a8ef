//! The whole module at a moment of a pass run, in a form that `opt` or `llc` reads.

use super::{Located, is_banner, legacy_name};
use crate::compilers::Flags;
use crate::compilers::rewrites::target::{Moment, Target};
use crate::compilers::rewrites::{first_line, sections};
use anyhow::{Context, Result, ensure};
use std::sync::atomic::AtomicBool;

pub(in crate::compilers::rewrites) fn module(
    target: &Target,
    moment: Moment,
    cancel: &AtomicBool,
) -> Result<String> {
    if target.is_machine_code() {
        machine_module(target, moment, cancel)
    } else {
        Located::new(target, cancel)?.module(moment, Vec::new(), cancel)
    }
}

impl Located {
    /// The module of LLVM IR at a moment. `options` are those for printing it.
    pub(super) fn module(
        &self,
        moment: Moment,
        mut options: Vec<String>,
        cancel: &AtomicBool,
    ) -> Result<String> {
        let (target, when) = (&self.target, moment.side());
        options.push("-print-module-scope".to_owned());
        if let Moment::Stopped(count) = moment {
            options.extend(self.stop_options(&self.candidates(cancel)?[count..]));
        }
        let (mut index, mut name) = (0, String::new());
        if let Some(number) = self.run().print_number {
            options.push(format!("-print-{when}-pass-number={number}"));
        } else {
            // Older versions do not say what the options call a pass of the new manager.
            options.push(match legacy_name(&target.pass) {
                Some(pass) => format!("-print-{when}={pass}"),
                None => format!("-print-{when}-all"),
            });
            options.push(format!("-filter-print-funcs={}", target.symbol));
            (index, name) = (self.occurrence(), format!(" {} ", target.pass));
        }
        let output = self.stderr(options, cancel)?;
        let dumps = sections(&output, is_banner).into_iter();
        let mut own = dumps.filter(|dump| first_line(dump).contains(&name));
        (own.nth(index).map(module_in))
            .filter(|module| module.contains("; ModuleID"))
            .with_context(|| format!("LLVM printed no module {when} {}", target.pass))
    }
}

/// Only a compile that ends at a pass writes machine IR that can be read again.
fn machine_module(target: &Target, moment: Moment, cancel: &AtomicBool) -> Result<String> {
    // All functions then end there, so the later passes on earlier functions drop out of every count.
    ensure!(
        !target.compilation().vetoes().has_counted(),
        "LLVM cannot keep the veto of one rewrite or pass run while it writes machine IR"
    );
    let pass = legacy_name(&target.pass)
        .with_context(|| format!("LLVM has no option that ends a compile at {}", target.pass))?;
    let mut passes = vec![format!(
        "-stop-{}={pass},{}",
        moment.side(),
        target.occurrence()
    )];
    if let Moment::Stopped(count) = moment {
        let located = Located::new(target, cancel)?;
        let options = [passes.clone(), located.watch_options(&[])?].concat();
        let output = target.stderr(options, cancel)?;
        let (candidates, _) = super::read_stop(&output, located.occurrence(), target)?;
        located.require_same_route(&candidates)?;
        passes.extend(located.stop_options(&candidates[count..]));
    }
    let flags = Flags {
        passes,
        ..Flags::default()
    };
    let module = target.product(flags, cancel)?;
    ensure!(
        module.starts_with("---"),
        "this compiler does not write machine IR"
    );
    Ok(module)
}

/// The module under a banner, without what the compiler says afterwards.
fn module_in(dump: &str) -> String {
    const STARTS: [&str; 8] = [
        "define ",
        "declare ",
        "attributes ",
        "source_filename",
        "target ",
        "module asm",
        "uselistorder",
        "}",
    ];
    let mut is_in_function = false;
    let is_ir = |line: &&str| {
        is_in_function = (is_in_function || line.starts_with("define ")) && !line.starts_with('}');
        is_in_function
            || line.starts_with([';', '!', '@', '%', '$', '^', '\n'])
            || STARTS.iter().any(|start| line.starts_with(start))
    };
    dump.split_inclusive('\n')
        .skip(1)
        .take_while(is_ir)
        .collect()
}
