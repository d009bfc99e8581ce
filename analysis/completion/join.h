/* join.h: adds a later run's figures to the first run's recording. Rows are matched by code and
 * shape, and a row that took another time there did other work, so it gets nothing. */
#pragma once

#include "analysis/completion/planning.h"
#include "analysis/util/strbuf.h"

struct join {
    const struct planning *planning;
    struct recorded_run first, later;
    unsigned number; /* of the later run, from 2 */

    /* What came of it. */
    size_t joined_rows, differing_rows;
    struct strbuf difference; /* a clause about the first one found; the caller frees it */
    int error;                /* an errno, if something could not be written */
};

/* For the two modules that do the work. */

/* Whether two processes have the same place in their runs: by rank, and then by their starts. */
bool join_are_paired(const struct join *join, const struct process_state *first,
                     const struct process_state *later);

/* Takes what amend_add returned. */
void join_check(struct join *join, bool is_written);

/* The row has its figures, with these enum record_joined_flag; 0 leaves those as they are. */
void join_succeed(struct join *join, const struct profile_kernel *kernel, uint32_t flags);

/* Gives the row the reason for its missing counters. */
void join_explain(struct join *join, const struct profile_kernel *kernel, const char *why);

/* how follows the kernel's name: "had other code". kernel's row gets nothing. */
void join_differ(struct join *join, const struct profile_kernel *kernel, const char *how);
void join_differ_in_time(struct join *join, const struct profile_kernel *kernel, double later_ns);

/* For a row that the later run has nothing of, where that is because it had no counters. */
bool join_blame_device(struct join *join, const struct profile_kernel *kernel);

/* Notes the later runs so far in the recording. problem may be empty. */
bool join_conclude(const struct recording *first, unsigned later_runs, const char *problem);
