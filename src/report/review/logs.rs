//! Two compilers' logs, aligned by function and by pass.

use super::course::{self, Alignment, Move, key, line_up, unnamed, unnumbered};
use super::finding::{Depth, Finding, Review, stretches};
use crate::analysis::Size;
use crate::diff::{self, fingerprint};
use crate::ir::Store;
use crate::report::{Entry, Wants};

use crate::timeline::{At, Timeline};
use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};

/// Two logs that have been read to their ends.
pub struct Logs {
    names: [String; 2],
    timelines: [Box<dyn Timeline>; 2],
    tracks: Vec<Track>,
}

/// One function's pass runs on both sides, lined up by pass.
struct Track {
    function: String,
    rows: Vec<[Option<usize>; 2]>,
}

/// The first pass after which a function differs.
struct Divergence {
    track: usize,
    /// Each side's pass run for that pass.
    pass_runs: [Option<usize>; 2],
    /// Each side's latest pass run by then.
    latest: [Option<usize>; 2],
}

impl Logs {
    /// Aligns two timelines, and narrows them to a function if any part of its name is given.
    pub fn align(
        names: [String; 2],
        mut timelines: [Box<dyn Timeline>; 2],
        part: Option<&str>,
    ) -> Result<Logs> {
        let pick = |part| {
            timelines[0]
                .pick_function(part)
                .or_else(|_| timelines[1].pick_function(part))
        };
        let wanted = part.map(pick).transpose()?;
        let mut tracks: Vec<(String, [Vec<usize>; 2])> = Vec::new();
        let mut places = FxHashMap::default();
        for (side, timeline) in timelines.iter().enumerate() {
            // A name has several traces if its function changes its form, as it does when machine code is made.
            let (mut traces, mut namesakes) =
                (FxHashMap::default(), FxHashMap::<&str, usize>::default());
            for pass_run in 1..timeline.pass_run_count() {
                let function = timeline.pass_run(pass_run).function;
                if wanted.as_ref().is_some_and(|wanted| wanted != function) {
                    continue;
                }
                let place = *traces
                    .entry(timeline.last_sibling(pass_run))
                    .or_insert_with(|| {
                        let nth = *namesakes
                            .entry(function)
                            .and_modify(|nth| *nth += 1)
                            .or_default();
                        *places.entry((function, nth)).or_insert_with(|| {
                            tracks.push((function.to_owned(), Default::default()));
                            tracks.len() - 1
                        })
                    });
                tracks[place].1[side].push(pass_run);
            }
        }
        let track = |(function, pass_runs): (String, [Vec<usize>; 2])| {
            let passes = |side: usize| {
                pass_runs[side]
                    .iter()
                    .map(|&pass_run| key(timelines[side].pass_run(pass_run).pass))
                    .collect::<Vec<_>>()
            };
            let rows = line_up([&passes(0), &passes(1)]).into_iter();
            Track {
                function,
                rows: rows
                    .map(|row| [0, 1].map(|side| Some(pass_runs[side][row[side]?])))
                    .collect(),
            }
        };
        let tracks = tracks.into_iter().map(track).collect();
        Ok(Logs {
            names,
            timelines,
            tracks,
        })
    }

    /// Explains each function's first divergence, the earliest first.
    pub fn review(&mut self, depth: Depth) -> Result<Review> {
        let mut divergences: Vec<Divergence> = (0..self.tracks.len())
            .filter_map(|track| self.divergence(track))
            .collect();
        divergences.sort_by_key(|divergence| self.position(divergence));
        // What differs before machine code is made differs after it too.
        let later_forms = self.later_forms();
        let mut differing = FxHashSet::default();
        divergences.retain(|&Divergence { track, .. }| {
            differing.insert(&self.tracks[track].function) || !later_forms[track]
        });
        let findings = divergences
            .iter()
            .enumerate()
            .map(|(index, divergence)| self.explain(divergence, depth.at(index)));
        let findings = findings.collect::<Result<_>>()?;
        Ok(Review {
            name: self.names[1].clone(),
            sides: self.names.clone(),
            functions: self
                .tracks
                .iter()
                .zip(later_forms)
                .filter(|(track, is_later)| !track.function.is_empty() && !is_later)
                .count(),
            findings,
            warnings: self.timelines.each_ref().map(|timeline| timeline.warning()),
            ..Review::default()
        })
    }

    /// The two timelines with their steps lined up, starting at the first divergence.
    pub fn side_by_side(mut self) -> ([Box<dyn Timeline>; 2], Alignment) {
        let (mut rows, mut divergences) = (Vec::new(), Vec::new());
        for track in 0..self.tracks.len() {
            divergences.extend(self.divergence(track));
            let (mut latest, mut position) = ([None; 2], 0);
            for row in self.tracks[track].rows.clone() {
                latest = [0, 1].map(|side| row[side].or(latest[side]));
                // Rows go in the old log's order, as far as the function is in it.
                position = latest[0].or(row[1]).unwrap_or(0).max(position);
                let moves = [0, 1].map(|side| self.moves(side, row[side]));
                // A side that does nothing here shows the function as it stands.
                let resting = [0, 1].map(|side| {
                    row[side]
                        .map(|pass_run| At { pass_run, step: 0 })
                        .or(self.end(side, latest[side]))
                });
                let is_parting = divergences
                    .last()
                    .is_some_and(|last: &Divergence| last.track == track && last.pass_runs == row);
                if is_parting || moves.iter().any(|moves| !moves.is_empty()) {
                    rows.push((position, row, moves, resting));
                }
            }
        }
        rows.sort_by_key(|&(position, ..)| position);
        let first = divergences
            .iter()
            .min_by_key(|divergence| self.position(divergence))
            .map(|first| first.pass_runs);
        let mut alignment = Alignment::new(self.names, first.is_some());
        for (_, row, [old, new], resting) in rows {
            let from = alignment.pairs.len();
            alignment.extend([&old, &new], resting);
            if first == Some(row) {
                alignment.start_at(from, course::parting([&old, &new]));
            }
        }
        (self.timelines, alignment)
    }

    /// For each track, whether it continues an earlier one's function in another IR.
    fn later_forms(&mut self) -> Vec<bool> {
        let mut first_forms = FxHashMap::default();
        let is_later = |track: &Track| {
            let first = (0..2).find_map(|side| Some((side, track.rows.first()?[side]?)));
            let form = first
                .map(|(side, pass_run)| self.timelines[side].open(pass_run).0.dialect().name());
            *first_forms.entry(track.function.clone()).or_insert(form) != form
        };
        self.tracks.iter().map(is_later).collect()
    }

    fn divergence(&mut self, track: usize) -> Option<Divergence> {
        let mut latest = [None; 2];
        let mut meanings = [None; 2];
        let rows = self.tracks[track].rows.clone();
        let is_in_log = [0, 1].map(|side| rows.iter().any(|row| row[side].is_some()));
        for &pass_runs in &rows {
            for side in [0, 1].into_iter().filter(|&side| pass_runs[side].is_some()) {
                let is_first = std::mem::replace(&mut latest[side], pass_runs[side]).is_none();
                if is_first || self.timelines[side].steps_in(pass_runs[side]?) > 0 {
                    meanings[side] = self.meaning(side, latest[side]);
                }
            }
            // A log that dumps only changes may come to a function later than the other.
            let is_awaited = |side: usize| latest[side].is_none() && is_in_log[side];
            if meanings[0] != meanings[1] && !is_awaited(0) && !is_awaited(1) {
                return Some(Divergence {
                    track,
                    pass_runs,
                    latest,
                });
            }
        }
        None
    }

    /// How early a divergence comes, by the positions of its dumps.
    fn position(&self, divergence: &Divergence) -> Option<usize> {
        (0..2)
            .filter_map(|side| {
                Some(
                    self.timelines[side]
                        .pass_run(divergence.pass_runs[side]?)
                        .run,
                )
            })
            .min()
    }

    fn explain(&mut self, divergence: &Divergence, wants: Wants) -> Result<Finding> {
        let Track { function, rows } = &self.tracks[divergence.track];
        let mut finding = Finding {
            function: function.clone(),
            ..Finding::default()
        };
        let lasts = [0, 1].map(|side| rows.iter().rev().find_map(|row| row[side]));
        let moves = [0, 1].map(|side| self.moves(side, divergence.pass_runs[side]));
        let parting = course::parting([&moves[0], &moves[1]]);
        let mut results = Vec::new();
        for side in [0, 1] {
            let timeline = &mut *self.timelines[side];
            finding.sides[side].tell_steps(timeline, [&moves[side], &moves[1 - side]], |_| None);
            let heading = divergence.pass_runs[side].map(|pass_run| timeline.pass_run(pass_run));
            finding.sides[side].pass =
                heading.map(|heading| (heading.pass.to_owned(), heading.run));
            finding.sides[side].first =
                parting[side].map(|at| Entry::step(timeline, at, None, wants));
            results.push(self.end(side, divergence.latest[side]).map(|at| {
                let (trace, step) = self.timelines[side].locate(at);
                let (dialect, ir) = (trace.dialect(), trace.seek(step));
                finding.sides[side].size = Size::of(dialect, ir, ir.root());
                (dialect, ir.clone())
            }));
        }
        if let [Some((dialect, old)), Some((other, new))] = &results[..]
            && dialect.name() == other.name()
        {
            let mut edits = diff::diff(*dialect, Store::clone(old), new)?;
            stretches(&edits)
                .into_iter()
                .for_each(|(_, steps)| finding.edits.add(&mut edits, steps, wants));
        }
        finding.converges =
            Some(!lasts.contains(&None) && self.meaning(0, lasts[0]) == self.meaning(1, lasts[1]));
        Ok(finding)
    }

    fn end(&mut self, side: usize, pass_run: Option<usize>) -> Option<At> {
        pass_run.map(|pass_run| At {
            pass_run,
            step: self.timelines[side].steps_in(pass_run),
        })
    }

    /// A hash of the function after a pass run, or none if there is no function.
    fn meaning(&mut self, side: usize, pass_run: Option<usize>) -> Option<u64> {
        let at = self.end(side, pass_run)?;
        let (trace, step) = self.timelines[side].locate(at);
        let (dialect, ir) = (trace.dialect(), trace.seek(step));
        ir.first(ir.root())
            .map(|_| fingerprint(dialect, ir, ir.root()))
    }

    fn moves(&mut self, side: usize, pass_run: Option<usize>) -> Vec<Move> {
        let Some(At {
            pass_run,
            step: steps,
        }) = self.end(side, pass_run)
        else {
            return Vec::new();
        };
        let step = |step| {
            let at = At { pass_run, step };
            let entry = Entry::step(
                &mut *self.timelines[side],
                at,
                None,
                Wants {
                    changes: true,
                    ..Wants::default()
                },
            );
            let changes: Vec<String> = entry
                .changes
                .iter()
                .map(|(_, text)| unnamed(text))
                .collect();
            let what = key((entry.rule, changes));
            Move {
                at,
                subject: None,
                what,
                how: key((what, unnumbered(&entry.reason.to_string()))),
                is_rewrite: true,
            }
        };
        (1..=steps).map(step).collect()
    }
}
