//! libFuzzer ends at the first panic, so a common fault would hide all others. This notes the panic and goes on.

use libfuzzer_sys::Corpus;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Mutex;
use std::{fs, panic};

/// The place and the message of the first panic on the current input, on any thread.
static PANIC: Mutex<Option<(String, String)>> = Mutex::new(None);

/// Replaces libFuzzer's panic hook, which aborts.
pub fn listen() {
    panic::set_hook(Box::new(|info| {
        let place = info.location().map(ToString::to_string).unwrap_or_default();
        let message = info.payload_as_str().unwrap_or_default().to_owned();
        PANIC.lock().unwrap().get_or_insert((place, message));
    }));
}

/// Exercises an input. If it is the smallest so far to panic in its way, it is saved in `artifacts`, with the message.
pub fn try_input(target: &str, exercise: fn(&str), bytes: &[u8]) -> Corpus {
    panic::catch_unwind(|| exercise(&String::from_utf8_lossy(bytes))).ok();
    let Some((place, message)) = PANIC.lock().unwrap().take() else {
        return Corpus::Keep;
    };
    // One assertion can fail for many causes. Plain words tell those apart, and a program's names do not.
    let is_plain = |word: &&str| word.bytes().all(|byte| byte.is_ascii_lowercase());
    let words = Vec::from_iter(message.split(' ').filter(is_plain).take(14));
    let mut kind = DefaultHasher::new();
    (&place, words).hash(&mut kind);
    let path = format!("artifacts/{target}-{:08x}", kind.finish() as u32);
    if !fs::metadata(&path).is_ok_and(|saved| saved.len() <= bytes.len() as u64) {
        fs::write(&path, bytes).unwrap();
        fs::write(path + ".txt", format!("{place}: {message}\n")).unwrap();
    }
    Corpus::Reject
}
