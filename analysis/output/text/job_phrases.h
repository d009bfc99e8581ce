/* job_phrases.h: what reports and the screen both say about processes, copies and ranges. The
 * caller frees a returned char *, which may hold users' text. */
#pragma once

#include "analysis/model/profile.h"
#include "analysis/output/document/document.h"

/* With more processes or GPUs than this, those that are alike share a line. */
#define JOB_PHRASE_LISTED_SINGLY 4

/* A sentence that names the recording's files that were left out; or NULL. The caller frees it. */
char *job_phrase_left_out(const struct profile *profile);

/* Its command line; in a posted document, only the program's name. */
void job_add_command(struct doc *doc, const struct profile_process *process);

/* "rank 3 on GPU 1", with only what tells it from the profile's others; empty if it is alone. */
char *job_phrase_owner(const struct profile *profile, const struct job_activity *activity);

/* "1.2 GB in 50 ms, 24 GB/s, 100% pageable" */
struct phrase job_phrase_copies(const struct record_copies *copies);

/* The parts of an extrapolated activity's span. That for held time has no title if there is none.
 */
#define JOB_PHRASE_PARTS 5
struct job_phrase_part {
    const char *title;
    double pct;
} job_phrase_part(const struct job_activity *activity, size_t index);

/* A range's name or path, and its domain if it has one: "step (NCCL)". */
char *job_phrase_range(const struct job_range *range, const char *name);

/* Its launches, marked if that count may be an estimate. */
struct phrase job_phrase_range_launches(const struct profile *profile,
                                        const struct job_range *range);

/* How long a range was open. A figure that it lacks is NaN. */
enum job_phrase_time {
    JOB_PHRASE_WALL,
    JOB_PHRASE_IDLE,
    JOB_PHRASE_HELD,
    JOB_PHRASE_EACH,
    JOB_PHRASE_CALLS,
};
struct job_phrase_figure {
    double value;
    const char *mark;
} job_phrase_range_time(const struct job_range *range, enum job_phrase_time which);

/* The row with most time in a range and those within it; or NULL. */
const struct profile_kernel *job_phrase_top_kernel(const struct profile *profile, size_t range);
