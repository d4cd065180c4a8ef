//! The start of a mangled Swift name, which says what type a method belongs to and what its arguments are called.

use super::nominal::Sort;

/// `$s1M4PairV5first6second...` is a member of the struct `Pair` in the module `M`. If it is an initialiser, `first`
/// and `second` are its labels.
pub(super) struct Method {
    pub module: String,
    /// The dotted name of the type.
    pub owner: String,
    pub sort: Sort,
    /// The identifiers that follow the type.
    pub names: Vec<String>,
}

/// The module with which a mangled name starts.
pub(super) fn module(symbol: &str) -> Option<String> {
    Reader::of(symbol)?.identifier()
}

impl Method {
    pub fn of(symbol: &str) -> Option<Method> {
        let mut reader = Reader::of(symbol)?;
        let module = reader.identifier()?;
        let (mut path, mut names, mut sort) = (Vec::new(), Vec::new(), None);
        while let Some(name) = reader.identifier() {
            // A private name is followed by its file's hash, and by `LL`.
            if reader.eat("LL").is_none() {
                names.push(name);
            }
            let kinds = [("V", Sort::Struct), ("O", Sort::Enum), ("C", Sort::Class)];
            if names.len() == 1
                && let Some((_, kind)) = kinds.iter().find(|(mark, _)| reader.eat(mark).is_some())
            {
                path.append(&mut names);
                sort = Some(*kind);
            }
        }
        Some(Method {
            module,
            owner: path.join("."),
            sort: sort?,
            names,
        })
    }
}

struct Reader<'a> {
    rest: &'a str,
    /// The words of the identifiers so far. A later identifier refers to one by a letter.
    words: Vec<&'a str>,
}

impl<'a> Reader<'a> {
    fn of(symbol: &'a str) -> Option<Reader<'a>> {
        let (rest, words) = (symbol.strip_prefix("$s")?, Vec::new());
        Some(Reader { rest, words })
    }

    fn eat(&mut self, mark: &str) -> Option<()> {
        self.rest = self.rest.strip_prefix(mark)?;
        Some(())
    }

    /// A length and that many characters. After a `0`, such pieces alternate with letters, of which the last is a capital.
    fn identifier(&mut self) -> Option<String> {
        let (mut identifier, mut has_letters) = (String::new(), self.eat("0").is_some());
        loop {
            while has_letters
                && let Some(letter) = self.rest.bytes().next().filter(u8::is_ascii_alphabetic)
            {
                identifier.push_str(
                    self.words
                        .get(usize::from(letter.to_ascii_lowercase() - b'a'))?,
                );
                (self.rest, has_letters) = (&self.rest[1..], letter.is_ascii_lowercase());
            }
            if !identifier.is_empty() && self.eat("0").is_some() {
                return Some(identifier);
            }
            identifier.push_str(self.piece()?);
            if !has_letters {
                return Some(identifier);
            }
        }
    }

    fn piece(&mut self) -> Option<&'a str> {
        let after = self.rest.trim_start_matches(|c: char| c.is_ascii_digit());
        let length = self.rest[..self.rest.len() - after.len()].parse().ok()?;
        let piece;
        (piece, self.rest) = after.split_at_checked(length)?;
        // A word ends at an underscore, and at a capital that follows anything but a capital.
        let (bytes, mut start) = (piece.as_bytes(), None);
        for at in 0..=bytes.len() {
            let byte = bytes.get(at).copied().unwrap_or(b'_');
            if let Some(from) = start
                && (byte == b'_'
                    || byte.is_ascii_uppercase() && !bytes[at - 1].is_ascii_uppercase())
            {
                self.words
                    .extend(piece.get(from..at).filter(|word| word.len() > 1));
                start = None;
            }
            if start.is_none() && byte != b'_' && !byte.is_ascii_digit() {
                start = Some(at);
            }
        }
        Some(piece)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_put_together_from_earlier_words() {
        for (symbol, owner, names) in [
            (
                "$s1M4PairV5first6secondACyxq_Gx_q_tcfC",
                "Pair",
                "first second",
            ),
            (
                "$s1M4UserV9firstName04lastC0ACSS_SStcfC",
                "User",
                "firstName lastName",
            ),
            (
                "$s1M4UserV10CodingKeys33_0123456789ABCDEF0123456789ABCDEFLLO5labelSSvg",
                "User.CodingKeys",
                "label",
            ),
        ] {
            let method = Method::of(symbol).unwrap();
            assert_eq!(
                [method.module, method.owner, method.names.join(" ")],
                ["M", owner, names]
            );
        }
        assert!(Method::of("$s1M5totalySiSaySiGF").is_none());
    }
}
