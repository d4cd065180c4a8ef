//! The check of a whole run, which goes on beside the debugger.

use crate::analysis::{Checker, Profile, Verdict, profile};
use crate::ir::Stop;

use crate::timeline::Trace;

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

/// A check that is under way or over. Dropping it cancels it.
pub struct BackgroundCheck {
    worker: Option<JoinHandle<Option<Findings>>>,
    findings: Option<Findings>,
    cancelled: Arc<AtomicBool>,
}

impl BackgroundCheck {
    /// Starts to check a run of irstep's own passes, unless that was cancelled.
    pub fn start(trace: &Trace) -> Option<BackgroundCheck> {
        let mut trace = trace.fork();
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
        Some(BackgroundCheck {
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

impl Drop for BackgroundCheck {
    fn drop(&mut self) {
        self.cancelled.store(true, Ordering::Relaxed);
    }
}
