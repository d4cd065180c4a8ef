//! Agreement with the real compilers.

use super::hoisting::hoistings;
use super::support::{DEFAULT, assert_behaviour_is_kept, tokens};
use crate::common::{assert_same_ir, assert_sound, corpus, corpus_files, read, result, trace};
use irstep::dialects::flambda::Flambda;
use irstep::ir::{Dialect, End};
use irstep::timeline::Trace;
use std::collections::BTreeSet;

const FOLDERS: [&str; 4] = [
    "lift-lets",
    "lift-lets-all-closures",
    "extract-projections",
    "dumps",
];

/// The rows of both indexes of `lift_lets` runs, each with the path of its files up to the ending, and its pipeline.
fn runs() -> Vec<(String, &'static str, Vec<String>)> {
    let folders = [
        ("lift-lets", "lift-lets:closures=constant"),
        ("lift-lets-all-closures", "lift-lets"),
    ];
    let mut runs = Vec::new();
    for (folder, pipeline) in folders {
        for row in read(corpus(&format!("flambda/{folder}/index.tsv")))
            .lines()
            .skip(1)
        {
            let row: Vec<String> = row.split('\t').map(str::to_owned).collect();
            runs.push((format!("flambda/{folder}/{}", row[0]), pipeline, row));
        }
    }
    assert_eq!(runs.len(), 51);
    runs
}

/// A program with its closing calls marked.
fn marked(stem: &str, side: &str) -> String {
    let path = corpus(&format!("{stem}.{side}.marked.flambda"));
    read(if path.exists() {
        path
    } else {
        corpus(&format!("{stem}.{side}.flambda"))
    })
}

fn rules(trace: &Trace) -> BTreeSet<&str> {
    trace
        .journal()
        .steps()
        .iter()
        .map(|step| trace.journal().rule(step).unwrap().name)
        .collect()
}

#[test]
#[ignore = "needs the corpus"]
fn every_file_verifies_and_round_trips() {
    for path in FOLDERS
        .iter()
        .flat_map(|folder| corpus_files(&format!("flambda/{folder}"), ".flambda"))
    {
        let text = read(&path);
        let printed = result(&mut trace(&text, "none"));
        let program = text
            .trim_start_matches("After closure conversion:")
            .trim_start_matches("End of middle end:");
        assert!(
            tokens(&printed) == tokens(program),
            "{} prints differently",
            path.display()
        );
        assert!(
            result(&mut trace(&printed, "none")) == printed,
            "{} reads back differently",
            path.display()
        );
    }
}

#[test]
#[ignore = "needs the corpus"]
fn lift_lets_gives_the_compilers_output_by_its_rules() {
    let mut cases = Vec::new();
    for (stem, pipeline, row) in runs() {
        let input = marked(&stem, "in");
        let mut trace = trace(&input, pipeline);
        let listed = |column: usize| {
            row[column]
                .split(',')
                .filter(|&name| name != "-")
                .collect::<BTreeSet<_>>()
        };
        assert_eq!(rules(&trace), listed(1), "{stem}");
        // The compiler never looks at the code that it skips, so the index cannot list that.
        let declined = trace
            .journal()
            .declined()
            .iter()
            .map(|declined| declined.rule.name);
        assert_eq!(
            declined
                .filter(|&name| name != "inside-closure")
                .collect::<BTreeSet<_>>(),
            listed(2),
            "{stem}"
        );
        assert_sound(&mut trace);
        cases.push((
            stem.clone(),
            [input, result(&mut trace), marked(&stem, "out")],
        ));
    }
    assert_same_ir("flambda", &cases);
}

#[test]
#[ignore = "needs the corpus"]
fn lift_lets_gives_the_compilers_output_on_typecore() {
    let [input, expected] = ["in", "out"]
        .map(|side| read(corpus(&format!("large/public-typecore.{side}.flambda.zst"))));
    let mut trace = trace(&input, "lift-lets");
    let opened = trace
        .journal()
        .steps()
        .iter()
        .filter(|step| trace.journal().rule(step).unwrap().name == "open-tail-call")
        .count();
    assert_eq!((trace.len() - opened, opened), (13_243, 153));
    assert_same_ir(
        "flambda",
        &[("typecore".into(), [input, result(&mut trace), expected])],
    );
}

#[test]
#[ignore = "needs the corpus"]
fn closed_programs_print_the_same_after_every_step() {
    let closed = runs()
        .into_iter()
        .filter(|(_, _, row)| row[4] == "yes")
        .map(|(stem, ..)| stem);
    let stems = closed
        .chain(projection_cases())
        .filter(|stem| corpus(&format!("{stem}.stdout")).exists());
    let mut programs = 0;
    for stem in stems {
        let expected = read(corpus(&format!("{stem}.stdout")));
        let sides = ["in", "out", "simplified"].into_iter();
        for side in sides.filter(|side| corpus(&format!("{stem}.{side}.flambda")).exists()) {
            let mut trace = trace(&marked(&stem, side), DEFAULT);
            assert_sound(&mut trace);
            let outcome = assert_behaviour_is_kept(&mut trace);
            assert_eq!(
                (outcome.output, outcome.end),
                (expected.clone(), End::Value(String::new())),
                "{stem}.{side}"
            );
            programs += 1;
        }
    }
    assert_eq!(programs, 130);
}

fn projection_cases() -> Vec<String> {
    let files = corpus_files("flambda/extract-projections", ".expected.txt");
    let names = files.iter().map(|path| {
        path.file_name()
            .unwrap()
            .to_str()
            .unwrap()
            .trim_end_matches(".expected.txt")
    });
    names
        .map(|name| format!("flambda/extract-projections/{name}"))
        .collect()
}

#[test]
#[ignore = "needs the corpus"]
fn the_analysis_gives_the_compilers_verdicts() {
    let cases = projection_cases();
    assert_eq!(cases.len(), 25);
    for stem in cases {
        let (mut expected, mut function) = (BTreeSet::new(), "");
        let listing = read(corpus(&format!("{stem}.expected.txt")));
        for (verdict, rest) in listing
            .lines()
            .filter_map(|line| line.trim().split_once(' '))
        {
            match verdict {
                "function" => function = rest.split(' ').next().unwrap(),
                "approx" => {}
                _ => _ = expected.insert(format!("{function} {verdict} {rest}")),
            }
        }
        let trace = trace(&marked(&stem, "in"), "extract-projections");
        let (ir, journal) = (trace.ir(), trace.journal());
        let mut actual = BTreeSet::new();
        for section in journal.sections() {
            let steps = journal.steps()[section.steps.clone()]
                .iter()
                .map(|step| (trace.journal().rule(step).unwrap().name, step.label));
            let declined = journal.declined()[section.declined.clone()]
                .iter()
                .map(|it| (it.rule.name, it.label));
            for (rule, label) in steps.chain(declined) {
                if let verdict @ ("extract" | "invalid" | "boxed") =
                    rule.trim_start_matches("drop-")
                {
                    actual.insert(format!(
                        "{} {verdict} {}",
                        ir.str(section.name),
                        ir.str(label)
                    ));
                }
            }
        }
        assert_eq!(actual, expected, "{stem}");
    }
}

#[test]
#[ignore = "needs the corpus"]
fn hoisting_is_the_compilers_up_to_naming() {
    let mut sets = 0;
    for stem in projection_cases() {
        let (input, path) = (marked(&stem, "in"), corpus(&format!("{stem}.hoist.txt")));
        let listing = if path.exists() {
            read(path)
        } else {
            String::new()
        };
        let results = listing.split("Before unbox").skip(1).map(|pair| {
            let after = pair
                .split_once("After unbox")
                .unwrap()
                .1
                .split_once(':')
                .unwrap()
                .1;
            let ir = Flambda
                .parse(&format!("effect {after}\nEnd camlTest"))
                .unwrap();
            hoistings(&ir, &input)
        });
        let expected: BTreeSet<_> = results.flatten().collect();
        let mut trace = trace(&input, "extract-projections");
        assert_sound(&mut trace);
        let steps = trace.len();
        assert_eq!(hoistings(trace.seek(steps), &input), expected, "{stem}");
        sets += expected.len();
    }
    assert_eq!(sets, 19);
}

#[test]
#[ignore = "needs the corpus"]
fn the_whole_pipeline_keeps_open_programs_valid() {
    let large = corpus("large/public-typecore.in.flambda.zst");
    for path in corpus_files("flambda/dumps", ".flambda")
        .into_iter()
        .chain([large])
    {
        let mut trace = trace(&read(&path), &format!("{DEFAULT},{DEFAULT}"));
        let printed = result(&mut trace);
        assert!(
            result(&mut crate::common::trace(&printed, "none")) == printed,
            "{}",
            path.display()
        );
    }
}
