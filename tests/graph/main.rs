//! Dominance over any control-flow graph, and its views.

mod algorithms;
