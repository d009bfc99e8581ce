/* memory_rules.c: the rules about local memory and atomics. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/code/describe.h"
#include "analysis/findings/rules.h"
#include "analysis/findings/traffic.h"

/* Of warps' time. */
#define LOCAL_PCT   15
#define ATOMIC_PCT  30
#define WAITING_PCT 30

#define ALONE_SHARE    0.9 /* of all atomics' samples, on one line */
#define BUSY_ISSUE_PCT 80
#define CLOGGING_PCT   10 /* of warps' time, in atomics, where little else is done */

/* Of the time in an array's accesses: shared memory answers about ten times as soon as L2. */
#define IN_SHARED_SHARE 0.08

static struct phrase local_traffic(const struct evidence *evidence)
{
    double bytes =
        evidence->value[METRIC_LOCAL_LOAD_BYTES] + evidence->value[METRIC_LOCAL_STORE_BYTES];

    if (evidence->may_be_local)
        return phrase_printf(" No counter here says how much of that is local; nvdisasm would.");
    return isnan(bytes) ? (struct phrase){ "" }
                        : phrase_printf(" A launch moves %s of local memory.",
                                        text_figure(bytes, METRIC_UNIT_BYTES).text);
}

/* Issuing local accesses costs time too, so they count even when the schedulers are busy. */
static bool local_matters(const struct evidence *evidence, enum blame_cause cause)
{
    return evidence->cause[cause] >= LOCAL_PCT &&
           (evidence->starved || evidence->value[METRIC_ISSUE_PCT] < BUSY_ISSUE_PCT ||
            evidence->cause[cause] >= 2 * LOCAL_PCT);
}

/* Global accesses wait in the same queue, so local ones also hold up their share of that. */
static double local_stake(const struct evidence *evidence, double own_pct)
{
    double local = evidence->value[METRIC_LOCAL_BYTES_PER_S];
    double share = local / (local + evidence_asked_bytes_per_s(evidence));
    bool is_alone = fmin(evidence->cause[BLAME_ARRAY], evidence->cause[BLAME_SPILL]) < LOCAL_PCT;

    return is_alone ? fmax(own_pct, share * evidence->memory_wait) : own_pct;
}

static struct phrase about_registers(const struct code *code)
{
    const struct code_facts *facts = &code->facts;

    if (code->has_facts && facts->spill_instructions == 0)
        return phrase_printf("neither more of them nor fewer will help");
    if (facts->spill_instructions > 0 && facts->register_cap)
        return phrase_printf("more of them will not cure that. But lift the limit of %u, which "
                             "makes it spill as well",
                             facts->register_cap);
    return phrase_printf("more of them will not cure that");
}

/* The warps may wait most where the array is filled, but the cause is an address that is not the
 * stack pointer plus a constant. */
static int32_t indexed_access(const struct evidence *evidence)
{
    const struct code *code = evidence->code;
    double *samples = memory_array(code->instruction_count, sizeof *samples);

    for (size_t i = 0; i < code->instruction_count; i++) {
        const struct code_instruction *each = &code->instructions[i];

        if (each->space == CODE_LOCAL && !(each->marks & CODE_MARK_SPILL) &&
            !strstr(each->text, "[R1]") && !strstr(each->text, "[R1+0x"))
            samples[i] = evidence->blame.by_instruction[i].caused;
    }

    int32_t access = blame_heaviest_line(code, samples).cause;
    free(samples);
    return access;
}

static struct phrase place_index(const struct evidence *evidence, struct finding *finding)
{
    struct finding waited = *finding;
    int32_t access = evidence->has_blame ? indexed_access(evidence) : CODE_NONE;

    rule_place(evidence, access, finding);
    if (finding->file == waited.file && finding->line == waited.line)
        return (struct phrase){ "" };
    return phrase_printf(" The index that is no constant is at %s.",
                         describe_where(evidence->code, (size_t)access).text);
}

static double test_indexed_array(const struct evidence *evidence, struct finding *finding)
{
    const struct code_facts *facts = &evidence->code->facts;
    double pct = evidence->cause[BLAME_ARRAY];

    if (!local_matters(evidence, BLAME_ARRAY))
        return 0;

    bool untagged = !evidence->code->has_facts || facts->spill_instructions == CODE_NONE;
    finding->suspected =
        untagged || evidence->may_be_local || (!evidence->has_blame && facts->spill_instructions);
    finding->title = facts->unbounded_stack
                         ? "Calls, or an array indexed at run time, use local memory."
                     : finding->suspected ? "An array indexed at run time may live in local memory."
                                          : "An array indexed at run time lives in local memory.";

    struct phrase where = rule_place_cause(evidence, BLAME_BIT(BLAME_ARRAY), finding);
    finding->evidence = rule_printf(
        evidence, "%s take %s of warp time%s.%s%s%s",
        evidence->has_blame ? "Its accesses" : "Waits for memory",
        rule_waiting_share(evidence, pct).text, where.text, place_index(evidence, finding).text,
        local_traffic(evidence).text,
        untagged ? " It may be spills instead: only a cubin from CUDA 12.6 or later tells."
        : facts->spill_instructions ? ""
                                    : " Nothing spills.");
    finding->advice = rule_printf(evidence,
                                  "Make every index a constant by unrolling, or move the array "
                                  "to shared memory. Registers cannot be indexed, so %s.",
                                  about_registers(evidence->code).text);
    finding->check = "Local loads and stores should all but vanish, though occupancy "
                     "may drop. " RULE_TIME_DECIDES;
    return local_stake(evidence, pct);
}

static const char *spill_advice(const struct evidence *evidence)
{
    const struct code_facts *facts = &evidence->code->facts;

    if (facts->registers >= CODE_MAX_REGISTERS)
        return "It has all the registers that a thread can have, so keep fewer "
               "values live: unroll less, use a smaller tile, or split the kernel.";
    if (facts->launch_bound_threads)
        return rule_printf(evidence,
                           "Its __launch_bounds__ hold it to %u registers. Ask for fewer blocks "
                           "per SM, or smaller ones, so that it can have more.",
                           facts->registers);
    if (facts->register_cap)
        return rule_printf(evidence,
                           "Raise or remove the cap of %u registers, which -maxrregcount or "
                           "__maxnreg__ sets.",
                           facts->register_cap);
    return rule_printf(evidence,
                       "The compiler stopped at %u registers. Let it have more, with "
                       "__launch_bounds__(threads, 1) and no -maxrregcount.",
                       facts->registers);
}

static double test_register_spill(const struct evidence *evidence, struct finding *finding)
{
    double pct = evidence->cause[BLAME_SPILL];

    if (!local_matters(evidence, BLAME_SPILL))
        return 0;
    finding->suspected = evidence->may_be_local ||
                         (!evidence->has_blame && evidence->code->facts.array_instructions > 0);
    finding->title = "Registers spill to local memory.";
    finding->evidence =
        rule_printf(evidence, "%s take %s of warp time%s.%s",
                    evidence->has_blame ? "Spills and refills" : "Waits for memory",
                    rule_waiting_share(evidence, pct).text,
                    rule_place_cause(evidence, BLAME_BIT(BLAME_SPILL), finding).text,
                    local_traffic(evidence).text);
    finding->advice = spill_advice(evidence);
    finding->check = rule_printf(
        evidence, "Local traffic should fall, and so will occupancy. " RULE_TIME_DECIDES "%s",
        evidence->language == LANGUAGE_CUDA
            ? " -Xptxas --warn-on-spills,--warning-as-error then fails any build that spills."
            : "");
    /* Where the same waits may be an array's, that is the cause to try first. */
    return finding->suspected ? pct / 2 : local_stake(evidence, pct);
}

/* No warp waits for an atomic whose result is unused, except to drain at its exit. But every access
 * passes through the same queues, so where little is done and those are slow, they are queued
 * behind it. L2 may be busy, since it does the atomics. */
static double queued_pct(const struct evidence *evidence)
{
    const double *stall = evidence->stall;
    double own_pct = evidence->cause[BLAME_ATOMIC];

    if (!(own_pct >= CLOGGING_PCT && traffic_is_stalled(evidence)))
        return 0;

    /* Loads that only take their usual time leave the queues empty. */
    double full_pct = stall[RECORD_STALL_LG_THROTTLE] + stall[RECORD_STALL_MIO_THROTTLE] +
                      stall[RECORD_STALL_DRAIN];
    int32_t atomic = rule_locate(evidence, BLAME_BIT(BLAME_ATOMIC)).cause;
    if (evidence->code->instructions[atomic].space == CODE_SHARED ||
        (own_pct < ATOMIC_PCT / 2.0 && full_pct < WAITING_PCT))
        return 0;
    return fmax(full_pct + stall[RECORD_STALL_LONG_SCOREBOARD] +
                    stall[RECORD_STALL_SHORT_SCOREBOARD] - own_pct,
                0);
}

/* The samples fall on whichever atomic finds the queue full. The one that fills it is one in which
 * a whole warp takes turns at one address, if emulation finds such a one that runs. */
static int32_t most_contended(const struct evidence *evidence, enum code_space space)
{
    int32_t found = CODE_NONE;
    double most = 0;

    for (size_t i = 0; i < evidence->code->instruction_count; i++) {
        const struct code_instruction *instruction = &evidence->code->instructions[i];
        double caused = evidence->blame.by_instruction[i].caused;

        if (instruction->kind != CODE_ATOMIC || instruction->space != space || caused <= most)
            continue;

        struct access access = waste_site(evidence, (int32_t)i).access;
        if (access.pattern == ACCESS_STRIDED && access.most_stride_bytes == 0 &&
            !access_is_tentative(&access) && 2 * access.lanes >= OCCUPANCY_WARP_THREADS) {
            most = caused;
            found = (int32_t)i;
        }
    }
    return found;
}

static double test_atomics(const struct evidence *evidence, struct finding *finding)
{
    double pct = evidence->cause[BLAME_ATOMIC];
    double behind_pct = queued_pct(evidence);

    /* A loop that retries keeps the schedulers busy. */
    bool spins = evidence->blame.causes[BLAME_ATOMIC].issued > evidence->blame.issued / 2;

    if (!(pct + behind_pct >= ATOMIC_PCT && (evidence->starved || spins)) ||
        traffic_dram_pct(evidence) >= EVIDENCE_ROOF_PCT)
        return 0;

    struct blame_place sampled = rule_locate(evidence, BLAME_BIT(BLAME_ATOMIC));
    enum code_space space = evidence->code->instructions[sampled.cause].space;
    int32_t contended = most_contended(evidence, space);
    bool shared = space == CODE_SHARED;
    struct phrase where = { "" }, turns = { "Those on one address take turns" };
    if (contended == CODE_NONE) {
        where = rule_place_cause(evidence, BLAME_BIT(BLAME_ATOMIC), finding);
    } else {
        rule_place(evidence, contended, finding);
        turns = phrase_printf("At %s, all threads of a warp take turns at one address",
                              describe_where(evidence->code, (size_t)contended).text);
    }
    /* Another line's atomics would stay. */
    if (sampled.pct >= ALONE_SHARE * pct && (contended == CODE_NONE || contended == sampled.cause))
        speedup_if_queued(evidence, pct, 1, finding);
    finding->suspected &= pct < ATOMIC_PCT;
    finding->title =
        finding->suspected ? "Warps may queue for atomics." : "Warps queue for atomics.";
    finding->evidence = rule_printf(
        evidence, "Atomics on %s memory take %s of warp time%s. %s%s.",
        shared ? "shared" : "global", rule_pct(pct).text, where.text, turns.text,
        behind_pct >= CLOGGING_PCT
            ? phrase_printf(", and other accesses, which take another %s, likely queue behind them",
                            rule_pct(behind_pct).text)
                  .text
            : "");
    finding->advice = rule_printf(
        evidence,
        "Combine values in registers, then %s. That reorders sums, so floating-point results "
        "change in the last bits.",
        shared ? "across the warp, or give each warp its own copy of the totals"
               : "within the block in shared memory, and issue one atomic for each block and "
                 "address");
    finding->check = "That line's share of the samples should fall. " RULE_TIME_DECIDES;
    return pct + behind_pct;
}

const struct rule memory_rules[] = {
    {
        .id = "indexed-array",
        .test = test_indexed_array,
        .bound = FINDINGS_LATENCY,
        .label = "local memory",
        .mend = { .relieves = SPEEDUP_MEMORY, .keeps = IN_SHARED_SHARE },
        .reads_stalls = true,
    },
    {
        .id = "register-spill",
        .test = test_register_spill,
        .bound = FINDINGS_LATENCY,
        .label = "register spills",
        .mend = { .relieves = SPEEDUP_MEMORY, .removes = BLAME_BIT(BLAME_SPILL) },
        .reads_stalls = true,
    },
    {
        .id = "atomics",
        .test = test_atomics,
        .bound = FINDINGS_LATENCY,
        .label = "atomics",
        .mend = { .relieves = SPEEDUP_L2 | SPEEDUP_L1 | SPEEDUP_PIPES,
                  .removes = BLAME_BIT(BLAME_ATOMIC) },
        .reads_stalls = true,
        .rests_on_issue = true,
    },
    { 0 },
};
