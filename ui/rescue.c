#include "ui/rescue.h"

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
} rescue;

static void restore_terminal(void)
{
    if (!rescue.installed || rescue.lent)
        return;
    ssize_t written = write(rescue.terminal, rescue.sequence, strlen(rescue.sequence));
    (void)written; /* a terminal that has hung up needs no restoring */
    tcsetattr(rescue.terminal, TCSANOW, &rescue.modes);
}

static void release_signals(void)
{
    for (size_t at = 0; rescue.installed && at < COUNT_OF(fatal_signals); at++)
        sigaction(fatal_signals[at], &rescue.before[at], NULL);
    rescue.installed = false;
}

/* Passes the signal on to whoever had it before, which is usually the default action. */
static void on_fatal_signal(int number)
{
    if (rescue.lent && (number == SIGINT || number == SIGQUIT))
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

void rescue_install(int terminal)
{
    rescue.terminal = terminal;
    if (tcgetattr(terminal, &rescue.modes) != 0)
        return;
    atexit(restore_terminal);
    /* exit() flushes after its handlers, so a last message lands on the restored screen. */
    setvbuf(stderr, rescue.held_messages, _IOFBF, sizeof rescue.held_messages);
    provide_signal_stack();
    struct sigaction action = {.sa_handler = on_fatal_signal, .sa_flags = SA_ONSTACK};
    sigfillset(&action.sa_mask);
    for (size_t at = 0; at < COUNT_OF(fatal_signals); at++)
        sigaction(fatal_signals[at], NULL, &rescue.before[at]);
    rescue.installed = true;
    for (size_t at = 0; at < COUNT_OF(fatal_signals); at++)
        if (rescue.before[at].sa_handler != SIG_IGN)
            sigaction(fatal_signals[at], &action, NULL);
}

void rescue_arm(const char *sequence)
{
    snprintf(rescue.sequence, sizeof rescue.sequence, "%s", sequence);
}

void rescue_lend(bool lent)
{
    rescue.lent = lent;
}

void rescue_remove(void)
{
    release_signals();
    fflush(stderr);
    setvbuf(stderr, NULL, _IONBF, 0);
}
