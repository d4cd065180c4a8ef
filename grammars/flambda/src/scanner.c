// The two tokens that no regular expression describes: a layout's brackets nest, and a primitive's name ends only
// where its location starts.

#include "tree_sitter/parser.h"
#include <string.h>

enum Token { LAYOUT, PRIMITIVE, RECOVERING };

static bool is_blank(int32_t c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

static bool scan_layout(TSLexer *lexer) {
  if (lexer->lookahead != '[') return false;
  for (unsigned depth = 0;;) {
    int32_t c = lexer->lookahead;
    // `[->L]` is a mode, and a slash means that a bracket was left open.
    if (lexer->eof(lexer) || c == '>' || c == '/') return false;
    lexer->advance(lexer, false);
    if (c == '[') depth++;
    if (c == ']' && --depth == 0) return true;
  }
}

static bool is_keyword(const char *word) {
  return !strcmp(word, "set_of_closures") || !strcmp(word, "project_closure") || !strcmp(word, "project_var") ||
         !strcmp(word, "move_within_set_of_closures");
}

static bool scan_primitive(TSLexer *lexer) {
  char word[32] = {0};
  bool in_word = true;
  for (unsigned length = 0; !lexer->eof(lexer); length++) {
    int32_t c = lexer->lookahead;
    if (in_word && is_blank(c) && is_keyword(word)) return false;
    in_word = in_word && !is_blank(c) && length < sizeof word - 1;
    if (in_word) word[length] = (char)c;
    if (c == '<') lexer->mark_end(lexer);
    lexer->advance(lexer, false);
    int32_t next = lexer->lookahead;
    if (c == '<' && length > 0 && (next == '>' || next == '{')) return true;
    // A variable: the location is missing.
    if (c == '/' && next >= '0' && next <= '9') return false;
  }
  return false;
}

bool tree_sitter_flambda_external_scanner_scan(void *payload, TSLexer *lexer, const bool *valid) {
  if (valid[RECOVERING]) return false;
  while (is_blank(lexer->lookahead)) lexer->advance(lexer, true);
  lexer->result_symbol = valid[LAYOUT] ? LAYOUT : PRIMITIVE;
  return valid[LAYOUT] ? scan_layout(lexer) : scan_primitive(lexer);
}

void *tree_sitter_flambda_external_scanner_create(void) { return NULL; }
void tree_sitter_flambda_external_scanner_destroy(void *payload) {}
unsigned tree_sitter_flambda_external_scanner_serialize(void *payload, char *buffer) { return 0; }
void tree_sitter_flambda_external_scanner_deserialize(void *payload, const char *buffer, unsigned length) {}
