//! Two pipelines on each program in a folder.

use super::{Comparison, Recipe, Request, Sides};
use crate::dialects;
use crate::report::review::{Depth, Review, review_runs};
use anyhow::{Context, Error, Result, anyhow};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

/// What became of the files of a folder.
#[derive(Default)]
pub struct Folder {
    /// A review of each program that the pipelines fit.
    pub reviews: Vec<Review>,
    /// Why each file that could not be reviewed could not.
    pub failures: Vec<Error>,
    /// The names of the files that are no programs, or that the pipelines do not fit.
    pub other_files: Vec<String>,
    /// The names of the folders in it, which are not entered.
    pub subfolders: Vec<String>,
    /// Why the pipelines do not fit the first program that they do not.
    misfit: Option<Error>,
}

impl Folder {
    /// Reviews the files in the order of their names.
    pub fn review(path: &Path, requests: &[Request; 2], depth: Depth) -> Result<Folder> {
        let entries = path
            .read_dir()
            .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        let mut files: Vec<PathBuf> =
            entries.with_context(|| format!("cannot read {}", path.display()))?;

        files.sort();
        let mut folder = Folder::default();
        for file in &files {
            let name = file.file_name().unwrap_or_default().to_string_lossy();
            if file.is_dir() {
                folder.subfolders.push(name.into_owned());
                continue;
            }
            match folder.review_file(file, &name, requests, depth) {
                Ok(Some(review)) => folder.reviews.push(review),
                Ok(None) => folder.other_files.push(name.into_owned()),
                Err(error) => folder.failures.push(error),
            }
        }
        Ok(folder)
    }

    /// The error for a folder of this name in which nothing was reviewed.
    pub fn why_empty(self, name: &str) -> Error {
        let none = format!("{name} has no file that both pipelines can run on");
        match self.misfit {
            Some(why) => why.context(none),
            None => anyhow!(none),
        }
    }

    fn review_file(
        &mut self,
        file: &Path,
        name: &str,
        requests: &[Request; 2],
        depth: Depth,
    ) -> Result<Option<Review>> {
        let registry = requests[0].registry;
        // Opening a pipe would wait for its writer.
        if !file.is_file() {
            return Ok(None);
        }
        File::open(file).with_context(|| format!("cannot read {}", file.display()))?;
        let source = match registry.open_program(file) {
            Ok(source) => Arc::new(source),
            Err(error) if dialects::is_ir_file(name) && registry.open(file).is_err() => {
                return Err(error);
            }
            Err(_) => return Ok(None),
        };
        let Some((found, _)) = dialects::recognise_among(&registry.dialects, &source.text) else {
            return Ok(None);
        };
        let dialect = requests[0].dialect.unwrap_or(found);
        if let Some(why) = requests.iter().find_map(|it| it.plan(dialect).err()) {
            self.misfit.get_or_insert(why);
            return Ok(None);
        }
        if dialect.passes().is_empty() || dialect.recognise(&source.text).is_none() {
            return Ok(None);
        }
        let recipes = requests.clone().map(|request| Recipe::Passes {
            source: source.clone(),
            path: None,
            request,
        });
        match Comparison::of(recipes, None, registry, &AtomicBool::new(false))?.sides {
            Sides::Runs(mut runs) => review_runs(&mut runs, name, depth).map(Some),
            Sides::Logs(..) => Ok(None),
        }
    }
}
