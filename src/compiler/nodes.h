// Small questions about nodes, which several stages ask.
#pragma once
#include "ast.h"
#include "object/type.h"

static inline BinaryOp binary_op_of(AstOperator op) {
    switch (op) {
        case AST_ADD: return OP_ADD;
        case AST_SUB: return OP_SUBTRACT;
        case AST_MULT: return OP_MULTIPLY;
        case AST_MAT_MULT: return OP_MATRIX_MULTIPLY;
        case AST_DIV: return OP_TRUE_DIVIDE;
        case AST_MOD: return OP_REMAINDER;
        case AST_POW: return OP_POWER;
        case AST_LSHIFT: return OP_LEFT_SHIFT;
        case AST_RSHIFT: return OP_RIGHT_SHIFT;
        case AST_BIT_OR: return OP_OR;
        case AST_BIT_XOR: return OP_XOR;
        case AST_BIT_AND: return OP_AND;
        case AST_FLOOR_DIV: return OP_FLOOR_DIVIDE;
    }
    UNREACHABLE();
}

static inline bool has_starred(const AstExprList *items) {
    AST_EACH(item, items) {
        if (item->kind == AST_STARRED) return true;
    }
    return false;
}

// Whether the `count` items are all constants.
static inline bool are_constants(AstExpr *const *items, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (items[i]->kind != AST_CONSTANT) return false;
    }
    return true;
}
