//! An IR file under the debugger: what is run on it, and whether it has been saved since.

use crate::dialects;
use crate::ir::Pass;
use crate::report::transcript::Origin;
use crate::text::Source;
use crate::timeline::{Request, Trace, require_valid};
use anyhow::Result;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::time::SystemTime;

/// An IR file, and what is run on it.
#[derive(Clone)]
pub struct Program {
    pub source: Source,
    pub request: Request,
    /// The file, with its size and time when it was last read.
    file: Option<(PathBuf, Option<(u64, SystemTime)>)>,
    /// Why the file on disk cannot be shown.
    pub error: Option<String>,
}

fn stamp(path: &Path) -> Option<(u64, SystemTime)> {
    let metadata = path.metadata().ok()?;
    Some((metadata.len(), metadata.modified().ok()?))
}

impl Program {
    pub fn new(source: Source, path: Option<&Path>, request: Request) -> Program {
        let file = path
            .filter(|path| path.is_file())
            .map(|path| (path.to_owned(), stamp(path)));
        Program {
            source,
            request,
            file,
            error: None,
        }
    }

    /// The program of a recorded run.
    pub fn recorded(origin: &Origin, extra_passes: &'static [&'static Pass]) -> Option<Program> {
        let Origin::Program {
            source,
            dialect,
            pipeline,
            skips,
        } = origin.clone()
        else {
            return None;
        };
        let request = Request {
            dialect: dialects::named(&dialect).ok(),
            pipeline: Some(pipeline),
            skips,
            extra_passes,
        };
        Some(Program::new(Source::clone(&source), None, request))
    }

    /// The file, if it comes from one.
    pub fn path(&self) -> Option<&Path> {
        self.file.as_ref().map(|(path, _)| path.as_path())
    }

    /// Whether the file was saved since this was last asked. One that is missing is still being saved.
    pub fn has_changed(&mut self) -> bool {
        let Some((path, known)) = &mut self.file else {
            return false;
        };
        stamp(path).is_some_and(|stamp| known.replace(stamp) != Some(stamp))
    }

    /// A step's number means nothing in another program.
    pub fn lift_numbered_vetoes(&mut self) {
        self.request
            .skips
            .retain(|skip| skip.parse::<usize>().is_err());
    }

    /// Runs the passes. An ill-formed input is shown as it is, with its faults.
    pub fn run(&self, input: Trace, cancelled: &AtomicBool) -> Result<Trace> {
        self.request.plan(input.dialect())?;
        let as_it_is = Request {
            pipeline: Some("none".into()),
            ..Request::default()
        };
        let request = if require_valid(&self.source, &input).is_ok() {
            &self.request
        } else {
            &as_it_is
        };
        let mut trace = request.run(input, cancelled)?;
        // The second cursor is made now, so that the first frame does not wait for it.
        trace.span(0, 0);
        Ok(trace)
    }
}
