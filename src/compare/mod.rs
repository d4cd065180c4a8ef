//! Comparing two programs, or two runs.
