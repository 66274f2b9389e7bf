// Names known when Imugi is built. NAME(__init__) is that interned, immortal str, at no cost at run time.
// The build finds every use and defines the strings in name.c.
#pragma once
#include "object/str.h"

struct StaticName {
    Str str;
    char data[];
};

// A name of one letter is the str that every such character already has.
#define NAME(identifier)                                                                                        \
    ({                                                                                                          \
        extern struct StaticName name_##identifier;                                                             \
        sizeof(#identifier) == 2 ? value_of(&character_strs[(int)*#identifier]) : value_of(&name_##identifier); \
    })

// Hashes the names and enters them in the table of interned strings. False if memory ran out.
bool names_initialize(void);
