// The pickle format, protocols 0 to 5: a program for a stack machine, in opcodes of one byte.
#pragma once

enum { HIGHEST_PROTOCOL = 5, DEFAULT_PROTOCOL = 4 };

// The protocol that brought each feature.
enum {
    PROTOCOL_BINARY = 1,
    PROTOCOL_NEW_OBJECT = 2,  // Also short tuples, bools, binary big ints and the extension registry.
    PROTOCOL_BYTES = 3,       // And Python 3's names for things.
    PROTOCOL_FRAMES = 4,      // Also sets, qualified names and eight-byte sizes.
    PROTOCOL_BUFFERS = 5,
};

// A number in a name is the size in bytes of the argument, or of the length that comes before it. TEXT marks an
// argument that is a line of text.
enum {
    PICKLE_MARK = '(',
    PICKLE_STOP = '.',
    PICKLE_POP = '0',
    PICKLE_POP_TO_MARK = '1',
    PICKLE_DUPLICATE = '2',
    PICKLE_PROTOCOL = 0x80,
    PICKLE_FRAME = 0x95,

    PICKLE_NONE = 'N',
    PICKLE_TRUE = 0x88,
    PICKLE_FALSE = 0x89,
    PICKLE_INT_TEXT = 'I',
    PICKLE_INT_1 = 'K',
    PICKLE_INT_2 = 'M',
    PICKLE_INT_4 = 'J',
    PICKLE_BIG_INT_TEXT = 'L',
    PICKLE_BIG_INT_1 = 0x8A,
    PICKLE_BIG_INT_4 = 0x8B,
    PICKLE_FLOAT_TEXT = 'F',
    PICKLE_FLOAT = 'G',

    PICKLE_OLD_STRING_TEXT = 'S',  // Python 2's str.
    PICKLE_OLD_STRING_1 = 'U',
    PICKLE_OLD_STRING_4 = 'T',
    PICKLE_STR_TEXT = 'V',
    PICKLE_STR_1 = 0x8C,
    PICKLE_STR_4 = 'X',
    PICKLE_STR_8 = 0x8D,
    PICKLE_BYTES_1 = 'C',
    PICKLE_BYTES_4 = 'B',
    PICKLE_BYTES_8 = 0x8E,
    PICKLE_BYTEARRAY_8 = 0x96,
    PICKLE_NEXT_BUFFER = 0x97,
    PICKLE_READ_ONLY_BUFFER = 0x98,

    PICKLE_EMPTY_TUPLE = ')',
    PICKLE_TUPLE = 't',
    PICKLE_TUPLE_OF_ONE = 0x85,
    PICKLE_TUPLE_OF_TWO = 0x86,
    PICKLE_TUPLE_OF_THREE = 0x87,
    PICKLE_EMPTY_LIST = ']',
    PICKLE_LIST = 'l',
    PICKLE_APPEND = 'a',
    PICKLE_APPEND_MANY = 'e',
    PICKLE_EMPTY_DICT = '}',
    PICKLE_DICT = 'd',
    PICKLE_SET_ITEM = 's',
    PICKLE_SET_ITEMS = 'u',
    PICKLE_EMPTY_SET = 0x8F,
    PICKLE_ADD_ITEMS = 0x90,
    PICKLE_FROZENSET = 0x91,

    PICKLE_GET_TEXT = 'g',
    PICKLE_GET_1 = 'h',
    PICKLE_GET_4 = 'j',
    PICKLE_PUT_TEXT = 'p',
    PICKLE_PUT_1 = 'q',
    PICKLE_PUT_4 = 'r',
    PICKLE_PUT_NEXT = 0x94,

    PICKLE_GLOBAL_TEXT = 'c',
    PICKLE_GLOBAL = 0x93,
    PICKLE_EXTENSION_1 = 0x82,
    PICKLE_EXTENSION_2 = 0x83,
    PICKLE_EXTENSION_4 = 0x84,
    PICKLE_PERSISTENT_TEXT = 'P',
    PICKLE_PERSISTENT = 'Q',
    PICKLE_CALL = 'R',
    PICKLE_BUILD = 'b',
    PICKLE_INSTANCE_TEXT = 'i',
    PICKLE_INSTANCE = 'o',
    PICKLE_NEW_OBJECT = 0x81,
    PICKLE_NEW_OBJECT_WITH_KEYWORDS = 0x92,
};
