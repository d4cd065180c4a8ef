//! The user's editor.

use anyhow::{Result, ensure};
use std::path::Path;
use std::process::Command;
use std::{env, fs};

/// Opens a file, at a line if the editor is known to take one, and waits.
pub fn edit(path: &Path, line: usize) -> Result<()> {
    let editor = ["VISUAL", "EDITOR"]
        .into_iter()
        .find_map(|name| env::var(name).ok().filter(|value| !value.is_empty()));
    let editor = editor.unwrap_or_else(|| "vi".to_owned());
    let name = editor
        .split_whitespace()
        .next()
        .and_then(|program| program.rsplit('/').next())
        .unwrap_or_default();
    let takes_line = [
        "vi",
        "vim",
        "nvim",
        "nano",
        "emacs",
        "emacsclient",
        "hx",
        "kak",
        "micro",
    ]
    .contains(&name);
    // The variable may hold arguments, so a shell reads it. The path stays an argument, and is never read as code.
    let mut command = Command::new("sh");
    command
        .arg("-c")
        .arg(format!("{editor} \"$@\""))
        .arg("sh")
        .args(takes_line.then(|| format!("+{line}")));
    let status = command
        .arg(std::path::absolute(path)?)
        .stdin(fs::File::open("/dev/tty")?)
        .status()?;
    ensure!(status.success(), "the editor `{editor}` failed: {status}");
    Ok(())
}
