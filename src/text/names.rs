//! Function names as people read them.

/// A Rust or C++ symbol demangled, or the name as it is.
pub(crate) fn demangle(name: &str) -> String {
    if let Ok(symbol) = rustc_demangle::try_demangle(name) {
        // C++ variables and Rust's older symbols share a form, in which they also read the same.
        return format!("{symbol:#}");
    }
    let symbol = name
        .starts_with("_Z")
        .then(|| cpp_demangle::Symbol::new(name).ok()?.demangle().ok());
    symbol.flatten().unwrap_or_else(|| name.to_owned())
}
