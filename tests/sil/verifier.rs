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
    let fault = &super::sil().faults(&ir, ir.root(), Stage::Input).unwrap()[0];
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
        "destroy_addr %in",
        &["%out is handed back by the return in a before it is initialised"],
    );
    memory(
        "copy_addr %in to %out",
        &["%out is read by the copy_addr in a before it is initialised"],
    );
    memory(
        "destroy_addr %in; copy_addr %in to [init] %out",
        &["%in is read by the copy_addr in a after the destroy_addr in a has emptied it"],
    );
    memory(
        "apply %get<T>(%out); apply %get<T>(%out)",
        &["%out is initialised by the apply in a while it still holds a value"],
    );
    memory(
        "br b; b:; apply %get<T>(%out); cond_br undef, c, d; c:; br b; d:",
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
