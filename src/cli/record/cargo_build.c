#include "cli/record/cargo_build.h"

#include "analysis/select/shape_text.h"
#include "base/cursor.h"
#include "base/memory.h"
#include "base/os/file.h"
#include "base/text.h"
#include "cli/record/child.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

/* In place of each program, cargo runs this. It notes the environment, which has the directory too,
 * and the number of words and the words, each ended by a NUL. */
static const char runner[] = "target.'cfg(all())'.runner=['sh','-c','''"
                             "{ export -p; printf '\\0%%s' $# \"$@\"; printf '\\0'; } >>%s"
                             "''','sh']";

/* The value of one of cargo's own options, "" for a flag, or NULL. */
static const char *find_option(const StringVec *words, const char *name)
{
    for (size_t at = 0; at < words->count && strcmp(words->items[at], "--") != 0; at++) {
        const char *word = words->items[at];
        if (strcmp(word, name) == 0)
            return at + 1 < words->count ? words->items[at + 1] : "";
        if (text_starts_with(word, name) && word[strlen(name)] == '=')
            return word + strlen(name) + 1;
    }
    return NULL;
}

static void add_setting(StringVec *words, Arena *storage, char *setting)
{
    vec_push(words, "--config");
    vec_push(words, arena_string(storage, setting));
    free(setting);
}

static Error *add_own_options(const StringVec *given, const char *subcommand, const char *list,
                              Arena *storage, StringVec *words)
{
    static const char *const choices[] = {"--lib",     "--bin",        "--bins",     "--test",
                                          "--tests",   "--example",    "--examples", "--bench",
                                          "--benches", "--all-targets"};
    const char *profiles[] = {"dev", "release", "test", "bench", find_option(given, "--profile")};
    for (size_t at = 0; at < COUNT_OF(profiles) && profiles[at]; at++) {
        add_setting(words, storage, string_format("profile.%s.debug=true", profiles[at]));
        add_setting(words, storage, string_format("profile.%s.strip=false", profiles[at]));
    }
    add_setting(words, storage, string_format(runner, list));
    /* Documentation tests are compiled as they run, and deleted at once. */
    if (find_option(given, "--doc"))
        return error_usage("documentation tests cannot be recorded apart from the compiler");
    bool runs_doctests = strcmp(subcommand, "test") == 0 || strcmp(subcommand, "t") == 0;
    for (size_t at = 0; at < COUNT_OF(choices); at++)
        runs_doctests &= !find_option(given, choices[at]);
    if (runs_doctests)
        vec_push(words, "--tests");
    return NULL;
}

static Error *run_cargo(const StringVec *given, const char *list)
{
    SCOPED(arena_free) Arena storage = {0};
    AUTO_VEC StringVec words = {0};
    bool has_subcommand = false;
    VEC_EACH (word, given) {
        vec_push(&words, *word);
        if (!has_subcommand && word > given->items && !strchr("+-", **word)) {
            has_subcommand = true;
            TRY(add_own_options(given, *word, list, &storage, &words));
        }
    }
    ChildEnd end;
    TRY(child_run(&words, 0, &end));
    if (end.interrupted)
        return error_cancelled();
    return end.status ? error_new("cargo failed, so nothing was recorded") : NULL;
}

/* The last program takes the shell's place, and the shell passes SIGTERM on to the others. */
static void write_script(Cursor list, Buffer *script)
{
    buffer_add(script, "trap 'kill $!; exit' TERM\n");
    while (list.left) {
        AUTO_BUFFER Buffer run = {0};
        buffer_format(&run, "%s\ncd \"$PWD\" && exec", cursor_string(&list));
        for (long words = strtol(cursor_string(&list), NULL, 10); words > 0 && list.left; words--) {
            buffer_add_char(&run, ' ');
            shell_quote(&run, cursor_string(&list));
        }
        buffer_format(script, list.left ? "(%s) & wait $! || exit\n" : "%s\n", buffer_text(&run));
    }
}

Error *cargo_build(CargoBuild *build, const StringVec *words)
{
    build->descriptor = memfd_create("cargo", MFD_CLOEXEC);
    if (build->descriptor < 0)
        return error_system(errno, "cannot make a file in memory");
    build->path = string_format("/proc/%d/fd/%d", (int)getpid(), build->descriptor);
    TRY(run_cargo(words, build->path));
    AUTO_BUFFER Buffer list = {0}, script = {0};
    if (!read_pseudo_file(&list, "%s", build->path) || !list.length)
        return error_new("cargo gave us no program to record: use run, test or bench, and no "
                         "runner of your own in cargo's configuration");
    write_script(cursor_over(list.data, list.length, false), &script);
    if (ftruncate(build->descriptor, 0) != 0 ||
        write(build->descriptor, script.data, script.length) != (ssize_t)script.length)
        return error_system(errno, "cannot write a file in memory");
    vec_push(&build->command, "/bin/sh");
    vec_push(&build->command, build->path);
    return NULL;
}

void cargo_build_free(CargoBuild *build)
{
    if (build->path)
        close(build->descriptor);
    free(build->path);
    vec_free(&build->command);
}
