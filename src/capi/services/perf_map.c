// The file in which Linux perf looks for the names of machine code that a process has made. The JIT appends to it too.
// Any thread may call these, with or without the global lock.
#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#include "capi/services/services.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int descriptor = -1;

static int open_map(void) {
    char path[sizeof "/tmp/perf-2147483647.map"];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", (int)getpid());
    if (descriptor < 0) {
        descriptor = open(path, O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, S_IRUSR | S_IWUSR);
    }
    return descriptor < 0 ? -1 : 0;
}

API int PyUnstable_PerfMapState_Init(void) {
    pthread_mutex_lock(&lock);
    int status = open_map();
    pthread_mutex_unlock(&lock);
    return status;
}

API int PyUnstable_WritePerfMapEntry(const void *address, unsigned size, const char *name) {
    pthread_mutex_lock(&lock);
    bool is_written = open_map() == 0 && dprintf(descriptor, "%lx %x %s\n", (uintptr_t)address, size, name) > 0;
    pthread_mutex_unlock(&lock);
    return is_written ? 0 : -1;
}

API void PyUnstable_PerfMapState_Fini(void) {
    pthread_mutex_lock(&lock);
    if (descriptor >= 0) close(descriptor);
    descriptor = -1;
    pthread_mutex_unlock(&lock);
}
