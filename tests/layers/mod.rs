//! Each folder of `src/` uses only those before it.

use std::path::{Path, PathBuf};

const ORDER: [&str; 14] = [
    "text",
    "ir",
    "graph",
    "timeline",
    "dialects",
    "diff",
    "logs",
    "compilers",
    "view",
    "analysis",
    "report",
    "session",
    "tui",
    "cli",
];

fn sources(folder: &Path) -> Vec<PathBuf> {
    let paths = folder
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let paths = paths.filter(|path| path.file_stem().unwrap() != "tests");
    paths
        .flat_map(|path| {
            if path.is_dir() {
                sources(&path)
            } else {
                vec![path]
            }
        })
        .collect()
}

/// The folders that some code names. Tests may use any, and comments may point anywhere.
fn used(code: &str) -> Vec<&'static str> {
    let tests = ["\n#[cfg(test)]\nmod tests {", "\n#[test]"].map(|start| code.find(start));
    let code = &code[..tests.into_iter().flatten().min().unwrap_or(code.len())];
    let lines = code
        .lines()
        .filter(|line| !line.trim_start().starts_with("//"));
    let code: String = lines.collect();
    let paths = code
        .split("crate::")
        .skip(1)
        .flat_map(|rest| match rest.strip_prefix('{') {
            Some(group) => group.split(';').next().unwrap().split(',').collect(),
            None => vec![rest],
        });
    let first_word = |path: &str| {
        path.trim()
            .split(|c: char| !c.is_alphabetic())
            .next()
            .unwrap()
            .to_owned()
    };
    paths
        .filter_map(|path| ORDER.into_iter().find(|&folder| folder == first_word(path)))
        .collect()
}

#[test]
fn each_folder_uses_only_those_before_it() {
    assert_eq!(
        used("use crate::{cli, ir::Store};\nlet x = crate::tui::f();"),
        ["cli", "ir", "tui"]
    );
    let mut faults = Vec::new();
    for folder in Path::new("src")
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path())
    {
        if !folder.is_dir() {
            continue;
        }
        let rank = ORDER.iter().position(|&name| folder.ends_with(name));
        let later =
            &ORDER[rank.unwrap_or_else(|| panic!("{folder:?} has no place in the order")) + 1..];
        for file in sources(&folder)
            .iter()
            .filter(|file| file.extension().unwrap() == "rs")
        {
            let wrong = used(&crate::common::read(file))
                .into_iter()
                .filter(|name| later.contains(name));
            faults.extend(wrong.map(|name| format!("{} uses {name}", file.display())));
        }
    }
    assert_eq!(faults, [""; 0]);
}
