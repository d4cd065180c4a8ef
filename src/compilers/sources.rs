//! Source files: which are the user's own, and which a compile reads.

/// Parts of the paths at which toolchains and package managers keep their sources.
const LIBRARY_FOLDERS: &[&str] = &[
    "/include/c++/",
    "/lib/clang/",
    "/lib/gcc/",
    "/lib/ocaml/",
    "/lib/rustlib/",
    "/lib/swift/",
    "/.cargo/git/",
    "/.opam/",
    "/_opam/",
    "/registry/src/",
    "/site-packages/",
    "/sysroot/",
    ".sdk/",
];

/// How the paths of the system's sources start. Rust's standard library is spelled from the root of its repository, and
/// compilers put made-up names in angle brackets.
const LIBRARY_ROOTS: &[&str] = &[
    "/usr/bin/",
    "/usr/include/",
    "/usr/lib",
    "/usr/local/include/",
    "/nix/store/",
    "/opt/homebrew/",
    "/rust/deps/",
    "/rustc/",
    "library/alloc/",
    "library/core/",
    "library/portable-simd/",
    "library/std/",
    "library/std_detect/",
    "library/stdarch/",
    "library/test/",
    "<",
    "/<",
];

/// Whether a file that a compiler names is the user's own, going by its path alone, rather than one of the system, a
/// standard library or a downloaded package.
pub fn is_users_file(file: &str) -> bool {
    !file.is_empty()
        && !LIBRARY_ROOTS.iter().any(|root| file.starts_with(root))
        && !LIBRARY_FOLDERS.iter().any(|folder| file.contains(folder))
        && !file.ends_with(".swiftinterface")
}

/// The prerequisites of the first rule in a dependency file for `make`.
pub(super) fn prerequisites(rules: &str) -> Vec<String> {
    let rules = rules.replace("\\\n", " ").replace("\\ ", "\0");
    let first = rules.lines().find_map(|line| line.split_once(": "));
    let files = first.unwrap_or_default().1.split_whitespace();
    files
        .map(|file| {
            file.replace('\0', " ")
                .replace("\\#", "#")
                .replace("$$", "$")
        })
        .collect()
}
