// A C program that runs Python. From the project's folder:
//
//     make libimugi
//     cc examples/embedding/host.c -Ibuild/include -Lbuild -limugi -Wl,-rpath,"$PWD/build" -o host
//     ./host
#include <imugi.h>
#include <stdio.h>
#include <stdlib.h>

static void show(const char *step, ImugiStatus status) {
    switch (status.kind) {
        case IMUGI_OK: printf("%s: ok\n", step); break;
        case IMUGI_ERROR: printf("%s: error: %s\n", step, status.message); break;
        case IMUGI_EXIT: printf("%s: asked to exit with %d\n", step, status.exit_code); break;
    }
    fflush(stdout);
}

int main(void) {
    char *arguments[] = {"host", "-I"};  // Isolated from the user's environment.
    ImugiStatus status = imugi_initialize(&(ImugiConfiguration){.argument_count = 2, .arguments = arguments});
    show("initialise", status);
    if (status.kind != IMUGI_OK) return EXIT_FAILURE;

    show("define", imugi_run_string("import json\nsquares = [n * n for n in range(5)]"));
    show("use", imugi_run_string("print(json.dumps(squares))"));
    show("fail", imugi_run_string("squares[9]"));
    show("leave", imugi_run_string("raise SystemExit(3)"));
    show("finalise", imugi_finalize());
    return EXIT_SUCCESS;
}
