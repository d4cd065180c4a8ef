//! Printing. A dialect prints one node's own tokens at a time, so text can start anywhere and run either way.

use super::{NodeId, NodeMap, Store};
use std::ops::Range;

/// Printed text is never indented further than this, so its size stays in proportion to the program's.
const MAX_INDENT: i32 = 68;

/// Where a node starts, relative to its parent.
#[derive(Clone, Copy, Debug, Default)]
pub struct Layout {
    /// Whether it starts a line.
    pub own_line: bool,
    /// How much deeper than its parent's its lines are.
    pub indent: i32,
}

impl Layout {
    /// It goes on with the current line.
    pub const INLINE: Layout = Layout {
        own_line: false,
        indent: 0,
    };

    /// It starts a line, this much deeper.
    pub const fn line(indent: i32) -> Layout {
        Layout {
            own_line: true,
            indent,
        }
    }
}

/// How a dialect is written. Each method may look at a node's neighbours, but takes a bounded time, or time in
/// proportion to what it prints: that is why a frame costs one screen. A statement's own text depends only on the
/// nodes in it and the names that they refer to, so that reports can keep it from step to step.
pub trait Syntax {
    /// Where the node starts.
    fn layout(&self, ir: &Store, node: NodeId) -> Layout;

    /// The node's tokens before its children.
    fn open(&self, ir: &Store, node: NodeId, out: &mut Printer);

    /// The tokens of `parent` that come just before `child`, and before the line break that the child's layout asks for.
    fn gap(&self, ir: &Store, parent: NodeId, child: NodeId, out: &mut Printer);

    /// The node's tokens after its children.
    fn close(&self, ir: &Store, node: NodeId, out: &mut Printer);

    /// The text of `highlights.scm`. Its patterns are `(kind)`, `"literal"` and lists of them, and colour the tokens
    /// that the printer gives those kinds.
    fn highlights(&self) -> &'static str;

    /// The words that it prints without taking them from a node's strings, apart from those that the grammar names. A
    /// dialect that can list them gets quicker breakpoints on text.
    fn own_words(&self) -> Option<&'static str> {
        None
    }
}

/// A piece of printed text.
#[derive(Clone, Debug)]
pub enum Token {
    /// Text of a grammar's kind, as a range of [`Printer::text`].
    Text(&'static str, Range<usize>),
    /// A line break, to this much deeper than the node that prints it.
    Break(i32),
}

/// Receives a node's tokens.
#[derive(Default)]
pub struct Printer {
    text: String,
    tokens: Vec<Token>,
    details: bool,
    only_breaks: bool,
    is_plain: bool,
    /// The bytes of a line that will be read, if not all, and where the current line starts.
    widest: Option<usize>,
    line_start: usize,
    bookmarks: NodeMap<usize>,
}

impl Printer {
    /// A printer that wants details or does not.
    pub fn new(details: bool) -> Printer {
        Printer {
            details,
            ..Printer::default()
        }
    }

    /// As [`Printer::new`], for a reader that cuts lines off after so many bytes, and may want no colours.
    pub(crate) fn cutting(details: bool, widest: usize, is_plain: bool) -> Printer {
        Printer {
            is_plain,
            widest: Some(widest),
            ..Printer::new(details)
        }
    }

    /// Whether more text on this line would go unread. A dialect may then leave out the rest of a long type.
    #[inline]
    pub fn is_full(&self) -> bool {
        self.only_breaks
            || self
                .widest
                .is_some_and(|widest| self.text.len() - self.line_start > widest)
    }

    /// Whether to print locations, layouts, types and whatever else drowns the code. With them, text reads back.
    #[inline]
    pub fn details(&self) -> bool {
        self.details
    }

    /// Whether only line breaks matter just now, on every line. A dialect may then leave out text that is costly to make.
    #[inline]
    pub fn only_breaks(&self) -> bool {
        self.only_breaks
    }

    /// Whether the text gets no colours. A dialect may then print a word and what follows it as one token.
    #[inline]
    pub fn is_plain(&self) -> bool {
        self.is_plain
    }

    /// Says whether only line breaks matter from now on. Text is then dropped.
    pub(crate) fn set_only_breaks(&mut self, only_breaks: bool) {
        self.only_breaks = only_breaks;
    }

    /// Where a dialect may note, for the children of a wide node, how far its own text has got. A printer serves one
    /// state of one store, so a note stays true.
    pub fn bookmarks(&mut self) -> &mut NodeMap<usize> {
        &mut self.bookmarks
    }

    /// Prints text that the grammar calls `kind`. It holds no line break.
    #[inline]
    pub fn token(&mut self, kind: &'static str, text: &str) -> &mut Printer {
        if self.only_breaks {
            return self;
        }
        let start = self.text.len();
        self.text.push_str(text);
        self.tokens.push(Token::Text(kind, start..self.text.len()));
        self
    }

    /// Prints a keyword, punctuation or a blank.
    #[inline]
    pub fn word(&mut self, word: &'static str) -> &mut Printer {
        self.token(word, word)
    }

    /// Starts a line that is `indent` deeper than the node being printed.
    #[inline]
    pub fn line(&mut self, indent: i32) -> &mut Printer {
        self.tokens.push(Token::Break(indent));
        self.line_start = self.text.len();
        self
    }

    /// Takes the tokens with which a node starts, given its layout.
    #[inline]
    pub(crate) fn open(&mut self, syntax: &dyn Syntax, ir: &Store, node: NodeId, layout: Layout) {
        self.clear();
        if layout.own_line {
            self.line(0);
        }
        syntax.open(ir, node, self);
    }

    /// Forgets all tokens.
    #[inline]
    pub fn clear(&mut self) {
        self.text.clear();
        self.tokens.clear();
        self.line_start = 0;
    }

    /// The tokens of the last event.
    #[inline]
    pub fn tokens(&self) -> &[Token] {
        &self.tokens
    }

    /// The text that they refer to.
    #[inline]
    pub fn text(&self) -> &str {
        &self.text
    }
}

/// A moment in a walk over the tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Event {
    /// The parent's tokens before this node.
    Gap(NodeId),
    /// The node starts.
    Open(NodeId),
    /// The node ends.
    Close(NodeId),
}

impl Event {
    /// The walk over a node and all below it.
    pub fn all(ir: &Store, top: NodeId) -> impl Iterator<Item = Event> + '_ {
        let next = move |&event: &Event| {
            if event == Event::Close(top) {
                None
            } else {
                event.next(ir)
            }
        };
        std::iter::successors(Some(Event::Open(top)), next)
    }

    /// The node at which the walk stands.
    #[inline]
    pub fn node(self) -> NodeId {
        let (Event::Gap(node) | Event::Open(node) | Event::Close(node)) = self;
        node
    }

    /// The node whose tokens the event prints.
    #[inline]
    pub fn owner(self, ir: &Store) -> NodeId {
        match self {
            Event::Gap(node) => ir.parent(node).unwrap_or(node),
            Event::Open(node) | Event::Close(node) => node,
        }
    }

    /// The event after.
    #[inline]
    pub fn next(self, ir: &Store) -> Option<Event> {
        match self {
            Event::Gap(node) => Some(Event::Open(node)),
            Event::Open(node) => Some(ir.first(node).map_or(Event::Close(node), Event::Gap)),
            Event::Close(node) => ir
                .next(node)
                .map(Event::Gap)
                .or_else(|| ir.parent(node).map(Event::Close)),
        }
    }

    /// The event before.
    #[inline]
    pub fn prev(self, ir: &Store) -> Option<Event> {
        match self {
            Event::Gap(node) => ir
                .prev(node)
                .map(Event::Close)
                .or_else(|| ir.parent(node).map(Event::Open)),
            Event::Open(node) => ir.parent(node).map(|_| Event::Gap(node)),
            Event::Close(node) => Some(ir.last(node).map_or(Event::Open(node), Event::Close)),
        }
    }

    /// Fills the printer with this event's tokens.
    #[inline]
    pub fn print(self, syntax: &dyn Syntax, ir: &Store, out: &mut Printer) {
        out.clear();
        match self {
            Event::Gap(node) => syntax.gap(ir, self.owner(ir), node, out),
            Event::Open(node) => out.open(syntax, ir, node, syntax.layout(ir, node)),
            Event::Close(node) => syntax.close(ir, node, out),
        }
    }
}

/// A node in the compiler's own syntax, with every detail.
pub fn print(syntax: &dyn Syntax, ir: &Store, top: NodeId) -> String {
    print_with_owners(syntax, ir, top, |_, _| ())
}

/// As [`print()`], and tells `owned` at which offset each node's tokens start.
pub fn print_with_owners(
    syntax: &dyn Syntax,
    ir: &Store,
    top: NodeId,
    mut owned: impl FnMut(usize, Event),
) -> String {
    let (mut text, mut out) = (String::new(), Printer::new(true));
    let mut level = 0;
    // Indentation waits for a token, so that no line ends in blanks.
    let mut indent = 0;
    let mut levels = Vec::new();
    for event in Event::all(ir, top) {
        if matches!(event, Event::Open(node) if node != top) {
            levels.push(level);
            level += syntax.layout(ir, event.node()).indent;
        }
        event.print(syntax, ir, &mut out);
        for run in out
            .tokens
            .chunk_by(|a, b| matches!((a, b), (Token::Text(..), Token::Text(..))))
        {
            match (&run[0], &run[run.len() - 1]) {
                (Token::Text(_, first), Token::Text(_, last)) if first.start < last.end => {
                    (0..std::mem::take(&mut indent)).for_each(|_| text.push(' '));
                    owned(text.len(), event);
                    text.push_str(&out.text[first.start..last.end]);
                }
                (Token::Break(deeper), _) if !text.is_empty() => {
                    text.truncate(text.trim_end_matches(' ').len());
                    text.push('\n');
                    indent = (level + deeper).clamp(0, MAX_INDENT);
                }
                _ => {}
            }
        }
        if matches!(event, Event::Close(_)) {
            level = levels.pop().unwrap_or(0);
        }
    }
    if !text.ends_with('\n') {
        text.push('\n');
    }
    text
}

/// Gives each token of a node and its owner to `take`, for as long as that says to go on.
pub fn tokens(
    syntax: &dyn Syntax,
    ir: &Store,
    top: NodeId,
    details: bool,
    mut take: impl FnMut(NodeId, &str) -> bool,
) {
    let mut out = Printer::new(details);
    for event in Event::all(ir, top) {
        event.print(syntax, ir, &mut out);
        for token in &out.tokens {
            let text = if let Token::Text(_, range) = token {
                &out.text[range.clone()]
            } else {
                "\n"
            };
            if !take(event.owner(ir), text) {
                return;
            }
        }
    }
}

/// A node on one line without details, cut off after about `width` bytes.
pub fn summary(syntax: &dyn Syntax, ir: &Store, top: NodeId, width: usize) -> String {
    let mut text = String::new();
    tokens(syntax, ir, top, false, |_, token| {
        match token {
            "\n" if text.is_empty() || text.ends_with(' ') => {}
            "\n" => text.push(' '),
            _ => text.push_str(token),
        }
        text.len() <= width
    });
    if text.len() > width {
        text.truncate(text.floor_char_boundary(width));
        text.push_str("...");
    }
    text.trim().to_owned()
}
