//! What an inferred step did, in words.

use crate::args;
use crate::ir::{
    Arg, Build, Dialect, NodeId, NodeMap, Rewriter, Rule, RuleKind, Shape, Stop, Store, Sym,
    summary,
};
use crate::text::words::count;

/// How many bytes of code name a node in a reason, and how many are searched for what an edit changed.
const NAMED: usize = 64;
const SEARCHED: usize = 400;
/// How many levels up a step looks for where it is.
const NEAR: usize = 64;

static MOVED: Rule = Rule {
    name: "moved",
    kind: RuleKind::Inferred,
    summary: "Inferred from two programs: the same code stands elsewhere in the second.",
    before: "a; b",
    after: "b; a",
};
static INSERTED: Rule = Rule {
    name: "inserted",
    kind: RuleKind::Inferred,
    summary: "Inferred from two programs: only the second has this code.",
    before: "a",
    after: "a; b",
};
static REMOVED: Rule = Rule {
    name: "removed",
    kind: RuleKind::Inferred,
    summary: "Inferred from two programs: only the first has this code. Its uses go over to what stands for it.",
    before: "a; b",
    after: "a",
};
static REPLACED: Rule = Rule {
    name: "replaced",
    kind: RuleKind::Inferred,
    summary: "Inferred from two programs: code differs in an operand, a flag or a type, or gives way to other code.",
    before: "add nsw a, b",
    after: "add a, b",
};

/// The rules of inferred steps.
pub static RULES: [&Rule; 4] = [&MOVED, &INSERTED, &REMOVED, &REPLACED];

/// The function of each deep node that has been asked about, so that a deep tree is climbed once and not at every step.
#[derive(Default)]
pub(super) struct Functions(NodeMap<NodeId>);

impl Functions {
    fn around(&mut self, ir: &Store, dialect: &dyn Dialect, node: NodeId) -> NodeId {
        let known = |node| {
            if dialect.shape(ir, node) == Shape::Function {
                Some(node)
            } else {
                self.0.get(&node).copied()
            }
        };
        let (climbed, function) = ir
            .ancestors(node)
            .enumerate()
            .find_map(|(climbed, node)| Some((climbed, known(node)?)))
            .unwrap_or((usize::MAX, ir.root()));
        self.0.extend(
            ir.ancestors(node)
                .take(climbed)
                .map(|node| (node, function)),
        );
        function
    }
}

/// Neighbouring items, as they read at some moment.
struct Run {
    first: NodeId,
    label: String,
    code: String,
    others: usize,
    noun: &'static str,
    parent: Option<NodeId>,
    place: String,
    /// Their function or, if that is far above, a node on the way to it.
    holder: NodeId,
}

enum Plot {
    /// A line is edited, first at this node, which reads so before and after.
    Edit {
        line: NodeId,
        node: NodeId,
        before: String,
        after: Option<String>,
    },
    /// Items leave this place.
    Movement(Option<NodeId>, String),
    /// Items go, come, or both.
    Exchange(Option<Run>),
}

/// The account of one step. It reads the tree only as the step opens and closes, when nothing is missing from it.
pub(super) struct Story {
    plot: Plot,
    arrived: Vec<NodeId>,
    /// Uses of what goes that now refer to something else.
    redirected: Vec<NodeId>,
    /// How an edited node reads under the new names, which the last step brings.
    renamed: Option<String>,
    /// Whether the step has had to go on with other edits, since the tree had a gap.
    has_sequel: bool,
}

impl Story {
    fn new(plot: Plot) -> Story {
        Story {
            plot,
            arrived: Vec::new(),
            redirected: Vec::new(),
            renamed: None,
            has_sequel: false,
        }
    }

    pub fn edit(ir: &Store, dialect: &dyn Dialect, line: NodeId, node: NodeId) -> Story {
        // A statement of a block is short enough to be searched whole.
        let is_flat = ir
            .parent(line)
            .is_some_and(|parent| dialect.shape(ir, parent) == Shape::Block);
        let node = if is_flat && dialect.shape(ir, line) == Shape::Statement {
            line
        } else {
            node
        };
        Story::new(Plot::Edit {
            line,
            node,
            before: own_text(ir, dialect, node),
            after: None,
        })
    }

    pub fn movement(ir: &Store, dialect: &dyn Dialect, first: NodeId) -> Story {
        Story::new(Plot::Movement(
            ir.parent(first),
            place(ir, dialect, ir.parent(first)),
        ))
    }

    pub fn exchange(ir: &Store, dialect: &dyn Dialect, gone: &[NodeId]) -> Story {
        Story::new(Plot::Exchange(Run::of(ir, dialect, gone)))
    }

    pub fn edits(&self, other: NodeId) -> bool {
        matches!(self.plot, Plot::Edit { line, .. } if line == other)
    }

    pub fn go_on(&mut self) {
        self.has_sequel = true;
    }

    pub fn arrived(&mut self, items: Vec<NodeId>) {
        if !self.has_sequel {
            self.arrived = items;
        }
    }

    pub fn redirected(&mut self, user: NodeId) {
        self.redirected.push(user);
    }

    /// Reads what must be read under the old names.
    pub fn conclude(&mut self, ir: &Store, dialect: &dyn Dialect) {
        if let Plot::Edit { node, after, .. } = &mut self.plot {
            *after = ir.is_live(*node).then(|| own_text(ir, dialect, *node));
        }
    }

    /// Reads again what the screen shows under the new names. Only lines that are gone keep the old ones.
    pub fn take_new_names(&mut self, ir: &Store, dialect: &dyn Dialect) {
        match &mut self.plot {
            Plot::Edit { node, .. } => {
                self.renamed = ir.is_live(*node).then(|| own_text(ir, dialect, *node))
            }
            Plot::Movement(parent, from)
            | Plot::Exchange(Some(Run {
                parent,
                place: from,
                ..
            })) => {
                if parent.is_some_and(|parent| ir.is_live(parent)) {
                    *from = place(ir, dialect, *parent);
                }
            }
            Plot::Exchange(None) => {}
        }
    }

    /// What the redirected uses refer to, if they agree.
    fn heir(&self, ir: &Store, dialect: &dyn Dialect) -> Option<String> {
        let heir = ir.target(*self.redirected.first()?)?;
        self.redirected
            .iter()
            .all(|&user| ir.target(user) == Some(heir))
            .then(|| name(ir, dialect, heir))?
    }

    /// Closes the step.
    pub fn record(
        self,
        rw: &mut Rewriter,
        dialect: &dyn Dialect,
        functions: Option<&mut Functions>,
        rule: Option<&str>,
    ) -> Result<(), Stop> {
        let arrived = Run::of(rw, dialect, &self.arrived);
        let heir = self.heir(rw, dialect);
        let mut words = Words {
            rw,
            dialect,
            functions,
            rule,
        };
        match (self.plot, arrived) {
            (
                Plot::Edit {
                    line,
                    before,
                    after,
                    ..
                },
                _,
            ) => words.edit(line, &before, after.as_deref(), self.renamed.as_deref()),
            (Plot::Movement(parent, from), Some(run)) => words.movement(&run, parent, &from),
            (Plot::Exchange(None), Some(run)) => words.step(
                &INSERTED,
                &run,
                "{0} is new in {1}{2}.",
                &[&run.code, &run.place],
                &run.more(),
            ),
            (Plot::Exchange(Some(gone)), Some(run)) if gone.others + run.others == 0 => words.step(
                &REPLACED,
                &run,
                "{0} gives way to {1}.",
                &[&gone.code, &run.code],
                "",
            ),
            (Plot::Exchange(Some(gone)), Some(run)) => {
                let sizes = format!(
                    "{} out, {} in",
                    count(gone.others + 1, gone.noun),
                    run.others + 1
                );
                let template = "The code from {0} on gives way to that from {1} on: {2}.";
                words.step(&REPLACED, &run, template, &[&gone.code, &run.code], &sizes)
            }
            (Plot::Exchange(Some(gone)), None) => match heir.filter(|_| gone.others == 0) {
                Some(heir) => {
                    let template = "{0} is gone from {1}, and {2} is used instead.";
                    words.step(
                        &REMOVED,
                        &gone,
                        template,
                        &[&gone.code, &gone.place, &heir],
                        "",
                    )
                }
                None => words.step(
                    &REMOVED,
                    &gone,
                    "{0} is gone from {1}{2}.",
                    &[&gone.code, &gone.place],
                    &gone.more(),
                ),
            },
            (Plot::Movement(..) | Plot::Exchange(None), None) => {
                unreachable!("a step that removes nothing brings something")
            }
        }
    }
}

struct Words<'a, 'r> {
    rw: &'a mut Rewriter<'r>,
    dialect: &'a dyn Dialect,
    functions: Option<&'a mut Functions>,
    rule: Option<&'a str>,
}

impl Words<'_, '_> {
    fn edit(
        &mut self,
        line: NodeId,
        before: &str,
        after: Option<&str>,
        renamed: Option<&str>,
    ) -> Result<(), Stop> {
        let run = Run::new(self.rw, self.dialect, line, 0);
        let opcode = self.rw.str(self.rw.text(line)).to_owned();
        let name = if run.label == run.code && !opcode.is_empty() && run.code.contains(' ') {
            &opcode
        } else {
            &run.label
        };
        let (lost, gained) = after.map_or(("", ""), |after| difference(before, after));
        let gained = after
            .zip(renamed)
            .and_then(|(after, renamed)| same_words(gained, after, renamed))
            .unwrap_or(gained);
        let after = renamed.or(after);
        match (lost, gained) {
            ("", "") => self.step(&REPLACED, &run, "{0} is rewritten.", &[name], ""),
            (lost, gained)
                if !reads_well(lost, gained) && !before.is_empty() && after != Some("") =>
            {
                self.step(
                    &REPLACED,
                    &run,
                    "{0} becomes {1}.",
                    &[before, after.unwrap_or_default()],
                    "",
                )
            }
            (lost, "") => self.step(&REPLACED, &run, "{0} loses {1}.", &[name, lost], ""),
            ("", gained) => self.step(&REPLACED, &run, "{0} gains {1}.", &[name, gained], ""),
            (lost, gained) if lost == gained => self.step(
                &REPLACED,
                &run,
                "In {0}, what was called {1} gives way to what is now {2}.",
                &[name, lost, gained],
                "",
            ),
            (lost, gained) => self.step(
                &REPLACED,
                &run,
                "In {0}, {1} becomes {2}.",
                &[name, lost, gained],
                "",
            ),
        }
    }

    fn movement(&mut self, run: &Run, parent: Option<NodeId>, from: &str) -> Result<(), Stop> {
        let (ir, dialect, code, more) = (&**self.rw, self.dialect, &run.code, &run.more());
        if parent != ir.parent(run.first) && from != run.place {
            return self.step(
                &MOVED,
                run,
                "{0} moves from {1} to {2}{3}.",
                &[code, from, &run.place],
                more,
            );
        }
        let is_item = |&other: &NodeId| dialect.shape(ir, other) == dialect.shape(ir, run.first);
        match ir
            .prev(run.first)
            .filter(is_item)
            .map(|other| Run::new(ir, dialect, other, 0).label)
        {
            Some(other) => self.step(
                &MOVED,
                run,
                "{0} moves to just after {1}{2}.",
                &[code, &other],
                more,
            ),
            None => self.step(
                &MOVED,
                run,
                "{0} moves to the start of {1}{2}.",
                &[code, &run.place],
                more,
            ),
        }
    }

    /// The template's arguments are the pieces of code, and then the plain words.
    fn step(
        &mut self,
        rule: &'static Rule,
        run: &Run,
        template: &'static str,
        code: &[&str],
        more: &str,
    ) -> Result<(), Stop> {
        if let Some(functions) = &mut self.functions {
            self.rw
                .enter(functions.around(self.rw, self.dialect, run.holder));
        }
        let mut arguments: Vec<Arg> = code.iter().map(|&code| self.code(code)).collect();
        arguments.extend(args![more]);
        let label = self.rw.intern(&run.label);
        let subject = (run.first, label);
        match self.rule {
            Some(name) => self.rw.step_named(name, subject, template, &arguments),
            None => self.rw.step(rule, subject, template, &arguments),
        }
    }

    fn code(&mut self, text: &str) -> Arg<'static> {
        if text.is_empty() {
            Arg::Text("the program")
        } else {
            Arg::Code(self.rw.intern(text))
        }
    }
}

impl Run {
    fn of(ir: &Store, dialect: &dyn Dialect, items: &[NodeId]) -> Option<Run> {
        items
            .split_first()
            .map(|(&first, others)| Run::new(ir, dialect, first, others.len()))
    }

    fn new(ir: &Store, dialect: &dyn Dialect, first: NodeId, others: usize) -> Run {
        let shape = dialect.shape(ir, first);
        let name = name(ir, dialect, first);
        let code = name
            .clone()
            .filter(|_| shape != Shape::Statement)
            .unwrap_or_else(|| summary(dialect, ir, first, NAMED));
        Run {
            first,
            label: name.unwrap_or_else(|| code.clone()),
            code,
            others,
            noun: if shape == Shape::Block {
                "block"
            } else {
                "statement"
            },
            parent: ir.parent(first),
            place: place(ir, dialect, ir.parent(first)),
            holder: ir
                .ancestors(first)
                .take(NEAR)
                .find(|&node| dialect.shape(ir, node) == Shape::Function)
                .or(ir.ancestors(first).nth(NEAR))
                .unwrap_or(ir.root()),
        }
    }

    fn more(&self) -> String {
        match self.others {
            0 => String::new(),
            1 => format!(", with the next {}", self.noun),
            others => format!(", with the next {}", count(others, self.noun)),
        }
    }
}

/// A node's code, but only the arguments of a block.
fn own_text(ir: &Store, dialect: &dyn Dialect, node: NodeId) -> String {
    if dialect.shape(ir, node) != Shape::Block {
        return summary(dialect, ir, node, SEARCHED);
    }
    let arguments = ir
        .children(node)
        .take_while(|&child| dialect.shape(ir, child) == Shape::Binder)
        .take(16);
    arguments
        .map(|argument| summary(dialect, ir, argument, NAMED))
        .collect::<Vec<_>>()
        .join(", ")
}

/// What the program calls a function or a block, or what a statement defines.
fn name(ir: &Store, dialect: &dyn Dialect, node: NodeId) -> Option<String> {
    let is_header = || {
        ir.parent(node).filter(|&parent| {
            ir.first(parent) == Some(node) && dialect.shape(ir, parent) == Shape::Function
        })
    };
    let name = match dialect.shape(ir, node) {
        Shape::Function => return Some(dialect.function_name(ir, node)),
        Shape::Statement if let Some(function) = is_header() => {
            return Some(dialect.function_name(ir, function));
        }
        Shape::Statement => ir.text(
            ir.first(node)
                .filter(|&first| dialect.shape(ir, first) == Shape::Binder)?,
        ),
        Shape::Block | Shape::Binder => ir.text(node),
        _ => Sym::EMPTY,
    };
    let is_number = dialect.shape(ir, node) == Shape::Block
        && ir.str(name).starts_with(|c: char| c.is_ascii_digit());
    (name != Sym::EMPTY).then(|| [if is_number { "block " } else { "" }, ir.str(name)].concat())
}

/// The name of what holds the items of this parent, or nothing at the top.
fn place(ir: &Store, dialect: &dyn Dialect, parent: Option<NodeId>) -> String {
    let holder = |node: NodeId| match dialect.shape(ir, node) {
        // A region's only block has no name worth telling.
        Shape::Block
            if ir.parent(node).is_some_and(|parent| {
                ir.first(parent) == ir.last(parent) && dialect.shape(ir, parent) != Shape::Function
            }) =>
        {
            None
        }
        Shape::Statement if ir.text(node) != Sym::EMPTY => Some(ir.str(ir.text(node)).to_owned()),
        _ => name(ir, dialect, node),
    };
    parent
        .and_then(|parent| ir.ancestors(parent).take(NEAR).find_map(holder))
        .unwrap_or_default()
}

/// Whether what an edit changed makes sense out of its line: it splits no brackets, and trades one operand at most.
fn reads_well(lost: &str, gained: &str) -> bool {
    let is_balanced = |text: &str| {
        let deeper = |depth: u32, byte| match byte {
            b'(' | b'[' | b'{' => Some(depth + 1),
            b')' | b']' | b'}' => depth.checked_sub(1),
            _ => Some(depth),
        };
        text.bytes().try_fold(0, deeper) == Some(0)
    };
    let is_trade = !lost.is_empty() && !gained.is_empty();
    [lost, gained]
        .iter()
        .all(|text| is_balanced(text) && !(is_trade && text.contains(", ")))
}

/// The words of `renamed` that stand where a slice of `text` does.
fn same_words<'t>(part: &str, text: &str, renamed: &'t str) -> Option<&'t str> {
    const GAPS: [char; 6] = [' ', ',', '(', ')', '[', ']'];
    let before = text
        .get(..part.as_ptr().addr().checked_sub(text.as_ptr().addr())?)
        .filter(|_| !part.is_empty())?;
    let words = |text: &'t str| text.split(GAPS).map(|word| word.len() + 1);
    let start: usize = words(renamed).take(before.matches(GAPS).count()).sum();
    let length: usize = words(renamed.get(start..)?)
        .take(part.split(GAPS).count())
        .sum();
    renamed.get(start..start + length - 1)
}

/// What is left of two texts without the whole words that they share at either end.
fn difference<'t>(before: &'t str, after: &'t str) -> (&'t str, &'t str) {
    let parts = |byte: &u8| b" ,()[]".contains(byte);
    let (old, new) = (before.as_bytes(), after.as_bytes());
    let ends_word = |text: &[u8], at: usize| text.get(at).is_none_or(parts);
    let starts_word = |text: &[u8], at: usize| at == 0 || parts(&text[at - 1]);
    let shared = old.iter().zip(new).take_while(|(a, b)| a == b).count();
    let start = (0..=shared)
        .rfind(|&at| starts_word(old, at) || (ends_word(old, at) && ends_word(new, at)))
        .unwrap_or(0);
    let (old, new) = (&old[start..], &new[start..]);
    let shared = old
        .iter()
        .rev()
        .zip(new.iter().rev())
        .take_while(|(a, b)| a == b)
        .count();
    let is_cut = |text: &[u8], length: usize| {
        ends_word(text, text.len() - length) || starts_word(text, text.len() - length)
    };
    let end = (0..=shared)
        .rfind(|&length| is_cut(old, length) && is_cut(new, length))
        .unwrap_or(0);
    let middle = |text: &'t str| text[start..text.len() - end].trim_matches([' ', ',']);
    (middle(before), middle(after))
}
