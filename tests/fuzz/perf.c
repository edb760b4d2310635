/* Reads every byte that a record points to, one batch late, as the import does. A stream must give
 * the same records from a pipe as from memory. */
#include "input/perf/reader.h"
#include "input/records/chain.h"
#include "input/records/tracepoints.h"
#include "tests/fuzz/fuzz.h"

#include <unistd.h>

enum {
    FITS_IN_A_PIPE = 4096
};

static uint64_t hash_text(const char *text)
{
    return hash_bytes(text, strlen(text));
}

static uint64_t hash_sample(const PerfRecord *record)
{
    const PerfSample *sample = &record->sample;
    uint64_t hash = sample->weight + sample->event->index, value;
    PerfChain chain = perf_chain(record);
    for (PerfFrame frame; perf_chain_next(&chain, &frame);)
        hash = hash_mix(hash + frame.address + frame.kind);
    if (tracepoints_argument(sample, "next_pid", &value))
        hash += value;
    hash += hash_bytes(sample->registers.at, sample->registers.left);
    return hash + hash_bytes(sample->stack.at, sample->stack.left) +
           hash_bytes(sample->raw.at, sample->raw.left);
}

static uint64_t hash_record(const PerfRecord *record)
{
    switch (record->kind) {
    case PERF_SAMPLE:
        return hash_sample(record);
    case PERF_MMAP:
        return hash_text(record->mmap.path) +
               hash_bytes(record->mmap.build_id, record->mmap.build_id_size);
    case PERF_COMM:
        return hash_text(record->comm.name);
    case PERF_KSYMBOL:
        return hash_text(record->ksymbol.name);
    default:
        return record->kind;
    }
}

static uint64_t read_and_close(RecordSource *source)
{
    uint64_t hash = 0;
    PerfBatch *earlier = NULL, *batch;
    do {
        succeeded(source->next(source, &batch));
        for (size_t index = 0; earlier && index < earlier->count; index++)
            hash = hash_mix(hash + earlier->records[index].time) +
                   hash_record(&earlier->records[index]);
        source->release(source, earlier);
        earlier = batch;
    } while (batch);
    VEC_EACH (event, &source->header->events)
        hash += hash_text((*event)->name);
    VEC_EACH (warning, &source->status->warnings)
        require_safe(warning->text);
    source->close(source);
    return hash;
}

static uint64_t read_through_pipe(const uint8_t *bytes, size_t size)
{
    int ends[2];
    RecordSource *source;
    REQUIRE(pipe(ends) == 0 && write(ends[1], bytes, size) == (ssize_t)size);
    close(ends[1]);
    REQUIRE(succeeded(perf_reader_open_descriptor(ends[0], NULL, 0, &source)));
    uint64_t hash = read_and_close(source);
    close(ends[0]);
    return hash;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    RecordSource *source;
    if (!succeeded(perf_reader_open_memory(bytes, size, &source)))
        return 0;
    bool is_pipe = source->header->is_pipe;
    uint64_t hash = read_and_close(source);
    if (is_pipe && size <= FITS_IN_A_PIPE)
        REQUIRE(read_through_pipe(bytes, size) == hash);
    return 0;
}
