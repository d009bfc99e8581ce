/* access_rules.c: the rules about how a warp's threads spread over global and shared memory. Each
 * goes by exact capture, by emulation, or failing those by signs in the samples. */
#include <math.h>

#include "analysis/code/describe.h"
#include "analysis/findings/rules.h"
#include "analysis/findings/traffic.h"
#include "analysis/util/util.h"

/* Of warps' time. */
#define WAITING_PCT 30
#define SUSPECT_PCT 50

#define STRUCT_BYTES      96 /* a longer stride is more often a row's */
#define ROW_BYTES         64
#define SECTOR_PAIR_BYTES 64

#define STREAM_L2_PER_BYTE  2.5 /* coalesced streams give up to 2 */
#define SUSPECT_L2_PER_BYTE 4.5
#define SUSPECT_QUEUE_PCT   20
#define LIGHT_DEMAND_PCT    15
#define CONFLICT_PCT        25
#define CONFLICT_CYCLES_PCT 35
#define FELT_CONFLICT_PCT   20   /* of cycles, if of warps' time too */
#define SUSPECT_SHARE       0.45 /* of an access's cost, with no samples to say that it matters */
#define SHARED_QUEUE_PCT    15
#define SHARED_BUSY_PCT     40
#define SLOW_SHARED_CYCLES  100 /* a load that queues behind nothing takes about 30 */

static bool is_found(const struct waste *waste)
{
    return waste->site.access.pattern != ACCESS_NONE;
}

/* These two give NULL where the pattern says no more than the rule's own advice. */
static const char *sectors_advice(const struct access *access)
{
    if (access->pattern == ACCESS_STRIDED && access->most_stride_bytes <= STRUCT_BYTES)
        return "Give each field an array of its own, or have each thread move its neighbouring "
               "values with one wide access, so that a warp uses all of every sector.";
    if (access->pattern == ACCESS_STRIDED)
        return "Let threadIdx.x run along the rows of the data: swap the indices, or give each row "
               "a warp. If a load and a store run different ways, pass a tile through shared "
               "memory.";
    return NULL;
}

static const char *conflicts_advice(const struct evidence *evidence, const struct access *access)
{
    if (access->pattern == ACCESS_IRREGULAR)
        return rule_printf(evidence,
                           "For a tile, pad each row by %u bytes, or swizzle the index. For a "
                           "look-up table, keep a copy for each thread of a warp, side by side.",
                           MAX(access->width_bytes, (unsigned)sizeof(float)));
    if (access->pattern != ACCESS_STRIDED)
        return NULL;
    if (access->least_stride_bytes < access->most_stride_bytes ||
        access->most_stride_bytes < ROW_BYTES)
        return "Have neighbouring threads use neighbouring elements. In a reduction, add the upper "
               "half to the lower; for structs, give each field an array of its own.";
    return access->width_bytes > sizeof(float)
               ? rule_printf(evidence,
                             "Pad each row of the array by %u bytes, or swizzle the index, so that "
                             "a warp's threads use different banks.",
                             access->width_bytes)
               : NULL;
}

/* Places the finding at an access, and adds its pattern to the evidence and the advice. */
static void add_pattern(const struct evidence *evidence, const struct pattern_site *site,
                        struct finding *finding)
{
    if (site->access.pattern == ACCESS_NONE)
        return;
    rule_place(evidence, (int32_t)site->instruction, finding);
    finding->advice = site->space == CODE_SHARED ? conflicts_advice(evidence, &site->access)
                                                 : sectors_advice(&site->access);
    finding->evidence =
        rule_printf(evidence, "%s %s", rule_pattern(evidence, site), finding->evidence);
}

/* Waste that emulation has found, and what the samples say of it, if there are any. */
static void tell_emulated(const struct evidence *evidence, const struct waste *waste,
                          const char *accesses, struct finding *finding)
{
    finding->evidence = isnan(waste->pct)
                            ? "Without stall samples by instruction, what that costs is not known."
                            : rule_printf(evidence, "%s there take %s of warp time.", accesses,
                                          rule_pct(waste->pct).text);
    add_pattern(evidence, &waste->site, finding);
    finding->check = finding->suspected
                         ? rule_capture(evidence, "To settle it")
                         : "Run it again: this finding should go. " RULE_TIME_DECIDES;
}

/* With no counters at all, nothing says that it is not starved. */
static bool may_be_starved(const struct evidence *evidence)
{
    return evidence->starved || (isnan(evidence->value[METRIC_ISSUE_PCT]) &&
                                 isnan(evidence->stall[RECORD_STALL_SELECTED]));
}

/* A unit that the waste does not touch is the limit, or else the samples are elsewhere. */
static bool is_unlikely(const struct evidence *evidence, double waiting_pct)
{
    return waiting_pct < WAITING_PCT ||
           (evidence->busiest.bound == FINDINGS_PIPE && evidence->busiest.pct >= EVIDENCE_BUSY_PCT);
}

static const char *sectors_title(const struct evidence *evidence, enum code_kind kind,
                                 bool suspected)
{
    return rule_printf(evidence, "Global %s %s uncoalesced.",
                       kind == CODE_LOAD    ? "loads"
                       : kind == CODE_STORE ? "stores"
                                            : "accesses",
                       suspected ? "may be" : "are");
}

static double wasted_bytes(const struct evidence *evidence, enum metric_id sectors,
                           enum metric_id bytes)
{
    return fmax(evidence->value[bytes] * (1 - 100 / evidence->pct[sectors]), 0);
}

/* Loads may be what waits when it is the stores that scatter. */
static struct phrase place_access(const struct evidence *evidence, enum blame_cause cause,
                                  struct finding *finding)
{
    int32_t access = rule_locate(evidence, BLAME_BIT(cause)).cause;

    if (access == CODE_NONE)
        return rule_place_cause(evidence, BLAME_BIT(cause), finding);
    rule_place(evidence, access, finding);
    return phrase_printf("; the costliest is the %s",
                         describe_cause(evidence->code, (size_t)access).text);
}

/* Those are for the rule `scattered-gather` to judge. */
static bool waits_for_gathers(const struct evidence *evidence)
{
    return traffic_of(evidence, traffic_is_gather).pct >= EVIDENCE_LEADING_PCT;
}

static double counted_sectors(const struct evidence *evidence, struct finding *finding)
{
    const double *value = evidence->value;
    double loads = wasted_bytes(evidence, METRIC_LOAD_SECTORS, METRIC_GLOBAL_LOAD_BYTES);
    double stores = wasted_bytes(evidence, METRIC_STORE_SECTORS, METRIC_GLOBAL_STORE_BYTES);
    double wasted =
        (loads + stores) / (value[METRIC_GLOBAL_LOAD_BYTES] + value[METRIC_GLOBAL_STORE_BYTES]);
    enum metric_id worse = loads >= stores ? METRIC_LOAD_SECTORS : METRIC_STORE_SECTORS;
    enum blame_cause cause = loads >= stores ? BLAME_LOAD : BLAME_STORE;
    enum code_kind kind = loads >= stores ? CODE_LOAD : CODE_STORE;
    double pct = evidence->global;

    /* One sector more for a lone thread's access is no pattern to change. */
    if (traffic_is_outweighed(evidence) ||
        !(wasted >= 1 - 1 / EVIDENCE_WASTED_SECTORS && value[worse] >= 3 &&
          (pct >= WAITING_PCT ||
           (pct >= 0 && value[METRIC_MEMORY_PCT] >= EVIDENCE_ROOF_PCT && !evidence->has_blame))))
        return 0;

    struct waste waste = waste_find(evidence, CODE_GLOBAL, WASTE_POSSIBLE);
    bool is_placed = is_found(&waste) && waste.site.kind == kind && !(waste.pct < pct / 2);
    /* Packed bytes are for `narrow-access`, unless the bytes between them are what fills DRAM. */
    bool is_packed = evidence->has_blame && waste_is_ruled_out(evidence, CODE_GLOBAL) &&
                     evidence->pct[METRIC_DRAM_BYTES_PER_S] < EVIDENCE_NEAR_ROOF_PCT;
    if (!is_placed && (waits_for_gathers(evidence) || is_packed))
        return 0;
    finding->title = sectors_title(evidence, kind, false);
    finding->evidence =
        rule_printf(evidence,
                    "Each request touches %s sectors where %s would do. Global accesses take %s "
                    "of warp time%s.",
                    rule_value(evidence, worse).text,
                    text_figure(evidence->limit[worse], METRIC_UNIT_NUMBER).text,
                    rule_waiting_share(evidence, pct).text,
                    is_placed ? "" : place_access(evidence, cause, finding).text);
    if (is_placed) {
        waste.site.access.cost = 0; /* the counted one follows */
        add_pattern(evidence, &waste.site, finding);
    }
    finding->check =
        "Capture it again: sectors per request should near the ideal. " RULE_TIME_DECIDES;
    return (evidence->has_blame ? pct : fmax(pct, value[METRIC_MEMORY_PCT])) * wasted;
}

/* L2 fetches sectors in pairs, so a thread that is further from its neighbours wastes two. */
static double fetched_in_vain(const struct waste *waste)
{
    return waste->site.access.least_stride_bytes >= SECTOR_PAIR_BYTES ? (1 + waste->share) / 2
                                                                      : waste->share;
}

static double emulated_sectors(const struct evidence *evidence, struct finding *finding)
{
    struct waste waste = waste_find(evidence, CODE_GLOBAL, WASTE_CERTAIN);
    bool is_certain = waste.pct >= WAITING_PCT;
    double l2_per_byte = evidence_l2_per_byte(evidence);

    if (!is_certain && evidence->has_blame)
        waste = waste_find(evidence, CODE_GLOBAL, WASTE_POSSIBLE);
    if (is_certain ? traffic_is_outweighed(evidence)
                   : !is_found(&waste) || !may_be_starved(evidence) ||
                         is_unlikely(evidence, evidence->has_blame ? waste.pct : evidence->global))
        return 0;

    /* Neighbouring accesses may use the rest of each sector, and then DRAM moves nothing in vain.
     */
    if (evidence->pct[METRIC_DRAM_BYTES_PER_S] >= EVIDENCE_BUSY_PCT) {
        if (l2_per_byte < STREAM_L2_PER_BYTE)
            return 0;
        is_certain &= !isnan(l2_per_byte);
    }
    finding->suspected = !is_certain;
    finding->title = sectors_title(evidence, waste.site.kind, finding->suspected);
    tell_emulated(evidence, &waste, "Global accesses", finding);
    speedup_if_queued(evidence, waste.pct, fetched_in_vain(&waste), finding);
    return waste.share * (evidence->has_blame ? waste.pct : fmin(evidence->global, SUSPECT_PCT));
}

static double suspected_sectors(const struct evidence *evidence, struct finding *finding)
{
    double pct = evidence->global;
    double queue_pct = evidence->stall[RECORD_STALL_LG_THROTTLE];
    double l2_per_byte = evidence_l2_per_byte(evidence);
    bool overfetches = l2_per_byte >= SUSPECT_L2_PER_BYTE;
    bool queues = queue_pct >= SUSPECT_QUEUE_PCT && evidence->busiest.pct < EVIDENCE_BUSY_PCT &&
                  !(evidence_demand_pct(evidence, BLAME_GLOBAL) >= LIGHT_DEMAND_PCT);

    if (!(pct >= SUSPECT_PCT && (overfetches || queues)) ||
        waste_is_ruled_out(evidence, CODE_GLOBAL) || waits_for_gathers(evidence) ||
        evidence->cause[BLAME_ATOMIC] >= WAITING_PCT) /* those give the same signs */
        return 0;

    struct phrase sign =
        overfetches
            ? phrase_printf("L2 moves roughly %s times the bytes that they ask for",
                            text_figure(round(l2_per_byte), METRIC_UNIT_NUMBER).text)
            : phrase_printf(
                  "their queue is full for %s of it%s", rule_pct(queue_pct).text,
                  evidence->highest_pct < EVIDENCE_BUSY_PCT ? ", with no unit near its peak" : "");
    finding->suspected = true;
    finding->title = sectors_title(evidence, CODE_OTHER, true);
    finding->evidence =
        rule_printf(evidence, "They take %s of warp time%s, and %s.", rule_pct(pct).text,
                    rule_place_cause(evidence, BLAME_GLOBAL, finding).text, sign.text);
    finding->check = rule_capture(evidence, "To settle it");
    return pct;
}

static double test_uncoalesced(const struct evidence *evidence, struct finding *finding)
{
    bool counted =
        !isnan(evidence->pct[METRIC_LOAD_SECTORS]) || !isnan(evidence->pct[METRIC_STORE_SECTORS]);

    /* Asynchronous copies, which tensor kernels load with, count sectors and no bytes used. */
    if (evidence->tensor)
        return 0;

    double pct = counted ? counted_sectors(evidence, finding) : emulated_sectors(evidence, finding);
    if (!counted && !finding->title && may_be_starved(evidence))
        pct = suspected_sectors(evidence, finding);
    if (finding->title && !finding->advice)
        finding->advice =
            "Order the indices, or lay the data out, so that neighbouring threads of a warp use "
            "neighbouring addresses.";
    return pct;
}

static double counted_conflicts(const struct evidence *evidence, const struct waste *waste,
                                struct finding *finding)
{
    double pct = evidence->cause[BLAME_SHARED], busy_pct = evidence->value[METRIC_SHARED_PCT];
    double conflict_pct = evidence->value[METRIC_BANK_CONFLICT_PCT];

    if (!(conflict_pct >= CONFLICT_PCT &&
          ((evidence->starved && pct >= WAITING_PCT) || busy_pct >= EVIDENCE_ROOF_PCT ||
           busy_pct * conflict_pct / 100 >= CONFLICT_CYCLES_PCT)))
        return 0;
    finding->evidence = rule_printf(
        evidence, "Conflicts make %s of its work, and it %s%s.", rule_pct(conflict_pct).text,
        isnan(pct)
            ? "is busy"
            : phrase_printf("takes %s of warp time", rule_waiting_share(evidence, pct).text).text,
        is_found(waste) ? "" : rule_place_cause(evidence, BLAME_BIT(BLAME_SHARED), finding).text);
    add_pattern(evidence, &waste->site, finding);
    finding->check = "Capture it again: conflicts should fall below 10%. " RULE_TIME_DECIDES;
    return fmax(pct, busy_pct) * conflict_pct / 100;
}

/* Conflicts can fill shared memory's cycles while warps are sampled elsewhere: at a barrier behind
 * them, or issuing the instructions between them. */
static double emulated_conflicts(const struct evidence *evidence, struct waste waste,
                                 struct finding *finding)
{
    double cycles_pct = waste_cycles_pct(evidence, CODE_SHARED);
    bool fills = cycles_pct >= CONFLICT_CYCLES_PCT ||
                 (cycles_pct >= FELT_CONFLICT_PCT &&
                  evidence_of_work(evidence, waste.pct) >= FELT_CONFLICT_PCT);
    bool is_certain = is_found(&waste) && evidence->has_blame &&
                      (fills || (waste.pct >= WAITING_PCT && evidence->starved));

    if (!is_certain && evidence->has_blame)
        waste = waste_find(evidence, CODE_SHARED, WASTE_POSSIBLE);

    double pct = evidence->has_blame ? waste.pct : evidence->cause[BLAME_SHARED];
    bool is_likely =
        may_be_starved(evidence) && !is_unlikely(evidence, pct) &&
        (evidence->has_blame || (waste.share >= SUSPECT_SHARE && waste.site.access.is_repeated));
    if (!is_found(&waste) || !(is_certain || fills || is_likely))
        return 0;
    finding->suspected = !is_certain;
    tell_emulated(evidence, &waste, "Shared accesses", finding);
    if (fills)
        finding->evidence = rule_printf(
            evidence, "%s Conflicts keep shared memory busy for about %s of a launch%s",
            rule_pattern(evidence, &waste.site), rule_pct(cycles_pct).text,
            is_certain ? "." : ", but there are no stall samples by instruction to confirm it.");
    return fmax(cycles_pct, waste.share * (evidence->has_blame ? pct : fmin(pct, SUSPECT_PCT)));
}

static double suspected_conflicts(const struct evidence *evidence, struct finding *finding)
{
    double pct = evidence->cause[BLAME_SHARED];
    double cycles = evidence_cycles_per_word(evidence, BLAME_SHARED);
    /* Latency alone is short and leaves the queue empty, and sheer volume shows in the instructions
     * issued. Warps with one access in flight each never fill the queue, however slow it is. */
    bool queues = evidence->stall[RECORD_STALL_MIO_THROTTLE] >= SHARED_QUEUE_PCT;

    if (!(pct >= SUSPECT_PCT && (queues || cycles >= SLOW_SHARED_CYCLES) && evidence->starved &&
          evidence->busiest.pct < EVIDENCE_BUSY_PCT) ||
        evidence_demand_pct(evidence, BLAME_BIT(BLAME_SHARED)) >= SHARED_BUSY_PCT ||
        evidence->tensor || waste_is_ruled_out(evidence, CODE_SHARED))
        return 0;

    struct phrase sign =
        queues ? phrase_printf("its queue is often full")
               : phrase_printf("an access takes roughly %s cycles, several times its latency",
                               text_figure(10 * round(cycles / 10), METRIC_UNIT_NUMBER).text);
    finding->suspected = true;
    finding->evidence =
        rule_printf(evidence, "It takes %s of warp time%s, and %s. Sheer volume can do that too.",
                    rule_waiting_share(evidence, pct).text,
                    rule_place_cause(evidence, BLAME_BIT(BLAME_SHARED), finding).text, sign.text);
    finding->check = rule_capture(evidence, "To settle it");
    return pct;
}

static double test_bank_conflicts(const struct evidence *evidence, struct finding *finding)
{
    bool counted = !isnan(evidence->value[METRIC_BANK_CONFLICT_PCT]);

    if (evidence->pct[METRIC_DRAM_BYTES_PER_S] >= EVIDENCE_ROOF_PCT ||
        evidence->value[METRIC_TENSOR_PCT] >= EVIDENCE_BUSY_PCT)
        return 0;

    /* The counters also take tensor kernels' asynchronous copies for conflicts. */
    struct waste waste = waste_find(evidence, CODE_SHARED, WASTE_CERTAIN);
    double pct = counted && !evidence->tensor ? counted_conflicts(evidence, &waste, finding)
                                              : emulated_conflicts(evidence, waste, finding);
    if (!counted && !finding->evidence)
        pct = suspected_conflicts(evidence, finding);
    if (!finding->evidence)
        return 0;
    finding->title = finding->suspected ? "Shared memory may have bank conflicts."
                                        : "Shared memory has bank conflicts.";
    if (!finding->advice)
        finding->advice = "Pad each row of the array by one word, or swizzle the index, "
                          "so that a warp's threads use different banks.";
    return pct;
}

#define LIBRARY_LAYOUT                                                                             \
    "This is a library's kernel, so change what it is given: contiguous data, in a layout that "   \
    "the call reads along its innermost dimension."

const struct rule access_rules[] = {
    {
        .id = "uncoalesced",
        .test = test_uncoalesced,
        .bound = FINDINGS_BANDWIDTH,
        .label = "wasted sectors",
        .mend = { .relieves = SPEEDUP_MEMORY },
        .library_advice = LIBRARY_LAYOUT,
        .reads_stalls = true,
    },
    {
        .id = "bank-conflicts",
        .test = test_bank_conflicts,
        .bound = FINDINGS_BANDWIDTH,
        .label = "bank conflicts",
        .mend = { .relieves = SPEEDUP_L1 },
        .reads_stalls = true,
    },
    { 0 },
};
