/* job.h: what follows from a profile about the program as a whole: how much of it was traced, its
 * NVTX ranges, and the labels of its processes and GPUs. */
#pragma once

#include "analysis/model/profile.h"

/* Tracing that takes more than this of a program's time is worth saying. */
#define JOB_NOTABLE_TRACING_PCT 5.0

/* What tracing cost, beyond what CUPTI does while the trace is paused. */
struct job_tracing {
    bool is_measured;    /* in any process; the next two are of the one where it was most */
    double time_pct;     /* of the process's time */
    double slowdown_pct; /* of the rest of that */
    bool may_be_notable; /* in a process where it was not measured */
} job_tracing(const struct profile *profile);

/* What a process's tracing took: as measured, or else nominally. */
uint64_t job_tracing_ns(const struct profile *profile, size_t process);

/* Whether the trace of any process was paused, and the least share of its time that any was traced
 * for. */
bool job_is_partly_traced(const struct profile *profile);
double job_traced_pct(const struct profile *profile);

/* Whether ranges lack some launches for being untraced, and the GPU time that they can hold. */
bool job_ranges_are_traced_only(const struct profile *profile);
uint64_t job_ranged_kernel_ns(const struct profile *profile);

void job_share_add(struct job_share *sum, const struct job_share *more);

/* The activity with its untraced time shared among the other parts. untraced_ns is then 0. */
struct job_activity job_activity_extrapolated(const struct profile *profile,
                                              const struct job_activity *activity);

/* Whether the count of a row's launches is an estimate, or that of any row. */
bool job_count_is_estimated(const struct profile_kernel *kernel);
bool job_any_count_is_estimated(const struct profile *profile);

/* After a count or a time that is an estimate. */
#define JOB_ESTIMATE_MARK "e"

/* After a count that may be too low. */
#define JOB_UNDERCOUNT_MARK "+"

/* What follows a count of launches, on the screen and in reports: one of those two, or "". */
const char *job_launches_mark(bool undercounted, bool estimated);

/* Of a row's process on its GPU; or NULL. */
const struct job_activity *job_activity_of(const struct profile *profile,
                                           const struct profile_kernel *kernel);

/* Why a row's count of launches may be too low; or NULL. */
const char *job_undercount(const struct profile *profile, const struct profile_kernel *kernel);

/* Whether `warptop attach` loaded the collector into any process while that ran. */
bool job_was_attached(const struct profile *profile);

/* After attaching, a GPU's time counts only once no earlier kernel can be running there. */
bool job_span_is_unknown(const struct profile *profile, const struct job_activity *activity);

/* Whether --skip, or zeroing from the screen, has left out the start of any process. */
bool job_leaves_out_warmup(const struct profile *profile);

bool job_has_process(const struct profile *profile, enum profile_state state);

/* The first process's problem, which may be why there are no kernels; or NULL if none has one. */
const char *job_problem(const struct profile *profile);

/* The first process's note about an old CUPTI, or NULL. */
const char *job_cupti_note(const struct profile *profile);

/* Its launches that came without times, and that its GPU time therefore lacks. */
uint64_t job_untimed(const struct profile_kernel *kernel);

/* The index past the last range that is within this one. */
size_t job_range_end(const struct profile *profile, size_t range);

/* "step/forward". The caller frees it. */
char *job_range_path(const struct profile *profile, size_t range);

/* The id of a range with this name and domain, within the one with that id, or 0. */
uint64_t job_range_id(uint64_t parent, const char *name, const char *domain);

/* The sum over its processes. */
struct job_range_time job_range_time(const struct job_range *range);

/* Whether any range has times. */
bool job_ranges_are_timed(const struct profile *profile);

/* Exact; or sampled, if the trace missed a notable part of the time; or unknown. */
struct reading job_range_idle_ns(const struct job_range *range);

/* Gives each process a label that no other has: its rank, or else its pid and, if need be, host. */
void job_label_processes(struct profile *profile);

/* Whether its GPUs are on more than one host, so that their numbers can repeat. */
bool job_spans_hosts(const struct profile *profile);

/* Sets each GPU's label and is_numbered. One whose number is not known goes by its UUID. */
void job_label_devices(struct profile *profile);

/* The label of a GPU of one host: "GPU 3", or with an index of -1 the start of its UUID. The caller
 * frees it. */
char *job_device_label(int32_t smi_index, const char *uuid);
