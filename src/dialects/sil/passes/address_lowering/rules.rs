//! The rules of address lowering, and its reasons for declining. `@v` stands for the address of `%v`.

use crate::ir::Rule;
use crate::ir::RuleKind::{Analysis, Decline, Failure, Optional, Required};

const CONVENTION: &str = "The calling convention demands it.";
const NO_VALUE: &str = "An address-only value cannot stay in a register.";
const NEEDS_ADDRESS: &str = "The instruction that is being rewritten needs this address.";
const LEFTOVER: &str = "What it removes would be invalid in lowered code.";
const STACK: &str = "Every slot must be freed, last in, first out.";

rules! {
    DROP_UNREACHABLE "drop-unreachable" Required("Dominance says nothing about code that cannot be reached."),
        "Deletes the blocks that no path from the entry reaches.",
        "bb0:\n  return %x\nbb1:\n  unreachable" => "bb0:\n  return %x";
    LOWER_ARGUMENT "lower-argument" Required(CONVENTION),
        "An `@in` or `@in_guaranteed` argument becomes an address, and its uses move to a load. If the type is \
         address-only, that load only stands in for the value until its uses are rewritten.",
        "bb0(%x : @owned $T):\n  destroy_value %x" => "bb0(%x : $*T):\n  %v = load [take] %x\n  destroy_value %v";
    ADD_RESULT_ARGUMENT "add-result-argument" Required(CONVENTION),
        "Each `@out` result gets a leading argument: the address at which the caller wants it.",
        "bb0:" => "bb0(%result : $*T):";
    LIST_VALUES "list-values" Analysis,
        "Lists the opaque values, which are the objects of address-only type, in reverse post order. The tuple that \
         only bundles the results of a call or a return is not one of them.",
        "%a = apply %get<T>()" => "";
    SPLIT_RETURN "split-return" Required(CONVENTION),
        "A tuple that is returned as several results and has other uses is taken apart and rebuilt, so that each \
         result is a value of its own.",
        "return %t" => "(%a, %b) = destructure_tuple %t\n%r = tuple (%a, %b)\nreturn %r";

    REUSE_STORAGE "reuse-storage" Analysis,
        "An enum's payload, an opened existential and a value borrowed from memory need no storage: they are \
         used where they already are in memory.",
        "%p = unchecked_enum_data %e, #Optional.some!enumelt" => "";
    DEF_PROJECTION "def-projection" Analysis,
        "The result of an extract, a destructure, a borrow or a move lives in part or all of its operand's storage.",
        "%x = struct_extract %s, #Box.value" => "";
    FOLD_COPY "fold-copy" Optional,
        "A copy whose only use is a store gets no storage, if its source is still live at the store. For a borrowed \
         source, what counts is the value that it is borrowed from.",
        "%c = copy_value %a\nstore %c to [init] %d" => "";
    USE_PROJECTION "use-projection" Optional,
        "A value is built inside its first user that is a tuple, a struct, an enum, an existential or a return, \
         unless that is obstructed. This saves a slot and a move.",
        "%a = apply %get<T>()\n%s = struct $Box<T> (%a)" => "";
    ALLOCATE_SLOT "allocate-slot" Required(NO_VALUE),
        "A value that can share no storage gets a stack slot at the top of the entry block. If its type names opened \
         archetypes, the slot comes right after the latest opening.",
        "%a = apply %get<T>()" => "%a_slot = alloc_stack $T\n%a = apply %get<T>()";
    COALESCE_OPERAND "coalesce-operand" Optional,
        "A phi's operand gives up its slot and is built in the phi's storage, if it is not a phi itself and nothing \
         else needs that storage while it lives.",
        "%a_slot = alloc_stack $T\n%a = apply %get<T>()\nbr join(%a)" => "%a = apply %get<T>()\nbr join(%a)";

    PROJECT_EARLY "project-early" Required(NEEDS_ADDRESS),
        "A projection is made right after the address that it is made from. There it dominates every use that it \
         may get, in whatever order they are rewritten.",
        "%s = alloc_stack $Box<T>\n..." => "%s = alloc_stack $Box<T>\n%p = struct_element_addr %s, #Box.value\n...";
    PROJECT_AFTER_OPENING "project-after-opening" Required(NEEDS_ADDRESS),
        "If a type on the way from a value to its storage names an archetype that is opened later than the storage \
         exists, the projection is made right after the latest such opening.",
        "%s = alloc_stack $Any\n%o = open_existential_addr ..."
            => "%s = alloc_stack $Any\n%o = open_existential_addr ...\n%p = init_existential_addr %s, $@opened(..) Self";
    PROJECT_AT_USE "project-at-use" Required(NEEDS_ADDRESS),
        "With `project=at-use`, a projection is made right before the instruction that first needs it, and stays. \
         An instruction that is rewritten later may run earlier, and then uses it above its definition.",
        "%c = copy_value %a" => "%p = struct_element_addr %s, #Box.value\n%c = copy_value %a";

    DEF_CALL "def-call" Required(CONVENTION),
        "A call gets the address of each `@out` result as a leading argument. A loadable or unused result gets a \
         slot for the length of the call. A coroutine yields addresses.",
        "%a = apply %get<T>()" => "apply %get<T>(@a)";
    DEF_LOAD "def-load" Required(NO_VALUE),
        "`load [copy]` becomes a copy in memory and `load [take]` a move. `load_borrow` needs no code.",
        "%a = load [copy] %p" => "copy_addr %p to [init] @a";
    DEF_AGGREGATE "def-aggregate" Required(NO_VALUE),
        "Each operand of a tuple, a struct, an enum or an existential that was not built in place is moved or stored \
         into its part. An enum is then marked with its case.",
        "%e = enum $Optional<T>, #Optional.some!enumelt, %a" => "inject_enum_addr @e, #Optional.some!enumelt";
    DEF_REFERENCE "def-reference" Required(NO_VALUE),
        "A weak reference, or an unowned one that is address-only, is made by storing the object at its address.",
        "%w = weak_copy_value %object" => "store_weak %object to [init] @w";
    DEF_PHI "def-phi" Analysis,
        "A phi needs no code, only its address.",
        "join(%v : @owned $T):" => "";
    USE_CALL_ARGUMENT "use-call-argument" Required(NO_VALUE),
        "A call, a closure or a yield takes the address in place of the value.",
        "apply %take<T>(%a)" => "apply %take<T>(@a)";
    USE_COPY "use-copy" Required(NO_VALUE),
        "A copy is made in memory. One that is folded into its store needs no code.",
        "%c = copy_value %a" => "copy_addr @a to [init] @c";
    USE_DESTROY "use-destroy" Required(NO_VALUE),
        "A value is destroyed in memory.",
        "destroy_value %a" => "destroy_addr @a";
    USE_STORE "use-store" Required(NO_VALUE),
        "A `store` or an `assign` becomes a move, or a copy if a copy was folded into it. If it fills a slot, a \
         `debug_value` comes first for each variable that the slot or a `debug_value` of it names.",
        "store %a to [init] %d" => "copy_addr [take] @a to [init] %d";
    USE_DEBUG "use-debug" Required(NO_VALUE),
        "A `debug_value` names the address, with `op_deref` unless that is a stack slot.",
        "debug_value %a, let, name \"a\"" => "debug_value @a, let, name \"a\", expr op_deref";
    USE_BORROW "use-borrow" Required(NO_VALUE),
        "The result of `begin_borrow` or `move_value` has its operand's address. If it is lexical, the slot at \
         that address is marked lexical too.",
        "%s = alloc_stack $T\n%b = begin_borrow [lexical] %a" => "%s = alloc_stack [lexical] $T";
    USE_EXTRACT "use-extract" Required(NO_VALUE),
        "An extract becomes a projection. A trivial part is loaded, one that is only copied gets `load [copy]`, and \
         any other loadable one is borrowed until the enclosing borrow ends.",
        "%n = struct_extract %s, #S.n" => "%p = struct_element_addr @s, #S.n\n%n = load [trivial] %p";
    USE_DESTRUCTURE "use-destructure" Required(NO_VALUE),
        "Each result of a destructure gets a projection, and each loadable one is taken or borrowed from it.",
        "(%a, %k) = destructure_tuple %t" => "%p = tuple_element_addr @t, 1\n%k = load [take] %p";
    USE_ENUM_DATA "use-enum-data" Required(NO_VALUE),
        "An opaque payload is taken out of its enum in place.",
        "%p = unchecked_enum_data %e, #E.a!enumelt" => "@p = unchecked_take_enum_data_addr @e, #E.a!enumelt";
    USE_SWITCH "use-switch" Required(NO_VALUE),
        "A switch looks at the enum in memory, and each case takes its payload out in place of an argument.",
        "switch_enum %e, case #E.a!enumelt: bb1\nbb1(%p : @owned $T):"
            => "switch_enum_addr @e, case #E.a!enumelt: bb1\nbb1:\n  @p = unchecked_take_enum_data_addr @e, #E.a!enumelt";
    USE_OPEN "use-open" Required(NO_VALUE),
        "An existential is opened in memory, as the same archetype.",
        "%o = open_existential_value %p to $@opened(..) Self"
            => "@o = open_existential_addr immutable_access @p to $*@opened(..) Self";
    USE_REFERENCE "use-reference" Required(NO_VALUE),
        "The object behind a weak reference, or an unowned one that is address-only, is loaded from its address.",
        "%object = strong_copy_weak_value %w" => "%object = load_weak @w";
    USE_ADDRESS "use-address" Required(NO_VALUE),
        "An instruction that works on an address too, or has a variant that does, is given the address. A `store_borrow` \
         goes, since the value is in memory already.",
        "%n = select_enum %e, ..." => "%n = select_enum_addr @e, ...";
    USE_BRANCH "use-branch" Required(NO_VALUE),
        "A phi's operand is moved into the phi's storage, unless it was built there. The branch then passes `undef`.",
        "br join(%a)" => "copy_addr [take] @a to [init] @v\nbr join(undef)";
    ORDER_PHI_MOVE "order-phi-move" Required(NO_VALUE),
        "The moves on one edge act as if all at once, so a move goes before the first one that overwrites its source.",
        "copy_addr [take] @a to [init] @x\nbr head(undef, %x)"
            => "copy_addr [take] @x to [init] @y\ncopy_addr [take] @a to [init] @x\nbr head(undef, undef)";
    BREAK_PHI_CYCLE "break-phi-cycle" Required(NO_VALUE),
        "If a move would have to come both before and after others on its edge, it goes by way of a spare slot.",
        "copy_addr [take] @x to [init] @y\nbr head(%y, undef)"
            => "copy_addr [take] @y to [init] %spare\ncopy_addr [take] @x to [init] @y\n\
                copy_addr [take] %spare to [init] @x\nbr head(undef, undef)";
    REWRITE_CAST "rewrite-cast" Required(NO_VALUE),
        "A checked cast works from memory to memory, with a slot for each loadable side, if either side is opaque \
         or the runtime cannot make it in registers.",
        "%b = unconditional_checked_cast %a to U" => "unconditional_checked_cast_addr T in @a to U in @b";
    LOADABLE_ARGUMENT "loadable-argument" Required(CONVENTION),
        "A loadable value that is passed in memory gets a slot for the length of the call. It is stored there if it \
         is consumed or trivial, and otherwise lent with `store_borrow`.",
        "apply %take<Int>(%n)" => "%s = alloc_stack $Int\nstore %n to [trivial] %s\napply %take<Int>(%s)\ndealloc_stack %s";
    REWRITE_RETURN "rewrite-return" Required(CONVENTION),
        "Each `@out` result is moved or stored into its argument, unless it was built there. Only the rest is returned.",
        "return %a" => "copy_addr [take] @a to [init] %result\n%void = tuple ()\nreturn %void";

    PLACE_SLOT "place-slot" Optional,
        "A slot moves to the top of the least common ancestor of the blocks that use it, unless its type is opened. \
         Projections have not sunk yet, so they count as uses where they now are.",
        "bb0:\n  %s = alloc_stack $T\n  ...\nbb1:\n  apply %get<T>(%s)" => "bb1:\n  %s = alloc_stack $T\n  apply %get<T>(%s)";
    FREE_SLOT "free-slot" Required(STACK),
        "A slot is freed wherever control leaves the code that its block dominates, except where the function can \
         no longer return.",
        "%s = alloc_stack $T\nreturn %r" => "%s = alloc_stack $T\ndealloc_stack %s\nreturn %r";
    SINK_PROJECTION "sink-projection"
        Required("A projection into an enum or an existential prepares memory, so it must run only where its value is built."),
        "A projection moves to the least common ancestor of its users in the dominator tree: before the first user \
         there, or else to the end. Inner projections sink first.",
        "bb0:\n  %p = struct_element_addr %s, #Box.value\n  ...\nbb1:\n  apply %get<T>(%p)"
            => "bb1:\n  %p = struct_element_addr %s, #Box.value\n  apply %get<T>(%p)";
    DROP_PROJECTION "drop-projection" Required(LEFTOVER),
        "A projection that nothing uses is deleted.",
        "%p = struct_element_addr %s, #Box.value\n..." => "...";
    DELETE_OLD "delete-old" Required(LEFTOVER),
        "The old definition of an opaque value goes, with its remaining users, and so does its address if nothing uses that.",
        "apply %get<T>(@a)\n%a = apply %get<T>()" => "apply %get<T>(@a)";
    REMOVE_PHI "remove-phi" Required(LEFTOVER),
        "An opaque block argument goes, with what the branches pass to it.",
        "  br join(undef)\njoin(%v : @owned $T):" => "  br join\njoin:";
    DELETE_DEAD "delete-dead" Required(LEFTOVER),
        "An instruction without effects goes if the pass deleted its last user. Code that was dead before stays.",
        "%s = alloc_stack $T\ndealloc_stack %s\n..." => "...";
    FIX_NESTING "fix-nesting" Required(STACK),
        "A slot is not freed until every slot allocated during its life is. One that is live at the end of a block but \
         not in a successor is freed on that edge, which is split if need be.",
        "dealloc_stack %outer\ndealloc_stack %inner" => "dealloc_stack %inner\ndealloc_stack %outer";

    OBSTRUCTED "obstructed" Decline,
        "A value is not built inside a user if a type between that user and its storage names an archetype that is \
         opened only after the value is defined.",
        "%a = apply %get<T>()\n%o = open_existential_ref ...\n%t = tuple (%a, %o)" => "";
    SOURCE_ENDS "source-ends" Decline,
        "A copy is not folded into its store if its source has died by then.",
        "%c = copy_value %a\ndestroy_value %a\nstore %c to [init] %d" => "";
    REUSES_STORAGE "reuses-storage" Decline,
        "A phi's operand that stays where its definition found it is not coalesced.",
        "bb1(%payload : @owned $T):\n  br join(%payload)" => "";
    IS_PROJECTION "is-projection" Decline,
        "A phi's operand that already shares another value's storage is not coalesced.",
        "(%a, %b) = destructure_tuple %t\nbr join(%a)" => "";
    IS_PHI "is-phi" Decline,
        "A phi's operand that is itself a phi is not coalesced.",
        "inner(%v : @owned $T):\n  br outer(%v)" => "";
    IS_ARGUMENT "is-argument" Decline,
        "A phi's operand that lives in the caller's memory is not coalesced.",
        "bb0(%a : @owned $T):\n  br join(%a)" => "";
    INTERFERES "interferes" Decline,
        "A phi's operand is not coalesced if it, or a value that shares its storage, is live in a block where an \
         operand that was coalesced before is live too.",
        "%a = apply %get<T>()\n%b = apply %get<T>()\ncond_br %c, passes_a, passes_b" => "";
    OVERWRITES "overwrites" Decline,
        "Storage is not shared with a phi if one value would be written there while another is still needed, as when \
         a loop computes the phi's next value from the last. The original pass does not check this.",
        "head(%v : @owned $T):\n  %next = apply %step<T>(%v)\n  br head(%next)" => "";
    INITIALIZING_CHAIN "initializing-chain" Decline,
        "A phi is not built inside a user that lies in an enum or an existential, since each predecessor would \
         prepare that memory anew. Unlike in the original, a phi that has another use is not built straight in an \
         existential either, nor in an enum if it is live in a loop.",
        "join(%v : @owned $T):\n  %s = struct $Box<T> (%v)\n  %e = enum $Optional<Box<T>>, #Optional.some!enumelt, %s" => "";
    UNKNOWN_TYPE "unknown-type" Failure,
        "A function is left as it is if neither the text nor the standard library tells whether one of its \
         types is address-only or a class, or what a field is called. A compiler's dump declares no types: put the \
         declarations from the output of -emit-silgen above it, or open it as a log and zoom in.",
        "%v = load [copy] %p : $*Imported" => "";
    UNSUPPORTED "unsupported" Failure,
        "A function is left as it is if an opaque value meets an instruction that has no address form, on which \
         the original pass aborts. It is also left if such a value is passed in registers, or an edge that needs code has no \
         block of its own, or it is not `[ossa]`.",
        "%m = mark_dependence %opaque on %base" => "";
}
