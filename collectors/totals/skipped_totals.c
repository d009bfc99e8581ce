#include "collectors/totals/skipped_totals.h"

#include <sys/param.h>
#include <utlist.h>

#include "collectors/hooks/nvtx_names.h"
#include "collectors/record/clock.h"

/* One row's part in one launch key's launches. */
struct skipped_share {
    struct share_key {
        const struct launch_key *launch_key;
        struct row *row;
    } key;
    /* These are since the latest resume. */
    uint64_t records;
    uint64_t calls, latest_call; /* of the key's recorded launches, those with a record here */
    struct recent_mean mean;
    double owed; /* the fraction of a launch not yet credited */
    struct skipped_share *next;
    UT_hash_handle hh;
};

static double mean_ns(const struct skipped_share *share, bool is_typical)
{
    return recent_mean_ns(&share->mean, is_typical, (double)share->key.row->coverage.kernel_ns);
}

static double rows_launches(const struct skipped_model *model, const struct skipped_share *share,
                            uint64_t calls)
{
    return (double)calls * (double)share->records / (double)model->recorded_launches;
}

/* How many more of the key's calls its traced ones can stand for. */
static uint64_t allowance(const struct totals *totals, const struct skipped_model *model)
{
    double call_ns = 0;

    for (const struct skipped_share *share = model->shares; share; share = share->next)
        call_ns += rows_launches(model, share, 1) * mean_ns(share, true);
    return pause_sample_allowance(&totals->skipped.samples, &model->sample, call_ns);
}

static void renew_allowances(struct totals *totals)
{
    struct skipped_totals *skipped = &totals->skipped;
    struct skipped_launches *launches = &totals->hooks->skipped;

    for (size_t slot = 0; slot < LAUNCH_TABLE_SLOTS; slot++)
        if (launches->by_slot[slot].met)
            launches->by_slot[slot].allowed =
                (uint32_t)MIN(allowance(totals, &skipped->by_slot[slot]), UINT32_MAX);
}

/* An ask ends its pause, so one for each reason is enough. */
static void renew_asks(struct totals *totals, bool is_brief)
{
    struct skipped_totals *skipped = &totals->skipped;
    struct skipped_launches *launches = &totals->hooks->skipped;
    uint64_t now_ns = clock_steady_ns();

    for (size_t reason = 0; reason < SKIPPED_REASONS; reason++) {
        if (skipped->may_ask[reason] && !launches->may_ask[reason])
            pause_sample_note_ask(&skipped->asks[reason], now_ns);
        launches->may_ask[reason] = skipped->may_ask[reason] =
            !is_brief && pause_sample_may_ask(&skipped->asks[reason], now_ns);
    }
}

static void end_span(struct totals *totals, uint64_t now_ns)
{
    struct skipped_totals *skipped = &totals->skipped;
    struct skipped_count *counts = totals->hooks->skipped.by_slot;
    uint64_t first_ns = MIN(totals->hooks->first_launch_ns, now_ns);
    uint64_t began_ns = MAX(MIN(skipped->latest_pause.end_ns, now_ns), first_ns);
    uint64_t calls = 0;

    for (size_t slot = 0; slot < LAUNCH_TABLE_SLOTS; slot++)
        calls += counts[slot].met ? counts[slot].traced : 0;
    pause_samples_end_span(&skipped->samples, calls, now_ns - began_ns, now_ns - first_ns);
    for (size_t slot = 0; slot < LAUNCH_TABLE_SLOTS; slot++)
        if (counts[slot].met)
            pause_sample_end_span(&skipped->samples, &skipped->by_slot[slot].sample,
                                  atomic_exchange(&counts[slot].traced, 0));
}

void skipped_totals_begin(struct totals *totals, bool is_brief)
{
    struct skipped_totals *skipped = &totals->skipped;

    totals->hooks->skipped.is_paused = true;
    skipped->paused_since_ns = clock_steady_ns();
    skipped->credited_ns = clock_wall_ns();
    end_span(totals, skipped->credited_ns);
    renew_allowances(totals);
    renew_asks(totals, is_brief);
    skipped->latest_pause = (struct span){ .start_ns = skipped->credited_ns, .end_ns = UINT64_MAX };
    GPUS_EACH(gpu, totals)
        timeline_pause(&gpu->timeline, skipped->credited_ns);
}

void skipped_totals_end(struct totals *totals)
{
    struct skipped_totals *skipped = &totals->skipped;

    skipped->before_ns = skipped_totals_paused_ns(totals);
    totals->hooks->skipped.is_paused = false;
    skipped->resumes++;
    skipped->latest_pause.end_ns = clock_wall_ns();
    history_add(&totals->events.history, RECORD_INTERVAL_PAUSE, 0, 0,
                skipped->latest_pause.start_ns, skipped->latest_pause.end_ns);
    GPUS_EACH(gpu, totals)
        timeline_resume(&gpu->timeline, skipped->latest_pause.end_ns);
}

bool skipped_totals_distorts(const struct totals *totals, const trace_kernel *kernel)
{
    const struct span *pause = &totals->skipped.latest_pause;

    return kernel->graphId && kernel->end > pause->start_ns && kernel->start < pause->end_ns;
}

uint64_t skipped_totals_paused_ns(const struct totals *totals)
{
    return totals->skipped.before_ns + (totals->hooks->skipped.is_paused
                                            ? clock_steady_ns() - totals->skipped.paused_since_ns
                                            : 0);
}

/* NULL if there is no room. */
static struct skipped_share *learn(struct totals *totals, const struct launch_key *key,
                                   struct row *row, const trace_kernel *kernel)
{
    struct skipped_totals *skipped = &totals->skipped;
    struct skipped_model *model =
        &skipped->by_slot[launch_table_slot(&totals->hooks->launches, key)];
    struct share_key wanted = { key, row };
    struct skipped_share *share;

    TABLE_FIND(skipped->shares, &wanted, share);
    if (!share) {
        TABLE_NEW(skipped->shares, &wanted, share);
        if (!share)
            return NULL;
        LL_PREPEND(model->shares, share);
    }
    if (model->resumes != skipped->resumes) {
        model->resumes = skipped->resumes;
        model->recorded_launches = 0;
        for (struct skipped_share *each = model->shares; each; each = each->next)
            each->records = each->calls = each->latest_call = 0;
    }
    /* A graph's records share an id, but for those in a conditional node's body, which have 0. */
    if (!model->recorded_launches ||
        (kernel->correlationId && kernel->correlationId != model->correlation)) {
        model->recorded_launches++;
        model->correlation = kernel->correlationId;
    }
    share->records++;
    share->calls += share->latest_call != model->recorded_launches;
    share->latest_call = model->recorded_launches;
    return share;
}

double skipped_totals_learn(struct totals *totals, const struct launch_key *key, struct row *row,
                            const trace_kernel *kernel, uint64_t duration_ns)
{
    struct skipped_share *share = key ? learn(totals, key, row, kernel) : NULL;

    if (!share)
        return (double)row->coverage.kernel_ns;
    recent_mean_add(&share->mean, totals->skipped.resumes, duration_ns);
    return mean_ns(share, true);
}

void skipped_totals_renew(struct totals *totals)
{
    for (size_t slot = 0; totals->hooks->skipped.may_pause && slot < LAUNCH_TABLE_SLOTS; slot++)
        if (!totals->skipped.by_slot[slot].shares && totals->hooks->skipped.by_slot[slot].met)
            totals->hooks->skipped.by_slot[slot].met = 0;
}

void skipped_totals_forget(struct totals *totals, const struct launch_key *key)
{
    size_t slot = launch_table_slot(&totals->hooks->launches, key);
    struct skipped_count *count = &totals->hooks->skipped.by_slot[slot];

    for (struct skipped_share *next, *share = totals->skipped.by_slot[slot].shares; share;
         share = next) {
        next = share->next;
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): each of these is in the table */
        HASH_DELETE(hh, totals->skipped.shares, share);
        free(share);
    }
    totals->skipped.by_slot[slot] = (struct skipped_model){ 0 };
    totals->hooks->skipped.without_key += count->is_traced_graph ? 0 : count->uncredited;
    memset(count, 0, sizeof *count);
}

/* Whether each of the key's launches is sure to be as many of the row's. */
static bool is_fixed(const struct totals *totals, size_t slot, const struct skipped_share *share)
{
    const struct skipped_launches *skipped = &totals->hooks->skipped;
    uint64_t recorded = totals->skipped.by_slot[slot].recorded_launches;

    return share->calls == recorded && share->records % recorded == 0 &&
           !(skipped->by_slot[slot].is_traced_graph && skipped->graphs_vary);
}

static bool is_typical(const struct totals *totals, const struct skipped_model *model)
{
    const struct skipped_totals *skipped = &totals->skipped;
    uint64_t until_ns = MIN(skipped->credited_ns, skipped->latest_pause.end_ns);

    return pause_sample_is_typical(&skipped->samples, &model->sample,
                                   until_ns - MIN(skipped->latest_pause.start_ns, until_ns));
}

/* guessed is the part of the launches that is past their key's allowance. */
static void credit_row(struct totals *totals, size_t slot, const struct skipped_share *share,
                       uint64_t launches, double guessed, struct span stretch)
{
    struct row *row = share->key.row;
    struct gpu *gpu = totals_gpu(totals, row->function->key.device);
    double each_ns = mean_ns(share, is_typical(totals, &totals->skipped.by_slot[slot]));
    double time_ns = each_ns * (double)launches;

    rows_add_untraced(row,
                      (struct untraced_launches){
                          .count = launches,
                          .mean_ns = each_ns,
                          .error_ns = MAX(recent_mean_error_ns(&share->mean), guessed * each_ns),
                          .is_of_graph = totals->hooks->skipped.by_slot[slot].is_traced_graph,
                          .is_exact = is_fixed(totals, slot, share) });
    row->coverage.instruments[INSTRUMENT_PC].launches += totals->skipped.pc_slices ? launches : 0;
    if (gpu)
        gpu->untraced_ns += (uint64_t)time_ns;
    if (!gpu || stretch.end_ns <= stretch.start_ns)
        return;
    timeline_add_untraced(&gpu->timeline, stretch, (uint64_t)time_ns);
    stretch.row = row->record.id;
    buckets_add(&gpu->buckets, gpu->device.ordinal, stretch, row->counters,
                MIN(time_ns / (double)(stretch.end_ns - stretch.start_ns), 1));
}

/* Returns how many will never have a row. */
static uint64_t credit_rows(struct totals *totals, size_t slot, struct span stretch)
{
    struct skipped_count *count = &totals->hooks->skipped.by_slot[slot];
    struct skipped_model *model = &totals->skipped.by_slot[slot];
    uint64_t calls = atomic_exchange(&count->uncredited, 0);
    double guessed = (double)(calls - MIN(allowance(totals, model), calls)) / (double)calls;

    model->sample.untraced += calls;
    for (struct skipped_share *share = model->shares; share; share = share->next) {
        share->owed += rows_launches(model, share, calls);

        uint64_t whole = (uint64_t)share->owed;
        share->owed -= (double)whole;
        if (whole)
            credit_row(totals, slot, share, whole, guessed, stretch);
    }
    /* A graph that was traced and gave no kernel has only copies, which are always traced. */
    return model->shares || count->is_traced_graph ? 0 : calls;
}

static void credit_range(struct totals *totals, struct skipped_range_count *count)
{
    const struct skipped_model *model = &totals->skipped.by_slot[skipped_slot_of(count->tag)];
    uint64_t calls = atomic_exchange(&count->uncredited, 0);

    for (const struct skipped_share *share = model->shares; share; share = share->next)
        rows_add_untraced_to_range(&totals->rows, share->key.row, skipped_range_of(count->tag),
                                   rows_launches(model, share, calls), is_typical(totals, model),
                                   mean_ns(share, is_typical(totals, model)));
}

static void take_wait(struct totals *totals)
{
    struct host_call *wait = &totals->host.longest_wait;

    GPUS_EACH(gpu, totals)
        timeline_note_wait(&gpu->timeline, wait->begin_ns, wait->end_ns);
    *wait = (struct host_call){ 0 };
}

void skipped_totals_credit(struct totals *totals, bool is_last)
{
    struct skipped_launches *skipped = &totals->hooks->skipped;
    const struct skipped_model *models = totals->skipped.by_slot;
    struct span stretch = { .start_ns = totals->skipped.credited_ns, .end_ns = clock_wall_ns() };
    uint64_t lost = atomic_exchange(&skipped->without_key, 0);
    size_t range_slots = nvtx_count() ? SKIPPED_RANGE_SLOTS : 0;

    totals->skipped.credited_ns = stretch.end_ns;
    for (size_t slot = 0; slot < LAUNCH_TABLE_SLOTS; slot++)
        if (skipped->by_slot[slot].uncredited && models[slot].shares)
            totals->skipped.samples.untraced += skipped->by_slot[slot].uncredited;
    for (size_t slot = 0; slot < LAUNCH_TABLE_SLOTS; slot++)
        if (skipped->by_slot[slot].uncredited && (models[slot].shares || is_last))
            lost += credit_rows(totals, slot, stretch);
    for (struct skipped_range_count *count = skipped->by_range;
         count < skipped->by_range + range_slots; count++)
        if (count->uncredited && (models[skipped_slot_of(count->tag)].shares || is_last))
            credit_range(totals, count);
    if (skipped->is_paused)
        renew_allowances(totals);
    take_wait(totals);
    stack_totals_share_untraced(&totals->stacks, &totals->rows);
    if (lost)
        totals_add_lost(totals, lost);
}
