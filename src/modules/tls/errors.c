// OpenSSL's errors as SSLError and its subclasses.
#include "modules/module_exception.h"
#include "modules/tls/tls.h"
#include "object/ascii.h"
#include "object/attribute.h"
#include "object/exception.h"
#include "object/str_builder.h"

static Type *verification_error, *closed_error, *want_read_error, *want_write_error, *system_call_error,
    *cut_short_error;

static Value tls_error_str(Thread *t, Value self) {
    Value description = AS(OSError, self)->description;
    return !is_empty(description) && is_str(description) ? retain(description) : str_of(t, as_exception(self)->args);
}

static TypeTable tls_error_table = {.str = tls_error_str};
STATIC_TYPE(tls_error_type, .name = "ssl.SSLError", .base = &os_error_type, .basic_size = sizeof(OSError),
            .flags = TYPE_COLLECTED | TYPE_SUBCLASSABLE, .dict_offset = offsetof(Exception, dict),
            .table = &tls_error_table, .doc = "An error in TLS.");

static Value add_verification_error(Thread *t, Value module) {
    static const char name[] = "SSLCertVerificationError";
    if (!verification_error) {
        OWNED Value bases = TRY(TUPLE(t, value_of(&tls_error_type), value_of(&value_error_type)));
        OWNED Value namespace = TRY(dict_new(t));
        TRY(dict_set(t, namespace, NAME(__module__), NAME(ssl)));
        verification_error = as_type(TRY(class_new(t, name, bases, namespace)));
    }
    return module_add(t, module, name, retain(value_of(verification_error)));
}

Value tls_add_errors(Thread *t, Value module) {
    TRY(module_add_type(t, module, &tls_error_type));
    TRY(add_verification_error(t, module));
    TRY(module_add_exception(t, module, "ssl.SSLZeroReturnError", &tls_error_type, &closed_error));
    TRY(module_add_exception(t, module, "ssl.SSLWantReadError", &tls_error_type, &want_read_error));
    TRY(module_add_exception(t, module, "ssl.SSLWantWriteError", &tls_error_type, &want_write_error));
    TRY(module_add_exception(t, module, "ssl.SSLSyscallError", &tls_error_type, &system_call_error));
    TRY(module_add_exception(t, module, "ssl.SSLEOFError", &tls_error_type, &cut_short_error));
    TRY(exception_document(t, verification_error, "The other end's certificate is not to be trusted."));
    TRY(exception_document(t, closed_error, "The other end closed the connection in good order."));
    TRY(exception_document(t, want_read_error, "Try again once there is more to read."));
    TRY(exception_document(t, want_write_error, "Try again once there is room to write."));
    TRY(exception_document(t, system_call_error, "A system call under the connection failed."));
    return exception_document(t, cut_short_error, "The connection ended without warning.");
}

static Value library_name(Thread *t, unsigned long error) {
#define LIBRARY(name) [ERR_LIB_##name] = #name
    static const char *const names[] = {
        LIBRARY(SYS),    LIBRARY(BN),     LIBRARY(RSA),  LIBRARY(DH),   LIBRARY(EVP),    LIBRARY(BUF), LIBRARY(OBJ),
        LIBRARY(PEM),    LIBRARY(DSA),    LIBRARY(X509), LIBRARY(ASN1), LIBRARY(CONF),   LIBRARY(EC),  LIBRARY(SSL),
        LIBRARY(CRYPTO), LIBRARY(X509V3), LIBRARY(BIO),  LIBRARY(RAND), LIBRARY(PKCS12), LIBRARY(UI),  LIBRARY(PROV),
    };
    size_t library = ERR_GET_LIB(error);
    return str_from_c_or_none(t, library < COUNT_OF(names) ? names[library] : NULL);
}

// OpenSSL makes each reason's text from the name of its constant, which is what Python code compares with.
static Value reason_name(Thread *t, unsigned long error) {
    const char *text = tls.ERR_reason_error_string(error);
    if (!text || ERR_COMMON_ERROR(error)) return VALUE_NONE;
    STR_BUILDER(name);
    static const char renamed[] = "ssl/tls";
    if (strncmp(text, renamed, strlen(renamed)) == 0) {
        str_builder_append_c(&name, "SSLV3");
        text += strlen(renamed);
    }
    for (; *text; text++) str_builder_append_char(&name, *text == ' ' ? '_' : ascii_to_upper(*text));
    return str_builder_finish(t, &name);
}

static Value describe_verdict(Thread *t, const Connection *connection, long verdict) {
    const char *mismatch = verdict == X509_V_ERR_HOSTNAME_MISMATCH     ? "Hostname"
                           : verdict == X509_V_ERR_IP_ADDRESS_MISMATCH ? "IP address"
                                                                       : NULL;
    if (!mismatch || is_empty(connection->server_name)) {
        return str_from_c(t, tls.X509_verify_cert_error_string(verdict));
    }
    return str_format(t, "%s mismatch, certificate is not valid for '%U'.", mismatch, connection->server_name);
}

// `unverified` is the connection whose peer's certificate was refused, or NULL.
static Value raise_described(Thread *t, Type *class, int number, const char *message, const Connection *unverified) {
    unsigned long error = tls.ERR_peek_last_error();
    tls.ERR_clear_error();
    OWNED Value library = error ? TRY(library_name(t, error)) : VALUE_NONE;
    OWNED Value reason = error ? TRY(reason_name(t, error)) : VALUE_NONE;
    if (!message && error) message = tls.ERR_reason_error_string(error);
    long verdict = unverified ? tls.SSL_get_verify_result(unverified->native) : X509_V_OK;
    OWNED Value explanation = unverified ? TRY(describe_verdict(t, unverified, verdict)) : VALUE_EMPTY;

    STR_BUILDER(text);
    if (!is_none(library)) TRY(str_builder_format(t, &text, is_none(reason) ? "[%U] " : "[%U: %U] ", library, reason));
    str_builder_append_c(&text, message ? message : "unknown error");
    if (unverified) TRY(str_builder_format(t, &text, ": %U", explanation));
    OWNED Value description = TRY(str_builder_finish(t, &text));
    OWNED Value exception = TRY(exception_new(t, class, VALUES(small_int(number), description)));
    TRY(attribute_set(t, exception, NAME(library), library));
    TRY(attribute_set(t, exception, NAME(reason), reason));
    if (unverified) {
        TRY(attribute_set(t, exception, NAME(verify_code), small_int(verdict)));
        TRY(attribute_set(t, exception, NAME(verify_message), explanation));
    }
    return raise_instance(t, exception);
}

Value raise_tls_error(Thread *t, const char *message) {
    if (message) tls.ERR_clear_error();
    return raise_described(t, &tls_error_type, ERR_GET_REASON(tls.ERR_peek_last_error()), message, NULL);
}

static Value raise_system_error(Thread *t, int number) {
    tls.ERR_clear_error();
    return check_error_number(t, number);
}

Value raise_tls_file_error(Thread *t) { return errno ? raise_system_error(t, errno) : raise_tls_error(t, NULL); }

Value raise_connection_error(Thread *t, const Connection *connection, int code, int system_error) {
    static const char cut_short[] = "EOF occurred in violation of protocol";
    unsigned long error = tls.ERR_peek_last_error();
    int reason = ERR_GET_LIB(error) == ERR_LIB_SSL ? ERR_GET_REASON(error) : 0;
    if (ERR_GET_LIB(error) == ERR_LIB_SYS) return raise_system_error(t, ERR_GET_REASON(error));
    if (reason == SSL_R_CERTIFICATE_VERIFY_FAILED) {
        return raise_described(t, verification_error, code, NULL, connection);
    }
    if (reason == SSL_R_UNEXPECTED_EOF_WHILE_READING) {
        return raise_described(t, cut_short_error, ERROR_EOF, cut_short, NULL);
    }
    switch (code) {
        case SSL_ERROR_ZERO_RETURN:
            return raise_described(t, closed_error, code, "TLS/SSL connection has been closed (EOF)", NULL);
        case SSL_ERROR_WANT_READ:
            return raise_described(t, want_read_error, code, "The operation did not complete (read)", NULL);
        case SSL_ERROR_WANT_WRITE:
            return raise_described(t, want_write_error, code, "The operation did not complete (write)", NULL);
        case SSL_ERROR_SYSCALL:
            if (error) return raise_described(t, system_call_error, code, NULL, NULL);
            if (system_error) return raise_system_error(t, system_error);
            return raise_described(t, cut_short_error, ERROR_EOF, cut_short, NULL);
        case SSL_ERROR_SSL:
            return raise_described(t, &tls_error_type, code, error ? NULL : "A failure in the SSL library occurred",
                                   NULL);
        default: return raise_described(t, &tls_error_type, ERROR_INVALID_CODE, "Invalid error code", NULL);
    }
}
