#include "collectors/sampling/single.h"

#include "collectors/cupti/lock.h"
#include "collectors/cupti/pc.h"
#include "collectors/cupti/primer.h"
#include "collectors/sampling/quiesce.h"
#include "collectors/sampling/session.h"

/* The densest that a busy GH100 keeps up for good. A kernel that fills it gets 16 samples a
 * microsecond. */
#define FIRST_RUN_PERIOD 14
/* For a GPU that should be idle already, since its context is new. */
#define FIRST_RUN_PATIENCE_NS (500 * CLOCK_MS)

void single_init(struct single *single, struct mux *mux)
{
    single->mux = single->range.mux = mux;
    /* A new session leaves L2 full of its own writes, which the first launch in it has to evict. */
    mux->hooks->planned.wants_warm_up = mux->settings->instrument == SETTINGS_RANGE;
}

bool single_is_on(const struct single *single)
{
    return settings_has_one_instrument(single->mux->settings);
}

static bool samples_pcs(const struct single *single)
{
    return single->mux->settings->instrument == SETTINGS_PC;
}

static bool covers(const struct sampler *sampler, CUcontext context)
{
    return sampler_instrument(sampler) == INSTRUMENT_PC &&
           sampler->session.pc_context.handle == context && !sampler->session.must_restart;
}

static void begin_pc(struct single *single, struct sampler *sampler, CUcontext context)
{
    struct mux *mux = single->mux;
    const struct run_plan *plan = mux->hooks->planned.plan;
    struct slice slice = { .instrument = INSTRUMENT_PC,
                           .period = plan ? plan->pc_period : FIRST_RUN_PERIOD };

    if (covers(sampler, context))
        return;
    sampler->launching_context = (struct sampled_context){ .handle = context };
    /* Other threads would launch unseen meanwhile. */
    gate_hold_work(mux->gate);

    bool is_held = session_hold(sampler);
    if (is_held)
        sampler->refusal = quiesce(sampler, plan ? plan->patience_ns : FIRST_RUN_PATIENCE_NS);
    if (is_held && sampler->refusal == RECORD_REFUSAL_NONE) {
        session_end(sampler);
        if (session_begin(sampler, slice) && !plan && primer_launch()) {
            mux->hooks->next_launch_is_slow = false;
            modules_note_sampling(&mux->hooks->modules);
            log_debug(mux->log, "PC sampling is primed");
        }
    } else if (!sampler_is_in_context(sampler)) {
        session_end(sampler);
    }
    single->sessions++;
    gate_open(mux->gate);
}

/* In the first run, whose times are the ones shown: so not with a CUPTI that would have to pause
 * the trace. A GPU's newest context is likelier to be used than one that has launched nothing so
 * far. */
static void begin_pc_everywhere(struct single *single)
{
    struct mux *mux = single->mux;
    struct context all[CONTEXTS_MAX];

    single->is_pc_due = mux->is_warming_up;
    for (uint32_t device = 0; device < RECORD_MAX_DEVICES; device++) {
        size_t count = contexts_list(&mux->hooks->contexts, device, all);
        struct sampler *sampler = count ? sampler_of(mux, totals_gpu(mux->totals, device)) : NULL;

        if (!sampler || mux->is_warming_up || pc_excludes_trace())
            continue;
        if (sampler->session.discards_samples)
            begin_pc(single, sampler, sampler->session.pc_context.handle);
        else if (sampler_instrument(sampler) != INSTRUMENT_PC || !mux->hooks->first_launch_ns)
            begin_pc(single, sampler, all[count - 1].handle);
    }
}

void single_sync_point(struct single *single, const struct sync_point *point)
{
    struct mux *mux = single->mux;
    struct context context;
    bool is_known = contexts_find(&mux->hooks->contexts, point->context, &context);
    struct sampler *sampler =
        is_known ? sampler_of(mux, totals_gpu(mux->totals, context.device)) : NULL;

    if (!samples_pcs(single))
        single_range_sync_point(&single->range, sampler, point);
    else if (point->follows_new_context)
        begin_pc_everywhere(single);
    else if (sampler && point->planned.is_wanted)
        begin_pc(single, sampler, point->context);
}

void single_tick(struct single *single)
{
    bool has_zeroed = false;

    SAMPLERS_EACH(sampler, single->mux) {
        if (sampler->session.lock >= 0)
            lock_accept_queries(sampler->session.lock);
        has_zeroed |= sampler->session.discards_samples && !sampler->refusal;
    }
    if (!samples_pcs(single))
        single_range_tick(&single->range);
    else if (has_zeroed || (single->is_pc_due && !single->mux->is_warming_up))
        begin_pc_everywhere(single);
}

uint64_t single_digest(const struct single *single)
{
    return single->sessions + single->range.passes;
}

void single_context_ending(struct single *single, CUcontext context, unsigned own)
{
    single_range_context_ending(&single->range, context, own);
}

void single_finish(struct single *single)
{
    struct planned *planned = &single->mux->hooks->planned;

    single_range_finish(&single->range);
    if (planned->plan)
        planned_report_counts(planned);
}
