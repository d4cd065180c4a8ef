//! Logs that another crate makes: from streams, in a format of its own, and with single rewrites.

use super::formats::{dump, function};
use super::{EXAMPLE, changed, edits, text_after};
use anyhow::Result;
use irstep::dialects;
use irstep::ir::Origin;
use irstep::logs::{
    Attempt, Emit, Event, Format, FunctionDump, Log, Moment, Options, Parser, Pass, Rewrite,
    Section, Stream, formats,
};
use irstep::session::{Input, Registry};
use irstep::timeline::Timeline;
use std::io::Cursor;

fn stream(text: &str) -> Result<Stream> {
    Ok(Stream::text(&formats::LLVM, Cursor::new(text.to_owned())))
}

fn finished<const N: usize>(streams: [Result<Stream>; N], options: Options) -> Log {
    let mut log = Log::new("test", streams, options);
    log.finish().unwrap();
    log
}

fn rewrite(constant: u32, rule: &str) -> Rewrite {
    Rewrite {
        text: function("f", constant),
        rule: Some(rule.to_owned()),
        declined: Vec::new(),
    }
}

/// The origin and the rule of each step of a pass run.
fn steps(log: &mut Log, pass_run: usize) -> Vec<(Origin, String)> {
    let (trace, section) = log.open(pass_run);
    let steps = &trace.journal().steps()[trace.journal().sections()[section].steps.clone()];
    steps
        .iter()
        .map(|step| (step.origin, trace.ir().str(step.rule).to_owned()))
        .collect()
}

fn three_passes() -> String {
    let dumps = [("A", 1), ("B", 4), ("A", 5)];
    dumps
        .map(|(pass, n)| dump(&format!("After {pass} on f"), &function("f", n)))
        .concat()
}

#[test]
fn streams_make_one_timeline_of_the_functions_that_are_kept() {
    let text = three_passes() + &dump("After A on g", &function("g", 1));
    let last = Stream::state(
        "Last",
        "f",
        dialects::named("mlir").unwrap(),
        "func.func @f() {\n}\n".into(),
    );
    let options = Options {
        keep: Some(Box::new(|symbol| symbol == "f")),
        title: Some(Box::new(|symbol| Some(symbol.to_uppercase()))),
        ..Options::default()
    };
    let log = finished(
        [stream(&text), Ok(last), Ok(Stream::warning("mind"))],
        options,
    );
    let runs = (1..log.pass_run_count()).map(|index| log.pass_run(index));
    let runs: Vec<String> = runs
        .map(|run| format!("{} {}", run.pass, run.function))
        .collect();
    assert_eq!(runs, ["A F", "B F", "A F", "Last F"]);
    assert_eq!(
        (log.warning().unwrap().as_str(), log.is_incomplete()),
        ("mind", false)
    );
    let identity = log.identity(3);
    assert_eq!(
        (identity.pass, identity.symbol, identity.occurrence),
        ("A", "f", 1)
    );
    assert_eq!(log.texts(2).unwrap(), [function("f", 1), function("f", 4)]);
}

#[test]
fn each_rewrite_is_one_step_and_the_rest_is_inferred() {
    let mut log = finished([stream(&three_passes())], Options::default());
    let origins =
        |log: &mut Log| Vec::from_iter(steps(log, 2).into_iter().map(|(origin, _)| origin));
    assert_eq!(origins(&mut log), [Origin::Inferred]);
    log.set_rewrites(2, vec![rewrite(2, "First")]);
    assert_eq!(origins(&mut log), [Origin::Compiler, Origin::Inferred]);

    let attempt = Attempt {
        pattern: "Other".into(),
        operation: "%y = add i32 %x, 2".into(),
    };
    log.set_rewrites(
        2,
        vec![
            rewrite(2, "First"),
            Rewrite {
                declined: vec![attempt],
                ..rewrite(4, "Second")
            },
        ],
    );
    assert_eq!(
        steps(&mut log, 2),
        ["First", "Second"].map(|rule| (Origin::Compiler, rule.to_owned()))
    );
    let trace = log.open(2).0;
    let [declined] = trace.journal().declined() else {
        panic!()
    };
    assert_eq!((declined.after, trace.ir().str(declined.label)), (1, "add"));
    assert_eq!(text_after(&mut log, 3), function("f", 5));
}

#[test]
fn a_packed_log_opens_whole_and_a_damaged_one_is_refused() {
    let all = Registry::built_in().dialects.as_slice();
    let mut log = finished(
        [stream(&three_passes()), stream(EXAMPLE)],
        Options::default(),
    );
    log.set_rewrites(2, vec![rewrite(2, "First")]);
    let bytes = log.pack(&|text| text.into()).unwrap();
    let mut again = Log::unpack("test", &bytes, all).unwrap();
    assert_eq!(edits(&mut again), edits(&mut log));
    assert_eq!(
        (again.summary(), steps(&mut again, 2)),
        (log.summary(), steps(&mut log, 2))
    );
    for length in [0, 10, bytes.len() / 2, bytes.len() - 1] {
        assert!(
            Log::unpack("test", &bytes[..length], all).is_err(),
            "{length}"
        );
    }
}

/// `== PASS` stands above the function after a pass, and `== .RULE` above it after one rewrite.
struct Toy;

impl Parser for Toy {
    fn parse(&mut self, section: Section, emit: Emit) -> Result<()> {
        let (banner, text) = section.split();
        let Some(name) = banner.strip_prefix("== ") else {
            return Ok(());
        };
        if let Some(rule) = name.strip_prefix('.') {
            let (text, rule) = (text.to_owned(), Some(rule.to_owned()));
            return emit(Event::Rewrite(Rewrite {
                text,
                rule,
                declined: Vec::new(),
            }));
        }
        emit(Event::Pass(Pass::new(name, Moment::After)))?;
        emit(Event::Dump(
            FunctionDump::new("f", dialects::named("llvm")?, text).into(),
        ))
    }
}

#[test]
fn a_registry_takes_a_new_format() {
    static TOY: Format = Format::new("== ", |line| line.starts_with("== "), || Box::new(Toy));
    let mut registry = Registry::default();
    registry.formats.push(&TOY);
    let sections = [("start", 1), (".bump", 2), ("fold", 2)];
    let text = sections
        .map(|(name, n)| format!("== {name}\n{}", function("f", n)))
        .concat();
    let Input::Log(mut log) = registry.open_text("toy", &text).unwrap() else {
        panic!()
    };
    log.finish().unwrap();
    assert_eq!(changed(&mut *log), ["2 fold f"]);
    assert_eq!(steps(&mut log, 2), [(Origin::Compiler, "bump".to_owned())]);
}
