//! The cases with native results, and the upstream tests.

use super::{MODES, declined, faults_at_end, region_tree, rewrite, run, steps_of, undefs_passed};
use crate::common::{assert_sound, corpus, corpus_files, read, result, text_at, trace};
use irstep::ir::End;
use irstep::timeline::Trace;
use std::collections::HashMap;

/// The option for a mode as the corpus names it.
fn option(mode: &str) -> Option<&'static str> {
    [("final", "peel"), ("classes", "classes"), ("undef", "keep")]
        .iter()
        .find(|pair| pair.0 == mode)
        .map(|pair| pair.1)
}

fn case(name: &str) -> String {
    read(corpus(&format!("sil/sese/{name}.sil")))
}

#[test]
#[ignore = "needs the corpus"]
fn every_mode_gives_the_native_results() {
    let tables = corpus_files("sil/sese", ".results.tsv");
    assert_eq!(tables.len(), 27);
    for table in tables {
        let name = table
            .file_name()
            .unwrap()
            .to_str()
            .unwrap()
            .replace(".results.tsv", "");
        let mut programs = vec![trace(&case(&name), "none")];
        for mode in MODES {
            let mut rewritten = rewrite(&case(&name), mode);
            assert_sound(&mut rewritten);
            programs.push(trace(&result(&mut rewritten), "none"));
            assert_eq!(faults_at_end(&rewritten), [""; 0], "{name} {mode}");
            programs.push(rewritten);
        }
        for row in read(&table).lines().skip(1) {
            let mut args: Vec<&str> = row.split('\t').collect();
            let expected = args.pop().unwrap();
            for program in &programs {
                match run(program, &args) {
                    End::Trap(_) => assert_eq!("trap", expected, "{name} {row}"),
                    end => assert_eq!(end, End::Value(expected.into()), "{name} {row}"),
                }
            }
        }
    }
}

/// The values in a block's header or a `br`.
fn values(line: &str) -> Vec<&str> {
    line.split(['(', ' ', ','])
        .filter(|word| word.starts_with('%') || *word == "undef")
        .collect()
}

fn line_starting<'a>(text: &'a str, start: &str) -> &'a str {
    text.lines()
        .find(|line| line.starts_with(start))
        .unwrap_or_else(|| panic!("no {start} in {text}"))
}

fn label_at(trace: &Trace, step: usize) -> String {
    trace
        .ir()
        .str(trace.journal().steps()[step - 1].label)
        .to_owned()
}

#[test]
#[ignore = "needs the corpus"]
fn the_figures_agree_with_the_model() {
    let (mut rows, mut differences) = (0, Vec::new());
    for row in read(corpus("sil/sese/derived.tsv")).lines().skip(1) {
        let fields: Vec<&str> = row.split('\t').collect();
        let Some(mode) = option(fields[1]) else {
            continue;
        };
        let mut trace = rewrite(&case(fields[0]), mode);
        let mut sizes = Vec::new();
        for step in steps_of(&trace, "wire-header") {
            let start = format!("{}(", label_at(&trace, step));
            sizes.push(values(line_starting(&text_at(&mut trace, step), &start)).len());
        }
        sizes.sort();
        let sizes: Vec<String> = sizes.iter().map(usize::to_string).collect();
        let [undefs, peeled] = ["leave-undef", "peel"].map(|rule| steps_of(&trace, rule).len());
        // Where the model leaves an `undef` in the end, the pass makes a placeholder.
        let left = undefs_passed(&result(&mut trace)) + steps_of(&trace, "placeholder").len();
        let found = match declined(&trace)
            .into_iter()
            .find(|&rule| rule == "irreducible")
        {
            Some(reason) => format!("{reason}\t-\t-\t-\t-"),
            None if sizes.is_empty() => format!("canonical\t-\t{undefs}\t{peeled}\t{left}"),
            None => format!("rewritten\t{}\t{undefs}\t{peeled}\t{left}", sizes.join(",")),
        };
        rows += 1;
        // The model stops at a stack cell that escapes.
        if fields[2] == "address-escapes" {
            assert!(found.starts_with("rewritten"), "{row}, but {found}");
            continue;
        }
        differences
            .extend((found != fields[2..].join("\t")).then(|| format!("{row}, but {found}")));
    }
    assert_eq!((rows, differences), (129, vec![]));
}

/// What the names in capitals stand for.
type Bindings = HashMap<String, String>;

fn fits(pattern: &str, word: &str, bindings: &mut Bindings) -> bool {
    match pattern {
        "_" => true,
        _ if pattern.starts_with(char::is_uppercase) && pattern == pattern.to_uppercase() => {
            bindings.entry(pattern.into()).or_insert(word.into()) == word
        }
        _ => pattern == word,
    }
}

/// With `is_exact`, the indentation and the closing brackets count too.
fn line_fits(pattern: &str, line: &str, is_exact: bool, bindings: &mut Bindings) -> bool {
    let words = |line: &str| -> Vec<String> {
        let line = if is_exact {
            line
        } else {
            line.trim_start().trim_end_matches([']', '}', '>'])
        };
        let spaced = [",", "]", "}", ">"]
            .iter()
            .fold(line.to_owned(), |line, mark| {
                line.replace(mark, &format!(" {mark}"))
            });
        spaced.split(' ').map(str::to_owned).collect()
    };
    let (pattern, line) = (words(pattern), words(line));
    pattern.len() == line.len()
        && pattern
            .iter()
            .zip(&line)
            .all(|(pattern, word)| fits(pattern, word, bindings))
}

/// What each `br` to a block passes, by the label of its own block. Flags and indices are given as constants.
fn passed_to(text: &str, target: &str) -> Vec<(String, Vec<String>)> {
    let constant = |value: &str| {
        let literal = text
            .lines()
            .find_map(|line| line.strip_prefix(&format!("  {value} = integer_literal $Builtin.")));
        match literal.and_then(|literal| literal.split_once(", ")) {
            Some(("Int1", bit)) => (bit != "0").to_string(),
            Some((_, number)) => number.to_owned(),
            None => value.to_owned(),
        }
    };
    let (mut label, mut found) = ("", Vec::new());
    for line in text.lines() {
        if line.starts_with("bb") {
            label = line.split(['(', ':']).next().unwrap();
        } else if line.starts_with(&format!("  br {target}(")) {
            let mut passed: Vec<String> = values(line).into_iter().map(str::to_owned).collect();
            passed
                .iter_mut()
                .rev()
                .take(2)
                .for_each(|value| *value = constant(value));
            found.push((label.to_owned(), passed));
        }
    }
    found
}

fn check_arguments(
    text: &str,
    tree: &[String],
    key: &str,
    words: &[&str],
    bindings: &mut Bindings,
) {
    let loops = tree
        .iter()
        .filter_map(|line| line.trim_start().strip_prefix("<while Preheader: "));
    let loops = loops
        .map(|line| line.split([',', ' ']).collect::<Vec<_>>())
        .map(|words| (words[0], words[3]));
    let (named, words) = match (key, bindings.get(words[0])) {
        ("latch-args", block) => (block.cloned(), &words[1..]),
        (_, Some(header)) => (Some(header.clone()), &words[1..]),
        (_, None) => (None, words),
    };
    let mut loops = loops.filter(|(_, header)| {
        key == "latch-args" || named.as_ref().is_none_or(|named| named == header)
    });
    let (preheader, header) = loops.next().unwrap();
    let parameters = values(line_starting(text, &format!("{header}(")));
    let (entry, back): (Vec<_>, Vec<_>) = passed_to(text, header)
        .into_iter()
        .partition(|edge| edge.0 == preheader);
    let edges = match key {
        "header-args" => return assert_eq!(parameters.len().to_string(), words[0]),
        "preheader-args" => entry,
        _ => passed_to(text, &back[0].0)
            .into_iter()
            .filter(|edge| named.as_ref().is_none_or(|named| *named == edge.0))
            .collect(),
    };
    let is_wanted = |(_, passed): &(String, Vec<String>)| {
        let mut pairs = words.iter().zip(passed).zip(&parameters);
        let mut fit = |word: &str, value: &str, own: &str| {
            fits(if word == "carried" { own } else { word }, value, bindings)
        };
        words.len() == passed.len() && pairs.all(|((word, value), own)| fit(word, value, own))
    };
    assert!(edges.iter().any(is_wanted), "{key} {words:?} in {text}");
}

#[test]
#[ignore = "needs the corpus"]
fn the_upstream_tests_get_their_trees_and_arguments() {
    let files = corpus_files("sil/sese", ".expected.txt");
    assert_eq!(files.len(), 16);
    for file in files {
        let name = file
            .file_name()
            .unwrap()
            .to_str()
            .unwrap()
            .replace(".expected.txt", "");
        for section in read(&file).split("mode: ").skip(1) {
            let mut trace = rewrite(
                &case(&name),
                option(section.lines().next().unwrap()).unwrap(),
            );
            assert_sound(&mut trace);
            let (text, tree) = (result(&mut trace), region_tree(&trace));
            assert_eq!(faults_at_end(&trace), [""; 0], "{name}");

            let wanted: Vec<&str> = section
                .lines()
                .filter_map(|line| line.strip_prefix("  "))
                .collect();
            let (is_exact, mut bindings, mut lines) = (
                section.contains("match: exact"),
                Bindings::new(),
                tree.iter(),
            );
            let has_all = wanted
                .iter()
                .all(|pattern| lines.any(|line| line_fits(pattern, line, is_exact, &mut bindings)));
            assert!(
                has_all && (!is_exact || wanted.len() == tree.len()),
                "{name}:\n{}",
                tree.join("\n")
            );

            for (key, rest) in section.lines().filter_map(|line| line.split_once(": ")) {
                match key {
                    "peeled" => assert_eq!(steps_of(&trace, "peel").len(), 1, "{name}"),
                    "preheader-undefs" => {
                        assert_eq!(undefs_passed(&text).to_string(), rest, "{name}")
                    }
                    "header-args" | "preheader-args" | "latch-args" => {
                        check_arguments(
                            &text,
                            &tree,
                            key,
                            &rest.split(' ').collect::<Vec<_>>(),
                            &mut bindings,
                        );
                    }
                    _ => {}
                }
            }
        }
    }
}
