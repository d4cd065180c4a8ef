//! What the unit tests and the integration tests share.
#![allow(dead_code)]

use irstep::ir::{Stage, print};
use irstep::session::Request;
use irstep::text::Source;
use irstep::timeline::Trace;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// Runs a pipeline on a valid program.
pub fn trace(text: &str, pipeline: &str) -> Trace {
    let request = Request {
        pipeline: Some(pipeline.into()),
        ..Request::default()
    };
    request
        .load(&Source::new("test", text))
        .unwrap_or_else(|error| panic!("{error:#}"))
}

pub fn text_at(trace: &mut Trace, step: usize) -> String {
    let dialect = trace.dialect();
    let ir = trace.seek(step);
    print(dialect, ir, ir.root())
}

pub fn result(trace: &mut Trace) -> String {
    assert_eq!(trace.stopped(), None);
    text_at(trace, trace.len())
}

/// Each step as `rule subject`.
pub fn steps(trace: &Trace) -> Vec<String> {
    trace
        .journal()
        .steps()
        .iter()
        .map(|step| {
            format!(
                "{} {}",
                trace.ir().str(step.rule),
                trace.ir().str(step.label)
            )
        })
        .collect()
}

/// Each step verifies, and is the same whether it is reached by walking forwards, walking back or jumping.
pub fn assert_sound(trace: &mut Trace) {
    assert_eq!(trace.stopped(), None);
    let texts: Vec<String> = (0..=trace.len()).map(|step| text_at(trace, step)).collect();
    for step in (1..=trace.len()).rev() {
        assert_eq!(
            text_at(trace, step),
            texts[step],
            "walking back to step {step}"
        );
        let (ir, journal) = (trace.ir(), trace.journal());
        if !journal.steps()[step - 1].mid_rewrite {
            let pass = ir.str(journal.sections()[journal.section_of(step)].pass);
            let faults = trace
                .dialect()
                .verifier_errors(ir, ir.root(), Stage::During(pass));
            assert_eq!(faults, Some(vec![]), "step {step}:\n{}", texts[step]);
        }
    }
    for step in [0, trace.len(), trace.len() / 3, trace.len() * 2 / 3, 0] {
        assert_eq!(text_at(trace, step), texts[step], "jumping to step {step}");
    }
}

/// A path in the corpus of real compiler output. Tests that use it are ignored by default.
pub fn corpus(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../shared/corpus")
        .join(path)
}

/// The files of a corpus folder whose names end so, in order. There is at least one.
pub fn corpus_files(folder: &str, ending: &str) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(corpus(folder))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let mut files: Vec<PathBuf> = entries
        .filter(|path| path.to_str().unwrap().ends_with(ending))
        .collect();
    files.sort();
    assert!(!files.is_empty(), "no {ending} in {folder}");
    files
}

/// A file's text, unpacked if it is a `.zst`.
pub fn read(path: impl AsRef<Path>) -> String {
    let path = path.as_ref();
    let bytes = std::fs::read(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
    let packed = path.extension().is_some_and(|extension| extension == "zst");
    String::from_utf8_lossy(&if packed {
        zstd::decode_all(&*bytes).unwrap()
    } else {
        bytes
    })
    .into_owned()
}

/// Asks the corpus's independent judge about each `[input, actual, expected]`, in one run of it.
pub fn assert_same_ir(dialect: &str, cases: &[(String, [String; 3])]) {
    let script = "import json, sys, same_ir\n\
                  sys.setrecursionlimit(100000)\n\
                  for name, (source, actual, expected) in json.load(sys.stdin):\n \
                  if found := same_ir.difference(sys.argv[1], actual, expected, source): print(name, found)";
    let mut python = Command::new("python3");
    python
        .args(["-B", "-c", script, dialect])
        .env("PYTHONPATH", corpus("../tools"));
    let mut child = python
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    child
        .stdin
        .take()
        .unwrap()
        .write_all(&serde_json::to_vec(cases).unwrap())
        .unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(
        output.status.success() && output.stdout.is_empty(),
        "{}",
        String::from_utf8_lossy(&output.stdout)
    );
}

/// A generated page is as it would be generated now. With `UPDATE_DOCS` set, it is rewritten.
pub fn assert_current(path: &str, fresh: &str) {
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(path, fresh).unwrap();
    }
    assert!(
        read(path) == fresh,
        "{path} is out of date: run the tests with UPDATE_DOCS=1"
    );
}

/// Small Flambda programs.
pub mod flambda {
    /// A set of closures in the stock compiler's syntax.
    pub fn set(functions: &str, free_vars: &str, specialised_args: &str) -> String {
        format!(
            "(set_of_closures id=T.1 {functions} free_vars={{ {free_vars} }} specialised_args={{ {specialised_args} }}) \
         direct_call_surrogates={{ }} set_of_closures_origin=T.1]"
        )
    }

    /// A program that defines `f/1`, of one parameter `a/2`, and then runs some items.
    pub fn program_with(body: &str, items: &str) -> String {
        let set = set(&format!("(f/1 = fun a/2 -> {body})"), "", "");
        format!(
            "let_symbol (camlT__s (Set_of_closures ({set}))) (camlT__f (Project_closure (camlT__s, f/1)))\n{items}\nEnd camlT\n"
        )
    }

    /// A program that calls such a function on 3.
    pub fn program(body: &str) -> String {
        program_with(
            body,
            "effect (let (g/3 camlT__f three/4 Const(3)) (apply<> g/3 three/4))",
        )
    }

    pub fn example(name: &str) -> &'static str {
        irstep::dialects::examples()
            .find(|example| example.name == name)
            .unwrap()
            .text
    }
}
