// Knossos .ks, as the union of its 2019 and 2021 forms. The lowering rejects what belongs to the other era.

const list = (...items) => seq('(', ...items, ')');

const NAME_START = /[\p{L}_':!$%&*.,\/<=>?@\\^|~]/;
const NAME_REST = /[\p{L}\p{N}_':!$%&*+.,\/<=>?@\\^|~-]*/;
const INTEGER = /[0-9]+|0[xX][0-9a-fA-F]+|0[oO][0-7]+/;
const FLOAT = /[0-9]+(\.[0-9]+([eE][-+]?[0-9]+)?|[eE][-+]?[0-9]+)/;
const SIGN = /[-+]\s*/;

export default grammar({
  name: 'ks',
  word: $ => $.identifier,
  extras: $ => [/\s/, $.comment, $.block_comment],
  inline: $ => [$._expression, $._type, $._bare_type, $._type_or_name, $._function],
  reserved: {
    global: _ => [
      'def', 'edef', 'rule', 'let', 'if', 'assert', 'tuple', 'Integer', 'Float', 'Vec', 'Lam', 'String', 'true', 'false',
    ],
  },

  rules: {
    file: $ => repeat(choice($.def, $.edef, $.gdef, $.rule)),

    def: $ => list('def', field('name', $._function), $._type_or_name, $.parameters, $._body),
    edef: $ => list('edef', field('name', $._function), $._type_or_name, $._type_or_name),
    gdef: $ => list('gdef', $.identifier, field('name', $._function)),
    rule: $ => list('rule', $.string, $.parameters, $._expression, $._expression),
    _body: $ => choice($._expression, alias($._parenthesised_call, $.parenthesised)),
    _parenthesised_call: $ => list($.call),

    parameters: $ => list(choice($.parameter, repeat(list($.parameter)))),
    parameter: $ => seq($.identifier, ':', $._bare_type),

    _function: $ => choice($.identifier, $.operator, $.structured_name),
    structured_name: $ => seq('[', choice($.identifier, $.operator), choice($._type, $._function), ']'),

    _type: $ => choice($.scalar_type, $.type_list),
    _bare_type: $ => choice($._type_or_name, $.compound_type),
    // A name as a type and a negative rank are read only so that the lowering can say what is wrong with them.
    _type_or_name: $ => choice($._type, $.identifier),
    scalar_type: _ => choice('Integer', 'Float', 'String', 'Bool'),
    // One type in parentheses, or the parameters of a 2019 edef.
    type_list: $ => list(choice($.compound_type, repeat($._type))),
    compound_type: $ => choice(
      seq('Tuple', repeat($._type_or_name)),
      seq(choice('Lam', 'LM'), $._type_or_name, $._type_or_name),
      seq('Vec', optional($._expression), $._type_or_name),
      seq('Tensor', choice($.integer, alias($._signed_integer, $.integer)), $._type_or_name),
    ),

    _expression: $ => choice(
      $.identifier, $.integer, $.float, $.string, $.boolean,
      alias($._signed_integer, $.integer), alias($._signed_float, $.float),
      $.let, $.if, $.assert, $.lam, $.tuple, $.dummy, $.call, $.parenthesised,
    ),
    let: $ => list('let', choice($.binding, alias($._bare_binding, $.binding)), $._expression),
    _bare_binding: $ => seq($.identifier, $._expression),
    if: $ => list('if', $._expression, $._expression, $._expression),
    assert: $ => list('assert', $._expression, $._expression),
    lam: $ => list('lam', list($.parameter), $._expression),
    tuple: $ => list('tuple', repeat($._expression)),
    dummy: $ => list('$dummy', $._type),
    call: $ => list(field('function', $._function), repeat($._expression)),
    parenthesised: $ => list(choice($.integer, $.float, $.string, $.boolean, $.let, $.if, $.assert, $.lam, $.tuple)),

    // `((a x) (b y))` is a pattern and a call in 2021, and two bindings in 2019. So a binding is read loosely: in a
    // list of bindings the first looks like a pattern, and the others like calls.
    binding: $ => list(optional(choice(
      seq($.identifier, $._expression),
      seq($.pattern, repeat(choice($._expression, $.pattern_binding))),
    ))),
    pattern: $ => list(optional(seq(choice($.identifier, $.pattern), repeat($._expression)))),
    pattern_binding: $ => list($.pattern, $._expression),

    identifier: _ => token(seq(NAME_START, NAME_REST)),
    // After `(` a sign starts a name, and anywhere else a number.
    operator: _ => token(seq(/[-+]/, NAME_REST)),
    integer: _ => INTEGER,
    float: _ => FLOAT,
    _signed_integer: _ => token(seq(SIGN, INTEGER)),
    _signed_float: _ => token(seq(SIGN, FLOAT)),
    string: _ => /"([^"\\\n]|\\\^.|\\\S|\\\s+\\)*"/,
    boolean: _ => choice('true', 'false'),

    comment: _ => /;[^\n]*/,
    block_comment: $ => seq('#|', repeat($._commented), '|#'),
    _commented: $ => choice(token(prec(1, /[^#|]+/)), '#', '|', seq('#|', repeat($._commented), '|#')),
  },
});
