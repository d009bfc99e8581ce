#include "collectors/policy/duty_cycle.h"

#include "collectors/policy/backoff.h"

/* Both in time at the budget's rate. A quiet hour buys no costly minutes, and a costly phase is not
 * paid for long after it has ended. */
#define MOST_SAVED_NS ((double)DUTY_CYCLE_PERIOD_NS)
#define MOST_OWED_NS  (60.0 * CLOCK_S)

/* Holds take at most this part of the share, since pausing the trace does not shorten them. A trace
 * that costs less than the rest is never paused. */
#define HELD_PART 0.5
/* Holds before this bring the first figures, and have their own budget. */
#define HELD_FREE_NS (15 * CLOCK_S)

#define PAUSES_PER_DOUBLING 2
#define WATCHED_PERIOD_NS   (DUTY_CYCLE_PERIOD_NS / 2)

void duty_cycle_init(struct duty_cycle *duty, double budget_pct, uint64_t grace_ns, uint64_t now_ns)
{
    *duty = (struct duty_cycle){
        .share = budget_pct / 100, .grace_ns = grace_ns, .began_ns = now_ns, .updated_ns = now_ns
    };
    duty_cycle_traces(duty, now_ns);
}

/* Returns what it has paid. */
static double pay_for_holds(struct duty_cycle *duty, uint64_t held_ns, double income_ns)
{
    double owed_ns = duty->held_debt_ns;

    if (duty->updated_ns >= duty->began_ns + HELD_FREE_NS)
        owed_ns = MIN(owed_ns + (double)held_ns, HELD_PART * duty->share * MOST_OWED_NS);

    double paid_ns = MIN(owed_ns, HELD_PART * income_ns);
    duty->held_debt_ns = owed_ns - paid_ns;
    return paid_ns;
}

void duty_cycle_update(struct duty_cycle *duty, uint64_t now_ns, struct duty_cycle_costs costs)
{
    uint64_t elapsed_ns = now_ns - duty->updated_ns;
    double income_ns = duty->share * (double)elapsed_ns;
    double paid_ns = pay_for_holds(duty, costs.held_ns, income_ns);
    double debt_ns = duty->debt_ns + costs.tracing_ns + paid_ns - income_ns;

    /* Loading a model, or being held, uses none of it. */
    if (!duty->grace_ns)
        duty->debt_ns = MAX(MIN(debt_ns, duty->share * MOST_OWED_NS), -duty->share * MOST_SAVED_NS);
    else if (costs.tracing_ns > (1 - HELD_PART) * income_ns)
        duty->grace_ns -= MIN(elapsed_ns - MIN(costs.held_ns, elapsed_ns), duty->grace_ns);
    if (costs.is_searching)
        budget_spend(&duty->search, BUDGET_SEARCH, now_ns, elapsed_ns);
    duty->updated_ns = now_ns;
}

bool duty_cycle_wants_pause(const struct duty_cycle *duty)
{
    return !duty->is_paused && duty->debt_ns > 0 && duty->updated_ns >= duty->not_before_ns;
}

bool duty_cycle_wants_resume(const struct duty_cycle *duty)
{
    return duty->is_paused && duty->updated_ns >= duty->resume_ns;
}

bool duty_cycle_allows_search(const struct duty_cycle *duty)
{
    return budget_left_ns(&duty->search, BUDGET_SEARCH, duty->updated_ns) >=
           DUTY_CYCLE_SHORTEST_TRACE_NS;
}

/* Short pauses come first. They leave little to estimate in a run that ends soon, and give the
 * first measurement of the cost. */
void duty_cycle_paused(struct duty_cycle *duty, uint64_t now_ns, uint64_t wall_ns)
{
    uint64_t longest_ns =
        now_ns < duty->watched_until_ns ? WATCHED_PERIOD_NS : DUTY_CYCLE_PERIOD_NS;
    uint64_t period_ns =
        MIN(DUTY_CYCLE_FIRST_PERIOD_NS << duty->pauses / PAUSES_PER_DOUBLING, longest_ns);
    uint64_t rest_ns = period_ns - (wall_ns + DUTY_CYCLE_SHORTEST_PAUSE_NS) % period_ns;

    duty->pauses += period_ns < longest_ns;
    duty->is_paused = true;
    duty->resume_ns = now_ns + DUTY_CYCLE_SHORTEST_PAUSE_NS + rest_ns;
    duty->timeouts = 0;
}

void duty_cycle_traces(struct duty_cycle *duty, uint64_t now_ns)
{
    duty->is_paused = false;
    duty->not_before_ns = MAX(duty->not_before_ns, now_ns + DUTY_CYCLE_SHORTEST_TRACE_NS);
}

/* Each try holds the program, so if the gate never closes, tries back off exponentially. */
void duty_cycle_timed_out(struct duty_cycle *duty, uint64_t now_ns)
{
    duty->not_before_ns = now_ns + backoff_ns(++duty->timeouts);
}

void duty_cycle_hurry(struct duty_cycle *duty)
{
    duty->pauses = 0;
}

bool duty_cycle_watch(struct duty_cycle *duty, uint64_t for_ns)
{
    bool was_watched = duty->updated_ns < duty->watched_until_ns;

    duty->watched_until_ns = duty->updated_ns + for_ns;
    return was_watched;
}
