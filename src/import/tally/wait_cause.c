#include "import/tally/wait_cause.h"

#include <fnmatch.h>
#include <linux/futex.h>

enum {
    NEAREST_FRAMES = 8 /* of the user's; those further up say nothing of this wait */
};

typedef enum {
    PLAIN,
    WEAK,        /* a rule further up the stack knows better */
    OVERRIDING,  /* it knows better than those further down */
    FUTEX,       /* the user's frames tell what it is used for */
    WORD_PAIR,   /* threads wait for either half of an aligned 64-bit word */
    SECOND_WORD, /* the lock starts one word before its futex */
    SENDING,
    KILLING,
} Trait;

typedef struct CauseRule {
    const char *patterns; /* of symbols, mangled or not; spaces separate them */
    WaitCause cause;
    Trait trait;
} CauseRule;

static const CauseRule kernel_rules[] = {
    {"*exc_page_fault do_page_fault do_user_addr_fault do_mem_abort page_fault", WAIT_PAGE_FAULT,
     OVERRIDING},
    {"futex_* __futex_wait do_futex", WAIT_CONDITION, FUTEX},
    {"*nanosleep* *_sys_pause", WAIT_SLEEP, PLAIN},
    {"do_wait kernel_wait4 kernel_waitid wait_for_vfork_done kernel_clone", WAIT_CHILD, PLAIN},
    {"ep_poll do_epoll_* do_select core_sys_select do_sys_poll do_poll* io_cqring_wait*", WAIT_POLL,
     PLAIN},
    {"pipe_* anon_pipe_* fifo_* wait_for_partner n_tty_* tty_read tty_write", WAIT_PIPE, PLAIN},
    {"zap_other_threads zap_process", WAIT_OTHER, KILLING},
    {"*dev_queue_xmit", WAIT_NETWORK, SENDING},
    {"sk_* sock_* tcp_* udp_* inet_* inet6_* unix_* __skb_* __sys_accept* __sys_connect* "
     "__sys_recv* __sys_send*",
     WAIT_NETWORK, PLAIN},
    {"io_schedule* folio_wait_* wait_on_page_* jbd2_* blk_* submit_bio* balance_dirty_pages* "
     "*fsync* *fdatasync* *_sys_sync* ext4_* xfs_* xlog_* btrfs_* f2fs_* nfs_* fuse_* iomap_* "
     "filemap_* *_sys_io_getevents",
     WAIT_DISK, PLAIN},
    {"*_sys_flock fcntl_setlk* locks_lock_* *semtimedop*", WAIT_LOCK, PLAIN},
    {"__mutex_lock* rwsem_down_*", WAIT_LOCK, WEAK},
    {"eventfd_read do_msgrcv do_mq_timedreceive", WAIT_CONDITION, PLAIN},
    {"timerfd_read*", WAIT_SLEEP, PLAIN},
    {"", WAIT_NONE, PLAIN},
};

static const CauseRule user_rules[] = {
    {"*pthread_cond_*wait* cnd_*wait", WAIT_CONDITION, WORD_PAIR},
    {"*pthread_rwlock_*lock*", WAIT_LOCK, WORD_PAIR},
    {"*pthread_*join* thrd_join *6thread4join* *6Thread4join*", WAIT_CHILD, PLAIN},
    {"*RwLock*write_contended*", WAIT_LOCK, SECOND_WORD},
    {"*lll_lock_wait* *pthread_mutex_*lock* mtx_*lock *lock_contended* *read_contended* "
     "*RawMutex*lock_* *RawRwLock*lock_* *absl*Mutex*Lock* PGSemaphoreLock runtime.lock2",
     WAIT_LOCK, PLAIN},
    {"*Condvar*wait* *pthread_barrier_wait* *6thread4park* *6Parker*park* *12park_timeout*",
     WAIT_CONDITION, PLAIN},
    {"*sem_wait* *sem_timedwait* *sem_clockwait* *futex_wait*", WAIT_CONDITION, WEAK},
    {"*nanosleep* sleep usleep pause", WAIT_SLEEP, PLAIN},
    {"*epoll_wait *epoll_pwait* poll __poll ppoll select __select pselect", WAIT_POLL, PLAIN},
    {"wait4 __wait4 waitpid waitid", WAIT_CHILD, PLAIN},
    {"accept accept4 connect recv recvfrom recvmsg send sendto sendmsg", WAIT_NETWORK, PLAIN},
    {"fsync fdatasync sync msync", WAIT_DISK, PLAIN},
    {"", WAIT_NONE, PLAIN},
};

static bool is_in_kernel(const Site *site)
{
    return site->module->request.kind == MODULE_KERNEL;
}

static bool matches(const char *patterns, const char *name)
{
    char pattern[64];
    for (size_t length; *patterns; patterns += length + (patterns[length] == ' ')) {
        length = strcspn(patterns, " ");
        *(char *)mempcpy(pattern, patterns, MIN(length, sizeof pattern - 1)) = '\0';
        if (fnmatch(pattern, name, 0) == 0)
            return true;
    }
    return false;
}

static const CauseRule *rule_of(CauseFinder *finder, const Site *site)
{
    uint32_t number =
        map_get_or_put(&finder->numbers, (uintptr_t)site, (uint32_t)finder->rules.count + 1);
    if (number > finder->rules.count)
        vec_push(&finder->rules, NULL);
    const CauseRule **rule = &finder->rules.items[number - 1];
    if (*rule)
        return *rule;
    Binary *binary = modules_binary(finder->modules, site->module);
    const Symbol *symbol =
        binary ? binary_function_at(binary, site->address - (site->kind == LOCATION_RETURN)) : NULL;
    *rule = is_in_kernel(site) ? kernel_rules : user_rules;
    while ((*rule)->cause && !(symbol && matches((*rule)->patterns, symbol->name)))
        ++*rule;
    return *rule;
}

static CauseRule best_rule(CauseFinder *finder, Site *const *sites, size_t count)
{
    CauseRule best = {0};
    for (size_t at = 0; at < count; at++) {
        const CauseRule *rule = rule_of(finder, sites[at]);
        if (rule->cause && (!best.cause || best.trait == WEAK || rule->trait == OVERRIDING))
            best = *rule;
    }
    return best;
}

static bool is_for_futex(WaitCause cause)
{
    return cause == WAIT_LOCK || cause == WAIT_CONDITION || cause == WAIT_CHILD;
}

/* Without a name to go by: nearly every mutex waits while its word is 2. */
static WaitCause guess_use(const uint64_t *arguments)
{
    enum {
        CONTENDED = 2
    };
    int operation = (int)arguments[1] & FUTEX_CMD_MASK;
    return operation == FUTEX_LOCK_PI || (operation == FUTEX_WAIT && (int)arguments[2] == CONTENDED)
               ? WAIT_LOCK
               : WAIT_CONDITION;
}

static FoundCause describe_futex(CauseRule user, const uint64_t *arguments)
{
    FoundCause found = {.cause = is_for_futex(user.cause) ? user.cause
                                 : arguments              ? guess_use(arguments)
                                                          : WAIT_CONDITION};
    if (!arguments)
        return found;
    found.futex = user.trait == WORD_PAIR     ? arguments[0] & ~(uint64_t)7
                  : user.trait == SECOND_WORD ? arguments[0] - sizeof(uint32_t)
                                              : arguments[0];
    found.is_shared = !(arguments[1] & FUTEX_PRIVATE_FLAG);
    return found;
}

FoundCause wait_cause_find(CauseFinder *finder, WaitEvidence evidence)
{
    size_t depth = 0;
    while (depth < evidence.count && is_in_kernel(evidence.sites[depth]))
        depth++;
    CauseRule kernel = best_rule(finder, evidence.sites, depth);
    CauseRule user =
        best_rule(finder, evidence.sites + depth, MIN(evidence.count - depth, NEAREST_FRAMES));
    if (evidence.by_call)
        kernel = (CauseRule){.cause = evidence.by_call,
                             .trait = evidence.by_call == WAIT_CONDITION ? FUTEX : PLAIN};
    if (kernel.trait == FUTEX || (!kernel.cause && user.cause && user.cause <= WAIT_CONDITION))
        return describe_futex(user, evidence.arguments);
    return (FoundCause){.cause = kernel.cause ? kernel.cause
                                 : user.cause ? user.cause
                                              : WAIT_OTHER};
}

WakerDeed wait_cause_deed(CauseFinder *finder, Site *const *sites, size_t count)
{
    for (size_t at = 0; at < count && is_in_kernel(sites[at]); at++) {
        Trait trait = rule_of(finder, sites[at])->trait;
        if (trait == SENDING || trait == KILLING)
            return trait == SENDING ? WAKER_SENDS : WAKER_KILLS;
    }
    return WAKER_PLAIN;
}

void wait_cause_free(CauseFinder *finder)
{
    map_free(&finder->numbers);
    vec_free(&finder->rules);
}
