#include "analysis/findings/headroom.h"

#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/code/describe.h"
#include "analysis/code/opcode.h"
#include "analysis/findings/rules.h"

#define ENOUGH_ISSUED 20
#define FLOAT_SHARE   0.01 /* of the instructions: with fewer, the work is on integers */
#define LEAST_PCT     0.1  /* of a peak: less is noise */
#define FILLED_PCT    25   /* of a peak: what fills an emptier unit does not matter */
#define LISTED_SHARE  0.1
#define MOST_LISTED   3
#define MOST_CLASSES  32

bool headroom_counts(const struct evidence *evidence, enum metric_id unit)
{
    const struct blame *blame = &evidence->blame;

    /* Beside floating-point work, the ALU's is index arithmetic. */
    if (unit == METRIC_ALU_PCT)
        return evidence->has_blame && blame->issued_arithmetic < FLOAT_SHARE * blame->issued;
    if (unit == METRIC_TENSOR_PCT)
        return evidence->tensor;
    return unit == METRIC_DRAM_BYTES_PER_S || unit == METRIC_FMA_PCT || unit == METRIC_FP64_PCT;
}

static const char *class_of(const struct evidence *evidence, size_t index)
{
    static const char *const accesses[CODE_SPACE_COUNT][2] = {
        [CODE_GLOBAL] = { "global loads", "global stores" },
        [CODE_LOCAL] = { "local loads", "local stores" },
        [CODE_SHARED] = { "shared loads", "shared stores" },
        [CODE_CONSTANT] = { "constant loads", "constant loads" },
        [CODE_TEXTURE] = { "texture loads", "surface stores" },
        [CODE_GENERIC] = { "generic loads", "generic stores" },
    };
    static const char *const kinds[CODE_KIND_COUNT] = {
        [CODE_INTEGER] = "integer arithmetic and moves",
        [CODE_MOVE] = "integer arithmetic and moves",
        [CODE_FLOAT] = "FP32 arithmetic",
        [CODE_HALF] = "FP16 arithmetic",
        [CODE_DOUBLE] = "FP64 arithmetic",
        [CODE_CONVERSION] = "conversions",
        [CODE_SPECIAL] = "special functions",
        [CODE_TENSOR] = "matrix products",
        [CODE_ATOMIC] = "atomics",
        [CODE_COPY] = "asynchronous copies",
        [CODE_WARP] = "shuffles and votes",
        [CODE_BARRIER] = "barriers and fences",
        [CODE_FENCE] = "barriers and fences",
        [CODE_BRANCH] = "branches",
    };
    const struct code_instruction *instruction = &evidence->code->instructions[index];

    if (instruction->kind == CODE_LOAD || instruction->kind == CODE_STORE)
        return accesses[instruction->space][instruction->kind == CODE_STORE];
    return evidence->blame.routine[index] == CODE_NONE ? kinds[instruction->kind]
                                                       : "lines with slow maths";
}

/* What one execution of an instruction asks of a unit. */
static double load_on(enum metric_id unit, const struct code_instruction *instruction)
{
    enum code_space space = instruction->space;
    bool in_l1 = space != CODE_NO_SPACE && space != CODE_CONSTANT;

    if (unit == METRIC_DRAM_BYTES_PER_S || unit == METRIC_L2_PCT)
        return in_l1 && space != CODE_SHARED ? blame_words_moved(instruction) : 0;
    if (unit == METRIC_L1_PCT || unit == METRIC_SHARED_PCT)
        return in_l1 ? blame_words_moved(instruction) : 0;
    if (unit == METRIC_TENSOR_PCT)
        return instruction->kind == CODE_TENSOR;
    if (unit == METRIC_FP64_PCT)
        return instruction->kind == CODE_DOUBLE;
    if (unit == METRIC_FMA_PCT)
        return instruction->kind == CODE_HALF ||
               fnmatch("@(FADD|FMUL|FFMA|IMAD)*", opcode_start(instruction->text), FNM_EXTMATCH) ==
                   0;
    return 1;
}

struct class
{
    const char *name;
    double load;
};

static int compare_classes(const void *left, const void *right)
{
    const struct class *a = left;
    const struct class *b = right;

    return THEN(ORDER(b->load, a->load), strcmp(a->name, b->name));
}

/* " Its accesses are 94% shared loads; most are at gemm.cu:29.", or nothing. */
static const char *describe_load(const struct evidence *evidence, const struct evidence_unit *unit)
{
    const struct code *code = evidence->code;
    struct class classes[MOST_CLASSES];
    size_t count = 0;
    double total = 0;

    if (!evidence->has_blame || evidence->blame.issued < ENOUGH_ISSUED)
        return "";

    double *loads = memory_array(code->instruction_count, sizeof *loads);
    for (size_t i = 0; i < code->instruction_count; i++) {
        const char *name = class_of(evidence, i);
        size_t at = 0;

        loads[i] = evidence->blame.by_instruction[i].executed *
                   load_on(unit->metric, &code->instructions[i]);
        total += loads[i];
        if (!name || loads[i] == 0)
            continue;
        while (at < count && strcmp(classes[at].name, name) != 0)
            at++;
        if (at == count)
            classes[count++] = (struct class){ .name = name };
        classes[at].load += loads[i];
    }

    struct blame_place heaviest = blame_heaviest_line(code, loads);
    struct phrase mix = { "" };
    free(loads);
    qsort(classes, count, sizeof *classes, compare_classes);
    for (size_t i = 0; i < MIN(count, MOST_LISTED) && classes[i].load >= LISTED_SHARE * total; i++)
        phrase_join(
            &mix, ", ",
            phrase_printf("%s %s", rule_pct(100 * classes[i].load / total).text, classes[i].name)
                .text);
    if (!*mix.text)
        return "";
    return rule_printf(evidence, " Its %s are %s%s.",
                       unit->bound == FINDINGS_PIPE ? "instructions" : "accesses", mix.text,
                       code_home(code, (size_t)heaviest.cause)
                           ? phrase_printf("; %s has %s of them",
                                           describe_where(code, (size_t)heaviest.cause).text,
                                           rule_pct(heaviest.pct).text)
                                 .text
                           : "");
}

/* Sampling has no counter of L1, so there the accesses that were issued stand in. */
static struct evidence_unit busiest_unit(const struct evidence *evidence)
{
    double l1_pct = evidence_demand_pct(evidence, BLAME_GLOBAL | BLAME_BIT(BLAME_SHARED));

    if (isnan(evidence->value[METRIC_L1_PCT]) && l1_pct > evidence->busiest.pct &&
        evidence->busiest.pct < EVIDENCE_BUSY_PCT)
        return (struct evidence_unit){ "L1 with shared memory", .bound = FINDINGS_BANDWIDTH,
                                       .metric = METRIC_L1_PCT, .pct = l1_pct };
    return evidence->busiest;
}

struct findings_headroom headroom_find(const struct evidence *evidence)
{
    const struct evidence_unit *roof = NULL;
    double pct = 0;

    for (const struct evidence_unit *unit = evidence_units; unit->name; unit++) {
        if (headroom_counts(evidence, unit->metric) && evidence->pct[unit->metric] >= pct) {
            pct = evidence->pct[unit->metric];
            roof = unit;
        }
    }
    /* With no figure for DRAM, that may be the nearest roof. */
    if (!roof || isnan(evidence->busiest.pct) || evidence->communication ||
        (isnan(evidence->pct[METRIC_DRAM_BYTES_PER_S]) && pct < EVIDENCE_BUSY_PCT))
        return (struct findings_headroom){ 0 };

    struct evidence_unit busiest = busiest_unit(evidence);
    double times = speedup_rounded(100 / fmin(fmax(pct, LEAST_PCT), 100));
    const char *load = busiest.pct >= FILLED_PCT ? describe_load(evidence, &busiest) : "";
    struct phrase other = { "" };
    if (busiest.metric != roof->metric && busiest.pct >= FILLED_PCT)
        other = phrase_printf(" The busiest unit is %s.", busiest.name);
    return (struct findings_headroom){
        .times = times,
        .roof = roof->name,
        .busiest = busiest.name,
        .is_at_roof = pct >= EVIDENCE_NEAR_ROOF_PCT,
        .text = rule_printf(evidence, "Headroom: %s%s to the peak of %s.%s%s",
                            pct < LEAST_PCT ? "over " : "", speedup_text(times).text, roof->name,
                            other.text, load),
    };
}
