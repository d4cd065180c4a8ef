//! A recorded session as a document. It uses only what was recorded.

use super::Transcript;
use super::output::Output;
use crate::report::{Format, Look, Report};
use crate::text::words::count;
use anyhow::Result;
use std::collections::BTreeSet;
use std::io;
use std::path::Path;

impl Transcript {
    /// The steps that were visited, each once and in the order of first visits, with their notes.
    pub(crate) fn page(&self, format: Format) -> io::Result<Vec<u8>> {
        let mut page = Vec::new();
        let look = Look {
            ascii: self.screen().ascii,
            ..Look::default()
        };
        let mut report = Report::new(&mut page, format, look, &self.title())?;
        for part in self.parts.iter().filter(|part| !part.moments.is_empty()) {
            report.heading(1, &part.input.heading(&self.files))?;
            let steps = count(
                part.steps.keys().filter(|(_, at)| at.step > 0).count(),
                "step",
            );
            let notes = count(
                part.steps.values().map(|step| step.notes.len()).sum(),
                "note",
            );
            report.aside(&format!("A session in irstep: {steps} visited, {notes}."))?;
            let mut seen = BTreeSet::new();
            for moment in part
                .moments
                .iter()
                .filter(|moment| seen.insert(moment.place))
            {
                let entry = part.entry(moment.place);
                if moment.place.1.pass_run > 0 {
                    report.pass_run(&entry.pass, &entry.function)?;
                }
                report.entry(&entry)?;
            }
        }
        report.finish()?;
        Ok(page)
    }

    /// Writes the page to a file.
    pub(crate) fn export(&self, format: Format, path: &Path, overwrite: bool) -> Result<()> {
        Output::create(path, overwrite)?.replace(self.page(format)?)
    }
}
