// Reads the token list and the grammar, whose notation docs/grammar.md describes.
//
// A first pass only notes where each definition's body starts. A body is read when its rule is first
// mentioned, and a template's body again for each set of arguments, with its parameters bound to them.
#include <ctype.h>
#include <stdio.h>

#include "../notation/scanner.h"
#include "grammar.h"

typedef VECTOR(Item) Items;
typedef VECTOR(const char *) Names;

typedef struct Definition {
    Rule header;
    Names parameters;
    Scanner body;
    bool is_used;
} Definition;

// A `before` or `after` block, which adds diagnoses to the rule that it names.
typedef struct Addition {
    Piece name;
    bool is_before;
    Scanner body;
} Addition;

typedef struct Reader {
    Grammar grammar;
    VECTOR(Definition) definitions;
    VECTOR(Addition) additions;
    VECTOR(Piece) remembered;
    int nesting;
} Reader;

// The reading of one body.
typedef struct Body {
    Reader *reader;
    Scanner scanner;
    const Rule *owner;
    Names parameters;
    Items arguments;
} Body;

enum { MAX_NESTING = 1000 };

static void hash_file(Grammar *grammar, const char *path) {
    const uint64_t fnv_prime = 0x100000001b3;
    for (Scanner scanner = scanner_open(path); scanner.next.kind != PIECE_END;) {
        Piece piece = scanner_take(&scanner);
        bool is_layout_free = piece.kind != PIECE_CODE;
        grammar->hash = (grammar->hash ^ (piece.kind + 1)) * fnv_prime;
        for (const char *c = piece.text; *c; c++) {
            if (is_layout_free || *c != '\r') grammar->hash = (grammar->hash ^ (uint8_t)*c) * fnv_prime;
        }
    }
}

static const char *read_spelling(Scanner *scanner) {
    return scanner->next.kind == PIECE_SINGLE_QUOTED ? scanner_take(scanner).text : NULL;
}

static void read_tokens(Grammar *grammar, const char *path) {
    for (Scanner scanner = scanner_open(path); scanner.next.kind != PIECE_END;) {
        Terminal terminal = {.name = scanner_expect_word(&scanner, "a token's name").text};
        terminal.spelling = read_spelling(&scanner);
        terminal.other_spelling = read_spelling(&scanner);
        PUSH(&grammar->terminals, terminal);
    }
    grammar->token_count = grammar->terminals.count;
}

static Definition *find_definition(const Reader *reader, const char *name) {
    VECTOR_EACH(definition, &reader->definitions) {
        if (same(definition->header.name, name)) return definition;
    }
    return NULL;
}

static Definition *demand_definition(const Reader *reader, Piece name) {
    Definition *definition = find_definition(reader, name.text);
    if (definition) return definition;
    if (isupper(*name.text)) fail_at(name.place, "there is no token named %s in grammar/tokens", name.text);
    fail_at(name.place, "there is no rule named '%s'; a keyword needs quotes", name.text);
}

// The first pass.

static Scanner skip_body(Scanner *scanner) {
    scanner_expect(scanner, ":");
    Scanner body = *scanner;
    while (!scanner_at_boundary(scanner)) scanner_take(scanner);
    return body;
}

static void read_flag(Scanner *scanner, Rule *header) {
    if (scanner_skip(scanner, "memo")) {
        header->is_memoised = true;
    } else if (scanner_skip(scanner, "start")) {
        header->is_start = true;
    } else if (scanner_skip(scanner, "quiet")) {
        header->is_quiet = true;
    } else {
        scanner_fail_expecting(scanner, "'memo', 'start' or 'quiet'");
    }
    scanner_expect(scanner, ")");
}

static void note_definition(Reader *reader, Scanner *scanner, Piece name) {
    const Definition *earlier = find_definition(reader, name.text);
    if (earlier) fail_at(name.place, "'%s' is already defined on line %d", name.text, earlier->header.place.line);
    Definition definition = {.header = {.name = name.text, .place = name.place}};
    if (scanner_skip(scanner, "<")) {
        do {
            PUSH(&definition.parameters, scanner_expect_word(scanner, "a parameter").text);
        } while (scanner_skip(scanner, ","));
        scanner_expect(scanner, ">");
    }
    if (scanner_skip(scanner, "[")) {
        const char *type = scanner_expect_word(scanner, "a C type").text;
        definition.header.type = scanner_skip(scanner, "*") ? text_of("%s *", type) : type;
        scanner_expect(scanner, "]");
    }
    while (scanner_skip(scanner, "(")) read_flag(scanner, &definition.header);
    definition.body = skip_body(scanner);
    PUSH(&reader->definitions, definition);
}

static void note_file(Reader *reader, const char *path) {
    for (Scanner scanner = scanner_open(path); scanner.next.kind != PIECE_END;) {
        if (!scanner_at_boundary(&scanner)) fail_at(scanner.next.place, "a rule must start in the first column");
        Piece word = scanner_expect_word(&scanner, "a rule's name (the other lines of a rule are indented)");
        bool is_before = same(word.text, "before");
        if (is_before || same(word.text, "after")) {
            Piece name = scanner_expect_word(&scanner, "a rule's name");
            PUSH(&reader->additions, (Addition){name, is_before, skip_body(&scanner)});
        } else if (same(word.text, "remember")) {
            while (!scanner_at_boundary(&scanner)) {
                PUSH(&reader->remembered, scanner_expect_word(&scanner, "a rule's name"));
            }
        } else {
            note_definition(reader, &scanner, word);
        }
    }
}

// The second pass.

static void read_alternatives(Body *body, Rule *rule, bool are_diagnoses);
static Item read_atom(Body *body);

static bool is_word(const char *text) {
    if (!*text || isdigit((uint8_t)*text)) return false;
    for (; *text; text++) {
        if (isascii(*text) && !isalnum(*text) && *text != '_') return false;
    }
    return true;
}

static size_t quoted_terminal(Grammar *grammar, Piece quoted) {
    bool is_keyword = is_word(quoted.text);
    bool is_soft = is_keyword && quoted.kind == PIECE_DOUBLE_QUOTED;
    VECTOR_EACH(terminal, &grammar->terminals) {
        if (!terminal->spelling || !same(terminal->spelling, quoted.text)) continue;
        if (terminal->is_soft != is_soft) {
            fail_at(quoted.place, "%s is both a keyword ('%s') and a soft keyword (\"%s\"); choose one", quoted.text,
                    quoted.text, quoted.text);
        }
        return (size_t)(terminal - grammar->terminals.items);
    }
    if (!is_keyword) fail_at(quoted.place, "'%s' is neither one word nor an operator in grammar/tokens", quoted.text);
    PUSH(&grammar->terminals, (Terminal){.spelling = quoted.text, .is_soft = is_soft});
    return grammar->terminals.count - 1;
}

static Rule *add_rule(Grammar *grammar, Rule header, bool has_unique_name) {
    Rule *rule = allocate(sizeof(Rule));
    *rule = header;
    rule->number = grammar->rules.count;
    rule->c_name = has_unique_name ? header.name : text_of("%s_%zu", header.name, rule->number);
    PUSH(&grammar->rules, rule);
    return rule;
}

static void read_body(Body *body, Rule *rule, Scanner start, bool are_diagnoses) {
    body->scanner = start;
    read_alternatives(body, rule, are_diagnoses);
    if (!scanner_at_boundary(&body->scanner)) scanner_fail_expecting(&body->scanner, "'|' or the next rule");
}

static void read_additions(Body *body, Rule *rule, const char *name, bool before) {
    VECTOR_EACH(addition, &body->reader->additions) {
        if (addition->is_before == before && same(addition->name.text, name)) {
            read_body(body, rule, addition->body, true);
        }
    }
}

static Rule *instantiate(Reader *reader, Definition *definition, const char *full_name, Items arguments) {
    VECTOR_EACH(rule, &reader->grammar.rules) {
        if (!(*rule)->is_group && same((*rule)->name, full_name)) return *rule;
    }
    definition->is_used = true;
    Rule *rule = add_rule(&reader->grammar, definition->header, arguments.count == 0);
    rule->name = full_name;
    Body body = {.reader = reader, .owner = rule, .parameters = definition->parameters, .arguments = arguments};
    read_additions(&body, rule, definition->header.name, true);
    read_body(&body, rule, definition->body, false);
    read_additions(&body, rule, definition->header.name, false);
    return rule;
}

static Item read_reference(Body *body, Piece name) {
    for (size_t i = 0; i < body->parameters.count; i++) {
        if (same(body->parameters.items[i], name.text)) return body->arguments.items[i];
    }
    const Grammar *grammar = &body->reader->grammar;
    for (size_t i = 0; i < grammar->token_count; i++) {
        if (same(grammar->terminals.items[i].name, name.text)) {
            return (Item){ITEM_TERMINAL, .text = name.text, .terminal = i};
        }
    }
    Definition *definition = demand_definition(body->reader, name);
    const char *text = name.text;
    Items arguments = {0};
    if (scanner_skip(&body->scanner, "<")) {
        do {
            PUSH(&arguments, read_atom(body));
            text = text_of("%s%s%s", text, arguments.count == 1 ? "<" : ", ", vector_last(&arguments).text);
        } while (scanner_skip(&body->scanner, ","));
        scanner_expect(&body->scanner, ">");
        text = text_of("%s>", text);
    }
    if (arguments.count != definition->parameters.count) {
        fail_at(name.place, "'%s' takes %zu arguments, not %zu", name.text, definition->parameters.count,
                arguments.count);
    }
    return (Item){ITEM_RULE, .text = text, .rule = instantiate(body->reader, definition, text, arguments)};
}

static Item read_group(Body *body, const char *opening, const char *closing) {
    Rule header = {
        .name = text_of("%s_group", body->owner->c_name), .place = body->scanner.next.place, .is_group = true};
    Rule *group = add_rule(&body->reader->grammar, header, false);
    group->name = group->c_name;
    read_alternatives(body, group, false);
    if (scanner_at_boundary(&body->scanner) || !scanner_skip(&body->scanner, closing)) {
        fail_at(header.place, "the '%s' before this is never closed", opening);
    }
    const char *text = NULL;
    VECTOR_EACH(alternative, &group->alternatives) {
        text = text ? text_of("%s | %s", text, alternative->text) : alternative->text;
    }
    return (Item){ITEM_RULE, .text = text_of("%s%s%s", opening, text, closing), .rule = group, .place = header.place};
}

static Item *boxed(Item item) { return memcpy(allocate(sizeof item), &item, sizeof item); }

static Item wrap(ItemKind kind, Item inner, const char *prefix, const char *suffix) {
    return (Item){kind, .text = text_of("%s%s%s", prefix, inner.text, suffix), .place = inner.place,
                  .inner = boxed(inner)};
}

static Item read_atom(Body *body) {
    Scanner *scanner = &body->scanner;
    Piece piece = scanner->next;
    if (scanner_at_boundary(scanner)) {
        fail_at(body->owner->place, "'%s' ends where an item should be", body->owner->name);
    }
    if (++body->reader->nesting > MAX_NESTING) fail_at(piece.place, "rules or templates nest too deeply here");
    Item item;
    if (scanner_skip(scanner, "(")) {
        item = read_group(body, "(", ")");
    } else if (scanner_skip(scanner, "[")) {
        item = wrap(ITEM_OPTIONAL, read_group(body, "[", "]"), "", "");
    } else if (piece.kind == PIECE_SINGLE_QUOTED || piece.kind == PIECE_DOUBLE_QUOTED) {
        item = (Item){ITEM_TERMINAL, .terminal = quoted_terminal(&body->reader->grammar, scanner_take(scanner))};
        item.text = text_of("%c%s%c", *piece.place.at, piece.text, *piece.place.at);
    } else {
        item = read_reference(body, scanner_expect_word(scanner, "a rule, a token or a quoted keyword"));
    }
    body->reader->nesting--;
    item.place = piece.place;
    return item;
}

static Item read_demanded(Body *body) {
    Item token = read_atom(body);
    if (token.kind != ITEM_TERMINAL) fail_at(token.place, "'&&' must be followed by one token");
    return wrap(ITEM_DEMANDED, token, "&&", "");
}

static Item read_item(Body *body) {
    Scanner *scanner = &body->scanner;
    Place place = scanner->next.place;
    if (scanner_skip(scanner, "~")) return (Item){ITEM_CUT, .text = "~", .place = place};
    if (scanner_skip(scanner, "!")) return wrap(ITEM_NOT_FOLLOWED_BY, read_atom(body), "!", "");
    if (scanner_skip(scanner, "&")) {
        return scanner_skip(scanner, "&") ? read_demanded(body) : wrap(ITEM_FOLLOWED_BY, read_atom(body), "&", "");
    }
    Item atom = read_atom(body);
    if (scanner_skip(scanner, "?")) return wrap(ITEM_OPTIONAL, atom, "", "?");
    if (scanner_skip(scanner, "*")) return wrap(ITEM_ZERO_OR_MORE, atom, "", "*");
    if (scanner_skip(scanner, "+")) return wrap(ITEM_ONE_OR_MORE, atom, "", "+");
    if (!scanner_skip(scanner, ".")) return atom;
    Item list = wrap(ITEM_SEPARATED, read_atom(body), text_of("%s.", atom.text), "+");
    scanner_expect(scanner, "+");
    list.separator = boxed(atom);
    return list;
}

static const char *read_label(Scanner *scanner, const Alternative *alternative) {
    Scanner ahead = *scanner;
    Piece label = scanner_take(&ahead);
    if (label.kind != PIECE_WORD || !scanner_skip(&ahead, "=")) return NULL;
    if (same(label.text, "p")) fail_at(label.place, "in an action 'p' is the parser; choose another name");
    VECTOR_EACH(item, &alternative->items) {
        if (item->label && same(item->label, label.text)) fail_at(label.place, "two items are named '%s'", label.text);
    }
    *scanner = ahead;
    return label.text;
}

static bool alternative_is_over(const Scanner *scanner) {
    return scanner_at_boundary(scanner) || scanner->next.kind == PIECE_CODE || scanner_sees(scanner, "|") ||
           scanner_sees(scanner, ")") || scanner_sees(scanner, "]");
}

static Alternative read_alternative(Body *body) {
    Scanner *scanner = &body->scanner;
    Alternative alternative = {.place = scanner->next.place};
    do {
        const char *label = read_label(scanner, &alternative);
        Item item = read_item(body);
        item.label = label;
        PUSH(&alternative.items, item);
        alternative.text = alternative.text ? text_of("%s %s", alternative.text, item.text) : item.text;
    } while (!alternative_is_over(scanner));
    if (scanner->next.kind == PIECE_CODE) {
        alternative.action_place = scanner->next.place;
        alternative.action = scanner_take(scanner).text;
        if (!*alternative.action) fail_at(alternative.action_place, "this action is empty");
    }
    return alternative;
}

static void read_alternatives(Body *body, Rule *rule, bool are_diagnoses) {
    scanner_skip(&body->scanner, "|");
    do {
        Alternative alternative = read_alternative(body);
        alternative.is_diagnosis = are_diagnoses;
        PUSH(&rule->alternatives, alternative);
    } while (scanner_skip(&body->scanner, "|"));
}

static void read_rules(Reader *reader) {
    VECTOR_EACH(addition, &reader->additions) demand_definition(reader, addition->name);
    VECTOR_EACH(name, &reader->remembered) demand_definition(reader, *name)->header.is_memoised_in_diagnosis = true;
    VECTOR_EACH(definition, &reader->definitions) {
        if (definition->header.is_start) instantiate(reader, definition, definition->header.name, (Items){0});
    }
    if (reader->grammar.rules.count == 0) fail("no rule is marked (start)");
    VECTOR_EACH(definition, &reader->definitions) {
        const Rule *header = &definition->header;
        if (definition->is_used) continue;
        fprintf(stderr, "%s:%d: warning: no rule leads to '%s', so it has no effect\n", header->place.path,
                header->place.line, header->name);
    }
}

Grammar grammar_read(const char *tokens_path, const char *const *paths, size_t path_count) {
    Reader reader = {0};
    read_tokens(&reader.grammar, tokens_path);
    hash_file(&reader.grammar, tokens_path);
    for (size_t i = 0; i < path_count; i++) note_file(&reader, paths[i]);
    // Later files only explain errors, which cannot change what a valid program means.
    hash_file(&reader.grammar, paths[0]);
    read_rules(&reader);
    return reader.grammar;
}
