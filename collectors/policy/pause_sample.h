/* pause_sample.h: how well the traced calls of a launch key stand for those in a pause of the
 * trace, and how often a pause may be cut short when they do not. Pure arithmetic. */
#pragma once

#include <stdbool.h>

#include "collectors/policy/budget.h"

/* A program's step may be longer than a span, so one span need not see each of its keys. */
#define PAUSE_SAMPLE_SPANS 4

/* Of all keys. Zeroed is the start. */
struct pause_samples {
    uint64_t spans;
    uint64_t traced, span_ns; /* the latest span's calls and length */
    uint64_t elapsed_ns;      /* from the first launch to that span's end */
    uint64_t untraced;        /* calls so far; add to this */
};

/* Of one key. Zeroed is the start. */
struct pause_sample {
    float shares[PAUSE_SAMPLE_SPANS]; /* a ring: its part of the latest spans' calls */
    uint64_t untraced;                /* calls since it was last traced; add to this */
    uint64_t all_untraced;            /* the count of all keys' then */
};

/* As a pause begins: the first with all the calls that were traced, then the second for each key.
 */
void pause_samples_end_span(struct pause_samples *all, uint64_t calls, uint64_t span_ns,
                            uint64_t elapsed_ns);
void pause_sample_end_span(const struct pause_samples *all, struct pause_sample *key,
                           uint64_t calls);

/* Whether the latest span is typical of the pause so far: the key's rate is about the same. */
bool pause_sample_is_typical(const struct pause_samples *all, const struct pause_sample *key,
                             uint64_t paused_ns);

/* How many more of its calls may go untraced before their time is a guess; UINT64_MAX for any
 * number. call_ns is the GPU time of one, or 0 if that is unknown. */
uint64_t pause_sample_allowance(const struct pause_samples *all, const struct pause_sample *key,
                                double call_ns);

/* Asking for the trace ahead of its time. */
bool pause_sample_may_ask(const struct budget *asks, uint64_t now_ns);
void pause_sample_note_ask(struct budget *asks, uint64_t now_ns);
