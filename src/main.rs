// Reading and matching IR makes many small allocations, on several threads at once.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// mimalloc would reserve 1 GiB of address space before `main`, which deep recursion may need under `ulimit -v`.
#[ctor::ctor(unsafe)]
fn reserve_in_small_arenas() {
    const ARENA_KIB: std::ffi::c_long = 64 << 10;
    mimalloc::option_set(mimalloc::sys::mi_option_arena_reserve, ARENA_KIB);
}

fn main() -> std::process::ExitCode {
    irstep::cli::main(irstep::session::Registry::default())
}
