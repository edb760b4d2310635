/* Verdicts on tiny programs, which this test assembles for each architecture. The encodings are
 * from the manuals, and the expectations from the rules in docs/stacks.md.
 *
 * A program's functions are named a, b, c and so on. In their text:
 *   [   set up a frame     b   call b       >b  jump to b     ?b  jump to b, perhaps
 *   ]   return             *   call a pointer                 &b  take the address of b
 *   .   other work         |   the recorded return address    ^   the sampled address */
#include "base/memory.h"
#include "import/verify/verifier.h"
#include "symbols/finder.h"
#include "tests/support/unit.h"

#include <elf.h>
#include <stdio.h>
#include <sys/stat.h>

enum {
    FUNCTIONS = 5,
    FUNCTION_ROOM = 64,
    FRAMES_ROOM = 256,
};

typedef struct {
    const char *functions[FUNCTIONS];
    const char *recorded; /* the stack's functions, outermost first */
    CallGraph call_graph;
    Verdict verdict; /* on its last edge */
    Reason reason;
    const char *repaired; /* "?" is a missing caller */
} Case;

typedef struct {
    Elf64_Ehdr header;
    Elf64_Phdr segment;
    Elf64_Shdr sections[5];
    Elf64_Sym symbols[1 + FUNCTIONS];
    char names[48];
    uint8_t frames[FRAMES_ROOM];
    uint8_t code[FUNCTIONS][FUNCTION_ROOM];
} Image;

typedef struct {
    Image image; /* loaded at address 0 */
    uint64_t returns[FUNCTIONS], sampled;
} Program;

static uint64_t start_of(size_t function)
{
    return offsetof(Image, code) + function * FUNCTION_ROOM;
}

static void put(Buffer *out, uint64_t value, size_t size)
{
    buffer_append(out, (const char *)&value, size);
}

/* `distance` is from the instruction's start to the function that it names. */
static void put_x86_64(Buffer *out, char operation, int64_t distance)
{
    static const char *const opcodes[] = {
        ['['] = "\x55\x48\x89\xe5", [']'] = "\xc3",        ['.'] = "\x31\xc0",
        ['*'] = "\xff\xd0",         ['c'] = "\xe8",        ['>'] = "\xe9",
        ['?'] = "\x0f\x84",         ['&'] = "\x48\x8d\x05"};
    size_t size = strlen(opcodes[(int)operation]);
    buffer_append(out, opcodes[(int)operation], size);
    if (strchr("c>?&", operation))
        put(out, distance - size - 4, 4);
}

static void put_aarch64(Buffer *out, char operation, int64_t distance)
{
    static const uint32_t opcodes[] = {
        ['['] = 0x910003fd, [']'] = 0xd65f03c0, ['.'] = 0x52800000, ['*'] = 0xd63f0000,
        ['c'] = 0x94000000, ['>'] = 0x14000000, ['?'] = 0x54000000, ['&'] = 0x10000000};
    uint64_t words = (uint64_t)(distance / 4);
    if (operation == '[')
        put(out, 0xa9bf7bfd, 4);
    put(out,
        opcodes[(int)operation] | (strchr("c>", operation)   ? words & 0x3ffffff
                                   : strchr("?&", operation) ? (words & 0x7ffff) << 5
                                                             : 0),
        4);
}

typedef struct {
    uint16_t machine;
    void (*put)(Buffer *out, char operation, int64_t distance);
    /* For .eh_frame: the return address's column and the rules at entry; then the rules after "[".
     */
    char entry_rules[7], frame_rules[8];
} Target;

static const Target x86_64 = {EM_X86_64, put_x86_64, "\x10\x0c\x07\x08\x90\x01",
                              "\x44\x0c\x06\x10\x86\x02"};
static const Target aarch64 = {EM_AARCH64, put_aarch64, "\x1e\x0c\x1f\x00",
                               "\x48\x0e\x10\x9d\x02\x9e\x01"};

static size_t assemble(Program *program, const Target *target, size_t function, const char *text)
{
    AUTO_BUFFER Buffer code = {0};
    for (; *text; text++) {
        uint64_t here = start_of(function) + code.length;
        char operation = *text >= 'a' && *text <= 'z' ? 'c' : *text;
        text += strchr(">?&", operation) != NULL;
        if (operation == '|')
            program->returns[function] = here;
        else if (operation == '^')
            program->sampled = here;
        else
            target->put(&code, operation, (int64_t)(start_of(*text - 'a') - here));
    }
    memcpy(program->image.code[function], buffer_text(&code), code.length);
    return code.length;
}

#define SECTION(name, type, flags, member, ...)                                                    \
    {                                                                                              \
        name, type, flags, offsetof(Image, member), offsetof(Image, member),                       \
            sizeof((Image *)0)->member, __VA_ARGS__                                                \
    }

static const Image empty_image = {
    .header = {{ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
               .e_type = ET_DYN,
               .e_version = EV_CURRENT,
               .e_phoff = offsetof(Image, segment),
               .e_shoff = offsetof(Image, sections),
               .e_ehsize = sizeof(Elf64_Ehdr),
               .e_phentsize = sizeof(Elf64_Phdr),
               .e_phnum = 1,
               .e_shentsize = sizeof(Elf64_Shdr),
               .e_shnum = 5,
               .e_shstrndx = 2},
    .segment = {PT_LOAD, PF_R | PF_X, .p_filesz = sizeof(Image), .p_memsz = sizeof(Image)},
    .sections = {{0},
                 SECTION(11, SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR, code, .sh_link = 0),
                 SECTION(0, SHT_STRTAB, 0, names, .sh_link = 0),
                 SECTION(0, SHT_SYMTAB, 0, symbols, .sh_link = 2, .sh_info = 1,
                         .sh_entsize = sizeof(Elf64_Sym)),
                 SECTION(17, SHT_PROGBITS, SHF_ALLOC, frames, .sh_link = 0)},
    .names = "\0a\0b\0c\0d\0e\0.text\0.eh_frame",
};

static void link_program(Program *program, const Target *target, const char *const *functions)
{
    *program = (Program){.image = empty_image};
    program->image.header.e_machine = target->machine;
    AUTO_BUFFER Buffer frames = {0};
    put(&frames, 20, 8);         /* a CIE */
    put(&frames, 0x78010001, 4); /* version 1, no augmentation, factors 1 and -8 */
    buffer_append(&frames, target->entry_rules, sizeof target->entry_rules);
    put(&frames, 0, 5);
    for (size_t at = 0; at < FUNCTIONS && functions[at]; at++) {
        size_t size = assemble(program, target, at, functions[at]);
        program->image.symbols[1 + at] = (Elf64_Sym){
            (uint32_t)(1 + 2 * at), ELF64_ST_INFO(STB_GLOBAL, STT_FUNC), 0, 1, start_of(at), size};
        put(&frames, 28, 4); /* its FDE */
        put(&frames, frames.length, 4);
        put(&frames, start_of(at), 8);
        put(&frames, size, 8);
        uint64_t rules = 0;
        if (strchr(functions[at], '['))
            memcpy(&rules, target->frame_rules, sizeof target->frame_rules - 1);
        put(&frames, rules, 8);
    }
    memcpy(program->image.frames, frames.data, frames.length);
}

static Binary *open_image(BinaryFinder *finder, const Image *image)
{
    const char *path = unit_scratch_path("program");
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    assert_int_equal(fwrite(image, sizeof *image, 1, file), 1);
    assert_int_equal(fclose(file), 0);
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    AUTO_FREE char *advice = NULL;
    BinaryRequest request = {.kind = MODULE_USER, .path = path, .inode = status.st_ino};
    Binary *binary = finder_open(finder, &request, &advice);
    assert_non_null(binary);
    return binary;
}

static Error *name_locations(void *context)
{
    ProfileBuilder *builder = context;
    EACH_ID (id, &builder->profile->locations) {
        Location *location = &builder->profile->locations.items[id];
        if (location->frame)
            continue;
        uint64_t offset = location->address - (location->kind == LOCATION_RETURN) - start_of(0);
        char name[] = {(char)('a' + offset / FUNCTION_ROOM), 0};
        Id function = builder_function(builder, &(Function){.module = 1, .raw = name});
        location->frame = builder_frame(builder, (Frame){.function = function});
    }
    return NULL;
}

/* A profile of one sample. Returns its stack. */
static Id record(ProfileBuilder *builder, const Program *program, const Case *one)
{
    Profile *profile = builder->profile;
    vec_push(&profile->recordings, profile->recordings.items[0]);
    profile->recordings.items[1].call_graph = one->call_graph;
    profile->recordings.items[1].stack_dump_size = 8192;
    vec_push(&profile->events, profile->events.items[0]);
    vec_last(&profile->events).precise = one->verdict == VERDICT_SKID;
    vec_push(&profile->processes, profile->processes.items[0]);
    profile->processes.items[1].recording = 1;
    vec_push(&profile->threads, profile->threads.items[0]);
    profile->threads.items[1].process = 1;
    vec_push(&profile->modules,
             (Module){"program", "", "", "", .kind = MODULE_USER, .addressing = ADDRESSING_ELF});
    Id stack = 0;
    for (const char *name = one->recorded; *name; name++) {
        Location location = {.module = 1,
                             .kind = name[1] ? LOCATION_RETURN : LOCATION_INSTRUCTION,
                             .address = name[1] ? program->returns[*name - 'a'] : program->sampled};
        stack = builder_stack(builder, stack, builder_location(builder, location));
    }
    builder_count(builder, (StackTotal){.stack = stack, .thread = 1, .event = 1, .samples = 1});
    assert_ok(name_locations(builder));
    return stack;
}

static void check_on(const Target *target, Case one)
{
    if (BYTE_ORDER != LITTLE_ENDIAN)
        skip();
    Program program;
    link_program(&program, target, one.functions);
    BinaryFinder *finder;
    assert_ok(finder_new(&(BinarySearch){0}, 1, &finder));
    Binary *binaries[] = {NULL, open_image(finder, &program.image)};
    Profile *profile = profile_new();
    ProfileBuilder builder = {.profile = profile};
    Id stack = record(&builder, &program, &one);
    Verifier *verifier = verifier_new(&builder, 1, false);
    assert_ok(verifier_update(verifier, binaries, (LocationNamer){name_locations, &builder}));
    verifier_free(verifier);
    verify_conclude(builder.profile);

    Edge edge = profile->edges.items[profile->stacks.items[stack].edge];
    assert_int_equal(edge.verdict, one.verdict);
    assert_int_equal(edge.reason, one.reason);
    AUTO_BUFFER Buffer repaired = {0};
    size_t callers = strlen(one.recorded) - 1;
    buffer_append(&repaired, one.recorded, callers - MIN(callers, edge.dropped));
    for (uint32_t at = 0; at < edge.inferred_count; at++) {
        Id location = profile->inferred.items[edge.first_inferred + at].location;
        const Function *function =
            &profile->functions.items[profile_physical_function(profile, location)];
        buffer_append(&repaired, function->kind == FUNCTION_MARKER ? "?" : function->raw, 1);
    }
    buffer_append(&repaired, one.recorded + callers, 1);
    assert_string_equal(buffer_text(&repaired), one.repaired);
    builder_free(&builder);
    profile_free(profile);
    finder_free(finder);
}

#define DWARF CALL_GRAPH_DWARF
#define CHAIN CALL_GRAPH_FRAME_POINTER

static void check(Case one)
{
    check_on(&x86_64, one);
    check_on(&aarch64, one);
}

TEST(a_call_of_the_callee_is_confirmed)
{
    check((Case){{"[b|]", "^.]"}, "ab", DWARF, VERDICT_CONFIRMED, REASON_DIRECT_CALL, "ab"});
    check((Case){{"[b|]", "[.^.]"}, "ab", CHAIN, VERDICT_CONFIRMED, REASON_DIRECT_CALL, "ab"});
    check((Case){{"[a|^.]"}, "aa", DWARF, VERDICT_CONFIRMED, REASON_DIRECT_CALL, "aa"});
}

TEST(functions_that_jumped_are_put_back)
{
    check((Case){{"[b|]", ".>c", "^.]"}, "ac", DWARF, VERDICT_TAIL_CALL, REASON_ONE_PATH, "abc"});
    check((Case){
        {"[b|]", "?d]", "^.]", ">c"}, "ac", DWARF, VERDICT_TAIL_CALL, REASON_ONE_PATH, "abdc"});
}

TEST(only_what_all_ways_share_is_put_back)
{
    check((Case){{"[b|]", "?d>e", "^.]", ">c", ">c"},
                 "ac",
                 DWARF,
                 VERDICT_TAIL_CALL,
                 REASON_MANY_PATHS,
                 "ab?c"});
}

TEST(a_pointer_leads_only_to_a_function_whose_address_is_taken)
{
    check((Case){
        {"[&c*|]", ">c", "^.]"}, "ac", DWARF, VERDICT_UNVERIFIABLE, REASON_INDIRECT_CALL, "ac"});
    check((Case){
        {"[&b*|]", ".>c", "^.]"}, "ac", DWARF, VERDICT_TAIL_CALL, REASON_INDIRECT_PATH, "abc"});
    check((Case){{"[&b*|]", ".]", "^.]"}, "ac", DWARF, VERDICT_IMPOSSIBLE, REASON_NO_PATH, "ac"});
}

TEST(a_chain_skips_the_caller_of_a_function_without_a_frame)
{
    check((Case){
        {"[b|]", "[c]", "^.]"}, "ac", CHAIN, VERDICT_SKIPPED_CALLER, REASON_ONE_PATH, "abc"});
    check((Case){
        {"[b|]", "[c]", "^[.]"}, "ac", CHAIN, VERDICT_SKIPPED_CALLER, REASON_ONE_PATH, "abc"});
    check((Case){{"[&b*|]", "[c]", "^.]"},
                 "ac",
                 CHAIN,
                 VERDICT_SKIPPED_CALLER,
                 REASON_INDIRECT_PATH,
                 "a?c"});
}

TEST(skid_moves_a_sample_to_its_frame_on_the_stack)
{
    check((Case){{"[^.b|]", "[c|]", ".]"}, "aba", DWARF, VERDICT_SKID, REASON_ON_STACK, "a"});
    check(
        (Case){{"[b|]", "[dc|]", ".]", "^.]"}, "abd", DWARF, VERDICT_SKID, REASON_RETURNED, "abd"});
}

TEST(what_the_code_cannot_do_is_impossible)
{
    check((Case){{"[b|]", ".]", "^.]"}, "ac", DWARF, VERDICT_IMPOSSIBLE, REASON_NO_PATH, "ac"});
    check((Case){{"[.|]", "^.]"}, "ab", DWARF, VERDICT_IMPOSSIBLE, REASON_NO_CALL, "ab"});
}

TEST(code_of_an_unknown_architecture_is_not_read_as_another)
{
    Target stranger = aarch64;
    stranger.machine = EM_S390;
    check_on(&stranger,
             (Case){{"[b|]", "^.]"}, "ab", DWARF, VERDICT_UNVERIFIABLE, REASON_NO_CODE, "ab"});
}

int main(void)
{
    unsetenv("DEBUGINFOD_URLS");
    setenv("STACKVIEW_CACHE_SIZE", "0", 1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_call_of_the_callee_is_confirmed),
        cmocka_unit_test(functions_that_jumped_are_put_back),
        cmocka_unit_test(only_what_all_ways_share_is_put_back),
        cmocka_unit_test(a_pointer_leads_only_to_a_function_whose_address_is_taken),
        cmocka_unit_test(a_chain_skips_the_caller_of_a_function_without_a_frame),
        cmocka_unit_test(skid_moves_a_sample_to_its_frame_on_the_stack),
        cmocka_unit_test(what_the_code_cannot_do_is_impossible),
        cmocka_unit_test(code_of_an_unknown_architecture_is_not_read_as_another),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
