//! What stands below a banner: functions, a module, a loop or a machine function.

use super::super::line_end;
use super::definitions::Linker;
use crate::dialects::lines::offset_in;
use crate::dialects::{llvm, machine};
use crate::logs::FunctionDump;
use memchr::memmem::Finder;
use std::borrow::Cow;
use std::sync::LazyLock;

#[derive(Default)]
pub(super) struct Body<'t> {
    pub functions: Vec<FunctionDump<'t>>,
    /// The module's name, if it is a whole module.
    pub module: Option<&'t str>,
    /// Whether it has what LLVM prints last of a module, which has no closing line.
    pub has_trailer: bool,
    /// The function that it stops in the middle of, which is not among the others.
    pub cut: Option<Cow<'t, str>>,
    /// Why some of it cannot be read.
    pub doubt: Option<&'static str>,
    /// The text after the code.
    pub rest: &'t str,
}

pub(super) fn function<'t>(
    name: impl Into<Cow<'t, str>>,
    text: impl Into<Cow<'t, str>>,
) -> FunctionDump<'t> {
    FunctionDump::new(name, &llvm::DUMPED, text)
}

impl<'t> Body<'t> {
    pub fn machine_function(name: &'t str, text: &'t str) -> Body<'t> {
        static END: LazyLock<Finder> = LazyLock::new(|| Finder::new(machine::CLOSING));
        let mut body = Body::default();
        match END.find(text.as_bytes()).map(|at| line_end(text, at)) {
            Some(end) => {
                body.functions
                    .push(FunctionDump::new(name, &machine::MACHINE, &text[..end]));
                body.rest = &text[end..];
            }
            None => body.cut = Some(name.into()),
        }
        body
    }

    /// A loop has no closing line, and what the compiler says next follows at once.
    pub fn of_loop(name: String, text: &'t str) -> Body<'t> {
        let is_code = |line: &str| {
            ["  ", "\t", "; "]
                .iter()
                .any(|start| line.starts_with(start))
                || line.trim_ascii().is_empty()
                || llvm::label(line).is_some()
                || llvm::is_instruction(line)
        };
        let other = text.lines().find(|line| !is_code(line));
        let (code, rest) = text.split_at(other.map_or(text.len(), |line| offset_in(text, line)));
        Body {
            functions: vec![FunctionDump {
                is_loop: true,
                ..function(name, code)
            }],
            rest,
            ..Body::default()
        }
    }

    /// Some functions, or a whole module.
    pub fn functions(text: &'t str, linker: &mut Linker) -> Body<'t> {
        static DEFINE: LazyLock<Finder> = LazyLock::new(|| Finder::new("define "));
        static END: LazyLock<Finder> = LazyLock::new(|| Finder::new("\n}"));
        let mut body = Body::default();
        let starts_line = |&at: &usize| at == 0 || text.as_bytes()[at - 1] == b'\n';
        let mut starts = DEFINE
            .find_iter(text.as_bytes())
            .filter(starts_line)
            .peekable();
        let (mut done, mut between) = (0, Vec::new());
        while let Some(start) = starts.next() {
            let code = &text[start..starts.peek().copied().unwrap_or(text.len())];
            let name = llvm::defined_name(&code[..line_end(code, 0)]).map(llvm::unescape);
            let (Some(name), Some(end)) = (name.clone(), END.find(code.as_bytes())) else {
                body.cut = Some(name.unwrap_or_default());
                done = text.len();
                break;
            };
            let above = text[done..start]
                .strip_suffix('\n')
                .and_then(|above| above.rsplit('\n').next());
            let attributes = above.filter(|line| line.starts_with(llvm::ATTRIBUTES));
            let first = attributes.map_or(start, |line| offset_in(text, line));
            between.push(&text[done..first]);
            done = line_end(text, start + end + 1);
            body.functions.push(function(name, &text[first..done]));
        }
        body.rest = &text[done..];
        if let Some(id) = text.strip_prefix("; ModuleID = ") {
            body.module = Some(id[..line_end(id, 0)].trim_end().trim_matches('\''));
            body.has_trailer = body.rest.contains("\nattributes #") || body.rest.contains("\n!");
            between.push(body.rest);
            body.functions
                .insert(0, function("", outside_functions(&between)));
            linker.link(&mut body.functions, &between);
        }
        body
    }
}

/// A module's globals, declarations and named metadata. Its types and other metadata count where they are used.
fn outside_functions(parts: &[&str]) -> String {
    const STARTS: [&str; 6] = [
        "@",
        "$",
        "declare ",
        "module asm ",
        "target ",
        llvm::ATTRIBUTES,
    ];
    let lines = parts.iter().flat_map(|part| part.split_inclusive('\n'));
    // The list of compile units is debug information, and the compiler's name is a comment.
    let is_named_metadata = |line: &str| {
        line.strip_prefix('!')
            .and_then(|rest| rest.split_once(" = !{"))
            .is_some_and(|(name, _)| {
                name.starts_with(char::is_alphabetic)
                    && !matches!(name, "llvm.dbg.cu" | "llvm.ident")
            })
    };
    lines
        .filter(|line| {
            STARTS.iter().any(|start| line.starts_with(start)) || is_named_metadata(line)
        })
        .collect()
}
