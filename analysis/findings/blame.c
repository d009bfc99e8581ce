#include "analysis/findings/blame.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/code/lines.h"
#include "analysis/code/opcode.h"
#include "analysis/findings/routines.h"
#include "analysis/util/memory.h"

enum {
    BARRIER_REACH = 8, /* a barrier's stall falls on an instruction soon after it */
    DRAIN_REACH = 64,
    RETRY_REACH = 16, /* the length of a loop that only retries an atomic */
};

static int32_t barrier_before(const struct code *code, int32_t index)
{
    for (int32_t i = index - 1; i >= 0 && index - i <= BARRIER_REACH; i--) {
        if (code->instructions[i].kind == CODE_BARRIER)
            return i;
    }
    return CODE_NONE;
}

/* A warp drains at its exit, waiting for the last thing that it wrote. */
static int32_t write_before(const struct code *code, int32_t index)
{
    for (int32_t i = index - 1; i >= 0 && index - i <= DRAIN_REACH; i--) {
        const struct code_instruction *each = &code->instructions[i];

        if ((each->kind == CODE_STORE || each->kind == CODE_ATOMIC) && each->space != CODE_SHARED)
            return i;
    }
    return CODE_NONE;
}

/* A warp that waits for its asynchronous copies is sampled just after the instruction that waits.
 */
static int32_t long_wait_of(const struct code *code, size_t index)
{
    int32_t own = code_waits_for(&code->instructions[index], CODE_WAIT_LONG);

    if (own == CODE_NONE && index > 0 && opcode_is(code->instructions[index - 1].text, "DEPBAR"))
        return code->instructions[index - 1].waits_for[CODE_WAIT_LONG];
    return own;
}

static enum blame_cause access_cause(const struct code_instruction *instruction)
{
    if (instruction->space == CODE_LOCAL)
        return instruction->marks & CODE_MARK_SPILL ? BLAME_SPILL : BLAME_ARRAY;
    if (instruction->space == CODE_SHARED)
        return BLAME_SHARED;
    if (instruction->space == CODE_CONSTANT)
        return BLAME_OTHER;
    return instruction->kind == CODE_STORE ? BLAME_STORE : BLAME_LOAD;
}

static enum blame_cause cause_of(const struct blame *blame, int32_t index)
{
    const struct code_instruction *instruction = &blame->code->instructions[index];
    enum code_kind kind = instruction->kind;

    if (kind == CODE_ATOMIC || blame->by_instruction[index].retries)
        return BLAME_ATOMIC;
    if (kind == CODE_LOAD || kind == CODE_STORE || kind == CODE_COPY)
        return access_cause(instruction);
    if (kind == CODE_TENSOR)
        return BLAME_TENSOR;
    if (instruction->marks & CODE_MARK_FP64_CONVERSION && strstr(instruction->text, "F2F.F64.F32"))
        return BLAME_WIDENING;
    if (instruction->marks & CODE_MARK_FP64_CONVERSION && strstr(instruction->text, "F2F.F32.F64"))
        return BLAME_NARROWING;
    if (instruction->marks & CODE_MARK_FP64)
        return blame->routine[index] == CODE_NONE ? BLAME_FP64 : BLAME_SLOW_FP64;
    if (blame->routine[index] != CODE_NONE)
        return BLAME_SLOW_MATH;
    return kind == CODE_SPECIAL ? BLAME_SPECIAL : BLAME_OTHER;
}

struct charge {
    enum blame_cause cause;
    int32_t instruction;
    int32_t waiter;
    double samples;
    uint64_t line; /* for sorting */
};

/* False for a sample outside the code, and for a warp that was ready: one to spare costs nothing,
 * and such warps pile up at the start of a kernel while older ones run. */
static bool charge_for(const struct blame *blame, const struct record_pc *pc, struct charge *ret)
{
    size_t index = lines_sampled_instruction(blame->code, pc);
    if (index >= blame->code->instruction_count || pc->reason == RECORD_STALL_NOT_SELECTED)
        return false;

    const struct code_instruction *waiter = &blame->code->instructions[index];
    int32_t culprit = (int32_t)index;
    if (pc->reason == RECORD_STALL_LONG_SCOREBOARD)
        culprit = long_wait_of(blame->code, index);
    else if (pc->reason == RECORD_STALL_SHORT_SCOREBOARD)
        culprit = code_waits_for(waiter, CODE_WAIT_SHORT);
    else if (pc->reason == RECORD_STALL_BARRIER)
        culprit = barrier_before(blame->code, (int32_t)index);
    else if (pc->reason == RECORD_STALL_DRAIN)
        culprit = write_before(blame->code, (int32_t)index);

    *ret = (struct charge){
        .cause = pc->reason == RECORD_STALL_BARRIER ? BLAME_BARRIER
                 : culprit == CODE_NONE             ? BLAME_OTHER
                                                    : cause_of(blame, culprit),
        .instruction = culprit == CODE_NONE ? (int32_t)index : culprit,
        .waiter = (int32_t)index,
        .samples = (double)pc->samples,
    };
    if (ret->cause == BLAME_SLOW_MATH || ret->cause == BLAME_SLOW_FP64)
        ret->instruction = blame->routine[culprit];
    if (ret->cause == BLAME_ATOMIC && blame->by_instruction[culprit].retries)
        ret->instruction = blame->by_instruction[culprit].retries - 1;
    return true;
}

double blame_words_moved(const struct code_instruction *instruction)
{
    const char *text = instruction->text;
    const char *opcode = opcode_start(text);
    size_t length = strcspn(opcode, " ");

    if (opcode_is(text, "LDSM") || opcode_is(text, "STSM") || memmem(opcode, length, ".128", 4))
        return 4;
    return memmem(opcode, length, ".256", 4) ? 8 : memmem(opcode, length, ".64", 3) ? 2 : 1;
}

bool blame_is_half_arithmetic(const struct code_instruction *instruction)
{
    return instruction->kind == CODE_HALF && !strstr(instruction->text, "-RZ, RZ") &&
           !strstr(instruction->text, "HADD2.F32");
}

static void count_flops(struct blame *blame, const char *text, double samples)
{
    static const struct {
        const char *opcode;
        enum roofline_precision precision;
        double flops;
    } counted[] = {
        { "FFMA", ROOFLINE_FP32, 2 },  { "FADD", ROOFLINE_FP32, 1 },  { "FMUL", ROOFLINE_FP32, 1 },
        { "FFMA2", ROOFLINE_FP32, 4 }, { "FADD2", ROOFLINE_FP32, 2 }, { "FMUL2", ROOFLINE_FP32, 2 },
        { "DFMA", ROOFLINE_FP64, 2 },  { "DADD", ROOFLINE_FP64, 1 },  { "DMUL", ROOFLINE_FP64, 1 },
        { "HFMA2", ROOFLINE_FP16, 4 }, { "HADD2", ROOFLINE_FP16, 2 }, { "HMUL2", ROOFLINE_FP16, 2 },
    };

    for (size_t i = 0; i < COUNT(counted); i++) {
        if (opcode_is(text, counted[i].opcode)) {
            blame->issued_arithmetic += samples;
            blame->issued_flops[counted[i].precision] += samples * counted[i].flops;
        }
    }
}

static void count_instruction(struct blame *blame, size_t index, double samples)
{
    const struct code_instruction *instruction = &blame->code->instructions[index];
    enum blame_cause cause = cause_of(blame, (int32_t)index);

    if (instruction->kind == CODE_FLOAT || instruction->kind == CODE_DOUBLE ||
        blame_is_half_arithmetic(instruction))
        count_flops(blame, instruction->text, samples);
    blame->issued += samples;
    blame->by_instruction[index].executed = samples;
    blame->causes[cause].issued += samples;
    if (instruction->space != CODE_NO_SPACE)
        blame->causes[cause].issued_words += samples * blame_words_moved(instruction);
}

/* An atomic that the hardware lacks, such as a float's add in shared memory, is a loop round a
 * compare-and-swap. */
static void mark_retries(const struct code *code, size_t head, size_t branch,
                         struct blame_instruction *each)
{
    for (size_t swap = head; branch - head < RETRY_REACH && swap < branch; swap++) {
        if (code->instructions[swap].kind != CODE_ATOMIC ||
            !strstr(code->instructions[swap].text, ".CAS"))
            continue;
        for (size_t i = head; i <= branch; i++)
            each[i].retries = (int32_t)swap + 1;
    }
}

static void find_runs(const struct code *code, struct blame_instruction *each)
{
    for (size_t i = 0; i < code->instruction_count; i++) {
        enum code_kind kind = code->instructions[i].kind;
        const char *target = kind == CODE_BRANCH ? strstr(code->instructions[i].text, "0x") : NULL;
        size_t index = target ? strtoull(target, NULL, 16) / CODE_INSTRUCTION_BYTES : 0;

        each[i + 1].starts_run |= kind == CODE_BRANCH || kind == CODE_CALL || kind == CODE_EXIT;
        each[index < code->instruction_count ? index : 0].starts_run = true;
        if (target && index < i)
            mark_retries(code, index, i, each);
    }
    each[code->instruction_count].starts_run = true;
}

static void count_hot_run(struct blame *blame, size_t first, size_t end)
{
    for (size_t i = first; i < end; i++)
        if (blame->code->instructions[i].space != CODE_NO_SPACE)
            blame->causes[cause_of(blame, (int32_t)i)].hot_words +=
                blame_words_moved(&blame->code->instructions[i]) / (double)(end - first);
}

/* The instructions of a straight run are issued equally often, so they pool their samples. A kernel
 * that mostly waits has few of a warp issuing. */
static void count_issued(struct blame *blame, const double *all)
{
    for (size_t first = 0, end = 0; first < blame->code->instruction_count; first = end) {
        double samples = 0, any_samples = 0;

        do {
            any_samples += all[end];
            samples += blame->by_instruction[end++].issued;
        } while (!blame->by_instruction[end].starts_run);
        if (any_samples > blame->samples / 2)
            count_hot_run(blame, first, end);
        for (size_t i = first; samples > 0 && i < end; i++)
            count_instruction(blame, i, samples / (double)(end - first));
    }
}

/* A shape has its own shares of the reasons, but not its own samples by instruction. Within a
 * reason it is taken to wait where its function does. */
static void weight_by_reason(struct blame *blame, const struct profile_stalls *own)
{
    double by_reason[RECORD_STALL_COUNT] = { 0 }, owed[RECORD_STALL_COUNT] = { 0 }, total = 0;

    for (const struct record_pc *pc = blame->pcs; pc < blame->pcs + blame->pc_count; pc++) {
        by_reason[pc->reason] += (double)pc->samples;
        total += (double)pc->samples;
    }
    /* It has no more certainty than its own samples give. */
    total = fmin(fmin(total, (double)own->samples), 0x1p53);
    for (struct record_pc *pc = blame->pcs; pc < blame->pcs + blame->pc_count; pc++) {
        double share = (double)pc->samples / fmax(by_reason[pc->reason], 1);

        /* What rounding leaves over goes to the next, so that rare samples still add up. */
        owed[pc->reason] += share * total * fmin(own->pct[pc->reason], 100) / 100;
        pc->samples = (uint64_t)fmax(round(owed[pc->reason]), 0);
        owed[pc->reason] -= (double)pc->samples;
    }
}

void blame_init(struct blame *blame, const struct code *code,
                const struct profile_function *function, const struct profile_stalls *own)
{
    double *all = memory_array(code->instruction_count, sizeof *all);
    struct charge charge;

    *blame = (struct blame){
        .code = code,
        .routine = memory_array(code->instruction_count, sizeof *blame->routine),
        .by_instruction = memory_array(code->instruction_count + 1, sizeof *blame->by_instruction),
    };
    find_runs(code, blame->by_instruction);
    blame->pcs = pc_samples_unpack(&function->pcs, &blame->pc_count);
    routines_mark(code, blame->routine);
    if (own)
        weight_by_reason(blame, own);
    for (const struct record_pc *pc = blame->pcs; pc < blame->pcs + blame->pc_count; pc++) {
        double samples = (double)pc->samples;

        blame->samples += samples;
        blame->ready += pc->reason == RECORD_STALL_NOT_SELECTED ? samples : 0;
        if (!charge_for(blame, pc, &charge))
            continue;
        blame->causes[charge.cause].samples += samples;
        all[charge.waiter] += samples;
        if (charge.cause != BLAME_BARRIER)
            blame->by_instruction[charge.instruction].caused += samples;
        if (pc->reason == RECORD_STALL_SELECTED)
            blame->by_instruction[charge.waiter].issued += samples;
    }
    count_issued(blame, all);
    free(all);
}

void blame_deinit(struct blame *blame)
{
    free(blame->pcs);
    free(blame->routine);
    free(blame->by_instruction);
}

/* By line, and within one, most samples first. */
static int compare_charges(const void *a, const void *b)
{
    const struct charge *left = a;
    const struct charge *right = b;

    if (left->line != right->line)
        return ORDER(left->line, right->line);
    return THEN(ORDER(right->samples, left->samples), ORDER(left->waiter, right->waiter));
}

/* It frees the charges. */
static struct blame_place heaviest_line(const struct code *code, struct charge *charges,
                                        size_t count, double total)
{
    struct blame_place best = { CODE_NONE, CODE_NONE, 0 };

    for (struct charge *charge = charges; charge < charges + count; charge++) {
        const struct code_place *home = code_home(code, (size_t)charge->instruction);

        charge->line =
            home ? (uint64_t)(home->file + 1) << 32 | home->line : (uint64_t)charge->instruction;
    }
    qsort(charges, count, sizeof *charges, compare_charges);
    for (size_t i = 0; i < count;) {
        const struct charge *first = &charges[i];
        double pct = 0;

        for (; i < count && charges[i].line == first->line; i++)
            pct += 100 * charges[i].samples / total;
        if (pct > best.pct)
            best = (struct blame_place){ first->instruction, first->waiter, pct };
    }
    free(charges);
    return best;
}

struct blame_place blame_locate(const struct blame *blame, unsigned causes)
{
    struct charge *charges = memory_array(blame->pc_count, sizeof *charges);
    size_t count = 0;

    for (size_t i = 0; i < blame->pc_count; i++) {
        if (charge_for(blame, &blame->pcs[i], &charges[count]) &&
            causes & BLAME_BIT(charges[count].cause))
            count++;
    }
    return heaviest_line(blame->code, charges, count, blame->samples);
}

struct blame_place blame_heaviest_line(const struct code *code, const double *by_instruction)
{
    struct charge *charges = memory_array(code->instruction_count, sizeof *charges);
    size_t count = 0;
    double total = 0;

    for (int32_t i = 0; (size_t)i < code->instruction_count; i++) {
        total += by_instruction[i];
        if (by_instruction[i] > 0)
            charges[count++] =
                (struct charge){ .instruction = i, .waiter = i, .samples = by_instruction[i] };
    }
    return heaviest_line(code, charges, count, total);
}

int32_t blame_only_access(const struct code *code, enum blame_cause cause, enum code_kind kind)
{
    const struct code_place *first = NULL;
    int32_t found = CODE_NONE;

    for (size_t i = 0; i < code->instruction_count; i++) {
        if (code->instructions[i].kind != kind || access_cause(&code->instructions[i]) != cause)
            continue;

        const struct code_place *home = code_home(code, i);
        if (!home || (first && (home->file != first->file || home->line != first->line)))
            return CODE_NONE;
        first = home;
        found = (int32_t)i;
    }
    return found;
}
