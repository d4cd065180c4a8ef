//! Each kind of fault, and valid code that looks like it.

use super::{faults, module, parse};
use irstep::ir::Stage;

#[track_caller]
fn check(ty: &str, body: &str, expected: &[&str]) {
    let body = body
        .replace("; ", "\n")
        .replace("RETURN", "%r = tuple ()\nreturn %r");
    assert_eq!(faults(&parse(&module(ty, &body)), Stage::Input), expected);
}

#[test]
fn blocks_and_edges() {
    check(
        "() -> ()",
        "a:; %x = tuple ()",
        &["a does not end in a terminator"],
    );
    check(
        "() -> ()",
        "a:; br b; unreachable; b:; unreachable",
        &["a goes on after its br"],
    );
    check("() -> ()", "a:; br nowhere", &["there is no block nowhere"]);
    check(
        "() -> ()",
        "a:; br b; b(%x : $Int):; unreachable",
        &["the branch passes 0 values to b, which takes 1"],
    );
    check(
        "() -> ()",
        "a:; %n = integer_literal $Builtin.Int1, 0; br b(%n); b(%x : $Builtin.Int8):; unreachable",
        &["the branch passes a $Builtin.Int1 to %x of b, which is a $Builtin.Int8"],
    );
}

#[test]
fn definitions_dominate_uses() {
    check(
        "() -> ()",
        "a:; return %x",
        &["%x is used by the return in a, but is not defined"],
    );
    check(
        "() -> ()",
        "a:; %r = tuple (); RETURN",
        &["%r is defined twice"],
    );
    check(
        "() -> ()",
        "a:; br c; b:; return %x; c:; %x = tuple (); br b",
        &[],
    );
    let body = "a:\ncond_br undef, b, c\nb:\n%x = tuple ()\nbr c\nc:\nreturn %x";
    check(
        "() -> ()",
        body,
        &["%x = tuple in b does not dominate its use by the return in c"],
    );
    let ir = parse(&module("() -> ()", body));
    let fault = &super::sil()
        .verifier_errors(&ir, ir.root(), Stage::Input)
        .unwrap()[0];
    assert_eq!(fault.related, ir.target(fault.node));
    check(
        "() -> ()",
        "a:; %m = metatype $@thick (@opened(\"1\", any Bound) Self).Type; \
         %o = open_existential_ref undef : $any Bound to $@opened(\"1\", any Bound) Self; unreachable",
        &["%o opens an archetype, but does not dominate its use by %m = metatype in a"],
    );
}

#[test]
fn operands_are_of_the_sort_that_their_instructions_need() {
    let used = |code: &str, expected: &[&str]| {
        check(
            "(Int, @inout Int) -> ()",
            &format!("a(%n : $Int, %p : $*Int):; {code}; unreachable"),
            expected,
        )
    };
    used(
        "store %n to [trivial] %p; %x = load [trivial] %p : $*Swift.Int",
        &[],
    );
    used(
        "%x = load [trivial] %n",
        &["%n is a $Int, but %x = load in a needs an address"],
    );
    used(
        "%x = struct_extract %p, #Int._value",
        &["%p is a $*Int, but %x = struct_extract in a needs an object"],
    );
    used(
        "debug_value %p : $Int",
        &["%p is a $*Int, but the debug_value in a uses it as a $Int"],
    );
    let wide = "%w = integer_literal $Builtin.Int8, 0";
    used(
        &format!("{wide}; cond_fail %w"),
        &["%w is a $Builtin.Int8, but the cond_fail in a needs a $Builtin.Int1"],
    );
    used(
        &format!("{wide}; %s = struct $Int (%w : $Builtin.Int64)"),
        &["%w is a $Builtin.Int8, but %s = struct in a uses it as a $Builtin.Int64"],
    );
    // A convention that irstep does not know may give an address.
    used(
        "%q = apply undef() : $() -> @guaranteed_address Int; %x = load [trivial] %q",
        &[],
    );
}

#[test]
fn the_stack_is_nested() {
    let slots = "a:; %s = alloc_stack $Int; %t = alloc_stack $Int";
    let freed =
        |rest: &str, expected: &[&str]| check("() -> ()", &format!("{slots}; {rest}"), expected);
    freed("dealloc_stack %t; dealloc_stack %s; RETURN", &[]);
    freed("unreachable", &[]);
    freed(
        "dealloc_stack %s; dealloc_stack %t; RETURN",
        &["%s is freed before %t, which was allocated after it"],
    );
    freed(
        "dealloc_stack %t; dealloc_stack %t; RETURN",
        &["%t is freed twice"],
    );
    freed(
        "dealloc_stack %t; RETURN",
        &["the slot %s is not freed before the return"],
    );
    freed(
        "cond_br undef, b, c; b:; dealloc_stack %t; br d; c:; br d; d:; dealloc_stack %s; RETURN",
        &["the slot %t is freed on only some of the paths into d"],
    );
}

#[test]
fn memory_is_initialised_once_before_it_is_read() {
    let memory = |body: &str, expected: &[&str]| {
        check(
            "(@in T) -> @out T",
            &format!("a(%out : $*T, %in : $*T):; {body}; RETURN"),
            expected,
        )
    };
    memory("copy_addr [take] %in to [init] %out", &[]);
    memory(
        "%b = load_borrow %in; copy_addr [take] %in to [init] %out; end_borrow %b",
        &["%in is read by the end_borrow in a after the copy_addr in a has emptied it"],
    );
    memory(
        "copy_addr %in to [init] %out",
        &["%in is left behind by the return in a while it still holds a value"],
    );
    memory(
        "%s = alloc_stack $T; copy_addr %in to [init] %s; dealloc_stack %s; copy_addr [take] %in to [init] %out",
        &["%s is freed by the dealloc_stack in a while it still holds a value"],
    );
    memory(
        "%s = alloc_stack $Int; %n = load [trivial] %s; dealloc_stack %s; copy_addr [take] %in to [init] %out",
        &["%s is read by the load in a before it is initialised"],
    );
    memory(
        "destroy_addr %in",
        &["%out is handed back by the return in a before it is initialised"],
    );
    memory(
        "copy_addr [take] %in to %out",
        &["%out is read by the copy_addr in a before it is initialised"],
    );
    memory(
        "destroy_addr %in; copy_addr %in to [init] %out",
        &["%in is read by the copy_addr in a after the destroy_addr in a has emptied it"],
    );
    memory(
        "destroy_addr %in; apply %get<T>(%out); apply %get<T>(%out)",
        &["%out is initialised by the apply in a while it still holds a value"],
    );
    memory(
        "destroy_addr %in; br b; b:; apply %get<T>(%out); cond_br undef, c, d; c:; br b; d:",
        &["%out is initialised by the apply in b while it still holds a value"],
    );
    memory(
        "apply %pass<T>(%in, %in); copy_addr [take] %in to [init] %out",
        &["%in is a result of the apply in a, and is also its argument"],
    );
}

#[test]
fn memory_is_followed_part_by_part() {
    let first = "a(%out : $*(T, T)):; %x = tuple_element_addr %out, 0; %y = tuple_element_addr %out, 1; apply %get<T>(%x)";
    check(
        "() -> @out (T, T)",
        &format!("{first}; apply %get<T>(%y); RETURN"),
        &[],
    );
    check(
        "() -> @out (T, T)",
        &format!("{first}; RETURN"),
        &["%out is handed back by the return in a before it is initialised"],
    );
    let cases = "a(%out : $*Optional<T>):; cond_br undef, b, c; b:; inject_enum_addr %out, #Optional.none!enumelt; br d; \
                 c:; %p = init_enum_data_addr %out, #Optional.some!enumelt; apply %get<T>(%p); \
                 inject_enum_addr %out, #Optional.some!enumelt; br d; d:; RETURN";
    check("() -> @out Optional<T>", cases, &[]);
    let unfilled = cases.replace("apply %get<T>(%p); ", "");
    check(
        "() -> @out Optional<T>",
        &unfilled,
        &["%out is handed back by the return in d before it is initialised"],
    );
}

#[test]
fn what_the_compiler_allows_is_valid() {
    let valid = |body: &str| {
        check(
            "(@owned Klass) -> ()",
            &format!("a(%k : @owned $Klass):; {body}; RETURN"),
            &[],
        )
    };
    // A value and its borrow go on together.
    valid(
        "%b = begin_borrow %k; br b(%k, %b); b(%l : @owned $Klass, %c : @guaranteed $Klass):; end_borrow %c; destroy_value %l",
    );
    valid(
        "%b = begin_borrow %k; %i = begin_borrow %b; br b(%b, %i); b(%c : @guaranteed $Klass, %j : @guaranteed $Klass):; \
         end_borrow %j; end_borrow %c; destroy_value %k",
    );
    // Trivial memory may be assigned and destroyed while it is uninitialised.
    valid("%s = alloc_stack $Int; destroy_addr %s; dealloc_stack %s; destroy_value %k");
    // The empty case of an enum needs no destroying.
    valid(
        "%o = enum $Optional<Klass>, #Optional.some!enumelt, %k; %c = copy_value %o; %s = alloc_stack $Optional<Klass>; \
         store %c to [init] %s; switch_enum %o, case #Optional.some!enumelt: b, case #Optional.none!enumelt: c; \
         b(%l : @owned $Klass):; destroy_value %l; destroy_addr %s; br d; c:; br d; d:; dealloc_stack %s",
    );
}

#[test]
fn a_callee_with_effects_need_not_read_all_of_its_argument() {
    let errors = |effects: &str| {
        let ty = "$@convention(thin) (@in_guaranteed (Klass, Klass)) -> ()";
        let body = format!(
            "a(%two : $*(Klass, Klass)):\n%f = function_ref @look : {ty}\n%l = tuple_element_addr %two, 0\n\
             destroy_addr %l\napply %f(%two) : {ty}\nunreachable"
        );
        let text = module("(@in (Klass, Klass)) -> ()", &body);
        faults(
            &parse(&format!("{text}sil @look : {ty}{effects}\n")),
            Stage::Input,
        )
        .len()
    };
    assert_eq!(
        ["", " {\n[%0: read v**]\n}", " {\n[%0: read s1]\n}"].map(errors),
        [1, 1, 0]
    );
}

#[test]
fn an_owned_value_is_consumed_once_on_every_path() {
    let owned = |body: &str, expected: &[&str]| {
        check(
            "(@owned Klass) -> ()",
            &format!("a(%k : @owned $Klass):; {body}"),
            expected,
        )
    };
    owned("destroy_value %k; RETURN", &[]);
    owned("unreachable", &[]);
    owned(
        "%t = tuple (%k, undef : $Int); (%x, %n) = destructure_tuple %t; apply %take<Klass>(%x); RETURN",
        &[],
    );
    owned(
        "br b(%k); b(%x : @owned $Klass):; cond_br undef, c, d; c:; br b(%x); d:; destroy_value %x; RETURN",
        &[],
    );
    // An instruction that irstep does not know may consume it.
    owned("some_instruction %k; RETURN", &[]);
    owned(
        "RETURN",
        &["%k is not consumed on a path to the return in a"],
    );
    owned(
        "destroy_value %k; apply %take<Klass>(%k); RETURN",
        &["%k is consumed by the destroy_value in a, and again by the apply in a"],
    );
    owned(
        "destroy_value %k; br b; b:; apply %peek<Klass>(%k); RETURN",
        &["%k is used by the apply in b after the destroy_value in a has consumed it"],
    );
    owned(
        "cond_br undef, b, c; b:; destroy_value %k; br d; c:; br d; d:; RETURN",
        &["%k is consumed on only some of the paths into d"],
    );
    owned(
        "br b; b:; %x = copy_value %k; cond_br undef, c, d; c:; br b; d:; destroy_value %x; destroy_value %k; RETURN",
        &["%x is not consumed on a path to the br in c"],
    );
    // A loop that never returns may leak, but may not consume twice.
    owned("br b; b:; %x = copy_value %k; br b", &[]);
    owned(
        "br b; b:; destroy_value %k; br b",
        &["%k is consumed by the destroy_value in b, and again in the next iteration"],
    );
}

#[test]
fn borrows_and_accesses_are_closed_and_enclose_their_uses() {
    let scoped = |body: &str, expected: &[&str]| {
        let entry = "a(%t : @owned $(Klass, Int), %p : $*Int):; %b = begin_borrow %t; %k = tuple_extract %b, 0";
        check(
            "(@owned (Klass, Int), @inout Int) -> ()",
            &format!("{entry}; {body}; RETURN"),
            expected,
        )
    };
    scoped("fix_lifetime %k; end_borrow %b; destroy_value %t", &[]);
    scoped(
        "br b(%b); b(%c : @guaranteed $(Klass, Int)):; end_borrow %c; destroy_value %t",
        &[],
    );
    scoped(
        "%n = tuple_extract %b, 1; end_borrow %b; store %n to [trivial] %p; destroy_value %t",
        &[],
    );
    scoped(
        "destroy_value %t; end_borrow %b",
        &["%t is consumed by the destroy_value in a during the borrow %b"],
    );
    scoped(
        "end_borrow %b; fix_lifetime %k; destroy_value %t",
        &[
            "%k is used by the fix_lifetime in a after the end_borrow in a has ended the borrow %b, on which it depends",
        ],
    );
    scoped(
        "end_borrow %b; destroy_value %t; %a = begin_access [read] [static] %p",
        &["the access %a is not ended on a path to the return in a"],
    );
    scoped(
        "destroy_value %k",
        &["%k is borrowed, but the destroy_value in a consumes it"],
    );
    scoped(
        "end_borrow %k",
        &["%k is borrowed, but the end_borrow in a needs the value that began a borrow"],
    );
    scoped(
        "%n = tuple_extract %t, 1",
        &["%t is owned, but %n = tuple_extract in a needs a borrowed value"],
    );
    scoped(
        "%n = load [copy] %p",
        &["a $Int is trivial, but %n = load in a treats it as non-trivial"],
    );
    check(
        "(@owned Klass) -> ()",
        "a(%k : @guaranteed $Klass):; RETURN",
        &["%k is declared borrowed, but the caller passes it owned"],
    );
}

#[test]
fn the_other_party_of_a_second_consume_is_the_first() {
    let body = "a(%k : @owned $Klass):\ndestroy_value %k\nend_lifetime %k\nunreachable";
    let ir = parse(&module("(@owned Klass) -> ()", body));
    let error = &super::sil()
        .verifier_errors(&ir, ir.root(), Stage::Input)
        .unwrap()[0];
    let opcodes = [error.node, error.related.unwrap()]
        .map(|operand| ir.str(ir.text(ir.parent(operand).unwrap())));
    assert_eq!(opcodes, ["end_lifetime", "destroy_value"]);
}

#[test]
fn calls_branches_and_returns_have_the_right_types() {
    let typed = |body: &str, expected: &[&str]| {
        check(
            "(Int, Bool) -> Int",
            &format!("a(%n : $Int, %b : $Bool):; {body}"),
            expected,
        )
    };
    typed(
        "%r = apply undef(%n, %b) : $@convention(thin) (Swift.Int, Bool) -> Int; return %r",
        &[],
    );
    // Either name may be an alias.
    typed(
        "%r = apply undef(%n) : $@convention(thin) (Count) -> Size; return %r",
        &[],
    );
    typed(
        "%s = alloc_stack $Int; return %s",
        &["%s is a $*Int, but the return in a needs an object"],
    );
    typed(
        "return %b",
        &["%b is a $Bool, but the return in a needs a $Int"],
    );
    typed(
        "throw %n",
        &["the throw in a throws, but the function's type has no error"],
    );
    typed(
        "br b(%b); b(%x : $Int):; return %x",
        &["the branch passes a $Bool to %x of b, which is a $Int"],
    );
    typed(
        "%r = apply undef(%n) : $@convention(thin) (Int, Int) -> Int; return %r",
        &["%r = apply in a passes 1 argument, but its callee takes 2"],
    );
    typed(
        "apply %peek<[Int]>(%n); return %n",
        &["%n is a $Int, but the apply in a needs a $[Int]"],
    );
    typed(
        "%r = apply undef() : $@convention(thin) () -> Bool; return %r : $Int",
        &["%r is a $Bool, but the return in a uses it as a $Int"],
    );
    typed(
        "%s = struct $Box<Int> (%b); return %n",
        &["%b is a $Bool, but %s = struct in a needs a $Int"],
    );
    check(
        "(Int) -> ()",
        "a:; RETURN",
        &["a takes 0 arguments, but the function's type has 1"],
    );
}

/// The verifier takes shortcuts through the dominator tree. This follows every edge.
#[test]
fn memory_is_followed_along_every_path_of_any_graph() {
    const CODE: [&str; 3] = ["apply %get<T>(%s)", "apply %peek<T>(%s)", "destroy_addr %s"];
    let (mut random, mut verdicts) = (fastrand::Rng::with_seed(0), [0; 2]);
    for _ in 0..1500 {
        let len = random.usize(2..14);
        let mut block = |at: usize| {
            let code = if at == 0 {
                Some(0)
            } else {
                Some(random.usize(..12)).filter(|&code| code < CODE.len())
            };
            let mut next = || {
                if random.u8(..5) == 0 {
                    random.usize(1..len)
                } else {
                    random.usize(at + 1..at + 4)
                }
            };
            (code, [next(), next()].map(|next| next.min(len)))
        };
        let blocks: Vec<(Option<usize>, [usize; 2])> = (0..len).map(&mut block).collect();

        let (mut waiting, mut seen, mut is_wrong) =
            (vec![(0, false)], std::collections::HashSet::new(), false);
        while let Some((at, is_full)) = waiting.pop() {
            if let Some(&(code, next)) = blocks.get(at).filter(|_| seen.insert((at, is_full))) {
                is_wrong |= code.is_some_and(|code| (code == 0) == is_full);
                waiting.extend(next.map(|next| (next, code.map_or(is_full, |code| code != 2))));
            }
        }
        let text = blocks.iter().enumerate().map(|(at, (code, [yes, no]))| {
            let slot = if at == 0 { "%s = alloc_stack $T" } else { "" };
            format!(
                "b{at}:\n{slot}\n{}\ncond_br undef, b{yes}, b{no}\n",
                code.map_or("", |code| CODE[code])
            )
        });
        let text = module(
            "() -> ()",
            &format!("{}b{len}:\nunreachable", text.collect::<String>()),
        );
        assert_eq!(
            !faults(&parse(&text), Stage::Input).is_empty(),
            is_wrong,
            "{text}"
        );
        verdicts[usize::from(is_wrong)] += 1;
    }
    assert!(verdicts.iter().all(|&count| count > 200), "{verdicts:?}");
}

#[test]
fn a_cast_or_a_switch_passes_its_operand_on() {
    check(
        "(@in Any) -> ()",
        "a(%x : @owned $Any):; checked_cast_br Any in %x to T, b, c; b(%t : @owned $T):; unreachable; c:; unreachable",
        &["c has no argument for the value that the checked_cast_br in a passes"],
    );
    check(
        "(@in Optional<T>) -> ()",
        "a(%x : @owned $Optional<T>):; switch_enum %x, case #Optional.none!enumelt: b, case #Optional.some!enumelt: c; \
         b:; unreachable; c:; unreachable",
        &["c has no argument for the value that the switch_enum in a passes"],
    );
}

#[test]
fn a_coroutine_yields_what_its_type_says_and_is_ended_by_its_token() {
    let called = |rest: &str, expected: &[&str]| {
        let call = "(%x, %token) = begin_apply undef<T>() : $@yield_once @convention(thin) <X> () -> @yields @in X";
        check("() -> ()", &format!("a:; {call}; {rest}; RETURN"), expected);
    };
    called("destroy_value %x; end_apply %token", &[]);
    called(
        "end_apply %token",
        &["%x is not consumed on a path to the return in a"],
    );
    called(
        "abort_apply %x",
        &["%x is not the token of a begin_apply, which the abort_apply in a needs"],
    );
}

#[test]
fn types_are_spelt_whole() {
    check(
        "() -> (@out T Klass)",
        "a:; unreachable",
        &["the function's type has `T Klass`, which is not one type"],
    );
    let [one, other] = ["1", "2"].map(|id| format!("$@opened(\"{id}\", any P) Self"));
    check(
        "(@in_guaranteed any P) -> ()",
        &format!(
            "a(%p : @guaranteed $any P):; %o = open_existential_value %p to {one}; fix_lifetime %o : {other}; RETURN"
        ),
        &[&format!(
            "%o is a {one}, but the fix_lifetime in a uses it as a {other}"
        )],
    );
}

#[test]
fn an_existential_is_made_from_the_archetype_that_it_names() {
    let opened =
        |id: u8| format!("@opened(\"0A0A0A0A-0000-4000-8000-00000000000{id}\", any P) Self");
    let erased = |id: u8, expected: &[&str]| {
        let (one, two, named) = (opened(1), opened(2), opened(id));
        let code = format!(
            "a(%e : @guaranteed $any P):; %one = open_existential_value %e to ${one}; \
             %two = open_existential_value %e to ${two}; %c = copy_value %one : ${one}; \
             %x = init_existential_value %c : ${one}, ${named}, $Any; unreachable"
        );
        check("(@in_guaranteed any P) -> ()", &code, expected);
    };
    erased(1, &[]);
    let (one, two) = (opened(1), opened(2));
    erased(
        2,
        &[&format!(
            "%c is a ${one}, but %x = init_existential_value in a needs a ${two}"
        )],
    );
}
