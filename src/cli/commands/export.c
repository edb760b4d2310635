#include "output/export/export.h"
#include "cli/commands.h"
#include "cli/open.h"
#include "cli/output.h"
#include "cli/shape_options.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* In the order of --format's words. */
typedef enum {
    FORMAT_FOLDED,
    FORMAT_PPROF,
    FORMAT_SPEEDSCOPE,
    FORMAT_SVG,
    FORMAT_FIREFOX,
} Format;

typedef struct {
    const Analysis *analysis;
    Format format;
    bool with_marks, is_gzipped;
} Export;

static Error *write_export(void *context, FILE *out)
{
    const Export *export = context;
    switch (export->format) {
    case FORMAT_FOLDED:
        export_folded(export->analysis, export->with_marks, out);
        break;
    case FORMAT_PPROF:
        return export_pprof(export->analysis, out);
    case FORMAT_SPEEDSCOPE:
        export_speedscope(export->analysis, out);
        break;
    case FORMAT_SVG:
        export_svg(export->analysis, out);
        break;
    case FORMAT_FIREFOX:
        return export_firefox(export->analysis, export->is_gzipped, out);
    }
    return NULL;
}

static Format choose_format(const Arguments *arguments, const char *output)
{
    if (option_given(arguments, "format"))
        return option_choice(arguments, "format");
    if (text_ends_with(output, ".svg"))
        return FORMAT_SVG;
    if (text_ends_with(output, ".json"))
        return FORMAT_SPEEDSCOPE;
    return text_ends_with(output, ".pb.gz") || text_ends_with(output, ".pprof") ? FORMAT_PPROF
                                                                                : FORMAT_FOLDED;
}

/* Not even --force lets an export replace what it is made from. */
static Error *check_is_not_input(const char *output, const char *input)
{
    struct stat ours, theirs;
    if (stat(output, &ours) == 0 && S_ISREG(ours.st_mode) && stat(input, &theirs) == 0 &&
        ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino)
        return error_new("%s is the profile being exported; name another file with -o", output);
    return NULL;
}

static Error *check_usage(const Arguments *arguments, const Export *export, const char *output)
{
    if (export->with_marks && export->format != FORMAT_FOLDED)
        return error_usage("--marks applies only to --format folded");
    if (export->format == FORMAT_PPROF && strcmp(output, "-") == 0 && isatty(STDOUT_FILENO))
        return error_usage("pprof's format is binary; name a file with -o, or use a pipe");
    AUTO_SHAPE Shape shape = {0};
    return shape_from_arguments(arguments, NULL, &shape);
}

static Error *run_export(const Arguments *arguments, int *status)
{
    (void)status;
    const char *input = operand_at(arguments, 0), *output = option_text(arguments, "output", "-");
    Export export = {.format = choose_format(arguments, output),
                     .with_marks = option_given(arguments, "marks"),
                     .is_gzipped = text_ends_with(output, ".gz")};
    TRY(check_usage(arguments, &export, output));
    TRY(check_is_not_input(output, input));

    AUTO_PROFILE Profile *profile = NULL;
    TRY(open_profile(arguments, input, &profile));
    TRY(check_is_not_input(output, profile->path));
    AUTO_ANALYSIS Analysis *analysis = NULL;
    TRY(analysis_from_arguments(arguments, profile, &analysis));
    print_caveats(analysis);
    export.analysis = analysis;
    return output_write(arguments, output, write_export, &export);
}

const Command export_command = {
    .name = "export",
    .operands = "FILE",
    .summary = "write the profile for another tool",
    .description = "Writes what report would show, under the same shaping options. Without "
                   "--format, an output that ends in .svg, .json, .pb.gz or .pprof chooses the "
                   "format, and anything else gets folded stacks. The Firefox Profiler's format is "
                   "gzipped if the output ends in .gz.",
    .least_operands = 1,
    .most_operands = 1,
    .options =
        (const Option[]){
            {"format", "folded|pprof|speedscope|svg|firefox", "what to write", 0},
            {"output", "OUT", "write to this file, not to standard output", 'o'},
            {"marks", NULL, "mark inlined, kernel, JIT and inferred frames in folded stacks", 0},
            {0},
        },
    .shared = {&shape_options, &import_options},
    .run = run_export,
};
