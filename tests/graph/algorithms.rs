//! Random graphs against petgraph and against the definitions.

use irstep::graph::{Dominators, Graph, Loops, Vertex};
use petgraph::algo::{dominators::simple_fast, is_cyclic_directed};
use petgraph::graph::{DiGraph, NodeIndex};
use std::collections::BTreeSet;

fn random_graphs() -> impl Iterator<Item = Graph> {
    (0..400).map(|seed| {
        let mut random = fastrand::Rng::with_seed(seed);
        let len = random.usize(1..20);
        let mut edges = Vec::new();
        for source in 0..len {
            for _ in 0..[0, 1, 1, 2, 2, 2, 3][random.usize(..7)] {
                let onward = (source + random.usize(1..4)).min(len - 1);
                edges.push((
                    source,
                    if random.u8(..4) == 0 {
                        random.usize(..len)
                    } else {
                        onward
                    },
                ));
            }
        }
        Graph::new(len, &edges)
    })
}

fn node(vertex: Vertex) -> NodeIndex {
    NodeIndex::new(vertex.index())
}

fn vertex(node: NodeIndex) -> Vertex {
    node.index().into()
}

fn oracle(len: usize, edges: impl Iterator<Item = (Vertex, Vertex)>) -> DiGraph<(), ()> {
    let mut oracle = DiGraph::new();
    (0..len).for_each(|_| _ = oracle.add_node(()));
    oracle.extend_with_edges(edges.map(|(source, target)| (node(source), node(target))));
    oracle
}

#[test]
fn dominators_agree_with_petgraph() {
    for graph in random_graphs() {
        let (tree, expected) = (
            Dominators::new(&graph),
            simple_fast(&oracle(graph.len(), graph.edges()), 0.into()),
        );
        let chain = |block| {
            expected
                .dominators(node(block))
                .into_iter()
                .flatten()
                .map(vertex)
        };
        for a in graph.vertices() {
            assert_eq!(tree.parent(a), chain(a).nth(1), "{graph:?}");
            assert_eq!(tree.depth(a), chain(a).skip(1).count());
            for b in graph.vertices() {
                let dominates = chain(b).any(|above| above == a);
                assert_eq!(tree.dominates(a, b), dominates);
                assert_eq!(tree.subtree(a).contains(&b), dominates);
                assert_eq!(
                    tree.common_ancestor(a, b),
                    chain(a).find(|&x| chain(b).any(|y| x == y))
                );
            }
        }
    }
}

#[test]
fn post_dominators_agree_with_petgraph() {
    for graph in random_graphs() {
        let (tree, exit) = (Dominators::post(&graph), Vertex::from(graph.len()));
        let reaches_an_exit = graph.reaches_an_exit();
        let endless_ends = tree
            .roots()
            .iter()
            .copied()
            .filter(|&root| !reaches_an_exit[root]);
        // With several ends, the forest's roots also hold the blocks that choose between them.
        if endless_ends.count() > 1
            || reaches_an_exit.contains(&false) && reaches_an_exit.contains(&true)
        {
            assert!(graph.vertices().all(|block| tree.contains(block)));
            continue;
        }
        let is_end = |&block: &Vertex| tree.parent(block).is_none() && !reaches_an_exit[block];
        let ends = graph
            .vertices()
            .filter(|block| graph.successors(*block).is_empty() || is_end(block));
        let reversed = graph
            .edges()
            .map(|(source, target)| (target, source))
            .chain(ends.map(|end| (exit, end)));
        let expected = simple_fast(&oracle(graph.len() + 1, reversed), node(exit));
        for block in graph.vertices() {
            let parent = expected.immediate_dominator(node(block)).map(vertex);
            assert_eq!(
                Some(tree.parent(block).unwrap_or(exit)),
                parent,
                "{graph:?}"
            );
        }
    }
}

#[test]
fn frontiers_and_paths_follow_their_definitions() {
    for graph in random_graphs() {
        let tree = Dominators::new(&graph);
        let (frontiers, sizes) = (tree.frontiers(&graph), tree.frontier_sizes(&graph));
        let starts = [1, 2].map(|most| (most, tree.frontiers_up_to(&graph, most)));
        for block in graph.vertices() {
            let strictly = |below| below != block && tree.dominates(block, below);
            let leaving = graph
                .edges()
                .filter(|&(source, target)| tree.dominates(block, source) && !strictly(target));
            let expected: BTreeSet<_> = leaving.map(|(_, target)| target).collect();
            assert_eq!(frontiers[block], Vec::from_iter(expected));
            assert_eq!(sizes[block], frontiers[block].len());
            for (most, starts) in &starts {
                assert_eq!(starts[block], frontiers[block][..sizes[block].min(*most)]);
            }
            for goal in graph.vertices() {
                let path = graph.path_avoiding(goal, block);
                assert_eq!(path.is_some(), tree.contains(goal) && !strictly(goal));
                if let Some(path) = path {
                    assert_eq!((path[0], path[path.len() - 1]), (Vertex::ENTRY, goal));
                    assert!(path.windows(2).all(
                        |pair| pair[0] != block && graph.successors(pair[0]).contains(&pair[1])
                    ));
                }
            }
        }
    }
}

#[test]
fn loops_follow_their_definition() {
    for graph in random_graphs() {
        let tree = Dominators::new(&graph);
        let loops = Loops::new(&graph, &tree);
        let mut depths = graph.table(0);
        for header in graph.vertices() {
            let mut stack = graph.predecessors(header).to_vec();
            stack.retain(|&latch| tree.dominates(header, latch));
            let mut expected = BTreeSet::from_iter(stack.first().map(|_| header));
            while let Some(block) = stack.pop() {
                if tree.contains(block) && expected.insert(block) {
                    stack.extend(graph.predecessors(block));
                }
            }
            assert_eq!(
                BTreeSet::from_iter(loops.blocks(header).iter().copied()),
                expected,
                "{graph:?}"
            );
            assert!(
                graph
                    .vertices()
                    .all(|block| loops.contains(header, block) == expected.contains(&block))
            );
            expected.iter().for_each(|&block| depths[block] += 1);
        }
        assert!(
            graph
                .vertices()
                .all(|block| loops.depth(block) == depths[block])
        );
        let forward = graph
            .edges()
            .filter(|&(source, target)| tree.contains(source) && !tree.dominates(target, source));
        assert_eq!(
            is_cyclic_directed(&oracle(graph.len(), forward)),
            !loops.irreducible().is_empty()
        );
        assert!(
            loops
                .irreducible()
                .iter()
                .all(|cycle| cycle.entries.len() >= 2)
        );
    }
}

#[test]
fn orders_differ_in_which_arm_comes_first() {
    let diamond = Graph::new(4, &[(0, 1), (0, 2), (1, 3), (2, 3)]);
    assert_eq!(diamond.reverse_post_order(), [0, 2, 1, 3].map(Vertex::from));
    assert_eq!(diamond.program_order(), [0, 1, 2, 3].map(Vertex::from));
}

#[test]
fn a_long_chain_whose_blocks_all_branch_to_the_exit_and_the_entry() {
    let last = 50_000;
    let edges: Vec<_> = (0..last)
        .flat_map(|block| [(block, last), (block, block + 1), (block, 0)])
        .collect();
    let graph = Graph::new(last + 1, &edges);
    let tree = Dominators::new(&graph);
    assert_eq!(
        (tree.parent(last.into()), tree.depth((last - 1).into())),
        (Some(Vertex::ENTRY), last - 1)
    );
    assert_eq!(Dominators::post(&graph).children(last.into()).len(), last);
    assert_eq!(Loops::new(&graph, &tree).blocks(Vertex::ENTRY).len(), last);
}
