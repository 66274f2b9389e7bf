// Importing an extension: opening its library, and running the function that it exports for the module's name.
#include <dlfcn.h>
#include <elf.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "capi/modules.h"
#include "object/ascii.h"
#include "object/attribute.h"
#include "object/bytes.h"
#include "object/codec.h"
#include "object/dict.h"
#include "object/exception.h"
#include "object/module.h"
#include "object/name.h"
#include "object/str.h"
#include "object/tuple.h"
#include "object/upcalls.h"
#include "runtime/import.h"
#include "runtime/version.h"

typedef PyObject *Initializer(void);

// Consumes `message`.
static Value raise_cannot_load(Thread *t, Value message, Value name, Value path) {
    OWNED Value held = TRY(message);
    return raise_import_error(t, &import_error_type, held, name, path, VALUE_EMPTY);
}

// The system's loader maps a library without asking whether it is all there, and dies of touching what is not.
static bool is_cut_short(const char *path) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) return false;
    struct stat status;
    Elf64_Ehdr header;
    bool is_library = fstat(file, &status) == 0 && pread(file, &header, sizeof header, 0) == sizeof header &&
                      memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 && header.e_ident[EI_CLASS] == ELFCLASS64;
    bool is_short = false;
    for (size_t i = 0; is_library && i < header.e_phnum && !is_short; i++) {
        Elf64_Phdr segment;
        is_short =
            pread(file, &segment, sizeof segment, (off_t)(header.e_phoff + i * sizeof segment)) != sizeof segment ||
            (segment.p_type == PT_LOAD && segment.p_offset + segment.p_filesz > (uint64_t)status.st_size);
    }
    close(file);
    return is_short;
}

// Such a library may need no symbol that is missing here, and yet read fields where 3.12 has others.
static bool is_named_for_another_version(const char *path) {
    const char *tag = strstr(basename(path), ".cpython-");
    if (!tag) return false;
    const char *version = tag + strlen(".cpython-");
    return ascii_is_digit(*version) && strncmp(version, LANGUAGE_TAG, strlen(LANGUAGE_TAG)) != 0;
}

// A name that is not ASCII is spelled in Punycode.
static Value initializer_name(Thread *t, Value name) {
    OWNED Value dot = TRY(str_from_c(t, "."));
    OWNED Value parts = TRY(CALL_METHOD(t, name, NAME(rpartition), dot));
    Value last = tuple_items(parts)[2];
    if (str_is_ascii(last)) return str_format(t, "PyInit_%U", last);
    OWNED Value encoded = TRY(CALL_METHOD(t, last, NAME(encode), NAME(punycode)));
    OWNED Value symbol = TRY(str_format(t, "PyInitU_%s", bytes_data(encoded)));
    return str_replace(t, symbol, str_from_char(t, '-'), str_from_char(t, '_'), -1);
}

static Value find_initializer(Thread *t, Value name, Value path, int flags, Initializer **initializer) {
    OWNED Value symbol = TRY(initializer_name(t, name));
    // Without a slash, the loader would search the system's folders.
    bool is_bare = str_find_char(path, '/', 0, str_length(path)) < 0;
    OWNED Value located = TRY(str_format(t, "%s%U", is_bare ? "./" : "", path));
    OWNED Value file = TRY(file_system_encode(t, located));
    if (is_named_for_another_version(bytes_data(file))) {
        Value message = str_format(t, "%U: built for another version of Python than " LANGUAGE_VERSION, path);
        return raise_cannot_load(t, message, name, path);
    }
    if (is_cut_short(bytes_data(file))) {
        return raise_cannot_load(t, str_format(t, "%U: file too short", path), name, path);
    }
    void *library = dlopen(bytes_data(file), flags);
    if (!library) return raise_cannot_load(t, file_system_decode_c(t, dlerror()), name, path);
    *initializer = (Initializer *)dlsym(library, str_data(symbol));
    if (*initializer) return VALUE_NONE;
    return raise_cannot_load(t, str_format(t, "dynamic module does not define module export function (%U)", symbol),
                             name, path);
}

static Value run_initializer(Thread *t, Initializer *initializer, Value name) {
    const char *outer_name = name_being_loaded;
    name_being_loaded = str_utf8(t, name, NULL);
    PyObject *result = name_being_loaded ? initializer() : NULL;
    name_being_loaded = outer_name;
    if (!result && error_is_pending(t)) return VALUE_ERROR;
    if (!result) {
        return raise_error(t, &system_error_type, "initialization of %U failed without raising an exception", name);
    }
    if (error_is_pending(t)) {
        return raise_error_from_pending(t, &system_error_type, "initialization of %U raised unreported exception",
                                        name);
    }
    if (!result->type) {
        return raise_error(t, &system_error_type, "init function of %U returned uninitialized object", name);
    }
    return value_of(result);
}

// An extension with one phase and no state of its own keeps that in C's variables, so it must be run only once.
// Importing it again gives a new module with what the first held.
static Value first_contents;  // A dict from (path, name) to a dict.

static Value finish_single_phase(Thread *t, Value module, Value name, Value path, Value key) {
    PyModuleDef *definition = module_definition(module);
    if (!definition) {
        return raise_error(t, &system_error_type, "initialization of %U did not return an extension module", name);
    }
    if (!host_module_find(name)) TRY(dict_set(t, module_dict(module), NAME(__file__), path));
    if (!definition->m_slots) TRY(module_register(t, definition, module));
    TRY(item_set(t, sys_find(NAME(modules)), name, module));
    if (definition->m_size != -1) return VALUE_NONE;
    OWNED Value contents = TRY(dict_copy(t, module_dict(module)));
    return dict_set(t, first_contents, key, contents);
}

// greenlet's binary switches stacks by forging CPython's frames, so our own module serves under its name.
static Value stand_in_for_greenlet(Thread *t, Value name) {
    OWNED Value ours = TRY(import_module(t, "_greenlet"));
    OWNED Value module = TRY(module_new(t, name));
    TRY(dict_merge(t, module_dict(module), module_dict(ours), MERGE_KEEP));
    return take(&module);
}

Value extension_create(Thread *t, Value spec, int open_flags) {
    OWNED Value name = TRY(attribute_get(t, spec, NAME(name)));
    OWNED Value path = TRY(attribute_get(t, spec, NAME(origin)));
    if (!is_str(name)) return raise_error(t, &type_error_type, "module name must be a string, not %T", name);
    if (!is_str(path)) return raise_error(t, &type_error_type, "module origin must be a string, not %T", path);
    if (!str_to_c(t, name)) return VALUE_ERROR;
    if (str_equals_ascii(name, "greenlet._greenlet")) return stand_in_for_greenlet(t, name);
    TRY(boundary_open(t));
    if (is_empty(first_contents)) first_contents = TRY(dict_new(t));
    OWNED Value key = TRY(TUPLE(t, path, name));
    OWNED Value contents = retain(TRY(dict_find(t, first_contents, key)));
    if (!is_empty(contents)) {
        OWNED Value module = TRY(import_add_module(t, name));
        TRY(dict_merge(t, module_dict(module), contents, MERGE_OVERRIDE));
        return take(&module);
    }
    TRY(AUDIT(t, "import", name, path, VALUE_NONE, VALUE_NONE, VALUE_NONE));
    Initializer *initializer = (Initializer *)host_module_find(name);
    if (!initializer) TRY(find_initializer(t, name, path, open_flags, &initializer));
    OWNED Value result = TRY(run_initializer(t, initializer, name));
    if (has_type(result, &module_definition_type)) return module_from_definition(t, AS(PyModuleDef, result), spec);
    TRY(finish_single_phase(t, result, name, path, key));
    return take(&result);
}

Value extension_execute(Thread *t, Value module) {
    PyModuleDef *definition = module_definition(module);
    // Reloading changes nothing.
    return definition && !module_has_state(module) ? module_execute(t, module, definition) : VALUE_NONE;
}
