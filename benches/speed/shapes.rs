//! Generated inputs of awkward shapes. Each grows in proportion to `n`.

use std::fmt::Write;

/// A generator, and the size at which it is measured.
pub struct Shape {
    pub name: &'static str,
    pub size: usize,
    pub generate: fn(usize) -> String,
}

pub const SHAPES: [Shape; 12] = [
    Shape {
        name: "flambda, one huge function",
        size: 30_000,
        generate: |n| flambda(1, n),
    },
    Shape {
        name: "flambda, many tiny functions",
        size: 20_000,
        generate: |n| flambda(n, 1),
    },
    Shape {
        name: "flambda, deep nesting",
        size: 100_000,
        generate: flambda_nest,
    },
    Shape {
        name: "ks, one huge function",
        size: 100_000,
        generate: |n| ks(1, n, "(mul t{0} t{0})"),
    },
    Shape {
        name: "ks, many tiny functions",
        size: 20_000,
        generate: |n| ks(n, 4, "(mul t{0} x)"),
    },
    Shape {
        name: "ks, deep nesting",
        size: 100_000,
        generate: |n| ks(1, n, "(mul t{0} x)"),
    },
    Shape {
        name: "sil, one huge function",
        size: 5_000,
        generate: |n| sil(1, n),
    },
    Shape {
        name: "sil, many tiny functions",
        size: 5_000,
        generate: |n| sil(n, 1),
    },
    Shape {
        name: "sil, deep nesting",
        size: 20_000,
        generate: sil_nest,
    },
    Shape {
        name: "sil, loops with early exits",
        size: 2_000,
        generate: sil_loops,
    },
    Shape {
        name: "sil, one wide tuple",
        size: 10_000,
        generate: sil_tuple,
    },
    Shape {
        name: "llvm log, many passes",
        size: 5_000,
        generate: llvm_log,
    },
];

fn repeat(times: usize, mut piece: impl FnMut(&mut String, usize) -> std::fmt::Result) -> String {
    let mut text = String::new();
    (1..=times)
        .try_for_each(|index| piece(&mut text, index))
        .expect("a string takes any text");
    text
}

/// Functions that each bind so many regions in turn.
fn flambda(functions: usize, regions: usize) -> String {
    let definitions = repeat(functions, |text, f| {
        let base = f * (regions + 1) * 5;
        let bindings = repeat(regions, |text, r| {
            let [x, y, pair, field, earlier] =
                [1, 2, 3, 4, -1].map(|offset| (base + r * 5) as isize + offset);
            let earlier = if r == 1 {
                format!("n/{}", base + 1)
            } else {
                format!("field/{earlier}")
            };
            writeln!(
                text,
                "x/{x} *(region (let (y/{y} (+<> {earlier} {earlier}) pair/{pair} (makeblock 0<> y/{y} y/{y})) pair/{pair}))"
            )?;
            writeln!(text, "field/{field} (field 0<> x/{x})")
        });
        let (parameter, result) = (base + 1, base + regions * 5 + 4);
        writeln!(
            text,
            "(camlM__f_{f} (Set_of_closures ((set_of_closures id=M.{f} (f/{base} = fun n/{parameter}[[int]] ->"
        )?;
        writeln!(
            text,
            "(let ({bindings}) field/{result})) free_vars={{ }} specialised_args={{}}) direct_call_surrogates={{ }}"
        )?;
        writeln!(
            text,
            "alloc_mode=Alloc_heap set_of_closures_origin=M.{f}])))"
        )
    });
    format!("let_symbol\n{definitions}initialize_symbol (camlM 0 )\nEnd camlM\n")
}

/// Lets that nest in their defining expressions.
fn flambda_nest(depth: usize) -> String {
    let opening = repeat(depth, |text, i| writeln!(text, "(let (x/{i} *"));
    let closing = repeat(depth, |text, i| writeln!(text, ") x/{})", depth + 1 - i));
    format!("initialize_symbol (camlM 0 {opening}(let (c/0 Const(1)) c/0){closing})\nEnd camlM\n")
}

/// Chains of lets whose values each use the binding before, as `value` says with `{0}` for its number.
fn ks(functions: usize, lets: usize, value: &str) -> String {
    repeat(functions, |text, f| {
        let chain = repeat(lets, |text, i| {
            let value = if i % 2 == 0 { "(add t{0} x)" } else { value };
            writeln!(
                text,
                "(let (t{i} {})",
                value.replace("{0}", &(i - 1).to_string())
            )
        });
        writeln!(
            text,
            "(def f{f} Float ((x : Float) (t0 : Float))\n{chain}t{lets}{})",
            ")".repeat(lets)
        )
    })
}

/// Functions that each wrap and consume an opaque value in so many diamonds.
fn sil(functions: usize, diamonds: usize) -> String {
    let (get, take) = (
        "$@convention(thin) <U> () -> @out U",
        "$@convention(thin) <U> (@in U) -> ()",
    );
    let bodies = repeat(functions, |text, f| {
        let blocks = repeat(diamonds, |text, d| {
            writeln!(
                text,
                "  cond_br %flag, left{d}, right{d}\nleft{d}:\n  %a{d} = apply %get<T>() : {get}"
            )?;
            writeln!(
                text,
                "  %b{d} = copy_value %a{d} : $T\n  %t{d} = tuple (%a{d} : $T, %b{d} : $T)"
            )?;
            writeln!(
                text,
                "  %u{d} = apply %take<(T, T)>(%t{d}) : {take}\n  br join{d}\nright{d}:\n  br join{d}\njoin{d}:"
            )
        });
        writeln!(
            text,
            "sil [ossa] @f{f} : $@convention(thin) <T> (Builtin.Int1) -> () {{\nentry(%flag : $Builtin.Int1):"
        )?;
        writeln!(
            text,
            "  %get = function_ref @get : {get}\n  %take = function_ref @take : {take}"
        )?;
        writeln!(text, "{blocks}  %unit = tuple ()\n  return %unit : $()\n}}")
    });
    format!("sil_stage raw\nimport Builtin\nsil @get : {get}\nsil @take : {take}\n{bodies}")
}

/// A function with this body, which takes a flag and an opaque value and must return the value.
fn sil_function(body: &str) -> String {
    let header = "sil [ossa] @f : $@convention(thin) <T> (Builtin.Int1, @in T) -> @out T";
    let entry = "entry(%flag : $Builtin.Int1, %v0 : @owned $T):";
    format!("sil_stage raw\nimport Builtin\n{header} {{\n{entry}\n{body}}}\n")
}

/// Branches that each stand in one arm of the one before, and copy the value there.
fn sil_nest(depth: usize) -> String {
    let opening = repeat(depth, |text, i| {
        writeln!(
            text,
            "  cond_br %flag, then{i}, else{i}\nelse{i}:\n  br join{i}\nthen{i}:"
        )?;
        writeln!(text, "  %v{i} = copy_value %v0 : $T")
    });
    let closing = repeat(depth, |text, i| {
        let i = depth + 1 - i;
        writeln!(text, "  destroy_value %v{i} : $T\n  br join{i}\njoin{i}:")
    });
    sil_function(&format!("{opening}{closing}  return %v0 : $T\n"))
}

/// Counting loops in a row, which may each break, and trap or return early.
fn sil_loops(loops: usize) -> String {
    let int = "$Builtin.Int64";
    let body = repeat(loops, |text, l| {
        writeln!(
            text,
            "  br head{l}(%n{} : {int})\nhead{l}(%i{l} : {int}):",
            l - 1
        )?;
        writeln!(
            text,
            "  %small{l} = builtin \"cmp_slt_Int64\"(%i{l} : {int}, %n0 : {int}) : $Builtin.Int1"
        )?;
        writeln!(
            text,
            "  cond_br %small{l}, body{l}, done{l}\nbody{l}:\n  cond_br %flag, early{l}, latch{l}"
        )?;
        match l % 2 {
            0 => writeln!(text, "early{l}:\n  unreachable")?,
            _ => writeln!(text, "early{l}:\n  br exit(%i{l} : {int})")?,
        }
        writeln!(
            text,
            "latch{l}:\n  %next{l} = builtin \"add_Int64\"(%i{l} : {int}, %n0 : {int}) : {int}"
        )?;
        writeln!(
            text,
            "  br head{l}(%next{l} : {int})\ndone{l}:\n  br after{l}(%i{l} : {int})\nafter{l}(%n{l} : {int}):"
        )
    });
    let header = "sil @f : $@convention(thin) (Builtin.Int1, Builtin.Int64) -> Builtin.Int64";
    let entry = format!("entry(%flag : $Builtin.Int1, %n0 : {int}):");
    let exit =
        format!("  br exit(%n{loops} : {int})\nexit(%result : {int}):\n  return %result : {int}");
    format!("sil_stage canonical\nimport Builtin\n{header} {{\n{entry}\n{body}{exit}\n}}\n")
}

/// One tuple of so many copies of the value.
fn sil_tuple(width: usize) -> String {
    let copies = repeat(width, |text, i| {
        writeln!(text, "  %v{i} = copy_value %v0 : $T")
    });
    let elements: Vec<String> = (1..=width).map(|i| format!("%v{i} : $T")).collect();
    let tuple = format!(
        "  %all = tuple ({})\n  destroy_value %all\n",
        elements.join(", ")
    );
    sil_function(&format!("{copies}{tuple}  return %v0 : $T\n"))
}

/// Dumps of functions of 100 instructions, 20 passes each, where every pass changes one constant.
fn llvm_log(dumps: usize) -> String {
    repeat(dumps, |text, dump| {
        let (function, pass) = (dump / 20, dump % 20);
        let body = repeat(100, |text, i| {
            writeln!(
                text,
                "  %v{i} = add i32 %v{}, {}",
                i - 1,
                if i <= pass { 1000 + i } else { i }
            )
        });
        writeln!(
            text,
            "; *** IR Dump After Pass{pass} on f{function} ***\ndefine i32 @f{function}(i32 %v0) {{\nentry:\n{body}  ret i32 %v100\n}}"
        )
    })
}
