//! Values, the memory that holds them, and the stack of regions. Every read checks that its value is still alive.

use super::opaque::{Opaque, World};
use super::stdlib::{Builtin, EXCEPTIONS};
use crate::ir::{End, NodeId, Store, Sym};
use crate::text::limits::HEAP_WORDS;
use rustc_hash::FxHashMap;

use std::ops::Range;

pub(super) const CLOSURE_TAG: u8 = 247;
pub(super) const OBJECT_TAG: u8 = 248;
pub(super) const STRING_TAG: u8 = 252;
/// A function with some of its arguments. The tag is OCaml's for an infix closure, which no value has here.
pub(super) const PARTIAL_TAG: u8 = 249;

/// The serial number of a region. Zero is the heap.
pub(super) type Region = u32;

/// The index of an object.
pub(super) type Address = u32;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Value {
    Int(i64),
    Float(f64, Region),
    /// An `int32`, `int64` or `nativeint`, with its width in bits.
    Boxed(i64, u8, Region),
    Object(Address),
    /// A set of closures, and one of its functions.
    Closure(Address, NodeId),
    /// The set of closures that an object was made from.
    Code(NodeId),
    Channel,
    /// A variable of a `letrec`: the object whose one field gets the value.
    Recursive(Address),
    /// A symbol whose value the program does not give.
    Foreign(Sym),
    /// A value inside such a symbol.
    ForeignPart(Sym),
    /// A function of the standard library that the interpreter runs itself.
    Builtin(Builtin),
    /// A value from outside, in a seeded run.
    Opaque(Opaque),
    Undefined,
}

pub(super) const UNIT: Value = Value::Int(0);

impl Value {
    /// Wraps to OCaml's 63 bits.
    pub fn int(number: i64) -> Value {
        Value::Int(number << 1 >> 1)
    }
}

impl From<bool> for Value {
    fn from(truth: bool) -> Value {
        Value::Int(truth.into())
    }
}

/// Why evaluation leaves its path.
pub(super) enum Abort {
    Raise(Value),
    End(Box<End>),
}

pub(super) type Run<T = Value> = Result<T, Abort>;

impl From<End> for Abort {
    fn from(end: End) -> Abort {
        Abort::End(Box::new(end))
    }
}

pub(super) fn fault<T>(cause: impl Into<String>) -> Run<T> {
    Err(End::Fault(cause.into()).into())
}

pub(super) fn unsupported<T>(what: impl Into<String>) -> Run<T> {
    Err(End::Unsupported(what.into()).into())
}

#[derive(Clone, Copy)]
struct Object {
    tag: u8,
    region: Region,
    /// Where its fields are in `fields`, or a string's bytes in `bytes`.
    start: u32,
    length: u32,
}

pub(super) struct Heap<'a> {
    pub ir: &'a Store,
    objects: Vec<Object>,
    pub fields: Vec<Value>,
    pub bytes: Vec<u8>,
    /// The open regions, oldest first.
    pub regions: Vec<Region>,
    exceptions: FxHashMap<String, Value>,
    pub fuel: u64,
    pub output: Vec<u8>,
    pub last_object_id: i64,
    pub heap_allocations: u64,
    pub local_allocations: u64,
    pub regions_opened: u64,
    /// What stands in for outside code, in a seeded run.
    pub world: World,
    /// The float constants read so far that the dump may have rounded.
    pub rounded: Vec<String>,
}

/// Allocating.
impl<'a> Heap<'a> {
    pub fn new(ir: &'a Store, fuel: u64) -> Heap<'a> {
        Heap {
            ir,
            objects: Vec::new(),
            fields: Vec::new(),
            bytes: Vec::new(),
            regions: Vec::new(),
            exceptions: FxHashMap::default(),
            fuel,
            output: Vec::new(),
            last_object_id: 0,
            heap_allocations: 0,
            local_allocations: 0,
            regions_opened: 0,
            world: World::default(),
            rounded: Vec::new(),
        }
    }

    #[inline]
    pub fn burn(&mut self, fuel: usize) -> Run<()> {
        self.fuel = self
            .fuel
            .checked_sub(fuel as u64)
            .ok_or_else(|| Abort::from(End::OutOfFuel))?;
        Ok(())
    }

    pub fn open_region(&mut self) -> Region {
        self.regions_opened += 1;
        self.regions.push(self.regions_opened as Region);
        self.regions_opened as Region
    }

    /// Where a new value goes.
    pub fn place(&self, is_local: bool) -> Region {
        match self.regions.last() {
            Some(&region) if is_local => region,
            _ => 0,
        }
    }

    /// The address of the next object. All that exist now have lower ones.
    pub fn next_address(&self) -> Address {
        self.objects.len() as Address
    }

    /// Refuses an allocation that would pass the limit.
    pub fn require_room(&self, words: usize) -> Run<()> {
        let used =
            self.objects.len() + self.fields.len() + (self.bytes.len() + self.output.len()) / 8;
        if words > HEAP_WORDS.saturating_sub(used + 1) {
            return unsupported(format!(
                "it allocates more than the interpreter's limit of {HEAP_WORDS} words"
            ));
        }
        Ok(())
    }

    /// Pays for filling so many words.
    pub fn reserve(&mut self, words: usize) -> Run<()> {
        self.require_room(words)?;
        self.burn(words)
    }

    /// Counts an allocation that the program makes at run time.
    pub fn count(&mut self, is_local: bool) -> Region {
        *if is_local {
            &mut self.local_allocations
        } else {
            &mut self.heap_allocations
        } += 1;
        self.place(is_local)
    }

    pub fn object(&mut self, tag: u8, fields: &[Value], region: Region) -> Run<Address> {
        if tag == STRING_TAG {
            return fault("it builds a block with the tag of a string");
        }
        self.reserve(fields.len())?;
        self.objects.push(Object {
            tag,
            region,
            start: self.fields.len() as u32,
            length: fields.len() as u32,
        });
        self.fields.extend(fields);
        Ok(self.objects.len() as Address - 1)
    }

    /// A block that is counted.
    pub fn allocate(&mut self, tag: u8, fields: &[Value], is_local: bool) -> Run {
        let region = if fields.is_empty() {
            0
        } else {
            self.count(is_local)
        };
        self.object(tag, fields, region).map(Value::Object)
    }

    /// Gives a block that stood in for a recursive value the tag and the fields of that value.
    pub fn backpatch(&mut self, dummy: Value, value: Value) -> Run<()> {
        let (to, from, tag) = (self.block(dummy)?, self.block(value)?, self.tag(value)?);
        let (Value::Object(address), true) = (self.identity(dummy)?, to.len() == from.len()) else {
            return self.mismatch(value, &format!("a block of size {}", to.len()));
        };
        self.objects[address as usize].tag = tag;
        self.fields.copy_within(from, to.start);
        self.burn(to.len())
    }

    pub fn constant_string(&mut self, bytes: &[u8]) -> Run {
        self.reserve(bytes.len() / 8)?;
        self.objects.push(Object {
            tag: STRING_TAG,
            region: 0,
            start: self.bytes.len() as u32,
            length: bytes.len() as u32,
        });
        self.bytes.extend(bytes);
        Ok(Value::Object(self.objects.len() as Address - 1))
    }

    /// A string that is counted.
    pub fn new_string(&mut self, bytes: &[u8]) -> Run {
        self.count(false);
        self.constant_string(bytes)
    }

    /// The constructor of a predefined exception.
    pub fn exception(&mut self, name: &str) -> Run {
        if let Some(&known) = self.exceptions.get(name) {
            return Ok(known);
        }
        // The id must not depend on which exceptions the run has met so far, since a pass may drop a mention.
        let index = EXCEPTIONS.iter().position(|&known| known == name);
        let fields = [
            self.constant_string(name.as_bytes())?,
            Value::Int(-1 - index.unwrap_or(EXCEPTIONS.len()) as i64),
        ];
        let constructor = Value::Object(self.object(OBJECT_TAG, &fields, 0)?);
        self.exceptions.insert(name.to_owned(), constructor);
        Ok(constructor)
    }

    /// Raises a predefined exception that carries a message.
    pub fn raise<T>(&mut self, name: &str, message: &str) -> Run<T> {
        let fields = [
            self.exception(name)?,
            self.constant_string(message.as_bytes())?,
        ];
        Err(Abort::Raise(Value::Object(self.object(0, &fields, 0)?)))
    }
}

/// Reading.
impl Heap<'_> {
    /// A value as far as the pointer goes, which may dangle.
    #[inline]
    pub fn identity(&self, mut value: Value) -> Run {
        loop {
            value = match value {
                Value::Recursive(cell) => match self.fields[self.span(cell).start] {
                    Value::Undefined => {
                        return unsupported("it reads a letrec variable before that is defined");
                    }
                    defined => defined,
                },
                Value::Foreign(name) | Value::ForeignPart(name) => {
                    return unsupported(format!(
                        "it needs the value of the symbol {}",
                        self.ir.str(name)
                    ));
                }
                Value::Undefined => return fault("it reads a variable that has no value"),
                _ => return Ok(value),
            }
        }
    }

    /// A value whose contents are about to be read.
    #[inline]
    pub fn look(&self, value: Value) -> Run {
        let value = self.identity(value)?;
        let region = match value {
            Value::Float(_, region) | Value::Boxed(_, _, region) => region,
            Value::Object(address) | Value::Closure(address, _) => {
                self.objects[address as usize].region
            }
            _ => 0,
        };
        if region != 0 && self.regions.binary_search(&region).is_err() {
            return fault("it reads a value that was freed when its region closed");
        }
        Ok(value)
    }

    #[inline]
    pub fn span(&self, address: Address) -> Range<usize> {
        let Object { start, length, .. } = self.objects[address as usize];
        start as usize..(start + length) as usize
    }

    /// OCaml's tag of a value that is no integer.
    pub fn tag(&self, value: Value) -> Run<u8> {
        Ok(match self.look(value)? {
            Value::Object(address) => self.objects[address as usize].tag,
            Value::Closure(..) | Value::Builtin(_) => CLOSURE_TAG,
            Value::Opaque(opaque) => opaque.tag(),
            Value::Float(..) => 253,
            Value::Int(_) => return self.mismatch(value, "a block"),
            _ => 255,
        })
    }

    pub fn mismatch<T>(&self, value: Value, wanted: &str) -> Run<T> {
        fault(format!("it uses {} as {wanted}", self.show(value)?))
    }

    #[inline]
    pub fn integer(&self, value: Value) -> Run<i64> {
        match self.identity(value)? {
            Value::Int(number) => Ok(number),
            Value::Opaque(opaque) => Ok(opaque.integer()),
            _ => self.mismatch(value, "an integer"),
        }
    }

    pub fn float(&self, value: Value) -> Run<f64> {
        match self.look(value)? {
            Value::Float(number, _) => Ok(number),
            Value::Opaque(opaque) => Ok(opaque.float()),
            _ => self.mismatch(value, "a float"),
        }
    }

    pub fn boxed(&self, value: Value) -> Run<i64> {
        match self.look(value)? {
            Value::Boxed(number, ..) => Ok(number),
            Value::Opaque(opaque) => Ok(opaque.integer()),
            _ => self.mismatch(value, "a boxed integer"),
        }
    }

    /// Where the fields of a block or an array are.
    #[inline]
    pub fn block(&self, value: Value) -> Run<Range<usize>> {
        match self.look(value)? {
            Value::Object(address) if self.objects[address as usize].tag != STRING_TAG => {
                Ok(self.span(address))
            }
            Value::Opaque(opaque) => self.block(self.world.array(opaque)),
            _ => self.mismatch(value, "a block"),
        }
    }

    /// Where the bytes of a string are.
    pub fn string(&self, value: Value) -> Run<Range<usize>> {
        match self.look(value)? {
            Value::Object(address) if self.objects[address as usize].tag == STRING_TAG => {
                Ok(self.span(address))
            }
            Value::Opaque(opaque) => self.string(self.world.string(opaque)),
            _ => self.mismatch(value, "a string"),
        }
    }

    /// A copy of a string's bytes, which is paid for.
    pub fn read_bytes(&mut self, value: Value) -> Run<Vec<u8>> {
        let span = self.string(value)?;
        self.burn(span.len() / 8)
            .map(|()| self.bytes[span].to_vec())
    }

    pub fn read_text(&mut self, value: Value) -> Run<String> {
        self.read_bytes(value)
            .map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
    }

    pub fn text(&self, value: Value) -> Run<String> {
        Ok(String::from_utf8_lossy(&self.bytes[self.string(value)?]).into_owned())
    }

    #[inline]
    pub fn field(&mut self, block: Value, index: i64) -> Run<&mut Value> {
        if let Value::Opaque(opaque) = self.identity(block)? {
            return self.world.field(opaque, index);
        }
        let span = self.block(block)?;
        match usize::try_from(index)
            .ok()
            .and_then(|index| span.clone().nth(index))
        {
            Some(at) => Ok(&mut self.fields[at]),
            None => fault(format!(
                "it uses field {index} of a block of size {}",
                span.len()
            )),
        }
    }

    /// Whether a value is an integer and no pointer.
    pub fn is_int(&mut self, value: Value) -> Run<bool> {
        match self.identity(value)? {
            Value::Opaque(opaque) => self.world.is_int(opaque),
            value => Ok(matches!(value, Value::Int(_))),
        }
    }

    /// Whether a value is `false`, `None`, `[]` or their like.
    #[inline]
    pub fn is_zero(&mut self, value: Value) -> Run<bool> {
        match self.identity(value)? {
            Value::Opaque(opaque) => Ok(opaque.integer() == 0 && self.world.is_int(opaque)?),
            value => Ok(value == UNIT),
        }
    }

    /// OCaml's `==`.
    pub fn is_identical(&self, left: Value, right: Value) -> Run<bool> {
        Ok(match (self.identity(left)?, self.identity(right)?) {
            (Value::Opaque(opaque), other @ (Value::Int(_) | Value::Opaque(_)))
            | (other @ Value::Int(_), Value::Opaque(opaque)) => {
                opaque.integer() == self.integer(other)?
            }
            (left, right) => left == right,
        })
    }
}
