//! The passes whose changes to a function the log has not shown yet, and so may show under a later pass.

use super::index::Remark;
use std::sync::Arc;

const ONLY_THE_LOOP: &str =
    "Only the loop was dumped: the rest of the function is as it was last seen.";

#[derive(Default)]
pub(super) struct Suspects {
    /// The passes that got no dump, since the last whole text.
    hidden: Vec<Arc<str>>,
    /// The passes that have changed a loop since then, and perhaps more than their dumps show.
    loop_passes: Vec<Arc<str>>,
    /// The first pass of the loop pipeline under way. Where it runs again, the next loop has begun.
    opener: Option<Arc<str>>,
    /// Whether the next dump of a loop shows other blocks than the last one did.
    is_at_other_loop: bool,
}

impl Suspects {
    pub fn hide(&mut self, pass: &Arc<str>) {
        remember(&mut self.hidden, pass);
    }

    /// A pass has run on a loop. A loop's name is no identity, so the order of the passes must tell which loop.
    pub fn visit_loop(&mut self, pass: &Arc<str>) {
        self.is_at_other_loop |= self.opener.get_or_insert_with(|| pass.clone()) == pass;
    }

    /// A pass has run on the whole function.
    pub fn leave_loops(&mut self) {
        self.opener = None;
    }

    /// Those that share the blame for what a dump of a loop shows, and a remark. `changer` is the pass of a dump that
    /// is news.
    pub fn of_loop(
        &mut self,
        changer: Option<&Arc<str>>,
        has_widened: bool,
    ) -> (Vec<Arc<str>>, Remark) {
        let shows_more = std::mem::take(&mut self.is_at_other_loop) || has_widened;
        let earlier: Vec<_> = self
            .loop_passes
            .iter()
            .filter(|pass| shows_more && edits_outside(pass))
            .cloned()
            .collect();
        let remark = match earlier.is_empty() {
            true => ONLY_THE_LOOP.into(),
            false => format!("{ONLY_THE_LOOP}\n{}", shows_first(&earlier)).into(),
        };
        if let Some(changer) = changer {
            remember(&mut self.loop_passes, changer);
        }
        ([&self.hidden[..], &earlier].concat(), remark)
    }

    /// Those that share the blame for what a dump of the whole function shows, and a remark. None is left after it.
    pub fn of_function(&mut self, ended: Option<&Arc<str>>) -> (Vec<Arc<str>>, Remark) {
        let Suspects {
            hidden: mut suspects,
            loop_passes,
            opener,
            ..
        } = std::mem::take(self);
        if loop_passes.is_empty() {
            return (suspects, Remark::default());
        }
        let remark = shows_first(&loop_passes).into();
        // A pass that destroys its loop dumps the function. Beside that, a few changed operands do not count.
        let destroys = opener.is_some() && ended.is_some_and(|pass| is_loop_pass(pass));
        let counts = if destroys {
            builds_outside
        } else {
            edits_outside
        };
        suspects.extend(loop_passes.into_iter().filter(|pass| counts(pass)));
        (suspects, remark)
    }
}

fn shows_first(passes: &[Arc<str>]) -> String {
    format!(
        "What {} changed outside a loop shows here first.",
        passes.join(" or ")
    )
}

/// `A or B or C`, for a change that is first seen after C.
pub(super) fn joint_name(suspects: &[Arc<str>], pass: Arc<str>) -> Arc<str> {
    let mut names = Vec::new();
    suspects
        .iter()
        .chain([&pass])
        .for_each(|name| _ = remember(&mut names, name));
    if names.len() == 1 {
        pass
    } else {
        names.join(" or ").into()
    }
}

/// Adds a name to a list unless it is there, and gives its place.
pub(super) fn remember(names: &mut Vec<Arc<str>>, name: &Arc<str>) -> usize {
    names
        .iter()
        .position(|known| known == name)
        .unwrap_or_else(|| {
            names.push(name.clone());
            names.len() - 1
        })
}

pub(super) fn is_loop_pass(pass: &str) -> bool {
    pass.contains("Loop")
}

/// Whether a loop pass may change code beyond its loop's preheader and exits.
fn edits_outside(pass: &str) -> bool {
    builds_outside(pass)
        || ["IndVar", "(indvars)", "(loop-reduce)"]
            .iter()
            .any(|word| pass.contains(word))
}

/// Whether a loop pass builds blocks in front of the preheader, where its dump does not show them.
fn builds_outside(pass: &str) -> bool {
    ["Rotate", "nswitch", "Unroll"]
        .iter()
        .any(|word| pass.contains(word))
}
