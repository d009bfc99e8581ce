#include "analysis/findings/tensor.h"

#include <fnmatch.h>
#include <math.h>
#include <string.h>

#include "analysis/code/opcode.h"
#include "analysis/model/library.h"
#include "analysis/util/util.h"

#define UNRATED ROOFLINE_PRECISION_COUNT

struct typed {
    const char *pattern;
    enum roofline_precision precision;
};

/* The first that fits an opcode decides. Blackwell's UTCHMMA takes its type from a descriptor, and
 * that may be FP16 or TF32. */
static const struct typed opcodes[] = {
    { "*MMA*.SP*", UNRATED },
    { "H?(G)MMA*.TF32*", ROOFLINE_TENSOR_TF32 },
    { "H?(G)MMA*", ROOFLINE_TENSOR_FP16 },
    { "@(QMMA|QGMMA|UTCQMMA)*", ROOFLINE_TENSOR_FP8 },
    { "DMMA*", ROOFLINE_TENSOR_FP64 },
    { "*MMA*", UNRATED },
    { 0 },
};

static const struct typed labels[] = {
    { "@(gemm|conv)* ?(b)f16?( *)", ROOFLINE_TENSOR_FP16 },
    { "@(gemm|conv)* tf32?( *)", ROOFLINE_TENSOR_TF32 },
    { "@(gemm|conv)* f8?( *)", ROOFLINE_TENSOR_FP8 },
    { "@(gemm|conv)* f64?( *)", ROOFLINE_TENSOR_FP64 },
    { 0 },
};

static const struct typed *find_type(const struct typed *list, const char *text)
{
    while (list->pattern && fnmatch(list->pattern, text, FNM_EXTMATCH) != 0)
        list++;
    return list->pattern ? list : NULL;
}

/* NULL unless it is a matrix product. One whose result goes nowhere only orders the others. */
static const struct typed *product_of(const struct code_instruction *instruction,
                                      struct phrase *opcode)
{
    const char *start = opcode_start(instruction->text);

    if (instruction->kind != CODE_TENSOR || strstr(start, " RZ, gdesc[URZ]"))
        return NULL;
    *opcode = phrase_printf("%.*s", (int)strcspn(start, " "), start);
    return find_type(opcodes, opcode->text);
}

bool tensor_precision(const struct evidence *evidence, enum roofline_precision *ret)
{
    const struct code *code = evidence->code;
    const struct typed *found = NULL;

    for (size_t i = 0; i < code->instruction_count; i++) {
        struct phrase opcode;
        const struct typed *own = product_of(&code->instructions[i], &opcode);

        if (!own)
            continue;
        if (found && found->precision != own->precision)
            return false;
        found = own;
    }
    if (!found || found->precision == UNRATED)
        found = find_type(labels, library_describe(evidence->function->name).text);
    if (found && !strstr(evidence->function->name, "sparse")) {
        *ret = found->precision;
        return true;
    }
    return false;
}

static bool matches(const char *pattern, const char *text)
{
    return fnmatch(pattern, text, FNM_EXTMATCH) == 0;
}

/* On an H200, products of known size kept the pipe busy for 1.5 times as long as the data sheet's
 * rate would with HMMA.16816, and twice as long with HMMA.1688. */
static double efficiency_of(const char *opcode, unsigned major)
{
    if (matches("@(?GMMA|UTC*MMA|DMMA.16)*", opcode))
        return 1;
    if (major != 9 || strstr(opcode, ".TF32"))
        return NAN;
    return matches("HMMA.16816.*", opcode) ? 2 / 3.0 : matches("HMMA.1688.*", opcode) ? 0.5 : NAN;
}

double tensor_efficiency(const struct evidence *evidence)
{
    const struct code *code = evidence->code;
    unsigned major = evidence->device->compute_major;
    double found = 0;

    if (major < 9 || major >= 12)
        return 1;
    for (size_t i = 0; i < code->instruction_count; i++) {
        struct phrase opcode;

        if (!product_of(&code->instructions[i], &opcode))
            continue;
        if (found != 0 && found != efficiency_of(opcode.text, major))
            return NAN;
        found = efficiency_of(opcode.text, major);
    }
    if (found != 0)
        return found;
    return matches("*@(sm9|sm10|nvjet)*", evidence->function->name) ? 1 : NAN;
}

/* The dense rates of NVIDIA's data sheets, over the SMs and their clock. */
double tensor_flops_per_cycle(const struct record_device *device, enum roofline_precision precision)
{
    static const struct {
        unsigned sm;
        double fp8, fp16, tf32, fp64;
    } rates[] = {
        { 75, NAN, 1024, NAN, NAN },     { 80, NAN, 2048, 1024, 128 },
        { 86, NAN, 1024, 512, NAN },     { 89, 2048, 1024, 512, NAN },
        { 90, 8192, 4096, 2048, 256 },   { 100, 16384, 8192, 4096, NAN },
        { 103, 16384, 8192, 4096, NAN }, { 120, 2048, 1024, 512, NAN },
    };
    struct phrase name = phrase_printf("%.*s", (int)sizeof device->name, device->name);

    /* These have the architecture of others, and less of its rate. */
    if (fnmatch("@(* H20?([ -]*)|* GTX *)", name.text, FNM_EXTMATCH) == 0)
        return NAN;
    for (size_t i = 0; i < COUNT(rates); i++) {
        if (rates[i].sm == 10 * device->compute_major + device->compute_minor)
            return precision == ROOFLINE_TENSOR_FP8    ? rates[i].fp8
                   : precision == ROOFLINE_TENSOR_FP16 ? rates[i].fp16
                   : precision == ROOFLINE_TENSOR_TF32 ? rates[i].tf32
                                                       : rates[i].fp64;
    }
    return NAN;
}
