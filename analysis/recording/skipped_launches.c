#include "analysis/recording/skipped_launches.h"

#include <math.h>
#include <sys/param.h>

double skipped_launches_scale(const struct process_state *state)
{
    double estimated_ns = 0, traced_ns = 0, busy_ns = 0, room_ns = 0;

    for (size_t id = 0; state->status.untraced_ns && id < state->row_count; id++) {
        estimated_ns += (double)state->rows[id].totals.row.untraced_ns;
        traced_ns += (double)state->rows[id].totals.row.total_ns;
    }
    for (size_t ordinal = 0; ordinal < RECORD_MAX_DEVICES; ordinal++) {
        const struct process_device *device = state->devices[ordinal];

        /* Work that is queued as a pause ends runs on, until the first traced kernel. */
        if (device && device->activity.kernel_ns) {
            busy_ns += (double)device->activity.kernel_ns;
            room_ns += (double)MAX(state->status.untraced_ns, device->activity.untraced_ns);
        }
    }
    if (estimated_ns == 0 || busy_ns == 0)
        return 1;

    double side_by_side = fmax(traced_ns / busy_ns, 1);
    return fmin(side_by_side * room_ns / estimated_ns, 1);
}

uint64_t skipped_launches_busy_ns(const struct process_state *state, size_t ordinal)
{
    double estimated_ns = 0, traced_ns = 0;

    for (size_t id = 0; id < state->row_count; id++) {
        const struct record_row *row = &state->rows[id].totals.row;

        if (state->functions[row->function].record.device == ordinal) {
            estimated_ns += (double)row->untraced_ns;
            traced_ns += (double)row->total_ns;
        }
    }

    double unshared = (double)state->devices[ordinal]->activity.kernel_ns / fmax(traced_ns, 1);
    return (uint64_t)fmin(estimated_ns * fmin(unshared, 1), 0x1p62);
}

static struct reading estimate(double value)
{
    return (struct reading){ .source = READING_SAMPLED, .value = value };
}

static void doubt(struct reading *reading)
{
    if (reading->source == READING_EXACT)
        reading->source = READING_SAMPLED;
}

/* Most traced launches are from the first seconds, so each pause is weighed in at its own mean. The
 * scale is left out, so that the mean is a traced launch's, as in any other run. */
static double mean_ns(const struct record_row *row, double scale)
{
    return ((double)row->total_ns + (double)row->untraced_ns / scale) /
           ((double)row->timed_launches + (double)row->untraced_launches);
}

void skipped_launches_add(const struct record_row *row, double scale, const struct profile *profile,
                          struct profile_kernel *kernel)
{
    struct reading *metrics = kernel->metrics;

    /* A share is of a total that holds the estimates of other rows. */
    if (profile->untraced_kernel_ns)
        doubt(&metrics[METRIC_TIME_PCT]);
    if (!row->untraced_launches)
        return;
    kernel->untraced_launches = row->untraced_launches;
    kernel->counted_launches = MIN(row->counted_launches, row->untraced_launches);
    kernel->untraced_ns = row->untraced_ns;
    kernel->untraced_error_ns = row->untraced_error_ns;
    kernel->launches += row->untraced_launches;
    kernel->graph_launches += row->untraced_graph_launches;
    kernel->total_ns += row->untraced_ns;
    doubt(&metrics[METRIC_MEAN_NS]);
    doubt(&metrics[METRIC_STDDEV_NS]);
    if (!row->untraced_ns || !profile->kernel_ns)
        return;
    metrics[METRIC_TIME_PCT] =
        estimate(100 * (double)kernel->total_ns / (double)profile->kernel_ns);
    metrics[METRIC_MEAN_NS] = estimate(mean_ns(row, scale));
    if (!row->timed_launches)
        metrics[METRIC_STDDEV_NS].why = "these launches came while the trace was paused";
}
