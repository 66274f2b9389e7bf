// libFuzzer's way into Imugi. It starts the interpreter once, and hands each input to the function of targets.py that
// IMUGI_FUZZ_TARGET names. A target catches what its parser may rightly raise, so anything else is a finding.
#include <stdio.h>
#include <stdlib.h>

#include "object/bytes.h"
#include "object/error.h"
#include "object/operations.h"
#include "object/str.h"
#include "runtime/display.h"
#include "runtime/import.h"
#include "runtime/lifecycle.h"
#include "runtime/system.h"

static Value target;

static Value find_target(Thread *t, const char *name) {
    return import_attribute(t, "targets", TRY(str_intern_c(t, name)));
}

static Value feed(Thread *t, const uint8_t *data, size_t size) {
    OWNED Value input = TRY(bytes_from(t, data, size));
    TRY_DISCARD(CALL(t, target, input));
    return VALUE_NONE;
}

static void abort_on_error(Thread *t, Value outcome) {
    if (!is_error(outcome) && !error_is_pending(t)) return;
    report_unraisable(t, "by a fuzz target", VALUE_EMPTY);
    abort();
}

static Status start(char *program) {
    static Configuration settings;
    char *arguments[] = {program, "-S", "-u", "-Wignore"};
    TRY_STATUS(options_parse(&settings, COUNT_OF(arguments), arguments));
    TRY_STATUS(configuration_complete(&settings));
    return runtime_initialize(&settings);
}

int LLVMFuzzerInitialize(const int *count, char ***arguments) {
    const char *name = getenv("IMUGI_FUZZ_TARGET");
    Status status = name ? start((*arguments)[0]) : STATUS_FAILURE("IMUGI_FUZZ_TARGET is not set");
    if (status.kind != STATUS_OK) {
        fprintf(stderr, "fuzzer: %s\n", status.message);
        exit(EXIT_FAILURE);
    }
    target = find_target(current_thread, name);
    abort_on_error(current_thread, target);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    abort_on_error(current_thread, feed(current_thread, data, size));
    return 0;
}
