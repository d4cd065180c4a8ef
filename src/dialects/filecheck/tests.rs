use super::*;
use crate::diff;

/// The functions in which two tests expect other code.
fn changed(old: &str, new: &str) -> Vec<String> {
    let sources = [old, new].map(|text| Source::new("test", text));
    let [old, new] = read_tests(&FILECHECK, sources.each_ref()).unwrap();
    let trace = diff::diff(&FILECHECK, old, &new).unwrap();
    let edited = crate::analysis::alignment::edits_by_function(&trace);
    let mut names = Vec::from_iter(edited.into_iter().map(|(name, _)| name));
    names.dedup();
    names
}

const LOOP: &str = "\
; RUN: opt -S < %s | FileCheck %s --check-prefixes=CHECK,AVX
; CHECK-LABEL: @f(
; CHECK-NEXT:    [[TMP1:%.*]] = sub i32 [[A:%.*]], [[B:%.*]], !tbaa [[META0:![0-9]+]]
; CHECK-NEXT:    br i1 undef, label [[TMP2:%.*]], label [[TMP4:%.*]]
; CHECK:       2:
; CHECK-NEXT:    [[I:%.*]] = phi i32 [ [[TMP3:%.*]], [[TMP2]] ], [ [[TMP1]], [[TMP0:%.*]] ]
; CHECK-NEXT:    [[TMP3]] = add i32 [[I]], 1
; CHECK:       4:
; CHECK-NEXT:    ret i32 [[TMP3]]
; AVX-LABEL: @g(
; AVX:    %0 = load [[TYPE:i32|i64]], ptr %p, !tbaa [[META0]]
; AVX-NOT: store
; AVX:    ret i32 %0
";

#[test]
fn other_names_and_numbers_are_no_difference() {
    let renamings: [&[(&str, &str)]; 6] = [
        &[("TMP4", "TMP9"), (" 4:", " 9:"), ("TMP3", "TMP4")],
        &[("[[A:", "[[X:"), ("[[B:", "[[Y:"), ("[[I", "[[J")],
        &[("META0", "META7")],
        &[("%0", "%5")],
        &[
            ("[[I:%.*]]", "%[[I:[a-z0-9]+]]"),
            ("i32 [[I]]", "i32 %[[I]]"),
        ],
        &[("    ", " "), ("; ", "// "), ("\n", "\r\n")],
    ];
    for renaming in renamings {
        let new = renaming
            .iter()
            .fold(LOOP.to_owned(), |text, (from, to)| text.replace(from, to));
        assert_eq!(changed(LOOP, &new), [""; 0], "{renaming:?}");
    }
}

#[test]
fn every_other_change_is_filed_under_its_function_and_prefix() {
    for (from, to, function) in [
        ("[[A:%.*]], [[B:%.*]]", "[[B:%.*]], [[A:%.*]]", "f"),
        (
            "[[TMP2:%.*]], label [[TMP4:",
            "[[TMP4:%.*]], label [[TMP2:",
            "f",
        ),
        ("ret i32 [[TMP3]]", "ret i32 [[I]]", "f"),
        ("CHECK-NEXT:    ret", "CHECK:    ret", "f"),
        ("AVX-NOT", "AVX", "g (AVX)"),
        ("i32|i64", "i32|i16", "g (AVX)"),
        ("ret i32 %0", "ret i32 %1", "g (AVX)"),
        ("opt -S", "opt -O2 -S", "RUN lines"),
    ] {
        assert_eq!(changed(LOOP, &LOOP.replace(from, to)), [function], "{to}");
    }
}

#[test]
fn a_test_that_is_cut_or_spliced_anywhere_is_still_read() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..300 {
        let [a, b] = [(); 2].map(|()| random.usize(..LOOP.len()));
        let filler = ["", "é", "[[", "]]", "{{", "%", ":", "\""][random.usize(..8)];
        let text = [&LOOP[..a], filler, &LOOP[b..]].concat();
        assert_eq!(changed(&text, &text), [""; 0]);
        changed(LOOP, &text);
    }
}
