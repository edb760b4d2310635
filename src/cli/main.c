#include "cli/commands.h"
#include "cli/help.h"
#include "cli/parse.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

static const Command *find_command(const char *name)
{
    for (const Command *const *command = all_commands; *command; command++)
        if (strcmp((*command)->name, name) == 0)
            return *command;
    return NULL;
}

/* A word that names no file and is close to a command's name is taken for a slip. */
static Error *check_for_misspelt_command(const char *word)
{
    if (strpbrk(word, "./") || word[0] == '-' || access(word, F_OK) == 0)
        return NULL;
    AUTO_VEC StringVec names = {0};
    for (const Command *const *command = all_commands; *command; command++)
        vec_push(&names, (*command)->name);
    const char *meant = closest_word(word, &names);
    if (meant)
        return error_usage("'%s' is no command or file; did you mean '%s'?", word, meant);
    return NULL;
}

static Error *run_help(const char *topic)
{
    const Command *command = topic ? find_command(topic) : NULL;
    if (topic && !command)
        return error_usage("'%s' is no command", topic);
    if (command)
        print_command_help(stdout, command);
    else
        print_program_help(stdout);
    return NULL;
}

static Error *run_command(const Command *command, int count, char **words, int *status)
{
    SCOPED(arguments_free) Arguments arguments = {0};
    TRY(arguments_parse(command, count, words, &arguments));
    if (option_given(&arguments, "help"))
        return run_help(command->name);
    return command->run(&arguments, status);
}

static Error *run_without_command(int count, char **words, int *status)
{
    const char *first = count ? words[0] : "";
    if (strcmp(first, "--version") == 0) {
        puts("stackview " PACKAGE_VERSION);
        return NULL;
    }
    if (strcmp(first, "--help") == 0 || strcmp(first, "-h") == 0 || strcmp(first, "help") == 0)
        return run_help(words[1]);
    TRY(check_for_misspelt_command(first));
    return run_command(&browse_command, count, words, status);
}

/* Keeps a closed standard stream's number from going to a file that we write. */
static void occupy_standard_descriptors(void)
{
    for (int descriptor = 0; descriptor <= STDERR_FILENO; descriptor++)
        if (fcntl(descriptor, F_GETFD) < 0 && open("/dev/null", O_RDONLY) < 0)
            exit(STATUS_FAILURE);
}

static Error *flush_results(void)
{
    errno = 0;
    if (fflush(stdout) == 0 && !ferror(stdout))
        return NULL;
    return error_system(errno ? errno : EIO, "cannot write to standard output");
}

static void do_nothing(int number)
{
    (void)number;
}

int main(int argc, char **argv)
{
    occupy_standard_descriptors();
    /* A reader that has seen enough, such as head, ends us quietly. */
    signal(SIGPIPE, SIG_DFL);
    /* A limit on file size becomes a failed write. Children do not inherit a handler. */
    sigaction(SIGXFSZ, &(struct sigaction){.sa_handler = do_nothing}, NULL);

    int status = STATUS_SUCCESS;
    const Command *command = argc > 1 ? find_command(argv[1]) : NULL;
    Error *error = command ? run_command(command, argc - 2, argv + 2, &status)
                           : run_without_command(MAX(argc - 1, 0), argv + 1, &status);
    if (!error)
        error = flush_results();
    if (!error)
        return status;

    print_notice("%s", error->message);
    status = error->kind == ERROR_USAGE ? STATUS_USAGE : STATUS_FAILURE;
    if (status == STATUS_USAGE)
        fprintf(stderr, "Try 'stackview %s%s--help'.\n", command ? command->name : "",
                command ? " " : "");
    error_free(error);
    return status;
}
