/* timeline.h: one device's launches and copies in order of time, although their records come in any
 * order. It finds when the device was busy, and which launches shared it. Pure arithmetic. */
#pragma once

#include "collectors/record/format.h"
#include "collectors/totals/history.h"
#include "collectors/totals/span.h"

/* Zeroed is empty. */
struct timeline {
    struct spans waiting;            /* add to this */
    struct record_activity activity; /* all but its copies */
    uint64_t known_from_ns;          /* work from before a late start may fill earlier gaps */
    uint64_t busy_ns;                /* these three run on past the last kernel */
    uint64_t short_gap_ns;
    uint64_t held_ns;
    uint64_t reach_ns;                          /* the latest end so far, warm-up apart */
    uint64_t kernels_reach_ns, copies_reach_ns; /* the same for each kind, warm-up included */
    uint64_t paused_ns, resumed_ns;             /* the kernel trace's latest pause */
    /* Until when untraced work is known to have gone on, and when it should be done. */
    uint64_t untraced_seen_ns, untraced_due_ns;
    /* Copies are traced in a pause too, but not the kernels beside them. They count as hidden by
     * those as far as they were in the latest traced span to have any. */
    struct timeline_copies {
        uint64_t traced_ns;      /* with a copy running, since the latest pause began */
        uint64_t only_before_ns; /* activity.copy_only_ns then */
        double hidden_share;
    } copies;
    struct timeline_leader {
        struct span span; /* of those swept, the one that ends last */
        uint64_t shared_ns, shared_until_ns;
    } leader;
    uint64_t swept;
    struct record_event latest[RECORD_RECENT_KEPT]; /* a ring of those */
    struct history earlier;                         /* what has left that ring */
};

struct timeline_sink {
    /* A stretch of a launch or copy; stretches of one kind never overlap each other. */
    void (*busy)(void *context, struct span stretch);
    /* Once for each launch that shared the GPU. */
    void (*shared)(void *context, uint32_t row);
    /* For how much of an idle stretch the program was held. */
    uint64_t (*held_ns)(void *context, uint64_t from_ns, uint64_t until_ns);
    /* A gap that is not short. One that the sweep stopped in comes again, once it is longer. */
    void (*idle)(void *context, uint64_t from_ns, uint64_t until_ns);
    /* Each gap that the activity will count once a kernel follows, with the span that ended it. */
    void (*gap)(void *context, uint64_t from_ns, struct span next);
    void *context;
};

/* From a pause until the first kernel after it, time with no traced kernel is untraced, not idle.
 */
void timeline_pause(struct timeline *timeline, uint64_t now_ns);
void timeline_resume(struct timeline *timeline, uint64_t now_ns);

/* Untraced launches were made in this stretch, and should take work_ns. */
void timeline_add_untraced(struct timeline *timeline, struct span stretch, uint64_t work_ns);

/* The program waited for a GPU. If untraced work should still have been running as that began, it
 * ran until the wait returned. */
void timeline_note_wait(struct timeline *timeline, uint64_t begin_ns, uint64_t end_ns);

/* Makes every span so far warm-up. */
void timeline_zero(struct timeline *timeline);

/* The activity, drawn out to the latest untraced work. */
struct record_activity timeline_activity(const struct timeline *timeline);

/* Fills a ring with the latest launches and copies. It returns how many have gone into it. */
uint64_t timeline_latest(const struct timeline *timeline,
                         struct record_event ret[RECORD_RECENT_KEPT]);

/* What came before those of timeline_latest, compacted. */
void timeline_earlier(const struct timeline *timeline, struct history *ret);

/* Takes the spans that start before complete_ns, by which time all have been added. */
void timeline_sweep(struct timeline *timeline, uint64_t complete_ns,
                    const struct timeline_sink *sink);
