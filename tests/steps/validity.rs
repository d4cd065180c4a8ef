//! The program is well-formed after each inferred step, in the judgement of the compiler or of irstep's verifier.

use super::{PROGRAMS, each_step, output, run, told};
use irstep::ir::{Stage, print};
use irstep::timeline::Trace;
use std::collections::{BTreeMap, BTreeSet};

/// A function after a step.
struct State {
    pass: String,
    step: String,
    text: String,
}

/// For each pass, how many states were judged and what was wrong with some.
#[derive(Default)]
struct Verdicts(BTreeMap<String, (usize, Vec<String>)>);

impl Verdicts {
    fn add(&mut self, state: &State, complaint: Option<String>) {
        let (judged, complaints) = self.0.entry(state.pass.clone()).or_default();
        *judged += 1;
        complaints.extend(
            complaint.map(|complaint| format!("{}\n{complaint}\n{}", state.step, state.text)),
        );
    }

    /// Judges many states in one run, and halves the lot only if that fails.
    fn judge(&mut self, states: &[State], complaint: &impl Fn(&[State]) -> Option<String>) {
        match (complaint(states), states) {
            (Some(_), [_, _, ..]) => {
                let (first, second) = states.split_at(states.len() / 2);
                self.judge(first, complaint);
                self.judge(second, complaint);
            }
            (complaint, _) => states
                .iter()
                .for_each(|state| self.add(state, complaint.clone())),
        }
    }

    /// Each pass must leave 98% of its states valid.
    fn assert_valid(&self, least_states: usize) {
        let judged: usize = self.0.values().map(|(judged, _)| judged).sum();
        let mut failed = Vec::new();
        for (pass, (judged, complaints)) in &self.0 {
            println!("{pass}: {} of {judged} are invalid", complaints.len());
            complaints
                .iter()
                .take(3)
                .for_each(|complaint| println!("{complaint}"));
            failed.extend((50 * complaints.len() > *judged).then_some(pass));
        }
        println!("{judged} states in all");
        assert!(
            failed.is_empty() && judged >= least_states,
            "{judged} states; too many invalid in {failed:?}"
        );
    }
}

fn state(pass: &str, trace: &mut Trace, step: usize) -> State {
    let (dialect, told) = (trace.dialect(), told(trace, step));
    let ir = trace.seek(step);
    State {
        pass: pass.to_owned(),
        step: told,
        text: print(dialect, ir, ir.root()),
    }
}

fn states(log: &str) -> Vec<State> {
    let mut states = Vec::new();
    each_step(log, |pass, trace, step| {
        states.push(state(pass, trace, step))
    });
    states
}

fn complaint_of(judge: &str, module: &str) -> Option<String> {
    let output = run(judge, module);
    let errors = String::from_utf8_lossy(&output.stderr);
    (!output.status.success()).then(|| errors.lines().take(6).collect::<Vec<_>>().join("\n"))
}

/// The symbols that a text names, with their sigils.
fn symbols(text: &str) -> impl Iterator<Item = &str> {
    text.match_indices('@').map(|(at, _)| {
        let name = &text[at + 1..];
        let length = match name.strip_prefix('"') {
            Some(quoted) => quoted.find('"').unwrap() + 2,
            None => name
                .find(|c: char| !c.is_alphanumeric() && !"_.$-".contains(c))
                .unwrap_or(name.len()),
        };
        &text[at..at + 1 + length]
    })
}

/// LLVM functions as one module. Dumps need not define metadata and attribute groups, so references to them go.
fn llvm_module(types: &str, states: &[State]) -> String {
    let mut code = String::new();
    for (number, state) in states.iter().enumerate() {
        let lines = state
            .text
            .lines()
            .skip_while(|line| !line.starts_with("define "));
        let lines = lines.take_while(|&line| line != "}").chain(["}"]);
        for line in lines.filter(|line| !line.contains("(metadata !")) {
            let line = line.split(", !").next().unwrap();
            let words = line
                .split(' ')
                .filter(|word| !word.starts_with(['#', '!']) && !word.starts_with("comdat"));
            let line = words.collect::<Vec<_>>().join(" ");
            code += &match symbols(&line)
                .next()
                .filter(|_| line.starts_with("define "))
            {
                Some(name) => line.replacen(name, &format!("@state{number}"), 1),
                None => line.clone(),
            };
            code.push('\n');
        }
    }
    let outside: BTreeSet<&str> = symbols(&code)
        .filter(|name| !name.starts_with("@llvm.") && !name.starts_with("@state"))
        .collect();
    let globals: String = outside
        .iter()
        .map(|name| format!("{name} = external global i8\n"))
        .collect();
    format!("{types}{globals}{code}")
}

#[test]
#[ignore = "needs clang-22, opt-22 and rustc"]
fn llvm_accepts_the_states_of_c_cpp_and_rust() {
    let clang = "clang-22 -O2 -Xclang -disable-llvm-passes -S -emit-llvm -o -";
    let mut verdicts = Verdicts::default();
    for front_end in [
        format!("{clang} everyday.c -fno-discard-value-names"),
        format!("{clang} everyday.c"),
        format!("{clang} everyday.cpp -fno-discard-value-names"),
        format!("{clang} everyday.cpp"),
        "rustc everyday.rs --crate-type=lib -O -Cno-prepopulate-passes -Ccodegen-units=1 --emit=llvm-ir=-".to_owned(),
    ] {
        let [module, _] = output(&front_end, "");
        let is_type = |line: &&str| line.starts_with('%') && line.contains(" = type ");
        let types: String = module.split_inclusive('\n').filter(is_type).collect();
        let [_, log] = output("opt-22 -O3 -disable-output -print-changed=quiet -print-loop-func-scope", &module);
        let mut states = states(&log);
        states.retain(|state| state.text.contains("define "));
        let judge = "opt-22 -passes=verify -disable-output";
        for states in states.chunks(200) {
            verdicts.judge(states, &|states| complaint_of(judge, &llvm_module(&types, states)));
        }
    }
    verdicts.assert_valid(2000);
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn mlir_accepts_the_states_of_optimisations_and_lowerings() {
    let mut verdicts = Verdicts::default();
    for passes in [
        "-mem2reg -loop-invariant-code-motion -cse -sccp -canonicalize -inline -convert-linalg-to-loops -convert-scf-to-cf -canonicalize",
        "-canonicalize -convert-linalg-to-affine-loops -affine-loop-tile=tile-size=2 -affine-scalrep -lower-affine -cse",
        "-inline -convert-linalg-to-loops -convert-scf-to-cf -convert-arith-to-llvm -finalize-memref-to-llvm -convert-cf-to-llvm -reconcile-unrealized-casts -cse",
    ] {
        let dumps = "-mlir-print-ir-before-all -mlir-print-ir-after-all -mlir-disable-threading";
        let [_, log] = output(&format!("mlir-opt-22 everyday.mlir {dumps} {passes}"), "");
        let module = |state: &State| {
            let is_called = state.text.contains("call @square");
            let callee = if is_called {
                "func.func private @square(i32) -> i32\n"
            } else {
                ""
            };
            format!("{}{callee}// -----\n", state.text)
        };
        let judge = "mlir-opt-22 -split-input-file -o /dev/null";
        verdicts.judge(&states(&log), &|states| {
            complaint_of(judge, &states.iter().map(module).collect::<String>())
        });
    }
    verdicts.assert_valid(100);
}

/// Judges by irstep's own verifier. A step is not held to more than the two dumps around it meet.
fn verified(log: &str) -> Verdicts {
    let mut verdicts = Verdicts::default();
    each_step(log, |pass, trace, step| {
        let section = trace.journal().sections()[trace.journal().section_of(step)]
            .steps
            .clone();
        let mut complaint = |step| {
            let dialect = trace.dialect();
            let ir = trace.seek(step);
            let errors = dialect
                .verifier_errors(ir, ir.root(), Stage::Input)
                .expect("it has a verifier");
            errors.into_iter().next().map(|error| error.message)
        };
        let found = complaint(step);
        if found.is_none()
            || complaint(section.start)
                .or(complaint(section.end))
                .is_none()
        {
            verdicts.add(&state(pass, trace, step), found);
        }
    });
    verdicts
}

#[test]
#[ignore = "needs swift-frontend"]
fn the_states_of_sil_verify() {
    let line = "swift-frontend -frontend -O -parse-as-library -module-name M -emit-sil -o /dev/null everyday.swift -Xllvm -sil-print-all";
    verified(&output(line, "").concat()).assert_valid(300);
}

#[test]
#[ignore = "needs ocamlopt with Flambda"]
fn the_states_of_flambda_verify() {
    let scratch = tempfile::tempdir().unwrap();
    let source = scratch.path().join("everyday.ml");
    std::fs::copy(format!("{PROGRAMS}/everyday.ml"), &source).unwrap();
    let log = output(
        &format!("ocamlopt -O3 -c -dflambda-verbose {}", source.display()),
        "",
    )
    .concat();
    verified(&log).assert_valid(100);
    each_step(&log, |pass, trace, step| {
        let told = told(trace, step);
        let only_moves = told.starts_with("lift: ") || told.starts_with("moved: ");
        assert!(
            only_moves || !pass.starts_with("lift_lets"),
            "{pass}: {told}"
        );
    });
}
