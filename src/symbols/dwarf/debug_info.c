#include "symbols/dwarf/debug_info.h"

#include "base/memory.h"
#include "base/text.h"
#include "symbols/find/search_order.h"

#include <dwarf.h>

static void reader_free(DwarfReader *reader)
{
    die_walk_close(&reader->walk);
    vec_free(&reader->definitions);
    map_free(&reader->definition_numbers);
    arena_free(&reader->storage);
    VEC_EACH (split, &reader->split_units)
        split_unit_close(split);
    vec_free(&reader->split_units);
    map_free(&reader->split_unit_numbers);
    dwarf_handle_close(&reader->own);
    dwarf_handle_close(&reader->shared);
    free(reader);
}

static DwarfReader *reader_new(DebugInfo *info, const DebugImage *image, const DebugImage *shared)
{
    DwarfReader *reader = NEW(DwarfReader);
    reader->info = info;
    reader->own = debug_image_open(image);
    if (shared)
        reader->shared = debug_image_open(shared);
    if (!reader->own.dwarf || (shared && !reader->shared.dwarf)) {
        reader_free(reader);
        return NULL;
    }
    if (shared)
        dwarf_setalt(reader->own.dwarf, reader->shared.dwarf);
    return reader;
}

/* .debug_aranges saves reading each unit's first DIE, but only for the units that it lists. */
static void index_units(DebugInfo *info, Dwarf *dwarf)
{
    SCOPED(map_free) Map listed = {0};
    Dwarf_Aranges *aranges;
    size_t count;
    if (dwarf_getaranges(dwarf, &aranges, &count) != 0)
        count = 0;
    for (size_t at = 0; at < count; at++) {
        Dwarf_Addr start;
        Dwarf_Word size;
        Dwarf_Off unit;
        if (dwarf_getarangeinfo(dwarf_onearange(aranges, at), &start, &size, &unit) != 0 ||
            start < info->code_start)
            continue;
        range_index_add(&info->units, (Range){start, start + size, .value = unit, .rank = ~unit});
        map_put(&listed, unit, 1);
    }
    size_t header_size;
    for (Dwarf_Off offset = 0, next;
         dwarf_nextcu(dwarf, offset, &next, &header_size, NULL, NULL, NULL) == 0; offset = next) {
        Dwarf_Off unit = offset + header_size;
        Dwarf_Die die;
        if (!map_get(&listed, unit) && dwarf_offdie(dwarf, unit, &die))
            scope_tree_add_ranges(&info->units, &die, unit, info->code_start);
    }
    range_index_finish(&info->units);
}

static uint64_t lowest_code_address(const ElfFile *file)
{
    uint64_t lowest = UINT64_MAX;
    VEC_EACH (section, &file->sections)
        if (section->header.sh_flags & SHF_EXECINSTR && section->header.sh_addr)
            lowest = MIN(lowest, section->header.sh_addr);
    return lowest == UINT64_MAX ? 1 : lowest;
}

/* The parts that are only `wanted` may be damaged. They are inflated at once all the same, since
 * other cores are idle while one inflates the DIEs. */
static DebugImage *load_image(DebugInfo *info, const ElfFile *file, unsigned needed,
                              unsigned wanted)
{
    DebugImage *image = debug_image_new(info->loader, file, needed | wanted);
    if (!image)
        return NULL;
    pthread_mutex_lock(&info->lock);
    vec_push(&info->images, image);
    pthread_mutex_unlock(&info->lock);
    debug_image_load(image, needed | wanted);
    return debug_image_load(image, needed) ? image : NULL;
}

/* False if the file depends on one that dwz made, and that cannot be had. */
static bool load_shared_file(DebugInfo *info)
{
    BuildId id;
    const char *name = elf_file_shared_debug_link(info->file, &id);
    if (!name)
        return true;
    info->shared_file = search_shared_debug_file(info->dso, info->file, name, &id);
    if (info->shared_file)
        info->shared_image = load_image(info, info->shared_file, DWARF_UNITS, 0);
    if (!info->shared_image)
        buffer_format(&info->problem,
                      "its debug info needs %s, which is missing or damaged: pass that through "
                      "--binary or --debug-dir",
                      name);
    return info->shared_image;
}

static const ElfFile *file_with_section(Dso *dso, const char *name)
{
    if (!dso->file || dso->file->header.e_type == ET_REL)
        return NULL;
    if (elf_file_section(dso->file, name))
        return dso->file;
    const ElfFile *debug_file = search_debug_file(dso);
    return debug_file && elf_file_section(debug_file, name) ? debug_file : NULL;
}

static void load(DebugInfo *info)
{
    info->file = file_with_section(info->dso, ".debug_info");
    if (!info->file || !load_shared_file(info))
        return;
    DebugImage *image = load_image(info, info->file, DWARF_UNITS, DWARF_LOCATIONS);
    DwarfReader *reader = image ? reader_new(info, image, info->shared_image) : NULL;
    if (!reader) {
        buffer_format(&info->problem,
                      "the debug info in %s is damaged or too big for the memory left: reinstall "
                      "or rebuild it",
                      info->file->path);
        return;
    }
    info->image = image;
    info->code_start = lowest_code_address(info->file);
    index_units(info, reader->own.dwarf);
    dwarf_reader_close(reader);
}

DebugInfo *debug_info_load(DebugInfo *info)
{
    if (once_begin(&info->loaded)) {
        load(info);
        once_end(&info->loaded);
    }
    return info;
}

void debug_info_free(DebugInfo *info)
{
    VEC_EACH (reader, &info->idle_readers)
        reader_free(*reader);
    VEC_EACH (unit, &info->shared_units) {
        scope_tree_free(&(*unit)->scopes);
        line_table_free(&(*unit)->lines);
        free(*unit);
    }
    VEC_EACH (image, &info->images)
        debug_image_free(*image);
    VEC_EACH (file, &info->split_files)
        elf_file_close(*file);
    vec_free(&info->split_files);
    map_free(&info->split_file_numbers);
    vec_free(&info->images);
    vec_free(&info->idle_readers);
    vec_free(&info->shared_units);
    vec_free(&info->units);
    map_free(&info->shared_unit_numbers);
    buffer_free(&info->problem);
    elf_file_close(info->shared_file);
}

static DwarfReader *open_frames(DebugInfo *info)
{
    if (once_begin(&info->frames_loaded)) {
        const ElfFile *file = file_with_section(info->dso, ".debug_frame");
        info->frames = file ? load_image(info, file, DWARF_FRAMES, 0) : NULL;
        once_end(&info->frames_loaded);
    }
    DwarfReader *reader = info->frames ? reader_new(info, info->frames, NULL) : NULL;
    if (reader)
        reader->is_for_frames = true;
    return reader;
}

DwarfReader *dwarf_reader_open(DebugInfo *info, unsigned parts)
{
    if (parts == DWARF_FRAMES)
        return open_frames(info);
    if (!debug_info_load(info)->image || !debug_image_load(info->image, parts))
        return NULL;
    pthread_mutex_lock(&info->lock);
    DwarfReader *idle = NULL;
    if (info->idle_readers.count)
        idle = info->idle_readers.items[--info->idle_readers.count];
    pthread_mutex_unlock(&info->lock);
    return idle ? idle : reader_new(info, info->image, info->shared_image);
}

void dwarf_reader_close(DwarfReader *reader)
{
    if (!reader)
        return;
    if (reader->is_for_frames) {
        reader_free(reader);
        return;
    }
    pthread_mutex_lock(&reader->info->lock);
    vec_push(&reader->info->idle_readers, reader);
    pthread_mutex_unlock(&reader->info->lock);
}

Dwarf *dwarf_reader_handle(const DwarfReader *reader)
{
    return reader->own.dwarf;
}

uint64_t dwarf_reader_identity(const DwarfReader *reader, Dwarf_Die *die)
{
    uint64_t unit = 0;
    dwarf_cu_info(die->cu, NULL, NULL, NULL, NULL, &unit, NULL, NULL);
    const Dwarf *dwarf = dwarf_cu_getdwarf(die->cu);
    unsigned file = dwarf == reader->own.dwarf ? 0 : dwarf == reader->shared.dwarf ? 1 : 2;
    return hash_mix(unit + file) ^ dwarf_dieoffset(die);
}

static char *path_from(const char *directory, const char *path)
{
    return path[0] == '/' ? string_copy(path) : string_format("%s/%s", directory, path);
}

static const char *string_attribute(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

/* It stays open, which also lets files_check see it change under libdw. */
static const ElfFile *split_file(DebugInfo *info, const char *path)
{
    pthread_mutex_lock(&info->lock);
    uint32_t fresh = (uint32_t)info->split_files.count + 1;
    uint32_t number =
        map_get_or_put(&info->split_file_numbers, hash_bytes(path, strlen(path)), fresh);
    if (number == fresh)
        vec_push(&info->split_files, elf_file_open(path));
    const ElfFile *file = info->split_files.items[number - 1];
    pthread_mutex_unlock(&info->lock);
    return file;
}

/* A unit's ID shows whether a file is the right one, so any place may be tried. */
static PathList split_file_paths(const DebugInfo *info, const char *name, const char *directory)
{
    const char *binary = info->dso->request.path;
    AUTO_FREE char *home = path_directory(info->file->path);
    AUTO_FREE char *built_in = path_from(home, directory ? directory : ".");
    AUTO_FREE char *built = path_from(built_in, name);
    PathList paths = {0};
    vec_push(&paths, path_from(home, name));
    vec_push(&paths, string_copy(built));
    vec_push(&paths, path_from(home, path_base_name(name)));
    vec_push(&paths, string_format("%s.dwp", info->file->path));
    vec_push(&paths, string_format("%s.dwp", info->dso->file->path));
    vec_push(&paths, string_format("%s.dwp", binary));
    VEC_EACH (root, &info->dso->paths->symfs) {
        vec_push(&paths, string_format("%s%s", *root, built));
        vec_push(&paths, string_format("%s%s.dwp", *root, binary));
    }
    VEC_EACH (given, &info->dso->paths->debug_dirs) {
        vec_push(&paths, path_from(*given, path_base_name(name)));
        vec_push(&paths, string_format("%s/%s.dwp", *given, path_base_name(binary)));
    }
    return paths;
}

static void open_split_unit(DebugInfo *info, Dwarf_Die *skeleton, const char *name,
                            SplitUnit *split)
{
    SCOPED(path_list_free)
    PathList paths = split_file_paths(info, name, string_attribute(skeleton, DW_AT_comp_dir));
    VEC_EACH (path, &paths) {
        const ElfFile *file = split_file(info, *path);
        if (file && split_unit_open(split, skeleton, info->image, file))
            return;
    }
    VEC_EACH (path, &paths)
        search_paths_note_missing(info->dso->paths, *path);
    pthread_mutex_lock(&info->lock);
    if (!info->missing_split_file || strcmp(name, info->missing_split_file) < 0)
        info->missing_split_file = name;
    pthread_mutex_unlock(&info->lock);
}

/* Replaces a skeleton by its split unit, or notes that this is missing. */
static void follow_skeleton(DwarfReader *reader, Dwarf_Die *unit)
{
    const char *name = string_attribute(unit, DW_AT_dwo_name);
    if (!name)
        name = string_attribute(unit, DW_AT_GNU_dwo_name);
    if (!name)
        return;
    uint32_t fresh = (uint32_t)reader->split_units.count + 1;
    uint32_t number = map_get_or_put(&reader->split_unit_numbers, (uintptr_t)unit->addr, fresh);
    if (number == fresh) {
        vec_push(&reader->split_units, (SplitUnit){0});
        open_split_unit(reader->info, unit, name, &vec_last(&reader->split_units));
    }
    if (reader->split_units.items[number - 1].die.addr)
        *unit = reader->split_units.items[number - 1].die;
}

bool dwarf_reader_unit(DwarfReader *reader, uint64_t address, Dwarf_Die *unit)
{
    const Range *range = range_index_find(&reader->info->units, address);
    if (!range || !dwarf_offdie(reader->own.dwarf, range->value, unit))
        return false;
    follow_skeleton(reader, unit);
    return true;
}

bool dwarf_reader_same_unit(const DwarfReader *reader, uint64_t address, uint64_t other)
{
    const Range *a = range_index_find(&reader->info->units, address);
    const Range *b = range_index_find(&reader->info->units, other);
    return a && b && a->value == b->value;
}

static LineTable read_line_table(const DwarfReader *reader, Dwarf_CU *unit)
{
    bool is_shared = dwarf_cu_getdwarf(unit) == reader->shared.dwarf;
    const DebugImage *image = is_shared ? reader->info->shared_image : reader->info->image;
    LineSections sections = {debug_image_section(image, ".debug_line"),
                             debug_image_section(image, ".debug_line_str"),
                             debug_image_section(image, ".debug_str")};
    /* A split unit has its skeleton's table, but a split type unit has one in the .dwo file. */
    Dwarf_Die die;
    Dwarf_Attribute attribute;
    Dwarf_Word offset;
    uint8_t type;
    if (dwarf_cu_info(unit, NULL, &type, &die, NULL, NULL, NULL, NULL) != 0 ||
        type == DW_UT_split_type ||
        dwarf_formudata(dwarf_attr_integrate(&die, DW_AT_stmt_list, &attribute), &offset) != 0)
        return (LineTable){0};
    return line_table_read(&sections, offset, string_attribute(&die, DW_AT_comp_dir));
}

SharedUnit *dwarf_reader_shared_unit(const DwarfReader *reader, Dwarf_Die *unit)
{
    DebugInfo *info = reader->info;
    uint64_t key = dwarf_reader_identity(reader, unit);
    pthread_mutex_lock(&info->lock);
    uint32_t fresh = (uint32_t)info->shared_units.count + 1;
    uint32_t number = map_get_or_put(&info->shared_unit_numbers, key, fresh);
    if (number == fresh) {
        vec_push(&info->shared_units, NEW(SharedUnit));
        vec_last(&info->shared_units)->scopes.code_start = info->code_start;
    }
    SharedUnit *shared = info->shared_units.items[number - 1];
    pthread_mutex_unlock(&info->lock);
    return shared;
}

bool dwarf_reader_function(DwarfReader *reader, uint64_t address, Dwarf_Die *function)
{
    Dwarf_Die unit;
    if (!dwarf_reader_unit(reader, address, &unit))
        return false;
    const uint8_t *found =
        scope_tree_function(&dwarf_reader_shared_unit(reader, &unit)->scopes, &unit, address);
    return found && die_at(&unit, found, function);
}

DieWalk *dwarf_reader_walk(DwarfReader *reader, Dwarf_Die *root)
{
    if (reader->walk.unit.cu != root->cu) {
        Dwarf_Die unit;
        die_walk_close(&reader->walk);
        reader->walk = dwarf_diecu(root, &unit, NULL, NULL) ? die_walk_open(&unit) : (DieWalk){0};
    }
    die_walk_restart(&reader->walk, root);
    return &reader->walk;
}

bool dwarf_reader_scope(DwarfReader *reader, Dwarf_Die *die, Dwarf_Die *scope)
{
    Dwarf_Die unit, inner = *die;
    return dwarf_diecu(&inner, &unit, NULL, NULL) &&
           scope_tree_scope(&dwarf_reader_shared_unit(reader, &unit)->scopes, &unit, &inner, scope);
}

/* The caller unlocks the unit. */
static SharedUnit *lock_lines(DwarfReader *reader, Dwarf_CU *unit)
{
    if (unit != reader->last_unit) {
        Dwarf_Die die;
        dwarf_cu_die(unit, &die, NULL, NULL, NULL, NULL, NULL, NULL);
        reader->last_shared = dwarf_reader_shared_unit(reader, &die);
        reader->last_unit = unit;
    }
    SharedUnit *shared = reader->last_shared;
    pthread_mutex_lock(&shared->lock);
    if (!shared->has_lines)
        shared->lines = read_line_table(reader, unit);
    shared->has_lines = true;
    return shared;
}

void dwarf_reader_lines(DwarfReader *reader, Dwarf_CU *unit, const uint64_t *addresses,
                        CodePlace *const *places, size_t count)
{
    SharedUnit *shared = lock_lines(reader, unit);
    line_table_resolve(&shared->lines, reader->info->code_start, addresses, places, count);
    pthread_mutex_unlock(&shared->lock);
}

const char *dwarf_reader_file(DwarfReader *reader, Dwarf_Attribute *attribute)
{
    Dwarf_Word file;
    if (dwarf_formudata(attribute, &file) != 0)
        return NULL;
    SharedUnit *shared = lock_lines(reader, attribute->cu);
    const char *path = line_table_path(&shared->lines, file);
    pthread_mutex_unlock(&shared->lock);
    return path;
}
