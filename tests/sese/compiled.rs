//! Real Swift, rewritten, then verified, compiled and run by the real compiler.

use super::{MODES, declined, faults_at_end, rewrite, steps_of};
use crate::common::{corpus, read, result};
use crate::sil::swiftc::{compile, sil_opt};
use std::fs;
use std::path::Path;
use std::process::Command;

/// The reasons for which a loop keeps its header. `pinned` may also be about a tail, so headers are counted too.
const GIVING_UP: [&str; 7] = [
    "address-escapes",
    "first-assignment",
    "irreducible",
    "no-exit",
    "ownership",
    "terminator",
    "untyped-escapes",
];

/// A module without what the compiler prints but cannot read back: the library's bodies, variables' names, which the
/// check of `consume` needs, and coroutine accessors.
fn readable(text: &str) -> String {
    let (mut kept, mut is_skipping) = (String::new(), false);
    for line in text.lines() {
        let is_borrowed = line.contains(" public_external ") && line.ends_with('{');
        if is_borrowed
            && let Some(name) = line
                .split_once(" : $")
                .and_then(|(head, _)| head.rfind(" @"))
        {
            kept += &format!("sil{}\n", line[name..].trim_end_matches('{'));
        }
        is_skipping |= is_borrowed;
        if !is_skipping && !line.starts_with("  debug_value") {
            let name = [", var, name", ", let, name"]
                .iter()
                .find_map(|mark| line.find(mark));
            kept.extend([&line[..name.unwrap_or(line.len())], "\n"]);
        }
        is_skipping &= !line.starts_with('}');
    }
    kept.replace(" [allows_diagnostics]", "")
        .replace("@inline(never) _read\n", "get\n")
        .replace("@inline(never) _modify\n", "set\n")
        .replace("{ get _modify }", "{ get set }")
}

/// A program that prints the results of each `case` function, the order in which objects died, and how many are left.
fn driver(source: &str) -> String {
    let names = source
        .split("func case")
        .skip(1)
        .map(|rest| format!("case{}", rest.split('(').next().unwrap()));
    let calls = names.map(|name| {
        format!(
            "@_silgen_name(\"$s1M{}{name}yS2i_SitF\") func {name}(_ n: Int, _ k: Int) -> Int\n\
             print(\"{name}\", (0..<64).map {{ {name}($0 / 8, $0 % 8) }}, deinitOrder(), \"]\", leftOver())\n",
            name.len()
        )
    });
    "@_silgen_name(\"$s1M8leftOverSiyF\") func leftOver() -> Int\n\
     @_silgen_name(\"$s1M11deinitOrderSiyF\") func deinitOrder() -> Int\n"
        .to_owned()
        + &calls.collect::<String>()
}

/// What the driver prints with this SIL as its library.
fn native_results(folder: &Path, sil: &str) -> String {
    fs::write(folder.join("loops.sil"), sil).unwrap();
    let commands = [
        "swift-frontend -frontend -c -parse-as-library -module-name M loops.sil -o loops.o",
        "swiftc -emit-library loops.o -o libloops.so",
        "swift-frontend -frontend -interpret main.swift -l./libloops.so",
    ];
    let outputs = commands.map(|command| {
        let output = Command::new("timeout")
            .arg("60")
            .args(command.split(' '))
            .current_dir(folder)
            .output()
            .unwrap();
        assert!(
            output.status.success(),
            "{command}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8(output.stdout).unwrap()
    });
    outputs.concat()
}

#[test]
#[ignore = "needs swiftc and sil-opt"]
fn everyday_loops_are_rewritten_and_give_the_same_native_results() {
    let source = include_str!("../sil/swift/loops.swift");
    assert_same_native_results("loops", source, &LEVELS[..3], &MODES);
}

#[test]
#[ignore = "needs swiftc and sil-opt"]
fn so_are_loops_that_end_in_a_yield_an_assignment_or_a_consume() {
    let source = include_str!("../sil/swift/exits.swift");
    assert_same_native_results("exits", source, &LEVELS, &MODES[..1]);
}

const LEVELS: [&str; 4] = [
    "-emit-silgen",
    "-emit-sil -Onone",
    "-emit-sil -O",
    "-emit-sil -O -enable-ossa-modules -sil-stop-optzns-before-lowering-ownership",
];

fn assert_same_native_results(module: &str, source: &str, levels: &[&str], modes: &[&str]) {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("main.swift"), driver(source)).unwrap();
    for flags in levels {
        let text = readable(&compile(module, flags)[0]);
        let expected = native_results(folder.path(), &text);
        assert!(
            expected.lines().count() > 10 && expected.lines().all(|line| line.ends_with("] 0")),
            "{expected}"
        );
        for &mode in modes {
            let mut trace = rewrite(&text, mode);
            let (output, about) = (result(&mut trace), format!("{flags} with undefs={mode}"));
            assert_eq!(faults_at_end(&trace), [""; 0], "{about}");
            assert_eq!(
                declined(&trace)
                    .into_iter()
                    .find(|rule| GIVING_UP.contains(rule)),
                None,
                "{about}"
            );
            assert!(
                steps_of(&trace, "wire-header").len() >= expected.lines().count(),
                "{about}"
            );
            assert!(
                sil_opt(&output, &["-enable-sil-verify-all"]).is_some(),
                "{about}"
            );
            assert_eq!(native_results(folder.path(), &output), expected, "{about}");
            let undefs = |text: &str| text.matches("undef").count();
            assert!(
                mode != "peel" || undefs(&output) <= undefs(&text),
                "{about}"
            );
        }
    }
}

#[test]
#[ignore = "needs the corpus"]
fn every_loop_of_the_fresh_programs_is_rewritten() {
    for level in ["O", "Onone"] {
        let mut trace = rewrite(
            &read(corpus(&format!("sil/fresh/loops-{level}.sil"))),
            "peel",
        );
        assert_eq!(super::undefs_passed(&result(&mut trace)), 0, "{level}");
        assert_eq!(faults_at_end(&trace), [""; 0], "{level}");
        assert_eq!(
            declined(&trace)
                .into_iter()
                .find(|rule| GIVING_UP.contains(rule)),
            None,
            "{level}"
        );
    }
}
