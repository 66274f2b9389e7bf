// The module syslog: messages for the system's log.
#include <syslog.h>

#include "modules/posix/system_call.h"
#include "object/int.h"
#include "object/list.h"
#include "object/module.h"
#include "object/name.h"
#include "object/operations.h"
#include "object/str.h"

// The C library keeps a pointer to this str's text for as long as the log is open.
static Value identity;
static bool is_open;

// The script's name without its folder, or VALUE_EMPTY to leave the choice to the C library.
static Value script_name(Thread *t) {
    Value arguments = sys_find(NAME(argv));
    if (is_empty(arguments) || !is_list(arguments) || list_length(arguments) == 0) return VALUE_EMPTY;
    Value script = list_items(arguments)[0];
    if (!is_str(script) || str_length(script) == 0) return VALUE_EMPTY;
    return str_slice(t, script, str_find_last_char(script, '/', 0, str_length(script)) + 1, str_length(script));
}

static Value open_log(Thread *t, Value given_name, ssize_t options, ssize_t facility) {
    OWNED Value name = is_empty(given_name) ? TRY(script_name(t)) : retain(given_name);
    const char *text = is_empty(name) ? NULL : str_utf8(t, name, NULL);
    if (!text && !is_empty(name)) return VALUE_ERROR;
    if (audit_is_active) {
        OWNED Value option_bits = TRY(int_from(t, options));
        OWNED Value facility_code = TRY(int_from(t, facility));
        TRY(AUDIT(t, "syslog.openlog", text ? name : VALUE_NONE, option_bits, facility_code));
    }
    openlog(text, (int)options, (int)facility);
    is_open = true;
    // Given no name, the C library goes on using the one before.
    if (text) replace(&identity, take(&name));
    return VALUE_NONE;
}

static Value syslog_openlog(Thread *t, Value module, const Arg *args) {
    return open_log(t, args[0].value, args[1].index, args[2].index);
}

static Value syslog_syslog(Thread *t, Value module, const Arg *args) {
    const Arguments *given = args[0].rest;
    if (given->count != 1 && given->count != 2) {
        return raise_error(t, &type_error_type, "syslog.syslog requires 1 to 2 arguments");
    }
    int priority = LOG_INFO;
    if (given->count == 2) TRY(int_to_int(t, given->values[0], &priority));
    Value message = given->values[given->count - 1];
    if (!is_str(message)) {
        return raise_error(t, &type_error_type, "syslog() argument %zu must be str, not %s", given->count,
                           is_none(message) ? "None" : type_name_of(message));
    }
    const char *text = str_to_c(t, message);
    if (!text) return VALUE_ERROR;
    TRY(AUDIT(t, "syslog.syslog", small_int(priority), message));
    if (!is_open) TRY(open_log(t, VALUE_EMPTY, 0, LOG_USER));
    // The C library reads the name under a lock that openlog and closelog take too, so it cannot be freed meanwhile.
    global_lock_release(t);
    syslog(priority, "%s", text);
    global_lock_acquire(t);
    return VALUE_NONE;
}

static Value syslog_closelog(Thread *t, Value module, const Arg *args) {
    TRY(audit_bare(t, "syslog.closelog"));
    if (!is_open) return VALUE_NONE;
    closelog();
    is_open = false;
    clear(&identity);
    return VALUE_NONE;
}

static Value syslog_setlogmask(Thread *t, Value module, const Arg *args) {
    OWNED Value mask = TRY(int_from(t, args[0].index));
    TRY(AUDIT(t, "syslog.setlogmask", mask));
    return small_int(setlogmask((int)args[0].index));
}

// The bit for a priority. Only the low bits of one that is out of range count.
static uint32_t priority_bit(size_t priority) { return UINT32_C(1) << priority % 32; }

static Value syslog_log_mask(Thread *t, Value module, const Arg *args) {
    return small_int((int32_t)priority_bit(args[0].index));
}

static Value syslog_log_upto(Thread *t, Value module, const Arg *args) {
    return small_int((int32_t)(priority_bit((size_t)args[0].index + 1) - 1));
}

static const Method syslog_functions[] = {
    {"openlog(ident: str = ?, logoption: index = 0, facility: index = 8)", syslog_openlog,
     "Choose the name, options and facility of the messages to come. The name is by default the script's."},
    {"syslog(*args: grouped)", syslog_syslog,
     "syslog([priority,] message)\n\nSend a message to the log, by default at LOG_INFO."},
    {"closelog()", syslog_closelog, "Close the log, and forget what openlog() chose."},
    {"setlogmask(maskpri: index, /)", syslog_setlogmask, "Choose the priorities to send; return the mask before."},
    {"LOG_MASK(pri: index, /)", syslog_log_mask, "Return the mask of one priority."},
    {"LOG_UPTO(pri: index, /)", syslog_log_upto, "Return the mask of a priority and all that are more urgent."},
    {0},
};

// clang-format off
static const IntConstant syslog_constants[] = {
    INT_CONSTANT(LOG_EMERG), INT_CONSTANT(LOG_ALERT), INT_CONSTANT(LOG_CRIT), INT_CONSTANT(LOG_ERR),
    INT_CONSTANT(LOG_WARNING), INT_CONSTANT(LOG_NOTICE), INT_CONSTANT(LOG_INFO), INT_CONSTANT(LOG_DEBUG),
    INT_CONSTANT(LOG_PID), INT_CONSTANT(LOG_CONS), INT_CONSTANT(LOG_NDELAY), INT_CONSTANT(LOG_ODELAY),
    INT_CONSTANT(LOG_NOWAIT), INT_CONSTANT(LOG_PERROR),
    INT_CONSTANT(LOG_KERN), INT_CONSTANT(LOG_USER), INT_CONSTANT(LOG_MAIL), INT_CONSTANT(LOG_DAEMON),
    INT_CONSTANT(LOG_AUTH), INT_CONSTANT(LOG_LPR), INT_CONSTANT(LOG_SYSLOG), INT_CONSTANT(LOG_CRON),
    INT_CONSTANT(LOG_UUCP), INT_CONSTANT(LOG_NEWS), INT_CONSTANT(LOG_AUTHPRIV),
    INT_CONSTANT(LOG_LOCAL0), INT_CONSTANT(LOG_LOCAL1), INT_CONSTANT(LOG_LOCAL2), INT_CONSTANT(LOG_LOCAL3),
    INT_CONSTANT(LOG_LOCAL4), INT_CONSTANT(LOG_LOCAL5), INT_CONSTANT(LOG_LOCAL6), INT_CONSTANT(LOG_LOCAL7),
    {0},
};
// clang-format on

static Value syslog_populate(Thread *t, Value module) { return module_add_constants(t, module, syslog_constants); }

NATIVE_MODULE(syslog, .doc = "Messages for the system's log.", .functions = syslog_functions,
              .populate = syslog_populate);
