//! The table of commands. It is the keymap, the help, the completions and the reference in the docs.

use super::debugger::Debugger;
use super::state::{Effect, drawable};
use crate::session::Stride;
use crate::text::words::unknown;
use crate::timeline::At;
use Action::{Do, Repeat, Try, TryRepeat, With};
use anyhow::{Context, Result, anyhow, ensure};
use ratatui::layout::Position;
use std::str::FromStr;

/// What a command does, which also says what may follow its name.
#[derive(Clone, Copy)]
pub enum Action {
    Do(fn(&mut Debugger)),
    Try(fn(&mut Debugger) -> Result<()>),
    /// It takes a count, which a number before its key also gives.
    Repeat(fn(&mut Debugger, isize)),
    TryRepeat(fn(&mut Debugger, isize) -> Result<()>),
    /// It takes text, which the help writes so. In brackets, that may be left out.
    With(&'static str, fn(&mut Debugger, &str) -> Result<()>),
}

pub struct Command {
    pub name: &'static str,
    pub keys: &'static [&'static str],
    /// What it does. It is empty for a command that only stands for an event.
    pub help: &'static str,
    pub action: Action,
    /// Whether it acts on an open menu, which other commands close.
    pub keeps_menu: bool,
    /// Whether it reaches outside the session or makes another timeline, so that a replay must not run it.
    pub is_live_only: bool,
}

const fn command(
    name: &'static str,
    keys: &'static [&'static str],
    help: &'static str,
    action: Action,
) -> Command {
    Command {
        name,
        keys,
        help,
        action,
        keeps_menu: false,
        is_live_only: false,
    }
}

impl Command {
    const fn in_menus(self) -> Command {
        Command {
            keeps_menu: true,
            ..self
        }
    }

    const fn live_only(self) -> Command {
        Command {
            is_live_only: true,
            ..self
        }
    }

    /// Its name with its argument.
    pub fn usage(&self) -> String {
        match self.action {
            Do(_) | Try(_) => self.name.to_owned(),
            Repeat(_) | TryRepeat(_) => format!("{} [N]", self.name),
            With(text, _) => format!("{} {text}", self.name),
        }
    }

    pub fn run(&self, debugger: &mut Debugger, argument: &str) -> Result<()> {
        match self.action {
            Do(action) => action(debugger),
            Try(action) => action(debugger)?,
            Repeat(action) => action(debugger, times(argument)?),
            TryRepeat(action) => action(debugger, times(argument)?)?,
            With(_, action) => action(debugger, argument)?,
        }
        Ok(())
    }
}

/// The commands under their headings.
#[rustfmt::skip]
pub static GROUPS: &[(&str, &[Command])] = &[
    ("Stepping", &[
        command("step", &["Right", "l"], "Go to the next step", Repeat(Debugger::step)),
        command("back", &["Left", "h"], "Go to the previous step", Repeat(|d, n| d.step(-n))),
        command("next-pass", &["]"], "Go to the start of the next pass", Repeat(|d, n| d.jump(Stride::Pass, n))),
        command("previous-pass", &["["], "Go to the start of this pass, or of the previous one",
            Repeat(|d, n| d.jump(Stride::Pass, -n))),
        command("next-function", &["}"], "Go to the next function's first step",
            TryRepeat(Debugger::next_function)),
        command("previous-function", &["{"], "Go to the first step of this function, or of the previous one",
            TryRepeat(|d, n| d.next_function(-n))),
        command("next-divergence", &[")"], "In a review, go to the next place at which the two sides diverge",
            TryRepeat(Debugger::next_divergence)),
        command("previous-divergence", &["("], "Go to the previous divergence", TryRepeat(|d, n| d.next_divergence(-n))),
        command("first", &["Home", "g"], "Go to the input", Try(|d| d.goto(0))),
        command("last", &["End", "G"], "Go to the last step", Do(Debugger::go_to_last)),
        command("goto", &[], "Go to a step; or type its number and Enter", With("N", goto)),
        command("function", &["f"], "Go to a function, by any part of its name",
            With("[NAME]", Debugger::go_to_function)),
        command("only", &[], "Limit stepping and breakpoints to one function, as -f does; without a name, lift the limit",
            With("[NAME]", Debugger::only)),
        command("play",  &["Space"], "Play, or pause", Do(|d| d.play("step"))),
        command("play-back", &["Backspace"], "Play backwards, or pause", Do(|d| d.play("back"))),
    ]),
    ("Asking", &[
        command("break", &["b"], "Set a breakpoint: on a rule, a function, the selection, a failed check, a search",
            With("[CONDITION]", Debugger::add_breakpoint)),
        command("continue", &["c"], "Go on to the next breakpoint", TryRepeat(Debugger::resume)),
        command("reverse", &["C"], "Go back to the previous breakpoint", TryRepeat(|d, n| d.resume(-n))),
        command("breakpoints", &["B"], "List the breakpoints", Try(Debugger::list_breakpoints)),
        command("delete", &[], "Delete a breakpoint, or all", With("[N]", Debugger::delete_breakpoint)),
        command("filter", &["F"], "List and step through only the steps that meet a condition",
            With("[CONDITION|none]", Debugger::filter)),
        command("history", &["H"], "Where did the selected code come from, and where does it go?",
            Try(Debugger::show_history)),
        command("why", &["w"], "Why was the selected code not optimised?", Try(Debugger::show_why_not)),
        command("explain", &["i"], "What does this rule mean?", With("[PASS|RULE]", Debugger::show_explanation)),
        command("check", &["!"], "Go to the first step that fails the check, or say what was checked",
            Try(Debugger::show_check)),
        command("search", &["/"], "Find text, and select it", With("[TEXT]", Debugger::search_text)),
        command("find", &["s"], "Find by structure: allocations, projections, undefs, or your own query",
            With("[SEARCH|FILE.scm]", Debugger::search_structure)),
        command("line", &[], "Select the code that comes from a source line", With("[FILE:]N", Debugger::go_to_line)),
        command("next-match", &["n"], "Go to the next match", TryRepeat(Debugger::next_hit)),
        command("previous-match", &["N"], "Go to the previous match", TryRepeat(|d, n| d.next_hit(-n))),
        command("command", &["p"], "Show the exact command that ran the compiler", Try(Debugger::show_command)).live_only(),
        command("mark", &["m"], "Mark this step, then go to another to see the diff between them; or remove the mark",
            Do(Debugger::toggle_mark)),
        command("zoom", &["Z"], "Get this pass's own rewrites from the compiler, or else run irstep's version of it",
            Try(Debugger::zoom)).live_only(),
    ]),
    ("What if", &[
        command("skip", &["x"], "Veto this rewrite, or the one named, and run the passes again",
            With("[STEP|RULE]", Debugger::skip)).live_only(),
        command("skip-rule", &["X"], "Veto every use of this step's rule", Try(Debugger::skip_rule)).live_only(),
        command("save-test", &["W"], "Save this step of a compile as a small test, with a RUN line",
            With("[FILE]", Debugger::save_test)).live_only(),
        command("unskip", &[], "Lift all vetoes", Try(Debugger::unskip)).live_only(),
        command("set", &["o"], "Change an option of a pass", With("[OPTION=VALUE]", Debugger::set)).live_only(),
        command("pipeline", &[], "Run other passes", With("[PASSES]", Debugger::set_pipeline)).live_only(),
        command("toggle", &["T"], "In Flambda, mark or unmark the selected tail call as closing its region",
            Try(Debugger::toggle)).live_only(),
        command("edit", &["e"], "Open the input or the source in $EDITOR; saving it runs the passes again",
            Try(Debugger::edit)).live_only(),
        command("reload", &["r"], "Read the input again, or compile again", Try(Debugger::reload)).live_only(),
        command("example", &["E"], "Open a built-in example", With("[NAME]", Debugger::example)).live_only(),
    ]),
    ("Moving and selecting", &[
        command("down", &["Down", "j"], "Move down, and select the name there", Repeat(Debugger::go_down)).in_menus(),
        command("up", &["Up", "k"], "Move up", Repeat(|d, n| d.go_down(-n))).in_menus(),
        command("page-down", &["PageDown", "Ctrl-F"], "Scroll down a page", Repeat(|d, n| d.page(2 * n))).in_menus(),
        command("page-up", &["PageUp", "Ctrl-B"], "Scroll up a page", Repeat(|d, n| d.page(-2 * n))).in_menus(),
        command("half-down", &["Ctrl-D"], "Scroll down half a page", Repeat(Debugger::page)).in_menus(),
        command("half-up", &["Ctrl-U"], "Scroll up half a page", Repeat(|d, n| d.page(-n))).in_menus(),
        command("scroll-right", &[">", "Shift-Right"], "Scroll right", Repeat(Debugger::scroll_sideways)),
        command("scroll-left", &["<", "Shift-Left"], "Scroll left", Repeat(|d, n| d.scroll_sideways(-n))),
        command("next-name", &["."], "Select the next name", Repeat(Debugger::move_along)),
        command("previous-name", &[","], "Select the previous name", Repeat(|d, n| d.move_along(-n))),
        command("next-use", &["u"], "Go to the selected name's next use", TryRepeat(Debugger::next_use)),
        command("previous-use", &["U"], "Go to its previous use", TryRepeat(|d, n| d.next_use(-n))),
        command("next-change", &["J"], "Go to the next change within this step", TryRepeat(Debugger::next_change)),
        command("previous-change", &["K"], "Go to the previous change within this step",
            TryRepeat(|d, n| d.next_change(-n))),
        command("open", &["Enter"], "Go to the definition; in a list, choose or unfold",
            Try(Debugger::open)).in_menus(),
        command("next-pane", &["Tab"], "Go to the next pane or view", Do(|d| d.next_pane(1))),
        command("previous-pane", &["Shift-Tab"], "Go to the previous pane or view", Do(|d| d.next_pane(-1))),
    ]),
    ("Looking", &[
        command("layout", &["v"], "Show the diff inline, side by side, or the IR alone",
            With("[inline|split|plain]", Debugger::set_layout)),
        command("dominance", &["d"], "Show the dominance views at full size", Do(Debugger::toggle_dominance)),
        command("details", &["t"], "Show or hide types, layouts and locations", Do(Debugger::toggle_details)),
        command("declined", &["D"], "List declined rewrites among the steps, or hide them",
            Do(Debugger::toggle_declined)),
        command("source", &["S"], "Hide or show the source", Try(Debugger::toggle_source)),
        command("bookkeeping", &["L"], "Show or hide bookkeeping steps and the standard library's functions",
            Do(Debugger::toggle_bookkeeping)),
        command("panes", &["z"], "Hide or show the side panes", Do(Debugger::toggle_panes)),
        command("mouse", &["M"], "Release the mouse, so that the terminal can select text, or take it back",
            Do(Debugger::toggle_mouse)).live_only(),
    ]),
    ("Notes and recordings", &[
        command("note", &["a"], "Write a note on this step", With("[TEXT]", Debugger::note)),
        command("unnote", &[], "Remove this step's notes", Do(Debugger::unnote)),
        command("notes", &["A"], "List the notes", Try(Debugger::list_notes)),
        command("copy", &["y"], "Copy this step to the clipboard, as text", Try(Debugger::copy)).live_only(),
        command("record", &[], "Start to record, or end the recording",
            With("[[--force] FILE]", Debugger::toggle_recording)).live_only(),
        command("replay", &["R"], "Play a recorded session, or pause",
            Try(Debugger::toggle_replay)).in_menus().live_only(),
        command("replay-action", &[], "", Do(Debugger::replay_action)).in_menus().live_only(),
    ]),
    ("The session", &[
        command("help", &["?", "F(1)"], "List the keys and commands", Do(Debugger::help)).in_menus(),
        command("close", &["Esc"], "Close a list, or else clear the selection, the mark or the filter",
            Do(Debugger::close)).in_menus(),
        command("redraw", &["Ctrl-L"], "Redraw the screen",
            Do(|d| d.effect = Some(Effect::Redraw))).in_menus().live_only(),
        command("suspend", &["Ctrl-Z"], "Suspend irstep; the shell's fg resumes it",
            Do(|d| d.effect = Some(Effect::Suspend))).in_menus().live_only(),
        command("quit", &["q", "Ctrl-C"], "Quit", Do(|d| d.effect = Some(Effect::Quit))).in_menus().live_only(),
        command("resize", &[], "", With("COLUMNS ROWS", resize)).in_menus(),
        command("place", &[], "", With("PASS-RUN STEP", place)),
        command("narrow", &[], "", With("[TEXT]", narrow)).in_menus(),
        command("click", &[], "", With("COLUMN ROW", click)).in_menus(),
        command("wheel", &[], "", With("COLUMN ROW LINES", wheel)).in_menus(),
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
    let command = command
        .ok_or_else(|| anyhow!(unknown("command", name, all().map(|command| command.name))))?;
    ensure!(
        argument.is_empty() || !matches!(command.action, Do(_) | Try(_)),
        "{name} takes nothing after it"
    );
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
    let keys = all()
        .find(|command| command.name == name)
        .map_or(&[][..], |command| command.keys);
    let key = if ascii {
        keys.iter().min_by_key(|key| key.len())
    } else {
        keys.first()
    };
    key.map_or("", |key| key_label(key, ascii))
}

fn times(argument: &str) -> Result<isize> {
    if argument.is_empty() {
        return Ok(1);
    }
    Ok(argument
        .parse::<u32>()
        .ok()
        .with_context(|| format!("`{argument}` is not a count"))? as isize)
}

fn numbers<T: FromStr, const N: usize>(argument: &str) -> Result<[T; N]> {
    let numbers: Option<Vec<T>> = argument
        .split_whitespace()
        .map(|number| number.parse().ok())
        .collect();
    numbers
        .and_then(|numbers| numbers.try_into().ok())
        .with_context(|| format!("{N} numbers are needed"))
}

fn goto(debugger: &mut Debugger, number: &str) -> Result<()> {
    debugger.goto(number.parse().context("a step's number is needed")?)
}

fn place(debugger: &mut Debugger, at: &str) -> Result<()> {
    let [pass_run, step] = numbers(at)?;
    debugger.go_to_place(At { pass_run, step })
}

fn click(debugger: &mut Debugger, at: &str) -> Result<()> {
    let [x, y] = numbers(at)?;
    debugger.click(Position::new(x, y))
}

fn wheel(debugger: &mut Debugger, turn: &str) -> Result<()> {
    let [x, y, lines]: [i16; 3] = numbers(turn)?;
    debugger.wheel(Position::new(x as u16, y as u16), lines.into());
    Ok(())
}

fn narrow(debugger: &mut Debugger, text: &str) -> Result<()> {
    debugger
        .menu
        .as_mut()
        .context("there is no list to narrow")?
        .narrow(text);
    Ok(())
}

fn resize(debugger: &mut Debugger, size: &str) -> Result<()> {
    let [width, height]: [u16; 2] = numbers(size)?;
    debugger.look.size = drawable(width, height);
    debugger.refit();
    Ok(())
}
