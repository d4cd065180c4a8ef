//! The debugger.
