#include "names/managed.h"

static const char *last_of(Span text, char byte)
{
    return span_length(text) ? memrchr(text.start, byte, span_length(text)) : NULL;
}

static Span without_position(Span place)
{
    for (int numbers = 0; numbers < 2; numbers++) {
        const char *at = place.end;
        while (at > place.start && is_digit(at[-1]))
            at--;
        if (at == place.end || at == place.start || at[-1] != ':')
            break;
        place.end = at - 1;
    }
    return place;
}

/* V8: "JS:*name /path/file.js:12:5", where the mark after the colon is the tier. */
static bool parse_javascript(Span text, ManagedName *name)
{
    if (!span_take(&text, "JS:") && !span_take(&text, "LazyCompile:") &&
        !span_take(&text, "Function:") && !span_take(&text, "InterpretedFunction:") &&
        !span_take(&text, "Script:") && !span_take(&text, "Eval:"))
        return false;
    if (span_starts(text, ":"))
        return false;
    while (!span_is_empty(text) && strchr("*~^+'", *text.start))
        text.start++;
    const char *space = memmem(text.start, span_length(text), " /", 2);
    space = space ? space : last_of(text, ' ');
    Span place = {space ? space + 1 : text.end, text.end};
    name->own = (Span){text.start, space ? space : text.end};
    name->file = without_position(place);
    name->position = (Span){name->file.end, place.end};
    return name->is_script = span_length(name->own) || span_length(name->file);
}

/* "py::name:/path/file.py" */
static bool parse_python(Span text, ManagedName *name)
{
    Span whole = text;
    const char *colon =
        span_take(&text, "py::") ? memchr(text.start, ':', span_length(text)) : NULL;
    if (!colon || colon == text.start || span_starts((Span){colon, text.end}, "::"))
        return false;
    name->own = (Span){text.start, colon};
    name->file = (Span){colon + 1, text.end};
    name->lasting = whole;
    return name->is_script = true;
}

/* Words joined by dots and slashes, with Go's "(*T)" and "[T]" and Java's "<init>" between. Finds
 * the last slash and the last dot outside those. */
static bool scan_dotted(Span text, const char **slash, const char **dot)
{
    *slash = *dot = NULL;
    if (!span_length(text) || !is_word_byte(*text.start))
        return false;
    while (text.start && text.start < text.end) {
        char byte = *text.start;
        if (byte == '[' || ((byte == '(' || byte == '<') && text.start[-1] == '.')) {
            text.start = span_group_end(text);
            continue;
        }
        if (byte == '/' && !span_starts(text, "/0x")) /* which ends a hidden Java class's name */
            *slash = text.start;
        else if (byte == '.')
            *dot = text.start;
        else if (!is_word_byte(byte) && !strchr("-%/", byte))
            return false;
        text.start++;
    }
    return text.start;
}

/* "Ljava/util/HashMap;::putVal", and "java/util/HashMap:.putVal" as folded text has it. */
static bool parse_java_descriptor(Span text, ManagedName *name)
{
    const char *semicolon = memmem(text.start, span_length(text), ";::", 3);
    const char *end = semicolon ? semicolon : memmem(text.start, span_length(text), ":::", 3);
    const char *own = end ? end + 3 : NULL;
    if (!end && (end = memmem(text.start, span_length(text), ":.", 2)))
        own = end + 2;
    if (!end || own == text.end)
        return false;
    Span class = {text.start, end};
    const char *slash, *dot;
    if (*class.start == 'L' && (semicolon || is_lower(class.start[1])))
        class.start++;
    Span method = {own, text.end};
    if (!scan_dotted(class, &slash, &dot) ||
        (span_word_end(method) != text.end && !span_among(method, "<init> <clinit>")))
        return false;
    name->package = (Span){class.start, slash ? slash + 1 : class.start};
    name->owner = (Span){name->package.end, own};
    name->own = method;
    name->lasting = text;
    return span_length(name->package) < span_length(class);
}

/* The first capitalised word after at least `depth` others, if a method follows it. */
static const char *find_java_class(Span text, size_t depth)
{
    size_t words = 0;
    for (const char *at = text.start; at + 1 < text.end && *at != '[' && *at != '('; at++)
        if (*at == '.' && ++words && is_upper(at[1]))
            return words >= depth ? at + 1 : NULL;
    return NULL;
}

/* "net/http.(*conn).serve", "java.util.HashMap.hash", "int java.util.HashMap.hash(Object)" */
static bool parse_dotted(Span text, ManagedName *name)
{
    const char *open = text.end[-1] == ')' ? last_of(text, '(') : NULL;
    if (open && open > text.start && open[-1] != '.') {
        name->parameters = (Span){open, text.end};
        if (span_group_end(name->parameters) != text.end)
            return false;
        text.end = open;
        const char *space = memchr(text.start, ' ', span_length(text));
        text.start = space ? space + 1 : text.start;
    }
    const char *slash, *dot;
    if (!scan_dotted(text, &slash, &dot) || !dot || dot + 1 == text.end || (slash && dot < slash))
        return false;
    const char *owner = slash ? slash + 1 : find_java_class((Span){text.start, dot}, open ? 1 : 2);
    if (owner && !is_word_byte(*owner))
        return false;
    name->package = (Span){text.start, owner ? owner : text.start};
    name->owner = (Span){name->package.end, dot + 1};
    name->own = (Span){dot + 1, text.end};
    return true;
}

/* D: "std.algorithm.sort!(int[]).sort(const(int)[]) const", "app.main(int).inner()" */
static bool parse_d(Span text, ManagedName *name)
{
    const char *last = NULL, *before_last = NULL;
    Span rest = text;
    do {
        before_last = last;
        last = rest.start;
        rest.start = span_word_end(rest);
        if (rest.start == last)
            return false;
        if (span_take(&rest, "!") &&
            (!span_starts(rest, "(") || !(rest.start = span_group_end(rest))))
            return false;
        name->parameters = (Span){rest.start, text.end};
        if (span_starts(rest, "(") && !(rest.start = span_group_end(rest)))
            return false;
        while (span_take(&rest, " const") || span_take(&rest, " shared") ||
               span_take(&rest, " immutable") || span_take(&rest, " inout")) {
        }
    } while (span_take(&rest, "."));
    if (!before_last || rest.start != rest.end)
        return false;
    name->package = (Span){text.start, before_last};
    name->owner = (Span){before_last, last};
    name->own = (Span){last, name->parameters.start};
    name->lasting = text;
    return true;
}

bool managed_parse(Span text, ManagedName *name)
{
    *name = (ManagedName){0};
    if (!span_length(text))
        return false;
    if (parse_python(text, name) || parse_javascript(text, name))
        return true;
    *name = (ManagedName){0};
    if (parse_java_descriptor(text, name))
        return true;
    *name = (ManagedName){0};
    if (!memchr(text.start, '.', span_length(text)))
        return false;
    if (parse_dotted(text, name))
        return true;
    *name = (ManagedName){0};
    return parse_d(text, name);
}

/* Leaves out Go's and D's type arguments, and the semicolon of a Java class. */
static void append_plain(Buffer *out, Span text)
{
    while (text.start && text.start < text.end) {
        if (*text.start == '[' || (span_starts(text, "!(") && span_take(&text, "!"))) {
            text.start = span_group_end(text);
        } else if (span_take(&text, ";::") || span_take(&text, ":::") || span_take(&text, ":.")) {
            buffer_add(out, "::");
        } else {
            buffer_add_char(out, *text.start++);
        }
    }
}

static void append_script(Buffer *out, const ManagedName *name, ManagedDetail detail)
{
    bool is_anonymous = !span_length(name->own);
    span_append(out, name->own);
    if (!is_anonymous && !(detail.place && span_length(name->file)))
        return;
    const char *slash = detail.package ? NULL : last_of(name->file, '/');
    buffer_add(out, is_anonymous ? "{anonymous " : " (");
    span_append(out, (Span){slash ? slash + 1 : name->file.start, name->file.end});
    Span line = name->position;
    if (!detail.parameters && span_length(line))
        line.end = span_word_end((Span){line.start + 1, line.end});
    span_append(out, line);
    buffer_add_char(out, is_anonymous ? '}' : ')');
}

void managed_append(Buffer *out, const ManagedName *name, ManagedDetail detail)
{
    if (name->is_script) {
        append_script(out, name, detail);
        return;
    }
    if (detail.package)
        append_plain(out, name->package);
    append_plain(out, name->owner);
    append_plain(out, name->own);
    if (detail.parameters)
        span_append(out, name->parameters);
}

void managed_append_key(Buffer *out, const ManagedName *name)
{
    if (span_length(name->lasting)) {
        span_append(out, name->lasting);
    } else if (name->is_script) {
        buffer_add(out, "JS:");
        span_append(out, (Span){name->own.start, name->file.end});
    } else {
        managed_append(out, name, (ManagedDetail){.package = true, .parameters = true});
    }
}
