//! The syntax of the Swift declarations in a SIL file or a module's interface.

use super::super::lex::{self, Lexeme};
use super::nominal::DEPTH;
use super::text;

/// One declaration of Swift. Its four parts are all of its text.
#[derive(Clone, Copy)]
pub(in super::super) struct Statement<'a> {
    /// Its attributes and modifiers.
    pub modifiers: &'a str,
    pub keyword: &'a str,
    pub head: &'a str,
    /// What it has in braces.
    pub body: Option<&'a str>,
}

impl<'a> Statement<'a> {
    fn parse(text: &'a str) -> Statement<'a> {
        let (modifiers, keyword, rest) = keyword(text);
        // Angle brackets may be operators, so only parentheses can hide a brace.
        let mut depth = 0;
        let mut marks = lex::depths(rest, |byte| b"(){".contains(&byte));
        let brace = marks.find(|&(_, byte, _)| {
            depth += i32::from(byte == b'(') - i32::from(byte == b')');
            byte == b'{' && depth == 0
        });
        let (head, body) = brace.map_or((rest, None), |(at, ..)| {
            let body = &rest[at + 1..];
            (
                rest[..at].trim_end(),
                Some(body.strip_suffix('}').unwrap_or(body)),
            )
        });
        Statement {
            modifiers,
            keyword,
            head,
            body,
        }
    }

    pub fn has(self, modifier: &str) -> bool {
        lex::tokens(self.modifiers).any(|token| token.1 == modifier)
    }

    /// Whether it is a `var` or a `let` that holds a value, and does not compute one.
    pub fn has_storage(self) -> bool {
        let is_observed = |body: &str| matches!(lex::word(body.trim()).0, "willSet" | "didSet");
        matches!(self.keyword, "var" | "let")
            && (self.has("@_hasStorage") || self.body.is_none_or(is_observed))
    }

    /// Whether each instance of its type holds such a value.
    pub fn is_field(self) -> bool {
        self.has_storage() && !self.has("static") && !self.has("class")
    }

    /// Its name, what is inside the `<..>` after that, the rest up to `where`, and the requirements after `where`.
    pub fn signature(self) -> [&'a str; 4] {
        let (name, rest) = lex::word(self.head);
        let (parameters, rest) = lex::group(rest.trim_start(), '<').unwrap_or(("", rest));
        let mut words = lex::outermost(rest, b'w');
        let clause = words.find(|&at| {
            let starts_word = !rest[..at].bytes().next_back().is_some_and(lex::is_letter);
            starts_word && lex::word(&rest[at..]).0 == "where"
        });
        let (rest, requirements) =
            clause.map_or((rest, ""), |at| (&rest[..at], &rest[at + "where".len()..]));
        [name, parameters, rest.trim(), requirements.trim()]
    }
}

/// Lines that are then empty go too.
pub(in super::super) fn without_comments(text: &str) -> String {
    let mut code = String::with_capacity(text.len());
    for (lexeme, token) in lex::tokens(text) {
        code.push_str(match lexeme {
            Lexeme::Blank | Lexeme::Comment if code.ends_with('\n') => "",
            Lexeme::Blank if token.contains('\n') => "\n",
            Lexeme::Comment => " ",
            _ => token,
        });
    }
    code
}

/// Swift text with blanks only between words, and with one spelling for an existential and for a class bound.
pub(in super::super) fn compact(text: &str) -> String {
    let mut compact = String::with_capacity(text.len());
    for (lexeme, token) in lex::tokens(&text.replace("Builtin.AnyObject", "AnyObject")) {
        let token = match token {
            _ if lexeme == Lexeme::Blank => continue,
            "any" | "@sil_weak" | "@sil_unowned" | "@sil_unmanaged" => continue,
            "class" if compact.ends_with([':', ',']) => "AnyObject",
            token => token,
        };
        let ends_word = |byte| lex::is_letter(byte) || byte == b')';
        if lexeme != Lexeme::Mark && compact.bytes().next_back().is_some_and(ends_word) {
            compact.push(' ');
        }
        compact.push_str(token);
    }
    compact
}

/// Whether a text has attributes, and not yet the declaration that they belong to.
pub(in super::super) fn is_only_attributes(text: &str) -> bool {
    text.starts_with('@') && text::attributes(text).1.is_empty()
}

/// The statements of a body that has no comments. Angle brackets do not count here, since they may be operators.
pub(in super::super) fn statements(body: &str) -> Vec<Statement<'_>> {
    let (mut found, mut start, mut depth) = (Vec::new(), 0, 0);
    for (at, byte, _) in lex::depths(body, |byte| b"([{}]);\n".contains(&byte)) {
        depth += i32::from(b"([{".contains(&byte)) - i32::from(b")]}".contains(&byte));
        let goes_on = || {
            let (so_far, next) = (body[start..at].trim(), body[at..].trim_start());
            so_far.ends_with(',')
                || next.starts_with(['{', ':', ',', '-', '='])
                || lex::word(next).0 == "where"
                || so_far.len() < LONGEST_ATTRIBUTES && is_only_attributes(so_far)
        };
        if depth == 0 && (byte == b';' || byte == b'\n' && !goes_on()) {
            found.push(body[start..at].trim());
            start = at + 1;
        }
    }
    found.push(body[start..].trim());
    found.retain(|text| !text.is_empty());
    found.into_iter().map(Statement::parse).collect()
}

/// Attributes are read again at each line that they take, so there must be an end to them.
const LONGEST_ATTRIBUTES: usize = 4096;

/// A statement's attributes and modifiers, its keyword, and the rest.
fn keyword(statement: &str) -> (&str, &str, &str) {
    const KEYWORDS: &str = "struct enum class actor protocol typealias associatedtype extension case var let func \
                            init deinit subscript import operator precedencegroup macro";
    let is_keyword = |word| KEYWORDS.split(' ').any(|keyword| keyword == word);
    let mut rest = statement;
    loop {
        let (word, after) = lex::word(text::attributes(rest).1);
        let is_modifier = word == "class" && is_keyword(lex::word(after.trim_start()).0);
        if word.is_empty() || is_keyword(word) && !is_modifier {
            return (
                &statement[..statement.len() - after.len() - word.len()],
                word,
                after.trim_start(),
            );
        }
        rest = lex::group(after, '(').map_or(after, |(_, after)| after);
    }
}

/// A type of Swift source as SIL spells it.
pub(in super::super) fn desugar(ty: &str, depth: usize) -> String {
    let inner = |ty: &str| desugar(ty.trim(), depth + 1);
    let list = |list: &str| {
        lex::split(list, b',')
            .map(inner)
            .collect::<Vec<_>>()
            .join(", ")
    };
    let whole = |opener| {
        lex::group(ty, opener)
            .filter(|(_, after)| after.is_empty())
            .map(|(inside, _)| inside)
    };
    if matches!(ty, "Void" | "Swift.Void") {
        "()".to_owned()
    } else if depth > DEPTH || lex::find(ty, "->").is_some() || ty.starts_with(['{', '<']) {
        ty.to_owned()
    } else if let Some((label, ty)) = lex::split_once(ty, ":") {
        format!("{label}: {}", inner(ty))
    } else if let (attributes, bare) = text::attributes(ty)
        && !attributes.is_empty()
    {
        format!("{attributes} {}", inner(bare))
    } else if let Some(wrapped) = ty.strip_suffix(['?', '!']) {
        format!("Optional<{}>", inner(wrapped))
    } else if lex::find(ty, " ").is_some() {
        ty.to_owned()
    } else if lex::find(ty, ".").is_some() {
        // The parentheses of `(any P).Type` matter.
        let level = |level| match inner(level) {
            plain if lex::find(&plain, " ").is_some() => format!("({plain})"),
            plain => plain,
        };
        lex::split(ty, b'.')
            .map(level)
            .collect::<Vec<_>>()
            .join(".")
    } else if let Some(inside) = whole('[') {
        let dictionary = |(key, value)| format!("Dictionary<{}, {}>", inner(key), inner(value));
        lex::split_once(inside, ":").map_or_else(|| format!("Array<{}>", inner(inside)), dictionary)
    } else if let Some(inside) = whole('(') {
        let is_single = lex::split(inside, b',').count() == 1 && !inside.starts_with("repeat ");
        let only = || inner(lex::split_once(inside, ":").map_or(inside, |(_, ty)| ty));
        if is_single {
            only()
        } else {
            format!("({})", list(inside))
        }
    } else if let (name, rest) = lex::word(ty)
        && let Some((arguments, "")) = lex::group(rest, '<')
    {
        format!("{name}<{}>", list(arguments))
    } else {
        ty.to_owned()
    }
}
