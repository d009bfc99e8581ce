#include "analysis/recording/pc_attribution.h"

#include <stdlib.h>
#include <string.h>
#include <uthash.h>

#include "analysis/code/store.h"
#include "analysis/recording/row_metrics.h"
#include "analysis/util/memory.h"

#define THIN_SAMPLES 1000

/* Samples can reach the recording before the launch that they are of. */
#define TRACE_LAG_NS 2000000000ULL

/* When samples that may be a kernel's come to more than its own divided by this, its shares could
 * be far out. */
#define DOUBT_DIVISOR 10

/* The samples of a function that a kernel calls. */
struct called {
    const struct process_stalls *stalls;
    uint32_t base_bytes;
};

struct owner_key {
    const struct process_name *name;
    uint64_t cubin_crc;
    uint32_t device;
    uint32_t has_cubin;
};

/* The functions that samples cannot tell apart, and their samples. Nearly always one of each. */
struct owner {
    struct owner_key key;
    size_t function_count;
    size_t stalls_count;
    const struct process_stalls *stalls; /* the last of them */
    uint64_t ran_ns;
    uint64_t sampled_ns;
    uint64_t whole[RECORD_STALL_COUNT];
    uint64_t window[RECORD_STALL_COUNT];
    struct called *called;
    size_t called_count;
    bool shares_callee;
    uint64_t doubtful; /* samples in its cubin whose kernel cannot be worked out */
    UT_hash_handle hh;
};

struct pc_attribution {
    const struct process_state *state;
    size_t process;
    struct profile *profile;
    struct owner *storage;
    struct owner *by_key;
    struct owner **by_function;
};

static const struct record_stalls no_samples;

static struct owner *find(const struct pc_attribution *attribution, const struct owner_key *key)
{
    struct owner *owner;

    HASH_FIND(hh, attribution->by_key, key, sizeof *key, owner);
    return owner;
}

static void add_function(struct pc_attribution *attribution, uint32_t id)
{
    const struct process_function *function = &attribution->state->functions[id];
    bool has_cubin = function->record.flags & RECORD_FUNCTION_HAS_CUBIN;
    const struct owner_key key = { function->name, has_cubin ? function->record.cubin_crc : 0,
                                   function->record.device, has_cubin };
    struct owner *owner = find(attribution, &key);

    if (!owner) {
        owner = &attribution->storage[id];
        owner->key = key;
        HASH_ADD(hh, attribution->by_key, key, sizeof key, owner);
    }
    owner->function_count++;
    attribution->by_function[id] = owner;
}

static struct owner *owner_of(const struct pc_attribution *attribution,
                              const struct process_stalls *stalls)
{
    const struct record_stalls *now = &stalls->record;
    const struct owner_key by_cubin = { stalls->name, now->cubin_crc, now->device, true };
    const struct owner_key by_name = { stalls->name, 0, now->device, false };
    struct owner *owner = find(attribution, &by_cubin);

    return owner ? owner : find(attribution, &by_name);
}

static uint64_t total_since(const struct record_stalls *now, const struct record_stalls *then)
{
    uint64_t total = 0;

    for (size_t reason = 0; reason < RECORD_STALL_COUNT; reason++)
        total += recent_count_since(now->samples[reason], then->samples[reason]);
    return total;
}

static void add_samples(struct owner *owner, const struct record_stalls *now,
                        const struct record_stalls *then)
{
    for (size_t reason = 0; reason < RECORD_STALL_COUNT; reason++) {
        owner->window[reason] += recent_count_since(now->samples[reason], then->samples[reason]);
        owner->whole[reason] += now->samples[reason];
    }
    owner->sampled_ns = MAX(owner->sampled_ns, now->sampled_ns);
}

/* Where a kernel of the same cubin has the sampled function; NULL if it cannot reach it. */
static const struct callee *callee_of(const struct pc_attribution *attribution,
                                      const struct process_name *kernel,
                                      const struct process_stalls *stalls)
{
    struct store_key key = { stalls->record.cubin_crc, kernel->mangled };

    return callgraph_find(store_callgraph(attribution->profile->store, key), stalls->name->mangled);
}

static bool shares_cubin(const struct owner *owner, const struct record_stalls *stalls)
{
    if (owner->key.device != stalls->device)
        return false;
    if (owner->key.has_cubin)
        return owner->key.cubin_crc == stalls->cubin_crc;
    return owner->stalls && owner->stalls->record.cubin_crc == stalls->cubin_crc;
}

/* A kernel that was launched from the device has samples, but no owner. */
static bool has_untraced_caller(const struct pc_attribution *attribution,
                                const struct process_stalls *stalls)
{
    for (size_t id = 0; id < attribution->state->stalls_count; id++) {
        const struct process_stalls *other = &attribution->state->stalls[id];

        if (other->record.cubin_crc == stalls->record.cubin_crc &&
            other->record.device == stalls->record.device && !owner_of(attribution, other) &&
            callee_of(attribution, other->name, stalls))
            return true;
    }
    return false;
}

/* Returns whether any traced kernel can reach the function. */
static bool give_to_callers(struct pc_attribution *attribution, const struct process_stalls *stalls,
                            const struct record_stalls *then)
{
    struct owner *previous = NULL;

    for (struct owner *owner = attribution->by_key; owner; owner = owner->hh.next) {
        const struct callee *callee = shares_cubin(owner, &stalls->record)
                                          ? callee_of(attribution, owner->key.name, stalls)
                                          : NULL;
        if (!callee)
            continue;

        add_samples(owner, &stalls->record, then);
        APPEND(owner->called, owner->called_count, (struct called){ stalls, callee->base_bytes });
        if (previous)
            previous->shares_callee = owner->shares_callee = true;
        else
            owner->shares_callee |= has_untraced_caller(attribution, stalls);
        previous = owner;
    }
    return previous;
}

/* Whether its launch would have been traced by now, if it had one. */
static bool is_settled(const struct process_state *state, const struct process_stalls *stalls)
{
    return state->status.ended ||
           stalls->first_seen_ns <= recent_count_since(process_state_now_ns(state),
                                                       state->status.waiting_ns + TRACE_LAG_NS);
}

static void add_unlaunched(struct pc_attribution *attribution, const struct process_stalls *stalls,
                           const struct record_stalls *then)
{
    struct profile *profile = attribution->profile;
    const struct code *code = store_get(
        profile->store, (struct store_key){ stalls->record.cubin_crc, stalls->name->mangled });

    if (code->has_facts && !code->facts.kernel && give_to_callers(attribution, stalls, then))
        return;
    profile->unclaimed_samples += total_since(&stalls->record, then);
    if (!is_settled(attribution->state, stalls))
        return;
    if (code->facts.kernel)
        profile->device_launched[profile->device_launched_count++] = (struct job_device_launch){
            .process = attribution->process,
            .name = profile_text(profile, stalls->name->short_name),
            .mangled = profile_text(profile, stalls->name->mangled),
            .cubin_crc = stalls->record.cubin_crc,
            .samples = total_since(&stalls->record, &no_samples),
        };
    if (code->facts.kernel || has_untraced_caller(attribution, stalls))
        return;
    for (struct owner *owner = attribution->by_key; owner; owner = owner->hh.next) {
        if (shares_cubin(owner, &stalls->record))
            owner->doubtful += total_since(&stalls->record, &no_samples);
    }
}

static const struct record_stalls *samples_before(const struct process_state *state,
                                                  const struct recent_baseline *baseline, size_t id)
{
    if (!baseline)
        return &no_samples;
    return baseline->stalls[id] ? baseline->stalls[id] : &state->stalls[id].record;
}

static void add_stalls(struct pc_attribution *attribution, const struct recent_baseline *baseline)
{
    const struct process_state *state = attribution->state;

    for (size_t id = 0; id < state->stalls_count; id++) {
        struct owner *owner = owner_of(attribution, &state->stalls[id]);
        if (!owner)
            continue;

        add_samples(owner, &state->stalls[id].record, samples_before(state, baseline, id));
        owner->stalls = &state->stalls[id];
        owner->stalls_count++;
    }
    for (size_t id = 0; id < state->stalls_count; id++) {
        if (!owner_of(attribution, &state->stalls[id]))
            add_unlaunched(attribution, &state->stalls[id], samples_before(state, baseline, id));
    }
}

struct pc_attribution *pc_attribution_create(const struct process_state *state,
                                             const struct recent_baseline *baseline, size_t process,
                                             struct profile *profile)
{
    struct pc_attribution *attribution = memory_array(1, sizeof *attribution);

    *attribution =
        (struct pc_attribution){ .state = state, .process = process, .profile = profile };
    attribution->storage = memory_array(state->function_count, sizeof *attribution->storage);
    attribution->by_function = memory_array(state->function_count, sizeof(void *));
    for (uint32_t id = 0; id < state->function_count; id++)
        add_function(attribution, id);
    for (size_t id = 0; id < state->row_count; id++) {
        const struct record_row *row = &state->rows[id].totals.row;
        struct owner *owner = attribution->by_function[row->function];

        owner->ran_ns = MAX(owner->ran_ns, row->last_end_ns);
    }
    add_stalls(attribution, baseline);
    return attribution;
}

void pc_attribution_destroy(struct pc_attribution *attribution)
{
    for (struct owner *owner = attribution->by_key; owner; owner = owner->hh.next)
        free(owner->called);
    HASH_CLEAR(hh, attribution->by_key);
    free(attribution->by_function);
    free(attribution->storage);
    free(attribution);
}

static struct profile_stalls shares(const uint64_t samples[RECORD_STALL_COUNT])
{
    struct profile_stalls stalls = { 0 };
    double total = 0;

    for (size_t reason = 0; reason < RECORD_STALL_COUNT; reason++) {
        stalls.samples += samples[reason];
        total += (double)samples[reason];
    }
    if (!stalls.samples)
        return stalls;
    for (size_t reason = 0; reason < RECORD_STALL_COUNT; reason++)
        stalls.pct[reason] = 100 * (double)samples[reason] / total;
    stalls.source = READING_SAMPLED;
    stalls.thin = stalls.samples < THIN_SAMPLES;
    return stalls;
}

static void append_pcs(struct called from, struct record_pc **all, size_t *total)
{
    size_t count;
    struct record_pc *pcs = pc_samples_unpack(&from.stalls->pcs, &count);

    for (size_t i = 0; i < count; i++) {
        pcs[i].offset += from.base_bytes;
        APPEND(*all, *total, pcs[i]);
    }
    free(pcs);
}

/* The caller releases them. */
static struct pc_samples copy_pcs(const struct owner *owner)
{
    struct pc_samples copy = { 0 };
    struct record_pc *all = NULL;
    size_t count = 0;

    if (!owner->called_count && owner->stalls)
        return pc_samples_share(&owner->stalls->pcs);
    if (owner->stalls)
        append_pcs((struct called){ owner->stalls, 0 }, &all, &count);
    for (size_t i = 0; i < owner->called_count; i++)
        append_pcs(owner->called[i], &all, &count);
    pc_samples_sort(all, count);
    pc_samples_add(&copy, all, count);
    free(all);
    return copy;
}

static const char *why_mixed(const struct owner *owner, uint32_t flags)
{
    if (flags & RECORD_FUNCTION_SHADOWED)
        return "it may share an address with unloaded code, and CUPTI confuses their samples";
    if (flags & RECORD_FUNCTION_AMBIGUOUS || owner->function_count > 1 || owner->stalls_count > 1)
        return "several loaded kernels have this name, and samples cannot tell them apart";
    if (owner->shares_callee)
        return "other kernels can call the same functions, and samples cannot tell whose call it "
               "was";
    if (owner->doubtful)
        return "a few samples are left out: they are in functions that it may or may not call";
    return NULL;
}

void pc_attribution_fill(const struct pc_attribution *attribution, uint32_t id,
                         const struct reasons_setting *setting, struct profile_function *function)
{
    const struct owner *owner = attribution->by_function[id];
    struct profile_stalls *stalls = &function->stalls;
    uint32_t flags = attribution->state->functions[id].record.flags;

    if (owner->doubtful > shares(owner->whole).samples / DOUBT_DIVISOR) {
        stalls->why = "many samples are in functions that it may call, and no call graph says "
                      "whether it does";
        return;
    }
    *stalls = shares(owner->window);
    if (stalls->samples) {
        stalls->stale = row_metrics_is_stale(owner->ran_ns, owner->sampled_ns);
    } else {
        *stalls = shares(owner->whole);
        stalls->stale = stalls->samples > 0;
    }

    stalls->why = why_mixed(owner, flags);
    if (stalls->why && stalls->samples)
        stalls->source = READING_MIXED;
    if (!stalls->samples && !(flags & RECORD_FUNCTION_SHADOWED))
        stalls->why = reasons_unsampled(setting, RECORD_SAMPLER_STALLS);

    /* Offsets into different cubins do not add up. */
    if (owner->stalls_count <= 1 && owner->function_count == 1)
        function->pcs = profile_take_pcs(attribution->profile, copy_pcs(owner));
}

struct profile_stalls pc_attribution_of_row(const struct pc_attribution *attribution,
                                            const struct profile_function *function,
                                            const struct recent_row *window,
                                            const struct recent_row *whole)
{
    struct profile_stalls own = shares(window->stalls.samples);
    bool is_old = own.samples == 0;

    if (own.samples < THIN_SAMPLES)
        own = shares(whole->stalls.samples);
    /* The samples in functions that it calls are not kept by row. */
    if (own.samples < THIN_SAMPLES || function->stalls.source != READING_SAMPLED ||
        attribution->by_function[whole->row.function]->called_count)
        return (struct profile_stalls){ 0 };
    own.stale = is_old || row_metrics_is_stale(whole->row.last_end_ns, whole->stalls.sampled_ns);
    return own;
}
