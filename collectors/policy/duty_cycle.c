#include "collectors/policy/duty_cycle.h"

#include "collectors/policy/backoff.h"

/* Both in time at the budget's rate. A quiet hour buys no costly minutes, and a costly phase is not
 * paid for long after it has ended. */
#define MOST_SAVED_NS (2.0 * CLOCK_S)
#define MOST_OWED_NS  (60.0 * CLOCK_S)

void duty_cycle_init(struct duty_cycle *duty, double budget_pct, uint64_t now_ns)
{
    *duty = (struct duty_cycle){ .share = budget_pct / 100, .updated_ns = now_ns };
    duty_cycle_traces(duty, now_ns);
}

void duty_cycle_update(struct duty_cycle *duty, uint64_t now_ns, uint64_t cost_ns)
{
    double debt_ns = duty->debt_ns + (double)(cost_ns - duty->cost_ns) -
                     duty->share * (double)(now_ns - duty->updated_ns);

    duty->debt_ns = MAX(MIN(debt_ns, duty->share * MOST_OWED_NS), -duty->share * MOST_SAVED_NS);
    duty->cost_ns = cost_ns;
    duty->updated_ns = now_ns;
}

bool duty_cycle_wants_pause(const struct duty_cycle *duty)
{
    return !duty->is_paused && duty->debt_ns > 0 && duty->updated_ns >= duty->not_before_ns;
}

bool duty_cycle_wants_resume(const struct duty_cycle *duty)
{
    return duty->is_paused && (duty->debt_ns <= 0 ||
                               duty->updated_ns >= duty->paused_ns + DUTY_CYCLE_LONGEST_PAUSE_NS);
}

void duty_cycle_paused(struct duty_cycle *duty, uint64_t now_ns)
{
    duty->is_paused = true;
    duty->paused_ns = now_ns;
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
