//! Why code was left as it is: the rewrites that were declined for it, in any of its function's IRs, and what the
//! final code shows where a compiler says nothing.

use super::leftovers::{self, Remaining};
use super::{SourceLine, stack_of, statement_of};
use crate::graph::{Cfg, Dominators, Loops};
use crate::ir::{
    Declined, Dialect, Leftover, NodeId, NodeMap, NodeSet, Origin, Provenance, Shape, Store,
};
use crate::text::words::without_stamp;
use crate::timeline::{At, Span, Timeline};
use crate::view::{Class, Line};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

/// How many pieces of code from one source line are asked about.
const ASKED: usize = 200;

/// The most refusals in an answer.
const LISTED: usize = 2000;

/// The code that a user asks about.
pub struct Question<'a> {
    /// The pass run on the screen, and the steps of its trace that are shown.
    pub pass_run: usize,
    pub steps: Range<usize>,
    /// One node there. Without it, the question is about the line, or else about the function.
    pub node: Option<NodeId>,
    /// The source line, by which the code is found in other IRs.
    pub line: Option<SourceLine>,
    /// The name of the function, or nothing.
    pub function: &'a str,
}

/// How a refusal is related to the code in question, the closest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Relation {
    Own,
    /// It is about the loop that the code is in.
    Loop,
    Near,
    /// It is about a call of the code's function.
    Call,
    Function,
    Elsewhere,
}

/// One reason why some code was not optimised.
pub struct Refusal {
    pub at: At,
    /// Its index among the journal's declined rewrites. It has none if it was read from the final code.
    pub declined: Option<usize>,
    /// The code to look at.
    pub node: NodeId,
    pub rule: &'static str,
    pub reason: Line,
}

/// The refusals that are closest to some code, and how close that is.
pub fn why_not(
    timeline: &mut dyn Timeline,
    question: &Question,
) -> Option<(Relation, Vec<Refusal>)> {
    let traces = traces_to_ask(timeline, question.pass_run);
    let found: Vec<Found> = (traces.into_iter())
        .map(|last| Found::in_trace(timeline, last, question))
        .collect();
    let of_leftovers = found
        .iter()
        .flat_map(|it| &it.leftovers)
        .map(|it| it.0)
        .min();
    let of_declined = found.iter().flat_map(|it| it.declined.iter().copied());
    let closest = of_declined.chain(of_leftovers).min()?;
    let is_listed = |relation| match (closest, relation) {
        (Relation::Own, Relation::Loop) => true,
        // A value that its function returns may be needed only because the function was not inlined.
        (Relation::Own, Relation::Call) => of_leftovers == Some(Relation::Own),
        _ => relation == closest,
    };
    let (mut refusals, mut remarks) = (Vec::new(), Vec::new());
    for Found {
        last,
        declined,
        leftovers,
    } in found
    {
        let listed = leftovers.into_iter().filter(|it| is_listed(it.0));
        refusals.extend(listed.map(|(_, at, leftover)| Refusal {
            at,
            declined: None,
            node: leftover.cause,
            rule: leftover.kind,
            reason: Line::of(Class::Plain, &leftover.reason),
        }));
        let listed = (0..declined.len()).filter(|&index| is_listed(declined[index]));
        remarks.extend(
            listed
                .take(LISTED)
                .map(|it| Refusal::of(timeline, last, it)),
        );
    }
    // LLVM follows the reason why a loop is not vectorised with the same sentence without the reason.
    remarks.dedup_by(|later, earlier| {
        let (later, earlier) = (later.reason.to_string(), earlier.reason.to_string());
        earlier.starts_with(&format!("{later}: "))
    });
    refusals.append(&mut remarks);
    refusals.truncate(LISTED);
    Some((closest, refusals))
}

impl Refusal {
    fn of(timeline: &mut dyn Timeline, pass_run: usize, index: usize) -> Refusal {
        let trace = timeline.open(pass_run).0;
        let (journal, ir) = (trace.journal(), trace.ir());
        let (declined, sections) = (&journal.declined()[index], journal.sections());
        let section = sections.partition_point(|section| section.declined.end <= index);
        let step = declined.after as usize - sections[section].steps.start;
        let node = declined.blocker.unwrap_or(declined.subject);
        let (rule, reason) = (
            declined.rule.name,
            Line::from(&journal.refusal(ir, declined)),
        );
        let pass_run = timeline.pass_run_of_section(pass_run, section);
        Refusal {
            at: At { pass_run, step },
            declined: Some(index),
            node,
            rule,
            reason,
        }
    }
}

/// The last pass run of each IR of a function that may have an answer.
fn traces_to_ask(timeline: &mut dyn Timeline, pass_run: usize) -> Vec<usize> {
    let own = timeline.last_of_trace(pass_run);
    if timeline.is_one_trace() {
        return vec![own];
    }
    let first = timeline.pass_run_of_section(own, 1);
    let mut traces = BTreeMap::new();
    for other in 1..timeline.pass_run_count() {
        let (heading, wanted) = (timeline.pass_run(other), timeline.pass_run(first));
        // Until it was translated, a function may have been a part of the whole program's dumps.
        if heading.function == wanted.function
            || (heading.function.is_empty() && wanted.is_translation)
        {
            let (_, has_declined) = traces
                .entry(timeline.last_of_trace(other))
                .or_insert((other, false));
            *has_declined |= heading.has_declined;
        }
    }
    // To open a whole trace is to infer all of its steps.
    traces.retain(|_, &mut (first, has_declined)| {
        let semantics = timeline.open(first).0.dialect().semantics();
        has_declined || semantics.is_some_and(|it| it.leftovers().is_some())
    });
    traces.into_keys().collect()
}

/// All refusals of one trace, each with its relation to the question.
struct Found {
    last: usize,
    /// In the order of the journal.
    declined: Vec<Relation>,
    leftovers: Vec<(Relation, At, Leftover)>,
}

impl Found {
    fn in_trace(timeline: &mut dyn Timeline, last: usize, question: &Question) -> Found {
        let is_shown = timeline.last_of_trace(question.pass_run) == last;
        let heading = timeline.pass_run(last);
        let is_by_compiler = heading.origin != Origin::Pass;
        let is_one_function = is_by_compiler && !heading.function.is_empty();
        let remaining = match is_by_compiler {
            true => leftovers::remaining(timeline, last),
            false => Vec::new(),
        };
        let trace = timeline.open(last).0;
        let (dialect, end) = (trace.dialect(), trace.len());

        let steps = if is_shown {
            question.steps.clone()
        } else {
            end..end
        };
        let span = trace.span(steps.start, steps.end);
        let nodes: Vec<NodeId> = match (question.node, &question.line) {
            (Some(node), _) if is_shown => vec![node],
            (_, Some(line)) => (line.nodes(dialect, span.after, span.after.root()))
                .take(ASKED)
                .collect(),
            _ => Vec::new(),
        };
        let mut declined = relations(span, &nodes);
        let statements: NodeSet = (nodes.iter())
            .map(|&node| statement_of(dialect, span.holding(node), node))
            .collect();

        // Only remarks and source lines are looked up in the final code, and the way there may be long.
        if is_by_compiler || question.line.is_some() {
            trace.seek(end);
        }
        let (journal, ir) = (trace.journal(), trace.ir());
        let is_on_line = |node| {
            let is_code = dialect.shape(ir, node) == Shape::Statement;
            let line = question.line.as_ref();
            is_code && line.is_some_and(|line| line.is_in(&stack_of(dialect, ir, node)))
        };
        let in_program = |node| {
            let is_inside = is_by_compiler && is_within(dialect, ir, node, question.function);
            match is_one_function || is_inside {
                true => Relation::Function,
                false => Relation::Elsewhere,
            }
        };
        let is_about_line = !is_shown || question.node.is_none();
        for (relation, declined) in declined.iter_mut().zip(journal.declined()) {
            // The code that a remark is about may be gone by the step that is shown, or not be there yet.
            let place = declined.blocker.unwrap_or(declined.subject);
            *relation = match is_about_line && is_on_line(place) {
                true => Relation::Own,
                false => in_program(declined.subject).min(*relation),
            };
        }

        let relate = |Remaining {
                          at,
                          leftover,
                          nodes,
                      }| {
            let is_own = |node| statements.contains(&node) || is_on_line(node);
            match nodes.iter().copied().any(is_own) {
                true => (Relation::Own, at, leftover),
                false => (in_program(nodes[0]), at, leftover),
            }
        };
        Found {
            last,
            declined,
            leftovers: remaining.into_iter().map(relate).collect(),
        }
    }
}

fn is_within(dialect: &dyn Dialect, ir: &Store, node: NodeId, function: &str) -> bool {
    let mut around = (ir.ancestors(node)).filter(|&it| dialect.shape(ir, it) == Shape::Function);
    around.any(|it| without_stamp(&dialect.function_name(ir, it)) == without_stamp(function))
}

/// The relation of each declined rewrite in the journal to some nodes of one function.
fn relations(span: Span, nodes: &[NodeId]) -> Vec<Relation> {
    let (dialect, declined) = (span.dialect, span.journal.declined());
    let mut relations = vec![Relation::Elsewhere; declined.len()];
    let Some(&first) = nodes.first() else {
        return relations;
    };
    let mut relate = |index: usize, relation: Relation| {
        relations[index] = relation.min(relations[index]);
    };
    for &node in nodes {
        let distances = Distances::around(dialect, span.holding(node), node);
        let nearest = declined.iter().filter_map(|it| distances.to(it)).min();
        for (index, declined) in declined.iter().enumerate() {
            match distances.to(declined) {
                distance if distance != nearest => {}
                Some(..AROUND) => relate(index, Relation::Own),
                Some(_) => relate(index, Relation::Near),
                None => {}
            }
        }
    }
    let ir = span.holding(first);
    let Some(function) = dialect.function_of(ir, first) else {
        return relations;
    };
    let (in_loops, name) = (
        loops_around(dialect, ir, function, nodes),
        dialect.function_name(ir, function),
    );
    for (index, declined) in declined.iter().enumerate() {
        if in_loops.contains(&declined.subject) {
            relate(index, Relation::Loop);
        } else if declined.rule.name == "not-inlined"
            && ir.str(declined.label) == without_stamp(&name)
        {
            relate(index, Relation::Call);
        }
    }
    let sections = span.journal.sections().iter();
    for section in sections.filter(|section| section.function == function) {
        (section.declined.clone()).for_each(|index| relate(index, Relation::Function));
    }
    relations
}

/// The distance of the nearest code that is no part of a node's own statement.
const AROUND: usize = 2;

/// How far nodes are from one: 0 for itself, 1 for its statement, and more for the code around that.
struct Distances(NodeMap<usize>);

impl Distances {
    fn around(dialect: &dyn Dialect, ir: &Store, node: NodeId) -> Distances {
        let mut distances = NodeMap::default();
        let original = |&node: &NodeId| match ir.origin(node) {
            Provenance::Cloned(original) => Some(original),
            _ => None,
        };
        let mut add = |node: NodeId, distance: usize| {
            for node in std::iter::successors(Some(node), original) {
                distances.entry(node).or_insert(distance);
            }
        };
        // A declined rewrite may name the binder, its binding, or the construct that is bound.
        let with_parts = |node| std::iter::once(node).chain(ir.children(node).take(4));
        for own in [node, ir.target(node).unwrap_or(node)] {
            add(own, 0);
            with_parts(statement_of(dialect, ir, own))
                .flat_map(with_parts)
                .take(24)
                .for_each(|part| add(part, 1));
        }
        let around = (ir.ancestors(node).take(1000))
            .take_while(|&node| dialect.shape(ir, node) != Shape::Function);
        for (distance, ancestor) in around.enumerate() {
            let binders = (ir.children(ancestor).take(4))
                .filter(|&child| dialect.shape(ir, child) == Shape::Binder);
            (binders.chain([ancestor])).for_each(|node| add(node, AROUND + distance));
        }
        Distances(distances)
    }

    fn to(&self, declined: &Declined) -> Option<usize> {
        let is_blocker = || {
            self.0
                .get(&declined.blocker?)
                .is_some_and(|&it| it == 0)
                .then_some(AROUND)
        };
        let of_subject = self
            .0
            .get(&declined.subject)
            .map(|&distance| distance.max(1));
        of_subject.or_else(is_blocker)
    }
}

/// The blocks of the innermost loop around each node, without those of inner loops. Any of them may be the header by
/// the time that a pass looks at the loop.
fn loops_around(dialect: &dyn Dialect, ir: &Store, function: NodeId, nodes: &[NodeId]) -> NodeSet {
    let cfg = Cfg::of(dialect, ir, function);
    let loops = Loops::new(&cfg, &Dominators::new(&cfg));
    let headers: BTreeSet<_> = (nodes.iter())
        .filter_map(|&node| loops.innermost(cfg.holding(ir, node)?))
        .collect();
    let is_inside = |block| {
        loops
            .innermost(block)
            .is_some_and(|it| headers.contains(&it))
    };
    let inside = cfg.iter().filter(|&(block, _)| is_inside(block));
    inside.map(|(_, block)| block).collect()
}
