/* build.h: the --build command, run by the shell. Like the program it has a keeper and a pty, so it
 * never blocks warptop, and all that it prints is kept. */
#pragma once

#include "analysis/util/error.h"
#include "tui/session/program/program.h"

#define BUILD_MOST_ARGUMENTS 8

/* arguments become $1, $2 and so on. NULL if it cannot start. */
struct program *build_start(const char *command, char *const *arguments, size_t count,
                            struct error *err);

/* A build that is still running is stopped. */
void build_destroy(struct program *build);

/* Why a program that has ended with a status other than 0 failed, in one line: the error in its
 * log, or else its signal or exit status and the log's last line. The caller frees it. */
char *build_explain(const struct program *program);
