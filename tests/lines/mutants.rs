//! Seeded mutants, with the real tools as judges: what they print differently differs, and no renaming does.

use super::differ;
use super::tools::{C, CPP, MLIR, RUST, accepted, output};
use std::ops::Range;

/// The words of the code, with their sigils. Comments and strings have none.
fn words(text: &str, comment: &str) -> Vec<Range<usize>> {
    let is_word = |c: char| c.is_alphanumeric() || "%!#@^$_.-".contains(c);
    let (mut words, mut at) = (Vec::new(), 0);
    while let Some(first) = text[at..].chars().next() {
        let rest = &text[at..];
        let length = match first {
            _ if rest.starts_with(comment) => rest.find('\n').unwrap_or(rest.len()),
            '"' => rest[1..]
                .find(['"', '\n'])
                .map_or(rest.len(), |length| length + 2),
            _ if is_word(first) => {
                let length = rest.find(|c| !is_word(c)).unwrap_or(rest.len());
                words.push(at..at + length);
                length
            }
            _ => first.len_utf8(),
        };
        at += length;
    }
    words
}

/// Replaces a word by one of its kind, deletes a word or a line, or swaps two lines.
fn mutant(text: &str, words: &[Range<usize>], random: &mut fastrand::Rng) -> String {
    let word = random.choice(words).unwrap().clone();
    let shape = |word: &Range<usize>| {
        let class = |c: char| if c.is_ascii_digit() { '0' } else { c };
        Vec::from_iter(
            text[word.clone()]
                .chars()
                .take(2)
                .map(class)
                .enumerate()
                .filter(|&(at, c)| at == 0 || c == '0'),
        )
    };
    let (mut lines, mut mutant) = (Vec::from_iter(text.lines()), text.to_owned());
    let line = text[..word.start]
        .matches('\n')
        .count()
        .min(lines.len() - 2);
    match random.u8(..8) {
        0 => drop(lines.remove(line)),
        1 => lines.swap(line, line + 1),
        choice => {
            let others = Vec::from_iter(words.iter().filter(|other| {
                shape(other) == shape(&word) && text[(*other).clone()] != text[word.clone()]
            }));
            let other = random.choice(others).filter(|_| choice > 2);
            mutant.replace_range(word, other.map_or("", |other| &text[other.clone()]));
            return mutant;
        }
    }
    lines.join("\n") + "\n"
}

/// Tries mutants until the tool has printed `wanted` of them differently.
fn assert_mutants_differ(
    tool: &str,
    text: &str,
    comment: &str,
    mut words: Vec<Range<usize>>,
    wanted: usize,
) {
    let code = |text: &str| {
        Vec::from_iter(
            text.lines()
                .map(|line| line.split(comment).next().unwrap().trim().to_owned()),
        )
    };
    let (original, mut random) = (code(&output(tool, text)), fastrand::Rng::with_seed(15));
    // Keywords mostly make text that the tool refuses.
    words
        .retain(|word| !text[word.clone()].starts_with(char::is_alphabetic) || word.start % 4 == 0);
    let mutants = std::iter::repeat_with(|| mutant(text, &words, &mut random)).take(40 * wanted);
    let different = mutants
        .filter(|mutant| accepted(tool, mutant).is_some_and(|[out, _]| code(&out) != original));
    let mut count = 0;
    for mutant in different.take(wanted) {
        let change = text
            .lines()
            .zip(mutant.lines())
            .find(|(old, new)| old != new);
        assert!(differ(text, &mutant), "{change:?}");
        count += 1;
    }
    assert_eq!(count, wanted);
}

/// A text in which each word that `rename` picks is spelled differently.
fn renamed(text: &str, comment: &str, rename: impl Fn(&str, &str) -> Option<String>) -> String {
    let mut renamed = text.to_owned();
    for word in words(text, comment).into_iter().rev() {
        if let Some(name) = rename(&text[word.clone()], &text[word.end..]) {
            renamed.replace_range(word, &name);
        }
    }
    assert_ne!(renamed, text);
    renamed
}

#[test]
#[ignore = "needs clang and opt"]
fn llvm_ir() {
    for (language, source) in [("c", C), ("c++", CPP)] {
        let clang = format!("clang-22 -x {language} -O2 -S -emit-llvm -o - -");
        let text = output(&clang, source);
        // `!srcloc` is a location.
        let lines = text
            .lines()
            .map(|line| line.split(", !srcloc").next().unwrap());
        let code = Vec::from_iter(lines).join("\n");
        assert_mutants_differ("opt-22 -S", &code, ";", words(&code, ";"), 50);
        assert!(!differ(
            &text,
            &output(&format!("{clang} -fno-discard-value-names"), source)
        ));

        let [text, shifted] =
            ["", "\n\n"].map(|above| output(&format!("{clang} -g"), &format!("{above}{source}")));
        let shifted = renamed(&shifted, ";", |word, _| {
            let number = word
                .strip_prefix(['!', '#'])
                .and_then(|number| number.parse::<u32>().ok());
            let numbered = number.map(|number| format!("{}{}", &word[..1], 5000 - number));
            numbered.or_else(|| Some(format!("%other.{}", word.strip_prefix("%struct.")?)))
        });
        assert!(!differ(&text, &shifted));
    }
}

#[test]
#[ignore = "needs clang and llc"]
fn machine_ir() {
    let module = output(
        "clang-22 -x c --target=x86_64 -O2 -DPORTABLE -S -emit-llvm -o - -",
        C,
    );
    let text = output(
        "llc-22 -simplify-mir -stop-after=finalize-isel -o -",
        &module,
    );
    let mut machine_words = words(&text, ";");
    // llc numbers registers in the order of their table, so a change to that table only renames them.
    let names_register = |at: usize| {
        text[at..]
            .lines()
            .take(2)
            .any(|line| line.contains("class: "))
    };
    machine_words.retain(|word| {
        word.start > text.find("\n...").unwrap()
            && !names_register(text[..word.start].rfind('\n').unwrap() + 1)
    });
    assert_mutants_differ(
        "llc-22 -x mir -run-pass=none -o -",
        &text,
        ";",
        machine_words,
        50,
    );

    let (module, functions) = text.split_once("\n...").unwrap();
    let functions = renamed(functions, ";", |word, rest| {
        let is_register =
            word.starts_with('%') && word[1..].starts_with(|c: char| c.is_ascii_digit());
        let is_id = word.parse::<u32>().is_ok() && rest.starts_with(", class:");
        (is_register || is_id).then(|| {
            word.replacen(
                |c: char| c.is_ascii_digit(),
                &format!("9{}", &word[usize::from(is_register)..][..1]),
                1,
            )
        })
    });
    assert!(!differ(&text, &format!("{module}\n...{functions}")));
}

#[test]
#[ignore = "needs mlir-opt"]
fn mlir() {
    for form in ["", "-mlir-print-op-generic"] {
        let text = output(&format!("mlir-opt-22 {form}"), MLIR);
        assert_mutants_differ("mlir-opt-22", &text, "//", words(&text, "//"), 12);
        let other = renamed(&text, "//", |word, _| {
            let is_name = word.starts_with(['%', '^']) || word.starts_with("#map");
            is_name.then(|| format!("{}other{}", &word[..1], &word[1..]))
        });
        assert!(!differ(&text, &other));
    }
}

/// rustc reads no MIR, so these are mutants of the source.
#[test]
fn mir() {
    let rustc = "rustc --edition 2021 --crate-type lib --emit mir=- -";
    let (text, mut random) = (output(rustc, RUST), fastrand::Rng::with_seed(15));
    let kinds = [
        &["1", "2", "3", "4", "5", "6", "7"][..],
        &["HITS", "MISS"],
        &["inc", "dec"],
        &["ab", "cd"],
    ];
    let mut count = 0;
    for kind in kinds.iter().cycle().take(16) {
        let (old, new) = (random.choice(*kind).unwrap(), random.choice(*kind).unwrap());
        let at = RUST
            .match_indices(old)
            .filter(|(at, _)| !RUST[..*at].ends_with(['u', '3']))
            .last()
            .unwrap()
            .0;
        let mutant = [&RUST[..at], new, &RUST[at + old.len()..]].concat();
        if let Some([other, _]) = accepted(rustc, &mutant).filter(|[other, _]| *other != text) {
            assert!(differ(&text, &other), "{old} to {new}");
            count += 1;
        }
    }
    assert!(count >= 6);

    let shifted = output(rustc, &format!("\n\n{}", RUST.replace("    ", "  ")));
    let other = ["_", "bb", "alloc"].iter().fold(shifted, |text, prefix| {
        let is_start = |&(at, _): &(usize, &str)| {
            text[at + prefix.len()..].starts_with(|c: char| c.is_ascii_digit())
                && !text[..at].ends_with(|c: char| c.is_ascii_alphanumeric())
        };
        // The first parameter keeps its number, by which a header is known.
        let starts = Vec::from_iter(
            text.match_indices(prefix)
                .filter(is_start)
                .map(|(at, _)| at + prefix.len()),
        );
        starts.into_iter().rev().fold(text.clone(), |mut text, at| {
            if *prefix != "_" || !text[at..].starts_with('1') {
                text.insert(at, '9');
            }
            text
        })
    });
    assert!(!differ(&text, &other));
}
