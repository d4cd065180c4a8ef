//! Random programs that are valid and never go wrong, through every pass.

use super::generator::generate;
use super::support::{DEFAULT, assert_behaviour_is_kept};
use crate::common::{assert_sound, result, trace};
use fastrand::Rng;
use irstep::dialects::flambda::Flambda;
use irstep::ir::{Call, Dialect, End, RuleKind, Stage, Veto, print};
use irstep::timeline::{Pipeline, veto_step};
use std::collections::BTreeSet;
use std::sync::atomic::AtomicBool;

fn seeds() -> std::ops::Range<u64> {
    0..if cfg!(debug_assertions) { 100 } else { 1500 }
}

#[test]
fn every_step_verifies_undoes_and_keeps_the_behaviour() {
    let mut used = BTreeSet::new();
    for seed in seeds() {
        let text = generate(seed);
        let mut trace = trace(&text, &format!("{DEFAULT},{DEFAULT}"));
        assert_sound(&mut trace);
        assert_eq!(
            assert_behaviour_is_kept(&mut trace).end,
            End::Value(String::new()),
            "seed {seed}:\n{text}"
        );
        let printed = result(&mut trace);
        assert_eq!(
            result(&mut crate::common::trace(&printed, "none")),
            printed,
            "seed {seed}"
        );
        used.extend(
            trace
                .journal()
                .steps()
                .iter()
                .map(|step| trace.journal().rule(step).unwrap().name),
        );
    }
    let passes = Flambda.passes();
    let rules = passes
        .iter()
        .flat_map(|pass| pass.rules)
        .filter(|rule| rule.kind != RuleKind::Decline);
    assert_eq!(
        used,
        rules.map(|rule| rule.name).collect(),
        "the programs must exercise every rule"
    );
}

#[test]
fn any_vetoes_leave_a_correct_program() {
    for seed in seeds() {
        let (full, mut rng) = (trace(&generate(seed), DEFAULT), Rng::with_seed(seed));
        let chosen = (1..=full.len()).filter(|_| rng.usize(..4) == 0);
        let vetoes: Vec<Veto> = chosen
            .filter_map(|step| veto_step(&full, step).ok())
            .collect();
        let mut trace = full.restart();
        trace.run(
            &Pipeline::of(full.dialect()),
            &vetoes,
            &AtomicBool::new(false),
        );
        assert_eq!(
            vetoes.is_empty(),
            !trace
                .journal()
                .declined()
                .iter()
                .any(|it| it.rule.name == "vetoed"),
            "seed {seed}"
        );
        assert_sound(&mut trace);
        assert_behaviour_is_kept(&mut trace);
    }
}

/// Changes a few variables, constructs or primitives of a program into others.
fn mutate(text: &str, rng: &mut Rng) -> String {
    let mut words: Vec<&str> = text.split_inclusive([' ', '(', ')']).collect();
    let alike = [
        &["region ", "exclave "][..],
        &["apply<> ", "applytail<> "],
        &[
            "makeblock ",
            "makelocalblock ",
            "makemutable ",
            "field ",
            "setfield_imm ",
        ],
        &["0<> ", "1<> ", "2<> ", "252<> "],
        &[
            "-<> ",
            "==<> ",
            "/<> ",
            "caml_compare<> ",
            "array.get[int]<> ",
        ],
    ];
    for _ in 0..rng.usize(1..120) {
        let at = rng.usize(..words.len());
        let near = words[at.saturating_sub(rng.usize(..30))];
        if let Some(class) = alike.iter().find(|class| class.contains(&words[at])) {
            words[at] = class[rng.usize(..class.len())];
        } else if words[at].contains('/')
            && near.contains('/')
            && words[at].ends_with(')')
            && near.ends_with(')')
        {
            words[at] = near;
        }
    }
    words.concat()
}

#[test]
fn damaged_programs_still_print_and_run_and_valid_ones_are_not_miscompiled() {
    let (mut valid, mut invalid) = (0, 0);
    for seed in seeds() {
        let text = mutate(&generate(seed), &mut Rng::with_seed(seed));
        let Ok(ir) = Flambda.parse(&text) else {
            continue;
        };
        let printed = print(&Flambda, &ir, ir.root());
        assert!(
            Flambda
                .parse(&printed)
                .is_ok_and(|again| print(&Flambda, &again, again.root()) == printed),
            "seed {seed}"
        );
        let outcome = Flambda
            .interpreter()
            .unwrap()
            .eval(&ir, &Call::default(), 20_000)
            .unwrap();
        if (&Flambda as &dyn Dialect).verifier_errors(&ir, ir.root(), Stage::Input) != Some(vec![])
        {
            invalid += 1;
            continue;
        }
        valid += 1;
        let mut trace = trace(&text, DEFAULT);
        assert_sound(&mut trace);
        if outcome.end.is_conclusive() {
            assert_behaviour_is_kept(&mut trace);
        }
    }
    assert!(
        valid > 10 && invalid > 10,
        "{valid} valid, {invalid} invalid"
    );
}
