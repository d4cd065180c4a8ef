//! Tests in the form that LLVM's `lit` and `FileCheck` run.

/// A step, saved as a test.
pub struct Test {
    /// The file's text.
    pub text: String,
    /// What its name usually ends in, without the dot.
    pub extension: &'static str,
    /// What users should know about it, such as that it could not be cut down.
    pub caveat: Option<String>,
}

/// A test that runs `command` on `input`, and expects the lines of `expected`. `comment` starts a comment.
pub(super) fn text(comment: &str, command: &str, input: &str, expected: &str) -> String {
    let mut text = format!(
        "{comment} RUN: {command} | FileCheck %s\n\n{}\n\n",
        input.trim()
    );
    let mut follows = false;
    for line in expected.lines() {
        // A comment is not part of the code, and names in it differ from one version to the next.
        let code = line
            .split(&format!("  {comment} "))
            .next()
            .unwrap_or(line)
            .trim_end();
        let is_code = !code.is_empty() && !code.starts_with(comment);
        if is_code {
            let next = if follows { "-NEXT" } else { "" };
            let is_pattern = code.contains("[[") || code.contains("{{");
            let literal = if is_pattern { "{LITERAL}" } else { "" };
            let directive = format!("CHECK{next}{literal}:");
            text += &format!("{comment} {directive:<11} {code}\n");
        }
        follows = is_code;
    }
    text
}
