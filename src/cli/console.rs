//! How output looks: colours, background and characters.

use crate::view::{Colours, Palette};
use clap::{ColorChoice, ValueEnum};
use std::env;
use std::io::{self, IsTerminal};
use std::time::Duration;
use terminal_colorsaurus::{QueryOptions, ThemeMode, theme_mode};

/// The terminal's background.
#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Background {
    Auto,
    Dark,
    Light,
}

/// How output looks.
#[derive(clap::Args)]
#[command(next_help_heading = "Display")]
pub struct Console {
    /// When to use colour; `auto` respects NO_COLOR
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto")]
    color: ColorChoice,
    /// The terminal's background; `auto` asks the terminal
    #[arg(long, global = true, value_name = "BACKGROUND", default_value = "auto")]
    theme: Background,
    /// Draw with ASCII characters only
    #[arg(long, global = true)]
    pub ascii: bool,
}

impl Console {
    /// Whether standard output is a terminal that can show the debugger.
    pub fn is_interactive(&self) -> bool {
        io::stdout().is_terminal() && env::var("TERM").as_deref() != Ok("dumb")
    }

    /// The width to wrap prose to, on a terminal.
    pub fn width(&self) -> Option<usize> {
        let (columns, _) = self
            .is_interactive()
            .then(crossterm::terminal::size)?
            .ok()?;
        Some(usize::from(columns).clamp(20, 120))
    }

    /// The palette for standard output. It may ask the terminal, so call it once.
    pub fn palette(&self) -> Palette {
        let is_coloured = match self.color {
            ColorChoice::Auto => {
                self.is_interactive()
                    && env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
            }
            choice => choice == ColorChoice::Always,
        };
        if !is_coloured {
            return Palette::PLAIN;
        }
        let is_true = matches!(env::var("COLORTERM").as_deref(), Ok("truecolor" | "24bit"));
        let dark = match self.theme {
            Background::Auto if self.is_interactive() => {
                let mut options = QueryOptions::default();
                options.timeout = Duration::from_millis(250);
                !matches!(theme_mode(options), Ok(ThemeMode::Light))
            }
            theme => theme != Background::Light,
        };
        Palette {
            dark,
            colours: if is_true {
                Colours::True
            } else {
                Colours::Indexed
            },
        }
    }

    /// The palette for recorded frames, which must not depend on the terminal at hand.
    pub fn recorded_palette(&self) -> Palette {
        let colours = if self.color == ColorChoice::Never {
            Colours::None
        } else {
            Colours::True
        };
        Palette {
            dark: self.theme != Background::Light,
            colours,
        }
    }
}
