// This folder holds the ways into Imugi: the `imugi` command (cli.c), with its options and its prompt, and the
// functions of imugi.h for a program that embeds it (embedding.c). Both run Python through run.h.
#include "cli/imugi.h"

int main(int count, char **arguments) { return imugi_main(count, arguments); }
