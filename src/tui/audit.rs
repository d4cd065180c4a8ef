//! The check of a whole run, which goes on beside the debugger.

use crate::analysis::{Checker, Counts, Profile, Verdict, profile};
use crate::ir::Stop;
use crate::text::words::count;
use crate::timeline::Timeline;
use crate::view::{Class, Line};
use anyhow::{Result, ensure};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};
use std::time::Duration;

/// What the check found.
pub struct Findings {
    pub verdict: Verdict,
    /// The input's profile, then each pass's.
    pub profiles: Vec<Profile>,
}

impl Findings {
    /// What the program holds and what running it costs after a pass, or as input, with the pass's effect on each.
    pub fn costs(&self, run: usize) -> Vec<Line> {
        let of_text = self
            .profiles
            .iter()
            .map(|profile| &profile.size.measures)
            .collect();
        let of_runs: Vec<&Counts> = self.verdict.counts.iter().collect();
        let is_run = of_runs.first().is_some_and(|counts| !counts.is_empty());
        let tables: Vec<&Counts> = if is_run { of_runs } else { of_text };
        let Some(counts) = tables.get(run) else {
            return Vec::new();
        };
        let number = |counts: &Counts, name| {
            counts
                .iter()
                .find(|&&(other, _)| other == name)
                .map_or(0, |&(_, number)| number)
        };
        let line = |&(name, now): &(&'static str, u64)| {
            let earlier = number(tables[run.saturating_sub(1)], name);
            let line = Line::of(
                Class::Faint,
                &format!("     {}", count(now as usize, name.trim_end_matches('s'))),
            );
            match tables.iter().any(|counts| number(counts, name) > 0) {
                true if now != earlier => {
                    Some(line.and(Class::Fact, &format!(" {:+}", now as i64 - earlier as i64)))
                }
                is_ever_met => is_ever_met.then_some(line),
            }
        };
        counts.iter().filter_map(line).collect()
    }
}

/// A check that is under way or over. Dropping it cancels it.
pub struct Audit {
    worker: Option<JoinHandle<Option<Findings>>>,
    findings: Option<Findings>,
    cancelled: Arc<AtomicBool>,
}

impl Audit {
    /// Starts to check a run of irstep's own passes, unless that was cancelled.
    pub fn start(timeline: &mut dyn Timeline) -> Option<Audit> {
        if timeline.is_inferred() || !timeline.is_one_trace() {
            return None;
        }
        let mut trace = timeline.open(0).0.fork();
        if trace
            .runs()
            .iter()
            .any(|run| run.stop == Some(Stop::Cancelled))
        {
            return None;
        }
        let cancelled = Arc::new(AtomicBool::new(false));
        let flag = cancelled.clone();
        let worker = thread::spawn(move || {
            let verdict = Checker::default().check(&mut trace, &flag)?;
            Some(Findings {
                verdict,
                profiles: profile(&mut trace, None),
            })
        });
        Some(Audit {
            worker: Some(worker),
            findings: None,
            cancelled,
        })
    }

    pub fn is_running(&self) -> bool {
        self.worker.is_some()
    }

    /// Takes in the result if it is ready, and says whether it just did.
    pub fn poll(&mut self) -> bool {
        let Some(worker) = self.worker.take_if(|worker| worker.is_finished()) else {
            return false;
        };
        self.findings = worker.join().ok().flatten();
        true
    }

    /// Waits for the result, unless the user loses patience. The check then goes on.
    pub fn wait(&mut self, impatient: &AtomicBool) -> Result<()> {
        while self.is_running() && !self.poll() {
            ensure!(
                !impatient.load(Ordering::Relaxed),
                "the check is still under way"
            );
            thread::sleep(Duration::from_millis(1));
        }
        Ok(())
    }

    pub fn findings(&self) -> Option<&Findings> {
        self.findings.as_ref()
    }
}

impl Drop for Audit {
    fn drop(&mut self) {
        self.cancelled.store(true, Ordering::Relaxed);
    }
}
