#include "collectors/totals/cutoff.h"

#include <sys/param.h>

#include "collectors/record/clock.h"
#include "collectors/totals/range_times.h"
#include "collectors/totals/skipped_totals.h"

/* A time this long before the first launch is not on our clock, as under WSL. */
#define OTHER_CLOCK_NS (UINT64_C(365) * 24 * 3600 * CLOCK_S)

uint64_t cutoff_ns(const struct totals *totals)
{
    uint64_t skip_ns = totals->hooks->settings->skip_ns, first_ns = totals->hooks->first_launch_ns;

    if (totals->cutoff.moved_ns || !skip_ns)
        return totals->cutoff.moved_ns;
    return first_ns ? first_ns + skip_ns : UINT64_MAX;
}

bool cutoff_is_ahead(const struct totals *totals)
{
    return cutoff_ns(totals) > clock_wall_ns();
}

bool cutoff_is_on_our_clock(const struct totals *totals, uint64_t start_ns)
{
    return start_ns + OTHER_CLOCK_NS > totals->hooks->first_launch_ns;
}

/* Without a time, a record goes by when it comes. */
bool cutoff_excludes(const struct totals *totals, uint64_t start_ns)
{
    uint64_t at_ns = cutoff_ns(totals);

    return start_ns < at_ns &&
           (cutoff_is_on_our_clock(totals, start_ns) || cutoff_is_ahead(totals));
}

void cutoff_add(struct totals *totals, uint64_t launches, uint64_t graph_launches,
                uint64_t kernel_ns)
{
    totals->cutoff.launches += launches;
    totals->cutoff.graph_launches += graph_launches;
    totals->cutoff.kernel_ns += kernel_ns;
}

void cutoff_move_to_now(struct totals *totals)
{
    struct cutoff *cutoff = &totals->cutoff;

    cutoff->moved_ns = clock_wall_ns();
    cutoff->nominal_cost_ns = totals_nominal_cost_ns(totals);
    cutoff->paused_ns = skipped_totals_paused_ns(totals);
    TABLE_EACH(row, totals->rows.table) {
        const struct record_row *record = &row->record;

        cutoff_add(totals, record->launches, record->graph_launches,
                   record->total_ns + record->untraced_ns);
        cutoff->untraced_launches += record->untraced_launches;
    }
    rows_zero(&totals->rows);
    stack_totals_zero(&totals->stacks);
    range_times_zero(totals);
    totals->events.history.count = 0;
    host_totals_zero(&totals->host);
    stalls_zero(&totals->stalls);
    totals->stale = (struct stale_samples){ 0 };
    TABLE_EACH(function, totals->functions.table) {
        function->shapes = 0;
        function->stale_samples = 0;
        functions_mark(&totals->functions, function);
    }
    GPUS_EACH(gpu, totals) {
        timeline_zero(&gpu->timeline);
        idle_zero(&gpu->idle);
        gpu->untraced_ns = 0;
        for (struct queued_burst *queued = gpu->bursts.oldest; queued; queued = queued->next)
            spans_mark_warmup(&queued->spans);
    }
}

void cutoff_forget_warmup(struct totals *totals)
{
    struct cutoff *cutoff = &totals->cutoff;

    totals->hooks->first_launch_ns = 0;
    cutoff->forgotten_launches = cutoff->launches + cutoff->untraced_launches;
    cutoff->forgotten_ns = cutoff->kernel_ns;
}

struct record_warmup cutoff_warmup(const struct totals *totals)
{
    uint64_t first_ns = totals->hooks->first_launch_ns, at_ns = cutoff_ns(totals);
    uint64_t until_ns = MIN(MAX(clock_wall_ns(), first_ns), at_ns);

    if (!first_ns || at_ns < first_ns)
        return (struct record_warmup){ .remaining_ns = totals->hooks->settings->skip_ns };
    return (struct record_warmup){
        .elapsed_ns = until_ns - MIN(first_ns, until_ns),
        .remaining_ns = at_ns - until_ns,
        .launches = totals->cutoff.launches + totals->cutoff.untraced_launches -
                    totals->cutoff.forgotten_launches,
        .kernel_ns = totals->cutoff.kernel_ns - totals->cutoff.forgotten_ns,
    };
}
