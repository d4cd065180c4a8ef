//! LLVM's `-print-before-all`, `-print-after-all` and `-print-changed`, from either pass manager.

mod banner;
mod body;
mod definitions;
mod diffs;
mod suspects;

use super::{emit_remark, file_name, has_line, line_end};
use crate::dialects::lines::offset_in;
use crate::dialects::{llvm, machine};
use crate::logs::loops::dump::is_complete;
use crate::logs::{
    Dump, Emit, Event, FileOrder, Format, FunctionDump, Moment, Parser, Pass, Section,
};
use anyhow::Result;
use banner::{Banner, Kind, Scope};
use body::Body;
use definitions::{Linker, defines_all};
use diffs::Diffs;
use memchr::memmem::Finder;
use rustc_hash::FxHashMap;
use std::path::Path;
use std::sync::LazyLock;
use suspects::{Suspects, is_loop_pass};

/// The dumps of LLVM IR and machine IR, from any compiler that is built on LLVM.
pub static LLVM: Format = Format {
    openers: &["; *** ", "# *** ", "*** "],
    mixes: true,
    fingerprint: llvm::fingerprint,
    file_order,
    unmixed: "compile one file at a time on one thread; for rustc, add -Ccodegen-units=1",
    refusal,
    ..Format::new(
        "*** ",
        |line| Banner::read(line).is_some(),
        || Box::new(LlvmParser::default()),
    )
};

/// The passes with which the standard pipelines start, and which never run twice.
const FIRST_PASSES: [&str; 2] = ["Annotation2MetadataPass", "MemProfRemoveInfo"];

fn refusal(text: &str) -> Option<&'static str> {
    has_line(text, &["Running pass", "BISECT: ", "Pass Arguments: "]).then_some(
        "this log lists passes but holds no dumps; add -print-after-all or -print-changed (for clang, after -mllvm)",
    )
}

/// `N-HASH-KIND-PASS-before.ll`
fn file_order(path: &Path) -> Option<FileOrder> {
    let name = file_name(path)?;
    let moment = ["-before.ll", "-after.ll", "-invalidated.ll"]
        .iter()
        .position(|ending| name.ends_with(ending))?;
    let numbers = [name.split('-').next()?.parse().ok()?, moment as u64];
    Some(numbers.map(|number| (String::new(), number)).into())
}

/// What is known of the current compilation.
#[derive(Default)]
struct LlvmParser {
    /// The first banner, and the module's name.
    first_banner: Option<(Kind, String)>,
    module: Option<String>,
    has_machine_code: bool,
    functions: FxHashMap<String, Suspects>,
    /// Where a banner names no function, a loop belongs to the one that was dumped last.
    last_function: String,
    /// The pass whose dump came last, if that was a dump before it.
    begun: Option<String>,
    /// Whether the last dump of the module ended in attribute groups or metadata.
    had_trailer: bool,
    /// Since that dump: whether a call graph pass has run, and whether any pass has gone without one.
    may_have_erased: bool,
    has_partial_dumps: bool,
    diffs: Diffs,
    linker: Linker,
}

impl Parser for LlvmParser {
    fn parse(&mut self, section: Section, emit: Emit) -> Result<()> {
        let Some((text, remarks)) = without_remarks(section.text) else {
            return self.section(section, emit);
        };
        // A remark in the middle of a banner has hidden that from the scanner.
        let banners = text.lines().filter(|line| Banner::read(line).is_some());
        let mut start = 0;
        for end in banners.map(|line| offset_in(&text, line)) {
            self.section(
                Section {
                    text: &text[start..end],
                    is_last: false,
                    ..section
                },
                emit,
            )?;
            start = end;
        }
        self.section(
            Section {
                text: &text[start..],
                ..section
            },
            emit,
        )?;
        emit_remark(remarks.lines(), emit)
    }
}

/// A text without rustc's remarks, and those. Another thread prints them, so they start anywhere,
/// even within a line. Each ends with a blank line.
fn without_remarks(text: &str) -> Option<(String, String)> {
    const KINDS: [&str; 4] = [
        " (analysis): ",
        " (missed): ",
        " (success): ",
        " (failure): ",
    ];
    static NOTE: LazyLock<Finder> = LazyLock::new(|| Finder::new("note: "));
    let (mut code, mut remarks, mut done) = (String::new(), String::new(), 0);
    for start in NOTE.find_iter(text.as_bytes()) {
        let line = &text[start..line_end(text, start)];
        let is_quoted = || {
            text[..start]
                .rsplit('\n')
                .next()
                .unwrap_or_default()
                .contains(" c\"")
        };
        if start >= done && KINDS.iter().any(|kind| line.contains(kind)) && !is_quoted() {
            code.push_str(&text[done..start]);
            done = text[start..]
                .find("\n\n")
                .map_or(text.len(), |length| start + length + 2);
            remarks.push_str(&text[start..done]);
        }
    }
    (done > 0).then(|| (code + &text[done..], remarks))
}

impl LlvmParser {
    fn section(&mut self, section: Section, emit: Emit) -> Result<()> {
        let rest = match Banner::read(section.split().0) {
            Some(banner) if banner.has_dump() => self.dump(&banner, section, emit)?,
            Some(banner) => {
                self.notice(&banner, emit)?;
                section.split().1
            }
            None => section.text,
        };
        emit_remark(rest.lines().filter(|line| !is_routine(line)), emit)
    }

    /// Reads a banner that stands in for a dump.
    fn notice(&mut self, banner: &Banner, emit: Emit) -> Result<()> {
        self.may_have_erased |= banner.scope == Scope::Component;
        if let Some(name) = banner.function() {
            name.clone_into(&mut self.last_function);
        }
        // The notice that a pass destroyed its loop names nothing.
        let is_of_last = banner.scope == Scope::Unnamed && is_loop_pass(banner.pass);
        let mut known = if is_of_last || banner.function().is_some() {
            self.functions.get_mut(&self.last_function)
        } else {
            None
        };
        match (&mut known, banner.scope) {
            (Some(suspects), Scope::Loop(_)) => suspects.visit_loop(banner.pass),
            (Some(suspects), Scope::Function(_)) => suspects.leave_loops(),
            _ => {}
        }
        let mut pass = Pass::new(banner.pass, banner.moment());
        pass.function = known.is_some().then_some(&self.last_function);
        match (banner.kind, known) {
            (Kind::Hidden, Some(suspects)) => {
                suspects.add_hidden(banner.pass);
                emit(Event::Remark(
                    "The log does not show what this pass changed.\n",
                ))?;
            }
            (Kind::Hidden, None) => pass.moment = Moment::Ignored,
            (Kind::Deleted, None) => {
                emit(Event::Remark(
                    "This pass deleted all functions that the log's filter lets through.\n",
                ))?;
            }
            _ => {}
        }
        pass.function = pass.function.or(banner.function());
        emit(Event::Pass(pass))?;
        if banner.kind == Kind::Deleted {
            emit(Event::Deleted)
        } else {
            Ok(())
        }
    }

    /// Reads a banner and its dump, and gives the text after that.
    fn dump<'t>(
        &mut self,
        banner: &Banner<'t>,
        section: Section<'t>,
        emit: Emit,
    ) -> Result<&'t str> {
        let text = &section.text[banner.length..];
        let mut body = self.body(banner, text);
        if self.starts_compilation(banner, &body) {
            *self = LlvmParser::default();
            self.first_banner = Some((banner.kind, banner.pass.to_owned()));
            emit(Event::Compilation(body.module.unwrap_or_default()))?;
        }
        if section.is_last {
            self.find_cut(&mut body, text);
        }
        match (banner.function(), &body.functions[..]) {
            (Some(name), _) => name.clone_into(&mut self.last_function),
            (None, [only]) => only.name.as_ref().clone_into(&mut self.last_function),
            _ => {}
        }
        let is_loop = body.functions.iter().any(|function| function.is_loop);
        emit(Event::Pass(Pass {
            function: if is_loop {
                Some(&self.last_function)
            } else {
                banner.function()
            },
            ..Pass::new(banner.pass, banner.moment())
        }))?;

        self.may_have_erased |= banner.scope == Scope::Component;
        let mut dump = Dump::default();
        if let Some(module) = body.module {
            self.module = Some(module.to_owned());
            self.had_trailer = body.has_trailer;
            // A function pass may add a declaration or a global, which its own dump does not show.
            body.functions[0].has_unknown_author = std::mem::take(&mut self.has_partial_dumps);
            if body.cut.is_some() {
                body.functions.remove(0);
            } else {
                (dump.module, dump.may_lack_erased) =
                    (Some(""), std::mem::take(&mut self.may_have_erased));
            }
        } else {
            self.has_partial_dumps = true;
        }
        body.functions
            .retain_mut(|function| self.name_suspects(banner, function));
        self.begun = (banner.kind == Kind::Before).then(|| banner.pass.to_owned());
        emit(Event::Dump(Dump {
            functions: body.functions,
            ..dump
        }))?;
        if let Some(why) = body.doubt {
            emit(Event::LeftOut { function: "", why })?;
        }
        if let Some(function) = &body.cut {
            emit(Event::Cut(function))?;
        }
        Ok(body.rest)
    }

    fn body<'t>(&mut self, banner: &Banner<'t>, text: &'t str) -> Body<'t> {
        let first = text
            .lines()
            .map(str::trim_ascii_end)
            .find(|line| !line.is_empty());
        let Some(first) = first else {
            return Body::default();
        };
        let text = &text[offset_in(text, first)..];
        if diffs::is_diff(text) {
            self.diffs.read(banner.function(), text)
        } else if let Some(name) = machine::opened_name(first) {
            Body::machine_function(name, text)
        } else if llvm::label(first).is_some() && text.lines().any(diffs::is_edit) {
            let doubt = Some("its diff has lost the blanks that start its lines");
            Body {
                doubt,
                ..Body::default()
            }
        } else if first == "; Preheader:" || llvm::label(first).is_some() {
            Body::of_loop(
                banner.function().unwrap_or(&self.last_function).to_owned(),
                text,
            )
        } else {
            Body::functions(text, &mut self.linker)
        }
    }

    /// A build prints the logs of its files one after the other, and may compile one file twice.
    fn starts_compilation(&self, banner: &Banner, body: &Body) -> bool {
        let Some((kind, pass)) = &self.first_banner else {
            return true;
        };
        let is_other_module = body
            .module
            .zip(self.module.as_deref())
            .is_some_and(|(new, old)| new != old);
        let is_first_again =
            (*kind, &**pass) == (banner.kind, banner.pass) && banner.scope == Scope::Unnamed;
        let is_finished = self.has_machine_code && body.module.is_some();
        is_other_module
            || banner.kind == Kind::Start
            || (is_first_again && (is_finished || FIRST_PASSES.contains(&banner.pass)))
    }

    /// Loops, diffs and modules have no closing line, so other signs must show that the log ends
    /// within one.
    fn find_cut(&self, body: &mut Body, text: &str) {
        let is_cut = |function: &mut FunctionDump| match function.earlier {
            Some(_) => !text.ends_with('\n'),
            None => function.is_loop && !is_complete(&function.text),
        };
        if let Some(function) = body.functions.pop_if(is_cut) {
            body.cut = Some(function.name);
        }
        let is_whole = || (body.has_trailer || !self.had_trailer) && defines_all(text);
        if body.module.is_some() && !is_whole() {
            body.cut.get_or_insert_default();
            body.functions
                .iter_mut()
                .for_each(|function| function.definitions = None);
        }
    }

    /// Names the other passes that may have made what a dump shows, and says whether it may show
    /// anything new.
    fn name_suspects(&mut self, banner: &Banner, dump: &mut FunctionDump) -> bool {
        self.has_machine_code |= dump.text.starts_with('#');
        if banner.kind == Kind::Start {
            self.diffs.learn(&dump.name, &dump.text);
        }
        let suspects = match self.functions.get_mut(&*dump.name) {
            Some(suspects) => suspects,
            None => self.functions.entry(dump.name.to_string()).or_default(),
        };
        let ended = (banner.kind == Kind::After).then_some(banner.pass);
        if !dump.is_loop {
            suspects.add_whole(dump, ended);
            return true;
        }
        // Where there is a dump before the pass, that one is the first to show the loop.
        if ended.is_none() || self.begun.is_none() {
            suspects.visit_loop(banner.pass);
        }
        suspects.add_loop(dump, ended.or(self.begun.as_deref()))
    }
}

/// Whether a line between functions is IR or a pass manager's trace, and so no remark.
fn is_routine(line: &str) -> bool {
    const STARTS: [&str; 13] = [
        "declare ",
        "attributes #",
        "source_filename",
        "target ",
        "module asm",
        "Printing <null>",
        "BISECT: running",
        "Running pass",
        " Running pass",
        "Skipping pass",
        "Running analysis",
        "Invalidating analysis",
        "Clearing all analysis",
    ];
    line.starts_with(['!', ';', '@', '%', '$'])
        || STARTS.iter().any(|start| line.starts_with(start))
}
