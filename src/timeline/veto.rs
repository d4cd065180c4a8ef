//! Which of the rewrites of irstep's own passes the user may rule out.

use super::{Pipeline, Trace};
use crate::ir::{RuleKind, Veto};
use crate::text::words::unknown;
use anyhow::{Context, Result, anyhow, bail};

/// The veto of one step, or why there can be none.
pub fn veto_step(trace: &Trace, number: usize) -> Result<Veto> {
    let journal = trace.journal();
    let step = number
        .checked_sub(1)
        .and_then(|index| journal.steps().get(index));
    let step = step.with_context(|| {
        format!(
            "there is no step {number} to skip: the last one is {}",
            trace.len()
        )
    })?;
    let rule = journal
        .rule(step)
        .context("only a step of irstep's own passes can be vetoed here")?;
    require_optional(rule.name, rule.kind)?;
    let run = journal.sections()[journal.section_of(number)].run;
    Ok(Veto {
        rule: rule.name,
        only: Some((run, step.subject)),
    })
}

/// The veto of every use of a rule, or why there can be none.
pub fn veto_rule(pipeline: &Pipeline, name: &str) -> Result<Veto> {
    let rules = pipeline.0.iter().flat_map(|planned| planned.pass.rules);
    let rule = rules.clone().find(|rule| rule.name == name);
    let rule = rule.ok_or_else(|| {
        anyhow!(unknown(
            "rule of this pipeline",
            name,
            rules.map(|rule| rule.name)
        ))
    })?;
    require_optional(rule.name, rule.kind)?;
    Ok(Veto {
        rule: rule.name,
        only: None,
    })
}

fn require_optional(name: &str, kind: RuleKind) -> Result<()> {
    match kind {
        RuleKind::Optional => Ok(()),
        RuleKind::Required(why) => bail!("{name} cannot be vetoed. {why}"),
        RuleKind::Inferred | RuleKind::Bookkeeping => {
            bail!("{name} cannot be vetoed. It is inferred from two programs.")
        }
        RuleKind::Analysis => {
            bail!("{name} cannot be vetoed. It only establishes facts that later rules need.")
        }
        RuleKind::Decline | RuleKind::Failure => {
            bail!("{name} cannot be vetoed. It is a reason for declining, and changes nothing.")
        }
    }
}
