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
        let inside: FxHashSet<&str> = (0..new.blocks.len()).flat_map(|block| new.definitions(block)).collect();
        let mut known = evidence(old, new, cover, &inside);
        let mut taken: FxHashSet<String> = known.values().chain(&inside).map(|&name| name.to_owned()).collect();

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
            for &(edge, _) in cover.split_exits.iter().take(1) {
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
            let entrance = self.entrances.get(name).filter(|_| before.ends_with("label %"));
            out.extend([before, entrance.copied().unwrap_or_else(|| renamed(name))]);
            done = range.end;
        }
        out.push_str(&text[done..]);
    }
}

/// The new names of old ones, as far as the fragment shows them.
fn evidence<'b>(
    old: &'b Body,
    new: &'b Body,
    cover: &Cover,
    inside: &FxHashSet<&'b str>,
) -> FxHashMap<&'b str, &'b str> {
    let mut claims: Vec<(&str, &str)> = Vec::new();

    // Nothing has shifted up to the entry, nor up to a first block that has kept its number.
    let first = cover.guard.or(cover.twins[0]);
    let is_in_step = first.is_some_and(|first| match cover.guard {
        Some(_) => new.blocks[0].predecessors() == [old.name(first)],
        None => new.name(0) == old.name(first),
    });
    let lowest = inside.iter().copied().filter_map(number).min().unwrap_or(i64::MAX);
    let is_steady = |name: &&str| number(name).is_some_and(|number| number < lowest);
    let steady =
        (0..first.filter(|_| is_in_step).map_or(0, |first| first + 1)).filter(|&block| !cover.is_covered[block]);
    claims.extend(steady.flat_map(|block| old.definitions(block)).filter(is_steady).map(|name| (name, name)));
    let parameters = names(old.header).map(|name| &old.header[name]);
    claims.extend(parameters.chain([old.entry.as_str()]).map(|name| (name, name)));

    let twins = cover.twins.iter().enumerate().filter_map(|(block, twin)| Some((old.name((*twin)?), new.name(block))));
    claims.extend(twins);
    claims.extend(
        cover.split_exits.iter().filter_map(|&(edge, exit)| Some((old.name(exit), new.blocks[edge].targets().next()?))),
    );
    if let (Some(guard), &[name], Part::Preheader) =
        (cover.guard, &new.blocks[0].predecessors()[..], new.blocks[0].part)
    {
        claims.push((old.name(guard), name));
    }

    let kept = (0..old.blocks.len()).filter(|&block| !cover.is_covered[block]);
    let outside: FxHashSet<&str> = kept.flat_map(|block| old.definitions(block)).collect();
    // An edge block has a phi for each value of the loop that the phis of its exit take.
    for &(edge, exit) in &cover.split_exits {
        let phis = old.blocks[exit].lines.iter().take_while(|line| line.contains(" = phi "));
        let incoming = format!(", %{} ]", cover.header.map_or("", |header| old.name(header)));
        let values = phis.filter_map(|phi| phi.split_once(&incoming)?.0.rsplit_once("[ ")?.1.strip_prefix('%'));
        let values: Vec<&str> =
            values.filter(|value| !outside.contains(value) && !claims.contains(&(value, value))).collect();
        let passed: Vec<&str> = new.definitions(edge).skip(1).collect();
        if values.len() == passed.len() {
            claims.extend(values.into_iter().zip(passed));
        }
    }
    let mut votes = FxHashMap::<(&str, &str), usize>::default();
    for &((old_block, old_line), (new_block, new_line)) in &cover.pairs {
        let (was, is) = (old.blocks[old_block].lines[old_line], new.blocks[new_block].lines[new_line]);
        // A loop's values leave it only through its exits. Of lines that look alike, one cannot tell which has gone.
        let key = old.blocks[old_block].keys[old_line];
        let alike = |block: &Block| block.keys.iter().filter(|&&other| other == key).count();
        if let Some((was, is)) = defined(was).zip(defined(is))
            && new.blocks[new_block].part != Part::Loop
            && number(was).is_some()
            && alike(&old.blocks[old_block]) == alike(&new.blocks[new_block])
        {
            claims.push((was, is));
        }
        for (was, is) in names(was).zip(names(is)).map(|(old, new)| (&was[old], &is[new])) {
            if outside.contains(was) && !inside.contains(is) && number(was).and(number(is)).is_some() {
                *votes.entry((was, is)).or_default() += 1;
            }
        }
    }
    let mut votes = Vec::from_iter(votes);
    votes.sort_unstable_by_key(|&(pair, count)| (std::cmp::Reverse(count), pair));
    claims.extend(votes.into_iter().map(|(pair, _)| pair));

    // The first claim to a name, old or new, stands.
    let (mut known, mut taken) = (FxHashMap::default(), FxHashSet::default());
    for (was, is) in claims {
        if !known.contains_key(was) && taken.insert(is) {
            known.insert(was, is);
        }
    }
    known
}
