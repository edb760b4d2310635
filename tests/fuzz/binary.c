/* The first byte picks what the rest is: a line table, a perf map, a jitdump, a .dwp file, or an
 * ELF file with its CFI, DIEs, PLT and Go's table. */
#include "base/memory.h"
#include "import/unwind/unwind.h"
#include "symbols/addr2line.h"
#include "symbols/dwarf/line_table.h"
#include "symbols/dwarf/package.h"
#include "symbols/finder.h"
#include "symbols/jit.h"
#include "tests/fuzz/fuzz.h"

#include <stdio.h>
#include <unistd.h>

enum {
    CODE_START = 0x1000, /* as in the seeds */
    PLACES = 48,
    STRIDE = 5
};

static void read_text(const char *text)
{
    REQUIRE(!text || strlen(text) < SIZE_MAX / 2);
}

static void read_line_table(const uint8_t *bytes, size_t size)
{
    Cursor all = cursor_over(bytes, size, false);
    LineTable table = line_table_read(&(LineSections){all, all, all}, 0, "/a/b");
    for (uint64_t round = 2; round--;) {
        uint64_t addresses[PLACES];
        CodePlace places[PLACES] = {0}, *pointers[PLACES];
        for (size_t at = 0; at < PLACES; at++) {
            addresses[at] = CODE_START + at * STRIDE + round * PLACES;
            pointers[at] = &places[at];
        }
        line_table_resolve(&table, CODE_START, addresses, pointers, PLACES);
        for (size_t at = 0; at < PLACES; at++)
            read_text(places[at].file);
    }
    line_table_free(&table);
}

/* Asks for the IDs in the first slots of its index. */
static void read_package(const uint8_t *bytes, size_t size)
{
    ElfFile *file =
        elf_file_adopt("fuzzed.dwp", memcpy(memory_alloc(size + 1, 1), bytes, size), size);
    const ElfSection *index = file ? elf_file_section(file, ".debug_cu_index") : NULL;
    Cursor ids = index ? elf_file_cursor(file, index->bytes) : (Cursor){0};
    for (size_t at = 0; index && at < PLACES; at++) {
        Blob parts[PACKAGE_PARTS] = {0};
        AUTO_BUFFER Buffer offsets = {0}, strings = {0}, copy = {0};
        if (package_find_unit(file, cursor_u64(&ids), parts, &offsets, &strings))
            for (const Blob *part = parts; part < parts + PACKAGE_PARTS; part++)
                if (part->size)
                    buffer_append(&copy, part->bytes, part->size);
    }
    elf_file_close(file);
}

/* Every register points at the start of the dump. */
static void step_by(const CfiRow *row, Architecture architecture)
{
    static const uint8_t registers[512], dump[64] = {1, [8] = 2, [16] = 3};
    if (!architecture_info(architecture))
        return;
    Unwinder unwinder;
    REQUIRE(unwind_start(&unwinder, architecture_info(architecture), UINT64_MAX, registers,
                         sizeof registers, dump, sizeof dump));
    unwind_by_row(&unwinder, row);
}

static void ask_about(const CodePlace *place)
{
    Binary *binary = place->binary;
    uint64_t address = place->address, start, end;
    REQUIRE(!place->symbol || (place->symbol->start <= address && address < place->symbol->end));
    read_text(addr2line_physical_name(place));
    read_text(place->file);
    binary_reused_address(binary, address);
    const CfiRow *row = cfi_row(binary, address);
    if (row)
        step_by(row, binary_architecture(binary));
    if (cfi_function_range(binary, address, &start, &end))
        REQUIRE(start <= address && address < end);
    LinkTarget target;
    if (binary_stub_target(binary, address, &target))
        read_text(target.name);
}

static void read_module(BinaryRequest request, const char *name, const uint8_t *bytes, size_t size)
{
    char root[] = "input-XXXXXX";
    REQUIRE(mkdtemp(root));
    AUTO_FREE char *path = string_format("%s/%s", root, name), *advice = NULL;
    FILE *file = fopen(path, "we");
    REQUIRE(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);

    const char *roots[] = {root};
    BinarySearch search = {.symfs = {roots, 1, 1}, .debug_dirs = {roots, 1, 1}};
    BinaryFinder *finder;
    REQUIRE(succeeded(finder_new(&search, 1, &finder)));
    Binary *binary = finder_open(finder, &request, &advice);
    if (binary) {
        CodePlace places[PLACES];
        if (request.kind == MODULE_JIT) {
            jit_set_dump(binary, "/jit-0.dump", 1, size % 2 ? "perf" : "monotonic");
            jit_refresh(binary);
        }
        for (size_t at = 0; at < PLACES; at++) {
            places[at] = (CodePlace){.binary = binary, .address = CODE_START + at * STRIDE};
            if (request.kind == MODULE_JIT)
                jit_find(binary, places[at].address, jit_advance(binary, at), &places[at].version);
        }
        addr2line_resolve(places, PLACES, 1);
        for (size_t at = 0; at < PLACES; at++)
            ask_about(&places[at]);
    }
    finder_free(finder);
    REQUIRE(unlink(path) == 0 && rmdir(root) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    if (!size--)
        return 0;
    char parser = (char)*bytes++;
    /* No process has PID 0, and this architecture rules out the files of this machine. */
    BinaryRequest jit = {.kind = MODULE_JIT, .architecture = ARCHITECTURE_OTHER};
    if (parser == 'l')
        read_line_table(bytes, size);
    else if (parser == 'p')
        read_package(bytes, size);
    else if (parser == 'm' || parser == 'j')
        read_module(jit, parser == 'm' ? "perf-0.map" : "jit-0.dump", bytes, size);
    else
        read_module((BinaryRequest){.kind = MODULE_USER, .path = "/fuzzed"}, "fuzzed", bytes, size);
    return 0;
}
