/* spec.h: how a program is to be started. */
#pragma once

#include <stdbool.h>

struct program_setting {
    const char *name, *value; /* with no value, the variable is left as it is */
};

struct program_spec {
    char *const *argv;
    const struct program_setting *settings; /* for the environment; a NULL name ends them */
    int folder_fd; /* the keeper holds a lock in this recording while it lives; or -1 */
    /* Open for reading and appending. The program gets a pty in place of warptop's terminal, and
     * what it writes there goes to this file. With -1 it shares warptop's terminal and process
     * group, and warptop holds its own signals for program_wait until program_destroy. */
    int log_fd;
    /* With a log: all its output goes there, redirected or not, and it reads nothing from a
     * terminal or a pipe. Its process group is killed once it has been stopped, or warptop is gone.
     */
    bool unattended;
    bool profiled; /* it gets the capability of --sudo */
};
