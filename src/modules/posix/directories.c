// Reading folders: listdir, and scandir with its entries. Names come from the system a block at a time, and only the
// fetching of a block lets other threads run.
#include <dirent.h>
#include <sys/stat.h>

#include "modules/posix/posix.h"
#include "object/generic_alias.h"
#include "runtime/lock.h"

enum { BLOCK_SIZE = 32768 };

typedef struct {
    int descriptor;
    bool is_borrowed;  // It shares its position with the caller's descriptor, so it is rewound at the end.
    char *block;       // NULL when closed.
    size_t next, end;
} Reader;

static void reader_close(Reader *reader) {
    if (!reader->block) return;
    int saved = errno;
    if (reader->is_borrowed) lseek(reader->descriptor, 0, SEEK_SET);
    close(reader->descriptor);
    memory_free(reader->block);
    reader->block = NULL;
    errno = saved;
}

// Errors name no file when none was given.
static Value error_name(const Path *path) { return is_none(path->object) ? VALUE_EMPTY : path->object; }

static int duplicate_folder(int descriptor) {
    struct stat status;
    if (fstat(descriptor, &status) < 0) return -1;
    if (S_ISDIR(status.st_mode)) return fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    errno = ENOTDIR;
    return -1;
}

static Value reader_open(Thread *t, Reader *reader, const Path *path) {
    int64_t result = BLOCKING(t, path->text ? open(path->text, O_RDONLY | O_DIRECTORY | O_NONBLOCK | O_CLOEXEC)
                                            : duplicate_folder(path->descriptor));
    *reader = (Reader){(int)TRY_ON_FILES(t, result, error_name(path), VALUE_EMPTY), !path->text};
    reader->block = memory_allocate(BLOCK_SIZE);
    if (reader->block) return VALUE_NONE;
    close(reader->descriptor);
    return raise_memory_error(t);
}

// Lends the next entry other than "." and "..", or gives VALUE_EXHAUSTED.
static Value reader_next(Thread *t, Reader *reader, const Path *path, const struct dirent64 **entry) {
    do {
        if (reader->next == reader->end) {
            int64_t size = BLOCKING(t, getdents64(reader->descriptor, reader->block, BLOCK_SIZE));
            // A folder that has been removed is an empty one.
            if (size == 0 || (size < 0 && errno == ENOENT && !error_is_pending(t))) return VALUE_EXHAUSTED;
            reader->end = TRY_ON_FILES(t, size, error_name(path), VALUE_EMPTY);
            reader->next = 0;
        }
        *entry = (const struct dirent64 *)(reader->block + reader->next);
        reader->next += (*entry)->d_reclen;
    } while (strcmp((*entry)->d_name, ".") == 0 || strcmp((*entry)->d_name, "..") == 0);
    return VALUE_NONE;
}

static Value posix_listdir(Thread *t, Value module, const Arg *args) {
    PATH_ARGUMENT(t, path, args[0].value, "listdir: path", PATH_OR_DESCRIPTOR | PATH_OR_NONE);
    TRY(AUDIT(t, "os.listdir", path.object));
    __attribute__((cleanup(reader_close))) Reader reader = {0};
    TRY(reader_open(t, &reader, &path));
    OWNED Value names = TRY(list_new(t));
    for (const struct dirent64 *entry = NULL; !is_exhausted(TRY(reader_next(t, &reader, &path, &entry)));) {
        TRY(list_append_owned(t, names, TRY(path_name_like(t, &path, entry->d_name, strlen(entry->d_name)))));
    }
    return take(&names);
}

// Entries

typedef struct {
    Object header;
    Value name, path;
    Value status, link_status;  // VALUE_EMPTY until asked for.
    uint64_t inode;
    int directory;
    uint8_t kind;  // A DT_ constant.
} Entry;

static Value fetch_status(Thread *t, const Entry *entry, Value *cache, bool follows_links) {
    if (is_empty(*cache)) {
        PATH_ARGUMENT(t, path, entry->path, "stat: path", PATH_ONLY);
        replace(cache, TRY(status_of(t, &path, entry->directory, follows_links)));
    }
    return retain(*cache);
}

static Value has_kind(Thread *t, Entry *entry, int kind, bool follows_links);

static Value entry_status(Thread *t, Entry *entry, bool follows_links) {
    if (follows_links && TRY_TEST(has_kind(t, entry, DT_LNK, false))) {
        return fetch_status(t, entry, &entry->status, true);
    }
    return fetch_status(t, entry, &entry->link_status, false);
}

static Value has_kind(Thread *t, Entry *entry, int kind, bool follows_links) {
    if (entry->kind != DT_UNKNOWN && !(entry->kind == DT_LNK && follows_links)) return bool_from(entry->kind == kind);
    OWNED Value status = entry_status(t, entry, follows_links);
    if (is_error(status)) return error_catch(t, &file_not_found_error_type) ? VALUE_FALSE : VALUE_ERROR;
    return bool_from(IFTODT(small_int_value(tuple_items(status)[0])) == kind);
}

static Value entry_is_dir(Thread *t, Value self, const Arg *args) {
    return has_kind(t, AS(Entry, self), DT_DIR, args[0].flag);
}

static Value entry_is_file(Thread *t, Value self, const Arg *args) {
    return has_kind(t, AS(Entry, self), DT_REG, args[0].flag);
}

static Value entry_is_symlink(Thread *t, Value self, const Arg *args) {
    return has_kind(t, AS(Entry, self), DT_LNK, false);
}
static Value entry_is_junction(Thread *t, Value self, const Arg *args) { return VALUE_FALSE; }
static Value entry_stat(Thread *t, Value self, const Arg *args) {
    return entry_status(t, AS(Entry, self), args[0].flag);
}
static Value entry_inode(Thread *t, Value self, const Arg *args) {
    return int_from_unsigned(t, AS(Entry, self)->inode);
}
static Value entry_fspath(Thread *t, Value self, const Arg *args) { return retain(AS(Entry, self)->path); }
static Value entry_repr(Thread *t, Value self) { return str_format(t, "<DirEntry %R>", AS(Entry, self)->name); }

static const Method entry_methods[] = {
    {"is_dir($self, /, *, follow_symlinks: bool = True)", entry_is_dir, "Return whether it is a folder."},
    {"is_file($self, /, *, follow_symlinks: bool = True)", entry_is_file, "Return whether it is a regular file."},
    {"is_symlink($self, /)", entry_is_symlink, "Return whether it is a symbolic link."},
    {"is_junction($self, /)", entry_is_junction, "Return False: only Windows has junctions."},
    {"stat($self, /, *, follow_symlinks: bool = True)", entry_stat,
     "Return its status, as it was when first asked for."},
    {"inode($self, /)", entry_inode, "Return the number of its inode."},
    {"__fspath__($self, /)", entry_fspath, "Return its path."},
    CLASS_GETITEM_METHOD,
    {0},
};

static const Member entry_members[] = {
    {"name", MEMBER_VALUE, offsetof(Entry, name), .doc = "Its name within the folder."},
    {"path", MEMBER_VALUE, offsetof(Entry, path), .doc = "Its name, joined to the path that scandir was given."},
    {0},
};

static TypeTable entry_table = {
    .fields = FIELDS(Entry, name, link_status),
    .methods = entry_methods,
    .members = entry_members,
    .repr = entry_repr,
};

STATIC_TYPE(directory_entry_type, .name = "posix.DirEntry", .basic_size = sizeof(Entry), .table = &entry_table,
            .doc = "One entry of a folder, as scandir gives it.");

// The iterator

typedef struct {
    Object header;
    Path path;
    Value prefix;  // What comes before each name in its path; VALUE_EMPTY for a descriptor.
    Reader reader;
    Lock lock;  // Held while the reader is in use.
} Scan;

static Value make_entry(Thread *t, const Scan *scan, const struct dirent64 *found) {
    OWNED Value result = TRY(object_new(t, &directory_entry_type, 0));
    Entry *entry = AS(Entry, result);
    entry->inode = found->d_ino;
    entry->kind = found->d_type;
    entry->directory = scan->path.text ? AT_FDCWD : scan->path.descriptor;
    entry->name = TRY(path_name_like(t, &scan->path, found->d_name, strlen(found->d_name)));
    entry->path =
        is_empty(scan->prefix) ? retain(entry->name) : TRY(binary_operation(t, OP_ADD, scan->prefix, entry->name));
    return take(&result);
}

static Value hold_scan(Thread *t, Scan *scan) {
    return lock_try_acquire(&scan->lock) ? VALUE_TRUE : lock_acquire(t, &scan->lock, LOCK_WAIT_FOREVER);
}

static Value scan_next(Thread *t, Value self) {
    Scan *scan = AS(Scan, self);
    TRY(hold_scan(t, scan));
    const struct dirent64 *found = NULL;
    Value result = scan->reader.block ? reader_next(t, &scan->reader, &scan->path, &found) : VALUE_EXHAUSTED;
    if (is_none(result)) result = make_entry(t, scan, found);
    if (is_error(result) || is_exhausted(result)) reader_close(&scan->reader);
    lock_release(&scan->lock);
    return result;
}

static Value scan_close(Thread *t, Value self, const Arg *args) {
    TRY(hold_scan(t, AS(Scan, self)));
    reader_close(&AS(Scan, self)->reader);
    lock_release(&AS(Scan, self)->lock);
    return VALUE_NONE;
}

static Value scan_enter(Thread *t, Value self, const Arg *args) { return retain(self); }

static void scan_finalize(Thread *t, Value self) {
    if (!AS(Scan, self)->reader.block) return;
    reader_close(&AS(Scan, self)->reader);
    if (is_error(warn_resource(t, self, "unclosed scandir iterator %R", self))) report_unraisable(t, NULL, self);
}

static const Method scan_methods[] = {
    {"__enter__($self, /)", scan_enter},
    {"__exit__($self, /, *args)", scan_close},
    {"close($self, /)", scan_close, "Close the folder, which ends the iteration."},
    {0},
};

static void scan_destroy(Object *self) { clear(&((Scan *)self)->prefix); }

static TypeTable scan_table = {
    .fields = FIELDS(Scan, path.object, path.encoded),
    .destroy = scan_destroy,
    .finalize = scan_finalize,
    .methods = scan_methods,
    .iter = iter_self,
    .next = scan_next,
};

STATIC_TYPE(scan_type, .name = "posix.ScandirIterator", .basic_size = sizeof(Scan), .flags = TYPE_COLLECTED,
            .table = &scan_table);

static Value make_prefix(Thread *t, const Path *path) {
    OWNED Value folder = TRY(path_name_like(t, path, path->text, path->length));
    if (path->length == 0 || path->text[path->length - 1] == '/') return take(&folder);
    OWNED Value slash = TRY(path_name_like(t, path, "/", 1));
    return binary_operation(t, OP_ADD, folder, slash);
}

static Value posix_scandir(Thread *t, Value module, const Arg *args) {
    OWNED Value self = TRY(object_new(t, &scan_type, 0));
    Scan *scan = AS(Scan, self);
    TRY(path_convert(t, &scan->path, args[0].value, "scandir: path", PATH_OR_DESCRIPTOR | PATH_OR_NONE));
    TRY(AUDIT(t, "os.scandir", scan->path.object));
    if (scan->path.text) scan->prefix = TRY(make_prefix(t, &scan->path));
    TRY(reader_open(t, &scan->reader, &scan->path));
    return take(&self);
}

const Method posix_directory_functions[] = {
    {"listdir(path=None)", posix_listdir, "Return the names in a folder, in no particular order."},
    {"scandir(path=None)", posix_scandir, "Return an iterator of a folder's entries, each a DirEntry."},
    {0},
};
