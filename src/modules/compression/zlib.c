// The module zlib, on the library of that name.
#include <zlib.h>

#include "modules/binascii/crc32.h"
#include "modules/compression/coder.h"
#include "object/heap/tuning.h"
#include "object/str.h"

// clang-format off
#define ZLIB_SYMBOLS(X) \
    X(adler32_z) X(crc32_z) X(zlibVersion) \
    X(deflateInit2_) X(deflate) X(deflateCopy) X(deflateSetDictionary) X(deflateEnd) \
    X(inflateInit2_) X(inflate) X(inflateCopy) X(inflateSetDictionary) X(inflateEnd)
static struct { ZLIB_SYMBOLS(SYMBOL_FIELD) } zlib;
// clang-format on

enum { DEF_MEM_LEVEL = 8, DEF_BUF_SIZE = FIRST_OUTPUT_SIZE };

typedef struct {
    Coder coder;
    z_stream stream;
    const char *activity;  // What an error says was going on.
} ZlibCoder;

static Type *zlib_error;
extern Type zlib_compress_type, zlib_decompress_type;

static z_stream *stream_of(Coder *coder) { return &((ZlibCoder *)coder)->stream; }

static Value raise_zlib_error(Thread *t, Coder *coder) {
    if (coder->code == Z_MEM_ERROR) return raise_memory_error(t);
    const char *reason = stream_of(coder)->msg, *activity = ((ZlibCoder *)coder)->activity;
    if (!reason && coder->code == Z_BUF_ERROR) reason = "incomplete or truncated stream";
    if (!reason && coder->code == Z_STREAM_ERROR) reason = "inconsistent stream state";
    if (!reason && coder->code == Z_DATA_ERROR) reason = "invalid input data";
    return raise_error(t, zlib_error, "Error %d while %s%s%s", coder->code, activity, reason ? ": " : "",
                       reason ? reason : "");
}

static Value fail(Thread *t, Coder *coder, int code, const char *activity) {
    coder->code = code;
    ((ZlibCoder *)coder)->activity = activity;
    return raise_zlib_error(t, coder);
}

static Step judge(Coder *coder, int code, const char *activity) {
    coder->code = code;
    ((ZlibCoder *)coder)->activity = activity;
    if (code == Z_STREAM_END) return STEP_ENDED;
    return code == Z_OK || code == Z_BUF_ERROR ? STEP_PAUSED : STEP_FAILED;
}

static Step deflate_step(Coder *coder, Flow *flow, int action) {
    bool is_flush = action != Z_NO_FLUSH && flow->input_size == 0;
    int code = STEP_STREAM(stream_of(coder), flow, zlib.deflate(stream_of(coder), action));
    return judge(coder, code, is_flush ? "flushing" : "compressing data");
}

static int give_dictionary(Coder *coder, int (*set)(z_stream *, const Bytef *, uInt)) {
    return set(stream_of(coder), (const Bytef *)bytes_data(coder->dictionary), bytes_length(coder->dictionary));
}

static Step inflate_step(Coder *coder, Flow *flow, int action) {
    int code = STEP_STREAM(stream_of(coder), flow, zlib.inflate(stream_of(coder), action));
    if (code != Z_NEED_DICT || is_empty(coder->dictionary)) return judge(coder, code, "decompressing data");
    code = give_dictionary(coder, zlib.inflateSetDictionary);
    return code == Z_OK ? inflate_step(coder, flow, action) : judge(coder, code, "setting zdict");
}

// Unless it is told of the swing, malloc may hand the library's tables back to the system after every stream.
static void end_deflating(Coder *coder) {
    enum { USUAL_TABLES_SIZE = 256 << 10 };
    zlib.deflateEnd(stream_of(coder));
    tuning_note_freed(USUAL_TABLES_SIZE);
}

static void end_inflating(Coder *coder) { zlib.inflateEnd(stream_of(coder)); }

static const Engine deflating = {deflate_step, raise_zlib_error, end_deflating, Z_NO_FLUSH, Z_FINISH};
static const Engine inflating = {
    inflate_step, raise_zlib_error, end_inflating, Z_SYNC_FLUSH, Z_FINISH, "End of stream already reached",
};

// Setting up

static Value load_zlib(Thread *t) {
    return zlib.inflateEnd ? VALUE_NONE : shared_library_load(t, "libz.so.1", ZLIB_SYMBOLS(SYMBOL_NAME), &zlib);
}

static Value keep_dictionary(Thread *t, Coder *coder, Value dictionary) {
    SCOPED_VIEW BufferView view = {0};
    TRY(buffer_view_acquire(t, dictionary, &view, BUFFER_SIMPLE));
    if (view.length > UINT32_MAX) {
        return raise_error(t, &overflow_error_type, "zdict length does not fit in an unsigned int");
    }
    replace(&coder->dictionary, TRY(bytes_from(t, view.data, view.length)));
    return VALUE_NONE;
}

// These two leave the coder's `code` as the library's answer, and it live if that was Z_OK.

static Value deflater_new(Thread *t, int level, int method, int window_bits, int memory_level, int strategy) {
    Value self = TRY(coder_new(t, &zlib_compress_type, &deflating));
    Coder *coder = AS(Coder, self);
    coder->code = zlib.deflateInit2_(stream_of(coder), level, method, window_bits, memory_level, strategy, ZLIB_VERSION,
                                     sizeof(z_stream));
    coder->is_live = coder->code == Z_OK;
    return self;
}

static Value inflater_new(Thread *t, Type *type, int window_bits) {
    Value self = TRY(coder_new(t, type, &inflating));
    Coder *coder = AS(Coder, self);
    coder->code = zlib.inflateInit2_(stream_of(coder), window_bits, ZLIB_VERSION, sizeof(z_stream));
    coder->is_live = coder->code == Z_OK;
    return self;
}

static Value require_live(Thread *t, const Coder *coder, Type *error, const char *complaint) {
    if (coder->is_live) return VALUE_NONE;
    return coder->code == Z_MEM_ERROR ? raise_memory_error(t) : raise_error(t, error, "%s", complaint);
}

static Value zlib_compressobj(Thread *t, Value module, const Arg *args) {
    OWNED Value self =
        TRY(deflater_new(t, args[0].integer, args[1].integer, args[2].integer, args[3].integer, args[4].integer));
    Coder *coder = AS(Coder, self);
    TRY(require_live(t, coder, &value_error_type, "Invalid initialization option"));
    if (!is_empty(args[5].value)) {
        TRY(keep_dictionary(t, coder, args[5].value));
        if (give_dictionary(coder, zlib.deflateSetDictionary) != Z_OK) {
            return raise_error(t, &value_error_type, "Invalid dictionary");
        }
    }
    return take(&self);
}

static Value decompressor_construct(Thread *t, Value type, const Arg *args) {
    int window_bits = args[0].integer;
    Value dictionary = args[1].value;
    if (!is_empty(dictionary) && !has_buffer(dictionary)) {
        return raise_error(t, &type_error_type, "zdict argument must support the buffer protocol");
    }
    TRY(load_zlib(t));
    OWNED Value self = TRY(inflater_new(t, as_type(type), window_bits));
    Coder *coder = AS(Coder, self);
    TRY(require_live(t, coder, &value_error_type, "Invalid initialization option"));
    if (is_empty(dictionary)) return take(&self);
    TRY(keep_dictionary(t, coder, dictionary));
    // A raw stream has no header with which to ask for it.
    int code = window_bits < 0 ? give_dictionary(coder, zlib.inflateSetDictionary) : Z_OK;
    return code == Z_OK ? take(&self) : fail(t, coder, code, "setting zdict");
}

static Value zlib_decompressobj(Thread *t, Value module, const Arg *args) {
    Value self = TRY(decompressor_construct(t, value_of(&zlib_decompress_type), args));
    AS(Coder, self)->backlog = EMPTY_BYTES;
    return self;
}

// All at once

// A short input starts with a short output, which is much cheaper to get.
enum { OVERHEAD = 64, USUAL_RATIO = 8 };

static Value zlib_compress(Thread *t, Value module, const Arg *args) {
    OWNED Value self =
        TRY(deflater_new(t, args[1].integer, Z_DEFLATED, args[2].integer, DEF_MEM_LEVEL, Z_DEFAULT_STRATEGY));
    TRY(require_live(t, AS(Coder, self), zlib_error, "Bad compression level"));
    Flow flow = {args[0].buffer->data, args[0].buffer->length};
    return coder_pump(t, AS(Coder, self), &flow, Z_FINISH, MIN(flow.input_size + OVERHEAD, DEF_BUF_SIZE), SIZE_MAX);
}

static Value zlib_decompress(Thread *t, Value module, const Arg *args) {
    if (args[2].index < 0) return raise_error(t, &value_error_type, "bufsize must be non-negative");
    OWNED Value self = TRY(inflater_new(t, &zlib_decompress_type, args[1].integer));
    Coder *coder = AS(Coder, self);
    if (!coder->is_live) return fail(t, coder, coder->code, "preparing to decompress data");
    Flow flow = {args[0].buffer->data, args[0].buffer->length};
    size_t first_size = MIN((size_t)MAX(args[2].index, 1), flow.input_size * USUAL_RATIO + OVERHEAD);
    OWNED Value output = TRY(coder_pump(t, coder, &flow, Z_FINISH, first_size, SIZE_MAX));
    return coder->has_ended ? take(&output) : fail(t, coder, Z_BUF_ERROR, "decompressing data");
}

static Value checksum(Thread *t, const Arg *args, uLong (*update)(uLong, const Bytef *, z_size_t)) {
    enum { WORTH_UNLOCKING = 5 * 1024 };
    const BufferView *data = args[0].buffer;
    uint32_t sum = (uint32_t)int_low_bits(args[1].value);
    if (data->length == 0) return small_int(sum);
    return small_int(data->length > WORTH_UNLOCKING ? WITHOUT_LOCK(t, update(sum, data->data, data->length))
                                                    : update(sum, data->data, data->length));
}

static Value zlib_adler32(Thread *t, Value module, const Arg *args) { return checksum(t, args, zlib.adler32_z); }

// The library takes short inputs, and the ends of others, a byte at a time.
static Value zlib_crc32(Thread *t, Value module, const Arg *args) {
    enum { SHORT = 1024 };
    const BufferView *data = args[0].buffer;
    if (data->length > SHORT) return checksum(t, args, zlib.crc32_z);
    return small_int(crc32_update((uint32_t)int_low_bits(args[1].value), data->data, data->length));
}

// Compress and Decompress. They can be copied, and a Decompress leaves unread input to its caller.

static Value compress_compress(Thread *t, Value self, const Arg *args) {
    HOLD_CODER(t, AS(Coder, self));
    Flow flow = {args[0].buffer->data, args[0].buffer->length};
    return coder_pump(t, AS(Coder, self), &flow, Z_NO_FLUSH, DEF_BUF_SIZE, SIZE_MAX);
}

static Value compress_flush(Thread *t, Value self, const Arg *args) {
    Coder *coder = AS(Coder, self);
    if (args[0].integer == Z_NO_FLUSH) return EMPTY_BYTES;
    HOLD_CODER(t, coder);
    Value output = coder_pump(t, coder, &(Flow){0}, args[0].integer, DEF_BUF_SIZE, SIZE_MAX);
    if (coder->has_ended) coder_end(coder);
    return output;
}

// Sorts what was not read into `unused_data` or `unconsumed_tail`.
static Value keep_unread(Thread *t, Coder *coder, const Flow *flow) {
    OWNED Value rest = TRY(bytes_from(t, flow->input, flow->input_size));
    if (coder->has_ended && flow->input_size > 0) {
        replace(&coder->unused_data, TRY(bytes_join_values(t, VALUE_EMPTY, VALUES(coder->unused_data, rest))));
    }
    replace(&coder->backlog, coder->has_ended ? EMPTY_BYTES : take(&rest));
    return VALUE_NONE;
}

static Value decompress_decompress(Thread *t, Value self, const Arg *args) {
    Coder *coder = AS(Coder, self);
    if (args[1].index < 0) return raise_error(t, &value_error_type, "max_length must be non-negative");
    HOLD_CODER(t, coder);
    Flow flow = {args[0].buffer->data, args[0].buffer->length};
    size_t limit = args[1].index ? (size_t)args[1].index : SIZE_MAX;
    OWNED Value output = coder_pump(t, coder, &flow, Z_SYNC_FLUSH, DEF_BUF_SIZE, limit);
    TRY(keep_unread(t, coder, &flow));
    return take(&output);
}

// Damage is not an error here: what can be had is returned.
static Step inflate_leniently(Coder *coder, Flow *flow, int action) {
    Step step = inflate_step(coder, flow, action);
    return step == STEP_FAILED ? STEP_PAUSED : step;
}

static Value decompress_flush(Thread *t, Value self, const Arg *args) {
    static const Engine lenient = {inflate_leniently, raise_zlib_error, end_inflating, Z_NO_FLUSH, Z_FINISH};
    Coder *coder = AS(Coder, self);
    if (args[0].index <= 0) return raise_error(t, &value_error_type, "length must be greater than zero");
    HOLD_CODER(t, coder);
    Flow flow = {bytes_data(coder->backlog), bytes_length(coder->backlog)};
    coder->engine = &lenient;
    OWNED Value output = coder_pump(t, coder, &flow, Z_FINISH, args[0].index, SIZE_MAX);
    coder->engine = &inflating;
    TRY(keep_unread(t, coder, &flow));
    if (coder->has_ended) coder_end(coder);
    return take(&output);
}

static Value coder_copy(Thread *t, Value self, const Arg *args) {
    Coder *coder = AS(Coder, self);
    HOLD_CODER(t, coder);
    OWNED Value result = TRY(coder_new(t, type_of(self), coder->engine));
    Coder *twin = AS(Coder, result);
    twin->code = (coder->engine == &deflating ? zlib.deflateCopy : zlib.inflateCopy)(stream_of(twin), stream_of(coder));
    twin->is_live = twin->code == Z_OK;
    TRY(require_live(t, twin, &value_error_type, "Inconsistent stream state"));
    replace(&twin->unused_data, retain(coder->unused_data));
    twin->backlog = retain(coder->backlog);
    twin->dictionary = retain(coder->dictionary);
    twin->has_ended = coder->has_ended;
    return take(&result);
}

// clang-format off
#define COPY_METHODS \
    {"copy($self, /)", coder_copy, "Return another in the same state."}, \
    {"__copy__($self, /)", coder_copy}, \
    {"__deepcopy__($self, memo, /)", coder_copy}
// clang-format on

static const Method compress_methods[] = {
    {"compress($self, data: buffer, /)", compress_compress, "Take more data and return what output is ready."},
    {"flush($self, mode: int = 4, /)", compress_flush, "Return the rest of the output. Z_FINISH also ends the stream."},
    COPY_METHODS,
    {0},
};

static const Method decompress_methods[] = {
    {"decompress($self, data: buffer, /, max_length: index = 0)", decompress_decompress,
     "Return what the data gives, up to a max_length other than 0. What was not read is left in unconsumed_tail."},
    {"flush($self, length: index = 16384, /)", decompress_flush, "Return all that unconsumed_tail gives."},
    COPY_METHODS,
    {0},
};

static const Member decompress_members[] = {
    {"eof", MEMBER_BOOL, offsetof(Coder, has_ended), .doc = "Whether the stream has ended."},
    {"unused_data", MEMBER_VALUE, offsetof(Coder, unused_data), .doc = "What came after the end of the stream."},
    {"unconsumed_tail", MEMBER_VALUE, offsetof(Coder, backlog), .doc = "What the last call did not read."},
    {0},
};

static TypeTable compress_table = {CODER_OPERATIONS, .methods = compress_methods};
static TypeTable decompress_table = {CODER_OPERATIONS, .methods = decompress_methods, .members = decompress_members};
static TypeTable decompressor_table = {
    CODER_OPERATIONS,
    .constructor = {"_ZlibDecompressor(wbits: int = 15, zdict=?b'')", decompressor_construct},
    .methods = decompressor_methods,
    .members = decompressor_members,
};

STATIC_TYPE(zlib_compress_type, .name = "zlib.Compress", .basic_size = sizeof(ZlibCoder), .table = &compress_table);
STATIC_TYPE(zlib_decompress_type, .name = "zlib.Decompress", .basic_size = sizeof(ZlibCoder),
            .table = &decompress_table);
STATIC_TYPE(zlib_decompressor_type, .name = "zlib._ZlibDecompressor", .basic_size = sizeof(ZlibCoder),
            .table = &decompressor_table,
            .doc = "Reads a stream piece by piece, keeping the input that it has not read.");

static const Method zlib_functions[] = {
    {"adler32(data: buffer, value: integer = 1, /)", zlib_adler32, "Return the Adler-32 sum, going on from value."},
    {"crc32(data: buffer, value: integer = 0, /)", zlib_crc32, "Return the CRC-32, going on from value."},
    {"compress(data: buffer, /, level: int = -1, wbits: int = 15)", zlib_compress,
     "Return the data compressed, at a level from 0 (not at all) to 9 (the most)."},
    {"decompress(data: buffer, /, wbits: int = 15, bufsize: index = 16384)", zlib_decompress,
     "Return what a whole stream gives."},
    {"compressobj(level: int = -1, method: int = 8, wbits: int = 15, memLevel: int = 8, strategy: int = 0, "
     "zdict=?None)",
     zlib_compressobj, "Return an object that makes a stream piece by piece."},
    {"decompressobj(wbits: int = 15, zdict=?b'')", zlib_decompressobj,
     "Return an object that reads a stream piece by piece."},
    {0},
};

// clang-format off
static const IntConstant zlib_constants[] = {
    INT_CONSTANT(MAX_WBITS), {"DEFLATED", Z_DEFLATED}, INT_CONSTANT(DEF_MEM_LEVEL), INT_CONSTANT(DEF_BUF_SIZE),
    INT_CONSTANT(Z_NO_COMPRESSION), INT_CONSTANT(Z_BEST_SPEED), INT_CONSTANT(Z_BEST_COMPRESSION),
    INT_CONSTANT(Z_DEFAULT_COMPRESSION), INT_CONSTANT(Z_FILTERED), INT_CONSTANT(Z_HUFFMAN_ONLY), INT_CONSTANT(Z_RLE),
    INT_CONSTANT(Z_FIXED), INT_CONSTANT(Z_DEFAULT_STRATEGY), INT_CONSTANT(Z_NO_FLUSH), INT_CONSTANT(Z_PARTIAL_FLUSH),
    INT_CONSTANT(Z_SYNC_FLUSH), INT_CONSTANT(Z_FULL_FLUSH), INT_CONSTANT(Z_FINISH), INT_CONSTANT(Z_BLOCK),
    INT_CONSTANT(Z_TREES),
    {0},
};
// clang-format on

static Value zlib_populate(Thread *t, Value module) {
    TRY(load_zlib(t));
    TRY(module_add_exception(t, module, "zlib.error", &exception_type, &zlib_error));
    TRY(module_add_type(t, module, &zlib_decompressor_type));
    TRY(module_add(t, module, "ZLIB_VERSION", str_from_c(t, ZLIB_VERSION)));
    TRY(module_add(t, module, "ZLIB_RUNTIME_VERSION", str_from_c(t, zlib.zlibVersion())));
    TRY(module_add(t, module, "__version__", str_from_c(t, "1.0")));
    return module_add_constants(t, module, zlib_constants);
}

NATIVE_MODULE(zlib, .doc = "The deflate format, bare or wrapped as zlib or gzip, and its checksums.",
              .functions = zlib_functions, .populate = zlib_populate);
