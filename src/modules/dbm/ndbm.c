// The module _dbm: databases in the traditional pair of files, NAME.dir and NAME.pag.
#include <fcntl.h>
#include <ndbm.h>

#include "modules/dbm/database.h"
#include "modules/module_exception.h"
#include "modules/posix/path.h"
#include "modules/posix/system_call.h"
#include "object/bytes.h"
#include "object/module.h"
#include "object/str.h"

#define NDBM_SYMBOLS(X) \
    X(dbm_open)         \
    X(dbm_close)
static struct { NDBM_SYMBOLS(SYMBOL_FIELD) } ndbm;

static void close_handle(void *handle) { ndbm.dbm_close(handle); }

static Flavor flavor = {
    .close = close_handle,
    .closed = "DBM object has already been closed",
    .bad_key = "dbm mappings have bytes or string keys only",
    .bad_value = "dbm mappings have bytes or string elements only",
    .bad_member = "dbm key must be bytes or str, not %T",
    .cannot_store = "cannot add item to database",
    .cannot_delete = "cannot delete item from database",
};

static const Method ndbm_methods[] = {
    DATABASE_METHODS,
    {"setdefault($self, key, default=b'', /)", database_setdefault,
     "Return the key's value, first storing the default if it has none."},
    {0},
};

static TypeTable ndbm_table = {DATABASE_OPERATIONS, .methods = ndbm_methods};
STATIC_TYPE(ndbm_type, .name = "_dbm.dbm", .basic_size = sizeof(Database), .flags = TYPE_NOT_INSTANTIABLE,
            .doc = "An open database: a mapping from bytes to bytes.", .table = &ndbm_table);

static const struct {
    const char *name;
    int flags;
} modes[] = {
    {"r", O_RDONLY},
    {"w", O_RDWR},
    {"rw", O_RDWR | O_CREAT},
    {"c", O_RDWR | O_CREAT},
    {"n", O_RDWR | O_CREAT | O_TRUNC},
};

static Value ndbm_open(Thread *t, Value module, const Arg *args) {
    size_t mode = 0;
    while (mode < COUNT_OF(modes) && strcmp(modes[mode].name, args[1].text) != 0) mode++;
    if (mode == COUNT_OF(modes)) return raise_error(t, flavor.error, "arg 2 to open should be 'r', 'w', 'c', or 'n'");
    OWNED Value path = TRY(path_encode(t, args[0].value));
    DBM *handle = WITHOUT_LOCK(t, ndbm.dbm_open(bytes_data(path), modes[mode].flags, args[2].integer));
    if (!handle) return database_raise(t, &flavor, args[0].value);
    return database_new(t, &ndbm_type, &flavor, handle, handle->file);
}

static const Method ndbm_functions[] = {
    {"open(filename, flags: utf8 = 'r', mode: int = 438, /)", ndbm_open,
     "Open a database to read (r) or write (w), creating it if need be (c) or always (n)."},
    {0},
};

static Value ndbm_populate(Thread *t, Value module) {
    TRY(database_library_load(t));
    TRY(shared_library_load(t, "libgdbm_compat.so.4", NDBM_SYMBOLS(SYMBOL_NAME), &ndbm));
    TRY(module_add_exception(t, module, "_dbm.error", &os_error_type, &flavor.error));
    return module_add(t, module, "library", str_from_c(t, "GNU gdbm"));
}

NATIVE_MODULE(_dbm, .doc = "Files of keys and values in the ndbm layout.", .functions = ndbm_functions,
              .populate = ndbm_populate);
