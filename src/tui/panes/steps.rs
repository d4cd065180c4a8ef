//! The step list: a window on the timeline, as passes, functions and steps.

use crate::ir::Origin;
use crate::session::Session;
use crate::text::words::count;
use crate::timeline::{At, Timeline};
use crate::tui::cursor::Shown;
use crate::view::{Class, Line};
use std::ops::Range;

/// How many rows are made on each side of the current one.
const REACH: usize = 200;

/// A row of the list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ListRow {
    /// Something that can be shown.
    Shown(Shown),
    /// So many passes of a compiler that have no row of their own.
    Quiet { unchanged: usize, folded: usize },
    /// So many steps of one pass that stepping passes over.
    Folded(usize),
}

impl ListRow {
    /// What choosing it shows.
    pub fn shown(&self) -> Option<Shown> {
        match *self {
            ListRow::Shown(shown) => Some(shown),
            _ => None,
        }
    }

    /// Whether it stands for steps that are folded.
    pub fn is_fold(self) -> bool {
        matches!(
            self,
            ListRow::Folded(_) | ListRow::Quiet { folded: 1.., .. }
        )
    }
}

/// What is folded and filtered.
#[derive(Default)]
pub struct StepList {
    /// The run whose functions are listed.
    pub open_run: Option<usize>,
    /// The pass run whose steps are listed.
    pub open_pass_run: Option<usize>,
    pub with_declined: bool,
    /// A condition, and the steps that meet it.
    pub filter: Option<(String, Vec<At>)>,
    /// The first row on the screen.
    pub top: Option<ListRow>,
}

impl StepList {
    /// Unfolds the way to a pass run's steps.
    pub fn open(&mut self, timeline: &dyn Timeline, pass_run: usize) {
        self.open_run = Some(timeline.pass_run(pass_run).run);
        self.open_pass_run = Some(pass_run);
    }

    /// The rows around the one shown, and its index among them.
    pub fn items(&self, session: &mut Session, shown: Shown) -> (Vec<ListRow>, usize) {
        let items = match &self.filter {
            Some((_, matches)) => filtered(matches, shown),
            None => self.outline(session, shown),
        };
        let index = items.iter().position(|&item| item == ListRow::Shown(shown));
        let nearest = || {
            items.iter().rposition(
                |item| matches!(item, ListRow::Shown(listed) if listed.at() <= shown.at()),
            )
        };
        let index = index.or_else(nearest).unwrap_or(0);
        (items, index)
    }

    fn outline(&self, session: &mut Session, shown: Shown) -> Vec<ListRow> {
        let own = session.timeline.run_of(shown.at().pass_run);
        let mut runs = runs_from(session, own.clone(), false);
        runs.reverse();
        runs.push((own.clone(), Listing::Row));
        runs.extend(runs_from(session, own, true));
        let mut items = Vec::new();
        for (run, listing) in runs {
            match (listing, items.last_mut()) {
                _ if run.start == 0 => items.push(ListRow::Shown(Shown::Step(At::default()))),
                (Listing::Row, _) => self.add_run(&mut items, session, run, shown),
                (Listing::Unchanged, Some(ListRow::Quiet { unchanged, .. })) => *unchanged += 1,
                (Listing::Folded, Some(ListRow::Quiet { folded, .. })) => *folded += 1,
                (Listing::Unchanged, _) => items.push(ListRow::Quiet {
                    unchanged: 1,
                    folded: 0,
                }),
                (Listing::Folded, _) => items.push(ListRow::Quiet {
                    unchanged: 0,
                    folded: 1,
                }),
                (Listing::OutOfScope, _) => {}
            }
        }
        items
    }

    fn add_run(
        &self,
        items: &mut Vec<ListRow>,
        session: &mut Session,
        run: Range<usize>,
        shown: Shown,
    ) {
        let run = without_input(&*session.timeline, run);
        items.push(ListRow::Shown(Shown::Pass(run.start)));
        if self.open_run != Some(session.timeline.pass_run(run.start).run) {
            return;
        }
        if is_brief(&*session.timeline, &run) {
            return self.add_steps(items, session, run.start, shown);
        }
        let centre = shown.at().pass_run.clamp(run.start, run.end - 1);
        let mut is_listed = |&pass_run: &usize| {
            let heading = session.timeline.pass_run(pass_run);
            let is_eventful = heading.steps != Some(0)
                || heading.has_remark()
                || heading.is_translation
                || (self.with_declined && heading.has_declined);
            (pass_run == centre && shown != Shown::Pass(pass_run))
                || (is_eventful && session.is_in_scope(At::start(pass_run)))
        };
        let earlier = (run.start..centre).rev().filter(&mut is_listed);
        let mut pass_runs: Vec<usize> = earlier.take(REACH).collect();
        pass_runs.reverse();
        pass_runs.extend((centre..run.end).filter(&mut is_listed).take(REACH));
        for pass_run in pass_runs {
            items.push(ListRow::Shown(Shown::Function(pass_run)));
            if self.open_pass_run == Some(pass_run) {
                self.add_steps(items, session, pass_run, shown);
            }
        }
    }

    fn add_steps(
        &self,
        items: &mut Vec<ListRow>,
        session: &mut Session,
        pass_run: usize,
        shown: Shown,
    ) {
        let (trace, section) = session.timeline.open(pass_run);
        let journal = trace.journal();
        let section = &journal.sections()[section];
        let done = |index: usize| journal.declined()[index].after as usize - section.steps.start;
        let centre = match shown {
            _ if shown.at().pass_run > pass_run => section.steps.len(),
            Shown::Step(at) | Shown::Declined(at, _) if at.pass_run == pass_run => at.step,
            _ => 0,
        };
        let steps = centre.saturating_sub(REACH).max(1)..=section.steps.len().min(centre + REACH);
        let mut listed: Vec<Shown> = steps
            .map(|step| Shown::Step(At { pass_run, step }))
            .collect();
        if self.with_declined {
            let all = &journal.declined()[section.declined.clone()];
            let middle = match shown {
                Shown::Declined(at, index) if at.pass_run == pass_run => index,
                _ => {
                    section.declined.start
                        + all.partition_point(|one| {
                            (one.after as usize) < section.steps.start + centre
                        })
                }
            };
            let near = middle.saturating_sub(REACH).max(section.declined.start)
                ..section.declined.end.min(middle + REACH);
            listed.extend(near.map(|index| {
                Shown::Declined(
                    At {
                        pass_run,
                        step: done(index),
                    },
                    index,
                )
            }));
            listed.sort_by_key(|it| it.at());
        }
        let all = listed.len();
        listed.retain(|&it| !matches!(it, Shown::Step(at) if it != shown && session.is_folded(at)));
        let folded = all - listed.len();
        items.extend(
            listed
                .into_iter()
                .map(ListRow::Shown)
                .chain((folded > 0).then_some(ListRow::Folded(folded))),
        );
    }

    /// A row's text, and what stands at its right edge.
    pub fn label(&self, session: &mut Session, item: ListRow, ascii: bool) -> (Line, String) {
        let is_one_function = session.dumped().or(session.function()).is_some();
        let timeline = session.timeline();
        let glyph = |fancy, plain| if ascii { plain } else { fancy };
        let fold = |is_open| {
            if is_open {
                glyph("▾ ", "v ")
            } else {
                glyph("▸ ", "> ")
            }
        };
        let steps = |steps: Option<usize>| steps.map(|steps| steps.to_string()).unwrap_or_default();
        let quiet = |text: String| (Line::of(Class::Faint, &text), String::new());
        let listed = match item {
            ListRow::Shown(listed) => listed,
            ListRow::Folded(steps) => return quiet(format!("      {steps} hidden")),
            ListRow::Quiet {
                unchanged,
                folded: 0,
            } => return quiet(format!("  {} unchanged", count(unchanged, "pass"))),
            ListRow::Quiet {
                unchanged: 0,
                folded,
            } => return quiet(format!("  {} hidden", count(folded, "pass"))),
            ListRow::Quiet { unchanged, folded } => {
                return quiet(format!("  {unchanged} unchanged, {folded} hidden"));
            }
        };
        let pass_run = timeline.pass_run(listed.at().pass_run);
        match listed {
            Shown::Step(at) if at == At::default() => {
                (Line::of(Class::Plain, "  input"), String::new())
            }
            Shown::Pass(first) => {
                let run = without_input(timeline, timeline.run_of(first));
                let line = Line::of(Class::Faint, fold(self.open_run == Some(pass_run.run)))
                    .and(Class::Strong, pass_run.pass);
                let line = if is_brief(timeline, &run) && !is_one_function {
                    line.and(Class::Plain, " ")
                        .and(Class::Plain, pass_run.function)
                } else {
                    line
                };
                let ends = [run.start, run.end - 1].map(At::start);
                let total = match timeline.number(ends[0]).zip(timeline.number(ends[1])) {
                    Some((start, end)) => timeline
                        .pass_run(run.end - 1)
                        .steps
                        // The numbers in a damaged recording need not ascend.
                        .and_then(|last| (end + last).checked_sub(start)),
                    None => run
                        .take(REACH)
                        .map(|pass_run| timeline.pass_run(pass_run).steps)
                        .sum(),
                };
                (line, steps(total))
            }
            Shown::Function(index) => {
                let is_open = self.open_pass_run == Some(index) || self.filter.is_some();
                let name = if pass_run.function.is_empty() {
                    "(program)"
                } else {
                    pass_run.function
                };
                (
                    Line::of(Class::Faint, &format!("  {}", fold(is_open))).and(Class::Plain, name),
                    steps(pass_run.steps),
                )
            }
            Shown::Step(at) => {
                let number = timeline.number(at).unwrap_or(at.step);
                let (trace, step) = timeline.locate(at);
                let step = &trace.journal().steps()[step - 1];
                let line = Line::of(Class::Faint, &format!("{number:>5} "))
                    .and(Class::Function, trace.ir().str(step.rule));
                (
                    line.and(Class::Plain, " ")
                        .and(Class::Plain, trace.ir().str(step.label)),
                    String::new(),
                )
            }
            Shown::Declined(at, index) => {
                let trace = timeline.open(at.pass_run).0;
                let declined = &trace.journal().declined()[index];
                let text = format!(
                    "    {} {} {}",
                    glyph("·", "."),
                    declined.rule.name,
                    trace.ir().str(declined.label)
                );
                (Line::of(Class::Faint, &text), String::new())
            }
        }
    }
}

/// How a pass appears in the list.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Listing {
    Row,
    /// Compilers run very many passes that change nothing, so those share a row.
    Unchanged,
    /// It did only bookkeeping, or worked on libraries' functions.
    Folded,
    /// It did not work on the function that the session keeps to.
    OutOfScope,
}

fn listing(session: &mut Session, run: Range<usize>) -> Listing {
    let mut listing = Listing::OutOfScope;
    for pass_run in run {
        let heading = session.timeline.pass_run(pass_run);
        if heading.origin == Origin::Pass {
            return Listing::Row;
        }
        let is_first = heading.is_input() || heading.is_first_dump;
        let is_quiet = heading.steps == Some(0) && !heading.has_remark() && !heading.is_translation;
        match session.is_in_scope(At::start(pass_run)) {
            false => {}
            // A function's first dump does not show that a pass left it unchanged.
            true if is_quiet && is_first => {}
            true if is_quiet && listing == Listing::Folded => {}
            true if is_quiet => listing = Listing::Unchanged,
            true if session.is_all_folded(pass_run) => listing = Listing::Folded,
            true => return Listing::Row,
        }
    }
    listing
}

/// The passes after or before one, nearest first, until enough of them have a row of their own.
fn runs_from(
    session: &mut Session,
    mut run: Range<usize>,
    forwards: bool,
) -> Vec<(Range<usize>, Listing)> {
    let (mut runs, mut rows) = (Vec::new(), 0);
    while rows < REACH / 2 && runs.len() < 250 * REACH {
        let next = if forwards {
            Some(run.end)
        } else {
            run.start.checked_sub(1)
        };
        let Some(next) = next.filter(|&next| next < session.timeline.pass_run_count()) else {
            break;
        };
        run = session.timeline.run_of(next);
        let listing = listing(session, run.clone());
        rows += usize::from(listing == Listing::Row);
        runs.push((run.clone(), listing));
    }
    runs
}

/// A dump before a pass may also be the first of its function, and the row is then the pass's.
fn without_input(timeline: &dyn Timeline, run: Range<usize>) -> Range<usize> {
    let own = run.clone().find(|&it| !timeline.pass_run(it).is_input());
    own.unwrap_or(run.start)..run.end
}

/// Whether a pass of a log is about one function, so that one row can name both.
fn is_brief(timeline: &dyn Timeline, run: &Range<usize>) -> bool {
    timeline.pass_run(run.start).origin != Origin::Pass && run.len() == 1
}

fn filtered(matches: &[At], shown: Shown) -> Vec<ListRow> {
    let centre = matches.partition_point(|&at| at < shown.at());
    let near = &matches[centre.saturating_sub(REACH)..matches.len().min(centre + REACH)];
    let group = |steps: &[At]| {
        let listed = steps.iter().map(|&at| Shown::Step(at));
        std::iter::once(Shown::Function(steps[0].pass_run))
            .chain(listed)
            .map(ListRow::Shown)
            .collect::<Vec<_>>()
    };
    near.chunk_by(|a, b| a.pass_run == b.pass_run)
        .flat_map(group)
        .collect()
}
