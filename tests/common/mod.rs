//! What the integration tests share.

#[path = "../../src/testing.rs"]
mod testing;

pub use testing::*;

use std::io::Write;
use std::process::{Command, Stdio};

pub struct Output {
    pub code: i32,
    pub out: String,
    pub err: String,
}

/// Runs the real binary in the repository's root.
pub fn irstep(args: &[&str], stdin: impl AsRef<[u8]>) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_irstep"));
    command.args(args).current_dir(env!("CARGO_MANIFEST_DIR"));
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let (mut pipe, bytes) = (child.stdin.take().unwrap(), stdin.as_ref().to_vec());
    std::thread::spawn(move || pipe.write_all(&bytes));
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Output {
        code: output.status.code().unwrap(),
        out: text(output.stdout),
        err: text(output.stderr),
    }
}

/// The exit code of `irstep diff` on two texts.
pub fn diff_code(old: &str, new: &str) -> i32 {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, old).unwrap();
    irstep(&["diff", file.path().to_str().unwrap(), "-"], new).code
}

/// Each of a dialect's named searches, with the number of its hits in a program.
pub fn search_hits(dialect: &dyn irstep::ir::Dialect, ir: &irstep::ir::Store) -> String {
    let hits = dialect.searches().iter().map(|search| {
        let found = ir
            .subtree(ir.root())
            .filter(|&node| (search.is_hit)(ir, node));
        format!("{} {}", search.name, found.count())
    });
    Vec::from_iter(hits).join(", ")
}
