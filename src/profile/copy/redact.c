#include "profile/copy/redact.h"

#include "base/memory.h"
#include "profile/cell.h"
#include "profile/copy/bookmark.h"
#include "profile/copy/harmless.h"

#include <ctype.h>

enum {
    LONGEST_NAME = 255,
    SHORTEST_DISTINCTIVE = 5, /* a shorter name counts as everyday */
    SHORTEST_EMBEDDED = 7,    /* from this length on, a name is found even inside a longer word */
};

typedef struct {
    Profile *profile;
    const RedactionHints *hints;
    Harmless harmless;
    Interner authors;
    Interner names; /* of users and hosts, in lower case */
    bool has_length[LONGEST_NAME + 1], has_initial[256];
    size_t longest;
    bool left_a_name;
} Redactor;

/* Known names, which are replaced even in what is otherwise kept */

static bool is_insisted(const Redactor *redactor, const char *name)
{
    VEC_EACH (insisted, &redactor->hints->insisted)
        if (strcasecmp(*insisted, name) == 0)
            return true;
    return false;
}

static bool is_everyday(const char *name)
{
    return strlen(name) < SHORTEST_DISTINCTIVE ||
           span_among(
               span_of(name),
               "admin agent bench build builder client debian default deploy guest linux local "
               "master nobody runner server service store ubuntu worker localhost runtime");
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

/* The usual home directories, and those with Rust's files, are named after their users. */
static void learn_from_paths(Redactor *redactor, const char *text)
{
    Span previous = {0};
    for (const char *at = strchr(text, '/'); at; at = strchr(at + 1, '/')) {
        Span name = {at + 1, at + 1 + strcspn(at + 1, "/ \t\n:;,'\"()<>[]")};
        if (span_is(name, "src"))
            return; /* src/home/ and src/users/ are a program's own */
        if (previous.end == at && span_among(previous, "home homes Users"))
            learn_name(redactor, name.start, span_length(name));
        if (span_among(name, ".cargo .rustup"))
            learn_name(redactor, previous.start, span_length(previous));
        previous = name;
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
    EACH_TABLE (table, all_tables()) {
        TableRows rows = table_rows(table, profile);
        EACH_COLUMN (column, table) {
            for (size_t id = 1; column_is_text(column) && id < rows.count; id++) {
                Blob text = cell_bytes(column, row_at(table, rows, id));
                if (column->keeps == KEEP_AUTHOR)
                    learn_name(redactor, (const char *)text.bytes, text.size);
                learn_from_paths(redactor, (const char *)text.bytes);
            }
        }
    }
}

/* Whether two neighbouring characters belong to one word. */
static bool are_joined(char left, char right)
{
    return isalpha((uint8_t)left) && isalpha((uint8_t)right) &&
           !(islower((uint8_t)left) && isupper((uint8_t)right));
}

static size_t name_at(Redactor *redactor, const char *text, const char *at, bool is_prose)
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
        bool insisted = is_insisted(redactor, lower);
        if (!insisted && is_word && at[length] == '/' &&
            harmless_is_common_directory((Span){at, at + length}))
            continue;
        if ((insisted || !is_everyday(lower)) && (is_word || length >= SHORTEST_EMBEDDED))
            return length;
        if (is_word && (is_prose || before == '/' || at[length] == '/'))
            return length;
        redactor->left_a_name |= is_word;
    }
    return 0;
}

static void append_without_names(Redactor *redactor, Buffer *out, const char *text, bool is_prose)
{
    const char *copied = text;
    for (const char *at = text; *at;) {
        size_t length = name_at(redactor, text, at, is_prose);
        if (length) {
            buffer_append(out, copied, (size_t)(at - copied));
            buffer_add(out, "REDACTED");
            copied = at + length;
        }
        at += MAX(length, 1);
    }
    buffer_add(out, copied);
}

/* What is kept of each column */

static void append_kept(Redactor *redactor, Buffer *out, const char *text, Keep keeps);

/* A value changes as the thing that it selects does. */
static void append_options(Redactor *redactor, Buffer *out, const char *text)
{
    for (Span lines = span_of(text); !span_is_empty(lines);) {
        Span value = span_split(&lines, "\n"), name = span_split(&value, "=");
        AUTO_BUFFER Buffer whole = {0};
        span_append(&whole, value);
        if (!span_starts(name, "--"))
            continue;
        span_append(out, name);
        buffer_add_char(out, '=');
        if (span_is(name, "--tag")) {
            buffer_add(out, "redacted=0\n");
            continue;
        }
        append_kept(redactor, out, buffer_text(&whole),
                    span_to_decimal(value, &(uint64_t){0})   ? KEEP_ALL
                    : span_among(name, "--thread --process") ? KEEP_TASK
                                                             : KEEP_PROSE);
        buffer_add_char(out, '\n');
    }
}

static void append_kept(Redactor *redactor, Buffer *out, const char *text, Keep keeps)
{
    AUTO_BUFFER Buffer harmless = {0};
    switch (keeps) {
    case KEEP_NOTHING:
        break;
    case KEEP_ALL:
        buffer_add(out, text);
        break;
    case KEEP_VERSION:
        buffer_append(out, text, strspn(text, "0123456789."));
        buffer_truncate(out, out->length - text_ends_with(buffer_text(out), "."));
        break;
    case KEEP_AUTHOR:
        buffer_format(out, "author%u", interner_add_string(&redactor->authors, text, NULL));
        break;
    case KEEP_OPTIONS:
        append_options(redactor, out, text);
        break;
    case KEEP_FILE_NAME:
    case KEEP_PATH:
        harmless_append_path(&redactor->harmless, &harmless,
                             keeps == KEEP_PATH ? text : path_base_name(text));
        break;
    case KEEP_TASK:
        harmless_append_task(&redactor->harmless, &harmless, text);
        break;
    case KEEP_SYMBOL:
    case KEEP_PROSE:
        harmless_append_text(&redactor->harmless, &harmless, text, keeps == KEEP_PROSE);
        break;
    }
    append_without_names(redactor, out, buffer_text(&harmless), keeps != KEEP_SYMBOL);
}

void redact_numbers(const Table *table, void *rows, size_t count)
{
    EACH_COLUMN (column, table)
        for (size_t at = 0; column->is_private && at < count; at++)
            cell_set_number(column, (char *)rows + at * table->row_size, 0);
}

static void redact_table(Redactor *redactor, const Table *table)
{
    TableRows rows = table_rows(table, redactor->profile);
    redact_numbers(table, rows.items, rows.count);
    AUTO_BUFFER Buffer kept = {0};
    EACH_COLUMN (column, table) {
        for (size_t id = 1; column_holds_bytes(column) && id < rows.count; id++) {
            void *row = row_at(table, rows, id);
            buffer_truncate(&kept, 0);
            if (column_is_text(column))
                append_kept(redactor, &kept, (const char *)cell_bytes(column, row).bytes,
                            column->keeps);
            cell_set_bytes(column, row, redactor->profile,
                           (Blob){(const uint8_t *)buffer_text(&kept), kept.length});
        }
    }
}

/* Mangling hides where words begin, so a mangled name goes with the name that it spells. Returns
 * the number of functions that keep an everyday name. */
static size_t unmangle_changing_names(Redactor *redactor)
{
    size_t left = 0;
    VEC_EACH (function, &redactor->profile->functions) {
        AUTO_BUFFER Buffer name = {0};
        redactor->left_a_name = false;
        append_kept(redactor, &name, function->name, KEEP_SYMBOL);
        if (strcmp(buffer_text(&name), function->name) != 0)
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
    table_clear(&meta_table, profile);
    EACH_TABLE (table, annotation_tables)
        table_clear(table, profile);
    /* A warning's text may quote anything: a path, a thread, a line of the input. */
    VEC_EACH (warning, &profile->warnings) {
        AUTO_FREE char *text =
            string_format("%s (redaction removed the details)", warning->summary);
        warning->text = *warning->text ? profile_text(profile, text) : "";
    }
    size_t left = unmangle_changing_names(&redactor);
    EACH_TABLE (table, all_tables()) {
        redact_table(&redactor, table);
        if (table == &module_table)
            VEC_EACH (module, &profile->modules)
                harmless_add_program(&redactor.harmless, module->path);
    }
    harmless_free(&redactor.harmless);
    interner_free(&redactor.authors);
    interner_free(&redactor.names);
    return left;
}
