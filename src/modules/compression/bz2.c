// The module _bz2, on libbz2.
#include <bzlib.h>

#include "modules/compression/coder.h"

// clang-format off
#define BZIP2_SYMBOLS(X) \
    X(BZ2_bzCompressInit) X(BZ2_bzCompress) X(BZ2_bzCompressEnd) \
    X(BZ2_bzDecompressInit) X(BZ2_bzDecompress) X(BZ2_bzDecompressEnd)
static struct { BZIP2_SYMBOLS(SYMBOL_FIELD) } bzip2;
// clang-format on

typedef struct {
    Coder coder;
    bz_stream stream;
} Bzip2Coder;

static bz_stream *stream_of(Coder *coder) { return &((Bzip2Coder *)coder)->stream; }

static Step judge(Coder *coder, int code) {
    coder->code = code;
    if (code == BZ_STREAM_END) return STEP_ENDED;
    return code < 0 ? STEP_FAILED : STEP_PAUSED;
}

static Step compress_step(Coder *coder, Flow *flow, int action) {
    int code = STEP_STREAM(stream_of(coder), flow, bzip2.BZ2_bzCompress(stream_of(coder), action));
    // This is how the library says that there was nothing to do.
    return judge(coder, code == BZ_PARAM_ERROR && action == BZ_RUN ? BZ_RUN_OK : code);
}

static Step decompress_step(Coder *coder, Flow *flow, int action) {
    return judge(coder, STEP_STREAM(stream_of(coder), flow, bzip2.BZ2_bzDecompress(stream_of(coder))));
}

static Value raise_bzip2_error(Thread *t, Coder *coder) {
    // After an error the library's state is not safe to go on from.
    coder_end(coder);
    switch (coder->code) {
        case BZ_MEM_ERROR: return raise_memory_error(t);
        case BZ_DATA_ERROR:
        case BZ_DATA_ERROR_MAGIC: return raise_error(t, &os_error_type, "Invalid data stream");
        default: return raise_error(t, &os_error_type, "Unrecognized error from libbzip2: %d", coder->code);
    }
}

static void end_compressing(Coder *coder) { bzip2.BZ2_bzCompressEnd(stream_of(coder)); }
static void end_decompressing(Coder *coder) { bzip2.BZ2_bzDecompressEnd(stream_of(coder)); }

static const Engine compressing = {compress_step, raise_bzip2_error, end_compressing, BZ_RUN, BZ_FINISH};
static const Engine decompressing = {
    decompress_step, raise_bzip2_error, end_decompressing, BZ_RUN, BZ_FINISH, "End of stream already reached",
};

// Takes what the library's set-up returned.
static Value start(Thread *t, Value self, int code) {
    Coder *coder = AS(Coder, self);
    coder->code = code;
    coder->is_live = code == BZ_OK;
    return coder->is_live ? retain(self) : raise_bzip2_error(t, coder);
}

static Value load_bzip2(Thread *t) {
    return bzip2.BZ2_bzDecompressEnd ? VALUE_NONE
                                     : shared_library_load(t, "libbz2.so.1", BZIP2_SYMBOLS(SYMBOL_NAME), &bzip2);
}

static Value compressor_construct(Thread *t, Value type, const Arg *args) {
    int level = args[0].integer;
    if (level < 1 || level > 9) return raise_error(t, &value_error_type, "compresslevel must be between 1 and 9");
    TRY(load_bzip2(t));
    OWNED Value self = TRY(coder_new(t, as_type(type), &compressing));
    return start(t, self, bzip2.BZ2_bzCompressInit(stream_of(AS(Coder, self)), level, 0, 0));
}

static Value decompressor_construct(Thread *t, Value type, const Arg *args) {
    TRY(load_bzip2(t));
    OWNED Value self = TRY(coder_new(t, as_type(type), &decompressing));
    return start(t, self, bzip2.BZ2_bzDecompressInit(stream_of(AS(Coder, self)), 0, 0));
}

static TypeTable compressor_table = {
    CODER_OPERATIONS,
    .constructor = {"BZ2Compressor(compresslevel: int = 9, /)", compressor_construct},
    .methods = compressor_methods,
};

static TypeTable decompressor_table = {
    CODER_OPERATIONS,
    .constructor = {"BZ2Decompressor()", decompressor_construct},
    .methods = decompressor_methods,
    .members = decompressor_members,
};

STATIC_TYPE(bzip2_compressor_type, .name = "_bz2.BZ2Compressor", .basic_size = sizeof(Bzip2Coder),
            .table = &compressor_table, .doc = "Makes a bzip2 stream, piece by piece.");
STATIC_TYPE(bzip2_decompressor_type, .name = "_bz2.BZ2Decompressor", .basic_size = sizeof(Bzip2Coder),
            .table = &decompressor_table, .doc = "Reads a bzip2 stream, piece by piece.");

static Value bz2_populate(Thread *t, Value module) {
    TRY(load_bzip2(t));
    TRY(module_add_type(t, module, &bzip2_compressor_type));
    return module_add_type(t, module, &bzip2_decompressor_type);
}

NATIVE_MODULE(_bz2, .doc = "The bzip2 format.", .populate = bz2_populate);
