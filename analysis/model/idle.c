#include "analysis/model/idle.h"

#include <stdlib.h>

#include "analysis/model/job.h"
#include "analysis/util/memory.h"

static void add_part(struct idle_cause *cause, const struct host_site *site, uint64_t idle_ns,
                     uint64_t count)
{
    if (!idle_ns && !count)
        return;
    cause->idle_ns = host_sum(cause->idle_ns, idle_ns);
    cause->count = host_sum(cause->count, count);
    APPEND(cause->sites, cause->site_count,
           (struct host_site){ site->place, cause->cause, count, .idle_ns = idle_ns });
}

static void add_site(struct idle_cause *causes, const struct host_site *site)
{
    add_part(&causes[site->cause], site, site->idle_ns, site->calls);
    add_part(&causes[RECORD_CAUSE_HOST], site, site->host_ns, site->host_gaps);
    add_part(&causes[RECORD_CAUSE_QUEUED], site, site->queued_ns, 0);
}

static void add_activity(struct idle_causes *idle, const struct job_activity *activity)
{
    uint64_t held_ns = MIN((uint64_t)MAX(activity->held_ns, 0), activity->long_gap_ns);
    uint64_t span_ns = activity->span_ns - MIN(activity->untraced_ns, activity->span_ns);

    idle->span_ns = host_sum(idle->span_ns, span_ns);
    idle->is_partly_traced |= activity->untraced_ns > 0;
    idle->held_ns = host_sum(idle->held_ns, held_ns);
    idle->known_ns = host_sum(idle->known_ns, span_ns - MIN(held_ns, span_ns));
    idle->idle_ns =
        host_sum(idle->idle_ns, host_sum(activity->short_gap_ns, activity->long_gap_ns - held_ns));
}

static void add_activities(struct idle_causes *idle, const struct profile *profile)
{
    struct idle_causes whole = { 0 };

    for (size_t i = 0; i < profile->activity_count; i++) {
        struct job_activity extrapolated =
            job_activity_extrapolated(profile, &profile->activities[i]);

        add_activity(idle, &profile->activities[i]);
        add_activity(&whole, &extrapolated);
    }
    idle->whole_pct = MIN(100 * (double)whole.idle_ns / (double)MAX(whole.known_ns, 1), 100);
}

static int compare_causes(const void *left, const void *right)
{
    const struct idle_cause *a = left;
    const struct idle_cause *b = right;

    return THEN(ORDER(b->idle_ns, a->idle_ns), ORDER(a->cause, b->cause));
}

bool idle_causes_init(struct idle_causes *idle, const struct profile *profile)
{
    *idle = (struct idle_causes){ 0 };
    if (!profile->host_function_count)
        return false;
    for (enum record_cause cause = 0; cause < RECORD_CAUSE_COUNT; cause++)
        idle->causes[cause].cause = cause;
    for (size_t i = 0; i < profile->host_function_count; i++) {
        for (size_t k = 0; k < profile->host_functions[i].site_count; k++)
            add_site(idle->causes, &profile->host_functions[i].sites[k]);
    }
    add_activities(idle, profile);

    idle->unexplained_ns = idle->idle_ns;
    for (struct idle_cause *cause = idle->causes; cause < idle->causes + RECORD_CAUSE_COUNT;
         cause++) {
        cause->site_count = host_sites_merge(cause->sites, cause->site_count);
        idle->unexplained_ns -= MIN(cause->idle_ns, idle->unexplained_ns);
    }
    qsort(idle->causes, RECORD_CAUSE_COUNT, sizeof *idle->causes, compare_causes);
    return true;
}

void idle_causes_deinit(struct idle_causes *idle)
{
    for (size_t i = 0; i < RECORD_CAUSE_COUNT; i++)
        free(idle->causes[i].sites);
}
