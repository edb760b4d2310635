#include "profile/redact.h"

#include "base/memory.h"
#include "profile/bookmark.h"
#include "profile/cell.h"

#include <ctype.h>

enum {
    LONGEST_NAME = 255,
    SHORTEST_DISTINCTIVE = 5, /* a shorter name counts as everyday */
    SHORTEST_EMBEDDED = 7,    /* from this length on, a name is found even inside a longer word */
};

typedef enum {
    IN_PROSE, /* paths, messages, thread names */
    IN_SYMBOL,
} TextRole;

typedef struct {
    Profile *profile;
    const RedactionHints *hints;
    Interner names; /* in lower case */
    bool has_length[LONGEST_NAME + 1], has_initial[256];
    size_t longest;
    bool left_a_name;
} Redactor;

static bool is_everyday(const Redactor *redactor, const char *name)
{
    static const char *const words[] = {
        "admin",   "agent", "bench",  "build",  "builder",   "client", "debian", "default",
        "deploy",  "guest", "linux",  "local",  "master",    "nobody", "runner", "server",
        "service", "store", "ubuntu", "worker", "localhost", "runtime"};
    VEC_EACH (insisted, &redactor->hints->insisted)
        if (strcasecmp(*insisted, name) == 0)
            return false;
    for (size_t at = 0; at < COUNT_OF(words); at++)
        if (strcmp(name, words[at]) == 0)
            return true;
    return strlen(name) < SHORTEST_DISTINCTIVE;
}

static void lower_case(char *out, const char *text, size_t length)
{
    for (size_t at = 0; at < length; at++)
        out[at] = (char)(text[at] >= 'A' && text[at] <= 'Z' ? text[at] - 'A' + 'a' : text[at]);
}

static void learn_name(Redactor *redactor, const char *name, size_t length)
{
    if (!length)
        return;
    length = MIN(length, LONGEST_NAME);
    char lower[LONGEST_NAME];
    lower_case(lower, name, length);
    interner_add(&redactor->names, lower, length, NULL);
    redactor->has_length[length] = redactor->has_initial[(uint8_t)lower[0]] = true;
    redactor->longest = MAX(redactor->longest, length);
}

/* "db1.example.com" also gives "db1". */
static void learn_name_and_first_label(Redactor *redactor, const char *name)
{
    learn_name(redactor, name, strlen(name));
    if (!isdigit((uint8_t)name[0]) || strspn(name, "0123456789") < strcspn(name, "."))
        learn_name(redactor, name, strcspn(name, "."));
}

/* Home directories */

static const char ends_component[] = "/ \t\n:;,'\"()<>[]";

static bool component_is(const char *text, const char *name)
{
    return text[0] == '/' && text_starts_with(text + 1, name) &&
           strchr(ends_component, text[1 + strlen(name)]);
}

static const char *skip_component(const char *text)
{
    return text + 1 + strcspn(text + 1, ends_component);
}

/* The length of the home directory that an absolute path starts with, or 0. Its last component is
 * the user's name. */
static size_t home_length(const char *path)
{
    enum {
        DEEPEST_HOME = 6
    };
    if (component_is(path, "root"))
        return strlen("/root");
    const char *at = path;
    for (int depth = 0; depth < DEEPEST_HOME && *at == '/'; depth++) {
        const char *next = skip_component(at);
        if (component_is(at, "src"))
            break; /* src/home/ and src/users/ are a program's own */
        if (depth && (component_is(at, ".cargo") || component_is(at, ".rustup")))
            return (size_t)(at - path);
        bool holds_homes = component_is(at, "home") || component_is(at, "homes") ||
                           component_is(at, "Users") || (depth < 2 && component_is(at, "users"));
        if (holds_homes && *next == '/' && skip_component(next) > next + 1)
            return (size_t)(skip_component(next) - path);
        at = next;
    }
    return 0;
}

static size_t home_at(const Redactor *redactor, const char *text, const char *at)
{
    bool starts_path = at[0] == '/' && at[1] != '/' &&
                       (at == text || !(isalnum((uint8_t)at[-1]) || at[-1] == '~'));
    if (!starts_path)
        return 0;
    const char *own = redactor->hints->home;
    if (own && strlen(own) > 1 && component_is(at, own + 1))
        return strlen(own);
    return home_length(at);
}

static void learn_from_text(Redactor *redactor, const char **text, TextRole role)
{
    (void)role;
    for (const char *at = strchr(*text, '/'); at; at = strchr(at + 1, '/')) {
        size_t length = home_at(redactor, *text, at) ? home_length(at) : 0;
        if (length) {
            const char *name = (const char *)memrchr(at, '/', length) + 1;
            learn_name(redactor, name, (size_t)(at + length - name));
        }
    }
}

/* Names */

/* Whether two neighbouring characters belong to one word. */
static bool are_joined(char left, char right)
{
    return isalpha((uint8_t)left) && isalpha((uint8_t)right) &&
           !(islower((uint8_t)left) && isupper((uint8_t)right));
}

static size_t name_at(Redactor *redactor, const char *text, const char *at, TextRole role)
{
    char lower[LONGEST_NAME + 1];
    lower_case(lower, at, 1);
    if (!redactor->has_initial[(uint8_t)lower[0]])
        return 0;
    size_t most = strnlen(at, redactor->longest);
    lower_case(lower, at, most);
    char before = (char)(at > text ? at[-1] : ' ');
    for (size_t length = most; length > 0; length--) {
        if (!redactor->has_length[length] || !interner_find(&redactor->names, lower, length))
            continue;
        lower[length] = '\0';
        bool is_word = !are_joined(before, at[0]) && !are_joined(at[length - 1], at[length]);
        if (!is_everyday(redactor, lower) && (is_word || length >= SHORTEST_EMBEDDED))
            return length;
        if (is_word && (role == IN_PROSE || before == '/' || at[length] == '/'))
            return length;
        redactor->left_a_name |= is_word;
    }
    return 0;
}

static void scrub_text(Redactor *redactor, const char **text, TextRole role)
{
    AUTO_BUFFER Buffer out = {0};
    const char *copied = *text;
    for (const char *at = *text; *at;) {
        size_t home = home_at(redactor, *text, at);
        size_t length = home ? home : name_at(redactor, *text, at, role);
        if (length) {
            buffer_append(&out, copied, (size_t)(at - copied));
            buffer_add(&out, home ? "~" : "REDACTED");
            copied = at + length;
        }
        at += MAX(length, 1);
    }
    if (out.length) {
        buffer_add(&out, copied);
        *text = profile_text_n(redactor->profile, out.data, out.length, TEXT_LINES);
    }
}

/* Tables */

/* Values from a fixed vocabulary, which a name can only match by chance. */
static bool is_vocabulary(const Table *table, const Column *column)
{
    return (table == &module_table && column->offset == offsetof(Module, build_id)) ||
           (table == &recording_table && column->offset == offsetof(Recording, architecture)) ||
           (table == &bookmark_table && column->offset == offsetof(Bookmark, view));
}

/* The paths of notes and bookmarks are made of functions' keys, and must change as those do. */
static TextRole role_of(const Table *table, const Column *column)
{
    bool is_anchor =
        (table == &note_table || table == &bookmark_table) && strcmp(column->name, "path") == 0;
    bool is_symbol = table == &function_table || table == &edge_table || table == &event_table;
    return is_anchor || is_symbol ? IN_SYMBOL : IN_PROSE;
}

static void visit_texts(Redactor *redactor, void (*visit)(Redactor *, const char **, TextRole))
{
    EACH_TABLE (table, all_tables()) {
        TableRows rows = table_rows(table, redactor->profile);
        EACH_COLUMN (column, table) {
            if (!column_is_text(column) || is_vocabulary(table, column))
                continue;
            TextRole role = role_of(table, column);
            EACH_ID (id, &rows)
                visit(redactor, (void *)((char *)row_at(table, rows, id) + column->offset), role);
        }
    }
}

static void learn_names(Redactor *redactor)
{
    const Profile *profile = redactor->profile;
    VEC_EACH (name, &redactor->hints->names)
        learn_name_and_first_label(redactor, *name);
    VEC_EACH (name, &redactor->hints->insisted)
        learn_name(redactor, *name, strlen(*name));
    VEC_EACH (recording, &profile->recordings)
        learn_name_and_first_label(redactor, recording->host);
    VEC_EACH (note, &profile->notes)
        learn_name(redactor, note->author, strlen(note->author));
    VEC_EACH (bookmark, &profile->bookmarks)
        learn_name(redactor, bookmark->author, strlen(bookmark->author));
    visit_texts(redactor, learn_from_text);
}

static void rename_author(Profile *profile, Interner *authors, const char **author)
{
    AUTO_FREE char *alias = string_format("author%u", interner_add_string(authors, *author, NULL));
    *author = profile_text(profile, alias);
}

static void drop_private_values(Profile *profile)
{
    EACH_TABLE (table, annotation_tables)
        table_clear(table, profile);
    table_clear(&meta_table, profile);
    VEC_EACH (recording, &profile->recordings) {
        recording->host = recording->command = "";
        recording->name = path_base_name(recording->name);
    }
    Interner authors = {0};
    EACH_ID (id, &profile->notes)
        rename_author(profile, &authors, &profile->notes.items[id].author);
    EACH_ID (id, &profile->bookmarks)
        rename_author(profile, &authors, &profile->bookmarks.items[id].author);
    interner_free(&authors);
}

/* Mangling hides where words begin, so a mangled name goes with the name that it spells. Returns
 * the number of functions that keep an everyday name. */
static size_t scrub_function_names(Redactor *redactor)
{
    size_t left = 0;
    VEC_EACH (function, &redactor->profile->functions) {
        const char *name = function->name;
        redactor->left_a_name = false;
        scrub_text(redactor, &name, IN_SYMBOL);
        if (name != function->name)
            function->raw = function->name;
        left += redactor->left_a_name;
    }
    return left;
}

size_t profile_redact(Profile *profile, const RedactionHints *hints)
{
    Redactor redactor = {.profile = profile, .hints = hints};
    learn_names(&redactor);
    bookmarks_number_recordings(profile);
    drop_private_values(profile);
    size_t left = scrub_function_names(&redactor);
    visit_texts(&redactor, scrub_text);
    interner_free(&redactor.names);
    return left;
}
