//! The opcodes that irstep knows more of than their text.

macro_rules! opcodes {
    ($($yields:ident: [$($variant:ident $name:literal)*])*) => {
        /// An instruction's opcode.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Op {
            /// Any other. [`Store::text`](crate::ir::Store::text) has its name.
            Unknown,
            $($(#[doc = concat!("`", $name, "`")] $variant,)*)*
        }

        impl Op {
            pub(super) const ALL: &[Op] = &[Op::Unknown, $($(Op::$variant,)*)*];

            /// The opcode that is spelt so.
            pub fn named(name: &str) -> Op {
                match name { $($($name => Op::$variant,)*)* _ => Op::Unknown }
            }

            /// Its spelling, which is empty for an unknown one.
            #[inline]
            pub fn name(self) -> &'static str {
                match self { Op::Unknown => "", $($(Op::$variant => $name,)*)* }
            }

            /// What it gives to the code after it.
            #[inline]
            pub fn yields(self) -> Yields {
                match self { Op::Unknown => Yields::Any, $($(Op::$variant)|* => Yields::$yields,)* }
            }
        }
    };
}

/// What an instruction gives to the code after it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Yields {
    /// One value, and it has no other effect.
    Pure,
    /// One value.
    One,
    /// No value.
    Nothing,
    /// Any number of values.
    Any,
    /// Control, to other blocks.
    Branch,
    /// Control, to no block of this function.
    Exit,
}

opcodes! {
    Pure: [
        AddressToPointer "address_to_pointer" ClassMethod "class_method" ConvertFunction "convert_function"
        CopyableToMoveOnlyWrapper "copyable_to_moveonlywrapper"
        CopyableToMoveOnlyWrapperAddr "copyable_to_moveonlywrapper_addr" DynamicPackIndex "dynamic_pack_index"
        Enum "enum" ExistentialMetatype "existential_metatype" FloatLiteral "float_literal" FunctionRef "function_ref"
        GlobalAddr "global_addr" InitEnumDataAddr "init_enum_data_addr" InitExistentialRef "init_existential_ref"
        IntegerLiteral "integer_literal" Metatype "metatype" MoveOnlyWrapperToCopyable "moveonlywrapper_to_copyable"
        MoveOnlyWrapperToCopyableAddr "moveonlywrapper_to_copyable_addr" OpenExistentialAddr "open_existential_addr"
        OpenExistentialBox "open_existential_box" OpenExistentialBoxValue "open_existential_box_value"
        OpenExistentialMetatype "open_existential_metatype" OpenExistentialRef "open_existential_ref"
        OpenExistentialValue "open_existential_value" PointerToAddress "pointer_to_address" ProjectBox "project_box"
        RefElementAddr "ref_element_addr" SelectEnum "select_enum" SelectEnumAddr "select_enum_addr"
        StringLiteral "string_literal" Struct "struct" StructElementAddr "struct_element_addr"
        StructExtract "struct_extract" ThinToThickFunction "thin_to_thick_function" Tuple "tuple"
        TupleElementAddr "tuple_element_addr" TupleExtract "tuple_extract"
        TuplePackElementAddr "tuple_pack_element_addr" TuplePackExtract "tuple_pack_extract"
        UncheckedAddrCast "unchecked_addr_cast" UncheckedBitwiseCast "unchecked_bitwise_cast"
        UncheckedEnumData "unchecked_enum_data" UncheckedRefCast "unchecked_ref_cast" Upcast "upcast"
        ValueMetatype "value_metatype" WitnessMethod "witness_method"
    ]
    One: [
        AllocBox "alloc_box" AllocExistentialBox "alloc_existential_box" AllocPack "alloc_pack" AllocRef "alloc_ref"
        AllocRefDynamic "alloc_ref_dynamic" AllocStack "alloc_stack" Apply "apply" BeginAccess "begin_access"
        BeginBorrow "begin_borrow" Builtin "builtin" CopyValue "copy_value" ExplicitCopyValue "explicit_copy_value"
        InitExistentialAddr "init_existential_addr" InitExistentialValue "init_existential_value" Load "load"
        LoadBorrow "load_borrow" MarkDependence "mark_dependence" MarkUninitialized "mark_uninitialized"
        MarkUnresolvedNonCopyableValue "mark_unresolved_non_copyable_value" MoveValue "move_value"
        OpenPackElement "open_pack_element" PartialApply "partial_apply" StoreBorrow "store_borrow"
        UncheckedTakeEnumDataAddr "unchecked_take_enum_data_addr"
        UnconditionalCheckedCast "unconditional_checked_cast"
        LoadUnowned "load_unowned" LoadWeak "load_weak" StrongCopyUnownedValue "strong_copy_unowned_value"
        StrongCopyWeakValue "strong_copy_weak_value" UnownedCopyValue "unowned_copy_value"
        WeakCopyValue "weak_copy_value"
    ]
    Nothing: [
        AbortApply "abort_apply" Assign "assign" CondFail "cond_fail" CopyAddr "copy_addr" DeallocPack "dealloc_pack"
        DeallocStack "dealloc_stack" DeallocStackRef "dealloc_stack_ref" DebugValue "debug_value"
        DestroyAddr "destroy_addr" DestroyValue "destroy_value" EndAccess "end_access" EndBorrow "end_borrow"
        EndLifetime "end_lifetime" FixLifetime "fix_lifetime" InjectEnumAddr "inject_enum_addr" ReleaseValue "release_value"
        RetainValue "retain_value" Store "store" StrongRelease "strong_release" StrongRetain "strong_retain"
        UnconditionalCheckedCastAddr "unconditional_checked_cast_addr" StoreUnowned "store_unowned"
        StoreWeak "store_weak"
    ]
    Any: [
        BeginApply "begin_apply" DestructureStruct "destructure_struct" DestructureTuple "destructure_tuple"
        EndApply "end_apply"
    ]
    Branch: [
        AwaitAsyncContinuation "await_async_continuation" Br "br" CheckedCastAddrBr "checked_cast_addr_br"
        CheckedCastBr "checked_cast_br" CondBr "cond_br" DynamicMethodBr "dynamic_method_br" SwitchEnum "switch_enum"
        SwitchEnumAddr "switch_enum_addr" SwitchValue "switch_value" TryApply "try_apply" Yield "yield"
    ]
    Exit: [Return "return" Throw "throw" ThrowAddr "throw_addr" Unreachable "unreachable" Unwind "unwind"]
}

impl Op {
    /// Whether it is known to end a block. An unknown instruction may end one too.
    pub fn is_terminator(self) -> bool {
        matches!(self.yields(), Yields::Branch | Yields::Exit)
    }

    /// Whether it returns to the caller.
    pub fn leaves_function(self) -> bool {
        self.yields() == Yields::Exit && self != Op::Unreachable
    }

    /// Whether its edges pass operands to block arguments.
    pub fn passes_arguments(self) -> bool {
        matches!(self, Op::Br | Op::CondBr)
    }

    /// Whether it has a callee and a list of arguments.
    pub fn is_call(self) -> bool {
        matches!(
            self,
            Op::Apply | Op::TryApply | Op::BeginApply | Op::PartialApply
        )
    }

    /// How many operands it has outside lists and edges, where readers rely on that.
    pub(super) fn operands(self) -> Option<usize> {
        use Op::*;
        match self {
            Assign | Store | StoreBorrow | CopyAddr | TuplePackExtract | MarkDependence => Some(2),
            BeginAccess
            | BeginBorrow
            | CheckedCastBr
            | CondBr
            | CondFail
            | CopyValue
            | CopyableToMoveOnlyWrapper
            | DeallocStack
            | DebugValue
            | DestroyAddr
            | DestroyValue
            | DestructureStruct
            | DestructureTuple
            | EndAccess
            | ExistentialMetatype
            | ExplicitCopyValue
            | FixLifetime
            | InitEnumDataAddr
            | InitExistentialAddr
            | InitExistentialValue
            | InjectEnumAddr
            | Load
            | LoadBorrow
            | MarkUnresolvedNonCopyableValue
            | MoveOnlyWrapperToCopyable
            | MoveValue
            | OpenExistentialAddr
            | OpenExistentialBoxValue
            | OpenExistentialValue
            | Return
            | StrongCopyUnownedValue
            | StrongCopyWeakValue
            | UnownedCopyValue
            | WeakCopyValue
            | StructElementAddr
            | StructExtract
            | SwitchEnum
            | SwitchEnumAddr
            | Throw
            | TupleElementAddr
            | TupleExtract
            | UncheckedBitwiseCast
            | UncheckedEnumData
            | UncheckedTakeEnumDataAddr
            | UnconditionalCheckedCast
            | ValueMetatype => Some(1),
            _ => None,
        }
    }
}
