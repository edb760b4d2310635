/* The shaping options of every command that shows a profile. */
#pragma once

#include "analysis/tree/analysis.h"
#include "cli/command.h"

/* For Command.shared: the options of analysis/select/shape.h, and --bookmark. */
extern const OptionGroup shape_options;

/* Fills a default shape from --bookmark and then from the other options. With a NULL profile it
 * ignores --bookmark, which lets a command find usage errors before a long import. The shape needs
 * shape_free on failure too. */
MUST_USE Error *shape_from_arguments(const Arguments *arguments, const Profile *profile,
                                     Shape *shape);

/* Appends the shaping options that were given, as shape_parse reads them. */
void append_shape_options(Buffer *out, const Arguments *arguments);

/* The bookmark that --bookmark names, or NULL. */
const Bookmark *bookmark_from_arguments(const Arguments *arguments, const Profile *profile);

/* For output that has room for one column: shape_from_arguments, but it refuses --columns, and of
 * a bookmark's columns keeps the one that it sorts by. */
MUST_USE Error *lone_shape_from_arguments(const Arguments *arguments, const Profile *profile,
                                          Shape *shape);

/* shape_from_arguments, then column_set_new. */
MUST_USE Error *column_set_from_arguments(const Arguments *arguments, Profile *profile,
                                          Analysis **analysis);

/* lone_shape_from_arguments, then analysis_new. */
MUST_USE Error *analysis_from_arguments(const Arguments *arguments, Profile *profile,
                                        Analysis **analysis);

/* Prints analysis_caveats on stderr, for output that has no place for them. */
void print_caveats(const Analysis *analysis);

/* Appends a command line that repeats this one, but for the format and the import options. */
void append_command(Buffer *out, const Arguments *arguments, const Command *command,
                    const StringVec *files);

/* The value of --min-percent, or its default for reports. */
MUST_USE Error *min_percent_from_arguments(const Arguments *arguments, double *percent);
