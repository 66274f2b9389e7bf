add_generator(astgen
    OUTPUTS ast.h ast_tables.c ast_actions.h
    ARGUMENTS "${CMAKE_SOURCE_DIR}/grammar/ast.schema"
    DEPENDS grammar/ast.schema)
target_sources(astgen PRIVATE tools/notation/scanner.c tools/notation/support.c)
