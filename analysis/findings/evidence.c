#include "analysis/findings/evidence.h"

#include <math.h>

#include "analysis/code/occupancy.h"
#include "analysis/model/generated.h"
#include "analysis/model/profile_code.h"
#include "analysis/model/ranks.h"
#include "analysis/util/util.h"

#define ENOUGH_PCS        500 /* samples by instruction arrive later than their totals */
#define ENOUGH_ISSUED     8
#define WORD_BYTES        4
#define STARVED_ISSUE_PCT 60
#define STARVED_READY_PCT 12 /* of samples, warps that issue or could */
#define LOCAL_SHARE       0.3
#define NO_LOCAL_PCT      1 /* of warps' time */

/* Runs stored by warptop 0.1 have L2's sectors and not its use. On sm_90 its links to the SMs carry
 * this part of the peak of sectors. */
#define SM_90_L2_REACHABLE 0.65
/* What streams from DRAM passes through L2 up to twice, which is no sign that L2 is the limit. */
#define L2_REUSE 2.5

const struct evidence_unit evidence_units[] = {
    { "DRAM", "DRAM", "DRAM, at roof", FINDINGS_BANDWIDTH, METRIC_DRAM_BYTES_PER_S, 0 },
    { "L2", "L2", "L2, at roof", FINDINGS_BANDWIDTH, METRIC_L2_PCT, 0 },
    { "shared memory", "shared memory", "smem, at roof", FINDINGS_BANDWIDTH, METRIC_SHARED_PCT, 0 },
    { "L1", "L1", "L1, at roof", FINDINGS_BANDWIDTH, METRIC_L1_PCT, 0 },
    { "the tensor pipe", "tensor pipe", "tensor, at roof", FINDINGS_PIPE, METRIC_TENSOR_PCT, 0 },
    { "the FMA pipe", "FMA pipe", "FMA, at roof", FINDINGS_PIPE, METRIC_FMA_PCT, 0 },
    { "the FP64 pipe", "FP64 pipe", "FP64, at roof", FINDINGS_PIPE, METRIC_FP64_PCT, 0 },
    { "the ALU pipe", "ALU pipe", "ALU, at roof", FINDINGS_PIPE, METRIC_ALU_PCT, 0 },
    { "instruction issue", "issue rate", "issue, at roof", FINDINGS_PIPE, METRIC_ISSUE_PCT, 0 },
    { "compute", "compute", "SMs, at roof", FINDINGS_PIPE, METRIC_COMPUTE_PCT, 0 },
    { 0 },
};
#define UNIT_COUNT (COUNT(evidence_units) - 1)

/* Of two units that are about as busy, the earlier one says more. */
#define UNIT_PREFERENCE 0.87

static void take_metrics(struct evidence *evidence)
{
    for (size_t id = 0; id < METRIC_COUNT; id++) {
        const struct reading *reading = &evidence->kernel->metrics[id];

        evidence->value[id] = reading_is_sound(*reading) ? reading->value : NAN;
        evidence->limit[id] = reading->has_limit && reading->limit > 0 ? reading->limit : NAN;
        evidence->pct[id] = 100 * evidence->value[id] / evidence->limit[id];
    }
}

static bool take_stalls(struct evidence *evidence, const struct profile *profile)
{
    struct profile_stalls stalls = profile_kernel_stalls(profile, evidence->kernel);
    bool sound = stalls.source != READING_UNKNOWN && !stalls.thin;

    for (size_t reason = 0; reason < RECORD_STALL_COUNT; reason++)
        evidence->stall[reason] = sound ? stalls.pct[reason] : NAN;
    evidence->mixed_stalls = sound && stalls.source == READING_MIXED;
    evidence->mixed_code = profile_function_stalls(evidence->function).source == READING_MIXED;
    if (!sound) {
        evidence->stall[RECORD_STALL_LONG_SCOREBOARD] = evidence->value[METRIC_LONG_SCOREBOARD_PCT];
        evidence->stall[RECORD_STALL_SHORT_SCOREBOARD] =
            evidence->value[METRIC_SHORT_SCOREBOARD_PCT];
    }
    evidence->memory_wait = evidence->stall[RECORD_STALL_LONG_SCOREBOARD] +
                            fmax(evidence->stall[RECORD_STALL_LG_THROTTLE], 0);
    return sound;
}

/* Unlike a figure that has not been sampled yet, this one is not on its way. */
static bool lacks(const struct evidence *evidence, enum record_counter counter, double figure)
{
    return evidence->device->lacks_counters >> counter & 1 && isnan(figure);
}

/* Without instructions, memory waits go to local memory if it makes much of the traffic. */
static void infer_causes(struct evidence *evidence)
{
    const double *stall = evidence->stall;
    const double *value = evidence->value;
    const struct code_facts *facts = &evidence->code->facts;
    double far = evidence->memory_wait;
    double near = stall[RECORD_STALL_SHORT_SCOREBOARD] + fmax(stall[RECORD_STALL_MIO_THROTTLE], 0);
    double local = value[METRIC_LOCAL_BYTES_PER_S];
    double beyond = fmax(value[METRIC_L2_BYTES_PER_S], value[METRIC_DRAM_BYTES_PER_S]);

    evidence->cause[BLAME_BARRIER] = stall[RECORD_STALL_BARRIER];
    if (evidence->function->static_shared_bytes || evidence->kernel->shape.dynamic_shared_bytes)
        evidence->cause[BLAME_SHARED] = near;
    if (lacks(evidence, RECORD_COUNTER_LOCAL_LOAD, local) ||
        (local > 0 && lacks(evidence, RECORD_COUNTER_DRAM, beyond))) {
        evidence->may_be_local = facts->local_instructions > 0;
        local = evidence->code->has_facts && !evidence->may_be_local ? 0 : NAN;
    }
    if (local == 0 || local < LOCAL_SHARE * beyond) {
        evidence->global = far;
    } else if (local >= LOCAL_SHARE * beyond || evidence->may_be_local) {
        evidence->cause[BLAME_SPILL] = facts->spill_instructions > 0 ? far : 0;
        evidence->cause[BLAME_ARRAY] =
            facts->array_instructions || facts->spill_instructions <= 0 ? far : 0;
    }
}

/* The function's shares count the ready warps that its samples by instruction lack. */
static void count_unsampled_warps(struct blame *blame, double ready_pct)
{
    double working = blame->samples - blame->ready;

    if (working > 0 && ready_pct < 100 && ready_pct > 100 * blame->ready / blame->samples + 1) {
        blame->samples = working / (1 - ready_pct / 100);
        blame->ready = blame->samples - working;
    }
}

static void take_causes(struct evidence *evidence, bool has_stalls)
{
    const struct profile_stalls *own = &evidence->kernel->stalls;
    bool has_own = evidence->function->kernel_count > 1 && own->source != READING_UNKNOWN;

    if (has_stalls && evidence->code->instruction_count)
        blame_init(&evidence->blame, evidence->code, evidence->function, has_own ? own : NULL);
    evidence->has_blame = evidence->blame.samples >= ENOUGH_PCS;
    count_unsampled_warps(&evidence->blame, evidence->stall[RECORD_STALL_NOT_SELECTED]);
    for (size_t cause = 0; cause < BLAME_CAUSE_COUNT; cause++)
        evidence->cause[cause] = evidence->has_blame ? 100 * evidence->blame.causes[cause].samples /
                                                           evidence->blame.samples
                                                     : NAN;
    evidence->global = evidence->cause[BLAME_LOAD] + evidence->cause[BLAME_STORE];
    if (!evidence->has_blame)
        infer_causes(evidence);
}

static double l2_pct(const struct evidence *evidence)
{
    const double *value = evidence->value;
    bool is_sm_90 = evidence->device->compute_major == 9;
    double pct = value[METRIC_L2_PCT];

    if (isnan(pct) && evidence->pct[METRIC_L2_BYTES_PER_S] >= 0)
        pct = fmin(evidence->pct[METRIC_L2_BYTES_PER_S] / (is_sm_90 ? SM_90_L2_REACHABLE : 1), 100);

    bool streams = value[METRIC_L2_BYTES_PER_S] < L2_REUSE * value[METRIC_DRAM_BYTES_PER_S];
    return streams && !(pct >= EVIDENCE_ROOF_PCT &&
                        evidence->pct[METRIC_DRAM_BYTES_PER_S] < EVIDENCE_BUSY_PCT)
               ? NAN
               : pct;
}

double evidence_unit_pct(const struct evidence *evidence, enum metric_id metric)
{
    if (metric == METRIC_COMPUTE_PCT && !isnan(evidence->value[METRIC_FMA_PCT]))
        return NAN; /* it only stands in for the pipes */
    return metric == METRIC_L2_PCT ? l2_pct(evidence) : evidence->pct[metric];
}

static double shown_pct(const struct evidence *evidence, enum metric_id metric)
{
    const struct reading *reading = &evidence->kernel->metrics[metric];

    return reading->source == READING_UNKNOWN ? NAN
                                              : 100 * reading->value / evidence->limit[metric];
}

static double highest_pct(const struct evidence *evidence)
{
    double most =
        fmax(shown_pct(evidence, METRIC_MEMORY_PCT), shown_pct(evidence, METRIC_L2_BYTES_PER_S));

    for (size_t i = 0; i < UNIT_COUNT; i++)
        most = fmax(most, shown_pct(evidence, evidence_units[i].metric));
    return most;
}

static const char *find_unmeasured(const struct evidence *evidence)
{
    bool dram = lacks(evidence, RECORD_COUNTER_DRAM, evidence->pct[METRIC_DRAM_BYTES_PER_S]);
    bool l2 = lacks(evidence, RECORD_COUNTER_L2,
                    fmax(evidence->pct[METRIC_L2_PCT], evidence->pct[METRIC_L2_BYTES_PER_S]));

    return dram && l2 ? "DRAM or L2" : dram ? "DRAM" : l2 ? "L2" : NULL;
}

static void find_busiest(struct evidence *evidence)
{
    double dram = evidence->pct[METRIC_DRAM_BYTES_PER_S];
    double most = 0;

    evidence->busiest.pct = NAN;
    evidence->unmeasured = find_unmeasured(evidence);
    if (isnan(evidence->pct[METRIC_ISSUE_PCT]) ||
        (isnan(dram) && !lacks(evidence, RECORD_COUNTER_DRAM, dram)))
        return;
    for (size_t i = 0; i < UNIT_COUNT; i++)
        most = fmax(most, evidence_unit_pct(evidence, evidence_units[i].metric));

    /* A busy unit is busy whatever the unmeasured one does. That none is busy holds only if warps
     * hardly wait for memory. */
    if (evidence->unmeasured && most < EVIDENCE_BUSY_PCT &&
        !(evidence->memory_wait < EVIDENCE_LEADING_PCT))
        return;

    double enough = fmax(UNIT_PREFERENCE * most, most >= EVIDENCE_ROOF_PCT   ? EVIDENCE_ROOF_PCT
                                                 : most >= EVIDENCE_BUSY_PCT ? EVIDENCE_BUSY_PCT
                                                                             : most);
    for (size_t i = UNIT_COUNT; i--;) {
        double pct = evidence_unit_pct(evidence, evidence_units[i].metric);

        if (pct >= enough) {
            evidence->busiest = evidence_units[i];
            evidence->busiest.pct = pct;
        }
    }
}

void evidence_init(struct evidence *evidence, struct profile *profile,
                   const struct profile_kernel *kernel)
{
    const struct profile_function *function = &profile->functions[kernel->function];

    *evidence = (struct evidence){
        .profile = profile,
        .kernel = kernel,
        .function = function,
        .device = &profile->devices[kernel->device].limits,
        .sm_count = kernel->green_sm_count ? kernel->green_sm_count
                                           : profile->devices[kernel->device].limits.sm_count,
        .code = profile_code_get(profile, function),
        .overlapped = kernel->overlapped_launches > kernel->timed_launches / 2,
        .uncounted = profile->devices[kernel->device].problem != NULL,
    };
    evidence->cycles_per_s = 1e3 * evidence->device->sm_clock_khz * evidence->sm_count;
    evidence->language = language_of(function, evidence->code);
    evidence->library = evidence->language == LANGUAGE_LIBRARY;
    take_metrics(evidence);
    evidence->communication = ranks_is_communication(profile, kernel);
    evidence->autotuners = generated_is_autotuners(evidence->function->name);
    take_causes(evidence, take_stalls(evidence, profile));
    find_busiest(evidence);
    evidence->highest_pct = highest_pct(evidence);
    evidence->dram_pct = evidence->pct[METRIC_DRAM_BYTES_PER_S];

    const double *stall = evidence->stall;
    double issue = evidence->value[METRIC_ISSUE_PCT];
    evidence->starved =
        isnan(issue)
            ? stall[RECORD_STALL_SELECTED] + stall[RECORD_STALL_NOT_SELECTED] < STARVED_READY_PCT
            : issue < STARVED_ISSUE_PCT;
    evidence->is_issue_inferred = isnan(issue) && evidence->has_blame && !evidence->overlapped &&
                                  !evidence->mixed_stalls && evidence_resident_warps(evidence) > 0;
    evidence->issue_pct =
        evidence->is_issue_inferred
            ? fmin(fmax(stall[RECORD_STALL_SELECTED], 100 / evidence->blame.samples) *
                       evidence_resident_warps(evidence) / OCCUPANCY_SCHEDULERS,
                   100)
            : issue;
    evidence->tensor = evidence->value[METRIC_TENSOR_PCT] >= FINDINGS_TENSOR_PCT ||
                       stall[RECORD_STALL_WARPGROUP_ARRIVE] > 0 ||
                       evidence->cause[BLAME_TENSOR] > 0;
}

void evidence_deinit(struct evidence *evidence)
{
    blame_deinit(&evidence->blame);
}

double evidence_block_warps(const struct evidence *evidence)
{
    return ceil(profile_volume(evidence->kernel->shape.block) / OCCUPANCY_WARP_THREADS);
}

double evidence_resident_warps(const struct evidence *evidence)
{
    const struct profile_kernel *kernel = evidence->kernel;

    return fmin(kernel->blocks_per_sm, profile_blocks(kernel) / evidence->sm_count) *
           evidence_block_warps(evidence);
}

double evidence_waiting_pct(const struct evidence *evidence)
{
    const double *stall = evidence->stall;

    return evidence->memory_wait + stall[RECORD_STALL_SHORT_SCOREBOARD] +
           stall[RECORD_STALL_MIO_THROTTLE] + stall[RECORD_STALL_DRAIN] +
           stall[RECORD_STALL_BARRIER];
}

double evidence_issued_per_cycle(const struct evidence *evidence)
{
    return evidence->value[METRIC_ISSUE_PCT] / 100 * OCCUPANCY_SCHEDULERS;
}

double evidence_per_cycle(const struct evidence *evidence, double issued)
{
    return evidence_issued_per_cycle(evidence) * issued / evidence->blame.issued;
}

/* L1 passes one word for each thread of a warp in a cycle. */
double evidence_demand_pct(const struct evidence *evidence, unsigned causes)
{
    double words = 0, hot_words = 0;

    if (!evidence->has_blame)
        return NAN;
    for (size_t cause = 0; cause < BLAME_CAUSE_COUNT; cause++) {
        if (causes & BLAME_BIT(cause)) {
            words += evidence->blame.causes[cause].issued_words;
            hot_words += evidence->blame.causes[cause].hot_words;
        }
    }
    if (evidence->blame.issued >= ENOUGH_ISSUED)
        return 100 * evidence_per_cycle(evidence, words);
    /* A kernel that nearly always waits is seldom caught issuing. Its hottest code stands in. */
    return hot_words > 0 ? evidence->value[METRIC_ISSUE_PCT] * OCCUPANCY_SCHEDULERS * hot_words
                         : NAN;
}

double evidence_asked_bytes_per_s(const struct evidence *evidence)
{
    double words = evidence_demand_pct(evidence, BLAME_GLOBAL) / 100 * evidence->cycles_per_s;

    return words * WORD_BYTES * OCCUPANCY_WARP_THREADS;
}

double evidence_l2_per_byte(const struct evidence *evidence)
{
    double asked = evidence_asked_bytes_per_s(evidence);
    double local = evidence->value[METRIC_LOCAL_BYTES_PER_S];

    if (isnan(local) && evidence->cause[BLAME_ARRAY] + evidence->cause[BLAME_SPILL] < NO_LOCAL_PCT)
        local = 0;
    if (!(asked > 0) || evidence->mixed_code)
        return NAN;
    return (evidence->value[METRIC_L2_BYTES_PER_S] - local) / asked;
}

double evidence_cycles_per_word(const struct evidence *evidence, enum blame_cause cause)
{
    const struct blame *blame = &evidence->blame;

    return evidence->has_blame && blame->causes[cause].issued_words >= ENOUGH_ISSUED
               ? blame->causes[cause].samples / blame->causes[cause].issued_words
               : NAN;
}

double evidence_of_work(const struct evidence *evidence, double pct)
{
    const struct blame *blame = &evidence->blame;

    return blame->samples > blame->ready ? pct * blame->samples / (blame->samples - blame->ready)
                                         : NAN;
}
