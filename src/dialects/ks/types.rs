//! Type inference, as far as `opt-lets` needs it: which values are linear maps, and which expressions are the sizes of
//! a 2019 vector. A function that the file does not declare gives an unknown type.

use super::callees::{Families, makes_linear_map, selector};
use super::era::Era;
use super::term::{
    Constructor, Expr, Kind, bindings, body, declared_type, is_spread, operands, param_types,
    params, tensor_parts,
};
use crate::dialects::parsing::recurse;
use crate::ir::{NodeId, NodeMap, Store, Sym};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// A type, or a size within one. Equal types are the same number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Type(u32);

const UNKNOWN: Type = Type(0);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Head {
    Unknown,
    /// A tensor's parts are its size and its element.
    Of(Constructor),
    /// The value of this expression, as a size.
    Size(NodeId),
    /// A size that is computed from its parts.
    Formula,
}

type Parts = SmallVec<[Type; 4]>;

pub(super) struct Types {
    table: Vec<(Head, Parts)>,
    numbers: FxHashMap<(Head, Parts), Type>,
    binders: Vec<Type>,
    families: Families,
    /// The first declaration of each name.
    functions: FxHashMap<Sym, NodeId>,
    /// In 2021, the result for each name and argument type, and under an unknown one what all overloads agree on.
    overloads: FxHashMap<(Sym, Type), Type>,
    tangents: FxHashMap<Type, Type>,
}

impl Types {
    pub fn new(ir: &Store) -> Types {
        let mut types = Types {
            table: vec![(Head::Unknown, Parts::new())],
            numbers: FxHashMap::default(),
            binders: vec![UNKNOWN; ir.id_bound()],
            families: Families::default(),
            functions: FxHashMap::default(),
            overloads: FxHashMap::default(),
            tangents: FxHashMap::default(),
        };
        for function in ir
            .children(ir.root())
            .filter(|&node| matches!(Kind::of(ir, node), Kind::Def | Kind::Edef))
        {
            let name = types.families.of(ir, ir.text(function));
            types.functions.entry(name).or_insert(function);
            if Era::of(ir) == Era::Ks2021 {
                let result = types.written(ir, declared_type(ir, function), None);
                let params: Parts = param_types(ir, function)
                    .map(|ty| types.written(ir, ty, None))
                    .collect();
                let argument = types.one(&params);
                types.overloads.insert((name, argument), result);
                let agreed = types.overloads.entry((name, UNKNOWN)).or_insert(result);
                *agreed = if *agreed == result { result } else { UNKNOWN };
            }
        }
        types
    }

    /// Gives a type to each binder of a def.
    pub fn infer_def(&mut self, ir: &Store, def: NodeId) {
        params(ir, def).for_each(|param| self.bind_param(ir, param));
        self.infer(ir, body(ir, def));
    }

    pub fn of_binder(&self, binder: NodeId) -> Type {
        self.binders[binder.index()]
    }

    pub fn head(&self, ty: Type) -> Head {
        self.table[ty.0 as usize].0
    }

    pub fn parts(&self, ty: Type) -> &[Type] {
        &self.table[ty.0 as usize].1
    }

    pub fn is_linear_map(&self, ty: Type) -> bool {
        self.head(ty) == Head::Of(Constructor::LinearMap)
    }

    pub fn field(&self, tuple: Type, index: usize) -> Type {
        self.part(tuple, Constructor::Tuple, index)
    }

    fn part(&self, ty: Type, constructor: Constructor, index: usize) -> Type {
        let parts = if self.head(ty) == Head::Of(constructor) {
            self.parts(ty)
        } else {
            &[]
        };
        parts.get(index).copied().unwrap_or_default()
    }

    /// The size and the element of a tensor.
    fn tensor(&self, ty: Type) -> (Type, Type) {
        match (self.head(ty), self.parts(ty)) {
            (Head::Of(Constructor::Tensor(_)), &[size, element]) => (size, element),
            _ => (UNKNOWN, UNKNOWN),
        }
    }

    fn intern(&mut self, head: Head, parts: &[Type]) -> Type {
        *self
            .numbers
            .entry((head, Parts::from_slice(parts)))
            .or_insert_with_key(|entry| {
                self.table.push(entry.clone());
                Type(self.table.len() as u32 - 1)
            })
    }

    fn make(&mut self, constructor: Constructor, parts: &[Type]) -> Type {
        self.intern(Head::Of(constructor), parts)
    }

    /// Several types as the one that a call passes.
    fn one(&mut self, types: &[Type]) -> Type {
        if let [only] = types {
            *only
        } else {
            self.make(Constructor::Tuple, types)
        }
    }

    fn size(&mut self, ir: &Store, expr: NodeId) -> Type {
        if Era::of(ir) == Era::Ks2019 {
            self.intern(Head::Size(expr), &[])
        } else {
            UNKNOWN
        }
    }

    /// A type of the text. In a callee's signature, `sizes` says what its variables stand for.
    fn written(&mut self, ir: &Store, ty: NodeId, sizes: Option<&NodeMap<Type>>) -> Type {
        let constructor = Constructor::of(ir, ty);
        let parts: Parts = recurse(|| match constructor {
            Constructor::Tensor(_) => {
                let (size, element) = tensor_parts(ir, ty);
                let size = match (size, sizes) {
                    (None, _) => UNKNOWN,
                    (Some(size), None) => self.size(ir, size),
                    (Some(size), Some(sizes)) => {
                        let known: Parts = ir
                            .subtree(size)
                            .filter_map(|node| sizes.get(&ir.target(node)?).copied())
                            .collect();
                        self.intern(Head::Formula, &known)
                    }
                };
                Parts::from_slice(&[size, self.written(ir, element, sizes)])
            }
            _ => ir
                .children(ty)
                .map(|part| self.written(ir, part, sizes))
                .collect(),
        });
        self.make(constructor, &parts)
    }

    fn bind_param(&mut self, ir: &Store, param: NodeId) {
        self.binders[param.index()] = self.written(ir, declared_type(ir, param), None);
    }

    fn infer(&mut self, ir: &Store, node: NodeId) -> Type {
        recurse(|| match Expr::of(ir, node) {
            Expr::Var(binder) => binder.map_or(UNKNOWN, |binder| self.of_binder(binder)),
            Expr::Integer(_) => self.make(Constructor::Integer, &[]),
            Expr::Float(_) => self.make(Constructor::Float, &[]),
            Expr::String(_) => self.make(Constructor::String, &[]),
            Expr::Bool(_) => self.make(Constructor::Bool, &[]),
            Expr::Dummy { ty } => self.written(ir, ty, None),
            Expr::Chain { body } => {
                for binding in bindings(ir, node) {
                    let (ty, is_whole) = (
                        self.infer(ir, binding.value(ir)),
                        binding.variable(ir).is_some(),
                    );
                    for (index, binder) in binding.binders(ir).enumerate() {
                        self.binders[binder.index()] =
                            if is_whole { ty } else { self.field(ty, index) };
                    }
                }
                self.infer(ir, body)
            }
            Expr::If {
                condition,
                then,
                otherwise,
            } => {
                self.infer(ir, condition);
                let (then, otherwise) = (self.infer(ir, then), self.infer(ir, otherwise));
                if then == UNKNOWN && Era::of(ir) == Era::Ks2021 {
                    otherwise
                } else {
                    then
                }
            }
            Expr::Assert { condition, body } => {
                self.infer(ir, condition);
                self.infer(ir, body)
            }
            Expr::Lam { param, body } => {
                self.bind_param(ir, param);
                let parts = [self.of_binder(param), self.infer(ir, body)];
                self.make(Constructor::Lam, &parts)
            }
            Expr::Tuple => {
                let fields: Parts = ir
                    .children(node)
                    .map(|field| self.infer(ir, field))
                    .collect();
                self.make(Constructor::Tuple, &fields)
            }
            Expr::Call { function } => {
                let mut types: Parts = operands(ir, node)
                    .map(|operand| self.infer(ir, operand))
                    .collect();
                let argument = self.one(&types);
                let is_packed = Kind::of(ir, node) == Kind::Apply
                    && !ir.first(node).is_some_and(|only| is_spread(ir, only));
                if is_packed && self.head(argument) == Head::Of(Constructor::Tuple) {
                    // No primitive's type depends on a later operand, and a tuple may be very wide.
                    types = self.parts(argument).iter().copied().take(3).collect();
                }
                let declared = self.declared(ir, node, function, argument, &types);
                declared.unwrap_or_else(|| self.primitive(ir, node, argument, &types))
            }
        })
    }

    /// The result of a call of one of the file's functions.
    fn declared(
        &mut self,
        ir: &Store,
        call: NodeId,
        name: Sym,
        argument: Type,
        types: &[Type],
    ) -> Option<Type> {
        let family = self.families.of(ir, name);
        if Era::of(ir) == Era::Ks2021 {
            let overload = |argument| self.overloads.get(&(family, argument)).copied();
            return overload(argument).or_else(|| overload(UNKNOWN));
        }
        let (derivation, base) = match ir.str(name).split_once('$') {
            Some((derivation @ ("fwd" | "rev" | "D" | "Dt"), base)) => (derivation, ir.find(base)),
            _ => ("", None),
        };
        let own = self.functions.get(&family).map(|&function| ("", function));
        let (derivation, function) =
            own.or_else(|| Some((derivation, *self.functions.get(&base?)?)))?;
        let mut sizes = NodeMap::default();
        for ((declared, operand), &ty) in
            param_types(ir, function).zip(operands(ir, call)).zip(types)
        {
            self.match_sizes(ir, declared, ty, &mut sizes);
            if Constructor::of(ir, declared) == Constructor::Integer {
                sizes.extend(
                    ir.parent(declared)
                        .map(|param| (param, self.size(ir, operand))),
                );
            }
        }
        let result = self.written(ir, declared_type(ir, function), Some(&sizes));
        Some(match derivation {
            "" => result,
            "fwd" => self.tangent(result),
            "rev" => {
                let source = self.one(&types[..types.len().saturating_sub(1)]);
                self.tangent(source)
            }
            "D" => self.make(Constructor::LinearMap, &[argument, result]),
            _ => {
                let map = self.make(Constructor::LinearMap, &[argument, result]);
                self.make(Constructor::Tuple, &[result, map])
            }
        })
    }

    /// Binds the size variables of a parameter's type to the sizes in an argument's.
    fn match_sizes(&self, ir: &Store, declared: NodeId, ty: Type, sizes: &mut NodeMap<Type>) {
        for (part, &actual) in ir.children(declared).zip(self.parts(ty)) {
            match Kind::of(ir, part) {
                Kind::Binder => drop(sizes.insert(part, actual)),
                Kind::Type => recurse(|| self.match_sizes(ir, part, actual, sizes)),
                _ => {}
            }
        }
    }

    fn primitive(&mut self, ir: &Store, call: NodeId, argument: Type, types: &[Type]) -> Type {
        let name = ir.str(ir.text(call));
        if let Some((index, _)) = selector(name) {
            return self.field(argument, index);
        }
        let of = |index: usize| types.get(index).copied().unwrap_or_default();
        let result = |this: &Types, index| this.part(of(index), Constructor::Lam, 1);
        let side = |this: &Types, index, side| this.part(of(index), Constructor::LinearMap, side);
        let vector = |this: &mut Types, index, element| {
            let size = operands(ir, call)
                .nth(index)
                .map_or(UNKNOWN, |size| this.size(ir, size));
            let rank = if this.head(of(index)) == Head::Of(Constructor::Tuple) {
                this.parts(of(index)).len()
            } else {
                1
            };
            this.make(Constructor::Tensor(rank as u32), &[size, element])
        };
        match name {
            "build" => vector(self, 0, result(self, 1)),
            "constVec" => vector(self, 0, of(1)),
            "deltaVec" => vector(self, 0, of(2)),
            "diag" => {
                let row = vector(self, 1, result(self, 2));
                vector(self, 0, row)
            }
            "Vec_init" => self.make(Constructor::Tensor(1), &[UNKNOWN, of(0)]),
            "map" | "map2" if self.head(of(1)) != Head::Unknown => {
                self.intern(self.head(of(1)), &[UNKNOWN, result(self, 0)])
            }
            "sumbuild" => result(self, 1),
            "index" => self.tensor(of(1)).1,
            "sum" => self.tensor(argument).1,
            "unzip" => {
                let (size, element) = self.tensor(argument);
                let fields = Parts::from_slice(self.parts(element));
                let columns: Parts = fields
                    .iter()
                    .map(|&field| self.make(Constructor::Tensor(1), &[size, field]))
                    .collect();
                self.make(Constructor::Tuple, &columns)
            }
            "$inline" | "$trace" | "$copydown" | "neg" | "ts_neg" => argument,
            "+" | "-" | "/" | "add" | "sub" | "div" | "tangent_add" | "ts_add" => of(0),
            "*" | "mul" | "ts_scale" | "fold" => of(1),
            "delta" => of(2),
            "size" => match self.head(argument) {
                Head::Of(Constructor::Tensor(1)) => self.make(Constructor::Integer, &[]),
                _ => UNKNOWN,
            },
            "to_float" | "exp" | "log" | "sin" | "cos" | "tanh" | "sqrt" | "abs" => {
                self.make(Constructor::Float, &[])
            }
            "lmApply" => self.tangent(side(self, 0, 1)),
            "lmApplyR" => self.tangent(side(self, 1, 0)),
            "lmScale" | "lmOne" => self.make(Constructor::LinearMap, &[of(0), of(0)]),
            "lmZero" => self.make(Constructor::LinearMap, &[of(0), of(1)]),
            "lmAdd" => self.make(
                Constructor::LinearMap,
                &[side(self, 0, 0), side(self, 0, 1)],
            ),
            "lmCompose" => self.make(
                Constructor::LinearMap,
                &[side(self, 1, 0), side(self, 0, 1)],
            ),
            _ if makes_linear_map(name) => self.make(Constructor::LinearMap, &[UNKNOWN, UNKNOWN]),
            _ => UNKNOWN,
        }
    }

    fn tangent(&mut self, ty: Type) -> Type {
        if let Some(&known) = self.tangents.get(&ty) {
            return known;
        }
        let tangent = match self.head(ty) {
            Head::Of(Constructor::Integer | Constructor::Bool | Constructor::String) => {
                self.make(Constructor::Tuple, &[])
            }
            head @ Head::Of(Constructor::Tuple | Constructor::Tensor(_)) => {
                let parts = Parts::from_slice(self.parts(ty));
                let parts: Parts =
                    recurse(|| parts.into_iter().map(|part| self.tangent(part)).collect());
                self.intern(head, &parts)
            }
            _ => ty,
        };
        self.tangents.insert(ty, tangent);
        tangent
    }
}
