//! How long regions live, in terms that survive a rewrite.
//!
//! Passes add and remove operations, so no clock is common to two versions of a program. Names are: a binding or a
//! function that both versions run equally often must find the same regions open in both.

use crate::ir::{NodeId, Store};
use rustc_hash::FxHashMap;

/// How often a binding or a function was reached, and how many regions were open, summed over those times.
#[derive(Clone, Copy, Default)]
pub(super) struct Visits {
    pub times: u64,
    pub open_regions: u64,
}

/// The number of regions, then for each name: its two counts, its length and its bytes.
pub(super) fn encode(
    ir: &Store,
    regions: u64,
    visits: impl Iterator<Item = (NodeId, Visits)>,
) -> Vec<u64> {
    let mut witness = vec![regions];
    for (
        binder,
        Visits {
            times,
            open_regions,
        },
    ) in visits.filter(|(_, seen)| regions > 0 && seen.times > 0)
    {
        let name = ir.str(ir.text(binder));
        witness.extend([times, open_regions, name.len() as u64]);
        witness.extend(name.bytes().map(u64::from));
    }
    witness
}

fn decode(mut rest: &[u64]) -> impl Iterator<Item = (&[u64], Visits)> {
    std::iter::from_fn(move || {
        let (&[times, open_regions, length], after) = rest.split_first_chunk()?;
        let name;
        (name, rest) = after.split_at_checked(length as usize)?;
        Some((
            name,
            Visits {
                times,
                open_regions,
            },
        ))
    })
}

/// The first place at which a region lives longer, or, if none was removed, not as long.
pub(super) fn difference(before: &[u64], after: &[u64]) -> Option<String> {
    let ((regions_before, before), (regions_after, after)) =
        (before.split_first()?, after.split_first()?);
    let before: FxHashMap<&[u64], Visits> = decode(before).collect();
    decode(after).find_map(|(name, new)| {
        let old = before.get(name).filter(|old| old.times == new.times)?;
        let name = || {
            String::from_utf8_lossy(&name.iter().map(|&byte| byte as u8).collect::<Vec<_>>())
                .into_owned()
        };
        if new.open_regions > old.open_regions {
            return Some(format!(
                "a region lives longer: it is still open at {}",
                name()
            ));
        }
        let is_shorter = new.open_regions < old.open_regions && regions_before == regions_after;
        is_shorter.then(|| format!("a region ends sooner: it is no longer open at {}", name()))
    })
}
