/* injection.h: loads the collector into a process that is already running. Errors are a sentence or
 * two about that process, with the remedy. */
#pragma once

#include "tui/session/attach/stub.h"
#include "tui/session/attach/target.h"
#include "tui/session/run/run_folder.h"

struct injection {
    struct target target;
    uint64_t code; /* where the stub is to go */
    struct stub_arguments arguments;
};

/* Checks all that can be checked by reading. Call injection_deinit whatever the result. */
bool injection_init(struct injection *injection, int pid, struct error *err);
void injection_deinit(struct injection *injection);

/* Makes a recording, and waits until the collector has joined it. On success the caller holds that,
 * and the collector works for as long as it does. */
bool injection_run(struct injection *injection, struct error *err, struct run_folder *ret);
