use super::{inlining_report, yaml};
use crate::logs::{Log, Options, Stream, formats};
use crate::timeline::Timeline;

/// A call, and a loop within a loop. The inner one is skipped by a test that has its place.
const NEST: &str = "define void @f(i1 %c, ptr %p) {
entry:
  call void @g() ; x.c:2:3
  br label %outer ; x.c:3:3
outer:
  br i1 %c, label %inner, label %outer ; x.c:4:5
inner:
  %a = getelementptr i8, ptr %p, i64 4 ; x.c:5:9
  %v = load i32, ptr %a ; x.c:5:9
  br i1 %c, label %inner, label %outer ; x.c:4:5
}
";

fn record(kind: &str, pass: &str, (line, column): (u32, u32), words: &str) -> String {
    format!(
        "--- !{kind}\nPass: {pass}\nName: N\nDebugLoc: {{ File: './x.c', \n   Line: {line}, Column: {column} }}\n\
         Function: f\nArgs:\n  - String: '{words}'\n...\n"
    )
}

/// A line for each declined rewrite and step, after the number of its pass run.
fn narrate(dumps: &[(&str, &str)], records: &[String]) -> Vec<String> {
    let banner = |(pass, code): &(&str, &str)| format!("*** IR Dump After {pass} on f ***\n{code}");
    let text: String = dumps.iter().map(banner).collect();
    let streams = [
        Stream::text(&formats::LLVM, std::io::Cursor::new(text)),
        Stream::remarks(yaml::read(&records.concat(), |_| true)),
    ];
    let mut log = Log::new("test", streams.map(Ok), Options::default());
    log.finish().unwrap();
    let (trace, _) = log.open(dumps.len());
    let (journal, ir, mut lines) = (trace.journal(), trace.ir(), Vec::new());
    for (run, section) in journal.sections().iter().enumerate() {
        for declined in &journal.declined()[section.declined.clone()] {
            let (rule, label) = (declined.rule.name, ir.str(declined.label));
            lines.push(format!(
                "{run} {rule} {label}: {}",
                journal.refusal(ir, declined)
            ));
        }
        let steps = journal.steps()[section.steps.clone()].iter();
        let reasons = steps.map(|step| journal.reason(ir, step).to_string());
        let remarks =
            reasons.filter_map(|it| Some(it.split_once("The compiler says: ")?.1.to_owned()));
        lines.extend(remarks.map(|remark| format!("{run} step: {remark}")));
    }
    lines
}

#[test]
fn a_missed_optimisation_is_declined_at_its_call_load_or_loop() {
    let passes = [
        "SROAPass",
        "InlinerPass",
        "LICMPass",
        "GVNPass",
        "LICMPass",
        "LoopVectorizePass",
    ];
    let records = [
        record("Missed", "inline", (2, 3), "''g'' is too costly"),
        record("Missed", "licm", (5, 9), "said twice"),
        record("Missed", "gvn", (9, 9), "nowhere"),
        record("Missed", "licm", (5, 9), "said twice"),
        record("Missed", "licm", (5, 9), "after GVN"),
        record("Analysis", "loop-vectorize", (5, 9), "because of the load"),
        record("Missed", "loop-vectorize", (4, 5), "inner"),
        record("Missed", "loop-vectorize", (3, 3), "outer"),
    ];
    let expected = [
        "2 not-inlined call: x.c:2:3: 'g' is too costly",
        "3 not-hoisted %v: x.c:5:9: said twice",
        "4 not-eliminated f: ./x.c:9:9: nowhere",
        "5 not-hoisted %v: x.c:5:9: after GVN",
        "6 not-vectorized inner: x.c:5:9: because of the load",
        "6 not-vectorized inner: x.c:4:5: inner",
        "6 not-vectorized outer: ./x.c:3:3: outer",
    ];
    assert_eq!(
        narrate(&passes.map(|pass| (pass, NEST)), &records),
        expected
    );
}

#[test]
fn loops_that_share_a_place_are_told_apart_only_by_evidence() {
    let twins = "define void @f(i1 %c) {
entry:
  br label %a
a:
  br i1 %c, label %a, label %b ; x.c:1:1 @[ x.c:7:3 ]
b:
  call void @g() ; x.c:9:5
  br i1 %c, label %b, label %end ; x.c:1:1 @[ x.c:8:3 ]
end:
  ret void
}
";
    let cause = record("Analysis", "loop-vectorize", (9, 5), "no: a call");
    let no = || record("Missed", "loop-vectorize", (1, 1), "no");
    let narrate = |records: &[String]| {
        narrate(
            &[("SROAPass", twins), ("LoopVectorizePass", twins)],
            records,
        )
    };
    let [a, b] = [("a", 7), ("b", 8)].map(|(name, line)| {
        format!("2 not-vectorized {name}: x.c:{line}:3, inlined from x.c:1: no")
    });
    assert_eq!(
        narrate(&[cause, no()]),
        ["2 not-vectorized b: x.c:9:5: no: a call", &b]
    );
    assert_eq!(narrate(&[no(), no()]), [a, b]);
    assert!(narrate(&[no()])[0].ends_with("the compiler does not say which it means.)"));
}

#[test]
fn a_passed_remark_is_the_reason_of_the_step_that_changes_its_code() {
    let first = NEST.replace("i64 4", "i64 8");
    let second = first.replace("  call void @g() ; x.c:2:3\n", "");
    let dumps = [
        ("SROAPass", NEST),
        ("InlinerPass", &*first),
        ("InlinerPass", &*second),
    ];
    let records = [record("Passed", "inline", (2, 3), "{0} inlined")];
    assert_eq!(narrate(&dumps, &records), ["3 step: {0} inlined."]);
}

#[test]
fn a_record_reads_as_the_compiler_would_say_it() {
    let text = "--- !Missed\nPass: gvn\nName: N\nFunction: other\nArgs:\n  - String: x\n...\n\
        --- !Passed\nPass: inline\nName: N\nFunction: \"\\u00e9\"\nArgs:\n  - Callee: _Z1gi\n    \
        DebugLoc: { File: x.c, Line: 2, Column: 0 }\n  - String: ' is clobbered by '\n  - ClobberedBy: store\n    \
        DebugLoc: { File: x.c, Line: 4, Column: 7 }\n  - String: ' at callsite '\n  - String: f\n...\n";
    let [remark] = &yaml::read(text, |symbol| symbol == "é")[..] else {
        panic!("there should be one");
    };
    assert_eq!(remark.message, "g(int) is clobbered by store at x.c:4:7");
    assert_eq!(
        (remark.is_passed, remark.callee.as_deref()),
        (true, Some("g(int)"))
    );
}

#[test]
fn an_inlining_report_leaves_out_what_was_only_tried() {
    let report = "\
* Definition of f/5{a.ml:1,6-90}
** Application of big/1{a.ml:1,10-15}
   
   This function was not specialised because it is not recursive.
   
   This function was not inlined because the expected benefit did not
   outweigh the change in code size.

*** Inlining benefit calculation
    
    This gives a total benefit of 5.  The new code has size 90.

*** Application of tried/2{a.ml:1,10-15;a.ml:2,3-4}
    
    This function was inlined because of an annotation.

** Application of small/3{a.ml:1,20-25}
   
   This function was inlined because of an annotation.

*** Application of inner/4{a.ml:1,20-25;b.ml:7,0-4}
    
    This function was not inlined because of an annotation.
";
    let remarks = inlining_report::read(report, 0);
    let lines: Vec<_> = remarks
        .iter()
        .map(|it| (it.is_passed, format!("{}: {}", it.stack[0], it.message)))
        .collect();
    let big = "a.ml:1:11: big was not inlined because the expected benefit did not outweigh the change in code size. \
               This gives a total benefit of 5. The new code has size 90.";
    let expected = [
        (false, big),
        (
            true,
            "a.ml:1:21: small was inlined because of an annotation.",
        ),
        (
            false,
            "b.ml:7:1: inner was not inlined because of an annotation.",
        ),
    ];
    assert_eq!(
        lines,
        expected.map(|(is_passed, line)| (is_passed, line.to_owned()))
    );
}
