#include "cli/commands.h"
#include "cli/help.h"
#include "cli/parse.h"

#include <ctype.h>

static const char closing_sections[] =
    ".SH EXIT STATUS\n"
    ".TP\n0\nSuccess.\n"
    ".TP\n1\nFailure.\n"
    ".TP\n2\nThe command line is wrong.\n"
    ".TP\n3\nA difference passed \\fB\\-\\-fail\\-above\\fR.\n"
    ".SH ENVIRONMENT\n"
    ".TP\n.B DEBUGINFOD_URLS\nServers to ask for missing debug information.\n"
    ".TP\n.B NO_COLOR\nTurns colour off.\n"
    ".TP\n.BR XDG_CACHE_HOME \", \" XDG_CONFIG_HOME\nWhere the cache and the settings are kept.\n"
    ".TP\n.B USER\nThe author of notes and bookmarks.\n"
    ".TP\n.BR SUDO_USER \", \" SUDO_UID \", \" SUDO_GID\n"
    "Under sudo, the author of notes and the owner of the files written.\n"
    ".SH EXAMPLES\n"
    ".nf\n"
    "stackview record \\-\\- ./server \\-\\-port 8080\n"
    "stackview report perf.data \\-\\-view flat\n"
    "stackview share perf.db \\-o public.db \\-\\-redact\n"
    ".fi\n"
    ".SH SEE ALSO\n"
    ".BR perf\\-record (1),\n"
    ".BR sqlite3 (1)\n";

static void print_escaped(FILE *out, const char *text)
{
    for (; *text; text++) {
        const char *escape = *text == '-'    ? "\\-"
                             : *text == '\\' ? "\\e"
                             : *text == '\'' ? "\\(aq"
                             : *text == '|'  ? "|\\:" /* a long list of choices may break */
                             : *text == '\n' ? "\n.PP\n\\&"
                                             : NULL;
        if (escape)
            fputs(escape, out);
        else
            fputc(*text, out);
    }
}

static void print_sentence(FILE *out, const char *phrase)
{
    fputs("\\&", out);
    if (islower((uint8_t)*phrase))
        fputc(toupper((uint8_t)*phrase++), out);
    print_escaped(out, phrase);
    fputs(".\n", out);
}

static void print_entries(FILE *out, OptionVec options)
{
    VEC_EACH (option, &options) {
        fputs(".TP\n", out);
        if (option->letter)
            fprintf(out, "\\fB\\-%c\\fR, ", option->letter);
        fputs("\\fB\\-\\-", out);
        print_escaped(out, option->name);
        if (option->value) {
            fputs("\\fR \\fI", out);
            print_escaped(out, option->value);
        }
        fputs("\\fR\n", out);
        print_sentence(out, option->help);
    }
    vec_free(&options);
}

typedef VEC(const OptionGroup *) GroupVec;

static void add_once(GroupVec *groups, const OptionGroup *group)
{
    VEC_EACH (known, groups)
        if (*known == group)
            return;
    vec_push(groups, group);
}

static void print_command(FILE *out, const Command *command, GroupVec *groups)
{
    AUTO_BUFFER Buffer usage = {0};
    append_usage(&usage, command);
    fputs(".SS \"", out);
    print_escaped(out, usage.data);
    fputs("\"\n", out);
    print_sentence(out, command->summary);
    if (command->description) {
        fputs("\\&", out);
        print_escaped(out, command->description);
        fputc('\n', out);
    }
    for (size_t at = 0; at < COUNT_OF(command->shared) && command->shared[at]; at++) {
        fprintf(out, "%s\\fI%s\\fR", at ? ", " : ".PP\nAlso takes: ", command->shared[at]->title);
        add_once(groups, command->shared[at]);
    }
    fputs(command->shared[0] ? ".\n" : "", out);
    print_entries(out, group_options(&(OptionGroup){.options = command->options}));
}

void print_man_page(FILE *out)
{
    fprintf(out,
            ".TH STACKVIEW 1 \"\" \"stackview\" \"User Commands\"\n.nh\n.ad l\n"
            ".SH NAME\nstackview \\- %s\n"
            ".SH SYNOPSIS\n"
            ".B stackview\n.RI [ OPTION \"]... [\" FILE ]\n.br\n"
            ".B stackview\n.IR COMMAND \" [\" OPTION \"]... [\" ARGUMENT ]...\n"
            ".SH DESCRIPTION\n"
            "stackview records a program, or imports a recording made by\n.BR perf (1),\n"
            "into one SQLite file, which can be browsed, reported on and shared without the "
            "recorded binaries.\n.PP\n%s\n"
            ".SH OPTIONS\n%s\n",
            program_summary, program_default, repeating_options);
    print_entries(out, group_options(&program_options));
    fputs(".SH COMMANDS\n", out);
    AUTO_VEC GroupVec groups = {0};
    for (const Command *const *command = all_commands; *command; command++)
        print_command(out, *command, &groups);
    fputs(".SH SHARED OPTIONS\n", out);
    VEC_EACH (group, &groups) {
        fprintf(out, ".SS \"%s\"\n", (*group)->title);
        print_entries(out, group_options(*group));
    }
    fputs(closing_sections, out);
}
