// The tokens of SIL that need balanced brackets or a look ahead. The scanner keeps no state.

#include "tree_sitter/parser.h"
#include <string.h>

enum Token { TYPE, ANNOTATION, ASSIGNED_OPCODE, GENERICS, LABEL, OPCODE, RESULT, RESULTS, DECLARATION_REST, ERROR };

// Brackets that lie deeper are only counted.
enum { WORD_SIZE = 16, MATCHED_DEPTH = 32 };

static inline void advance(TSLexer *lexer) { lexer->advance(lexer, false); }

static inline bool take(TSLexer *lexer, int32_t c) {
  if (lexer->lookahead != c) return false;
  advance(lexer);
  return true;
}

static inline bool is_blank(int32_t c) { return c == ' ' || c == '\t' || c == '\r'; }

static inline bool is_space(int32_t c) { return is_blank(c) || c == '\n'; }

static inline bool is_letter(int32_t c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' || c == '`' || c > 127;
}

static inline bool is_one_of(int32_t c, const char *marks) { return c > 0 && c < 128 && strchr(marks, c); }

static inline bool at_line_end(TSLexer *lexer) { return lexer->lookahead == '\n' || lexer->eof(lexer); }

static void spaces(TSLexer *lexer) {
  while (is_space(lexer->lookahead)) advance(lexer);
}

// Reads a word, of which `word` gets the start. Returns whether there was one.
static bool read_word(TSLexer *lexer, char word[WORD_SIZE]) {
  int length = 0;
  for (; is_letter(lexer->lookahead) || (length > 0 && lexer->lookahead == '$'); advance(lexer)) {
    if (length < WORD_SIZE - 1) word[length++] = lexer->lookahead > 127 ? '?' : (char)lexer->lookahead;
  }
  word[length] = 0;
  return length > 0;
}

static bool is_among(const char *word, const char *const *words) {
  while (*words && strcmp(word, *words) != 0) words++;
  return *words != NULL;
}

// The rest of a string whose quote has been read.
static bool string_rest(TSLexer *lexer) {
  while (!take(lexer, '"')) {
    take(lexer, '\\');
    if (at_line_end(lexer)) return false;
    advance(lexer);
  }
  return true;
}

// The rest of a comment whose slash has been read. Returns whether it is one.
static bool comment_rest(TSLexer *lexer) {
  if (take(lexer, '/')) {
    while (!at_line_end(lexer)) advance(lexer);
    return true;
  }
  if (!take(lexer, '*')) return false;
  while (!lexer->eof(lexer)) {
    if (!take(lexer, '*')) advance(lexer);
    else if (take(lexer, '/')) break;
  }
  return true;
}

// From an opening bracket to its partner. Only a block's arguments may hold values.
static bool brackets(TSLexer *lexer, bool of_block) {
  int32_t partners[MATCHED_DEPTH];
  for (unsigned depth = 0;;) {
    int32_t c = lexer->lookahead;
    if (c == 0 || (!of_block && c == '%')) return false;
    advance(lexer);
    switch (c) {
    case '(': case '[': case '{': case '<':
      if (depth < MATCHED_DEPTH) partners[depth] = c == '(' ? ')' : c + 2;
      depth++;
      break;
    case ')': case ']': case '}': case '>':
      if (--depth < MATCHED_DEPTH && partners[depth] != c) return false;
      if (depth == 0) return true;
      break;
    case '-': take(lexer, '>'); break;
    case '"': if (!string_rest(lexer)) return false; break;
    case '/': comment_rest(lexer); break;
    }
  }
}

// The attributes and signatures before a type, and its first name or brackets.
static bool type_start(TSLexer *lexer, bool *is_box) {
  static const char *const prefixes[] = {"any", "some", "each", "repeat", "inout", "sending", NULL};
  static const char *const conventions[] = {"owned", "guaranteed", "out", "in", "in_guaranteed", "inout", NULL};
  static const char *const dependences[] = {"_scope", "_inherit", NULL};
  char word[WORD_SIZE];
  for (;;) {
    spaces(lexer);
    int32_t c = lexer->lookahead;
    *is_box = c == '{';
    if (c == '(' || c == '[' || c == '{') return brackets(lexer, false);
    if (take(lexer, '*') || take(lexer, '~')) continue;
    if (take(lexer, '@')) {
      spaces(lexer);
      read_word(lexer, word);
      if (strcmp(word, "convention") == 0) spaces(lexer);
      if (lexer->lookahead != '(' || is_among(word, conventions)) continue;
      if (!brackets(lexer, false)) return false;
      // Those were the parameters, if an arrow follows.
      spaces(lexer);
      if (take(lexer, '-') && !take(lexer, '>')) return false;
    } else if (c == '<') {
      if (!brackets(lexer, false)) return false;
    } else if (!read_word(lexer, word)) {
      return false;
    } else if (word[0] == '_' && lexer->lookahead == '(' && is_among(word, dependences)) {
      if (!brackets(lexer, false)) return false;
    } else if (!is_among(word, prefixes)) {
      return strcmp(word, "Pack") != 0 || lexer->lookahead != '{' || brackets(lexer, false);
    }
  }
}

static bool type(TSLexer *lexer) {
  static const char *const effects[] = {"async", "throws", NULL};
  char word[WORD_SIZE];
  bool is_box;
  if (!type_start(lexer, &is_box)) return false;
  for (;;) {
    lexer->mark_end(lexer);
    if (take(lexer, '?') || take(lexer, '!')) continue;
    if (take(lexer, '.')) {
      if (!read_word(lexer, word)) return true;
      continue;
    }
    bool has_arguments = lexer->lookahead == '<' || is_box;
    spaces(lexer);
    if (read_word(lexer, word)) {
      if (is_among(word, effects)) {
        if (lexer->lookahead == '(' && !brackets(lexer, false)) return false;
        continue;
      }
      if (strcmp(word, "for") != 0) return true;
      spaces(lexer);
      if (lexer->lookahead != '<') return true;
      has_arguments = true;
    }
    if (has_arguments && lexer->lookahead == '<') {
      is_box = false;
      if (!brackets(lexer, false)) return false;
    } else if (take(lexer, '&') || (take(lexer, '-') && take(lexer, '>'))) {
      if (!type_start(lexer, &is_box)) return false;
    } else {
      return true;
    }
  }
}

// To the end of a line on which all brackets are closed, and which the next does not continue. It never runs on into a function.
static bool declaration_rest(TSLexer *lexer) {
  if (is_letter(lexer->lookahead)) return false;
  lexer->mark_end(lexer);
  int depth = 0;
  int32_t last = 0;
  while (!lexer->eof(lexer)) {
    int32_t c = lexer->lookahead;
    if (c == '\n') {
      char word[WORD_SIZE];
      spaces(lexer);
      read_word(lexer, word);
      bool goes_on = word[0] ? strcmp(word, "where") == 0 : is_one_of(lexer->lookahead, "{:,-=");
      if (depth == 0 && !goes_on && last != ',') return true;
      if (strcmp(word, "sil") == 0 && is_blank(lexer->lookahead)) return false;
      if (word[0]) lexer->mark_end(lexer), last = word[0];
      continue;
    }
    advance(lexer);
    if (is_space(c) || (c == '/' && comment_rest(lexer))) continue;
    if (c == '"') string_rest(lexer);
    depth += (c == '(' || c == '[' || c == '{') - (c == ')' || c == ']' || c == '}');
    if (depth < 0) return false;
    last = c;
    lexer->mark_end(lexer);
  }
  return depth == 0;
}

static inline bool found(TSLexer *lexer, enum Token token, bool is_found) {
  lexer->result_symbol = token;
  return is_found;
}

// Skips white space, and returns whether a line ended in it.
static inline bool skip_spaces(TSLexer *lexer) {
  bool has_break = false;
  for (; is_space(lexer->lookahead); lexer->advance(lexer, true)) has_break |= lexer->lookahead == '\n';
  return has_break;
}

// The first token of a block or an instruction, unless the line goes on with the instruction before.
static bool statement(TSLexer *lexer, const bool *valid) {
  static const char *const joiners[] = {"to", "on", "of", "as", NULL};
  char word[WORD_SIZE];
  int32_t first = lexer->lookahead;
  if (first == '%' || first == '(') {
    advance(lexer);
    if (first == '%') read_word(lexer, word);
    lexer->mark_end(lexer);
    while (first == '(' && lexer->lookahead != 0 && !take(lexer, ')')) advance(lexer);
    spaces(lexer);
    return valid[RESULT] && found(lexer, first == '%' ? RESULT : RESULTS, lexer->lookahead == '=');
  }
  if (!read_word(lexer, word)) {
    if (first == 0 || is_one_of(first, ",:#[@\"/{}")) return false;
    advance(lexer);
    return found(lexer, ERROR, true);
  }
  lexer->mark_end(lexer);
  while (is_blank(lexer->lookahead)) advance(lexer);
  bool is_closed = lexer->lookahead != '(' || brackets(lexer, true);
  while (is_blank(lexer->lookahead)) advance(lexer);
  if (is_closed && lexer->lookahead == ':') return found(lexer, LABEL, true);
  if (valid[TYPE] && is_among(word, joiners)) return false;
  return found(lexer, valid[OPCODE] && first >= '_' && first <= 'z' ? OPCODE : ERROR, true);
}

bool tree_sitter_sil_external_scanner_scan(void *state, TSLexer *lexer, const bool *valid) {
  char word[WORD_SIZE];
  if (valid[ERROR]) return false;
  if (valid[DECLARATION_REST]) return found(lexer, DECLARATION_REST, declaration_rest(lexer));
  bool starts_line = skip_spaces(lexer);
  int32_t c = lexer->lookahead;
  if ((c == ':' && valid[ANNOTATION]) || (c == '=' && valid[ASSIGNED_OPCODE])) {
    lexer->advance(lexer, true);
    skip_spaces(lexer);
    if (c == '=') return found(lexer, ASSIGNED_OPCODE, read_word(lexer, word));
    return found(lexer, ANNOTATION, take(lexer, '$') && type(lexer));
  }
  if (c == '$' && valid[TYPE]) return found(lexer, TYPE, take(lexer, '$') && type(lexer));
  if (c == '<' && valid[GENERICS]) return found(lexer, GENERICS, brackets(lexer, false));
  // Right after a label or a brace, a statement need not wait for a new line.
  return valid[LABEL] && (starts_line || !valid[TYPE]) && statement(lexer, valid);
}

void *tree_sitter_sil_external_scanner_create(void) { return NULL; }
void tree_sitter_sil_external_scanner_destroy(void *state) {}
unsigned tree_sitter_sil_external_scanner_serialize(void *state, char *buffer) { return 0; }
void tree_sitter_sil_external_scanner_deserialize(void *state, const char *buffer, unsigned length) {}
