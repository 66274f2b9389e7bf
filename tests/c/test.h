// Tests of the layers that Python code cannot reach. `TEST(the_claim) { CHECK(...); }` is all that a test needs.
#pragma once
#include <stdbool.h>

typedef struct Test {
    const char *name;
    void (*run)(void);
    struct Test *next;
} Test;

void test_register(Test *test);
// Fails the running test, which goes on, unless `holds`.
void test_check(bool holds, const char *condition, const char *file, int line);

#define TEST(name)                                                   \
    static void test_##name(void);                                   \
    __attribute__((constructor)) static void register_##name(void) { \
        static Test test = {#name, test_##name};                     \
        test_register(&test);                                        \
    }                                                                \
    static void test_##name(void)

#define CHECK(condition) test_check(condition, #condition, __FILE__, __LINE__)
