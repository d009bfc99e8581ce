#include "analysis/findings/waste.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/model/profile_code.h"
#include "analysis/util/memory.h"

#define CONFLICT_SHARE 0.25
#define LOOP_WEIGHT    32   /* for the trips of a loop that were not followed */
#define COLD_SHARE     0.05 /* of the samples, or without them of all accesses */
#define KNOWN_SHARE    0.95
#define ENOUGH_ISSUED  50

const struct patterns *waste_patterns(const struct evidence *evidence)
{
    return evidence->library ? NULL : profile_code_patterns(evidence->profile, evidence->kernel);
}

struct pattern_site waste_site(const struct evidence *evidence, int32_t instruction)
{
    if (instruction == CODE_NONE)
        return (struct pattern_site){ 0 };
    return patterns_of_instruction(waste_patterns(evidence), evidence->code, (size_t)instruction);
}

/* How often it runs, beside the other accesses of its run. */
static double weight_of(const struct evidence *evidence, const struct access *access)
{
    return access->requests * (access->is_repeated && !evidence->has_blame ? LOOP_WEIGHT : 1);
}

/* An access whose cost is not known counts as a costly one that wastes nothing, so that a gather is
 * never blamed on its neighbour. */
static double cost_of(const struct access *access)
{
    return access->cost > 0 ? access->cost : access->lanes;
}

static double excess_of(const struct access *access, enum code_space space,
                        enum waste_certainty certainty)
{
    bool is_possible = certainty == WASTE_POSSIBLE;

    if (space == CODE_GLOBAL && access_is_packed(access))
        return 0;
    if (access->pattern == ACCESS_RUN_TIME_STRIDE && space == CODE_GLOBAL && is_possible)
        return access->lanes * (1 - access->width_bytes / (double)ACCESS_SECTOR_BYTES);
    return is_possible || !access_is_tentative(access) ? access->cost - access->ideal_cost : 0;
}

struct run {
    size_t first, end;
    double cost, excess, samples;
};

static struct run sum_run(const struct evidence *evidence, const struct patterns *patterns,
                          size_t first, enum code_space space, enum waste_certainty certainty)
{
    const struct code *code = evidence->code;
    struct run run = { .first = first, .end = first };

    do {
        const struct access *access = &patterns->by_instruction[run.end];

        if (code->instructions[run.end].space == space && access->pattern != ACCESS_NONE) {
            run.cost += weight_of(evidence, access) * cost_of(access);
            run.excess += weight_of(evidence, access) * excess_of(access, space, certainty);
            run.samples += evidence->has_blame ? evidence->blame.by_instruction[run.end].caused : 1;
        }
    } while (++run.end < code->instruction_count &&
             !(evidence->has_blame && evidence->blame.by_instruction[run.end].starts_run));
    return run;
}

/* A warp waits for whichever of its accesses is last in the queue, so a run's samples are shared
 * out by what each access wastes. */
struct waste waste_find(const struct evidence *evidence, enum code_space space,
                        enum waste_certainty certainty)
{
    const struct patterns *patterns = waste_patterns(evidence);
    double least_share = space == CODE_SHARED ? CONFLICT_SHARE : 1 - 1 / EVIDENCE_WASTED_SECTORS;
    double samples = 0, wasted = 0, most = 0;
    struct waste waste = { .pct = NAN };

    if (!patterns)
        return waste;

    double *charges = memory_array(patterns->site_count, sizeof *charges);
    for (struct run run = { 0 }; run.end < evidence->code->instruction_count;) {
        run = sum_run(evidence, patterns, run.end, space, certainty);
        if (run.samples == 0 || run.excess < least_share * run.cost)
            continue;
        samples += run.samples;
        wasted += run.samples * run.excess / run.cost;
        for (size_t i = run.first; i < run.end; i++) {
            struct pattern_site own = patterns_of_instruction(patterns, evidence->code, i);
            double excess = own.space == space ? excess_of(&own.access, space, certainty) : 0;
            size_t site = excess > 0 ? patterns_site_index(patterns, &own) : 0;

            if (excess == 0)
                continue;
            charges[site] += run.samples * weight_of(evidence, &own.access) * excess / run.cost;
            if (charges[site] > most) {
                most = charges[site];
                waste.site = patterns->sites[site];
            }
        }
    }
    free(charges);
    waste.share = samples > 0 ? wasted / samples : 0;
    waste.pct = evidence->has_blame ? 100 * samples / evidence->blame.samples : NAN;
    return waste;
}

struct pattern_site waste_find_any(const struct evidence *evidence)
{
    const struct patterns *patterns = waste_patterns(evidence);
    struct pattern_site worst = { 0 };
    double all = 0, wasteful = 0, most = 0;

    for (size_t i = 0; patterns && i < evidence->code->instruction_count; i++) {
        struct pattern_site site = patterns_of_instruction(patterns, evidence->code, i);
        double weight = evidence->has_blame
                            ? evidence->blame.by_instruction[i].caused
                            : weight_of(evidence, &site.access) * cost_of(&site.access);

        all += site.access.pattern == ACCESS_NONE ? 0 : weight;
        if (!patterns_is_wasteful(&site.access, site.space) || site.access.doubt == ACCESS_UNSURE)
            continue;
        wasteful += weight;
        if (weight > most) {
            most = weight;
            worst = site;
        }
    }
    /* A store is seldom waited for, so its samples may be on its neighbours. */
    if (wasteful >= COLD_SHARE * (evidence->has_blame ? evidence->blame.samples : all))
        return worst;

    struct waste global = waste_find(evidence, CODE_GLOBAL, WASTE_CERTAIN);
    return global.pct >= 100 * COLD_SHARE ? global.site : (struct pattern_site){ 0 };
}

bool waste_is_ruled_out(const struct evidence *evidence, enum code_space space)
{
    const struct patterns *patterns = waste_patterns(evidence);

    for (size_t i = 0; patterns && i < evidence->code->instruction_count; i++) {
        const struct access *access = &patterns->by_instruction[i];
        enum code_space own = evidence->code->instructions[i].space;
        bool may_run = access->requests > 0 ||
                       (evidence->has_blame && evidence->blame.by_instruction[i].caused > 0);

        /* The pattern of an asynchronous copy is that of its global side alone. */
        if (may_run && space == CODE_SHARED && own == CODE_GLOBAL &&
            evidence->code->instructions[i].kind == CODE_COPY)
            return false;
        if (may_run && evidence->code->instructions[i].kind != CODE_ATOMIC &&
            !(space == CODE_GLOBAL && access_is_packed(access)) &&
            (own == space || own == CODE_GENERIC || own == CODE_TEXTURE) &&
            !(access->cost > 0 && !access->is_partial &&
              access->most_cost <
                  EVIDENCE_WASTED_SECTORS * access->ideal_cost + (space == CODE_GLOBAL)))
            return false;
    }
    return patterns;
}

/* Turns the cycles that each warp takes of its SM into a share of the launch. */
static double launch_pct(const struct evidence *evidence, double warp_cycles)
{
    double warps = profile_blocks(evidence->kernel) * evidence_block_warps(evidence);
    double cycles = evidence->cycles_per_s * evidence->value[METRIC_MEAN_NS] / 1e9;

    return cycles > 0 ? fmin(100 * warps * warp_cycles / cycles, 100) : NAN;
}

double waste_cycles_pct(const struct evidence *evidence, enum code_space space)
{
    const struct patterns *patterns = waste_patterns(evidence);

    if (!patterns)
        return NAN;

    struct pattern_sites all = { patterns->sites, patterns->sites + patterns->site_count };
    return launch_pct(evidence, patterns_mean(all, space).sure_excess);
}

/* Where data decides, emulation keeps every thread that could take part. A mean of requests that
 * differ may be of the wrong ones. */
static double most_lanes(const struct access *access)
{
    bool is_bound = access->doubt != ACCESS_SURE && access->lanes == floor(access->lanes);

    return access->has_exact_lanes || is_bound ? access->lanes : OCCUPANCY_WARP_THREADS;
}

struct waste_threads waste_active_threads(const struct evidence *evidence)
{
    const struct patterns *patterns = waste_patterns(evidence);
    double issued = 0, known = 0, threads = 0, most_idle = 0, idle_slots = 0;
    int32_t idlest = CODE_NONE;

    for (size_t i = 0; patterns && i < evidence->code->instruction_count; i++) {
        const struct access *access = &patterns->by_instruction[i];
        double weight = evidence->has_blame ? evidence->blame.by_instruction[i].issued
                                            : weight_of(evidence, access);
        double idle = 1 - most_lanes(access) / OCCUPANCY_WARP_THREADS;

        /* An access's lanes leave out those that its guard stops, which still take their slot. */
        if (evidence->code->instructions[i].space != CODE_NO_SPACE)
            continue;
        issued += weight;
        threads += weight * most_lanes(access);
        known += access->has_exact_lanes ? weight : 0;
        idle_slots += access->has_exact_lanes ? access->requests * idle : 0;
        if (weight * idle > most_idle) {
            most_idle = weight * idle;
            idlest = (int32_t)i;
        }
    }
    if (issued < ENOUGH_ISSUED)
        return (struct waste_threads){ NAN, false, NAN, CODE_NONE };
    return (struct waste_threads){ threads / issued, known >= KNOWN_SHARE * issued,
                                   launch_pct(evidence, idle_slots / OCCUPANCY_SCHEDULERS),
                                   idlest };
}
