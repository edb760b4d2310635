/* Puts the terminal back when the process ends by exit() or by a signal, where curses cannot safely
 * be called. */
#pragma once

#include "base/compiler.h"

/* Remembers the terminal's present modes, holds back stderr, and catches the fatal signals that are
 * not ignored. */
void restore_install(int terminal);

/* From now on, a restore also writes this sequence. */
void restore_arm(const char *sequence);

/* While another program has the terminal, Ctrl-C and Ctrl-\ are meant for it. */
void restore_lend(bool lent);

void restore_remove(void);
