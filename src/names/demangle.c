#include "names/demangle.h"

#include "base/memory.h"
#include "base/text.h"
#include "names/describe.h"

#include <libiberty/demangle.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdlib.h>

enum {
    KIB = 1024,
    STACK_OF_ANY_THREAD = 512 * KIB, /* what a caller is taken to have left */
    STACK_FOR_PRINTING = 2048 * KIB, /* libiberty limits that recursion itself */
    MAX_STACK = 64 * KIB * KIB,
    STACK_PER_BYTE = 400,
    MAX_EXPANDED_NODES = 256 * KIB,
};

typedef int Demangler(const char *symbol, int options, demangle_callbackref emit, void *context);

typedef struct {
    char *symbol;
    int options;
    Buffer *out;
    size_t start;
    jmp_buf too_long;
    bool succeeded;
} Job;

/* Back-references let the output grow exponentially, and the demanglers offer no way to stop. They
 * keep their state on the stack, so they can be left by a jump. */
static void emit(const char *text, size_t length, void *context)
{
    Job *job = context;
    if (job->out->length - job->start + length > NAMES_MAX_DEMANGLED)
        longjmp(job->too_long, 1);
    buffer_append(job->out, text, length);
}

static bool run(Job *job, Demangler *demangler)
{
    job->start = job->out->length;
    if (!setjmp(job->too_long))
        if (demangler(job->symbol, job->options, emit, job) && job->out->length > job->start)
            return true;
    buffer_truncate(job->out, job->start);
    return false;
}

typedef struct {
    uintptr_t first, end; /* of the array that holds all nodes */
    size_t budget;
} NodeWalk;

static bool walk_nodes(NodeWalk *walk, const struct demangle_component *node, size_t depth)
{
    for (; (uintptr_t)node >= walk->first && (uintptr_t)node < walk->end;
         node = node->u.s_binary.right) {
        if (!walk->budget-- || depth > DEMANGLE_RECURSION_LIMIT)
            return false;
        switch (node->type) {
        case DEMANGLE_COMPONENT_NAME:
        case DEMANGLE_COMPONENT_OPERATOR:
        case DEMANGLE_COMPONENT_EXTENDED_OPERATOR:
        case DEMANGLE_COMPONENT_BUILTIN_TYPE:
        case DEMANGLE_COMPONENT_FIXED_TYPE:
        case DEMANGLE_COMPONENT_SUB_STD:
        case DEMANGLE_COMPONENT_CHARACTER:
        case DEMANGLE_COMPONENT_NUMBER:
        case DEMANGLE_COMPONENT_TEMPLATE_PARAM:
        case DEMANGLE_COMPONENT_FUNCTION_PARAM:
        case DEMANGLE_COMPONENT_UNNAMED_TYPE:
        case DEMANGLE_COMPONENT_CTOR:
        case DEMANGLE_COMPONENT_DTOR:
            return true;
        case DEMANGLE_COMPONENT_LAMBDA:
        case DEMANGLE_COMPONENT_DEFAULT_ARG:
            return walk_nodes(walk, node->u.s_unary_num.sub, depth + 1);
        default:
            if (!walk_nodes(walk, node->u.s_binary.left, depth + 1))
                return false;
        }
    }
    return true;
}

/* To expand a parameter pack, libiberty searches a tree whose shared branches it visits again and
 * again, and prints nothing meanwhile. So the tree's full size is checked first. */
static bool packs_are_affordable(const char *symbol, int options)
{
    if (!strstr(symbol, "Dp") && !strstr(symbol, "sp") && !strstr(symbol, "sZ"))
        return true;
    AUTO_FREE void *nodes = NULL;
    const struct demangle_component *root = cplus_demangle_v3_components(symbol, options, &nodes);
    NodeWalk walk = {(uintptr_t)nodes, (uintptr_t)nodes + 2 * strlen(symbol) * sizeof *root,
                     MAX_EXPANDED_NODES};
    return !root || walk_nodes(&walk, root, 0);
}

static void *run_cpp(void *context)
{
    Job *job = context;
    job->succeeded =
        packs_are_affordable(job->symbol, job->options) && run(job, cplus_demangle_v3_callback);
    return NULL;
}

/* The C++ demangler recurses once a byte at worst, and puts on the stack a table with an entry for
 * each pair of a template and a reference, counting both up to twice. */
static size_t cpp_stack_need(const char *symbol)
{
    size_t length = 0, templates = 0, references = 0;
    for (const char *at = symbol; *at; at++, length++) {
        templates += *at == 'I';
        references += (*at == 'R' || *at == 'O') && (at[1] == 'T' || at[1] == 'S');
    }
    return length * STACK_PER_BYTE + 4 * templates * references * 2 * sizeof(void *);
}

static bool demangle_cpp(Job *job)
{
    size_t need = cpp_stack_need(job->symbol);
    if (need <= STACK_OF_ANY_THREAD) {
        run_cpp(job);
    } else if (need <= MAX_STACK) {
        pthread_attr_t attributes;
        pthread_t thread;
        pthread_attr_init(&attributes);
        if (!pthread_attr_setstacksize(&attributes, need + STACK_FOR_PRINTING) &&
            !pthread_create(&thread, &attributes, run_cpp, job))
            pthread_join(thread, NULL);
        pthread_attr_destroy(&attributes);
    }
    return job->succeeded;
}

/* A v0 binder ("FG" or "DG", then a number) makes libiberty count to that number, in places
 * without printing. Lowering the G leaves an identifier valid, and makes a real binder invalid. */
static bool binders_are_affordable(const char *symbol)
{
    AUTO_FREE char *probe = NULL;
    for (const char *at = strchr(symbol, 'G'); at; at = strchr(at + 1, 'G')) {
        size_t digits = 0;
        while (digits < 3 && is_word_byte(at[1 + digits]) && at[1 + digits] != '_')
            digits++;
        if (digits == 3 && (at[-1] == 'F' || at[-1] == 'D')) {
            probe = probe ? probe : string_copy(symbol);
            probe[at - symbol] = 'g';
        }
    }
    AUTO_BUFFER Buffer ignored = {0};
    return !probe || run(&(Job){.symbol = probe, .out = &ignored}, rust_demangle_callback);
}

/* Just past the "17h<hash>E" that ends a legacy Rust symbol, or NULL. */
static const char *legacy_end(const char *symbol)
{
    if (!text_starts_with(symbol, "_ZN"))
        return NULL;
    for (const char *at = strstr(symbol, "17h"); at; at = strstr(at + 1, "17h"))
        if (strspn(at + 3, "0123456789abcdef") == 16 && at[19] == 'E' && strchr(".@", at[20]))
            return at + 20;
    return NULL;
}

static bool looks_mangled(const char *symbol)
{
    return symbol[0] == '_' && (symbol[1] == 'Z' || (symbol[1] == 'R' && is_upper(symbol[2])));
}

static size_t without_clone_suffix(const char *symbol, size_t length)
{
    const char *dot = memrchr(symbol, '.', length);
    if (!dot || dot == symbol)
        return length;
    Span last = {dot + 1, symbol + length};
    if (span_among(last, "cold localalias"))
        return (size_t)(dot - symbol);
    const char *before = memrchr(symbol, '.', (size_t)(dot - symbol));
    bool is_number =
        span_length(last) && strspn(last.start, "0123456789ABCDEF") >= span_length(last);
    if (is_number && before && before > symbol &&
        span_among((Span){before + 1, dot},
                   "cold isra constprop part llvm lto_priv localalias clone specialized __uniq"))
        return (size_t)(before - symbol);
    return length;
}

size_t names_length_without_suffixes(const char *symbol)
{
    size_t length = strlen(symbol);
    if (text_ends_with(symbol, "@plt"))
        return length;
    if (looks_mangled(symbol)) {
        const char *end = legacy_end(symbol);
        return end ? (size_t)(end - symbol) : strcspn(symbol, ".@");
    }
    const char *word_end = span_word_end((Span){symbol, symbol + length});
    if (word_end > symbol && *word_end == '@' && (word_end[1] == '@' || is_upper(word_end[1])))
        return (size_t)(word_end - symbol);
    for (size_t shorter; (shorter = without_clone_suffix(symbol, length)) < length;)
        length = shorter;
    return length;
}

/* Clones are spelled as c++filt does. What LLVM adds to make a symbol unique is only a hash. */
static void append_suffixes(Buffer *out, const char *suffixes)
{
    while (*suffixes == '.') {
        const char *end = suffixes + 1 + strcspn(suffixes + 1, ".@");
        while (*end == '.' && is_digit(end[1]))
            end += 1 + strcspn(end + 1, ".@");
        Span suffix = {suffixes, end};
        if (!span_among(suffix, ".llvm.* .__uniq.*"))
            buffer_format(out, " [clone %.*s]", (int)span_length(suffix), suffix.start);
        suffixes = end;
    }
    if (text_ends_with(suffixes, "@plt"))
        buffer_add(out, "@plt");
}

Mangling demangle(Buffer *out, const char *symbol, bool with_return_type)
{
    if (!looks_mangled(symbol) || strnlen(symbol, NAMES_MAX_SYMBOL + 1) > NAMES_MAX_SYMBOL)
        return MANGLING_NONE;
    const char *legacy = legacy_end(symbol);
    size_t length = legacy ? (size_t)(legacy - symbol) : strcspn(symbol, ".@");
    AUTO_FREE char *bare = string_copy_n(symbol, length);
    Job job = {.symbol = bare, .out = out};
    Mangling mangling = MANGLING_NONE;
    if (symbol[1] == 'R') {
        if (binders_are_affordable(bare) && run(&job, rust_demangle_callback))
            mangling = MANGLING_RUST_V0;
    } else if (legacy && run(&job, rust_demangle_callback)) {
        mangling = MANGLING_RUST_LEGACY;
    } else {
        job.options = DMGL_PARAMS | DMGL_ANSI | DMGL_NO_RECURSE_LIMIT;
        job.options |= with_return_type ? 0 : DMGL_RET_DROP;
        if (demangle_cpp(&job))
            mangling = MANGLING_CPP;
    }
    if (mangling != MANGLING_NONE)
        append_suffixes(out, symbol + length);
    return mangling;
}

bool names_demangle(Buffer *out, const char *symbol)
{
    return demangle(out, symbol, true) != MANGLING_NONE;
}
