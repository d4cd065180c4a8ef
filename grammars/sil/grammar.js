// Swift's intermediate language. Every instruction is an opcode and a run of tokens, so that opcodes which no released
// compiler has yet still parse. A type is one token, and tokens are few, since each one costs time.

const list = (item) => seq(item, repeat(seq(',', item)));
const string = /"([^"\\\n]|\\.)*"/;
const name = /[A-Za-z_\u{80}-\u{10FFFF}][A-Za-z0-9_$\u{80}-\u{10FFFF}]*/u;
const loc = seq(/,[ \t]*loc[ \t*]*/, string, /:[0-9]+:[0-9]+/);
const scope = /,[ \t]*scope[ \t]+[0-9]+/;

export default grammar({
  name: 'sil',

  externals: ($) => [
    $.type,
    // A type after a colon, and an opcode after an equals sign. The sign makes no token of its own.
    $._annotation,
    $._assigned_opcode,
    $.generics,
    // These start a line. An instruction has no other end.
    $.label,
    $.opcode,
    $.result,
    $._results,
    $._declaration_rest,
    $._error,
  ],

  extras: ($) => [/\s/, $.comment],

  inline: ($) => [$._result, $._piece, $._token],

  rules: {
    module: ($) => repeat(choice($.function, $.declaration)),

    // Whatever is not a function: an import, a Swift declaration, a global, a scope or a table.
    declaration: ($) => seq($.keyword, $._declaration_rest),

    keyword: (_) =>
      token(
        choice(
          /sil_[a-z_]+|[@#][A-Za-z_]+/,
          ...`import typealias struct enum class actor protocol extension func var let subscript macro operator
              precedencegroup prefix infix postfix public package open internal fileprivate private final indirect
              distributed nonisolated dynamic weak unowned`.split(/\s+/),
        ),
      ),

    function: ($) =>
      seq(
        'sil',
        optional(alias(/[a-z_]+/, $.linkage)),
        repeat($.attribute),
        field('name', $.symbol),
        field('type', alias($._annotation, $.type)),
        optional(seq('{', repeat($.effect), optional(alias($.unlabelled_block, $.block)), repeat($.block), '}')),
      ),

    effect: (_) => /\[[^\]\n]*\]/,

    block: ($) => seq($.label, optional(seq('(', optional(list($.argument)), ')')), ':', repeat($.instruction)),

    // The entry block needs no label if it has no arguments.
    unlabelled_block: ($) => repeat1($.instruction),

    argument: ($) => seq($.value, ':', repeat(alias($.symbol, $.ownership)), $.type),

    instruction: ($) =>
      seq(
        choice(
          $.opcode,
          seq(choice($.result, seq(alias($._results, '('), optional(list($._result)), ')')), alias($._assigned_opcode, $.opcode)),
        ),
        repeat($._piece),
      ),

    _pieces: ($) => repeat1($._piece),

    _result: ($) => alias($.value, $.result),

    // A line does not end an instruction inside brackets, nor after a comma or a colon.
    _piece: ($) => choice(alias($._annotation, $.type), seq(optional(choice(',', ':')), $._token)),

    _token: ($) =>
      choice(
        $.value,
        $.type,
        $.generics,
        $.symbol,
        $.member,
        $.attribute,
        $.string,
        $.number,
        $.word,
        $.location,
        $.operator,
        seq('(', optional($._pieces), ')'),
        seq('{', optional($._pieces), '}'),
        // A clause that holds operands, such as `[tail_elems $T * %n]`. One that holds none is an attribute.
        seq('[', optional($._pieces), ']'),
      ),

    value: (_) => /%[A-Za-z0-9_]+/,
    symbol: (_) => token(seq(/@[ \t]*/, choice(/[A-Za-z0-9_$.\u{80}-\u{10FFFF}]+/u, string))),
    member: (_) => token(seq(/##?/, repeat1(choice(/[A-Za-z0-9_$.!`\u{80}-\u{10FFFF}]/u, string)))),
    attribute: (_) => token(seq('[', repeat(choice(/[^\[\]"%\n]/, string, /\[[^\[\]"%\n]*\]/)), ']')),
    string: (_) => token(choice(string, /"""([^"]|"[^"]|""[^"])*"""/)),
    number: (_) => /-?[0-9][0-9A-Za-z_.]*/,
    word: (_) => name,
    location: (_) => token(choice(seq(loc, optional(scope)), scope)),
    // `%$0` is no value: it is the position of a key path's operand.
    operator: (_) => /->|%\$[0-9]+|[.;&?!*~=+|^-]/,
    comment: (_) => /\/\/[^\n]*|\/\*([^*]|\*+[^*\/])*\*+\//,
  },
});
