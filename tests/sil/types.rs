//! Which types are trivial, loadable and address-only, as address lowering shows.

use super::LOWER;
use std::fs;
use std::path::Path;
use std::process::Command;

const TRIVIAL: &str = "Int; Hasher; Duration; SIMD4<Float>; String.Index; [String].Index; Range<Int>; StrideTo<Double>; \
    IndexingIterator<Range<Int>>; IndexingIterator<ClosedRange<Int>>; UnsafeBufferPointer<Any>.Iterator; \
    ReversedCollection<Range<Int>>.Iterator; TaskGroup<Int>; Unicode.Scalar; Result<Int, Never>; CollectionOfOne<Bool>";
const LOADABLE: &str = "String; Character; [Any]; [String: Any]; Set<Int>.Iterator; [Int: Int].Keys.Iterator; \
    IndexingIterator<[Any]>; IndexingIterator<Substring>; String.UnicodeScalarView.Iterator; Slice<[Int]>; \
    EnumeratedSequence<[Int]>.Iterator; Zip2Sequence<[Int], Range<Int>>.Iterator; FlattenSequence<[[Int]]>.Iterator; \
    LazyMapSequence<[Int], Any>; AnyIterator<Any>; KeyPath<Int, Int>; Task<Int, Never>; Result<Int, any Error>";
const ADDRESS_ONLY: &str = "AnyHashable; Mirror; DecodingError; CancellationError; AsyncStream<Int>.Iterator; \
    ContinuousClock.Instant; CheckedContinuation<Int, Never>; Repeated<Any>; Optional<any Error & Hashable>";
/// These are not in irstep's table.
const RARE: &str = "Dictionary<Int, Int>.Index; AnyIndex; Unicode.UTF8; FloatingPointSign; FloatingPointRoundingRule; \
    JoinedSequence<[String]>.Iterator; LazyDropWhileSequence<Range<Int>>; String.UTF8View.SubSequence; SIMD32<Int8>; \
    UnsafeCurrentTask; Mirror.Children; RangeSet<Int>; ManagedBuffer<Int, Int>; CInt";

/// The class of each type, by what lowering does with a result of that type.
fn classes(
    declarations: &str,
    signature: &str,
    types: &str,
    environment: &[(&str, &Path)],
) -> Vec<&'static str> {
    let function = |(index, ty)| {
        format!(
            "sil [ossa] @f{index} : $@convention(thin) {signature} () -> () {{\nbb0:\n  \
             %v = apply undef<{ty}>() : $<X> () -> @out X\n  fix_lifetime %v\n  unreachable\n}}\n"
        )
    };
    let functions: String = types.split("; ").enumerate().map(function).collect();
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("types.sil");
    fs::write(&file, format!("sil_stage raw\n{declarations}\n{functions}")).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_irstep"));
    command
        .args(["run", "-p", LOWER])
        .arg(file)
        .env_remove("SDKROOT")
        .envs(environment.iter().copied());
    let output = String::from_utf8(command.output().unwrap().stdout).unwrap();
    let class = |code: &str| match code {
        _ if code.contains("load [trivial]") => "trivial",
        _ if code.contains("load [take]") => "loadable",
        _ if code.contains("alloc_stack") => "address-only",
        _ => "unknown",
    };
    output.split("[ossa] @f").skip(1).map(class).collect()
}

fn assert_classes(declarations: &str, signature: &str, cases: &[(&str, &str)]) {
    for &(types, class) in cases {
        let found = classes(declarations, signature, types, &[("PATH", Path::new(""))]);
        let expected: Vec<_> = types.split("; ").map(|ty| (ty, class)).collect();
        assert_eq!(types.split("; ").zip(found).collect::<Vec<_>>(), expected);
    }
}

#[test]
fn the_common_library_types_are_known_without_a_toolchain() {
    let cases = [
        (TRIVIAL, "trivial"),
        (LOADABLE, "loadable"),
        (ADDRESS_ONLY, "address-only"),
        ("AnyIndex", "unknown"),
    ];
    assert_classes("", "", &cases);
}

#[test]
fn other_library_types_come_from_the_toolchains_interface() {
    let sdk = tempfile::tempdir().unwrap();
    let module = sdk.path().join("usr/lib/swift/Swift.swiftmodule");
    fs::create_dir_all(&module).unwrap();
    let interface = "@available(*, deprecated)\n@frozen public struct Cursor<Base> {\n  #if compiler(>=6)\n  \
        @usableFromInline\n  internal var at: Base.Index\n  #else\n  internal var at: Any\n  #endif\n}\n\
        extension Swift.Cursor {\n  public struct Hidden {\n  }\n}\n";
    fs::write(module.join("any.swiftinterface"), interface).unwrap();
    let found = classes(
        "",
        "",
        "Cursor<[Any]>; Cursor<[Any]>.Hidden",
        &[("SDKROOT", sdk.path())],
    );
    assert_eq!(found, ["trivial", "address-only"]);
}

#[test]
#[ignore = "needs swiftc"]
fn library_types_have_the_class_that_the_compiler_gives_them() {
    let types = [TRIVIAL, LOADABLE, ADDRESS_ONLY, RARE].join("; ");
    let functions = types
        .split("; ")
        .enumerate()
        .map(|(index, ty)| format!("@_silgen_name(\"f{index}\") func f{index}(_ x: {ty}) {{}}\n"));
    let folder = tempfile::tempdir().unwrap();
    fs::write(
        folder.path().join("types.swift"),
        functions.collect::<String>(),
    )
    .unwrap();
    let [silgen, _] = super::swiftc::compile(
        folder.path().join("types").to_str().unwrap(),
        "-emit-silgen",
    );
    let class = |header: &str| match header {
        _ if header.contains("(@in_guaranteed") => "address-only",
        _ if header.contains("(@guaranteed") => "loadable",
        _ => "trivial",
    };
    let expected = silgen
        .lines()
        .filter(|line| line.starts_with("sil "))
        .map(class);
    let with_names =
        |classes: Vec<&'static str>| types.split("; ").zip(classes).collect::<Vec<_>>();
    assert_eq!(
        with_names(classes("", "", &types, &[])),
        with_names(expected.collect())
    );
}

#[test]
fn a_type_of_the_module_hides_the_librarys() {
    let own = "struct Hasher { var x: Any }\nstruct Range<T> { var x: Any }\nstruct Slice { var w, h: Int }";
    let cases = [
        ("Hasher; Range<Int>", "address-only"),
        ("Swift.Hasher; [Int].Indices; Slice", "trivial"),
        ("Slice<[Int]>", "loadable"),
    ];
    assert_classes(own, "", &cases);
}

#[test]
fn declared_bounds_and_equalities_decide_for_archetypes() {
    let own = "class Base {}\nprotocol Pet : Base {}\nprotocol Tame where Self : Base {}\n\
               protocol Source { associatedtype Item : Pet; associatedtype Key }\n\
               protocol Keyed : Source where Self.Key : AnyObject {}";
    let signature =
        "<S, K, T, C where S : Source, K : Keyed, T : Tame, C : Collection, C.Element == String>";
    let cases = [
        (
            "S.Item; K.Item; K.Key; T; any Pet; C.Element; Optional<S.Item>",
            "loadable",
        ),
        (
            "S; S.Key; any Source; C.Index; IndexingIterator<C>",
            "address-only",
        ),
        ("C.Element.Index", "trivial"),
    ];
    assert_classes(own, signature, &cases);
}

#[test]
fn fields_count_as_they_are_stored() {
    let own = "class K {}\nstruct Weak { weak var k: K? }\nstruct Unsafe { unowned(unsafe) var k: K }\n\
               struct Unowned { unowned let k: K }\nstruct Unique : ~Copyable { var n: Int }\nstruct Inferred { var k = K() }";
    let cases = [
        ("Weak", "address-only"),
        ("Unsafe", "trivial"),
        ("Unowned; Unique", "loadable"),
        ("Inferred", "unknown"),
    ];
    assert_classes(own, "", &cases);
}

#[test]
fn a_dump_shows_its_types_by_its_methods_and_tables() {
    let dump = "sil @$s1M4RingV5countSivg : $@convention(method) <T> (@guaranteed Ring<T>) -> Int\n\
                sil @$s1M8DurationV5ticksSivg : $@convention(method) (@in_guaranteed Duration) -> Int\n\
                sil_vtable Node {\n}\n\
                sil_witness_table <T> Ring<T>: Collection module M {\n  associated_type Index: Int\n}";
    let cases = [
        (
            "Ring<Any>; IndexingIterator<Ring<Int>>; Node<Int>",
            "loadable",
        ),
        ("Duration", "address-only"),
    ];
    assert_classes(dump, "", &cases);
}

#[test]
fn an_undeclared_protocol_may_be_bound_to_classes() {
    let signature = "<T, S where T : Imported, S : Sequence, S : Other>";
    let open = "T; T.Item; any Imported; any Equatable & Imported; Optional<T>; S.Element; \
                @_opaqueReturnTypeOf(\"$s1M1fQryF\", 0) __";
    assert_classes(
        "",
        signature,
        &[(open, "unknown"), ("(T, Any)", "address-only")],
    );
}

#[test]
fn conventions_and_tables_show_whether_it_is() {
    let dump = "sil @$s1M1fyyAA5Plain_pF : $@convention(thin) (@in_guaranteed any Plain) -> ()\n\
                sil @$s1M1gyyAA5Bound_pF : $@convention(thin) (@guaranteed any Bound & Plain) -> ()\n\
                sil @$s1M1hyyxlF : $@convention(thin) <X where X : Plain> (@guaranteed X.Owner) -> @out X.Item\n\
                sil @thunk : $@convention(thin) (@in_guaranteed any Open) -> ()\n\
                sil_witness_table Int: Tag module M {\n  associated_type Kind: String\n}";
    let signature = "<P, B, T, O where P : Plain, B : Bound, T : Tag, O : Open>";
    let cases = [
        ("P; P.Item; T; T.Kind; any Tag", "address-only"),
        ("B; any Bound; P.Owner", "loadable"),
        ("O; P.Other; B.Item", "unknown"),
    ];
    assert_classes(dump, signature, &cases);
}

#[test]
fn a_class_bound_holds_through_member_types_and_equalities() {
    let own = "protocol Holder { associatedtype Item : AnyObject }\n\
               protocol Linked { associatedtype A; associatedtype Z : Holder where Self.A == Self.Z.Item }\n\
               protocol Deep { associatedtype S : Sequence where Self.S.Element : AnyObject }";
    let signature = "<S, H, L, D, G where S : Sequence, H : Holder, L : Linked, D : Deep, G : GlobalActor, \
                     S.Element == H.Item>";
    let cases = [
        ("S.Element; L.A; D.S.Element; G.ActorType", "loadable"),
        ("S.Iterator; L.Z; D.S", "address-only"),
    ];
    assert_classes(own, signature, &cases);
}

#[test]
fn a_module_may_pass_its_own_loadable_type_in_memory() {
    let dump = "sil @$s1M4BookV4nameSSvg : $@convention(method) (@in_guaranteed Book) -> Never {\n\
                bb0(%0 : $*Book):\n  unreachable\n}\n\
                sil @$s1N4DateV3daySivg : $@convention(method) (@in_guaranteed Date) -> Int";
    assert_classes(dump, "", &[("Book", "unknown"), ("Date", "address-only")]);
}

#[test]
fn an_initialiser_names_every_field() {
    let initialiser = |name: &str, clause: &str, field: &str, more: &str| {
        format!(
            "sil [ossa] @{name} : $@convention(thin) <T{clause}> () -> @out {name}<T> {{\nbb0:\n\
             %self = alloc_stack ${name}<T>\n{more}\n%field = struct_element_addr %self, #{name}.field\n\
             store undef to [init] %field : $*{field}\n%whole = load [take] %self\ndealloc_stack %self\nreturn %whole\n}}\n"
        )
    };
    let dump = [
        initialiser("Own", "", "T", ""),
        initialiser("Delegating", "", "T", "store undef to [init] %self"),
        initialiser(
            "Special",
            " where T : Sequence, T.Element == String",
            "String",
            "",
        ),
    ];
    let cases = [
        ("Own<Int>", "trivial"),
        ("Own<String>", "loadable"),
        ("Own<Any>; Delegating<Any>", "address-only"),
        ("Delegating<Int>; Special<[Any]>", "unknown"),
    ];
    assert_classes(&dump.concat(), "", &cases);
}

#[test]
fn an_instance_for_a_member_type_shows_what_holds_for_all() {
    let dump = "sil [ossa] @s : $@convention(thin) <C where C : Collection> () -> () {\nbb0:\n\
                %one = struct $One<C.Element> (undef : $C.Element, undef : $Int)\n\
                %two = struct $Two<C, C.Element> (undef : $C.Element)\nunreachable\n}";
    let cases = [
        ("One<Int>", "trivial"),
        ("One<Any>", "address-only"),
        ("Two<[Any], Int>", "unknown"),
    ];
    assert_classes(dump, "", &cases);
}
