//! Dumping the optimiser and the code generator in two compiles that run at once.
//!
//! `-print-changed` is slow in three ways. It prints the whole module at the start, it prints the function twice for
//! each pass in order to compare the two, and standard error has no buffer. So one compile stops after the optimiser,
//! and prints the function once for each pass, into buffered files. The other dumps only in code generation. Their
//! output is then merged into what `-print-changed` would have given.

use super::{LATE_IR_PASSES, LOCATIONS, can_dump_to_folder};
use crate::compilers::process::{DUMP_FOLDER, at_once, read_lossy};
use crate::compilers::{Cancelled, Compilation, Dumps, Invocation, Job, Run, Scratch, Stage};
use crate::dialects::llvm::label;
use crate::logs::UNATTRIBUTED;
use anyhow::Result;
use rustc_hash::FxHashMap;
use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;

const LSR: &str = "loop-reduce";

/// What may run between the dump after `loop-simplify` and one after LSR, or between two of those. All but the first
/// are analyses.
const BEFORE_LSR: [&str; 5] = [
    "-canon-freeze",
    "-scalar-evolution",
    "-iv-users",
    "-loops",
    "-domtree",
];

/// Dumps one function in stages. It gives the optimiser's command and a run with the dumps of both, or nothing if one
/// compile has to do the job, as after a crash.
pub(in crate::compilers) fn dump_in_stages(
    compilation: &Compilation,
    unit: usize,
    job: &Job,
    cancel: &AtomicBool,
) -> Result<Option<(Invocation, Run)>> {
    let (Dumps::Of(function), true) = (job.dumps, has_stages(compilation, unit)) else {
        return Ok(None);
    };
    let run = |stage: Stage| {
        let job = Job {
            stage: Some(stage),
            ..job.clone()
        };
        compilation.run(unit, &job, cancel)
    };
    let (optimiser, generator) = at_once(|| run(Stage::Optimiser), || run(Stage::CodeGenerator));
    let (optimiser, mut generator) = (optimiser?, generator?);
    let is_merged = optimiser.output.status.success()
        && generator.output.status.success()
        && merge(&optimiser, &mut generator, &function.symbol, cancel)?;
    Ok(is_merged.then_some((optimiser.invocation, generator)))
}

fn has_stages(compilation: &Compilation, unit: usize) -> bool {
    let unit = &compilation.units()[unit];
    // The user's flags, and vetoes, may need the options with which the stages have their passes announced.
    let clashes = |word: &String| {
        ["opt-bisect", "opt-disable", "debug-pass"]
            .iter()
            .any(|option| word.contains(option))
    };
    unit.has_stages()
        && can_dump_to_folder(compilation.options())
        && compilation.vetoes().as_slice().is_empty()
        && !unit.command().arguments.iter().any(clashes)
}

/// The options for LLVM that dump one stage.
pub(super) fn flags(stage: Stage, scratch: &Scratch) -> Vec<String> {
    let mut flags = vec![
        LOCATIONS.to_owned(),
        "-print-loop-func-scope".to_owned(),
        format!("-ir-dump-directory={}", scratch.file(DUMP_FOLDER)),
    ];
    flags.extend(match stage {
        Stage::Optimiser => vec![
            "-print-after-all".to_owned(),
            "-print-before-pass-number=1".to_owned(),
            // Passes on its callees may have changed a function since its last dump.
            "-print-before=inline".to_owned(),
            // An address means nothing in another process, so only this stage has them.
            "-print-inst-addrs".to_owned(),
        ],
        Stage::CodeGenerator => vec![
            // Machine passes take this form as `quiet`. The optimiser's reporter stays off, as it cannot open its folder.
            "-print-changed=dot-cfg".to_owned(),
            format!("-dot-cfg-dir={}", scratch.file("absent")),
            // This skips nothing, and names the machine passes that change nothing too.
            "-opt-bisect-limit=-1".to_owned(),
            // LSR is dumped for each loop, so the dumps before it are left out, and `is_lsr_alone` checks for that.
            format!(
                "-print-before={},loop-simplify",
                LATE_IR_PASSES.replace(&format!("{LSR},"), "")
            ),
            format!("-print-after={LATE_IR_PASSES},loop-simplify"),
            "-debug-pass=Arguments".to_owned(),
        ],
    });
    flags
}

/// Makes the run of the code generator hold the dumps and remarks of both stages. It gives false if they would not
/// tell which pass made each change.
fn merge(optimiser: &Run, generator: &mut Run, symbol: &str, cancel: &AtomicBool) -> Result<bool> {
    let late = generator.output.stderr_text()?;
    let Some(files) = dump_files(&optimiser.scratch.path().join(DUMP_FOLDER))? else {
        return Ok(false);
    };
    if !is_lsr_alone(&late) {
        return Ok(false);
    }
    let merged = generator.scratch.path().join("merged");
    let mut output = BufWriter::with_capacity(1 << 16, File::create(&merged)?);
    let mut last = None;
    for file in files {
        Cancelled::check(cancel)?;
        write_optimiser_dump(&read_lossy(file)?, symbol, &mut last, &mut output)?;
    }
    write_code_generation(&late, symbol, &mut output)?;
    output.flush()?;
    generator.output.stderr = merged;
    for entry in optimiser.scratch.path().read_dir()? {
        let (path, to) = (entry?.path(), generator.scratch.path());
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        // These are the remarks, and the front end's dumps.
        if name.ends_with(".yaml") {
            fs::rename(&path, to.join(format!("optimiser-{name}")))?;
        } else if path.is_dir() && !to.join(&*name).exists() {
            fs::rename(&path, to.join(&*name))?;
        }
    }
    Ok(true)
}

/// The files `NUMBER-...-MOMENT.ll` in order, unless they are of several pipelines, which number theirs alike.
fn dump_files(folder: &Path) -> Result<Option<Vec<PathBuf>>> {
    let mut files = Vec::new();
    for entry in folder.read_dir().into_iter().flatten() {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        let number: Option<usize> = name.split('-').next().and_then(|it| it.parse().ok());
        // The dump after a pass that deleted its loop has the number of the pass before.
        let number = number.map(|it| it + usize::from(name.ends_with("-invalidated.ll")));
        // A wrapper only runs other passes, which have their own dumps, and it shares a number with one of them.
        if !name.ends_with("Wrapper-after.ll") {
            files.push(((number, !name.ends_with("-before.ll")), entry.path()));
        }
    }
    files.sort();
    let is_one_pipeline = files.windows(2).all(|pair| pair[0].0 != pair[1].0);
    Ok(is_one_pipeline.then(|| files.into_iter().map(|(_, path)| path).collect()))
}

/// Writes one file's dump, or a notice if it is the same as the `last`.
fn write_optimiser_dump(
    file: &str,
    symbol: &str,
    last: &mut Option<String>,
    output: &mut impl Write,
) -> Result<()> {
    let (banner, rest) = file.split_once('\n').unwrap_or_default();
    let function = match rest.strip_prefix(" (loop: ") {
        Some(rest) => rest.split_once('\n').unwrap_or_default().1,
        None => rest,
    };
    let function = function.trim_matches('\n');
    // The function has been erased, or is only declared.
    if !function.ends_with('}') {
        return Ok(());
    }
    let words = banner
        .trim_start_matches("; *** IR Dump ")
        .trim_end_matches(" ***");
    let is_same = last.as_deref() == Some(function);
    let heading = match words
        .trim_end_matches(" (invalidated)")
        .strip_prefix("After ")
    {
        _ if last.is_none() => "At Start".to_owned(),
        Some(pass) if is_same => {
            return Ok(writeln!(
                output,
                "*** IR Dump After {pass} omitted because no change ***"
            )?);
        }
        Some(pass) => format!("After {pass}"),
        None if is_same => return Ok(()),
        None => format!("After {UNATTRIBUTED} on {symbol}"),
    };
    writeln!(output, "*** IR Dump {heading} ***\n{function}")?;
    *last = Some(function.to_owned());
    Ok(())
}

/// Copies the code generator's dumps, with a notice for each machine pass that is announced and has no dump.
fn write_code_generation(text: &str, symbol: &str, output: &mut impl Write) -> Result<()> {
    // A pass is announced by the short name that its banner has in brackets.
    let passes = || text.lines().filter_map(machine_pass);
    let full_names: FxHashMap<&str, &str> = passes().map(|pass| (short_name(pass), pass)).collect();
    let (on_function, mut announced) = (format!(" on function ({symbol})"), None);
    let (mut is_dumping, mut is_machine_code) = (false, false);
    for line in text.split_inclusive('\n') {
        let (gate, dumped) = (announcement(line), machine_pass(line));
        if gate.is_some() || dumped.is_some() {
            let unchanged = announced
                .take()
                .filter(|&short| dumped.map(short_name) != Some(short));
            if let Some(short) = unchanged {
                let pass = full_names.get(short).unwrap_or(&short);
                writeln!(
                    output,
                    "*** IR Dump After {pass} on {symbol} omitted because no change ***"
                )?;
            }
        }
        is_dumping |= line.starts_with("*** IR ");
        is_machine_code |= dumped.is_some();
        match gate {
            Some(gate) if is_machine_code => announced = gate.strip_suffix(&on_function),
            None if is_dumping => output.write_all(line.as_bytes())?,
            _ => {}
        }
    }
    Ok(())
}

/// `PASS on UNIT`, from the line with which `-opt-bisect-limit` announces a pass.
fn announcement(line: &str) -> Option<&str> {
    Some(
        line.strip_prefix("BISECT: running pass (")?
            .split_once(") ")?
            .1
            .trim_end(),
    )
}

/// The pass in the banner of a dump of machine IR. Those of passes on IR name no function.
fn machine_pass(line: &str) -> Option<&str> {
    let (pass, _) = line
        .strip_prefix("*** IR Dump After ")?
        .split_once(" ***")?
        .0
        .rsplit_once(") on ")?;
    let start = "*** IR Dump After ".len();
    Some(&line[start..=start + pass.len()])
}

fn short_name(pass: &str) -> &str {
    pass.rsplit_once(" (")
        .map_or(pass, |(_, short)| short.trim_end_matches(')'))
}

/// Whether only LSR can have made the changes in the dumps after it. The one other pass that runs on each loop with
/// it moves `freeze` instructions and does nothing else, so those must have stayed as they were.
fn is_lsr_alone(text: &str) -> bool {
    let (mut freezes, mut earlier) = (Vec::new(), Vec::new());
    let (mut is_after_lsr, mut has_loops, mut block) = (false, false, "");
    for line in text.lines().chain(["*** IR "]) {
        if line.starts_with("*** IR ") {
            if is_after_lsr && freezes != earlier {
                return false;
            }
            earlier = std::mem::take(&mut freezes);
            is_after_lsr = line.contains(&format!("({LSR}) ***"));
            has_loops |= is_after_lsr;
        } else if let Some((name, _)) = line.split_once(" = freeze ") {
            // LSR renumbers the values that have no name.
            freezes.push((block, name.trim_end_matches(|c: char| c.is_ascii_digit())));
        } else if let Some(label) = label(line) {
            block = label;
        }
    }
    let is_in_order = |passes: &str| {
        let (before, after) = passes.split_once(&format!(" -{LSR} "))?;
        let mut between = before.rsplit_once(" -loop-simplify")?.1.split_whitespace();
        Some(between.all(|pass| BEFORE_LSR.contains(&pass)) && !after.starts_with("-loop-"))
    };
    let mut pipelines = text
        .lines()
        .filter_map(|line| line.strip_prefix("Pass Arguments: "));
    !has_loops || pipelines.find_map(is_in_order) == Some(true)
}

#[test]
fn lsr_is_blamed_only_if_no_other_pass_can_have_acted() {
    let log = |passes: &str, after: &str| {
        format!(
            "Pass Arguments:  -loop-simplify {passes} -aa\n*** IR Dump After C (loop-simplify) ***\n  %a = freeze i8 %i\n\
             *** IR Dump After L (loop-reduce) *** (loop: %l)\n  {after} = freeze i8 %i\n"
        )
    };
    assert!(is_lsr_alone(&log("-canon-freeze -loop-reduce", "%a")));
    assert!(!is_lsr_alone(&log(
        "-canon-freeze -loop-reduce",
        "%i.frozen"
    )));
    assert!(!is_lsr_alone(&log("-licm -loop-reduce", "%a")));
    assert!(!is_lsr_alone(&log("-loop-reduce -loop-term-fold", "%a")));
}
