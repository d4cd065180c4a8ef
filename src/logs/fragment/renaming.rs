//! The names that the blocks outside a fragment must take to go with it.

use super::blocks::{Block, Body, Part, defined, names, number};
use super::cover::Cover;
use rustc_hash::{FxHashMap, FxHashSet};

pub(super) struct Renaming<'b> {
    names: FxHashMap<&'b str, String>,
    /// Where a branch into the old loop now goes.
    entrances: FxHashMap<&'b str, &'b str>,
}

impl<'b> Renaming<'b> {
    pub fn new(old: &'b Body, new: &'b Body, cover: &Cover) -> Renaming<'b> {
        let inside: FxHashSet<&str> = (0..new.blocks.len())
            .flat_map(|block| new.definitions(block))
            .collect();
        let kept = (0..old.blocks.len()).filter(|&block| !cover.is_covered[block]);
        let outside = kept.flat_map(|block| old.definitions(block)).collect();
        let (known, taken) = Default::default();
        let mut known = Evidence {
            old,
            new,
            cover,
            inside: &inside,
            outside,
            known,
            taken,
        }
        .weigh();
        let mut taken: FxHashSet<String> = known
            .values()
            .chain(&inside)
            .map(|&name| name.to_owned())
            .collect();

        // Numbers run through the function, so one that the fragment does not mention shifts like the last one that it does.
        let (mut names, mut shift) = (FxHashMap::default(), 0);
        for block in 0..old.blocks.len() {
            for name in old.definitions(block) {
                let renamed = match (known.remove(name), number(name)) {
                    (Some(renamed), was) => {
                        shift = number(renamed).zip(was).map_or(shift, |(is, was)| is - was);
                        renamed.to_owned()
                    }
                    (None, Some(was)) => {
                        let mut renamed = (was + shift).max(0).to_string();
                        while !taken.insert(renamed.clone()) {
                            renamed.push('\'');
                        }
                        renamed
                    }
                    (None, None) => continue,
                };
                names.insert(name, renamed);
            }
        }

        let mut entrances = FxHashMap::default();
        if let Some(header) = cover.header {
            entrances.insert(old.name(header), new.name(0));
            // The phis of an exit that has got an edge block now take their values from there.
            if let Some(&(edge, _)) = cover.split_exits.first() {
                names.insert(old.name(header), new.name(edge).to_owned());
            }
        }
        Renaming { names, entrances }
    }

    pub fn write(&self, block: &Block, out: &mut String) {
        let renamed = |name| self.names.get(name).map_or(name, String::as_str);
        out.push_str(renamed(block.label));
        let (text, mut done) = (block.text, block.label.len());
        for range in names(text).filter(|range| range.start > block.label.len()) {
            let (before, name) = (&text[done..range.start], &text[range.clone()]);
            let entrance = self
                .entrances
                .get(name)
                .filter(|_| before.ends_with("label %"));
            out.extend([before, entrance.copied().unwrap_or_else(|| renamed(name))]);
            done = range.end;
        }
        out.push_str(&text[done..]);
    }
}

/// An old name and a new one that seem to stand for the same thing.
type Claim<'b> = (&'b str, &'b str);

/// What a fragment shows of the new names of old ones.
struct Evidence<'b, 'c> {
    old: &'b Body<'b>,
    new: &'b Body<'b>,
    cover: &'c Cover,
    /// The names that the fragment defines, and those that the old blocks around it do.
    inside: &'c FxHashSet<&'b str>,
    outside: FxHashSet<&'b str>,
    known: FxHashMap<&'b str, &'b str>,
    taken: FxHashSet<&'b str>,
}

impl<'b> Evidence<'b, '_> {
    /// Weighs the clues, the surest first.
    fn weigh(mut self) -> FxHashMap<&'b str, &'b str> {
        let (old, new) = (self.old, self.new);
        // Only a numbered block shows by its own name that nothing has shifted above it.
        let is_numbered = number(new.name(0)).is_some();
        self.accept(if is_numbered {
            self.steady()
        } else {
            Vec::new()
        });
        let parameters = names(old.header).map(|name| &old.header[name]);
        self.accept(
            parameters
                .chain([old.entry.as_str()])
                .map(|name| (name, name))
                .collect(),
        );
        for clue in [
            Self::blocks,
            Self::split_exits,
            Self::lines,
            Self::operands,
            Self::steady,
            Self::heirs,
        ] {
            self.accept(clue(&self));
        }
        self.known
    }

    /// The first claim to a name, old or new, stands.
    fn accept(&mut self, claims: Vec<Claim<'b>>) {
        for (was, is) in claims {
            if !self.known.contains_key(was) && self.taken.insert(is) {
                self.known.insert(was, is);
            }
        }
    }

    /// Nothing has shifted up to a first block that has kept its name.
    fn steady(&self) -> Vec<Claim<'b>> {
        let Evidence {
            old, new, cover, ..
        } = *self;
        let first = cover
            .guard
            .or(cover.twins[0])
            .filter(|&first| match cover.guard {
                Some(_) => new.blocks[0].predecessors() == [old.name(first)],
                None => new.name(0) == old.name(first),
            });
        let lowest = self
            .inside
            .iter()
            .copied()
            .filter_map(number)
            .min()
            .unwrap_or(i64::MAX);
        let is_steady = |name: &&str| number(name).is_some_and(|number| number < lowest);
        let above =
            (0..first.map_or(0, |first| first + 1)).filter(|&block| !cover.is_covered[block]);
        above
            .flat_map(|block| old.definitions(block))
            .filter(is_steady)
            .map(|name| (name, name))
            .collect()
    }

    fn blocks(&self) -> Vec<Claim<'b>> {
        let Evidence {
            old, new, cover, ..
        } = *self;
        let twins = cover
            .twin_pairs()
            .map(|(was, is)| (old.name(was), new.name(is)));
        let exits = cover.split_exits.iter();
        let exits = exits
            .filter_map(|&(edge, exit)| Some((old.name(exit), new.blocks[edge].targets().next()?)));
        let guard = match (
            cover.guard,
            &new.blocks[0].predecessors()[..],
            new.blocks[0].part,
        ) {
            (Some(guard), &[name], Part::Preheader) => Some((old.name(guard), name)),
            _ => None,
        };
        twins.chain(exits).chain(guard).collect()
    }

    /// An edge block has a phi for each value of the loop that the phis of its exit take.
    fn split_exits(&self) -> Vec<Claim<'b>> {
        let Evidence {
            old, new, cover, ..
        } = *self;
        let incoming = format!(
            ", %{} ]",
            cover.header.map_or("", |header| old.name(header))
        );
        let is_of_loop =
            |value: &&str| !self.outside.contains(value) && self.known.get(value) != Some(value);
        let claims = cover.split_exits.iter().flat_map(|&(edge, exit)| {
            let values = old.blocks[exit].phis();
            let values = values.filter_map(|phi| {
                phi.split_once(&incoming)?
                    .0
                    .rsplit_once("[ ")?
                    .1
                    .strip_prefix('%')
            });
            one_for_one(
                values.filter(is_of_loop).collect(),
                new.definitions(edge).skip(1).collect(),
            )
        });
        claims.collect()
    }

    /// A loop's values leave it only through its exits. Of lines that look alike, one cannot tell which has gone.
    fn lines(&self) -> Vec<Claim<'b>> {
        let [old_alike, new_alike] = [self.old, self.new].map(|body| {
            let mut counts = FxHashMap::<(usize, u64), usize>::default();
            for (index, block) in body.blocks.iter().enumerate() {
                block
                    .keys
                    .iter()
                    .for_each(|&key| *counts.entry((index, key)).or_default() += 1);
            }
            counts
        });
        let claims = self.cover.pairs.iter().filter_map(
            |&((old_block, old_line), (new_block, new_line))| {
                let (old, new) = (&self.old.blocks[old_block], &self.new.blocks[new_block]);
                let (was, is) = defined(old.lines[old_line]).zip(defined(new.lines[new_line]))?;
                let key = old.keys[old_line];
                let is_sure = || old_alike[&(old_block, key)] == new_alike[&(new_block, key)];
                (new.part != Part::Loop && number(was).is_some() && is_sure()).then_some((was, is))
            },
        );
        claims.collect()
    }

    /// Lines that have stayed use the same values from outside. The most frequent reading goes first.
    fn operands(&self) -> Vec<Claim<'b>> {
        let mut votes = FxHashMap::<Claim, usize>::default();
        for &((old_block, old_line), (new_block, new_line)) in &self.cover.pairs {
            let (was, is) = (
                self.old.blocks[old_block].lines[old_line],
                self.new.blocks[new_block].lines[new_line],
            );
            for (was, is) in names(was)
                .zip(names(is))
                .map(|(old, new)| (&was[old], &is[new]))
            {
                if number(was).and(number(is)).is_some()
                    && self.outside.contains(was)
                    && !self.inside.contains(is)
                {
                    *votes.entry((was, is)).or_default() += 1;
                }
            }
        }
        let mut votes = Vec::from_iter(votes);
        votes.sort_unstable_by_key(|&(claim, count)| (std::cmp::Reverse(count), claim));
        votes.into_iter().map(|(claim, _)| claim).collect()
    }

    /// The phis of a preheader or an exit may have got other operands, or one may have given way to a closed form.
    fn heirs(&self) -> Vec<Claim<'b>> {
        let around = self
            .cover
            .twin_pairs()
            .filter(|&(_, is)| self.new.blocks[is].part != Part::Loop);
        let claims = around.flat_map(|(was, is)| {
            let (old, new) = (&self.old.blocks[was], &self.new.blocks[is]);
            let had: FxHashSet<&str> = self
                .old
                .definitions(was)
                .filter(|name| number(name).is_none())
                .collect();
            let is_lost = |name: &&str| {
                !self.known.contains_key(name)
                    && (number(name).is_some() || !self.inside.contains(name))
            };
            let is_fresh = |name: &&str| !self.taken.contains(name) && !had.contains(name);
            let lost: Vec<&str> = old.phis().filter_map(defined).filter(is_lost).collect();
            let mut fresh: Vec<&str> = new.phis().filter_map(defined).filter(is_fresh).collect();
            if fresh.is_empty() {
                fresh.extend(
                    new.lines
                        .iter()
                        .copied()
                        .filter_map(defined)
                        .rfind(is_fresh),
                );
            }
            one_for_one(lost, fresh)
        });
        claims.collect()
    }
}

/// Pairs two lists in order, if they are equally long.
fn one_for_one<'b>(old: Vec<&'b str>, new: Vec<&'b str>) -> Vec<Claim<'b>> {
    if old.len() == new.len() {
        old.into_iter().zip(new).collect()
    } else {
        Vec::new()
    }
}
