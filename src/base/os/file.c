#include "base/os/file.h"

#include "base/interner.h"
#include "base/memory.h"
#include "base/os/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    TAIL_SIZE = 4096
};

typedef struct FileWatch {
    struct FileWatch *next, **link; /* `link` points to this one */
    char *path;
    struct stat status;
    const uint8_t *tail;
    size_t tail_size;
    uint64_t tail_hash;
    unsigned lost_pages; /* before it was mapped */
    Error *complaint;    /* made early, because a signal handler may need it */
} FileWatch;

static const int FAULTS[] = {SIGBUS, SIGSEGV, SIGFPE, SIGABRT};

static pthread_mutex_t watches_lock = PTHREAD_MUTEX_INITIALIZER;
static FileWatch *watches;
static struct sigaction earlier_actions[NSIG];
static size_t page_size;
static atomic_uint lost_pages;

int file_open_regular(const char *path, uint64_t *size)
{
    /* Merely opening a device can have effects, so look first. */
    struct stat status;
    if (stat(path, &status) != 0)
        return -1;
    if (!S_ISREG(status.st_mode)) {
        errno = S_ISDIR(status.st_mode) ? EISDIR : EINVAL;
        return -1;
    }
    if (size)
        *size = (uint64_t)status.st_size;
    return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
}

/* The tail tells appending from overwriting with more, and serves when the path is gone. */
static bool has_changed(const FileWatch *watch)
{
    struct stat now, then = watch->status;
    if (stat(watch->path, &now) == 0 && now.st_dev == then.st_dev && now.st_ino == then.st_ino &&
        now.st_size <= then.st_size &&
        (now.st_size < then.st_size || nanoseconds_of(now.st_mtim) != nanoseconds_of(then.st_mtim)))
        return true;
    return hash_bytes(watch->tail, watch->tail_size) != watch->tail_hash;
}

static const char *first_complaint(void)
{
    const FileWatch *watch;
    bool saw_loss = false;
    for (watch = watches; watch; watch = watch->next) {
        if (has_changed(watch))
            return watch->complaint->message;
        saw_loss |= watch->lost_pages != lost_pages;
    }
    return saw_loss ? "a file changed or its disk failed while it was being read; try again once "
                      "nothing writes to the recording or its binaries"
                    : NULL;
}

static bool say(const char *text)
{
    return write(STDERR_FILENO, text, strlen(text)) >= 0;
}

/* libdw maps files too, so a lost page is replaced wherever it is. */
static void on_fault(int number, siginfo_t *info, void *context)
{
    (void)context;
    if (number == SIGBUS && info->si_code == BUS_ADRERR) {
        lost_pages++;
        char *page = (char *)info->si_addr - (uintptr_t)info->si_addr % page_size;
        if (mmap(page, page_size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) ==
            page)
            return;
    }
    const char *complaint = first_complaint();
    if (complaint && say("stackview: ") && say(complaint) && say("\n"))
        _exit(EXIT_FAILURE);
    sigaction(number, &earlier_actions[number], NULL);
    if (info->si_code <= 0) /* it was sent, so returning would not repeat it */
        raise(number);
}

/* A handler that someone else has set meanwhile stays. */
static void catch_faults(bool is_wanted)
{
    const struct sigaction ours = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    page_size = (size_t)sysconf(_SC_PAGESIZE);
    for (const int *number = FAULTS; number < FAULTS + COUNT_OF(FAULTS); number++) {
        struct sigaction present;
        sigaction(*number, NULL, &present);
        if (is_wanted && present.sa_sigaction != on_fault)
            sigaction(*number, &ours, &earlier_actions[*number]);
        else if (!is_wanted && present.sa_sigaction == on_fault)
            sigaction(*number, &earlier_actions[*number], NULL);
    }
}

static Error *map_and_watch(int descriptor, const char *path, const char *name, MappedFile *file)
{
    *file = (MappedFile){0};
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return error_system(errno, "cannot read %s", name);
    size_t size = (size_t)status.st_size;
    if (!size)
        return NULL;
    uint8_t tail[TAIL_SIZE] = {0};
    size_t tail_size = MIN(size, sizeof tail);
    if (pread(descriptor, tail, tail_size, (off_t)(size - tail_size)) < 0)
        return error_system(errno, "cannot read %s", name);
    const uint8_t *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (bytes == MAP_FAILED)
        return error_system(errno, "cannot map %s into memory", name);
    FileWatch *watch = NEW(FileWatch);
    *watch = (FileWatch){.path = string_copy(path),
                         .status = status,
                         .tail = bytes + size - tail_size,
                         .tail_size = tail_size,
                         .tail_hash = hash_bytes(tail, tail_size),
                         .lost_pages = lost_pages};
    watch->complaint = error_new(
        "%s changed or shrank while it was being read; try again once nothing writes to it", name);
    pthread_mutex_lock(&watches_lock);
    if (!watches)
        catch_faults(true);
    else
        watches->link = &watch->next;
    watch->next = watches;
    watch->link = &watches;
    watches = watch;
    pthread_mutex_unlock(&watches_lock);
    *file = (MappedFile){bytes, size, watch};
    return NULL;
}

Error *file_map(const char *path, MappedFile *file)
{
    *file = (MappedFile){0};
    int descriptor = file_open_regular(path, NULL);
    if (descriptor < 0)
        return error_system(errno, "cannot open %s", path);
    Error *error = map_and_watch(descriptor, path, path, file);
    close(descriptor);
    return error;
}

Error *file_map_descriptor(int descriptor, const char *name, MappedFile *file)
{
    AUTO_FREE char *path = string_format("/proc/self/fd/%d", descriptor);
    return map_and_watch(descriptor, path, name, file);
}

void file_unmap(MappedFile *file)
{
    if (!file->watch)
        return;
    pthread_mutex_lock(&watches_lock);
    *file->watch->link = file->watch->next;
    if (file->watch->next)
        file->watch->next->link = file->watch->link;
    if (!watches)
        catch_faults(false);
    pthread_mutex_unlock(&watches_lock);
    munmap((void *)file->bytes, file->size);
    error_free(file->watch->complaint);
    free(file->watch->path);
    free(file->watch);
    *file = (MappedFile){0};
}

bool file_has_changed(const MappedFile *file)
{
    return file->watch && has_changed(file->watch);
}

bool file_saw_loss(const MappedFile *file)
{
    return file->watch && file->watch->lost_pages != lost_pages;
}

Error *files_check(Error *error)
{
    pthread_mutex_lock(&watches_lock);
    const char *complaint = first_complaint();
    if (complaint) {
        error_free(error);
        error = error_new("%s", complaint);
    }
    pthread_mutex_unlock(&watches_lock);
    return error;
}

char *temporary_pattern(void)
{
    /* Not /tmp, which is often held in memory. */
    const char *directory = getenv("TMPDIR");
    return string_format("%s/stackview-XXXXXX", directory && *directory ? directory : "/var/tmp");
}

int temporary_file_open(void)
{
    AUTO_FREE char *path = temporary_pattern();
    int descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor >= 0)
        unlink(path);
    return descriptor;
}

Error *directory_create(const char *path)
{
    for (const char *end = path; *end;) {
        end = strchrnul(end + 1, '/');
        AUTO_FREE char *prefix = string_copy_n(path, (size_t)(end - path));
        if (mkdir(prefix, 0700) != 0 && errno != EEXIST)
            return error_system(errno, "cannot create %s", prefix);
    }
    return NULL;
}

static char *xdg_directory(const char *variable, const char *under_home)
{
    const char *base = getenv(variable);
    if (base && base[0] == '/')
        return string_format("%s/stackview", base);
    const char *home = getenv("HOME");
    return home && home[0] == '/' ? string_format("%s/%s/stackview", home, under_home) : NULL;
}

char *directory_for_cache(void)
{
    return xdg_directory("XDG_CACHE_HOME", ".cache");
}

char *directory_for_config(void)
{
    return xdg_directory("XDG_CONFIG_HOME", ".config");
}

bool file_write_all(int descriptor, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = write(descriptor, (const char *)bytes + done, size - done);
        if (written <= 0)
            return false;
        done += (size_t)written;
    }
    return true;
}

bool read_pseudo_file(Buffer *contents, const char *format, ...)
{
    AUTO_BUFFER Buffer path = {0};
    BUFFER_FORMAT_REST(&path, format);
    buffer_truncate(contents, 0);
    int descriptor = file_open_regular(buffer_text(&path), NULL);
    if (descriptor < 0)
        return false;
    char chunk[16384];
    ssize_t size;
    while ((size = read(descriptor, chunk, sizeof chunk)) > 0)
        buffer_append(contents, chunk, (size_t)size);
    close(descriptor);
    return size == 0;
}
