// The _opcode module, through which `dis` asks how an instruction changes the stack.
#include "object/opcode.h"

#include "object/error.h"
#include "object/int.h"
#include "object/module.h"

// The instructions that `opcode` lists although no code object holds them. Some count only if the jump is taken.
enum { FIRST_INSTRUMENTED = 237, LAST_INSTRUMENTED = 254, FIRST_PSEUDO = 256 };
static const struct {
    int8_t effect, jump_effect;
} pseudo_instructions[] = {
    {0, 1},    // SETUP_FINALLY
    {0, 2},    // SETUP_CLEANUP
    {0, 1},    // SETUP_WITH
    {0, 0},    // POP_BLOCK
    {0, 0},    // JUMP
    {0, 0},    // JUMP_NO_INTERRUPT
    {1, 1},    // LOAD_METHOD
    {-1, -1},  // LOAD_SUPER_METHOD
    {-1, -1},  // LOAD_ZERO_SUPER_METHOD
    {-1, -1},  // LOAD_ZERO_SUPER_ATTR
    {-1, -1},  // STORE_FAST_MAYBE_NULL
};

static bool takes_argument(int opcode) {
    enum { LAST_PSEUDO_WITHOUT_ARGUMENT = FIRST_PSEUDO + 3 };
    if (opcode < FIRST_PSEUDO) return opcode >= BYTECODE_FIRST_WITH_ARGUMENT;
    return opcode > LAST_PSEUDO_WITHOUT_ARGUMENT && opcode < FIRST_PSEUDO + (int)COUNT_OF(pseudo_instructions);
}

static Value opcode_stack_effect(Thread *t, Value module, const Arg *args) {
    enum { LARGEST_ARGUMENT = INT32_MAX / 2 };
    int opcode = args[0].integer, argument = 0;
    Value given = args[1].value, jump = args[2].value;
    if (takes_argument(opcode) == is_none(given)) {
        return raise_error(t, &value_error_type,
                           is_none(given) ? "stack_effect: opcode requires oparg but oparg was not specified"
                                          : "stack_effect: opcode does not permit oparg but oparg was specified");
    }
    if (!is_none(given)) TRY(int_to_int(t, given, &argument));
    if (!is_none(jump) && !is_bool(jump)) {
        return raise_error(t, &value_error_type, "stack_effect: jump must be False, True or None");
    }
    if (opcode >= FIRST_PSEUDO && opcode < FIRST_PSEUDO + (int)COUNT_OF(pseudo_instructions)) {
        __auto_type pseudo = pseudo_instructions[opcode - FIRST_PSEUDO];
        return small_int(is_false(jump) ? pseudo.effect : pseudo.jump_effect);
    }
    if (opcode >= FIRST_INSTRUMENTED && opcode <= LAST_INSTRUMENTED) return small_int(0);
    bool is_known = opcode >= 0 && opcode < BYTECODE_COUNT && bytecode_info[opcode].name;
    if (!is_known || argument > LARGEST_ARGUMENT || argument < -LARGEST_ARGUMENT) {
        return raise_error(t, &value_error_type, "invalid opcode or oparg");
    }
    return small_int(bytecode_stack_effect(opcode, argument));
}

static Value opcode_specialization_stats(Thread *t, Value module, const Arg *args) { return VALUE_NONE; }

static const Method opcode_functions[] = {
    {"stack_effect(opcode: int, oparg=None, /, *, jump=None)", opcode_stack_effect,
     "Return by how much the instruction changes the depth of the stack."},
    {"get_specialization_stats()", opcode_specialization_stats, "Return None: no such statistics are kept."},
    {0},
};

NATIVE_MODULE(_opcode, .doc = "Facts about bytecode instructions.", .functions = opcode_functions);
