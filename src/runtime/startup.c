// Start-up, in three steps: the objects; `sys`, `builtins` and the import system; the streams, `__main__` and `site`.
#include <pthread.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "object/attribute.h"
#include "object/bytes.h"
#include "object/code.h"
#include "object/codec.h"
#include "object/collector/control.h"
#include "object/dict.h"
#include "object/error.h"
#include "object/hash.h"
#include "object/int.h"
#include "object/name.h"
#include "object/operations.h"
#include "object/str.h"
#include "object/type/lookup.h"
#include "runtime/display.h"
#include "runtime/import.h"
#include "runtime/lifecycle.h"
#include "runtime/milestones.h"
#include "runtime/signals.h"
#include "runtime/streams.h"
#include "runtime/system.h"
#include "runtime/threads.h"
#include "runtime/warnings.h"
#include "vm/eval.h"

// A larger stack would only make runaway recursion take longer to be refused.
enum { LARGEST_MAIN_STACK = 256 * 1024 * 1024 };

// For the process's first thread, the C library would read /proc. But the kernel puts the name of the executable at
// the very top of that thread's stack.
static size_t main_stack_remaining(void) {
    if (gettid() != getpid()) return thread_stack_remaining();
    struct rlimit limit = {0};
    getrlimit(RLIMIT_STACK, &limit);
    size_t used = getauxval(AT_EXECFN) - (uintptr_t)__builtin_frame_address(0);
    return MIN(limit.rlim_cur, LARGEST_MAIN_STACK) - used;
}

static Value create_namespaces(Thread *t) {
    loaded_modules = TRY(dict_new(t));
    sys_dict = TRY(dict_new(t));
    builtins_dict = TRY(dict_new(t));
    return warnings_initialize(t);
}

// Start-up writes to nearly every page of these tables, and a page that is read first would fault twice.
static void claim_pages(void *start, size_t size) {
    uintptr_t page = (uintptr_t)getpagesize(), first = (uintptr_t)start / page * page;
    madvise((void *)first, (uintptr_t)start + size - first, MADV_POPULATE_WRITE);
}

// The types that start-up completes are linked before the others, so they and their tables lie nearly all together.
static void claim_static_types(void) {
    extern const TypeEntry first_entry[] __asm__("__start_imugi_types"), end_of_entries[] __asm__("__stop_imugi_types");
    char *lowest = (char *)&object_type;
    size_t size = 0;
    for (const TypeEntry *entry = first_entry; entry < end_of_entries; entry++) {
        if (entry->group != START_UP_GROUP) continue;
        lowest = MIN(lowest, (char *)entry->type);
        size += sizeof(Type) + sizeof(TypeTable);
    }
    claim_pages(lowest, size);
}

static void claim_caches(void) {
    claim_pages(load_resolutions, FIRST_CACHE_SIZE * sizeof(Resolution));
    claim_pages(store_resolutions, FIRST_CACHE_SIZE * sizeof(Resolution));
    claim_pages(lookup_cache, FIRST_CACHE_SIZE * sizeof(LookupEntry));
}

// It also takes this much from malloc, and pages cost half as much by the batch. A block beyond them is kept, or malloc
// would hand them straight back to the system.
static void claim_malloc_pages(void) {
    enum { BLOCK_COUNT = 5, BLOCK_SIZE = 112 << 10 };  // A much larger block would get a mapping of its own.
    UNUSED static void *volatile kept;
    void *blocks[BLOCK_COUNT];
    for (int i = 0; i < BLOCK_COUNT; i++) blocks[i] = malloc(BLOCK_SIZE);
    kept = malloc((size_t)getpagesize());
    for (int i = 0; i < BLOCK_COUNT; i++) {
        if (blocks[i]) claim_pages(blocks[i], BLOCK_SIZE);
        free(blocks[i]);
    }
}

Status runtime_initialize_objects(const Configuration *settings) {
    claim_static_types();
    claim_caches();
    configuration = *settings;
    jit_configure(settings->jit_mode, settings->names_compiled_code);
    types_initialize();
    if (settings->has_hash_seed) {
        hash_use_seed(settings->hash_seed);
    } else if (!hash_use_random_key()) {
        return STATUS_FAILURE("failed to get random numbers to initialize Python");
    }
    code_drops_columns = settings->no_debug_ranges;
    bytes_warn_of_confusion = settings->bytes_warning;
    if (settings->int_max_str_digits >= 0) int_max_str_digits = settings->int_max_str_digits;

    main_thread = current_thread = thread_new();
    // The frames come first, since most of their room is never touched.
    if (!main_thread || !frames_initialize(main_thread)) return STATUS_FAILURE("out of memory");
    claim_malloc_pages();
    if (!names_initialize()) return STATUS_FAILURE("out of memory");
    thread_bind(main_thread, main_stack_remaining());
    return is_error(create_namespaces(main_thread)) ? STATUS_FAILURE("out of memory") : STATUS_SUCCESS;
}

static Value create_core_module(Thread *t, Value name, Value *dict) {
    OWNED Value module = TRY(native_module_create(t, native_module_find(name)));
    replace(dict, retain(module_dict(module)));
    TRY(dict_set(t, loaded_modules, name, module));
    return native_module_populate(t, module);
}

static Value start_importing(Thread *t) {
    TRY(create_core_module(t, NAME(sys), &sys_dict));
    TRY(create_core_module(t, NAME(builtins), &builtins_dict));
    TRY(streams_open_early(t));
    return import_initialize(t);
}

// Until now file names were read as UTF-8, since another encoding's codec must itself be imported.
static Value settle_file_system_codec(Thread *t) {
    OWNED Value codec = TRY(codec_lookup(t, configuration.filesystem_encoding));
    OWNED Value name = TRY(attribute_get(t, codec, NAME(name)));
    const char *encoding = str_to_c(t, TRY(str_intern(t, name)));
    if (!encoding) return VALUE_ERROR;
    if (strcmp(encoding, "utf-8") == 0) return VALUE_NONE;
    file_system_codec.encoding = encoding;
    return sys_publish_texts(t);
}

static Value start_signals(Thread *t) {
    // Writing then fails with an error that Python code can catch.
    signal_install(SIGPIPE, SIG_IGN);
    signal_install(SIGXFSZ, SIG_IGN);
    TRY_DISCARD(import_module(t, "_signal"));
    if (!configuration.fault_handler) return VALUE_NONE;
    OWNED Value module = TRY(import_module(t, "faulthandler"));
    TRY_DISCARD(CALL_METHOD(t, module, NAME(enable), small_int(2)));
    return VALUE_NONE;
}

static Value start_tracing_memory(Thread *t) {
    if (configuration.traced_frame_count == 0) return VALUE_NONE;
    OWNED Value module = TRY(import_module(t, "_tracemalloc"));
    return CALL_METHOD(t, module, NAME(start), small_int(configuration.traced_frame_count));
}

static Value create_main_module(Thread *t) {
    OWNED Value module = TRY(import_add_module(t, NAME(__main__)));
    TRY(module_add(t, module, "__annotations__", dict_new(t)));
    TRY(module_add(t, module, "__builtins__", import_module(t, "builtins")));
    return module_add(t, module, "__loader__", import_attribute(t, "_frozen_importlib", NAME(BuiltinImporter)));
}

static Value import_startup_modules(Thread *t) {
    if (configuration.warning_options.count > 0) TRY_DISCARD(import_module(t, "warnings"));
    if (!configuration.no_site) TRY_DISCARD(import_module(t, "site"));
    return VALUE_NONE;
}

// An exception that is pending when a step fails stays so, for the caller to show.
Status runtime_initialize(const Configuration *settings) {
    TRY_STATUS(runtime_initialize_objects(settings));
    MILESTONE("prepare the built-in types and the main thread");
    Thread *t = main_thread;
    if (is_error(start_importing(t))) return STATUS_FAILURE("failed to initialize importlib");
    MILESTONE("make sys and builtins, and start importlib");
    if (is_error(settle_file_system_codec(t))) {
        return STATUS_FAILURE("failed to get the Python codec of the filesystem encoding");
    }
    codec_checks_names = settings->dev_mode;
    MILESTONE("find the codec for file names");
    if (is_error(start_signals(t))) return STATUS_FAILURE("can't initialize signals");
    MILESTONE("install the signal handlers");
    if (is_error(start_tracing_memory(t))) return STATUS_FAILURE("can't start tracemalloc");
    if (is_error(streams_open(t))) return STATUS_FAILURE("can't initialize sys standard streams");
    MILESTONE("open stdin, stdout and stderr");
    if (is_error(create_main_module(t))) return STATUS_FAILURE("can't create __main__ module");
    if (is_error(shutdown_remember_builtins(t))) return STATUS_FAILURE("out of memory");
    MILESTONE("make __main__");
    if (is_error(import_startup_modules(t))) return STATUS_FAILURE("Failed to import the site module");
    frozen_modules_release_pages();
    MILESTONE("import site, unless -S says not to");
#ifdef IMUGI_DEBUG
    if (configuration_variable(settings, "IMUGI_EAGER_COLLECTOR")) collector_become_eager();
#endif
    return STATUS_SUCCESS;
}
