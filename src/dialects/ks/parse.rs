//! From text to a store. Whatever is a mere respelling gets one form here.

use super::build::Construct;
use super::era::Era;
use super::forms::{Form, declarations};
use super::term::{Binding, Kind, defs, param_types};
use super::{literal, print, scopes};
use crate::dialects::parsing::recurse;
use crate::ir::{Build, Builder, InsertPoint, NodeId, ParseError, Store, Sym};
use crate::text::limits;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

type Result<T> = std::result::Result<T, ParseError>;
type Parts<'t> = SmallVec<[Form<'t>; 4]>;

pub(super) fn parse(era: Era, text: &str) -> Result<Store> {
    let mut ir = Builder::new(if era == Era::Ks2019 {
        Kind::File2019
    } else {
        Kind::File2021
    });
    declarations(text, |form| {
        Lowering {
            ir: &mut ir,
            era,
            text,
            depth: 0,
            signature: None,
        }
        .declaration(form)
    })?;
    name_overloads(&mut ir);
    if era == Era::Ks2019 {
        note_functions(&mut ir);
    }
    Ok(ir.finish())
}

/// Notes a name with the parameter types on each def that shares its name.
fn name_overloads(ir: &mut Builder) {
    let defs: Vec<NodeId> = defs(ir).collect();
    let mut bearers = FxHashMap::<Sym, usize>::default();
    defs.iter()
        .for_each(|&def| *bearers.entry(ir.text(def)).or_default() += 1);
    for def in defs {
        if bearers[&ir.text(def)] > 1 {
            let types: Vec<String> = param_types(ir, def)
                .map(|ty| print::type_text(ir, ty))
                .collect();
            let name = format!("{}({})", ir.str(ir.text(def)), types.join(" "));
            let name = ir.intern(&name);
            ir.set_note(def, name);
        }
    }
}

/// Notes which variables name a function, so that one def can be verified without a look at the others.
fn note_functions(ir: &mut Builder) {
    let functions: FxHashSet<Sym> = ir
        .children(ir.root())
        .map(|declaration| ir.text(declaration))
        .collect();
    let is_free = |&node: &NodeId| Kind::of(ir, node) == Kind::Var && ir.target(node).is_none();
    let mentions: Vec<NodeId> = ir
        .subtree(ir.root())
        .filter(is_free)
        .filter(|&var| functions.contains(&ir.text(var)))
        .collect();
    mentions
        .into_iter()
        .for_each(|var| ir.set_note(var, ir.text(var)));
}

struct Lowering<'a, 't> {
    ir: &'a mut Builder,
    era: Era,
    text: &'t str,
    depth: usize,
    /// Within a signature's parameter types, the names that it binds so far.
    signature: Option<FxHashSet<&'t str>>,
}

fn parts_of(node: Form) -> Parts {
    node.parts().collect()
}

fn error<T>(node: Form, message: impl Into<String>) -> Result<T> {
    Err(ParseError {
        offset: node.range().start,
        message: message.into(),
    })
}

impl<'t> Lowering<'_, 't> {
    fn text(&self, node: Form) -> &'t str {
        &self.text[node.range()]
    }

    /// The builder, set to make nodes that come from this one.
    fn at(&mut self, node: Form) -> &mut Builder {
        self.ir.at(node.range().start)
    }

    fn make(&mut self, node: Form, kind: Kind, text: &str, children: &[NodeId]) -> NodeId {
        let text = self.ir.intern(text);
        self.at(node)
            .make_with(kind, text, children.iter().copied())
    }

    fn only_in(&self, era: Era, node: Form, what: &str) -> Result<()> {
        let (other, this) = (era.dialect_name(), self.era.dialect_name());
        if era == self.era {
            Ok(())
        } else {
            error(
                node,
                format!("{what} belongs to {other}, but this is read as {this}"),
            )
        }
    }

    fn nested<T>(&mut self, node: Form, lower: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == limits::NESTING {
            return Err(ParseError::too_deep(node.range().start));
        }
        self.depth += 1;
        let result = recurse(|| lower(self));
        self.depth -= 1;
        result
    }

    fn declaration(&mut self, node: Form<'t>) -> Result<()> {
        let parts = parts_of(node);
        let declaration = match (node.kind(), parts.as_slice()) {
            ("def", &[name, result, params, body]) => {
                let name = self.function(name)?;
                let children = [
                    vec![self.ty(result)?],
                    self.params(params)?,
                    vec![self.expr(body)?],
                ];
                self.make(node, Kind::Def, &name, &children.concat())
            }
            ("rule", &[title, params, left, right]) => {
                let title = self.string(title)?;
                let children = [
                    self.params(params)?,
                    vec![self.expr(left)?, self.expr(right)?],
                ];
                self.make(node, Kind::Rule, &title, &children.concat())
            }
            ("edef", &[name, result, params]) => {
                let name = self.function(name)?;
                let children = [vec![self.ty(result)?], self.edef_params(params)?];
                self.make(node, Kind::Edef, &name, &children.concat())
            }
            (_, parts) => {
                self.only_in(Era::Ks2021, node, "`gdef`")?;
                let (derivation, name) = (
                    self.ir.intern(self.text(parts[0])),
                    self.function(parts[1])?,
                );
                let gdef = self.make(node, Kind::Gdef, &name, &[]);
                self.ir.set_extra(gdef, derivation);
                gdef
            }
        };
        self.ir.put(declaration, InsertPoint::Last(self.ir.root()));
        let mut links = Vec::new();
        scopes::resolve(self.ir, declaration, |var, binder| {
            links.extend(binder.map(|binder| (var, binder)))
        });
        links
            .into_iter()
            .for_each(|(var, binder)| self.ir.link(var, binder));
        Ok(())
    }

    fn function(&mut self, node: Form<'t>) -> Result<String> {
        let mut name = String::new();
        let (mut inner, mut brackets) = (node, 0);
        while inner.kind() == "structured_name" {
            self.only_in(Era::Ks2021, node, "a name in brackets")?;
            let parts = parts_of(inner);
            name.extend(["[", self.text(parts[0]), " "]);
            (inner, brackets) = (parts[1], brackets + 1);
        }
        if matches!(inner.kind(), "identifier" | "operator") {
            name.push_str(self.text(inner));
        } else {
            // The type is only part of a name, so it is built apart from the program.
            let mut ir = Builder::new(Kind::File2021);
            let ty = Lowering {
                ir: &mut ir,
                signature: None,
                ..*self
            }
            .ty(inner)?;
            name.push_str(&print::type_text(&ir, ty));
        }
        Ok(name + &"]".repeat(brackets))
    }

    fn params(&mut self, node: Form<'t>) -> Result<Vec<NodeId>> {
        let params = parts_of(node);
        let names: Vec<Form> = params.iter().map(|&param| parts_of(param)[0]).collect();
        self.signature = Some(names.into_iter().map(|name| self.text(name)).collect());
        let params = params.into_iter().map(|param| self.param(param)).collect();
        self.signature = None;
        params
    }

    fn param(&mut self, node: Form<'t>) -> Result<NodeId> {
        let parts = parts_of(node);
        let ty = self.ty(parts[1])?;
        Ok(self.make(node, Kind::Param, self.text(parts[0]), &[ty]))
    }

    fn edef_params(&mut self, node: Form<'t>) -> Result<Vec<NodeId>> {
        let parts = parts_of(node);
        let is_list =
            node.kind() == "type_list" && parts.iter().all(|&part| part.kind() != "compound_type");
        if self.era == Era::Ks2021 && is_list && parts.len() != 1 {
            // The older list of types, which stands for the tuple that a call passes.
            let fields = parts
                .into_iter()
                .map(|part| self.ty(part))
                .collect::<Result<Vec<_>>>()?;
            return Ok(vec![self.make(node, Kind::Type, "Tuple", &fields)]);
        }
        if self.era == Era::Ks2021 || !is_list {
            self.only_in(Era::Ks2021, node, "an edef without a list of types")?;
            return Ok(vec![self.ty(node)?]);
        }
        self.signature = Some(FxHashSet::default());
        let types = parts.into_iter().map(|part| self.ty(part)).collect();
        self.signature = None;
        types
    }

    fn ty(&mut self, node: Form<'t>) -> Result<NodeId> {
        let parts = parts_of(node);
        self.nested(node, |this| match (node.kind(), parts.as_slice()) {
            ("scalar_type", _) => Ok(this.make(node, Kind::Type, this.text(node), &[])),
            ("identifier", _) => error(
                node,
                format!(
                    "`{}` is not a type, and .ks has no type variables: write a type such as Float",
                    this.text(node)
                ),
            ),
            ("type_list", &[only]) => this.ty(only),
            ("type_list", _) => error(node, "expected one type in these parentheses"),
            _ => this.compound_type(node, &parts),
        })
    }

    fn compound_type(&mut self, node: Form<'t>, parts: &[Form<'t>]) -> Result<NodeId> {
        let constructor = self
            .text(node)
            .split(|c: char| !c.is_ascii_alphabetic())
            .next()
            .unwrap_or_default();
        match (constructor, parts) {
            ("Vec", &[size, element]) => {
                self.only_in(Era::Ks2019, node, "a `Vec` with a size")?;
                let children = [self.size(size)?, self.ty(element)?];
                Ok(self.make(node, Kind::Type, "Vec", &children))
            }
            ("Tensor", &[rank, element]) => {
                self.only_in(Era::Ks2021, node, "`Tensor`")?;
                if self.integer(rank)?.starts_with('-') {
                    return error(
                        rank,
                        "a tensor's rank cannot be negative: write its number of dimensions",
                    );
                }
                let (rank, element) = (self.integer(rank)?, self.ty(element)?);
                let ty = self.make(
                    node,
                    Kind::Type,
                    if rank == "1" { "Vec" } else { "Tensor" },
                    &[element],
                );
                let rank = self.ir.intern(if rank == "1" { "" } else { &rank });
                self.ir.set_extra(ty, rank);
                Ok(ty)
            }
            _ => {
                if constructor == "Vec" {
                    self.only_in(Era::Ks2021, node, "a `Vec` without a size")?;
                }
                let children: Vec<NodeId> = parts
                    .iter()
                    .map(|&part| self.ty(part))
                    .collect::<Result<_>>()?;
                Ok(self.make(node, Kind::Type, constructor, &children))
            }
        }
    }

    /// In a signature, the first mention of a name as a whole size binds it.
    fn size(&mut self, node: Form<'t>) -> Result<NodeId> {
        let (name, mut signature) = (self.text(node), self.signature.take());
        let binds = node.kind() == "identifier"
            && signature.as_mut().is_some_and(|bound| bound.insert(name));
        let size = if binds {
            self.binder(node)
        } else {
            self.expr(node)
        };
        self.signature = signature;
        size
    }

    fn integer(&self, node: Form) -> Result<String> {
        literal::integer(self.text(node)).or_else(|message| error(node, message))
    }

    fn string(&self, node: Form) -> Result<String> {
        literal::unquote(self.text(node))
            .map(|value| literal::quote(&value))
            .or_else(|message| error(node, message))
    }

    fn exprs(&mut self, nodes: &[Form<'t>]) -> Result<SmallVec<[NodeId; 4]>> {
        nodes.iter().map(|&node| self.expr(node)).collect()
    }

    fn expr(&mut self, node: Form<'t>) -> Result<NodeId> {
        Ok(match node.kind() {
            "identifier" => self.make(node, Kind::Var, self.text(node), &[]),
            "boolean" => self.make(node, Kind::Bool, self.text(node), &[]),
            "integer" => self.make(node, Kind::Integer, &self.integer(node)?, &[]),
            "float" => self.make(node, Kind::Float, &literal::float(self.text(node)), &[]),
            "string" => self.make(node, Kind::String, &self.string(node)?, &[]),
            "let" => self.nested(node, |this| this.chain(node))?,
            _ => self.nested(node, |this| this.form(node))?,
        })
    }

    fn form(&mut self, node: Form<'t>) -> Result<NodeId> {
        let parts = parts_of(node);
        Ok(match (node.kind(), parts.as_slice()) {
            ("call", [function, operands @ ..]) => self.call(*function, operands)?,
            ("tuple", fields) => {
                let fields = self.exprs(fields)?;
                self.at(node).tuple(&fields)
            }
            ("if", &[condition, then, otherwise]) => {
                let (condition, then, otherwise) = (
                    self.expr(condition)?,
                    self.expr(then)?,
                    self.expr(otherwise)?,
                );
                self.at(node).conditional(condition, then, otherwise)
            }
            ("assert", &[condition, body]) => {
                let (condition, body) = (self.expr(condition)?, self.expr(body)?);
                self.at(node).assertion(condition, body)
            }
            ("lam", &[param, body]) => {
                let (param, body) = (self.param(param)?, self.expr(body)?);
                self.at(node).lambda(param, body)
            }
            ("dummy", &[ty]) => {
                self.only_in(Era::Ks2021, node, "`$dummy`")?;
                let ty = self.ty(ty)?;
                self.make(node, Kind::Dummy, "", &[ty])
            }
            ("parenthesised", &[inner]) => {
                if matches!(inner.kind(), "integer" | "float" | "string" | "boolean") {
                    self.only_in(Era::Ks2019, node, "a constant in parentheses")?;
                }
                self.expr(inner)?
            }
            _ => return error(node, "expected an expression"),
        })
    }

    fn call(&mut self, function: Form<'t>, operands: &[Form<'t>]) -> Result<NodeId> {
        let name = match (function.kind(), self.era, operands) {
            ("identifier", Era::Ks2019, []) => return self.expr(function),
            ("operator", Era::Ks2019, []) => {
                return error(function, "expected operands after this");
            }
            ("structured_name", ..) => &self.function(function)?,
            _ => self.text(function),
        };
        let operands = match operands {
            [traced, rest @ ..]
                if self.era == Era::Ks2019 && name == "$trace" && traced.kind() == "identifier" =>
            {
                SmallVec::from_slice(&[self.nested(function, |this| this.call(*traced, rest))?])
            }
            _ => self.exprs(operands)?,
        };
        let name = self.ir.intern(name);
        Ok(self.at(function).call(name, &operands))
    }

    /// Nested lets become one flat chain.
    fn chain(&mut self, node: Form<'t>) -> Result<NodeId> {
        let mut children = Vec::new();
        let mut body = node;
        while body.kind() == "let" {
            let parts = parts_of(body);
            self.bindings(parts[0], &mut children)?;
            body = parts[1];
        }
        let body = self.expr(body)?;
        if children.is_empty() {
            return Ok(body);
        }
        children.push(body);
        Ok(self.make(node, Kind::Chain, "", &children))
    }

    /// One binding if it can be read so, else a list of them.
    fn bindings(&mut self, node: Form<'t>, chain: &mut Vec<NodeId>) -> Result<()> {
        let parts = parts_of(node);
        if let &[pattern, value] = parts.as_slice()
            && (pattern.kind() == "identifier" || self.is_tuple_binding(pattern, value))
        {
            chain.push(self.binding(pattern, value)?.0);
            return Ok(());
        }
        for item in parts {
            match (item.kind(), parts_of(item).as_slice()) {
                ("pattern" | "call" | "pattern_binding", &[pattern, value]) => {
                    chain.push(self.binding(pattern, value)?.0)
                }
                _ => {
                    return error(
                        item,
                        "expected a binding: a name and a value, in parentheses",
                    );
                }
            }
        }
        Ok(())
    }

    fn is_tuple_binding(&self, pattern: Form<'t>, value: Form) -> bool {
        (self.era == Era::Ks2021 || value.kind() != "call")
            && value.kind() != "pattern_binding"
            && parts_of(pattern)
                .iter()
                .all(|&name| name.kind() == "identifier")
    }

    fn binding(&mut self, pattern: Form<'t>, value: Form<'t>) -> Result<Binding> {
        if pattern.kind() != "pattern" {
            let (variable, value) = (self.binder(pattern)?, self.expr(value)?);
            return Ok(self.at(pattern).binding(variable, value));
        }
        self.only_in(Era::Ks2021, pattern, "a tuple pattern")?;
        let binders: Vec<NodeId> = parts_of(pattern)
            .into_iter()
            .map(|name| self.binder(name))
            .collect::<Result<_>>()?;
        let value = self.expr(value)?;
        Ok(self.at(pattern).unpacking(binders, value))
    }

    fn binder(&mut self, node: Form) -> Result<NodeId> {
        match node.kind() {
            "identifier" => Ok(self.make(node, Kind::Binder, self.text(node), &[])),
            _ => error(node, "expected a name to bind"),
        }
    }
}
