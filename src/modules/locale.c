// _locale: the C library's locales and message catalogues.
#include <errno.h>
#include <langinfo.h>
#include <libintl.h>
#include <limits.h>
#include <locale.h>
#include <stdlib.h>
#include <wchar.h>

#include "base/buffer.h"
#include "base/utf8.h"
#include "modules/module_exception.h"
#include "modules/posix/path.h"
#include "object/bytes.h"
#include "object/codec.h"
#include "object/dict.h"
#include "object/error.h"
#include "object/list.h"
#include "object/module.h"
#include "object/str.h"

static Type *locale_error;

// Text from a category is in the encoding of that category's locale, which need not be LC_CTYPE's.
static Value decode(Thread *t, int category, const char *text) {
    if (utf8_ascii_prefix(text, strlen(text)) == strlen(text)) return str_from_c(t, text);
    locale_t source = TRY_ALLOCATE(t, newlocale(LC_CTYPE_MASK, setlocale(category, NULL), (locale_t)0));
    Value result = str_decode(t, text, strlen(text), nl_langinfo_l(CODESET, source), "surrogateescape");
    freelocale(source);
    return result;
}

static Value locale_setlocale(Thread *t, Value module, const Arg *args) {
    const char *name = setlocale(args[0].integer, args[1].text);
    if (name) return decode(t, LC_CTYPE, name);
    return raise_error(t, locale_error, args[1].text ? "unsupported locale setting" : "locale query failed");
}

static Value locale_getencoding(Thread *t, Value module, const Arg *args) {
    const char *name = nl_langinfo(CODESET);
    return str_from_c(t, *name ? name : "utf-8");
}

// Conventions

static Value grouping_list(Thread *t, const char *sizes) {
    OWNED Value list = TRY(list_new(t));
    if (!*sizes) return take(&list);
    // The terminator is listed too: zero repeats the last size, and CHAR_MAX ends the grouping.
    do {
        TRY(list_append(t, list, small_int(*sizes)));
    } while (*sizes && *sizes++ != CHAR_MAX);
    return take(&list);
}

#define CONVENTION(field) \
    { #field, conventions.field }

static Value locale_localeconv(Thread *t, Value module, const Arg *args) {
    const struct lconv conventions = *localeconv();
    const struct {
        const char *name, *text;
    } monetary_texts[] = {CONVENTION(int_curr_symbol),   CONVENTION(currency_symbol), CONVENTION(mon_decimal_point),
                          CONVENTION(mon_thousands_sep), CONVENTION(positive_sign),   CONVENTION(negative_sign)};
    const IntConstant numbers[] = {CONVENTION(int_frac_digits), CONVENTION(frac_digits),   CONVENTION(p_cs_precedes),
                                   CONVENTION(p_sep_by_space),  CONVENTION(n_cs_precedes), CONVENTION(n_sep_by_space),
                                   CONVENTION(p_sign_posn),     CONVENTION(n_sign_posn)};
    OWNED Value dict = TRY(dict_new(t));
    for (size_t i = 0; i < COUNT_OF(monetary_texts); i++) {
        TRY(dict_set_owned(t, dict, monetary_texts[i].name, decode(t, LC_MONETARY, monetary_texts[i].text)));
    }
    TRY(dict_set_owned(t, dict, "mon_grouping", grouping_list(t, conventions.mon_grouping)));
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        TRY(dict_set_owned(t, dict, numbers[i].name, small_int(numbers[i].value)));
    }
    TRY(dict_set_owned(t, dict, "decimal_point", decode(t, LC_NUMERIC, conventions.decimal_point)));
    TRY(dict_set_owned(t, dict, "thousands_sep", decode(t, LC_NUMERIC, conventions.thousands_sep)));
    TRY(dict_set_owned(t, dict, "grouping", grouping_list(t, conventions.grouping)));
    return take(&dict);
}

static const IntConstant information_items[] = {
    INT_CONSTANT(DAY_1),     INT_CONSTANT(DAY_2),      INT_CONSTANT(DAY_3),
    INT_CONSTANT(DAY_4),     INT_CONSTANT(DAY_5),      INT_CONSTANT(DAY_6),
    INT_CONSTANT(DAY_7),     INT_CONSTANT(ABDAY_1),    INT_CONSTANT(ABDAY_2),
    INT_CONSTANT(ABDAY_3),   INT_CONSTANT(ABDAY_4),    INT_CONSTANT(ABDAY_5),
    INT_CONSTANT(ABDAY_6),   INT_CONSTANT(ABDAY_7),    INT_CONSTANT(MON_1),
    INT_CONSTANT(MON_2),     INT_CONSTANT(MON_3),      INT_CONSTANT(MON_4),
    INT_CONSTANT(MON_5),     INT_CONSTANT(MON_6),      INT_CONSTANT(MON_7),
    INT_CONSTANT(MON_8),     INT_CONSTANT(MON_9),      INT_CONSTANT(MON_10),
    INT_CONSTANT(MON_11),    INT_CONSTANT(MON_12),     INT_CONSTANT(ABMON_1),
    INT_CONSTANT(ABMON_2),   INT_CONSTANT(ABMON_3),    INT_CONSTANT(ABMON_4),
    INT_CONSTANT(ABMON_5),   INT_CONSTANT(ABMON_6),    INT_CONSTANT(ABMON_7),
    INT_CONSTANT(ABMON_8),   INT_CONSTANT(ABMON_9),    INT_CONSTANT(ABMON_10),
    INT_CONSTANT(ABMON_11),  INT_CONSTANT(ABMON_12),   INT_CONSTANT(RADIXCHAR),
    INT_CONSTANT(THOUSEP),   INT_CONSTANT(CRNCYSTR),   INT_CONSTANT(D_T_FMT),
    INT_CONSTANT(D_FMT),     INT_CONSTANT(T_FMT),      INT_CONSTANT(AM_STR),
    INT_CONSTANT(PM_STR),    INT_CONSTANT(CODESET),    INT_CONSTANT(T_FMT_AMPM),
    INT_CONSTANT(ERA),       INT_CONSTANT(ERA_D_FMT),  INT_CONSTANT(ERA_D_T_FMT),
    INT_CONSTANT(ERA_T_FMT), INT_CONSTANT(ALT_DIGITS), INT_CONSTANT(YESEXPR),
    INT_CONSTANT(NOEXPR),    INT_CONSTANT(_DATE_FMT),  {0},
};

// The C library puts a zero after each text of a list, where POSIX has semicolons between them.
static Value decode_list(Thread *t, const char *texts, size_t most) {
    SCOPED_BUFFER Buffer list = {0};
    for (size_t i = 0; i < most && *texts; i++, texts += strlen(texts) + 1) {
        if (i > 0) buffer_append_byte(&list, ';');
        buffer_append_text(&list, texts);
    }
    return list.failed ? raise_memory_error(t) : decode(t, LC_TIME, buffer_text(&list));
}

// Only the listed items are sure to be texts.
static Value locale_nl_langinfo(Thread *t, Value module, const Arg *args) {
    enum { MOST_ALTERNATIVE_DIGITS = 100 };
    int key = args[0].integer;
    if (key == ALT_DIGITS) return decode_list(t, nl_langinfo(key), MOST_ALTERNATIVE_DIGITS);
    // The count comes in the low half of what would be an address.
    if (key == ERA) return decode_list(t, nl_langinfo(key), (uint32_t)(uintptr_t)nl_langinfo(_NL_TIME_ERA_NUM_ENTRIES));
    for (const IntConstant *item = information_items; item->name; item++) {
        if (item->value == key) return decode(t, _NL_ITEM_CATEGORY(key), nl_langinfo(key));
    }
    return raise_error(t, &value_error_type, "unsupported langinfo constant");
}

// Collation

// A bytes that holds the str as a terminated array of wchar_t.
static Value widen(Thread *t, Value text) {
    ssize_t length = str_length(text);
    if (str_find_char(text, '\0', 0, length) >= 0) return raise_error(t, &value_error_type, "embedded null character");
    Value wide = TRY(bytes_new(t, (length + 1) * sizeof(wchar_t)));
    for (ssize_t i = 0; i <= length; i++) ((wchar_t *)bytes_data(wide))[i] = (wchar_t)str_char_at(text, i);
    return wide;
}

static wchar_t *wide_data(Value wide) { return (wchar_t *)bytes_data(wide); }

static Value locale_strcoll(Thread *t, Value module, const Arg *args) {
    OWNED Value left = TRY(widen(t, args[0].value));
    OWNED Value right = TRY(widen(t, args[1].value));
    return small_int(wcscoll(wide_data(left), wide_data(right)));
}

static Value locale_strxfrm(Thread *t, Value module, const Arg *args) {
    OWNED Value text = TRY(widen(t, args[0].value));
    enum { USUAL_ROOM = 96 };
    OWNED Value key = TRY(bytes_new(t, USUAL_ROOM * sizeof(wchar_t)));
    size_t length = wcsxfrm(wide_data(key), wide_data(text), USUAL_ROOM);
    if (length >= USUAL_ROOM) {
        replace(&key, TRY(bytes_new(t, (length + 1) * sizeof(wchar_t))));
        wcsxfrm(wide_data(key), wide_data(text), length + 1);
    }
    for (size_t i = 0; i < length; i++) {
        if ((uint32_t)wide_data(key)[i] <= MAX_CODE_POINT) continue;
        return raise_error(t, &value_error_type, "character U+%x is not in range [U+0000; U+10ffff]",
                           wide_data(key)[i]);
    }
    return str_from_chars(t, sizeof(wchar_t), wide_data(key), length);
}

// Message catalogues

static Value locale_gettext(Thread *t, Value module, const Arg *args) {
    return decode(t, LC_CTYPE, gettext(args[0].text));
}

static Value locale_dgettext(Thread *t, Value module, const Arg *args) {
    return decode(t, LC_CTYPE, dgettext(args[0].text, args[1].text));
}

static Value locale_dcgettext(Thread *t, Value module, const Arg *args) {
    return decode(t, LC_CTYPE, dcgettext(args[0].text, args[1].text, args[2].integer));
}

static Value locale_textdomain(Thread *t, Value module, const Arg *args) {
    return decode(t, LC_CTYPE, TRY_ALLOCATE(t, textdomain(args[0].text)));
}

static Value locale_bindtextdomain(Thread *t, Value module, const Arg *args) {
    if (!*args[0].text) return raise_error(t, &value_error_type, "domain must be a non-empty string");
    OWNED Value folder = is_none(args[1].value) ? VALUE_EMPTY : TRY(path_encode(t, args[1].value));
    return file_system_decode_c(
        t, TRY_ALLOCATE(t, bindtextdomain(args[0].text, is_empty(folder) ? NULL : bytes_data(folder))));
}

static Value locale_bind_codeset(Thread *t, Value module, const Arg *args) {
    const char *codeset = bind_textdomain_codeset(args[0].text, args[1].text);
    return codeset ? decode(t, LC_CTYPE, codeset) : VALUE_NONE;
}

static const Method functions[] = {
    {"setlocale(category: int, locale: utf8 | None = None, /)", locale_setlocale,
     "Set a category's locale, or ask what it is."},
    {"getencoding()", locale_getencoding, "The encoding of the current locale."},
    {"localeconv()", locale_localeconv, "How the locale writes numbers and money."},
    {"nl_langinfo(key: int, /)", locale_nl_langinfo, "One of the locale's names or formats."},
    {"strcoll(os1: str, os2: str, /)", locale_strcoll, "Compare two strings in the locale's order."},
    {"strxfrm(string: str, /)", locale_strxfrm, "A key that sorts the string in the locale's order."},
    {"gettext(msg: utf8, /)", locale_gettext, "The message's translation."},
    {"dgettext(domain: utf8 | None, msg: utf8, /)", locale_dgettext, "The message's translation in a domain."},
    {"dcgettext(domain: utf8 | None, msg: utf8, category: int, /)", locale_dcgettext,
     "The message's translation in a domain, for a category's locale."},
    {"textdomain(domain: utf8 | None, /)", locale_textdomain, "Set the default domain, or ask what it is."},
    {"bindtextdomain(domain: utf8, dir, /)", locale_bindtextdomain,
     "Set the folder of a domain's catalogues, or ask what it is."},
    {"bind_textdomain_codeset(domain: utf8, codeset: utf8 | None)", locale_bind_codeset,
     "Set the encoding of a domain's translations, or ask what it is."},
    {0},
};

static const IntConstant constants[] = {
    INT_CONSTANT(LC_CTYPE),    INT_CONSTANT(LC_TIME),     INT_CONSTANT(LC_COLLATE),
    INT_CONSTANT(LC_MESSAGES), INT_CONSTANT(LC_MONETARY), INT_CONSTANT(LC_NUMERIC),
    INT_CONSTANT(LC_ALL),      INT_CONSTANT(CHAR_MAX),    {0},
};

static Value populate(Thread *t, Value module) {
    TRY(module_add_constants(t, module, constants));
    TRY(module_add_constants(t, module, information_items));
    return module_add_exception(t, module, "locale.Error", &exception_type, &locale_error);
}

NATIVE_MODULE(_locale, .doc = "The C library's locales.", .functions = functions, .populate = populate);
