/* A line of status on the terminal's last row. That row is taken out of the scrolling, so that what
 * a recorded command prints never meets it. */
#pragma once

/* Draws nothing unless stderr is a terminal that we have in front. It also gives way to a command
 * that reads single keys, as that may draw anywhere. */
void status_line_show(const char *text);

/* Gives the row back. Safe in a signal handler. */
void status_line_hide(void);
