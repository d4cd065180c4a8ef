//! Checked casts, which the runtime makes from memory to memory.

use super::{Done, Lowering, decline, rules};
use crate::args;
use crate::dialects::sil::build::Make;
use crate::dialects::sil::lex;
use crate::dialects::sil::node::View;
use crate::dialects::sil::op::Op;
use crate::ir::{Build, ChangeKind, InsertPoint, NodeId};

impl Lowering<'_, '_> {
    /// What a cast gives if it succeeds, and what it gives back if it fails.
    fn cast_results(&self, cast: NodeId) -> (Option<NodeId>, Option<NodeId>) {
        let blocks = self
            .rw
            .edges(self.rw.block_of(cast))
            .filter(|&edge| self.rw.parent(edge) == Some(cast));
        let mut arguments = blocks.map(|edge| self.rw.parameters(self.rw.target(edge)?).next());
        (
            self.rw.result(cast).or(arguments.next().flatten()),
            arguments.next().flatten(),
        )
    }

    /// Whether a cast needs memory even if both its types are loadable.
    pub(super) fn needs_memory(&mut self, cast: NodeId) -> Done<bool> {
        let Some(result) = self.cast_results(cast).0 else {
            return Ok(false);
        };
        let (source, target) = (self.type_of(self.operand(cast))?, self.type_of(result)?);
        match self.types.is_scalar_cast(self.rw, source, target) {
            Ok(is_scalar) => Ok(!is_scalar),
            Err(name) => {
                let template =
                    "Nothing declares {0}, so it is not known whether the {1} must work in memory.";
                let words = [self.rw.intern(&name), self.rw.text(cast)];
                decline(&rules::UNKNOWN_TYPE, cast, template, &words)
            }
        }
    }

    pub(super) fn rewrite_cast(&mut self, cast: NodeId) -> Done {
        self.state.rewritten.insert(cast);
        self.use_location_of(cast);
        let (operand, before) = (self.operand(cast), InsertPoint::Before(cast));
        let (Some(result), returned) = self.cast_results(cast) else {
            return self.unsupported(cast, operand);
        };
        if self.is_guaranteed(self.rw.value(operand)) && !self.is_trivial(operand) {
            let template = "A cast in memory takes over its operand, but {0} is only borrowed.";
            return decline(
                &rules::UNSUPPORTED,
                cast,
                template,
                &[self.rw.name(operand)],
            );
        }
        let (source_type, target_type) = (self.type_of(operand)?, self.type_of(result)?);
        let (word, id) = (self.argument_for(operand), self.values.find(result));
        let home = id.map(|id| self.materialise(id, cast)).transpose()?;
        let points_after = self.points_after(cast)?;

        let mut temporaries = Vec::new();
        let source = match self.used(operand) {
            Some(id) => self.address(id),
            None => {
                temporaries.push(self.emit_slot(before, operand, "_slot", source_type));
                self.emit_fill(before, operand, temporaries[0])?;
                temporaries[0]
            }
        };
        let target = home.unwrap_or_else(|| {
            *temporaries.push_mut(self.emit_slot(before, result, "_slot", target_type))
        });
        let is_branch = self.rw.op(cast) == Op::CheckedCastBr;
        let operands = [self.rw.typed(source), self.rw.typed(target)];
        let new = if is_branch {
            let written = self.rw.template(cast);
            let from = lex::split_once(written, " in ")
                .map_or(self.rw.str(source_type), |(from, _)| {
                    from.trim_start_matches("[exact] ")
                });
            let to = lex::split_once(written, " to ")
                .and_then(|(_, rest)| lex::split(rest, b',').next())
                .unwrap_or_default();
            let template = format!(
                "take_on_success {from} in % to {} in %, %, %",
                to.trim_start_matches('$')
            );
            let edges: Vec<NodeId> = self.rw.edges(self.rw.block_of(cast)).collect();
            self.emit(
                before,
                Op::CheckedCastAddrBr,
                template,
                operands.into_iter().chain(edges),
            )
        } else {
            let template = format!(
                "{} in % to {} in %",
                self.rw.str(source_type),
                self.rw.str(target_type)
            );
            self.emit(before, Op::UnconditionalCheckedCastAddr, template, operands)
        };

        let stays = !is_branch && id.is_some();
        for (insert_at, (value, address)) in points_after
            .into_iter()
            .zip([(Some(result), target), (returned, source)])
        {
            if let Some(value) = value {
                if !stays {
                    self.emit_load(insert_at, value, address, false)?;
                    self.rw.state(ChangeKind::Moved, value);
                }
                self.values
                    .find(value)
                    .inspect(|&id| self.mark_rewritten(id, address));
            }
            temporaries
                .iter()
                .rev()
                .for_each(|&temporary| _ = self.emit_free(insert_at, temporary));
        }
        if !stays {
            self.replace_instruction(cast, new);
        }
        let template = "The cast of {0} to {1} now works in memory, from {2} to {3}.";
        Ok(self.rw.step(
            &rules::REWRITE_CAST,
            result,
            template,
            args![word, result, source, target],
        )?)
    }
}
