//! The lines of an `.irstep` file. They are a contract, which `docs/transcripts.md` describes.

use super::Sided;
use crate::ir::{ChangeKind, Frame, Origin, Role};
use crate::report::delta::{Delta, Lines};
use crate::report::film::Screen;
use crate::report::{Diff, HunkLocation, Pane, RenderedStep, StepKind};
use crate::timeline::{At, StepKey};
use crate::view::{Class, Line, Mark, Piece};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

/// The version that is written, and the newest that is read.
pub const VERSION: u64 = 2;

/// The first line.
#[derive(Clone, Serialize, Deserialize)]
pub struct Signature {
    pub irstep_transcript: u64,
}

/// Every other line.
#[derive(Clone, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum Event {
    /// A text, which later lines name by its position among the files.
    File {
        name: String,
        text: String,
    },
    /// A new timeline.
    Start {
        input: Input,
        screen: Screen,
        setup: Vec<String>,
    },
    /// The text of the current part's log, as version 1 has it.
    Log {
        file: usize,
    },
    /// The current part's log, packed and in Base64. A later line replaces an earlier one.
    Dumps {
        #[serde(default, skip_serializing_if = "is_zero")]
        side: usize,
        packed: String,
    },
    /// Lines of a source file that were shown, by number.
    Source {
        name: String,
        lines: Vec<(u32, String)>,
    },
    Action {
        ms: u64,
        command: String,
    },
    /// A step as it was shown, before its first visit or note.
    Step(Box<Step>),
    Visit {
        at: Position,
        #[serde(default, skip_serializing_if = "is_zero")]
        side: usize,
    },
    Note {
        at: Position,
        #[serde(default, skip_serializing_if = "is_zero")]
        side: usize,
        text: String,
        /// The declined rewrite that it is on, which follows the step.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        declined: Option<StepKey>,
    },
    /// What a later irstep adds without a new version.
    #[serde(other)]
    Unknown,
}

fn is_zero(number: &usize) -> bool {
    *number == 0
}

/// What makes a timeline. It never holds a command.
#[derive(Clone, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Input {
    Program {
        file: usize,
        dialect: String,
        pipeline: String,
        skips: Vec<String>,
        /// For each of the skips, the step that it names, if it names one.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        vetoed: Vec<Option<StepKey>>,
    },
    Diff {
        before: usize,
        after: usize,
        dialect: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        function: Option<String>,
    },
    Log {
        name: String,
    },
    Review {
        sides: Box<[Input; 2]>,
        /// The old side's function, if that is another one.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        against_function: Option<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        function: Option<String>,
    },
}

/// A pass run, and a step within it.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Position(usize, usize);

impl From<At> for Position {
    fn from(at: At) -> Position {
        Position(at.pass_run, at.step)
    }
}

impl From<Position> for At {
    fn from(Position(pass_run, step): Position) -> At {
        At { pass_run, step }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Step {
    at: Position,
    #[serde(default, skip_serializing_if = "is_zero")]
    side: usize,
    step: Option<usize>,
    pass: String,
    function: String,
    rule: String,
    subject: String,
    #[serde(default)]
    occurrence: Option<[usize; 2]>,
    inferred: bool,
    #[serde(default)]
    origin: Option<Origin>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    source: Option<Frame>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    source_text: String,
    reason: Text,
    changes: Vec<Change>,
    diff: Vec<Vec<Text>>,
    cut: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    places: Vec<HunkLocation>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    whole: Option<Whole>,
    panes: Vec<View>,
}

/// The lines of a step's function, by how they differ from those of the last step line that has them.
#[derive(Clone, Serialize, Deserialize)]
struct Whole {
    splices: Vec<[usize; 3]>,
    added: Vec<Text>,
}

/// Each function's lines as of the latest step line.
pub type Functions = FxHashMap<String, Lines>;

#[derive(Clone, Serialize, Deserialize)]
struct Change {
    kind: String,
    text: String,
}

#[derive(Clone, Serialize, Deserialize)]
struct View {
    title: String,
    lines: Vec<Text>,
}

/// A line, as runs of the form `[text]`, `[text, class]` or `[text, class, change, role]`.
#[derive(Clone, Serialize, Deserialize)]
struct Text(Vec<Vec<String>>);

impl Step {
    pub fn new(
        (side, at): Sided,
        key: Option<StepKey>,
        entry: RenderedStep,
        functions: &mut Functions,
    ) -> Step {
        let whole = entry.diff.function.map(|lines| {
            let known = functions.entry(entry.function.clone()).or_default();
            let Delta { splices, added } = Delta::between(known, &lines);
            *known = lines;
            Whole {
                splices,
                added: added.iter().map(|line| Text::from(&**line)).collect(),
            }
        });
        let texts = |lines: &[Line]| lines.iter().map(Text::from).collect();
        let change = |(kind, text): (ChangeKind, String)| Change {
            kind: kind.name().to_owned(),
            text,
        };
        Step {
            at: at.into(),
            step: entry.number,
            pass: entry.pass,
            function: entry.function,
            rule: entry.rule,
            subject: entry.subject,
            side,
            occurrence: key.and_then(|key| key.occurrence),
            inferred: entry.origin == Origin::Inferred,
            origin: Some(entry.origin),
            source: entry.source,
            source_text: entry.source_text,
            reason: Text::from(&entry.reason),
            changes: entry.changes.into_iter().map(change).collect(),
            diff: entry.diff.hunks.iter().map(|hunk| texts(hunk)).collect(),
            cut: entry.diff.is_cut,
            places: entry.diff.places,
            whole,
            panes: entry
                .panes
                .into_iter()
                .map(|pane| View {
                    lines: texts(&pane.lines),
                    title: pane.title,
                })
                .collect(),
        }
    }

    pub fn place(&self) -> Sided {
        (self.side, self.at.into())
    }

    pub fn function(&self) -> &str {
        &self.function
    }

    pub fn key(&self) -> StepKey {
        StepKey {
            pass: self.pass.clone(),
            function: self.function.clone(),
            rule: self.rule.clone(),
            subject: self.subject.clone(),
            occurrence: self.occurrence,
        }
    }

    pub fn into_rendered(self, functions: &mut Functions) -> RenderedStep {
        let function = self.whole.and_then(|Whole { splices, added }| {
            let known = functions.entry(self.function.clone()).or_default();
            let added = added.iter().map(|text| Line::from(text).into()).collect();
            *known = Delta { splices, added }.apply(known)?;
            Some(known.clone())
        });
        let in_version_1 = if self.inferred {
            Origin::Inferred
        } else {
            Origin::Pass
        };
        let lines = |texts: &[Text]| texts.iter().map(Line::from).collect();
        let change = |change: Change| Some((change_kind(&change.kind)?, change.text));
        RenderedStep {
            kind: if self.at.1 == 0 {
                StepKind::Start
            } else {
                StepKind::Step
            },
            origin: self.origin.unwrap_or(in_version_1),
            number: self.step,
            pass: self.pass,
            function: self.function,
            rule: self.rule,
            subject: self.subject,
            source: self.source,
            source_text: self.source_text,
            reason: Line::from(&self.reason),
            changes: self.changes.into_iter().filter_map(change).collect(),
            diff: Diff {
                hunks: self.diff.iter().map(|hunk| lines(hunk)).collect(),
                is_cut: self.cut,
                places: self.places,
                function,
            },
            panes: self
                .panes
                .into_iter()
                .map(|view| Pane {
                    lines: lines(&view.lines),
                    title: view.title,
                })
                .collect(),
            ..RenderedStep::default()
        }
    }
}

impl From<&Line> for Text {
    fn from(line: &Line) -> Text {
        let runs = line
            .pieces
            .chunk_by(|a, b| (a.class, a.mark) == (b.class, b.mark))
            .map(|pieces| {
                let Piece { class, mark, .. } = pieces[0];
                let mut run = vec![pieces.iter().map(|piece| &*piece.text).collect()];
                if class != Class::Plain || mark.is_some() {
                    run.push(class_name(class).to_owned());
                }
                run.extend(
                    mark.iter()
                        .flat_map(|mark| [mark.kind.name(), name(&ROLES, mark.role)])
                        .map(str::to_owned),
                );
                run
            });
        Text(
            runs.filter(|run: &Vec<String>| !run[0].is_empty())
                .collect(),
        )
    }
}

impl From<&Text> for Line {
    fn from(text: &Text) -> Line {
        let mut line = Line::default();
        for run in &text.0 {
            let part = |index: usize| run.get(index).map_or("", String::as_str);
            let role = named(&ROLES, part(3)).unwrap_or(Role::Plain);
            line.push(named(&CLASSES, part(1)).unwrap_or_default(), part(0))
                .mark = change_kind(part(2)).map(|kind| Mark { kind, role });
        }
        line
    }
}

const CLASSES: [(Class, &str); 13] = [
    (Class::Plain, "plain"),
    (Class::Keyword, "keyword"),
    (Class::Function, "function"),
    (Class::Constant, "constant"),
    (Class::String, "string"),
    (Class::Type, "type"),
    (Class::Label, "label"),
    (Class::Faint, "faint"),
    (Class::Strong, "strong"),
    (Class::Fact, "fact"),
    (Class::Accent, "accent"),
    (Class::Ghost, "ghost"),
    (Class::Error, "error"),
];

const ROLES: [(Role, &str); 10] = [
    (Role::Plain, "plain"),
    (Role::Boundary, "boundary"),
    (Role::Projection, "projection"),
    (Role::Definition, "definition"),
    (Role::Use, "use"),
    (Role::Ancestor, "ancestor"),
    (Role::Obstruction, "obstruction"),
    (Role::Header, "header"),
    (Role::Link, "link"),
    (Role::Visible, "visible"),
];

pub fn class_name(class: Class) -> &'static str {
    name(&CLASSES, class)
}

fn name<T: PartialEq>(table: &[(T, &'static str)], value: T) -> &'static str {
    table
        .iter()
        .find(|entry| entry.0 == value)
        .map_or("plain", |entry| entry.1)
}

fn named<T: Copy>(table: &[(T, &str)], name: &str) -> Option<T> {
    table
        .iter()
        .find(|entry| entry.1 == name)
        .map(|entry| entry.0)
}

fn change_kind(name: &str) -> Option<ChangeKind> {
    use ChangeKind::{Inserted, Moved, Noted, Removed, Replaced};
    [Moved, Inserted, Removed, Replaced, Noted]
        .into_iter()
        .find(|kind| kind.name() == name)
}
