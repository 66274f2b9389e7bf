// What sys says about this interpreter: its version, its numbers and its flags.
#include <float.h>
#include <gnu/libc-version.h>

#include "modules/sys/sys.h"
#include "object/dict.h"
#include "object/error.h"
#include "object/float.h"
#include "object/int.h"
#include "object/name.h"
#include "object/namespace.h"
#include "object/set.h"
#include "object/str.h"
#include "object/struct_sequence.h"
#include "runtime/configuration.h"
#include "runtime/import.h"
#include "runtime/version.h"
#include "syntax/parse.h"

// The names that belong to the standard library on any platform, whether or not this one has them.
static const char library_names[] =
    "__future__ _abc _aix_support _ast _asyncio _bisect _blake2 _bz2 _codecs _codecs_cn _codecs_hk _codecs_iso2022 "
    "_codecs_jp _codecs_kr _codecs_tw _collections _collections_abc _compat_pickle _compression _contextvars _crypt "
    "_csv _ctypes _curses _curses_panel _datetime _dbm _decimal _elementtree _frozen_importlib "
    "_frozen_importlib_external _functools _gdbm _hashlib _heapq _imp _io _json _locale _lsprof _lzma _markupbase "
    "_md5 _msi _multibytecodec _multiprocessing _opcode _operator _osx_support _overlapped _pickle _posixshmem "
    "_posixsubprocess _py_abc _pydatetime _pydecimal _pyio _pylong _queue _random _scproxy _sha1 _sha2 _sha3 "
    "_signal _sitebuiltins _socket _sqlite3 _sre _ssl _stat _statistics _string _strptime _struct _symtable _thread "
    "_threading_local _tkinter _tokenize _tracemalloc _typing _uuid _warnings _weakref _weakrefset _winapi _wmi "
    "_zoneinfo abc aifc antigravity argparse array ast asyncio atexit audioop base64 bdb binascii bisect builtins "
    "bz2 cProfile calendar cgi cgitb chunk cmath cmd code codecs codeop collections colorsys compileall concurrent "
    "configparser contextlib contextvars copy copyreg crypt csv ctypes curses dataclasses datetime dbm decimal "
    "difflib dis doctest email encodings ensurepip enum errno faulthandler fcntl filecmp fileinput fnmatch "
    "fractions ftplib functools gc genericpath getopt getpass gettext glob graphlib grp gzip hashlib heapq hmac "
    "html http idlelib imaplib imghdr importlib inspect io ipaddress itertools json keyword lib2to3 linecache "
    "locale logging lzma mailbox mailcap marshal math mimetypes mmap modulefinder msilib msvcrt multiprocessing "
    "netrc nis nntplib nt ntpath nturl2path numbers opcode operator optparse os ossaudiodev pathlib pdb pickle "
    "pickletools pipes pkgutil platform plistlib poplib posix posixpath pprint profile pstats pty pwd py_compile "
    "pyclbr pydoc pydoc_data pyexpat queue quopri random re readline reprlib resource rlcompleter runpy sched "
    "secrets select selectors shelve shlex shutil signal site smtplib sndhdr socket socketserver spwd sqlite3 "
    "sre_compile sre_constants sre_parse ssl stat statistics string stringprep struct subprocess sunau symtable sys "
    "sysconfig syslog tabnanny tarfile telnetlib tempfile termios textwrap this threading time timeit tkinter token "
    "tokenize tomllib trace traceback tracemalloc tty turtle turtledemo types typing unicodedata unittest urllib uu "
    "uuid venv warnings wave weakref webbrowser winreg winsound wsgiref xdrlib xml xmlrpc zipapp zipfile zipimport "
    "zlib zoneinfo ";

static Value library_name_set(Thread *t) {
    OWNED Value names = TRY(frozenset_from_iterable(t, VALUE_EMPTY));
    for (const char *name = library_names; *name;) {
        size_t length = strcspn(name, " ");
        OWNED Value text = TRY(str_from_ascii(t, name, length));
        TRY(set_add(t, names, text));
        name += length + 1;
    }
    return take(&names);
}

// The version

enum { FINAL_RELEASE = 0xF0, EXTENSION_API_VERSION = 1013 };
enum {
    HEX_VERSION = LANGUAGE_MAJOR_VERSION << 24 | LANGUAGE_MINOR_VERSION << 16 | LIBRARY_PATCH_LEVEL << 8 | FINAL_RELEASE
};

static const StructField version_fields[] = {{"major"}, {"minor"}, {"micro"}, {"releaselevel"}, {"serial"}};
STRUCT_SEQUENCE_TYPE(version_info_type, "sys.version_info", "The version of Python, in parts.", version_fields,
                     COUNT_OF(version_fields), TYPE_NOT_INSTANTIABLE);

// Installers choose wheels by the implementation's name, so it is that of the binary interface; `_imugi` tells the
// truth.
static Value describe_implementation(Thread *t, Value version) {
    OWNED Value dict = TRY(dict_new(t));
    TRY(dict_set(t, dict, NAME(name), NAME(cpython)));
    TRY(dict_set_owned(t, dict, "cache_tag", str_format(t, "imugi-" LANGUAGE_TAG "%s", parse_grammar_suffix)));
    TRY(dict_set(t, dict, NAME(version), version));
    TRY(dict_set(t, dict, NAME(hexversion), small_int(HEX_VERSION)));
    TRY(dict_set_owned(t, dict, "_multiarch", str_from_c(t, PLATFORM_TRIPLET)));
    TRY(dict_set_owned(t, dict, "_imugi", str_from_c(t, IMUGI_VERSION)));
    return namespace_new(t, dict);
}

static Value add_version(Thread *t, Value module) {
    OWNED Value version =
        TRY(STRUCT_SEQUENCE(t, &version_info_type, small_int(LANGUAGE_MAJOR_VERSION), small_int(LANGUAGE_MINOR_VERSION),
                            small_int(LIBRARY_PATCH_LEVEL), retain(NAME(final)), small_int(0)));
    TRY(module_add(t, module, "version_info", retain(version)));
    TRY(module_add(t, module, "version", str_from_c(t, version_text)));
    TRY(module_add(t, module, "_git", TUPLE(t, NAME(CPython), EMPTY_STR, EMPTY_STR)));
    return module_add(t, module, "implementation", describe_implementation(t, version));
}

// Numbers and threads

static const StructField float_fields[] = {{"max"},     {"max_exp"},    {"max_10_exp"}, {"min"},
                                           {"min_exp"}, {"min_10_exp"}, {"dig"},        {"mant_dig"},
                                           {"epsilon"}, {"radix"},      {"rounds"}};
STRUCT_SEQUENCE_TYPE(float_info_type, "sys.float_info", "The limits of float, as C's float.h gives them.", float_fields,
                     COUNT_OF(float_fields), 0);

static const StructField int_fields[] = {
    {"bits_per_digit"}, {"sizeof_digit"}, {"default_max_str_digits"}, {"str_digits_check_threshold"}};
STRUCT_SEQUENCE_TYPE(int_info_type, "sys.int_info",
                     "The form in which extensions see an int, and the limits on its text.", int_fields,
                     COUNT_OF(int_fields), 0);

static const StructField hash_fields[] = {{"width"},     {"modulus"},   {"inf"},       {"nan"},   {"imag"},
                                          {"algorithm"}, {"hash_bits"}, {"seed_bits"}, {"cutoff"}};
STRUCT_SEQUENCE_TYPE(hash_info_type, "sys.hash_info", "The parameters of hashing.", hash_fields, COUNT_OF(hash_fields),
                     0);

static const StructField thread_fields[] = {{"name"}, {"lock"}, {"version"}};
STRUCT_SEQUENCE_TYPE(thread_info_type, "sys.thread_info", "What threads are built on.", thread_fields,
                     COUNT_OF(thread_fields), 0);

static Value add_machine(Thread *t, Value module) {
    enum { HASH_BITS = 64, SEED_BITS = 128, HASH_OF_INFINITY = 314159, IMAGINARY_FACTOR = 1000003 };
    TRY(module_add(t, module, "maxsize", int_from(t, INT64_MAX)));
    TRY(module_add(t, module, "float_info",
                   STRUCT_SEQUENCE(t, &float_info_type, float_from(t, DBL_MAX), small_int(DBL_MAX_EXP),
                                   small_int(DBL_MAX_10_EXP), float_from(t, DBL_MIN), small_int(DBL_MIN_EXP),
                                   small_int(DBL_MIN_10_EXP), small_int(DBL_DIG), small_int(DBL_MANT_DIG),
                                   float_from(t, DBL_EPSILON), small_int(FLT_RADIX), small_int(FLT_ROUNDS))));
    TRY(module_add(t, module, "int_info",
                   STRUCT_SEQUENCE(t, &int_info_type, small_int(INT_DIGIT_BITS), small_int(sizeof(uint32_t)),
                                   small_int(INT_DEFAULT_MAX_STR_DIGITS), small_int(INT_LEAST_MAX_STR_DIGITS))));
    TRY(module_add(t, module, "hash_info",
                   STRUCT_SEQUENCE(t, &hash_info_type, small_int(HASH_BITS), small_int(HASH_MODULUS),
                                   small_int(HASH_OF_INFINITY), small_int(0), small_int(IMAGINARY_FACTOR),
                                   retain(NAME(siphash13)), small_int(HASH_BITS), small_int(SEED_BITS), small_int(0))));
    return module_add(t, module, "thread_info",
                      STRUCT_SEQUENCE(t, &thread_info_type, retain(NAME(pthread)), VALUE_NONE,
                                      str_format(t, "NPTL %s", gnu_get_libc_version())));
}

// Flags

static const StructField flag_fields[] = {
    {"debug", "-d"},
    {"inspect", "-i"},
    {"interactive", "-i"},
    {"optimize", "-O or -OO"},
    {"dont_write_bytecode", "-B"},
    {"no_user_site", "-s"},
    {"no_site", "-S"},
    {"ignore_environment", "-E"},
    {"verbose", "-v"},
    {"bytes_warning", "-b"},
    {"quiet", "-q"},
    {"hash_randomization", "-R"},
    {"isolated", "-I"},
    {"dev_mode", "-X dev"},
    {"utf8_mode", "-X utf8"},
    {"warn_default_encoding", "-X warn_default_encoding"},
    {"safe_path", "-P"},
    {"int_max_str_digits", "-X int_max_str_digits"},
};
STRUCT_SEQUENCE_TYPE(flags_type, "sys.flags", "What the command line and the environment asked for.", flag_fields,
                     COUNT_OF(flag_fields), TYPE_NOT_INSTANTIABLE);

static Value describe_flags(Thread *t, const Configuration *settings) {
    return STRUCT_SEQUENCE(
        t, &flags_type, small_int(settings->parser_debug), small_int(settings->inspect),
        small_int(settings->interactive), small_int(settings->optimization_level),
        small_int(settings->dont_write_bytecode), small_int(settings->no_user_site), small_int(settings->no_site),
        small_int(settings->ignore_environment), small_int(settings->verbose), small_int(settings->bytes_warning),
        small_int(settings->quiet), small_int(!settings->has_hash_seed || settings->hash_seed != 0),
        small_int(settings->isolated), bool_from(settings->dev_mode), small_int(settings->utf8_mode),
        small_int(settings->warn_default_encoding), bool_from(settings->safe_path), small_int(int_max_str_digits));
}

static const struct {
    const char *name, *text;
} texts[] = {
    {"platform", "linux"},
    {"platlibdir", "lib"},
    {"abiflags", ""},
    {"_framework", ""},
    {"byteorder", "little"},
    {"float_repr_style", "short"},
    {"copyright", copyright_text},
};

static const IntConstant integers[] = {
    {"hexversion", HEX_VERSION}, {"api_version", EXTENSION_API_VERSION}, {"maxunicode", MAX_CODE_POINT}, {0}};

Value sys_add_facts(Thread *t, Value module) {
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        TRY(module_add(t, module, texts[i].name, str_from_c(t, texts[i].text)));
    }
    TRY(module_add_constants(t, module, integers));
    TRY(add_version(t, module));
    TRY(add_machine(t, module));
    TRY(module_add(t, module, "_home", VALUE_NONE));
    TRY(module_add(t, module, "flags", describe_flags(t, &configuration)));
    TRY(module_add(t, module, "dont_write_bytecode", bool_from(configuration.dont_write_bytecode)));
    TRY(module_add(t, module, "builtin_module_names", native_module_names(t)));
    return module_add(t, module, "stdlib_module_names", library_name_set(t));
}
