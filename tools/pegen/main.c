// pegen STOCK_HASH TOKENS GRAMMAR [DIAGNOSES...] turns a PEG grammar into a parser, in the working folder:
//
//     parser_rules.inc         a function for each rule
//     token_kinds.h, tokens.c  the kinds of token, and recognisers for operators and keywords
//     token.py, keyword.py     the same facts for Python programs
//
// The file STOCK_HASH holds the hash of the unchanged grammar. Any other grammar puts its hash in the
// names of cached bytecode files, so that none is reused across grammars.
#include <inttypes.h>
#include <stdio.h>

#include "../notation/scanner.h"
#include "grammar.h"

enum { STOCK_HASH_ARGUMENT = 1, TOKENS_ARGUMENT, GRAMMAR_ARGUMENT };

static const char *grammar_suffix(const Grammar *grammar, const char *stock_hash_path) {
    const char *hash = text_of("%016" PRIx64, grammar->hash);
    Scanner stock = scanner_open(stock_hash_path);
    if (scanner_sees(&stock, hash)) return "";
    printf("The grammar has been changed; its hash is %s.\n", hash);
    return text_of("-%s", hash);
}

int main(int argc, const char **argv) {
    static const char rules_file[] = "parser_rules.inc";
    if (argc <= GRAMMAR_ARGUMENT) fail("usage: pegen STOCK_HASH TOKENS GRAMMAR [DIAGNOSES...]");
    Grammar grammar = grammar_read(argv[TOKENS_ARGUMENT], argv + GRAMMAR_ARGUMENT, (size_t)(argc - GRAMMAR_ARGUMENT));
    grammar_analyse(&grammar);
    Buffer out = {0};
    write_parser(&out, &grammar, rules_file);
    write_file(rules_file, &out);
    write_token_header(&out, &grammar);
    write_file("token_kinds.h", &out);
    write_token_source(&out, &grammar, grammar_suffix(&grammar, argv[STOCK_HASH_ARGUMENT]));
    write_file("tokens.c", &out);
    write_token_module(&out, &grammar);
    write_file("token.py", &out);
    write_keyword_module(&out, &grammar);
    write_file("keyword.py", &out);
    return 0;
}
