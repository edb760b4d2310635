#include "import/verify/icf.h"

#include "names/describe.h"
#include "symbols/namesakes.h"

#include <string.h>

enum {
    NAME_LIMIT = 64
};

void icf_add_name(Buffer *out, const char *symbol)
{
    if (!names_demangle(out, symbol))
        buffer_add(out, symbol);
}

static const char *without_underscores(const char *name)
{
    return name + strspn(name, "_");
}

/* Aliases are named after their function, as fopen64 is, or belong to the C library. */
static bool are_variants(const Interner *names)
{
    const char *shortest = without_underscores(interner_key(names, 1));
    VEC_EACH (key, &names->keys)
        if (strlen(without_underscores(key->bytes)) < strlen(shortest))
            shortest = without_underscores(key->bytes);
    bool share_stem = true, is_reserved = false;
    VEC_EACH (key, &names->keys) {
        share_stem &= strstr(key->bytes, shortest) != NULL;
        is_reserved |= text_starts_with(key->bytes, "__");
    }
    return share_stem || is_reserved;
}

/* Debug info tells C functions from aliases; without it, their names must. */
static bool are_distinct_c_functions(CodeModule *module, Binary *binary, const Interner *names)
{
    if (!module->definitions_read)
        binary_defined_names(binary, &module->definitions);
    module->definitions_read = true;
    size_t defined = 0;
    VEC_EACH (key, &names->keys)
        defined += interner_find(&module->definitions, key->bytes, key->length) != 0;
    return defined ? defined > 1 : !are_variants(names);
}

void icf_list_functions(CodeGraph *graph, const Routine *routine, Buffer *names)
{
    const Symbol *symbol = routine->symbol;
    const Module *row = &graph->profile->modules.items[routine->module];
    /* The C library gives most functions several names on purpose, and is never linked with ICF. */
    if (!symbol || symbol->aliases < 2 || routine->kind != ROUTINE_CODE ||
        row->kind != MODULE_USER || module_is_c_library(row))
        return;
    Interner distinct = {0};
    AUTO_BUFFER Buffer bare = {0}, name = {0};
    bool mangled = false;
    for (uint32_t at = 0; at < symbol->aliases && distinct.keys.count < NAME_LIMIT; at++) {
        buffer_truncate(&bare, 0);
        buffer_truncate(&name, 0);
        buffer_append(&bare, symbol[at].name, names_length_without_suffixes(symbol[at].name));
        bool demangled = names_demangle(&name, buffer_text(&bare));
        /* In C, a weak name beside another is an alias. C++ makes all inline functions weak. */
        if (!demangled && symbol[at].is_weak)
            continue;
        mangled |= demangled;
        interner_add_string(&distinct, buffer_text(demangled ? &name : &bare), NULL);
    }
    CodeModule *module = &graph->modules[routine->module];
    bool folded = distinct.keys.count > 1 &&
                  (mangled || are_distinct_c_functions(module, routine->binary, &distinct));
    for (uint32_t number = 1; folded && number <= distinct.keys.count; number++) {
        const char *each = interner_key(&distinct, number);
        buffer_add(names, number > 1 ? "\n" : "");
        text_append_safe(names, each, strlen(each), TEXT_ONE_LINE);
    }
    interner_free(&distinct);
}
