//! The verifier, with the real compiler as the judge.

use super::swiftc::{compile, sil_opt};
use super::{faults, parse, sil};
use irstep::ir::Stage;
use std::ops::Range;

/// The first text becomes the second, on a line that has it.
const REPLACEMENTS: [(&str, &str); 12] = [
    ("[take] ", "[copy] "),
    ("[copy] ", "[take] "),
    ("[take] ", ""),
    ("[init] ", "[assign] "),
    ("[init] ", "[trivial] "),
    ("to [init] ", "to "),
    ("[trivial] ", "[copy] "),
    ("copy_addr %", "copy_addr [take] %"),
    ("copy_value", "move_value"),
    ("end_borrow", "destroy_value"),
    (": @owned $", ": @guaranteed $"),
    (": @guaranteed $", ": @owned $"),
];
const CLEAN_UPS: [&str; 6] = [
    "  destroy_",
    "  end_",
    "  dealloc_",
    "  store",
    "  copy_addr",
    "  abort_",
];

/// Where a line names values.
fn values(line: &str) -> Vec<Range<usize>> {
    let end = |start: usize| {
        start
            + 1
            + line[start + 1..]
                .bytes()
                .take_while(u8::is_ascii_digit)
                .count()
    };
    line.match_indices('%')
        .map(|(start, _)| start..end(start))
        .collect()
}

/// Makes one mistake of the sort that a pass makes, and gives its line. It gives none if the draw finds no place.
fn mutate(lines: &mut Vec<String>, random: &mut fastrand::Rng) -> Option<usize> {
    let (kind, (from, to)) = (random.u8(..8), random.choice(REPLACEMENTS)?);
    let fits = |line: &str| match kind {
        0..3 => CLEAN_UPS.iter().any(|start| line.starts_with(start)),
        3 | 4 => line.starts_with([' ', 'b']) && line.contains(from),
        5 => line.contains("apply") && line.contains("(%"),
        _ => line.starts_with("  ") && values(line).len() > usize::from(line.contains(" = ")),
    };
    let at = random.choice(Vec::from_iter(
        (0..lines.len()).filter(|&at| fits(&lines[at])),
    ))?;
    match kind {
        0 => _ = lines.remove(at),
        1 => lines.insert(at, lines[at].clone()),
        2 if lines[at - 1].starts_with("  ") => lines.swap(at - 1, at),
        2 => return None,
        3 | 4 => lines[at] = lines[at].replacen(from, to, 1),
        5 => {
            let argument = values(&lines[at]).pop()?;
            let comma = if lines[at][..argument.start].ends_with(", ") {
                2
            } else {
                0
            };
            lines[at].replace_range(argument.start - comma..argument.end, "");
        }
        _ => {
            let earlier = &lines[at - random.usize(1..4)];
            let (other, operand) = (
                earlier[random.choice(values(earlier))?].to_owned(),
                values(&lines[at]).pop()?,
            );
            lines[at].replace_range(operand, &other);
        }
    }
    Some(at)
}

#[test]
#[ignore = "needs swiftc and sil-opt"]
fn the_verifier_rejects_the_mutants_that_sil_opt_rejects_and_no_others() {
    let (mut random, mut missed, mut verdicts) = (fastrand::Rng::with_seed(19), Vec::new(), [0; 2]);
    for form in ["-disable-sil-opaque-values", "-enable-sil-opaque-values"] {
        let flags = Vec::from_iter(form.starts_with("-enable").then_some(form));
        let [text, _] = compile("everyday", &format!("-emit-silgen {form}"));
        let code = text
            .lines()
            .filter(|line| !line.trim_start().starts_with("//"));
        let original: Vec<String> = code
            .map(|line| line.split(" // ").next().unwrap().to_owned())
            .collect();
        assert!(sil_opt(&original.join("\n"), &flags).is_some());
        for _ in 0..75 {
            let mut lines = original.clone();
            let Some(at) = mutate(&mut lines, &mut random) else {
                continue;
            };
            let (mutant, change) = (
                lines.join("\n"),
                format!("{} => {}", original[at], lines[at]),
            );
            // What the reader refuses says nothing of the verifier.
            let Ok(ir) = sil().parse(&mutant) else {
                continue;
            };
            let (errors, is_valid) = (
                faults(&ir, Stage::Input),
                sil_opt(&mutant, &flags).is_some(),
            );
            verdicts[usize::from(is_valid)] += 1;
            if is_valid {
                // The compiler's verifier overlooks what stays open on a back edge.
                let is_overlooked = |error: &String| {
                    error.starts_with("the access") || error.starts_with("the slot")
                };
                assert!(errors.iter().all(is_overlooked), "{change}: {errors:?}");
            } else if errors.is_empty() {
                missed.push(change);
            }
        }
    }
    let [rejected, accepted] = verdicts;
    println!("sil-opt rejects {rejected} and accepts {accepted}; missed: {missed:#?}");
    assert!(rejected > 100 && accepted > 5 && 20 * missed.len() <= rejected);
}

/// This is the module that has most of the standard library's code, optimised and still in ownership form.
#[test]
#[ignore = "needs swiftc"]
fn optimised_code_in_ownership_form_is_valid() {
    let flags = "-emit-sil -O -enable-ossa-modules -sil-stop-optzns-before-lowering-ownership";
    let [text, _] = compile("everyday", flags);
    assert!(text.matches("[ossa]").count() > 300);
    assert_eq!(faults(&parse(&text), Stage::Input), [""; 0]);
}
