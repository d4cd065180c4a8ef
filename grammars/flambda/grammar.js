// Flambda 1, as stock OCaml and the compiler with regions print it.
//
// Names are not escaped, so most tokens overlap and only the parse state tells them apart.

const list = (...parts) => seq('(', ...parts, ')');

// An anonymous function is named after its file, which may have any name.
const ANONYMOUS = /anon_fn\[[^\]\n]*\]/;
// The shortest text without blanks that ends in a slash and digits.
const VARIABLE = choice(
  /[^\s()\[\]{}][^\s/]*(\/+[^\s/0-9][^\s/]*)*\/+[0-9]+/,
  seq(/[A-Za-z0-9_.']*/, ANONYMOUS, /[A-Za-z0-9_]*\/[0-9]+/),
);
// Of the other names, only those of indexing operators put parentheses in a symbol.
const SYMBOL = seq(/[A-Za-z_]/, optional(seq(repeat(choice(/[^\s()]/, /\((;\.\.)?\)/, ANONYMOUS)), /[^\s(),.]/)));

module.exports = grammar({
  name: 'flambda',
  extras: _ => [/\s/],
  externals: $ => [$.layout, $.primitive, $._recovering],
  inline: $ => [$._expression, $._named, $._binder, $._label, $._projection, $._allocated],

  rules: {
    program: $ => repeat(choice($.import, $.let_symbol, $.initialize_symbol, $.effect, $.end)),

    import: $ => seq('import_symbol', alias($.symbol, $.imported_symbol)),
    let_symbol: $ => seq(choice('let_symbol', 'let_rec_symbol'), repeat1($.symbol_definition)),
    initialize_symbol: $ =>
      seq('initialize_symbol', list(alias($.symbol, $.symbol_binder), $.integer, repeat($._expression))),
    effect: $ => seq('effect', $._expression),
    end: $ => seq('End', $.symbol),

    symbol_definition: $ => list(
      alias($.symbol, $.symbol_binder),
      choice($.allocated_constant, $.block, $.constant_closure, list('Set_of_closures', '(', $.set_of_closures, ')')),
    ),
    allocated_constant: $ => list('Allocated_const', $._allocated),
    block: $ => choice(
      list('Atom', list('tag', $.integer)),
      list('Block', list('tag', $.integer, ',', repeat(choice($.symbol, $.immediate)))),
    ),
    immediate: $ => choice($.integer, $.character),
    constant_closure: $ => list('Project_closure', list($.symbol, ',', $._label)),
    _allocated: $ => choice($.string, $.boxed_number, $.float_array),

    _expression: $ => choice(
      $.variable, $.unreachable, $.let, $.letrec, $.let_mutable, $.assign, $.apply, $.send, $.if, $.switch,
      $.stringswitch, $.catch, $.exit, $.try, $.while, $.for, $.region, $.exclave,
    ),
    unreachable: _ => 'unreachable',
    let: $ => list('let', list(repeat1($.binding)), $._expression),
    letrec: $ => list('letrec', list(repeat1($.binding)), $._expression),
    binding: $ => seq($._binder, $._named),
    let_mutable: $ => list('let_mutable', optional($.layout), $._binder, $.variable, $._expression),
    assign: $ => list('assign', $.variable, $.variable),
    apply: $ => list(
      choice('apply', 'applytail'),
      optional(seq('*[', $._label, ']')),
      optional($.attribute),
      $.location,
      optional($.layout),
      repeat1($.variable),
    ),
    send: $ => list($.send_kind, $.variable, repeat1($.variable)),
    if: $ => list('if', $.variable, $.then, $.else),
    then: $ => seq('then', 'begin', $._expression, 'end'),
    else: $ => seq('else', 'begin', $._expression, 'end'),
    switch: $ => list('switch', $.switch_shape, $.variable, repeat($.case), optional($.default)),
    stringswitch: $ => list('stringswitch', $.variable, repeat(alias($._string_case, $.case)), optional($.default)),
    case: $ => seq('case', $.pattern, ':', $._expression),
    _string_case: $ => seq('case', $.string, ':', $._expression),
    default: $ => seq('default:', $._expression),
    catch: $ => list('catch', $._expression, alias($._catch_handler, $.handler)),
    _catch_handler: $ => seq('with', list(alias($.integer, $.handler_number), repeat($._binder)), $._expression),
    exit: $ => list('exit', alias($.integer, $.exit_number), repeat($.variable)),
    try: $ => list('try', $._expression, $.handler),
    handler: $ => seq('with', $._binder, $._expression),
    while: $ => list('while', $._expression, $._expression),
    for: $ => list('for', $._binder, $.variable, $.direction, $.variable, $._expression),
    region: $ => list('region', $._expression),
    exclave: $ => list('exclave', $._expression),

    _named: $ => choice(
      seq('*', $._expression), $.symbol, $.symbol_field, $.constant, alias($._aconst, $.allocated_constant),
      $.read_mutable, $.set_of_closures, $._projection, $.operation,
    ),
    symbol_field: $ => seq($.symbol, '.(', $.integer, ')'),
    constant: $ => seq('Const(', choice($.integer, $.character), ')'),
    _aconst: $ => seq('Aconst(', $._allocated, ')'),
    read_mutable: $ => seq('Read_mut(', $.variable, ')'),
    operation: $ => list($.primitive, $.location, repeat($.variable)),
    _projection: $ => choice($.project_closure, $.project_var, $.move_within_set_of_closures),
    project_closure: $ => list('project_closure', $._label, 'from', $.variable),
    project_var: $ => list('project_var', $._label, 'from', $._label, '=', $.variable),
    move_within_set_of_closures: $ =>
      list('move_within_set_of_closures', $._label, '<--', $._label, list('closure', '=', $.variable)),

    // The compiler closes the parenthesis early, and ends with a lone bracket.
    set_of_closures: $ => seq(
      list('set_of_closures', 'id=', $.set_id, repeat($.function), $.free_vars, $.specialised_args),
      $.surrogates,
      optional(seq('alloc_mode=', $.alloc_mode)),
      'set_of_closures_origin=', $.set_id, ']',
    ),
    function: $ => list($._binder, optional($.flags), '=', 'fun', repeat($.parameter), '->', $._expression),
    parameter: $ => seq(alias($.variable, $.name), optional($.local_mode), optional($.layout)),
    free_vars: $ => seq('free_vars=', '{', repeat($.free_var), '}'),
    free_var: $ => seq($._binder, '-rename->', $.variable, optional($.recorded), optional($.layout)),
    specialised_args: $ => seq('specialised_args=', '{', repeat($.specialised_arg), '}'),
    specialised_arg: $ => seq($._label, ':=', $.variable, optional($.recorded), optional($.layout)),
    recorded: $ => seq('(=', choice($.field_of, $._projection), ')'),
    field_of: $ => seq('Field', $.integer, 'of', $.variable),
    surrogates: $ => seq('direct_call_surrogates=', '{', repeat($.surrogate), '}'),
    surrogate: $ => list($._label, $._label),

    _binder: $ => alias($.variable, $.binder),
    _label: $ => alias($.variable, $.label),
    variable: _ => token(VARIABLE),
    symbol: _ => token(SYMBOL),
    integer: _ => /-?[0-9]+/,
    character: _ => /'([^\\\n]|\\[^\n]|\\[0-9]{3})'/,
    string: _ => /#?"([^"\\\n]|\\[^\n])*"/,
    boxed_number: _ => /-?([0-9]+([lLn]|\.[0-9]*)|inf|nan)/,
    float_array: _ => /\[\|#?[-0-9.infa\s]*\|\]/,
    location: _ => /<(\{([^}\n]|\}+[^}>\n])*\}+)?>/,
    attribute: _ => /<[a-z][^>]*>(\s*<[a-z][^>]*>)*/,
    flags: _ => /[*a-z][^=()]*[^=()\s]/,
    local_mode: _ => '[->L]',
    alloc_mode: _ => /Alloc_(heap|local)/,
    set_id: _ => /[^\s()\]]+/,
    send_kind: _ => /send(self|public|cached)(tail)?/,
    switch_shape: _ => /\*?\([0-9]+,[0-9]+\)/,
    pattern: _ => /(int|tag)\s+-?[0-9]+/,
    direction: _ => /to|downto/,
  },
});
