//! `diff` sees every change but a renaming.

use crate::common::diff_code;
use fastrand::Rng;
use irstep::dialects::flambda::{FAMILY, Flambda};
use irstep::ir::Dialect;

/// Edits that each change what a program means, or what the compiler may do with it.
const EDITS: [(&str, &str); 17] = [
    ("Const(", "Const(1"),
    ("field ", "field 1"),
    ("field_imm ", "field_mut "),
    ("makeblock ", "makeblock 1"),
    ("makelocalblock", "makeblock"),
    ("(+<", "(-<"),
    ("(*<", "(+<"),
    ("(tag ", "(tag 1"),
    (".(", ".(1"),
    ("[[int]]", "[[float]]"),
    ("[->L]", ""),
    ("Alloc_local", "Alloc_heap"),
    ("(exclave", "(region"),
    ("applytail", "apply"),
    ("(apply<", "(apply<never><"),
    ("#\"", "#\"x"),
    ("(= Field ", "(= Field 1"),
];

/// Where each `/STAMP` is.
fn stamps(text: &str) -> Vec<std::ops::Range<usize>> {
    let digits = |at: usize| {
        text[at + 1..]
            .bytes()
            .take_while(u8::is_ascii_digit)
            .count()
    };
    let slashes = text.match_indices('/').filter(|&(at, _)| digits(at) > 0);
    slashes.map(|(at, _)| at..at + 1 + digits(at)).collect()
}

/// An edit from the table, or one operand in place of the one before it.
fn mutants(text: &str, rng: &mut Rng) -> Vec<String> {
    let mut mutants = Vec::new();
    for (old, new) in EDITS {
        if let Some((at, _)) = rng.choice(text.match_indices(old).collect::<Vec<_>>()) {
            mutants.push([&text[..at], new, &text[at + old.len()..]].concat());
        }
    }
    let mut pairs: Vec<_> = text
        .match_indices("> ")
        .filter_map(|(at, _)| {
            let (left, right) = text[at + 2..].split_once(')')?.0.split_once(' ')?;
            let is_variable = |word: &str| stamps(word).len() == 1 && !word.contains([' ', '(']);
            (is_variable(left) && is_variable(right) && left != right).then_some((
                at + 2,
                left,
                right,
            ))
        })
        .collect();
    rng.shuffle(&mut pairs);
    for &(at, left, right) in pairs.iter().take(3) {
        mutants.push([&text[..at], right, &text[at + left.len()..]].concat());
    }
    mutants
}

#[test]
fn a_mutant_differs() {
    let (mut rng, mut tried) = (Rng::with_seed(1), 0);
    for example in FAMILY.examples {
        let text = &example.text[Flambda.recognise(example.text).unwrap()..];
        for mutant in mutants(text, &mut rng) {
            assert_eq!(diff_code(text, &mutant), 1, "{}:\n{mutant}", example.name);
            tried += 1;
        }
    }
    assert!(tried > 50, "{tried}");
}

#[test]
fn a_renaming_is_the_same() {
    for example in FAMILY.examples {
        let text = example.text;
        let mut restamped = text.to_owned();
        for stamp in stamps(text).into_iter().rev() {
            restamped.insert_str(stamp.start + 1, "77");
        }
        let renamed = restamped.replace("/77", "_new/77");
        let relocated = text
            .replace(".ml:", ".ml:1")
            .replace("id=", "id=X")
            .replace("origin=", "origin=X");
        let symbols = text.replace("__", "__new_");
        for same in [restamped, renamed, relocated, symbols] {
            assert_eq!(diff_code(text, &same), 0, "{}:\n{same}", example.name);
        }
    }
}
