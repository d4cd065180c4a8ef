//! Two pipelines on each program in a folder.

use super::{Comparison, Recipe, Request, Sides};
use crate::dialects;
use crate::report::review::{Depth, Review, review_runs};
use anyhow::{Context, Error, Result, anyhow};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

/// What became of the files of a folder. Those that are no programs are passed over.
#[derive(Default)]
pub struct Folder {
    /// A review of each program that the pipelines fit.
    pub reviews: Vec<Review>,
    /// Why each file that could not be reviewed could not.
    pub failures: Vec<Error>,
    /// Why the pipelines do not fit the first program that they do not.
    misfit: Option<Error>,
}

impl Folder {
    /// Reviews the files in the order of their names. Subfolders are not entered.
    pub fn review(path: &Path, requests: &[Request; 2], depth: Depth) -> Result<Folder> {
        let entries = path
            .read_dir()
            .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        let mut files: Vec<PathBuf> =
            entries.with_context(|| format!("cannot read {}", path.display()))?;
        files.retain(|file| file.is_file());
        files.sort();
        let mut folder = Folder::default();
        for file in &files {
            if let Err(error) = folder.add(file, requests, depth) {
                folder.failures.push(error);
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

    fn add(&mut self, file: &Path, requests: &[Request; 2], depth: Depth) -> Result<()> {
        File::open(file).with_context(|| format!("cannot read {}", file.display()))?;
        let Ok(source) = requests[0].registry.open_program(file) else {
            return Ok(());
        };
        let Some((found, _)) =
            dialects::recognise_among(&requests[0].registry.dialects, &source.text)
        else {
            return Ok(());
        };
        let dialect = requests[0].dialect.unwrap_or(found);
        if let Some(why) = requests
            .iter()
            .find_map(|request| request.plan(dialect).err())
        {
            self.misfit.get_or_insert(why);
        } else if !dialect.passes().is_empty() && dialect.recognise(&source.text).is_some() {
            let source = Arc::new(source);
            let recipes = requests.clone().map(|request| Recipe::Passes {
                source: source.clone(),
                path: None,
                request,
            });
            let comparison =
                Comparison::of(recipes, None, requests[0].registry, &AtomicBool::new(false))?;
            if let Sides::Runs(mut runs) = comparison.sides {
                let name = file.file_name().unwrap_or_default().to_string_lossy();
                self.reviews.push(review_runs(&mut runs, &name, depth)?);
            }
        }
        Ok(())
    }
}
