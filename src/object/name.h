// Names known when Imugi is built. NAME(__init__) is that interned, immortal str, at no cost at run time.
// The build finds every use and defines the strings in name.c.
#pragma once
#include "object/value.h"

struct StaticName;

#define NAME(identifier)                            \
    ({                                              \
        extern struct StaticName name_##identifier; \
        value_of(&name_##identifier);               \
    })

// Hashes the names and enters them in the table of interned strings. False if memory ran out.
bool names_initialize(void);
