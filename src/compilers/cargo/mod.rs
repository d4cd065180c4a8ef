//! cargo. It builds the dependencies in a scratch copy of its build folder, and is made to tell how it would run rustc
//! on the packages that were asked for. Those commands are the units.

mod mirror;
mod wrapper;

use super::arguments::Arguments;
use super::rustc::Crate;
use super::*;
use anyhow::{Context, bail, ensure};
use serde::Deserialize;
use std::path::PathBuf;

/// The flags that take the next word.
#[rustfmt::skip]
const VALUED: &[&str] = &[
    "-p", "-F", "-j", "-Z", "-C", "--package", "--exclude", "--features", "--jobs", "--profile", "--target", "--target-dir",
    "--artifact-dir", "--manifest-path", "--config", "--color", "--message-format", "--bin", "--example", "--test",
    "--bench", "--crate-type", "--lockfile-path",
];

/// The flags that write files, or that change how errors are printed.
const OUTPUTS: &[&str] = &[
    "--target-dir",
    "--artifact-dir",
    "--timings",
    "--message-format",
    "--color",
];

/// The flags that ask for targets other than the library.
#[rustfmt::skip]
const EXECUTABLES: &[&str] = &[
    "--bin", "--bins", "--example", "--examples", "--test", "--tests", "--bench", "--benches", "--all-targets",
];

pub(super) struct Cargo;

impl Compiler for Cargo {
    fn name(&self) -> &'static str {
        "cargo"
    }

    fn units(
        &self,
        command: &Invocation,
        scratch: &Scratch,
        cancel: &AtomicBool,
    ) -> Result<Vec<Box<dyn Unit>>> {
        let build = Build::new(command)?;
        let workspace = build.workspace(scratch, cancel)?;
        let packages = build.packages(&workspace);
        let names: Vec<&str> = packages.iter().map(|package| &*package.name).collect();
        let target = scratch.path().join("target");
        mirror::mirror(
            &build.folder(&workspace),
            &target,
            build.profile_folder(),
            &names,
            cancel,
        )?;

        let wrapper = wrapper::install(scratch, build.needs_libraries(&packages))?;
        let cargo = build
            .command_into(&scratch.file("target"))
            .env("RUSTC_WRAPPER", wrapper);
        let caveats = build.run(cargo, &workspace, scratch, cancel)?;

        let mut crates = (wrapper::recorded(scratch)?
            .iter()
            .map(|command| Crate::new(command, scratch, cancel)))
        .collect::<Result<Vec<_>>>()?;
        crates.sort_by_key(|it| (!it.is_library(), it.name()));
        if let [library, executable] = &mut crates[..]
            && library.is_library()
            && !executable.is_library()
        {
            library.dependent = Some(Box::new(executable.clone()));
        }
        let unit = |mut unit: Crate| -> Box<dyn Unit> {
            unit.caveats.clone_from(&caveats);
            Box::new(unit)
        };
        Ok(crates.into_iter().map(unit).collect())
    }
}

/// What `cargo metadata` says.
#[derive(Deserialize)]
struct Workspace {
    packages: Vec<Package>,
    workspace_default_members: Vec<String>,
    workspace_root: PathBuf,
    target_directory: PathBuf,
    build_directory: Option<PathBuf>,
}

#[derive(Deserialize)]
struct Package {
    id: String,
    name: String,
    targets: Vec<Target>,
}

#[derive(Deserialize)]
struct Target {
    kind: Vec<String>,
}

/// A cargo command, changed so that it builds and runs nothing.
struct Build<'a> {
    command: &'a Invocation,
    subcommand: &'static str,
    toolchain: Option<String>,
    arguments: Arguments,
    /// What `cargo rustc` hands on.
    rustc_flags: Vec<String>,
}

impl Build<'_> {
    fn new(command: &Invocation) -> Result<Build<'_>> {
        let mut words = command.arguments.iter().cloned().peekable();
        let toolchain = words.next_if(|word| word.starts_with('+'));
        let mut arguments = Arguments::new(words.by_ref().take_while(|word| word != "--"), VALUED);
        let subcommand = match arguments.inputs().next().unwrap_or_default() {
            "build" | "b" | "run" | "r" => "build",
            "test" | "t" => "test",
            "bench" => "bench",
            "rustc" => "rustc",
            other => bail!(
                "`cargo {other}` generates no code that irstep can show; try `cargo build --release`"
            ),
        };
        arguments.0.retain(|argument| !argument.is_input());
        Ok(Build {
            command,
            subcommand,
            toolchain,
            arguments,
            rustc_flags: if subcommand == "rustc" {
                words.collect()
            } else {
                Vec::new()
            },
        })
    }

    fn cargo(&self, subcommand: &str) -> Invocation {
        self.command.with(&self.toolchain).and([subcommand])
    }

    fn workspace(&self, scratch: &Scratch, cancel: &AtomicBool) -> Result<Workspace> {
        let mut global = self.arguments.clone();
        global
            .0
            .retain(|it| it.is_any(&["--manifest-path", "--config", "-Z*", "--offline"]));
        let metadata = self
            .cargo("metadata")
            .and(["--no-deps", "--format-version=1"])
            .and(global.words());
        serde_json::from_str(&metadata.succeed(scratch, cancel)?.stdout_text()?)
            .context("cannot read what `cargo metadata` says")
    }

    /// The packages that the command asks for.
    fn packages<'w>(&self, workspace: &'w Workspace) -> Vec<&'w Package> {
        let short = self
            .arguments
            .0
            .iter()
            .filter(|it| !it.word.starts_with("--"));
        let short = short.filter_map(|argument| argument.value_as("-p*"));
        let specs: Vec<&str> = self.arguments.values("--package").chain(short).collect();
        let is_asked_for = |package: &&Package| match &specs[..] {
            _ if self.arguments.has(&["--workspace", "--all"]) => true,
            [] => workspace.workspace_default_members.contains(&package.id),
            specs => specs
                .iter()
                .any(|spec| spec.contains('*') || spec.split('@').next() == Some(&package.name)),
        };
        workspace.packages.iter().filter(is_asked_for).collect()
    }

    /// Whether some crate that is asked for may depend on another.
    fn needs_libraries(&self, packages: &[&Package]) -> bool {
        let [package] = packages else { return true };
        let has_binary = package.targets.iter().any(|target| target.kind == ["bin"]);
        self.is_testing()
            || self.arguments.has(EXECUTABLES)
            || (has_binary && !self.arguments.has(&["--lib"]))
    }

    fn is_testing(&self) -> bool {
        matches!(self.subcommand, "test" | "bench")
    }

    /// Where the user's build keeps its dependencies.
    fn folder(&self, workspace: &Workspace) -> PathBuf {
        let own = workspace
            .build_directory
            .clone()
            .filter(|it| *it != workspace.target_directory);
        let asked = self
            .arguments
            .value("--target-dir")
            .map(|folder| self.command.path(folder));
        own.or(asked)
            .unwrap_or_else(|| workspace.target_directory.clone())
    }

    fn profile_folder(&self) -> &str {
        match self.arguments.value("--profile") {
            Some("dev" | "test") => "debug",
            Some("bench") => "release",
            Some(profile) => profile,
            None if self.subcommand == "bench" || self.arguments.has(&["--release", "-r"]) => {
                "release"
            }
            None => "debug",
        }
    }

    fn command_into(&self, target: &str) -> Invocation {
        let mut arguments = self.arguments.clone();
        arguments.remove(OUTPUTS);
        arguments.remove(&["--no-run"]);
        self.cargo(self.subcommand)
            .and(arguments.words())
            .and(self.is_testing().then_some("--no-run"))
            .and([
                "--target-dir",
                target,
                "--config",
                &format!("build.build-dir={target:?}"),
            ])
    }

    /// Builds without writing the user's `Cargo.lock`, and gives the caveats.
    fn run(
        &self,
        cargo: Invocation,
        workspace: &Workspace,
        scratch: &Scratch,
        cancel: &AtomicBool,
    ) -> Result<Vec<String>> {
        let with_rustc_flags = |cargo: Invocation| match &self.rustc_flags[..] {
            [] => cargo,
            flags => cargo.and(["--"]).and(flags),
        };
        let lock = workspace.workspace_root.join("Cargo.lock");
        let is_locked = self.arguments.has(&["--locked", "--frozen"]);
        if lock.exists() || is_locked {
            let locked = with_rustc_flags(cargo.clone().and((!is_locked).then_some("--locked")));
            let output = locked.run(scratch, cancel)?;
            if output.status.success() {
                return Ok(Vec::new());
            }
            let is_out_of_date =
                !is_locked && output.stderr_text()?.contains("--locked was passed");
            ensure!(is_out_of_date, CompileError::of(&locked, &output)?);
            std::fs::copy(&lock, scratch.file("Cargo.lock"))?;
        }
        with_rustc_flags(cargo)
            .env("RUSTC_BOOTSTRAP", "1")
            .env("CARGO_UNSTABLE_LOCKFILE_PATH", "true")
            .env("CARGO_RESOLVER_LOCKFILE_PATH", scratch.file("Cargo.lock"))
            .succeed(scratch, cancel)?;
        let caveat = "Cargo.lock is missing or out of date. To avoid writing it, irstep runs cargo with \
                      RUSTC_BOOTSTRAP=1, which can change how a dependency is built.";
        Ok(vec![caveat.to_owned()])
    }
}
