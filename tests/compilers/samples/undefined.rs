//! The shared reference promises that the value stays the same, and the write breaks that promise.

use std::hint::black_box;

#[inline(never)]
fn change(shared: &i32, raw: *mut i32) -> i32 {
    let before = *shared;
    unsafe { *raw = before + 5 };
    *shared - before
}

fn main() {
    let mut value = black_box(1);
    let raw = black_box(&raw mut value);
    let shared = black_box(unsafe { &*raw });
    std::process::exit(i32::from(change(shared, raw) != 5));
}
