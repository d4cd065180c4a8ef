//! The kinds of node.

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
