/* What a loaded profile can still ask of the database behind it. */
#pragma once

#include "base/progress.h"
#include "profile/core.h"
#include "profile/note.h"

typedef struct Profile Profile;

/* The samples of one total within a stretch. The times are there only by thread. */
typedef struct {
    Id total;
    uint64_t samples, weight;
    uint64_t start;    /* as StretchSink has it, among the samples that have weight */
    uint64_t earliest; /* of their times */
} SampleSum;

/* Takes sums in place of the samples of a stretch. `start` is its earliest time, counting the
 * period before a sample of CPU time, but not the span of a wait. */
typedef struct {
    bool by_thread; /* a sum stands for all totals of its total's event and thread */
    bool (*accepts)(void *context, uint64_t start, uint64_t latest);
    void (*take)(void *context, uint64_t start, const SampleSum *sums, size_t count);
    void *context;
} StretchSink;

/* Receives samples in batches. Each names a real row of the profile's totals. */
typedef struct {
    Error *(*take)(void *context, const Sample *samples, size_t count);
    void *context;
} SampleSink;

typedef struct {
    /* Passes on the samples with from <= time < to, in stored order: by recording, then by time
     * but for records that came late. `progress` may be NULL. */
    Error *(*scan_samples)(Profile *profile, uint64_t from, uint64_t to, SampleSink sink,
                           const Progress *progress);

    /* The same, but first offers `stretches` the sums that it has. Either may be NULL. */
    Error *(*scan_stretches)(Profile *profile, uint64_t from, uint64_t to, SampleSink sink,
                             const StretchSink *stretches, const Progress *progress);

    /* Fills profile->annotations; a second call does nothing. */
    Error *(*load_annotations)(Profile *profile);

    /* Each is one transaction, and changes the profile's own rows too. A note becomes the last
     * line of the user's note on that path. One without text removes that, unless the file's
     * differs from the profile's, or `author` names someone else. A bookmark replaces its namesake.
     * The store fills in `author` and `created`. */
    Error *(*save_note)(Profile *profile, const Note *note);
    Error *(*save_bookmark)(Profile *profile, const Bookmark *bookmark);
    Error *(*remove_bookmark)(Profile *profile, const char *name);

    /* Copies a temporary database to a new file, which becomes the profile's database. Only a
     * temporary database has this, and it lacks the calls for notes and bookmarks. */
    Error *(*save_as)(Profile *profile, const char *path);

    void (*close)(Profile *profile);
} ProfileStore;

static inline Error *store_scan(const ProfileStore *store, Profile *profile, uint64_t from,
                                uint64_t to, SampleSink sink, const StretchSink *stretches,
                                const Progress *progress)
{
    return store->scan_stretches
               ? store->scan_stretches(profile, from, to, sink, stretches, progress)
               : store->scan_samples(profile, from, to, sink, progress);
}
