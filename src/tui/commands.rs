//! The table of commands. It is the keymap, the help, the completions and the reference in the docs.

use super::debugger::{Debugger, Effect};
use super::travel::Unit;
use crate::timeline::At;
use crate::words::unknown;
use anyhow::{Context, Result, anyhow, ensure};
use ratatui::layout::{Position, Size};
use std::str::FromStr;

/// The largest screen that is drawn, in cells.
const LARGEST: Size = Size::new(1000, 500);

/// What follows a command's name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Argument {
    None,
    /// How many times, which a number before the key also gives.
    Count,
    /// Text, as the help writes it. In brackets, it may be left out.
    Text(&'static str),
}

type Run = fn(&mut Debugger, &str) -> Result<()>;

pub struct Command {
    pub name: &'static str,
    pub argument: Argument,
    pub keys: &'static [&'static str],
    /// What it does. It is empty for a command that only stands for an event.
    pub help: &'static str,
    pub run: Run,
    /// Whether it acts on an open menu, which other commands close.
    pub keeps_menu: bool,
    /// Whether it reaches outside the session or makes another timeline, so that a replay must not run it.
    pub is_live_only: bool,
}

const fn command(
    name: &'static str,
    argument: Argument,
    keys: &'static [&'static str],
    help: &'static str,
    run: Run,
) -> Command {
    Command { name, argument, keys, help, run, keeps_menu: false, is_live_only: false }
}

impl Command {
    const fn in_menus(self) -> Command {
        Command { keeps_menu: true, ..self }
    }

    const fn live_only(self) -> Command {
        Command { is_live_only: true, ..self }
    }

    /// Its name with its argument.
    pub fn usage(&self) -> String {
        match self.argument {
            Argument::None => self.name.to_owned(),
            Argument::Count => format!("{} [N]", self.name),
            Argument::Text(text) => format!("{} {text}", self.name),
        }
    }
}

use Argument::{Count, None as Bare, Text};

/// The commands under their headings.
#[rustfmt::skip]
pub static GROUPS: &[(&str, &[Command])] = &[
    ("Stepping", &[
        command("step", Count, &["Right", "l"], "Go to the next step", |d, n| Ok(d.step(times(n)?))),
        command("back", Count, &["Left", "h"], "Go to the step before", |d, n| Ok(d.step(-times(n)?))),
        command("next-pass", Count, &["]"], "Go to the start of the next pass", |d, n| Ok(d.jump(Unit::Pass, times(n)?))),
        command("previous-pass", Count, &["["], "Go to the start of this pass, or of the one before", |d, n| Ok(d.jump(Unit::Pass, -times(n)?))),
        command("next-function", Count, &["}"], "Go to the next function's first step", |d, n| Ok(d.jump(Unit::Function, times(n)?))),
        command("previous-function", Count, &["{"], "Go to this function's first step, or the one before's", |d, n| Ok(d.jump(Unit::Function, -times(n)?))),
        command("first", Bare, &["Home", "g"], "Go to the input", |d, _| d.goto(0)),
        command("last", Bare, &["End", "G"], "Go to the last step", |d, _| Ok(d.go_to_last())),
        command("goto", Text("N"), &[], "Go to a step; or type its number and Enter", |d, n| d.goto(n.parse().context("a step's number is needed")?)),
        command("function", Text("[NAME]"), &["f"], "Go to a function, by any part of its name", Debugger::go_to_function),
        command("play", Bare, &["Space"], "Play, or pause", |d, _| Ok(d.play("step"))),
        command("play-back", Bare, &["Backspace"], "Play backwards, or pause", |d, _| Ok(d.play("back"))),
    ]),
    ("Asking", &[
        command("break", Text("[CONDITION]"), &["b"], "Set a breakpoint: on a rule, a function, the selection, a failed check, a search", Debugger::add_breakpoint),
        command("continue", Count, &["c"], "Go on to the next breakpoint", |d, n| d.resume(times(n)?)),
        command("reverse", Count, &["C"], "Go back to the breakpoint before", |d, n| d.resume(-times(n)?)),
        command("breakpoints", Bare, &["B"], "List the breakpoints", |d, _| d.list_breakpoints()),
        command("delete", Text("[N]"), &[], "Delete a breakpoint, or all", Debugger::delete_breakpoint),
        command("filter", Text("[CONDITION|none]"), &["F"], "List and step through only the steps that meet a condition", Debugger::filter),
        command("history", Bare, &["H"], "Where did the selected code come from, and where does it go?", |d, _| d.show_history()),
        command("why", Bare, &["w"], "Why was the selected code not optimised?", |d, _| d.show_why_not()),
        command("explain", Text("[PASS|RULE]"), &["i"], "What does this rule mean?", Debugger::show_explanation),
        command("check", Bare, &["!"], "Go to the first step that fails the check, or say what was checked", |d, _| d.show_check()),
        command("search", Text("[TEXT]"), &["/"], "Find text, and select it", Debugger::search_text),
        command("find", Text("[SEARCH|FILE.scm]"), &["s"], "Find by structure: allocations, projections, undefs, or your own query", Debugger::search_structure),
        command("next-match", Count, &["n"], "Go to the next match", |d, n| d.next_hit(times(n)?)),
        command("previous-match", Count, &["N"], "Go to the match before", |d, n| d.next_hit(-times(n)?)),
        command("mark", Bare, &["m"], "Mark this step, to see the combined diff from it; again to unmark", |d, _| Ok(d.toggle_mark())),
        command("zoom", Bare, &["Z"], "In a Swift or OCaml log, run irstep's own pass on this dump", |d, _| d.zoom()).live_only(),
    ]),
    ("What if", &[
        command("skip", Text("[STEP|RULE]"), &["x"], "Veto this rewrite, or the one named, and run the passes again", Debugger::skip).live_only(),
        command("skip-rule", Bare, &["X"], "Veto every use of this step's rule", |d, _| d.skip_rule()).live_only(),
        command("unskip", Bare, &[], "Lift all vetoes", |d, _| d.unskip()).live_only(),
        command("set", Text("[OPTION=VALUE]"), &["o"], "Change an option of a pass", Debugger::set).live_only(),
        command("pipeline", Text("[PASSES]"), &[], "Run other passes", Debugger::set_pipeline).live_only(),
        command("toggle", Bare, &["T"], "Flip whether the selected call closes its region", |d, _| d.toggle()).live_only(),
        command("edit", Bare, &["e"], "Open the input in $EDITOR; it is read again when saved", |d, _| d.edit()).live_only(),
        command("reload", Bare, &["r"], "Read the input again", |d, _| d.reload()).live_only(),
        command("example", Text("[NAME]"), &["E"], "Open a built-in example", Debugger::example).live_only(),
    ]),
    ("Moving and selecting", &[
        command("down", Count, &["Down", "j"], "Move down, and select the name there", |d, n| Ok(d.go_down(times(n)?))).in_menus(),
        command("up", Count, &["Up", "k"], "Move up", |d, n| Ok(d.go_down(-times(n)?))).in_menus(),
        command("page-down", Count, &["PageDown", "Ctrl-F"], "Scroll down a page", |d, n| page(d, 2 * times(n)?)).in_menus(),
        command("page-up", Count, &["PageUp", "Ctrl-B"], "Scroll up a page", |d, n| page(d, -2 * times(n)?)).in_menus(),
        command("half-down", Count, &["Ctrl-D"], "Scroll down half a page", |d, n| page(d, times(n)?)).in_menus(),
        command("half-up", Count, &["Ctrl-U"], "Scroll up half a page", |d, n| page(d, -times(n)?)).in_menus(),
        command("scroll-right", Count, &[">", "Shift-Right"], "Scroll right", |d, n| Ok(d.scroll_sideways(times(n)?))),
        command("scroll-left", Count, &["<", "Shift-Left"], "Scroll left", |d, n| Ok(d.scroll_sideways(-times(n)?))),
        command("next-name", Count, &["."], "Select the next name", |d, n| Ok(d.move_along(times(n)?))),
        command("previous-name", Count, &[","], "Select the name before", |d, n| Ok(d.move_along(-times(n)?))),
        command("next-use", Count, &["u"], "Go to the selected name's next use", |d, n| d.next_use(times(n)?)),
        command("previous-use", Count, &["U"], "Go to its use before", |d, n| d.next_use(-times(n)?)),
        command("next-change", Count, &["J"], "Go to the next place that this step marks", |d, n| d.next_change(times(n)?)),
        command("previous-change", Count, &["K"], "Go to the place before", |d, n| d.next_change(-times(n)?)),
        command("open", Bare, &["Enter"], "Go to the definition; in a list, choose or unfold", |d, _| d.open()).in_menus(),
        command("next-pane", Bare, &["Tab"], "Go to the next pane or view", |d, _| Ok(d.next_pane(1))),
        command("previous-pane", Bare, &["Shift-Tab"], "Go to the pane or view before", |d, _| Ok(d.next_pane(-1))),
    ]),
    ("Looking", &[
        command("layout", Text("[inline|split|plain]"), &["v"], "Show the diff inline, side by side, or the IR alone", Debugger::set_layout),
        command("dominance", Bare, &["d"], "Show the dominance views at full size", |d, _| Ok(d.toggle_dominance())),
        command("details", Bare, &["t"], "Show or fold types, layouts and locations", |d, _| Ok(d.toggle_details())),
        command("declined", Bare, &["D"], "List declined rewrites among the steps, or hide them", |d, _| Ok(d.toggle_declined())),
        command("panes", Bare, &["z"], "Hide or show the side panes", |d, _| Ok(d.toggle_panes())),
        command("mouse", Bare, &["M"], "Leave the mouse to the terminal, or take it back", |d, _| Ok(d.toggle_mouse())).live_only(),
    ]),
    ("Notes and recordings", &[
        command("note", Text("[TEXT]"), &["a"], "Write a note on this step", Debugger::note),
        command("unnote", Bare, &[], "Remove this step's notes", |d, _| Ok(d.unnote())),
        command("notes", Bare, &["A"], "List the notes", |d, _| d.list_notes()),
        command("copy", Bare, &["y"], "Copy this step to the clipboard, as text", |d, _| d.copy()).live_only(),
        command("record", Text("[[--force] FILE]"), &[], "Start to record, or end the recording", Debugger::toggle_recording).live_only(),
        command("replay", Bare, &["R"], "Play a recorded session, or pause", |d, _| d.toggle_replay()).in_menus().live_only(),
        command("replay-action", Bare, &[], "", |d, _| Ok(d.replay_action())).in_menus().live_only(),
    ]),
    ("The session", &[
        command("help", Bare, &["?", "F(1)"], "List the keys and commands", |d, _| Ok(d.help())).in_menus(),
        command("close", Bare, &["Esc"], "Close the top layer: a list, the selection, the mark, the filter", |d, _| Ok(d.close())).in_menus(),
        command("redraw", Bare, &["Ctrl-L"], "Draw the screen afresh", |d, _| effect(d, Effect::Redraw)).in_menus().live_only(),
        command("suspend", Bare, &["Ctrl-Z"], "Go to the shell; fg comes back", |d, _| effect(d, Effect::Suspend)).in_menus().live_only(),
        command("quit", Bare, &["q", "Ctrl-C"], "Quit", |d, _| effect(d, Effect::Quit)).in_menus().live_only(),
        command("resize", Text("COLUMNS ROWS"), &[], "", resize).in_menus(),
        command("place", Text("CHAPTER STEP"), &[], "", |d, at| numbers(at).and_then(|[chapter, step]| d.go_to_place(At { chapter, step }))),
        command("narrow", Text("[TEXT]"), &[], "", |d, text| Ok(d.menu.iter_mut().for_each(|menu| menu.narrow(text)))).in_menus(),
        command("click", Text("COLUMN ROW"), &[], "", |d, at| numbers(at).and_then(|[x, y]| d.click(Position::new(x, y)))).in_menus(),
        command("wheel", Text("COLUMN ROW LINES"), &[], "", |d, at| numbers::<i16, 3>(at).map(|[x, y, by]| d.wheel(Position::new(x as u16, y as u16), by.into()))).in_menus(),
    ]),
];

pub fn all() -> impl Iterator<Item = &'static Command> + Clone {
    GROUPS.iter().flat_map(|(_, commands)| *commands)
}

/// The command on a line, and its argument.
pub fn parse(line: &str) -> Result<(&'static Command, &str)> {
    let line = line.trim_start().trim_start_matches(':');
    let (name, argument) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
    let (name, argument) = match name {
        _ if name.parse::<usize>().is_ok() => ("goto", name),
        "q" | "q!" => ("quit", argument),
        "narrow" => (name, argument),
        _ => (name, argument.trim()),
    };
    let command = all().find(|command| command.name == name);
    let command = command.ok_or_else(|| anyhow!(unknown("command", name, all().map(|command| command.name))))?;
    ensure!(argument.is_empty() || command.argument != Bare, "{name} takes nothing after it");
    Ok((command, argument))
}

/// A key as the screen shows it.
pub fn key_label(key: &'static str, ascii: bool) -> &'static str {
    match key {
        "F(1)" => "F1",
        _ if ascii => key,
        "Left" => "←",
        "Right" => "→",
        "Up" => "↑",
        "Down" => "↓",
        _ => key,
    }
}

/// The key that a hint shows for a command: its first, or in ASCII its shortest.
pub fn main_key(name: &str, ascii: bool) -> &'static str {
    let keys = all().find(|command| command.name == name).map_or(&[][..], |command| command.keys);
    let key = if ascii { keys.iter().min_by_key(|key| key.len()) } else { keys.first() };
    key.map_or("", |key| key_label(key, ascii))
}

fn times(argument: &str) -> Result<isize> {
    if argument.is_empty() {
        return Ok(1);
    }
    Ok(argument.parse::<u32>().ok().with_context(|| format!("`{argument}` is not a count"))? as isize)
}

fn numbers<T: FromStr, const N: usize>(argument: &str) -> Result<[T; N]> {
    let numbers: Option<Vec<T>> = argument.split_whitespace().map(|number| number.parse().ok()).collect();
    numbers.and_then(|numbers| numbers.try_into().ok()).with_context(|| format!("{N} numbers are needed"))
}

fn page(debugger: &mut Debugger, halves: isize) -> Result<()> {
    let rows = debugger.half_page() * halves;
    debugger.page(rows);
    Ok(())
}

fn effect(debugger: &mut Debugger, effect: Effect) -> Result<()> {
    debugger.effect = Some(effect);
    Ok(())
}

fn resize(debugger: &mut Debugger, size: &str) -> Result<()> {
    let [width, height]: [u16; 2] = numbers(size)?;
    debugger.look.size = Size::new(width.min(LARGEST.width), height.min(LARGEST.height));
    debugger.refit();
    Ok(())
}
