//! The program that cargo runs in place of rustc. It writes down the commands for the user's own crates.

use crate::compilers::process::read_lossy;
use crate::compilers::{Invocation, Scratch};
use anyhow::{Context, Result};
use std::fs;

/// Each record is the directory, the number of words, the words and the environment, all ended by zero bytes. A
/// library's files are named as when it is compiled as a unit, since its code will be inlined into other units.
const SCRIPT: &str = r#"#!/bin/sh
case "$CARGO_PRIMARY_PACKAGE:$CARGO_CRATE_NAME" in
  1:build_script_*) ;;
  1:?*)
    { printf '%s\0' "$PWD" "$#" "$@"; env -0; } > "${0%/*}/$$.rustc"
    case " $* " in *" --crate-type bin "* | *" --test "*) exit 0 ;; esac
    [ -e "${0%/*}/needs-libraries" ] || exit 0
    if "$1" --help -v | grep -q remap-path-scope; then
      exec "$@" --remap-path-scope=debuginfo "--remap-path-prefix==$(pwd -P)" "--remap-path-prefix=$(pwd -P)=."
    fi ;;
esac
exec "$@"
"#;

/// Variables that belong to that one run of cargo, or to its shell.
#[rustfmt::skip]
const TRANSIENT: &[&str] = &[
    "CARGO_MAKEFLAGS", "MAKEFLAGS", "MFLAGS", "RUSTC_WRAPPER", "RUSTC_BOOTSTRAP", "RUST_RECURSION_COUNT", "TMPDIR", "PWD",
    "OLDPWD", "SHLVL", "_",
];

/// Writes the wrapper, and gives its path. It compiles none of the user's crates, except the libraries that others need.
pub(super) fn install(scratch: &Scratch, needs_libraries: bool) -> Result<String> {
    if needs_libraries {
        fs::write(scratch.file("needs-libraries"), "")?;
    }
    // A child that another thread forks would inherit a file that is open for writing, and then it could not be run.
    let _no_child_starts = crate::compilers::process::live();
    let path = scratch.file("wrapper");
    fs::write(&path, SCRIPT)?;
    fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
    Ok(path)
}

/// The commands that the wrapper has written down.
pub(super) fn recorded(scratch: &Scratch) -> Result<Vec<Invocation>> {
    let mut commands = Vec::new();
    for file in fs::read_dir(scratch.path())? {
        let path = file?.path();
        if path
            .extension()
            .is_some_and(|extension| extension == "rustc")
        {
            commands.push(command(&read_lossy(path)?).context("cannot read how cargo runs rustc")?);
        }
    }
    Ok(commands)
}

fn command(record: &str) -> Option<Invocation> {
    let mut fields = record.split('\0');
    let (directory, count) = (fields.next()?, fields.next()?.parse::<usize>().ok()?);
    let mut command = Invocation::new(fields.next()?).and(fields.by_ref().take(count - 1));
    command.directory = Some(directory.into());
    for (name, value) in fields.filter_map(|variable| variable.split_once('=')) {
        let is_inherited = std::env::var_os(name).is_some_and(|own| own.to_string_lossy() == value);
        if !is_inherited && !TRANSIENT.contains(&name) {
            command = command.env(name, value);
        }
    }
    Some(command)
}
