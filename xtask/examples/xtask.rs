//! Generates each parser in `grammars/` from its `grammar.js`. With `--check`, only compares.

use anyhow::{Context, Result, ensure};
use std::{env, fs, path::Path};
use tree_sitter_generate::{
    OptLevel, PARSER_HEADER, generate_parser_for_grammar, load_grammar_file,
};

fn main() -> Result<()> {
    let check = env::args().any(|argument| argument == "--check");
    for entry in fs::read_dir("grammars").context("run this from the repository's root")? {
        let folder = entry?.path();
        let grammar = folder.join("grammar.js");
        if !grammar.exists() {
            continue;
        }
        let json = load_grammar_file(&grammar.canonicalize()?, Some("native"))?;
        let (_, parser) = generate_parser_for_grammar(
            &json,
            Some((0, 1, 0)),
            OptLevel::default(),
            &mut Vec::new(),
        )?;
        update(&folder.join("src/parser.c"), &parser, check)?;
        update(
            &folder.join("src/tree_sitter/parser.h"),
            PARSER_HEADER,
            check,
        )?;
    }
    Ok(())
}

fn update(path: &Path, text: &str, check: bool) -> Result<()> {
    if fs::read_to_string(path).is_ok_and(|old| old == text) {
        return Ok(());
    }
    ensure!(
        !check,
        "{} is out of date: run `cargo xtask`",
        path.display()
    );
    fs::create_dir_all(path.parent().context("a generated file has a folder")?)?;
    Ok(fs::write(path, text)?)
}
