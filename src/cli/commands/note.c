#include "analysis/flat.h"
#include "analysis/node_path.h"
#include "analysis/select/shape_text.h"
#include "cli/commands.h"
#include "cli/open.h"
#include "cli/shape_options.h"

#include <stdio.h>
#include <string.h>
#include <time.h>

static void print_byline(const char *author, uint64_t created)
{
    time_t seconds = (time_t)created;
    struct tm parts;
    char date[64] = "";
    if (gmtime_r(&seconds, &parts))
        strftime(date, sizeof date, ", %Y-%m-%d %H:%M UTC", &parts);
    printf(" (%s%s)\n", author, date);
}

static void print_indented(const char *text)
{
    while (*text) {
        int length = (int)strcspn(text, "\n");
        printf("    %.*s\n", length, text);
        text += length + (text[length] != '\0');
    }
}

/* A path's last line. */
static const char *place_of(const char *path)
{
    size_t start = strlen(path);
    while (start && path[start - 1] == '\n')
        start--;
    while (start && path[start - 1] != '\n')
        start--;
    return path + start;
}

static void list_notes(const Profile *profile)
{
    EACH_ID (id, &profile->notes) {
        const Note *note = &profile->notes.items[id];
        const char *place = *note->path ? place_of(note->path) : "the file";
        printf("Note on %.*s", (int)strcspn(place, "\n"), place);
        print_byline(note->author, note->created);
        print_indented(note->text);
    }
    EACH_ID (id, &profile->bookmarks) {
        const Bookmark *bookmark = &profile->bookmarks.items[id];
        printf("Bookmark %s", bookmark->name);
        print_byline(bookmark->author, bookmark->created);
        print_indented(bookmark->options);
    }
    if (profile->notes.count == 1 && profile->bookmarks.count == 1)
        print_notice("%s has no notes or bookmarks", profile->path);
}

/* Appends the path of the heaviest node of the function that --at names, if it names one. */
static Error *find_anchor(const Arguments *arguments, Profile *profile, Buffer *path)
{
    const char *function = option_text(arguments, "at", NULL);
    if (!function)
        return NULL;
    AUTO_ANALYSIS Analysis *analysis = NULL;
    TRY(analysis_from_arguments(arguments, profile, &analysis));
    TRY(analysis_reveal(&analysis, function));
    LabelId label;
    TRY(analysis_find_label(analysis, function, &label));
    analysis_node_path(analysis, tree_heaviest(analysis->tree, label), path);
    return NULL;
}

static Error *save_bookmark(const Arguments *arguments, Profile *profile, const char *path)
{
    AUTO_SHAPE Shape shape = {0};
    TRY(shape_from_arguments(arguments, profile, &shape));
    /* A view that cannot be shown is not worth saving. */
    AUTO_ANALYSIS Analysis *analysis = NULL;
    TRY(analysis_new(profile, &shape, NULL, NULL, &analysis));
    AUTO_BUFFER Buffer options = {0};
    shape_print(&shape, SHAPE_AS_LINES, &options);
    Bookmark bookmark = {.name = option_text(arguments, "save-bookmark", ""),
                         .view = "tree",
                         .options = buffer_text(&options),
                         .path = path};
    if (!*bookmark.name)
        return error_usage("--save-bookmark needs a name");
    return profile->store->save_bookmark(profile, &bookmark);
}

static Error *remove_bookmark(Profile *profile, const char *name)
{
    EACH_ID (id, &profile->bookmarks)
        if (strcmp(profile->bookmarks.items[id].name, name) == 0)
            return profile->store->remove_bookmark(profile, name);
    return error_new("%s has no bookmark '%s'", profile->path, name);
}

static Error *run_note(const Arguments *arguments, int *status)
{
    (void)status;
    const char *text = operand_at(arguments, 1);
    const char *unwanted = option_text(arguments, "remove-bookmark", NULL);
    bool removes = option_given(arguments, "remove");
    bool saves_view = option_given(arguments, "save-bookmark");
    if (text && !*text)
        return error_usage("the note is empty; --remove deletes one");
    if (!text && !removes && !saves_view && option_given(arguments, "at"))
        return error_usage("--at needs TEXT, --remove or --save-bookmark");
    if (text && removes)
        return error_usage("give TEXT or --remove, not both");

    AUTO_PROFILE Profile *profile = NULL;
    TRY(open_database(operand_at(arguments, 0), &profile));
    if (!profile->store->save_note && (text || removes || saves_view || unwanted))
        return error_new("%s is packed or piped, and cannot be changed; unpack it first",
                         profile->path);
    AUTO_BUFFER Buffer path = {0};
    TRY(find_anchor(arguments, profile, &path));
    if (unwanted)
        TRY(remove_bookmark(profile, unwanted));
    if (saves_view)
        TRY(save_bookmark(arguments, profile, buffer_text(&path)));
    if (text || removes)
        return profile->store->save_note(
            profile, &(Note){.path = buffer_text(&path), .text = text ? text : ""});
    if (!unwanted && !saves_view)
        list_notes(profile);
    return NULL;
}

static const Option options[] = {
    {"at", "FUNCTION", "use the function's heaviest node, not the whole file", 0},
    {"remove", NULL, "delete your note", 0},
    {"save-bookmark", "NAME", "save the shaping options, and --at as the cursor, as a view", 0},
    {"remove-bookmark", "NAME", "delete a bookmark", 0},
    {0},
};

const Command note_command = {
    .name = "note",
    .operands = "DB [TEXT]",
    .summary = "list or leave notes and bookmarks",
    .description = "Without TEXT, lists the notes and bookmarks. With it, adds a line to your "
                   "note. They are stored in the database, so whoever gets a copy sees them.",
    .least_operands = 1,
    .most_operands = 2,
    .options = options,
    .shared = {&shape_options},
    .run = run_note,
};
