// The `binascii` module: binary data as ASCII text, and checksums. Each function is declared in module.c's table.
#pragma once
#include "object/ascii.h"
#include "object/buffer_view.h"

extern Type *binascii_error_type;

// Like buffer_view_acquire, but an ASCII str will do too.
Value binascii_acquire_text(Thread *t, Value text, BufferView *view);
// Cuts what bytes_new made down to end at `end`, and moves it out of the variable.
Value binascii_finish(Thread *t, Value *bytes, const void *end);

NativeFunction base64_decode, base64_encode, uu_decode, uu_encode;
NativeFunction quoted_printable_decode, quoted_printable_encode;
