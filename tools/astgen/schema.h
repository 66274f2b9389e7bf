// The AST schema in memory. A record is held as a type with one variant of the same name.
#pragma once
#include "../notation/support.h"

typedef struct Type Type;

typedef struct Field {
    const char *name;
    const char *type_name;
    const Type *type;  // NULL for identifier, string, constant and int.
    bool is_optional;
    bool is_list;
    Place place;
} Field;

typedef struct Variant {
    const char *name;        // BinOp
    const char *snake_name;  // bin_op
    VECTOR(Field) fields;
} Variant;

struct Type {
    const char *name;
    const char *c_name;
    bool is_record;
    bool is_enum;
    bool is_located;
    bool needs_end;
    VECTOR(Variant) variants;
};

typedef VECTOR(Type) Schema;

Schema schema_read(const char *path);
