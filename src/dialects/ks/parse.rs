//! From text to a store. Whatever is a mere respelling gets one form here.

use super::era::Era;
use super::tree::{Binding, Kind, Make, defs, param_types};
use super::{literal, print, scopes};
use crate::dialects::parsing::{parse_tree, recurse};
use crate::ir::{Build, Builder, NodeId, ParseError, Spot, Store, Sym};
use crate::limits;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use tree_sitter::{Language, Node, TreeCursor};
use tree_sitter_language::LanguageFn;

type Result<T> = std::result::Result<T, ParseError>;
type Parts<'t> = SmallVec<[Node<'t>; 4]>;

pub(super) fn language() -> Language {
    unsafe extern "C" {
        fn tree_sitter_ks() -> *const ();
    }
    // SAFETY: this is the function that tree-sitter generates for the grammar.
    unsafe { LanguageFn::from_raw(tree_sitter_ks) }.into()
}

pub(super) fn parse(era: Era, text: &str) -> Result<Store> {
    let language = language();
    let kinds = (0..language.node_kind_count() as u16).map(|id| {
        let name = language.node_kind_for_id(id).filter(|_| language.node_kind_is_named(id));
        name.filter(|name| !name.ends_with("comment")).unwrap_or_default()
    });
    let kinds: Vec<&str> = kinds.collect();
    let mut ir = Builder::new(if era == Era::Ks2019 { Kind::File2019 } else { Kind::File2021 });
    let tree = parse_tree(&language, text)?;
    let mut lowering =
        Lowering { ir: &mut ir, era, text, kinds: &kinds, cursor: tree.walk(), depth: 0, signature: None };
    for declaration in lowering.parts(tree.root_node()) {
        lowering.declaration(declaration)?;
    }
    name_overloads(&mut ir);
    Ok(ir.finish())
}

/// Notes a name with the parameter types on each def that shares its name.
fn name_overloads(ir: &mut Builder) {
    let defs: Vec<NodeId> = defs(ir).collect();
    let mut bearers = FxHashMap::<Sym, usize>::default();
    defs.iter().for_each(|&def| *bearers.entry(ir.text(def)).or_default() += 1);
    for def in defs {
        if bearers[&ir.text(def)] > 1 {
            let types: Vec<String> = param_types(ir, def).map(|ty| print::type_text(ir, ty)).collect();
            let name = format!("{}({})", ir.str(ir.text(def)), types.join(" "));
            let name = ir.intern(&name);
            ir.set_note(def, name);
        }
    }
}

struct Lowering<'a, 't> {
    ir: &'a mut Builder,
    era: Era,
    text: &'t str,
    /// The name of each kind of the grammar, which is empty for punctuation and comments.
    kinds: &'t [&'t str],
    cursor: TreeCursor<'t>,
    depth: usize,
    /// Within a signature's parameter types, the names that it binds so far.
    signature: Option<FxHashSet<&'t str>>,
}

fn error<T>(node: Node, message: impl Into<String>) -> Result<T> {
    Err(ParseError { offset: node.start_byte(), message: message.into() })
}

impl<'t> Lowering<'_, 't> {
    fn kind(&self, node: Node) -> &'t str {
        self.kinds[usize::from(node.kind_id())]
    }

    fn text(&self, node: Node) -> &'t str {
        &self.text[node.byte_range()]
    }

    fn parts(&mut self, node: Node<'t>) -> Parts<'t> {
        let mut parts = Parts::new();
        self.cursor.reset(node);
        let mut more = self.cursor.goto_first_child();
        while more {
            let part = self.cursor.node();
            if !self.kind(part).is_empty() {
                parts.push(part);
            }
            more = self.cursor.goto_next_sibling();
        }
        parts
    }

    /// The builder, set to make nodes that come from this one.
    fn at(&mut self, node: Node) -> &mut Builder {
        self.ir.at(node.start_byte())
    }

    fn make(&mut self, node: Node, kind: Kind, text: &str, children: &[NodeId]) -> NodeId {
        let text = self.ir.intern(text);
        self.at(node).make_with(kind, text, children.iter().copied())
    }

    fn only_in(&self, era: Era, node: Node, what: &str) -> Result<()> {
        let (other, this) = (era.dialect_name(), self.era.dialect_name());
        if era == self.era {
            Ok(())
        } else {
            error(node, format!("{what} belongs to {other}, but this is read as {this}"))
        }
    }

    fn nested<T>(&mut self, node: Node, lower: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == limits::NESTING {
            return error(node, format!("this is over the nesting limit of {}", limits::NESTING));
        }
        self.depth += 1;
        let result = recurse(|| lower(self));
        self.depth -= 1;
        result
    }

    fn declaration(&mut self, node: Node<'t>) -> Result<()> {
        let parts = self.parts(node);
        let declaration = match (self.kind(node), parts.as_slice()) {
            ("def", &[name, result, params, body]) => {
                let name = self.function(name)?;
                let children = [vec![self.ty(result)?], self.params(params)?, vec![self.expr(body)?]];
                self.make(node, Kind::Def, &name, &children.concat())
            }
            ("rule", &[title, params, left, right]) => {
                let title = self.string(title)?;
                let children = [self.params(params)?, vec![self.expr(left)?, self.expr(right)?]];
                self.make(node, Kind::Rule, &title, &children.concat())
            }
            ("edef", &[name, result, params]) => {
                let name = self.function(name)?;
                let children = [vec![self.ty(result)?], self.edef_params(params)?];
                self.make(node, Kind::Edef, &name, &children.concat())
            }
            (_, parts) => {
                self.only_in(Era::Ks2021, node, "`gdef`")?;
                let (derivation, name) = (self.ir.intern(self.text(parts[0])), self.function(parts[1])?);
                let gdef = self.make(node, Kind::Gdef, &name, &[]);
                self.ir.set_extra(gdef, derivation);
                gdef
            }
        };
        self.ir.put(declaration, Spot::Last(self.ir.root()));
        let mut links = Vec::new();
        scopes::resolve(self.ir, declaration, |var, binder| links.extend(binder.map(|binder| (var, binder))));
        links.into_iter().for_each(|(var, binder)| self.ir.link(var, binder));
        Ok(())
    }

    fn function(&mut self, node: Node<'t>) -> Result<String> {
        let mut name = String::new();
        let (mut inner, mut brackets) = (node, 0);
        while self.kind(inner) == "structured_name" {
            self.only_in(Era::Ks2021, node, "a name in brackets")?;
            let parts = self.parts(inner);
            name.extend(["[", self.text(parts[0]), " "]);
            (inner, brackets) = (parts[1], brackets + 1);
        }
        if matches!(self.kind(inner), "identifier" | "operator") {
            name.push_str(self.text(inner));
        } else {
            // The type is only part of a name, so it is built apart from the program.
            let (mut ir, cursor) = (Builder::new(Kind::File2021), inner.walk());
            let ty = Lowering { ir: &mut ir, cursor, signature: None, ..*self }.ty(inner)?;
            name.push_str(&print::type_text(&ir, ty));
        }
        Ok(name + &"]".repeat(brackets))
    }

    fn params(&mut self, node: Node<'t>) -> Result<Vec<NodeId>> {
        let params = self.parts(node);
        let names: Vec<Node> = params.iter().map(|&param| self.parts(param)[0]).collect();
        self.signature = Some(names.into_iter().map(|name| self.text(name)).collect());
        let params = params.into_iter().map(|param| self.param(param)).collect();
        self.signature = None;
        params
    }

    fn param(&mut self, node: Node<'t>) -> Result<NodeId> {
        let parts = self.parts(node);
        let ty = self.ty(parts[1])?;
        Ok(self.make(node, Kind::Param, self.text(parts[0]), &[ty]))
    }

    fn edef_params(&mut self, node: Node<'t>) -> Result<Vec<NodeId>> {
        let parts = self.parts(node);
        let is_list = self.kind(node) == "type_list" && parts.iter().all(|&part| self.kind(part) != "compound_type");
        if self.era == Era::Ks2021 || !is_list {
            self.only_in(Era::Ks2021, node, "an edef without a list of types")?;
            return Ok(vec![self.ty(node)?]);
        }
        self.signature = Some(FxHashSet::default());
        let types = parts.into_iter().map(|part| self.ty(part)).collect();
        self.signature = None;
        types
    }

    fn ty(&mut self, node: Node<'t>) -> Result<NodeId> {
        let parts = self.parts(node);
        self.nested(node, |this| match (this.kind(node), parts.as_slice()) {
            ("scalar_type", _) => Ok(this.make(node, Kind::Type, this.text(node), &[])),
            ("type_list", &[only]) => this.ty(only),
            ("type_list", _) => error(node, "expected one type in these parentheses"),
            _ => this.compound_type(node, &parts),
        })
    }

    fn compound_type(&mut self, node: Node<'t>, parts: &[Node<'t>]) -> Result<NodeId> {
        let constructor = node.child(0).map_or("", |keyword| self.text(keyword));
        match (constructor, parts) {
            ("Vec", &[size, element]) => {
                self.only_in(Era::Ks2019, node, "a `Vec` with a size")?;
                let children = [self.size(size)?, self.ty(element)?];
                Ok(self.make(node, Kind::Type, "Vec", &children))
            }
            ("Tensor", &[rank, element]) => {
                self.only_in(Era::Ks2021, node, "`Tensor`")?;
                let (rank, element) = (self.integer(rank)?, self.ty(element)?);
                let ty = self.make(node, Kind::Type, if rank == "1" { "Vec" } else { "Tensor" }, &[element]);
                let rank = self.ir.intern(if rank == "1" { "" } else { &rank });
                self.ir.set_extra(ty, rank);
                Ok(ty)
            }
            _ => {
                if constructor == "Vec" {
                    self.only_in(Era::Ks2021, node, "a `Vec` without a size")?;
                }
                let children: Vec<NodeId> = parts.iter().map(|&part| self.ty(part)).collect::<Result<_>>()?;
                Ok(self.make(node, Kind::Type, constructor, &children))
            }
        }
    }

    /// In a signature, the first mention of a name as a whole size binds it.
    fn size(&mut self, node: Node<'t>) -> Result<NodeId> {
        let (name, mut signature) = (self.text(node), self.signature.take());
        let binds = self.kind(node) == "identifier" && signature.as_mut().is_some_and(|bound| bound.insert(name));
        let size = if binds { self.binder(node) } else { self.expr(node) };
        self.signature = signature;
        size
    }

    fn integer(&self, node: Node) -> Result<String> {
        literal::integer(self.text(node)).or_else(|message| error(node, message))
    }

    fn string(&self, node: Node) -> Result<String> {
        literal::unquote(self.text(node)).map(|value| literal::quote(&value)).or_else(|message| error(node, message))
    }

    fn exprs(&mut self, nodes: &[Node<'t>]) -> Result<SmallVec<[NodeId; 4]>> {
        nodes.iter().map(|&node| self.expr(node)).collect()
    }

    fn expr(&mut self, node: Node<'t>) -> Result<NodeId> {
        Ok(match self.kind(node) {
            "identifier" => self.make(node, Kind::Var, self.text(node), &[]),
            "boolean" => self.make(node, Kind::Bool, self.text(node), &[]),
            "integer" => self.make(node, Kind::Integer, &self.integer(node)?, &[]),
            "float" => self.make(node, Kind::Float, &literal::float(self.text(node)), &[]),
            "string" => self.make(node, Kind::String, &self.string(node)?, &[]),
            "let" => self.nested(node, |this| this.chain(node))?,
            _ => self.nested(node, |this| this.form(node))?,
        })
    }

    fn form(&mut self, node: Node<'t>) -> Result<NodeId> {
        let parts = self.parts(node);
        Ok(match (self.kind(node), parts.as_slice()) {
            ("call", [function, operands @ ..]) => self.call(*function, operands)?,
            ("tuple", fields) => {
                let fields = self.exprs(fields)?;
                self.at(node).tuple(&fields)
            }
            ("if", &[condition, then, otherwise]) => {
                let (condition, then, otherwise) = (self.expr(condition)?, self.expr(then)?, self.expr(otherwise)?);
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
            ("parenthesised", &[constant]) => {
                self.only_in(Era::Ks2019, node, "a constant in parentheses")?;
                self.expr(constant)?
            }
            _ => return error(node, "expected an expression"),
        })
    }

    fn call(&mut self, function: Node<'t>, operands: &[Node<'t>]) -> Result<NodeId> {
        let name = match (self.kind(function), self.era, operands) {
            ("identifier", Era::Ks2019, []) => return self.expr(function),
            ("operator", Era::Ks2019, []) => return error(function, "expected operands after this"),
            ("structured_name", ..) => &self.function(function)?,
            _ => self.text(function),
        };
        let operands = match operands {
            [traced, rest @ ..]
                if self.era == Era::Ks2019 && name == "$trace" && self.kind(*traced) == "identifier" =>
            {
                SmallVec::from_slice(&[self.nested(function, |this| this.call(*traced, rest))?])
            }
            _ => self.exprs(operands)?,
        };
        let name = self.ir.intern(name);
        Ok(self.at(function).call(name, &operands))
    }

    /// Nested lets become one flat chain.
    fn chain(&mut self, node: Node<'t>) -> Result<NodeId> {
        let mut children = Vec::new();
        let mut body = node;
        while self.kind(body) == "let" {
            let parts = self.parts(body);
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
    fn bindings(&mut self, node: Node<'t>, chain: &mut Vec<NodeId>) -> Result<()> {
        let parts = self.parts(node);
        if let &[pattern, value] = parts.as_slice()
            && (self.kind(pattern) == "identifier" || self.is_tuple_binding(pattern, value))
        {
            chain.push(self.binding(pattern, value)?.0);
            return Ok(());
        }
        for item in parts {
            match (self.kind(item), self.parts(item).as_slice()) {
                ("pattern" | "call" | "pattern_binding", &[pattern, value]) => {
                    chain.push(self.binding(pattern, value)?.0)
                }
                _ => return error(item, "expected a binding: a name and a value, in parentheses"),
            }
        }
        Ok(())
    }

    fn is_tuple_binding(&mut self, pattern: Node<'t>, value: Node) -> bool {
        (self.era == Era::Ks2021 || self.kind(value) != "call")
            && self.kind(value) != "pattern_binding"
            && self.parts(pattern).iter().all(|&name| self.kind(name) == "identifier")
    }

    fn binding(&mut self, pattern: Node<'t>, value: Node<'t>) -> Result<Binding> {
        if self.kind(pattern) != "pattern" {
            let (variable, value) = (self.binder(pattern)?, self.expr(value)?);
            return Ok(self.at(pattern).binding(variable, value));
        }
        self.only_in(Era::Ks2021, pattern, "a tuple pattern")?;
        let binders: Vec<NodeId> =
            self.parts(pattern).into_iter().map(|name| self.binder(name)).collect::<Result<_>>()?;
        let value = self.expr(value)?;
        Ok(self.at(pattern).unpacking(binders, value))
    }

    fn binder(&mut self, node: Node) -> Result<NodeId> {
        match self.kind(node) {
            "identifier" => Ok(self.make(node, Kind::Binder, self.text(node), &[])),
            _ => error(node, "expected a name to bind"),
        }
    }
}
