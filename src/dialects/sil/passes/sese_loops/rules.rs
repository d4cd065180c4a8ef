//! The pass's description.

use crate::ir::{Pass, PassOption, Rule, RuleKind};
use RuleKind::{Analysis, Decline, Optional, Required};

pub(in crate::dialects::sil) static PASS: Pass = Pass {
    name: "sese-loops",
    summary: "Rewrites each loop to `while stayInLoop { ... }`, so that the function becomes a tree of single-entry \
              single-exit regions. Values that leave a loop then travel through its header, and need a first value.",
    origin: "The loop canonicalisation of Swift for TensorFlow, around swiftlang/swift pull request 19193. Flags are \
             plain integers here, not tensors. Unlike the original, this pass never takes a split edge's block to be \
             dominated by everything or to be outside its loop, and makes a placeholder where the original asserts. It also rewrites \
             loops that switch, throw, hold stack cells or are in ownership form.",
    options: &[PassOption {
        name: "undefs",
        values: &[
            (
                "peel",
                "Merge a loop's exits, start each slot with a member of its class, or else peel one iteration, or else make a placeholder.",
            ),
            (
                "classes",
                "Start each slot with a member of its class, and else with undef.",
            ),
            (
                "keep",
                "Start each slot with undef, as before the pull request.",
            ),
        ],
    }],
    rules: ALL,
    run: super::run,
};

const SHAPES: RuleKind = Required("The later rules need the loop in this shape.");
const TRANSACTION: RuleKind = Required("It is one of several steps that are valid only together.");

rules! {
    FOLD_LITERAL "fold-literal" Required("The compiler's check of initialisation must not see a way out there."),
    "In raw SIL, removes the exit that `while true` seems to have, as the compiler's next passes would.",
    "bb1:  // tests Bool(true)\n  cond_br %true, bb2, bb3" => "bb1:\n  br bb2";

    PRUNE "prune" Required("An unreachable block could branch into a loop, or use its values."),
    "Removes the unreachable blocks of a function that has loops.",
    "bb0:\n  br bb2\nbb1:\n  br bb2" => "bb0:\n  br bb2";

    CONTRACT "contract" Optional,
    "With undefs=peel, merges a block that ends in br with its target, if that has no other predecessor. The passed \
     values replace the target's arguments. It leaves alone arguments that have an ownership, and an undef that would \
     be spread.",
    "bb0:\n  br bb1(%0)\nbb1(%1):\n  return %1" => "bb0:\n  return %0";

    PREHEADER "preheader" SHAPES,
    "Sends all edges into a loop through one new block, unless there is only one and it is a br.",
    "bb0:\n  cond_br %c, bb1(%0), bb2" => "bb0:\n  cond_br %c, bb3(%0), bb2\nbb3(%1):\n  br bb1(%1)";

    SPLIT_EXIT "split-exit" SHAPES,
    "Puts an empty block on an edge that leaves a loop for a block with other predecessors.",
    "bb1:\n  cond_br %c, bb2, bb5(%1)" => "bb1:\n  cond_br %c, bb2, bb6\nbb6:\n  br bb5(%1)";

    SINGLE_LATCH "single-latch" SHAPES,
    "Sends a loop's back edges, if there are several, through one new block.",
    "bb2:\n  br bb1(%1)\nbb3:\n  br bb1(%2)" => "bb2:\n  br bb4(%1)\nbb3:\n  br bb4(%2)\nbb4(%3):\n  br bb1(%3)";

    COPY_REBORROW "copy-reborrow" SHAPES,
    "Replaces a borrow that goes round a loop, or leaves it, as a block argument. The branches pass an owned copy, which \
     the block borrows if it reads it. The copy is destroyed where the borrow ends, while the original is still alive.",
    "  br bb1(%borrow)\nbb1(%1 : @reborrow $C):\n  end_borrow %1" =>
    "  %2 = copy_value %borrow\n  end_borrow %borrow\n  br bb1(%2)\nbb1(%3 : @owned $C):\n  %1 = begin_borrow %3\n  end_borrow %1\n  destroy_value %3";

    HOIST_CELL "hoist-cell" SHAPES,
    "Moves a loop's stack cell to the function's entry, if it is still in use after an instruction that the loop cannot \
     take in: a yield, a first assignment, or the end of something that began before the loop.",
    "bb1:  // in the loop\n  %1 = alloc_stack $T\nbb2:  // after it\n  yield %1" =>
    "bb0:\n  %1 = alloc_stack $T\nbb1:\nbb2:\n  yield %1";

    REOPEN "reopen" SHAPES,
    "Ends a loop's borrows and accesses above an instruction that the loop cannot take in, and begins them again, with \
     the projections that later code uses. The loop then takes in only their ends.",
    "bb2:  // leaves the loop, which borrowed %0\n  destroy_value %older\n  end_borrow %1" =>
    "bb2:\n  end_borrow %1\n  %2 = begin_borrow %0\n  destroy_value %older\n  end_borrow %2";

    CLASSES "classes" Analysis,
    "Unites each block argument with every value that is passed to it, except undef. Members of a class need not be \
     equal: they only have one type. A loop that is left only from a header without effects needs no more.",
    "  br bb1(%0)\nbb1(%1):\n  br bb1(%2)" => "";

    CLONE_SHARED "clone-shared" Optional,
    "With undefs=peel, gives a loop its own copy of each block of its tail that other code reaches too. The tail is \
     what lies between the exit blocks and their nearest common post-dominator. Loops in it are finished first.",
    "bb0:\n  cond_br %c, bb1, bb3\nbb2:  // leaves the loop\n  br bb3" =>
    "bb0:\n  cond_br %c, bb1, bb3\nbb2:\n  br bb5\nbb5:  // a copy of bb3";

    ABSORB "absorb" Optional,
    "With undefs=peel, counts a loop's tail as part of the loop, which changes no text. One exit block is left, unless \
     the tail branches to the header of an enclosing loop.",
    "bb3:  // break\n  br bb6(%1)\nbb5:  // the test fails\n  br bb6(%2)" => "";

    EXTEND "extend" SHAPES,
    "Takes into a loop the code up to the last use of each value that no slot can carry: a stack cell or another \
     address, an access, a borrow, or a value of an opened type. The block of that use is split after it.",
    "bb2:  // leaves the loop, which allocated %1\n  dealloc_stack %1\n  return %0" =>
    "bb2:  // now in the loop\n  dealloc_stack %1\n  br bb3\nbb3:\n  return %0";

    RECOMPUTE "recompute" SHAPES,
    "Repeats an address projection of the loop before each use after the loop, since no slot can carry an address.",
    "bb1:  // in the loop\n  %1 = ref_element_addr %0, #C.x\nbb2:  // after it\n  %2 = load %1" =>
    "bb2:\n  %3 = ref_element_addr %0, #C.x\n  %2 = load %3";

    ABSORB_TRAP "absorb-trap" SHAPES,
    "Takes into a loop the code on the way to an unreachable, if a stack cell or a scope of the loop is still open there.",
    "bb2:  // leaves the loop\n  %2 = apply %fatalError()\n  unreachable" =>
    "bb2:  // now in the loop\n  %2 = apply %fatalError()\n  br bb3\nbb3:\n  unreachable";

    SPLIT_EDGE "split-edge" SHAPES,
    "Puts an empty block on a back edge that does not come from a br. In a loop that needs a new header, does so for \
     each exit edge too, and the new block joins the loop. It passes on what a switch_enum or a try_apply gives it.",
    "bb1:\n  cond_br %c, bb1(%1), bb2" => "bb1:\n  cond_br %c, bb3, bb2\nbb3:\n  br bb1(%1)";

    EXIT_ARGUMENT "exit-argument" SHAPES,
    "Passes an owned value that is used after the loop to the exit blocks from which such a use is reached. \
     Before peel-assignment, it does so for every value.",
    "  br bb2  // leaves the loop\nbb2:\n  return %1" => "  br bb2(%1)\nbb2(%2 : @owned $C):\n  return %2";

    CLEAN_UP "clean-up" SHAPES,
    "Frees the stack cells, and ends the scopes and owned values, that a loop leaves open on its way to an unreachable. \
     All edges into the latch must agree on them.",
    "  %1 = alloc_stack $Int\n  br bb3  // leaves the loop\nbb3:\n  unreachable" =>
    "  %1 = alloc_stack $Int\n  dealloc_stack %1\n  br bb3";

    DYNAMIC_LIFETIME "dynamic-lifetime" SHAPES,
    "In ownership form, marks a stack cell from before the loop that a block of the loop may fill or empty. After the \
     rewrite, only the exit index tells whether it holds a value.",
    "  %1 = alloc_stack $T" => "  %1 = alloc_stack [dynamic_lifetime] $T";

    LOCAL_COPY "local-copy" SHAPES,
    "In ownership form, replaces an indirect argument that a block of the loop may fill or empty with a stack cell of \
     dynamic lifetime, since an argument cannot be marked so. The value moves between the two on entry and on exit.",
    "bb0(%out : $*T):" =>
    "bb0(%out : $*T):\n  %1 = alloc_stack [dynamic_lifetime] $T\n  ...\n  copy_addr [take] %1 to [init] %out";

    PEEL_ASSIGNMENT "peel-assignment" Required("The compiler could not prove that the variable is initialised."),
    "In raw SIL, copies the first iteration in front of a loop that gives a variable its first value. The copy has the \
     loop's exits, so the compiler's check of initialisation sees the same paths as before.",
    "  %1 = mark_uninitialized [var] %0\n  br bb1\nbb1:\n  assign %2 to %1\n  cond_br %c, bb1, bb2" =>
    "  br bb3\nbb3:  // a copy of bb1\n  assign %3 to %1\n  cond_br %d, bb1, bb2";

    ESCAPING "escaping" Analysis,
    "Makes a slot for each value that is defined in the loop, is no argument of its header and is used outside, and \
     then for each argument of an exit block. A debug_value counts as a use.",
    "bb1:  // in the loop\n  %1 = ...\nbb2:  // after it\n  return %1" => "";

    CHOOSE_MEMBER "choose-member" Optional,
    "Starts a slot with the first member of its value's class that dominates the preheader's branch. Any such value is \
     right, since an exit edge writes the slot before anything reads it. In a class of more than 512 links, only the \
     nearest members are compared, if one of them will do.",
    "  br bb1(%0)\nbb1(%1):\n  %2 = ...  // escapes, so its slot starts as %0\n  cond_br %c, bb1(%2), bb2" => "";

    LEAVE_UNDEF "leave-undef" Analysis,
    "Starts a slot with undef, if no member of its class dominates the preheader, or with undefs=keep.",
    "bb1:\n  %2 = ...  // escapes, and is passed to no block" => "";

    NEW_HEADER "new-header" TRANSACTION,
    "Makes a block that takes over the header's arguments, and adds the slots, an exit index and a flag. Uses of an \
     escaping value outside the loop now read its slot.",
    "bb1(%1):" => "bb4(%1, %slot, %exitIndex, %stayInLoop):\n  br bb1\nbb1:";

    NEW_LATCH "new-latch" TRANSACTION,
    "Makes a block that takes what the new header takes, and passes it on.",
    "bb4(%1, %2, %3):" => "bb4(%1, %2, %3):\nbb5(%4, %5, %6):\n  br bb4(%4, %5, %6)";

    PATCH_PREHEADER "patch-preheader" TRANSACTION,
    "Points the preheader at the new header, with the slots' first values, index 0 and a true flag.",
    "  br bb1(%0)" => "  br bb4(%0, %first, %zero, %true)";

    PATCH_EDGE "patch-edge" TRANSACTION,
    "Points an exit edge or the back edge at the new latch. It writes each slot for which it has a value, and carries \
     the others on. An exit edge passes its exit's index and a false flag.",
    "  br bb2  // leaves the loop" => "  br bb5(%1, %escaping, %index, %false)";

    DEMUX "demux" TRANSACTION,
    "Makes the loop's one exit block. If there were several, a chain of tests on the exit index leads on to them. Each \
     gets its arguments from their slots.",
    "bb2:\nbb3:" => "bb6:\n  br bb7\nbb7:\n  %is = builtin \"cmp_eq_Int32\"(%exitIndex, %zero)\n  cond_br %is, bb2, bb3";

    WRAP_OWNED "wrap-owned" TRANSACTION,
    "Makes an owned argument of the new header an Optional. An edge that has no value for it passes none, and code that \
     has no use for it destroys it, so every path consumes it once.",
    "bb4(%1 : @owned $C):" => "bb4(%1 : @owned $Optional<C>):";

    WIRE_HEADER "wire-header" TRANSACTION,
    "Ends the new header with the test of its flag, which makes the function valid again.",
    "bb4(%1, %exitIndex, %stayInLoop):\n  br bb1" => "bb4(%1, %exitIndex, %stayInLoop):\n  cond_br %stayInLoop, bb1, bb6";

    PEEL "peel" Optional,
    "With undefs=peel, copies one iteration in front of a loop that has an undef slot. The copy needs no guard, since \
     the flag starts true. Where the loop carries a slot on, the copy passes another value for that slot that dominates \
     the edge. Each level of nested peeling doubles the inner body.",
    "bb0:\n  br bb4(%0, undef, %zero, %true)" =>
    "bb0:\n  br bb7  // a copy of the body\nbb9(%7, %8, %9, %10):  // a copy of the latch\n  br bb4(%7, %8, %9, %10)";

    PLACEHOLDER "placeholder" Optional,
    "With undefs=peel, makes a first value for a slot of a loop that cannot be peeled. A builtin integer starts as 0. \
     A slot of any other type becomes an Optional, and starts as none.",
    "  br bb4(undef : $Builtin.Int64)" => "  %1 = integer_literal $Builtin.Int64, 0\n  br bb4(%1)";

    TIDY "tidy" Required("A region's arms need blocks of their own."),
    "Once any loop has a new header, puts an empty block on every critical edge of the function.",
    "bb7:\n  cond_br %c, bb2, bb3(%1)" => "bb7:\n  cond_br %c, bb2, bb8\nbb8:\n  br bb3(%1)";

    IRREDUCIBLE "irreducible" Decline,
    "A cycle has several entries, and so no header. The function stays as it is.",
    "bb0:\n  cond_br %c, bb1, bb2\nbb1:\n  br bb2\nbb2:\n  cond_br %d, bb1, bb3" => "";

    NO_EXIT "no-exit" Decline,
    "A reachable block reaches no end of the function: no return, throw, unwind or unreachable. The function stays as it is.",
    "bb1:\n  br bb1" => "";

    TERMINATOR "terminator" Decline,
    "A block ends in an instruction that irstep does not know. The function stays as it is.",
    "  some_branch %0, bb1, bb2" => "";

    OWNERSHIP "ownership" Decline,
    "A part of a borrowed value, or a value whose ownership irstep cannot tell, goes round the loop. Or it is used after \
     an instruction that the loop cannot take in, and cannot be made again. This loop and those after it keep their headers.",
    "bb1(%1 : @guaranteed $C):  // a header" => "";

    ADDRESS_ESCAPES "address-escapes" Decline,
    "An address is used after an instruction that the loop cannot take in, and cannot be made again there. This loop and \
     those after it keep their headers.",
    "bb1:  // in the loop\n  (%1, %2) = begin_apply %0()\nbb2:  // after it\n  yield %1" => "";

    UNTYPED_ESCAPES "untyped-escapes" Decline,
    "The text does not give the type of an escaping value, so its slot cannot be declared, and the loop cannot be \
     extended to its last use. This loop and those after it keep their headers.",
    "bb1:  // in the loop\n  %1 = some_instruction %0\nbb2:  // after it\n  return %1" => "";

    FIRST_ASSIGNMENT "first-assignment" Decline,
    "In raw SIL, a loop gives a variable its first value, but not in every iteration, or no iteration can be copied. The \
     compiler could not prove that the rewritten loop initialises it. This loop and those after it keep their headers.",
    "  %1 = mark_uninitialized [var] %0\nbb1:  // in the loop\n  assign %2 to %1" => "";

    PINNED "pinned" Decline,
    "A tail stays outside its loop if it ends something that began before the loop, gives later code a value that no \
     slot can carry, or would have to be copied with an undef in it. A loop keeps its header if an iteration yields, or cannot be \
     extended to the last use of a stack object or an opened type.",
    "bb3:  // break\n  dealloc_stack %0\n  br bb6" => "";

    NO_JOIN "no-join" Decline,
    "A loop's exit blocks have no common post-dominator, so it has no tail to absorb.",
    "bb3:\n  unreachable\nbb5:\n  return %1" => "";

    NO_FILLER "no-filler" Decline,
    "A peeled iteration would still pass undef, as when each exit computes its own result. A placeholder serves instead.",
    "bb2:  // goes round again, and has neither %1 nor %2\nbb3:\n  br bb6(%1)\nbb4:\n  br bb6(%2)" => "";

    NOT_PEELED "not-peeled" Decline,
    "A loop opens an archetype, has an undef of its own, or carries owned values, so no iteration is copied. A \
     placeholder serves instead.",
    "bb1:  // in the loop\n  debug_value undef : $Int" => "";

    SEVERAL_ENDS "several-ends" Decline,
    "More than one block has no successor. The loops are rewritten, but the function has no region tree.",
    "bb3:\n  unreachable\nbb5:\n  return %1" => "";
}
