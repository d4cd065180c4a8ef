//! Every limit past which irstep refuses or stops. `docs/limits.md` lists them for users.

/// The largest IR file, or single dump of a log, in bytes after unpacking.
pub const FILE_BYTES: u64 = 256 << 20;

/// The largest source file whose lines are shown.
pub const SOURCE_BYTES: u64 = 32 << 20;

/// The most banners in a log.
pub const BANNERS: u32 = 10_000_000;

/// The most that the temporary file of a piped or compressed log may hold. Repeated dumps are not written to it.
pub const SPOOL_BYTES: u64 = 16 << 30;

/// The most that one run of a compiler may print.
pub const COMPILER_OUTPUT_BYTES: u64 = 4 << 30;

/// How much of a failed compiler's message is shown: half from its start, and half from its end.
pub const COMPILER_MESSAGE_BYTES: u64 = 256 << 10;

/// How deep a program's brackets, and its tree, may be.
pub const NESTING: usize = 1_000_000;

/// How many frames of an inlining stack are read, from the innermost.
pub const INLINING_DEPTH: usize = 256;

/// How deep the syntax tree of a function may be for a tree-sitter query, whose state keeps depth in 16 bits.
pub const QUERY_DEPTH: usize = 20_000;

/// How many blocks the frontiers and loops of one function may list in JSON. They can grow with its square.
pub const DOMINANCE_ENTRIES: usize = 10_000_000;

/// How many operations one run of an interpreter may take.
pub const FUEL: u64 = 50_000_000;

/// How many calls, or expressions under evaluation, a run may have open at once.
pub const RUN_DEPTH: usize = 300_000;

/// How many words a run may allocate, in an interpreter whose fuel does not bound its memory. Nothing is collected.
pub const HEAP_WORDS: usize = 1 << 24;

/// How many entries the stack may hold, in an interpreter that keeps variables and pending work on one.
pub const STACK_ENTRIES: usize = 1 << 23;

/// How many nodes the passes may make in all, the input's included.
pub fn grown_nodes(input_nodes: usize) -> usize {
    2_000_000 + 8 * input_nodes
}

/// How many pieces of code in one program `blame` follows.
pub const BLAMED: usize = 20_000;

/// How many ancestors the histories of so many nodes may look at in all. Otherwise each step that moves a long sequence
/// would cost all the nodes that are followed in it.
pub fn watched_ancestors(nodes: usize) -> usize {
    500_000 + 2000 * nodes
}
