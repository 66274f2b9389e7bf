// Source text: from the bytes of a file to what the tokenizer reads, and back to lines for messages.
#pragma once
#include "base/buffer.h"
#include "syntax/parse.h"

// Fills the empty `text` with the source as UTF-8, with no BOM and with every line ending a newline.
Value source_decode(Thread *t, Buffer *text, const char *source, size_t size, const ParseOptions *options);
// Appends, turning CRLF and CR into newlines, and if asked ending the last line with one.
void source_append_lines(Buffer *text, const char *lines, size_t size, bool ends_last_line);
// Puts a NUL after the text, as the tokenizer needs. Raises if it ran out of memory or is too long.
Value source_finish_text(Thread *t, Buffer *text);

// The start of a line of the NUL-terminated text, counting from 1; or its end, if it is shorter.
const char *source_find_line(const char *text, int number);
// A line as a str, however malformed.
Value source_line_text(Thread *t, const char *line, size_t size);
// A line of a file, with its newline; None if that cannot be had.
Value source_read_line(Thread *t, Value filename, int number);
