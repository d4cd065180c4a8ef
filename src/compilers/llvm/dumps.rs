//! Making LLVM's dumps into the log that a reader would want.
//!
//! `-filter-print-funcs` still lets through the whole module at the start, and a banner for each pass on every other
//! function. And a pass that deletes its loop prints no dump: its result first shows in the dump before the next pass
//! that changes something, which `-print-before-changed` gives. Nor does anything say that a function has been erased.

use super::Spellings;
use crate::dialects::llvm::{defined_name, unescape};
use crate::dialects::machine;
use anyhow::Result;
use std::collections::BTreeSet;
use std::fmt::Write as _;
use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;

/// What is known of the run that printed the dumps.
#[derive(Clone, Copy, Default)]
pub(super) struct Context<'a> {
    /// The one function to keep.
    pub only: Option<&'a str>,
    /// Whether every dump is a whole module, so that the first must stay one.
    pub has_module_scope: bool,
    /// The functions that are still IR at the end, if the compile ran to its end. The others are machine code, or erased.
    pub left_as_ir: Option<&'a BTreeSet<String>>,
}

/// Copies the dumps that `-print-changed` wrote.
pub(super) fn tidy(
    mut input: impl BufRead,
    output: &mut dyn Write,
    spellings: &Spellings,
    context: Context,
) -> Result<()> {
    let Context {
        only,
        has_module_scope,
        left_as_ir,
    } = context;
    let mut tidier = Tidier {
        output,
        only,
        has_module_scope,
        is_keeping: false,
        cut_module: None,
        function: String::new(),
        hidden: Vec::new(),
        held: String::new(),
        without_code: BTreeSet::new(),
    };
    let mut line = Vec::new();
    while input.read_until(b'\n', &mut line)? > 0 {
        tidier.line(&spellings.text(&String::from_utf8_lossy(&line)))?;
        line.clear();
    }
    tidier.release()?;
    if let Some(left) = left_as_ir {
        for function in tidier.without_code.difference(left) {
            writeln!(
                tidier.output,
                "*** IR Deleted After (unattributed) on {function} ***"
            )?;
        }
    }
    Ok(tidier.output.flush()?)
}

/// How many bytes of a file come before LLVM's first dump.
pub(in crate::compilers) fn first_banner(path: &Path) -> Result<u64> {
    let mut offset = 0;
    for line in BufReader::new(File::open(path)?).split(b'\n') {
        let line = line?;
        if line.starts_with(b"*** IR ") {
            break;
        }
        offset += line.len() as u64 + 1;
    }
    Ok(offset)
}

struct Tidier<'a> {
    output: &'a mut dyn Write,
    only: Option<&'a str>,
    /// Whether the lines under the last banner are kept.
    is_keeping: bool,
    /// The last line, while the first module is being cut down to the one function.
    cut_module: Option<String>,
    has_module_scope: bool,
    /// The function of the last banner that named one.
    function: String,
    /// The passes that have deleted a loop of that function since its last dump.
    hidden: Vec<String>,
    /// The banners since the first of those, which wait until it is known what it did.
    held: String,
    /// The functions that have been dumped as IR, and not as machine code.
    without_code: BTreeSet<String>,
}

impl Tidier<'_> {
    fn line(&mut self, line: &str) -> Result<()> {
        if line.starts_with("*** IR ") {
            self.cut_module = None;
            return self.banner(line);
        }
        // A dump that was asked of code generation's pass, and comes from the optimiser's of that name.
        self.is_keeping &= !line.starts_with("; *** IR Dump ");
        self.is_keeping |= line.starts_with("# *** IR Dump Before ");
        let defined = defined_name(line).map(unescape);
        let defined = defined.filter(|name| self.only.is_none_or(|only| only == name));
        if let Some(name) = machine::opened_name(line) {
            self.without_code.remove(name);
        } else if self.function.is_empty() {
            // This is the first module, since no pass has run on a function yet.
            self.without_code
                .extend(defined.as_deref().map(str::to_owned));
        }
        if let Some(above) = &mut self.cut_module {
            if defined.is_some() {
                // That is a blank, or the function's attributes.
                self.output.write_all(above.as_bytes())?;
                self.is_keeping = true;
            } else if above.starts_with('}') {
                self.is_keeping = false;
            }
            line.clone_into(above);
        }
        if self.is_keeping {
            self.output.write_all(line.as_bytes())?;
        }
        Ok(())
    }

    fn banner(&mut self, line: &str) -> Result<()> {
        let words = line["*** IR ".len()..].trim_end();
        let (words, is_late) = match words.split_once(" ***") {
            Some((words, _)) => (words, !words.contains(" on ") && words.ends_with(')')),
            None => (words, false),
        };
        self.is_keeping = false;
        if words == "Dump At Start" {
            self.is_keeping = self.only.is_none() || self.has_module_scope;
            self.cut_module = (!self.is_keeping).then(String::new);
            return Ok(self.output.write_all(line.as_bytes())?);
        }
        // `-print-before-all` works by adding this pass, which is none of the user's.
        if words.contains(" (machineinstr-printer) ") {
            return Ok(());
        }
        if let Some(notice) = words.strip_prefix("Pass ") {
            if let Some(pass) = notice.strip_suffix(" invalidated")
                && pass.ends_with("Pass")
                && self.only.is_none_or(|only| only == self.function)
            {
                self.hidden.push(pass.to_owned());
                self.held.push_str(line);
            }
            return Ok(());
        }
        let unchanged = words.strip_suffix(" omitted because no change");
        let unit = unchanged
            .unwrap_or(words)
            .split_once(" on ")
            .unwrap_or_default()
            .1;
        let function = unit.rsplit_once(" in function ").map_or(unit, |it| it.1);
        if function != self.function && !unit.starts_with(['[', '(']) && !is_late {
            // Only the function's own passes can bring its next dump.
            if self.only.is_none() {
                self.release()?;
            }
            function.clone_into(&mut self.function);
        }
        let is_wanted = |only| {
            let mut group = function.trim_matches(['(', ')']).split(", ");
            is_late || unit == "[module]" || group.any(|member| member == only)
        };
        let is_wanted = self.only.is_none_or(is_wanted) && !words.ends_with(" filtered out");
        if unit.starts_with('(') && (unchanged.is_some() || !is_wanted) {
            return self.call_graph_notice(words, unit, is_wanted);
        }
        if !is_wanted {
            return Ok(());
        }
        // A pass on a callee, such as argument promotion, changes its callers without a dump of them.
        let may_follow_others = !unit.starts_with("loop ") && unit != "[module]";
        if unchanged.is_some() && !self.hidden.is_empty() {
            self.held.push_str(line);
        } else if words.starts_with("Dump Before ") && !self.hidden.is_empty() {
            self.reveal(line)?;
        } else if !words.starts_with("Dump Before ") || is_late || may_follow_others {
            self.release()?;
            self.output.write_all(line.as_bytes())?;
            self.is_keeping = true;
        }
        Ok(())
    }

    /// Says that a pass on a component of the call graph changed nothing, for each function, so that it can have remarks.
    fn call_graph_notice(&mut self, words: &str, component: &str, is_wanted: bool) -> Result<()> {
        let pass = words.split(" on ").next().unwrap_or_default();
        if pass.ends_with("InlinerPass") {
            // The reader must still learn that a function may have been erased without a banner.
            writeln!(self.held, "*** IR {pass} on () filtered out ***")?;
        }
        for function in component.trim_matches(['(', ')']).split(", ") {
            if is_wanted && self.only.is_none_or(|only| only == function) {
                writeln!(
                    self.held,
                    "*** IR {pass} on {function} omitted because no change ***"
                )?;
            }
        }
        if self.hidden.is_empty() {
            self.release()
        } else {
            Ok(())
        }
    }

    /// Starts a dump before a pass, which shows what the hidden passes did.
    fn reveal(&mut self, banner: &str) -> Result<()> {
        self.hidden.dedup();
        self.is_keeping = true;
        let [pass] = &self.hidden[..] else {
            self.release()?;
            return Ok(self.output.write_all(banner.as_bytes())?);
        };
        let function = self.only.unwrap_or(&self.function);
        writeln!(self.output, "*** IR Dump After {pass} on {function} ***")?;
        // The passes that changed nothing in between follow it.
        let later = self.held.split_inclusive('\n');
        self.held = later
            .filter(|line| !line.starts_with("*** IR Pass "))
            .collect();
        self.hidden.clear();
        Ok(())
    }

    fn release(&mut self) -> Result<()> {
        self.output.write_all(self.held.as_bytes())?;
        self.held.clear();
        self.hidden.clear();
        Ok(())
    }
}

#[test]
fn one_functions_dumps_are_kept_and_a_deleted_loop_gets_its_dump() {
    let log = "\
x.c:1:1: warning: something
*** IR Dump At Start ***
; ModuleID = 'x.c'
define void @g() {
}

; Function Attrs: nounwind
define void @f() {
}
attributes #0 = { nounwind }
*** IR Dump After SROAPass on g filtered out ***
*** IR Dump After LoopDeletionPass on loop %l in function g omitted because no change ***
*** IR Pass LoopFullUnrollPass invalidated ***
*** IR Dump After InlinerPass on (g, f) omitted because no change ***
*** IR Dump Before LICMPass on loop %l in function f ***
known already
*** IR Dump After LICMPass on loop %l in function f ***
hoisted
*** IR Pass LoopDeletionPass invalidated ***
*** IR Pass PassManager<Loop> invalidated ***
*** IR Dump After SROAPass on f omitted because no change ***
*** IR Dump Before GVNPass on f ***
without the loop
*** IR Dump After GVNPass on f ***
numbered
; *** IR Dump Before LoopSimplifyPass on f ***
twice
*** IR Dump Before CodeGen Prepare (codegenprepare) ***
late
";
    let expected = "\
*** IR Dump At Start ***
; Function Attrs: nounwind
define void @f() {
}
*** IR Dump After InlinerPass on () filtered out ***
*** IR Dump After InlinerPass on f omitted because no change ***
*** IR Dump After LICMPass on loop %l in function f ***
hoisted
*** IR Dump After LoopDeletionPass on f ***
without the loop
*** IR Dump After SROAPass on f omitted because no change ***
*** IR Dump After GVNPass on f ***
numbered
*** IR Dump Before CodeGen Prepare (codegenprepare) ***
late
*** IR Deleted After (unattributed) on f ***
";
    let mut tidied = Vec::new();
    let context = Context {
        only: Some("f"),
        left_as_ir: Some(&BTreeSet::new()),
        ..Context::default()
    };
    tidy(log.as_bytes(), &mut tidied, &Spellings::default(), context).unwrap();
    assert_eq!(String::from_utf8_lossy(&tidied), expected);
}
