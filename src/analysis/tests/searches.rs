//! Searches that are counted step by step agree with searches of the whole text.

use crate::analysis::Pattern;
use crate::analysis::{sieve::sieve, squeezed::Squeezed};
use crate::ir::tokens;
use crate::session::Request;
use crate::testing;
use crate::text::Source;
use crate::timeline::Trace;

fn examples() -> impl Iterator<Item = (String, Trace)> {
    let programs = crate::dialects::examples().filter(|example| !example.name.ends_with(".log"));
    programs.map(|example| {
        (
            example.name.to_owned(),
            testing::trace(example.text, example.pipeline),
        )
    })
}

/// The steps after which the program is whole, and so reads back.
fn stable_steps(trace: &Trace) -> Vec<usize> {
    (0..=trace.len())
        .filter(|&step| step == 0 || !trace.journal().steps()[step - 1].mid_rewrite)
        .collect()
}

/// The gains of the steps add up to the change in `count`, at each of the given steps.
fn assert_gains_add_up(
    what: &str,
    trace: &mut Trace,
    pattern: &Pattern,
    steps: &[usize],
    count: &dyn Fn(&Trace) -> usize,
) {
    trace.seek(0);
    let mut expected = count(trace) as isize;
    for step in 1..=trace.len() {
        expected += pattern
            .gain(trace, step, false, &Default::default())
            .unwrap();
        if steps.contains(&step) {
            assert_eq!(count(trace) as isize, expected, "{what} at step {step}");
        }
    }
}

fn assert_named_searches_agree(name: &str, trace: &mut Trace, steps: &[usize]) {
    let dialect = trace.dialect();
    for search in dialect.searches() {
        let pattern = Pattern::structural(dialect, search.name).unwrap();
        let in_all = |trace: &Trace| {
            let ir = trace.ir();
            let hits = pattern.find(dialect, ir, ir.root(), false, None, &Default::default());
            hits.unwrap().nodes.len()
        };
        assert_gains_add_up(
            &format!("{} in {name}", search.name),
            trace,
            &pattern,
            steps,
            &in_all,
        );
    }
}

fn squeezed(trace: &Trace) -> Vec<u8> {
    let mut code = Squeezed::default();
    tokens(
        trace.dialect(),
        trace.ir(),
        trace.ir().root(),
        false,
        |_, token| {
            code.push(token);
            true
        },
    );
    code.text.into_bytes()
}

/// Gives how many steps the sieve has ruled out.
fn assert_sieve_keeps_gains(name: &str, trace: &mut Trace, text: &str) -> usize {
    let pattern = Pattern::text(text).unwrap();
    let ruled_out = Vec::from_iter(
        (1..)
            .zip(sieve(trace, text))
            .filter(|(_, matters)| !matters),
    );
    for &(step, _) in &ruled_out {
        let gain = pattern.gain(trace, step, false, &Default::default());
        assert_eq!(gain.unwrap(), 0, "`{text}` in {name} at step {step}");
    }
    ruled_out.len()
}

/// Looks for stretches of the program's own text, from random steps.
fn assert_text_searches_agree(name: &str, trace: &mut Trace, searches: usize) {
    let mut random = fastrand::Rng::with_seed(7);
    let steps: Vec<usize> = (1..=trace.len()).step_by(trace.len() / 40 + 1).collect();
    for _ in 0..searches {
        trace.seek(random.usize(..=trace.len()));
        let text = squeezed(trace);
        let start = random.usize(..text.len());
        let wanted = text[start..text.len().min(start + random.usize(1..24))].trim_ascii();
        let Ok(shown) = str::from_utf8(wanted) else {
            continue;
        };
        if shown.is_empty() {
            continue;
        }
        assert_sieve_keeps_gains(name, trace, shown);
        let count = |trace: &Trace| {
            squeezed(trace)
                .windows(wanted.len())
                .filter(|part| *part == wanted)
                .count()
        };
        assert_gains_add_up(
            &format!("`{shown}` in {name}"),
            trace,
            &Pattern::text(shown).unwrap(),
            &steps,
            &count,
        );
    }
}

#[test]
fn named_searches_are_counted_wherever_a_step_makes_or_breaks_a_hit() {
    for (name, mut trace) in examples() {
        let steps = stable_steps(&trace);
        assert_named_searches_agree(&name, &mut trace, &steps);
    }
}

#[test]
fn text_is_counted_wherever_a_step_makes_or_breaks_it() {
    examples().for_each(|(name, mut trace)| assert_text_searches_agree(&name, &mut trace, 10));
}

#[test]
fn the_sieve_passes_each_step_that_makes_or_breaks_a_word() {
    let mut ruled_out = 0;
    for (name, mut trace) in examples() {
        let mut words = std::collections::BTreeSet::new();
        for step in [0, trace.len() / 2, trace.len()] {
            trace.seek(step);
            let text = String::from_utf8(squeezed(&trace)).unwrap();
            words.extend(
                text.split(|c: char| !c.is_alphanumeric())
                    .map(str::to_owned),
            );
        }
        for word in words.iter().filter(|word| !word.is_empty()) {
            ruled_out += assert_sieve_keeps_gains(&name, &mut trace, word);
        }
    }
    assert!(ruled_out > 1000, "{ruled_out}");
}

#[test]
fn a_blank_counts_only_between_two_words() {
    let trace = testing::trace("(def f Float ((x : Float)) (add x  x))", "none");
    let finds = |text| {
        let (pattern, ir) = (Pattern::text(text).unwrap(), trace.ir());
        let hits = pattern.find(
            trace.dialect(),
            ir,
            ir.root(),
            false,
            None,
            &Default::default(),
        );
        !hits.unwrap().nodes.is_empty()
    };
    assert_eq!(
        ["( add\n  x x )", "x:Float", "addx"].map(finds),
        [true, true, false]
    );
}

#[test]
fn a_query_file_is_counted_like_the_named_search() {
    let file = tempfile::Builder::new().suffix(".scm").tempfile().unwrap();
    std::fs::write(&file, "(exclave) @match").unwrap();
    for (name, mut trace) in examples().filter(|(name, _)| name.ends_with(".flambda")) {
        let [named, own] = ["exclaves", file.path().to_str().unwrap()].map(|search| {
            let pattern = Pattern::structural(trace.dialect(), search).unwrap();
            (1..=trace.len())
                .map(|step| {
                    pattern
                        .gain(&mut trace, step, false, &Default::default())
                        .unwrap()
                })
                .collect::<Vec<_>>()
        });
        assert_eq!(named, own, "{name}");
    }
}

#[test]
#[ignore = "needs the corpus"]
fn searches_agree_on_real_compiler_output() {
    let folders = [
        ("flambda/extract-projections", ".in.flambda"),
        ("flambda/lift-lets", ".in.flambda"),
        ("ksc/opt-lets/head", ".in.ks"),
        ("ksc/opt-lets/seed", ".in.ks"),
        ("sil/address-lowering", ".in.sil"),
    ];
    for (folder, ending) in folders {
        for path in testing::corpus_files(folder, ending) {
            let name = path.display().to_string();
            let source = Source::new(&name, &testing::read(&path));
            let mut trace = Request::default().load(&source).unwrap();
            let last = trace.len();
            assert_named_searches_agree(&name, &mut trace, &[last]);
            assert_text_searches_agree(&name, &mut trace, 2);
        }
    }
}

#[test]
fn the_highlights_suit_their_grammar() {
    for dialect in crate::dialects::all() {
        let Some(language) = dialect.grammar() else {
            continue;
        };
        tree_sitter::Query::new(&language, dialect.highlights())
            .unwrap_or_else(|error| panic!("{}: {error}", dialect.name()));
    }
}
