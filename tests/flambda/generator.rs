//! Makes random programs that are valid and never go wrong.

use super::support::{program_with, set};
use fastrand::Rng;

#[derive(Clone, Copy, PartialEq)]
enum Type {
    Int,
    Pair,
    /// An integer or a pair.
    Option,
    /// From an integer to an integer.
    Function,
    Mutable,
}

#[derive(Clone, Default)]
struct Scope {
    /// Each variable with its type, and the height of the region that holds it, or zero.
    variables: Vec<(String, Type, usize)>,
    /// Each handler with the height of the regions at its `catch`.
    handlers: Vec<(usize, usize)>,
    height: usize,
    /// How many regions an exclave here could close.
    closable: usize,
}

impl Scope {
    fn with(&self, name: &str, of: Type, region: usize) -> Scope {
        let mut scope = self.clone();
        scope.variables.push((name.to_owned(), of, region));
        scope
    }

    fn non_tail(&self) -> Scope {
        Scope {
            closable: 0,
            ..self.clone()
        }
    }

    fn opened(&self) -> Scope {
        Scope {
            height: self.height + 1,
            closable: self.closable + 1,
            ..self.clone()
        }
    }

    fn closed(&self) -> Scope {
        let mut scope = Scope {
            height: self.height - 1,
            closable: self.closable - 1,
            ..self.clone()
        };
        scope.variables.retain(|variable| variable.2 < self.height);
        scope.handlers.retain(|handler| handler.1 < self.height);
        scope
    }
}

struct Generator {
    rng: Rng,
    stamp: usize,
}

impl Generator {
    fn name(&mut self, stem: &str) -> String {
        self.stamp += 1;
        format!("{stem}/{}", self.stamp)
    }

    /// A variable of a type, and of no region above `region`. Recent ones are likelier.
    fn pick(&mut self, scope: &Scope, of: Type, region: usize) -> Option<String> {
        let fitting = scope
            .variables
            .iter()
            .rev()
            .filter(|it| it.1 == of && it.2 <= region)
            .take(3);
        self.rng
            .choice(fitting.collect::<Vec<_>>())
            .map(|variable| variable.0.clone())
    }

    fn int(&mut self, scope: &Scope) -> String {
        self.pick(scope, Type::Int, 0).unwrap()
    }

    /// An expression whose value is an integer or on the heap.
    fn expression(&mut self, scope: &Scope, of: Type, size: usize) -> String {
        let (int, half, rest) = (self.int(scope), size / 2, size.saturating_sub(1));
        let (x, y) = (self.name("x"), self.name("y"));
        match self.rng.usize(..if size == 0 { 4 } else { 24 }) {
            0 if of == Type::Int
                && let Some(callee) = self.pick(scope, Type::Function, 0) =>
            {
                format!(
                    "(apply{}<> {callee} {int})",
                    if scope.closable > 0 && self.rng.bool() {
                        "tail"
                    } else {
                        ""
                    }
                )
            }
            1 if self.rng.usize(..4) == 0
                && let Some(handler) = scope.handlers.last() =>
            {
                format!("(exit {} {int})", handler.0)
            }
            2 if self.rng.usize(..12) == 0 => format!("(let ({x} (raise<> {int})) {x})"),
            0..=3 => match self.pick(scope, of, 0) {
                Some(variable) => variable,
                None => format!("(let ({x} (makeblock 0<> {int} {})) {x})", self.int(scope)),
            },
            4 | 5 => format!("(region {})", self.expression(&scope.opened(), of, rest)),
            6 | 7 if scope.closable > 0 => {
                format!("(exclave {})", self.expression(&scope.closed(), of, rest))
            }
            8 => {
                let arms = [(); 2].map(|()| self.expression(scope, of, half));
                format!(
                    "(let ({x} (<<> {int} {})) (if {x} then begin {} end else begin {} end))",
                    self.int(scope),
                    arms[0],
                    arms[1]
                )
            }
            9 => {
                let (body, handler) = (
                    self.expression(&scope.non_tail(), of, half),
                    scope.with(&x, Type::Int, 0),
                );
                format!(
                    "(try {body} with {x} {})",
                    self.expression(&handler, of, half)
                )
            }
            10 => {
                let (number, mut inner) = (self.stamp, scope.clone());
                inner.handlers.push((number, scope.height));
                let body = self.expression(&inner, of, half);
                format!(
                    "(catch {body} with ({number} {x}) {})",
                    self.expression(&scope.with(&x, Type::Int, 0), of, half)
                )
            }
            11 | 13 => {
                format!(
                    "(let_mutable {x} {int} {})",
                    self.expression(&scope.with(&x, Type::Mutable, 0), of, rest)
                )
            }
            12 if self.rng.bool() => {
                let body = self.expression(&scope.with(&y, Type::Pair, 0), of, rest);
                format!(
                    "(letrec ({y} (makeblock 0<> {int} {int}) {x} (makeblock 0<> {y} {x})) {body})"
                )
            }
            12 => {
                let values =
                    [(); 2].map(|()| self.expression(&scope.non_tail(), Type::Int, half / 2));
                let body = self.expression(
                    &scope.with(&x, Type::Int, 0).with(&y, Type::Int, 0),
                    of,
                    half,
                );
                format!("(letrec ({y} *{} {x} *{}) {body})", values[0], values[1])
            }
            _ => {
                let (bindings, bound, region) = self.definition(scope, &x, half);
                format!(
                    "(let ({bindings}) {})",
                    self.expression(&scope.with(&x, bound, region), of, rest * 3 / 4)
                )
            }
        }
    }

    /// Bindings that end with that of `x`, with its type and region.
    fn definition(&mut self, scope: &Scope, x: &str, size: usize) -> (String, Type, usize) {
        let (a, b, t, u) = (
            self.int(scope),
            self.int(scope),
            self.name("t"),
            self.name("u"),
        );
        let (inner, height) = (scope.non_tail(), scope.height);
        let int = |bindings| (bindings, Type::Int, 0);
        match self.rng.usize(..17) {
            0 => (format!("{x} (makeblock 0<> {a} {b})"), Type::Pair, 0),
            1 if height > 0 => (
                format!("{x} (makelocalblock 0<> {a} {b})"),
                Type::Pair,
                height,
            ),
            2 => {
                let pair = format!("(let ({u} (makeblock 0<> {a} {b})) {u})");
                (
                    format!(
                        "{t} (<<> {a} {b}) {x} *(if {t} then begin {pair} end else begin {a} end)"
                    ),
                    Type::Option,
                    0,
                )
            }
            3..=5 => {
                let of = if self.rng.bool() {
                    Type::Int
                } else {
                    Type::Pair
                };
                match self.rng.bool() {
                    true => (
                        format!(
                            "{x} *(region {})",
                            self.expression(&inner.opened(), of, size)
                        ),
                        of,
                        0,
                    ),
                    false => (format!("{x} *{}", self.expression(&inner, of, size)), of, 0),
                }
            }
            6 | 7 => self.closure(scope, x, size),
            8 if let Some(callee) = self.pick(scope, Type::Function, height) => {
                int(format!("{x} *(apply<> {callee} {a})"))
            }
            9 | 10 if let Some(pair) = self.pick(scope, Type::Pair, height) => {
                int(format!("{x} (field {}<> {pair})", self.rng.usize(..2)))
            }
            11 if let Some(option) = self.pick(scope, Type::Option, 0) => {
                int(guarded_read(x, &option, &t, &u, &a))
            }
            12 if let Some(cell) = self.pick(scope, Type::Mutable, 0) => {
                int(format!("{x} Read_mut({cell}) {t} *(assign {cell} {a})"))
            }
            13 => {
                let body = self.expression(&inner.with(&u, Type::Int, 0), Type::Int, size / 2);
                let last = self.name("last");
                int(format!(
                    "{t} Const(0) {last} Const(1) {x} *(for {u} {t} to {last} {body})"
                ))
            }
            14 => int(format!(
                "{t} Const(1) {u} (caml_ml_open_descriptor_out<> {t}) {x} (caml_ml_output_char<> {u} {a})"
            )),
            _ => int(format!(
                "{t} Const({}) {x} (-<> {t} {a})",
                self.rng.usize(..100)
            )),
        }
    }

    /// A closure, or the result of calling one whose second parameter is specialised.
    fn closure(&mut self, scope: &Scope, x: &str, size: usize) -> (String, Type, usize) {
        let (name, param, closures, region) = (
            self.name("g"),
            self.name("n"),
            self.name("s"),
            scope.height * self.rng.usize(..2),
        );
        let (mut inner, mut free_vars, mut reads) = (
            Scope::default().with(&param, Type::Int, 0),
            String::new(),
            String::new(),
        );
        let specialised = self
            .pick(scope, Type::Pair, region)
            .filter(|_| self.rng.usize(..3) == 0)
            .map(|outer| (self.name("p"), outer));
        for of in [Type::Int, Type::Pair, Type::Option, Type::Function] {
            let Some(outer) = self
                .pick(scope, of, region)
                .filter(|_| specialised.is_none() || of != Type::Pair)
            else {
                continue;
            };
            let variable = self.name("v");
            free_vars += &format!("{variable} -rename-> {outer} ");
            // A captured value may be local, so it must not be returned or kept: only read.
            match of {
                Type::Pair => reads += &self.read(&mut inner, &variable),
                Type::Function if region > 0 => {}
                _ => inner = inner.with(&variable, of, 0),
            }
        }
        let (second, table) = specialised
            .as_ref()
            .map_or_else(Default::default, |(param, outer)| {
                (param.clone(), format!("{param} := {outer}"))
            });
        specialised
            .iter()
            .for_each(|(param, _)| reads += &self.read(&mut inner, param));
        let body = format!(
            "(let ({} Const(0) {reads}) {})",
            self.name("z"),
            self.expression(&inner, Type::Int, size)
        );
        let set = set(
            &format!("({name} = fun {param} {second} -> {body})"),
            &free_vars,
            &table,
        );
        let (before, origin) = set.rsplit_once("set_of_closures_origin").unwrap();
        let mode = if region > 0 { "local" } else { "heap" };
        let bindings =
            format!("{closures} {before}alloc_mode=Alloc_{mode} set_of_closures_origin{origin}");
        let projection = format!("(project_closure {name} from {closures})");
        match specialised {
            Some((_, outer)) => {
                let callee = self.name("g");
                (
                    format!(
                        "{bindings} {callee} {projection} {x} *(apply<> {callee} {} {outer})",
                        self.int(scope)
                    ),
                    Type::Int,
                    0,
                )
            }
            None => (
                format!("{bindings} {x} {projection}"),
                Type::Function,
                region,
            ),
        }
    }

    fn read(&mut self, scope: &mut Scope, pair: &str) -> String {
        let field = self.name("field");
        *scope = scope.with(&field, Type::Int, 0);
        format!("{field} (field {}<> {pair}) ", self.rng.usize(..2))
    }
}

fn guarded_read(x: &str, option: &str, test: &str, field: &str, default: &str) -> String {
    let read = format!("(let ({field} (field 0<> {option})) {field})");
    format!(
        "{test} (isint<> {option}) {x} *(if {test} then begin {default} end else begin {read} end)"
    )
}

/// A program that prints what a random function returns or raises for two arguments.
pub fn generate(seed: u64) -> String {
    let mut generator = Generator {
        rng: Rng::with_seed(seed),
        stamp: 100,
    };
    let scope = Scope::default()
        .with("a/2", Type::Int, 0)
        .with("p/3", Type::Pair, 0);
    let body = format!(
        "(let (p/3 (makeblock 0<> a/2 a/2)) {})",
        generator.expression(&scope, Type::Int, 40)
    );
    let call = |n: usize| {
        format!(
            "effect (let (f/{n}0 camlT__f a/{n}1 Const({n}7) r/{n}2 *(try (apply<> f/{n}0 a/{n}1) with e/{n}3 e/{n}3) \
             one/{n}4 Const(1) out/{n}5 (caml_ml_open_descriptor_out<> one/{n}4) d/{n}6 Aconst(\" %d \") \
             s/{n}7 (caml_format_int<> d/{n}6 r/{n}2) l/{n}8 (string.length<> s/{n}7) zero/{n}9 Const(0) \
             done/{n} (caml_ml_output<> out/{n}5 s/{n}7 zero/{n}9 l/{n}8)) done/{n})\n"
        )
    };
    program_with(&body, &(call(4) + &call(8)))
}
