#include "collectors/policy/pause_sample.h"

#include "collectors/policy/duty_cycle.h"

/* Tracing itself changes a program's rate, but seldom by more. */
#define TYPICAL_RATIO 1.5

/* A key may come to this many times the largest share of the calls that it lately had. */
#define MOST_GROWTH 4
/* Calls that take no more of the run than this are not worth a span. */
#define NEGLIGIBLE_SHARE 0.001

/* Four at once, and then one in four periods. */
#define ASKS                                                                                       \
    ((struct budget_terms){ 4 * DUTY_CYCLE_SHORTEST_TRACE_NS,                                      \
                            4 * DUTY_CYCLE_PERIOD_NS / DUTY_CYCLE_SHORTEST_TRACE_NS })

void pause_samples_end_span(struct pause_samples *all, uint64_t calls, uint64_t span_ns,
                            uint64_t elapsed_ns)
{
    *all = (struct pause_samples){ all->spans + 1, calls, span_ns, elapsed_ns, all->untraced };
}

void pause_sample_end_span(const struct pause_samples *all, struct pause_sample *key,
                           uint64_t calls)
{
    key->shares[all->spans % PAUSE_SAMPLE_SPANS] = (float)calls / (float)MAX(all->traced, 1);
    if (!calls)
        return;
    key->untraced = 0;
    key->all_untraced = all->untraced;
}

bool pause_sample_is_typical(const struct pause_samples *all, const struct pause_sample *key,
                             uint64_t paused_ns)
{
    double traced = (double)key->shares[all->spans % PAUSE_SAMPLE_SPANS] * (double)all->traced;
    double expected = traced * (double)paused_ns / (double)MAX(all->span_ns, 1);
    double untraced = (double)key->untraced;

    return MAX(expected, untraced) < TYPICAL_RATIO * MIN(expected, untraced);
}

uint64_t pause_sample_allowance(const struct pause_samples *all, const struct pause_sample *key,
                                double call_ns)
{
    double share = 0;

    for (unsigned i = 0; i < PAUSE_SAMPLE_SPANS; i++)
        share = MAX(share, MOST_GROWTH * (double)key->shares[i]);
    if (share >= 1 || call_ns < 1)
        return UINT64_MAX;

    /* A span's worth more covers the calls that come before the next count. */
    double calls = (double)(all->untraced - key->all_untraced + all->traced);
    uint64_t most =
        (uint64_t)MAX(share * calls, NEGLIGIBLE_SHARE * (double)all->elapsed_ns / call_ns);
    return most - MIN(key->untraced, most);
}

bool pause_sample_may_ask(const struct budget *asks, uint64_t now_ns)
{
    return budget_left_ns(asks, ASKS, now_ns) >= DUTY_CYCLE_SHORTEST_TRACE_NS;
}

void pause_sample_note_ask(struct budget *asks, uint64_t now_ns)
{
    budget_spend(asks, ASKS, now_ns, DUTY_CYCLE_SHORTEST_TRACE_NS);
}
