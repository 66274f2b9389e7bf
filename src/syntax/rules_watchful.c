// The same generated rules as in rules_fast.c, able to diagnose a failed parse and to show their work.
#define WATCHFUL true
#include <stdio.h>

#include "syntax/rule_support.h"

// One line, indented by depth: `> sum[4-4]: sum '+' product`. The numbers are those of the first token
// of the match and of the next one to be taken.
static NOINLINE void parser_trace(Parser *p, char sign, const Token *start, const char *rule, const char *alternative) {
    const char *outcome = sign == '+' ? " succeeded!" : " failed!";
    int depth = sign == '>' ? ++p->trace_depth : p->trace_depth--;
    fprintf(stderr, "%*s%c %s[%u-%u]: %s%s\n", depth, "", sign, rule, start->number, p->at->number, alternative,
            sign == '>' ? "" : outcome);
}

#include "parser_rules.inc"

AstMod *parser_run_watchful(Parser *p) { return RUN_START_RULE(); }
