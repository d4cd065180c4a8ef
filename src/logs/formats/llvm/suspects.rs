//! The passes whose changes to a function the log has not shown yet, and so may show under a later
//! pass: those that get no dump, and loop passes, whose dumps show only a part of what they do.

use crate::dialects::llvm;
use crate::logs::FunctionDump;
use crate::logs::loops::dump::blocks;
use rustc_hash::FxHashSet;

const ONLY_THE_LOOP: &str = "Only the loop is dumped. Code that appears or disappears may have moved from or to the \
                             rest of the function. -print-loop-func-scope shows all of it.";

/// What the log has shown of one function since its last whole dump.
#[derive(Default)]
pub(super) struct Suspects {
    /// That dump.
    pub whole: String,
    /// The fingerprints of the blocks that are known to be current, once a loop has been dumped.
    blocks: Option<FxHashSet<u64>>,
    /// The passes that got no dump.
    hidden: Vec<String>,
    /// The passes that have changed a loop, and perhaps more than their dumps show.
    loop_passes: Vec<String>,
    /// The first pass of the loop pipeline under way. Where it runs again, the next loop has begun.
    opener: Option<String>,
    /// Whether the next dump of a loop shows other blocks than the last one did.
    is_at_other_loop: bool,
}

impl Suspects {
    pub fn add_hidden(&mut self, pass: &str) {
        add_once(&mut self.hidden, pass);
    }

    /// A pass has come to a loop. A loop's name is no identity, so the order of the passes must tell
    /// which loop it is.
    pub fn visit_loop(&mut self, pass: &str) {
        self.is_at_other_loop |= self.opener.get_or_insert_with(|| pass.to_owned()) == pass;
    }

    /// A pass has run on the whole function.
    pub fn leave_loops(&mut self) {
        self.opener = None;
    }

    /// Says who shares the blame for the dump of a loop, and whether it shows anything new.
    /// `changer` is the pass that it is the result of.
    pub fn add_loop(&mut self, dump: &mut FunctionDump, changer: Option<&str>) -> bool {
        let is_at_other_loop = std::mem::take(&mut self.is_at_other_loop);
        let known = self.blocks.get_or_insert_with(|| fingerprints(&self.whole));
        let shown = fingerprints(&dump.text);
        if shown.is_subset(known) {
            return false;
        }
        // An outer loop shows the surroundings of an inner one.
        let holds_last =
            shown.len() > known.len() && 2 * known.intersection(&shown).count() > known.len();
        *known = shown;
        let mut earlier = self.loop_passes.clone();
        earlier.retain(|pass| (is_at_other_loop || holds_last) && edits_outside(pass));
        dump.note = format!("{ONLY_THE_LOOP}\n{}", shows_first(&earlier));
        dump.suspects.clone_from(&self.hidden);
        earlier
            .iter()
            .for_each(|pass| add_once(&mut dump.suspects, pass));
        changer.inspect(|pass| add_once(&mut self.loop_passes, pass));
        true
    }

    /// Says who shares the blame for a dump of the whole function. Nobody is left after it.
    pub fn add_whole(&mut self, dump: &mut FunctionDump, ended: Option<&str>) {
        let Suspects {
            mut whole,
            hidden,
            loop_passes,
            opener,
            ..
        } = std::mem::take(self);
        dump.text.as_ref().clone_into(&mut whole);
        self.whole = whole;
        (dump.suspects, dump.note) = (hidden, shows_first(&loop_passes));
        // A pass that destroys its loop dumps the function. Beside that, a few changed operands do
        // not count.
        let destroys = opener.is_some() && ended.is_some_and(is_loop_pass);
        let counts = if destroys {
            builds_outside
        } else {
            edits_outside
        };
        for pass in loop_passes.iter().filter(|pass| counts(pass)) {
            add_once(&mut dump.suspects, pass);
        }
    }
}

fn fingerprints(text: &str) -> FxHashSet<u64> {
    blocks(text)
        .iter()
        .map(|block| llvm::fingerprint(block.text))
        .collect()
}

fn shows_first(passes: &[String]) -> String {
    if passes.is_empty() {
        return String::new();
    }
    format!(
        "This dump may include what {} changed earlier, outside the loop that it dumped.",
        passes.join(" or ")
    )
}

fn add_once(names: &mut Vec<String>, name: &str) {
    if !names.iter().any(|known| known == name) {
        names.push(name.to_owned());
    }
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
