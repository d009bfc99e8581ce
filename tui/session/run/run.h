/* run.h: one run of a program under the collector, from its start to its saved snapshot. A run
 * leaves no state behind it, so a process may make one after another. */
#pragma once

#include <stdio.h>

#include "analysis/feed.h"
#include "collectors/record/plan.h"
#include "collectors/record/settings.h"
#include "tui/session/program/program.h"
#include "tui/session/run/run_folder.h"

/* It must outlive the run. */
struct run_spec {
    char *const *argv;
    const char *similar_command;  /* of warptop's, if argv[0] looks like a slip for it; or NULL */
    const char *complete_command; /* the same with --complete, for a shell; or NULL */
    const char *kernel_pattern;   /* or NULL */
    const char *overhead;         /* as typed; or NULL */
    const char *skip;             /* likewise */
    struct source_settings sources;
    bool trace_only;
    bool exact;
    bool complete; /* this run samples only PCs, and completion.h fetches the rest */
    enum settings_instrument instrument; /* these two are for the later runs of that */
    const struct run_plan *plan;
    bool timeline;             /* collectors leave every event for timeline_file.h */
    bool own_terminal;         /* the program gets a pty, as the dashboard needs */
    bool unattended;           /* with own_terminal: see program_spec */
    const char *snapshot_path; /* NULL: in the archive */
};

struct run {
    const struct run_spec *spec;
    struct run_folder recording;
    struct feed *feed;
    struct program *program;
    char *stem;     /* its name in the archive, once it has one */
    char *log_path; /* with own_terminal */
    int log_fd;
    char *saved_path;     /* set by run_save */
    struct error unsaved; /* by run_save too: why it is not at snapshot_path; or empty */

    /* For run_wait. */
    double prefetch_due_ms;
    double prefetch_every_ms;
};

/* Returns 0, or else the status to exit with: then err is set, the program never ran and there is
 * nothing to deinit. A rerun passes the last run's stem, and the archive counts the two as one. */
int run_init(struct run *run, const struct run_spec *spec, const char *last_stem,
             struct error *err);

/* A program that is still running is left running, with its recording. */
void run_deinit(struct run *run);

/* Waits for the end of a run with no screen, for at most timeout_ms (-1: no limit), and returns
 * program_running. Meanwhile it has the kernels' code disassembled, so
 * that little is left for run_save. */
bool run_wait(struct run *run, int timeout_ms);

/* Once the program has ended: reads the rest of the recording, saves the snapshot, and only then
 * removes the recording, unless a process is still writing to it. A run that cannot go to its
 * snapshot_path goes to the archive; one that never used CUDA does not. The feed keeps its profile.
 * It prints nothing. */
bool run_save(struct run *run, struct error *err);

/* In place of run_save, for a run that nobody will open again: removes its recording and log. */
void run_discard(struct run *run);

bool run_used_cuda(const struct run *run);

/* The driver loads one injection library. A warptop further out may have named ours. */
bool run_can_inject(const char *collector, struct error *err);
