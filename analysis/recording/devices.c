#include "analysis/recording/devices.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <uthash.h>

#include "analysis/model/job.h"
#include "analysis/recording/row_metrics.h"
#include "analysis/util/memory.h"
#include "collectors/record/dram_peak.h"
#include "collectors/record/uuid.h"

/* Less than this share of the kernel time is too little to scale up to the rest. */
#define LEAST_SAMPLED_SHARE 0.5

struct gpu {
    size_t index;
    enum record_sampler sampler;
    const struct record_process *witness; /* the first that knows its number, or else the first */
    int32_t smi_index;
    const struct process_device **users;
    size_t user_count;
    UT_hash_handle hh;
};

static struct gpu *join(struct gpu **gpus, const struct process_state *state,
                        const struct process_device *device)
{
    const struct record_device *record = &device->record;
    struct gpu *gpu;

    HASH_FIND(hh, *gpus, record->uuid, sizeof record->uuid, gpu);
    if (!gpu) {
        gpu = memory_array(1, sizeof *gpu);
        gpu->index = HASH_COUNT(*gpus);
        gpu->witness = &state->process;
        gpu->smi_index = -1;
        HASH_ADD_KEYPTR(hh, *gpus, record->uuid, sizeof record->uuid, gpu);
    }
    if (gpu->smi_index < 0 && record->has_smi_index) {
        gpu->witness = &state->process;
        gpu->smi_index = (int32_t)(record->smi_index & INT32_MAX);
    }
    APPEND(gpu->users, gpu->user_count, device);
    if (process_state_is_running(state) && record->sampler != RECORD_SAMPLER_NONE &&
        record->sampler <= RECORD_SAMPLER_EXACT)
        gpu->sampler = record->sampler;
    return gpu;
}

/* The process that had the counters knows most; failing that, one that knows why it had none. */
static const struct process_device *best_informed(const struct gpu *gpu)
{
    const struct process_device *best = gpu->users[0];

    for (size_t i = 0; i < gpu->user_count; i++) {
        if (gpu->users[i]->record.access == RECORD_ACCESS_OK)
            return gpu->users[i];
        if (gpu->users[i]->problem && !best->problem)
            best = gpu->users[i];
    }
    return best;
}

static void describe(const struct gpu *gpu, struct profile *profile, struct profile_device *device)
{
    const struct process_device *best = best_informed(gpu);
    const struct record_device *record = &best->record;

    device->name = profile_field(profile, record->name, sizeof record->name);
    device->uuid = profile_text(profile, uuid_text(record->uuid).text);
    device->arch = profile_text(
        profile, phrase_printf("sm_%u%u", record->compute_major, record->compute_minor).text);
    if (*gpu->witness->host)
        device->host = profile_field(profile, gpu->witness->host, sizeof gpu->witness->host);
    device->smi_index = gpu->smi_index;
    device->limits = *record;
    device->sampler = gpu->sampler;
    device->problem = profile_text(profile, best->problem);
}

static void add_load(struct record_estimate *sum, const struct record_estimate *more)
{
    sum->count += more->count;
    sum->capacity += more->capacity;
    sum->busy_ns += more->busy_ns;
}

static struct record_bucket sum_buckets(const struct gpu *gpu, uint64_t index)
{
    struct record_bucket sums = { 0 };

    for (size_t i = 0; i < gpu->user_count; i++) {
        const struct record_bucket *b = process_device_bucket(gpu->users[i], index);

        if (!b)
            continue;
        sums.kernel_ns += b->kernel_ns;
        sums.copy_ns += b->copy_ns;
        add_load(&sums.warps, &b->warps);
        add_load(&sums.issue, &b->issue);
        add_load(&sums.dram, &b->dram);
    }
    return sums;
}

/* The mean over a bucket, idle time included. */
static struct reading mean_load(const struct record_estimate *load, uint64_t kernel_ns,
                                double busy_share, double peak, const char *problem)
{
    struct reading reading = { .has_limit = peak > 0, .limit = peak };
    double share = fmin(fabs(load->count) / load->capacity, 1);

    if (problem || peak <= 0) {
        reading.why = problem ? problem : "the GPU's peak is not known";
    } else if (kernel_ns == 0) {
        reading.source = READING_EXACT;
    } else if (load->capacity <= 0 || load->busy_ns < LEAST_SAMPLED_SHARE * (double)kernel_ns) {
        reading.why = "the kernels that ran then were not sampled yet";
    } else {
        reading.source = READING_SAMPLED;
        reading.value = share * busy_share * peak;
    }
    return reading;
}

static struct profile_bucket make_bucket(const struct profile_device *device,
                                         const struct record_bucket *sums, double length_ns)
{
    double busy = fmin((double)sums->kernel_ns / length_ns, 1);
    double warp_slots = (double)device->limits.threads_per_sm / OCCUPANCY_WARP_THREADS;
    double dram_peak = dram_peak_bytes_per_s(&device->limits);
    struct profile_bucket point = {
        .busy_pct = { READING_EXACT, .has_limit = true, .value = 100 * busy, .limit = 100 },
        .copy_pct = { READING_EXACT, .has_limit = true,
                      .value = 100 * fmin((double)sums->copy_ns / length_ns, 1), .limit = 100 },
        .warps_per_sm = mean_load(&sums->warps, sums->kernel_ns, busy, warp_slots, device->problem),
        .issue_pct = mean_load(&sums->issue, sums->kernel_ns, busy, 100, device->problem),
    };

    if (sums->dram.busy_ns >= 1 && sums->dram.capacity > 0)
        dram_peak = sums->dram.capacity / sums->dram.busy_ns * 1e9;
    point.dram_bytes_per_s =
        mean_load(&sums->dram, sums->kernel_ns, busy, dram_peak, device->problem);
    return point;
}

static void mark_undelivered(struct profile_bucket *point)
{
    struct reading *readings[] = { &point->busy_pct, &point->copy_pct, &point->warps_per_sm,
                                   &point->issue_pct, &point->dram_bytes_per_s };

    for (size_t i = 0; i < COUNT(readings); i++) {
        readings[i]->source = READING_UNKNOWN;
        readings[i]->value = 0;
        readings[i]->why = "unfinished GPU work is keeping the records back";
    }
}

static void fill_history(const struct history_span *span, const struct gpu *gpu,
                         struct profile *profile, struct profile_device *device)
{
    /* While the program runs, the bucket in progress lacks the launches still on their way. */
    bool ends_in_part = !span->running && span->end_ns % RECORD_BUCKET_NS;
    uint64_t end = span->end_ns / RECORD_BUCKET_NS + ends_in_part;
    uint64_t first = span->start_ns / RECORD_BUCKET_NS;

    if (span->end_ns <= span->start_ns)
        return;
    if (end - first > RECORD_BUCKETS_KEPT)
        first = end - RECORD_BUCKETS_KEPT;
    device->history_count = end - first;
    device->history = profile_array(profile, device->history_count, sizeof *device->history);

    for (uint64_t index = first; index < end; index++) {
        struct profile_bucket *point = &device->history[index - first];
        struct record_bucket sums = sum_buckets(gpu, index);
        uint64_t from_ns = index * RECORD_BUCKET_NS;
        uint64_t to_ns = from_ns + MIN(span->end_ns - from_ns, RECORD_BUCKET_NS);

        *point = make_bucket(device, &sums, (double)(to_ns - MAX(from_ns, span->start_ns)));
        if (span->partly_traced)
            point->busy_pct.source = READING_SAMPLED;
        if (to_ns > span->delivered_ns && sums.kernel_ns == 0)
            mark_undelivered(point);
    }
}

void devices_merge(const struct recording *recording, const struct history_span *span,
                   struct profile *profile, size_t (*ret)[RECORD_MAX_DEVICES])
{
    struct gpu *gpus = NULL;

    for (size_t i = 0; i < recording->count; i++) {
        const struct process_state *state = &recording->files[i]->state;

        for (size_t ordinal = 0; ordinal < RECORD_MAX_DEVICES; ordinal++) {
            if (state->devices[ordinal])
                ret[i][ordinal] = join(&gpus, state, state->devices[ordinal])->index;
        }
    }

    profile->device_count = HASH_COUNT(gpus);
    profile->devices = profile_array(profile, profile->device_count, sizeof *profile->devices);
    for (const struct gpu *gpu = gpus; gpu; gpu = gpu->hh.next) {
        describe(gpu, profile, &profile->devices[gpu->index]);
        fill_history(span, gpu, profile, &profile->devices[gpu->index]);
        free(gpu->users);
    }
    HASH_DESTROY(gpus, free);
    job_label_devices(profile);
}
