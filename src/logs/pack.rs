//! A whole log as bytes, for recordings: zstd over a line of JSON for the index, and then each
//! distinct text once.

use super::archive::{Archive, Text};
use super::index::{Effect, IndexUpdate, IndexedRun, LeftOut, Unit};
use super::{Attempt, Log, Remark, Rewrite};
use crate::dialects::lines;
use crate::ir::Dialect;
use crate::text::limits::{FILE_BYTES, SPOOL_BYTES};
use anyhow::{Context, Result, ensure};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::io::{BufRead, BufReader, Read, Write};
use std::sync::Arc;

/// Neighbouring dumps are much alike, so a low level packs them well.
const LEVEL: i32 = 3;

#[derive(Serialize, Deserialize)]
struct Index {
    units: Vec<PackedUnit>,
    runs: Vec<PackedRun>,
    /// The length of each text, in bytes.
    lengths: Vec<u32>,
    nested: Vec<String>,
    compilations: Vec<String>,
    warnings: Vec<String>,
    #[serde(default)]
    crash: Option<String>,
    left_out: Vec<LeftOut>,
    is_cut: bool,
    dumps: usize,
    undumped: usize,
}

#[derive(Serialize, Deserialize)]
struct PackedUnit {
    dialect: String,
    name: String,
    title: String,
    compilation: usize,
}

#[derive(Serialize, Deserialize)]
struct PackedRun {
    banner: u32,
    unit: usize,
    pass: String,
    /// Its texts are given by their indices.
    effect: Effect<usize>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    output: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    rewrites: Vec<Rewrite>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    patterns: Vec<Attempt>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    remarks: Vec<Remark>,
}

impl Log {
    /// All that has been indexed so far, as bytes for [`Log::unpack`]. All of its text goes through
    /// `redact`, which may take out what others must not see.
    pub fn pack(&self, redact: &dyn Fn(&str) -> Cow<'_, str>) -> Result<Vec<u8>> {
        let (mut texts, mut indices) = (Vec::<Text>::new(), FxHashMap::default());
        let mut index_of = |text: Text| {
            anyhow::Ok(*indices.entry(text.identity()).or_insert_with(|| {
                texts.push(text);
                texts.len() - 1
            }))
        };
        // Every log starts with the same first unit and pass run.
        let runs = self.runs[1..].iter().map(|run| {
            Ok(PackedRun {
                banner: run.banner,
                unit: run.unit as usize,
                pass: run.pass.to_string(),
                effect: run.effect.try_map(&mut index_of)?,
                output: run.output.clone(),
                rewrites: run.rewrites.clone(),
                patterns: run.patterns.clone(),
                remarks: run.remarks.clone(),
            })
        });
        let runs = runs.collect::<Result<_>>()?;
        let units = self.units[1..].iter().map(|unit| PackedUnit {
            dialect: unit.dialect.name().to_owned(),
            name: unit.name.to_string(),
            title: unit.title.to_string(),
            compilation: unit.compilation,
        });
        let read = |text| self.archive.read(text).context("cannot read a dump again");
        let notices = &self.notices;
        let index = Index {
            units: units.collect(),
            runs,
            lengths: texts
                .iter()
                .map(|&text| Ok(u32::try_from(redact(&read(text)?).len())?))
                .collect::<Result<_>>()?,
            nested: self.nested.iter().cloned().collect(),
            compilations: notices.compilations.clone(),
            warnings: notices
                .failure
                .iter()
                .chain(&notices.warnings)
                .cloned()
                .collect(),
            crash: notices.crash.clone(),
            left_out: notices.left_out.iter().cloned().collect(),
            is_cut: notices.is_cut || notices.failure.is_some(),
            dumps: notices.dumps,
            undumped: notices.undumped,
        };
        let mut line = redact(&serde_json::to_string(&index)?).as_bytes().to_vec();
        let limit = FILE_BYTES >> 20;
        ensure!(
            line.len() < FILE_BYTES as usize,
            "the log's index is over the limit of {limit} MiB"
        );
        line.push(b'\n');
        let mut out = zstd::Encoder::new(Vec::new(), LEVEL)?;
        out.include_checksum(true)?;
        out.write_all(&line)?;
        for text in texts {
            out.write_all(redact(&read(text)?).as_bytes())?;
        }
        Ok(out.finish()?)
    }

    /// Opens what [`Log::pack`] made. Its functions must be in these dialects.
    pub fn unpack(name: &str, bytes: &[u8], dialects: &[&'static dyn Dialect]) -> Result<Log> {
        let archive = Arc::new(Archive::new(None));
        let update = read(bytes, dialects, &archive).context("its packed log cannot be read")?;
        let mut log = Log::empty(name, archive);
        log.apply(update);
        Ok(log)
    }
}

fn read(bytes: &[u8], dialects: &[&'static dyn Dialect], archive: &Archive) -> Result<IndexUpdate> {
    let (mut input, mut line) = (BufReader::new(zstd::Decoder::new(bytes)?), Vec::new());
    input
        .by_ref()
        .take(FILE_BYTES)
        .read_until(b'\n', &mut line)?;
    let index: Index = serde_json::from_slice(&line)?;
    let total: u64 = index.lengths.iter().copied().map(u64::from).sum();
    ensure!(
        total <= SPOOL_BYTES,
        "its dumps are over the limit of {} GiB",
        SPOOL_BYTES >> 30
    );
    let mut texts = Vec::new();
    for length in index.lengths {
        let mut text = String::new();
        input
            .by_ref()
            .take(FILE_BYTES.min(length.into()))
            .read_to_string(&mut text)?;
        ensure!(text.len() == length as usize, "a dump is cut short");
        texts.push(archive.keep(&text, None)?);
    }
    // Reading to the end checks the sum.
    ensure!(
        input.fill_buf()?.is_empty(),
        "it goes on after its last dump"
    );

    let unit = |unit: PackedUnit| {
        let dialect = dialects
            .iter()
            .find(|dialect| dialect.name() == unit.dialect);
        let dialect =
            dialect.with_context(|| format!("irstep has no dialect `{}`", unit.dialect))?;
        Ok(Unit {
            dialect: lines::for_dumps(*dialect),
            name: unit.name.into(),
            title: unit.title.into(),
            compilation: unit.compilation,
            pass_runs: Vec::new(),
        })
    };
    let units: Vec<Unit> = index.units.into_iter().map(unit).collect::<Result<_>>()?;
    let run = |run: PackedRun| {
        ensure!(run.unit <= units.len(), "a pass run has no function");
        let text = |index: usize| texts.get(index).copied().context("a pass run has no dump");
        Ok(IndexedRun {
            output: run.output,
            rewrites: run.rewrites,
            patterns: run.patterns,
            remarks: run.remarks,
            ..IndexedRun::new(
                run.banner,
                run.unit,
                run.pass.into(),
                run.effect.try_map(text)?,
            )
        })
    };
    Ok(IndexUpdate {
        runs: index.runs.into_iter().map(run).collect::<Result<_>>()?,
        units,
        nested: index.nested,
        compilations: index.compilations,
        warnings: index.warnings,
        crash: index.crash,
        left_out: index.left_out,
        is_cut: index.is_cut,
        dumps: index.dumps,
        undumped: index.undumped,
        ..IndexUpdate::default()
    })
}
