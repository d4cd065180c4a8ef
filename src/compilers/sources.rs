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

/// The modules of OCaml's standard library, whose files locations name with no folder.
const OCAML_MODULES: &str = "\
    arg array arrayLabels atomic bigarray bool buffer bytes bytesLabels callback camlinternalFormat \
    camlinternalFormatBasics camlinternalLazy camlinternalMod camlinternalOO char complex condition digest domain \
    dynarray effect either ephemeron filename float format fun gc hashtbl in_channel int int32 int64 lazy lexing \
    list listLabels map marshal moreLabels mutex nativeint obj oo option out_channel parsing printexc printf \
    queue random result scanf semaphore seq set stack stdLabels std_exit stdlib string stringLabels sys type uchar \
    unit weak";

/// Whether a standard library has a file that locations spell just so. The user may have one too.
pub(crate) fn is_standard_name(file: &str) -> bool {
    file.strip_suffix(".ml")
        .is_some_and(|module| OCAML_MODULES.split(' ').any(|it| it == module))
}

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
