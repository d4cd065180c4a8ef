//! A real compiler's own rewrites. The judge is the slow way: stopping the compiler at every count in turn.

mod llvm;
mod mlir;
mod others;
mod saved;

use super::{NEVER, Project};
use irstep::compilers::rewrites::{Rewrites, Veto, Vetoes};
use irstep::compilers::{Compilation, Job};
use irstep::dialects;
use irstep::diff::fingerprint;
use irstep::ir::{Origin, print};
use irstep::logs::Log;
use irstep::timeline::{At, Timeline};
use std::process::Command;

const SCORE: &str = include_str!("../samples/score.c");

/// One function's log, and the way to its rewrites.
struct Zoomed {
    compilation: Compilation,
    function: String,
    log: Log,
    rewrites: Rewrites,
}

impl Zoomed {
    fn new(compilation: Compilation, function: &str) -> Zoomed {
        let picked = compilation.pick_function(function).unwrap();
        Zoomed {
            log: compilation.dump(Some(picked), &NEVER).unwrap().log,
            rewrites: Rewrites::new(&compilation, Some(picked)),
            function: picked.name.clone(),
            compilation,
        }
    }

    fn timeline(&mut self) -> &mut dyn Timeline {
        &mut self.log
    }

    /// Searches the first run of a pass that changes the function.
    fn search(&mut self, pass: &str) -> usize {
        let found = (1..self.log.pass_run_count()).find(|&index| {
            let heading = self.log.pass_run(index);
            heading.pass.contains(pass)
                && heading.function == self.function
                && self.timeline().steps_in(index) > 0
        });
        let pass_run = found.unwrap_or_else(|| panic!("{pass} changes nothing"));
        self.rewrites
            .finish(&mut self.log, pass_run, &NEVER)
            .unwrap();
        pass_run
    }

    /// The rule of each step of a pass run, and the code after it. All must be the compiler's own.
    fn steps(&mut self, pass_run: usize) -> Vec<(String, String)> {
        assert_eq!(self.rewrites.why_inferred(pass_run), None);
        let count = self.timeline().steps_in(pass_run);
        let step = |step| {
            let (trace, number) = self.timeline().locate(At { pass_run, step });
            assert_eq!(trace.journal().steps()[number - 1].origin, Origin::Compiler);
            let (rule, dialect) = (trace.rule_name(number).to_owned(), trace.dialect());
            let ir = trace.seek(number);
            (rule, print(dialect, ir, ir.root()))
        };
        (1..=count).map(step).collect()
    }

    fn vetoed(&self, veto: Veto) -> Zoomed {
        let mut vetoes: Vetoes = self.compilation.vetoes().clone();
        assert_eq!(vetoes.add(veto), []);
        let vetoes = serde_json::from_str(&serde_json::to_string(&vetoes).unwrap()).unwrap();
        Zoomed::new(self.compilation.with_vetoes(vetoes), &self.function)
    }

    /// The whole module after a step.
    fn module(&mut self, pass_run: usize, step: usize) -> String {
        self.rewrites
            .module(&mut self.log, At { pass_run, step }, &NEVER)
            .unwrap()
    }

    /// The narrowest veto of a step, or of the pass run at step 0.
    fn veto(&self, pass_run: usize, step: usize) -> Veto {
        self.rewrites
            .veto_step(&self.log, At { pass_run, step }, &NEVER)
            .unwrap()
    }

    fn final_code(&self) -> String {
        let run = self.compilation.run(0, &Job::default(), &NEVER).unwrap();
        std::fs::read_to_string(&run.product).unwrap()
    }
}

/// What a command prints, which must succeed.
fn run(project: &Project, line: &str) -> String {
    let output = Command::new("sh")
        .args(["-c", line])
        .current_dir(project.path())
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "{line}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

fn meaning(dialect: &str, text: &str) -> u64 {
    let dialect = dialects::all().find(|it| it.name() == dialect).unwrap();
    let ir = dialect.parse(text).unwrap();
    fingerprint(dialect, &ir, ir.root())
}

/// The lines from the first that holds `start` to the closing brace below it.
fn function(text: &str, start: &str) -> String {
    let lines: Vec<&str> = text
        .lines()
        .skip_while(|line| !line.contains(start))
        .collect();
    let closing = format!(
        "{}}}",
        &lines[0][..lines[0].len() - lines[0].trim_start().len()]
    );
    let end = lines
        .iter()
        .position(|line| line.starts_with(&closing))
        .unwrap();
    lines[..=end].join("\n") + "\n"
}

/// The meanings of the states that differ from the one before.
fn changes(dialect: &str, start: &str, states: impl Iterator<Item = String>) -> Vec<u64> {
    let mut meanings: Vec<u64> = states
        .map(|text| meaning(dialect, &function(&text, start)))
        .collect();
    meanings.dedup();
    meanings.split_off(1)
}

fn meanings(dialect: &str, start: &str, steps: &[(String, String)]) -> Vec<u64> {
    steps
        .iter()
        .map(|(_, text)| meaning(dialect, &function(text, start)))
        .collect()
}

fn score_before_instcombine() -> Project {
    let project = Project::new(&[("score.c", SCORE)]);
    run(
        &project,
        "clang-22 -O2 -Xclang -disable-llvm-passes -fno-discard-value-names -S -emit-llvm score.c -o - \
         | opt-22 -passes=sroa,simplifycfg | llvm-extract-22 -S -func=score -o score.ll",
    );
    project
}
