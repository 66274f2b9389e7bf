#include "jit/graph/facts.h"

Span span_of_number(int64_t number) {
    uint64_t magnitude = number < 0 ? ~(uint64_t)number : (uint64_t)number;
    return (Span){magnitude ? MACHINE_BITS - __builtin_clzll(magnitude) : 0, number >= 0};
}

Facts facts_of_value(Value v) {
    if (is_empty(v)) return facts_of_kinds(MAY_BE_EMPTY);
    if (is_small_int(v)) return facts_of_int(span_of_number(small_int_value(v)));
    if (is_small_float(v)) return facts_of_kinds(MAY_BE_FLOAT);
    Type *type = type_of(v);
    unsigned kinds = is_immortal(as_object(v)) ? MAY_BE_STATIC : MAY_BE_OBJECT;
    bool keeps_type = !(type->flags & (TYPE_HEAP | TYPE_MODULE_SUBCLASS));
    return (Facts){is_bool(v) ? MAY_BE_BOOL : kinds, ANY_SMALL_INT, keeps_type ? type : NULL};
}

static Span span_join(Span a, Span b) { return (Span){MAX(a.bits, b.bits), a.is_natural && b.is_natural}; }

Facts facts_join(Facts a, Facts b) {
    Span span = a.kinds & MAY_BE_INT ? a.span : b.span;
    if (a.kinds & b.kinds & MAY_BE_INT) span = span_join(a.span, b.span);
    return (Facts){a.kinds | b.kinds, span, a.type == b.type ? a.type : NULL};
}

// Facts that contradict each other come after a guard that cannot pass, so either will do.
Facts facts_meet(Facts a, Facts b) {
    Span span = {MIN(a.span.bits, b.span.bits), a.span.is_natural || b.span.is_natural};
    return (Facts){a.kinds & b.kinds ? a.kinds & b.kinds : b.kinds, span, b.type ? b.type : a.type};
}

Type *facts_type(Facts facts) {
    if (facts.kinds == MAY_BE_INT) return &int_type;
    if (facts.kinds == MAY_BE_FLOAT) return &float_type;
    return facts.kinds == MAY_BE_BOOL ? &bool_type : facts.type;
}

static Span span_of(int bits, bool is_natural) { return (Span){(uint8_t)MIN(bits, UINT8_MAX), is_natural}; }

static Span span_of_masking(Span left, Span right) {
    if (left.is_natural && right.is_natural) return span_of(MIN(left.bits, right.bits), true);
    if (left.is_natural || right.is_natural) return left.is_natural ? left : right;
    return span_join(left, right);
}

Span span_of_result(BinaryOp op, Span left, Span right, int most_shifted) {
    Span either = span_join(left, right);
    switch (op) {
        case OP_ADD: return span_of(either.bits + 1, either.is_natural);
        case OP_SUBTRACT: return span_of(either.bits + !either.is_natural, false);
        case OP_MULTIPLY:
            return span_of(left.bits + right.bits + (!left.is_natural && !right.is_natural), either.is_natural);
        case OP_AND: return span_of_masking(left, right);
        case OP_OR:
        case OP_XOR: return either;
        case OP_LEFT_SHIFT: return span_of(left.bits + most_shifted, left.is_natural);
        case OP_REMAINDER: return span_of(right.bits, true);
        default: return left;
    }
}
