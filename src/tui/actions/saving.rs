//! Saving a step as a test.

use crate::tui::debugger::Debugger;
use anyhow::{Context, Result, ensure};
use std::fs::File;
use std::io::Write;
use std::path::PathBuf;

impl Debugger {
    /// Without a name, the file is called after the step. No file is replaced.
    pub(crate) fn save_test(&mut self, name: &str) -> Result<()> {
        let at = self.cursor().shown().at();
        let mut path = PathBuf::from(name);
        ensure!(!path.exists(), "{name} exists already; choose another name");
        self.activity.set("Making the test");
        let session = &mut self.cursor().session;
        let test = session.test_of(at)?;
        if name.is_empty() {
            let heading = session.timeline.pass_run(at.pass_run);
            let words = [heading.function, heading.pass]
                .map(|it| it.split(|c: char| !c.is_ascii_alphanumeric()));
            let words: Vec<&str> = words
                .into_iter()
                .flatten()
                .filter(|it| !it.is_empty())
                .take(8)
                .collect();
            let named =
                |number| PathBuf::from(format!("{}-{number}.{}", words.join("-"), test.extension));
            path = (1..)
                .map(named)
                .find(|path| !path.exists())
                .unwrap_or_default();
        }
        let written =
            File::create_new(&path).and_then(|mut file| file.write_all(test.text.as_bytes()));
        written.with_context(|| format!("cannot write {}", path.display()))?;
        let caveat = test
            .caveat
            .map_or(String::new(), |caveat| format!(", but {caveat}"));
        self.say(&format!("The test is in {}{caveat}.", path.display()));
        Ok(())
    }
}
