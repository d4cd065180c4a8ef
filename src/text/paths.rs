//! Paths as others may see them. An absolute path often holds the user's name.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

static HERE: LazyLock<Option<PathBuf>> = LazyLock::new(|| std::env::current_dir().ok());

/// A path from the current folder or, if it lies outside that, the file's name alone.
pub fn shorten(path: &str) -> &str {
    shorten_from(HERE.as_deref(), path)
}

fn shorten_from<'a>(here: Option<&Path>, path: &'a str) -> &'a str {
    // From the root, every folder would still be named.
    let here = here.filter(|here| here.parent().is_some());
    let inside = here.and_then(|here| Path::new(path).strip_prefix(here).ok()?.to_str());
    match inside.unwrap_or(path) {
        "" if inside.is_some() => ".",
        short if short.starts_with('/') || short.starts_with("../") => short
            .trim_end_matches('/')
            .rsplit('/')
            .next()
            .unwrap_or(short),
        short => short,
    }
}

/// A path with `~` for the user's home.
pub fn from_home(path: &str) -> Cow<'_, str> {
    let home = std::env::home_dir().filter(|home| home.parent().is_some());
    match home.and_then(|home| Path::new(path).strip_prefix(home).ok()) {
        Some(rest) => format!("~/{}", rest.display()).into(),
        None => path.into(),
    }
}

/// A title, a sentence or a command line in which each path is [shortened](shorten).
pub fn shorten_all(text: &str) -> Cow<'_, str> {
    map_paths(text, |path, _| Some(shorten(path).into()))
}

/// Code in which the path of each location is changed: one that a line number follows, or that
/// debug information names. Other paths may be constants, and stay.
pub fn map_locations<'a>(code: &'a str, change: impl Fn(&str) -> Cow<'_, str>) -> Cow<'a, str> {
    map_paths(code, |path, [before, after]| {
        let number = after.trim_start_matches('"').strip_prefix(':');
        let is_location = number.is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
            || ["filename: \"", "directory: \"", "\"file\":\""]
                .iter()
                .any(|key| before.ends_with(key));
        is_location.then(|| change(path))
    })
}

/// Offers each path that leaves the current folder, with the text on both sides of it.
fn map_paths<'a>(
    text: &'a str,
    change: impl Fn(&'a str, [&'a str; 2]) -> Option<Cow<'a, str>>,
) -> Cow<'a, str> {
    let is_part = |c: char| c.is_alphanumeric() || "/._-+@~".contains(c);
    let (mut changed, mut copied, mut seen) = (String::new(), 0, 0);
    for slash in memchr::memchr_iter(b'/', text.as_bytes()) {
        if slash < seen {
            continue;
        }
        let lead = text[..slash]
            .rsplit(|c| !is_part(c))
            .next()
            .unwrap_or_default();
        seen = text[slash..]
            .find(|c| !is_part(c))
            .map_or(text.len(), |length| slash + length);
        // An option may run into its path, as in `-I/usr/include`.
        let start = if lead == ".." { slash - 2 } else { slash };
        let path = &text[start..seen];
        let is_path = (lead.is_empty() || lead == ".." || lead.starts_with('-'))
            && path.split('/').filter(|part| !part.is_empty()).count() > 1;
        if is_path && let Some(new) = change(path, [&text[..start], &text[seen..]]) {
            changed.extend([&text[copied..start], &new]);
            copied = seen;
        }
    }
    if copied == 0 {
        text.into()
    } else {
        (changed + &text[copied..]).into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_keeps_only_what_lies_in_the_current_folder() {
        let short = |path| shorten_from(Some(Path::new("/home/ada/work")), path);
        let paths = [
            "/home/ada/work/src/x.c",
            "/home/ada/x.c",
            "../../bob/x.c",
            "src/x.c",
            "/home/ada/work",
        ];
        assert_eq!(paths.map(short), ["src/x.c", "x.c", "x.c", "src/x.c", "."]);
        assert_eq!(shorten_from(Some(Path::new("/")), "/home/ada/x.c"), "x.c");
    }

    #[test]
    fn only_paths_change() {
        let line = "clang -I/home/ada/inc /home/ada/x.c: f/86, a / b, 3/4/5 /* c */";
        assert_eq!(
            shorten_all(line),
            "clang -Iinc x.c: f/86, a / b, 3/4/5 /* c */"
        );
        let code = r#"c"/etc/some/file" ; /home/ada/x.c:3:1 loc("/home/ada/y.mlir":2:2)"#;
        let short = map_locations(code, |path| shorten(path).into());
        assert_eq!(short, r#"c"/etc/some/file" ; x.c:3:1 loc("y.mlir":2:2)"#);
    }
}
