#include "input/perf/container.h"

#include "input/records/metadata.h"

enum {
    SECTION_SIZE = 16,
    HEADER_WITHOUT_FEATURES = 72,
    HEADER_WITH_FEATURES = 104,
    SMALLEST_ATTRIBUTE_ENTRY = 64 + SECTION_SIZE,
};

typedef struct {
    uint64_t offset, size;
} Section;

typedef struct {
    uint64_t words[FEATURE_BITS / 64];
} FeatureSet;

static Error *cut_in_header(void)
{
    return error_new("the recording is cut off or damaged inside its header, before any sample; "
                     "copy or record it again");
}

Error *container_identify(PerfHeader *header, const uint8_t *bytes, size_t size)
{
    if (size == 0)
        return error_new("the recording is empty; check that perf record succeeded");
    if (!perf_has_magic(bytes, size))
        return error_new("not a perf.data file; make one with perf record");
    if (size < PIPE_HEADER_SIZE)
        return cut_in_header();
    /* The oldest magic is the same in both byte orders, but the header's size is always small. */
    header->swapped = word_at(cursor_over(bytes, size, false), PERF_MAGIC_SIZE) > UINT32_MAX;
    header->is_pipe =
        word_at(cursor_over(bytes, size, header->swapped), PERF_MAGIC_SIZE) == PIPE_HEADER_SIZE;
    return NULL;
}

static Section take_section(Cursor *cursor)
{
    Section section;
    section.offset = cursor_u64(cursor);
    section.size = cursor_u64(cursor);
    return section;
}

/* Overruns if the section is not all there. */
static Cursor contents_of(Cursor file, Section section)
{
    cursor_take(&file, section.size ? section.offset : 0);
    return cursor_slice(&file, section.size);
}

static Error *read_events(Catalogue *catalogue, Cursor file, Section table, uint64_t entry_size)
{
    Cursor entries = contents_of(file, table);
    if (entry_size < SMALLEST_ATTRIBUTE_ENTRY || entries.left < entry_size)
        return cut_in_header();
    while (entries.left >= entry_size) {
        Cursor attribute = cursor_slice(&entries, entry_size - SECTION_SIZE);
        Cursor ids = contents_of(file, take_section(&entries));
        if (ids.overrun)
            return cut_in_header();
        TRY(catalogue_add_event(catalogue, attribute, ids));
    }
    return NULL;
}

static bool has_feature(const FeatureSet *features, unsigned feature)
{
    return features->words[feature / 64] >> feature % 64 & 1;
}

static FeatureSet take_features(Cursor *header)
{
    FeatureSet features;
    for (size_t index = 0; index < COUNT_OF(features.words); index++)
        features.words[index] = cursor_u64(header);
    /* The set is an array of longs, so a 32-bit big-endian machine has each word's halves the
     * other way round. Every perf writes the host's name, which gives that away. */
    if (header->swap && !has_feature(&features, FEATURE_HOSTNAME) &&
        has_feature(&features, FEATURE_HOSTNAME + 32))
        for (size_t index = 0; index < COUNT_OF(features.words); index++)
            features.words[index] = features.words[index] << 32 | features.words[index] >> 32;
    return features;
}

static Error *read_features(Catalogue *catalogue, Cursor file, const FeatureSet *features,
                            uint64_t table_offset)
{
    Cursor table = file;
    cursor_take(&table, table_offset);
    for (unsigned feature = 0; feature < FEATURE_BITS; feature++) {
        if (!has_feature(features, feature))
            continue;
        Cursor section = contents_of(file, take_section(&table));
        if (table.overrun || section.overrun)
            catalogue->trouble.lacks_features = true;
        else
            TRY(metadata_read_feature(catalogue, feature, section));
    }
    return NULL;
}

static Error *read_file_mode(Catalogue *catalogue, Cursor file, DataSection *data)
{
    Cursor header = file;
    cursor_take(&header, PERF_MAGIC_SIZE);
    uint64_t header_size = cursor_u64(&header), entry_size = cursor_u64(&header);
    Section events = take_section(&header), records = take_section(&header);
    take_section(&header); /* event types, long unused */
    FeatureSet features = {0};
    if (header_size >= HEADER_WITH_FEATURES)
        features = take_features(&header);
    if (header.overrun || header_size < HEADER_WITHOUT_FEATURES ||
        records.offset < HEADER_WITHOUT_FEATURES || records.offset > file.left)
        return cut_in_header();
    TRY(read_events(catalogue, file, events, entry_size));

    uint64_t present = file.left - records.offset;
    *data = (DataSection){records.offset, present, has_feature(&features, FEATURE_DIRECTORY)};
    if (records.size == 0) {
        catalogue->trouble.was_killed = true;
    } else if (records.size > present) {
        catalogue->trouble.is_cut = catalogue->trouble.lacks_features = true;
    } else {
        data->size = records.size;
        TRY(read_features(catalogue, file, &features, records.offset + records.size));
    }
    return NULL;
}

Error *container_read(Catalogue *catalogue, const uint8_t *bytes, size_t size, DataSection *data)
{
    TRY(container_identify(&catalogue->header, bytes, size));
    if (!catalogue->header.is_pipe)
        return read_file_mode(catalogue, cursor_over(bytes, size, catalogue->header.swapped), data);
    *data = (DataSection){PIPE_HEADER_SIZE, size - PIPE_HEADER_SIZE, false};
    return NULL;
}
