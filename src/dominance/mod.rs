//! The dominance views: trees, frontiers, loops and scopes, as lines that any renderer can draw.
