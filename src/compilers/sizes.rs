//! How many bytes of machine code a compile makes of each function.

use super::{Compilation, Job, Product};
use anyhow::{Result, ensure};
use itertools::Itertools;
use object::{Object, ObjectSymbol};
use rustc_hash::FxHashMap;
use std::sync::atomic::AtomicBool;

impl Compilation {
    /// The sizes of some functions by name, as the symbol table gives them. This compiles their units once more. A
    /// function has no size if the command makes text, or a file whose format records none.
    pub(crate) fn code_sizes(
        &self,
        is_wanted: impl Fn(&str) -> bool,
        cancel: &AtomicBool,
    ) -> Result<FxHashMap<String, u64>> {
        let job = Job {
            product: Product::Requested,
            ..Job::default()
        };
        let wanted = self.functions().iter().filter(|it| is_wanted(&it.name));
        let mut sizes = FxHashMap::default();
        for (unit, functions) in wanted.into_group_map_by(|it| it.unit) {
            let run = self.run(unit, &job, cancel)?;
            ensure!(
                run.output.status.success(),
                "the command fails to make its output"
            );
            let bytes = std::fs::read(&run.product)?;
            let Ok(file) = object::File::parse(&*bytes) else {
                continue;
            };
            let symbols = file.symbols().filter(|it| it.size() > 0);
            let symbols =
                FxHashMap::from_iter(symbols.filter_map(|it| Some((it.name().ok()?, it.size()))));
            sizes.extend(
                functions
                    .iter()
                    .filter_map(|it| Some((it.name.clone(), *symbols.get(&*it.symbol)?))),
            );
        }
        Ok(sizes)
    }
}
