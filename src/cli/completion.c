/* Completion scripts. In each, words that name no command complete as the default command's. */
#include "cli/commands.h"
#include "cli/help.h"
#include "cli/parse.h"

#include <string.h>

typedef enum {
    VALUE_NONE,
    VALUE_FREE,
    VALUE_CHOICE,
    VALUE_FILE,
    VALUE_DIRECTORY,
} ValueKind;

static ValueKind value_kind(const Option *option)
{
    const char *value = option->value;
    if (!value)
        return VALUE_NONE;
    if (option_has_choices(option))
        return VALUE_CHOICE;
    if (strcmp(value, "DIR") == 0)
        return VALUE_DIRECTORY;
    bool is_file = !strcmp(value, "FILE") || !strcmp(value, "DB") || !strcmp(value, "OUT");
    return is_file ? VALUE_FILE : VALUE_FREE;
}

static void print_choices(FILE *out, const Option *option)
{
    for (const char *at = option->value; *at; at++)
        fputc(*at == '|' ? ' ' : *at, out);
}

/* For use between single quotes, with a backslash before each of `special`. */
static void print_quoted(FILE *out, const char *text, const char *special)
{
    for (; *text; text++) {
        if (*text == '\'')
            fputs("'\\''", out);
        else
            fprintf(out, "%s%c", strchr(special, *text) ? "\\" : "", *text);
    }
}

static void print_command_names(FILE *out, const Command *const *commands)
{
    for (const Command *const *command = commands; *command; command++)
        fprintf(out, "%s%s", command == commands ? "" : " ", (*command)->name);
}

/* bash */

static void print_bash_values(FILE *out, const Option *option)
{
    static const char *const actions[] = {
        [VALUE_FREE] = "return", [VALUE_FILE] = "paths=-f", [VALUE_DIRECTORY] = "paths=-d"};
    fprintf(out, "        --%s", option->name);
    if (option->letter)
        fprintf(out, " | -%c", option->letter);
    if (value_kind(option) == VALUE_CHOICE) {
        fputs(") words='", out);
        print_choices(out, option);
        fputs("' ;;\n", out);
    } else {
        fprintf(out, ") %s ;;\n", actions[value_kind(option)]);
    }
}

static void print_bash_command(FILE *out, const Command *command, const char *pattern)
{
    AUTO_VEC OptionVec options = command_options(command);
    fprintf(out, "    %s)\n        options='", pattern);
    VEC_EACH (option, &options)
        fprintf(out, "%s--%s", option == options.items ? "" : " ", option->name);
    fputs("'\n        case $previous in\n", out);
    VEC_EACH (option, &options)
        if (option->value)
            print_bash_values(out, option);
    fputs("        esac\n        ;;\n", out);
}

void print_bash_completion(FILE *out)
{
    fputs("# shellcheck shell=bash\n"
          "# Printed by `stackview manual --format bash`.\n"
          "_stackview() {\n"
          "    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}\n"
          "    local options='' words='' paths=''\n"
          "    COMPREPLY=()\n"
          "    if [[ $current == = ]]; then\n"
          "        current=\n"
          "    elif [[ $previous == = ]]; then\n"
          "        previous=${COMP_WORDS[COMP_CWORD - 2]}\n"
          "    fi\n"
          "    case ${COMP_WORDS[1]} in\n",
          out);
    for (const Command *const *command = all_commands + 1; *command; command++)
        print_bash_command(out, *command, (*command)->name);
    print_bash_command(out, &browse_command, "*");
    fputs("    esac\n"
          "    if [[ -z $words$paths ]]; then\n"
          "        if [[ $current == -* ]]; then words=$options; else paths=-f; fi\n"
          "        ((COMP_CWORD > 1)) || words+=' ",
          out);
    print_command_names(out, all_commands);
    fputs("'\n"
          "        [[ $COMP_CWORD$current != 1-* ]] || words+=' --version'\n"
          "        [[ $previous != -- ]] || paths=-cf\n"
          "    fi\n"
          "    [[ -z $paths ]] || compopt -o filenames 2>/dev/null\n"
          "    mapfile -t COMPREPLY < <(compgen ${paths:+\"$paths\"} -W \"$words\" -- "
          "\"$current\")\n"
          "}\n"
          "complete -F _stackview stackview\n",
          out);
}

/* zsh */

static void print_zsh_option(FILE *out, const Option *option, const char *spelling)
{
    static const char *const actions[] = {
        [VALUE_FREE] = " ", [VALUE_FILE] = "_files", [VALUE_DIRECTORY] = "_files -/"};
    fprintf(out, "            '*%s[", spelling);
    print_quoted(out, option->help, "[]:\\");
    fputc(']', out);
    if (value_kind(option) == VALUE_CHOICE) {
        fprintf(out, ":%s:(", option->name);
        print_choices(out, option);
        fputc(')', out);
    } else if (option->value) {
        fprintf(out, ":%s:%s", option->name, actions[value_kind(option)]);
    }
    fputs("' \\\n", out);
}

static void print_zsh_command(FILE *out, const Command *command)
{
    AUTO_VEC OptionVec options = command_options(command);
    fprintf(out, "    %s)\n        _arguments -s -S \\\n", command->name);
    VEC_EACH (option, &options) {
        AUTO_BUFFER Buffer spelling = {0};
        buffer_format(&spelling, "--%s%s", option->name, option->value ? "=" : "");
        print_zsh_option(out, option, spelling.data);
        if (option->letter)
            print_zsh_option(out, option,
                             (char[]){'-', option->letter, option->value ? '+' : '\0', '\0'});
    }
    fprintf(out, "            '%s'\n        ;;\n",
            command->operands_are_command ? "(-)*::command:_normal" : "*:file:_files");
}

void print_zsh_completion(FILE *out)
{
    fputs("#compdef stackview\n"
          "# Printed by `stackview manual --format zsh`.\n"
          "_stackview() {\n"
          "    local -a subcommands=(\n",
          out);
    for (const Command *const *command = all_commands; *command; command++) {
        fprintf(out, "        '%s:", (*command)->name);
        print_quoted(out, (*command)->summary, "");
        fputs("'\n", out);
    }
    fprintf(out,
            "    )\n"
            "    local -a names=(${subcommands%%%%:*})\n"
            "    local subcommand=%s\n"
            "    if ((CURRENT == 2)); then\n"
            "        _describe command subcommands\n"
            "        [[ $PREFIX != -* ]] || compadd -- --version\n"
            "    elif ((${names[(Ie)${words[2]}]})); then\n"
            "        subcommand=$words[2]\n"
            "        shift words\n"
            "        ((CURRENT--))\n"
            "    fi\n"
            "    case $subcommand in\n",
            browse_command.name);
    for (const Command *const *command = all_commands; *command; command++)
        print_zsh_command(out, *command);
    fputs("    esac\n"
          "}\n"
          "if [[ $funcstack[1] == _stackview ]]; then\n"
          "    _stackview \"$@\"\n"
          "else\n"
          "    compdef _stackview stackview\n"
          "fi\n",
          out);
}

/* fish */

static void print_fish_option(FILE *out, const char *condition, const Option *option)
{
    static const char *const actions[] = {[VALUE_NONE] = "",
                                          [VALUE_FREE] = " -x",
                                          [VALUE_CHOICE] = " -x -a '",
                                          [VALUE_FILE] = " -r -F",
                                          [VALUE_DIRECTORY] =
                                              " -x -a '(__fish_complete_directories)'"};
    fprintf(out, "complete -c stackview -n '%s' -l %s", condition, option->name);
    if (option->letter)
        fprintf(out, " -s %c", option->letter);
    fputs(actions[value_kind(option)], out);
    if (value_kind(option) == VALUE_CHOICE) {
        print_choices(out, option);
        fputc('\'', out);
    }
    fputs(" -d '", out);
    print_quoted(out, option->help, "\\");
    fputs("'\n", out);
}

void print_fish_completion(FILE *out)
{
    fputs("# Printed by `stackview manual --format fish`.\n"
          "function __stackview_in\n"
          "    set -l word (commandline -opc)[2]\n"
          "    contains -- \"$word\" ",
          out);
    print_command_names(out, all_commands);
    fprintf(out,
            "\n    or set word %s\n"
            "    test $word = $argv[1]\n"
            "end\n"
            "function __stackview_at_start\n"
            "    test (count (commandline -opc)) = 1\n"
            "end\n"
            "complete -c stackview -n __stackview_at_start -l version -d 'show the version'\n",
            browse_command.name);
    for (const Command *const *command = all_commands; *command; command++) {
        fprintf(out, "\ncomplete -c stackview -n __stackview_at_start -a %s -d '",
                (*command)->name);
        print_quoted(out, (*command)->summary, "\\");
        fputs("'\n", out);
        AUTO_BUFFER Buffer condition = {0};
        buffer_format(&condition, "__stackview_in %s", (*command)->name);
        AUTO_VEC OptionVec options = command_options(*command);
        VEC_EACH (option, &options)
            print_fish_option(out, condition.data, option);
    }
}
