#include "analysis/model/operator_label.h"

#include <fnmatch.h>
#include <string.h>

#include "analysis/util/memory.h"

const char *operator_label_join(const char *a, const char *b)
{
    return !a ? b : !b || a == b || strcmp(a, b) == 0 ? a : "";
}

const char **operator_label_find(const struct profile *profile)
{
    const char **found = memory_array(profile->function_count, sizeof(void *));

    for (const struct profile_kernel *kernel = profile->kernels;
         kernel < profile->kernels + profile->kernel_count; kernel++) {
        for (size_t i = 0; i < kernel->stack_count; i++) {
            const struct call_frame *stack = kernel->stacks[i].frame;

            if (stack)
                found[kernel->function] = operator_label_join(
                    found[kernel->function], stack->operator_name ? stack->operator_name : "");
        }
    }
    return found;
}

static bool matches(const char *pattern, const char *text)
{
    return fnmatch(pattern, text, FNM_EXTMATCH) == 0;
}

/* "layer_norm_bwd" for aten::native_layer_norm_backward; empty if the label has all its words. */
static struct phrase new_words(const char *operator_name, const char *label)
{
    const char *colon = strrchr(operator_name, ':');
    struct phrase copy = phrase_printf("%s", colon ? colon + 1 : operator_name), words = { "" };
    bool is_new = false;

    for (char *rest = copy.text, *word; (word = strsep(&rest, "_"));) {
        const char *brief = strcmp(word, "backward") == 0 ? "bwd" : word;

        if (matches("?(native|cudnn|linalg|dense|data|forward|impl)", word))
            continue;
        phrase_join(&words, strcmp(words.text, "foreach") == 0 ? " " : "_", brief);
        is_new |= !strcasestr(label, brief) && !strcasestr(label, word);
    }
    return is_new ? words : (struct phrase){ "" };
}

/* From its type on: " bf16 strided". */
static const char *details_of(const char *label)
{
    const char *at = label;

    while ((at = strchr(at, ' ')) &&
           !matches(" @(?(b)f+([0-9])|complex|scalar|strided|cast)?( *)", at))
        at++;
    return at ? at : "";
}

/* Less its library's name, and the words that it starts with as its operator does. */
static const char *step_of(const char *label, const char *words)
{
    const char *step = matches("@(cub|cudnn|thrust) *", label) ? strchr(label, ' ') + 1 : label;
    const char *rest = step;

    for (size_t i = 0; step[i] && step[i] == words[i]; i++)
        rest = step[i] == '_' ? step + i + 1 : rest;
    return rest;
}

char *operator_label_apply(const char *operator_name, const char *name, const char *label)
{
    struct phrase words = new_words(operator_name ? operator_name : "", label);

    /* These say more than mm or convolution does. */
    if (!*words.text || matches("@(gemm|gemv|conv|attention|flash_[fb]wd*)?( *)", label))
        return NULL;
    /* One loop serves many operators, and its functor may be another's: sub adds. */
    if (strstr(name, "elementwise_") || strstr(name, "::multi_tensor_apply_kernel<") ||
        strstr(name, "at::native::reduce_kernel<"))
        return memory_printf("%s%s", words.text, details_of(label));
    return memory_printf("%s: %s", words.text, step_of(label, words.text));
}
