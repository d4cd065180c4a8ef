//! From events to pass runs: which function each dump changes, and which pass the log implicates.
//!
//! Only hashes are compared here. The steps of a pass run are found when someone opens it.

use super::archive::Archive;
use super::crash::Output;
use super::index::{Effect, INPUT, IndexUpdate, IndexedRun, LeftOut, UNATTRIBUTED, Unit};
use super::scan::Scanned;
use super::titles::Titles;
use super::unit_state::UnitState;
use super::{Dump, Event, Format, FunctionDump, Moment, Options, Pass, Rewrite, crash};
use crate::text::demangle;
use crate::text::limits::BANNERS;
use anyhow::{Result, bail, ensure};
use rustc_hash::{FxHashMap, FxHashSet};
use std::mem::{replace, take};
use std::sync::Arc;

/// The format and the section that an event comes from.
pub(super) type Source<'s> = Option<(&'static Format, &'s Scanned<'s>)>;

/// The lines with which people mark what they have cut out of a log.
const ELISIONS: [&str; 4] = ["...", "[...]", "(...)", "…"];

/// A pass, and the position of its banner.
pub(super) type PassAtBanner = (Arc<str>, u32);

pub(super) struct Indexer {
    /// What has been found and not yet sent.
    pub update: IndexUpdate,
    options: Options,
    archive: Arc<Archive>,
    /// One for each unit. Unit 0 has no code, and takes the pass runs that belong to no other.
    states: Vec<UnitState>,
    /// The units of the current compilation, one for each IR that a function has been in.
    by_name: FxHashMap<Arc<str>, Vec<usize>>,
    /// The modules of the current compilation that have been dumped whole, with their dialects.
    modules: FxHashSet<(&'static str, String)>,
    titles: Titles,
    /// Each pass's name is allocated once.
    passes: FxHashSet<Arc<str>>,
    nested: FxHashSet<String>,
    banner: Banner,
    /// What belongs to the next pass run.
    output: Output,
    rewrites: Vec<Rewrite>,
    /// Whether the stream has dumps after passes.
    has_after: bool,
    /// Whether a pass has been blamed for a change without a dump on each side of it.
    has_unbracketed_change: bool,
    /// The position of the last banner below which someone has cut dumps out of the log.
    elision: u32,
}

/// The banner that the events are under.
#[derive(Default)]
struct Banner {
    position: u32,
    pass: Arc<str>,
    moment: Moment,
    within: Option<Arc<str>>,
    function: Option<String>,
    /// The unit that was last named, or dumped alone.
    unit: usize,
    /// The position of the last banner that got a pass run.
    recorded: u32,
}

impl Indexer {
    pub fn new(options: Options, archive: Arc<Archive>) -> Indexer {
        Indexer {
            update: IndexUpdate::default(),
            options,
            archive,
            states: vec![UnitState::default()],
            by_name: FxHashMap::default(),
            modules: FxHashSet::default(),
            titles: Titles::default(),
            passes: FxHashSet::default(),
            nested: FxHashSet::default(),
            banner: Banner::default(),
            output: Output::default(),
            rewrites: Vec::new(),
            has_after: false,
            has_unbracketed_change: false,
            elision: 0,
        }
    }

    pub fn add(&mut self, event: Event, source: Source) -> Result<()> {
        match event {
            Event::Compilation(name) => {
                self.end_banner();
                self.update
                    .compilations
                    .push(self.titles.start_compilation(name));
                self.by_name.clear();
                self.modules.clear();
            }
            Event::Pass(pass) => self.start_banner(pass)?,
            Event::Dump(dump) => self.add_dump(&dump, source)?,
            Event::Deleted => {
                if let Some(unit) = self.named_unit()
                    && self.states[unit].is_present
                {
                    self.mark_deleted(unit, Some(self.banner.pass.clone()));
                }
            }
            Event::Rewrite(rewrite) => {
                self.end_banner();
                self.rewrites.push(rewrite);
            }
            Event::Remark(text) => {
                self.end_banner();
                if text
                    .lines()
                    .any(|line| ELISIONS.contains(&line.trim_ascii()))
                    && self.banner.position > 0
                {
                    self.elision = self.banner.position;
                }
                self.output.add(text);
            }
            Event::Warning(text) => self.update.warnings.push(text.to_owned()),
            Event::Cut(function) => {
                self.leave_out(function, "the log is cut short there");
                self.end_banner();
                if let Some((format, section)) = source {
                    match crash::report(section.text) {
                        Some(report) => self.output.add(report),
                        None if section.is_last => {}
                        None => bail!(
                            "dump {} is mixed with other output; {}",
                            self.banner.position,
                            format.unmixed
                        ),
                    }
                }
            }
            Event::LeftOut { function, why } => self.leave_out(function, why),
        }
        Ok(())
    }

    /// Gives the stream's last output a pass run, and warns of what only its end shows.
    pub fn end_stream(&mut self) {
        self.end_banner();
        let (unit, crash) = (self.banner.unit, self.output.crash.take());
        let begun = crash.as_ref().and(self.states[unit].begun.clone());
        if begun.is_some() || !self.output.is_empty() {
            let end = ("(end of log)".into(), self.banner.position);
            self.push_run(unit, begun.unwrap_or(end), Effect::Nothing, "");
        }
        self.update.crash = self.update.crash.take().or(crash);
        if let [pass] = &Vec::from_iter(take(&mut self.passes))[..]
            && self.has_unbracketed_change
        {
            self.update.warnings.push(format!(
                "only {pass} is dumped, so it is shown with the changes of any passes that ran in between"
            ));
        }
        (self.has_after, self.has_unbracketed_change) = (false, false);
    }

    fn start_banner(&mut self, pass: Pass) -> Result<()> {
        self.end_banner();
        ensure!(
            self.banner.position < BANNERS,
            "it is over the limit of {BANNERS} banners"
        );
        match pass.moment {
            Moment::State | Moment::Before | Moment::After => self.update.dumps += 1,
            Moment::Undumped | Moment::Ignored => self.update.undumped += 1,
        }
        self.has_after |= pass.moment == Moment::After;
        self.banner = Banner {
            position: self.banner.position + 1,
            pass: self.intern(pass.name),
            moment: pass.moment,
            within: pass.within.map(|name| self.intern(name)),
            function: pass.function.map(str::to_owned),
            ..self.banner
        };
        Ok(())
    }

    /// A pass that has ended gets a pass run even if it changed nothing.
    fn end_banner(&mut self) {
        let moment = replace(&mut self.banner.moment, Moment::Ignored);
        let named = self.named_unit();
        self.banner.unit = named.unwrap_or(self.banner.unit);
        let has_ended = matches!(moment, Moment::After | Moment::Undumped);
        let is_kept = self.keeps(self.banner.function.as_deref().unwrap_or_default());
        if has_ended && is_kept && self.banner.recorded != self.banner.position {
            let unit = named.or(self.latest_unit("")).unwrap_or(0);
            let pass = (self.banner.pass.clone(), self.banner.position);
            self.push_run(unit, pass, Effect::Nothing, "");
        }
    }

    fn add_dump(&mut self, dump: &Dump, source: Source) -> Result<()> {
        let dialect = dump
            .functions
            .first()
            .map_or("", |first| first.dialect.name());
        let is_known_module = dump
            .module
            .is_some_and(|module| !self.modules.insert((dialect, module.to_owned())));
        if let [only] = &dump.functions[..] {
            self.banner
                .function
                .get_or_insert_with(|| only.name.to_string());
        }
        for function in &dump.functions {
            if !self.keeps(&function.name) {
                continue;
            }
            let unit = self.unit(function);
            let is_subject = self
                .banner
                .function
                .as_ref()
                .is_none_or(|name| *name == function.name);
            let has_ended = is_subject && self.banner.moment == Moment::After;
            if let Some(earlier) = &function.earlier
                && !self.states[unit].is_seen
            {
                let earlier = FunctionDump::new("", function.dialect, &**earlier);
                self.add_function(unit, &earlier, false, source)?;
            }
            // A function is known to be new only if the pass says so, or if its module was seen
            // without it.
            self.states[unit].is_seen |= function.is_new || (has_ended && is_known_module);
            self.add_function(unit, function, has_ended, source)?;
            if is_subject {
                self.states[unit].begun = self.running_pass();
            }
        }
        if let Some(module) = dump.module {
            self.delete_missing(dialect, module, dump.may_lack_erased);
        }
        Ok(())
    }

    /// The pass that answers for what changes after the current banner's dump. One that runs
    /// others answers for them too, where they get no dump afterwards.
    fn running_pass(&self) -> Option<PassAtBanner> {
        let banner = &self.banner;
        let own = (banner.moment == Moment::Before).then(|| banner.pass.clone());
        Some((banner.within.clone().or(own)?, banner.position))
    }

    /// Makes a pass run of a function's dump, if it shows anything new. `has_ended` says that it is
    /// the result of the banner's pass.
    fn add_function(
        &mut self,
        unit: usize,
        function: &FunctionDump,
        has_ended: bool,
        source: Source,
    ) -> Result<()> {
        let (state, position) = (&mut self.states[unit], self.banner.position);
        let effect = state.observe(function, &self.archive, source)?;
        let is_across_elision =
            replace(&mut state.last_banner, position) <= self.elision && self.elision > 0;
        let is_bracketed = has_ended && state.begun.is_some();
        let culprit = match has_ended {
            true if function.has_unknown_author && !is_bracketed => None,
            true => Some((self.banner.pass.clone(), position)),
            false => state.begun.clone(),
        };
        let input = (INPUT.into(), position);
        match (effect, culprit) {
            // With dumps only before passes, this one is the result of the pass just before.
            (Effect::Nothing, Some((pass, banner)))
                if !self.has_after && banner + 1 == position && self.banner.recorded != banner =>
            {
                self.push_run(unit, (pass, banner), effect, "");
            }
            (Effect::Nothing, Some(pass))
                if has_ended && self.options.lists_unchanged && !function.name.is_empty() =>
            {
                self.push_run(unit, pass, effect, "");
            }
            (Effect::Nothing, _) => {}
            (Effect::First(_), Some(pass)) if !function.name.is_empty() => {
                self.push_run(unit, pass, effect, "");
            }
            (Effect::Restated(_), Some(pass)) if has_ended => self.push_run(unit, pass, effect, ""),
            (Effect::First(_) | Effect::Restated(_), _) => self.push_run(unit, input, effect, ""),
            _ if is_across_elision => {
                let note = "A part of the log is cut out here, so it does not show which pass made these changes.";
                self.push_run(unit, (UNATTRIBUTED.into(), position), effect, note);
            }
            (_, Some((pass, banner))) => {
                self.has_unbracketed_change |= !is_bracketed;
                let pass = joint_name(&function.suspects, pass);
                self.push_run(unit, (pass, banner), effect, &function.note);
            }
            (_, None) => {
                self.push_run(
                    unit,
                    (UNATTRIBUTED.into(), position),
                    effect,
                    &function.note,
                );
            }
        }
        Ok(())
    }

    /// Makes a pass run for each function that the dump of a whole module lacks.
    fn delete_missing(&mut self, dialect: &str, module: &str, may_be_erased: bool) {
        let members = self
            .by_name
            .iter()
            .filter(|(name, _)| name.starts_with(module));
        let mut missing: Vec<usize> = members.flat_map(|(_, units)| units).copied().collect();
        missing.retain(|&unit| {
            let state = &self.states[unit];
            state.dialect == dialect
                && state.is_present
                && state.last_banner != self.banner.position
        });
        missing.sort_unstable();
        let has_ended = self.banner.moment == Moment::After && self.banner.function.is_none();
        for unit in missing {
            let pass = match &self.states[unit].begun {
                _ if may_be_erased => None,
                _ if has_ended => Some(self.banner.pass.clone()),
                begun => begun.as_ref().map(|(pass, _)| pass.clone()),
            };
            self.mark_deleted(unit, pass);
        }
    }

    fn mark_deleted(&mut self, unit: usize, pass: Option<Arc<str>>) {
        const UNKNOWN: &str = "The function is first missing from this dump. The log does not show which pass erased it.";
        self.states[unit].is_present = false;
        let (pass, note) = pass.map_or((UNATTRIBUTED.into(), UNKNOWN), |pass| (pass, ""));
        self.push_run(unit, (pass, self.banner.position), Effect::Vanishes, note);
    }

    fn push_run(&mut self, unit: usize, (pass, banner): PassAtBanner, effect: Effect, note: &str) {
        let mut run = IndexedRun::new(banner, unit, pass, effect);
        if !matches!(&*run.pass, UNATTRIBUTED | INPUT) {
            self.banner.recorded = banner;
            (run.output, run.rewrites) = (self.output.take(), take(&mut self.rewrites));
        }
        run.output.push_str(note);
        run.output.truncate(run.output.trim_end().len());
        self.update.runs.push(run);
    }

    fn leave_out(&mut self, function: &str, why: &str) {
        let name = match function {
            "" => self.banner.function.as_deref().unwrap_or_default(),
            name => name,
        };
        let title = self
            .latest_unit(name)
            .map(|unit| self.states[unit].title.to_string());
        let banner = self.banner.position;
        self.output.add(&format!(
            "Dump {banner} is left out, so what its pass changed is not shown here.\n"
        ));
        self.update.left_out.push(LeftOut {
            banner,
            function: title.unwrap_or_else(|| demangle(name)),
            why: why.to_owned(),
        });
    }

    fn keeps(&self, name: &str) -> bool {
        self.options.keep.as_ref().is_none_or(|keep| keep(name))
    }

    /// The unit of the function that the banner names.
    fn named_unit(&self) -> Option<usize> {
        self.latest_unit(self.banner.function.as_ref()?)
    }

    /// A function's unit in the IR that it was last dumped in.
    fn latest_unit(&self, name: &str) -> Option<usize> {
        let units = self.by_name.get(name)?.iter().copied();
        units.max_by_key(|&unit| self.states[unit].last_banner)
    }

    fn unit(&mut self, function: &FunctionDump) -> usize {
        for &name in &function.nested {
            if self.nested.insert(name.to_owned()) {
                self.update.nested.push(name.to_owned());
            }
        }
        let dialect = function.dialect.name();
        let mut known = self.by_name.get(&*function.name).into_iter().flatten();
        if let Some(&unit) = known.find(|&&unit| self.states[unit].dialect == dialect) {
            return unit;
        }
        let (name, unit): (Arc<str>, _) = (function.name.as_ref().into(), self.states.len());
        let title = (self.options.title.as_ref().and_then(|title| title(&name)))
            .or(function.title.map(str::to_owned))
            .unwrap_or_else(|| demangle(&name));
        let title = self.titles.unique(&name, dialect, title);
        self.by_name.entry(name.clone()).or_default().push(unit);
        self.states.push(UnitState::new(dialect, title.clone()));
        self.update.units.push(Unit {
            dialect: function.dialect,
            name,
            title,
            compilation: self.titles.compilation(),
            pass_runs: Vec::new(),
        });
        unit
    }

    fn intern(&mut self, pass: &str) -> Arc<str> {
        self.passes.get(pass).cloned().unwrap_or_else(|| {
            let pass = Arc::<str>::from(pass);
            self.passes.insert(pass.clone());
            pass
        })
    }
}

/// `A or B or C`, for a change that is first seen after C.
fn joint_name(suspects: &[String], pass: Arc<str>) -> Arc<str> {
    let others = suspects
        .iter()
        .map(String::as_str)
        .filter(|&other| other != &*pass);
    let names: Vec<&str> = others.chain([&*pass]).collect();
    if names.len() == 1 {
        pass
    } else {
        names.join(" or ").into()
    }
}
