/* The binary under test is this test program. */
#include "base/memory.h"
#include "base/os/file.h"
#include "symbols/addr2line.h"
#include "symbols/elf/elf_file.h"
#include "symbols/finder.h"
#include "symbols/jit.h"
#include "tests/support/unit.h"

#include <stdio.h>
#include <sys/stat.h>

static BinaryFinder *finder;
static char *own_path;
static const char known_data[64] = "known";

static int set_up(void **state)
{
    (void)state;
    unsetenv("DEBUGINFOD_URLS");
    setenv("STACKVIEW_CACHE_SIZE", "0", 1);
    own_path = realpath("/proc/self/exe", NULL);
    assert_ok(finder_new(&(BinarySearch){0}, 2, &finder));
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    finder_free(finder);
    free(own_path);
    return 0;
}

static BinaryRequest request_for(const char *path)
{
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    return (BinaryRequest){.kind = MODULE_USER, .path = path, .inode = status.st_ino};
}

static Binary *open_module(BinaryRequest request)
{
    AUTO_FREE char *advice = NULL;
    Binary *binary = finder_open(finder, &request, &advice);
    assert_true(!binary != !advice);
    return binary;
}

static void assert_refused(BinaryRequest request, const char *words)
{
    AUTO_FREE char *advice = NULL;
    assert_null(finder_open(finder, &request, &advice));
    assert_non_null(strstr(advice, words));
}

TEST(symbols_and_bytes_are_those_in_memory)
{
    Binary *binary = open_module(request_for(own_path));
    binary_prefetch(binary);
    const Symbol *function = binary_function_named(binary, "finder_open");
    uintptr_t bias = (uintptr_t)finder_open - function->start;
    assert_ptr_equal(binary_function_at(binary, function->end - 1), function);
    assert_string_equal(binary_function_at(binary, (uintptr_t)tear_down - bias)->name, "tear_down");
    assert_string_equal(binary_function_at(binary, binary_entry(binary))->name, "_start");
    uint64_t data = (uintptr_t)known_data - bias;
    assert_string_equal(binary_data_at(binary, data + 9)->name, "known_data");
    assert_memory_equal(binary_bytes(binary, data).bytes, known_data, sizeof known_data);
    assert_int_equal(binary_bytes(binary, UINT64_MAX - 9).size, 0);
}

TEST(a_stub_leads_to_the_function_that_it_is_named_for)
{
    Binary *binary = open_module(request_for(own_path));
    if (binary_architecture(binary) == ARCHITECTURE_OTHER)
        skip();
    size_t found = 0;
    ElfFile *file = elf_file_open(own_path);
    VEC_EACH (section, &file->sections) {
        for (uint64_t at = 0; strstr(section->name, ".plt") && at < section->bytes.size; at += 4) {
            LinkTarget target;
            if (!binary_stub_target(binary, section->header.sh_addr + at, &target) ||
                !target.name || strcmp(target.name, "elf_memory") != 0)
                continue;
            assert_int_equal(target.address, 0);
            assert_string_equal(binary_function_at(binary, section->header.sh_addr + at)->name,
                                "elf_memory@plt");
            found++;
        }
    }
    elf_file_close(file);
    assert_in_range(found, 1, 6);
}

TEST(a_file_needs_evidence_that_it_ran)
{
    BinaryRequest request = request_for(own_path);
    request.build_id = "0123456789abcdef0123456789abcdef01234567";
    assert_refused(request, "another build");
    request = request_for(own_path);
    request.recorded_at = 1;
    assert_refused(request, "has changed since");
    request = request_for(own_path);
    request.inode++;
    assert_refused(request, "not the file that ran");
    request.inode = 0;
    assert_refused(request, "cannot be shown");
    request.host = "some other host";
    assert_refused(request, "from another");
}

static bool ids_match(const char *recorded, const char *actual)
{
    BuildId left = build_id_from_text(recorded), right = build_id_from_text(actual);
    return build_id_matches(&left, &right);
}

TEST(build_ids_may_be_padded_or_cut_by_perf)
{
    assert_true(ids_match("1122334455667788000000000000000000000000", "1122334455667788"));
    assert_true(ids_match("1122334455667788990011223344556677889900",
                          "1122334455667788990011223344556677889900aabb"));
    assert_false(ids_match("1122334455667788000000000000000000000001", "1122334455667788"));
    assert_false(ids_match("11223344", "1122334455667788"));
    assert_false(ids_match("", ""));
    assert_false(ids_match("../../x", "../../x"));
}

static const char *write_file(const char *name, const void *bytes, size_t size)
{
    const char *path = unit_scratch_path(name);
    FILE *file = fopen(path, "w");
    assert_int_equal(fwrite(bytes, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
    return path;
}

static void add_words(Buffer *dump, const uint64_t *words, size_t count)
{
    buffer_append(dump, words, count * sizeof *words);
}

static void add_jit_load(Buffer *dump, uint64_t time, uint64_t start, uint64_t index,
                         const char name[8])
{
    add_words(dump, (uint64_t[]){UINT64_C(64) << 32, time, 0, start, start, 16, index}, 7);
    buffer_append(dump, name, 8);
}

TEST(jitdump_follows_moves_and_tells_of_reuse)
{
    AUTO_BUFFER Buffer dump = {0};
    add_words(&dump, (uint64_t[]){UINT64_C(1) << 32 | 0x4a695444, 40, 0, 0, 0}, 5);
    add_jit_load(&dump, 0, 0x1000, 1, "earlier");
    add_words(&dump, (uint64_t[]){UINT64_C(64) << 32 | 1, 0, 0, 0, 0x1000, 0x2000, 16, 1}, 8);
    add_jit_load(&dump, 0, 0x1008, 2, "later 1");
    add_jit_load(&dump, 0, 0x3000, 3, "cut off");
    const char *path = write_file("jit-1.dump", dump.data, dump.length - 1);
    Binary *binary = open_module((BinaryRequest){.kind = MODULE_JIT});
    jit_set_dump(binary, path, 0, "monotonic");
    assert_string_equal(binary_function_at(binary, 0x1007)->name, "earlier");
    assert_string_equal(binary_function_at(binary, 0x1008)->name, "later 1");
    assert_string_equal(binary_function_at(binary, 0x200f)->name, "earlier");
    assert_null(binary_function_at(binary, 0x3000));
    assert_true(binary_reused_address(binary, 0x1008));
    assert_false(binary_reused_address(binary, 0x1010));
}

static const char *name_at_time(Binary *binary, uint64_t address, uint64_t time)
{
    uint32_t version;
    assert_true(jit_find(binary, address, jit_advance(binary, time), &version));
    return jit_function_at(binary, address, version)->name;
}

TEST(a_growing_jitdump_is_followed_in_time)
{
    const uint64_t second = 1000000000;
    AUTO_BUFFER Buffer dump = {0};
    add_words(&dump, (uint64_t[]){UINT64_C(1) << 32 | 0x4a695444, 40, 0, 0, 0}, 5);
    add_jit_load(&dump, 1 * second, 0x1000, 1, "earlier");
    add_jit_load(&dump, 3 * second, 0x1000, 2, "later 1");
    Binary *binary = open_module((BinaryRequest){.kind = MODULE_JIT});
    jit_set_dump(binary, write_file("jit-2.dump", dump.data, dump.length - 9), 0, "monotonic");
    assert_string_equal(name_at_time(binary, 0x1000, 2 * second), "earlier");
    write_file("jit-2.dump", dump.data, dump.length);
    assert_string_equal(name_at_time(binary, 0x1000, 3 * second - 1), "earlier");
    assert_string_equal(name_at_time(binary, 0x1000, 3 * second), "later 1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(symbols_and_bytes_are_those_in_memory),
        cmocka_unit_test(a_stub_leads_to_the_function_that_it_is_named_for),
        cmocka_unit_test(a_file_needs_evidence_that_it_ran),
        cmocka_unit_test(build_ids_may_be_padded_or_cut_by_perf),
        cmocka_unit_test(jitdump_follows_moves_and_tells_of_reuse),
        cmocka_unit_test(a_growing_jitdump_is_followed_in_time),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
