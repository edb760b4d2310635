/* The blob of a stretch is a list of sums in the order of their totals. Each is the LEB128 numbers
 * of its total less the last, its samples and its weight; by thread, its `start` and `earliest`
 * follow, less the stretch's start. */
#include "db/stretch.h"

#include "base/memory.h"
#include "db/insert.h"
#include "profile/validate.h"

enum {
    MANY_BLOCKS = 512, /* fewer are read in a moment */
    LEVELS = 3,
    GROWTH = 16,
    SAMPLES_A_SUM = 4, /* a stretch that saves less is left out, which bounds the table's size */
};

#define STRETCH_PLACE                                                                              \
    NUMBER(Stretch, first_block), NUMBER(Stretch, blocks), NUMBER(Stretch, by_thread),             \
        NUMBER(Stretch, start), NUMBER(Stretch, latest)

static const Table stretch_table = {"stretch", sizeof(Stretch),
                                    COLUMNS(STRETCH_PLACE, BLOB(Stretch, sums)), .is_added = true};
static const Table places_table = {"stretch", sizeof(Stretch), COLUMNS(STRETCH_PLACE),
                                   .is_added = true};

/* The stretch that is being summed, at one size. */
typedef struct {
    Stretch stretch;
    VEC(SampleSum) sums;
    uint32_t *places; /* by total: 1 + the index of its sum, or 0 */
} Level;

typedef struct {
    const Connection *connection;
    const Profile *profile;
    RowLoad samples;
    uint64_t blocks_seen;
    Id *thread_totals; /* by total: the one that stands for its event and thread */
    bool *is_period;   /* by total: its weights are CPU time */
    Level by_total[LEVELS], by_thread[LEVELS];
    Inserter inserter;
} Summer;

static inline void level_add(Level *level, SampleSum sum)
{
    uint32_t *place = &level->places[sum.total];
    if (!*place) {
        *place = table_add(&level->sums, sum) + 1;
        return;
    }
    SampleSum *into = &level->sums.items[*place - 1];
    into->samples += sum.samples;
    into->weight += sum.weight;
    into->start = MIN(into->start, sum.start);
    into->earliest = MIN(into->earliest, sum.earliest);
}

static void put_number(Buffer *out, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        buffer_add_char(out, (char)(number | 0x80));
    buffer_add_char(out, (char)number);
}

static int compare_sums(const void *left, const void *right)
{
    return COMPARE(((const SampleSum *)left)->total, ((const SampleSum *)right)->total);
}

static int write_level(Summer *summer, Level *level)
{
    Stretch row = level->stretch;
    if (level->sums.count * SAMPLES_A_SUM > row.blocks * SAMPLES_PER_BLOCK)
        return SQLITE_OK;
    AUTO_BUFFER Buffer blob = {0};
    Id last = 0;
    vec_sort(&level->sums, compare_sums);
    VEC_EACH (sum, &level->sums) {
        put_number(&blob, sum->total - last);
        put_number(&blob, sum->samples);
        put_number(&blob, sum->weight);
        if (row.by_thread) {
            put_number(&blob, sum->start - row.start);
            put_number(&blob, sum->earliest - row.start);
        }
        last = sum->total;
    }
    row.sums = (Blob){(const uint8_t *)blob.data, blob.length};
    return inserter_add(&summer->inserter, &row, 1);
}

static void widen(Stretch *stretch, uint64_t start, uint64_t latest)
{
    stretch->start = MIN(stretch->start, start);
    stretch->latest = MAX(stretch->latest, latest);
}

/* Writes each stretch that ends here, and adds it to the next larger one. */
static Error *end_stretches(Summer *summer, Level *levels)
{
    for (Level *level = levels; level < levels + LEVELS; level++) {
        Stretch *stretch = &level->stretch;
        if (summer->blocks_seen % stretch->blocks)
            break;
        TRY(connection_check(summer->connection, write_level(summer, level)));
        bool is_last = level == levels + LEVELS - 1;
        if (!is_last)
            widen(&level[1].stretch, stretch->start, stretch->latest);
        VEC_EACH (sum, &level->sums) {
            if (!is_last)
                level_add(level + 1, *sum);
            level->places[sum->total] = 0;
        }
        level->sums.count = 0;
        *stretch = (Stretch){summer->blocks_seen, stretch->blocks, stretch->by_thread,
                             .start = UINT64_MAX};
    }
    return NULL;
}

static Error *sum_block(void *context)
{
    Summer *summer = context;
    const Sample *samples = (const void *)summer->samples.rows.items;
    Stretch block = {.start = UINT64_MAX};
    for (const Sample *sample = samples; sample < samples + SAMPLES_PER_BLOCK; sample++) {
        if (sample->total >= summer->profile->totals.count)
            return impossible_cell(&sample_table, summer->samples.next, "total");
        uint64_t start = sample->time -
                         (summer->is_period[sample->total] ? MIN(sample->weight, sample->time) : 0);
        SampleSum sum = {sample->total, 1, sample->weight, sample->weight ? start : UINT64_MAX,
                         sample->time};
        widen(&block, start, sample->time);
        level_add(summer->by_total, sum);
        sum.total = summer->thread_totals[sample->total];
        level_add(summer->by_thread, sum);
    }
    widen(&summer->by_total->stretch, block.start, block.latest);
    widen(&summer->by_thread->stretch, block.start, block.latest);
    summer->samples.rows.count = 0;
    summer->blocks_seen++;
    TRY(end_stretches(summer, summer->by_thread));
    return end_stretches(summer, summer->by_total);
}

static void start_levels(Level *levels, const Profile *profile, bool by_thread)
{
    /* A block has few threads, but nearly as many totals as samples. */
    uint64_t blocks = by_thread ? 1 : GROWTH;
    for (size_t at = 0; at < LEVELS; at++, blocks *= GROWTH)
        levels[at] = (Level){{0, blocks, by_thread, .start = UINT64_MAX},
                             .places = NEW_ARRAY(uint32_t, profile->totals.count)};
}

static void free_levels(Level *levels)
{
    for (size_t at = 0; at < LEVELS; at++) {
        vec_free(&levels[at].sums);
        free(levels[at].places);
    }
}

Error *stretches_write(Connection *connection, const Profile *profile)
{
    int64_t blocks;
    TRY(connection_query(connection, "SELECT max(id) FROM sample_block", &blocks));
    if (blocks < MANY_BLOCKS)
        return NULL;
    AUTO_FREE Id *thread_totals = NEW_ARRAY(Id, profile->totals.count);
    AUTO_FREE bool *is_period = NEW_ARRAY(bool, profile->totals.count);
    Map firsts = {0};
    EACH_ID (id, &profile->totals) {
        const StackTotal *total = &profile->totals.items[id];
        is_period[id] = profile->events.items[total->event].kind == EVENT_CPU_TIME;
        thread_totals[id] = total->samples
                                ? map_get_or_put(&firsts, map_pair(total->event, total->thread), id)
                                : id;
    }
    map_free(&firsts);
    Summer summer = {connection, profile, .thread_totals = thread_totals, .is_period = is_period,
                     .inserter = {.db = connection->db, .table = &stretch_table}};
    summer.samples = (RowLoad){&sample_table, 1, INT64_MAX, .drain = sum_block, .context = &summer};
    start_levels(summer.by_total, profile, false);
    start_levels(summer.by_thread, profile, true);
    Error *error = load_rows(connection, &summer.samples);
    free_levels(summer.by_total);
    free_levels(summer.by_thread);
    inserter_free(&summer.inserter);
    vec_free(&summer.samples.rows);
    return error;
}

typedef struct {
    Connection *connection;
    const Profile *profile;
    StretchSink sink;
    const Stretch *stretch;
    uint64_t id, weight;
    bool is_sound;
    VEC(SampleSum) sums;
} Reader;

/* Past the end it gives 0, and leaves `at` beyond `end`. */
static inline uint64_t take_number(const uint8_t *bytes, size_t *at, size_t end)
{
    uint64_t number = 0;
    for (unsigned shift = 0; (*at)++ < end; shift += 7) {
        number |= (uint64_t)(bytes[*at - 1] & 0x7f) << (shift & 63);
        if (bytes[*at - 1] < 0x80)
            return number;
    }
    return 0;
}

static Error *decode(void *context, sqlite3_value **values)
{
    Reader *reader = context;
    const Stretch *stretch = reader->stretch;
    sqlite3_value *value = values[table_column_count(&stretch_table)];
    const uint8_t *bytes = sqlite3_value_blob(value);
    size_t end = bytes ? (size_t)sqlite3_value_bytes(value) : 0, at = 0;
    uint64_t total = 0, left = stretch->blocks * SAMPLES_PER_BLOCK;
    reader->sums.count = 0;
    while (at < end) {
        total += take_number(bytes, &at, end);
        SampleSum sum = {.total = (Id)total, .samples = take_number(bytes, &at, end)};
        sum.weight = take_number(bytes, &at, end);
        if (stretch->by_thread) {
            sum.start = stretch->start + take_number(bytes, &at, end);
            sum.earliest = stretch->start + take_number(bytes, &at, end);
        }
        if (!total || total >= reader->profile->totals.count || sum.samples - 1 >= left ||
            __builtin_add_overflow(reader->weight, sum.weight, &reader->weight))
            return NULL;
        left -= sum.samples;
        vec_push(&reader->sums, sum);
    }
    reader->is_sound = at == end && !left;
    return NULL;
}

static Error *read_stretch(Reader *reader)
{
    AUTO_FREE char *condition = string_format("WHERE id = %ju", (uintmax_t)reader->id);
    reader->is_sound = false;
    TRY(connection_scan(reader->connection, &stretch_table, condition, decode, reader));
    if (!reader->is_sound)
        return connection_damaged(reader->connection,
                                  impossible_cell(&stretch_table, reader->id, "sums"));
    reader->sink.take(reader->sink.context, reader->stretch->start, reader->sums.items,
                      reader->sums.count);
    return NULL;
}

Error *stretches_read(Connection *connection, const Profile *profile, StretchSink sink,
                      bool *summed, size_t blocks)
{
    RowLoad places = {&places_table, 1, .last = INT64_MAX};
    Reader reader = {connection, profile, .sink = sink};
    Error *error = load_rows(connection, &places);
    const Stretch *rows = (const void *)places.rows.items;
    for (reader.id = places.rows.count; reader.id && !error; reader.id--) {
        const Stretch *stretch = reader.stretch = &rows[reader.id - 1];
        if (stretch->by_thread != sink.by_thread || stretch->first_block >= blocks ||
            stretch->blocks > blocks - stretch->first_block ||
            !sink.accepts(sink.context, stretch->start, stretch->latest))
            continue;
        error = read_stretch(&reader);
        memset(summed + stretch->first_block, true, stretch->blocks);
        blocks = stretch->first_block;
    }
    vec_free(&places.rows);
    vec_free(&reader.sums);
    return error;
}
