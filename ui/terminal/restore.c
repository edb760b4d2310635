#include "ui/terminal/restore.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <termios.h>
#include <unistd.h>

static const int fatal_signals[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM, SIGPIPE, SIGALRM,
                                    SIGUSR1, SIGUSR2, SIGXCPU, SIGXFSZ, SIGSEGV, SIGBUS,
                                    SIGFPE,  SIGILL,  SIGABRT, SIGTRAP, SIGSYS};

static struct {
    volatile sig_atomic_t installed, lent;
    int terminal;
    struct termios modes;
    char sequence[256], held_messages[BUFSIZ];
    struct sigaction before[COUNT_OF(fatal_signals)];
} restore;

static void restore_terminal(void)
{
    if (!restore.installed || restore.lent)
        return;
    ssize_t written = write(restore.terminal, restore.sequence, strlen(restore.sequence));
    (void)written; /* a terminal that has hung up needs no restoring */
    tcsetattr(restore.terminal, TCSANOW, &restore.modes);
}

static void release_signals(void)
{
    for (size_t at = 0; restore.installed && at < COUNT_OF(fatal_signals); at++)
        sigaction(fatal_signals[at], &restore.before[at], NULL);
    restore.installed = false;
}

/* Passes the signal on to whoever had it before, which is usually the default action. */
static void on_fatal_signal(int number)
{
    if (restore.lent && (number == SIGINT || number == SIGQUIT))
        return;
    restore_terminal();
    release_signals();
    raise(number);
}

/* So that the handler can run after a stack overflow. */
static void provide_signal_stack(void)
{
    static char spare[1 << 16];
    stack_t present;
    if (sigaltstack(NULL, &present) == 0 && present.ss_flags & SS_DISABLE)
        sigaltstack(&(stack_t){.ss_sp = spare, .ss_size = sizeof spare}, NULL);
}

void restore_install(int terminal)
{
    restore.terminal = terminal;
    if (tcgetattr(terminal, &restore.modes) != 0)
        return;
    atexit(restore_terminal);
    /* exit() flushes after its handlers, so a last message lands on the restored screen. */
    setvbuf(stderr, restore.held_messages, _IOFBF, sizeof restore.held_messages);
    provide_signal_stack();
    struct sigaction action = {.sa_handler = on_fatal_signal, .sa_flags = SA_ONSTACK};
    sigfillset(&action.sa_mask);
    for (size_t at = 0; at < COUNT_OF(fatal_signals); at++)
        sigaction(fatal_signals[at], NULL, &restore.before[at]);
    restore.installed = true;
    for (size_t at = 0; at < COUNT_OF(fatal_signals); at++)
        if (restore.before[at].sa_handler != SIG_IGN)
            sigaction(fatal_signals[at], &action, NULL);
}

void restore_arm(const char *sequence)
{
    snprintf(restore.sequence, sizeof restore.sequence, "%s", sequence);
}

void restore_lend(bool lent)
{
    restore.lent = lent;
}

void restore_remove(void)
{
    release_signals();
    fflush(stderr);
    setvbuf(stderr, NULL, _IONBF, 0);
}
