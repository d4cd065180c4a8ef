//! `address-lowering` gives each opaque value a place in memory, and rewrites its instructions to address forms.
//!
//! The phases, in order: `prepare`, `storage`, `phis`, `rewrite` (with `uses`, `calls`, `casts` and `moves`, which get
//! their addresses from `projections`), `placement`, `cleanup` and `nesting`.

mod calls;
mod casts;
mod cleanup;
mod emit;
mod flow;
mod moves;
mod nesting;
mod phis;
mod placement;
mod prepare;
mod projections;
mod rewrite;
mod rules;
mod storage;
mod uses;
mod values;

use crate::dialects::sil::build::Names;
use crate::dialects::sil::node::{Kind, View};
use crate::dialects::sil::types::{Signature, Types, signature};
use crate::ir::{Arg, NodeId, NodeMap, NodeSet, Options, Pass, PassOption, Rewriter, Rule, Stop, Sym};
use flow::{Flow, Order};
use rustc_hash::FxHashMap;
use std::rc::Rc;
use values::Values;

pub(in crate::dialects::sil) static PASS: Pass = Pass {
    name: "address-lowering",
    summary: "Gives each value of address-only type a place in memory, where possible inside the aggregate or the \
              result that it ends up in, and rewrites its instructions to work on that address.",
    origin: "Swift 6.0's AddressLowering, by Apple and the Swift project authors, with the placing of projections from \
             pull request 63033 of swiftlang/swift. Unlike the original, it shares no storage with a phi that is still \
             live, never prepares an enum or an existential that already holds a value, frees a slot on a back edge \
             even if it is the only one, and declines a function on which the original would abort.",
    options: &[PassOption {
        name: "project",
        values: &[
            ("at-storage", "Make each projection right after its storage, and sink it at the end."),
            (
                "at-use",
                "Make it before the instruction that first needs it, as the pass once did. This can break dominance.",
            ),
        ],
    }],
    rules: rules::ALL,
    run,
};

fn run(rw: &mut Rewriter, options: &Options) -> Result<(), Stop> {
    let mut types = Types::of(rw);
    types.learn(rw);
    let (mut order, mut values) = (Order::default(), Values::default());
    let functions = rw.children(rw.root()).filter(|&item| rw.is(item, Kind::Function) && rw.is_ossa(item));
    for function in functions.filter(|&function| rw.first(function).is_some()).collect::<Vec<_>>() {
        rw.enter(function);
        types.enter(rw, function);
        let start = rw.checkpoint();
        match lower(rw, &mut types, &mut order, &mut values, function, options.is("project", "at-use")) {
            Ok(()) => {}
            Err(Halt::Stopped(stop)) => return Err(stop),
            Err(Halt::Declined(Refusal { rule, blocker, template, args })) => {
                rw.rollback(start);
                rw.decline(rule, function, Some(blocker).filter(|&node| rw.is_live(node)), template, &args);
            }
        }
    }
    Ok(())
}

fn lower(
    rw: &mut Rewriter,
    types: &mut Types,
    order: &mut Order,
    values: &mut Values,
    function: NodeId,
    at_use: bool,
) -> Done {
    let ty = rw.function_type(function).to_owned();
    let Some(signature) = signature(rw, &ty, &[]) else {
        return refuse(&rules::UNKNOWN_TYPE, function, "The type of {0} is not a function type.", &[rw.text(function)]);
    };
    values.clear();
    let names = Names::of(rw, function);
    let cfg = prepare::drop_unreachable(rw, function)?;
    let flow = Flow::of(rw, cfg, order);
    let mut lowering = Lowering { rw, types, flow, names, signature, function, at_use, made: Made::default(), values };
    lowering.prepare()?;
    if lowering.values.is_empty() && lowering.made.is_empty() {
        return Ok(());
    }
    lowering.choose_storage()?;
    lowering.coalesce_phis()?;
    lowering.rewrite()?;
    lowering.place_slots()?;
    lowering.sink_projections()?;
    lowering.clean_up()?;
    lowering.fix_nesting()
}

/// The work on one function.
struct Lowering<'a, 'r> {
    rw: &'a mut Rewriter<'r>,
    types: &'a mut Types,
    flow: Flow<'a>,
    names: Names,
    signature: Rc<Signature>,
    function: NodeId,
    /// Whether projections are made where they are first needed.
    at_use: bool,
    values: &'a mut Values,
    made: Made,
}

/// What one phase leaves for a later one.
#[derive(Default)]
struct Made {
    /// The arguments through which results are returned.
    results: Vec<NodeId>,
    /// The instructions that leave the function.
    exits: Vec<NodeId>,
    /// The calls, casts and yields that need rewriting even if no opaque value takes part.
    pending: Vec<NodeId>,
    /// Those of them that have been rewritten.
    settled: NodeSet,
    /// The instruction that opens each archetype.
    openings: FxHashMap<String, NodeId>,
    /// The instructions whose types depend on each opening, once that is asked.
    dependents: Option<FxHashMap<String, Vec<NodeId>>>,
    /// The stack slots, and the projections into users, in order of creation.
    slots: Vec<NodeId>,
    projections: Vec<NodeId>,
    /// The opening right after which an address was made.
    anchors: NodeMap<NodeId>,
    /// The moves before each branch, in their order.
    moves: NodeMap<Vec<moves::Move>>,
    /// The instructions that have lost a user.
    orphans: Vec<NodeId>,
    /// The source location for new instructions.
    location: Sym,
}

impl Made {
    fn is_empty(&self) -> bool {
        self.results.is_empty() && self.pending.is_empty()
    }
}

/// Why the work on a function ends early.
enum Halt {
    Stopped(Stop),
    Declined(Refusal),
}

struct Refusal {
    rule: &'static Rule,
    blocker: NodeId,
    template: &'static str,
    args: Vec<Arg<'static>>,
}

impl From<Stop> for Halt {
    fn from(stop: Stop) -> Halt {
        Halt::Stopped(stop)
    }
}

type Done<T = ()> = Result<T, Halt>;

/// Declines the whole function. The words are symbols, since nodes may not outlive the rollback.
fn refuse<T>(rule: &'static Rule, blocker: NodeId, template: &'static str, words: &[Sym]) -> Done<T> {
    Err(Halt::Declined(Refusal { rule, blocker, template, args: words.iter().map(|&word| Arg::Code(word)).collect() }))
}
