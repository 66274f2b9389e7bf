// Runs every registered test. Results go, in the form that tests/python/run.py reads, to the file that the argument
// names, or else to standard output.
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "test.h"

static Test *first_test;
static Test **next_link = &first_test;
static bool test_failed;

void test_register(Test *test) {
    *next_link = test;
    next_link = &test->next;
}

void test_check(bool holds, const char *condition, const char *file, int line) {
    if (holds) return;
    fprintf(stderr, "%s:%d: %s does not hold\n", file, line, condition);
    test_failed = true;
}

int main(int argc, char **argv) {
    FILE *report = argc > 1 ? fopen(argv[1], "a") : stdout;
    if (!report) err(EXIT_FAILURE, "%s", argv[1]);
    setlinebuf(report);  // So that a crash leaves the name of the test.

    bool any_failed = false;
    for (Test *test = first_test; test; test = test->next) {
        fprintf(report, "start %s\n", test->name);
        test_failed = false;
        test->run();
        fprintf(report, "%s %s\n", test_failed ? "fail" : "pass", test->name);
        any_failed |= test_failed;
    }
    // The runner counts failures from the report, and a bad status as one more.
    return any_failed && report == stdout ? EXIT_FAILURE : EXIT_SUCCESS;
}
