//! A command's arguments, grouped so that flags can be taken out together with their values.

use super::Invocation;
use super::process::read_lossy;
use anyhow::{Context, Result, ensure};

/// How deep response files may name each other.
const RESPONSE_DEPTH: usize = 16;

/// A flag or an input.
#[derive(Clone)]
pub(super) struct Argument {
    pub word: String,
    /// The next word, if the flag takes it.
    pub value: Option<String>,
}

impl Argument {
    /// Its value, which may be empty, if it is this flag. One dash is as good as two. A name that ends in `*` may have
    /// its value joined on, as in `-oFILE`; the others need an `=` or a separate word.
    pub fn value_as(&self, name: &str) -> Option<&str> {
        let (stem, word) = (name.trim_matches(['-', '*']), self.word.strip_prefix('-')?);
        match word.trim_start_matches('-').strip_prefix(stem)? {
            "" => Some(self.value.as_deref().unwrap_or_default()),
            rest => rest
                .strip_prefix('=')
                .or(name.ends_with('*').then_some(rest)),
        }
    }

    pub fn is_any(&self, names: &[&str]) -> bool {
        names.iter().any(|name| self.value_as(name).is_some())
    }

    pub fn is_input(&self) -> bool {
        !self.word.starts_with('-') || self.word == "-"
    }
}

#[derive(Clone)]
pub(super) struct Arguments(pub Vec<Argument>);

impl Arguments {
    /// Groups words. The flags in `valued` take the next word.
    pub fn new(words: impl IntoIterator<Item = String>, valued: &[&str]) -> Arguments {
        let (mut words, mut arguments) = (words.into_iter(), Vec::new());
        while let Some(word) = words.next() {
            let is_word =
                |name: &&str| name.trim_start_matches('-') == word.trim_start_matches('-');
            let takes_next = word.starts_with('-') && valued.iter().any(is_word);
            let value = if takes_next { words.next() } else { None };
            arguments.push(Argument { word, value });
        }
        Arguments(arguments)
    }

    /// The arguments of a command, with those of its `@FILE`s, where an output may hide too.
    pub fn of(command: &Invocation, valued: &[&str]) -> Result<Arguments> {
        let words = expand(&command.arguments, command, RESPONSE_DEPTH)?;
        Ok(Arguments::new(words, valued))
    }

    pub fn has(&self, names: &[&str]) -> bool {
        self.0.iter().any(|argument| argument.is_any(names))
    }

    /// The values of a flag, in order.
    pub fn values<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a str> {
        self.0
            .iter()
            .filter_map(move |argument| argument.value_as(name))
    }

    /// The value of a flag where it is last given.
    pub fn value(&self, name: &str) -> Option<&str> {
        self.values(name).last()
    }

    /// The words that are no flags.
    pub fn inputs(&self) -> impl Iterator<Item = &str> {
        let inputs = self.0.iter().filter(|argument| argument.is_input());
        inputs.map(|argument| argument.word.as_str())
    }

    /// The one input of a tool whose flags are too many to know, so that another word may be a flag's value.
    pub fn input_file(&self, command: &Invocation) -> String {
        let existing = self.inputs().find(|input| command.path(input).is_file());
        existing
            .or(self.inputs().last())
            .unwrap_or_default()
            .to_owned()
    }

    /// Fails if the compiler would read standard input, which cannot be read more than once.
    pub fn refuse_standard_input(&self) -> Result<()> {
        ensure!(
            self.inputs().next().is_some() && self.inputs().all(|input| input != "-"),
            "the command must name its input file, since irstep compiles it more than once"
        );
        Ok(())
    }

    pub fn remove(&mut self, names: &[&str]) {
        self.0.retain(|argument| !argument.is_any(names));
    }

    /// Removes what `carrier` hands on to another tool, as in `-mllvm -print-after-all`, where that is one of `names`.
    pub fn remove_carried(&mut self, carrier: &str, names: &[&str], valued: &[&str]) {
        let mut is_value_next = false;
        self.0.retain(|argument| {
            let Some(word) = argument.value_as(carrier) else {
                return true;
            };
            let carried = Argument {
                word: word.to_owned(),
                value: None,
            };
            let is_removed = is_value_next || carried.is_any(names);
            is_value_next = is_removed && valued.contains(&word);
            !is_removed
        });
    }

    pub fn words(&self) -> impl Iterator<Item = &String> {
        self.0
            .iter()
            .flat_map(|argument| std::iter::once(&argument.word).chain(&argument.value))
    }
}

fn expand(words: &[String], command: &Invocation, depth: usize) -> Result<Vec<String>> {
    let mut expanded = Vec::new();
    for word in words {
        let file = word.strip_prefix('@').map(|file| command.path(file));
        match file {
            Some(file) if file.is_file() => {
                ensure!(depth > 0, "the response file {word} includes itself");
                let inner = shell_words::split(&read_lossy(&file)?)
                    .with_context(|| format!("cannot read the response file {word}"))?;
                expanded.extend(expand(&inner, command, depth - 1)?);
            }
            _ => expanded.push(word.clone()),
        }
    }
    Ok(expanded)
}

/// Puts `carrier` before each flag, as in `-mllvm -print-changed`.
pub(super) fn carried(carrier: &str, flags: Vec<String>) -> impl Iterator<Item = String> {
    flags
        .into_iter()
        .flat_map(move |flag| [carrier.to_owned(), flag])
}
