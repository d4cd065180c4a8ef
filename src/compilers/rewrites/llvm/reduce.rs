//! Making a small test of one step.

use super::shapes::{Signs, growth, shapes};
use super::{Counter, Located, tool};
use crate::compilers::rewrites::lit::{self, Test};
use crate::compilers::rewrites::target::Target;
use crate::compilers::{Cancelled, Invocation, Scratch};
use crate::dialects::llvm::{defined_name, unescape};
use anyhow::{Context, Result, ensure};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::sync::atomic::AtomicBool;

/// The test of a step. `module` is the code before it, `change` the function before and after it, and `dump` the
/// function after the whole pass.
pub(in crate::compilers::rewrites) fn test(
    target: &Target,
    module: &str,
    change: &[String; 2],
    dump: &str,
    cancel: &AtomicBool,
) -> Result<Test> {
    let tools = Tools {
        target,
        opt: tool(target, "opt", cancel)?,
        scratch: Scratch::new()?,
        cancel,
    };
    let input = tools.extract(module)?;
    let (pipeline, output) = tools.choose_pipeline(&input, dump)?;
    let signs = Signs::of(change, [&input, &output]);
    let reduced = match signs.is_empty() {
        true => Err(anyhow::anyhow!(
            "no instruction of the pass's result shows this step"
        )),
        false => tools.reduce(&input, &pipeline, &signs),
    };
    let (input, caveat) = match reduced {
        Ok(reduced) => (reduced, None),
        Err(error) if error.is::<Cancelled>() => return Err(error),
        Err(error) => (input, Some(format!("it is not cut down: {error:#}"))),
    };
    let output = tools.optimise(&input, &pipeline)?;
    let command = format!("opt -S -passes={} %s", shell_words::quote(&pipeline));
    let is_header =
        |line: &&str| line.starts_with("; ModuleID") || line.starts_with("source_filename");
    let input: String = input
        .split_inclusive('\n')
        .filter(|it| !is_header(it))
        .collect();
    Ok(Test {
        text: lit::text(";", &command, &input, &definitions(&output, None)),
        extension: "ll",
        caveat,
    })
}

struct Tools<'a> {
    target: &'a Target,
    opt: Invocation,
    scratch: Scratch,
    cancel: &'a AtomicBool,
}

impl Tools<'_> {
    /// What a tool prints of a module.
    fn filter(&self, tool: Invocation, module: &str) -> Result<String> {
        let file = self.scratch.file("input.ll");
        fs::write(&file, module)?;
        let tool = tool.and(["-S", &file, "-o", "-"]);
        tool.succeed(&self.scratch, self.cancel)?.stdout_text()
    }

    /// The function with what it needs of its module, and no debug information. The inliner needs the callees too.
    fn extract(&self, module: &str) -> Result<String> {
        let callees = self.target.pass.contains("Inliner").then_some("-recursive");
        let extract = (tool(self.target, "llvm-extract", self.cancel)?.and(callees))
            .and(["-keep-const-init", &format!("-func={}", self.target.symbol)]);
        self.filter(
            self.opt.clone().and(["-strip-debug"]),
            &self.filter(extract, module)?,
        )
    }

    fn optimise(&self, module: &str, pipeline: &str) -> Result<String> {
        self.filter(
            self.opt.clone().and([format!("-passes={pipeline}")]),
            module,
        )
    }

    /// The pass with the parameters that bring it nearest to its dump, and what it then gives.
    fn choose_pipeline(&self, input: &str, dump: &str) -> Result<(String, String)> {
        let target = self.target;
        let mut pipelines: Vec<String> = Counter::of_pass(&target.pass).map_or(Vec::new(), |it| {
            it.alone.iter().map(|&it| it.to_owned()).collect()
        });
        if pipelines.is_empty() {
            let located = Located::new(target, self.cancel)?;
            let name = (located.run().gate_name.as_ref())
                .filter(|&name| *name != target.pass)
                .with_context(|| {
                    format!("this compiler does not say what opt calls {}", target.pass)
                })?;
            let list = self.opt.clone().and([
                "-passes=default<O3>",
                "-print-pipeline-passes",
                "-disable-output",
            ]);
            let usual = list.succeed(&self.scratch, self.cancel)?.stdout_text()?;
            let usual = usual
                .split([',', '(', ')'])
                .filter(|it| it.split('<').next() == Some(name));
            pipelines = std::iter::once(name.as_str())
                .chain(usual)
                .map(str::to_owned)
                .collect();
        }
        let wanted = shapes(dump);
        let mut results = Vec::new();
        for pipeline in pipelines {
            let output = self.optimise(input, &pipeline)?;
            if definitions(&output, None) != definitions(input, None) {
                let found = shapes(&definitions(&output, Some(&target.symbol)));
                let distance: isize = growth(&wanted, &found).values().map(|it| it.abs()).sum();
                results.push((distance, pipeline, output));
            }
        }
        let best = results.into_iter().min_by_key(|result| result.0);
        let (_, pipeline, output) = best.with_context(|| {
            format!(
                "{} changes nothing when it runs alone on this function",
                target.pass
            )
        })?;
        Ok((pipeline, output))
    }

    /// The least of `input` on which the pass still shows the signs of the step.
    fn reduce(&self, input: &str, pipeline: &str, signs: &Signs) -> Result<String> {
        let [file, script, reduced] =
            ["whole.ll", "interesting", "reduced.ll"].map(|it| self.scratch.file(it));
        let opt = self.opt.clone().and(["-S", &format!("-passes={pipeline}")]);
        let text = format!("#!/bin/sh\nafter=$({opt} \"$1\") || exit 1\n{signs}");
        fs::write(&file, input)?;
        fs::write(&script, text)?;
        fs::set_permissions(&script, fs::Permissions::from_mode(0o700))?;
        let reduce = tool(self.target, "llvm-reduce", self.cancel)?.and([
            &format!("--test={script}"),
            &file,
            "-o",
            &reduced,
        ]);
        let output = reduce.run(&self.scratch, self.cancel)?;
        ensure!(
            output.status.success(),
            "llvm-reduce failed ({})",
            output.status
        );
        Ok(fs::read_to_string(reduced)?)
    }
}

/// The definitions of a module, or that of one function.
fn definitions(module: &str, symbol: Option<&str>) -> String {
    let mut text = String::new();
    let mut is_inside = false;
    for line in module.lines() {
        let is_wanted = |name| symbol.is_none_or(|symbol| unescape(name) == symbol);
        is_inside |= line.starts_with("define ") && defined_name(line).is_some_and(is_wanted);
        if is_inside {
            is_inside = !line.starts_with('}');
            text.extend([line, if is_inside { "\n" } else { "\n\n" }]);
        }
    }
    text
}
