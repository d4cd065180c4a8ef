//! What a FileCheck test expects, as code: a function for each of its labels and prefixes, with a
//! statement for each directive and FileCheck's variables as names.
//!
//! Patterns are often only parts of lines, so they are not given to the reader of their IR. That
//! also makes this the same for every IR.

mod directives;
mod pattern;
#[cfg(test)]
mod tests;

use super::asm::ASM;
use super::lines::cut::Role;
use super::lines::read::Reader;
use super::lines::template::{HOLE, Span};
use super::lines::{Kind, Lines, first_word, offset_in};
use crate::ir::{Build, Builder, Dialect, NodeId, ParseError, Store};
use crate::text::Source;
use anyhow::Result;
use directives::{Directive, Prefixes, Section, sections};
use pattern::{Name, Pattern, matches_any_name, results_end};
use rustc_hash::{FxHashMap, FxHashSet};

pub(super) static FILECHECK: Lines = Lines {
    name: "filecheck",
    read,
    locate: |_, _| Vec::new(),
    successors: |_, _| Vec::new(),
    ..ASM
};

/// The lines of a test that are no directives, for an input that is no IR.
pub(super) static TEXT: Lines = Lines {
    name: "text",
    read: read_other_lines,
    ..FILECHECK
};

/// The dialects of what two versions of a test expect and of their other lines, if they are tests.
/// One may be empty.
pub(crate) fn test_dialects(texts: [&str; 2]) -> Option<[&'static dyn Dialect; 2]> {
    let is_test = |text: &str| {
        let prefixes = Prefixes::of(text);
        // Only a comment leader, or nothing, stands before a directive on a line of its own.
        text.lines().any(|line| {
            let before = |found: Directive| &line[..offset_in(line, found.text)];
            prefixes
                .directive(line)
                .map(before)
                .is_some_and(|it| !it.contains(char::is_alphanumeric))
        })
    };
    let is_either = |text: &str| text.trim().is_empty() || is_test(text);
    (texts.into_iter().all(is_either) && texts.into_iter().any(is_test))
        .then_some([&FILECHECK, &TEXT])
}

/// A function's name without the prefix that expects it.
pub(crate) fn tested_function<'n>(dialect: &dyn Dialect, name: &'n str) -> &'n str {
    match name.rsplit_once(" (") {
        Some((function, _)) if dialect.name() == FILECHECK.name => function,
        _ => name,
    }
}

/// Whether a dialect is one of [`test_dialects`].
pub(crate) fn is_for_tests(dialect: &dyn Dialect) -> bool {
    [FILECHECK.name, TEXT.name].contains(&dialect.name())
}

/// Reads two versions of a test, from their first lines to their last.
pub(crate) fn read_tests(dialect: &dyn Dialect, sources: [&Source; 2]) -> Result<[Store; 2]> {
    let [old, new] = sources.map(|source| {
        dialect
            .parse(&source.text)
            .map_err(|error| source.error(error.offset, &error.message))
    });
    let stores = [old?, new?];
    // In `sub [[A:%.*]], [[B:%.*]]`, only the variables' names say which values the operands are.
    // So such a name counts if both versions have it, and swapping the two is a difference.
    let operands = stores.each_ref().map(defined_operands);
    let shared = FxHashSet::<&String>::from_iter(operands[0].iter().map(|it| &it.1));
    let shared = FxHashSet::from_iter(
        operands[1]
            .iter()
            .map(|it| &it.1)
            .filter(|it| shared.contains(it)),
    );
    let mut sides = operands.iter();
    Ok(stores.map(|ir| {
        let mut ir = Builder::from(ir);
        for (binder, key) in sides
            .next()
            .into_iter()
            .flatten()
            .filter(|it| shared.contains(&it.1))
        {
            let name = ir.intern(key.rsplit(' ').next().unwrap_or_default());
            ir.set_extra(*binder, name);
        }
        ir.finish()
    }))
}

/// The variables that are defined where they are operands, each with its function's name and its
/// own. Names that end in a number are left out, since tools count those off.
fn defined_operands(ir: &Store) -> Vec<(NodeId, String)> {
    let mut found = Vec::new();
    for function in ir.children(ir.root()) {
        for line in ir
            .subtree(function)
            .filter(|&node| matches!(Kind::of(ir, node), Kind::Statement | Kind::Continuation))
        {
            let meaning = ir.str(ir.extra(line));
            let results = meaning[..results_end(meaning)].matches(HOLE).count();
            for operand in ir.children(line).skip(results) {
                let name = ir.str(ir.text(operand));
                if Kind::of(ir, operand) == Kind::Binder
                    && !name.ends_with(|c: char| c.is_ascii_digit())
                {
                    found.push((operand, format!("{} {name}", ir.str(ir.text(function)))));
                }
            }
        }
    }
    found
}

fn read(reader: &mut Reader) -> Result<(), ParseError> {
    for section in sections(reader.cut.text) {
        in_function(reader, &section.title, |reader| {
            read_section(reader, &section)
        });
    }
    Ok(())
}

fn read_other_lines(reader: &mut Reader) -> Result<(), ParseError> {
    let text = reader.cut.text;
    let prefixes = Prefixes::of(text);
    let code = |line| match prefixes.directive(line) {
        Some(directive) => line[..offset_in(line, directive.text)]
            .trim_end_matches([' ', '\t', '/', ';', '#', '*']),
        None => line,
    };
    let lines = Vec::from_iter(
        text.lines()
            .map(code)
            .map(str::trim)
            .filter(|line| !matches!(*line, "" | "//" | ";" | "//." | ";.")),
    );
    if !lines.is_empty() {
        in_function(reader, "lines", |reader| {
            for line in lines {
                let start = offset_in(text, line);
                reader.cut.start(start);
                reader.statement(first_word(line), start + line.len());
            }
        });
    }
    Ok(())
}

fn in_function<'t>(reader: &mut Reader<'t>, title: &str, body: impl FnOnce(&mut Reader<'t>)) {
    let end = reader.cut.text.len();
    reader.cut.start(end);
    reader.cut.insert(end, Span::Name, &format!("{title}:"));
    reader.open_function(title, "", end);
    reader.block("entry");
    body(reader);
    // A variable stays defined in the functions that follow.
    reader.close_body(false);
    reader.cut.start(end);
    reader.close_function(end);
}

/// What is known of the names of one section.
struct Names<'t> {
    /// The variables that stand as a result without being defined there, each with the number of
    /// times. A phi or a branch above has then defined it for FileCheck, though the IR only uses it.
    later_results: FxHashMap<&'t str, usize>,
    /// The variables of that kind that have been met, and whose results are still to come.
    awaited: FxHashSet<&'t str>,
    /// The IR's own names that the section defines.
    spelled: FxHashSet<&'t str>,
    /// For a label that is spelled out, the variable by which branches know it: `[[FOR_BODY:%.*]]`
    /// for `for.body:`, and `[[TMP5:%.*]]` for `5:`.
    aliases: FxHashMap<&'t str, &'t str>,
}

impl<'t> Names<'t> {
    fn of(patterns: &[Pattern<'t>]) -> Names<'t> {
        let all = || patterns.iter().flat_map(|pattern| &pattern.names);
        let variables = FxHashSet::from_iter(
            all()
                .filter(|it| it.regex.is_some() && !it.is_result)
                .map(|it| it.text),
        );
        let (mut later_results, mut spelled, mut aliases) = (
            FxHashMap::default(),
            FxHashSet::default(),
            FxHashMap::default(),
        );
        for name in all().filter(|it| it.is_result && it.regex.is_none()) {
            let upper = name.text.to_uppercase().replace('.', "_");
            let alias = variables
                .get(&*upper)
                .or_else(|| variables.get(&*format!("TMP{upper}")));
            match alias {
                _ if name.is_variable => *later_results.entry(name.text).or_default() += 1,
                Some(&alias) if !name.has_sigil => {
                    aliases.insert(name.text, alias);
                    *later_results.entry(alias).or_default() += 1;
                }
                _ => _ = spelled.insert(name.text),
            }
        }
        Names {
            later_results,
            awaited: FxHashSet::default(),
            spelled,
            aliases,
        }
    }

    /// What a variable does where it stands.
    fn role(&mut self, reader: &mut Reader, variable: &'t str, name: &Name) -> Role<'t> {
        let is_local = name.has_sigil
            || name
                .regex
                .is_some_and(|regex| regex.starts_with(['%', '^', 'b']));
        let results = self.later_results.entry(variable).or_default();
        match (name.regex, name.is_result) {
            (Some(_), false) if *results > 0 && is_local => {
                reader.forget(variable);
                self.awaited.insert(variable);
                Role::Use
            }
            (Some(_), _) => Role::Definition,
            (None, true) => {
                *results = results.saturating_sub(1);
                if self.awaited.remove(variable) || !name.is_variable {
                    Role::Definition
                } else {
                    Role::Use
                }
            }
            (None, false) => Role::Use,
        }
    }
}

fn read_section<'t>(reader: &mut Reader<'t>, section: &Section<'t>) {
    let pattern = |it: &Directive<'t>| Pattern::read(if it.is_literal { "" } else { it.pattern });
    let patterns = Vec::from_iter(section.directives.iter().map(pattern));
    let mut names = Names::of(&patterns);
    names.spelled.iter().for_each(|name| reader.forget(name));
    for (index, (directive, pattern)) in section.directives.iter().zip(&patterns).enumerate() {
        let [start, at] =
            [directive.text, directive.pattern].map(|part| offset_in(reader.cut.text, part));
        let end = start + directive.text.len();
        reader.cut.start(start);
        reader.cut.mark(start..at, Span::Detail);
        if !matches!(directive.suffix, "" | "NEXT" | "LABEL") {
            reader
                .cut
                .insert(at, Span::Folded, &format!("{}: ", directive.suffix));
        }
        for name in &pattern.names {
            cut_name(reader, &mut names, name, at);
        }
        // The suffix counts, and comes last so that the meaning starts as the code does.
        if !matches!(directive.suffix, "" | "NEXT")
            || directive.is_literal != directive.prefix.is_empty()
        {
            reader
                .cut
                .insert(end, Span::Meant, &format!(" ; {}", directive.suffix));
        } else if directive.suffix.is_empty() && !directive.prefix.is_empty() {
            reader.cut.insert(end, Span::Meant, " ; after any lines");
        }
        if directive.suffix == "SAME" && index > 0 {
            reader.continuation(end);
        } else {
            reader.statement(pattern.opcode, end);
        }
    }
}

/// Cuts a name out of the pattern that starts at `at`, if it is one.
fn cut_name<'t>(reader: &mut Reader<'t>, names: &mut Names<'t>, name: &Name<'t>, at: usize) {
    let (start, end) = (at + name.range.start, at + name.range.end);
    if name.is_variable {
        let role = names.role(reader, name.text, name);
        let name_end = start + "[[".len() + name.text.len();
        // `%[[A:.*]]` and `[[A:%.*]]` say the same.
        let sigil = usize::from(reader.cut.text[at..start].ends_with('%'));
        reader
            .cut
            .mark(start - sigil..start + "[[".len(), Span::Name);
        reader.cut.name(start + "[[".len()..name_end, role);
        if name.regex.is_some_and(matches_any_name) {
            reader.cut.mark(name_end..end - "]]".len(), Span::Detail);
        }
        reader.cut.mark(end - "]]".len()..end, Span::Name);
    } else if let (Some(&alias), true) = (
        names.aliases.get(name.text),
        name.is_result && !name.has_sigil,
    ) {
        let role = names.role(reader, alias, name);
        reader.cut.name(start..end, role);
        reader
            .cut
            .names
            .last_mut()
            .expect("it was just cut")
            .spelling = alias.into();
    } else if names.spelled.contains(name.text) {
        // Without a sigil, only a word such as `bb1` or `.LBB0_2` is surely a name.
        let is_numbered = name.text.ends_with(|c: char| c.is_ascii_digit())
            && !name.text.starts_with(|c: char| c.is_ascii_digit());
        if name.is_result {
            reader.cut.name(start..end, Role::Definition);
        } else if name.has_sigil || is_numbered {
            reader.cut.name(start..end, Role::Use);
        }
    }
}
