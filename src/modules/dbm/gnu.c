// The module _gdbm: databases in GNU dbm's own single file.
#include "modules/dbm/database.h"
#include "modules/module_exception.h"
#include "modules/posix/path.h"
#include "modules/posix/system_call.h"
#include "object/bytes.h"
#include "object/module.h"
#include "object/operations.h"
#include "object/str.h"
#include "object/tuple.h"

static void close_handle(void *handle) { gdbm.gdbm_close(handle); }

static Flavor flavor = {
    .close = close_handle,
    .closed = "GDBM object has already been closed",
    .bad_key = "gdbm mappings have bytes or string indices only",
    .bad_value = "gdbm mappings have bytes or string elements only",
    .bad_member = "gdbm key must be bytes or str, not %T",
};

static Value gnu_firstkey(Thread *t, Value self, const Arg *args) { return database_next_key(t, self, VALUE_EMPTY); }
static Value gnu_nextkey(Thread *t, Value self, const Arg *args) { return database_next_key(t, self, args[0].value); }
static Value gnu_reorganize(Thread *t, Value self, const Arg *args) {
    return database_run_slowly(t, self, gdbm.gdbm_reorganize);
}
static Value gnu_sync(Thread *t, Value self, const Arg *args) { return database_run_slowly(t, self, gdbm.gdbm_sync); }

static const Method gnu_methods[] = {
    DATABASE_METHODS,
    {"setdefault($self, key, default=None, /)", database_setdefault,
     "Return the key's value, first storing the default if it has none."},
    {"firstkey($self, /)", gnu_firstkey, "Return the first key in the file's own order, or None."},
    {"nextkey($self, key, /)", gnu_nextkey, "Return the key after this one, or None."},
    {"reorganize($self, /)", gnu_reorganize, "Rewrite the file without the space that deletions left."},
    {"sync($self, /)", gnu_sync, "Write all changes to the disk."},
    {0},
};

static TypeTable gnu_table = {DATABASE_OPERATIONS, .methods = gnu_methods};
STATIC_TYPE(gnu_database_type, .name = "_gdbm.gdbm", .basic_size = sizeof(Database), .flags = TYPE_NOT_INSTANTIABLE,
            .doc = "An open database: a mapping from bytes to bytes.", .table = &gnu_table);

static Value parse_flags(Thread *t, const char *letters, int *flags) {
    switch (*letters) {
        case 'r': *flags = GDBM_READER; break;
        case 'w': *flags = GDBM_WRITER; break;
        case 'c': *flags = GDBM_WRCREAT; break;
        case 'n': *flags = GDBM_NEWDB; break;
        default: return raise_error(t, flavor.error, "First flag must be one of 'r', 'w', 'c' or 'n'");
    }
    while (*++letters) {
        switch (*letters) {
            case 'f': *flags |= GDBM_FAST; break;
            case 's': *flags |= GDBM_SYNC; break;
            case 'u': *flags |= GDBM_NOLOCK; break;
            default: return raise_error(t, flavor.error, "Flag '%c' is not supported.", (unsigned char)*letters);
        }
    }
    return VALUE_NONE;
}

static Value gnu_open(Thread *t, Value module, const Arg *args) {
    int flags = 0;
    TRY(parse_flags(t, args[1].text, &flags));
    OWNED Value path = TRY(path_encode(t, args[0].value));
    GDBM_FILE file = WITHOUT_LOCK(t, gdbm.gdbm_open(bytes_data(path), 0, flags, args[2].integer, NULL));
    if (!file) return database_raise(t, &flavor, args[0].value);
    return database_new(t, &gnu_database_type, &flavor, file, file);
}

static const Method gnu_functions[] = {
    {"open(filename, flags: utf8 = 'r', mode: int = 438, /)", gnu_open,
     "Open a database to read (r) or write (w), creating it if need be (c) or always (n).\n\n"
     "Further letters ask for fast writes (f), synchronous writes (s) or no lock on the file (u)."},
    {0},
};

static Value gnu_populate(Thread *t, Value module) {
    TRY(database_library_load(t));
    TRY(module_add_exception(t, module, "_gdbm.error", &os_error_type, &flavor.error));
    TRY(module_add(t, module, "open_flags", str_from_c(t, "rwcnfsu")));
    const int *version = *gdbm.gdbm_version_number;
    return module_add(t, module, "_GDBM_VERSION",
                      TUPLE(t, small_int(version[0]), small_int(version[1]), small_int(version[2])));
}

NATIVE_MODULE(_gdbm, .doc = "Files of keys and values in GNU dbm's layout.", .functions = gnu_functions,
              .populate = gnu_populate);
