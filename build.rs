//! Compiles the committed parser of each grammar in `grammars/`.

use std::{fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=grammars");
    for entry in fs::read_dir("grammars")? {
        let entry = entry?;
        let source = entry.path().join("src");
        if !source.is_dir() {
            continue;
        }
        let files = ["parser.c", "scanner.c"].map(|file| source.join(file));
        cc::Build::new()
            .files(files.iter().filter(|file| file.exists()))
            .include(&source)
            .opt_level(2)
            .warnings(false)
            .compile(&format!("tree-sitter-{}", entry.file_name().display()));
    }
    Ok(())
}
