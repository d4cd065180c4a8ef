//! Parsing and printing.

use super::{module, parse, reprint, sil};
use crate::common::irstep;
use irstep::ir::{Shape, summary};
use tree_sitter::{Parser, Query, QueryCursor, StreamingIterator};

const TRICKY: &str = r#"// A comment { that stays.
sil_stage canonical

sil_global @g : $Int = {
  %0 = integer_literal $Builtin.Int64, 0
  %initval = struct $Int (%0 : $Builtin.Int64)
}

sil hidden [_semantics "a @ {"] @$s4mainτF : $@convention(thin) <τ_0_0> ({ var Int }, @in τ_0_0) -> () {
[%0: noescape **]
bb0(%0 : @closureCapture ${ var Int }, %1 : $*τ_0_0):
  %2 = string_literal utf8 "%0 \" bb1 // {", loc "a.swift":1:2, scope 3
  %3 = witness_method $τ_0_0, #Comparable."<" : <Self where Self : Comparable> (Self.Type) -> (Self) -> Bool : $() -> ()
  (%4, %5) = not_invented_yet [flag] %1 : $*τ_0_0 with (%2, undef) to $Builtin.RawPointer
  not_invented_br %4, yes bb1, #Odd.bb2, no bb2

bb1:
  unreachable

bb2:
  %6 = tuple ()
  return %6 : $()
}
"#;

#[test]
fn text_is_printed_as_it_was_read() {
    assert_eq!(reprint(TRICKY), TRICKY);
    assert_eq!(reprint(&TRICKY.replace('\n', "\r\n")), TRICKY);
}

#[test]
fn unknown_instructions_keep_their_uses_and_successors() {
    let ir = parse(TRICKY);
    let name = |node| ir.str(ir.text(node));
    let entry = ir.first(sil().functions(&ir)[0]).unwrap();
    assert_eq!(
        sil()
            .successors(&ir, entry)
            .into_iter()
            .map(name)
            .collect::<Vec<_>>(),
        ["bb1", "bb2"]
    );
    let binders = ir
        .subtree(entry)
        .filter(|&node| sil().shape(&ir, node) == Shape::Binder);
    assert_eq!(
        binders
            .map(|binder| ir.uses(binder).count())
            .collect::<Vec<_>>(),
        [0, 1, 1, 0, 1, 0]
    );
}

#[test]
fn an_instruction_may_span_lines() {
    let text = "sil @f : $(Int) -> () {\nstart (%a: $Int): /* c */\n  %t = tuple (%a : $Int, // d\n %a : $Int)\n  %e = tuple_extract %t\n  : $(Int,\n Int),\n 0\n  unreachable }";
    let printed = "sil @f : $(Int) -> () {\nstart(%a : $Int):\n  %t = tuple (%a : $Int, %a : $Int)\n  %e = tuple_extract %t : $(Int, Int), 0\n  unreachable\n}\n";
    assert_eq!(reprint(text), printed);
}

#[test]
fn without_details_types_and_locations_are_folded() {
    let ir = parse(&module(
        "(@in T) -> ()",
        "bb0(%a : @owned $T):\n%b = copy_value %a : $T, loc \"a\":1:2, scope 1\n%c = apply %pass<T>(%b)",
    ));
    let block = ir.first(sil().functions(&ir)[0]).unwrap();
    assert_eq!(
        summary(sil(), &ir, block, 200),
        "bb0(%a : @owned $T): %b = copy_value %a %c = apply undef<T>(%b)"
    );
}

#[test]
fn mistakes_are_named_with_their_place() {
    for (body, place, cause) in [
        ("%a = copy_value", ":3:6", "`copy_value` needs one operand"),
        (
            "%a = apply %f : $() -> ()",
            ":3:6",
            "`apply` needs a callee and its arguments",
        ),
        ("cond_br %c, bb0", ":3:1", "`cond_br` needs two labels"),
        ("br bb0(%a) stray", ":3:1", "`br` needs one label"),
        (
            "cond_br %c, bb0(%a)(%b), bb0",
            ":3:1",
            "`cond_br` needs two labels",
        ),
        ("%a = = load %b", ":3:4", "expected opcode"),
        ("%a = alloc_stack $Box<T", ":3:18", "`$Box<T`"),
    ] {
        let run = irstep(
            &["run", "-"],
            format!("sil @f : $() -> () {{\nbb0:\n{body}\n}}\n"),
        );
        assert!(
            run.code == 2 && run.err.contains(place) && run.err.contains(cause),
            "{body}: {}",
            run.err
        );
    }
}

#[test]
fn what_is_above_the_module_is_skipped() {
    let text = module("() -> ()", "bb0:\nunreachable");
    for above in [
        "$ swiftc -emit-sil a.swift\n",
        "a.swift:1:5: warning: unused\n  let x = 1\n      ^\n",
        "  *** SIL module before #1\n",
    ] {
        assert_eq!(
            sil().recognise(&format!("{above}{text}")),
            Some(above.len()),
            "{above}"
        );
    }
    assert_eq!(
        sil().recognise(&format!(
            "import Builtin\nstruct S {{\n  var x: Int\n}}\n{text}"
        )),
        Some(0)
    );
}

#[test]
fn damaged_text_never_panics() {
    let mut random = fastrand::Rng::with_seed(1);
    let texts: Vec<&str> = irstep::dialects::examples()
        .filter(|e| e.name.ends_with(".sil"))
        .map(|e| e.text)
        .chain([TRICKY])
        .collect();
    for _ in 0..1500 {
        let mut words: Vec<&str> = texts[random.usize(..texts.len())]
            .split_inclusive([' ', '\n', '(', '<', '$'])
            .collect();
        for _ in 0..random.usize(1..3) {
            let (at, other) = (random.usize(..words.len()), random.usize(..words.len()));
            words[at] = if random.bool() { "" } else { words[other] };
        }
        let text = words.concat();
        let Ok(ir) = sil().parse(&text) else { continue };
        reprint(&irstep::ir::print(sil(), &ir, ir.root()));
        if super::faults(&ir, irstep::ir::Stage::Input).is_empty()
            && sil().recognise(&text) == Some(0)
        {
            assert_eq!(
                crate::common::trace(&text, super::LOWER).stopped(),
                None,
                "{text}"
            );
        }
    }
}

#[test]
fn searches_and_measures_find_what_they_name() {
    let body = "bb0(%a : $*Box<T>):\n%s = alloc_stack $T\n%p = struct_element_addr %a, #Box.value\ncopy_addr %p to [init] %s\n\
                %b = load_borrow %s\napply %peek<T>(%s)\n%o = open_existential_ref undef : $any Bound to $@opened(\"1\", any Bound) Self";
    let (text, language) = (
        module("(@inout Box<T>) -> ()", body),
        sil().grammar().unwrap(),
    );
    let mut parser = Parser::new();
    parser.set_language(&language).unwrap();
    let tree = parser.parse(&text, None).unwrap();
    let hits = |query| {
        QueryCursor::new()
            .matches(
                &Query::new(&language, query).unwrap(),
                tree.root_node(),
                text.as_bytes(),
            )
            .count()
    };
    let found: Vec<_> = sil()
        .searches()
        .iter()
        .map(|search| (search.name, hits(search.query)))
        .collect();
    let expected = [
        ("allocations", 1),
        ("borrows", 1),
        ("calls", 1),
        ("copies", 1),
        ("openings", 1),
        ("projections", 1),
        ("undefs", 2),
    ];
    assert_eq!(found, expected);
    assert!(hits(sil().highlights()) > 0);
    let ir = parse(&text);
    for search in sil().searches() {
        assert_eq!(
            ir.subtree(ir.root())
                .filter(|&node| (search.is_hit)(&ir, node))
                .count(),
            hits(search.query)
        );
    }
}

#[test]
fn a_long_module_reads_like_a_short_one() {
    let functions = |range: std::ops::Range<usize>| {
        range
            .map(|n| format!("sil @f{n} : $(Word) -> ()\n"))
            .collect::<String>()
    };
    let text = format!(
        "{}/*\n{}*/\n{}typealias Word = Int\n",
        functions(0..1500),
        functions(0..1500),
        functions(1500..1600)
    );
    assert_eq!(reprint(&text), text);
    let ir = parse(&text);
    assert_eq!(
        ir.children(ir.root())
            .filter(|&item| ir.str(ir.extra(item)).ends_with("(Int) -> ()"))
            .count(),
        1600
    );
    let broken = format!("{}sil 1\n{}", functions(0..3000), functions(0..3000));
    assert_eq!(
        sil().parse(&broken).err().map(|error| error.offset),
        broken.find("1\n")
    );
}
