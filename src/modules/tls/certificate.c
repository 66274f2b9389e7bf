// Certificates: as the dict that getpeercert gives, and as objects.
#include <arpa/inet.h>

#include "modules/tls/tls.h"

#define TRY_MEMORY_BIO(t, name)                                           \
    SCOPED_NATIVE(BIO, name, BIO_free_all, tls.BIO_new(tls.BIO_s_mem())); \
    if (!(name)) return raise_memory_error(t)

// What has been written to a memory BIO, as a str.
static Value bio_to_str(Thread *t, BIO *bio) {
    char *data = NULL;
    long size = BIO_get_mem_data(bio, &data);
    return size > 0 ? str_from_utf8(t, data, size) : EMPTY_STR;
}

static Value plain_text(Thread *t, const ASN1_STRING *text) {
    return str_from_utf8(t, (const char *)tls.ASN1_STRING_get0_data(text), tls.ASN1_STRING_length(text));
}

// Its name if it has one, or else its numbers.
static Value identifier_text(Thread *t, const ASN1_OBJECT *identifier) {
    int length = tls.OBJ_obj2txt(NULL, 0, identifier, false);
    if (length < 0) return raise_tls_error(t, NULL);
    OWNED Value text = TRY(bytes_new(t, length + 1));
    tls.OBJ_obj2txt(bytes_data(text), length + 1, identifier, false);
    return str_from_c(t, bytes_data(text));
}

static Value describe_attribute(Thread *t, const X509_NAME_ENTRY *entry) {
    unsigned char *text;
    int size = tls.ASN1_STRING_to_UTF8(&text, tls.X509_NAME_ENTRY_get_data(entry));
    if (size < 0) return raise_tls_error(t, NULL);
    Value pair =
        TUPLE_OWNED(t, identifier_text(t, tls.X509_NAME_ENTRY_get_object(entry)), str_from_utf8(t, (char *)text, size));
    OPENSSL_free(text);
    return pair;
}

// A tuple of levels, each a tuple of (attribute, value) pairs.
static Value describe_name(Thread *t, const X509_NAME *name) {
    OWNED Value levels = TRY(list_new(t));
    OWNED Value level = TRY(list_new(t));
    for (int i = 0, count = tls.X509_NAME_entry_count(name); i < count; i++) {
        const X509_NAME_ENTRY *entry = tls.X509_NAME_get_entry(name, i);
        TRY(list_append_owned(t, level, TRY(describe_attribute(t, entry))));
        if (i + 1 < count &&
            tls.X509_NAME_ENTRY_set(tls.X509_NAME_get_entry(name, i + 1)) == tls.X509_NAME_ENTRY_set(entry)) {
            continue;
        }
        TRY(list_append_owned(t, levels, TRY(list_to_tuple(t, level))));
        list_clear(level);
    }
    return list_to_tuple(t, levels);
}

static Value describe_address(Thread *t, const ASN1_STRING *address) {
    const unsigned char *bytes = tls.ASN1_STRING_get0_data(address);
    size_t size = tls.ASN1_STRING_length(address);
    if (size == sizeof(struct in_addr)) return str_format(t, "%d.%d.%d.%d", bytes[0], bytes[1], bytes[2], bytes[3]);
    if (size != sizeof(struct in6_addr)) return str_from_c(t, "<invalid>");
    uint16_t groups[sizeof(struct in6_addr) / sizeof(uint16_t)];
    memcpy(groups, bytes, size);
    return str_format(t, "%X:%X:%X:%X:%X:%X:%X:%X", ntohs(groups[0]), ntohs(groups[1]), ntohs(groups[2]),
                      ntohs(groups[3]), ntohs(groups[4]), ntohs(groups[5]), ntohs(groups[6]), ntohs(groups[7]));
}

// OpenSSL's printing stops at a NUL, so it serves only for the kinds of name that nothing is matched against.
static Value describe_rare_name(Thread *t, GENERAL_NAME *name) {
    TRY_MEMORY_BIO(t, bio);
    tls.GENERAL_NAME_print(bio, name);
    OWNED Value text = TRY(bio_to_str(t, bio));
    OWNED Value colon = str_from_char(t, ':');
    OWNED Value parts = TRY(str_split(t, text, colon, 1));
    return list_length(parts) == 2 ? list_to_tuple(t, parts)
                                   : raise_error(t, &value_error_type, "Invalid value %U", text);
}

static Value describe_other_name(Thread *t, GENERAL_NAME *name) {
    switch (name->type) {
        case GEN_DNS: return TUPLE_OWNED(t, NAME(DNS), plain_text(t, name->d.dNSName));
        case GEN_EMAIL: return TUPLE_OWNED(t, NAME(email), plain_text(t, name->d.rfc822Name));
        case GEN_URI: return TUPLE_OWNED(t, NAME(URI), plain_text(t, name->d.uniformResourceIdentifier));
        case GEN_DIRNAME: return TUPLE_OWNED(t, NAME(DirName), describe_name(t, name->d.directoryName));
        case GEN_IPADD: return TUPLE_OWNED(t, str_from_c(t, "IP Address"), describe_address(t, name->d.iPAddress));
        case GEN_RID: return TUPLE_OWNED(t, str_from_c(t, "Registered ID"), identifier_text(t, name->d.registeredID));
        default: return describe_rare_name(t, name);
    }
}

static Value add_unless_empty(Thread *t, Value facts, const char *key, Value list) {
    return list_length(list) == 0 ? VALUE_NONE : dict_set_owned(t, facts, key, list_to_tuple(t, list));
}

static Value append_location(Thread *t, Value list, const GENERAL_NAME *name) {
    if (name->type != GEN_URI) return VALUE_NONE;
    return list_append_owned(t, list, TRY(plain_text(t, name->d.uniformResourceIdentifier)));
}

#define EXTENSION(Native, certificate, identifier) ((Native *)tls.X509_get_ext_d2i(certificate, identifier, NULL, NULL))

static Value add_other_names(Thread *t, Value facts, X509 *certificate) {
    SCOPED_NATIVE(GENERAL_NAMES, names, GENERAL_NAMES_free,
                  EXTENSION(GENERAL_NAMES, certificate, NID_subject_alt_name));
    OWNED Value list = TRY(list_new(t));
    for (int i = 0; i < sk_GENERAL_NAME_num(names); i++) {
        TRY(list_append_owned(t, list, TRY(describe_other_name(t, sk_GENERAL_NAME_value(names, i)))));
    }
    return add_unless_empty(t, facts, "subjectAltName", list);
}

static Value add_authority_locations(Thread *t, Value facts, X509 *certificate, const char *key, int method) {
    SCOPED_NATIVE(AUTHORITY_INFO_ACCESS, ways, AUTHORITY_INFO_ACCESS_free,
                  EXTENSION(AUTHORITY_INFO_ACCESS, certificate, NID_info_access));
    OWNED Value list = TRY(list_new(t));
    for (int i = 0; i < sk_ACCESS_DESCRIPTION_num(ways); i++) {
        const ACCESS_DESCRIPTION *way = sk_ACCESS_DESCRIPTION_value(ways, i);
        if (tls.OBJ_obj2nid(way->method) == method) TRY(append_location(t, list, way->location));
    }
    return add_unless_empty(t, facts, key, list);
}

static Value add_revocation_locations(Thread *t, Value facts, X509 *certificate) {
    SCOPED_NATIVE(CRL_DIST_POINTS, points, CRL_DIST_POINTS_free,
                  EXTENSION(CRL_DIST_POINTS, certificate, NID_crl_distribution_points));
    OWNED Value list = TRY(list_new(t));
    for (int i = 0; i < sk_DIST_POINT_num(points); i++) {
        const DIST_POINT_NAME *point = sk_DIST_POINT_value(points, i)->distpoint;
        bool has_full_names = point && point->type == 0;
        for (int j = 0; has_full_names && j < sk_GENERAL_NAME_num(point->name.fullname); j++) {
            TRY(append_location(t, list, sk_GENERAL_NAME_value(point->name.fullname, j)));
        }
    }
    return add_unless_empty(t, facts, "crlDistributionPoints", list);
}

static Value describe_time(Thread *t, const ASN1_TIME *time) {
    TRY_MEMORY_BIO(t, bio);
    tls.ASN1_TIME_print(bio, time);
    return bio_to_str(t, bio);
}

static Value describe_serial_number(Thread *t, X509 *certificate) {
    TRY_MEMORY_BIO(t, bio);
    tls.i2a_ASN1_INTEGER(bio, tls.X509_get_serialNumber(certificate));
    return bio_to_str(t, bio);
}

static Value encode_der(Thread *t, X509 *certificate) {
    unsigned char *data = NULL;
    int size = tls.i2d_X509(certificate, &data);
    if (size < 0) return raise_tls_error(t, NULL);
    Value bytes = bytes_from(t, data, size);
    OPENSSL_free(data);
    return bytes;
}

Value certificate_describe(Thread *t, X509 *certificate, bool as_der) {
    if (as_der) return encode_der(t, certificate);
    OWNED Value facts = TRY(dict_new(t));
    TRY(dict_set_owned(t, facts, "subject", describe_name(t, tls.X509_get_subject_name(certificate))));
    TRY(dict_set_owned(t, facts, "issuer", describe_name(t, tls.X509_get_issuer_name(certificate))));
    TRY(dict_set_owned(t, facts, "version", int_from_wide(t, (__int128)tls.X509_get_version(certificate) + 1)));
    TRY(dict_set_owned(t, facts, "serialNumber", describe_serial_number(t, certificate)));
    TRY(dict_set_owned(t, facts, "notBefore", describe_time(t, tls.X509_get0_notBefore(certificate))));
    TRY(dict_set_owned(t, facts, "notAfter", describe_time(t, tls.X509_get0_notAfter(certificate))));
    TRY(add_other_names(t, facts, certificate));
    TRY(add_authority_locations(t, facts, certificate, "OCSP", NID_ad_OCSP));
    TRY(add_authority_locations(t, facts, certificate, "caIssuers", NID_ad_ca_issuers));
    TRY(add_revocation_locations(t, facts, certificate));
    return take(&facts);
}

// The type

typedef struct {
    Object header;
    X509 *native;
} Certificate;

static Value append_certificate(Thread *t, Value list, X509 *native) {
    Value self = TRY(object_new(t, &certificate_type, 0));
    tls.X509_up_ref(native);
    AS(Certificate, self)->native = native;
    return list_append_owned(t, list, self);
}

Value certificate_list(Thread *t, X509 *first, STACK_OF(X509) * rest) {
    OWNED Value list = TRY(list_new(t));
    if (first) TRY(append_certificate(t, list, first));
    for (int i = 0; i < sk_X509_num(rest); i++) TRY(append_certificate(t, list, sk_X509_value(rest, i)));
    return take(&list);
}

static void certificate_destroy(Object *self) { tls.X509_free(((Certificate *)self)->native); }

static Value certificate_public_bytes(Thread *t, Value self, const Arg *args) {
    if (args[0].integer == ENCODING_DER) return encode_der(t, AS(Certificate, self)->native);
    if (args[0].integer != ENCODING_PEM) return raise_error(t, &value_error_type, "Unsupported format");
    TRY_MEMORY_BIO(t, bio);
    return tls.PEM_write_bio_X509(bio, AS(Certificate, self)->native) ? bio_to_str(t, bio) : raise_tls_error(t, NULL);
}

static Value certificate_get_info(Thread *t, Value self, const Arg *args) {
    return certificate_describe(t, AS(Certificate, self)->native, false);
}

static Value certificate_repr(Thread *t, Value self) {
    TRY_MEMORY_BIO(t, bio);
    tls.X509_NAME_print_ex(bio, tls.X509_get_subject_name(AS(Certificate, self)->native), 0, XN_FLAG_RFC2253);
    OWNED Value subject = TRY(bio_to_str(t, bio));
    return str_format(t, "<%T %R>", self, subject);
}

static Value certificate_hash(Thread *t, Value self, Hash *result) {
    *result = (uint32_t)tls.X509_subject_name_hash(AS(Certificate, self)->native);
    return VALUE_NONE;
}

static Value certificate_compare(Thread *t, Value self, Value other, CompareOp op) {
    if (!has_type(other, &certificate_type) || (op != OP_EQUAL && op != OP_NOT_EQUAL)) return VALUE_NOT_IMPLEMENTED;
    return bool_from(order_satisfies(tls.X509_cmp(AS(Certificate, self)->native, AS(Certificate, other)->native), op));
}

static const Method certificate_methods[] = {
    {"public_bytes($self, /, format: int = 1)", certificate_public_bytes, "Return it as PEM text or DER bytes."},
    {"get_info($self, /)", certificate_get_info, "Return it as a dict, like getpeercert."},
    {0},
};

static TypeTable certificate_table = {
    .destroy = certificate_destroy,
    .methods = certificate_methods,
    .repr = certificate_repr,
    .hash = certificate_hash,
    .compare = certificate_compare,
};

STATIC_TYPE(certificate_type, .name = "_ssl.Certificate", .basic_size = sizeof(Certificate),
            .table = &certificate_table);
