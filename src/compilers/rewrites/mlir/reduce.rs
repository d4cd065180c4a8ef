//! Making a small test of one step.

use super::{Survey, veto};
use crate::compilers::Scratch;
use crate::compilers::command::base_name;
use crate::compilers::rewrites::lit::{self, Test};
use crate::compilers::rewrites::sections;
use crate::compilers::rewrites::target::Target;
use anyhow::{Result, ensure};
use std::sync::atomic::AtomicBool;

/// The test of a step, given the module before it.
pub(in crate::compilers::rewrites) fn test(
    target: &Target,
    module: &str,
    cancel: &AtomicBool,
) -> Result<Test> {
    let survey = Survey::of(&target.compile, target.unit, cancel)?;
    let name = survey.argument(&target.pass)?;
    let command = target.compilation().units()[target.unit].command();
    let mut flags = command.arguments.clone();
    flags.retain(|it| it.ends_with("-allow-unregistered-dialect"));
    flags.push(
        match veto::mentions(target, name).get(target.occurrence()) {
            Some(options) if !options.is_empty() => format!("--{name}={options}"),
            _ => format!("--{name}"),
        },
    );
    let scratch = Scratch::new()?;
    let run = |flags: &[String], input: &str| {
        let file = scratch.file("input.mlir");
        std::fs::write(&file, input)?;
        let tool = command.with(flags).and([&file]);
        tool.succeed(&scratch, cancel)?.stdout_text()
    };
    let small = extract(module, &target.symbol);
    let idle = run(&flags[..flags.len() - 1], &small).ok();
    // A pass on the module may need the function's callers too.
    let (input, output, caveat) = match run(&flags, &small) {
        Ok(output) if Some(&output) != idle.as_ref() => (&*small, output, None),
        _ => {
            let caveat = "it is not cut down: the pass needs the rest of the module";
            (module, run(&flags, module)?, Some(caveat.to_owned()))
        }
    };
    ensure!(
        output.trim() != input.trim(),
        "{} changes nothing when it runs alone",
        target.pass
    );
    let tool = base_name(&command.program);
    let line = format!("{tool} {} %s", shell_words::join(&flags));
    Ok(Test {
        text: lit::text("//", &line, input, &output),
        extension: "mlir",
        caveat,
    })
}

/// The module without the symbols that one function does not need.
fn extract(module: &str, symbol: &str) -> String {
    let starts_member = |line: &str| {
        let rest = line.strip_prefix("  ");
        line.starts_with('}') || rest.is_some_and(|rest| !rest.starts_with([' ', '}']))
    };
    let members = sections(module, starts_member);
    let head = &module[..module.len() - members.iter().map(|it| it.len()).sum::<usize>()];
    // The function may be in a nested module. Other functions that name it are its callers.
    let is_nested = members.iter().all(|it| defined(it) != Some(symbol));
    let is_root = |member: &&str| match defined(member) {
        Some(name) => name == symbol || (is_nested && symbols(member).any(|it| it == symbol)),
        None => true,
    };
    let mut kept: Vec<bool> = members.iter().map(is_root).collect();
    let mut unread: Vec<&str> = members.iter().copied().filter(is_root).collect();
    while let Some(member) = unread.pop() {
        for name in symbols(member) {
            if let Some(index) = members.iter().position(|it| defined(it) == Some(name))
                && !std::mem::replace(&mut kept[index], true)
            {
                unread.push(members[index]);
            }
        }
    }
    let kept = members.iter().zip(kept).filter(|it| it.1);
    std::iter::once(head).chain(kept.map(|it| *it.0)).collect()
}

/// The symbol that an operation at the top of a module defines.
fn defined(operation: &str) -> Option<&str> {
    symbols(operation.lines().next()?).next()
}

fn symbols(code: &str) -> impl Iterator<Item = &str> {
    let is_end = |c: char| !c.is_alphanumeric() && !"_$.-".contains(c);
    let rests = code.split('@').skip(1);
    rests.filter_map(move |rest| match rest.strip_prefix('"') {
        Some(quoted) => quoted.split('"').next(),
        None => rest.split(is_end).next(),
    })
}
