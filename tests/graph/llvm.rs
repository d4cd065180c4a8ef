//! `irstep dom` against what LLVM's `opt` prints.

use crate::common::{corpus, irstep, read};
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};

/// Each block's parent in a printed tree.
fn parents(text: &str) -> BTreeMap<String, Option<String>> {
    let (mut parents, mut path) = (BTreeMap::new(), Vec::<Option<String>>::new());
    for (depth, rest) in text
        .lines()
        .filter_map(|line| line.trim().strip_prefix('[')?.split_once("] "))
    {
        path.truncate(depth.parse::<usize>().unwrap() - 1);
        let name = rest
            .split(' ')
            .next()
            .unwrap()
            .strip_prefix('%')
            .map(str::to_owned);
        parents.extend(
            name.clone()
                .map(|name| (name, path.last().cloned().flatten())),
        );
        path.push(name);
    }
    parents
}

/// For each line that holds a marker, the blocks after it.
fn lists(text: &str, marker: &str) -> Vec<Vec<String>> {
    let names = |line: &str| {
        line.split('%')
            .skip(1)
            .map(|it| it.split([' ', ',', '<']).next().unwrap().into())
            .collect()
    };
    text.lines()
        .filter_map(|line| line.split_once(marker))
        .map(|(_, rest)| names(rest))
        .collect()
}

fn field<T: serde::de::DeserializeOwned>(record: &Value, name: &str) -> BTreeMap<String, T> {
    serde_json::from_value(record[name].clone()).unwrap()
}

#[test]
#[ignore = "needs the corpus"]
fn trees_frontiers_and_loops_agree_with_opt() {
    for (name, cycles) in [("exits", 0), ("irreducible", 2), ("large", 0)] {
        let path = |ending: &str| corpus(&format!("logs/dom/{name}.{ending}"));
        let output = irstep(
            &["dom", path("ll").to_str().unwrap(), "--format", "json"],
            "",
        );
        let record: Value = serde_json::from_str(&output.out).unwrap();
        assert_eq!(record["function"], name);
        assert_eq!(field(&record, "idom"), parents(&read(path("domtree.txt"))));
        assert_eq!(
            field(&record, "ipdom"),
            parents(&read(path("postdomtree.txt")))
        );
        let by_first = |ending, marker, skip| -> BTreeMap<String, BTreeSet<String>> {
            let lists = lists(&read(path(ending)), marker).into_iter();
            lists
                .map(|list| (list[0].clone(), list.into_iter().skip(skip).collect()))
                .collect()
        };
        assert_eq!(
            field(&record, "frontier"),
            by_first("domfrontier.txt", "for BB", 1)
        );
        assert_eq!(
            field(&record, "loops"),
            by_first("loops.txt", "containing:", 0)
        );
        assert_eq!(record["irreducible"].as_array().unwrap().len(), cycles);
    }
}
