/* rerun.h: one run of a program after another on the dashboard: a build, the end of the last run,
 * the start of the next. Each run is saved, and the last one becomes the baseline. */
#pragma once

#include "tui/session/rerun/build.h"
#include "tui/session/rerun/run_history.h"
#include "tui/session/rerun/watcher.h"
#include "tui/session/run/completion.h"

/* Zeroed, it has no build, no baseline and nothing to watch. */
struct rerun {
    struct run_history runs;
    const char *build_command;
    struct watcher watcher;

    struct run
        *run; /* the one on screen, which rerun_step replaces; NULL if warptop started none */
    enum rerun_phase {
        RERUN_IDLE,
        RERUN_BUILDING,
        RERUN_BUILD_FAILED,
        RERUN_STOPPING, /* the run on screen, to make way for the next */
    } phase;
    struct error problem;  /* with the latest attempt; or empty */
    struct program *build; /* the latest; or NULL */
    unsigned build_number;
    bool rebuilt; /* this build follows one during which files changed */

    /* Of the run on screen. */
    struct completion completion;
    bool wants_completion, has_begun_completion;
    double missing_share; /* of its GPU time, while completing it can be offered; otherwise 0 */
    uint64_t assessed_changes; /* its feed's when that was worked out, plus 1 */
};

/* Loads a snapshot or recording, and pins it as the baseline. */
bool rerun_set_baseline(struct rerun *rerun, const char *path, struct error *err);

/* Adds the snapshots of earlier runs to the list, apart from the one that is on screen. */
void rerun_list_archive(struct rerun *rerun, const char *shown_path);

/* Before the first run: builds, with the output on stderr. Returns a status as waitpid gives it. */
int rerun_build_first(struct rerun *rerun);

/* Asks for the next run, after a build if there is one. Needs a run. */
void rerun_request(struct rerun *rerun);

/* Call it a few times a second while there is a run. When runs.number moves on, *run is new. It may
 * poll the run's feed, and so end its profiles. */
void rerun_step(struct rerun *rerun);

/* Completes the run on screen, once that has been offered. */
void rerun_complete(struct rerun *rerun);

/* The same, unless the screen is paused. */
void rerun_step_completion(struct rerun *rerun);

/* The profile's times against the baseline's, if there is one. */
void rerun_print_change(struct rerun *rerun, const struct profile *profile, FILE *out);

/* A build that is still running is stopped. */
void rerun_deinit(struct rerun *rerun);
