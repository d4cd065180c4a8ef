//! Telling the functions of the standard libraries from the user's own, by their demangled names.

const NAMESPACES: [&str; 7] = [
    "std::",
    "core::",
    "alloc::",
    "hashbrown::",
    "__gnu_cxx::",
    "__cxx",
    "__clang_",
];

pub(super) fn is_library(name: &str) -> bool {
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
    NAMESPACES
        .iter()
        .any(|namespace| path.starts_with(namespace))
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
        assert_eq!(is_library(name), expected, "{name}");
    }
}
