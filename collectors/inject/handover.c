#include "collectors/inject/handover.h"

#include "collectors/inject/calls.h"
#include "collectors/inject/debug.h"
#include "collectors/inject/gate.h"
#include "collectors/inject/intake.h"
#include "collectors/inject/rest.h"
#include "collectors/inject/settings.h"
#include "collectors/inject/trace.h"
#include "collectors/inject/turns.h"
#include "collectors/policy/budget.h"

static struct budget budget;

/* Waiting for a flush is the trace's cost, and would go on with no sampler. */
static uint64_t charged_ns(void)
{
    return gate_holds().total_ns - trace_held_ns();
}

uint64_t handover_budget_ns(void)
{
    budget_update(&budget, clock_steady_ns(), charged_ns());
    /* Whoever asks for --exact has chosen figures over speed. */
    return settings.exact ? BUDGET_FULL_NS : budget_left_ns(&budget);
}

struct outlook handover_outlook(const struct gpu *gpu)
{
    return (struct outlook){
        .now_ns = clock_steady_ns(),
        .budget_ns = handover_budget_ns(),
        .queue_ns = gpu->queue_ns,
        .backlog_ns = intake_backlog_ns(),
        .program_waits = calls_counts().waits != gpu->waits_at_refusal,
    };
}

void handover_forgive(void)
{
    uint64_t held_ns = charged_ns();

    if (held_ns > budget.held_ns)
        budget_forgive(&budget, held_ns - budget.held_ns);
}

/* Launches are counted for the process, so this can only be told with a single GPU. */
bool handover_is_silenced(const struct gpu *gpu)
{
    return gpu->schedule.turn.need == NEED_STALLS && gpu->launches == gpu->launches_at_turn &&
           calls_counts().kernel_launches > gpu->calls_at_turn && intake_is_drained() &&
           gpus_all() == gpu && !gpu->next;
}

static bool rest_within(struct gpu *gpu, uint64_t patience_ns)
{
    if (patience_ns == 0) {
        if (gpu->schedule.refusals == 0)
            gpu->record.refusal = RECORD_REFUSAL_BUDGET;
        return false;
    }
    gpu->record.refusal = rest_reach(gpu, patience_ns);
    if (gpu->record.refusal != RECORD_REFUSAL_NONE) {
        debug("no rest within %llu ms, cause %u", (unsigned long long)(patience_ns / CLOCK_MS),
              gpu->record.refusal);
        schedule_refused(&gpu->schedule, clock_steady_ns());
        gpu->waits_at_refusal = calls_counts().waits;
        return false;
    }
    schedule_rested(&gpu->schedule);
    intake_collect();
    gpu->incomplete = false;
    if (handover_is_silenced(gpu)) {
        intake_add_lost(calls_counts().kernel_launches - gpu->calls_at_turn);
        turns_end(gpu);
        turns_release(gpu, RECORD_ACCESS_BUSY, (struct fault_text){ "" });
    }
    return true;
}

bool handover_rest(struct gpu *gpu, bool asked)
{
    struct outlook outlook = handover_outlook(gpu);
    uint64_t patience_ns = schedule_patience_ns(&gpu->schedule, &outlook, asked);

    if (patience_ns && !asked)
        rest_await_lull(gpu);
    if (!rest_within(gpu, patience_ns))
        return false;
    /* The GPU worked throughout, so the program lost at most its lead on the queue. */
    if (asked)
        budget_forgive(&budget, (clock_steady_ns() - outlook.now_ns) / 4 * 3);
    return true;
}

bool handover_rest_for_capture(struct gpu *gpu)
{
    struct outlook outlook = handover_outlook(gpu);

    outlook.budget_ns = BUDGET_FULL_NS;
    return rest_within(gpu, schedule_patience_ns(&gpu->schedule, &outlook, true));
}

static bool change_to_stalls(struct gpu *gpu, struct turn turn)
{
    bool has_counters = turns_wake(gpu);

    turns_end(gpu);

    bool begun = has_counters && clock_steady_ns() >= gpu->retry_ns && turns_begin(gpu, turn);
    gate_open();
    return begun;
}

bool handover_change(struct gpu *gpu, struct turn turn)
{
    if (turn.need == NEED_STALLS)
        return change_to_stalls(gpu, turn);
    turns_end(gpu);
    gate_open();
    return turns_claim(gpu, turn);
}
