//! Cutting one line of a machine function.

use crate::dialects::lines::cut::{
    Cut, Role, digits_end, find, name_end, parenthesis_end, run_end,
};
use crate::dialects::lines::first_word;
use crate::dialects::lines::read::Reader;
use crate::dialects::lines::template::Span;
use rustc_hash::FxHashMap;
use std::ops::Range;

/// What a file in YAML says of a function's names above its body. A dump says nothing.
#[derive(Default)]
pub(super) struct Context {
    /// The class and other properties of each virtual register, by its number.
    pub registers: FxHashMap<String, String>,
    /// The position of each value and block in the function's LLVM IR, by how machine IR spells it.
    pub ir_names: FxHashMap<String, usize>,
}

impl Context {
    /// The position of the IR block that a label names, as in `bb.1.loop:` or `bb.1 (%ir-block.4):`.
    fn ir_block(&self, name: &str, rest: &str) -> Option<usize> {
        if self.ir_names.is_empty() {
            return None;
        }
        let block = name.splitn(3, '.').nth(2).or_else(|| {
            let (_, block) = rest.split_once("(%ir-block.")?;
            Some(&block[..name_end(block, 0)])
        })?;
        self.ir_names.get(&format!("%ir-block.{block}")).copied()
    }
}

/// Adds a label or an instruction.
pub(super) fn line(reader: &mut Reader, range: Range<usize>, context: &Context) {
    let text = reader.cut.text;
    let line = &text[range.clone()];
    if line.starts_with("bb.") {
        let mut name_length = name_end(line, 0);
        if line[name_length..].starts_with('"') {
            name_length = name_end(line, name_length);
        }
        reader.cut.start(range.start + name_length);
        if let Some(position) = context.ir_block(&line[..name_length], &line[name_length..]) {
            reader.cut.insert(
                range.start + name_length,
                Span::Meant,
                &format!("%ir.{position}"),
            );
        }
        let end = label(&mut reader.cut, range.start + name_length..range.end);
        reader.label(&line[..name_length], end);
        return;
    }
    let may_assign = !line.starts_with(|c: char| c.is_ascii_uppercase());
    let equals = may_assign
        .then(|| find(line, 0, |byte| byte == b'='))
        .flatten();
    let assigned = equals.map_or(0, |(at, _)| at);
    let end = operands(
        &mut reader.cut,
        range.clone(),
        range.start + assigned,
        context,
    );
    reader.statement(opcode(line, assigned), end);
}

/// Flags such as `nsw` and `frame-setup` come first, in lower case.
fn opcode(line: &str, assigned: usize) -> &str {
    let mut words = line[assigned..]
        .split(' ')
        .take_while(|word| !word.ends_with(':'));
    let word = words.find(|word| word.bytes().any(|byte| byte.is_ascii_uppercase()));
    first_word(word.unwrap_or(line))
}

/// Cuts what follows a block's name, and returns its end.
fn label(cut: &mut Cut, range: Range<usize>) -> usize {
    let line = &cut.text[..range.end];
    let end = find(line, range.start, |byte| byte == b';')
        .map_or(range.end, |(at, _)| line[..at].trim_ascii_end().len());
    // The first attribute names the IR block that it came from, where that has only a number.
    if line[range.start..].starts_with(" (%ir-block.") {
        let (at, name) = (range.start + " (".len(), range.start + " (%".len());
        let name_end = name_end(line, name);
        if line[name_end..].starts_with(')') {
            cut.mark(range.start..name_end + 1, Span::Detail);
        } else if line[name_end..].starts_with(", ") {
            cut.mark(at..name_end + ", ".len(), Span::Detail);
        }
    }
    if line[..end].ends_with(':') {
        cut.mark(end - 1..end, Span::Name);
    } else {
        cut.insert(end, Span::Name, ":");
    }
    end
}

/// Cuts a line whose assigned registers end at `assigned`, and returns the end of its code.
pub(super) fn operands(
    cut: &mut Cut,
    range: Range<usize>,
    assigned: usize,
    context: &Context,
) -> usize {
    let (line, mut from) = (&cut.text[..range.end], range.start);
    while let Some((at, byte)) = find(line, from, |byte| matches!(byte, b'%' | b';' | b'!' | b'<'))
    {
        let before = &line[range.start..at];
        from = match byte {
            b'%' => {
                let is_assigned =
                    at < assigned || before.ends_with("def ") || before.ends_with("def dead ");
                name(cut, line, at, is_assigned, context)
            }
            b';' => return range.start + before.trim_ascii_end().len(),
            _ => match (
                metadata_end(line, at),
                before.strip_suffix("debug-location "),
            ) {
                (None, _) => at + 1,
                (Some(end), Some(code)) => cut.mark(
                    range.start + code.trim_end_matches([' ', ',']).len()..end,
                    Span::Location,
                ),
                (Some(end), _) if before.ends_with("-location: '") => cut.mark(at..end, Span::Name),
                (Some(end), _) if line[at..].starts_with("!DI") => cut.mark(at..end, Span::Name),
                (Some(end), _) => cut.named_reference(at..end),
            },
        };
    }
    range.end
}

/// The end of a metadata node's number, or of its address where it has none, or of a location that is written out.
fn metadata_end(line: &str, at: usize) -> Option<usize> {
    match &line.as_bytes()[at..] {
        [b'!', b'0'..=b'9', ..] => Some(digits_end(line, at + 1)),
        [b'<', b'0', b'x', ..] => Some(at + line[at..].find('>')? + 1),
        rest if rest.starts_with(b"!DILocation(") => parenthesis_end(line, at),
        _ => None,
    }
}

/// Cuts what starts with `%`, and returns its end.
fn name(cut: &mut Cut, line: &str, at: usize, is_assigned: bool, context: &Context) -> usize {
    let word_end = run_end(line, at + 1, |byte| {
        byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'\'')
    });
    // In YAML, a quote may end the string that holds the name.
    let word_end = line[..word_end].trim_end_matches('\'').len();
    let has_suffix = line[word_end..].starts_with('.');
    match &line[at + 1..word_end] {
        // The name of the IR's block or `alloca` may follow the number.
        kind @ ("bb" | "stack") if has_suffix => {
            let number_end = digits_end(line, word_end + 1);
            if kind == "bb" {
                cut.name(at..number_end, Role::Use);
            }
            let end = line[..name_end(line, word_end + 1)]
                .trim_end_matches('\'')
                .len();
            if end > number_end {
                cut.mark(number_end..end, Span::Name)
            } else {
                number_end
            }
        }
        "ir" | "ir-block" if has_suffix => {
            let end = name_end(line, word_end + 1);
            let Some(position) = context.ir_names.get(&line[at..end]) else {
                return cut.named_reference(at..end);
            };
            cut.insert(at, Span::Meant, &format!("%ir.{position}"));
            cut.mark(at..end, Span::Name)
        }
        "" | "fixed-stack" | "const" | "jump-table" | "subreg" => word_end,
        register => {
            cut.name(
                at..word_end,
                if is_assigned {
                    Role::Assignment
                } else {
                    Role::Use
                },
            );
            if let Some(properties) = context.registers.get(register) {
                cut.insert(word_end, Span::Meant, properties);
            }
            word_end
        }
    }
}
