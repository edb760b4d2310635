#include "cli/help.h"

#include "cli/commands.h"
#include "cli/parse.h"

#include <string.h>

enum {
    LINE_WIDTH = 80,
    HELP_COLUMN = 28,
};

const char program_summary[] = "record profiles, and explore them in the terminal";
const char program_default[] = "Without a command, stackview browses FILE: a database or a "
                               "recording, by default the newer of perf.db and perf.data.";
const char repeating_options[] = "The values of an option that is marked repeatable add up. If any "
                                 "other is given twice, the last one wins.";

const OptionGroup program_options = {
    .title = "Options",
    .options = (const Option[]){{"help", NULL, "show the commands, or a command's options", 'h'},
                                {"version", NULL, "show the version", 0},
                                {0}},
};

/* The cursor is at column `indent` already. A newline in the text starts a paragraph. */
static void print_wrapped(FILE *out, const char *text, int indent)
{
    for (int column = indent; *text;) {
        int length = (int)strcspn(text, " \n");
        if (column > indent && column + 1 + length >= LINE_WIDTH)
            column = fprintf(out, "\n%*s", indent, "") - 1;
        column += fprintf(out, "%s%.*s", column > indent ? " " : "", length, text);
        text += length;
        if (*text == '\n')
            column = fprintf(out, "\n\n%*s", indent, "") - 2;
        text += strspn(text, " \n");
    }
    fputc('\n', out);
}

static void print_options(FILE *out, const char *title, OptionVec options)
{
    fprintf(out, "\n%s:\n", title);
    VEC_EACH (option, &options) {
        int column =
            option->letter ? fprintf(out, "  -%c, ", option->letter) : fprintf(out, "%6s", "");
        column += fprintf(out, "--%s", option->name);
        if (option->value)
            column += fprintf(out, " ");
        /* A long list of choices breaks after a bar. */
        for (const char *at = option->value; at && *at;) {
            int length = (int)strcspn(at, "|");
            length += at[length] == '|';
            if (column + length > LINE_WIDTH)
                column = fprintf(out, "\n%10s", "") - 1;
            column += fprintf(out, "%.*s", length, at);
            at += length;
        }
        if (column + 2 > HELP_COLUMN)
            column = fprintf(out, "\n") - 1;
        fprintf(out, "%*s", HELP_COLUMN - column, "");
        print_wrapped(out, option->help, HELP_COLUMN);
    }
    vec_free(&options);
}

void append_usage(Buffer *out, const Command *command)
{
    buffer_format(out, "stackview %s [OPTION]...%s%s", command->name, *command->operands ? " " : "",
                  command->operands);
}

void print_command_help(FILE *out, const Command *command)
{
    AUTO_BUFFER Buffer usage = {0};
    append_usage(&usage, command);
    fprintf(out, "Usage: %s\n%c%s.\n", usage.data, command->summary[0] - 'a' + 'A',
            command->summary + 1);
    if (command->description) {
        fputc('\n', out);
        print_wrapped(out, command->description, 0);
    }
    print_options(out, "Options", command_own_options(command));
    for (size_t at = 0; at < COUNT_OF(command->shared) && command->shared[at]; at++)
        print_options(out, command->shared[at]->title, group_options(command->shared[at]));
    fputc('\n', out);
    print_wrapped(out, repeating_options, 0);
}

void print_program_help(FILE *out)
{
    fprintf(out,
            "Usage: stackview [OPTION]... [FILE]\n"
            "       stackview COMMAND [OPTION]... [ARGUMENT]...\n"
            "%c%s.\n\n",
            program_summary[0] - 'a' + 'A', program_summary + 1);
    print_wrapped(out, program_default, 0);
    fputs("\nCommands:\n", out);
    for (const Command *const *command = all_commands; *command; command++)
        fprintf(out, "  %-11s%s\n", (*command)->name, (*command)->summary);
    print_options(out, program_options.title, group_options(&program_options));
    fputs("\nStart with 'stackview record -- PROGRAM'. 'stackview COMMAND --help' lists a\n"
          "command's options.\n",
          out);
}
