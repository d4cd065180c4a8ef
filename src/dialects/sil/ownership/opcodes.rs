//! What each opcode does to the ownership of its operands and results, as in Swift 6.

use super::Ownership;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// It only looks at its operands, and its results have this ownership.
    Reads(Ownership),
    /// It takes over its first operand. Its results are owned.
    Consumes,
    /// Its result holds its operands, and has their ownership.
    Forwards,
    /// Its results are parts of its operand, and have its ownership unless they are trivial.
    Splits,
    /// The same, but the operand must be borrowed.
    Projects,
    /// The conventions of a function type decide.
    Calls,
    Unknown,
}

/// Opcodes go by name, since most of these matter nowhere else.
#[rustfmt::skip]
pub(super) fn role(opcode: &str) -> Role {
    match opcode {
        "alloc_box" | "alloc_existential_box" | "alloc_ref" | "alloc_ref_dynamic"
        | "convert_escape_to_noescape" | "copy_block" | "copy_value" | "explicit_copy_value"
        | "load" | "load_unowned" | "load_weak" | "strong_copy_unmanaged_value"
        | "strong_copy_unowned_value" | "strong_copy_weak_value" | "unowned_copy_value"
        | "weak_copy_value" => Role::Reads(Ownership::Owned),

        "begin_borrow" | "load_borrow" => Role::Reads(Ownership::Guaranteed),

        "bridge_object_to_word" | "class_method" | "classify_bridge_object" | "debug_value"
        | "existential_metatype" | "fix_lifetime" | "float_literal" | "function_ref"
        | "hop_to_executor" | "integer_literal" | "is_escaping_closure" | "metatype"
        | "objc_method" | "objc_super_method" | "project_box" | "project_existential_box"
        | "ref_to_raw_pointer" | "ref_to_unmanaged" | "store_borrow" | "store_unowned"
        | "store_weak" | "string_literal" | "super_method" | "thin_to_thick_function"
        | "unchecked_trivial_bit_cast" | "value_metatype" => Role::Reads(Ownership::None),

        "ref_to_unowned" | "select_enum" | "unchecked_bitwise_cast" => Role::Reads(Ownership::Unknown),

        "assign" | "begin_cow_mutation" | "dealloc_box" | "dealloc_existential_box"
        | "dealloc_partial_ref" | "dealloc_ref" | "destroy_value" | "end_cow_mutation"
        | "end_init_let_ref" | "end_lifetime" | "init_existential_value" | "move_value" | "store"
        | "throw" => Role::Consumes,

        "bridge_object_to_ref" | "convert_function" | "enum" | "init_existential_ref"
        | "mark_dependence" | "mark_uninitialized" | "mark_unresolved_non_copyable_value"
        | "open_existential_ref" | "ref_to_bridge_object" | "struct" | "tuple"
        | "unchecked_ref_cast" | "upcast" => Role::Forwards,

        "checked_cast_br" | "destructure_struct" | "destructure_tuple"
        | "moveonlywrapper_to_copyable" | "switch_enum" | "unchecked_enum_data"
        | "unconditional_checked_cast" => Role::Splits,

        "open_existential_box" | "open_existential_box_value" | "open_existential_value"
        | "ref_element_addr" | "ref_tail_addr" | "struct_extract" | "tuple_extract"
        | "tuple_pack_extract" => Role::Projects,

        "apply" | "begin_apply" | "partial_apply" | "return" | "try_apply" | "yield" => Role::Calls,

        _ => Role::Unknown,
    }
}
