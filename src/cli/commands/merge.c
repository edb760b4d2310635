#include "base/memory.h"
#include "cli/commands.h"
#include "cli/open.h"
#include "cli/output.h"
#include "db/writer.h"
#include "profile/copy/bookmark.h"
#include "profile/copy/copier.h"

static Error *add_input(const char *path, Copier *copier, DatabaseWriter *writer)
{
    AUTO_PROFILE Profile *input = NULL;
    TRY(open_database(path, &input));
    TRY(input->store->load_annotations(input));
    bookmarks_number_recordings(input);
    /* Most inputs were called perf.data, so it is the database's name that tells them apart. */
    if (input->recordings.count == 2)
        input->recordings.items[1].name = profile_text(input, path);
    copier_add(copier, input);
    return input->store->scan_samples(
        input, 0, UINT64_MAX, copier_samples(copier, database_writer_samples(writer)), NULL);
}

static void print_summary(const char *output, const Profile *merged)
{
    AUTO_FREE uint64_t *samples = NEW_ARRAY(uint64_t, merged->events.count);
    VEC_EACH (total, &merged->totals)
        samples[total->event] += total->samples;
    size_t recordings = merged->recordings.count - 1;
    if (recordings > 1)
        print_notice("wrote %s; --recording picks among its %zu recordings", output, recordings);
    else
        print_notice("wrote %s", output);
    EACH_ID (id, &merged->events) {
        const Event *event = &merged->events.items[id];
        fprintf(stderr, "  %s: %s samples\n", event->name,
                text_count(samples[id] / event->scale).text);
    }
}

static Error *run_merge(const Arguments *arguments, int *status)
{
    (void)status;
    const char *output = option_text(arguments, "output", NULL);
    if (!output)
        return error_usage("merge needs -o DB");
    Replacement replacement;
    TRY(output_check(arguments, output, &replacement));
    AUTO_WRITER DatabaseWriter *writer = NULL;
    TRY(database_writer_open(output, &writer));
    AUTO_PROFILE Profile *merged = profile_new();
    AUTO_COPIER Copier *copier = copier_new(merged);
    VEC_EACH (path, &arguments->operands)
        TRY(add_input(*path, copier, writer));
    TRY(database_writer_finish(writer, merged, replacement));
    print_summary(output, merged);
    return NULL;
}

const Command merge_command = {
    .name = "merge",
    .operands = "DB...",
    .summary = "join databases into one",
    .description = "Adds up the profiles of many runs or hosts. Each input stays a recording of "
                   "its own, which --recording picks in other commands. Notes and bookmarks are "
                   "kept. Unlike events are never added together.",
    .least_operands = 1,
    .most_operands = ANY_NUMBER,
    .options = (const Option[]){{"output", "DB", "the database to write", 'o'}, OPTION_FORCE, {0}},
    .run = run_merge,
};
