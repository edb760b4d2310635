#include "input/records/trouble.h"

#include "base/text.h"
#include "input/records/dropped.h"

#include <inttypes.h>

typedef struct {
    PerfStatus *status;
    Arena *storage;
} Report;

typedef enum {
    NOTICE,
    DISTORTS
} Gravity;

PRINTF_LIKE(4, 5)
static void warn(Report report, Gravity gravity, const char *summary, const char *format, ...)
{
    AUTO_BUFFER Buffer text = {0};
    BUFFER_FORMAT_REST(&text, format);
    const char *kept = arena_string(report.storage, buffer_text(&text));
    vec_push(&report.status->warnings, (PerfWarning){summary, kept, gravity == DISTORTS});
}

static const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

static void describe_missing_parts(const Trouble *trouble, Report report)
{
    const char *no_build_ids = "the table of build IDs is missing, so a binary rebuilt since the "
                               "recording may go unnoticed";
    if (trouble->was_killed)
        warn(report, DISTORTS, "unfinished recording",
             "perf was killed or is still running, so the recording is cut off: every whole sample "
             "was read, but %s; stop perf with Ctrl-C to let it finish",
             no_build_ids);
    else if (trouble->is_cut)
        warn(report, DISTORTS, "cut off",
             "the recording is cut off: every whole sample before the cut was read%s%s; copy or "
             "record it again for the rest",
             trouble->lacks_features ? ", but " : "", trouble->lacks_features ? no_build_ids : "");
    else if (trouble->lacks_features)
        warn(report, NOTICE, "cut off",
             "the recording is cut off or damaged after its last sample, so build IDs or event "
             "names may be missing; copy it again");
    if (trouble->lacks_data_files)
        warn(report, DISTORTS, "files missing",
             "some data.N files of this directory are missing, and their samples with them; copy "
             "the whole directory");
    if (trouble->unjoined_chains)
        warn(report, DISTORTS, "user stacks missing",
             "the deferred user call chain never arrived for %s sample%s, so only kernel frames "
             "are known there",
             text_count(trouble->unjoined_chains).text, plural(trouble->unjoined_chains));
    if (trouble->maps_timed_out)
        warn(report, DISTORTS, "mappings missing",
             "perf ran out of time while listing a process's mappings, so some addresses may have "
             "no module; record with a larger --proc-map-timeout");
}

static void describe_damage(const Trouble *trouble, Report report)
{
    if (trouble->damaged_bytes)
        warn(report, DISTORTS, "damaged recording",
             "the recording is damaged near byte %" PRIu64 ": passed over %s that held no "
             "readable record, and read the rest",
             trouble->first_damage, text_size(trouble->damaged_bytes).text);
    if (trouble->has_bad_compression)
        warn(report, DISTORTS, "damaged recording",
             "the compressed data is damaged: the samples before the damage were read, and those "
             "after it cannot be; copy or record it again");
    if (trouble->bad_records)
        warn(report, DISTORTS, "damaged records", "skipped %s damaged record%s",
             text_count(trouble->bad_records).text, plural(trouble->bad_records));
    if (trouble->text_bytes)
        warn(report, NOTICE, "text in recording",
             "ignored %s of text among the records; keep standard error out of the pipe",
             text_size(trouble->text_bytes).text);
}

static void describe_unsupported(const Trouble *trouble, Report report)
{
    if (trouble->unknown_records)
        warn(report, NOTICE, "unknown records",
             "skipped %s record%s of unknown type (the first has type %" PRIu32
             "); a newer stackview may read more",
             text_count(trouble->unknown_records).text, plural(trouble->unknown_records),
             trouble->first_unknown_type);
    if (trouble->has_unknown_fields)
        warn(report, NOTICE, "unknown sample fields",
             "the samples have fields that this version does not know; a newer stackview may read "
             "more");
    if (trouble->dropped) {
        AUTO_BUFFER Buffer kinds = {0};
        dropped_describe(trouble->dropped, &kinds);
        warn(report, NOTICE, "data not kept",
             "the recording also holds %s, which stackview does not keep; read them with `perf "
             "script`",
             buffer_text(&kinds));
    }
    if (trouble->has_hardware_trace)
        warn(report, NOTICE, "hardware trace skipped",
             "the hardware trace in this recording is not decoded; `perf inject --itrace` turns it "
             "into samples");
    if (trouble->is_hybrid)
        warn(report, DISTORTS, "hybrid CPU",
             "this CPU has several core types, and each has its own event: one event shows only "
             "the part of the run on its cores; choose with --event, or record with -e cpu-clock");
    if (trouble->has_rival_build_ids)
        warn(report, DISTORTS, "two builds at one path",
             "different binaries ran under one path, and the recording does not say which ran "
             "when; record with --buildid-mmap");
    if (trouble->misplaced_records)
        warn(report, DISTORTS, "out of order",
             "there was no room to put %s record%s in time order, so some samples may be "
             "misnamed; free space in $TMPDIR, or record with a smaller -m",
             text_count(trouble->misplaced_records).text, plural(trouble->misplaced_records));
}

void trouble_describe(const Trouble *trouble, PerfStatus *status, Arena *storage)
{
    Report report = {status, storage};
    describe_missing_parts(trouble, report);
    describe_damage(trouble, report);
    describe_unsupported(trouble, report);
}
