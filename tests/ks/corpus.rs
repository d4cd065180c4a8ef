//! Against the output of the real ksc.

use crate::common::{self, assert_same_ir, assert_sound, corpus_files, read};
use crate::{NEW, OLD, run, trace};
use std::path::Path;

const ERAS: [(&str, &str); 2] = [("seed", OLD), ("head", NEW)];

fn sibling(input: &Path, ending: &str) -> String {
    read(input.to_str().unwrap().replace(".in.ks", ending))
}

/// Compares the result for each input whose name starts so with its sibling, and says how many there were.
fn compare(folder: &str, start: &str, pipeline: &str, ending: &str) -> usize {
    let mut compared = 0;
    for (era_folder, era) in ERAS {
        let inputs = corpus_files(&format!("ksc/{folder}/{era_folder}"), ".in.ks");
        let inputs = inputs.iter().filter(|path| path.file_name().unwrap().to_str().unwrap().starts_with(start));
        let case = |path: &Path| {
            let mut trace = trace(era, &read(path), pipeline);
            if trace.len() < 200 {
                assert_sound(&mut trace);
            }
            (path.display().to_string(), [String::new(), common::result(&mut trace), sibling(path, ending)])
        };
        let cases: Vec<_> = inputs.map(|path| case(path)).collect();
        assert_same_ir(era, &cases);
        compared += cases.len();
    }
    compared
}

#[test]
#[ignore = "needs the corpus"]
fn every_pair_gives_the_output_of_ksc() {
    assert_eq!(compare("opt-lets", "", "opt-lets", ".out.ks"), 193);
}

#[test]
#[ignore = "needs the corpus"]
fn every_upstream_bug_gives_the_right_result() {
    assert_eq!(compare("upstream-bugs", "", "opt-lets", ".right.ks"), 25);
}

#[test]
#[ignore = "needs the corpus"]
fn counting_first_gives_the_real_undercounts() {
    assert_eq!(compare("upstream-bugs", "undercount", "opt-lets:counting=first", ".real.ks"), 5);
}

#[test]
#[ignore = "needs the corpus"]
fn every_file_round_trips() {
    for (folder, era) in ERAS {
        for path in ["parse", "opt-lets"].iter().flat_map(|part| corpus_files(&format!("ksc/{part}/{folder}"), ".ks")) {
            println!("{}", path.display());
            let printed = run(era, &read(&path), "none");
            assert_eq!(run(era, &printed, "none"), printed);
        }
    }
}
