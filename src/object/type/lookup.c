// Versions, and the lookups that they let us remember.
//
// A type's version stands for the keys of every dict in its MRO, and for those of the values that are descriptors.
// If a type has a version then so do all its bases; so a change need be passed down only as far as versions are found.
#include <stdlib.h>

#include "object/dict/table.h"
#include "object/list.h"
#include "object/str.h"
#include "object/type/internal.h"
#include "object/watch.h"

LookupEntry lookup_cache[LOOKUP_CACHE_SIZE];

// Subclasses

void subclass_link_insert(SubclassLink *link, Type *base, Type *subclass) {
    SubclassLink *first = base->subclasses;
    *link = (SubclassLink){base, subclass, first ? first->previous : link, first ? first : link};
    link->previous->next = link;
    link->next->previous = link;
    if (!first) base->subclasses = link;
}

void class_unlink(Type *type) {
    SubclassLink *links = as_heap_type(type)->links;
    for (SubclassLink *link = links; link && link->base; link++) {
        if (link->base->subclasses == link) link->base->subclasses = link->next == link ? NULL : link->next;
        link->previous->next = link->next;
        link->next->previous = link->previous;
    }
    free(links);
    as_heap_type(type)->links = NULL;
}

Value class_link(Thread *t, Type *type) {
    size_t count = (size_t)tuple_length(type->bases);
    SubclassLink *links = TRY_ALLOCATE(t, calloc(count + 1, sizeof(SubclassLink)));
    if (is_heap_type(type)) class_unlink(type);
    for (size_t i = 0; i < count; i++) subclass_link_insert(&links[i], as_type(tuple_items(type->bases)[i]), type);
    if (is_heap_type(type)) as_heap_type(type)->links = links;
    return VALUE_NONE;
}

Value type_subclasses(Thread *t, Type *type) {
    OWNED Value list = TRY(list_new(t));
    if (!is_heap_type(type)) TRY(static_subclasses_append(t, type, list));
    FOR_EACH_SUBCLASS(link, type) {
        bool is_dying = link->subclass->header.count <= 0;
        if (!(link->subclass->flags & TYPE_STATIC_BUILTIN) && !is_dying) {
            TRY(list_append(t, list, value_of(link->subclass)));
        }
    }
    return take(&list);
}

void type_spread_flags(Type *type, unsigned long mask, unsigned long flags) {
    if ((type->flags & TYPE_IMMUTABLE) || (type->flags & mask) == flags) return;
    type->flags = (type->flags & ~mask) | flags;
    FOR_EACH_SUBCLASS(link, type) type_spread_flags(link->subclass, mask, flags);
}

bool type_search_ancestors(const Type *type, const Type *base) {
    if (is_empty(type->mro)) return layout_extends(type, base);
    const Value *ancestors = tuple_items(type->mro);
    ssize_t count = tuple_length(type->mro);
    // Under single inheritance, the base's MRO is the tail of the type's.
    ssize_t likeliest = is_empty(base->mro) ? -1 : count - tuple_length(base->mro);
    if (likeliest >= 0 && as_type(ancestors[likeliest]) == base) return true;
    for (ssize_t i = 0; i < count; i++) {
        if (as_type(ancestors[i]) == base) return true;
    }
    return false;
}

// Versions

enum { RECALLED_TYPE_COUNT = 8192 };
static Type *recalled_types[RECALLED_TYPE_COUNT];

uint32_t type_recallable_version(Type *type) {
    uint32_t version = type_version(type);
    if (version) recalled_types[version % RECALLED_TYPE_COUNT] = type;
    return version;
}

Type *type_with_version(uint32_t version) {
    Type *type = recalled_types[version % RECALLED_TYPE_COUNT];
    return type && type->version == version ? type : NULL;
}

uint32_t type_version(Type *type) {
    static uint32_t last_version;
    if (LIKELY(type->version)) return type->version;
    if (!type_has_mro(type) || (type->flags & (TYPE_READY | TYPE_UNVERSIONED)) != TYPE_READY) return 0;
    for (ssize_t i = 0; i < tuple_length(type->bases); i++) {
        if (!type_version(as_type(tuple_items(type->bases)[i]))) return 0;
    }
    dict_watch(type->dict);
    if (last_version < UINT32_MAX) type->version = ++last_version;
    return type->version;
}

static void end_versions(Type *type) {
    if (!type->version) return;
    watch_alert(type, VALUE_EMPTY);
    if (type_with_version(type->version)) recalled_types[type->version % RECALLED_TYPE_COUNT] = NULL;
    type->version = 0;
    dict_unwatch(type->dict);
    FOR_EACH_SUBCLASS(link, type) end_versions(link->subclass);
}

void type_modified(Type *type) {
    if (UNLIKELY(reports.type)) reports.type(type);
    end_versions(type);
}

void types_modified_all(void) { type_modified(&object_type); }

// Lookups

Value *type_search_mro(Type *type, Value name) {
    if (!type_has_mro(type)) return NULL;
    for (ssize_t i = 0; i < tuple_length(type->mro); i++) {
        Value *cell = dict_find_cell(as_type(tuple_items(type->mro)[i])->dict, name);
        if (cell) return cell;
    }
    return NULL;
}

Value *type_lookup_cell(Type *type, Value name) {
    uint32_t version = type_version(type);
    if (UNLIKELY(!version)) return type_search_mro(type, name);
    LookupEntry *entry = lookup_entry(version, 0, name);
    if (lookup_matches(entry, version, 0, name)) return entry->cell;
    *entry = (LookupEntry){version, 0, name, type_search_mro(type, name)};
    attribute_caches_note_miss();
    return entry->cell;
}

NOINLINE static Value look_up_slowly(Type *type, Value name) {
    const Value *cell = str_is_interned(name) ? type_lookup_cell(type, name) : type_search_mro(type, name);
    return cell ? *cell : VALUE_EMPTY;
}

Value type_lookup(Type *type, Value name) {
    // Only an interned name can match.
    const LookupEntry *entry = lookup_entry(type->version, 0, name);
    if (UNLIKELY(!lookup_matches(entry, type->version, 0, name))) return look_up_slowly(type, name);
    return entry->cell ? *entry->cell : VALUE_EMPTY;
}
