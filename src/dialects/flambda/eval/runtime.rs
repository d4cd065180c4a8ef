//! The functions of OCaml's C runtime that small programs call.

use super::heap::{Heap, Run, UNIT, Value, fault, unsupported};
use super::numbers::{boxed_width, comparison, operator};
use super::printf::{Number, printf};
use crate::dialects::flambda::primitive::Primitive;
use crate::ir::End;
use std::ops::Range;

/// `Obj.int_tag`.
const INT_TAG: i64 = 1000;

impl Heap<'_> {
    /// Gives nothing for a function that it does not know.
    pub fn c_call(&mut self, op: Primitive, args: &[Value]) -> Run<Option<Value>> {
        let name = match op.stem {
            "compare_ints" | "compare_floats" | "compare_bints" => "compare",
            stem if let Some(name) = stem.strip_prefix("caml_") => name,
            _ => return Ok(None),
        };
        let types = [
            "string_",
            "bytes_",
            "int_",
            "float_",
            "int32_",
            "int64_",
            "nativeint_",
        ];
        let relation = types
            .iter()
            .find_map(|prefix| name.strip_prefix(prefix))
            .unwrap_or(name);
        Ok(Some(match (name, args) {
            (_, &[a, b]) if relation == "compare" => {
                Value::Int(self.compare(a, b, true)?.map_or(0, |order| order as i64))
            }
            (_, &[a, b]) if let Some(holds) = comparison(operator(relation)) => {
                holds(self.compare(a, b, false)?).into()
            }

            ("ml_open_descriptor_out", _) => Value::Channel,
            ("ml_flush", _) => UNIT,
            ("ml_output_char", &[_, byte]) => self.write(&[self.integer(byte)? as u8])?,
            ("ml_output" | "ml_output_bytes", &[_, string, start, length]) => {
                let part = self.part(self.string(string)?, start, length)?;
                let bytes = self.bytes[part].to_vec();
                self.write(&bytes)?
            }
            ("sys_exit", &[code]) => {
                return Err(End::Value(format!("exit code {}", self.integer(code)?)).into());
            }

            ("format_int", &[format, number]) => {
                self.format(format, Number::Int(self.integer(number)?, 63))?
            }
            ("format_float", &[format, number]) => {
                self.format(format, Number::Float(self.float(number)?))?
            }
            (_, &[format, number])
                if let Some(width) = name.strip_suffix("_format").and_then(boxed_width) =>
            {
                self.format(format, Number::Int(self.boxed(number)?, width))?
            }
            ("int_of_string", &[text]) => match parse_int(&self.read_text(text)?) {
                Some(number) => Value::int(number),
                None => self.raise("Failure", name)?,
            },
            ("float_of_string", &[text]) => match self.read_text(text)?.replace('_', "").parse() {
                Ok(number) => Value::Float(number, 0),
                Err(_) => self.raise("Failure", name)?,
            },

            ("create_bytes", &[length]) => {
                let length = self.size(length, "Bytes.create", 8)?;
                self.new_string(&vec![0; length])?
            }
            ("blit_string" | "blit_bytes", &[from, start, to, at, length]) => {
                let (from, to) = (
                    self.part(self.string(from)?, start, length)?,
                    self.part(self.string(to)?, at, length)?,
                );
                self.bytes.copy_within(from, to.start);
                UNIT
            }
            ("fill_bytes", &[string, start, length, byte]) => {
                let (part, byte) = (
                    self.part(self.string(string)?, start, length)?,
                    self.integer(byte)?,
                );
                self.bytes[part].fill(byte as u8);
                UNIT
            }

            ("make_vect" | "array_make" | "make_local_vect", &[length, value]) => {
                let fields = vec![self.unboxed(true, value)?; self.size(length, "Array.make", 1)?];
                self.allocate(0, &fields, name.contains("local"))?
            }
            ("make_float_vect" | "floatarray_create", &[length]) => {
                let fields =
                    vec![Value::Float(0.0, 0); self.size(length, "Array.create_float", 1)?];
                self.allocate(0, &fields, false)?
            }
            ("array_sub", &[array, start, length]) => {
                let part = self.part(self.block(array)?, start, length)?;
                let fields = self.fields[part].to_vec();
                self.allocate(0, &fields, false)?
            }
            ("array_append", &[_, _]) => self.concatenate(args)?,
            ("array_concat", &[mut list]) => {
                let mut arrays = Vec::new();
                while !self.is_zero(list)? {
                    self.reserve(4)?;
                    arrays.push(*self.field(list, 0)?);
                    list = *self.field(list, 1)?;
                }
                self.concatenate(&arrays)?
            }
            ("array_blit", &[from, start, to, at, length]) => {
                let (from, to) = (
                    self.part(self.block(from)?, start, length)?,
                    self.part(self.block(to)?, at, length)?,
                );
                self.fields.copy_within(from, to.start);
                UNIT
            }
            ("array_fill", &[array, start, length, value]) => {
                let (part, value) = (
                    self.part(self.block(array)?, start, length)?,
                    self.unboxed(true, value)?,
                );
                self.fields[part].fill(value);
                UNIT
            }

            ("alloc_dummy" | "alloc_dummy_float", &[length]) => {
                let fields = vec![UNIT; self.size(length, "Obj.new_block", 1)?];
                self.allocate(0, &fields, false)?
            }
            ("update_dummy", &[dummy, value]) => self.backpatch(dummy, value).map(|()| UNIT)?,
            ("obj_tag", &[value]) if self.is_int(value)? => Value::Int(INT_TAG),
            ("obj_tag", &[value]) => Value::Int(self.tag(value)?.into()),
            ("obj_dup", &[string]) if self.string(string).is_ok() => {
                let bytes = self.read_bytes(string)?;
                self.new_string(&bytes)?
            }
            ("obj_dup", &[block]) => self.duplicate(block)?,
            ("fresh_oo_id", _) => self.fresh_object_id(),
            ("set_oo_id", &[object]) => {
                *self.field(object, 1)? = self.fresh_object_id();
                object
            }
            _ => return Ok(None),
        }))
    }

    fn fresh_object_id(&mut self) -> Value {
        self.last_object_id += 1;
        Value::Int(self.last_object_id)
    }

    pub fn write(&mut self, bytes: &[u8]) -> Run {
        self.reserve(bytes.len() / 8)?;
        if self.world.is_seeded() {
            return self
                .record(format!("prints {:?}", String::from_utf8_lossy(bytes)))
                .map(|()| UNIT);
        }
        self.output.extend(bytes);
        Ok(UNIT)
    }

    /// The length of something new that holds `per_word` elements in a word.
    fn size(&mut self, length: Value, function: &str, per_word: usize) -> Run<usize> {
        let Ok(length) = usize::try_from(self.integer(length)?) else {
            return self.raise("Invalid_argument", function);
        };
        self.reserve(length / per_word).map(|()| length)
    }

    fn part(&mut self, whole: Range<usize>, start: Value, length: Value) -> Run<Range<usize>> {
        let (start, length) = (self.integer(start)?, self.integer(length)?);
        if start < 0 || length < 0 || start + length > whole.len() as i64 {
            return fault("it passes the runtime a range that is out of bounds");
        }
        self.burn(length as usize)?;
        Ok(whole.start + start as usize..whole.start + (start + length) as usize)
    }

    fn concatenate(&mut self, arrays: &[Value]) -> Run {
        let spans = arrays
            .iter()
            .map(|&array| self.block(array))
            .collect::<Run<Vec<_>>>()?;
        self.reserve(spans.iter().map(Range::len).sum())?;
        let fields: Vec<Value> = spans
            .into_iter()
            .flatten()
            .map(|at| self.fields[at])
            .collect();
        self.allocate(0, &fields, false)
    }

    fn format(&mut self, format: Value, number: Number) -> Run {
        let format = match format {
            // Inlined code of `Stdlib` imports its format, and has only one for each type.
            Value::Foreign(symbol) if self.ir.str(symbol).starts_with("camlStdlib__const_") => {
                number.usual_format().to_owned()
            }
            Value::Opaque(_) => number.usual_format().to_owned(),
            _ => self.read_text(format)?,
        };
        match printf(&format, number) {
            Some(text) => self.new_string(text.as_bytes()),
            None => unsupported(format!("it formats a number with {format:?}")),
        }
    }
}

fn parse_int(text: &str) -> Option<i64> {
    let (sign, digits) = text
        .strip_prefix('-')
        .map_or((1, text.strip_prefix('+').unwrap_or(text)), |rest| {
            (-1, rest)
        });
    let prefixes = [
        ("0x", 16),
        ("0X", 16),
        ("0o", 8),
        ("0O", 8),
        ("0b", 2),
        ("0B", 2),
        ("0u", 10),
    ];
    let prefixed = prefixes
        .iter()
        .find_map(|&(prefix, radix)| Some((digits.strip_prefix(prefix)?, radix)));
    let (digits, radix) = prefixed.unwrap_or((digits, 10));
    if !digits.starts_with(|c: char| c.is_ascii_alphanumeric()) {
        return None;
    }
    let number = sign * i64::from_str_radix(&digits.replace('_', ""), radix).ok()?;
    (prefixed.is_some() || Value::int(number) == Value::Int(number)).then_some(number)
}
