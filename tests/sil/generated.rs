//! Random functions over opaque values must pass the same values to their callees before and after lowering.

use super::simulator::simulate;
use super::{LOWER, common, first_broken_step, module};
use fastrand::Rng;
use irstep::session::Request;
use irstep::text::Source;

/// An owned value's name and type.
type Owned = (String, String);

struct Writer {
    random: Rng,
    lines: Vec<String>,
    count: usize,
}

impl Writer {
    fn fresh(&mut self, stem: &str) -> String {
        self.count += 1;
        format!("{stem}{}", self.count)
    }

    fn define(&mut self, ty: &str, code: String) -> Owned {
        let name = self.fresh("%v");
        self.lines.push(format!("{name} = {code}"));
        (name, ty.to_owned())
    }

    /// A value of a type: one that is at hand, or one that is built or fetched.
    fn obtain(&mut self, ty: &str, live: &mut Vec<Owned>) -> String {
        let at_hand: Vec<usize> = (0..live.len()).filter(|&at| live[at].1 == ty).collect();
        let code = match (self.random.choice(at_hand), self.random.u8(..6)) {
            (Some(at), 0..=2) => return live.swap_remove(at).0,
            (Some(at), 3) => format!("copy_value {}", live[at].0),
            (_, 4) => format!("apply %pass<{ty}>({})", self.obtain(ty, live)),
            _ if ty == "T" || self.random.u8(..4) == 0 => format!("apply %get<{ty}>()"),
            _ => match ty
                .split_once('<')
                .map(|(name, rest)| (name, &rest[..rest.len() - 1]))
            {
                Some(("Box", inner)) => format!("struct ${ty} ({})", self.obtain(inner, live)),
                Some(("Optional", inner)) => {
                    format!(
                        "enum ${ty}, #Optional.some!enumelt, {}",
                        self.obtain(inner, live)
                    )
                }
                _ if ty == "Any" => {
                    let inner = self.ty();
                    format!(
                        "init_existential_value {}, ${inner}, $Any",
                        self.obtain(inner, live)
                    )
                }
                _ => format!(
                    "tuple ({}, {})",
                    self.obtain("T", live),
                    self.obtain("T", live)
                ),
            },
        };
        self.define(ty, code).0
    }

    fn ty(&mut self) -> &'static str {
        self.random
            .choice([
                "T",
                "T",
                "T",
                "Box<T>",
                "(T, T)",
                "(T, T)",
                "Box<(T, T)>",
                "Optional<T>",
                "Any",
            ])
            .unwrap()
    }

    /// Branches to a block that takes these types, and ends the lives of all other values.
    fn branch(&mut self, label: &str, types: &[&str], mut live: Vec<Owned>) {
        let passed: Vec<String> = types.iter().map(|ty| self.obtain(ty, &mut live)).collect();
        self.lines.extend(
            live.iter()
                .map(|(name, ty)| format!("apply %take<{ty}>({name})")),
        );
        self.lines
            .push(format!("br {label}({})", passed.join(", ")));
    }

    fn block(&mut self, label: &str, types: &[&str]) -> Vec<Owned> {
        let values: Vec<Owned> = types
            .iter()
            .map(|&ty| (self.fresh("%p"), ty.to_owned()))
            .collect();
        let parameters: Vec<String> = values
            .iter()
            .map(|(name, ty)| format!("{name} : @owned ${ty}"))
            .collect();
        self.lines
            .push(format!("{label}({}):", parameters.join(", ")));
        values
    }

    fn code(&mut self, live: &mut Vec<Owned>, depth: usize) {
        for _ in 0..self.random.usize(..4) {
            let ty = self.ty();
            match self.random.u8(..if depth == 0 { 5 } else { 8 }) {
                0 => {
                    let name = self.obtain(ty, live);
                    live.push((name, ty.to_owned()));
                }
                1..=4 => {
                    let name = self.obtain(ty, live);
                    self.use_value(name, ty, live);
                }
                kind => self.control(live, depth - 1, kind),
            }
        }
    }

    fn use_value(&mut self, name: String, ty: &str, live: &mut Vec<Owned>) {
        match (self.random.u8(..5), ty) {
            (0, _) => {
                let borrow = self.define(ty, format!("begin_borrow {name}")).0;
                self.lines.extend([
                    format!("apply %peek<{ty}>({borrow})"),
                    format!("end_borrow {borrow}"),
                ]);
                live.push((name, ty.to_owned()));
            }
            (1, _) => live.push(self.define(ty, format!("move_value {name}"))),
            (2 | 3, "(T, T)") => {
                let parts = [self.fresh("%v"), self.fresh("%v")];
                self.lines
                    .push(format!("({}) = destructure_tuple {name}", parts.join(", ")));
                live.extend(parts.map(|part| (part, "T".to_owned())));
            }
            (2 | 3, _) if ty.starts_with("Box") => {
                live.push(self.define(&ty[4..ty.len() - 1], format!("destructure_struct {name}")))
            }
            (2 | 3, "Optional<T>") => live.push(self.define(
                "T",
                format!("unchecked_enum_data {name}, #Optional.some!enumelt"),
            )),
            _ => self.lines.push(format!("apply %take<{ty}>({name})")),
        }
    }

    /// A loop, a diamond, or a diamond with an arm that never returns. Some values go in, and the rest live through.
    fn control(&mut self, live: &mut Vec<Owned>, depth: usize, kind: u8) {
        let mut inner = live.split_off(self.random.usize(..=live.len()));
        let types: Vec<&str> = (0..self.random.usize(..4)).map(|_| self.ty()).collect();
        let [join, left, right] = ["join", "left", "right"].map(|stem| self.fresh(stem));
        let is_loop = kind == 5;
        if is_loop {
            self.branch(&join, &types, inner);
            inner = self.block(&join, &types);
            self.code(&mut inner, 0);
        }
        self.lines.push(format!("cond_br undef, {left}, {right}"));
        for arm in [&left, &right]
            .into_iter()
            .take(if is_loop { 1 } else { 2 })
        {
            let mut own = inner.clone();
            self.block(arm, &[]);
            self.code(&mut own, depth);
            match arm == &right && self.random.u8(..8) == 0 {
                true => self.lines.push("unreachable".to_owned()),
                false => self.branch(&join, &types, own),
            }
        }
        live.extend(self.block(
            if is_loop { &right } else { &join },
            if is_loop { &[] } else { &types },
        ));
        live.extend(inner.into_iter().filter(|_| is_loop));
    }
}

fn function(seed: u64) -> String {
    let mut writer = Writer {
        random: Rng::with_seed(seed),
        lines: Vec::new(),
        count: 0,
    };
    let (mut live, ty) = (writer.block("entry", &["T"]), writer.ty());
    (0..2).for_each(|_| writer.code(&mut live, 2));
    let result = writer.obtain(ty, &mut live);
    writer
        .lines
        .extend(live.iter().map(|(name, _)| format!("destroy_value {name}")));
    writer.lines.push(format!("return {result}"));
    module(&format!("(@in T) -> @out {ty}"), &writer.lines.join("\n"))
}

fn assert_faithful(seed: u64, skips: &[&str], every_step: bool) {
    let text = function(seed);
    let request = Request {
        pipeline: Some(LOWER.into()),
        skips: skips.iter().map(|&skip| skip.into()).collect(),
        ..Request::default()
    };
    let mut trace = request.load(&Source::new("generated", &text)).unwrap();
    let lowered = common::result(&mut trace);
    assert!(
        lowered.contains("entry(%result"),
        "seed {seed} is not lowered:\n{text}"
    );
    assert_eq!(
        super::faults(trace.ir(), irstep::ir::Stage::Input),
        [""; 0],
        "seed {seed}:\n{text}\n{lowered}"
    );
    if every_step {
        assert_eq!(first_broken_step(&mut trace), None, "seed {seed}:\n{text}");
    }
    for path in 0..4 {
        assert_eq!(
            simulate(&lowered, path),
            simulate(&text, path),
            "seed {seed}, path {path}:\n{text}\n{lowered}"
        );
    }
}

#[test]
fn lowering_keeps_the_values_that_callees_see() {
    (0..150).for_each(|seed| assert_faithful(seed, &[], seed < 10));
}

#[test]
fn so_does_lowering_with_vetoes() {
    let optional = ["use-projection", "coalesce-operand", "place-slot"];
    (0..45).for_each(|seed| assert_faithful(seed, &[optional[seed as usize % 3]], false));
}

#[test]
#[ignore = "takes long without optimisation"]
fn lowering_keeps_the_values_of_many_more_functions() {
    (150..6000).for_each(|seed| assert_faithful(seed, &[], false));
}
