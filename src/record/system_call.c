#include "record/system_call.h"

#include "base/os/file.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The first argument is a descriptor, whose kind is the cause. */
#define BY_DESCRIPTOR WAIT_CAUSE_COUNT

static const struct {
    long number;
    uint32_t cause;
} calls[] = {
    {SYS_futex, WAIT_CONDITION},
    {SYS_flock, WAIT_LOCK},
    {SYS_fcntl, WAIT_LOCK},
    {SYS_semtimedop, WAIT_LOCK},
    {SYS_nanosleep, WAIT_SLEEP},
    {SYS_clock_nanosleep, WAIT_SLEEP},
    {SYS_rt_sigtimedwait, WAIT_SLEEP},
    {SYS_fsync, WAIT_DISK},
    {SYS_fdatasync, WAIT_DISK},
    {SYS_sync, WAIT_DISK},
    {SYS_syncfs, WAIT_DISK},
    {SYS_msync, WAIT_DISK},
    {SYS_fallocate, WAIT_DISK},
    {SYS_ftruncate, WAIT_DISK},
    {SYS_io_getevents, WAIT_DISK},
    {SYS_accept, WAIT_NETWORK},
    {SYS_accept4, WAIT_NETWORK},
    {SYS_connect, WAIT_NETWORK},
    {SYS_recvfrom, WAIT_NETWORK},
    {SYS_recvmsg, WAIT_NETWORK},
    {SYS_recvmmsg, WAIT_NETWORK},
    {SYS_sendto, WAIT_NETWORK},
    {SYS_sendmsg, WAIT_NETWORK},
    {SYS_sendmmsg, WAIT_NETWORK},
    {SYS_ppoll, WAIT_POLL},
    {SYS_pselect6, WAIT_POLL},
    {SYS_epoll_pwait, WAIT_POLL},
    {SYS_io_uring_enter, WAIT_POLL},
    {SYS_wait4, WAIT_CHILD},
    {SYS_waitid, WAIT_CHILD},
    {SYS_clone, WAIT_CHILD},
    {SYS_clone3, WAIT_CHILD},
    {SYS_read, BY_DESCRIPTOR},
    {SYS_readv, BY_DESCRIPTOR},
    {SYS_pread64, BY_DESCRIPTOR},
    {SYS_preadv, BY_DESCRIPTOR},
    {SYS_write, BY_DESCRIPTOR},
    {SYS_writev, BY_DESCRIPTOR},
    {SYS_pwrite64, BY_DESCRIPTOR},
    {SYS_pwritev, BY_DESCRIPTOR},
    {SYS_getdents64, BY_DESCRIPTOR},
#ifdef SYS_poll /* newer architectures have none of these */
    {SYS_poll, WAIT_POLL},
    {SYS_select, WAIT_POLL},
    {SYS_epoll_wait, WAIT_POLL},
    {SYS_pause, WAIT_SLEEP},
    {SYS_vfork, WAIT_CHILD},
#endif
};

static WaitCause cause_of_descriptor(uint32_t pid, uint32_t tid, uint64_t descriptor)
{
    char path[80];
    struct stat file;
    snprintf(path, sizeof path, "/proc/%" PRIu32 "/task/%" PRIu32 "/fd/%d", pid, tid,
             (int)descriptor);
    char target[32] = "";
    if (readlink(path, target, sizeof target - 1) < 0)
        return WAIT_NONE;
    if (text_starts_with(target, "anon_inode:"))
        return strstr(target, "timerfd") ? WAIT_SLEEP : WAIT_OTHER;
    if (text_starts_with(target, "socket:"))
        return WAIT_NETWORK;
    bool is_stream = text_starts_with(target, "pipe:") || text_starts_with(target, "/dev/pts/") ||
                     text_starts_with(target, "/dev/tty") ||
                     (stat(path, &file) == 0 && S_ISFIFO(file.st_mode));
    return is_stream ? WAIT_PIPE : WAIT_DISK;
}

bool system_call_read(uint32_t pid, uint32_t tid, Buffer *text, SystemCall *call)
{
    *call = (SystemCall){0};
    long number;
    if (!read_pseudo_file(text, "/proc/%" PRIu32 "/task/%" PRIu32 "/syscall", pid, tid))
        return false;
    if (sscanf(buffer_text(text), "-1 %" SCNx64 " %" SCNx64, &call->stack_pointer,
               &call->program_counter) == 2) {
        call->cause = WAIT_PAGE_FAULT; /* hardly anything else blocks outside a system call */
        return call->program_counter;
    }
    if (sscanf(buffer_text(text),
               "%ld %" SCNx64 " %" SCNx64 " %" SCNx64 " %*s %*s %*s %" SCNx64 " %" SCNx64, &number,
               call->arguments, call->arguments + 1, call->arguments + 2, &call->stack_pointer,
               &call->program_counter) != 6)
        return false;
    for (size_t at = 0; at < COUNT_OF(calls); at++)
        if (calls[at].number == number)
            call->cause = calls[at].cause == BY_DESCRIPTOR
                              ? cause_of_descriptor(pid, tid, call->arguments[0])
                              : calls[at].cause;
    return call->program_counter;
}
