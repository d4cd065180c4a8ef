//! What the table of commands says to users: the help, completions, and the reference in the docs.

use super::commands::{self, Action, Command, GROUPS, key_label};
use super::debugger::Debugger;
use super::panes::menu::{Menu, MenuItem};
use super::panes::viewport::CodeLayout;
use crate::analysis::explain_topics;

use crate::ir::RuleKind;
use crate::view::{Class, Line, legend};

fn documented(commands: &[Command]) -> impl Iterator<Item = &Command> {
    commands.iter().filter(|command| !command.help.is_empty())
}

fn owned<'a>(words: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    words.into_iter().map(str::to_owned).collect()
}

/// The tables of marks, keys and commands, in Markdown.
#[cfg(test)]
fn reference() -> String {
    let mut text = "## Marks\n\n| Margin | In ASCII | Meaning |\n| --- | --- | --- |\n".to_owned();
    for (gutter, meaning) in legend() {
        let [fancy, plain] = [false, true].map(|ascii| String::from_iter(gutter.glyphs(ascii)));
        text += &format!("| `{}` | `{}` | {meaning} |\n", fancy.trim(), plain.trim());
    }
    for (heading, commands) in GROUPS {
        text += &format!("\n## {heading}\n\n| Keys | Command | Does |\n| --- | --- | --- |\n");
        for command in documented(commands) {
            let keys: Vec<String> = command
                .keys
                .iter()
                .map(|key| format!("`{}`", key_label(key, false)))
                .collect();
            text += &format!(
                "| {} | `{}` | {} |\n",
                keys.join(" "),
                command.usage().replace('|', "\\|"),
                command.help
            );
        }
    }
    text
}

impl Debugger {
    pub(super) fn help(&mut self) {
        if self.menu.take().is_some_and(|menu| !menu.has_choices()) {
            return;
        }
        let ascii = self.look.ascii;
        let mut items = vec![MenuItem::text(Line::of(
            Class::Faint,
            "A number before a key repeats it. Type : and a command's name to run it; Tab completes.",
        ))];
        for (heading, commands) in GROUPS {
            items.extend([Line::default(), Line::of(Class::Strong, heading)].map(MenuItem::text));
            items.extend(documented(commands).map(|command| {
                let keys: Vec<&str> = command
                    .keys
                    .iter()
                    .map(|key| key_label(key, ascii))
                    .collect();
                let line = Line::of(Class::Accent, &format!("{:16}", keys.join(" ")))
                    .and(Class::Plain, command.help);
                MenuItem {
                    hang: 16,
                    ..MenuItem::text(line.and(Class::Faint, &format!("  :{}", command.usage())))
                }
            }));
        }
        items.extend([Line::default(), Line::of(Class::Strong, "Marks")].map(MenuItem::text));
        for (gutter, meaning) in legend() {
            let mut line = Line::default();
            line.push(
                Class::Accent,
                &format!("{:16}", String::from_iter(gutter.glyphs(ascii))),
            )
            .mark = Some(gutter.mark);
            line.push(Class::Plain, meaning).mark = Some(gutter.mark);
            items.push(MenuItem::text(line));
        }
        self.menu = Some(Menu::new("Keys and commands", items));
    }

    /// The whole commands that the prompt's text may become.
    pub(super) fn completions(&mut self) -> Vec<String> {
        let Some(typed) = self.typing.prompt.as_ref().map(|prompt| prompt.command()) else {
            return Vec::new();
        };
        let Some((name, part)) = typed.split_once(' ') else {
            let named = commands::all()
                .filter(|command| !command.help.is_empty() && command.name.starts_with(&typed));
            let blank = |command: &Command| {
                if matches!(command.action, Action::With(..)) {
                    " "
                } else {
                    ""
                }
            };
            return named
                .map(|command| format!("{}{}", command.name, blank(command)))
                .collect();
        };

        let dialect = self.cursor().span().dialect;
        let registry = self.cursor().session.registry();
        let passes = registry.passes_for(dialect);
        let rules = || passes.iter().flat_map(|pass| pass.rules);
        let words = match name {
            "function" => self.function_names(),
            "break" | "filter" => self.condition_words(),
            "find" => owned(dialect.searches().iter().map(|search| search.name)),
            "explain" => owned(explain_topics(&registry.catalogue())),
            "layout" => owned(CodeLayout::ALL.into_iter().map(|(_, name, _)| name)),
            "example" => owned(registry.examples.iter().map(|example| example.name)),
            "set" => self
                .settings()
                .into_iter()
                .map(|(setting, _)| setting)
                .collect(),
            "skip" => owned(
                rules()
                    .filter(|rule| rule.kind == RuleKind::Optional)
                    .map(|rule| rule.name),
            ),
            "pipeline" => {
                let earlier = &part[..part.rfind(',').map_or(0, |comma| comma + 1)];
                passes
                    .iter()
                    .map(|pass| format!("{earlier}{}", pass.name))
                    .collect()
            }
            _ => Vec::new(),
        };
        let (starting, holding): (Vec<_>, Vec<_>) = words
            .iter()
            .filter(|word| word.contains(part))
            .partition(|word| word.starts_with(part));
        starting
            .into_iter()
            .chain(holding)
            .map(|word| format!("{name} {word}"))
            .collect()
    }
}

#[test]
fn the_key_reference_is_current() {
    let page = crate::testing::read("docs/keys.md");
    let introduction = &page[..page.find("## Marks").unwrap()];
    crate::testing::assert_current("docs/keys.md", &format!("{introduction}{}", reference()));
}
