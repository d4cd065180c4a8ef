//! Questions about a timeline: is it right, where did this come from, why not, where is it.
