#include "record/runtime_hint.h"

#include "base/memory.h"
#include "base/os/file.h"
#include "base/text.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

static const struct {
    const char *program;  /* a version may follow it */
    const char *signs[3]; /* on the command line or in the environment, if all is well */
    const char *hint;
} runtimes[] = {
    {"node",
     {"--perf-basic-prof", "--perf-prof"},
     "JavaScript functions get names only if Node.js is started with --perf-basic-prof"},
    {"java",
     {"+DumpPerfMapAtExit"},
     "Java methods get names only if the JVM is started with -XX:+PreserveFramePointer "
     "-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit; for one that goes on running, "
     "run `jcmd PID Compiler.perfmap` before the recording ends"},
    {"python",
     {"-X perf", "-Xperf", "PYTHONPERFSUPPORT=1"},
     "Python functions get names only if Python is 3.12 or newer and is started with -X perf"},
};

static bool is_program(const char *path, const char *program)
{
    const char *name = path_base_name(path);
    if (!text_starts_with(name, program))
        return false;
    name += strlen(program);
    return !name[strspn(name, "0123456789.")] || strcmp(name, "js") == 0;
}

/* Sets the bit of the runtime that the program is, unless its settings show a sign. */
static void check(const char *program, const char *line, const Buffer *environment, unsigned *found)
{
    for (size_t at = 0; at < COUNT_OF(runtimes); at++) {
        bool lacks_flag = is_program(program, runtimes[at].program);
        for (size_t index = 0; index < COUNT_OF(runtimes->signs); index++) {
            const char *sign = runtimes[at].signs[index];
            if (sign && (strstr(line, sign) ||
                         memmem(buffer_text(environment), environment->length, sign, strlen(sign))))
                lacks_flag = false;
        }
        *found |= (unsigned)lacks_flag << at;
    }
}

void runtime_hints(const Target *target, Buffer *out)
{
    AUTO_BUFFER Buffer line = {0}, environment = {0};
    AUTO_VEC U32Vec pids = {0};
    unsigned found = 0;
    if (target->command) {
        target_describe(target, &line);
        read_pseudo_file(&environment, "/proc/self/environ");
        check(target->command->items[0], buffer_text(&line), &environment, &found);
    } else if (!target->is_machine) {
        target_processes(target, &pids);
    }
    VEC_EACH (pid, &pids) {
        AUTO_FREE char *link = string_format("/proc/%" PRIu32 "/exe", *pid);
        char program[4096] = "";
        if (readlink(link, program, sizeof program - 1) < 0)
            continue;
        procfs_command_line(*pid, &line);
        read_pseudo_file(&environment, "/proc/%" PRIu32 "/environ", *pid);
        check(program, buffer_text(&line), &environment, &found);
    }
    for (size_t at = 0; at < COUNT_OF(runtimes); at++)
        if (found >> at & 1)
            buffer_format(out, "%s\n", runtimes[at].hint);
}
