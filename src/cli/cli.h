// The whole `imugi` command, as a function.
#pragma once

// Builds a configuration, initialises, runs the program and shuts down. Returns the exit status.
int imugi_main(int count, char **arguments);
