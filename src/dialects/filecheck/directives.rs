//! Finding a test's directives, and grouping them by function and prefix.

use crate::dialects::lines::offset_in;
use rustc_hash::{FxHashMap, FxHashSet};

/// The title of the lines that say how a test is run.
const RUN_LINES: &str = "RUN lines";
/// The title of the directives above the first label.
const UNLABELLED: &str = "CHECK lines";
const DIAGNOSTICS: &str = "diagnostics";

const SUFFIXES: [&str; 6] = ["NEXT", "SAME", "LABEL", "NOT", "DAG", "EMPTY"];
const LIT: [&str; 6] = [
    "RUN",
    "REQUIRES",
    "UNSUPPORTED",
    "XFAIL",
    "DEFINE",
    "REDEFINE",
];

/// A line that says what a test expects, or how it is run. All its parts are slices of the test.
#[derive(Clone, Copy)]
pub(super) struct Directive<'t> {
    /// The line from the directive's first word on.
    pub text: &'t str,
    /// Nothing for a line that is not FileCheck's.
    pub prefix: &'t str,
    /// What follows the prefix, such as `NEXT` or `COUNT-2`.
    pub suffix: &'t str,
    pub pattern: &'t str,
    /// Whether the pattern has no variables, whatever it looks like.
    pub is_literal: bool,
}

/// What one prefix expects of one function.
pub(super) struct Section<'t> {
    /// `f`, or `f (AVX)` for another prefix than `CHECK`.
    pub title: String,
    pub directives: Vec<Directive<'t>>,
}

fn is_word_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '-' || c == '_'
}

/// Each word of a line that ends in a colon, read as a directive.
fn candidates(line: &str) -> impl Iterator<Item = Directive<'_>> {
    let line = line.trim_end();
    line.match_indices(':').filter_map(move |(colon, _)| {
        let head = line[..colon]
            .strip_suffix("{LITERAL}")
            .unwrap_or(&line[..colon]);
        let start = head.trim_end_matches(is_word_char).len();
        let word = &head[start..];
        let dash = word.rfind("-COUNT-").or_else(|| {
            word.rfind('-')
                .filter(|&at| SUFFIXES.contains(&&word[at + 1..]))
        });
        let (prefix, suffix) = dash.map_or((word, ""), |at| (&word[..at], &word[at + 1..]));
        let (text, pattern) = (&line[start..], line[colon + 1..].trim_start());
        (!prefix.is_empty()).then_some(Directive {
            text,
            prefix,
            suffix,
            pattern,
            is_literal: head.len() < colon,
        })
    })
}

/// The prefixes of a test. Reading too many only compares some comments, so this leans that way:
/// a test runner may add prefixes that no RUN line spells out.
pub(super) struct Prefixes<'t> {
    known: FxHashSet<&'t str>,
    /// The starts of those that the runner completes, as in `--check-prefix=CHECK-%target-os`.
    stems: Vec<&'t str>,
}

impl<'t> Prefixes<'t> {
    pub fn of(text: &'t str) -> Prefixes<'t> {
        let mut prefixes = Prefixes {
            known: FxHashSet::default(),
            stems: vec!["CHECK"],
        };
        for line in text.lines() {
            let suffixed = candidates(line).filter(|it| !it.suffix.is_empty());
            prefixes.known.extend(suffixed.map(|it| it.prefix));
            let revisions = line
                .split_once(" revisions:")
                .map_or("", |(_, names)| names);
            prefixes.known.extend(revisions.split_whitespace());
            for option in line.split("-check-prefix").skip(1) {
                let value = option
                    .strip_prefix("es")
                    .unwrap_or(option)
                    .trim_start_matches([' ', '=', '"', '\'']);
                for name in value
                    .split([' ', '"', '\''])
                    .take(1)
                    .flat_map(|it| it.split(','))
                {
                    match name.split_once('%') {
                        Some(("", _)) => {}
                        Some((stem, _)) => prefixes.stems.push(stem),
                        None => _ = prefixes.known.insert(name),
                    }
                }
            }
        }
        prefixes
    }

    /// The directive that a line holds.
    pub fn directive(&self, line: &'t str) -> Option<Directive<'t>> {
        let whole = |text: &'t str| Directive {
            text,
            prefix: "",
            suffix: "",
            pattern: text,
            is_literal: true,
        };
        for found in candidates(line) {
            if found.prefix == "COM" {
                return None;
            } else if LIT.contains(&found.prefix) {
                return Some(whole(found.text));
            } else if self.known.contains(found.prefix)
                || self.stems.iter().any(|it| found.prefix.starts_with(it))
            {
                return Some(found);
            }
        }
        let marks = [
            "//@",
            "expected-error",
            "expected-warning",
            "expected-remark",
            "expected-note",
        ];
        let start = marks.iter().filter_map(|mark| line.find(mark)).min()?;
        Some(whole(line[start..].trim_end()))
    }
}

impl Directive<'_> {
    /// Whether it says how the test is run.
    pub fn is_command(&self) -> bool {
        self.prefix.is_empty() && !self.text.starts_with("expected-")
    }

    /// The function whose checks start here, if any do.
    fn label(&self) -> Option<&str> {
        let opens = ["define ", "func", "sil "]
            .iter()
            .any(|it| self.pattern.starts_with(it));
        let mut symbols = self.pattern.split('@').skip(1).map(|rest| {
            let rest = rest.trim_start_matches('"');
            &rest[..rest
                .find(|c| !is_word_char(c) && !"$.".contains(c))
                .unwrap_or(rest.len())]
        });
        let symbol = symbols.find(|symbol| !symbol.is_empty());
        match self.suffix {
            "LABEL" => symbol.or(Some(self.pattern.trim_end_matches([':', '(']))),
            "" if opens => symbol,
            _ => None,
        }
    }
}

/// The directives of a test, by function and then by prefix.
pub(super) fn sections(text: &str) -> Vec<Section<'_>> {
    let prefixes = Prefixes::of(text);
    let mut function = UNLABELLED.to_owned();
    let mut label_counts: FxHashMap<(&str, String), usize> = FxHashMap::default();
    let mut starts: FxHashMap<String, usize> = FxHashMap::default();
    let mut placed = Vec::new();
    for directive in text.lines().filter_map(|line| prefixes.directive(line)) {
        if let Some(label) = directive.label().filter(|label| !label.is_empty()) {
            let count = label_counts
                .entry((directive.prefix, label.to_owned()))
                .or_default();
            *count += 1;
            function = if *count == 1 {
                label.to_owned()
            } else {
                format!("{label} #{count}")
            };
        }
        let (start, title) = match directive.prefix {
            "" if directive.is_command() => (0, RUN_LINES.to_owned()),
            "" => (1, DIAGNOSTICS.to_owned()),
            prefix => {
                let start = *starts
                    .entry(function.clone())
                    .or_insert(2 + offset_in(text, directive.text));
                (
                    start,
                    if prefix == "CHECK" {
                        function.clone()
                    } else {
                        format!("{function} ({prefix})")
                    },
                )
            }
        };
        placed.push((start, title, directive));
    }
    placed.sort_by(|a, b| (a.0, &a.1).cmp(&(b.0, &b.1)));
    let sections = placed.chunk_by(|a, b| (a.0, &a.1) == (b.0, &b.1));
    sections
        .map(|lines| Section {
            title: lines[0].1.clone(),
            directives: lines.iter().map(|it| it.2).collect(),
        })
        .collect()
}
