#include "output/export/firefox_stacks.h"

#include "base/memory.h"
#include "output/export/shown.h"

#include <string.h>

typedef struct {
    uint32_t module, name;
} LibraryRow;

typedef struct {
    uint32_t library, name;
} SymbolRow;

typedef struct {
    uint32_t name, library, source, line;
} FunctionRow;

typedef struct {
    uint32_t function, symbol, inline_depth, line, category;
} FrameRow;

typedef struct {
    uint32_t prefix, frame;
} StackRow;

#define ADD_ROW(table, row) interner_add(table, &(row), sizeof(row), NULL)

uint32_t firefox_stacks_string(FirefoxStacks *stacks, const char *text)
{
    return interner_add_string(&stacks->strings, text, NULL);
}

static uint32_t add_library(FirefoxStacks *stacks, Id module)
{
    const char *name = path_base_name(stacks->profile->modules.items[module].path);
    LibraryRow row = {module, firefox_stacks_string(stacks, name)};
    return ADD_ROW(&stacks->libraries, row);
}

static FunctionRow function_row(FirefoxStacks *stacks, const Analysis *analysis, LabelId id)
{
    const Label *label = &analysis->labels.items[id];
    const Function *function = &stacks->profile->functions.items[label->function];
    FunctionRow row = {.name = firefox_stacks_string(stacks, label->name),
                       .library = label->module ? add_library(stacks, label->module) : 0};
    if (function->file) {
        uint32_t path =
            firefox_stacks_string(stacks, stacks->profile->files.items[function->file].path);
        row.source = ADD_ROW(&stacks->sources, path);
        row.line = function->line;
    }
    return row;
}

static FirefoxCategory category_of(const Label *label, const Link *link)
{
    static const FirefoxCategory by_origin[ORIGIN_COUNT] = {[ORIGIN_MINE] = CATEGORY_MINE,
                                                            [ORIGIN_LIBRARY] = CATEGORY_LIBRARY,
                                                            [ORIGIN_KERNEL] = CATEGORY_KERNEL};
    if (link->marks & MARK_INFERRED)
        return CATEGORY_INFERRED;
    bool is_code = label->kind == LABEL_FUNCTION || label->kind == LABEL_UNKNOWN;
    return is_code ? by_origin[label->origin] : CATEGORY_OTHER;
}

/* The profiler takes a frame for inlined if it has a depth, and a symbol that it lies in. */
static uint32_t add_frame(FirefoxStacks *stacks, const Analysis *analysis, const Link *link)
{
    const Profile *profile = stacks->profile;
    const Label *label = &analysis->labels.items[link->label];
    const Frame *frame = &profile->frames.items[link->frame];
    FunctionRow function = function_row(stacks, analysis, link->label);
    /* Its lines are taken to be in its function's file. */
    bool has_line = frame->file == profile->functions.items[label->function].file;
    FrameRow row = {.function = ADD_ROW(&stacks->functions, function),
                    .line = has_line ? frame->line : 0,
                    .category = category_of(label, link)};
    if (label->kind == LABEL_FUNCTION) {
        for (; frame->caller; frame = &profile->frames.items[frame->caller])
            row.inline_depth++;
        const char *name = analysis_function_name(analysis, frame->function, analysis->shape.names);
        SymbolRow symbol = {add_library(stacks, label->module),
                            firefox_stacks_string(stacks, name)};
        row.symbol = ADD_ROW(&stacks->symbols, symbol);
    }
    return ADD_ROW(&stacks->frames, row);
}

uint32_t *firefox_stacks_add(FirefoxStacks *stacks, const Analysis *analysis)
{
    uint32_t *by_total = NEW_ARRAY(uint32_t, stacks->profile->totals.count);
    AUTO_FREE uint32_t *by_link = NEW_ARRAY(uint32_t, analysis_link_count(analysis));
    AUTO_VEC U32Vec links = {0};
    EACH_ID (total, &stacks->profile->totals) {
        if (!analysis_amount(analysis, total).samples)
            continue;
        analysis_trace(analysis, total, &links);
        VEC_EACH (id, &links) {
            const Link *link = &analysis->links.items[*id];
            if (shown_is_thread_group(analysis, link))
                continue;
            if (!by_link[*id]) {
                StackRow row = {by_total[total], add_frame(stacks, analysis, link)};
                by_link[*id] = ADD_ROW(&stacks->stacks, row);
            }
            by_total[total] = by_link[*id];
        }
    }
    return by_total;
}

void firefox_stacks_write_index(Json *json, const char *key, uint32_t number)
{
    if (number)
        json_unsigned(json, key, number - 1);
    else
        json_string(json, key, NULL);
}

typedef enum {
    CELL_NUMBER,
    CELL_LINE, /* null for 0 */
    CELL_INDEX,
    CELL_INDEX_OR_MINUS_ONE,
    /* The rest need no field. */
    CELL_ROW,
    CELL_ZERO,
    CELL_ONE,
    CELL_MINUS_ONE,
    CELL_NULL,
    CELL_FALSE,
} CellKind;

typedef struct {
    const char *name;
    CellKind kind;
    size_t offset;
} FirefoxColumn;

static void write_cell(Json *json, CellKind kind, uint32_t value, size_t row)
{
    if (kind == CELL_FALSE)
        json_bool(json, NULL, false);
    else if (kind == CELL_NULL || (kind == CELL_LINE && !value))
        json_string(json, NULL, NULL);
    else if (kind == CELL_MINUS_ONE || (kind == CELL_INDEX_OR_MINUS_ONE && !value))
        json_real(json, NULL, -1);
    else if (kind == CELL_INDEX || kind == CELL_INDEX_OR_MINUS_ONE)
        firefox_stacks_write_index(json, NULL, value);
    else
        json_unsigned(json, NULL,
                      kind == CELL_ROW  ? row
                      : kind < CELL_ROW ? value
                                        : kind == CELL_ONE);
}

static void write_table(Json *json, const char *name, const Interner *rows,
                        const FirefoxColumn *columns)
{
    json_open_object(json, name);
    json_unsigned(json, "length", rows->keys.count);
    for (const FirefoxColumn *column = columns; column->name; column++) {
        json_open_array(json, column->name);
        for (size_t row = 0; row < rows->keys.count; row++) {
            uint32_t value;
            memcpy(&value, rows->keys.items[row].bytes + column->offset, sizeof value);
            write_cell(json, column->kind, value, row);
        }
        json_close_array(json);
    }
    json_close_object(json);
}

static const FirefoxColumn stack_columns[] = {
    {"prefix", CELL_INDEX, offsetof(StackRow, prefix)},
    {"frame", CELL_INDEX, offsetof(StackRow, frame)},
    {0},
};

/* Without addresses, the profiler asks no symbol server about the code. */
static const FirefoxColumn frame_columns[] = {
    {"func", CELL_INDEX, offsetof(FrameRow, function)},
    {"nativeSymbol", CELL_INDEX, offsetof(FrameRow, symbol)},
    {"inlineDepth", CELL_NUMBER, offsetof(FrameRow, inline_depth)},
    {"line", CELL_LINE, offsetof(FrameRow, line)},
    {"category", CELL_NUMBER, offsetof(FrameRow, category)},
    {"subcategory", CELL_ZERO, 0},
    {"address", CELL_MINUS_ONE, 0},
    {"column", CELL_NULL, 0},
    {"innerWindowID", CELL_ZERO, 0},
    {0},
};

static const FirefoxColumn function_columns[] = {
    {"name", CELL_INDEX, offsetof(FunctionRow, name)},
    {"resource", CELL_INDEX_OR_MINUS_ONE, offsetof(FunctionRow, library)},
    {"source", CELL_INDEX, offsetof(FunctionRow, source)},
    {"lineNumber", CELL_LINE, offsetof(FunctionRow, line)},
    {"columnNumber", CELL_NULL, 0},
    {"isJS", CELL_FALSE, 0},
    {"relevantForJS", CELL_FALSE, 0},
    {0},
};

static const FirefoxColumn symbol_columns[] = {
    {"libIndex", CELL_INDEX, offsetof(SymbolRow, library)},
    {"name", CELL_INDEX, offsetof(SymbolRow, name)},
    {"address", CELL_ROW, 0},
    {"functionSize", CELL_NULL, 0},
    {0},
};

/* Each library is one resource, whose type is 1. */
static const FirefoxColumn resource_columns[] = {
    {"lib", CELL_ROW, 0},
    {"name", CELL_INDEX, offsetof(LibraryRow, name)},
    {"host", CELL_NULL, 0},
    {"type", CELL_ONE, 0},
    {0},
};

static const FirefoxColumn source_columns[] = {
    {"filename", CELL_INDEX, 0}, {"id", CELL_NULL, 0}, {0}};

static void write_libraries(const FirefoxStacks *stacks, Json *json)
{
    json_open_array(json, "libs");
    VEC_EACH (key, &stacks->libraries.keys) {
        LibraryRow row;
        memcpy(&row, key->bytes, sizeof row);
        const Module *module = &stacks->profile->modules.items[row.module];
        const char *name = interner_key(&stacks->strings, row.name);
        json_open_object(json, NULL);
        json_string(json, "name", name);
        json_string(json, "debugName", name);
        json_string(json, "path", module->path);
        json_string(json, "debugPath", module->path);
        json_string(json, "arch", "");
        json_string(json, "breakpadId", "");
        json_string(json, "codeId", *module->build_id ? module->build_id : NULL);
        json_close_object(json);
    }
    json_close_array(json);
}

void firefox_stacks_write(FirefoxStacks *stacks, Json *json)
{
    write_libraries(stacks, json);
    json_open_object(json, "shared");
    write_table(json, "stackTable", &stacks->stacks, stack_columns);
    write_table(json, "frameTable", &stacks->frames, frame_columns);
    write_table(json, "funcTable", &stacks->functions, function_columns);
    write_table(json, "nativeSymbols", &stacks->symbols, symbol_columns);
    write_table(json, "resourceTable", &stacks->libraries, resource_columns);
    write_table(json, "sources", &stacks->sources, source_columns);
    json_open_array(json, "stringArray");
    VEC_EACH (string, &stacks->strings.keys)
        json_string(json, NULL, string->bytes);
    json_close_array(json);
    json_close_object(json);
}

void firefox_stacks_free(FirefoxStacks *stacks)
{
    interner_free(&stacks->strings);
    interner_free(&stacks->sources);
    interner_free(&stacks->libraries);
    interner_free(&stacks->symbols);
    interner_free(&stacks->functions);
    interner_free(&stacks->frames);
    interner_free(&stacks->stacks);
}
