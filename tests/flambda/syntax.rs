//! Reading, printing, verifying and searching.

use super::support::{assert_behaviour_is_kept, example, program, set, tokens};
use crate::common::{assert_sound, irstep, result, trace};
use irstep::dialects::flambda::{FAMILY, Flambda};
use irstep::ir::{Dialect, End, Stage, print};

fn faults(body: &str) -> Vec<String> {
    let ir = Flambda.parse(&program(body)).unwrap();
    (&Flambda as &dyn Dialect)
        .verifier_errors(&ir, ir.root(), Stage::Input)
        .unwrap()
        .into_iter()
        .map(|fault| fault.message)
        .collect()
}

#[test]
fn examples_run_and_show_something() {
    for example in FAMILY.examples {
        let mut trace = trace(example.text, example.pipeline);
        assert!(
            !trace.is_empty() || !trace.journal().declined().is_empty(),
            "{}",
            example.name
        );
        assert_sound(&mut trace);
        let outcome = assert_behaviour_is_kept(&mut trace);
        assert!(
            outcome.end == End::Value(String::new()) && !outcome.output.is_empty(),
            "{}",
            example.name
        );
    }
}

#[test]
fn names_and_primitives_are_told_apart_by_context() {
    let text = program(
        r#"(let (*match*/5 *a/2 let*/6 **match*/5 *//7 (*<> let*/6 a/2) .%()/8 (<<{a.ml:1,2-3}> *//7 a/2)
                 anon_fn[a.ml:3,4--9]/9 (-48+<> .%()/8) ->>/10 Const(')') <->/11 Aconst(#"]) \" End x")
                 set_of_closures/12 (makeblock 0 (*,[(consts (0)) (non_consts ([0: *]))])<> ->>/10 <->/11)
                 unreachable/13 Aconst([|# -nan 1.500000|]) x'/14 *unreachable/13)
             (applytail*[*//7]<unroll 2><>[int] <->/11 x'/14))"#,
    );
    let ir = Flambda.parse(&text).unwrap();
    assert_eq!(tokens(&print(&Flambda, &ir, ir.root())), tokens(&text));
    let unresolved = ir
        .subtree(ir.root())
        .filter(|&node| Flambda.shape(&ir, node) == irstep::ir::Shape::Use);
    let unresolved: Vec<&str> = unresolved
        .filter(|&it| ir.target(it).is_none())
        .map(|it| ir.str(ir.text(it)))
        .collect();
    assert_eq!(unresolved, ["camlT"]);
}

#[test]
fn a_source_file_may_have_any_name() {
    let name = "anon_fn[my {file}, (2).ml:1,21--49]";
    let set = set(
        &format!("({name}/1 = fun x/2 -> (apply*[{name}/1]<{{a {{b}}/c.ml:1,2-3}}> {name}/1 x/2))"),
        "",
        "",
    );
    let text = format!(
        "let_symbol (camlT__s (Set_of_closures ({set}))) (camlT.{name}_1_closure (Project_closure (camlT__s, {name}/1)))
         effect (let (f/3 camlT.{name}_1_closure g/4 (project_closure Other.{name}/9 from f/3)) g/4)\nEnd camlT\n"
    );
    let printed = result(&mut trace(&text, "none"));
    assert_eq!(
        (tokens(&printed), printed.matches(name).count()),
        (tokens(&text), 7)
    );
}

#[test]
fn what_surrounds_a_dump_is_passed_over() {
    let plain = example("classic.flambda");
    let expected = result(&mut trace(plain, "none"));
    let warning = "$ ocamlopt -c a.ml\nFile \"a.ml\", line 1:\n1 | effect (x)\nWarning 26: unused variable x.\n";
    for text in [
        format!("After closure conversion:\n{plain}"),
        format!("End of middle end: {plain}"),
        format!("{warning}End of middle end:\n{plain}"),
        plain.replace('\n', " \r\n\t"),
    ] {
        assert_eq!(result(&mut trace(&text, "none")), expected);
    }
}

#[test]
fn bad_input_is_refused_with_its_place_and_cause() {
    for (text, message) in [
        (
            "effect\n  (let (x/1 Const(1))\n    y/2)\nEnd camlT\n",
            ":3:5: unbound variable y/2",
        ),
        (
            "effect\n  (let (x/1 Const(one)) x/1)\nEnd camlT\n",
            ":2:19: expected character or integer",
        ),
        (
            "effect\n  unreachable\nEnd camlT\nmake: done\neffect\n  unreachable\nEnd camlU\n",
            ":4:",
        ),
        (
            "effect\n  (let (x/1 Const(1)) x/1)\n",
            ":2:27: expected `End`",
        ),
        (
            "effect\n  (let (x/1 camlU) x/1)\nEnd camlT\n",
            ":2:13: camlU is neither imported nor defined above",
        ),
    ] {
        let output = irstep(&["run", "-"], text);
        assert!(
            output.code == 2 && output.err.contains(message),
            "{}",
            output.err
        );
    }
}

#[test]
fn every_truncation_is_an_error() {
    let text = example("classic.flambda");
    for end in (0..text.rfind("End").unwrap()).step_by(7) {
        assert!(
            Flambda
                .parse(&text[..end])
                .is_err_and(|error| error.offset <= end),
            "{end}"
        );
    }
}

#[test]
fn the_verifier_checks_scopes() {
    assert_eq!(
        faults("(let (x/5 *(let (y/6 *a/2) y/6)) y/6)"),
        ["y/6 is used outside its scope"]
    );
    assert_eq!(
        faults("(let (x/5 *x/5) a/2)"),
        ["x/5 is used outside its scope"]
    );
    assert_eq!(
        faults("(let (x/5 *a/2 x/5 *a/2) a/2)"),
        ["x/5 is bound twice"]
    );
    assert_eq!(
        faults("(let_mutable m/5 a/2 m/5)"),
        ["m/5 is mutable, so only Read_mut may read it"]
    );
    assert_eq!(faults("(assign a/2 a/2)"), ["a/2 is not mutable"]);
    let closure = |body, args| {
        format!(
            "(let (s/5 {}) s/5)",
            set(&format!("(g/6 = fun x/7 -> {body})"), "", args)
        )
    };
    assert_eq!(
        faults(&closure("a/2", "")),
        ["a/2 is used outside its scope"]
    );
    assert_eq!(
        faults(&closure("f/1", "")),
        ["f/1 is used outside its scope"]
    );
    assert_eq!(
        faults(&closure("g/6", "a/2 := a/2")),
        ["a/2 is not a parameter of a function of this set"]
    );
    assert_eq!(
        faults("(catch a/2 with (1) (exit 1))"),
        ["exit 1 is inside no catch of that number"]
    );
    assert_eq!(
        faults("(catch (exit 1) with (1 x/5) x/5)"),
        ["exit 1 passes 0 values, but its handler takes 1"]
    );
}

#[test]
fn the_verifier_checks_regions() {
    let stray = ["this exclave is in tail position of no open region"];
    assert_eq!(faults("(region (region (exclave (exclave a/2))))"), [""; 0]);
    assert_eq!(faults("(region (try a/2 with e/5 (exclave a/2)))"), [""; 0]);
    assert_eq!(
        faults("(catch (region (exclave (exit 1))) with (1) a/2)"),
        [""; 0]
    );
    assert_eq!(faults("(region (exclave (exclave a/2)))"), stray);
    assert_eq!(faults("(region (let (x/5 *(exclave a/2)) x/5))"), stray);
    assert_eq!(faults("(region (try (exclave a/2) with e/5 a/2))"), stray);
    assert_eq!(faults("(region (while a/2 (exclave a/2)))"), stray);
    assert_eq!(
        faults("(applytail<> f/1 a/2)"),
        ["this call closes a region, but is in tail position of none"]
    );
    assert_eq!(
        faults("(region (catch (exclave (region (exit 1))) with (1) a/2))"),
        ["exit 1 follows an exclave of a region that was open at its catch"]
    );
}

#[test]
fn only_a_call_in_tail_position_of_a_region_can_be_marked() {
    let marks = |body: &str| {
        let ir = Flambda.parse(&program(body)).unwrap();
        ir.subtree(ir.root())
            .filter_map(|node| Flambda.toggle(&ir, node))
            .map(|(extra, _)| extra)
            .collect::<Vec<_>>()
    };
    assert_eq!(
        marks(
            "(region (if a/2 then begin (apply<> f/1 a/2) end else begin (sendselftail a/2 a/2) end))"
        ),
        ["tail", ""]
    );
    assert_eq!(
        marks("(region (let (x/5 *(apply<> f/1 a/2)) (exclave (apply<> f/1 a/2))))"),
        [""; 0]
    );
}

#[test]
fn each_search_finds_its_construct() {
    let trace = trace(example("classic.flambda"), "lift-lets");
    assert_eq!(
        crate::common::search_hits(&Flambda, trace.ir()),
        "allocations 2, projections 2, regions 1, exclaves 1, calls 1, closures 1"
    );
}

#[test]
fn the_first_import_may_be_wrapped() {
    let text =
        "End of middle end:\nimport_symbol\ncamlA\neffect (let (a/1 camlA) a/1)\nEnd camlT\n";
    let run = crate::common::irstep(&["run", "-", "-p", "none"], text);
    assert!(run.out.starts_with("import_symbol camlA\n"), "{}", run.err);
}

#[test]
fn a_location_is_an_inlining_stack() {
    let stack = |location: &str| {
        let text = format!("effect (let (a/1 Const(1) b/2 (~{location} a/1)) b/2)\nEnd camlT\n");
        let trace = crate::common::trace(&text, "none");
        let (ir, locations) = (trace.ir(), trace.dialect().locations().unwrap());
        let mut stacks = ir.subtree(ir.root()).map(|node| locations.stack(ir, node));
        let frames = stacks.find(|stack| !stack.is_empty()).unwrap_or_default();
        let shown = frames
            .iter()
            .map(|it| format!("{} {} {}", it.file, it.line, it.column));
        shown.collect::<Vec<_>>().join(", ")
    };
    assert_eq!(
        stack("<{a.ml:3,2-43;list.ml:49,0--4}>"),
        "list.ml 49 1, a.ml 3 3"
    );
    assert_eq!(stack("<{C:/a.ml:7}>"), "C:/a.ml 7 0");
    assert_eq!(stack("<>"), "");
}
