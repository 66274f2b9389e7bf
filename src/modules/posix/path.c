// Turns the arguments that name a file into C strings and descriptors.
#include "modules/posix/path.h"

#include <limits.h>

#include "modules/posix/posix.h"
#include "object/attribute.h"

static bool is_text(Value v) { return is_str(v) || is_bytes(v); }

// VALUE_EMPTY if the object is not a path.
static Value find_path(Thread *t, Value path) {
    if (is_text(path)) return retain(path);
    OWNED Value result = TRY(CALL_SPECIAL(t, path, NAME(__fspath__)));
    if (is_empty(result) || is_text(result)) return take(&result);
    return raise_error(t, &type_error_type, "expected %T.__fspath__() to return str or bytes, not %T", path, result);
}

Value fspath(Thread *t, Value path) {
    Value result = find_path(t, path);
    if (!is_empty(result)) return result;
    return raise_error(t, &type_error_type, "expected str, bytes or os.PathLike object, not %T", path);
}

Value path_encode(Thread *t, Value path) {
    OWNED Value text = TRY(fspath(t, path));
    OWNED Value encoded = is_str(text) ? TRY(file_system_encode(t, text)) : retain(text);
    if (memchr(bytes_data(encoded), '\0', bytes_length(encoded))) {
        return raise_error(t, &value_error_type, "embedded null byte");
    }
    return take(&encoded);
}

Value descriptor_of(Thread *t, Value file, int *descriptor) {
    OWNED Value number = VALUE_EMPTY;
    if (!is_int(file)) {
        OWNED Value method = TRY(attribute_find(t, file, NAME(fileno)));
        if (is_empty(method)) {
            return raise_error(t, &type_error_type, "argument must be an int, or have a fileno() method.");
        }
        file = number = TRY(call_vector(t, method, NULL, 0, VALUE_EMPTY));
        if (!is_int(number)) return raise_error(t, &type_error_type, "fileno() returned a non-integer");
    }
    TRY(int_to_int(t, file, descriptor));
    if (*descriptor >= 0) return VALUE_NONE;
    return raise_error(t, &value_error_type, "file descriptor cannot be a negative integer (%i)", *descriptor);
}

static Value descriptor_from_index(Thread *t, Value argument, int *descriptor) {
    ssize_t number;
    TRY(index_to_size(t, argument, NULL, &number));
    if (number > INT_MAX) return raise_error(t, &overflow_error_type, "fd is greater than maximum");
    if (number < INT_MIN) return raise_error(t, &overflow_error_type, "fd is less than minimum");
    *descriptor = (int)number;
    return VALUE_NONE;
}

Value directory_from_value(Thread *t, Value argument, int *directory) {
    *directory = AT_FDCWD;
    if (is_none(argument)) return VALUE_NONE;
    if (has_index(argument)) return descriptor_from_index(t, argument, directory);
    return raise_error(t, &type_error_type, "argument should be integer or None, not %T", argument);
}

void path_release(Path *path) {
    clear(&path->object);
    clear(&path->encoded);
}

Value path_require(Thread *t, Value argument, const char *parameter, PathKinds kinds) {
    static const char *const wanted[] = {
        [PATH_ONLY] = "string, bytes or os.PathLike",
        [PATH_OR_DESCRIPTOR] = "string, bytes, os.PathLike or integer",
        [PATH_OR_NONE] = "string, bytes, os.PathLike or None",
        [PATH_OR_DESCRIPTOR | PATH_OR_NONE] = "string, bytes, os.PathLike, integer or None",
    };
    Value text = find_path(t, argument);
    if (!is_empty(text)) return text;
    return raise_error(t, &type_error_type, "%s should be %s, not %T", parameter, wanted[kinds], argument);
}

Value path_convert(Thread *t, Path *path, Value argument, const char *parameter, PathKinds kinds) {
    if (is_none(argument) && (kinds & PATH_OR_NONE)) {
        *path = (Path){.object = VALUE_NONE, .text = ".", .length = 1};
        return VALUE_NONE;
    }
    if (has_index(argument) && !is_text(argument) && (kinds & PATH_OR_DESCRIPTOR)) {
        path->object = retain(argument);
        return descriptor_from_index(t, argument, &path->descriptor);
    }
    Value text = path->object = TRY(path_require(t, argument, parameter, kinds));

    // Every encoding of file names agrees with ASCII.
    if (is_str(text) && !str_is_ascii(text)) text = path->encoded = TRY(file_system_encode(t, text));
    path->text = is_str(text) ? str_data(text) : bytes_data(text);
    path->length = is_str(text) ? str_length(text) : bytes_length(text);
    if (strlen(path->text) == path->length) return VALUE_NONE;
    const char *name = strchr(parameter, ' ') + 1;
    return raise_error(t, &value_error_type, "%.*sembedded null character in %s", (int)(name - parameter), parameter,
                       name);
}

Value path_name_like(Thread *t, const Path *path, const char *name, size_t length) {
    return is_bytes(path->object) ? bytes_from(t, name, length) : file_system_decode(t, name, length);
}

Value path_check_options(Thread *t, const Path *path, const char *function, int directory, bool follows_links) {
    if (path->text) return VALUE_NONE;
    if (directory != AT_FDCWD) {
        return raise_error(t, &value_error_type, "%s: can't specify dir_fd without matching path", function);
    }
    if (follows_links) return VALUE_NONE;
    return raise_error(t, &value_error_type, "%s: cannot use fd and follow_symlinks together", function);
}
