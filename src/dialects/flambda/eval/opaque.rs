//! Values that come from outside the program: seeded arguments, imports, and the results of unknown calls.
//!
//! A dump has no types, so such a value becomes whatever the code uses it as. Every answer is a hash of the seed and
//! of the way to the value, never a draw from a stream. A pass may therefore move or drop a read, and all other
//! answers stay the same.

use super::heap::{Address, Heap, Run, Value, fault};
use crate::ir::End;
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// A value this many fields deep is zero, so that lists and trees end.
const DEEPEST: u64 = 5;
/// The low bits of an [`Opaque`], which hold its depth.
const DEPTH_MASK: u64 = 7;
/// A run ends after this many events, since a loop on an answer that never changes would not.
const MOST_EVENTS: usize = 1000;

const STRINGS: [&str; 6] = ["", "a", "12", "ab c", "Hello, 7", "x=1\n"];
const ARRAY_LENGTHS: [usize; 5] = [0, 3, 4, 7, 8];

/// A hash that identifies a value, with the value's depth.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Opaque(u64);

impl Opaque {
    pub fn new(seed: u64) -> Opaque {
        Opaque(xxh3_64_with_seed(&[], seed) & !DEPTH_MASK)
    }

    fn ask(self, question: &str) -> u64 {
        xxh3_64_with_seed(question.as_bytes(), self.0)
    }

    /// One of `count` choices.
    pub fn choose(self, question: &str, count: usize) -> usize {
        (self.ask(question) % count as u64) as usize
    }

    /// A value inside this one.
    pub fn part(self, name: &str) -> Opaque {
        let depth = ((self.0 & DEPTH_MASK) + 1).min(DEEPEST);
        Opaque(self.ask(name) & !DEPTH_MASK | depth)
    }

    /// Small, since it may be a size or a depth of recursion. Often zero, which is also `false`, `None` and `[]`.
    pub fn integer(self) -> i64 {
        const INTEGERS: [i64; 16] = [0, 0, 0, 0, 0, 1, 1, 1, 2, 2, 3, 3, 4, 5, 7, 10];
        if self.0 & DEPTH_MASK == DEEPEST {
            0
        } else {
            INTEGERS[self.choose("integer", INTEGERS.len())]
        }
    }

    pub fn float(self) -> f64 {
        (self.choose("float", 32) as f64 - 8.0) / 4.0
    }

    pub fn tag(self) -> u8 {
        self.choose("tag", 2) as u8
    }

    fn is_int(self) -> bool {
        self.integer() == 0 || self.choose("isint", 5) == 0
    }
}

/// What stands in for all code outside the program.
#[derive(Default)]
pub(super) struct World {
    /// None in a run on real values, where nothing is made up.
    seed: Option<Opaque>,
    /// What the program has exchanged with the outside.
    pub events: Vec<String>,
    /// Whether the run is still on its way to the function under test, and records nothing.
    pub is_muted: bool,
    /// Objects below this address were there before the call, so that others can see a write to them.
    pub shared_below: Address,
    strings: Vec<Value>,
    arrays: Vec<Value>,
    fields: FxHashMap<(Opaque, i64), Value>,
    /// Whether a test has found each value to be an integer, or else its fields were used.
    known_ints: FxHashMap<Opaque, bool>,
    names: FxHashMap<Opaque, String>,
}

impl World {
    pub fn is_seeded(&self) -> bool {
        self.seed.is_some()
    }

    pub fn is_recording(&self) -> bool {
        self.is_seeded() && !self.is_muted
    }

    /// The same question always gets the same value.
    pub fn answer(&self, question: &str) -> Opaque {
        self.seed.unwrap_or(Opaque(0)).part(question)
    }

    pub fn import(&mut self, symbol: &str) -> Value {
        self.named(self.answer(symbol), symbol.to_owned())
    }

    pub fn named(&mut self, opaque: Opaque, name: String) -> Value {
        self.names.insert(opaque, name);
        Value::Opaque(opaque)
    }

    /// The way to the value, such as `@3.(0)`, or else a part of its hash.
    pub fn name(&self, opaque: Opaque) -> String {
        let name = self.names.get(&opaque).cloned();
        name.unwrap_or_else(|| format!("#{:06x}", opaque.0 >> 40))
    }

    pub fn string(&self, opaque: Opaque) -> Value {
        self.strings[opaque.choose("string", self.strings.len())]
    }

    pub fn array(&self, opaque: Opaque) -> Value {
        self.arrays[opaque.choose("array", self.arrays.len())]
    }

    pub fn is_int(&mut self, opaque: Opaque) -> Run<bool> {
        if opaque.is_int() {
            self.learn(opaque, true)?;
        }
        Ok(opaque.is_int())
    }

    /// Any value has fields unless a test finds it to be an integer, before or after the read. That is how a read
    /// that was hoisted above its test is caught.
    pub fn field(&mut self, opaque: Opaque, index: i64) -> Run<&mut Value> {
        self.learn(opaque, false)?;
        let part = opaque.part(&index.to_string());
        if opaque.0 & DEPTH_MASK < DEEPEST && !self.names.contains_key(&part) {
            self.named(part, format!("{}.({index})", self.name(opaque)));
        }
        Ok(self
            .fields
            .entry((opaque, index))
            .or_insert(Value::Opaque(part)))
    }

    fn learn(&mut self, opaque: Opaque, is_int: bool) -> Run<()> {
        if *self.known_ints.entry(opaque).or_insert(is_int) != is_int {
            return fault(format!(
                "it uses a field of {}, which is an integer",
                self.name(opaque)
            ));
        }
        Ok(())
    }
}

impl Heap<'_> {
    /// Makes this a seeded run.
    pub fn seed(&mut self, seed: u64) -> Run<()> {
        self.world.seed = Some(Opaque::new(seed).part("world"));
        for text in STRINGS {
            let string = self.constant_string(text.as_bytes())?;
            self.world.strings.push(string);
        }
        for length in ARRAY_LENGTHS {
            let element = |index| Value::Opaque(self.world.answer(&format!("{length} {index}")));
            let array = self.object(0, &(0..length).map(element).collect::<Vec<_>>(), 0)?;
            self.world.arrays.push(Value::Object(array));
        }
        Ok(())
    }

    pub fn record(&mut self, event: String) -> Run<()> {
        self.reserve(event.len())?;
        if self.world.is_recording() {
            self.world.events.push(event);
        }
        if self.world.events.len() == MOST_EVENTS {
            return Err(End::Value(format!("nothing within {MOST_EVENTS} events")).into());
        }
        Ok(())
    }
}
