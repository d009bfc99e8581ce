#include "collectors/sampling/single_range.h"

#include <stdio.h>
#include <sys/param.h>

#include "collectors/cupti/lock.h"
#include "collectors/sampling/quiesce.h"
#include "collectors/sampling/session.h"

#define MOST_UNWANTED_IN_A_ROW 8
#define MOST_FAILURES          3
/* A pass that has had no launch for this long is read, in case the process is killed. */
#define LINGER_NS (200 * CLOCK_MS)
#define POLL_NS   (5 * CLOCK_MS)
/* Once a wait has been in vain, some kernel probably runs until the program's end. */
#define IMPATIENT_NS (50 * CLOCK_MS)
/* Within what the exiting program waits for the worker. */
#define EXIT_NS (2 * CLOCK_S)

static struct planned *planned_of(const struct single_range *range)
{
    return &range->mux->hooks->planned;
}

static struct range_batch *batch_of(struct single_range *range, const struct sampler *sampler)
{
    return &range->batches[sampler->gpu->device.ordinal];
}

static bool wants_more(const struct single_range *range)
{
    return range->wanted_launches < plan_wanted_launches(planned_of(range)->plan);
}

static struct plan_result result_of(struct planned_launch launch, enum plan_outcome outcome)
{
    return (struct plan_result){ .key = launch.target->key,
                                 .outcome = outcome,
                                 .launch = launch.number };
}

static void report_failure(const struct single_range *range, struct planned_launch launch)
{
    struct plan_result result = result_of(launch, PLAN_FAILED);

    snprintf(result.why, sizeof result.why, "%s", range->why.text);
    planned_report(planned_of(range), result);
}

static void fail(struct single_range *range, struct sampler *sampler, const struct fault *fault)
{
    range->failures++;
    range->why = fault_describe(fault);
    log_debug(range->mux->log, "%s", range->why.text);
    range_batch_disable(batch_of(range, sampler));
}

/* After a failure, a kernel that CUPTI counts differently costs no other its figures. */
static size_t room(const struct single_range *range)
{
    return range->failures ? 1 : MIN(planned_of(range)->plan->batch_launches, PLAN_LARGEST_BATCH);
}

/* The range profiler fails cleanly beside another tool, so PM sampling need not try first. */
static bool claim(struct single_range *range, struct sampler *sampler)
{
    struct session *session = &sampler->session;
    struct range_batch *batch = batch_of(range, sampler);
    struct access access = { .state = RECORD_ACCESS_OK };
    struct fault fault;

    if (range->failures >= MOST_FAILURES || !session_is_possible(sampler))
        return false;
    if (!batch->group.count)
        access = device_support(&session->record);
    if (access.state == RECORD_ACCESS_OK && !batch->group.count &&
        !range_batch_init(batch, session->record.chip,
                          range->mux->settings->instrument == SETTINGS_REPLAY, &fault))
        access = (struct access){ RECORD_ACCESS_UNSUPPORTED, fault_describe(&fault) };
    if (access.state == RECORD_ACCESS_OK && session->lock < 0 &&
        !lock_claim(session->record.uuid, &session->lock))
        access = (struct access){ .state = RECORD_ACCESS_OTHER_WARPTOP };
    if (access.state != RECORD_ACCESS_OK) {
        session_release(sampler, access);
        range->why = access.why;
        return false;
    }
    session->record.access = RECORD_ACCESS_OK;
    return true;
}

/* A benchmark that times a launch to choose how many to make should choose as in the first run. */
static bool drain(struct sampler *sampler, uint64_t timeout_ns)
{
    if (quiesce(sampler, timeout_ns) != RECORD_REFUSAL_NONE)
        return false;
    event_timers_note_quiesced(&sampler->mux->hooks->timers, sampler->gpu->device.ordinal,
                               clock_wall_ns(), false);
    return true;
}

/* Leaves the gate closed if it succeeds. */
static void open_pass(struct single_range *range, struct sampler *sampler,
                      const struct sync_point *point)
{
    struct mux *mux = range->mux;
    struct range_batch *batch = batch_of(range, sampler);
    uint64_t patience_ns = planned_of(range)->plan->patience_ns;
    struct fault fault = { "cuCtxSetCurrent", CUPTI_ERROR_INVALID_CONTEXT };

    planned_of(range)->wants_warm_up = false;
    log_debug(mux->log, "a pass for launch %llu of %s", (unsigned long long)point->planned.number,
              point->name);
    if (!drain(sampler, range->was_never_idle ? IMPATIENT_NS : patience_ns)) {
        range->was_never_idle = true;
        planned_report(planned_of(range), result_of(point->planned, PLAN_NEVER_IDLE));
        return;
    }
    if (!claim(range, sampler)) {
        report_failure(range, point->planned);
        return;
    }
    if (batch->context != point->context)
        range_batch_disable(batch);
    range->passes++;
    if (!sampler_enter_context(mux, point->context) ||
        !range_batch_start(batch, point->context, room(range), &fault)) {
        fail(range, sampler, &fault);
        report_failure(range, point->planned);
        return;
    }
    log_debug(mux->log, "the pass is open");
    range->open = sampler;
    range->count = 0;
    planned_of(range)->parks_all = true;
}

static void take(struct single_range *range, const struct sync_point *point)
{
    struct mux *mux = range->mux;
    const struct symbol *symbol = symbols_intern(&mux->totals->symbols, point->name);

    range->taken[range->count++] =
        (struct taken_launch){ .launch = point->planned, .name = symbol ? symbol->text : "" };
    range->unwanted_in_a_row = point->planned.is_wanted ? 0 : range->unwanted_in_a_row + 1;
    range->is_latest_unchecked = true;
    range->launches_before_latest = mux->hooks->kernel_launches;
    range->latest_ns = clock_steady_ns();
    gate_admit(mux->gate);
}

/* Waits for the latest launch to end. Only by then has lazy loading brought its code. */
static bool settle(struct single_range *range, uint64_t timeout_ns)
{
    struct hooks *hooks = range->mux->hooks;

    if (!drain(range->open, timeout_ns))
        return false;
    if (range->is_latest_unchecked && hooks->kernel_launches == range->launches_before_latest) {
        range->count--;
    } else if (range->is_latest_unchecked) {
        struct taken_launch *latest = &range->taken[range->count - 1];
        struct module_match match =
            modules_match(&hooks->modules, latest->name, range->open->gpu->device.ordinal, 0,
                          hooks->latest_launch);

        latest->cubin_crc = match.outcome == MODULE_FOUND ? match.crc : 0;
    }
    range->is_latest_unchecked = false;
    return true;
}

static bool report_values(struct single_range *range, size_t index, struct fault *fault)
{
    const struct taken_launch *taken = &range->taken[index];
    struct plan_result result = result_of(taken->launch, PLAN_MEASURED);
    struct range_values read;

    if (!range_batch_read(batch_of(range, range->open), index, fault, &read))
        return false;
    if (!read.known)
        return api_check(fault, "cuptiProfilerHostEvaluateToGpuValues", CUPTI_ERROR_UNKNOWN);
    result.cubin_crc = taken->cubin_crc;
    result.known = read.known;
    memcpy(result.values, read.values, sizeof result.values);
    planned_report(planned_of(range), result);
    return true;
}

static void forget_pass(struct single_range *range)
{
    range->open = NULL;
    planned_of(range)->parks_all = false;
}

/* Once it has settled. */
static void close_pass(struct single_range *range)
{
    struct range_batch *batch = batch_of(range, range->open);
    struct fault fault;
    size_t read = 0;

    log_debug(range->mux->log, "closing a pass of %zu launches", range->count);
    sampler_enter_context(range->mux, batch->context);

    bool is_sound = range_batch_stop(batch, range->count, &fault);
    for (; is_sound && read < range->count; read += is_sound)
        is_sound = !range->taken[read].launch.is_wanted || report_values(range, read, &fault);
    if (!is_sound)
        fail(range, range->open, &fault);
    for (; read < range->count; read++)
        if (range->taken[read].launch.is_wanted)
            report_failure(range, range->taken[read].launch);
    log_debug(range->mux->log, "the pass is read");
    /* No session outlasts its use, and none that replays is left open beside a graph. */
    if (!wants_more(range) || (batch->replays && planned_of(range)->plan->has_graphs))
        range_batch_disable(batch);
    forget_pass(range);
}

/* Whether a wanted launch may come while the pass still has room. For a kernel that repeats
 * itself, that is known. */
static bool is_worth_passing(const struct single_range *range, const struct planned_launch *launch)
{
    bool repeats = range->count && range->taken[range->count - 1].launch.target == launch->target;

    return repeats ? launch->until_wanted < room(range) - range->count
                   : range->unwanted_in_a_row < MOST_UNWANTED_IN_A_ROW && wants_more(range);
}

static bool fits_pass(struct single_range *range, const struct sync_point *point)
{
    const struct range_batch *batch = batch_of(range, range->open);
    const struct planned_launch *launch = &point->planned;

    return launch->target && point->context == batch->context && range->count < room(range) &&
           (launch->is_wanted ||
            (launch->target->may_run_alone && !batch->replays && is_worth_passing(range, launch)));
}

void single_range_sync_point(struct single_range *range, struct sampler *sampler,
                             const struct sync_point *point)
{
    /* If that takes too long, the launch parks again. */
    if (range->open && !settle(range, planned_of(range)->plan->patience_ns))
        return;
    if (range->open && !fits_pass(range, point))
        close_pass(range);
    if (!range->open && sampler && planned_opens_pass(&point->planned))
        open_pass(range, sampler, point);
    range->wanted_launches += point->planned.is_wanted;
    if (range->open)
        take(range, point);
    gate_open(range->mux->gate);
}

static void close_if_idle(struct single_range *range, uint64_t timeout_ns)
{
    if (range->open && settle(range, timeout_ns)) {
        close_pass(range);
        gate_open(range->mux->gate);
    }
}

void single_range_tick(struct single_range *range)
{
    if (clock_steady_ns() >= range->latest_ns + LINGER_NS)
        close_if_idle(range, POLL_NS);
}

/* A call that destroys a context parks first, so a pass is still open only if none was seen. This
 * thread cannot stop it. */
void single_range_context_ending(struct single_range *range, CUcontext context, unsigned own)
{
    struct gate *gate = range->mux->gate;

    for (struct range_batch *batch = range->batches; batch < range->batches + RECORD_MAX_DEVICES;
         batch++) {
        if (!batch->session || batch->context != context)
            continue;
        if (range->open && batch_of(range, range->open) == batch)
            forget_pass(range);
        else if (gate_close(gate, own, CLOCK_S) && !gate->captures)
            range_batch_disable(batch);
        batch->session = NULL;
        gate_open(gate);
    }
}

void single_range_finish(struct single_range *range)
{
    close_if_idle(range, EXIT_NS);
    SAMPLERS_EACH(sampler, range->mux) {
        struct range_batch *batch = batch_of(range, sampler);

        if (!batch->session || range->open == sampler || quiesce(sampler, POLL_NS))
            continue;
        sampler_enter_context(range->mux, batch->context);
        range_batch_disable(batch);
        gate_open(range->mux->gate);
    }
}
