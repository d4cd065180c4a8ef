//! Wide tuples, switches, calls and branches, in which positions are looked up and not counted.

use super::simulator::simulate;
use super::{LOWER, common, declined, faults, module, reprint};
use irstep::ir::Stage;

const WIDTH: usize = 40;

fn each(separator: &str, item: impl Fn(usize) -> String) -> String {
    (0..WIDTH).map(item).collect::<Vec<_>>().join(separator)
}

fn lowered(text: &str) -> String {
    let mut trace = common::trace(text, LOWER);
    let result = common::result(&mut trace);
    assert!(!trace.is_empty(), "{:?}", declined(&trace));
    assert_eq!(faults(trace.ir(), Stage::Input), [""; 0], "{result}");
    result
}

#[test]
fn each_case_is_printed_with_its_own_block_or_value() {
    let select = each(", ", |at| format!("case #E.c{at}!enumelt: %n"));
    let switch = each(", ", |at| format!("case #E.c{at}!enumelt: b{at}"));
    let text = format!(
        "sil @f : $(E, Int) -> () {{\na(%e : $E, %n : $Int):\n  %s = select_enum %e, {select} : $Int\n  switch_enum %e, {switch}\n}}\n"
    );
    assert_eq!(reprint(&text), text);
}

#[test]
fn each_element_gets_its_own_projection() {
    let body = format!(
        "a:\n{}\n%t = tuple ({})\n({}) = destructure_tuple %t\n{}\nunreachable",
        each("\n", |at| format!("%v{at} = apply %get<T>()")),
        each(", ", |at| format!("%v{at}")),
        each(", ", |at| format!("%w{at}")),
        each("\n", |at| format!("destroy_value %w{at}")),
    );
    let result = lowered(&module("() -> ()", &body));
    for (stem, at) in (0..WIDTH).flat_map(|at| [("v", at), ("w", at)]) {
        let line = result
            .lines()
            .find(|line| line.contains(&format!("%{stem}{at}_addr = tuple_element_addr")))
            .unwrap();
        assert!(line.ends_with(&format!(", {at}")), "{line}");
    }
}

#[test]
fn phis_that_rotate_keep_their_values() {
    let body = format!(
        "entry(%in : @owned $T):\n{}\nbr head({})\nhead({}):\ncond_br undef, again, exit\nagain:\nbr head({})\nexit:\n{}\nreturn %in",
        each("\n", |at| format!("%v{at} = apply %get<T>()")),
        each(", ", |at| format!("%v{at}")),
        each(", ", |at| format!("%p{at} : @owned $T")),
        each(", ", |at| format!("%p{}", (at + 7) % WIDTH)),
        each("\n", |at| format!("apply %take<T>(%p{at})")),
    );
    let text = module("(@in T) -> @out T", &body);
    let (result, seen) = (lowered(&text), |text| {
        (0..8).map(|path| simulate(text, path)).collect::<Vec<_>>()
    });
    assert!(
        seen(&text).windows(2).any(|pair| pair[0] != pair[1]),
        "some paths go round the loop"
    );
    assert_eq!(seen(&result), seen(&text));
}

#[test]
fn a_call_consumes_only_what_its_own_parameter_does() {
    let call = |taken: usize| {
        let ty = each(", ", |at| {
            if at == taken {
                "@in X"
            } else {
                "@in_guaranteed X"
            }
            .to_owned()
        });
        let slots = each("\n", |at| {
            format!("%s{at} = alloc_stack $T\napply %get<T>(%s{at})")
        });
        let arguments = each(", ", |at| format!("%s{at}"));
        let body = format!(
            "a:\n{slots}\napply undef<T>({arguments}) : $<X> ({ty}) -> ()\ndestroy_addr %s30\nunreachable"
        );
        faults(&super::parse(&module("() -> ()", &body)), Stage::Input)
    };
    assert_eq!(call(29), [""; 0]);
    assert_eq!(
        call(30),
        ["%s30 is read by the destroy_addr in a after the apply in a has emptied it"]
    );
}

#[test]
fn each_part_that_is_loaded_from_an_owned_value_is_borrowed_until_its_last_use() {
    let reads = each("\n", |at| {
        format!("%k{at} = unchecked_bitwise_cast %x to $Klass\nfix_lifetime %k{at}")
    });
    let result = lowered(&module(
        "(@in T) -> ()",
        &format!("a(%x : @owned $T):\n{reads}\nunreachable"),
    ));
    assert!(
        (0..WIDTH).all(|at| result.contains(&format!("fix_lifetime %k{at}\n  end_borrow %k{at} "))),
        "{result}"
    );
}

#[test]
fn a_type_may_be_longer_than_any_part_of_one() {
    let ty = format!("({})", ["Box<T>"; 9000].join(", "));
    assert!(
        lowered(&module(
            &format!("(@in {ty}) -> ()"),
            &format!("a(%t : @owned ${ty}):\nunreachable")
        ))
        .contains("$*(")
    );
}
