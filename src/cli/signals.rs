//! Ending on a signal without leaving a compiler or its files behind.

use crate::compilers;
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ};
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;
use std::sync::atomic::{AtomicBool, Ordering};

/// Whether the debugger has the terminal. It then ends irstep itself, once it has given that back.
static IS_LEFT_TO_DEBUGGER: AtomicBool = AtomicBool::new(false);

/// Compilers run in process groups of their own, which a Ctrl-C does not reach.
pub fn install() {
    let Ok(mut signals) = Signals::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ]) else {
        return;
    };
    std::thread::spawn(move || {
        // Once it is caught, a limit on the size of files only fails the write, as a full disk does.
        for signal in signals.forever().filter(|&signal| signal != SIGXFSZ) {
            if !IS_LEFT_TO_DEBUGGER.load(Ordering::SeqCst) {
                compilers::clean_up();
                emulate_default_handler(signal).ok();
            }
        }
    });
}

/// Runs the debugger, which heeds signals itself.
pub fn leave_to<T>(debugger: impl FnOnce() -> T) -> T {
    IS_LEFT_TO_DEBUGGER.store(true, Ordering::SeqCst);
    let result = debugger();
    IS_LEFT_TO_DEBUGGER.store(false, Ordering::SeqCst);
    result
}
