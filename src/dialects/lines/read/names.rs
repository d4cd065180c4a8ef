//! Linking each name in a line to its definition.

use super::Reader;
use crate::dialects::lines::Kind;
use crate::dialects::lines::cut::{Name, Role, is_name_byte, unescape};
use crate::ir::{Build, NodeId, Sym};
use rustc_hash::FxHashMap;
use std::mem::take;

impl<'t> Reader<'t> {
    /// Adds a name to a line, as a definition or a use.
    pub(super) fn name(&mut self, line: NodeId, name: &Name<'t>) {
        self.ir.at(name.offset);
        let text = self.ir.intern(&name.spelling);
        let is_quoted = name.spelling.ends_with('"');
        let key = if is_quoted {
            self.key(&name.spelling)
        } else {
            text
        };
        let target = match name.role {
            // A branch never leaves its region, and other regions have blocks of the same names.
            Role::Use if name.spelling.starts_with('^') => self.scopes.get_local(key),
            Role::Use | Role::Assignment | Role::ArgumentOrUse => self.scopes.get(key),
            _ => None,
        };
        let kind = match (name.role, target) {
            (Role::BlockAddress(_), _) => Kind::BlockAddress,
            (Role::Use, _) | (_, Some(_)) => Kind::Use,
            _ => Kind::Binder,
        };
        let node = self.child(kind, text, line);
        match (name.role, target) {
            (_, Some(target)) => self.ir.link(node, target),
            (Role::Use, _) => self.scopes.wait(key, node),
            (Role::Definition | Role::Assignment, _) => self.scopes.define(&mut self.ir, key, node),
            (Role::Result, _) => self.results.push((key, node)),
            (Role::Argument | Role::ArgumentOrUse, _) => self.arguments.push((key, node)),
            (Role::BlockAddress(function), _) => self.block_addresses.push((node, function)),
        }
    }

    /// A name without needless quotes, which make no other name of it.
    pub(super) fn key(&mut self, spelling: &str) -> Sym {
        if !spelling.ends_with('"') {
            return self.ir.intern(spelling);
        }
        let needless = spelling
            .strip_suffix('"')
            .and_then(|rest| rest.split_once('"'))
            .filter(|(_, name)| {
                name.bytes().all(is_name_byte) && !name.starts_with(|c: char| c.is_ascii_digit())
            });
        match needless {
            Some((sigil, name)) => self.ir.intern(&[sigil, name].concat()),
            None => self.ir.intern(spelling),
        }
    }

    /// Links the addresses of blocks, which may be in any function, once all have been read.
    pub(super) fn link_block_addresses(&mut self) {
        let mut blocks = FxHashMap::<NodeId, FxHashMap<String, NodeId>>::default();
        for (user, function) in take(&mut self.block_addresses) {
            let ir = &*self.ir;
            let function = ir.find(&unescape(function));
            let Some(&body) = function.and_then(|name| self.named_bodies.get(&name)) else {
                continue;
            };
            let blocks = blocks.entry(body).or_insert_with(|| {
                let blocks = ir
                    .children(body)
                    .filter(|&node| Kind::of(ir, node) == Kind::Block);
                blocks
                    .map(|block| (ir.str(ir.text(block)).to_owned(), block))
                    .collect()
            });
            if let Some(&block) = blocks.get(&ir.str(ir.text(user))[1..]) {
                self.ir.link(user, block);
            }
        }
    }

    /// The names that the foreign function of this name defines, in order.
    pub fn names_in(&self, function: &str) -> Vec<String> {
        let ir = &*self.ir;
        let body = ir
            .find(function)
            .and_then(|name| self.named_bodies.get(&name));
        let region = body.filter(|&&body| Kind::of(ir, body) == Kind::Region);
        let nodes = region.and_then(|&region| ir.parent(region)).into_iter();
        nodes
            .flat_map(|top| ir.subtree(top))
            .filter(|&node| matches!(Kind::of(ir, node), Kind::Binder | Kind::Block))
            .map(|node| ir.str(ir.text(node)).to_owned())
            .collect()
    }

    /// Makes the uses of a name from here on wait for its next definition.
    pub fn forget(&mut self, name: &str) {
        let name = self.ir.intern(name);
        self.scopes.forget(name);
    }
}
