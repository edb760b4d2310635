#include "names/iberty.h"

#include "base/memory.h"
#include "base/text.h"
#include "names/brackets.h"
#include "names/describe.h"

#include <pthread.h>
#include <setjmp.h>
#include <stdlib.h>

#if __has_include(<libiberty/demangle.h>)
#include <libiberty/demangle.h>
#else
#include <demangle.h> /* Fedora and RHEL */
#endif

enum {
    KIB = 1024,
    STACK_OF_ANY_THREAD = 512 * KIB, /* what a caller is taken to have left */
    STACK_FOR_PRINTING = 2048 * KIB, /* libiberty limits that recursion itself */
    MAX_STACK = 64 * KIB * KIB,
    STACK_PER_BYTE = 400,
    MAX_EXPANDED_NODES = 256 * KIB,
    MAX_OUTLINE_DEPTH = 64,
    MAX_CLAUSES = 8,
};

static const char OMITTED_ARGUMENTS[] = "<...>";

typedef int Demangler(const char *symbol, int options, demangle_callbackref emit, void *context);

typedef struct {
    const char *symbol;
    int options;
    Buffer *out;
    size_t start;
    jmp_buf too_long;
    CppResult result;
    Buffer simplified, path; /* these three outlive a jump out of demangle_outline */
    void *nodes;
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

/* Prints a name's path, with "<...>" for its template arguments and with no parameters. */
static bool print_outline(struct demangle_component *node, int depth, Job *job)
{
    if (!node || depth > MAX_OUTLINE_DEPTH)
        return false;
    switch (node->type) {
    case DEMANGLE_COMPONENT_QUAL_NAME:
    case DEMANGLE_COMPONENT_LOCAL_NAME:
        if (!print_outline(node->u.s_binary.left, depth + 1, job))
            return false;
        emit("::", 2, job);
        return print_outline(node->u.s_binary.right, depth + 1, job);
    case DEMANGLE_COMPONENT_TEMPLATE:
        if (!print_outline(node->u.s_binary.left, depth + 1, job))
            return false;
        if (text_ends_with(buffer_text(job->out), "<"))
            emit(" ", 1, job);
        emit(OMITTED_ARGUMENTS, strlen(OMITTED_ARGUMENTS), job);
        return true;
    case DEMANGLE_COMPONENT_TYPED_NAME:
    case DEMANGLE_COMPONENT_TAGGED_NAME:
    case DEMANGLE_COMPONENT_CONST_THIS:
    case DEMANGLE_COMPONENT_REFERENCE_THIS:
    case DEMANGLE_COMPONENT_RVALUE_REFERENCE_THIS:
        return print_outline(node->u.s_binary.left, depth + 1, job);
    case DEMANGLE_COMPONENT_LAMBDA:
        buffer_format(job->out, "{lambda#%d}", node->u.s_unary_num.num + 1);
        return true;
    case DEMANGLE_COMPONENT_NAME:
    case DEMANGLE_COMPONENT_SUB_STD:
    case DEMANGLE_COMPONENT_OPERATOR:
    case DEMANGLE_COMPONENT_CTOR:
    case DEMANGLE_COMPONENT_DTOR:
    case DEMANGLE_COMPONENT_UNNAMED_TYPE:
        return cplus_demangle_print_callback(0, node, emit, job);
    default:
        return false;
    }
}

/* Respells what libiberty cannot read. That spoils template arguments, but not the path. */
static void simplify(Buffer *out, const char *symbol)
{
    for (Span rest = span_of(symbol); rest.start < rest.end;) {
        /* Without its mark, the declared type of an argument passes for one more argument. */
        if (span_take(&rest, "TpTn") || span_take(&rest, "Tn") || span_take(&rest, "Tk"))
            continue;
        if (span_take(&rest, "fL0p") || span_take(&rest, "fL1p"))
            buffer_add(out, "fp"); /* a parameter of an enclosing function */
        else if (span_length(rest) > 2 && is_digit(rest.start[2]) && span_take(&rest, "sr"))
            buffer_add(out, "srN"); /* a scope, which the tree builder takes only as a type */
        else if (span_length(rest) > 4 &&
                 span_among((Span){rest.start, rest.start + 4},
                            "FeqE FneE FssE FltE FgtE FleE FgeE FplE FmiE"))
            rest.start++; /* the mark of an operator that is a constrained friend */
        else
            buffer_add_char(out, *rest.start++);
    }
}

/* A Demangler for templates whose arguments libiberty cannot print. */
static int demangle_outline(const char *symbol, int options, demangle_callbackref unused,
                            void *context)
{
    (void)unused;
    Job *job = context;
    simplify(&job->simplified, symbol);
    struct demangle_component *root =
        cplus_demangle_v3_components(job->simplified.data, options & ~DMGL_PARAMS, &job->nodes);
    /* A function's requires clause follows its template arguments, so its path ends there. */
    char *clause = job->simplified.data;
    for (int tries = 0; !root && tries < MAX_CLAUSES && (clause = strchr(clause + 1, 'Q'));
         tries++) {
        buffer_truncate(&job->path, 0);
        buffer_format(&job->path, "%.*sEE", (int)(clause - job->simplified.data),
                      job->simplified.data);
        root = cplus_demangle_v3_components(job->path.data, options & ~DMGL_PARAMS, &job->nodes);
    }
    /* "Ss" stands for std::basic_string<char>, with no arguments to leave out. */
    return print_outline(root, 0, job) &&
           (strstr(buffer_text(job->out) + job->start, OMITTED_ARGUMENTS) ||
            text_starts_with(symbol, "_ZNSs"));
}

static void *run_cpp(void *context)
{
    Job *job = context;
    if (packs_are_affordable(job->symbol, job->options) && run(job, cplus_demangle_v3_callback))
        job->result = CPP_WHOLE;
    else if (run(job, demangle_outline))
        job->result = CPP_OUTLINE;
    buffer_free(&job->simplified);
    buffer_free(&job->path);
    free(job->nodes);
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

CppResult iberty_demangle_cpp(Buffer *out, const char *symbol, bool with_return_type)
{
    int options = DMGL_PARAMS | DMGL_ANSI | DMGL_NO_RECURSE_LIMIT;
    Job job = {
        .symbol = symbol, .options = options | (with_return_type ? 0 : DMGL_RET_DROP), .out = out};
    size_t need = cpp_stack_need(symbol);
    if (need <= STACK_OF_ANY_THREAD) {
        run_cpp(&job);
    } else if (need <= MAX_STACK) {
        pthread_attr_t attributes;
        pthread_t thread;
        pthread_attr_init(&attributes);
        if (!pthread_attr_setstacksize(&attributes, need + STACK_FOR_PRINTING) &&
            !pthread_create(&thread, &attributes, run_cpp, &job))
            pthread_join(thread, NULL);
        pthread_attr_destroy(&attributes);
    }
    return job.result;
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

bool iberty_demangle_rust(Buffer *out, const char *symbol)
{
    return (symbol[1] != 'R' || binders_are_affordable(symbol)) &&
           run(&(Job){.symbol = symbol, .out = out}, rust_demangle_callback);
}

/* The D demangler cannot be stopped, so its work is bounded first. A reference to a type ("Q", then
 * a distance in base 26) repeats at most all that lies between, and a function type after a name
 * may be read twice, with all that it holds. */
static bool d_is_affordable(const char *symbol)
{
    enum {
        LONGEST = 2048,
        MOST_WORK = 64 * KIB * KIB
    };
    uint64_t work_before[LONGEST], work = 0, readings = 1;
    for (size_t at = 0; symbol[at]; at++) {
        if (at == LONGEST || work * readings > MOST_WORK)
            return false;
        work_before[at] = work++;
        if (strchr("FUVWRY", symbol[at]))
            readings *= 2;
        size_t distance = 0, end = at + 1;
        for (; symbol[at] == 'Q' && is_upper(symbol[end]) && distance <= at; end++)
            distance = (distance + (size_t)(symbol[end] - 'A')) * 26;
        if (symbol[at] == 'Q' && is_lower(symbol[end])) {
            distance += (size_t)(symbol[end] - 'a');
            if (distance <= at && !is_digit(symbol[at - distance]))
                work += work - work_before[at - distance];
        }
    }
    return true;
}

bool iberty_demangle_d(Buffer *out, const char *symbol)
{
    AUTO_FREE char *name = d_is_affordable(symbol) ? dlang_demangle(symbol, 0) : NULL;
    if (!name || strlen(name) > NAMES_MAX_DEMANGLED)
        return false;
    buffer_add(out, name);
    return true;
}
