#include "analysis/recording/exact_metrics.h"

#include <math.h>
#include <string.h>

#include "analysis/model/profile_code.h"
#include "analysis/recording/reasons.h"
#include "analysis/util/util.h"

#define NS_PER_S  1e9
#define TOLERANCE 1.03 /* a count and the duration can come from different launches */

static const char no_request[] = "it makes no such request";

/* NAN for a value that has not been read, which spreads to whatever is made from it. */
static double value_of(const struct record_exact *exact, enum record_exact_value id)
{
    return exact->known >> id & 1 ? exact->values[id] : NAN;
}

#define VALUE(name) value_of(exact, RECORD_EXACT_##name)

static uint64_t captured_launches(const struct process_row *row, const struct record_row *window)
{
    return MIN(row->captured_launches,
               recent_count_since(window->launches, window->timed_launches));
}

uint64_t exact_metrics_untimed_ns(const struct process_row *row, const struct record_row *window)
{
    double each_ns = window->timed_launches
                         ? (double)window->total_ns / (double)window->timed_launches
                         : value_of(process_row_exact(row), RECORD_EXACT_DURATION_NS);

    return each_ns > 0 ? (uint64_t)fmin(each_ns * (double)captured_launches(row, window), 0x1p60)
                       : 0;
}

static void set(struct reading *reading, double value, double limit)
{
    if (isfinite(value)) /* fabs, for -0 */
        *reading =
            reading_with_limit((struct reading){ READING_EXACT, .value = fabs(value) }, limit);
}

/* A value well past its peak is a measuring fault, and leaves the reading as it was. */
static void set_within(struct reading *reading, double value, double peak)
{
    if (!(value > peak * TOLERANCE))
        set(reading, value > peak ? peak : value, peak);
}

static void set_share(struct reading *reading, double pct)
{
    set_within(reading, pct, 100);
    *reading = reading_with_limit(*reading, NAN);
}

static void supersede(const struct exact_metrics_input *input, struct reading *reading,
                      double value)
{
    if (!input->is_recent || reading->source != READING_SAMPLED || reading->stale || reading->thin)
        set_within(reading, value, reading->has_limit ? reading->limit : NAN);
}

/* The metrics whose rows name an exact value. */
static void read_direct(const struct exact_metrics_input *input, struct reading *metrics)
{
    const struct record_exact *exact = process_row_exact(input->row);

    for (enum metric_id id = 0; id < METRIC_COUNT; id++) {
        const struct metric *metric = &metric_table[id];
        double value = metric->exact ? value_of(exact, *metric->exact) : NAN;

        if (metric->in_sectors)
            value *= METRIC_SECTOR_BYTES;
        if (metric->unit == METRIC_UNIT_BYTES_PER_S)
            value /= VALUE(DURATION_NS) / NS_PER_S;
        if (!metric_needs_capture(id))
            supersede(input, &metrics[id], value);
        else if (metric->unit == METRIC_UNIT_PCT && !metric->limit)
            set_share(&metrics[id], value);
        else
            set_within(&metrics[id], value, metric->unit == METRIC_UNIT_PCT ? 100 : NAN);
    }
}

/* What a later run counts in place of PM sampling. Integer multiplies saturate the FMA pipe at half
 * of its peak, so its busier half stands for it. */
static void compute_units(const struct exact_metrics_input *input, struct reading *metrics)
{
    const struct record_exact *exact = process_row_exact(input->row);
    struct reading *l2 = &metrics[METRIC_L2_BYTES_PER_S];

    if (!l2->has_limit)
        *l2 = reading_with_limit(*l2, METRIC_SECTOR_BYTES * VALUE(L2_PEAK_SECTORS_PER_S));
    supersede(input, &metrics[METRIC_CYCLES_PER_ISSUE],
              VALUE(WARP_CYCLES) / VALUE(WARP_INSTRUCTIONS));
    supersede(input, &metrics[METRIC_SM_ACTIVE_PCT], VALUE(SM_ACTIVE_PCT));
    if (metrics[METRIC_SM_CLOCK_MHZ].source == READING_UNKNOWN)
        set(&metrics[METRIC_SM_CLOCK_MHZ], VALUE(CLOCK_HZ) / 1e6, NAN);
    supersede(input, &metrics[METRIC_TENSOR_PCT], VALUE(TENSOR_PCT));
    supersede(input, &metrics[METRIC_ALU_PCT], VALUE(ALU_PCT));
    supersede(input, &metrics[METRIC_FMA_PCT], fmax(VALUE(FMA_PCT), VALUE(FMA_HEAVY_PCT)));
    supersede(input, &metrics[METRIC_FP64_PCT], VALUE(FP64_PCT));
}

/* The ideal is the sectors that the bytes used would fill; a request takes at least one. Where
 * the GPU does not count the bytes used, it reads 0. */
static void set_sectors(struct reading *reading, double sectors, double requests, double used_pct)
{
    double each = sectors / requests;

    if (requests == 0)
        reading->why = no_request;
    set(reading, each, used_pct > 0 ? fmin(each, fmax(1, each * used_pct / 100)) : NAN);
}

static void compute_memory(const struct exact_metrics_input *input, struct reading *metrics)
{
    const struct record_exact *exact = process_row_exact(input->row);
    double sm_cycles =
        VALUE(DURATION_NS) / NS_PER_S * VALUE(CLOCK_HZ) * input->device->record.sm_count;
    double wavefronts = VALUE(SHARED_WAVEFRONTS);

    supersede(input, &metrics[METRIC_LOCAL_BYTES_PER_S],
              METRIC_SECTOR_BYTES * (VALUE(LOCAL_LOAD_SECTORS) + VALUE(LOCAL_STORE_SECTORS)) /
                  (VALUE(DURATION_NS) / NS_PER_S));
    set_sectors(&metrics[METRIC_LOAD_SECTORS], VALUE(GLOBAL_LOAD_SECTORS),
                VALUE(GLOBAL_LOAD_REQUESTS), VALUE(GLOBAL_LOAD_USED_PCT));
    set_sectors(&metrics[METRIC_STORE_SECTORS], VALUE(GLOBAL_STORE_SECTORS),
                VALUE(GLOBAL_STORE_REQUESTS), VALUE(GLOBAL_STORE_USED_PCT));
    if (VALUE(GLOBAL_LOAD_SECTORS) + VALUE(GLOBAL_STORE_SECTORS) == 0)
        metrics[METRIC_L1_HIT_PCT].why = metrics[METRIC_L2_HIT_PCT].why = no_request;
    set_within(&metrics[METRIC_SHARED_PCT], 100 * wavefronts / sm_cycles, 100);
    set_share(&metrics[METRIC_BANK_CONFLICT_PCT],
              wavefronts == 0 ? 0 : 100 * VALUE(SHARED_CONFLICTS) / wavefronts);
}

/* FLOPs and the bytes used come from counting code that CUPTI patches in. Where it cannot, all of
 * them read 0, though no access can use nothing. */
static bool was_instrumented(const struct record_exact *exact)
{
    return !(VALUE(GLOBAL_LOAD_SECTORS) + VALUE(GLOBAL_STORE_SECTORS) > 0 &&
             VALUE(GLOBAL_LOAD_USED_PCT) + VALUE(GLOBAL_STORE_USED_PCT) == 0);
}

static void compute_flops(const struct record_exact *exact, bool hfma2_only_loads,
                          struct reading *metrics)
{
    double seconds = VALUE(DURATION_NS) / NS_PER_S;
    double flops_per_fma_hz = 2 * VALUE(CLOCK_HZ);
    double fp16_fmas = hfma2_only_loads ? 0 : VALUE(FP16_FMAS);
    /* Half-precision instructions work on pairs. */
    double fp16 = 2 * (VALUE(FP16_ADDS) + VALUE(FP16_MULS) + 2 * fp16_fmas);
    double fp32 = VALUE(FP32_ADDS) + VALUE(FP32_MULS) + 2 * VALUE(FP32_FMAS);
    double fp64 = VALUE(FP64_ADDS) + VALUE(FP64_MULS) + 2 * VALUE(FP64_FMAS);

    if (fp16 + fp32 + fp64 == 0 && !was_instrumented(exact))
        return;
    set(&metrics[METRIC_FLOPS], fp16 + fp32 + fp64, NAN);
    set(&metrics[METRIC_FP16_FLOPS_PER_S], fp16 / seconds, NAN);
    set_within(&metrics[METRIC_FP32_FLOPS_PER_S], fp32 / seconds,
               VALUE(FP32_PEAK_FMAS_PER_CYCLE) * flops_per_fma_hz);
    set_within(&metrics[METRIC_FP64_FLOPS_PER_S], fp64 / seconds,
               VALUE(FP64_PEAK_FMAS_PER_CYCLE) * flops_per_fma_hz);
}

static void compute_times(const struct exact_metrics_input *input, const struct profile *profile,
                          struct profile_kernel *kernel)
{
    const struct record_exact *exact = process_row_exact(input->row);
    uint64_t untimed_ns = exact_metrics_untimed_ns(input->row, input->window);

    if (!untimed_ns)
        return;
    kernel->total_ns += untimed_ns;
    set(&kernel->metrics[METRIC_TIME_PCT],
        100 * (double)kernel->total_ns / (double)profile->kernel_ns, NAN);
    if (!kernel->timed_launches) {
        set(&kernel->metrics[METRIC_MEAN_NS], VALUE(DURATION_NS), NAN);
        kernel->metrics[METRIC_STDDEV_NS].why = "only one launch was timed, by exact capture";
    }

    /* Launches that were set aside leave the mean of the rest exact, and the total an estimate. */
    bool all_known = kernel->timed_launches + kernel->capture.launches == kernel->launches;
    if (kernel->launches > 1)
        kernel->metrics[METRIC_TIME_PCT].source = READING_SAMPLED;
    if (kernel->launches > 1 && !(all_known && kernel->timed_launches))
        kernel->metrics[METRIC_MEAN_NS].source = READING_SAMPLED;
    else
        kernel->metrics[METRIC_MEAN_NS].source = READING_EXACT;
}

static const char *why_unread(const struct exact_metrics_input *input)
{
    bool running = process_state_is_running(input->state);

    switch (process_row_exact(input->row)->state) {
    case RECORD_EXACT_WAITING:
    case RECORD_EXACT_CAPTURING:
        return running ? "each pass of exact capture takes one more launch"
                       : "each pass of exact capture takes a launch, and there were too few; with "
                         "--complete, one is enough";
    case RECORD_EXACT_DONE:
        return process_row_exact(input->row)->passes == 1
                   ? "among many rows, a minor one gets only the first pass; pick it with --kernel"
                   : "this GPU, or this CUPTI, gave no usable reading of some counters";
    case RECORD_EXACT_NEVER_IDLE:
        return reasons_uncaptured(&input->device->record);
    case RECORD_EXACT_IN_GRAPH:
        return "graph launches stay sampled; for exact figures, launch it outside a graph";
    case RECORD_EXACT_COMMUNICATION:
        return "a communication kernel waits for its peers, so it is never captured alone";
    case RECORD_EXACT_GREEN_CONTEXT:
        return "CUPTI cannot count exactly in a process that has a green context";
    default:
        return input->row->exact_problem ? input->row->exact_problem
               : input->device->problem  ? input->device->problem
                                         : "exact capture failed; `warptop doctor` says more";
    }
}

static struct profile_capture describe(const struct exact_metrics_input *input,
                                       struct profile *profile)
{
    const struct record_exact *exact = process_row_exact(input->row);
    const struct record_status *status = &input->state->status;
    bool unreturned = exact->state == RECORD_EXACT_CAPTURING && status->capturing_since_ns;

    return (struct profile_capture){
        .state = (enum profile_capture_state)(exact->state + 1),
        .passes_done = exact->passes_done,
        .passes = exact->passes,
        .launches = captured_launches(input->row, input->window),
        .unreturned_ns =
            unreturned ? recent_count_since(status->now_ns, status->capturing_since_ns) : 0,
        .why = exact->state == RECORD_EXACT_DONE ? NULL : profile_text(profile, why_unread(input)),
    };
}

static bool lacks_a_figure(const struct reading *metrics)
{
    for (enum metric_id id = 0; id < METRIC_COUNT; id++)
        if (metric_needs_capture(id) && metrics[id].source == READING_UNKNOWN &&
            metrics[id].why != no_request)
            return true;
    return false;
}

/* Marks what the capture has given, which is all that is exact now and was not before. */
static void mark_estimates(const struct reading *before, struct reading *metrics)
{
    for (enum metric_id id = 0; id < METRIC_COUNT; id++) {
        if (metrics[id].source == READING_EXACT &&
            (metric_needs_capture(id) || before[id].source != READING_EXACT))
            metrics[id].source = READING_SAMPLED;
    }
}

/* One pass has room only for PM sampling's counters for these, which leave a part of each out. */
static void mark_partial_units(struct reading *metrics)
{
    static const enum metric_id units[] = { METRIC_L2_PCT, METRIC_FMA_PCT };

    for (size_t i = 0; i < COUNT(units); i++) {
        if (metrics[units[i]].source == READING_EXACT)
            metrics[units[i]].source = READING_SAMPLED;
    }
}

void exact_metrics_compute(const struct exact_metrics_input *input, struct profile *profile,
                           struct profile_kernel *kernel)
{
    struct store_key key = profile_code_key(&profile->functions[kernel->function]);
    const char *why = METRIC_NOT_CAPTURED;

    if (input->row->exact && !(input->row->joined.flags & RECORD_JOINED_ONE_PASS)) {
        kernel->capture = describe(input, profile);
        why = kernel->capture.why ? kernel->capture.why : why_unread(input);
    }
    for (enum metric_id id = 0; id < METRIC_COUNT; id++) {
        if (metric_needs_capture(id))
            kernel->metrics[id] = (struct reading){ .why = why };
    }
    if (!input->row->exact)
        return;
    compute_times(input, profile, kernel);

    struct reading before[METRIC_COUNT];
    memcpy(before, kernel->metrics, sizeof before);
    compute_units(input, kernel->metrics);
    compute_memory(input, kernel->metrics);
    read_direct(input, kernel->metrics);
    compute_flops(process_row_exact(input->row),
                  store_arithmetic(profile->store, key).hfma2_only_loads, kernel->metrics);
    set_within(&kernel->metrics[METRIC_ACTIVE_THREADS],
               value_of(process_row_exact(input->row), RECORD_EXACT_THREADS_PER_INSTRUCTION),
               OCCUPANCY_WARP_THREADS);
    if (input->row->joined.flags & RECORD_JOINED_ESTIMATE)
        mark_estimates(before, kernel->metrics);
    if (input->row->joined.flags & RECORD_JOINED_ONE_PASS)
        mark_partial_units(kernel->metrics);
    if (kernel->capture.state == PROFILE_CAPTURE_DONE && lacks_a_figure(kernel->metrics)) {
        kernel->capture.state = PROFILE_CAPTURE_PARTIAL;
        kernel->capture.why = why;
    }
}
