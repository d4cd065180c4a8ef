//! The stated limits. `docs/limits.md` lists them for users.

/// The largest IR file, in bytes. Logs have their own limit, since they are never held whole.
pub const FILE_BYTES: u64 = 256 << 20;

/// How deep a program's tree may be. A let chain is flat, so its length does not count.
pub const NESTING: usize = 1_000_000;

/// How deep the syntax tree of a function may be for a tree-sitter query, whose state keeps depth in 16 bits.
pub const QUERY_DEPTH: usize = 20_000;

/// How many operations one run of an interpreter may take.
pub const FUEL: u64 = 50_000_000;

/// How many nodes the passes may make in all, the input's included.
pub fn grown_nodes(input_nodes: usize) -> usize {
    2_000_000 + 8 * input_nodes
}
