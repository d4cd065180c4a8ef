//! Runs the generated functions, with values or with memory, on their text alone. It panics on a misuse of memory.

use std::collections::HashMap;

/// A value, or the contents of memory.
#[derive(Clone, Debug, PartialEq)]
pub enum Tree {
    Empty,
    Leaf(usize),
    Parts(Vec<Tree>),
    /// The whole memory's number, and the parts that lead into it.
    Address(usize, Vec<usize>),
}

#[derive(Default)]
struct Machine {
    values: HashMap<String, Tree>,
    memory: Vec<Tree>,
    fetched: usize,
    seen: Vec<Tree>,
}

fn is_whole(tree: &Tree) -> bool {
    if let Tree::Parts(parts) = tree {
        parts.iter().all(is_whole)
    } else {
        *tree != Tree::Empty
    }
}

fn is_blank(tree: &Tree) -> bool {
    if let Tree::Parts(parts) = tree {
        parts.iter().all(is_blank)
    } else {
        *tree == Tree::Empty
    }
}

impl Machine {
    fn at(&mut self, address: &Tree) -> &mut Tree {
        let Tree::Address(root, path) = address else {
            panic!("{address:?} is no address")
        };
        path.iter().fold(&mut self.memory[*root], |tree, &index| {
            if *tree == Tree::Empty {
                *tree = Tree::Parts(Vec::new());
            }
            let Tree::Parts(parts) = tree else {
                panic!("{tree:?} has no parts")
            };
            parts.resize(parts.len().max(index + 1), Tree::Empty);
            &mut parts[index]
        })
    }

    /// A value itself, or what is at an address.
    fn read(&mut self, operand: &Tree, takes: bool) -> Tree {
        let Tree::Address(..) = operand else {
            return operand.clone();
        };
        let place = self.at(operand);
        assert!(is_whole(place), "read {place:?}");
        if takes {
            std::mem::replace(place, Tree::Empty)
        } else {
            place.clone()
        }
    }

    fn write(&mut self, address: &Tree, value: Tree) {
        let old = std::mem::replace(self.at(address), value);
        assert!(is_blank(&old), "overwrote {old:?}");
    }

    fn allocate(&mut self, contents: Tree) -> Tree {
        self.memory.push(contents);
        Tree::Address(self.memory.len() - 1, Vec::new())
    }

    fn fetch(&mut self, ty: &str) -> Tree {
        self.fetched += 1;
        match ty.split_once('<') {
            Some((_, inner)) => Tree::Parts(vec![self.fetch(&inner[..inner.len() - 1])]),
            None if ty == "(T, T)" => Tree::Parts(vec![self.fetch("T"), self.fetch("T")]),
            None => Tree::Leaf(self.fetched),
        }
    }

    fn call(&mut self, code: &str, operands: &[Tree]) -> Vec<Tree> {
        let (has_result, has_argument) = (code.contains("@out"), code.contains("@in"));
        let value = if let Some(argument) = operands.last().filter(|_| has_argument) {
            assert!(
                operands.len() == 1 || is_blank(self.at(&operands[0])),
                "the result's memory is in use"
            );
            let value = self.read(argument, !code.contains("@in_guaranteed"));
            self.seen.push_mut(value).clone()
        } else {
            self.fetch(code.split_once('<').unwrap().1.split(">(").next().unwrap())
        };
        if has_result && operands.len() > usize::from(has_argument) {
            self.write(&operands[0], value);
            return Vec::new();
        }
        vec![value]
    }

    fn execute(&mut self, code: &str, operands: Vec<Tree>) -> Vec<Tree> {
        match (code.split(' ').next().unwrap(), &operands[..]) {
            ("apply", _) => return self.call(code, &operands),
            ("alloc_stack", _) => return vec![self.allocate(Tree::Empty)],
            ("tuple" | "struct" | "enum" | "init_existential_value", _) => {
                return vec![Tree::Parts(operands)];
            }
            ("copy_value" | "move_value" | "begin_borrow", _) => return operands,
            (
                "destructure_tuple" | "destructure_struct" | "unchecked_enum_data",
                [Tree::Parts(parts)],
            ) => {
                return parts.clone();
            }
            ("copy_addr", [from, to]) => {
                let value = self.read(from, code.contains("[take]"));
                self.write(to, value);
            }
            ("destroy_addr", [address]) => _ = self.read(address, true),
            ("dealloc_stack", [address]) => {
                assert!(
                    is_blank(&std::mem::replace(self.at(address), Tree::Leaf(0))),
                    "leaked"
                )
            }
            ("destroy_value" | "end_borrow" | "inject_enum_addr", _) => {}
            (opcode, [address @ Tree::Address(root, path)]) if opcode.ends_with("_addr") => {
                // What an existential held before says nothing about the shape of what it holds next.
                if opcode == "init_existential_addr" {
                    self.write(address, Tree::Empty);
                }
                return vec![Tree::Address(
                    *root,
                    [path, &[usize::from(code.ends_with(", 1"))][..]].concat(),
                )];
            }
            _ => panic!("cannot run {code} on {operands:?}"),
        }
        Vec::new()
    }
}

fn names(text: &str) -> impl Iterator<Item = &str> {
    text.split([' ', ',', '(', ')'])
        .filter(|word| word.starts_with('%'))
}

/// The values that callees see, and then the result, when `path` seeds the branches.
pub fn simulate(text: &str, path: u64) -> Vec<Tree> {
    let lines: Vec<&str> = text
        .lines()
        .skip_while(|line| !line.starts_with("entry"))
        .map(str::trim)
        .filter(|line| !line.is_empty())
        .collect();
    let (mut machine, mut random) = (Machine::default(), fastrand::Rng::with_seed(path));
    let is_lowered = lines[0].contains("$*");
    let mut passed = vec![Tree::Leaf(0)];
    if is_lowered {
        passed = vec![
            machine.allocate(Tree::Empty),
            machine.allocate(Tree::Leaf(0)),
        ];
    }
    let mut at = 0;
    loop {
        let (defined, code) = lines[at].split_once(" = ").unwrap_or(("", lines[at]));
        at += 1;
        if code.ends_with(':') {
            machine
                .values
                .extend(names(code).map(str::to_owned).zip(passed.drain(..)));
            continue;
        }
        let operands: Vec<Tree> = names(code)
            .map(|name| machine.values[name].clone())
            .collect();
        let label = match code.split([' ', ',', '(']).collect::<Vec<_>>()[..] {
            ["br", label, ..] => label,
            ["cond_br", _, _, left, _, right] => [left, right][random.usize(..2)],
            ["unreachable"] => return machine.seen,
            ["return", ..] => {
                let result = machine.read(
                    &if is_lowered {
                        Tree::Address(0, Vec::new())
                    } else {
                        operands[0].clone()
                    },
                    true,
                );
                return [machine.seen, vec![result]].concat();
            }
            _ => {
                let results = machine.execute(code, operands);
                machine
                    .values
                    .extend(names(defined).map(str::to_owned).zip(results));
                continue;
            }
        };
        at = lines
            .iter()
            .position(|line| line.ends_with(':') && line.split(['(', ':']).next() == Some(label))
            .unwrap();
        passed = operands;
    }
}
