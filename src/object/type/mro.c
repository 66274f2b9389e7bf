// The method resolution order: C3 linearisation, a metaclass's own mro(), and assignment to __bases__.
#include "base/vector.h"
#include "object/list.h"
#include "object/name.h"
#include "object/str.h"
#include "object/type/special.h"

// What is left of one of the sequences being merged.
typedef struct {
    const Value *head, *end;
} Remainder;

static bool is_in_a_tail(const Remainder *remainders, size_t count, Value candidate) {
    for (size_t i = 0; i < count; i++) {
        for (const Value *item = remainders[i].head + 1; item < remainders[i].end; item++) {
            if (same(*item, candidate)) return true;
        }
    }
    return false;
}

// The first head that no sequence wants to come later, or VALUE_EMPTY.
static Value choose_next(const Remainder *remainders, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const Remainder *remainder = &remainders[i];
        if (remainder->head < remainder->end && !is_in_a_tail(remainders, count, *remainder->head)) {
            return *remainder->head;
        }
    }
    return VALUE_EMPTY;
}

// Raises if any class is left over.
static Value check_merged(Thread *t, const Remainder *remainders, size_t count) {
    OWNED Value names = TRY(list_new(t));
    for (size_t i = 0; i < count; i++) {
        if (remainders[i].head == remainders[i].end) continue;
        Value head = *remainders[i].head;
        bool is_repeat = false;
        for (size_t j = 0; j < i; j++) {
            is_repeat |= remainders[j].head < remainders[j].end && same(*remainders[j].head, head);
        }
        if (!is_repeat) TRY(list_append_owned(t, names, TRY(type_short_name(t, as_type(head)))));
    }
    if (list_length(names) == 0) return VALUE_NONE;
    OWNED Value separator = TRY(str_from_c(t, ", "));
    OWNED Value joined = TRY(str_join(t, separator, names));
    return raise_error(t, &type_error_type, "Cannot create a consistent method resolution\norder (MRO) for bases %U",
                       joined);
}

static Remainder whole(Value tuple) {
    return (Remainder){tuple_items(tuple), tuple_items(tuple) + tuple_length(tuple)};
}

static Value merge(Thread *t, Type *type) {
    size_t base_count = (size_t)tuple_length(type->bases);
    SCOPED_VECTOR VECTOR(Remainder) remainders = {0};
    if (!vector_reserve(&remainders, base_count + 1)) return raise_memory_error(t);
    for (size_t i = 0; i < base_count; i++) remainders.items[i] = whole(as_type(tuple_items(type->bases)[i])->mro);
    remainders.items[base_count] = whole(type->bases);
    remainders.count = base_count + 1;

    OWNED Value order = TRY(list_new(t));
    for (Value next = value_of(type); !is_empty(next); next = choose_next(remainders.items, remainders.count)) {
        TRY(list_append(t, order, next));
        VECTOR_EACH(remainder, &remainders) {
            if (remainder->head < remainder->end && same(*remainder->head, next)) remainder->head++;
        }
    }
    TRY(check_merged(t, remainders.items, remainders.count));
    return list_to_tuple(t, order);
}

Value mro_linearize(Thread *t, Type *type) {
    TRY(type_prepare(t, type));
    const Value *bases = tuple_items(type->bases);
    ssize_t count = tuple_length(type->bases);
    for (ssize_t i = 0; i < count; i++) {
        Type *base = as_type(bases[i]);
        if (is_empty(base->mro)) {
            return raise_error(t, &type_error_type, "Cannot extend an incomplete type '%s'", base->name);
        }
        for (ssize_t j = i + 1; j < count; j++) {
            if (!same(bases[j], bases[i])) continue;
            OWNED Value name = TRY(type_short_name(t, base));
            return raise_error(t, &type_error_type, "duplicate base class %U", name);
        }
    }
    if (count != 1) return merge(t, type);
    OWNED Value self = TRY(TUPLE(t, value_of(type)));
    return tuple_concatenate(t, self, as_type(bases[0])->mro);
}

// Choosing and installing

// A struct sequence is laid out as a tuple, but its fields count on items that another tuple may lack.
static bool suits_layout(Type *type, Type *ancestor) {
    bool has_fields = (ancestor->flags & (TYPE_TUPLE_SUBCLASS | TYPE_SUBCLASSABLE)) == TYPE_TUPLE_SUBCLASS;
    return layout_extends(type, layout_owner(ancestor)) && (!has_fields || ancestor == type);
}

static Value check_custom(Thread *t, Type *type, Value mro) {
    if (tuple_length(mro) == 0) return raise_error(t, &type_error_type, "type MRO must not be empty");
    for (ssize_t i = 0; i < tuple_length(mro); i++) {
        Value entry = tuple_items(mro)[i];
        if (!is_type(entry)) return raise_error(t, &type_error_type, "mro() returned a non-class ('%T')", entry);
        if (!suits_layout(type, as_type(entry))) {
            return raise_error(t, &type_error_type, "mro() returned base with unsuitable layout ('%s')",
                               as_type(entry)->name);
        }
        TRY(type_prepare(t, as_type(entry)));
    }
    return VALUE_NONE;
}

static Value choose_mro(Thread *t, Type *type) {
    Value self = value_of(type);
    Value method = type_lookup_name(type_of(self), NAME(mro));
    if (is_empty(method) || same(method, type_lookup_name(&type_type, NAME(mro)))) return mro_linearize(t, type);
    OWNED Value answer = TRY(call_found(t, method, &self, 1));
    OWNED Value mro = TRY(tuple_from_iterable(t, answer));
    TRY(check_custom(t, type, mro));
    return take(&mro);
}

static bool is_inherited(const Type *type, const Type *ancestor) {
    for (ssize_t i = 0; i < tuple_length(type->bases); i++) {
        if (type_is_subtype(as_type(tuple_items(type->bases)[i]), ancestor)) return true;
    }
    return type == ancestor;
}

// Consumes `mro`, which is VALUE_EMPTY to leave the class with none.
static void install(Type *type, Value mro) {
    type_modified(type);
    type->flags &= ~TYPE_UNVERSIONED;
    for (ssize_t i = 0; !is_empty(mro) && i < tuple_length(mro); i++) {
        Type *ancestor = as_type(tuple_items(mro)[i]);
        type->table->ancestry |= ancestry_bit(ancestor);
        if (!is_inherited(type, ancestor)) type->flags |= TYPE_UNVERSIONED;
    }
    // Without that cycle the class can die uncleared, so no cache may know it.
    if (!is_empty(mro) && !same(tuple_items(mro)[0], value_of(type))) type->flags |= TYPE_UNVERSIONED;
    replace(&type->mro, mro);
}

Value mro_update(Thread *t, Type *type) {
    OWNED Value before = retain(type->mro);
    OWNED Value mro = TRY(choose_mro(t, type));
    if (!same(type->mro, before)) return VALUE_FALSE;
    install(type, take(&mro));
    return VALUE_TRUE;
}

// __bases__

// Each change is entered in `journal` as (class, new MRO, old MRO or None), so that it can be undone.
static Value update_family(Thread *t, Type *type, Value journal) {
    TRY(stack_check(t, " while computing a method resolution order"));
    OWNED Value before = retain_or_none(type->mro);
    if (!TRY_TEST(mro_update(t, type))) return VALUE_NONE;
    TRY(list_append_owned(t, journal, TRY(TUPLE(t, value_of(type), type->mro, before))));
    OWNED Value subclasses = TRY(type_subclasses(t, type));
    for (ssize_t i = 0; i < list_length(subclasses); i++) {
        TRY(update_family(t, as_type(list_items(subclasses)[i]), journal));
    }
    return VALUE_NONE;
}

static void undo(Value journal) {
    for (ssize_t i = list_length(journal) - 1; i >= 0; i--) {
        const Value *change = tuple_items(list_items(journal)[i]);
        Type *type = as_type(change[0]);
        if (same(type->mro, change[1])) install(type, is_none(change[2]) ? VALUE_EMPTY : retain(change[2]));
    }
}

// By `bases` alone, since a metaclass may have left a base out of the MRO.
static bool descends_from(const Type *type, const Type *ancestor) {
    if (type == ancestor) return true;
    for (ssize_t i = 0; is_heap_type(type) && i < tuple_length(type->bases); i++) {
        if (descends_from(as_type(tuple_items(type->bases)[i]), ancestor)) return true;
    }
    return false;
}

static Value check_bases(Thread *t, Type *type, Value bases) {
    if (!is_tuple(bases)) {
        return raise_error(t, &type_error_type, "can only assign tuple to %s.__bases__, not %T", type->name, bases);
    }
    if (tuple_length(bases) == 0) {
        return raise_error(t, &type_error_type, "can only assign non-empty tuple to %s.__bases__, not ()", type->name);
    }
    for (ssize_t i = 0; i < tuple_length(bases); i++) {
        Value base = tuple_items(bases)[i];
        if (!is_type(base)) {
            return raise_error(t, &type_error_type, "%s.__bases__ must be tuple of classes, not '%T'", type->name,
                               base);
        }
        if (descends_from(as_type(base), type)) {
            return raise_error(t, &type_error_type, "a __bases__ item causes an inheritance cycle");
        }
    }
    return VALUE_NONE;
}

// The class is in the rings of exactly its bases at every moment, since a metaclass's mro() may do anything.
static Value adopt_bases(Thread *t, Type *type, Value bases, Value base) {
    type_modified(type);
    OWNED Value dropped_bases = type->bases;
    type->bases = retain(bases);
    if (is_error(class_link(t, type))) {
        replace(&type->bases, take(&dropped_bases));
        return VALUE_ERROR;
    }
    Value dropped_base = value_of(type->base);
    type->base = as_type(retain(base));
    release(dropped_base);
    return VALUE_NONE;
}

Value class_set_bases(Thread *t, Type *type, Value bases) {
    TRY(check_bases(t, type, bases));
    Value base = TRY(layout_choose_base(t, bases));
    TRY(layout_check_change(t, type->base, as_type(base), "__bases__"));
    OWNED Value journal = TRY(list_new(t));
    OWNED Value old_bases = retain(type->bases);
    OWNED Value old_base = retain(value_of(type->base));
    TRY(adopt_bases(t, type, bases, base));

    Value outcome = update_family(t, type, journal);
    if (is_error(outcome)) {
        if (same(type->bases, bases)) adopt_bases(t, type, old_bases, old_base);
        undo(journal);
    }
    type_modified(type);
    return special_methods_update(type, VALUE_EMPTY) ? outcome : raise_memory_error(t);
}
