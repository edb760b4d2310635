#include "cli/import_options.h"

#include <string.h>
#include <sys/stat.h>

enum {
    MOST_JOBS = 1024
};

const OptionGroup import_options = {
    .title = "Import options",
    .options =
        (const Option[]){
            {"force", NULL, "import again, and replace whatever file is in the way", 'f'},
            {"symfs", "DIR", "look for recorded paths under DIR; repeatable", 0},
            {"debug-dir", "DIR", "look for binaries and debug files in DIR; repeatable", 0},
            {"binary", "FILE", "use FILE for the module with its build ID; repeatable", 0},
            {"source-dir", "DIR", "look for source files under DIR; repeatable", 0},
            {"source-map", "FROM=TO", "read source paths that start with FROM from TO; repeatable",
             0},
            {"no-source", NULL, "keep source text out of the database", 0},
            {"no-code", NULL, "keep machine code out of the database", 0},
            {"all-code", NULL, "keep every sampled function whole, however cold", 0},
            {"jobs", "N", "use N threads (default: one for each core)", 'j'},
            {0},
        },
};

/* These are used last, and a long import should not end in a usage error. */
static Error *check_sources(const CaptureOptions *capture)
{
    struct stat status;
    VEC_EACH (map, &capture->source_maps)
        if (!strchr(*map, '='))
            return error_usage("--source-map takes FROM=TO, not '%s'", *map);
    VEC_EACH (directory, &capture->source_dirs)
        if (stat(*directory, &status) != 0 || !S_ISDIR(status.st_mode))
            return error_new("--source-dir %s is not a directory; check the path", *directory);
    return NULL;
}

Error *import_options_from_arguments(const Arguments *arguments, ImportOptions *options)
{
    *options = (ImportOptions){
        .search = {.symfs = option_texts(arguments, "symfs"),
                   .debug_dirs = option_texts(arguments, "debug-dir"),
                   .binaries = option_texts(arguments, "binary")},
        .capture = {.source_dirs = option_texts(arguments, "source-dir"),
                    .source_maps = option_texts(arguments, "source-map"),
                    .no_source = option_given(arguments, "no-source"),
                    .no_code = option_given(arguments, "no-code"),
                    .all_code = option_given(arguments, "all-code")},
        .force = option_given(arguments, "force"),
    };
    TRY(option_unsigned(arguments, "jobs", 1, MOST_JOBS, &options->jobs));
    return check_sources(&options->capture);
}
