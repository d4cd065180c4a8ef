//! Random control-flow graphs.

use super::{MODES, declined, faults_at_end, region_tree, rewrite, run, steps_of, undefs_passed};
use crate::common::{result, text_at, trace};
use irstep::graph::{Dominators, Graph, Loops, Vertex, VertexMap};
use irstep::ir::{End, Stage};
use irstep::session::Request;
use irstep::text::Source;
use irstep::timeline::Trace;
use std::collections::BTreeSet;
use std::fmt::Write;

const INT: &str = "$Builtin.Int64";

/// Each block's successors. The first is always a later block, so every block reaches an end.
fn shape(random: &mut fastrand::Rng, is_reducible: bool) -> Graph {
    let len = random.usize(3..13);
    let mut edges = Vec::new();
    let mut spare = Vec::new();
    for block in 0..len - 1 {
        if block > 1 && random.u8(..40) == 0 {
            continue;
        }
        edges.push((
            block,
            if random.u8(..4) == 0 {
                random.usize(block + 1..len)
            } else {
                block + 1
            },
        ));
        match random.u8(..5) {
            0 | 1 => edges.push((block, random.usize(block + 1..len))),
            2 | 3 if block > 0 => spare.push(block),
            _ => {}
        }
    }
    let dominators = Dominators::new(&Graph::new(len, &edges));
    for block in spare {
        let headers = dominators
            .ancestors(block.into())
            .map(Vertex::index)
            .filter(|&header| header > 0)
            .collect::<Vec<_>>();
        edges.push((
            block,
            if is_reducible {
                *random.choice(&headers).unwrap()
            } else {
                random.usize(1..=block)
            },
        ));
    }
    Graph::new(len, &edges)
}

/// A function over a graph. It takes a back edge only while it has fuel, so it always ends.
fn program(random: &mut fastrand::Rng, graph: &Graph) -> String {
    let dominators = Dominators::new(graph);
    let arity: VertexMap<usize> = graph
        .vertices()
        .map(|block| {
            if block == Vertex::ENTRY {
                2
            } else {
                random.usize(1..4)
            }
        })
        .collect();
    let own = |block: Vertex| {
        (0..arity[block])
            .map(move |at| format!("%p{block}_{at}"))
            .chain([format!("%v{block}")])
    };
    let mut text = String::from(
        "sil @f : $@convention(thin) (Builtin.Int64, Builtin.Int64) -> Builtin.Int64 {\n",
    );
    for block in graph.vertices() {
        let visible: Vec<String> = dominators.ancestors(block).flat_map(own).collect();
        let mut pick = |before: bool| loop {
            let value = &visible[random.usize(..visible.len())];
            if !before || *value != format!("%v{block}") {
                break value.clone();
            }
        };
        let parameters: Vec<String> = own(block)
            .take(arity[block])
            .map(|name| format!("{name} : {INT}"))
            .collect();
        writeln!(text, "bb{block}({}):", parameters.join(", ")).unwrap();
        let builtin = |name: &str, builtin: &str, a: &str, b: &str| {
            let ty = if builtin.starts_with("cmp") {
                "$Builtin.Int1"
            } else {
                INT
            };
            format!(
                "  %{name}{block} = builtin \"{builtin}_Int64\"({a} : {INT}, {b} : {INT}) : {ty}\n"
            )
        };
        // The first argument of each block counts down the fuel.
        let (one, fuel) = (format!("%one{block}"), format!("%fuel{block}"));
        text += &format!("  {one} = integer_literal {INT}, 1\n");
        text += &builtin("fuel", "sub", &format!("%p{block}_0"), &one);
        text += &builtin("m", "mul", &pick(true), &pick(true));
        text += &builtin("v", "add", &format!("%m{block}"), &fuel);
        let mut edge = |target: Vertex| {
            let values = (0..arity[target]).map(|at| {
                format!(
                    "{} : {INT}",
                    if at == 0 { fuel.clone() } else { pick(false) }
                )
            });
            format!("bb{target}({})", values.collect::<Vec<_>>().join(", "))
        };
        match *graph.successors(block) {
            [] if block.index() + 1 == graph.len() => {
                text += &format!("  return %v{block} : {INT}\n")
            }
            [] => {
                text += &format!(
                    "  %t{block} = integer_literal $Builtin.Int1, -1\n  cond_fail %t{block} : $Builtin.Int1\n  unreachable\n"
                )
            }
            [next] => text += &format!("  br {}\n", edge(next)),
            [next, other, ..] => {
                text += &builtin("l", "lshr", &format!("%v{block}"), &one);
                text += &builtin("b", "and", &format!("%l{block}"), &one);
                let (limit, predicate) = if other <= block {
                    (fuel.clone(), "cmp_slt")
                } else {
                    (one.clone(), "cmp_eq")
                };
                text += &builtin("c", predicate, &format!("%b{block}"), &limit);
                text += &format!("  cond_br %c{block}, {}, {}\n", edge(other), edge(next));
            }
        }
    }
    text + "}\n"
}

fn results(trace: &Trace) -> Vec<End> {
    [
        ["0", "5"],
        ["7", "2"],
        ["12", "-3"],
        ["21", "9"],
        ["30", "14"],
    ]
    .iter()
    .map(|args| run(trace, args))
    .collect()
}

/// The number of programs to try. A longer hunt can ask for more.
fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("IRSTEP_SEEDS").map_or(60, |count| count.parse().unwrap())
}

fn assert_valid_throughout(trace: &mut Trace, about: &str) {
    assert_eq!(trace.stopped(), None, "{about}");
    for step in 1..=trace.len() {
        trace.seek(step);
        if !trace.journal().steps()[step - 1].mid_rewrite {
            let faults = trace.dialect().verifier_errors(
                trace.ir(),
                trace.ir().root(),
                Stage::During("sese-loops"),
            );
            assert_eq!(faults, Some(vec![]), "step {step} of {about}");
        }
    }
    assert_eq!(faults_at_end(trace), [""; 0], "{about}");
}

#[test]
fn reducible_graphs_keep_their_results_and_meet_the_postconditions() {
    let mut rules = BTreeSet::new();
    for seed in seeds() {
        let mut random = fastrand::Rng::with_seed(seed);
        let graph = shape(&mut random, true);
        let text = program(&mut random, &graph);
        let expected = results(&trace(&text, "none"));
        assert!(
            expected
                .iter()
                .all(|end| matches!(end, End::Value(_) | End::Trap(_))),
            "{expected:?} {text}"
        );
        for mode in MODES {
            let (mut trace, about) = (
                rewrite(&text, mode),
                format!("seed {seed} with {mode}:\n{text}"),
            );
            assert_valid_throughout(&mut trace, &about);
            assert_eq!(results(&trace), expected, "{about}");
            let (output, declined) = (result(&mut trace), declined(&trace));
            assert!(mode != "peel" || undefs_passed(&output) == 0, "{about}");
            assert_eq!(
                region_tree(&trace)[0].starts_with("no region"),
                declined.contains(&"several-ends"),
                "{about}"
            );
            assert_eq!(
                text_at(&mut trace, 0),
                text_at(&mut super::common::trace(&text, "none"), 0)
            );
            rules.extend(
                trace
                    .journal()
                    .steps()
                    .iter()
                    .map(|step| trace.journal().rule(step).unwrap().name)
                    .chain(declined),
            );
        }
    }
    let wanted = [
        "absorb",
        "choose-member",
        "clone-shared",
        "no-filler",
        "no-join",
        "peel",
        "placeholder",
        "prune",
        "single-latch",
    ];
    assert!(wanted.iter().all(|rule| rules.contains(rule)), "{rules:?}");
}

#[test]
fn any_set_of_vetoes_leaves_a_correct_result() {
    for seed in seeds().step_by(2) {
        let mut random = fastrand::Rng::with_seed(seed);
        let graph = shape(&mut random, true);
        let text = program(&mut random, &graph);
        let optional = [
            "contract",
            "clone-shared",
            "absorb",
            "choose-member",
            "peel",
            "placeholder",
        ];
        let skips = optional
            .into_iter()
            .filter(|_| random.bool())
            .map(Into::into)
            .collect();
        let request = Request {
            pipeline: Some("sese-loops".into()),
            skips,
            ..Request::default()
        };
        let mut vetoed = request.load(&Source::new("test", &text)).unwrap();
        assert_valid_throughout(
            &mut vetoed,
            &format!("seed {seed} without {:?}:\n{text}", request.skips),
        );
        assert_eq!(results(&vetoed), results(&trace(&text, "none")), "{text}");
    }
}

/// The pass does not analyse the function again after each loop. This does.
#[test]
fn a_slot_is_left_undef_only_if_no_member_dominates_the_preheader() {
    let mut checked = 0;
    for seed in seeds() {
        let mut random = fastrand::Rng::with_seed(seed);
        let graph = shape(&mut random, true);
        let mut trace = rewrite(&program(&mut random, &graph), "peel");
        for step in steps_of(&trace, "leave-undef") {
            let span = trace.span(step - 1, step);
            let cfg = irstep::graph::Cfg::of(
                span.dialect,
                span.after,
                span.dialect.functions(span.after)[0],
            );
            let dominators = Dominators::new(&cfg);
            let blocks: Vec<Vertex> = span
                .changes
                .iter()
                .map(|it| cfg.holding(span.after, it.node).unwrap())
                .collect();
            let (&header, members) = blocks.split_last().unwrap();
            assert!(
                members
                    .iter()
                    .all(|&block| block == header || !dominators.dominates(block, header)),
                "seed {seed}"
            );
            checked += 1;
        }
    }
    assert!(checked > 10);
}

#[test]
fn irreducible_graphs_are_declined_unchanged() {
    let mut found = 0;
    for seed in seeds() {
        let mut random = fastrand::Rng::with_seed(seed);
        let graph = shape(&mut random, false);
        if !Loops::new(&graph, &Dominators::new(&graph))
            .irreducible()
            .is_empty()
        {
            found += 1;
            let text = program(&mut random, &graph);
            for trace in MODES.map(|mode| rewrite(&text, mode)) {
                assert_eq!(
                    (trace.len(), declined(&trace)),
                    (0, vec!["irreducible"]),
                    "{text}"
                );
            }
        }
    }
    assert!(found > 10);
}
