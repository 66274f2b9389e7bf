// The module _curses_panel: windows stacked in depth. The library's pointer for the user leads from each of its
// panels back to the object that owns it.
#include "modules/curses/library.h"
#include "modules/module_exception.h"
#include "object/heap.h"

// After library.h, which chooses the wide form of ncurses.
#include <panel.h>

// clang-format off
#define PANEL_SYMBOLS(X) \
    X(new_panel) X(del_panel) X(panel_above) X(panel_below) X(bottom_panel) X(top_panel) X(hide_panel) X(show_panel) \
    X(panel_hidden) X(move_panel) X(replace_panel) X(set_panel_userptr) X(panel_userptr) X(update_panels)
// clang-format on
static struct { PANEL_SYMBOLS(SYMBOL_FIELD) } deck;

typedef struct {
    Object header;
    Value attachment;  // What set_userptr was given.
    Value window;      // Not among the fields: it must outlast the handle, even while a cycle is being broken.
    PANEL *handle;
} Panel;

static Type *panel_error;

static PANEL *panel_of(Value self) { return AS(Panel, self)->handle; }

static Value check(Thread *t, int status, const char *function) {
    return status == ERR ? raise_error(t, panel_error, "%s() returned ERR", function) : VALUE_NONE;
}

static Value check_window(Thread *t, Value window, const char *argument) {
    if (has_type(window, &window_type)) return VALUE_NONE;
    return raise_error(t, &type_error_type, "%s must be _curses.window, not %T", argument, window);
}

static void panel_destroy(Object *self) {
    Panel *panel = (Panel *)self;
    if (panel->handle) deck.del_panel(panel->handle);
    release(panel->window);
}

// The next panel after `start`, or from the end of the deck if that is NULL; or None.
static Value neighbor(PANEL *start, PANEL *(*step)(const PANEL *)) {
    for (PANEL *panel = step(start); panel; panel = step(panel)) {
        const Object *owner = deck.panel_userptr(panel);
        // One whose destruction has been put off is still in the deck.
        if (owner && owner->count > 0) return retain(value_of(owner));
    }
    return VALUE_NONE;
}

#define METHOD(name) static Value stacked_##name(Thread *t, Value self, const Arg *args)

METHOD(above) { return neighbor(panel_of(self), deck.panel_above); }
METHOD(below) { return neighbor(panel_of(self), deck.panel_below); }
METHOD(bottom) { return check(t, deck.bottom_panel(panel_of(self)), "bottom"); }
METHOD(top) { return check(t, deck.top_panel(panel_of(self)), "top"); }
METHOD(hide) { return check(t, deck.hide_panel(panel_of(self)), "hide"); }
METHOD(show) { return check(t, deck.show_panel(panel_of(self)), "show"); }
METHOD(hidden) { return bool_from(deck.panel_hidden(panel_of(self))); }
METHOD(move) { return check(t, deck.move_panel(panel_of(self), args[0].integer, args[1].integer), "move_panel"); }
METHOD(window) { return retain(AS(Panel, self)->window); }

METHOD(replace) {
    TRY(check_window(t, args[0].value, "replace() argument 1"));
    TRY(check(t, deck.replace_panel(panel_of(self), handle_of(args[0].value)), "replace_panel"));
    replace(&AS(Panel, self)->window, retain(args[0].value));
    return VALUE_NONE;
}

METHOD(set_userptr) {
    replace(&AS(Panel, self)->attachment, retain(args[0].value));
    return VALUE_NONE;
}

METHOD(userptr) {
    Value attachment = AS(Panel, self)->attachment;
    return is_empty(attachment) ? raise_error(t, panel_error, "no userptr set") : retain(attachment);
}

static const Method panel_methods[] = {
    {"above($self, /)", stacked_above, "Return the next panel up, or None."},
    {"below($self, /)", stacked_below, "Return the next panel down, or None."},
    {"bottom($self, /)", stacked_bottom, "Put the panel under all others."},
    {"top($self, /)", stacked_top, "Put the panel over all others."},
    {"hide($self, /)", stacked_hide, "Take the panel out of the deck."},
    {"show($self, /)", stacked_show, "Put the panel back, on top."},
    {"hidden($self, /)", stacked_hidden, "Tell whether the panel is out of the deck."},
    {"move($self, y: int, x: int, /)", stacked_move, "Move the panel on the screen."},
    {"window($self, /)", stacked_window, "Return the panel's window."},
    {"replace($self, win, /)", stacked_replace, "Give the panel another window."},
    {"set_userptr($self, obj, /)", stacked_set_userptr, "Attach any object to the panel."},
    {"userptr($self, /)", stacked_userptr, "Return the attached object."},
    {0},
};

static TypeTable panel_table = {
    .fields = FIELDS(Panel, attachment, attachment), .destroy = panel_destroy, .methods = panel_methods};
STATIC_TYPE(panel_type, .name = "_curses_panel.panel", .basic_size = sizeof(Panel),
            .flags = TYPE_COLLECTED | TYPE_NOT_INSTANTIABLE, .doc = "A window's place in the deck.",
            .table = &panel_table);

static Value deck_new_panel(Thread *t, Value module, const Arg *args) {
    TRY(check_window(t, args[0].value, "new_panel() argument"));
    OWNED Value self = TRY(object_new(t, &panel_type, 0));
    Panel *panel = AS(Panel, self);
    panel->window = retain(args[0].value);
    panel->handle = TRY_ALLOCATE(t, deck.new_panel(handle_of(panel->window)));
    deck.set_panel_userptr(panel->handle, panel);
    return take(&self);
}

static Value deck_bottom_panel(Thread *t, Value module, const Arg *args) {
    TRY(require_stage(t, STAGE_SCREEN));
    return neighbor(NULL, deck.panel_above);
}

static Value deck_top_panel(Thread *t, Value module, const Arg *args) {
    TRY(require_stage(t, STAGE_SCREEN));
    return neighbor(NULL, deck.panel_below);
}

static Value deck_update_panels(Thread *t, Value module, const Arg *args) {
    TRY(require_stage(t, STAGE_SCREEN));
    deck.update_panels();
    return VALUE_NONE;
}

static const Method deck_functions[] = {
    {"new_panel(win, /)", deck_new_panel, "Put a window on top of the deck, for as long as the panel is kept."},
    {"bottom_panel()", deck_bottom_panel, "Return the lowest panel, or None."},
    {"top_panel()", deck_top_panel, "Return the highest panel, or None."},
    {"update_panels()", deck_update_panels, "Prepare the deck for the next doupdate()."},
    {0},
};

static Value deck_populate(Thread *t, Value module) {
    TRY_DISCARD(import_module(t, "_curses"));
    TRY(shared_library_load(t, "libpanelw.so.6", PANEL_SYMBOLS(SYMBOL_NAME), &deck));
    TRY(module_add_exception(t, module, "_curses_panel.error", &exception_type, &panel_error));
    TRY(module_add_type(t, module, &panel_type));
    TRY(module_add(t, module, "version", str_from_c(t, "2.1")));
    return module_add(t, module, "__version__", str_from_c(t, "2.1"));
}

NATIVE_MODULE(_curses_panel, .doc = "Windows stacked in depth.", .functions = deck_functions,
              .populate = deck_populate);
