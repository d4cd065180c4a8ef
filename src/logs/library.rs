//! Telling the functions of the standard libraries from the user's own, by their demangled names.

const NAMESPACES: [&str; 4] = ["std::", "__gnu_cxx::", "__cxx", "__clang_"];

/// In C++, a user may choose these names.
const CRATES: [&str; 3] = ["core::", "alloc::", "hashbrown::"];

/// Whether a function is a library's, given its symbol and its demangled name.
pub(super) fn is_library(symbol: &str, name: &str) -> bool {
    // A template's name follows its result type, and a Rust trait's method is `<Type as Trait>::f`.
    let (mut depth, mut start) = (0, 0);
    for (at, byte) in name.bytes().enumerate() {
        match byte {
            b'<' => depth += 1,
            b'>' => depth -= 1,
            b'(' if depth == 0 => break,
            b' ' if depth == 0 && !name[..at].ends_with("operator") => start = at + 1,
            _ => {}
        }
    }
    let path = name[start..].trim_start_matches(['<', '&']);
    let is_cpp = || symbol.starts_with("_Z") && rustc_demangle::try_demangle(symbol).is_err();
    let is_in = |namespace: &&str| path.starts_with(namespace);
    NAMESPACES.iter().any(is_in) || (CRATES.iter().any(is_in) && !is_cpp())
}

#[test]
fn a_function_is_a_librarys_by_its_own_path() {
    for (name, expected) in [
        (
            "std::vector<int, std::allocator<int> >::push_back(int const&)",
            true,
        ),
        ("int* std::__copy<int>(int*, int*)", true),
        ("<core::ops::Range<T> as core::iter::Iterator>::next", true),
        ("std::string greet<int>(std::vector<int> const&)", false),
        ("sum(std::vector<int> const&)", false),
        ("<shapes::Circle as core::fmt::Debug>::fmt", false),
    ] {
        assert_eq!(is_library("", name), expected, "{name}");
    }
    assert!(!is_library("_ZN4core5twiceEi", "core::twice(int)"));
    assert!(is_library(
        "_ZN4core3mem4swap17h0123456789abcdefE",
        "core::mem::swap"
    ));
}
