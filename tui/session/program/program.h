/* program.h: the profiled program, as the dashboard sees it. A keeper process owns the program and
 * its pty, drains the pty to a log and outlives the viewer, so nothing here can block the program.
 */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <sys/types.h>

#include "tui/session/program/spec.h"

struct program {
    int pid;
    bool ended;
    int status;           /* once it has ended, as waitpid gives it */
    bool lost;            /* the keeper was killed, so the status is not known */
    bool was_interrupted; /* it was asked to end, or warptop was */
    double ran_ms;        /* once it has ended: until that was noticed */
    int log_fd;           /* or -1 */
    int log_error; /* the errno with which writing the log failed, so that output is missing; or 0
                    */
    /* For sudo, which its user may not be allowed to signal: signals go to that process under it.
     */
    int relay_target; /* or 0 */

    /* The rest is program.c's own. */
    pid_t keeper;
    int socket; /* -1 once the keeper has ended */
    int start_error;
    double started_ms;
    size_t stops;
    int master;
    off_t log_offset;
    char *typed; /* what the pty has not yet had room for */
    size_t typed_size, typed_capacity;
    int signals_fd; /* the signals that warptop holds; -1 with a pty */
    sigset_t mask_before;
};

/* Brings the program's fields up to date. Never blocks. */
bool program_running(struct program *program);

/* Copies out the next bytes that the program wrote to its terminal; 0 if there are none yet. A
 * reader that has fallen far behind is moved on to the newest output. */
size_t program_read(struct program *program, char *buffer, size_t size);

/* Types at the program's terminal. Never blocks. */
void program_type(struct program *program, const char *bytes, size_t size);
void program_resize(struct program *program, int rows, int columns);

/* Asks the program to end, more firmly at each call: SIGINT, SIGTERM, then SIGKILL. */
void program_stop(struct program *program);

/* The rest is for whoever starts the program. */

/* Returns 0, and the caller owns *ret; or the errno that kept the program from starting. The spec
 * and its descriptors are borrowed for the call. */
int program_start(const struct program_spec *spec, struct program **ret);

/* Stands for a program that another warptop started, of which only the output can be read. It takes
 * log_fd over. */
struct program *program_of_log(int log_fd);

/* A program that is still running is left running. */
void program_destroy(struct program *program);

/* Waits for the program's end, for at most timeout_ms (-1: no limit), and may return early. Signals
 * sent to warptop alone are passed on to it. Returns program_running. */
bool program_wait(struct program *program, int timeout_ms);

/* Stops it, and waits a few seconds at most. */
void program_halt(struct program *program);

/* Whether it started that process, directly or not, and that still lives. */
bool program_has_descendant(const struct program *program, int pid);

/* After the program's end, gives the processes that it started a moment to follow it. */
void program_settle(struct program *program);
