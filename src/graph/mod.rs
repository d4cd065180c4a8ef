//! Dominators, post-dominators, frontiers and loops, over any control-flow graph.
