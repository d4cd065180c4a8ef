//! Finding the `opt`, `llvm-extract` or `llvm-reduce` that reads a compiler's IR.

use crate::compilers::command::sibling_tools;
use crate::compilers::llvm::HELP;
use crate::compilers::rewrites::target::Target;
use crate::compilers::{Cancelled, Invocation, Scratch};
use anyhow::{Context, Result, bail};
use std::sync::atomic::AtomicBool;

/// One of LLVM's tools, of the same major version as the compiler's LLVM. A name says nothing certain of that.
pub(super) fn tool(target: &Target, name: &'static str, cancel: &AtomicBool) -> Result<Invocation> {
    let unit = &target.compilation().units()[target.unit];
    let find = || {
        let mut programs = sibling_tools(unit.command(), name);
        if programs[0] == unit.command().program {
            return Ok(unit.command().with::<&str>([]));
        }
        // The command that asks the compiler's LLVM for its options can ask for its version too.
        let help = unit.help().context("this compiler is not built on LLVM")?;
        let words = help.arguments.iter();
        let ask = help.with(words.map(|word| word.replace(HELP, "--version")));
        let major = major_version(&ask, cancel)?;
        programs.extend([format!("{name}-{major}"), name.to_owned()]);
        for program in programs {
            let tool = Invocation {
                directory: unit.command().directory.clone(),
                ..Invocation::new(program)
            };
            match major_version(&tool.with(["--version"]), cancel) {
                Ok(version) if version == major => return Ok(tool),
                Err(error) if error.is::<Cancelled>() => return Err(error),
                _ => {}
            }
        }
        bail!("cannot find `{name}` of LLVM {major}, beside the compiler or on PATH")
    };
    Ok(Invocation::clone(&*target.compile.tools.get(name, find)?))
}

fn major_version(ask: &Invocation, cancel: &AtomicBool) -> Result<u32> {
    let scratch = Scratch::new()?;
    let said = ask.run(&scratch, cancel)?.stdout_text()?;
    let version = said.split_once("LLVM version ").map(|it| it.1);
    version
        .and_then(|version| version.split('.').next()?.parse().ok())
        .with_context(|| format!("{} does not say which LLVM it has", ask.program))
}
