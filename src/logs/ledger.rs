//! From sections to pass runs: which function each dump changes, and which pass the log implicates.

use super::archive::Archive;
use super::formats::{Banner, Dump, Format, Moment, Piece, Scope, Splitter};
use super::index::{Effect, Entry, INPUT, News, Remark, UNATTRIBUTED, Unit};
use super::scan::Section;
use super::suspects::{is_loop_pass, joint_name, remember};
use super::track::Track;
use super::{crash, damage, fragment};
use crate::ir::Dialect;
use crate::text::limits::BANNERS;
use anyhow::{Result, bail, ensure};
use rustc_hash::{FxHashMap, FxHashSet};
use std::mem::take;
use std::sync::Arc;

/// The most that is kept of what the compiler says about one pass.
const REMARK_BYTES: usize = 16 << 10;

/// How much code is searched for broken lines. A terminal breaks them from the start.
const SEARCHED_BYTES: usize = 1 << 20;

pub(super) struct Ledger {
    format: &'static Format,
    dialect: &'static dyn Dialect,
    splitter: Box<dyn Splitter>,
    archive: Arc<Archive>,
    news: News,
    /// One for each unit. Unit 0 is the first module itself.
    tracks: Vec<Track>,
    /// The units of the current module by name, the one that was dumped last at the end.
    named: FxHashMap<Arc<str>, Vec<usize>>,
    /// How many names share each title.
    titles: FxHashMap<String, Vec<Arc<str>>>,
    passes: FxHashSet<Arc<str>>,
    nested: FxHashSet<String>,
    module: Option<String>,
    /// How many pieces the last dump of a module had, if it also had a trailer.
    module_size: Option<usize>,
    /// The position of the current banner, and of the last one that got a pass run.
    run: u32,
    charted: u32,
    /// The unit that was last dumped alone or named.
    current: usize,
    /// What the compiler has said since the last pass run.
    said: String,
    crash: Option<String>,
    /// Whether functions may have been erased in silence since the last dump of the whole module.
    may_have_erased: bool,
    /// Whether the log has dumps after passes.
    has_after: bool,
    /// Whether a pass has been blamed for a change without a dump on each side of it.
    blamed_blindly: bool,
    /// How much more code to search for broken lines.
    unsearched: usize,
}

impl Ledger {
    pub fn new(
        format: &'static Format,
        dialect: &'static dyn Dialect,
        archive: Arc<Archive>,
    ) -> Ledger {
        Ledger {
            format,
            dialect,
            splitter: (format.splitter)(),
            archive,
            news: News::default(),
            tracks: vec![Track::new(dialect.name())],
            named: FxHashMap::from_iter([("".into(), vec![0])]),
            titles: FxHashMap::default(),
            passes: FxHashSet::default(),
            nested: FxHashSet::default(),
            module: None,
            module_size: None,
            run: 0,
            charted: 0,
            current: 0,
            said: String::new(),
            crash: None,
            may_have_erased: false,
            has_after: false,
            blamed_blindly: false,
            unsearched: if crate::dialects::lines::is_line_based(dialect)
                && format.is_told_from_content()
            {
                SEARCHED_BYTES
            } else {
                0
            },
        }
    }

    pub fn news(&mut self) -> News {
        take(&mut self.news)
    }

    pub fn warn(&mut self, warning: String) {
        self.news.warnings.push(warning);
    }

    pub fn read(&mut self, section: &Section) -> Result<()> {
        let line = section
            .text
            .lines()
            .next()
            .unwrap_or_default()
            .trim_ascii_end();
        match (self.format.banner)(line) {
            Some(banner) => self.section(&banner, section)?,
            None => {
                if damage::is_rest_of_dump(section.text) {
                    self.warn("the log seems to start in the middle of a dump, so earlier passes are missing".into());
                }
                let lines = section
                    .text
                    .split_inclusive('\n')
                    .filter(|line| !(self.format.is_routine)(line));
                self.hear(&lines.collect::<String>());
            }
        }
        if section.is_last {
            self.end();
        }
        Ok(())
    }

    fn section(&mut self, banner: &Banner, section: &Section) -> Result<()> {
        self.run += 1;
        ensure!(
            self.run <= BANNERS,
            "it is over the limit of {BANNERS} banners"
        );
        let body = &section.text[banner.length..];
        let mut dump = self.splitter.split(banner, body);
        if section.is_last {
            self.mind_the_end(&mut dump, body);
        }
        if dump.module.is_some() {
            self.module_size = dump.has_trailer.then_some(dump.pieces.len());
        }
        if dump.is_cut {
            let crash = crash::report(body);
            if crash.is_none() && !section.is_last {
                bail!(
                    "dump {} is mixed with other output; {}",
                    self.run,
                    self.format.unmixed
                );
            }
            self.warn(format!("the log is cut short in dump {}", self.run));
            dump.said = crash.unwrap_or_default().to_owned();
        }
        if let Some(doubt) = dump.doubt {
            self.warn(doubt.to_owned());
        }
        self.mind_the_width(&dump);
        for &name in &dump.nested {
            if !self.nested.contains(name) {
                self.nested.insert(name.to_owned());
                self.news.nested.push(name.to_owned());
            }
        }
        let pass = self.pass(banner.pass);
        if banner.moment.has_dump() {
            self.news.dumps += 1;
            self.dump(banner, &pass, &dump, section)?;
        } else {
            self.news.notices += 1;
            self.notice(banner, &pass);
        }
        self.hear(&dump.said);
        Ok(())
    }

    /// Loops, diffs and some modules have no closing line, so other signs must show that the log ends within one.
    fn mind_the_end(&self, dump: &mut Dump, body: &str) {
        let is_cut = |piece: &mut Piece| match piece.earlier {
            Some(_) => !body.ends_with('\n'),
            None => piece.is_loop && !fragment::is_complete(&piece.text),
        };
        dump.is_cut |= dump.pieces.pop_if(is_cut).is_some();
        if dump.module.is_some()
            && !dump.has_trailer
            && self
                .module_size
                .is_some_and(|size| dump.pieces.len() < size)
        {
            dump.is_cut = true;
            dump.pieces.retain(|piece| !piece.name.is_empty());
        }
    }

    fn mind_the_width(&mut self, dump: &Dump) {
        for piece in dump.pieces.iter().filter(|piece| !piece.name.is_empty()) {
            if self.unsearched == 0 {
                return;
            }
            self.unsearched = self.unsearched.saturating_sub(piece.text.len());
            if let Some(width) = damage::broken_width(&piece.text) {
                self.unsearched = 0;
                self.warn(format!(
                    "the lines seem to be wrapped or cut at {width} columns, so steps may be wrong; send the log straight to a file"
                ));
            }
        }
    }

    fn notice(&mut self, banner: &Banner, pass: &Arc<str>) {
        let named = banner
            .scope
            .function()
            .and_then(|name| self.named.get(name)?.last().copied());
        self.current = named.unwrap_or(self.current);
        self.may_have_erased |= banner.scope == Scope::Group;
        match (named, banner.scope) {
            (Some(unit), Scope::Loop(_)) => self.tracks[unit].suspects.visit_loop(pass),
            (Some(unit), _) => self.tracks[unit].suspects.leave_loops(),
            (None, _) => {}
        }
        // The notice that a pass destroyed its loop names nothing.
        let hidden_in = named
            .or(Some(self.current).filter(|_| is_loop_pass(pass) && banner.scope == Scope::Dump));
        match (banner.moment, named, hidden_in) {
            (Moment::Hidden, _, Some(unit)) => {
                self.tracks[unit].suspects.hide(pass);
                self.chart(
                    unit,
                    pass,
                    Effect::Nothing,
                    "The log does not show what this pass changed.",
                );
            }
            (Moment::Deleted, Some(unit), _) => self.vanish(unit, pass, ""),
            (Moment::Deleted, None, _) => {
                let remark = "This pass deleted all functions that the log's filter lets through.";
                self.chart(0, pass, Effect::Nothing, remark);
            }
            (Moment::Unchanged, ..) => self.chart(named.unwrap_or(0), pass, Effect::Nothing, ""),
            _ => {}
        }
    }

    fn dump(
        &mut self,
        banner: &Banner,
        pass: &Arc<str>,
        dump: &Dump,
        section: &Section,
    ) -> Result<()> {
        let is_after = banner.moment == Moment::After;
        self.has_after |= is_after;
        self.may_have_erased |= banner.scope == Scope::Group;
        let follows_module = dump.module.is_some_and(|module| self.enter(module));

        let mut subject = None;
        for piece in &dump.pieces {
            let unit = self.unit(piece);
            let is_bystander = dump.module.is_some()
                && banner
                    .scope
                    .function()
                    .is_some_and(|name| name != piece.name);
            if !is_bystander && (dump.pieces.len() == 1 || banner.scope.function().is_some()) {
                (subject, self.current) = (Some(unit), unit);
            }
            if let Some(earlier) = piece
                .earlier
                .as_deref()
                .filter(|_| !self.tracks[unit].is_seen)
            {
                let earlier = Piece {
                    text: earlier.into(),
                    ..Piece::default()
                };
                self.piece(unit, &earlier, None, section)?;
            }
            // A function is known to be new only if the pass says so, or if the module was seen without it.
            self.tracks[unit].is_seen |=
                dump.is_new || (is_after && follows_module && !is_bystander);
            // Where there is a dump before the pass, that one is the first to show the loop.
            if piece.is_loop && (!is_after || self.tracks[unit].open.is_empty()) {
                self.tracks[unit].suspects.visit_loop(pass);
            }
            self.piece(
                unit,
                piece,
                Some(pass).filter(|_| is_after && !is_bystander),
                section,
            )?;
            if !is_bystander {
                self.note_open(unit, banner.moment, pass);
            }
        }
        if dump.module.is_some() && !dump.is_cut {
            self.bury(banner, pass);
        }
        if is_after && self.charted != self.run {
            self.chart(subject.unwrap_or(0), pass, Effect::Nothing, "");
        }
        Ok(())
    }

    /// Says whether a dump of a whole module follows one of the same module.
    fn enter(&mut self, module: &str) -> bool {
        let is_same = self.module.as_deref() == Some(module);
        if !is_same && self.module.replace(module.to_owned()).is_some() {
            // The next file's functions have nothing to do with those of the same name so far.
            self.named.clear();
        }
        is_same
    }

    /// Keeps the list of the passes that have begun on a unit and not ended.
    fn note_open(&mut self, unit: usize, moment: Moment, pass: &Arc<str>) {
        let (open, nests) = (&mut self.tracks[unit].open, self.format.nests);
        match moment {
            Moment::After if nests => drop(open.pop_if(|(begun, _)| begun == pass)),
            Moment::Before => {
                // Until a dump after a pass is seen, only the last pass may be one that runs this one.
                if !(nests && self.has_after) {
                    open.drain(..open.len().saturating_sub(usize::from(nests)));
                }
                open.push((pass.clone(), self.run));
            }
            _ => open.clear(),
        }
    }

    /// The pass that is under way on a unit, with its position. With no dump after it, its result is the next dump.
    fn begun(&self, unit: usize) -> Option<(Arc<str>, u32)> {
        self.tracks[unit]
            .open
            .last()
            .filter(|_| self.format.nests || !self.has_after)
            .cloned()
    }

    /// Makes a pass run of a piece, if it is news. `ended` is the pass whose result it is said to be.
    fn piece(
        &mut self,
        unit: usize,
        piece: &Piece,
        ended: Option<&Arc<str>>,
        section: &Section,
    ) -> Result<()> {
        let begun = self.begun(unit);
        let track = &mut self.tracks[unit];
        let effect = track.observe(piece, section, self.format, &self.archive)?;
        track.last_run = self.run;
        let is_blind = track.open.is_empty();
        let culprit = match ended {
            // The loop may just be one that the log has not shown before.
            Some(_) if piece.is_loop && is_blind && !track.is_known_whole() => None,
            Some(pass) => Some((pass.clone(), self.run)),
            None => begun,
        };
        let changer = culprit
            .as_ref()
            .map(|(pass, _)| pass)
            .filter(|_| effect.may_change());
        let (suspects, remark) = match piece.is_loop {
            true => track.suspects.of_loop(changer, track.has_widened),
            false => track.suspects.of_function(ended),
        };
        match (effect, culprit) {
            (Effect::Nothing, Some((pass, run)))
                if !self.has_after && run + 1 == self.run && self.charted != run =>
            {
                self.chart_at(run, unit, &pass, effect, "");
            }
            (Effect::Nothing, _) => {}
            (Effect::First(_), _) => {
                self.chart(
                    unit,
                    ended
                        .filter(|_| !piece.name.is_empty())
                        .unwrap_or(&INPUT.into()),
                    effect,
                    "",
                );
            }
            (_, Some((pass, run))) => {
                self.blamed_blindly |= is_blind || ended.is_none();
                self.chart_at(run, unit, &joint_name(&suspects, pass), effect, remark);
            }
            (_, None) => self.chart(unit, &UNATTRIBUTED.into(), effect, remark),
        }
        Ok(())
    }

    /// Makes a pass run for each function that a dump of the whole module lacks.
    fn bury(&mut self, banner: &Banner, pass: &Arc<str>) {
        let is_missing = |&unit: &usize| {
            let track = &self.tracks[unit];
            track.dialect == self.dialect.name() && track.is_present && track.last_run != self.run
        };
        let mut missing: Vec<usize> = self
            .named
            .values()
            .flatten()
            .copied()
            .filter(is_missing)
            .collect();
        missing.sort_unstable();
        let is_certain = !take(&mut self.may_have_erased);
        for unit in missing {
            let ended =
                (banner.moment == Moment::After && banner.scope == Scope::Dump).then_some(pass);
            match ended
                .cloned()
                .or(self.begun(unit).map(|(pass, _)| pass))
                .filter(|_| is_certain)
            {
                Some(pass) => self.vanish(unit, &pass, ""),
                None => {
                    let remark = "The function is first missing from this dump. The log does not show which pass erased it.";
                    self.vanish(unit, &UNATTRIBUTED.into(), remark);
                }
            }
        }
    }

    fn vanish(&mut self, unit: usize, pass: &Arc<str>, remark: &'static str) {
        self.tracks[unit].is_present = false;
        self.chart(unit, pass, Effect::Vanishes, remark);
    }

    fn chart(&mut self, unit: usize, pass: &Arc<str>, effect: Effect, remark: impl Into<Remark>) {
        self.chart_at(self.run, unit, pass, effect, remark);
    }

    fn chart_at(
        &mut self,
        run: u32,
        unit: usize,
        pass: &Arc<str>,
        effect: Effect,
        remark: impl Into<Remark>,
    ) {
        let is_pass = !matches!(&**pass, UNATTRIBUTED | INPUT);
        let said = if is_pass {
            take(&mut self.said)
        } else {
            String::new()
        };
        self.charted = if is_pass { run } else { self.charted };
        let remarks = if said.is_empty() {
            remark.into()
        } else {
            (said + &remark.into()).trim_end().to_owned().into()
        };
        self.news.entries.push(Entry {
            run,
            unit: unit as u32,
            pass: pass.clone(),
            effect,
            remarks,
        });
    }

    /// The unit of a piece. Nested modules may each have a function of the same name.
    fn unit(&mut self, piece: &Piece) -> usize {
        let dialect = piece.dialect.unwrap_or(self.dialect);
        let is_free = |&unit: &usize| {
            self.tracks[unit].dialect == dialect.name() && self.tracks[unit].last_run != self.run
        };
        if let Some(unit) = self
            .named
            .get(&*piece.name)
            .and_then(|units| units.iter().copied().find(is_free))
        {
            return unit;
        }
        let (name, unit): (Arc<str>, _) = (piece.name.as_ref().into(), self.tracks.len());
        let title = piece
            .title
            .map_or_else(|| crate::text::demangle(&name), str::to_owned);
        let namesakes = self.titles.entry(title.clone()).or_default();
        let title = match remember(namesakes, &name) {
            0 => title.into(),
            earlier => format!("{title} #{}", earlier + 1).into(),
        };
        self.named.entry(name.clone()).or_default().push(unit);
        self.tracks.push(Track::new(dialect.name()));
        self.news.units.push(Unit {
            dialect,
            name,
            title,
            pass_runs: Vec::new(),
        });
        unit
    }

    fn pass(&mut self, name: &str) -> Arc<str> {
        self.passes.get(name).cloned().unwrap_or_else(|| {
            let pass = Arc::<str>::from(name);
            self.passes.insert(pass.clone());
            pass
        })
    }

    fn hear(&mut self, text: &str) {
        if text.trim_ascii().is_empty() {
            return;
        }
        if let Some(report) = crash::report(text) {
            self.crash.get_or_insert_with(|| crash::headline(report));
        }
        let room = REMARK_BYTES.saturating_sub(self.said.len());
        self.said.push_str(&text[..text.floor_char_boundary(room)]);
        if text.len() > room && room > 0 {
            self.said.push_str("…\n");
        }
    }

    fn end(&mut self) {
        let crash = self.crash.take();
        let begun = self.tracks[self.current]
            .open
            .last()
            .filter(|_| crash.is_some())
            .cloned();
        if !self.said.is_empty() || begun.is_some() {
            let (pass, run) = begun.unwrap_or_else(|| ("(end of log)".into(), self.run));
            self.chart_at(run, self.current, &pass, Effect::Nothing, "");
        }
        if let Some(headline) = crash {
            self.warn(format!("the compiler stopped: {headline}"));
        }
        if let [pass] = Vec::from_iter(&self.passes)[..]
            && self.blamed_blindly
        {
            self.warn(format!(
                "only {pass} is dumped, so it is shown with the changes of any passes that ran in between"
            ));
        }
    }
}
