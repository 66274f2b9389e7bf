// The module _lzma, on liblzma.
#include <lzma.h>
#include <stdlib.h>

#include "modules/compression/coder.h"
#include "object/dict.h"
#include "object/list.h"
#include "object/name.h"
#include "object/str.h"

// clang-format off
#define XZ_SYMBOLS(X) \
    X(lzma_easy_encoder) X(lzma_stream_encoder) X(lzma_alone_encoder) X(lzma_raw_encoder) \
    X(lzma_auto_decoder) X(lzma_stream_decoder) X(lzma_alone_decoder) X(lzma_raw_decoder) \
    X(lzma_properties_size) X(lzma_properties_encode) X(lzma_properties_decode) \
    X(lzma_lzma_preset) X(lzma_check_is_supported) X(lzma_get_check) X(lzma_code) X(lzma_end)
static struct { XZ_SYMBOLS(SYMBOL_FIELD) } xz;
// clang-format on

enum { FORMAT_AUTO, FORMAT_XZ, FORMAT_ALONE, FORMAT_RAW };
enum { CHECK_UNKNOWN = LZMA_CHECK_ID_MAX + 1 };

typedef struct {
    Coder coder;
    lzma_stream stream;
    int check;
} XzCoder;

static Type *lzma_error;

static Value check_code(Thread *t, lzma_ret code) {
    static const char *const messages[] = {
        [LZMA_UNSUPPORTED_CHECK] = "Unsupported integrity check",
        [LZMA_MEMLIMIT_ERROR] = "Memory usage limit exceeded",
        [LZMA_FORMAT_ERROR] = "Input format not supported by decoder",
        [LZMA_OPTIONS_ERROR] = "Invalid or unsupported options",
        [LZMA_DATA_ERROR] = "Corrupt input data",
        [LZMA_BUF_ERROR] = "Insufficient buffer space",
        [LZMA_PROG_ERROR] = "Internal error",
    };
    if (code == LZMA_OK) return VALUE_NONE;
    if (code == LZMA_MEM_ERROR) return raise_memory_error(t);
    if (code < COUNT_OF(messages) && messages[code]) return raise_error(t, lzma_error, "%s", messages[code]);
    return raise_error(t, lzma_error, "Unrecognized error from liblzma: %d", code);
}

static Step xz_step(Coder *coder, Flow *flow, int action) {
    XzCoder *self = (XzCoder *)coder;
    coder->code = STEP_STREAM(&self->stream, flow, xz.lzma_code(&self->stream, action));
    switch (coder->code) {
        case LZMA_GET_CHECK:
        case LZMA_NO_CHECK: self->check = xz.lzma_get_check(&self->stream); return xz_step(coder, flow, action);
        case LZMA_OK:
        case LZMA_BUF_ERROR: return STEP_PAUSED;
        case LZMA_STREAM_END: return STEP_ENDED;
        default: return STEP_FAILED;
    }
}

static Value raise_xz_error(Thread *t, Coder *coder) { return check_code(t, coder->code); }
static void xz_end(Coder *coder) { xz.lzma_end(&((XzCoder *)coder)->stream); }

static const Engine xz_engine = {xz_step, raise_xz_error, xz_end, LZMA_RUN, LZMA_FINISH, "Already at end of stream"};

// Filters

typedef union {
    lzma_options_lzma lzma;
    lzma_options_delta delta;
    lzma_options_bcj branch;
} Options;

typedef struct {
    lzma_filter filters[LZMA_FILTERS_MAX + 1];
    Options options[LZMA_FILTERS_MAX];
} Chain;

// A key of a filter's specifier, and the 32 bits of its Options that it sets.
typedef struct {
    const char *name;
    size_t offset;
} Option;

static const Option lzma_options[] = {
    {"dict_size", offsetof(lzma_options_lzma, dict_size)},
    {"lc", offsetof(lzma_options_lzma, lc)},
    {"lp", offsetof(lzma_options_lzma, lp)},
    {"pb", offsetof(lzma_options_lzma, pb)},
    {"mode", offsetof(lzma_options_lzma, mode)},
    {"nice_len", offsetof(lzma_options_lzma, nice_len)},
    {"mf", offsetof(lzma_options_lzma, mf)},
    {"depth", offsetof(lzma_options_lzma, depth)},
    {0},
};
static const Option delta_options[] = {{"dist", offsetof(lzma_options_delta, dist)}, {0}};
static const Option branch_options[] = {{"start_offset", offsetof(lzma_options_bcj, start_offset)}, {0}};

static bool is_lzma_filter(lzma_vli id) { return id == LZMA_FILTER_LZMA1 || id == LZMA_FILTER_LZMA2; }
static bool is_branch_filter(lzma_vli id) { return id >= LZMA_FILTER_X86 && id <= LZMA_FILTER_SPARC; }

static Value uint32_from_value(Thread *t, Value argument, uint32_t *result) {
    uint64_t number;
    TRY(int_to_uint64(t, argument, &number));
    *result = (uint32_t)number;
    return number > UINT32_MAX ? raise_error(t, &overflow_error_type, "Value too large for uint32_t type") : VALUE_NONE;
}

static Value apply_preset(Thread *t, lzma_options_lzma *options, uint32_t preset) {
    if (!xz.lzma_lzma_preset(options, preset)) return VALUE_NONE;
    return raise_error(t, lzma_error, "Invalid compression preset: %u", preset);
}

// `known` is how many keys of the specifier have been seen to already.
static Value apply_options(Thread *t, Value specifier, const Option *table, Options *options, ssize_t known,
                           const char *kind) {
    for (; table->name; table++) {
        OWNED Value given = TRY(item_find(t, specifier, TRY(str_intern_c(t, table->name))));
        if (is_empty(given)) continue;
        if (is_error(uint32_from_value(t, given, (uint32_t *)((char *)options + table->offset)))) break;
        known++;
    }
    error_clear(t);
    ssize_t count;
    TRY(length_of(t, specifier, &count));
    return count == known ? VALUE_NONE
                          : raise_error(t, &value_error_type, "Invalid filter specifier for %s filter", kind);
}

static Value parse_filter(Thread *t, Value specifier, lzma_filter *filter, Options *options) {
    if (!is_mapping(specifier)) {
        return raise_error(t, &type_error_type, "Filter specifier must be a dict or dict-like object");
    }
    OWNED Value id = TRY(item_find(t, specifier, NAME(id)));
    if (is_empty(id)) return raise_error(t, &value_error_type, "Filter specifier must have an \"id\" entry");
    TRY(int_to_uint64(t, id, &filter->id));
    filter->options = memset(options, 0, sizeof *options);
    if (is_branch_filter(filter->id)) return apply_options(t, specifier, branch_options, options, 1, "BCJ");
    if (filter->id == LZMA_FILTER_DELTA) {
        options->delta.dist = LZMA_DELTA_DIST_MIN;
        return apply_options(t, specifier, delta_options, options, 1, "delta");
    }
    if (!is_lzma_filter(filter->id)) return raise_error(t, &value_error_type, "Invalid filter ID: %lu", filter->id);
    OWNED Value given_preset = TRY(item_find(t, specifier, NAME(preset)));
    uint32_t preset = LZMA_PRESET_DEFAULT;
    if (!is_empty(given_preset)) TRY(uint32_from_value(t, given_preset, &preset));
    TRY(apply_preset(t, &options->lzma, preset));
    return apply_options(t, specifier, lzma_options, options, 1 + !is_empty(given_preset), "LZMA");
}

static Value parse_chain(Thread *t, Value specifiers, Chain *chain) {
    ssize_t count;
    TRY(length_of(t, specifiers, &count));
    if (!is_sequence(specifiers)) return raise_error(t, &type_error_type, "%T is not a sequence", specifiers);
    if (count > LZMA_FILTERS_MAX) {
        return raise_error(t, &value_error_type, "Too many filters - liblzma supports a maximum of %d",
                           LZMA_FILTERS_MAX);
    }
    for (ssize_t i = 0; i < count; i++) {
        OWNED Value specifier = TRY(item_get(t, specifiers, small_int(i)));
        TRY(parse_filter(t, specifier, &chain->filters[i], &chain->options[i]));
    }
    chain->filters[count].id = LZMA_VLI_UNKNOWN;
    return VALUE_NONE;
}

static Value lzma_encode_filter_properties(Thread *t, Value module, const Arg *args) {
    lzma_filter filter;
    Options options;
    uint32_t size;
    TRY(parse_filter(t, args[0].value, &filter, &options));
    TRY(check_code(t, xz.lzma_properties_size(&size, &filter)));
    OWNED Value properties = TRY(bytes_new(t, size));
    TRY(check_code(t, xz.lzma_properties_encode(&filter, (uint8_t *)bytes_data(properties))));
    return take(&properties);
}

static void free_options(const lzma_filter *filter) { free(filter->options); }

static Value lzma_decode_filter_properties(Thread *t, Value module, const Arg *args) {
    enum { LZMA1_PROPERTY_COUNT = 4 };
    __attribute__((cleanup(free_options))) lzma_filter filter = {0};
    TRY(int_to_uint64(t, args[0].value, &filter.id));
    TRY(check_code(t, xz.lzma_properties_decode(&filter, NULL, args[1].buffer->data, args[1].buffer->length)));
    const Option *table = filter.id == LZMA_FILTER_DELTA ? delta_options : branch_options;
    if (is_lzma_filter(filter.id)) table = lzma_options;
    size_t count = filter.id == LZMA_FILTER_LZMA1 ? LZMA1_PROPERTY_COUNT : filter.options != NULL;

    OWNED Value specifier = TRY(dict_new(t));
    TRY(dict_set_owned(t, specifier, "id", int_from_unsigned(t, filter.id)));
    for (size_t i = 0; i < count; i++) {
        TRY(dict_set_owned(t, specifier, table[i].name,
                           small_int(*(uint32_t *)((char *)filter.options + table[i].offset))));
    }
    return take(&specifier);
}

// The types

static Value require_loaded(Thread *t) {
    if (!lzma_error) TRY_DISCARD(import_module(t, "_lzma"));
    return lzma_error ? VALUE_NONE : raise_error(t, &import_error_type, "_lzma is not loaded");
}

static Value start_alone_encoder(Thread *t, lzma_stream *stream, uint32_t preset, Chain *chain) {
    lzma_options_lzma options;
    if (!chain) {
        TRY(apply_preset(t, &options, preset));
    } else if (chain->filters[0].id != LZMA_FILTER_LZMA1 || chain->filters[1].id != LZMA_VLI_UNKNOWN) {
        return raise_error(t, &value_error_type,
                           "Invalid filter chain for FORMAT_ALONE - must be a single LZMA1 filter");
    }
    return check_code(t, xz.lzma_alone_encoder(stream, chain ? &chain->options[0].lzma : &options));
}

// `chain` is NULL if no filters were given.
static Value start_encoder(Thread *t, lzma_stream *stream, int format, int check, uint32_t preset, Chain *chain) {
    switch (format) {
        case FORMAT_XZ:
            if (check == -1) check = LZMA_CHECK_CRC64;
            return check_code(t, chain ? xz.lzma_stream_encoder(stream, chain->filters, check)
                                       : xz.lzma_easy_encoder(stream, preset, check));
        case FORMAT_ALONE: return start_alone_encoder(t, stream, preset, chain);
        case FORMAT_RAW:
            if (!chain) return raise_error(t, &value_error_type, "Must specify filters for FORMAT_RAW");
            return check_code(t, xz.lzma_raw_encoder(stream, chain->filters));
        default: return raise_error(t, &value_error_type, "Invalid container format: %d", format);
    }
}

static Value compressor_construct(Thread *t, Value type, const Arg *args) {
    int format = args[0].integer, check = args[1].integer;
    Value given_preset = args[2].value, specifiers = args[3].value;
    TRY(require_loaded(t));
    if (format != FORMAT_XZ && check != -1 && check != LZMA_CHECK_NONE) {
        return raise_error(t, lzma_error, "Integrity checks are only supported by FORMAT_XZ");
    }
    if (!is_none(given_preset) && !is_none(specifiers)) {
        return raise_error(t, &value_error_type, "Cannot specify both preset and filter chain");
    }
    uint32_t preset = LZMA_PRESET_DEFAULT;
    if (!is_none(given_preset)) TRY(uint32_from_value(t, given_preset, &preset));
    Chain chain;
    if (!is_none(specifiers)) TRY(parse_chain(t, specifiers, &chain));
    OWNED Value self = TRY(coder_new(t, as_type(type), &xz_engine));
    TRY(start_encoder(t, &AS(XzCoder, self)->stream, format, check, preset, is_none(specifiers) ? NULL : &chain));
    AS(Coder, self)->is_live = true;
    return take(&self);
}

static Value start_decoder(Thread *t, XzCoder *self, int format, uint64_t memory_limit, Value specifiers) {
    const uint32_t flags = LZMA_TELL_ANY_CHECK | LZMA_TELL_NO_CHECK;
    self->check = format == FORMAT_AUTO || format == FORMAT_XZ ? CHECK_UNKNOWN : LZMA_CHECK_NONE;
    Chain chain;
    switch (format) {
        case FORMAT_AUTO: return check_code(t, xz.lzma_auto_decoder(&self->stream, memory_limit, flags));
        case FORMAT_XZ: return check_code(t, xz.lzma_stream_decoder(&self->stream, memory_limit, flags));
        case FORMAT_ALONE: return check_code(t, xz.lzma_alone_decoder(&self->stream, memory_limit));
        case FORMAT_RAW:
            TRY(parse_chain(t, specifiers, &chain));
            return check_code(t, xz.lzma_raw_decoder(&self->stream, chain.filters));
        default: return raise_error(t, &value_error_type, "Invalid container format: %d", format);
    }
}

static Value decompressor_construct(Thread *t, Value type, const Arg *args) {
    int format = args[0].integer;
    Value given_limit = args[1].value, specifiers = args[2].value;
    TRY(require_loaded(t));
    uint64_t memory_limit = UINT64_MAX;
    if (!is_none(given_limit)) {
        if (format == FORMAT_RAW) {
            return raise_error(t, &value_error_type, "Cannot specify memory limit with FORMAT_RAW");
        }
        TRY(int_to_uint64(t, given_limit, &memory_limit));
    }
    if ((format == FORMAT_RAW) == is_none(specifiers)) {
        return raise_error(t, &value_error_type,
                           format == FORMAT_RAW ? "Must specify filters for FORMAT_RAW"
                                                : "Cannot specify filters except with FORMAT_RAW");
    }
    OWNED Value self = TRY(coder_new(t, as_type(type), &xz_engine));
    TRY(start_decoder(t, AS(XzCoder, self), format, memory_limit, specifiers));
    AS(Coder, self)->is_live = true;
    return take(&self);
}

static Value decompressor_get_check(Thread *t, Value self) { return small_int(AS(XzCoder, self)->check); }

static const Getter decompressor_getters[] = {
    {"check", decompressor_get_check, .doc = "The stream's kind of integrity check, once that is known."},
    {0},
};

static TypeTable compressor_table = {
    CODER_OPERATIONS,
    .constructor = {"LZMACompressor(format: int = 1, check: int = -1, preset=None, filters=None)",
                    compressor_construct},
    .methods = compressor_methods,
};

static TypeTable decompressor_table = {
    CODER_OPERATIONS,
    .constructor = {"LZMADecompressor(format: int = 0, memlimit=None, filters=None)", decompressor_construct},
    .methods = decompressor_methods,
    .getters = decompressor_getters,
    .members = decompressor_members,
};

STATIC_TYPE(xz_compressor_type, .name = "_lzma.LZMACompressor", .basic_size = sizeof(XzCoder),
            .table = &compressor_table, .doc = "Makes an xz, lzma or raw stream, piece by piece.");
STATIC_TYPE(xz_decompressor_type, .name = "_lzma.LZMADecompressor", .basic_size = sizeof(XzCoder),
            .table = &decompressor_table, .doc = "Reads an xz, lzma or raw stream, piece by piece.");

static Value lzma_is_check_supported(Thread *t, Value module, const Arg *args) {
    return bool_from(xz.lzma_check_is_supported(args[0].integer));
}

static const Method lzma_functions[] = {
    {"is_check_supported(check_id: int, /)", lzma_is_check_supported,
     "Return whether this integrity check can be used."},
    {"_encode_filter_properties(filter, /)", lzma_encode_filter_properties, "Return a filter's options as bytes."},
    {"_decode_filter_properties(filter_id, encoded_props: buffer, /)", lzma_decode_filter_properties,
     "Return the specifier of a filter whose options are these bytes."},
    {0},
};

// clang-format off
#define XZ_CONSTANT(name) {#name, LZMA_##name}
static const IntConstant lzma_constants[] = {
    INT_CONSTANT(FORMAT_AUTO), INT_CONSTANT(FORMAT_XZ), INT_CONSTANT(FORMAT_ALONE), INT_CONSTANT(FORMAT_RAW),
    XZ_CONSTANT(CHECK_NONE), XZ_CONSTANT(CHECK_CRC32), XZ_CONSTANT(CHECK_CRC64), XZ_CONSTANT(CHECK_SHA256),
    XZ_CONSTANT(CHECK_ID_MAX), INT_CONSTANT(CHECK_UNKNOWN),
    XZ_CONSTANT(FILTER_LZMA1), XZ_CONSTANT(FILTER_LZMA2), XZ_CONSTANT(FILTER_DELTA), XZ_CONSTANT(FILTER_X86),
    XZ_CONSTANT(FILTER_IA64), XZ_CONSTANT(FILTER_ARM), XZ_CONSTANT(FILTER_ARMTHUMB), XZ_CONSTANT(FILTER_SPARC),
    XZ_CONSTANT(FILTER_POWERPC),
    XZ_CONSTANT(MF_HC3), XZ_CONSTANT(MF_HC4), XZ_CONSTANT(MF_BT2), XZ_CONSTANT(MF_BT3), XZ_CONSTANT(MF_BT4),
    XZ_CONSTANT(MODE_FAST), XZ_CONSTANT(MODE_NORMAL), XZ_CONSTANT(PRESET_DEFAULT), XZ_CONSTANT(PRESET_EXTREME),
    {0},
};
// clang-format on

static Value lzma_populate(Thread *t, Value module) {
    TRY(shared_library_load(t, "liblzma.so.5", XZ_SYMBOLS(SYMBOL_NAME), &xz));
    TRY(module_add_exception(t, module, "_lzma.LZMAError", &exception_type, &lzma_error));
    TRY(exception_document(t, lzma_error, "The data or the settings are not valid for liblzma."));
    TRY(module_add_type(t, module, &xz_compressor_type));
    TRY(module_add_type(t, module, &xz_decompressor_type));
    return module_add_constants(t, module, lzma_constants);
}

NATIVE_MODULE(_lzma, .doc = "The xz and lzma formats.", .functions = lzma_functions, .populate = lzma_populate);
