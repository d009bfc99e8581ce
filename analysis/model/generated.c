#include "analysis/model/generated.h"

#include <fnmatch.h>
#include <string.h>

#include "analysis/util/util.h"

#define NUMBERED "*([_0-9])"

/* XLA names a lone operation for its opcode. A user's wrapped_blur is none of them. */
#define XLA_OPCODE                                                                                 \
    "@(abs|add|and|broadcast|clamp|compare|concatenate|convert|copy|cosine|divide|dynamic_slice|"  \
    "dynamic_update_slice|erf|exponential|gather|iota|log|logistic|maximum|minimum|multiply|"      \
    "negate|not|or|pad|power|reduce|reduce_window|reverse|rsqrt|scatter|select|sine|slice|sqrt|"   \
    "subtract|tanh|transpose|xor)"

static bool matches(const char *pattern, const char *text)
{
    return fnmatch(pattern, text, FNM_EXTMATCH) == 0;
}

/* What an operation in a fusion's name says of its work. */
enum work {
    WORK_NONE, /* a view, which only changes indices */
    WORK_COPY, /* of note only if there is nothing else */
    WORK_REAL,
};

/* Operations are joined as their words are, so the first that fits decides where one ends. */
static const struct operation {
    const char *spelling;
    enum work work;
    const char *brief; /* or NULL, to keep the spelling */
} operations[] = {
    { "index_select", WORK_REAL, NULL },
    { "select_scatter", WORK_REAL, NULL },
    { "slice_scatter", WORK_REAL, NULL },
    { "select_backward", WORK_REAL, "select_bwd" },
    { "slice_backward", WORK_REAL, "slice_bwd" },
    { "view_as", WORK_REAL, NULL },
    { "backward_data", WORK_REAL, "bwd" },
    { "dense_backward", WORK_REAL, "bwd" },
    { "backward", WORK_REAL, "bwd" },
    { "to_copy", WORK_COPY, "cast" },
    { "clone", WORK_COPY, "copy" },
    { "prepare_softmax_online", WORK_NONE, NULL },
    { "scalar_tensor", WORK_NONE, NULL },
    { "unsafe_view", WORK_NONE, NULL },
    { "native", WORK_NONE, NULL },
    { "forward", WORK_NONE, NULL },
    { "view", WORK_NONE, NULL },
    { "expand", WORK_NONE, NULL },
    { "permute", WORK_NONE, NULL },
    { "transpose", WORK_NONE, NULL },
    { "t", WORK_NONE, NULL },
    { "squeeze", WORK_NONE, NULL },
    { "unsqueeze", WORK_NONE, NULL },
    { "select", WORK_NONE, NULL },
    { "slice", WORK_NONE, NULL },
};

static const struct operation *operation_at(const char *at)
{
    for (const struct operation *each = operations; each < operations + COUNT(operations); each++) {
        size_t length = strlen(each->spelling);

        if (strncmp(at, each->spelling, length) == 0 && (at[length] == '_' || !at[length]))
            return each;
    }
    return NULL;
}

/* triton_poi_fused__to_copy_add_view_3 lists its operations by the alphabet, views and all. */
static struct phrase inductor_fusion(const char *name)
{
    struct phrase listed[WORK_REAL + 1] = { 0 };
    struct phrase number = { "" };
    const char *at = strstr(name, "_fused_") + strlen("_fused_");

    while (*(at += strspn(at, "_"))) {
        const struct operation *known = operation_at(at);
        size_t length = known ? strlen(known->spelling) : strcspn(at, "_");
        struct phrase word = phrase_printf("%.*s", (int)length, at);

        at += length;
        if (!*at && matches("+([0-9])", word.text))
            number = word;
        else
            phrase_join(&listed[known ? known->work : WORK_REAL], "_",
                        known && known->brief ? known->brief : word.text);
    }

    enum work most = WORK_REAL;
    while (most > WORK_NONE && !*listed[most].text)
        most--;
    if (*number.text)
        phrase_join(&listed[most], "_", number.text);
    return phrase_printf("fused %s", listed[most].text);
}

/* After a word for its kind of loop: loop_add_fusion_12. */
static struct phrase xla_fusion(const char *name)
{
    const char *start = strchr(name, '_') + 1;
    const char *end = strstr(start, "_fusion");

    return phrase_printf("fused %.*s%s", (int)(end - start), start, end + strlen("_fusion"));
}

static struct phrase xla_product(const char *name)
{
    const char *number = strpbrk(name, "0123456789");

    return phrase_printf("fused gemm%s", number ? number - 1 : "");
}

/* The types of the operands and then of the result follow: cupy_copy__float64_float32. */
static struct phrase cupy_operation(const char *name)
{
    const char *start = name + strlen("cupy_");
    const char *types = strstr(start, "__");
    const char *result = strrchr(name, '_') + 1;
    bool is_float = types && matches("float@(16|32|64)", result);

    return phrase_printf("%.*s%s%s", (int)(types ? (size_t)(types - start) : strlen(start)), start,
                         is_float ? " f" : "", is_float ? result + strlen("float") : "");
}

/* These have no parameters in their symbols. */
static const struct family {
    const char *start; /* which is quicker to look for */
    const char *pattern;
    struct phrase (*describe)(const char *name);
} families[] = {
    { "triton_", "triton_???_fused_*[!_]", inductor_fusion },
    { "loop_", "loop_?*_fusion" NUMBERED, xla_fusion },
    { "input_", "input_?*_fusion" NUMBERED, xla_fusion },
    { "gemm_", "gemm_fusion_dot?(_general)?(_+([0-9]))", xla_product },
    { "cupy_", "cupy_[a-z]*", cupy_operation },
};

static const char *autotuners_task(const char *name)
{
    static const struct {
        const char *holds, *task;
    } tasks[] = {
        { "::DelayKernel(", "delay" },
        { "::RedzoneAllocatorKernel", "bounds check" },
        { "_comparison<", "compare" },
        { "::RepeatBufferKernel", "fill" },
    };

    if (strncmp(name, "stream_executor::", strlen("stream_executor::")) != 0)
        return NULL;
    for (size_t i = 0; i < COUNT(tasks); i++) {
        if (strstr(name, tasks[i].holds))
            return tasks[i].task;
    }
    return NULL;
}

struct phrase generated_describe(const char *name)
{
    if (autotuners_task(name))
        return phrase_printf("autotuner %s", autotuners_task(name));
    for (const struct family *each = families; each < families + COUNT(families); each++) {
        if (strncmp(name, each->start, strlen(each->start)) == 0 && !strpbrk(name, "<(") &&
            matches(each->pattern, name))
            return each->describe(name);
    }
    return (struct phrase){ "" };
}

bool generated_is_one(const char *name, bool has_line_info)
{
    return matches("@(triton_@(poi|red|per|tem|for|spl)_*|@(loop|input)_*_fusion" NUMBERED
                   "|gemm_fusion_dot*|cupy_*)",
                   name) ||
           (!has_line_info && matches("@(fusion|wrapped_" XLA_OPCODE ")" NUMBERED, name));
}

bool generated_is_autotuners(const char *name)
{
    return autotuners_task(name) != NULL;
}
