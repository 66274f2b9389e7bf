// The module termios: the settings of terminals.
#include <limits.h>
#include <linux/serial.h>
#include <sys/ioctl.h>
#include <termios.h>

#include "modules/module_exception.h"
#include "modules/posix/posix.h"
#include "object/exception.h"

// The items of the list that stands for a terminal's settings.
enum { INPUT_FLAGS, OUTPUT_FLAGS, CONTROL_FLAGS, LOCAL_FLAGS, INPUT_SPEED, OUTPUT_SPEED, CHARACTERS, SETTING_COUNT };

static Type *termios_error;

static Value check(Thread *t, int64_t result) {
    if (result >= 0) return VALUE_NONE;
    if (error_is_pending(t)) return VALUE_ERROR;
    Value number = small_int(errno);
    OWNED Value message = TRY(file_system_decode_c(t, strerror(errno)));
    OWNED Value error = TRY(exception_new(t, termios_error, VALUES(number, message)));
    return raise_instance(t, error);
}

#define TRY_TERMINAL(t, args) TRY_CONVERT(t, int, descriptor_of, (args)[0].value)

static Value list_characters(Thread *t, const struct termios *settings) {
    OWNED Value list = TRY(list_new(t));
    for (size_t i = 0; i < NCCS; i++) {
        // Outside canonical mode these two are counts.
        bool is_count = (i == VMIN || i == VTIME) && !(settings->c_lflag & ICANON);
        TRY(list_append_owned(t, list,
                              is_count ? small_int(settings->c_cc[i]) : TRY(bytes_from(t, &settings->c_cc[i], 1))));
    }
    return take(&list);
}

static Value termios_tcgetattr(Thread *t, Value module, const Arg *args) {
    struct termios settings;
    TRY(check(t, tcgetattr(TRY_TERMINAL(t, args), &settings)));
    OWNED Value characters = TRY(list_characters(t, &settings));
    return list_from_values(
        t, VALUES(small_int(settings.c_iflag), small_int(settings.c_oflag), small_int(settings.c_cflag),
                  small_int(settings.c_lflag), small_int(cfgetispeed(&settings)), small_int(cfgetospeed(&settings)),
                  characters));
}

static Value parse_characters(Thread *t, Value list, struct termios *settings) {
    if (!is_list(list) || list_length(list) != NCCS) {
        return raise_error(t, &type_error_type, "tcsetattr: attributes[6] must be %d element list", NCCS);
    }
    for (size_t i = 0; i < NCCS; i++) {
        Value item = list_items(list)[i];
        if (!is_int(item) && !(is_bytes(item) && bytes_length(item) == 1)) {
            return raise_error(t, &type_error_type, "tcsetattr: elements of attributes must be characters or integers");
        }
        settings->c_cc[i] = (cc_t)(is_int(item) ? TRY_OFFSET(t, item) : bytes_data(item)[0]);
    }
    return VALUE_NONE;
}

static Value termios_tcsetattr(Thread *t, Value module, const Arg *args) {
    int terminal = TRY_TERMINAL(t, args);
    if (!is_list(args[2].value) || list_length(args[2].value) != SETTING_COUNT) {
        return raise_error(t, &type_error_type, "tcsetattr, arg 3: must be 7 element list");
    }
    OWNED Value given = TRY(list_to_tuple(t, args[2].value));
    const Value *items = tuple_items(given);
    struct termios settings;
    TRY(check(t, tcgetattr(terminal, &settings)));
    settings.c_iflag = (tcflag_t)TRY_OFFSET(t, items[INPUT_FLAGS]);
    settings.c_oflag = (tcflag_t)TRY_OFFSET(t, items[OUTPUT_FLAGS]);
    settings.c_cflag = (tcflag_t)TRY_OFFSET(t, items[CONTROL_FLAGS]);
    settings.c_lflag = (tcflag_t)TRY_OFFSET(t, items[LOCAL_FLAGS]);
    TRY(parse_characters(t, items[CHARACTERS], &settings));
    TRY(check(t, cfsetispeed(&settings, (speed_t)TRY_OFFSET(t, items[INPUT_SPEED]))));
    TRY(check(t, cfsetospeed(&settings, (speed_t)TRY_OFFSET(t, items[OUTPUT_SPEED]))));
    return check(t, BLOCKING(t, tcsetattr(terminal, args[1].integer, &settings)));
}

// Defines the function that makes one call on the terminal.
#define TERMINAL_CALL(name, ...)                                            \
    static Value termios_##name(Thread *t, Value module, const Arg *args) { \
        int terminal = TRY_TERMINAL(t, args);                               \
        return check(t, BLOCKING(t, name(terminal, ##__VA_ARGS__)));        \
    }

TERMINAL_CALL(tcsendbreak, args[1].integer)
TERMINAL_CALL(tcdrain)
TERMINAL_CALL(tcflush, args[1].integer)
TERMINAL_CALL(tcflow, args[1].integer)

static Value termios_tcgetwinsize(Thread *t, Value module, const Arg *args) {
    struct winsize size;
    TRY(check(t, ioctl(TRY_TERMINAL(t, args), TIOCGWINSZ, &size)));
    return TUPLE(t, small_int(size.ws_row), small_int(size.ws_col));
}

static Value termios_tcsetwinsize(Thread *t, Value module, const Arg *args) {
    int terminal = TRY_TERMINAL(t, args);
    OWNED Value pair = is_sequence(args[1].value) ? TRY(tuple_from_iterable(t, args[1].value)) : EMPTY_TUPLE;
    if (tuple_length(pair) != 2) {
        return raise_error(t, &type_error_type, "tcsetwinsize, arg 2: must be a two-item sequence");
    }
    uint64_t rows = TRY_OFFSET(t, tuple_items(pair)[0]), columns = TRY_OFFSET(t, tuple_items(pair)[1]);
    if (MAX(rows, columns) > USHRT_MAX) return raise_error(t, &overflow_error_type, "winsize value(s) out of range.");
    struct winsize size;
    TRY(check(t, ioctl(terminal, TIOCGWINSZ, &size)));
    size.ws_row = (unsigned short)rows;
    size.ws_col = (unsigned short)columns;
    return check(t, ioctl(terminal, TIOCSWINSZ, &size));
}

static const Method termios_functions[] = {
    {"tcgetattr(fd, /)", termios_tcgetattr, "Return [iflag, oflag, cflag, lflag, ispeed, ospeed, cc]."},
    {"tcsetattr(fd, when: int, attributes, /)", termios_tcsetattr, "Apply settings in the form that tcgetattr gives."},
    {"tcsendbreak(fd, duration: int, /)", termios_tcsendbreak, "Send a break."},
    {"tcdrain(fd, /)", termios_tcdrain, "Wait until all output has been sent."},
    {"tcflush(fd, queue: int, /)", termios_tcflush, "Discard waiting input, output or both."},
    {"tcflow(fd, action: int, /)", termios_tcflow, "Pause or resume input or output."},
    {"tcgetwinsize(fd, /)", termios_tcgetwinsize, "Return the window's rows and columns."},
    {"tcsetwinsize(fd, winsize, /)", termios_tcsetwinsize, "Set the window's rows and columns."},
    {0},
};

// clang-format off
static const IntConstant termios_constants[] = {
    INT_CONSTANT(B0), INT_CONSTANT(B50), INT_CONSTANT(B75), INT_CONSTANT(B110), INT_CONSTANT(B134), INT_CONSTANT(B150),
    INT_CONSTANT(B200), INT_CONSTANT(B300), INT_CONSTANT(B600), INT_CONSTANT(B1200), INT_CONSTANT(B1800),
    INT_CONSTANT(B2400), INT_CONSTANT(B4800), INT_CONSTANT(B9600), INT_CONSTANT(B19200), INT_CONSTANT(B38400),
    INT_CONSTANT(B57600), INT_CONSTANT(B115200), INT_CONSTANT(B230400), INT_CONSTANT(B460800), INT_CONSTANT(B500000),
    INT_CONSTANT(B576000), INT_CONSTANT(B921600), INT_CONSTANT(B1000000), INT_CONSTANT(B1152000),
    INT_CONSTANT(B1500000), INT_CONSTANT(B2000000), INT_CONSTANT(B2500000), INT_CONSTANT(B3000000),
    INT_CONSTANT(B3500000), INT_CONSTANT(B4000000), INT_CONSTANT(CBAUDEX), INT_CONSTANT(TCSANOW),
    INT_CONSTANT(TCSADRAIN), INT_CONSTANT(TCSAFLUSH), INT_CONSTANT(TCIFLUSH), INT_CONSTANT(TCOFLUSH),
    INT_CONSTANT(TCIOFLUSH), INT_CONSTANT(TCOOFF), INT_CONSTANT(TCOON), INT_CONSTANT(TCIOFF), INT_CONSTANT(TCION),
    INT_CONSTANT(IGNBRK), INT_CONSTANT(BRKINT), INT_CONSTANT(IGNPAR), INT_CONSTANT(PARMRK), INT_CONSTANT(INPCK),
    INT_CONSTANT(ISTRIP), INT_CONSTANT(INLCR), INT_CONSTANT(IGNCR), INT_CONSTANT(ICRNL), INT_CONSTANT(IUCLC),
    INT_CONSTANT(IXON), INT_CONSTANT(IXANY), INT_CONSTANT(IXOFF), INT_CONSTANT(IMAXBEL), INT_CONSTANT(OPOST),
    INT_CONSTANT(OLCUC), INT_CONSTANT(ONLCR), INT_CONSTANT(OCRNL), INT_CONSTANT(ONOCR), INT_CONSTANT(ONLRET),
    INT_CONSTANT(OFILL), INT_CONSTANT(OFDEL), INT_CONSTANT(NLDLY), INT_CONSTANT(CRDLY), INT_CONSTANT(TABDLY),
    INT_CONSTANT(BSDLY), INT_CONSTANT(VTDLY), INT_CONSTANT(FFDLY), INT_CONSTANT(NL0), INT_CONSTANT(NL1),
    INT_CONSTANT(CR0), INT_CONSTANT(CR1), INT_CONSTANT(CR2), INT_CONSTANT(CR3), INT_CONSTANT(TAB0), INT_CONSTANT(TAB1),
    INT_CONSTANT(TAB2), INT_CONSTANT(TAB3), INT_CONSTANT(XTABS), INT_CONSTANT(BS0), INT_CONSTANT(BS1),
    INT_CONSTANT(VT0), INT_CONSTANT(VT1), INT_CONSTANT(FF0), INT_CONSTANT(FF1), INT_CONSTANT(CSIZE),
    INT_CONSTANT(CSTOPB), INT_CONSTANT(CREAD), INT_CONSTANT(PARENB), INT_CONSTANT(PARODD), INT_CONSTANT(HUPCL),
    INT_CONSTANT(CLOCAL), INT_CONSTANT(CIBAUD), INT_CONSTANT(CRTSCTS), INT_CONSTANT(CS5), INT_CONSTANT(CS6),
    INT_CONSTANT(CS7), INT_CONSTANT(CS8), INT_CONSTANT(ISIG), INT_CONSTANT(ICANON), INT_CONSTANT(XCASE),
    INT_CONSTANT(ECHO), INT_CONSTANT(ECHOE), INT_CONSTANT(ECHOK), INT_CONSTANT(ECHONL), INT_CONSTANT(ECHOCTL),
    INT_CONSTANT(ECHOPRT), INT_CONSTANT(ECHOKE), INT_CONSTANT(FLUSHO), INT_CONSTANT(NOFLSH), INT_CONSTANT(TOSTOP),
    INT_CONSTANT(PENDIN), INT_CONSTANT(IEXTEN), INT_CONSTANT(VINTR), INT_CONSTANT(VQUIT), INT_CONSTANT(VERASE),
    INT_CONSTANT(VKILL), INT_CONSTANT(VEOF), INT_CONSTANT(VTIME), INT_CONSTANT(VMIN), INT_CONSTANT(VSWTC),
    {"VSWTCH", VSWTC}, INT_CONSTANT(VSTART), INT_CONSTANT(VSTOP), INT_CONSTANT(VSUSP), INT_CONSTANT(VEOL),
    INT_CONSTANT(VREPRINT), INT_CONSTANT(VDISCARD), INT_CONSTANT(VWERASE), INT_CONSTANT(VLNEXT), INT_CONSTANT(VEOL2),
    INT_CONSTANT(CBAUD), INT_CONSTANT(CDSUSP), INT_CONSTANT(CEOF), INT_CONSTANT(CEOL), INT_CONSTANT(CEOT),
    INT_CONSTANT(CERASE), INT_CONSTANT(CFLUSH), INT_CONSTANT(CINTR), INT_CONSTANT(CKILL), INT_CONSTANT(CLNEXT),
    INT_CONSTANT(CQUIT), INT_CONSTANT(CRPRNT), INT_CONSTANT(CSTART), INT_CONSTANT(CSTOP), INT_CONSTANT(CSUSP),
    INT_CONSTANT(CWERASE), INT_CONSTANT(EXTA), INT_CONSTANT(EXTB), INT_CONSTANT(FIOASYNC), INT_CONSTANT(FIOCLEX),
    INT_CONSTANT(FIONBIO), INT_CONSTANT(FIONCLEX), INT_CONSTANT(FIONREAD), INT_CONSTANT(IOCSIZE_MASK),
    INT_CONSTANT(IOCSIZE_SHIFT), INT_CONSTANT(NCC), INT_CONSTANT(NCCS), INT_CONSTANT(N_MOUSE), INT_CONSTANT(N_PPP),
    INT_CONSTANT(N_SLIP), INT_CONSTANT(N_STRIP), INT_CONSTANT(N_TTY), INT_CONSTANT(TCFLSH), INT_CONSTANT(TCGETA),
    INT_CONSTANT(TCGETS), INT_CONSTANT(TCSBRK), INT_CONSTANT(TCSBRKP), INT_CONSTANT(TCSETA), INT_CONSTANT(TCSETAF),
    INT_CONSTANT(TCSETAW), INT_CONSTANT(TCSETS), INT_CONSTANT(TCSETSF), INT_CONSTANT(TCSETSW), INT_CONSTANT(TCXONC),
    INT_CONSTANT(TIOCCONS), INT_CONSTANT(TIOCEXCL), INT_CONSTANT(TIOCGETD), INT_CONSTANT(TIOCGICOUNT),
    INT_CONSTANT(TIOCGLCKTRMIOS), INT_CONSTANT(TIOCGPGRP), INT_CONSTANT(TIOCGSERIAL), INT_CONSTANT(TIOCGSOFTCAR),
    INT_CONSTANT(TIOCGWINSZ), INT_CONSTANT(TIOCINQ), INT_CONSTANT(TIOCLINUX), INT_CONSTANT(TIOCMBIC),
    INT_CONSTANT(TIOCMBIS), INT_CONSTANT(TIOCMGET), INT_CONSTANT(TIOCMIWAIT), INT_CONSTANT(TIOCMSET),
    INT_CONSTANT(TIOCM_CAR), INT_CONSTANT(TIOCM_CD), INT_CONSTANT(TIOCM_CTS), INT_CONSTANT(TIOCM_DSR),
    INT_CONSTANT(TIOCM_DTR), INT_CONSTANT(TIOCM_LE), INT_CONSTANT(TIOCM_RI), INT_CONSTANT(TIOCM_RNG),
    INT_CONSTANT(TIOCM_RTS), INT_CONSTANT(TIOCM_SR), INT_CONSTANT(TIOCM_ST), INT_CONSTANT(TIOCNOTTY),
    INT_CONSTANT(TIOCNXCL), INT_CONSTANT(TIOCOUTQ), INT_CONSTANT(TIOCPKT), INT_CONSTANT(TIOCPKT_DATA),
    INT_CONSTANT(TIOCPKT_DOSTOP), INT_CONSTANT(TIOCPKT_FLUSHREAD), INT_CONSTANT(TIOCPKT_FLUSHWRITE),
    INT_CONSTANT(TIOCPKT_NOSTOP), INT_CONSTANT(TIOCPKT_START), INT_CONSTANT(TIOCPKT_STOP), INT_CONSTANT(TIOCSCTTY),
    INT_CONSTANT(TIOCSERCONFIG), INT_CONSTANT(TIOCSERGETLSR), INT_CONSTANT(TIOCSERGETMULTI),
    INT_CONSTANT(TIOCSERGSTRUCT), INT_CONSTANT(TIOCSERGWILD), INT_CONSTANT(TIOCSERSETMULTI), INT_CONSTANT(TIOCSERSWILD),
    INT_CONSTANT(TIOCSER_TEMT), INT_CONSTANT(TIOCSETD), INT_CONSTANT(TIOCSLCKTRMIOS), INT_CONSTANT(TIOCSPGRP),
    INT_CONSTANT(TIOCSSERIAL), INT_CONSTANT(TIOCSSOFTCAR), INT_CONSTANT(TIOCSTI), INT_CONSTANT(TIOCSWINSZ),
    {0},
};
// clang-format on

static Value termios_populate(Thread *t, Value module) {
    TRY(module_add_exception(t, module, "termios.error", &exception_type, &termios_error));
    return module_add_constants(t, module, termios_constants);
}

NATIVE_MODULE(termios, .doc = "The settings of terminals.", .functions = termios_functions,
              .populate = termios_populate);
