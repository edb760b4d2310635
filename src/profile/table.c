#include "profile/table.h"

const Table meta_table = TABLE("meta", Meta, meta, TEXT(Meta, key), LINES(Meta, value));

const Table recording_table =
    TABLE("recording", Recording, recordings, TEXT(Recording, name, KEEP(FILE_NAME)),
          TEXT(Recording, host), TEXT(Recording, architecture, KEEP(ALL)),
          TEXT(Recording, kernel, KEEP(VERSION)), TEXT(Recording, perf_version, KEEP(VERSION)),
          TEXT(Recording, command), TEXT(Recording, clock, KEEP(ALL)), NUMBER(Recording, started),
          NUMBER(Recording, duration), NUMBER(Recording, lost), NUMBER(Recording, throttled),
          NUMBER(Recording, skipped_records),
          ENUMERATION(Recording, call_graph, CALL_GRAPH_COUNT, FORMAT_1_HAS(5)),
          NUMBER(Recording, stack_dump_size), NUMBER(Recording, cpus),
          NUMBER(Recording, link_register, ADDED), NUMBER(Recording, cpu_quota, ADDED));

const Table warning_table =
    TABLE("warning", Warning, warnings, REFERENCE(Warning, recording, recording_table, OWNER),
          ENUMERATION(Warning, level, WARNING_LEVEL_COUNT, FORMAT_1_HAS(2)),
          TEXT(Warning, summary, KEEP(PROSE)), TEXT(Warning, text, KEEP(PROSE)));

const Table event_table = TABLE(
    "event", Event, events, TEXT(Event, name, KEEP(SYMBOL)),
    ENUMERATION(Event, kind, EVENT_KIND_COUNT, FORMAT_1_HAS(3)), ENUMERATION(Event, precise, 2),
    NUMBER(Event, scale), ENUMERATION(Event, derived, 2), TEXT(Event, unit, ADDED, KEEP(SYMBOL)));

const Table process_table =
    TABLE("process", Process, processes, REFERENCE(Process, recording, recording_table, REQUIRED),
          NUMBER(Process, pid), TEXT(Process, name, KEEP(TASK)),
          REFERENCE(Process, parent, process_table, EARLIER, ADDED), TEXT(Process, command, ADDED));

const Table thread_table =
    TABLE("thread", Thread, threads, REFERENCE(Thread, process, process_table, REQUIRED),
          NUMBER(Thread, tid), TEXT(Thread, name, KEEP(TASK)), ENUMERATION(Thread, idle, 2),
          ENUMERATION(Thread, parked, 2, ADDED));

const Table module_table =
    TABLE("module", Module, modules, TEXT(Module, path, KEEP(PATH)),
          TEXT(Module, build_id, KEEP(ALL)), TEXT(Module, symbol_source), TEXT(Module, advice),
          ENUMERATION(Module, kind, MODULE_KIND_COUNT, FORMAT_1_HAS(5)),
          ENUMERATION(Module, architecture, ARCHITECTURE_COUNT, FORMAT_1_HAS(3)),
          ENUMERATION(Module, addressing, ADDRESSING_COUNT, FORMAT_1_HAS(3)),
          ENUMERATION(Module, symbols, SYMBOLS_COUNT, FORMAT_1_HAS(4)));

const Table file_table = TABLE("file", SourceFile, files, TEXT(SourceFile, path, KEEP(PATH)));

const Table function_table =
    TABLE("function", Function, functions, REFERENCE(Function, module, module_table),
          TEXT(Function, raw, KEEP(SYMBOL), .fallback = offsetof(Function, name)),
          TEXT(Function, name, KEEP(SYMBOL)), TEXT(Function, debug_name, KEEP(SYMBOL)),
          TEXT(Function, key, KEEP(SYMBOL), .fallback = offsetof(Function, name)),
          REFERENCE(Function, file, file_table), NUMBER(Function, line),
          ENUMERATION(Function, kind, FUNCTION_KIND_COUNT, FORMAT_1_HAS(3)),
          ENUMERATION(Function, origin, ORIGIN_COUNT, FORMAT_1_HAS(3)));

const Table frame_table =
    TABLE("frame", Frame, frames, REFERENCE(Frame, caller, frame_table, EARLIER),
          REFERENCE(Frame, function, function_table, REQUIRED), REFERENCE(Frame, file, file_table),
          NUMBER(Frame, line));

const Table location_table = TABLE(
    "location", Location, locations, REFERENCE(Location, module, module_table),
    NUMBER(Location, address), ENUMERATION(Location, kind, LOCATION_KIND_COUNT, FORMAT_1_HAS(7)),
    REFERENCE(Location, frame, frame_table, REQUIRED), NUMBER(Location, offset, ADDED));

const Table stack_table =
    TABLE("stack", Stack, stacks, REFERENCE(Stack, parent, stack_table, EARLIER),
          REFERENCE(Stack, location, location_table, REQUIRED), REFERENCE(Stack, edge, edge_table));

const Table wait_object_table =
    ADDED_TABLE("wait_object", WaitObject, wait_objects,
                REFERENCE(WaitObject, process, process_table, REQUIRED), NUMBER(WaitObject, number),
                NUMBER(WaitObject, address, PRIVATE), TEXT(WaitObject, name, KEEP(SYMBOL)));

static const Table tag_key_table =
    ADDED_TABLE("tag_key", TagKey, tag_keys, REFERENCE(TagKey, event, event_table, REQUIRED),
                TEXT(TagKey, name), TEXT(TagKey, unit), ENUMERATION(TagKey, kind, TAG_KIND_COUNT));

static const Table tag_table =
    ADDED_TABLE("tag", Tag, tags, REFERENCE(Tag, parent, tag_table, EARLIER),
                REFERENCE(Tag, key, tag_key_table, REQUIRED), NUMBER(Tag, number, PRIVATE),
                TEXT(Tag, text), ENUMERATION(Tag, is_other, 2));

static const Table data_region_table = ADDED_TABLE(
    "data_region", DataRegion, data_regions, ENUMERATION(DataRegion, kind, REGION_KIND_COUNT),
    TEXT(DataRegion, path), TEXT(DataRegion, variable, KEEP(SYMBOL)));

static const Table branch_table =
    ADDED_TABLE("branch", Branch, branches, REFERENCE(Branch, source, location_table, REQUIRED),
                REFERENCE(Branch, target, location_table, REQUIRED), NUMBER(Branch, taken),
                NUMBER(Branch, mispredicted));

static const Table branch_stack_table =
    ADDED_TABLE("branch_stack", BranchStack, branch_stacks,
                RUN(BranchStack, first_branch, branch_count, branch_table),
                ENUMERATION(BranchStack, has_predictions, 2));

const Table total_table =
    TABLE("stack_total", StackTotal, totals, REFERENCE(StackTotal, event, event_table, REQUIRED),
          REFERENCE(StackTotal, thread, thread_table, REQUIRED),
          REFERENCE(StackTotal, stack, stack_table), REFERENCE(StackTotal, sampled, location_table),
          NUMBER(StackTotal, samples, .is_sum = true), NUMBER(StackTotal, weight, .is_sum = true),
          ENUMERATION(StackTotal, cause, WAIT_CAUSE_COUNT, ADDED),
          REFERENCE(StackTotal, object, wait_object_table, ADDED),
          ENUMERATION(StackTotal, ending, WAIT_ENDING_COUNT, ADDED),
          REFERENCE(StackTotal, waker, thread_table, ADDED),
          REFERENCE(StackTotal, waker_stack, stack_table, ADDED),
          ENUMERATION(StackTotal, estimated, 2, ADDED),
          REFERENCE(StackTotal, tags, tag_table, ADDED, PRIVATE),
          REFERENCE(StackTotal, region, data_region_table, ADDED),
          ENUMERATION(StackTotal, level, MEMORY_LEVEL_COUNT, ADDED));

static const Table data_touch_table = ADDED_TABLE(
    "data_touch", DataTouch, data_touches,
    REFERENCE(DataTouch, total, total_table, REQUIRED, OWNER), NUMBER(DataTouch, samples),
    NUMBER(DataTouch, out_of), REFERENCE(DataTouch, region, data_region_table),
    NUMBER(DataTouch, line), NUMBER(DataTouch, address, PRIVATE),
    ENUMERATION(DataTouch, offset, CACHE_LINE_SIZE), NUMBER(DataTouch, size),
    ENUMERATION(DataTouch, writes, 2), ENUMERATION(DataTouch, overlaps, 2),
    NUMBER(DataTouch, latency), TEXT(DataTouch, name, KEEP(SYMBOL)));

const Table sample_table = {
    "sample", sizeof(Sample),
    COLUMNS(NUMBER(Sample, time), REFERENCE(Sample, total, total_table, REQUIRED),
            NUMBER(Sample, cpu), NUMBER(Sample, weight), NUMBER(Sample, delay, ADDED),
            REFERENCE(Sample, tags, tag_table, ADDED, PRIVATE), NUMBER(Sample, latency, ADDED),
            NUMBER(Sample, address, ADDED, PRIVATE),
            REFERENCE(Sample, branches, branch_stack_table, ADDED))};

static const Table inferred_table =
    TABLE("inferred", Inferred, inferred, REFERENCE(Inferred, location, location_table, REQUIRED));

const Table edge_table =
    TABLE("edge", Edge, edges, ENUMERATION(Edge, verdict, VERDICT_COUNT, FORMAT_1_HAS(8)),
          ENUMERATION(Edge, reason, REASON_COUNT, FORMAT_1_HAS(21)),
          REFERENCE(Edge, caller, location_table), REFERENCE(Edge, callee, location_table),
          NUMBER(Edge, dropped), RUN(Edge, first_inferred, inferred_count, inferred_table),
          TEXT(Edge, target, KEEP(SYMBOL)), LINES(Edge, aliases, KEEP(SYMBOL)),
          ENUMERATION(Edge, basis, BASIS_COUNT, ADDED));

const Table note_table =
    TABLE("note", Note, notes, LINES(Note, path, KEEP(SYMBOL)), LINES(Note, text, KEEP(PROSE)),
          TEXT(Note, author, KEEP(AUTHOR)), NUMBER(Note, created));

const Table bookmark_table =
    TABLE("bookmark", Bookmark, bookmarks, TEXT(Bookmark, name, KEEP(PROSE)),
          TEXT(Bookmark, view, KEEP(ALL)), LINES(Bookmark, options, KEEP(OPTIONS)),
          LINES(Bookmark, path, KEEP(SYMBOL)), TEXT(Bookmark, author, KEEP(AUTHOR)),
          NUMBER(Bookmark, created));

const Table code_bundle_table =
    TABLE("code_bundle", CodeBundle, annotations.bundles,
          REFERENCE(CodeBundle, module, module_table, REQUIRED, OWNER), NUMBER(CodeBundle, low),
          NUMBER(CodeBundle, high), BLOB(CodeBundle, map), BLOB(CodeBundle, code));

const Table source_text_table = TABLE(
    "source_text", SourceText, annotations.sources,
    REFERENCE(SourceText, module, module_table, REQUIRED, OWNER),
    REFERENCE(SourceText, file, file_table, REQUIRED),
    ENUMERATION(SourceText, state, SOURCE_STATE_COUNT, FORMAT_1_HAS(4)), BLOB(SourceText, lines));

const Table data_type_table =
    TABLE("data_type", DataType, annotations.types, TEXT(DataType, name), TEXT(DataType, scope),
          NUMBER(DataType, size), BLOB(DataType, fields));

const Table memory_access_table = TABLE(
    "memory_access", MemoryAccess, annotations.accesses,
    REFERENCE(MemoryAccess, module, module_table, REQUIRED, OWNER), NUMBER(MemoryAccess, address),
    NUMBER(MemoryAccess, skid), REFERENCE(MemoryAccess, type, data_type_table),
    NUMBER(MemoryAccess, offset), TEXT(MemoryAccess, field));

const Table *const annotation_tables[] = {&code_bundle_table, &source_text_table, &data_type_table,
                                          &memory_access_table, NULL};

const Table *const *all_tables(void)
{
    static const Table *const tables[] = {&module_table,
                                          &file_table,
                                          &function_table,
                                          &frame_table,
                                          &location_table,
                                          &inferred_table,
                                          &edge_table,
                                          &meta_table,
                                          &recording_table,
                                          &warning_table,
                                          &event_table,
                                          &process_table,
                                          &thread_table,
                                          &stack_table,
                                          &wait_object_table,
                                          &tag_key_table,
                                          &tag_table,
                                          &branch_table,
                                          &branch_stack_table,
                                          &data_region_table,
                                          &total_table,
                                          &data_touch_table,
                                          &note_table,
                                          &bookmark_table,
                                          &code_bundle_table,
                                          &source_text_table,
                                          &data_type_table,
                                          &memory_access_table,
                                          NULL};
    return tables;
}
