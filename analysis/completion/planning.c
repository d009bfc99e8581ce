#include "analysis/completion/planning.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/util/memory.h"
#include "collectors/record/clock.h"
#include "collectors/record/symbol.h"

/* Past so many rows, those in the last part of the time are left out. A replay takes a quarter of a
 * second. */
#define FEW_ROWS            64
#define LAST_SHARE          0.001
#define FEW_REPLAYED_ROWS   16
#define LAST_REPLAYED_SHARE 0.01
#define MOST_ROWS           4096

/* A row whose launches differ gets one pick, and one more for each such part of the time. */
#define SHARE_PER_PICK      0.04
#define MOST_PICKS          6
#define MOST_REPLAYED_PICKS 3

/* A pass needs room for launches between the picks too, but each place leaves some of L2 to be
 * written back at first. */
#define ROOM_PER_PICK 3

/* A later run may take this long, which is far more than it should. */
#define LIMIT_NS            (10 * CLOCK_S)
#define LIMIT_PER_RUN       3
#define LIMIT_PER_PICK_NS   (100 * CLOCK_MS)
#define LIMIT_PER_REPLAY_NS (10 * CLOCK_S)
#define LIMIT_PER_REPLAYED  100 /* times the launch: counting instructions slows it */

#define WANTED_SAMPLES   2000
#define BUFFERED_SAMPLES 200000 /* more in all may overflow, at a period under the lasting one */
#define DENSEST_PERIOD   8
#define LASTING_PERIOD   14
#define SPARSEST_PERIOD  18

const struct tail *planning_file(const struct recorded_run *run,
                                 const struct profile_kernel *kernel)
{
    return run->recording->files[kernel->id >> 32];
}

uint32_t planning_ordinal(const struct recorded_run *run, const struct profile_kernel *kernel)
{
    const struct process_state *state = &planning_file(run, kernel)->state;

    return state->functions[state->rows[(uint32_t)kernel->id].totals.row.function].record.device;
}

static uint64_t key_of(const struct recorded_run *first, const struct profile_kernel *kernel)
{
    enum plan_fold fold = !kernel->folded       ? PLAN_ONE_SHAPE
                          : kernel->mean_blocks ? PLAN_ANY_GRID
                                                : PLAN_ANY_SHAPE;

    return plan_key(plan_hash_name(first->profile->functions[kernel->function].mangled,
                                   planning_ordinal(first, kernel)),
                    &kernel->shape, fold);
}

struct keyed_row {
    uint64_t key;
    size_t process, index;
};

static int compare_keyed(const void *left, const void *right)
{
    const struct keyed_row *a = left, *b = right;

    return THEN(ORDER(a->key, b->key), ORDER(a->process, b->process));
}

/* Gives each key a target. Returns, by row, whether a launch call cannot tell it from another of
 * its process: as when two forms of a kernel share a name and a shape. */
static bool *add_targets(const struct recorded_run *first, struct run_plan *plan)
{
    const struct profile *profile = first->profile;
    size_t count = profile->kernel_count;
    struct keyed_row *rows = memory_array(count, sizeof *rows);
    bool *is_ambiguous = memory_array(count, sizeof *is_ambiguous);

    for (size_t i = 0; i < count; i++)
        rows[i] = (struct keyed_row){ key_of(first, &profile->kernels[i]),
                                      profile->kernels[i].process, i };
    qsort(rows, count, sizeof *rows, compare_keyed);
    for (size_t i = 0; i < count; i++) {
        const struct profile_kernel *kernel = &profile->kernels[rows[i].index];

        if (i == 0 || rows[i].key != rows[i - 1].key)
            plan->targets[plan->count++] =
                (struct plan_target){ .key = rows[i].key, .may_run_alone = true };
        else if (rows[i].process == rows[i - 1].process)
            is_ambiguous[rows[i].index] = is_ambiguous[rows[i - 1].index] = true;
        if (kernel->overlapped_launches || kernel->green_sm_count ||
            symbol_may_communicate(profile->functions[kernel->function].mangled))
            plan->targets[plan->count - 1].may_run_alone = false;
    }
    free(rows);
    return is_ambiguous;
}

static void want(struct plan_target *target, uint64_t launch)
{
    for (uint32_t i = 0; i < target->wanted_count; i++) {
        if (target->wanted[i] == launch)
            return;
    }
    if (target->wanted_count < PLAN_MOST_WANTED)
        target->wanted[target->wanted_count++] = launch;
}

static void add_row(struct planning *planning, const struct recorded_run *first,
                    const struct profile_kernel *kernel, double share)
{
    bool replays = planning->instrument == SETTINGS_REPLAY;
    struct planned_row row = { .id = kernel->id, .key = key_of(first, kernel) };
    struct run_plan *plan = planning->plan;
    struct plan_target *target = &plan->targets[plan_find(plan, row.key) - plan->targets];

    if (planning->instrument == SETTINGS_PC)
        want(target, 0);
    else if (planning->instrument != SETTINGS_PM)
        row.picks = picks_choose(kernel, MIN(1 + (size_t)(share / SHARE_PER_PICK),
                                             replays ? MOST_REPLAYED_PICKS : MOST_PICKS));
    for (size_t i = 0; i < row.picks.count; i++) {
        want(target, row.picks.each[i].launch);
        plan->limit_ns +=
            replays ? LIMIT_PER_REPLAY_NS + LIMIT_PER_REPLAYED * kernel->max_ns : LIMIT_PER_PICK_NS;
    }
    APPEND(planning->rows, planning->row_count, row);
}

/* Returns the share of the time that it has planned for. */
static double add_rows(struct planning *planning, const struct recorded_run *first)
{
    const struct profile *profile = first->profile;
    bool replays = planning->instrument == SETTINGS_REPLAY;
    bool is_by_call = replays || planning->instrument == SETTINGS_RANGE;
    bool *is_ambiguous = add_targets(first, planning->plan);
    double *shares = needs_shares(profile);
    double planned = 0, left = 1;

    for (size_t i = 0; i < profile->kernel_count && planning->row_count < MOST_ROWS; i++) {
        if (planning->row_count >= (replays ? FEW_REPLAYED_ROWS : FEW_ROWS) &&
            (replays ? shares[i] < LAST_REPLAYED_SHARE : left < LAST_SHARE))
            break;
        left -= shares[i];
        if (needs_instrument(profile, &profile->kernels[i], planning->instrument) &&
            !(is_by_call && is_ambiguous[i])) {
            add_row(planning, first, &profile->kernels[i], shares[i]);
            planned += shares[i];
        }
    }
    free(shares);
    free(is_ambiguous);
    return planned;
}

/* Each SM that has work is sampled once in a period. */
static double sm_cycles(const struct profile *profile, const struct profile_kernel *kernel)
{
    const struct record_device *device = &profile->devices[kernel->device].limits;
    double blocks = profile_blocks(kernel);

    return (double)kernel->total_ns * device->sm_clock_khz / 1e6 *
           (blocks > 0 ? fmin(blocks, device->sm_count) : device->sm_count);
}

static uint32_t choose_period(const struct planning *planning, const struct profile *profile)
{
    double wanted = sm_cycles(profile, profile_find_kernel(profile, planning->rows[0].id));
    double all = 0;

    for (size_t i = 0; i < profile->kernel_count; i++)
        all += sm_cycles(profile, &profile->kernels[i]);

    double safe = fmin(ceil(log2(all / BUFFERED_SAMPLES)), LASTING_PERIOD);
    return (uint32_t)fmin(fmax(fmax(log2(wanted / WANTED_SAMPLES), safe), DENSEST_PERIOD),
                          SPARSEST_PERIOD);
}

bool planning_init(struct planning *ret, const struct recorded_run *first,
                   enum settings_instrument instrument, uint64_t run_ns)
{
    const struct profile *profile = first->profile;
    struct planning planning = { .instrument = instrument,
                                 .plan = memory_array(1, plan_bytes(profile->kernel_count)) };
    struct run_plan *plan = planning.plan;
    uint64_t picks = 0, plain_launches = 0;

    if (add_rows(&planning, first) < NEEDS_LEAST_SHARE || !planning.rows) {
        planning_deinit(&planning);
        return false;
    }
    for (size_t i = 0; i < planning.row_count; i++)
        picks += planning.rows[i].picks.count;
    for (size_t i = 0; i < profile->kernel_count; i++) {
        plain_launches += profile->kernels[i].launches - profile->kernels[i].graph_launches;
        plan->has_graphs |= profile->kernels[i].graph_launches > 0;
    }
    plan->limit_ns += LIMIT_NS + LIMIT_PER_RUN * run_ns;
    plan->patience_ns = CLOCK_S + MIN(2 * profile->kernel_ns, run_ns);
    plan->pc_period = choose_period(&planning, profile);
    plan->batch_launches =
        instrument == SETTINGS_REPLAY
            ? 1
            : (uint32_t)MIN(MIN(ROOM_PER_PICK * picks, plain_launches), PLAN_LARGEST_BATCH);
    *ret = planning;
    return true;
}

void planning_deinit(struct planning *planning)
{
    free(planning->plan);
    free(planning->rows);
    *planning = (struct planning){ 0 };
}
