#include "analysis/recording/row_metrics.h"

#include <math.h>
#include <string.h>

#include "analysis/code/occupancy.h"
#include "analysis/recording/prologue.h"
#include "analysis/recording/varying_grids.h"
#include "collectors/record/dram_peak.h"

#define HALF_RATE_PCT    50
#define NS_PER_S         1e9
#define OVERLAPPED_SHARE 0.9 /* of launches: past it, clean samples are only ramps and tails */
#define COVERED_LAUNCH   0.8 /* less sampled time than this much of one launch is thin */
#define FEW_READY_PCT    10  /* of stall samples: with more, many others were dropped */
#define TOLERANCE_PCT    3.0 /* of the peak: how far sampling error may carry a figure past it */

/* One counter's sums, and the state that every figure made from them has. */
struct sample {
    struct record_sum sum;
    struct reading state;
};

static struct reading unknown(const char *why)
{
    return (struct reading){ .why = why };
}

static struct reading exact(double value)
{
    return (struct reading){ .source = READING_EXACT, .value = value };
}

static struct reading with_value(struct reading state, double value)
{
    if (state.source == READING_UNKNOWN)
        return state;
    if (!isfinite(value))
        return unknown("the counter gave no usable reading");
    state.value = fabs(value); /* -0 */
    return state;
}

/* Sampling error is clamped away; a figure further past its limit cannot be true. */
static struct reading within_limit(struct reading reading, double limit, double tolerance)
{
    if (reading.source != READING_UNKNOWN && limit > 0 && reading.value > limit) {
        if (reading.value <= limit + tolerance)
            reading.value = limit;
        else if (reading.source == READING_MIXED)
            reading = unknown(READING_SWAMPED);
        else
            reading = unknown("the counter read more than is possible, which is a measuring fault");
    }
    return reading_with_limit(reading, limit);
}

bool row_metrics_is_stale(uint64_t ran_ns, uint64_t sampled_ns)
{
    return recent_count_since(ran_ns, sampled_ns) > ROW_METRICS_STALE_NS;
}

static uint32_t sm_count_of(const struct record_device *device, const struct record_row *row)
{
    return row->sm_count && row->sm_count < device->sm_count ? row->sm_count : device->sm_count;
}

/* The counters' peaks are of the whole GPU, and a green context owns only some of its SMs. */
static double own_part(const struct row_metrics_input *input, enum record_counter counter)
{
    const struct record_device *device = input->setting.device;
    bool is_of_all_sms = counter != RECORD_COUNTER_WARPS && counter != RECORD_COUNTER_DRAM &&
                         counter != RECORD_COUNTER_L2 && counter != RECORD_COUNTER_L2_BUSY;

    return is_of_all_sms && input->whole->row.sm_count && device->sm_count
               ? (double)sm_count_of(device, &input->whole->row) / device->sm_count
               : 1;
}

static bool is_sampled(const struct record_sum *sum)
{
    return sum->busy_ns > 0;
}

static struct sample pick_sums(const struct recent_row *totals, enum record_counter counter)
{
    const struct record_sum *clean = &totals->counters.sums[counter].clean;
    const struct record_sum *mixed = &totals->counters.sums[counter].mixed;
    const struct record_row *row = &totals->row;
    bool overlapped =
        row->overlapped_launches &&
        (double)row->overlapped_launches >= OVERLAPPED_SHARE * (double)row->timed_launches;

    if (is_sampled(clean) && !overlapped)
        return (struct sample){ *clean, { .source = READING_SAMPLED } };
    if (!is_sampled(clean) && !is_sampled(mixed))
        return (struct sample){ 0 };

    return (struct sample){
        .sum = { clean->count + mixed->count, clean->capacity + mixed->capacity,
                 clean->busy_ns + mixed->busy_ns, clean->launch_ns + mixed->launch_ns,
                 clean->launches + mixed->launches },
        .state.source = READING_MIXED,
        .state.why = overlapped ? "it runs at the same time as other kernels or copies"
                                : "every sample of it also holds other GPU work",
    };
}

static double sampled_launch_ns(const struct record_sum *sum, const struct record_row *row)
{
    /* A window can hold samples of a launch that was counted before it began. And the few
     * that were sampled do not stand for the others if their shapes differ. */
    if (!sum->launches || (row->folded && row->timed_launches))
        return (double)row->total_ns / (double)row->timed_launches;
    return sum->launch_ns / (double)sum->launches;
}

static struct sample take_sample(const struct row_metrics_input *input, enum record_counter counter)
{
    const struct recent_row *whole = input->whole;
    struct sample sample = pick_sums(input->window, counter);
    struct sample older = pick_sums(whole, counter);
    bool stale = row_metrics_is_stale(whole->row.last_end_ns, whole->counters.sampled_ns);

    if (sample.state.source == READING_UNKNOWN && older.state.source != READING_UNKNOWN) {
        sample = older;
        stale = true;
    }
    if (sample.state.source != READING_UNKNOWN) {
        sample.sum.capacity *= own_part(input, counter);
        sample.state.stale = stale;
        /* Provisional sums are of the same part of each launch, however many there are. */
        sample.state.thin =
            whole->counters.provisional >> counter & 1 ||
            sample.sum.busy_ns < COVERED_LAUNCH * sampled_launch_ns(&sample.sum, &whole->row);
    } else if (!input->setting.problem && input->setting.device->lacks_counters >> counter & 1) {
        sample.state = unknown(input->setting.lacking ? input->setting.lacking
                                                      : "this chip lacks the counter");
    } else if (counter == RECORD_COUNTER_L2_BUSY &&
               pick_sums(whole, RECORD_COUNTER_L2).state.source != READING_UNKNOWN) {
        sample.state = unknown("the run was recorded without this counter");
    } else {
        sample.state = unknown(reasons_unsampled(&input->setting, RECORD_SAMPLER_COUNTERS));
    }
    return sample;
}

static struct reading pct_of_capacity(const struct sample *sample)
{
    return with_value(sample->state, 100 * sample->sum.count / sample->sum.capacity);
}

static struct reading share_of_peak(const struct row_metrics_input *input,
                                    enum record_counter counter)
{
    struct sample sample = take_sample(input, counter);

    return within_limit(pct_of_capacity(&sample), 100, TOLERANCE_PCT);
}

static double per_second(double amount, const struct record_sum *sum)
{
    return is_sampled(sum) ? amount / sum->busy_ns * NS_PER_S : 0;
}

static struct reading rate_within_peak(struct reading state, double rate, double peak)
{
    return within_limit(with_value(state, rate), peak, peak * TOLERANCE_PCT / 100);
}

static struct reading byte_rate(const struct row_metrics_input *input, enum record_counter counter,
                                double unit_bytes, double known_peak)
{
    struct sample sample = take_sample(input, counter);
    double peak = unit_bytes * per_second(sample.sum.capacity, &sample.sum);

    return rate_within_peak(sample.state, unit_bytes * per_second(sample.sum.count, &sample.sum),
                            peak > 0 ? peak : known_peak);
}

static struct reading bytes_per_launch(const struct sample *sample, const struct record_row *row)
{
    const struct record_sum *sum = &sample->sum;

    return with_value(sample->state, METRIC_SECTOR_BYTES * per_second(sum->count, sum) / NS_PER_S *
                                         sampled_launch_ns(sum, row));
}

static void compute_local(const struct row_metrics_input *input, struct reading *metrics)
{
    struct sample loads = take_sample(input, RECORD_COUNTER_LOCAL_LOAD);
    struct sample stores = take_sample(input, RECORD_COUNTER_LOCAL_STORE);
    double rate = METRIC_SECTOR_BYTES * (per_second(loads.sum.count, &loads.sum) +
                                         per_second(stores.sum.count, &stores.sum));
    double peak = METRIC_SECTOR_BYTES * fmax(per_second(loads.sum.capacity, &loads.sum),
                                             per_second(stores.sum.capacity, &stores.sum));

    if (input->function->stack_bytes == 0) {
        metrics[METRIC_LOCAL_LOAD_BYTES] = metrics[METRIC_LOCAL_STORE_BYTES] = exact(0);
        metrics[METRIC_LOCAL_BYTES_PER_S] = reading_with_limit(exact(0), peak);
        return;
    }
    metrics[METRIC_LOCAL_LOAD_BYTES] = bytes_per_launch(&loads, &input->whole->row);
    metrics[METRIC_LOCAL_STORE_BYTES] = bytes_per_launch(&stores, &input->whole->row);
    metrics[METRIC_LOCAL_BYTES_PER_S] =
        rate_within_peak(reading_sum(loads.state, stores.state), rate, peak);
}

/* Returns why there is no ceiling, or NULL. */
static const char *find_ceiling(const struct row_metrics_input *input, struct occupancy *ret)
{
    const struct record_row *row = &input->window->row;
    struct occupancy_launch launch = profile_launch(input->function, &row->shape);
    struct occupancy ceiling;

    launch.carveout_bytes = row->shared_executed_bytes;
    if (row->folded && !varying_grids_include(&input->whole->row))
        return "this row stands for many launch shapes";
    if (!occupancy_compute(input->setting.device, &launch, &ceiling) || !ceiling.blocks_per_sm)
        return WARPTOP_HAVE_CUDA ? "this build cannot work out how many blocks fit on this GPU"
                                 : "warptop was built without the CUDA toolkit";
    *ret = ceiling;

    /* The driver picks a carve-out just large enough for the blocks that fit anyway. */
    launch.carveout_bytes = 0;
    if (ret->limiters & OCCUPANCY_SHARED &&
        occupancy_compute(input->setting.device, &launch, &ceiling) &&
        ceiling.blocks_per_sm == ret->blocks_per_sm)
        ret->limiters = ceiling.limiters;
    return NULL;
}

/* Of one launch; where the grid varies, their mean. */
static struct reading blocks_of(const struct record_row *row)
{
    if (!row->folded)
        return exact(profile_volume(row->shape.grid));
    return with_value((struct reading){ .source = READING_SAMPLED },
                      (double)row->blocks / (double)row->launches);
}

static struct reading waves(const struct row_metrics_input *input, const struct occupancy *ceiling)
{
    const struct record_row *row = &input->window->row;
    struct reading blocks = blocks_of(&input->whole->row);
    double cluster_blocks = profile_volume(row->shape.cluster);
    double resident = (double)ceiling->blocks_per_sm * sm_count_of(input->setting.device, row);

    if (cluster_blocks > 0 && row->max_active_clusters)
        resident = cluster_blocks * row->max_active_clusters;
    else if (cluster_blocks > 1)
        return unknown("the trace does not say how many of its clusters fit");
    return resident > 0 ? with_value(blocks, blocks.value / resident)
                        : unknown("the recording does not say how many SMs there are");
}

static struct reading without_prologue(const struct row_metrics_input *input,
                                       const struct sample *warps, double ceiling_pct)
{
    const struct record_device *device = input->setting.device;
    const struct record_row *row = &input->whole->row;
    struct reading traced = pct_of_capacity(warps);
    double warps_per_pct = (double)device->threads_per_sm / OCCUPANCY_WARP_THREADS / 100;
    double block_warps = ceil(profile_volume(row->shape.block) / OCCUPANCY_WARP_THREADS);
    double warp_cycles =
        warps->sum.count / warps->sum.busy_ns * sampled_launch_ns(&warps->sum, row);
    struct prologue_residency residency = {
        .warps = traced.value * warps_per_pct,
        .ceiling_warps = ceiling_pct * warps_per_pct,
        .life_cycles = warp_cycles / (blocks_of(row).value * block_warps),
        .block_warps = block_warps,
        .sm_count = sm_count_of(device, row),
        .issue_pct = share_of_peak(input, RECORD_COUNTER_ISSUE).value,
    };

    return with_value(traced,
                      traced.value * (prologue_untraced_warps(&residency) / residency.warps));
}

static void compute_occupancy(const struct row_metrics_input *input, struct profile_kernel *kernel)
{
    struct occupancy ceiling = { 0 };
    const char *no_ceiling = find_ceiling(input, &ceiling);
    struct sample sample = take_sample(input, RECORD_COUNTER_WARPS);
    struct reading achieved = pct_of_capacity(&sample);
    struct reading grid_waves = no_ceiling ? unknown(no_ceiling) : waves(input, &ceiling);

    /* The blocks of a single wave are all resident at once, however long they live. */
    if (achieved.source == READING_SAMPLED && achieved.value > 0 && grid_waves.value > 1)
        achieved = without_prologue(input, &sample, ceiling.pct);
    achieved = within_limit(achieved, no_ceiling ? 100 : ceiling.pct, TOLERANCE_PCT);
    kernel->metrics[METRIC_OCCUPANCY_PCT] = reading_with_limit(achieved, ceiling.pct);
    kernel->metrics[METRIC_WAVES] = grid_waves;
    kernel->blocks_per_sm = ceiling.blocks_per_sm;
    kernel->limiters = ceiling.limiters;
    kernel->green_sm_count =
        input->whole->row.sm_count ? sm_count_of(input->setting.device, &input->whole->row) : 0;
}

static void compute_times(const struct row_metrics_input *input, struct reading *metrics)
{
    const struct record_row *row = &input->window->row;
    double timed = (double)row->timed_launches;
    struct reading state = {
        .source = row->timed_launches < row->launches ? READING_SAMPLED : READING_EXACT,
    };

    if (!row->timed_launches)
        state = unknown("its launches were still running when they were recorded");
    metrics[METRIC_TIME_PCT] = with_value(
        state, input->kernel_ns ? 100 * (double)row->total_ns / (double)input->kernel_ns : 0);
    metrics[METRIC_MEAN_NS] = with_value(state, (double)row->total_ns / timed);
    metrics[METRIC_STDDEV_NS] =
        row->timed_launches == 1
            ? unknown("one launch has no spread")
            : with_value(state, sqrt(row->squared_deviations_ns2 / (timed - 1)));
}

static struct reading cycles_by_samples(const struct profile_stalls *stalls)
{
    struct reading state = profile_stall(stalls, RECORD_STALL_SELECTED);

    if (stalls->source != READING_UNKNOWN && stalls->pct[RECORD_STALL_SELECTED] <= 0)
        return unknown("no sample caught a warp issuing");
    if (stalls->pct[RECORD_STALL_NOT_SELECTED] >= FEW_READY_PCT)
        return unknown("stall samples miss some of a busy kernel's warps, and it has no counters "
                       "to make up for that; --complete fetches them");
    return with_value(state, 100 / stalls->pct[RECORD_STALL_SELECTED]);
}

/* The counters see every warp, while the samples do not: see prologue.h. */
static struct reading cycles_per_issue(const struct row_metrics_input *input)
{
    struct sample warps = take_sample(input, RECORD_COUNTER_WARPS);
    struct sample issue = take_sample(input, RECORD_COUNTER_ISSUE);

    if (!(warps.sum.count > 0 && issue.sum.count > 0))
        return cycles_by_samples(&input->stalls);
    return with_value(reading_sum(warps.state, issue.state),
                      per_second(warps.sum.count, &warps.sum) /
                          per_second(issue.sum.count, &issue.sum));
}

/* The capacity for instructions counts every cycle of an SM, and that for warps its active ones. */
static void compute_sm_cycles(const struct row_metrics_input *input, struct reading *metrics)
{
    const struct record_device *device = input->setting.device;
    struct sample warps = take_sample(input, RECORD_COUNTER_WARPS);
    struct sample issue = take_sample(input, RECORD_COUNTER_ISSUE);
    double all_per_s = per_second(issue.sum.capacity, &issue.sum) / OCCUPANCY_SCHEDULERS;
    double active_per_s = per_second(warps.sum.capacity, &warps.sum) * OCCUPANCY_WARP_THREADS /
                          device->threads_per_sm;

    metrics[METRIC_SM_CLOCK_MHZ] =
        with_value(issue.state, all_per_s / sm_count_of(device, &input->whole->row) / 1e6);
    metrics[METRIC_SM_ACTIVE_PCT] = with_value(reading_sum(warps.state, issue.state),
                                               fmin(100 * active_per_s / all_per_s, 100));
}

void row_metrics_fit_l2_limit(struct reading *metrics)
{
    const struct reading *use = &metrics[METRIC_L2_PCT];
    struct reading *rate = &metrics[METRIC_L2_BYTES_PER_S];

    if (use->source != READING_UNKNOWN && use->value > 0 && rate->value > 0)
        *rate = reading_with_limit(*rate, 100 * rate->value / use->value);
}

bool row_metrics_halves_fp32_products(const struct record_device *device)
{
    return memmem(device->name, sizeof device->name, "GeForce", strlen("GeForce")) != NULL;
}

/* At half rate, the counter of RTX 30 and 40 reads half. Whether that of other GeForce GPUs does is
 * not known, so there a reading that could be either has no limit. */
static struct reading tensor_use(const struct row_metrics_input *input)
{
    struct reading use = share_of_peak(input, RECORD_COUNTER_TENSOR);

    if (!input->at_half_rate || use.value > HALF_RATE_PCT + TOLERANCE_PCT)
        return use;
    return within_limit(use, input->setting.device->compute_major == 8 ? HALF_RATE_PCT : 0,
                        TOLERANCE_PCT);
}

void row_metrics_compute(const struct row_metrics_input *input, struct profile_kernel *kernel)
{
    struct reading *metrics = kernel->metrics;

    compute_times(input, metrics);
    compute_occupancy(input, kernel);
    compute_local(input, metrics);
    compute_sm_cycles(input, metrics);
    metrics[METRIC_CYCLES_PER_ISSUE] = cycles_per_issue(input);
    metrics[METRIC_DRAM_BYTES_PER_S] =
        byte_rate(input, RECORD_COUNTER_DRAM, 1, dram_peak_bytes_per_s(input->setting.device));
    for (enum metric_id id = 0; id < METRIC_COUNT; id++) {
        const struct metric *metric = &metric_table[id];

        if (metric->counter && metric->unit == METRIC_UNIT_PCT)
            metrics[id] = share_of_peak(input, *metric->counter);
        else if (metric->counter)
            metrics[id] =
                byte_rate(input, *metric->counter, metric->in_sectors ? METRIC_SECTOR_BYTES : 1, 0);
    }
    metrics[METRIC_TENSOR_PCT] = tensor_use(input);
}
