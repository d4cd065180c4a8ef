//! The rules for loops, which need both the edits and a pass of that name.

use super::wording::check;

/// A loop of one block, which stores to `%p` twice.
const TWICE: &str = "br label %l | l: | %i = phi i32 [ 0, %entry ], [ %n, %l ] | store i32 %i, ptr %p \
    | %n = add i32 %i, 1 | %t = icmp ult i32 %n, 2 | br i1 %t, label %l, label %e | e: | ret i32 0";

#[test]
fn a_rotated_loop_is_named_by_its_old_header() {
    check(
        "LoopRotatePass",
        "br label %h | h: | %i = phi i32 [ 0, %entry ], [ %n, %l ] | %t = icmp slt i32 %i, %a \
         | br i1 %t, label %l, label %e | l: | store i32 %i, ptr %p | %n = add i32 %i, 1 | br label %h | e: | ret i32 0",
        "%g = icmp slt i32 0, %a | br i1 %g, label %ph, label %e | ph: | br label %l \
         | l: | %j = phi i32 [ 0, %ph ], [ %n, %l ] | store i32 %j, ptr %p | %n = add i32 %j, 1 \
         | %t = icmp slt i32 %n, %a | br i1 %t, label %l, label %e | e: | ret i32 0",
        &["rotate: The loop at h is rotated."],
    );
}

#[test]
fn an_unrolled_loop_may_be_gone() {
    check(
        "LoopFullUnrollPass",
        TWICE,
        "br label %l | l: | store i32 0, ptr %p | store i32 1, ptr %p | ret i32 0",
        &["unroll: The loop at l is fully unrolled."],
    );
}

#[test]
fn a_vectorised_loop_has_vector_code() {
    check(
        "LoopVectorizePass",
        TWICE,
        "br i1 %c, label %l, label %v | v: | %k = phi i32 [ 0, %entry ], [ %m, %v ] \
         | %w = insertelement <2 x i32> poison, i32 %k, i32 0 | store <2 x i32> %w, ptr %p | %m = add i32 %k, 2 \
         | %u = icmp eq i32 %m, 2 | br i1 %u, label %e, label %v \
         | l: | %i = phi i32 [ %b, %entry ], [ %n, %l ] | store i32 %i, ptr %p \
         | %n = add i32 %i, 1 | %t = icmp ult i32 %n, 2 | br i1 %t, label %l, label %e | e: | ret i32 0",
        &["vectorize: The loop at l is vectorised."],
    );
}

#[test]
fn an_unswitched_loop_has_its_test_outside() {
    check(
        "SimpleLoopUnswitchPass",
        "br label %l | l: | br i1 %c, label %x, label %y | x: | store i32 %a, ptr %p | br label %y \
         | y: | %t = call i1 @g() | br i1 %t, label %l, label %e | e: | ret i32 0",
        "br i1 %c, label %l.us, label %l | l.us: | store i32 %a, ptr %p | %t.us = call i1 @g() \
         | br i1 %t.us, label %l.us, label %e | l: | br label %y \
         | y: | %t = call i1 @g() | br i1 %t, label %l, label %e | e: | ret i32 0",
        &["unswitch: The loop at l is unswitched."],
    );
}
