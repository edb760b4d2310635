#include "profile/profile.h"
#include "profile/table.h"

const Table meta_table = TABLE("meta", Meta, meta, TEXT(Meta, key), LINES(Meta, value));

const Table recording_table =
    TABLE("recording", Recording, recordings, TEXT(Recording, name), TEXT(Recording, host),
          TEXT(Recording, architecture), TEXT(Recording, kernel), TEXT(Recording, perf_version),
          TEXT(Recording, command), TEXT(Recording, clock), NUMBER(Recording, started),
          NUMBER(Recording, duration), NUMBER(Recording, lost), NUMBER(Recording, throttled),
          NUMBER(Recording, skipped_records), ENUMERATION(Recording, call_graph, CALL_GRAPH_COUNT),
          NUMBER(Recording, stack_dump_size), NUMBER(Recording, cpus));

const Table warning_table = TABLE(
    "warning", Warning, warnings, REFERENCE(Warning, recording, recording_table, 0),
    ENUMERATION(Warning, level, WARNING_LEVEL_COUNT), TEXT(Warning, summary), TEXT(Warning, text));

const Table event_table =
    TABLE("event", Event, events, TEXT(Event, name), ENUMERATION(Event, kind, EVENT_KIND_COUNT),
          ENUMERATION(Event, precise, 2), NUMBER(Event, scale), ENUMERATION(Event, derived, 2));

const Table process_table = TABLE("process", Process, processes,
                                  REFERENCE(Process, recording, recording_table, COLUMN_REQUIRED),
                                  NUMBER(Process, pid), TEXT(Process, name));

const Table thread_table =
    TABLE("thread", Thread, threads, REFERENCE(Thread, process, process_table, COLUMN_REQUIRED),
          NUMBER(Thread, tid), TEXT(Thread, name), ENUMERATION(Thread, idle, 2));

const Table module_table = TABLE(
    "module", Module, modules, TEXT(Module, path), TEXT(Module, build_id),
    TEXT(Module, symbol_source), TEXT(Module, advice), ENUMERATION(Module, kind, MODULE_KIND_COUNT),
    ENUMERATION(Module, architecture, ARCHITECTURE_COUNT),
    ENUMERATION(Module, addressing, ADDRESSING_COUNT), ENUMERATION(Module, symbols, SYMBOLS_COUNT));

const Table file_table = TABLE("file", SourceFile, files, TEXT(SourceFile, path));

const Table function_table = TABLE(
    "function", Function, functions, REFERENCE(Function, module, module_table, 0),
    TEXT(Function, raw), TEXT(Function, name), TEXT(Function, debug_name), TEXT(Function, key),
    REFERENCE(Function, file, file_table, 0), NUMBER(Function, line),
    ENUMERATION(Function, kind, FUNCTION_KIND_COUNT), ENUMERATION(Function, origin, ORIGIN_COUNT));

const Table frame_table =
    TABLE("frame", Frame, frames, REFERENCE(Frame, caller, frame_table, COLUMN_EARLIER),
          REFERENCE(Frame, function, function_table, COLUMN_REQUIRED),
          REFERENCE(Frame, file, file_table, 0), NUMBER(Frame, line));

const Table location_table =
    TABLE("location", Location, locations, REFERENCE(Location, module, module_table, 0),
          NUMBER(Location, address), ENUMERATION(Location, kind, LOCATION_KIND_COUNT),
          REFERENCE(Location, frame, frame_table, COLUMN_REQUIRED));

const Table stack_table =
    TABLE("stack", Stack, stacks, REFERENCE(Stack, parent, stack_table, COLUMN_EARLIER),
          REFERENCE(Stack, location, location_table, COLUMN_REQUIRED),
          REFERENCE(Stack, edge, edge_table, 0));

const Table total_table = TABLE(
    "stack_total", StackTotal, totals, REFERENCE(StackTotal, event, event_table, COLUMN_REQUIRED),
    REFERENCE(StackTotal, thread, thread_table, COLUMN_REQUIRED),
    REFERENCE(StackTotal, stack, stack_table, 0), REFERENCE(StackTotal, sampled, location_table, 0),
    NUMBER(StackTotal, samples), NUMBER(StackTotal, weight));

const Table *const code_place_tables[] = {&module_table, &file_table,     &function_table,
                                          &frame_table,  &location_table, NULL};

const Table *const sample_tables[] = {&meta_table,  &recording_table, &warning_table,
                                      &event_table, &process_table,   &thread_table,
                                      &stack_table, &total_table,     NULL};
