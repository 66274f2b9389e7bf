set(grammar_files grammar/stock-hash grammar/tokens grammar/python.gram grammar/errors.gram)
list(TRANSFORM grammar_files PREPEND "${CMAKE_SOURCE_DIR}/")
add_generator(pegen
    OUTPUTS parser_rules.inc token_kinds.h tokens.c
    MODULES keyword.py token.py
    ARGUMENTS ${grammar_files}
    DEPENDS ${grammar_files})
target_sources(pegen PRIVATE tools/notation/scanner.c tools/notation/support.c)
