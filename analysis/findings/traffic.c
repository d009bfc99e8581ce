#include "analysis/findings/traffic.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/code/occupancy.h"
#include "analysis/findings/peeled.h"
#include "analysis/util/memory.h"

#define ENOUGH_ISSUED    50
#define SECTORS_PER_PASS 4
#define STALLED_PCT      10

/* Each instruction's share of all that are issued, less what its guard stops. Those of a straight
 * run pool their samples. A kernel that nearly always waits is seldom caught issuing, so any sample
 * has to do. */
static double *find_shares(const struct evidence *evidence, const struct access *accesses)
{
    const struct blame_instruction *each = evidence->blame.by_instruction;
    size_t count = evidence->code->instruction_count;
    double *shares = memory_array(count, sizeof *shares);
    bool has_enough = evidence->blame.issued >= ENOUGH_ISSUED;
    double all = 0;

    for (size_t first = 0, end = 0; first < count; first = end) {
        double samples = 0, runs = 0;

        do {
            samples += has_enough ? each[end].issued : each[end].caused;
            runs = fmax(runs, accesses[end].requests);
        } while (!each[++end].starts_run);
        for (size_t i = first; runs > 0 && i < end; i++)
            shares[i] = samples / (double)(end - first) * accesses[i].requests / runs;
        all += samples;
    }
    for (size_t i = 0; all > 0 && i < count; i++)
        shares[i] /= all;
    return shares;
}

static void add(struct traffic *traffic, const struct pattern_site *site, double requests)
{
    const struct access *access = &site->access;
    double ideal = access->cost > 0
                       ? access->ideal_cost
                       : ceil(access->lanes * access->width_bytes / ACCESS_SECTOR_BYTES);

    traffic->requests += requests;
    if (site->space == CODE_SHARED)
        traffic->passes += requests * fmax(access->cost, 1);
    if (site->space != CODE_GLOBAL)
        return;
    traffic->sectors += requests * access->cost;
    traffic->ideal_sectors += requests * ideal;
    traffic->passes += requests * ceil(fmax(access->cost, ideal) / SECTORS_PER_PASS);
}

static const struct patterns *sampled_patterns(const struct evidence *evidence)
{
    return evidence->has_blame ? waste_patterns(evidence) : NULL;
}

/* Unless only is NULL, it says by instruction which may be included. */
static struct traffic sum_of(const struct evidence *evidence,
                             bool (*includes)(const struct pattern_site *site), const bool *only)
{
    const struct patterns *patterns = sampled_patterns(evidence);
    struct traffic traffic = { 0 };
    double bytes = 0, most = 0;

    if (!patterns)
        return traffic;

    double *shares = find_shares(evidence, patterns->by_instruction);
    struct charge {
        double all, most;
        size_t hottest;
    } *charges = memory_array(patterns->site_count, sizeof *charges);
    for (size_t i = 0; i < evidence->code->instruction_count; i++) {
        struct pattern_site site = patterns_of_instruction(patterns, evidence->code, i);
        double caused = evidence->blame.by_instruction[i].caused;
        double own_bytes = shares[i] * site.access.lanes * site.access.width_bytes;

        if (site.access.pattern == ACCESS_NONE || !includes(&site) || (only && !only[i]))
            continue;
        add(&traffic, &site, shares[i] * evidence->issue_pct / 100 * OCCUPANCY_SCHEDULERS);
        traffic.pct += 100 * caused / evidence->blame.samples;
        traffic.reloaded += own_bytes * site.access.reloaded;
        bytes += own_bytes;

        size_t at = patterns_site_index(patterns, &site);
        struct charge *charge = &charges[at];
        charge->all += caused;
        charge->hottest = caused > charge->most ? i : charge->hottest;
        charge->most = fmax(charge->most, caused);
        if (charge->all > most) {
            most = charge->all;
            traffic.site = patterns->sites[at];
            traffic.site.instruction = charge->hottest;
        }
    }
    traffic.reloaded = bytes > 0 ? traffic.reloaded / bytes : 0;
    free(charges);
    free(shares);
    return traffic;
}

struct traffic traffic_of(const struct evidence *evidence,
                          bool (*includes)(const struct pattern_site *site))
{
    return sum_of(evidence, includes, NULL);
}

struct traffic traffic_of_walks(const struct evidence *evidence)
{
    const struct patterns *patterns = sampled_patterns(evidence);
    bool *is_walk = patterns ? peeled_with_walks(evidence->code, patterns) : NULL;
    struct traffic walks = sum_of(evidence, traffic_is_gather, is_walk);

    if (walks.site.access.pattern == ACCESS_LOADED)
        walks.site.access.pattern = ACCESS_WALK;
    free(is_walk);
    return walks;
}

double traffic_bytes_in_flight(const struct evidence *evidence, size_t instruction)
{
    const struct blame_instruction *each = evidence->blame.by_instruction;
    double bytes = 0;

    while (instruction && !each[instruction].starts_run)
        instruction--;
    do {
        struct pattern_site site = waste_site(evidence, (int32_t)instruction);

        if (site.space == CODE_GLOBAL && site.kind != CODE_STORE &&
            !(site.access.pattern == ACCESS_STRIDED && !site.access.most_stride_bytes))
            bytes += site.access.width_bytes;
    } while (!each[++instruction].starts_run);
    return bytes;
}

static bool is_global(const struct pattern_site *site)
{
    return site->space == CODE_GLOBAL && site->kind != CODE_ATOMIC;
}

double traffic_needed_dram_pct(const struct evidence *evidence)
{
    struct traffic global = traffic_of(evidence, is_global);
    double bytes_per_s = global.requests > 0 ? global.ideal_sectors * ACCESS_SECTOR_BYTES *
                                                   (1 - global.reloaded) * evidence->cycles_per_s
                                             : evidence_asked_bytes_per_s(evidence);

    return 100 * bytes_per_s / evidence->limit[METRIC_DRAM_BYTES_PER_S];
}

void traffic_infer_dram(struct evidence *evidence)
{
    if (isnan(evidence->dram_pct) && evidence->is_issue_inferred)
        evidence->dram_pct = traffic_needed_dram_pct(evidence);
}

double traffic_dram_pct(const struct evidence *evidence)
{
    return evidence->dram_pct;
}

bool traffic_is_stalled(const struct evidence *evidence)
{
    double dram_pct = traffic_dram_pct(evidence);

    /* An inferred figure leaves wasted sectors out. */
    if (evidence->is_issue_inferred) {
        struct traffic global = traffic_of(evidence, is_global);

        dram_pct *= fmax(global.sectors / global.ideal_sectors, 1);
    }
    return evidence->issue_pct < STALLED_PCT && dram_pct < STALLED_PCT;
}

bool traffic_is_gather(const struct pattern_site *site)
{
    return site->space == CODE_GLOBAL && site->kind != CODE_ATOMIC &&
           access_is_by_data(site->access.pattern);
}

bool traffic_is_outweighed(const struct evidence *evidence)
{
    return evidence->tensor || (evidence->busiest.bound == FINDINGS_PIPE &&
                                evidence->busiest.metric != METRIC_ISSUE_PCT &&
                                evidence->busiest.pct >= EVIDENCE_BUSY_PCT);
}
