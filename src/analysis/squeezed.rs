//! Text as searches compare it.

/// Text that keeps one blank between two words, and no other blank or line break.
#[derive(Default)]
pub(super) struct Squeezed {
    pub text: String,
    after_blank: bool,
}

impl Squeezed {
    pub fn push(&mut self, text: &str) {
        for (index, run) in text.split(char::is_whitespace).enumerate() {
            self.after_blank |= index > 0;
            if run.is_empty() {
                continue;
            }
            let is_apart = std::mem::take(&mut self.after_blank);
            if is_apart && self.text.ends_with(is_in_word) && run.starts_with(is_in_word) {
                self.text.push(' ');
            }
            self.text.push_str(run);
        }
    }
}

pub(super) fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}
