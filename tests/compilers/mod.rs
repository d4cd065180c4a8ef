//! Real compilers. Only the tests of rustc and cargo run without more being installed.

mod llvm;
mod others;
mod processes;
mod remarks;
mod rewrites;
mod rust;
mod scripts;

use irstep::compilers::{COMPILERS, Compilation, CompileCommand, Dumped};
use irstep::timeline::Timeline;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::time::SystemTime;

static NEVER: AtomicBool = AtomicBool::new(false);

const SCORE: &str = "\
static inline int clamp(int v, int lo, int hi) { return v < lo ? lo : v > hi ? hi : v; }
__attribute__((noinline)) int weight(int v) { return v * v; }
int score(const int *a, int n) {
  int s = 0;
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < 2; j++) s += j * a[i];
    s += clamp(weight(a[i]), -100, 100);
  }
  return s;
}
";

/// A user's folder of sources.
struct Project(tempfile::TempDir);

impl Project {
    fn new(files: &[(&str, &str)]) -> Project {
        let project = Project(tempfile::tempdir().unwrap());
        for (name, text) in files {
            let path = project.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        project
    }

    fn path(&self) -> &Path {
        self.0.path()
    }

    fn try_compile(&self, line: &str) -> anyhow::Result<Compilation> {
        let mut command = CompileCommand::parse(line)?;
        command.directory = Some(self.path().to_owned());
        Compilation::start(&command, &COMPILERS, &NEVER)
    }

    fn compile(&self, line: &str) -> Compilation {
        self.try_compile(line).unwrap()
    }

    /// The message with which a command is refused.
    fn refusal(&self, line: &str) -> String {
        let compilation = self.try_compile(line);
        let dumped = compilation.and_then(|compilation| compilation.dump(None, &NEVER));
        format!("{:#}", dumped.err().expect("it should fail"))
    }

    /// Every file and folder, with its size and the time of its last change.
    fn snapshot(&self) -> BTreeMap<PathBuf, (u64, SystemTime)> {
        let (mut files, mut pending) = (BTreeMap::new(), vec![self.path().to_owned()]);
        while let Some(path) = pending.pop() {
            pending.extend(
                path.read_dir()
                    .into_iter()
                    .flatten()
                    .map(|it| it.unwrap().path()),
            );
            let metadata = path.metadata().unwrap();
            files.insert(path, (metadata.len(), metadata.modified().unwrap()));
        }
        files
    }
}

fn names(compilation: &Compilation) -> Vec<String> {
    let functions = compilation.functions().iter();
    functions
        .map(|it| format!("{} {}:{}", it.name, it.file, it.line))
        .collect()
}

fn dump(compilation: &Compilation, function: &str) -> Dumped {
    let function = compilation.pick_function(function).unwrap();
    compilation.dump(Some(function), &NEVER).unwrap()
}

/// The passes of a log in which all dumps can be read and are about one function.
fn passes(dumped: &mut Dumped, function: &str) -> Vec<String> {
    let log = &mut dumped.log;
    let mut passes = Vec::new();
    for index in 1..log.pass_run_count() {
        log.open(index);
        let run = log.pass_run(index);
        assert!([function, ""].contains(&run.function), "{}", run.function);
        passes.push(run.pass.to_owned());
    }
    assert!(!log.is_incomplete(), "{:?}", log.warning());
    passes
}

#[track_caller]
fn assert_in_order(passes: &[String], expected: &[&str]) {
    let mut rest = passes.iter();
    for pass in expected {
        assert!(
            rest.any(|it| it.contains(pass)),
            "no {pass} in its place in {passes:?}"
        );
    }
}
