// The module mmap: files and anonymous memory, mapped. Python code can close or resize a map at any time that no buffer
// is out, so arguments are converted first and only then is the map looked at.
#include <sys/mman.h>
#include <sys/stat.h>

#include "modules/posix/posix.h"
#include "object/slice.h"

typedef enum { ACCESS_DEFAULT, ACCESS_READ, ACCESS_WRITE, ACCESS_COPY } Access;

typedef struct {
    Object header;
    char *data;  // NULL once closed.
    ssize_t size;
    ssize_t position;  // Shrinking the map can leave it past the end.
    ssize_t exports;
    int64_t offset;
    int descriptor;  // Its own duplicate, or -1.
    Access access;
    bool is_shared;
} Map;

#define TRY_MAP(t, self)                                                                              \
    ({                                                                                                \
        if (!AS(Map, self)->data) return raise_error(t, &value_error_type, "mmap closed or invalid"); \
        AS(Map, self);                                                                                \
    })

#define TRY_WRITABLE_MAP(t, self)                                                                \
    ({                                                                                           \
        if (TRY_MAP(t, self)->access == ACCESS_READ) {                                           \
            return raise_error(t, &type_error_type, "mmap can't modify a readonly memory map."); \
        }                                                                                        \
        AS(Map, self);                                                                           \
    })

static ssize_t count_remaining(const Map *map) { return MAX(map->size - map->position, 0); }

static bool is_within(const Map *map, ssize_t start, ssize_t length) {
    return start >= 0 && length >= 0 && length <= map->size - start;
}

// Life

// `access` stands in for the flags and protection, or else is worked out from them.
static Value settle_access(Thread *t, int *access, int *flags, int *protection) {
    const int read_and_write = PROT_READ | PROT_WRITE;
    if (*access == ACCESS_DEFAULT) {
        if ((*protection & read_and_write) != read_and_write) {
            *access = *protection & PROT_WRITE ? ACCESS_WRITE : ACCESS_READ;
        }
        return VALUE_NONE;
    }
    if (*flags != MAP_SHARED || *protection != read_and_write) {
        return raise_error(t, &value_error_type, "mmap can't specify both access and flags, prot.");
    }
    if (*access < 0 || *access > ACCESS_COPY) {
        return raise_error(t, &value_error_type, "mmap invalid access parameter.");
    }
    if (*access == ACCESS_READ) *protection = PROT_READ;
    if (*access == ACCESS_COPY) *flags = MAP_PRIVATE;
    return VALUE_NONE;
}

// A size of zero becomes the rest of a regular file, and no other may pass its end.
static Value fit_to_file(Thread *t, int descriptor, int64_t offset, ssize_t *size) {
    struct stat status;
    if (descriptor == -1 || fstat(descriptor, &status) < 0 || !S_ISREG(status.st_mode)) return VALUE_NONE;
    if (*size > 0) {
        bool fits = offset <= status.st_size && status.st_size - offset >= *size;
        return fits ? VALUE_NONE : raise_error(t, &value_error_type, "mmap length is greater than file size");
    }
    if (status.st_size == 0) return raise_error(t, &value_error_type, "cannot mmap an empty file");
    if (offset >= status.st_size) return raise_error(t, &value_error_type, "mmap offset is greater than file size");
    *size = status.st_size - offset;
    return VALUE_NONE;
}

static Value map_construct(Thread *t, Value type, const Arg *args) {
    int descriptor = args[0].integer, flags = args[2].integer, protection = args[3].integer, access = args[4].integer;
    ssize_t size = args[1].index, offset = args[5].index;
    if (size < 0) return raise_error(t, &overflow_error_type, "memory mapped length must be positive");
    if (offset < 0) return raise_error(t, &overflow_error_type, "memory mapped offset must be positive");
    TRY(settle_access(t, &access, &flags, &protection));
    OWNED Value facts =
        TRY(TUPLE_OWNED(t, small_int(descriptor), int_from(t, size), small_int(access), int_from(t, offset)));
    if (audit_is_active) TRY(audit_event(t, "mmap.__new__", tuple_items(facts), tuple_length(facts)));
    TRY(fit_to_file(t, descriptor, offset, &size));

    OWNED Value self = TRY(object_new(t, as_type(type), 0));
    Map *map = AS(Map, self);
    map->descriptor = -1;
    if (descriptor != -1) map->descriptor = (int)TRY_SYSTEM(t, fcntl(descriptor, F_DUPFD_CLOEXEC, 0));
    if (descriptor == -1) flags |= MAP_ANONYMOUS;
    // Any method may read the map, and would crash if the system forbade that.
    void *data = WITHOUT_LOCK(t, mmap(NULL, size, protection | PROT_READ, flags, descriptor, offset));
    if (data == MAP_FAILED) return raise_errno(t);
    *map = (Map){map->header, data, size, .offset = offset, map->descriptor, access, flags & MAP_SHARED};
    return take(&self);
}

static void map_destroy(Object *object) {
    Map *map = (Map *)object;
    if (map->descriptor >= 0) close(map->descriptor);
    if (map->data) munmap(map->data, map->size);
    map->descriptor = -1;
    map->data = NULL;
}

static Value map_close(Thread *t, Value self, const Arg *args) {
    if (AS(Map, self)->exports > 0) return raise_error(t, &buffer_error_type, "cannot close exported pointers exist");
    map_destroy(as_object(self));
    return VALUE_NONE;
}

static Value map_enter(Thread *t, Value self, const Arg *args) { return retain(value_of(TRY_MAP(t, self))); }
static Value map_get_closed(Thread *t, Value self) { return bool_from(!AS(Map, self)->data); }

static Value map_resize(Thread *t, Value self, const Arg *args) {
    Map *map = TRY_MAP(t, self);
    ssize_t size = args[0].index;
    if (map->exports > 0) return raise_error(t, &buffer_error_type, "mmap can't resize with extant buffers exported.");
    if (map->access == ACCESS_READ || map->access == ACCESS_COPY) {
        return raise_error(t, &type_error_type, "mmap can't resize a readonly or copy-on-write memory map.");
    }
    if (size < 0 || INT64_MAX - size < map->offset) return raise_error(t, &value_error_type, "new size out of range");
    // Linux would allow it, and then fault on the new pages.
    if (map->descriptor == -1 && map->is_shared && size > map->size) {
        return raise_error(t, &value_error_type, "mmap: can't expand a shared anonymous mapping on Linux");
    }
    if (size == 0) return check_error_number(t, EINVAL);
    if (map->descriptor != -1) TRY_SYSTEM(t, ftruncate(map->descriptor, map->offset + size));
    void *data = mremap(map->data, map->size, size, MREMAP_MAYMOVE);
    if (data == MAP_FAILED) return raise_errno(t);
    map->data = data;
    map->size = size;
    return VALUE_NONE;
}

static Value map_size(Thread *t, Value self, const Arg *args) {
    struct stat status;
    TRY_SYSTEM(t, fstat(TRY_MAP(t, self)->descriptor, &status));
    return int_from(t, status.st_size);
}

static Value map_flush(Thread *t, Value self, const Arg *args) {
    ssize_t start = args[0].index, length = is_empty(args[1].value) ? 0 : TRY_OFFSET(t, args[1].value);
    const Map *map = TRY_MAP(t, self);
    if (is_empty(args[1].value)) length = map->size;
    if (!is_within(map, start, length)) return raise_error(t, &value_error_type, "flush values out of range");
    if (map->access != ACCESS_READ && map->access != ACCESS_COPY) {
        TRY_SYSTEM(t, msync(map->data + start, length, MS_SYNC));
    }
    return VALUE_NONE;
}

static Value map_madvise(Thread *t, Value self, const Arg *args) {
    ssize_t start = args[1].index, length = is_empty(args[2].value) ? 0 : TRY_OFFSET(t, args[2].value);
    const Map *map = TRY_MAP(t, self);
    if (is_empty(args[2].value)) length = map->size;
    if (start < 0 || start >= map->size) return raise_error(t, &value_error_type, "madvise start out of bounds");
    if (length < 0) return raise_error(t, &value_error_type, "madvise length invalid");
    if (INT64_MAX - start < length) return raise_error(t, &overflow_error_type, "madvise length too large");
    TRY_SYSTEM(t, madvise(map->data + start, MIN(length, map->size - start), args[0].integer));
    return VALUE_NONE;
}

// As a file

static Value take_bytes(Thread *t, Map *map, ssize_t count) {
    if (count == 0) return EMPTY_BYTES;
    Value bytes = TRY(bytes_from(t, map->data + map->position, count));
    map->position += count;
    return bytes;
}

static Value map_read(Thread *t, Value self, const Arg *args) {
    Map *map = TRY_MAP(t, self);
    return take_bytes(t, map, args[0].index < 0 ? count_remaining(map) : MIN(args[0].index, count_remaining(map)));
}

static Value map_readline(Thread *t, Value self, const Arg *args) {
    Map *map = TRY_MAP(t, self);
    if (count_remaining(map) == 0) return EMPTY_BYTES;
    const char *start = map->data + map->position, *ending = memchr(start, '\n', count_remaining(map));
    return take_bytes(t, map, ending ? ending + 1 - start : count_remaining(map));
}

static Value map_read_byte(Thread *t, Value self, const Arg *args) {
    Map *map = TRY_MAP(t, self);
    if (count_remaining(map) == 0) return raise_error(t, &value_error_type, "read byte out of range");
    return small_int((uint8_t)map->data[map->position++]);
}

static Value map_write(Thread *t, Value self, const Arg *args) {
    Map *map = TRY_WRITABLE_MAP(t, self);
    const BufferView *data = args[0].buffer;
    if (!is_within(map, map->position, data->length)) return raise_error(t, &value_error_type, "data out of range");
    if (data->length > 0) memmove(map->data + map->position, data->data, data->length);
    map->position += data->length;
    return small_int(data->length);
}

static Value map_write_byte(Thread *t, Value self, const Arg *args) {
    int byte = args[0].integer;
    if (byte < 0 || byte > UINT8_MAX) {
        return raise_error(t, &overflow_error_type, "unsigned byte integer is %s",
                           byte < 0 ? "less than minimum" : "greater than maximum");
    }
    Map *map = TRY_WRITABLE_MAP(t, self);
    if (count_remaining(map) == 0) return raise_error(t, &value_error_type, "write byte out of range");
    map->data[map->position++] = (char)byte;
    return VALUE_NONE;
}

static Value map_tell(Thread *t, Value self, const Arg *args) { return small_int(TRY_MAP(t, self)->position); }

static Value map_seek(Thread *t, Value self, const Arg *args) {
    Map *map = TRY_MAP(t, self);
    const ssize_t origins[] = {[SEEK_SET] = 0, [SEEK_CUR] = map->position, [SEEK_END] = map->size};
    size_t whence = args[1].integer;
    if (whence >= COUNT_OF(origins)) return raise_error(t, &value_error_type, "unknown seek type");
    ssize_t position;
    if (__builtin_add_overflow(origins[whence], args[0].index, &position) || !is_within(map, position, 0)) {
        return raise_error(t, &value_error_type, "seek out of range");
    }
    map->position = position;
    return VALUE_NONE;
}

// As a sequence

static const char *find_last(const char *start, size_t size, const char *wanted, size_t length) {
    // Each candidate is a place where the last byte matches.
    for (const char *last;
         size >= length && (last = memrchr(start + length - 1, wanted[length - 1], size - length + 1));) {
        size = last - start;
        if (memcmp(last + 1 - length, wanted, length) == 0) return last + 1 - length;
    }
    return NULL;
}

static Value search(Thread *t, Value self, const Arg *args, bool is_backward) {
    ssize_t start = is_empty(args[1].value) ? 0 : TRY_OFFSET(t, args[1].value);
    ssize_t stop = is_empty(args[2].value) ? INT64_MAX : TRY_OFFSET(t, args[2].value);
    const Map *map = TRY_MAP(t, self);
    const BufferView *wanted = args[0].buffer;
    start = slice_clamp(is_empty(args[1].value) ? map->position : start, map->size);
    stop = slice_clamp(stop, map->size);
    if (stop - start < wanted->length) return small_int(-1);
    if (wanted->length == 0) return small_int(is_backward ? stop : start);
    const char *found = is_backward ? find_last(map->data + start, stop - start, wanted->data, wanted->length)
                                    : memmem(map->data + start, stop - start, wanted->data, wanted->length);
    return small_int(found ? found - map->data : -1);
}

static Value map_find(Thread *t, Value self, const Arg *args) { return search(t, self, args, false); }
static Value map_rfind(Thread *t, Value self, const Arg *args) { return search(t, self, args, true); }

static Value map_move(Thread *t, Value self, const Arg *args) {
    Map *map = TRY_WRITABLE_MAP(t, self);
    ssize_t target = args[0].index, source = args[1].index, count = args[2].index;
    if (!is_within(map, target, count) || !is_within(map, source, count)) {
        return raise_error(t, &value_error_type, "source, destination, or count out of range");
    }
    memmove(map->data + target, map->data + source, count);
    return VALUE_NONE;
}

static Value map_length(Thread *t, Value self, ssize_t *result) {
    *result = TRY_MAP(t, self)->size;
    return VALUE_NONE;
}

static Value locate(Thread *t, Value self, ssize_t index, char **byte) {
    const Map *map = TRY_MAP(t, self);
    if (index < 0) index += map->size;
    if (!is_within(map, index, 1)) return raise_error(t, &index_error_type, "mmap index out of range");
    *byte = map->data + index;
    return VALUE_NONE;
}

static Value get_slice(Thread *t, Value self, Value slice) {
    SliceRange part;
    TRY(slice_unpack(t, slice, &part));
    const Map *map = TRY_MAP(t, self);
    slice_adjust(&part, map->size);
    if (part.step == 1) return bytes_from(t, map->data + part.start, part.count);
    Value bytes = TRY(bytes_new(t, part.count));
    for (ssize_t i = 0; i < part.count; i++) bytes_data(bytes)[i] = map->data[part.start + i * part.step];
    return bytes;
}

static Value map_get_item(Thread *t, Value self, Value key) {
    if (is_slice(key)) return get_slice(t, self, key);
    if (!has_index(key)) return raise_error(t, &type_error_type, "mmap indices must be integers");
    ssize_t index;
    char *byte = NULL;
    TRY(index_to_size(t, key, &index_error_type, &index));
    TRY(locate(t, self, index, &byte));
    return small_int((uint8_t)*byte);
}

static Value set_slice(Thread *t, Value self, Value slice, Value value) {
    if (is_empty(value)) return raise_error(t, &type_error_type, "mmap object doesn't support slice deletion");
    SliceRange part;
    TRY(slice_unpack(t, slice, &part));
    SCOPED_VIEW BufferView view = {0};
    TRY(buffer_view_acquire(t, value, &view, BUFFER_SIMPLE));
    Map *map = TRY_MAP(t, self);
    slice_adjust(&part, map->size);
    if (view.length != part.count) return raise_error(t, &index_error_type, "mmap slice assignment is wrong size");
    if (part.step == 1 && part.count > 0) {
        memmove(map->data + part.start, view.data, part.count);
    } else {
        for (ssize_t i = 0; i < part.count; i++) map->data[part.start + i * part.step] = ((const char *)view.data)[i];
    }
    return VALUE_NONE;
}

static Value map_set_item(Thread *t, Value self, Value key, Value value) {
    self = value_of(TRY_WRITABLE_MAP(t, self));
    if (is_slice(key)) return set_slice(t, self, key, value);
    if (!has_index(key)) return raise_error(t, &type_error_type, "mmap indices must be integer");
    ssize_t index, number;
    char *byte = NULL;
    TRY(index_to_size(t, key, &index_error_type, &index));
    TRY(locate(t, self, index, &byte));
    if (is_empty(value)) return raise_error(t, &type_error_type, "mmap doesn't support item deletion");
    if (!has_index(value)) return raise_error(t, &type_error_type, "mmap item value must be an int");
    TRY(index_to_size(t, value, &type_error_type, &number));
    if (number < 0 || number > UINT8_MAX) {
        return raise_error(t, &value_error_type, "mmap item value must be in range(0, 256)");
    }
    TRY(locate(t, self, index, &byte));
    *byte = (char)number;
    return VALUE_NONE;
}

// Indexing gives ints, but iterating gives bytes of length one.
static Value map_iterator_next(Thread *t, Value self) {
    SequenceIterator *iterator = AS(SequenceIterator, self);
    if (is_empty(iterator->sequence)) return VALUE_EXHAUSTED;
    const Map *map = TRY_MAP(t, iterator->sequence);
    if (iterator->index < map->size) return bytes_from(t, map->data + iterator->index++, 1);
    clear(&iterator->sequence);
    return VALUE_EXHAUSTED;
}

static TypeTable map_iterator_table = {
    .fields = FIELDS(SequenceIterator, sequence, sequence),
    .iter = iter_self,
    .next = map_iterator_next,
};

STATIC_TYPE(memory_map_iterator_type, .name = "mmap.iterator", .basic_size = sizeof(SequenceIterator),
            .flags = TYPE_COLLECTED, .table = &map_iterator_table);

static Value map_iter(Thread *t, Value self) {
    return value_of(TRY_ALLOCATE(t, sequence_iterator_allocate(&memory_map_iterator_type, self)));
}

static Value map_get_buffer(Thread *t, Value self, BufferView *view, int flags) {
    Map *map = TRY_MAP(t, self);
    TRY(buffer_view_fill(t, view, self, map->data, map->size, map->access == ACCESS_READ, flags));
    map->exports++;
    return VALUE_NONE;
}

static void map_release_buffer(Value self, BufferView *view) { AS(Map, self)->exports--; }

static Value map_repr(Thread *t, Value self) {
    static const char *const accesses[] = {"DEFAULT", "READ", "WRITE", "COPY"};
    const Map *map = AS(Map, self);
    if (!map->data) return str_format(t, "<%T closed=True>", self);
    return str_format(t, "<%T closed=False, access=ACCESS_%s, length=%zd, pos=%zd, offset=%ld>", self,
                      accesses[map->access], map->size, map->position, map->offset);
}

static const Method map_methods[] = {
    {"close($self, /)", map_close, "Remove the mapping."},
    {"find($self, sub: buffer, start=?, end=?, /)", map_find, "Return where sub first occurs, or -1."},
    {"rfind($self, sub: buffer, start=?, end=?, /)", map_rfind, "Return where sub last occurs, or -1."},
    {"flush($self, offset: index = 0, size=?, /)", map_flush, "Write changes to the file's disk."},
    {"madvise($self, option: int, start: index = 0, length=?, /)", map_madvise, "Say how the memory will be used."},
    {"move($self, dest: index, src: index, count: index, /)", map_move, "Copy bytes within the map."},
    {"read($self, n: index | None = -1, /)", map_read, "Read up to n bytes, by default all."},
    {"read_byte($self, /)", map_read_byte, "Read one byte, as an int."},
    {"readline($self, /)", map_readline, "Read one line."},
    {"resize($self, newsize: index, /)", map_resize, "Change the size of the map and of its file."},
    {"seek($self, pos: index, whence: int = 0, /)", map_seek, "Move to a position."},
    {"size($self, /)", map_size, "Return the size of the file, which may exceed the map's."},
    {"tell($self, /)", map_tell, "Return the present position."},
    {"write($self, bytes: buffer, /)", map_write, "Write bytes, which must fit, and return how many there were."},
    {"write_byte($self, byte: int, /)", map_write_byte, "Write one byte, given as an int."},
    {"__enter__($self, /)", map_enter},
    {"__exit__($self, /, *args)", map_close},
    {0},
};

static const Getter map_getters[] = {{"closed", map_get_closed}, {0}};

_Static_assert(MAP_SHARED == 1 && (PROT_READ | PROT_WRITE) == 3, "the constructor's signature gives these as defaults");

static TypeTable map_table = {
    .destroy = map_destroy,
    .constructor =
        {"mmap(fileno: int, length: index, flags: int = 1, prot: int = 3, access: int = 0, offset: index = 0)",
         map_construct},
    .methods = map_methods,
    .getters = map_getters,
    .repr = map_repr,
    .iter = map_iter,
    .length = map_length,
    .get_item = map_get_item,
    .set_item = map_set_item,
    .get_buffer = map_get_buffer,
    .release_buffer = map_release_buffer,
};

STATIC_TYPE(memory_map_type, .name = "mmap.mmap", .basic_size = sizeof(Map),
            .flags = TYPE_COLLECTED | TYPE_SUBCLASSABLE | TYPE_WEAKLY_REFERABLE, .table = &map_table,
            .doc = "A file as mutable bytes. A length of 0 maps all of it, and a fileno of -1 maps fresh memory.");

// clang-format off
static const IntConstant mmap_constants[] = {
    INT_CONSTANT(ACCESS_DEFAULT), INT_CONSTANT(ACCESS_READ), INT_CONSTANT(ACCESS_WRITE), INT_CONSTANT(ACCESS_COPY),
    INT_CONSTANT(PROT_EXEC), INT_CONSTANT(PROT_READ), INT_CONSTANT(PROT_WRITE),
    INT_CONSTANT(MAP_SHARED), INT_CONSTANT(MAP_PRIVATE), INT_CONSTANT(MAP_DENYWRITE), INT_CONSTANT(MAP_EXECUTABLE),
    INT_CONSTANT(MAP_ANON), INT_CONSTANT(MAP_ANONYMOUS), INT_CONSTANT(MAP_POPULATE), INT_CONSTANT(MAP_STACK),
    INT_CONSTANT(MADV_NORMAL), INT_CONSTANT(MADV_RANDOM), INT_CONSTANT(MADV_SEQUENTIAL), INT_CONSTANT(MADV_WILLNEED),
    INT_CONSTANT(MADV_DONTNEED), INT_CONSTANT(MADV_FREE), INT_CONSTANT(MADV_REMOVE), INT_CONSTANT(MADV_DONTFORK),
    INT_CONSTANT(MADV_DOFORK), INT_CONSTANT(MADV_HWPOISON), INT_CONSTANT(MADV_MERGEABLE),
    INT_CONSTANT(MADV_UNMERGEABLE), INT_CONSTANT(MADV_HUGEPAGE), INT_CONSTANT(MADV_NOHUGEPAGE),
    INT_CONSTANT(MADV_DONTDUMP), INT_CONSTANT(MADV_DODUMP),
    {0},
};
// clang-format on

static Value mmap_populate(Thread *t, Value module) {
    TRY(module_add_type(t, module, &memory_map_type));
    TRY(module_add(t, module, "error", retain(value_of(&os_error_type))));
    TRY(module_add(t, module, "PAGESIZE", small_int(sysconf(_SC_PAGESIZE))));
    TRY(module_add(t, module, "ALLOCATIONGRANULARITY", small_int(sysconf(_SC_PAGESIZE))));
    return module_add_constants(t, module, mmap_constants);
}

NATIVE_MODULE(mmap, .doc = "Files mapped into memory.", .populate = mmap_populate);
