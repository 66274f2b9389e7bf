// Imugi inside another program. Build it with `make libimugi`; examples/embedding/host.c shows its use.
//
// A process can start Imugi once. Every call must come from the thread that did so, and between calls Python's own
// threads run on. No function exits the process: each returns a status.
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

#define IMUGI_API __attribute__((visibility("default")))

typedef enum {
    IMUGI_OK,
    IMUGI_ERROR,  // `function` failed, as `message` says. If Python code raised, its traceback has been shown.
    IMUGI_EXIT,   // The program asked to exit with `exit_code`, or an option such as --version has been answered.
} ImugiStatusKind;

typedef struct {
    ImugiStatusKind kind;
    const char *function, *message;  // Both last as long as the process.
    int exit_code;
} ImugiStatus;

// All zeros is a valid configuration. What it points to must last until imugi_finalize has returned.
typedef struct {
    // A command line as `imugi` takes it, starting with the program's name: {"host", "-I", "-X", "utf8"}.
    int argument_count;
    char **arguments;
    // The folder that holds lib/python3.12; by default, the one that holds libimugi.
    const char *home;
} ImugiConfiguration;

IMUGI_API ImugiStatus imugi_initialize(const ImugiConfiguration *configuration);
// These two run Python source in `__main__`, whose variables last from one call to the next.
IMUGI_API ImugiStatus imugi_run_string(const char *source);
IMUGI_API ImugiStatus imugi_run_file(const char *path);
// Waits for Python's threads, runs its exit functions and flushes its streams.
IMUGI_API ImugiStatus imugi_finalize(void);

// The whole `imugi` command, in place of all the above. Returns its exit status.
IMUGI_API int imugi_main(int count, char **arguments);

#ifdef __cplusplus
}
#endif
