// The generated rules as they normally run: with no diagnoses and no tracing.
#define WATCHFUL false
#include "syntax/rule_support.h"

// After the macros that it uses.
#include "parser_rules.inc"

AstMod *parser_run_fast(Parser *p) { return RUN_START_RULE(); }
