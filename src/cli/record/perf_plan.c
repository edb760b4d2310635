#include "cli/record/perf_plan.h"

#include "base/memory.h"
#include "base/text.h"
#include "cli/record/child.h"
#include "record/refusal.h"

#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* Each level drops what an older perf, an older kernel or a tighter limit may refuse. */
typedef enum {
    LEVEL_FULL,
    LEVEL_WITHOUT_BUILD_ID_MAPS,
    LEVEL_PLAIN,
    LEVEL_COUNT,
} Level;

enum {
    LARGEST_BUFFER_KB = 8 << 10, /* for one CPU */
    ALL_BUFFERS_KB = 256 << 10,
};

bool perf_words_have(const StringVec *words, char letter, const char *name)
{
    static const char flags[] = "abdginqsvBNPRTW"; /* letters that others can follow in one word */
    VEC_EACH (each, words) {
        const char *word = *each;
        if (text_starts_with(word, "--")) {
            if (text_starts_with(word + 2, name) && strchr("=", word[2 + strlen(name)]))
                return true;
        } else if (word[0] == '-' && memchr(word + 1, letter, strspn(word + 1, flags) + 1)) {
            return true;
        }
    }
    return false;
}

/* perf's own buffers hold only a few large stack dumps, and lose samples on a busy machine. */
static uint64_t buffer_kb(void)
{
    uint64_t cpus = (uint64_t)MAX(sysconf(_SC_NPROCESSORS_ONLN), 1);
    uint64_t allowed = ALL_BUFFERS_KB / cpus;
    struct rlimit limit;
    if (geteuid() != 0 && getrlimit(RLIMIT_MEMLOCK, &limit) == 0) {
        uint64_t granted = (uint64_t)procfs_kernel_setting("perf_event_mlock_kb", 516);
        allowed = MIN(allowed, granted + limit.rlim_cur / 1024 / cpus - 4);
    }
    uint64_t size = LARGEST_BUFFER_KB;
    while (size > 512 && size > allowed)
        size /= 2;
    return size;
}

PRINTF_LIKE(3, 4)
static void add_word(StringVec *words, Arena *storage, const char *format, ...)
{
    AUTO_BUFFER Buffer word = {0};
    BUFFER_FORMAT_REST(&word, format);
    vec_push(words, arena_string(storage, buffer_text(&word)));
}

static void add_options(const PerfWishes *wishes, Level level, Arena *storage, StringVec *words)
{
    const StringVec *extra = &wishes->extra;
    vec_push(words, "perf");
    vec_push(words, "record");
    if (!perf_words_have(extra, 'e', "event"))
        add_word(words, storage, "--event=%s", wishes->event);
    if (!perf_words_have(extra, 'F', "freq") && !perf_words_have(extra, 'c', "count"))
        add_word(words, storage, "--freq=%u", wishes->sampling.frequency);
    if (!perf_words_have(extra, 'g', "call-graph"))
        add_word(words, storage, "--call-graph=dwarf,%u", wishes->sampling.stack_size);
    if (level == LEVEL_PLAIN)
        return;
    vec_push(words, "--compression-level=1");
    vec_push(words, "--no-bpf-event");
    add_word(words, storage, "--mmap-pages=%juK", (uintmax_t)buffer_kb());
    /* When it compresses, perf collects no build IDs at the end. */
    if (level == LEVEL_FULL)
        vec_push(words, "--buildid-mmap");
}

/* Records `true` with the words so far, and with `event` if it is not NULL. */
static bool rehearse(const StringVec *words, const char *event, Buffer *complaint)
{
    AUTO_VEC StringVec trial = {0};
    VEC_EACH (word, words)
        vec_push(&trial, *word);
    const char *const tail[] = {event, "--no-buildid", "--output=/dev/null", "--", "true"};
    for (size_t at = !event; at < COUNT_OF(tail); at++)
        vec_push(&trial, tail[at]);
    buffer_truncate(complaint, 0);
    return child_try(&trial, complaint);
}

static Error *explain_refusal(const Buffer *complaint)
{
    int cause = counters_try_clock();
    if (cause)
        return refusal_explain(permissions_now(), cause, NEED_OWN_PROGRAMS, "anything");
    int length = (int)MIN(complaint->length, 2000);
    while (length && complaint->data[length - 1] == '\n')
        length--;
    return error_new("perf cannot record here. It says:\n%.*s", length, buffer_text(complaint));
}

Error *perf_plan(const PerfWishes *wishes, Arena *storage, StringVec *words)
{
    if (!program_exists("perf"))
        return error_new("--perf-args and --keep need perf, which is not installed. Record without "
                         "them, or run one of\n"
                         "  sudo apt install linux-perf               (Debian)\n"
                         "  sudo apt install linux-tools-$(uname -r)  (Ubuntu)\n"
                         "  sudo dnf install perf                     (Fedora, RHEL)\n"
                         "  sudo pacman -S perf                       (Arch)");
    AUTO_BUFFER Buffer complaint = {0};
    for (Level level = LEVEL_FULL;; level++) {
        if (level == LEVEL_COUNT)
            return explain_refusal(&complaint);
        words->count = 0;
        add_options(wishes, level, storage, words);
        if (rehearse(words, NULL, &complaint))
            break;
        /* Newer kernels refuse a user the kernel's part of a call chain, even for an event in user
         * space, and an older perf does not know to stop asking for it. */
        vec_push(words, "--user-callchains");
        if (rehearse(words, NULL, &complaint))
            break;
    }
    if (wishes->sampling.has_off_cpu) {
        /* Without :k, perf would quietly narrow the event to user space, where it never fires. */
        if (!rehearse(words, "--event=context-switches:k", &complaint))
            return error_new("--off-cpu samples inside the kernel, which is not permitted here. "
                             "Run\n  sudo sysctl kernel.perf_event_paranoid=1\n"
                             "or run stackview under sudo");
        vec_push(words, "--event=context-switches/period=1,name=context-switches/");
        vec_push(words, "--switch-events");
    }
    VEC_EACH (word, &wishes->extra)
        vec_push(words, *word);
    return NULL;
}
