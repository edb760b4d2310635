#include "symbols/runtime/kernel.h"

#include "base/memory.h"
#include "base/text.h"
#include "symbols/elf/elf_symbols.h"
#include "symbols/find/provenance.h"
#include "symbols/find/search_order.h"

#include <unistd.h>

#define LIVE_KALLSYMS "/proc/kallsyms"

/* kallsyms has no sizes, so a function is taken to end at the next symbol, or after this much. */
enum {
    MAX_FUNCTION_SIZE = 256 * 1024,
    MODULE_START_SLACK = 4096
};

typedef struct {
    uint64_t address;
    const char *name, *module; /* the kernel proper is module "" */
    char type;
} KernelSymbol;

struct Kallsyms {
    char *path;
    Once read;
    Buffer text; /* holds the names */
    VEC(KernelSymbol) symbols;
};

static Kallsyms *kallsyms_shared(KallsymsCache *cache, const char *path)
{
    Kallsyms *found = NULL;
    pthread_mutex_lock(&cache->lock);
    VEC_EACH (kallsyms, &cache->listings)
        if (strcmp((*kallsyms)->path, path) == 0)
            found = *kallsyms;
    if (!found) {
        found = NEW(Kallsyms);
        found->path = string_copy(path);
        vec_push(&cache->listings, found);
    }
    pthread_mutex_unlock(&cache->lock);
    return found;
}

void kallsyms_cache_free(KallsymsCache *cache)
{
    VEC_EACH (kallsyms, &cache->listings) {
        free((*kallsyms)->path);
        buffer_free(&(*kallsyms)->text);
        vec_free(&(*kallsyms)->symbols);
        free(*kallsyms);
    }
    vec_free(&cache->listings);
}

/* A line is "ADDRESS TYPE NAME", and then "\t[MODULE]" unless it is the kernel's own. */
static void kallsyms_parse_line(Kallsyms *kallsyms, char *line)
{
    char *rest;
    uint64_t address = strtoull(line, &rest, 16);
    if (!address || rest[0] != ' ' || !rest[1] || rest[2] != ' ' || !rest[3])
        return;
    KernelSymbol symbol = {address, rest + 3, "", rest[1]};
    char *tab = strchr(rest + 3, '\t');
    if (tab && tab[1] == '[') {
        *tab = *strchrnul(tab + 2, ']') = '\0';
        symbol.module = tab + 2;
    }
    vec_push(&kallsyms->symbols, symbol);
}

static void kallsyms_read(Kallsyms *kallsyms)
{
    if (!once_begin(&kallsyms->read))
        return;
    char *rest =
        read_pseudo_file(&kallsyms->text, "%s", kallsyms->path) ? kallsyms->text.data : NULL;
    for (char *line; (line = strsep(&rest, "\n"));)
        kallsyms_parse_line(kallsyms, line);
    once_end(&kallsyms->read);
}

static bool is_kernel_proper(const BinaryRequest *request)
{
    return text_starts_with(request->path, "[kernel.") ||
           text_starts_with(path_base_name(request->path), "vmlinux");
}

/* "/lib/modules/6.1/nf-nat.ko.xz" and "[nf_nat]" are both nf_nat. The caller frees it. */
static char *module_name(const BinaryRequest *request)
{
    const char *base = is_kernel_proper(request) ? "" : path_base_name(request->path);
    base += base[0] == '[';
    char *name = string_copy_n(base, strcspn(base, ".]"));
    for (char *dash; (dash = strchr(name, '-'));)
        *dash = '_';
    return name;
}

static BuildId build_id_in_notes_file(const char *path)
{
    AUTO_BUFFER Buffer notes = {0};
    read_pseudo_file(&notes, "%s", path);
    return build_id_from_notes(cursor_over(notes.data, notes.length, false));
}

static BuildId kernel_build_id(const Dso *dso)
{
    return is_kernel_proper(&dso->request) ? dso->build_id
                                           : build_id_from_text(dso->request.kernel_build_id);
}

static bool is_running(const Dso *dso)
{
    BuildId recorded = kernel_build_id(dso);
    BuildId running = build_id_in_notes_file("/sys/kernel/notes");
    bool by_id = recorded.hex[0] && running.hex[0];
    if (by_id ? !build_id_matches(&recorded, &running) : !provenance_is_this_kernel(&dso->request))
        return false;
    if (is_kernel_proper(&dso->request) || !dso->build_id.hex[0])
        return true;
    AUTO_FREE char *name = module_name(&dso->request);
    AUTO_FREE char *notes = string_format("/sys/module/%s/notes/.note.gnu.build-id", name);
    BuildId loaded = build_id_in_notes_file(notes);
    return build_id_matches(&dso->build_id, &loaded);
}

static bool open_vmlinux(Kernel *kernel, Dso *dso, bool download)
{
    const BinaryRequest *request = &dso->request;
    if (!is_kernel_proper(request) || !request->reference_address)
        return false;
    ElfFile *file = search_vmlinux(dso, download);
    uint64_t reference = file ? elf_symbol_value(file, request->reference_symbol) : 0;
    if (!reference) {
        elf_file_close(file);
        return false;
    }
    dso->file = file;
    kernel->bias = reference - request->reference_address;
    return true;
}

static bool open_kallsyms(Kernel *kernel, const Dso *dso, KallsymsCache *cache)
{
    BuildId id = kernel_build_id(dso);
    AUTO_FREE char *cached = search_paths_perf_cache(dso->paths, &id, "kallsyms");
    /* The cached copy is quicker to read, but may have the modules of an earlier boot. */
    bool has_cached = cached && access(cached, R_OK) == 0;
    if (!(has_cached && is_kernel_proper(&dso->request)) && is_running(dso))
        kernel->kallsyms = kallsyms_shared(cache, LIVE_KALLSYMS);
    else if (has_cached)
        kernel->kallsyms = kallsyms_shared(cache, cached);
    else if (cached)
        search_paths_note_missing(dso->paths, cached);
    return kernel->kallsyms;
}

bool kernel_open(Kernel *kernel, Dso *dso, KallsymsCache *cache, Buffer *advice)
{
    if (!dso->request.reference_address) {
        buffer_add(advice, "the recording does not say where the kernel was loaded: record as "
                           "root, or with kernel.kptr_restrict=0");
        return false;
    }
    if (open_vmlinux(kernel, dso, false) || open_kallsyms(kernel, dso, cache) ||
        open_vmlinux(kernel, dso, true))
        return true;
    buffer_format(advice,
                  "it cannot be shown to be the running kernel: import where you recorded, %sor "
                  "unpack the output of `perf archive` into ~/.debug",
                  is_kernel_proper(&dso->request) ? "pass its vmlinux through --binary, " : "");
    return false;
}

static bool is_code(const KernelSymbol *symbol)
{
    return strchr("tTwW", symbol->type) && symbol->name[0] != '$';
}

/* Sets what to add to the listing's addresses. Returns why it cannot be used, or NULL. */
static const char *find_shift(const Kallsyms *kallsyms, const Dso *dso, const char *module,
                              uint64_t *shift)
{
    const BinaryRequest *request = &dso->request;
    uint64_t reference = 0, lowest = UINT64_MAX;
    VEC_EACH (symbol, &kallsyms->symbols) {
        if (!reference && !*symbol->module && strcmp(symbol->name, request->reference_symbol) == 0)
            reference = symbol->address;
        if (is_code(symbol) && strcmp(symbol->module, module) == 0)
            lowest = MIN(lowest, symbol->address);
    }
    if (!reference)
        return "kallsyms hides its addresses: import as root, or set kernel.kptr_restrict=0";
    *shift = request->reference_address - reference;
    if (*shift && !kernel_build_id(dso).hex[0])
        return "the machine has restarted, and the recording has no build ID to match the kernel "
               "by: pass its vmlinux through --binary";
    if (*module && (*shift || lowest - request->start >= MODULE_START_SLACK))
        return "the module is no longer loaded where it was: import before it is unloaded or the "
               "machine restarts";
    return NULL;
}

static void add_symbols(const Kallsyms *kallsyms, const Dso *dso, SymbolTable *table,
                        const char *module, uint64_t shift)
{
    const BinaryRequest *request = &dso->request;
    VEC_EACH (entry, &kallsyms->symbols) {
        if (strcmp(entry->module, module) != 0)
            continue;
        Symbol symbol = {.name = entry->name,
                         .start = entry->address + shift,
                         .is_global = entry->type != 't',
                         .size_is_guess = true};
        /* What is no function stays, with no extent, to end the function before it. */
        bool is_end_mark = strcmp(entry->name, "_etext") == 0 || !strcmp(entry->name, "_einittext");
        symbol.end = symbol.start + (is_code(entry) && !is_end_mark ? MAX_FUNCTION_SIZE : 0);
        if (*module && request->end)
            symbol.end = MIN(symbol.end, request->end);
        if (entry->name[0] != '$')
            vec_push(&table->symbols, symbol);
    }
}

void kernel_read_functions(Kallsyms *kallsyms, const Dso *dso, SymbolTable *table)
{
    kallsyms_read(kallsyms);
    AUTO_FREE char *module = module_name(&dso->request);
    uint64_t shift = 0;
    table->problem = find_shift(kallsyms, dso, module, &shift);
    if (table->problem)
        return;
    add_symbols(kallsyms, dso, table, module, shift);
    symbol_table_finish(table);
    table->level = SYMBOLS_NAMES;
    buffer_add(&table->source, kallsyms->path);
}
