#include "record/procfs.h"

#include "base/os/file.h"

#include <ctype.h>
#include <dirent.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

long procfs_kernel_setting(const char *name, long otherwise)
{
    AUTO_BUFFER Buffer text = {0};
    bool exists = read_pseudo_file(&text, "/proc/sys/kernel/%s", name);
    return exists ? strtol(buffer_text(&text), NULL, 10) : otherwise;
}

void procfs_parse_list(const char *text, U32Vec *numbers)
{
    for (char *end; isdigit((unsigned char)*text); text = end + (*end != '\0')) {
        uint32_t first = (uint32_t)strtoul(text, &end, 10);
        uint32_t last = *end == '-' ? (uint32_t)strtoul(end + 1, &end, 10) : first;
        for (uint32_t number = first; number <= last; number++)
            vec_push(numbers, number);
    }
}

static void list_numbers(const char *path, U32Vec *numbers)
{
    DIR *directory = opendir(path);
    if (!directory)
        return;
    for (const struct dirent *entry; (entry = readdir(directory));)
        procfs_parse_list(entry->d_name, numbers);
    closedir(directory);
}

void procfs_processes(U32Vec *numbers)
{
    list_numbers("/proc", numbers);
}

void procfs_threads(uint32_t pid, U32Vec *numbers)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%" PRIu32 "/task", pid);
    list_numbers(path, numbers);
}

bool procfs_stat(uint32_t pid, ProcessStat *stat)
{
    AUTO_BUFFER Buffer text = {0};
    if (!read_pseudo_file(&text, "/proc/%" PRIu32 "/stat", pid))
        return false;
    /* The name may hold anything, brackets too. */
    const char *open = strchr(buffer_text(&text), '('), *close = strrchr(buffer_text(&text), ')');
    uint64_t ticks[4];
    if (!open || !close ||
        sscanf(close + 1,
               " %c %" SCNu32 " %*s %*s %*s %*s %*s %*s %*s %*s %*s %" SCNu64 " %" SCNu64
               " %" SCNu64 " %" SCNu64,
               &stat->state, &stat->parent, ticks, ticks + 1, ticks + 2, ticks + 3) != 6)
        return false;
    snprintf(stat->name, sizeof stat->name, "%.*s", (int)(close - open - 1), open + 1);
    stat->time = (CpuTime){ticks[0] + ticks[2], ticks[1] + ticks[3]};
    return true;
}

void procfs_command_line(uint32_t pid, Buffer *text)
{
    read_pseudo_file(text, "/proc/%" PRIu32 "/cmdline", pid);
    for (size_t at = 0; at < text->length; at++)
        if (!text->data[at])
            text->data[at] = ' ';
    while (text->length && text->data[text->length - 1] == ' ')
        buffer_truncate(text, text->length - 1);
}
