// Reads grammar/ast.schema, whose opening comment gives the notation.
#include "schema.h"

#include <ctype.h>

#include "../notation/scanner.h"

// BinOp gives bin_op. A lone capital is no word of its own: LShift gives lshift, and LtE lte.
static const char *snake_case(const char *name) {
    SCOPED_BUFFER Buffer snake = {0};
    for (const char *c = name; *c; c++) {
        if (c > name && islower(c[-1]) && isupper(c[0]) && islower(c[1])) {
            buffer_append_byte(&snake, '_');
        }
        buffer_append_byte(&snake, (uint8_t)tolower(*c));
    }
    return text_of("%s", buffer_text(&snake));
}

static Field read_field(Scanner *scanner) {
    Field field = {.name = scanner_expect_word(scanner, "a field's name").text};
    scanner_expect(scanner, ":");
    Piece type = scanner_expect_word(scanner, "a type");
    field.type_name = type.text;
    field.place = type.place;
    field.is_optional = scanner_skip(scanner, "?");
    field.is_list = !field.is_optional && scanner_skip(scanner, "*");
    return field;
}

static Variant read_variant(Scanner *scanner, const char *name) {
    Variant variant = {.name = name, .snake_name = snake_case(name)};
    if (scanner_skip(scanner, "(")) {
        do {
            PUSH(&variant.fields, read_field(scanner));
        } while (scanner_skip(scanner, ","));
        scanner_expect(scanner, ")");
    }
    return variant;
}

static Type read_type(Scanner *scanner) {
    Type type = {.is_record = scanner_skip(scanner, "record"), .is_enum = true};
    if (!type.is_record && !scanner_skip(scanner, "choice")) {
        scanner_fail_expecting(scanner, "'choice' or 'record'");
    }
    type.name = scanner_expect_word(scanner, "a type's name").text;
    type.c_name = scanner_expect_word(scanner, "the type's name in C").text;
    type.needs_end = scanner_skip(scanner, "fully_located");
    type.is_located = type.needs_end || scanner_skip(scanner, "located");
    do {
        const char *name = type.is_record ? type.name : scanner_expect_word(scanner, "a variant").text;
        PUSH(&type.variants, read_variant(scanner, name));
        if (vector_last(&type.variants).fields.count > 0) type.is_enum = false;
    } while (!type.is_record && !scanner_at_boundary(scanner));
    return type;
}

static void resolve_field(const Schema *schema, Field *field) {
    static const char *const primitives[] = {"identifier", "string", "constant", "int"};
    for (size_t i = 0; i < COUNT_OF(primitives); i++) {
        if (same(field->type_name, primitives[i])) return;
    }
    VECTOR_EACH(type, schema) {
        if (same(field->type_name, type->name)) field->type = type;
    }
    if (!field->type) fail_at(field->place, "there is no type named '%s'", field->type_name);
}

Schema schema_read(const char *path) {
    Schema schema = {0};
    for (Scanner scanner = scanner_open(path); scanner.next.kind != PIECE_END;) {
        PUSH(&schema, read_type(&scanner));
    }
    VECTOR_EACH(type, &schema) {
        VECTOR_EACH(variant, &type->variants) { VECTOR_EACH(field, &variant->fields) resolve_field(&schema, field); }
    }
    return schema;
}
