#include "collectors/totals/burst_queue.h"

#include <utlist.h>

#include "collectors/record/clock.h"
#include "collectors/totals/attribute.h"

#define MAX_QUEUED 16
/* Samples begin a little before the call that starts them returns, and end after the stop. */
#define MARGIN_NS (2 * CLOCK_MS)

struct queued_burst *burst_queue_add(struct burst_queue *queue, const struct chip *chip,
                                     struct slice slice)
{
    struct queued_burst *queued;
    int count;

    LL_COUNT(queue->oldest, queued, count);
    if (count == MAX_QUEUED || !(queued = calloc(1, sizeof *queued)))
        return NULL;
    queued->chip = chip;
    queued->slice = slice;
    queued->from_ns = clock_wall_ns() - MARGIN_NS;
    queued->until_ns = UINT64_MAX;
    queued->incomplete = queue->incomplete;
    LL_APPEND(queue->oldest, queued);
    return queued;
}

void burst_queue_remove(struct burst_queue *queue, struct queued_burst *queued)
{
    LL_DELETE(queue->oldest, queued);
    spans_deinit(&queued->spans);
    free(queued);
}

void burst_queue_note(struct burst_queue *queue, struct span span)
{
    for (struct queued_burst *queued = queue->oldest; queued; queued = queued->next)
        if (span.end_ns >= queued->from_ns && span.start_ns - MARGIN_NS <= queued->until_ns)
            queued->incomplete |= !spans_add(&queued->spans, span);
}

void burst_queue_note_incomplete(struct burst_queue *queue)
{
    queue->incomplete = true;
    for (struct queued_burst *queued = queue->oldest; queued; queued = queued->next)
        queued->incomplete = true;
}

struct attribution {
    struct rows *rows;
    const struct queued_burst *queued;
    const struct chip_set *set;
};

static void credit(void *context, const struct attribute_share *share)
{
    const struct attribution *attribution = context;
    const struct slice *slice = &attribution->queued->slice;
    struct row *row = attribution->rows->by_id[share->row];
    struct coverage *coverage = &row->coverage;
    bool suits = slice_interval_suits(slice->interval_ns, coverage->kernel_ns);

    /* A launch's start can be very unlike its end, so a part counts only if no burst could hold
     * all. */
    if (!share->whole && !(suits && coverage->kernel_ns > slice_window_ns(slice->interval_ns)))
        return;
    row_add_sums(row, share->sums, chip_set_counters(attribution->set),
                 share->clean ? ROW_SUMS_CLEAN : ROW_SUMS_MIXED);
    if (!suits && !share->clean)
        return;
    coverage->instruments[slice->instrument].launches += share->clean;
    coverage->instruments[slice->instrument].mixed += !share->clean;
    coverage->instruments[slice->instrument].seen_ns = attribution->queued->until_ns;
}

void burst_queue_attribute(struct burst_queue *queue, const struct record_device *device,
                           uint64_t complete_ns, struct rows *rows, const struct log *log)
{
    struct queued_burst *queued;

    while ((queued = queue->oldest) && queued->until_ns != UINT64_MAX &&
           queued->until_ns <= complete_ns) {
        const struct chip_set *set = &queued->chip->sets[queued->slice.instrument - INSTRUMENT_PM];
        struct attribute_input input = {
            .burst = &queued->burst,
            .spans = &queued->spans,
            .warps_per_sm = device->threads_per_sm / 32,
            .counts_switches = chip_set_has(set, CHIP_SLOT_SWITCHES),
            .incomplete = queued->incomplete,
        };

        log_debug(log, "burst of %zu samples over %zu launches and copies%s", queued->burst.count,
                  queued->spans.count, queued->incomplete ? ", and unknown work" : "");
        spans_sort(&queued->spans);
        attribute_burst(&input, credit, &(struct attribution){ rows, queued, set });
        burst_queue_remove(queue, queued);
    }
}
