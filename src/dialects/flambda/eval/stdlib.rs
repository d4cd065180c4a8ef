//! The functions of `Stdlib` with which small programs print, and its exceptions. A dump only imports them.

use super::heap::{Heap, Run, UNIT, Value, unsupported};
use super::printf::{Number, printf};

const SYMBOL: &str = "camlStdlib";

/// Each function, with its field in the module's block and its number of parameters.
const FUNCTIONS: [(&str, i64, usize); 24] = [
    ("invalid_arg", 0, 1),
    ("failwith", 1, 1),
    ("^", 27, 2),
    ("string_of_bool", 29, 1),
    ("string_of_int", 32, 1),
    ("string_of_float", 34, 1),
    ("print_char", 40, 1),
    ("print_string", 41, 1),
    ("print_bytes", 42, 1),
    ("print_int", 43, 1),
    ("print_float", 44, 1),
    ("print_endline", 45, 1),
    ("print_newline", 46, 1),
    ("prerr_char", 47, 1),
    ("prerr_string", 48, 1),
    ("prerr_int", 50, 1),
    ("prerr_float", 51, 1),
    ("prerr_endline", 52, 1),
    ("prerr_newline", 53, 1),
    ("flush", 62, 1),
    ("output_char", 64, 2),
    ("output_string", 65, 2),
    ("output_bytes", 66, 2),
    // Only inlined code calls this one, by its symbol.
    ("valid_float_lexem", -1, 1),
];

/// The exceptions in the module's block, from [`FIRST_EXCEPTION`] on.
pub(super) const EXCEPTIONS: [&str; 13] = [
    "Stdlib.Exit",
    "Match_failure",
    "Assert_failure",
    "Invalid_argument",
    "Failure",
    "Not_found",
    "Out_of_memory",
    "Stack_overflow",
    "Sys_error",
    "End_of_file",
    "Division_by_zero",
    "Sys_blocked_io",
    "Undefined_recursive_module",
];
const FIRST_EXCEPTION: usize = 2;

/// An index into [`FUNCTIONS`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Builtin(usize);

/// The function of a symbol such as `camlStdlib.print_int_1237_closure`.
pub(super) fn closure(symbol: &str) -> Option<Value> {
    let rest = symbol.strip_prefix(SYMBOL)?.strip_suffix("_closure")?;
    let (name, _stamp) = rest
        .strip_prefix('.')
        .or(rest.strip_prefix("__"))?
        .rsplit_once('_')?;
    let found = FUNCTIONS.iter().position(|&(known, ..)| known == name)?;
    Some(Value::Builtin(Builtin(found)))
}

impl Heap<'_> {
    /// A field of an import, if it is a known one of `Stdlib`. That is how unoptimised code finds those.
    pub fn stdlib_field(&mut self, module: Value, index: usize) -> Run<Option<Value>> {
        let is_stdlib = match module {
            Value::Foreign(symbol) => self.ir.str(symbol) == SYMBOL,
            Value::Opaque(opaque) => opaque == self.world.answer(SYMBOL),
            _ => false,
        };
        if !is_stdlib {
            return Ok(None);
        }
        if let Some(name) = index
            .checked_sub(FIRST_EXCEPTION)
            .and_then(|at| EXCEPTIONS.get(at))
        {
            return self.exception(name).map(Some);
        }
        // A seeded run records the call of a function, which says more than its output.
        if self.world.is_seeded() {
            return Ok(None);
        }
        let found = FUNCTIONS
            .iter()
            .position(|&(_, field, _)| field == index as i64);
        Ok(found.map(|found| Value::Builtin(Builtin(found))))
    }

    pub fn call_builtin(&mut self, Builtin(index): Builtin, args: &[Value]) -> Run {
        let (name, _, arity) = FUNCTIONS[index];
        if args.len() != arity {
            return unsupported(format!(
                "it does not give Stdlib.{name} exactly its arguments"
            ));
        }
        let last = args[arity - 1];
        match (name, name.rsplit_once('_')) {
            ("flush", _) => Ok(UNIT),
            ("failwith", _) => self.raise("Failure", &self.text(last)?),
            ("invalid_arg", _) => self.raise("Invalid_argument", &self.text(last)?),
            ("valid_float_lexem", _) => self.new_string(with_point(self.text(last)?).as_bytes()),
            (_, Some((verb, kind))) => {
                let text = self.text_of(kind, last)?;
                if verb == "string_of" {
                    self.new_string(&text)
                } else {
                    self.write(&text)
                }
            }
            _ => {
                let both = [self.read_bytes(args[0])?, self.read_bytes(last)?];
                self.new_string(&both.concat())
            }
        }
    }

    /// What the function whose name ends in `kind` makes of a value.
    fn text_of(&mut self, kind: &str, value: Value) -> Run<Vec<u8>> {
        Ok(match kind {
            "bool" => (self.integer(value)? != 0).to_string().into(),
            "char" => vec![self.integer(value)? as u8],
            "int" => self.integer(value)?.to_string().into(),
            "float" => {
                let number = Number::Float(self.float(value)?);
                with_point(printf(number.usual_format(), number).unwrap_or_default()).into()
            }
            "endline" => [self.read_bytes(value)?, vec![b'\n']].concat(),
            "newline" => vec![b'\n'],
            _ => self.read_bytes(value)?,
        })
    }
}

/// OCaml prints a whole float with a point, so that it reads back as a float.
fn with_point(digits: String) -> String {
    let is_whole = digits
        .bytes()
        .all(|byte| byte.is_ascii_digit() || byte == b'-');
    if is_whole { digits + "." } else { digits }
}
