/* idle.h: a profile's idle time by cause, summed over its processes and GPUs. */
#pragma once

#include "analysis/model/profile.h"

struct idle_causes {
    uint64_t span_ns; /* less untraced time, whose gaps have no cause */
    bool is_partly_traced;
    double whole_pct;  /* idle, of all time that is not held; an estimate, if partly traced */
    uint64_t held_ns;  /* idle too, but warptop's doing, and in no other figure here */
    uint64_t known_ns; /* the span, less held time */
    uint64_t idle_ns;
    uint64_t unexplained_ns; /* of that; with the causes' it adds up to it */

    struct idle_cause {
        enum record_cause cause;
        uint64_t idle_ns;
        uint64_t count;          /* of calls; for the program's own code, of long gaps */
        struct host_site *sites; /* their idle_ns and calls are parts of those two */
        size_t site_count;
    } causes[RECORD_CAUSE_COUNT]; /* most idle time first */
};

/* False, with nothing to free, if the profile has no host calls, as an older recording has not. */
bool idle_causes_init(struct idle_causes *idle, const struct profile *profile);
void idle_causes_deinit(struct idle_causes *idle);
