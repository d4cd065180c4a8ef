//! The one place that starts other programs. Each runs in its own process group, which is killed on every way out.

use super::scratch::{self, Scratch};
use crate::text::limits::{COMPILER_MESSAGE_BYTES, COMPILER_OUTPUT_BYTES};
use anyhow::{Context, Result, bail, ensure};
use rustix::io::retry_on_intr;
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};
use std::fmt;
use std::fs::{self, File};
use std::io::ErrorKind;
use std::os::unix::fs::FileExt;
use std::os::unix::process::CommandExt;
use std::panic::resume_unwind;
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// How soon a running program notices that it is cancelled.
const POLL: Duration = Duration::from_millis(10);

/// The folder in a run's scratch folder to which a compiler writes dumps. It counts as output.
pub(super) const DUMP_FOLDER: &str = "dumps";

/// How often the size of that folder is added up.
const FOLDER_POLL: Duration = Duration::from_millis(500);

/// What must not outlive irstep.
pub(super) struct Live {
    groups: Vec<Pid>,
    pub folders: Vec<PathBuf>,
    /// Whether irstep is exiting, so that nothing more may start.
    pub is_closed: bool,
}

pub(super) fn live() -> MutexGuard<'static, Live> {
    static LIVE: Mutex<Live> = Mutex::new(Live {
        groups: Vec::new(),
        folders: Vec::new(),
        is_closed: false,
    });
    LIVE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Kills all running programs, removes all scratch folders, and lets no more start.
///
/// Call it last before the process ends, since other threads' destructors do not run then. It takes a lock, so call it
/// from a thread and not from a signal handler.
pub fn clean_up() {
    let mut live = live();
    live.is_closed = true;
    for &group in &live.groups {
        kill_process_group(group, Signal::KILL).ok();
    }
    // A compiler that is still dying could make its folder again.
    live.groups.iter().copied().for_each(wait_for_exit);
    for folder in &live.folders {
        scratch::remove(folder);
    }
}

/// The error of work whose cancellation flag was set.
#[derive(Debug)]
pub struct Cancelled;

impl Cancelled {
    /// Fails if the flag is set.
    pub(super) fn check(cancel: &AtomicBool) -> Result<()> {
        ensure!(!cancel.load(Ordering::Relaxed), Cancelled);
        Ok(())
    }
}

impl fmt::Display for Cancelled {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("cancelled")
    }
}

impl std::error::Error for Cancelled {}

/// A program with its arguments. No shell sees them. It displays as a line that a shell would run in the same way.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Invocation {
    /// A path, or a name to look for on `PATH`.
    pub program: String,
    /// Its arguments.
    pub arguments: Vec<String>,
    /// Variables to add to irstep's own environment.
    pub environment: Vec<(String, String)>,
    /// Where it runs, if not where irstep does.
    pub directory: Option<PathBuf>,
    /// How long it may take.
    pub timeout: Option<Duration>,
}

impl Invocation {
    /// A program without arguments.
    pub fn new(program: impl Into<String>) -> Invocation {
        Invocation {
            program: program.into(),
            ..Invocation::default()
        }
    }

    /// The same program in the same surroundings, with other arguments.
    pub fn with<W: Into<String>>(&self, arguments: impl IntoIterator<Item = W>) -> Invocation {
        Invocation {
            arguments: arguments.into_iter().map(Into::into).collect(),
            ..self.clone()
        }
    }

    /// Adds arguments.
    pub fn and<W: Into<String>>(mut self, arguments: impl IntoIterator<Item = W>) -> Invocation {
        self.arguments.extend(arguments.into_iter().map(Into::into));
        self
    }

    /// Adds a variable to its environment.
    pub fn env(mut self, name: &str, value: impl Into<String>) -> Invocation {
        self.environment.push((name.to_owned(), value.into()));
        self
    }

    /// Where a path among its arguments leads.
    pub fn path(&self, argument: &str) -> PathBuf {
        self.directory.clone().unwrap_or_default().join(argument)
    }

    /// Runs it to its end. Its output and temporary files go in `scratch`, where they replace those of an earlier run.
    pub fn run(&self, scratch: &Scratch, cancel: &AtomicBool) -> Result<Output> {
        let [stdout, stderr] = ["stdout", "stderr"].map(|name| scratch.path().join(name));
        let mut command = Command::new(&self.program);
        command
            .args(&self.arguments)
            .envs(self.environment.iter().cloned())
            .env("TMPDIR", scratch.path())
            .stdin(Stdio::null())
            .stdout(File::create(&stdout)?)
            .stderr(File::create(&stderr)?);
        if let Some(directory) = &self.directory {
            command.current_dir(directory);
        }
        Cancelled::check(cancel)?;
        let mut group = Group::start(&mut command)?;
        let (started, exited) = (Instant::now(), group.watch());
        let (mut has_timed_out, mut dumped, mut measured) = (false, 0, started);
        while !has_timed_out && exited.recv_timeout(POLL) == Err(RecvTimeoutError::Timeout) {
            Cancelled::check(cancel)?;
            if measured.elapsed() > FOLDER_POLL {
                (dumped, measured) = (scratch.bytes_in(DUMP_FOLDER), Instant::now());
            }
            ensure!(
                dumped + fs::metadata(&stdout)?.len() + fs::metadata(&stderr)?.len()
                    <= COMPILER_OUTPUT_BYTES,
                "{} printed more than the limit of {} GiB, and was stopped. With -f, only one function is dumped",
                self.program,
                COMPILER_OUTPUT_BYTES >> 30
            );
            has_timed_out = self.timeout.is_some_and(|limit| started.elapsed() > limit);
        }
        let status = group.end()?;
        // A program that `clean_up` killed has not crashed.
        ensure!(!live().is_closed, Cancelled);
        Ok(Output {
            status,
            has_timed_out,
            stdout,
            stderr,
        })
    }
}

impl fmt::Display for Invocation {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some(directory) = &self.directory {
            write!(f, "cd {} && ", quoted(&directory.to_string_lossy()))?;
        }
        for (name, value) in &self.environment {
            write!(f, "{name}={} ", quoted(value))?;
        }
        f.write_str(&quoted(&self.program))?;
        self.arguments
            .iter()
            .try_for_each(|argument| write!(f, " {}", quoted(argument)))
    }
}

/// A word as a shell needs it. Half of a compiler's flags have an `=`, which needs no quotes after a dash.
pub(super) fn quoted(word: &str) -> String {
    let bare = word.replace('=', "");
    if word.starts_with('-') && shell_words::quote(&bare) == bare {
        word.to_owned()
    } else {
        shell_words::quote(word).into_owned()
    }
}

/// How a program ended. The files last as long as its scratch folder.
#[derive(Debug)]
pub struct Output {
    /// Its exit code or signal.
    pub status: ExitStatus,
    /// Whether it was killed for taking too long.
    pub has_timed_out: bool,
    /// The file with its standard output.
    pub stdout: PathBuf,
    /// The file with its standard error.
    pub stderr: PathBuf,
}

impl Output {
    /// All of its standard output.
    pub fn stdout_text(&self) -> Result<String> {
        read_lossy(&self.stdout)
    }

    /// All of its standard error.
    pub fn stderr_text(&self) -> Result<String> {
        read_lossy(&self.stderr)
    }

    /// Its standard error, without the middle if that is too long to show.
    pub fn message(&self) -> Result<String> {
        let (file, half) = (File::open(&self.stderr)?, COMPILER_MESSAGE_BYTES / 2);
        let length = file.metadata()?.len();
        if length <= COMPILER_MESSAGE_BYTES {
            return self.stderr_text();
        }
        let half_at = |offset| {
            let mut bytes = vec![0; half as usize];
            file.read_exact_at(&mut bytes, offset)?;
            anyhow::Ok(String::from_utf8_lossy(&bytes).into_owned())
        };
        let (start, end) = (half_at(0)?, half_at(length - half)?);
        let left_out = length - 2 * half;
        Ok(format!(
            "{start}\n[irstep leaves out {left_out} bytes here]\n{end}"
        ))
    }
}

/// Reads a compiler's file, which may quote source text in any encoding.
pub(super) fn read_lossy(path: impl AsRef<std::path::Path>) -> Result<String> {
    let path = path.as_ref();
    let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    Ok(String::from_utf8(bytes)
        .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()))
}

/// Does two things at the same time, such as running two compilers.
pub(super) fn at_once<A: Send, B>(
    first: impl FnOnce() -> A + Send,
    second: impl FnOnce() -> B,
) -> (A, B) {
    std::thread::scope(|scope| {
        let (first, second) = (scope.spawn(first), second());
        (
            first.join().unwrap_or_else(|panic| resume_unwind(panic)),
            second,
        )
    })
}

/// Waits for a child, and does not reap it.
fn wait_for_exit(child: Pid) {
    let options = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
    retry_on_intr(|| waitid(WaitId::Pid(child), options)).ok();
}

/// A child and all that it starts.
struct Group {
    leader: Child,
    has_ended: bool,
}

impl Group {
    fn start(command: &mut Command) -> Result<Group> {
        // The lock is held until the group is listed, so that `clean_up` cannot miss it.
        let mut live = live();
        ensure!(!live.is_closed, Cancelled);
        let program = command.get_program().display().to_string();
        let leader = match command.process_group(0).spawn() {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                bail!("cannot find `{program}`; install it, or give its path")
            }
            result => result.with_context(|| format!("cannot run `{program}`"))?,
        };
        live.groups.push(Pid::from_child(&leader));
        Ok(Group {
            leader,
            has_ended: false,
        })
    }

    /// A channel that closes when the leader exits. The leader is not reaped, so the group's id is not yet reused.
    fn watch(&self) -> mpsc::Receiver<()> {
        let (sender, receiver) = mpsc::channel();
        let leader = Pid::from_child(&self.leader);
        std::thread::spawn(move || {
            wait_for_exit(leader);
            drop(sender);
        });
        receiver
    }

    /// Kills whatever is left of it.
    fn end(&mut self) -> std::io::Result<ExitStatus> {
        if !std::mem::replace(&mut self.has_ended, true) {
            let id = Pid::from_child(&self.leader);
            kill_process_group(id, Signal::KILL).ok();
            live().groups.retain(|&group| group != id);
        }
        self.leader.wait()
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.end().ok();
    }
}
