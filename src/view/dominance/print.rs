//! Dominance in print: as text, as JSON, and in Graphviz's language.

use super::flow::Flow;
use super::scopes::{Items, Scopes, push_label};
use super::structure::name;
use super::{Body, Dominance, Focus};
use crate::graph::{Dominators, Vertex};
use crate::ir::Shape;
use crate::text::limits::DOMINANCE_ENTRIES;
use crate::text::words::{unknown, visible, write_json};
use crate::timeline::Span;
use crate::view::{Class, Line, Palette};
use anyhow::{Result, ensure};
use serde::{Serialize, Serializer};
use std::io::{self, Write};

/// A JSON object that keeps the order of the blocks.
#[derive(Default)]
struct Ordered<'a, T>(Vec<(&'a str, T)>);

impl<T: Serialize> Serialize for Ordered<'_, T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(key, value)| (key, value)))
    }
}

#[derive(Default, Serialize)]
struct Record<'a> {
    function: &'a str,
    idom: Ordered<'a, Option<&'a str>>,
    ipdom: Ordered<'a, Option<&'a str>>,
    frontier: Ordered<'a, Vec<&'a str>>,
    loops: Ordered<'a, Vec<&'a str>>,
    successors: Ordered<'a, Vec<&'a str>>,
    unreachable: Vec<&'a str>,
    irreducible: Vec<Cycle<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    scopes: Vec<Scope<'a>>,
}

#[derive(Serialize)]
struct Cycle<'a> {
    entries: Vec<&'a str>,
    blocks: Vec<&'a str>,
}

#[derive(Serialize)]
struct Scope<'a> {
    kind: &'static str,
    binds: Vec<&'a str>,
    /// An index into the same list.
    parent: Option<usize>,
}

impl Dominance {
    /// The indices of the views whose titles start in one of these ways, or of all if none is given.
    pub fn views_called(&self, span: Span, starts: &[String]) -> Result<Vec<usize>> {
        let titles: Vec<String> = self
            .titles(span)
            .iter()
            .map(|title| title.to_lowercase())
            .collect();
        let fits = |title: &String, start: &String| title.starts_with(&start.to_lowercase());
        for start in starts {
            let known = titles.iter().map(String::as_str);
            ensure!(
                titles.iter().any(|title| fits(title, start)),
                unknown("view of this function", start, known)
            );
        }
        let is_wanted = |&index: &usize| {
            starts.is_empty() || starts.iter().any(|start| fits(&titles[index], start))
        };
        Ok((0..titles.len()).filter(is_wanted).collect())
    }

    /// Writes some views as text. A scope tree is the only view of its function and names it, so it has no headings.
    pub fn write_text(
        &self,
        span: Span,
        function: &str,
        (views, focus): (&[usize], Focus),
        palette: Palette,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        if self.has_blocks() {
            palette.write(out, &Line::of(Class::Function, function))?;
        }
        for view in views.iter().map(|&index| self.view(span, focus, index)) {
            if self.has_blocks() {
                writeln!(out)?;
                palette.write(out, &Line::of(Class::Strong, view.title))?;
            }
            view.lines(0..view.len())
                .try_for_each(|line| palette.write(out, &line))?;
        }
        Ok(())
    }

    /// Writes one JSON object, on one line.
    pub fn write_json(&self, span: Span, function: &str, out: &mut dyn Write) -> Result<()> {
        let record = match &self.0 {
            Body::Blocks(flow) => {
                ensure!(
                    entries(flow) <= DOMINANCE_ENTRIES,
                    "the frontiers and loops of {function} list more blocks than the limit of {DOMINANCE_ENTRIES}; \
                     the text and dot formats have no limit"
                );
                blocks_record(span, flow)
            }
            Body::Scopes(scopes) => Record {
                scopes: scope_records(span, scopes),
                ..Record::default()
            },
        };
        Ok(write_json(out, &Record { function, ..record })?)
    }

    /// Writes one Graphviz graph: the control flow beside both trees, or the scope tree.
    pub fn write_dot(&self, span: Span, function: &str, out: &mut dyn Write) -> io::Result<()> {
        writeln!(
            out,
            "digraph {0} {{\n  label={0}; labelloc=t;",
            quoted(function)
        )?;
        writeln!(
            out,
            "  node [shape=box, style=rounded, fontname=monospace];"
        )?;
        match &self.0 {
            Body::Blocks(flow) => blocks_dot(span, flow, out)?,
            Body::Scopes(scopes) => scopes
                .whole(span)
                .map_or(Ok(()), |items| scopes_dot(span, items, out))?,
        }
        writeln!(out, "}}")
    }
}

/// How many blocks the lists of a record name in all. That may be the square of the function's size.
fn entries(flow: &Flow) -> usize {
    let loops = flow
        .loops()
        .headers()
        .iter()
        .map(|&header| flow.loops().blocks(header).len());
    flow.dominators
        .frontier_sizes(&flow.cfg)
        .into_iter()
        .chain(loops)
        .sum()
}

fn blocks_record<'a>(span: Span<'a>, flow: &Flow) -> Record<'a> {
    let name = |block: Vertex| flow.name(span.after, block).trim_start_matches('%');
    let names = |blocks: &[Vertex]| blocks.iter().map(|&block| name(block)).collect::<Vec<_>>();
    let all = flow.cfg.vertices();
    let parents = |tree: &Dominators| {
        let blocks = all.clone().filter(|&block| tree.contains(block));
        Ordered(
            blocks
                .map(|block| (name(block), tree.parent(block).map(name)))
                .collect(),
        )
    };
    let reachable = all.clone().filter(|&block| flow.dominators.contains(block));
    let (frontiers, loops) = (flow.dominators.frontiers(&flow.cfg), flow.loops());
    let cycles = loops.irreducible().iter();
    Record {
        idom: parents(&flow.dominators),
        ipdom: parents(flow.post_dominators()),
        frontier: Ordered(
            reachable
                .map(|block| (name(block), names(&frontiers[block])))
                .collect(),
        ),
        loops: Ordered(
            loops
                .headers()
                .iter()
                .map(|&header| (name(header), names(loops.blocks(header))))
                .collect(),
        ),
        successors: Ordered(
            all.clone()
                .map(|block| (name(block), names(flow.cfg.successors(block))))
                .collect(),
        ),
        unreachable: names(&flow.unreachable),
        irreducible: cycles
            .map(|cycle| Cycle {
                entries: names(&cycle.entries),
                blocks: names(&cycle.blocks),
            })
            .collect(),
        ..Record::default()
    }
}

fn scope_records<'a>(span: Span<'a>, scopes: &Scopes) -> Vec<Scope<'a>> {
    let items = scopes
        .whole(span)
        .into_iter()
        .flat_map(|items| items.nodes.iter().zip(&items.parents));
    let record = |(&node, &parent)| {
        let kind = match span.dialect.shape(span.after, node) {
            Shape::Scope(label) => label,
            Shape::Statement => "binding",
            _ => "function",
        };
        let binders = span
            .after
            .children(node)
            .filter(|&child| span.dialect.shape(span.after, child) == Shape::Binder);
        Scope {
            kind,
            binds: binders.map(|binder| name(span.after, binder)).collect(),
            parent,
        }
    };
    items.map(record).collect()
}

fn blocks_dot(span: Span, flow: &Flow, out: &mut dyn Write) -> io::Result<()> {
    let pictures = [
        ("flow", "Control flow", None),
        ("dom", "Dominators", Some(&flow.dominators)),
        ("post", "Post-dominators", Some(flow.post_dominators())),
    ];
    for (id, title, tree) in pictures {
        writeln!(out, "  subgraph cluster_{id} {{\n    label=\"{title}\";")?;
        for block in flow
            .cfg
            .vertices()
            .filter(|&block| tree.is_none_or(|tree| tree.contains(block)))
        {
            let look = if flow.is_header[block] {
                ", penwidth=2"
            } else {
                ""
            };
            writeln!(
                out,
                "    {id}{block} [label={}{look}];",
                quoted(flow.name(span.after, block))
            )?;
            for &target in tree.map_or(flow.cfg.successors(block), |tree| tree.children(block)) {
                let is_back = tree.is_none() && flow.is_back_edge(block, target);
                let look = if is_back {
                    " [style=dashed, color=red, constraint=false]"
                } else {
                    ""
                };
                writeln!(out, "    {id}{block} -> {id}{target}{look};")?;
            }
        }
        writeln!(out, "  }}")?;
    }
    Ok(())
}

fn scopes_dot(span: Span, items: &Items, out: &mut dyn Write) -> io::Result<()> {
    for (row, (&node, parent)) in items.nodes.iter().zip(&items.parents).enumerate() {
        let mut label = Line::default();
        push_label(&mut label, span, node);
        writeln!(out, "  item{row} [label={}];", quoted(&label.to_string()))?;
        if let Some(parent) = parent {
            writeln!(out, "  item{parent} -> item{row};")?;
        }
    }
    Ok(())
}

fn quoted(text: &str) -> String {
    format!(
        "\"{}\"",
        visible(text)
            .replace('\\', "\\\\")
            .replace('"', "\\\"")
            .replace('&', "&amp;")
    )
}
