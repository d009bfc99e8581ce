#include "collectors/totals/gpm_queue.h"

#include <sys/param.h>

#include "collectors/record/clock.h"
#include "collectors/record/dram_peak.h"
#include "collectors/totals/cutoff.h"

/* A kernel that has kept the trace back for this long may be long enough. */
#define LONG_KERNEL_NS (100 * CLOCK_MS)
/* NVML refreshes its counts every 100 ms, so a reading may begin that much before its time. */
#define REFRESH_NS (120 * CLOCK_MS)
/* Of a shorter launch, the ends that go unread are more than a fifth. */
#define WELL_READ_NS (2 * CLOCK_S)
/* Readings merge until each is this part of the kernel's time so far, so that hours fit. */
#define READINGS_PER_KERNEL 16

#define FIRST_MAJOR_WITH_GPM 9
#define WARP_THREADS         32
#define NEEDED               (1U << GPM_SMS_ACTIVE | 1U << GPM_WARPS | 1U << GPM_DRAM)

void gpm_queue_watch(struct gpu *gpu)
{
    struct record_device device = gpu->device;

    smi_index_fill(&gpu->totals->hooks->smi, &device);
    if (gpu->totals->consumer.stalled_ns >= LONG_KERNEL_NS && device.has_smi_index &&
        device.compute_major >= FIRST_MAJOR_WITH_GPM)
        gpm_watch_ask(&gpu->gpm.watch, device.smi_index);
}

/* The reading that a span extends, or a new one; NULL if there is no room. */
static struct gpm_reading *reading_for(struct gpm_queue *queue, const struct gpm_span *span,
                                       uint64_t stalled_ns)
{
    struct gpm_reading *last = queue->count ? &queue->readings[queue->count - 1] : NULL;

    if (last && last->until_ns == span->start_ns &&
        span->end_ns - last->from_ns <= stalled_ns / READINGS_PER_KERNEL)
        return last;
    if (queue->count == GPM_QUEUE_SPANS)
        return NULL;
    queue->readings[queue->count] = (struct gpm_reading){ .from_ns = span->start_ns };
    return &queue->readings[queue->count++];
}

void gpm_queue_fill(struct gpu *gpu)
{
    struct gpm_queue *queue = &gpu->gpm;

    for (struct gpm_watch_span taken; gpm_watch_take(&queue->watch, &taken);) {
        const struct gpm_span *span = &taken.gpm;
        const float *pct = span->values.of;
        double ns = (double)(span->end_ns - span->start_ns);
        double cycles = ns * taken.sm_mhz / 1e3;

        log_debug(gpu->totals->hooks->log, "GPM: SMs %.1f%%, warps %.1f%%, DRAM %.1f%%, %u MHz%s",
                  pct[GPM_SMS_ACTIVE], pct[GPM_WARPS], pct[GPM_DRAM], taken.sm_mhz,
                  taken.was_alone ? "" : ", perhaps with another process");
        if (!taken.was_alone || !taken.sm_mhz || (span->values.known & NEEDED) != NEEDED ||
            span->end_ns <= span->start_ns || queue->reach_ns + REFRESH_NS > span->start_ns)
            continue;

        struct gpm_reading *reading = reading_for(queue, span, gpu->totals->consumer.stalled_ns);
        if (!reading)
            continue;
        reading->until_ns = span->end_ns;
        reading->sm_cycles += pct[GPM_SMS_ACTIVE] / 100 * cycles;
        reading->warp_cycles += pct[GPM_WARPS] / 100 * cycles;
        reading->dram_ns += pct[GPM_DRAM] / 100 * ns;
    }
}

void gpm_queue_note(struct gpm_queue *queue, struct span span)
{
    queue->reach_ns = MAX(queue->reach_ns, span.end_ns);
    for (size_t i = 0; i < queue->count && queue->readings[i].from_ns - REFRESH_NS < span.end_ns;
         i++) {
        struct gpm_reading *reading = &queue->readings[i];
        bool fills =
            span.start_ns <= reading->from_ns - REFRESH_NS && span.end_ns >= reading->until_ns;

        if (span.start_ns >= reading->until_ns)
            continue;
        reading->is_shared |= !fills || reading->launch.end_ns || span.row == SPAN_COPY;
        reading->launch = span;
    }
}

/* In the units of PM sampling, whose sums these join. */
static void credit(struct gpu *gpu, const struct gpm_reading *reading)
{
    const struct record_device *device = &gpu->device;
    const struct span *launch = &reading->launch;
    bool is_first = launch->start_ns != gpu->gpm.credited_ns;
    double warp_slots = (double)device->sm_count * device->threads_per_sm / WARP_THREADS;
    double bytes_per_ns = dram_peak_bytes_per_s(device) / CLOCK_S;
    uint32_t counters = (reading->sm_cycles > 0 ? 1U << RECORD_COUNTER_WARPS : 0) |
                        (bytes_per_ns > 0 ? 1U << RECORD_COUNTER_DRAM : 0);
    const struct record_sum times = {
        .busy_ns = (double)(reading->until_ns - reading->from_ns),
        .launch_ns = is_first ? (double)(launch->end_ns - launch->start_ns) : 0,
        .launches = is_first,
    };
    struct record_sum sums[RECORD_COUNTER_COUNT] = {
        [RECORD_COUNTER_WARPS] = times,
        [RECORD_COUNTER_DRAM] = times,
    };

    sums[RECORD_COUNTER_WARPS].count = reading->warp_cycles * warp_slots;
    sums[RECORD_COUNTER_WARPS].capacity = reading->sm_cycles * warp_slots;
    sums[RECORD_COUNTER_DRAM].count = reading->dram_ns * bytes_per_ns;
    sums[RECORD_COUNTER_DRAM].capacity = times.busy_ns * bytes_per_ns;
    row_add_sums(gpu->totals->rows.by_id[launch->row], sums, counters,
                 launch->end_ns - launch->start_ns >= WELL_READ_NS ? ROW_SUMS_CLEAN
                                                                   : ROW_SUMS_PROVISIONAL);
    gpu->gpm.credited_ns = launch->start_ns;
}

void gpm_queue_attribute(struct gpu *gpu)
{
    struct gpm_queue *queue = &gpu->gpm;
    const struct totals *totals = gpu->totals;
    size_t done = 0;

    for (; done < queue->count && queue->readings[done].until_ns <= totals->consumer.complete_ns;
         done++) {
        const struct gpm_reading *reading = &queue->readings[done];

        /* Work with no record, or with no times, may have run at any time. */
        if (reading->launch.end_ns && !reading->is_shared && !gpu->bursts.incomplete &&
            !reading->launch.is_warmup && !cutoff_excludes(totals, reading->launch.start_ns))
            credit(gpu, reading);
    }
    queue->count -= done;
    memmove(queue->readings, queue->readings + done, queue->count * sizeof *queue->readings);
}
