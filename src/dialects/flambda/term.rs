//! The kinds of node, and the typed view through which code is read.

use crate::ir::{NodeId, Store};
use std::iter::successors;

crate::kinds! {
    /// What a node is. The comment on each kind lists its children, then what its strings hold.
    pub enum Kind {
        /// Imports, items and the end. Note: the highest stamp in use.
        Program,
        /// Text: a symbol of another unit.
        Import,
        /// Definitions. Text: the keyword.
        LetSymbol,
        /// A symbol binder and a constant.
        Definition,
        /// A symbol binder, and an expression for each field. Text: the tag.
        InitializeSymbol,
        /// An expression. Note: a name, since the text gives none.
        Effect,
        /// The unit's symbol.
        End,
        /// Symbols and immediates. Text: the tag.
        Block,
        /// The symbol of a set, and a function's label.
        ConstantClosure,

        /// Text: a variable. Extra: a parameter's mode and layout.
        Binder,
        /// Text: a symbol.
        SymbolBinder,
        /// Text: the number of a `catch` handler.
        HandlerNumber,
        /// A use of a variable's value.
        Var,
        /// A mention that reads no variable: of a function, of a closure's slot, or in a recorded projection.
        Label,
        /// A use of a symbol.
        Symbol,
        /// A use of a handler's number.
        ExitNumber,

        /// Nothing.
        Unreachable,
        /// Bindings, then a body that is no `Let`.
        Let,
        /// Bindings, then a body.
        LetRec,
        /// A binder and its definition.
        Binding,
        /// A binder, its first value and a body. Extra: the layout.
        LetMutable,
        /// The mutable variable and its new value.
        Assign,
        /// A label if the call is direct, the callee and the arguments. Text: attributes and layout. Extra: `tail` if
        /// it closes its region. Note: the location.
        Apply,
        /// The object, the method and the arguments. Text: the keyword. Extra: as for `Apply`.
        Send,
        /// The condition and two arms.
        If,
        /// An expression.
        Then,
        /// An expression.
        Else,
        /// The scrutinee and the arms. Text: the counts of constants and tags.
        Switch,
        /// The scrutinee and the arms.
        StringSwitch,
        /// An expression. Text: the pattern.
        Case,
        /// An expression.
        Default,
        /// A body and a handler.
        Catch,
        /// A body and a handler.
        Try,
        /// Its number under a `Catch`, its parameters and an expression.
        Handler,
        /// The handler's number and the arguments.
        Exit,
        /// The condition and the body.
        While,
        /// The counter, its first and last value and the body. Text: the direction.
        For,
        /// An expression.
        Region,
        /// An expression.
        Exclave,

        /// A symbol. Text: the index.
        SymbolField,
        /// Text: an integer or a character.
        Immediate,
        /// Text: a string, a boxed number or a float array.
        Allocated,
        /// The mutable variable.
        ReadMutable,
        /// The operands. Text: the primitive. Extra: a block's shape. Note: the location.
        Primitive,
        /// The function's label and the set.
        ProjectClosure,
        /// The labels of the slot and of the function, and the closure.
        ProjectVar,
        /// The labels of the wanted function and of the given one, and the closure.
        MoveWithin,

        /// Functions, then the three tables. Extra: the allocation mode. Note: its id and its origin.
        Set,
        /// Its name, its parameters and its body. Extra: its flags.
        Function,
        /// The table of `FreeVar`s.
        FreeVars,
        /// The inner variable, the outer one, and perhaps a `Recorded`. Extra: the layout.
        FreeVar,
        /// The table of `SpecialisedArg`s.
        SpecialisedArgs,
        /// As `FreeVar`, but it starts with a parameter's label.
        SpecialisedArg,
        /// The projection that an entry is known to equal.
        Recorded,
        /// The label of a block, in a recorded projection. Text: the index.
        FieldOf,
        /// The table of `Surrogate`s.
        Surrogates,
        /// The labels of a function and of its stand-in.
        Surrogate,
    }
}

impl Kind {
    /// Whether it may stand as a body. Only a binding can hold the other terms.
    pub fn is_expression(self) -> bool {
        self == Kind::Var
            || (Kind::Unreachable as u16..=Kind::Exclave as u16).contains(&(self as u16))
    }
}

/// The `extra` of a call that closes its region first.
pub const CLOSING: &str = "tail";

/// How the symbols of the predefined exceptions start. No unit defines them.
pub(super) const PREDEFINED: &str = "caml_exn_";

/// A run of siblings. It does not borrow the store, so a pass can hold it while it rewrites other code.
#[derive(Clone, Copy, Debug)]
pub struct Nodes {
    first: Option<NodeId>,
    end: Option<NodeId>,
}

impl Nodes {
    fn from(first: Option<NodeId>) -> Nodes {
        Nodes { first, end: None }
    }

    fn between(first: NodeId, end: NodeId) -> Nodes {
        Nodes {
            first: Some(first),
            end: Some(end),
        }
    }

    /// The nodes, in order.
    pub fn iter(self, ir: &Store) -> impl Iterator<Item = NodeId> + Clone + '_ {
        successors(self.first, |&node| ir.next(node))
            .take_while(move |&node| Some(node) != self.end)
    }

    /// The nodes as they are now.
    pub fn to_vec(self, ir: &Store) -> Vec<NodeId> {
        self.iter(ir).collect()
    }
}

/// An expression, or whatever else a variable or a symbol can be bound to.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "the variants are those of `Kind`")]
pub enum Term {
    Var,
    Unreachable,
    Let {
        bindings: Nodes,
        body: NodeId,
    },
    LetRec {
        bindings: Nodes,
        body: NodeId,
    },
    LetMutable {
        binder: NodeId,
        initial: NodeId,
        body: NodeId,
    },
    Assign {
        variable: NodeId,
        value: NodeId,
    },
    Apply {
        direct: Option<NodeId>,
        callee: NodeId,
        args: Nodes,
    },
    Send {
        operands: Nodes,
    },
    If {
        condition: NodeId,
        arms: Nodes,
    },
    Switch {
        scrutinee: NodeId,
        arms: Nodes,
    },
    StringSwitch {
        scrutinee: NodeId,
        arms: Nodes,
    },
    Catch {
        body: NodeId,
        number: NodeId,
        params: Nodes,
        handler: NodeId,
    },
    Try {
        body: NodeId,
        exception: NodeId,
        handler: NodeId,
    },
    Exit {
        number: NodeId,
        args: Nodes,
    },
    While {
        condition: NodeId,
        body: NodeId,
    },
    For {
        counter: NodeId,
        from: NodeId,
        to: NodeId,
        body: NodeId,
    },
    Region {
        body: NodeId,
    },
    Exclave {
        body: NodeId,
    },
    Symbol,
    SymbolField {
        symbol: NodeId,
        index: usize,
    },
    Immediate,
    Allocated,
    ReadMutable {
        variable: NodeId,
    },
    Primitive {
        args: Nodes,
    },
    ProjectClosure {
        function: NodeId,
        set: NodeId,
    },
    ProjectVar {
        slot: NodeId,
        function: NodeId,
        closure: NodeId,
    },
    MoveWithin {
        to: NodeId,
        from: NodeId,
        closure: NodeId,
    },
    Set(Set),
    Block {
        fields: Nodes,
    },
}

/// The first child of a node whose kind always has one.
#[inline]
pub fn first(ir: &Store, node: NodeId) -> NodeId {
    ir.first(node).expect("this kind has a child")
}

/// The last child of a node whose kind always has one: the body of a let, a region, an arm or a function.
#[inline]
pub fn last(ir: &Store, node: NodeId) -> NodeId {
    ir.last(node).expect("this kind has a child")
}

/// The sibling after a node that always has one.
#[inline]
pub fn next(ir: &Store, node: NodeId) -> NodeId {
    ir.next(node).expect("this kind has another child")
}

/// The parent of a node that is not the root.
#[inline]
pub fn parent(ir: &Store, node: NodeId) -> NodeId {
    ir.parent(node).expect("the node is in the tree")
}

/// The tag or index in a node's text. One that is out of range fits no block.
pub fn number(ir: &Store, node: NodeId) -> usize {
    ir.str(ir.text(node)).parse().unwrap_or(usize::MAX)
}

/// The digits that end a variable's name.
pub fn stamp(name: &str) -> u64 {
    name.rsplit_once('/')
        .and_then(|(_, digits)| digits.parse().ok())
        .unwrap_or(0)
}

impl Term {
    /// Reads a body, or the right side of a binding or a definition.
    #[inline]
    pub fn of(ir: &Store, node: NodeId) -> Term {
        let (head, tail) = (|| first(ir, node), || last(ir, node));
        let (second, rest) = (|| next(ir, head()), || Nodes::from(ir.next(head())));
        match Kind::of(ir, node) {
            Kind::Var => Term::Var,
            Kind::Unreachable => Term::Unreachable,
            Kind::Let => Term::Let {
                bindings: Nodes::between(head(), tail()),
                body: tail(),
            },
            Kind::LetRec => Term::LetRec {
                bindings: Nodes::between(head(), tail()),
                body: tail(),
            },
            Kind::LetMutable => Term::LetMutable {
                binder: head(),
                initial: second(),
                body: tail(),
            },
            Kind::Assign => Term::Assign {
                variable: head(),
                value: tail(),
            },
            Kind::Apply => {
                let direct = Some(head()).filter(|&label| Kind::of(ir, label) == Kind::Label);
                let callee = if direct.is_some() { second() } else { head() };
                Term::Apply {
                    direct,
                    callee,
                    args: Nodes::from(ir.next(callee)),
                }
            }
            Kind::Send => Term::Send {
                operands: Nodes::from(ir.first(node)),
            },
            Kind::If => Term::If {
                condition: head(),
                arms: rest(),
            },
            Kind::Switch => Term::Switch {
                scrutinee: head(),
                arms: rest(),
            },
            Kind::StringSwitch => Term::StringSwitch {
                scrutinee: head(),
                arms: rest(),
            },
            Kind::Catch => {
                let (number, handler) = (first(ir, tail()), last(ir, tail()));
                Term::Catch {
                    body: head(),
                    number,
                    params: Nodes::between(next(ir, number), handler),
                    handler,
                }
            }
            Kind::Try => Term::Try {
                body: head(),
                exception: first(ir, tail()),
                handler: last(ir, tail()),
            },
            Kind::Exit => Term::Exit {
                number: head(),
                args: rest(),
            },
            Kind::While => Term::While {
                condition: head(),
                body: tail(),
            },
            Kind::For => Term::For {
                counter: head(),
                from: second(),
                to: next(ir, second()),
                body: tail(),
            },
            Kind::Region => Term::Region { body: tail() },
            Kind::Exclave => Term::Exclave { body: tail() },
            Kind::Symbol => Term::Symbol,
            Kind::SymbolField => Term::SymbolField {
                symbol: head(),
                index: number(ir, node),
            },
            Kind::Immediate => Term::Immediate,
            Kind::Allocated => Term::Allocated,
            Kind::ReadMutable => Term::ReadMutable { variable: head() },
            Kind::Primitive => Term::Primitive {
                args: Nodes::from(ir.first(node)),
            },
            Kind::ProjectClosure => Term::ProjectClosure {
                function: head(),
                set: tail(),
            },
            Kind::ConstantClosure => Term::ProjectClosure {
                function: tail(),
                set: head(),
            },
            Kind::ProjectVar => Term::ProjectVar {
                slot: head(),
                function: second(),
                closure: tail(),
            },
            Kind::MoveWithin => Term::MoveWithin {
                to: head(),
                from: second(),
                closure: tail(),
            },
            Kind::Set => Term::Set(Set::of(ir, node)),
            Kind::Block => Term::Block {
                fields: Nodes::from(ir.first(node)),
            },
            kind => panic!("{kind:?} is no term"),
        }
    }

    /// Gives each part that is in tail position, in text order.
    pub fn tails(self, ir: &Store, mut each: impl FnMut(NodeId)) {
        match self {
            Term::Let { body, .. }
            | Term::LetRec { body, .. }
            | Term::LetMutable { body, .. }
            | Term::Region { body }
            | Term::Exclave { body } => each(body),
            Term::If { arms, .. } | Term::Switch { arms, .. } | Term::StringSwitch { arms, .. } => {
                arms.iter(ir).for_each(|arm| each(last(ir, arm)));
            }
            Term::Catch { body, handler, .. } | Term::Try { body, handler, .. } => {
                each(body);
                each(handler);
            }
            _ => {}
        }
    }
}

/// One binding of a `let` or `letrec`, or the definition of a symbol.
#[derive(Clone, Copy, Debug)]
pub struct Binding {
    /// What it defines.
    pub binder: NodeId,
    /// The term that it is bound to.
    pub value: NodeId,
}

impl Binding {
    /// Reads a `Binding` or a `Definition`.
    #[inline]
    pub fn of(ir: &Store, node: NodeId) -> Binding {
        Binding {
            binder: first(ir, node),
            value: last(ir, node),
        }
    }
}

/// A set of closures.
#[derive(Clone, Copy, Debug)]
pub struct Set {
    /// The set itself.
    pub node: NodeId,
    /// Its functions.
    pub functions: Nodes,
    /// The table of what they capture.
    pub free_vars: NodeId,
    /// The table of parameters that always equal an outer variable.
    pub specialised_args: NodeId,
    /// The table of functions that stand in for others in direct calls.
    pub surrogates: NodeId,
}

impl Set {
    /// Reads a `Set`.
    pub fn of(ir: &Store, node: NodeId) -> Set {
        let before = |table| ir.prev(table).expect("a set has three tables");
        let surrogates = last(ir, node);
        let specialised_args = before(surrogates);
        let free_vars = before(specialised_args);
        Set {
            node,
            functions: Nodes::between(first(ir, node), free_vars),
            free_vars,
            specialised_args,
            surrogates,
        }
    }

    /// Its free variables, then its specialised arguments.
    pub fn entries(self, ir: &Store) -> impl Iterator<Item = Entry> + '_ {
        ir.children(self.free_vars)
            .chain(ir.children(self.specialised_args))
            .map(|entry| Entry::of(ir, entry))
    }

    /// Whether it is allocated in a region.
    pub fn is_local(self, ir: &Store) -> bool {
        ir.str(ir.extra(self.node)) == "Alloc_local"
    }
}

/// One function of a set.
#[derive(Clone, Copy, Debug)]
pub struct Function {
    /// The binder of its name.
    pub name: NodeId,
    /// The binders of its parameters.
    pub params: Nodes,
    /// Its body.
    pub body: NodeId,
}

impl Function {
    /// Reads a `Function`.
    pub fn of(ir: &Store, node: NodeId) -> Function {
        let (name, body) = (first(ir, node), last(ir, node));
        Function {
            name,
            params: Nodes::between(next(ir, name), body),
            body,
        }
    }
}

/// A free variable or a specialised argument.
#[derive(Clone, Copy, Debug)]
pub struct Entry {
    /// The entry itself.
    pub node: NodeId,
    /// The binder that the functions use: the inner variable, or the parameter.
    pub inner: NodeId,
    /// The use of the variable outside the set.
    pub outer: NodeId,
    /// The projection of another inner variable that it is known to equal.
    pub recorded: Option<NodeId>,
}

impl Entry {
    /// Reads a `FreeVar` or a `SpecialisedArg`.
    pub fn of(ir: &Store, node: NodeId) -> Entry {
        let inner = first(ir, node);
        let outer = next(ir, inner);
        let recorded = ir.next(outer).map(|recorded| first(ir, recorded));
        Entry {
            node,
            inner: ir.target(inner).unwrap_or(inner),
            outer,
            recorded,
        }
    }
}

/// The function that a binder names, if it names one.
#[inline]
pub(super) fn function_named(ir: &Store, binder: NodeId) -> Option<NodeId> {
    ir.parent(binder)
        .filter(|&holder| Kind::of(ir, holder) == Kind::Function && ir.prev(binder).is_none())
}

/// Whether the node is a call that closes its region first.
#[inline]
pub fn is_closing_call(ir: &Store, node: NodeId) -> bool {
    matches!(Kind::of(ir, node), Kind::Apply | Kind::Send) && ir.str(ir.extra(node)) == CLOSING
}

/// Whether a region is open that an exclave at this expression would close.
pub fn may_close_region(ir: &Store, node: NodeId) -> bool {
    let mut closed = 0;
    for (child, holder) in ir.ancestors(node).zip(ir.ancestors(node).skip(1)) {
        match Kind::of(ir, holder) {
            Kind::Region if closed == 0 => return true,
            Kind::Region => closed -= 1,
            Kind::Exclave => closed += 1,
            Kind::Try if ir.next(child).is_some() => break,
            Kind::Binding | Kind::While | Kind::For | Kind::Function => break,
            _ => {}
        }
    }
    false
}
