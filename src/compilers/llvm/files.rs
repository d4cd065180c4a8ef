//! Spelling source files so that they cannot be mistaken for each other.
//!
//! LLVM prints a location's file without its directory. rustc gives each crate's files relative to that crate, so a
//! dependency's `src/lib.rs` would pass for the user's.

use super::functions::file_of;
use crate::compilers::is_users_file;
use rustc_hash::FxHashMap;
use std::borrow::Cow;

/// What to write for the files that a module's locations name. The default changes nothing.
#[derive(Clone, Default)]
pub(in crate::compilers) struct Spellings {
    /// The compiler's working directory, with its slash. Files in it are spelled from there.
    directory: String,
    others: FxHashMap<String, String>,
}

impl Spellings {
    pub fn new(directory: &str, module: &str) -> Spellings {
        let mut spellings = Spellings {
            directory: format!("{directory}/"),
            others: FxHashMap::default(),
        };
        let nodes = module
            .lines()
            .filter_map(|line| line.strip_prefix('!')?.split_once(" = "));
        // The standard library's files are known for what they are.
        for (name, path) in nodes
            .filter_map(|(_, node)| file_of(node))
            .filter(|it| is_users_file(&it.0))
        {
            let known = spellings
                .others
                .entry(name.clone())
                .or_insert_with(|| path.clone());
            if *known != path {
                *known = format!("<crate>/{name}");
            }
        }
        spellings
    }

    /// The spelling of one file.
    pub fn file<'a>(&'a self, name: &'a str) -> &'a str {
        let path = self.others.get(name).map_or(name, |path| path);
        path.strip_prefix(&self.directory).unwrap_or(path)
    }

    /// Respells each `FILE:LINE` that follows a semicolon, the `@[` of an inlining stack, or a remark's "at".
    pub fn text<'t>(&self, text: &'t str) -> Cow<'t, str> {
        if self.directory.is_empty() {
            return text.into();
        }
        let (mut respelled, mut done) = (String::new(), 0);
        for colon in memchr::memchr_iter(b':', text.as_bytes()) {
            let has_line = text[colon + 1..].starts_with(|c: char| c.is_ascii_digit());
            let field = text[..colon]
                .rsplit([':', ';', '[', '\n'])
                .next()
                .unwrap_or_default();
            let name = field.rsplit(" at ").next().unwrap_or(field).trim_start();
            if has_line && self.file(name) != name {
                respelled.extend([&text[done..colon - name.len()], self.file(name)]);
                done = colon;
            }
        }
        if done == 0 {
            text.into()
        } else {
            (respelled + &text[done..]).into()
        }
    }
}

#[test]
fn a_dependencys_file_does_not_pass_for_the_users() {
    let module = r#"
!1 = !DIFile(filename: "/my app/src/lib.rs", directory: "")
!2 = !DIFile(filename: "src/lib.rs", directory: "/deps/a")
!3 = !DIFile(filename: "src/map.rs", directory: "/deps/a")
!4 = !DIFile(filename: "src/map.rs", directory: "/deps/b")
"#;
    let line = "ret void ; src/map.rs:1:2 @[ src/lib.rs:3:4 @[ /my app/src/lib.rs:5:6 ] ]";
    let expected =
        "ret void ; <crate>/src/map.rs:1:2 @[ /deps/a/src/lib.rs:3:4 @[ src/lib.rs:5:6 ] ]";
    assert_eq!(Spellings::new("/my app", module).text(line), expected);
}
