use super::*;
use irstep::compilers::{Job, Product};
use std::process::Command;

const LIBRARY: &str = "\
pub struct Pair<T>(pub T, pub T);
impl<T: Copy> Pair<T> {
    pub fn first(&self) -> T { self.0 }
}
pub fn at(a: &[u32], i: usize) -> u32 { a[i] }
#[inline(never)]
pub fn sum(a: &[u32], n: usize) -> u32 {
    let mut s = 0u32;
    for i in 0..n { s = s.wrapping_add(a[i]); }
    s
}
";

#[test]
fn rustc_shows_mir_and_then_llvm() {
    let project = Project::new(&[("demo.rs", LIBRARY), ("bad.rs", "fn main() { x }")]);
    let before = project.snapshot();
    let outputs =
        "--out-dir . --emit=link,dep-info -C incremental=cache -Csave-temps -Z dump-mir=all";
    let compilation = project.compile(&format!("rustc -O --crate-type lib demo.rs {outputs}"));
    assert_eq!(dump(&compilation, "sum").crash, None);
    let compilation = project.compile("rustc -O --crate-type lib demo.rs -o libdemo.rlib");
    let first = "demo::<impl at demo.rs:2:1: 2:22>::first";
    assert_eq!(
        names(&compilation),
        [
            &format!("{first} demo.rs:3"),
            "demo::at demo.rs:5",
            "demo::sum demo.rs:7"
        ]
    );
    assert!(compilation.caveats()[0].contains("-Ccodegen-units=1"));

    let all = ["Inline", "SROAPass", "isel", "assembly"];
    assert_in_order(&passes(&mut dump(&compilation, "sum"), "demo::sum"), &all);
    // rustc leaves a small function to its callers, unless it is told otherwise.
    assert_in_order(&passes(&mut dump(&compilation, "at"), "demo::at"), &all);
    assert!(compilation.pick_function("at").unwrap().caveat.is_some());
    assert_in_order(
        &passes(&mut dump(&compilation, "first"), first),
        &["Inline"],
    );

    assert!(
        project
            .refusal("rustc bad.rs")
            .contains("error[E0425]: cannot find value `x`")
    );
    assert_eq!(project.snapshot(), before);
}

/// A library and an executable, with a dependency whose build script counts its runs.
fn package() -> Project {
    let manifest =
        |name: &str, rest: &str| format!("[package]\nname = '{name}'\nedition = '2024'\n{rest}");
    let script = r#"fn main() {
        std::fs::create_dir_all("../../runs").ok();
        std::fs::write(format!("../../runs/{}", std::process::id()), "").unwrap();
        std::fs::write(std::env::var("OUT_DIR").unwrap() + "/n.rs", "3").unwrap();
    }"#;
    Project::new(&[
        (
            "app/Cargo.toml",
            &manifest("demo", "[dependencies]\nbase.path = 'base'\n"),
        ),
        ("app/src/lib.rs", LIBRARY),
        (
            "app/src/main.rs",
            "fn main() { print!(\"{} {}\", env!(\"CARGO_PKG_NAME\"), demo::sum(&[base::N, 4], 2)) }",
        ),
        ("app/base/Cargo.toml", &manifest("base", "")),
        ("app/base/build.rs", script),
        (
            "app/base/src/lib.rs",
            "pub const N: u32 = include!(concat!(env!(\"OUT_DIR\"), \"/n.rs\"));",
        ),
    ])
}

/// The folders are named, since the environment of the tests may name others.
const BUILD: &str = "cargo build --release --manifest-path app/Cargo.toml --target-dir app/target \
                     --config build.build-dir=\\\"app/target\\\"";

#[test]
fn cargo_reuses_the_users_build_and_leaves_it_alone() {
    let project = package();
    let build = || {
        let words = CompileCommand::parse(BUILD).unwrap().words;
        let output = Command::new(&words[0])
            .args(&words[1..])
            .current_dir(project.path())
            .output();
        String::from_utf8(output.unwrap().stderr).unwrap()
    };
    assert!(build().contains("Finished"));
    let before = project.snapshot();
    let compilation = project.compile(BUILD);
    assert_eq!(
        names(&compilation)[2..],
        ["demo::sum src/lib.rs:7", "demo::main src/main.rs:1"]
    );
    assert_eq!(
        compilation.source_path("src/lib.rs"),
        Some(project.path().join("app/src/lib.rs"))
    );
    assert_in_order(
        &passes(&mut dump(&compilation, "main"), "demo::main"),
        &["Inline", "assembly"],
    );
    let job = Job {
        product: Product::Requested,
        ..Job::default()
    };
    let run = compilation.run(0, &job, &NEVER).unwrap();
    assert_eq!(
        Command::new(&run.product).output().unwrap().stdout,
        b"demo 7"
    );
    // This also shows that the dependency's build script has not run again.
    assert_eq!(project.snapshot(), before);
    assert!(!build().contains("Compiling"));

    // A dependency that has changed is built again, and not through the links to the user's files.
    fs::write(
        project.path().join("app/base/src/lib.rs"),
        "pub const N: u32 = 5;",
    )
    .unwrap();
    let before = project.snapshot();
    let run = project.compile(BUILD).run(1, &job, &NEVER).unwrap();
    assert_eq!(
        Command::new(&run.product).output().unwrap().stdout,
        b"demo 9"
    );
    let is_in_app = |(path, _): &(PathBuf, _)| path.starts_with(project.path().join("app"));
    assert!(
        project
            .snapshot()
            .into_iter()
            .filter(is_in_app)
            .eq(before.into_iter().filter(is_in_app))
    );
}

#[test]
fn cargo_writes_no_lock_file() {
    let project = Project::new(&[
        ("Cargo.toml", "[package]\nname = 'demo'\n"),
        ("src/lib.rs", LIBRARY),
    ]);
    let before = project.snapshot();
    let compilation = project.compile("cargo b -r");
    assert!(compilation.caveats()[0].contains("Cargo.lock is missing"));
    assert_eq!(project.snapshot(), before);
    assert!(
        project
            .refusal("cargo check")
            .contains("try `cargo build --release`")
    );
}

#[test]
fn a_dependencys_lines_do_not_pass_for_the_users() {
    let project = Project::new(&[
        (
            "app/Cargo.toml",
            "[package]\nname = 'demo'\n[dependencies]\nbase.path = '../registry/src/base'\n",
        ),
        (
            "app/src/lib.rs",
            "extern crate base;\npub fn f(x: u32) -> u32 { base::cube(x) }\n",
        ),
        ("registry/src/base/Cargo.toml", "[package]\nname = 'base'\n"),
        (
            "registry/src/base/src/lib.rs",
            "#[inline]\n\npub fn cube(x: u32) -> u32 { x * x * x }\n",
        ),
    ]);
    let compilation = project.compile(BUILD);
    assert_eq!(names(&compilation), ["demo::f src/lib.rs:2"]);
    let log = dump(&compilation, "f").log;
    let [_, assembly] = log.texts(log.pass_run_count() - 1).unwrap();
    assert!(
        assembly.contains("/registry/src/base/src/lib.rs:3:30 @[ src/lib.rs:2:27 ]"),
        "{assembly}"
    );
}
