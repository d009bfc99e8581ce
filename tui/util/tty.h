/* tty.h: whether warptop has its terminal to itself. After `| tee log` or `| less`, another process
 * uses the terminal, and would write over the dashboard or take its keys. */
#pragma once

#include <stdbool.h>

/* A job in the background would be stopped for taking the terminal. */
bool tty_is_foreground(void);

/* Whether warptop is in the foreground, with stdout or stderr a pipe that is not known to end in a
 * file. The first call may wait a moment, for the shell to start the rest of the pipeline. */
bool tty_is_shared(void);

/* Asks on the terminal, and reads a line there. Only y or yes agrees. */
bool tty_confirm(const char *question);

/* For a process that sudo has moved to a pty, from where it cannot tell. */
void tty_assume_shared(void);
