//! `address-lowering` gives each opaque value a place in memory, and rewrites its instructions to address forms.
//!
//! The phases, in order: `prepare`, `storage`, `phis`, `rewrite` (with `uses`, `stores`, `references`, `calls`,
//! `results`, `casts` and `moves`, which get their addresses from `projections`), `placement`, `cleanup`, `nesting`, and
//! the check of the `postcondition`.

mod borrows;
mod calls;
mod casts;
mod cleanup;
mod emit;
mod flow;
mod moves;
mod nesting;
mod phis;
mod placement;
mod postcondition;
mod prepare;
mod projections;
mod references;
mod results;
mod rewrite;
mod rules;
mod storage;
mod stores;
mod strings;
mod uses;
mod values;

pub(in crate::dialects::sil) use postcondition::Postcondition;

use crate::dialects::sil::names::Names;
use crate::dialects::sil::node::View;
use crate::dialects::sil::rows::Rows;
use crate::dialects::sil::types::{Signature, Types, signature_with};
use crate::ir::{
    Arg, Build, NodeId, NodeMap, NodeSet, Options, Pass, PassOption, Rewriter, Rule, Stop, Sym,
    VerifierError,
};
use borrows::Borrows;
use flow::{Flow, Order};
use rustc_hash::FxHashMap;
use std::rc::Rc;
use strings::Strings;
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
            (
                "at-storage",
                "Make each projection right after its storage, and sink it at the end.",
            ),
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
    let mut postcondition = Postcondition::default();
    if postcondition.is_lowered(rw) {
        return Ok(());
    }
    let has_body = |&function: &NodeId| rw.entry_block(function).is_some();
    let functions: Vec<NodeId> = rw.functions().filter(has_body).collect();
    let mut tables = Tables {
        types: Types::of(rw),
        ..Tables::default()
    };
    tables.types.learn(rw);
    for function in functions {
        rw.enter(function);
        let start = rw.checkpoint();
        let at_use = options.is("project", "at-use");
        let done = if rw.is_ossa(function) {
            lower(rw, &mut tables, function, at_use).and_then(|()| {
                let left = postcondition.error(rw, &mut tables.types, function);
                decline_for(rw, left, "The pass cannot finish: {0}.")
            })
        } else {
            let left = postcondition.unlowered_convention(rw, function);
            decline_for(
                rw,
                left,
                "The pass needs ownership, and the function is not [ossa]. So {0}.",
            )
        };
        match done {
            Ok(()) => {}
            Err(Halt::Stopped(stop)) => return Err(stop),
            Err(Halt::Declined(Declined {
                rule,
                blocker,
                template,
                args,
            })) => {
                rw.rollback(start);
                rw.decline(
                    rule,
                    function,
                    Some(blocker).filter(|&node| rw.is_live(node)),
                    template,
                    &args,
                );
            }
        }
    }
    Ok(())
}

/// The tables that are as large as the module, and so serve one function after another.
#[derive(Default)]
struct Tables {
    types: Types,
    names: Names,
    strings: Strings,
    order: Order,
    values: Values,
}

fn lower(rw: &mut Rewriter, tables: &mut Tables, function: NodeId, at_use: bool) -> Done {
    let Tables {
        types,
        names,
        strings,
        order,
        values,
    } = tables;
    let ty = rw.function_type(function).to_owned();
    let Some(signature) = signature_with(&ty, "", |ty| rw.intern(&ty)) else {
        return decline(
            &rules::UNKNOWN_TYPE,
            function,
            "The type of {0} is not a function type.",
            &[rw.text(function)],
        );
    };
    types.enter(rw, function);
    names.enter(rw, function);
    values.clear();
    let (cfg, dominators) = prepare::drop_unreachable(rw, function)?;
    let (flow, (rows, borrows, state)) = (Flow::of(rw, cfg, dominators, order), Default::default());
    let mut lowering = Lowering {
        rw,
        types,
        flow,
        rows,
        names,
        strings,
        signature,
        function,
        at_use,
        values,
        borrows,
        state,
    };
    lowering.prepare()?;
    if lowering.values.is_empty() && lowering.state.is_empty() {
        return Ok(());
    }
    if let Some(edge) = lowering
        .rw
        .entry_block(function)
        .and_then(|entry| lowering.rw.uses(entry).next())
    {
        let template = "A branch leads to the entry block {0}, so the function's arguments and slots have no place.";
        return decline(
            &rules::UNSUPPORTED,
            edge,
            template,
            &[lowering.rw.name(edge)],
        );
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
    rows: Rows,
    names: &'a mut Names,
    strings: &'a mut Strings,
    signature: Rc<Signature>,
    function: NodeId,
    /// Whether projections are made where they are first needed.
    at_use: bool,
    values: &'a mut Values,
    borrows: Borrows,
    state: State,
}

/// What one phase leaves for a later one.
#[derive(Default)]
struct State {
    /// The arguments through which results are returned, each with the index of its result.
    results: Vec<(usize, NodeId)>,
    /// The instructions that leave the function.
    exits: Vec<NodeId>,
    /// The calls, casts and yields that need rewriting even if no opaque value takes part.
    pending: Vec<NodeId>,
    /// Those of them that have been rewritten.
    rewritten: NodeSet,
    /// The instruction that opens each archetype.
    openings: FxHashMap<String, NodeId>,
    /// The instructions whose types depend on each opening, once that is asked.
    dependents: Option<FxHashMap<String, Vec<NodeId>>>,
    /// The stack slots, and the projections into users, in order of creation.
    slots: Vec<NodeId>,
    projections: Vec<NodeId>,
    /// The opening right after which an address was made.
    pinned_after: NodeMap<NodeId>,
    /// The moves before each branch, in their order.
    moves: NodeMap<moves::Moves>,
    /// The `debug_value`s of a slot, once a store has asked, and until the slot gets another.
    debug_values: NodeMap<Vec<NodeId>>,
    /// The instructions that have lost a user.
    maybe_dead: Vec<NodeId>,
    /// The source location for new instructions.
    location: Sym,
}

impl State {
    /// The argument through which the result of some index is returned.
    fn result_argument(&self, index: usize) -> Option<NodeId> {
        self.results
            .binary_search_by_key(&index, |result| result.0)
            .ok()
            .map(|at| self.results[at].1)
    }

    fn is_empty(&self) -> bool {
        self.results.is_empty() && self.pending.is_empty()
    }
}

/// Why the work on a function ends early.
enum Halt {
    Stopped(Stop),
    Declined(Declined),
}

struct Declined {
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
fn decline<T>(
    rule: &'static Rule,
    blocker: NodeId,
    template: &'static str,
    words: &[Sym],
) -> Done<T> {
    Err(Halt::Declined(Declined {
        rule,
        blocker,
        template,
        args: words.iter().map(|&word| Arg::Code(word)).collect(),
    }))
}

/// Declines the whole function if something in it is left to lower.
fn decline_for(rw: &mut Rewriter, left: Option<VerifierError>, template: &'static str) -> Done {
    left.map_or(Ok(()), |left| {
        let words = [rw.intern(&left.message)];
        decline(&rules::UNSUPPORTED, left.node, template, &words)
    })
}
