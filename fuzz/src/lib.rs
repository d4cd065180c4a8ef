//! What the fuzz targets share.

pub mod exercise;
pub mod findings;

use fastrand::Rng;
use std::ops::Range;

/// Defines a target that gives its text to a function.
#[macro_export]
macro_rules! target {
    ($exercise:expr) => {
        libfuzzer_sys::fuzz_target!(
            init: $crate::findings::listen(),
            |bytes: &[u8]| -> libfuzzer_sys::Corpus {
                $crate::findings::try_input(env!("CARGO_CRATE_NAME"), $exercise, bytes)
            }
        );
        libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, room: usize, seed: u32| {
            $crate::mutate(data, size, room, seed)
        });
    };
}

/// Drawing costs far more than the rest, so only one input in eight is drawn.
pub fn is_drawn(text: &str) -> bool {
    text.len().is_multiple_of(8)
}

/// Takes a program through the passes.
pub fn program(dialects: &[&str], text: &str) {
    exercise::program(dialects, text);
    if is_drawn(text) {
        exercise::debug(dialects, text);
    }
}

/// Mostly puts a word, a line or a bracketed form in place of a like one, since changed bytes rarely get past a parser.
pub fn mutate(data: &mut [u8], size: usize, room: usize, seed: u32) -> usize {
    let mut random = Rng::with_seed(seed.into());
    let text = &data[..size];
    let parts = match random.u8(..8) {
        0..3 => words(text),
        3..5 => runs(text, |byte| byte != b'\n'),
        5..7 => forms(text),
        _ => Vec::new(),
    };
    let Some(old) = random.choice(&parts) else {
        return libfuzzer_sys::fuzzer_mutate(data, size, room);
    };
    let class = |part: &Range<usize>| {
        (
            text[part.start].is_ascii_alphabetic(),
            text[part.start].is_ascii_digit(),
        )
    };
    let alike: Vec<_> = parts
        .iter()
        .filter(|part| class(part) == class(old))
        .collect();
    let new = &text[alike[random.usize(..alike.len())].clone()];
    let middle = match random.u8(..6) {
        0 => Vec::new(),
        1 => [new, &text[old.start.saturating_sub(1)..old.end]].concat(),
        _ => new.to_vec(),
    };
    let result = [&text[..old.start], &middle, &text[old.end..]].concat();
    let size = result.len().min(room);
    data[..size].copy_from_slice(&result[..size]);
    size
}

fn words(text: &[u8]) -> Vec<Range<usize>> {
    runs(text, |byte| {
        byte.is_ascii_alphanumeric() || b"_/%$*".contains(&byte)
    })
}

fn runs(text: &[u8], belongs: impl Fn(u8) -> bool) -> Vec<Range<usize>> {
    let runs = text
        .split(|&byte| !belongs(byte))
        .filter(|run| !run.is_empty());
    let start = |run: &[u8]| run.as_ptr() as usize - text.as_ptr() as usize;
    runs.map(|run| start(run)..start(run) + run.len()).collect()
}

fn forms(text: &[u8]) -> Vec<Range<usize>> {
    let (mut open, mut forms) = (Vec::new(), Vec::new());
    for (at, byte) in text.iter().enumerate() {
        match byte {
            b'(' | b'[' | b'{' => open.push(at),
            b')' | b']' | b'}' => forms.extend(open.pop().map(|start| start..at + 1)),
            _ => {}
        }
    }
    forms
}
