//! The rules for what everyday Swift has: switches, throws, stack cells, traps and ownership.

use super::rules::function;
use super::{MODES, declined, faults_at_end, region_tree, rewrite, run, steps_of, undefs_passed};
use crate::common::{assert_sound, result, trace};
use irstep::ir::End;

/// A function in ownership form. Its lines are parted by `; `, and `RETURN` returns nothing.
fn ossa(ty: &str, body: &str) -> String {
    let body = body
        .replace("RETURN", "%u = tuple (); return %u")
        .replace("; ", "\n");
    let body = body.replace("MAKE", "apply undef() : $@convention(thin) () -> @owned C");
    format!("class C {{ var x: Int }}\nsil [ossa] @f : $@convention(thin) {ty} {{\n{body}\n}}\n")
}

/// In each mode, the loop is rewritten by these rules among others, and is valid. Gives the default's result.
#[track_caller]
fn rewritten(text: &str, rules: &[&str]) -> String {
    let [output, ..] = MODES.map(|mode| {
        let mut rewritten = rewrite(text, mode);
        assert_sound(&mut rewritten);
        let output = result(&mut rewritten);
        assert_eq!(faults_at_end(&rewritten), [""; 0], "{mode}:\n{output}");
        for rule in rules.iter().chain(&["wire-header"]) {
            assert!(
                !steps_of(&rewritten, rule).is_empty(),
                "no {rule} with {mode}:\n{output}"
            );
        }
        // This verifies it as text.
        trace(&output, "none");
        output
    });
    output
}

#[track_caller]
fn assert_declined(text: &str, rule: &str) {
    let trace = rewrite(text, "classes");
    assert_eq!(
        (declined(&trace), faults_at_end(&trace)),
        (vec![rule], vec![])
    );
    assert!(steps_of(&trace, "new-header").is_empty());
}

fn results(text: &str) -> [End; 2] {
    ["false", "true"].map(|flag| run(&trace(text, "none"), &["7", flag]))
}

#[test]
fn a_payload_that_a_switch_passes_out_of_a_loop_gets_a_slot() {
    let text = function(
        "  br head(%n)\nhead(%i : $I):\n  %o = enum $Optional<Builtin.Int64>, #Optional.some!enumelt, %i\n  \
         switch_enum %o, case #Optional.some!enumelt: out, case #Optional.none!enumelt: again\n\
         again:\n  br head(%i)\nout(%x : $I):\n  return %x",
    );
    let output = rewritten(&text, &["split-edge"]);
    assert_eq!(results(&output), results(&text));
    assert!(
        region_tree(&trace(&output, "none"))
            .concat()
            .contains("{switch Header: head")
    );
}

#[test]
fn a_thrown_error_leaves_through_the_header() {
    let text = ossa(
        "() -> @error any Error",
        "a:; br b; b:; try_apply undef() : $@convention(thin) () -> (Builtin.Int1, @error any Error), normal c, error e; \
         c(%more : $Builtin.Int1):; cond_br %more, again, d; again:; br b; d:; RETURN; e(%error : @owned $any Error):; throw %error",
    );
    let output = rewritten(&text, &["wrap-owned"]);
    assert!(
        output.contains("%error_slot : @owned $Optional<any Error>"),
        "{output}"
    );
}

#[test]
fn a_loop_takes_in_the_code_up_to_the_last_use_of_its_stack_cell() {
    let text = function(
        "  br head\nhead:\n  %cell = alloc_stack $I\n  store %n to %cell\n  %true = integer_literal $Builtin.Int1, -1\n  \
         cond_br %true, out, again\nagain:\n  dealloc_stack %cell\n  br head\n\
         out:\n  %x = load %cell\n  dealloc_stack %cell\n  return %x",
    );
    assert_eq!(results(&rewritten(&text, &["extend"])), results(&text));
}

#[test]
fn a_projection_is_computed_again_after_the_loop() {
    let text = function(
        "  %cell = alloc_stack $(Builtin.Int64, Builtin.Int1)\n  br head\nhead:\n  %first = tuple_element_addr %cell, 0\n  \
         store %n to %first\n  %true = integer_literal $Builtin.Int1, -1\n  cond_br %true, out, head\n\
         out:\n  %x = load %first\n  dealloc_stack %cell\n  return %x",
    );
    assert_eq!(results(&rewritten(&text, &["recompute"])), results(&text));
}

#[test]
fn what_is_open_at_a_trap_is_cleaned_up_after_it() {
    let text = ossa(
        "() -> ()",
        "a:; br b; b:; %k = MAKE; %cell = alloc_stack $Int; cond_br undef, trap, c; \
         c:; dealloc_stack %cell; destroy_value %k; cond_br undef, again, d; again:; br b; d:; RETURN; \
         trap:; apply undef() : $@convention(thin) () -> Never; unreachable",
    );
    let output = rewritten(&text, &["absorb-trap", "clean-up"]);
    assert!(
        output.contains("-> Never\n  dealloc_stack %cell\n  end_lifetime %k\n"),
        "{output}"
    );
}

#[test]
fn owned_values_go_round_and_leave_by_some_exits() {
    let text = ossa(
        "(@owned C) -> @owned C",
        "a(%first : @owned $C):; br b(%first); b(%old : @owned $C):; cond_br undef, keep, c; \
         c:; destroy_value %old; %new = MAKE; cond_br undef, again, d; again:; br b(%new); \
         d:; cond_br undef, e, f; e:; br g; f:; br g; g:; br end(%new); keep:; br end(%old); end(%r : @owned $C):; return %r",
    );
    rewritten(&text, &["wrap-owned"]);
    assert_eq!(
        steps_of(&rewrite(&text, "classes"), "exit-argument").len(),
        2
    );
}

#[test]
fn deinitialisers_run_in_their_old_order() {
    let text = ossa(
        "(@owned C) -> ()",
        "a(%older : @owned $C):; br b; b:; %cell = alloc_stack $C; %k = MAKE; store %k to [init] %cell; cond_br undef, again, d; \
         again:; destroy_addr %cell; dealloc_stack %cell; br b; d:; destroy_value %older; destroy_addr %cell; dealloc_stack %cell; RETURN",
    );
    let output = rewritten(&text, &["hoist-cell"]);
    assert!(
        output.contains("destroy_value %older\n  destroy_addr %cell\n"),
        "{output}"
    );
}

#[test]
fn a_box_that_is_borrowed_at_a_yield_leaves_the_loop_and_is_borrowed_again() {
    let end = "end_borrow %borrow; destroy_value %box";
    let body = format!(
        "a:; br b; b:; %box = alloc_box ${{ var Int }}; %borrow = begin_borrow %box; %p = project_box %borrow, 0; \
         cond_br undef, again, d; again:; {end}; br b; d:; yield %p, resume e, unwind g; e:; {end}; RETURN; g:; {end}; unwind"
    );
    let text = ossa("() -> @yields @inout Int", &body).replace("$@conv", "$@yield_once @conv");
    let output = rewritten(&text, &["reopen", "extend"]);
    assert!(
        output.contains("@owned $Optional<Builtin.NativeObject>"),
        "{output}"
    );
}

#[test]
fn a_borrow_goes_round_as_a_copy() {
    let text = ossa(
        "(@guaranteed C) -> ()",
        "a(%k : @guaranteed $C):; %first = begin_borrow %k; br b(%first); b(%l : @reborrow @guaranteed $C):; fix_lifetime %l; \
         cond_br undef, c, d; c:; br b(%l); d:; end_borrow %l; RETURN",
    );
    assert!(!rewritten(&text, &["copy-reborrow"]).contains("@reborrow"));

    let unread = text.replace("fix_lifetime %l", "fix_lifetime %k").replace(
        "br b(%l)",
        "end_borrow %l\n%next = begin_borrow %k\nbr b(%next)",
    );
    assert!(!rewritten(&unread, &["copy-reborrow"]).contains("begin_borrow %l"));
}

#[test]
fn memory_that_only_the_last_iteration_fills_gets_a_dynamic_lifetime() {
    let retry = |start: &str, end: &str| {
        let call = "try_apply undef<T>(%p) : $@convention(thin) <X> () -> (@out X, @error any Error), normal d, error e";
        format!(
            "{start}; br b; b:; {call}; e(%error : @owned $any Error):; destroy_value %error; br b; d(%none : $()):; {end}RETURN"
        )
    };
    let cell = retry(
        "a:; %p = alloc_stack $T",
        "destroy_addr %p; dealloc_stack %p; ",
    );
    rewritten(&ossa("<T> () -> ()", &cell), &["dynamic-lifetime"]);
    rewritten(
        &ossa("<T> () -> @out T", &retry("a(%p : $*T):", "")),
        &["local-copy"],
    );
}

#[test]
fn the_default_makes_a_first_value_where_it_cannot_peel() {
    let text = |ty: &str, make: &str| {
        function(&format!(
            "  br head\nhead:\n  cond_br %c, one, more\nmore:\n  %false = integer_literal $Builtin.Int1, 0\n  cond_br %false, head, two\n\
             one:\n  %a = integer_literal $I, 10\n  %x = {make} (%a, %a)\n  br out(%x)\n\
             two:\n  %b = integer_literal $I, 20\n  %y = {make} (%b, %b)\n  br out(%y)\nout(%r : {ty}):\n  return %r"
        ))
        .replace("-> Builtin.Int64", "-> Imported")
    };
    let pair = text("$(Builtin.Int64, Builtin.Int64)", "tuple");
    let number = text("$I", "builtin \"add_Int64\"")
        .replace("%a)", "%a) : $Builtin.Int64")
        .replace("%b)", "%b) : $Builtin.Int64");
    for (text, first) in [
        (pair, "#Optional.none"),
        (number, "%zero = integer_literal"),
    ] {
        let output = rewritten(&text, &[]);
        assert!(
            output.contains(first) && undefs_passed(&output) == 0,
            "{output}"
        );
        assert_eq!(results(&output), results(&text));
    }
}

#[test]
fn an_iteration_with_an_undef_is_not_copied() {
    let text = function(
        "  br head\nhead:\n  debug_value undef : $I\n  %x = builtin \"add_Int64\"(%n, %n) : $I\n  cond_fail %c\n  \
         cond_br %c, head, out\nout:\n  return %x",
    );
    assert_eq!(rewritten(&text, &[]).matches("undef").count(), 1);
    assert_eq!(declined(&rewrite(&text, "peel")), ["not-peeled"]);
}

#[test]
fn raw_sil_keeps_its_proof_of_initialisation() {
    let text = |inside: &str, after: &str| {
        let literal = "%f = function_ref @$sSb22_builtinBooleanLiteralSbBi1__tcfC : $(Builtin.Int1) -> Bool; \
                       %one = integer_literal $Builtin.Int1, -1; %true = apply %f(%one) : $(Builtin.Int1) -> Bool; \
                       %bit = struct_extract %true, #Bool._value";
        let body = format!(
            "a:; %cell = alloc_stack $Int; %v = mark_uninitialized [var] %cell; br b; b:; {literal}; cond_br %bit, c, never; \
             c:; {inside}cond_br undef, again, d; again:; br b; d:; {after}br end; never:; br end; end:; dealloc_stack %cell; RETURN"
        );
        ossa("() -> ()", &body)
    };
    assert!(!rewritten(&text("", "assign undef to %v; "), &["fold-literal"]).contains("never"));
    let always = text("assign %bit to %v; ", "").replace("cond_br undef", "cond_br %bit");
    rewritten(
        &always.replace("$Int", "$Builtin.Int1"),
        &["peel-assignment"],
    );
    let sometimes = "cond_br undef, skip, set; skip:; br b; set:; assign undef to %v; ";
    assert_declined(&text(sometimes, ""), "first-assignment");
}

#[test]
fn a_loop_keeps_its_header_if_it_can_neither_pass_out_a_value_nor_enclose_its_uses() {
    let escaping = |definition: &str, last: &str| {
        function(&format!(
            "  %older = alloc_stack $I\n  br head\nhead:\n  %x = {definition}\n  cond_fail %c\n  cond_br %c, head, out\n\
             out:\n  dealloc_stack %older\n  {last}\n  return %n"
        ))
    };
    assert_declined(
        &escaping(
            "some_instruction %n : $I to $*Builtin.Int64",
            "store %n to %x",
        ),
        "address-escapes",
    );
    assert_declined(
        &escaping("some_instruction %n", "fix_lifetime %x"),
        "untyped-escapes",
    );
    let reborrow = "a(%k : @guaranteed $C):; br b(%k); b(%l : @guaranteed $C):; fix_lifetime %l; cond_br undef, c, d; c:; br b(%l); d:; RETURN";
    assert_declined(&ossa("(@guaranteed C) -> ()", reborrow), "ownership");
}
