// Reading and matching IR makes many small allocations, on several threads at once.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    irstep::cli::main(irstep::session::Registry::default())
}
