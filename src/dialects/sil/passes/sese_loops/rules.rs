//! The pass's description.

use crate::ir::{Pass, PassOption, Rule, RuleKind};
use RuleKind::{Analysis, Decline, Optional, Required};

pub(in crate::dialects::sil) static PASS: Pass = Pass {
    name: "sese-loops",
    summary: "Rewrites each loop to `while stayInLoop { ... }`, so that the function becomes a tree of single-entry \
              single-exit regions. Values that leave a loop then travel through its header, and need a first value.",
    origin: "The loop canonicalisation of Swift for TensorFlow, around swiftlang/swift pull request 19193. Flags are \
             plain integers here, not tensors. Unlike the original, this pass never takes a split edge's block to be \
             dominated by everything or to be outside its loop, and declines to peel where the original asserts.",
    options: &[PassOption {
        name: "undefs",
        values: &[
            (
                "peel",
                "Merge a loop's exits, start each slot with a member of its class, and else peel one iteration.",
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
const TRANSACTION: RuleKind =
    Required("It is part of one transaction, and the function is not valid without it.");

rules! {
    PRUNE "prune" Required("An unreachable block could branch into a loop, or use its values."),
    "Removes the unreachable blocks of a function that has loops.",
    "bb0:\n  br bb2\nbb1:\n  br bb2" => "bb0:\n  br bb2";

    CONTRACT "contract" Optional,
    "With undefs=peel, merges a block that ends in br with its target, if that has no other predecessor. The passed \
     values replace the target's arguments.",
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

    SPLIT_EDGE "split-edge" SHAPES,
    "Puts an empty block on a back edge from a cond_br. In a loop that needs a new header, does so for each exit edge \
     too, and the new block joins the loop.",
    "bb1:\n  cond_br %c, bb1(%1), bb2" => "bb1:\n  cond_br %c, bb3, bb2\nbb3:\n  br bb1(%1)";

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

    WIRE_HEADER "wire-header" TRANSACTION,
    "Ends the new header with the test of its flag, which makes the function valid again.",
    "bb4(%1, %exitIndex, %stayInLoop):\n  br bb1" => "bb4(%1, %exitIndex, %stayInLoop):\n  cond_br %stayInLoop, bb1, bb6";

    PEEL "peel" Optional,
    "With undefs=peel, copies one iteration in front of a loop that has an undef slot. The copy needs no guard, since \
     the flag starts true. Where the loop carries a slot on, the copy passes another value for that slot that dominates \
     the edge. Each level of nested peeling doubles the inner body.",
    "bb0:\n  br bb4(%0, undef, %zero, %true)" =>
    "bb0:\n  br bb7  // a copy of the body\nbb9(%7, %8, %9, %10):  // a copy of the latch\n  br bb4(%7, %8, %9, %10)";

    TIDY "tidy" Required("A region's arms need blocks of their own."),
    "Once any loop has a new header, puts an empty block on every critical edge of the function.",
    "bb7:\n  cond_br %c, bb2, bb3(%1)" => "bb7:\n  cond_br %c, bb2, bb8\nbb8:\n  br bb3(%1)";

    IRREDUCIBLE "irreducible" Decline,
    "A cycle has several entries, and so no header. The function stays as it is.",
    "bb0:\n  cond_br %c, bb1, bb2\nbb1:\n  br bb2\nbb2:\n  cond_br %d, bb1, bb3" => "";

    NO_EXIT "no-exit" Decline,
    "A reachable block reaches neither a return nor an unreachable. The function stays as it is.",
    "bb1:\n  br bb1" => "";

    TERMINATOR "terminator" Decline,
    "A block ends in something other than br, cond_br, return or unreachable. The function stays as it is.",
    "  switch_enum %0, case #Optional.some!enumelt: bb1, default bb2" => "";

    OWNERSHIP "ownership" Decline,
    "The function is in ownership form. It stays as it is.",
    "sil [ossa] @f" => "";

    ADDRESS_ESCAPES "address-escapes" Decline,
    "An escaping value is an address, which no block may take as an argument. This loop and those after it keep their \
     headers.",
    "bb1:  // in the loop\n  %1 = alloc_stack $Int\nbb2:  // after it\n  dealloc_stack %1" => "";

    UNTYPED_ESCAPES "untyped-escapes" Decline,
    "The text does not give the type of an escaping value, so its slot cannot be declared. This loop and those after it \
     keep their headers.",
    "bb1:  // in the loop\n  %1 = some_instruction %0\nbb2:  // after it\n  return %1" => "";

    PINNED "pinned" Decline,
    "A tail stays outside its loop if it opens an archetype, frees stack memory from before the loop, or gives later \
     code a value that no slot can carry. A loop that opens an archetype keeps its header, as do those after it.",
    "bb3:  // break\n  dealloc_stack %0\n  br bb6" => "";

    NO_JOIN "no-join" Decline,
    "A loop's exit blocks have no common post-dominator, so it has no tail to absorb.",
    "bb3:\n  unreachable\nbb5:\n  return %1" => "";

    NO_FILLER "no-filler" Decline,
    "A peeled iteration would still pass undef, as when each exit computes its own result. The loop keeps its undef.",
    "bb2:  // goes round again, and has neither %1 nor %2\nbb3:\n  br bb6(%1)\nbb4:\n  br bb6(%2)" => "";

    SEVERAL_ENDS "several-ends" Decline,
    "More than one block has no successor. The loops are rewritten, but the function has no region tree.",
    "bb3:\n  unreachable\nbb5:\n  return %1" => "";
}
