//! What the commands that run a user's script share.

use crate::text::words::visible;
use std::io::{self, IsTerminal, Write};
use std::time::Duration;

/// How long a script may take.
#[derive(clap::Args)]
pub struct Timeout {
    /// How long the script may run each time. One that takes longer is killed, and has failed
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = seconds)]
    timeout: Duration,
}

impl Timeout {
    pub fn duration(&self) -> Duration {
        self.timeout
    }
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text
        .parse()
        .ok()
        .and_then(|it| Duration::try_from_secs_f64(it).ok());
    duration
        .filter(|it| !it.is_zero())
        .ok_or("expected a number of seconds above 0")
}

/// One line on standard error that says what is going on, if that is a terminal. It goes when this is dropped.
pub struct ProgressLine {
    is_shown: bool,
}

impl ProgressLine {
    pub fn new() -> ProgressLine {
        ProgressLine {
            is_shown: io::stderr().is_terminal() && std::env::var("TERM").as_deref() != Ok("dumb"),
        }
    }

    pub fn show(&self, activity: &str) {
        if self.is_shown {
            let activity = visible(activity);
            // Back to the margin, and clear the line.
            write!(io::stderr(), "\r\x1b[K{activity}").ok();
        }
    }

    pub fn clear(&self) {
        self.show("");
    }
}

impl Drop for ProgressLine {
    fn drop(&mut self) {
        self.clear();
    }
}
