/* completion.h: --complete. Once a run has ended, it runs the program again, quietly and with one
 * instrument at a time, until that run's recording has every figure that can be had. */
#pragma once

#include "analysis/completion/planning.h"
#include "analysis/util/strbuf.h"
#include "tui/session/run/run.h"

/* Zeroed, none has been started. It must not move while it is under way. */
struct completion {
    struct run *first; /* NULL unless it is under way */
    unsigned later_runs;

    /* The rest is completion.c's own. */
    size_t stage;
    unsigned failures;
    struct strbuf problems;
    struct planning planning;
    struct run_spec spec;
    struct run later;
    bool has_later, is_overdue;
    double due_ms;
    off_t input_offset;
};

/* A sentence, if later runs of this command cannot have the first's input; or NULL. The caller
 * frees it. */
char *completion_input_warning(char *const *argv);

/* Before the first run: prints that, if the spec asks for later ones. */
void completion_warn(const struct run_spec *spec);

/* For a run that has ended: the share of its GPU time, from 0 to 1, whose figures later runs could
 * fetch. It polls the feed. */
double completion_offer(struct run *first);

/* "incomplete for 37% of GPU time" */
struct phrase completion_describe_offer(double share);

/* For a run that has ended, and that lasts until the completion has. One that was stopped is not
 * repeated, which is noted. */
void completion_start(struct completion *completion, struct run *first);

/* Waits for at most timeout_ms, and returns whether it is still under way. */
bool completion_step(struct completion *completion, int timeout_ms);

/* What the run under way fetches: "counters". */
const char *completion_purpose(const struct completion *completion);

/* Stops the run under way, if there is one. What earlier ones gave stays. */
void completion_cancel(struct completion *completion);

/* All of it, for a run with no screen, unless its spec does not ask for that. It says what it does
 * on stderr, and a signal that would have ended the program stops it. */
void completion_run(struct run *first);
