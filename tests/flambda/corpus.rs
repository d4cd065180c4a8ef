//! Agreement with the real compilers.

use crate::common::{assert_same_ir, assert_sound, corpus, corpus_files, read, result, trace};
use crate::support::{DEFAULT, assert_behaviour_is_kept};
use irstep::dialects::flambda::Flambda;
use irstep::dialects::flambda::term::{Function, Kind, Set, first, last};
use irstep::ir::{Dialect, End, NodeId, Store};
use irstep::timeline::Trace;
use std::collections::BTreeSet;

const FOLDERS: [&str; 4] = ["lift-lets", "lift-lets-all-closures", "extract-projections", "dumps"];

/// The rows of both indexes of `lift_lets` runs, each with the path of its files up to the ending, and its pipeline.
fn runs() -> Vec<(String, &'static str, Vec<String>)> {
    let folders = [("lift-lets", "lift-lets:closures=constant"), ("lift-lets-all-closures", "lift-lets")];
    let mut runs = Vec::new();
    for (folder, pipeline) in folders {
        for row in read(corpus(&format!("flambda/{folder}/index.tsv"))).lines().skip(1) {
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
    read(if path.exists() { path } else { corpus(&format!("{stem}.{side}.flambda")) })
}

fn rules(trace: &Trace) -> BTreeSet<&str> {
    trace.journal().steps().iter().map(|step| step.rule.name).collect()
}

#[test]
#[ignore = "needs the corpus"]
fn every_file_verifies_and_round_trips() {
    for path in FOLDERS.iter().flat_map(|folder| corpus_files(&format!("flambda/{folder}"), ".flambda")) {
        let text = read(&path);
        let printed = result(&mut trace(&text, "none"));
        let program = text.trim_start_matches("After closure conversion:").trim_start_matches("End of middle end:");
        let tokens = |text: &str| text.split_whitespace().collect::<String>();
        assert!(tokens(&printed) == tokens(program), "{} prints differently", path.display());
        assert!(result(&mut trace(&printed, "none")) == printed, "{} reads back differently", path.display());
    }
}

#[test]
#[ignore = "needs the corpus"]
fn lift_lets_gives_the_compilers_output_by_its_rules() {
    let mut cases = Vec::new();
    for (stem, pipeline, row) in runs() {
        let input = marked(&stem, "in");
        let mut trace = trace(&input, pipeline);
        let listed = |column: usize| row[column].split(',').filter(|&name| name != "-").collect::<BTreeSet<_>>();
        assert_eq!(rules(&trace), listed(1), "{stem}");
        // The compiler never looks at the code that it skips, so the index cannot list that.
        let declined = trace.journal().declined().iter().map(|declined| declined.rule.name);
        assert_eq!(declined.filter(|&name| name != "inside-closure").collect::<BTreeSet<_>>(), listed(2), "{stem}");
        assert_sound(&mut trace);
        cases.push((stem.clone(), [input, result(&mut trace), marked(&stem, "out")]));
    }
    assert_same_ir("flambda", &cases);
}

#[test]
#[ignore = "needs the corpus"]
fn lift_lets_gives_the_compilers_output_on_typecore() {
    let [input, expected] =
        ["in", "out"].map(|side| read(corpus(&format!("large/public-typecore.{side}.flambda.zst"))));
    let mut trace = trace(&input, "lift-lets");
    let opened = trace.journal().steps().iter().filter(|step| step.rule.name == "open-tail-call").count();
    assert_eq!((trace.len() - opened, opened), (13_243, 153));
    assert_same_ir("flambda", &[("typecore".into(), [input, result(&mut trace), expected])]);
}

#[test]
#[ignore = "needs the corpus"]
fn closed_programs_print_the_same_after_every_step() {
    let closed = runs().into_iter().filter(|(_, _, row)| row[4] == "yes").map(|(stem, ..)| stem);
    let stems = closed.chain(projection_cases()).filter(|stem| corpus(&format!("{stem}.stdout")).exists());
    let mut programs = 0;
    for stem in stems {
        let expected = read(corpus(&format!("{stem}.stdout")));
        let sides = ["in", "out", "simplified"].into_iter();
        for side in sides.filter(|side| corpus(&format!("{stem}.{side}.flambda")).exists()) {
            let mut trace = trace(&marked(&stem, side), DEFAULT);
            assert_sound(&mut trace);
            let outcome = assert_behaviour_is_kept(&mut trace);
            assert_eq!((outcome.output, outcome.end), (expected.clone(), End::Value(String::new())), "{stem}.{side}");
            programs += 1;
        }
    }
    assert_eq!(programs, 130);
}

fn projection_cases() -> Vec<String> {
    let files = corpus_files("flambda/extract-projections", ".expected.txt");
    let names = files.iter().map(|path| path.file_name().unwrap().to_str().unwrap().trim_end_matches(".expected.txt"));
    names.map(|name| format!("flambda/extract-projections/{name}")).collect()
}

#[test]
#[ignore = "needs the corpus"]
fn the_analysis_gives_the_compilers_verdicts() {
    let cases = projection_cases();
    assert_eq!(cases.len(), 25);
    for stem in cases {
        let (mut expected, mut function) = (BTreeSet::new(), "");
        let listing = read(corpus(&format!("{stem}.expected.txt")));
        for (verdict, rest) in listing.lines().filter_map(|line| line.trim().split_once(' ')) {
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
            let steps = journal.steps()[section.steps.clone()].iter().map(|step| (step.rule.name, step.label));
            let declined = journal.declined()[section.declined.clone()].iter().map(|it| (it.rule.name, it.label));
            for (rule, label) in steps.chain(declined) {
                if let verdict @ ("extract" | "invalid" | "boxed") = rule.trim_start_matches("drop-") {
                    actual.insert(format!("{} {verdict} {}", ir.str(section.name), ir.str(label)));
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
        let listing = if path.exists() { read(path) } else { String::new() };
        let results = listing.split("Before unbox").skip(1).map(|pair| {
            let after = pair.split_once("After unbox").unwrap().1.split_once(':').unwrap().1;
            let ir = Flambda.parse(&format!("effect {after}\nEnd camlTest")).unwrap();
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

/// Each `let` around a hoisted set as the sorted lines of all that is new in it, with each fresh variable named after
/// what it stands for.
fn hoistings(ir: &Store, input: &str) -> BTreeSet<Vec<String>> {
    let is_fresh = |binder: NodeId| !input.contains(ir.str(ir.text(binder)));
    let is_hoisted = |&set: &NodeId| {
        let binding = ir.parent(set).filter(|&binding| Kind::of(ir, binding) == Kind::Binding);
        Kind::of(ir, set) == Kind::Set && binding.is_some_and(|binding| is_fresh(first(ir, binding)))
    };
    let describe = |node: NodeId| {
        let (set, naming) = (Set::of(ir, node), Naming { ir, input, set: Set::of(ir, node) });
        let outside = ir.children(ir.ancestors(node).nth(2).unwrap()).take_while(|&it| ir.last(it) != Some(node));
        let mut lines: Vec<String> =
            outside.chain(set.entries(ir).map(|it| it.node)).map(|it| naming.spell(it)).collect();
        for function in set.functions.iter(ir) {
            let Function { name, params, body } = Function::of(ir, function);
            let params = naming.in_order(params.iter(ir));
            let body = if ir.str(ir.extra(function)) == "*stub*" { naming.spell(body) } else { String::new() };
            lines.push(format!("{} {} {params} {body}", naming.spell(name), ir.str(ir.extra(function))));
        }
        lines.sort();
        lines
    };
    ir.subtree(ir.root()).filter(is_hoisted).map(describe).collect()
}

struct Naming<'a> {
    ir: &'a Store,
    input: &'a str,
    set: Set,
}

impl Naming<'_> {
    /// New parameters, arguments and bindings may come in any order.
    fn in_order(&self, nodes: impl Iterator<Item = NodeId>) -> String {
        let mut parts: Vec<String> = nodes.map(|node| self.spell(node)).collect();
        parts.sort_by_key(|part| part.contains("part ").then(|| part.clone()));
        parts.join(" ")
    }

    fn spell(&self, node: NodeId) -> String {
        let ir = self.ir;
        match Kind::of(ir, node) {
            Kind::Var | Kind::Label => self.name(ir.target(node).unwrap_or(node)),
            Kind::Binder => self.name(node) + ir.str(ir.extra(node)),
            kind => {
                let strings = [ir.text(node), ir.extra(node), ir.note(node)].map(|sym| ir.str(sym)).concat();
                format!("({kind:?} {strings} {})", self.in_order(ir.children(node)))
            }
        }
    }

    fn name(&self, binder: NodeId) -> String {
        let (ir, name) = (self.ir, self.ir.str(self.ir.text(binder)));
        if self.input.contains(name) {
            return name.to_owned();
        }
        let holder = ir.parent(binder).unwrap();
        let recorded = self.set.entries(ir).find(|entry| entry.inner == binder).and_then(|entry| entry.recorded);
        let meaning = match recorded {
            Some(projection) => format!("part {}", self.spell(projection)),
            None if Kind::of(ir, holder) == Kind::Binding => format!("part {}", self.spell(last(ir, holder))),
            None => format!("place {}", ir.children(holder).position(|child| child == binder).unwrap()),
        };
        format!("{}/{{{meaning}}}", name.rsplit_once('/').unwrap().0)
    }
}
