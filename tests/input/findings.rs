//! The fuzz targets' own checks, on the samples and on the smallest input for each fault that fuzzing found.

use crate::common::irstep;
use crate::{PROGRAMS, TIMELINES, exercise};
use irstep::dialects;

fn exercise(text: &str) {
    exercise::program(&dialects::all().map(|dialect| dialect.name()).collect::<Vec<_>>(), text);
    exercise::timeline(text);
}

#[test]
fn any_line_of_a_sample_may_be_missing() {
    for (_, text) in PROGRAMS.iter().chain(TIMELINES) {
        let lines: Vec<&str> = text.split_inclusive('\n').collect();
        (0..lines.len()).for_each(|gone| exercise(&[&lines[..gone], &lines[gone + 1..]].concat().concat()));
    }
}

#[test]
fn an_unclosed_declaration_does_not_swallow_the_functions_below() {
    let function = "sil @f : $() -> () {\nbb0:\n  unreachable\n}";
    for end in [" // f", "\n}\n"] {
        let text = format!("struct S {{\n{function}{end}");
        exercise(&text);
        assert!(irstep(&["run", "-"], text).err.contains(":1:8: the brackets of this declaration do not match"));
    }
}
