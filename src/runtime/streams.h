// Standard input, output and error.
#pragma once
#include <stdio.h>

#include "object/value.h"

// Gives sys.stderr a stand-in that needs no import, for what importing has to say before there are streams.
Value streams_open_early(Thread *t);
// Sets sys.stdin, sys.stdout and sys.stderr. One whose descriptor is closed becomes None.
Value streams_open(Thread *t);
// Flushes sys.stdout and sys.stderr at the end. False if either failed.
bool streams_flush(Thread *t);

// Shows `prompt` and reads a line from the terminal, as bytes with their newline; they are empty at the end of input.
typedef Value ConsoleReader(Thread *t, const char *prompt);
// The readline module stores its line editor here.
extern ConsoleReader *console_line_editor;
// An extension's function, such as a window's event loop, that is called without the global lock while a line is
// awaited; or NULL.
extern int (*console_input_hook)(void);
// The same for any two files; through an editor, if there is one and both are terminals.
Value console_read_line(Thread *t, FILE *input, FILE *output, const char *prompt);
