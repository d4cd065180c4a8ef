//! Parsing and printing.

use super::{assert_same_meaning, meaning, module, parse, reprint, sil};
use crate::common::irstep;
use irstep::ir::{Shape, summary};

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
fn a_clause_keeps_its_text_and_its_operands() {
    for instruction in [
        "%r = alloc_ref [stack] [tail_elems $Int * %a : $Builtin.Word] $Buffer",
        "%r = keypath $KeyPath<S, Int>, (root $S; gettable_property $Int, id ##S.x, indices [%$0 : $Int : $Int]) (%a)",
        "%r = not_invented [with [nested %a] | 2] $AD__$s1f",
        "%r = apply undef(%a) : $@convention (thin) (Int) -> _scope(0) @owned Window",
    ] {
        let text = format!(
            "sil @f : $(Int) -> () {{\nbb0(%a : $Int):\n  {instruction}\n  unreachable\n}}\n"
        );
        assert_eq!(reprint(&text), text);
        let ir = parse(&text);
        let binder = |&node: &_| sil().shape(&ir, node) == Shape::Binder;
        let argument = ir.subtree(ir.root()).find(binder).unwrap();
        assert_eq!(ir.uses(argument).count(), 1, "{instruction}");
    }
}

#[test]
fn loose_spellings_mean_what_the_compiler_prints() {
    for (loose, printed) in [
        (
            "sil @f : $() -> () {\n  br bb0\nbb0:\n  unreachable\n}",
            "sil @f : $() -> () {\nbb0:\n  br bb1\nbb1:\n  unreachable\n}",
        ),
        (
            "sil @ f : $@convention (thin) <T> (Int, // c\n T /* d */) -> @\nout T",
            "sil @f : $@convention(thin) <T> (Int, T) -> @out T",
        ),
        (
            "sil @f : $() -> () {\nspecify_test \"\"\"\n  a\n  %b\n\"\"\"\n}",
            "sil @f : $() -> () {\nspecify_test \"a %b\"\n}",
        ),
        (
            "sil @f : $() -> () {\n%s = alloc_stack $Int, name \"s\"\n}",
            "sil @f : $() -> () {\n%0 = alloc_stack $Int, name \"s\", type $Int\n}",
        ),
        (
            "sil_global @g : $Int = {\n%a = metatype $T\n}",
            "sil_global @g : $Int = {\n%0 = metatype $T, loc \"a\":1:2, scope 1\n}",
        ),
        (
            "sil @f : $() -> () {\n%s = alloc_stack $[Int?]\n}",
            "sil @f : $() -> () {\n%s = alloc_stack $Array<Optional<Int>>\n}",
        ),
        (
            "@frozen\npublic struct S<T: P>\n{ var x: T; func f() -> () }",
            "sil_stage raw\nimport Swift\n@frozen public struct S<T> where T : P {\n@_hasStorage var x: T { get set }\nfunc f()\ninit(x: T)\n}",
        ),
    ] {
        assert_same_meaning(loose, loose, printed);
    }
}

#[test]
fn what_stands_outside_the_code_counts() {
    for (template, one, other) in [
        ("sil_stage ?", "raw", "canonical"),
        ("import ?", "Swift", "Foundation"),
        ("func f(_ x: ?)", "Int", "Bool"),
        ("typealias Unused = ?", "Int", "Bool"),
        ("? class C {}", "final", "open"),
        ("struct S<T> where T : ? {}", "P", "Q"),
        ("struct S { var x: Int; init(x: ?) }", "Int", "Bool"),
        ("struct S { var x: Int ? }", "", "{ get set }"),
        ("struct S { var x: Int; ? }", "", "init()"),
        ("struct S { var x: Int = 0; ? }", "", "init()"),
        ("struct S : ~Copyable { var x: Int; ? }", "", "deinit"),
        ("class C { init(x: Int); ? }", "", "init()"),
        ("class C { let x: Int; ? }", "", "init(x: Int)"),
        (
            "class A { init(); init(x: Int) }\nclass B : A { ? }",
            "",
            "override init()",
        ),
        (
            "sil @f : $(@in Int) -> () {\n[%0: ? v**]\n}",
            "read",
            "write",
        ),
        (
            "sil @f : $() -> () {\n%s = alloc_stack $Int, name \"s\", type $?\n}",
            "Int",
            "Bool",
        ),
    ] {
        let [one, other] = [one, other].map(|word| meaning(&parse(&template.replace('?', word))));
        assert_ne!(one, other, "{template}");
    }
}

#[test]
fn the_identifier_of_an_opened_archetype_is_a_name() {
    let text = |[a, b, used]: [&str; 3]| {
        let open = |name, id| {
            format!(
                "%{name} = open_existential_addr immutable_access %p to $*@opened(\"{id}\", any P) Self"
            )
        };
        let slot = format!("%s = alloc_stack $@opened(\"{used}\", any P) Self");
        module(
            "(@inout any P) -> ()",
            &format!(
                "a(%p : $*any P):\n{}\n{}\n{slot}\nunreachable",
                open("a", a),
                open("b", b)
            ),
        )
    };
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text(["1", "2", "1"])).unwrap();
    for (other, code) in [(["3", "4", "3"], 0), (["3", "4", "4"], 1)] {
        let diff = irstep(&["diff", file.path().to_str().unwrap(), "-"], text(other));
        assert_eq!(diff.code, code, "{}{}", diff.out, diff.err);
    }
}

#[test]
fn a_file_of_declarations_alone_is_known_by_its_name() {
    let (file, text) = (
        tempfile::NamedTempFile::with_suffix(".sil").unwrap(),
        "import Swift\nstruct S {}\n",
    );
    std::fs::write(&file, text).unwrap();
    assert_eq!(
        irstep(&["run", file.path().to_str().unwrap()], "").out,
        text
    );
}

#[test]
fn nothing_below_the_first_declaration_is_skipped() {
    let text = "protocol P {}\nsil_witness_table S: P module main\nsil @f : $() -> ()\n";
    assert_eq!(irstep(&["run", "-p", "none", "-"], text).out, text);
    let run = irstep(&["run", "-"], text.replace("sil_witness_table", "garbage"));
    assert!(run.code == 2 && run.err.contains(":2:"), "{}", run.err);
}

#[test]
fn an_instruction_knows_the_calls_that_it_was_inlined_through() {
    let text = r#"sil_scope 1 { loc "a.swift":1:6 parent @f : $() -> () }
sil_scope 2 { loc "a.swift":2:3 parent 1 }
sil_scope 3 { loc "b.swift":7:6 parent @g : $() -> () inlined_at 2 }
sil_scope 4 { loc "b.swift":8:5 parent 3 inlined_at 2 }
sil_scope 5 { parent @h : $() -> () inlined_at 4 }
sil @f : $() -> () {
bb0:
  %0 = tuple (), loc "c.swift":4:9, scope 5
  %1 = tuple (), loc * "<compiler-generated>":0:0, scope 3
  %2 = tuple ()
  return %2 : $(), loc "a.swift":3:1, scope 1
}
"#;
    assert_eq!(reprint(text), text);
    let ir = parse(text);
    let entry = ir.first(sil().functions(&ir)[0]).unwrap();
    let stacks = ir.children(entry).map(|instruction| {
        let frames = sil()
            .locations()
            .unwrap()
            .stack(&ir, instruction)
            .into_iter();
        let frames = frames.map(|frame| format!("{}:{}:{}", frame.file, frame.line, frame.column));
        frames.collect::<Vec<_>>().join(" ")
    });
    let expected = [
        "c.swift:4:9 b.swift:8:5 a.swift:2:3",
        "a.swift:2:3",
        "",
        "a.swift:3:1",
    ];
    assert_eq!(stacks.collect::<Vec<_>>(), expected);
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
        ("%a = tuple ()\n[...]\nreturn %a", ":4:1", "found `[...]`"),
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
    texts.iter().for_each(|text| _ = parse(text));
    let mut read = 0;
    for _ in 0..1500 {
        let mut words: Vec<&str> = texts[random.usize(..texts.len())]
            .split_inclusive([' ', '\n', '(', '<', '$'])
            .collect();
        for _ in 0..random.usize(1..3) {
            let (at, other) = (random.usize(..words.len()), random.usize(..words.len()));
            words[at] = if random.bool() { "" } else { words[other] };
        }
        let text = words.concat();
        let ir = match sil().parse(&text) {
            Ok(ir) => ir,
            Err(error) => {
                assert!(text.is_char_boundary(error.offset), "{error:?} in\n{text}");
                assert!(!error.message.is_empty(), "{text}");
                continue;
            }
        };
        read += 1;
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
    assert!(read > 500, "only {read} of the damaged texts were read");
}

#[test]
fn searches_and_measures_find_what_they_name() {
    let body = "bb0(%a : $*Box<T>):\n%s = alloc_stack $T\n%p = struct_element_addr %a, #Box.value\ncopy_addr %p to [init] %s\n\
                %b = load_borrow %s\napply %peek<T>(%s)\n%o = open_existential_ref undef : $any Bound to $@opened(\"1\", any Bound) Self";
    let ir = parse(&module("(@inout Box<T>) -> ()", body));
    assert_eq!(
        crate::common::search_hits(sil(), &ir),
        "allocations 1, borrows 1, calls 1, copies 1, openings 1, projections 1, undefs 2"
    );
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
