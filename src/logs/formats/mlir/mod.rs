//! MLIR's `-mlir-print-ir-before-all` and `-mlir-print-ir-after-all`.
//!
//! A banner does not say where the dumped operation stands, or which compilation it is in. Both are
//! found from what has been dumped so far (`symbol_table`).

mod body;
mod symbol_table;

use super::{emit_remark, file_name};
use crate::dialects::mlir::MLIR as DIALECT;
use crate::logs::{
    Dump, Emit, Event, FileOrder, Format, FunctionDump, Moment, Parser, Pass, Section,
};
use anyhow::Result;
use body::{Body, join};
use std::path::Path;
use symbol_table::SymbolTable;

const OPENERS: [&str; 2] = ["// -----// IR Dump ", "// *** IR Dump "];

const GENERIC: &str = "The pass left IR that does not verify, so MLIR switched to its generic form. This dump cannot be \
                       compared with the last one, and is not shown.\n";

const RESTART: &str =
    "This looks like the start of another compilation, so it is not compared with earlier dumps.\n";

/// The dumps of MLIR's pass manager.
pub static MLIR: Format = Format {
    openers: &OPENERS,
    mixes: true,
    file_order,
    unmixed: "add -mlir-disable-threading",
    ..Format::new(
        " IR Dump ",
        |line| Banner::read(line).is_some(),
        || Box::new(MlirParser::default()),
    )
};

/// `MODULE/FUNCTION/M_N_PASS.mlir` is the function's dump N, made after the module's dump M.
fn file_order(path: &Path) -> Option<FileOrder> {
    let (counters, _pass) = file_name(path)?.strip_suffix(".mlir")?.rsplit_once('_')?;
    let folders = path
        .ancestors()
        .skip(1)
        .map(file_name)
        .chain(std::iter::repeat(None));
    let levels = counters.rsplit('_').zip(folders);
    let levels = levels.map(|(counter, folder)| {
        Some((folder.unwrap_or_default().to_owned(), counter.parse().ok()?))
    });
    let mut order: Vec<_> = levels.collect::<Option<_>>()?;
    order.reverse();
    Some(order)
}

struct Banner<'t> {
    pass: &'t str,
    moment: Moment,
    /// The function that the pass ran on, where the dump is the whole module.
    function: Option<&'t str>,
    /// What something else has printed on the same line.
    rest: &'t str,
}

impl<'t> Banner<'t> {
    fn read(line: &'t str) -> Option<Banner<'t>> {
        let words = OPENERS.iter().find_map(|start| line.strip_prefix(start))?;
        let (words, rest) = [" //----- //", " ***"]
            .iter()
            .find_map(|end| words.rsplit_once(end))?;
        let (moment, words) = match words.split_once(' ')? {
            ("Before", words) => (Moment::Before, words),
            ("After", words) => (Moment::After, words),
            _ => return None,
        };
        let function = words
            .split_once("func' operation: @")
            .map(|(_, name)| name.trim_matches([')', '"']));
        let pass = [" (", ": "]
            .iter()
            .fold(words, |words, end| words.split(end).next().unwrap_or(words));
        Some(Banner {
            pass: pass.trim_end_matches(" Failed"),
            moment,
            function,
            rest,
        })
    }
}

#[derive(Default)]
struct MlirParser {
    symbol_table: SymbolTable,
    /// The passes that have begun and not ended, the outermost first.
    running: Vec<String>,
    has_after: bool,
    /// Whether the last dump was in generic form.
    is_generic: Option<bool>,
}

impl Parser for MlirParser {
    fn parse(&mut self, section: Section, emit: Emit) -> Result<()> {
        let (line, text) = section.split();
        let Some(banner) = Banner::read(line) else {
            return emit_diagnostics(section.text, emit);
        };
        emit_diagnostics(banner.rest, emit)?;
        let mut pass = Pass::new(banner.pass, banner.moment);
        let Some(body) = Body::read(text) else {
            emit(Event::Pass(pass))?;
            return emit(Event::Cut(banner.function.unwrap_or_default()));
        };
        let is_generic = body.header.starts_with('"');
        if line.contains(" Failed") && is_generic && self.is_generic == Some(false) {
            emit(Event::Remark(GENERIC))?;
            emit(Event::Pass(pass))?;
            let why = format!(
                "{} failed, and MLIR switched to its generic form",
                banner.pass
            );
            emit(Event::LeftOut {
                function: banner.function.unwrap_or_default(),
                why: &why,
            })?;
            return emit_diagnostics(body.rest, emit);
        }
        let is_later = self.is_generic.replace(is_generic).is_some();

        let is_between_passes =
            banner.moment == Moment::Before && self.has_after && self.running.is_empty();
        let (root, is_new_compilation) =
            self.symbol_table
                .add(&body, banner.pass, banner.moment, is_between_passes);
        if is_new_compilation {
            self.running.clear();
            if is_later {
                emit(Event::Remark(RESTART))?;
            }
            emit(Event::Compilation(""))?;
        }
        let within = self.enclosing_pass(&banner, !root.is_empty());
        let paths: Vec<String> = body
            .symbols
            .iter()
            .map(|symbol| join(&root, &symbol.path))
            .collect();
        let mut namesakes = paths
            .iter()
            .filter(|path| path.rsplit("::").next() == banner.function);
        pass.function = match (namesakes.next(), namesakes.next()) {
            (Some(only), None) => Some(only.as_str()),
            _ => None,
        };
        pass.within = within.as_deref();
        emit(Event::Pass(pass))?;

        let prefix = if root.is_empty() {
            String::new()
        } else {
            format!("{root}::")
        };
        let module = body.symbols[0].is_module.then_some(&*prefix);
        let symbols = paths.iter().zip(body.symbols);
        let functions = symbols
            .map(|(path, symbol)| FunctionDump::new(path, &DIALECT, symbol.text))
            .collect();
        emit(Event::Dump(Dump {
            functions,
            module,
            may_lack_erased: false,
        }))?;
        emit_diagnostics(body.rest, emit)
    }
}

impl MlirParser {
    /// Takes in a banner, and gives the pass that runs its pass, if one does.
    fn enclosing_pass(&mut self, banner: &Banner, is_nested: bool) -> Option<String> {
        if banner.moment == Moment::After {
            self.has_after = true;
            let own = self.running.iter().rposition(|pass| pass == banner.pass);
            self.running.truncate(own.unwrap_or(self.running.len()));
            return self.running.last().cloned();
        }
        // Until a pass is seen to end, only the inliner is known to run others: it canonicalises
        // each function.
        let is_inlining = self
            .running
            .first()
            .is_some_and(|pass| pass.starts_with("Inliner"))
            && banner.pass.starts_with("Canonicalizer")
            && (is_nested || banner.function.is_some());
        let kept = if self.has_after {
            self.running.len()
        } else {
            usize::from(is_inlining)
        };
        self.running.truncate(kept);
        let within = self.running.last().cloned();
        self.running.push(banner.pass.to_owned());
        within
    }
}

fn emit_diagnostics(text: &str, emit: Emit) -> Result<()> {
    // A diagnostic may go on to print a whole operation.
    emit_remark(
        text.lines()
            .take_while(|line| !line.contains("note: see current operation:")),
        emit,
    )
}
