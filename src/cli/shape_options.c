#include "cli/shape_options.h"

#include "analysis/columns/column_plan.h"
#include "analysis/columns/column_set.h"
#include "analysis/select/shape_text.h"

#include <string.h>

static Option option_at(size_t index)
{
    const ShapeOption *option = shape_option(index);
    if (option)
        return (Option){option->name, option->argument, option->help, 0};
    if (shape_option(index - 1))
        return (Option){"bookmark", "NAME", "start from a view saved in the file", 0};
    return (Option){0};
}

const OptionGroup shape_options = {.title = "Shaping options", .option_at = option_at};

static bool is_shape_option(const char *name)
{
    for (size_t at = 0; shape_option(at); at++)
        if (strcmp(shape_option(at)->name, name) == 0)
            return true;
    return false;
}

/* That view is the tree under a filter. */
static bool views_critical_path(const Arguments *arguments)
{
    bool found = false;
    VEC_EACH (option, &arguments->options)
        if (strcmp(option->name, "view") == 0)
            found = strcmp(option->value, "critical-path") == 0;
    return found;
}

void append_shape_options(Buffer *out, const Arguments *arguments)
{
    VEC_EACH (option, &arguments->options)
        if (is_shape_option(option->name))
            buffer_format(out, "--%s=%s\n", option->name, option->value);
    buffer_add(out, views_critical_path(arguments) ? "--critical-path=on\n" : "");
}

const Bookmark *bookmark_from_arguments(const Arguments *arguments, const Profile *profile)
{
    const char *name = option_text(arguments, "bookmark", NULL);
    EACH_ID (id, &profile->bookmarks)
        if (name && strcmp(profile->bookmarks.items[id].name, name) == 0)
            return &profile->bookmarks.items[id];
    return NULL;
}

static Error *apply_bookmark(const Arguments *arguments, const Profile *profile, Shape *shape)
{
    const char *name = option_text(arguments, "bookmark", "");
    const Bookmark *bookmark = bookmark_from_arguments(arguments, profile);
    if (!bookmark)
        return error_new("there is no bookmark '%s'; `stackview info` lists them", name);
    Error *error = error_context(shape_parse(shape, bookmark->options), "bookmark '%s'", name);
    if (error)
        error->kind = ERROR_FAILURE; /* the file is at fault, not the command line */
    return error;
}

Error *shape_from_arguments(const Arguments *arguments, const Profile *profile, Shape *shape)
{
    if (profile && option_given(arguments, "bookmark"))
        TRY(apply_bookmark(arguments, profile, shape));
    VEC_EACH (option, &arguments->options)
        if (is_shape_option(option->name))
            TRY(shape_set(shape, option->name, option->value));
    shape->critical_path |= views_critical_path(arguments);
    return NULL;
}

Error *lone_shape_from_arguments(const Arguments *arguments, const Profile *profile, Shape *shape)
{
    if (option_given(arguments, "columns") || option_given(arguments, "sort-by"))
        return error_usage("--columns and --sort-by apply to report, annotate and the browser; "
                           "here, pick one event with --event");
    TRY(shape_from_arguments(arguments, profile, shape));
    SCOPED(column_plan_free) ColumnPlan plan = {0};
    if (profile && !option_given(arguments, "event"))
        TRY(column_plan_build(profile, shape, &plan));
    if (plan.columns.count)
        column_plan_narrow(&plan, plan.lead, profile, shape);
    shape_clear_columns(shape);
    return NULL;
}

Error *column_set_from_arguments(const Arguments *arguments, Profile *profile, Analysis **analysis)
{
    AUTO_SHAPE Shape shape = {0};
    TRY(shape_from_arguments(arguments, profile, &shape));
    return column_set_new(profile, &shape, NULL, NULL, analysis);
}

Error *analysis_from_arguments(const Arguments *arguments, Profile *profile, Analysis **analysis)
{
    AUTO_SHAPE Shape shape = {0};
    TRY(lone_shape_from_arguments(arguments, profile, &shape));
    return analysis_new(profile, &shape, NULL, NULL, analysis);
}

void print_caveats(const Analysis *analysis)
{
    AUTO_BUFFER Buffer caveats = {0};
    analysis_caveats(analysis, &caveats);
    for (const char *line = buffer_text(&caveats); *line;) {
        size_t length = strcspn(line, "\n");
        print_notice("%.*s", (int)length, line);
        line += length + 1;
    }
}

static void append_word(Buffer *out, const char *word)
{
    AUTO_BUFFER Buffer safe = {0};
    text_append_safe(&safe, word, strlen(word), TEXT_ONE_LINE);
    shell_quote(out, buffer_text(&safe));
}

static bool shapes_the_output(const Command *command, const char *name)
{
    for (const Option *option = command->options; option->name; option++)
        if (strcmp(option->name, name) == 0)
            return strcmp(name, "format") != 0;
    return is_shape_option(name) || strcmp(name, "bookmark") == 0;
}

void append_command(Buffer *out, const Arguments *arguments, const Command *command,
                    const StringVec *files)
{
    buffer_format(out, "stackview %s", command->name);
    VEC_EACH (file, files) {
        buffer_add(out, **file == '-' && (*file)[1] ? " ./" : " ");
        append_word(out, *file);
    }
    VEC_EACH (option, &arguments->options)
        if (shapes_the_output(command, option->name)) {
            buffer_format(out, " --%s=", option->name);
            append_word(out, option->value);
        }
}

Error *min_percent_from_arguments(const Arguments *arguments, double *percent)
{
    *percent = 0.5;
    return option_percent(arguments, "min-percent", 100, percent);
}
