//! Standard output, and what a command does when its reader has gone, as `head` does.

use std::io::{self, Write};

pub struct Output {
    /// Whether to drop what nobody reads. Otherwise a closed pipe is an error, which ends the command at once.
    pub outlives_reader: bool,
}

impl Output {
    fn excuse<T>(&self, result: io::Result<T>, as_if: T) -> io::Result<T> {
        result.or_else(|error| {
            if self.outlives_reader && is_closed_pipe(&error) {
                Ok(as_if)
            } else {
                Err(error)
            }
        })
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.excuse(io::stdout().write(bytes), bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.excuse(io::stdout().flush(), ())
    }
}

pub fn is_closed_pipe(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::BrokenPipe
}
