#include "analysis/model/library.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/model/generated.h"
#include "analysis/model/name.h"
#include "analysis/util/text.h"
#include "analysis/util/util.h"

#define ANONYMOUS "(anonymous namespace)::"
#define LAMBDA    "{lambda("

/* Patterns are fnmatch's, in which @(a|b) is either and ?(a|b) may also be neither. */
static bool matches(const char *pattern, const char *text)
{
    return fnmatch(pattern, text, FNM_EXTMATCH) == 0;
}

/* The kernels that cuBLAS and cuDNN name for an architecture, as users also may: they go on with an
 * operation in the letters of BLAS and a tile, and have no parameters. */
#define NAMED_FOR_A_CHIP                                                                           \
    "@(ampere|turing|volta)_?(*_)?(g)[sdczhi]*([0-9])@(gemm|cudnn)_*[0-9]x[0-9]*[!<()]"

/* A NULL pattern ends a list of them. */
struct spelling {
    const char *pattern, *word;
};

static const char *respell(const struct spelling *list, const char *word)
{
    while (list->pattern && !matches(list->pattern, word))
        list++;
    return list->word;
}

static void add(struct phrase *label, const char *joint, const char *word)
{
    if (word && *word)
        phrase_join(label, joint, word);
}

/* An identifier in lower case, less the parts that every kernel's has: DeviceRadixSortKernel gives
 * radix_sort. */
static struct phrase plain(const char *identifier)
{
    static const struct spelling parts[] = {
        { "@(kernel|cuda|gpu|device|impl|internal|functor|template|launch|op|ops|cunn|agent)", "" },
        { "@(_|direct|vectorized|on|self|other|compute|krn)", "" },
        { "forward", "fwd" },
        { "backward", "bwd" },
        { 0 },
    };
    struct phrase name = { "" };

    size_t length = name_word_bytes(identifier);

    for (size_t start = 0, end = 1; start < length; start = end++) {
        while (end < length && !name_starts_word(identifier, end))
            end++;

        struct phrase part = phrase_printf("%.*s", (int)(end - start), identifier + start);
        for (char *letter = part.text; *letter; letter++)
            *letter = (char)tolower((unsigned char)*letter);
        add(&name, "_", respell(parts, part.text) ? respell(parts, part.text) : part.text);
    }
    return name;
}

/* The next word of template arguments that is not a namespace; empty at the end. It passes over
 * the parameters of functions, but not of lambdas, for which it first gives "lambda". */
static struct phrase next_argument(const char **cursor)
{
    for (const char *at = *cursor; *at;) {
        size_t bytes = name_word_bytes(at);
        struct phrase word = phrase_printf("%.*s", (int)bytes, at);

        if (strncmp(at, LAMBDA, strlen(LAMBDA)) == 0) {
            *cursor = at + strlen(LAMBDA);
            return (struct phrase){ "lambda" };
        }
        at = *at == '(' ? name_skip_brackets(at, ')') : at + MAX(bytes, 1);
        if (*at == '<' && matches("@(policy_hub*|*Metadata)", word.text)) {
            at = name_skip_brackets(at, '>');
        } else if (bytes && *at != ':') {
            *cursor = at;
            return word;
        }
    }
    return (struct phrase){ "" };
}

/* An integer may be an index, and so it only ends the search for a type. */
static const struct spelling cpp_types[] = {
    { "@(BFloat16|__nv_bfloat16|bfloat16_t)", "bf16" },
    { "@(Half|__half|half_t)", "f16" },
    { "float", "f32" },
    { "double", "f64" },
    { "complex", "complex" },
    { "Float8_*", "f8" },
    { "@(char|short|int|long|signed|unsigned|OpaqueType|Float4_*|q?(u)int+([0-9])|bits*)", "" },
    { 0 },
};

/* The first type among the template arguments. */
static void add_type(struct phrase *label, const char *name)
{
    const char *cursor = name + strcspn(name, "<");
    struct phrase word;

    do
        word = next_argument(&cursor);
    while (*word.text && !respell(cpp_types, word.text));
    add(label, " ", respell(cpp_types, word.text));
}

/* The first template argument that is an operation: a functor, or the function that holds a lambda.
 */
static void add_functor(struct phrase *label, const char *name)
{
    static const char wrappers[] =
        "@([0-9]*|bool|true|false|void|const|[Pp]olicy*|gpu_kernel_impl*|gpu_index_kernel|ReduceOp|"
        "*_wrapper_t|@(AUnary|BUnary|Binary)Functor|@(Unary|Binary|Ternary|Pointwise)Op*Functor)";
    static const struct spelling operators[] = {
        { "plus", "add" }, { "minus", "sub" }, { "multiplies", "mul" }, { "divides", "div" }, { 0 },
    };
    const char *cursor = name + strcspn(name, "<");
    struct phrase word;

    do
        word = next_argument(&cursor);
    while (matches(wrappers, word.text) || respell(cpp_types, word.text));
    if (respell(operators, word.text))
        add(label, " ", respell(operators, word.text));
    else if (!matches("@(lambda|__nv_dl_*)", word.text))
        add(label, " ", plain(word.text).text);
}

static void add_functor_and_type(struct phrase *label, const char *name)
{
    add_functor(label, name);
    if (*label->text)
        add_type(label, name);
}

/* PyTorch has a kernel for contiguous tensors, one for any strides, and forms that convert. */
static void add_elementwise(struct phrase *label, const char *name)
{
    add_functor_and_type(label, name);
    if (!*label->text)
        return;
    if (strstr(name, "UnaryFunctor<") || strstr(name, "CUDAFunctorOn"))
        add(label, " ", "scalar");
    if (strstr(name, "::elementwise_kernel<"))
        add(label, " ", "strided");
    else if (strstr(name, "::LoadWithCast<"))
        add(label, " ", "cast");
}

/* With its namespaces, and the < or ( that follows it, if any. */
static struct phrase qualified_name(const char *name)
{
    struct phrase qualified = { "" };

    for (size_t used = 0; *name && used + 1 < sizeof qualified.text; name++) {
        if (strncmp(name, ANONYMOUS, strlen(ANONYMOUS)) == 0)
            name += strlen(ANONYMOUS) - 1;
        else if (strchr("<(", qualified.text[used++] = *name))
            break;
    }
    return qualified;
}

static void add_own_name(struct phrase *label, const char *name)
{
    struct phrase qualified = qualified_name(name);
    const char *colon = strrchr(qualified.text, ':');

    add(label, " ", plain(colon ? colon + 1 : qualified.text).text);
}

static void add_own_name_and_type(struct phrase *label, const char *name)
{
    add_own_name(label, name);
    add_type(label, name);
}

/* Each of Thrust's algorithms has a namespace, with an agent for each of its steps:
 * cuda_cub::__reduce_by_key::InitAgent. */
static void add_algorithm(struct phrase *label, const char *name)
{
    const char *space = strstr(name, "cuda_cub::__") + strlen("cuda_cub::__");
    struct phrase algorithm = phrase_printf("%.*s", (int)name_word_bytes(space), space);
    const char *member = space + name_word_bytes(space);
    struct phrase step = plain(member + strspn(member, ":"));

    add(label, " ", algorithm.text);
    if (matches("::+([A-Za-z])Agent<*", member) && strcmp(step.text, algorithm.text) != 0)
        add(label, " ", step.text);
}

/* Its kernel also serves other algorithms, reductions and integer types than it is named for. */
static void add_collective(struct phrase *label, const char *name)
{
    const char *collective = strchr(name, '_') + 1;

    add(label, " ", phrase_printf("%.*s", (int)strcspn(collective, "_("), collective).text);
}

/* The words of a generated name for a matrix product, such as
 * cutlass_75_tensorop_bf16_s1688gemm_bf16_128x128_nn_align1. The operation is the first that is in
 * products. Types before it are of the output, and the first after it is of the input. */
static const struct spelling products[] = {
    { "@(*gemm|nvjet)", "gemm" }, { "@(*cudnn|conv2d|convolution|*fprop|*[dw]grad)", "conv" },
    { "*trmm", "trmm" },          { "*symm", "symm" },
    { "*hemm", "hemm" },          { "*syrk", "syrk" },
    { "*herk", "herk" },          { 0 },
};

static const struct spelling product_types[] = {
    { "bf16*", "bf16" },
    { "@(f16*|fp16)", "f16" },
    { "@(f32*|tf32*)", "f32" },
    { "f64*", "f64" },
    { "@(e4m3*|e5m2*|f8)", "f8" },
    { "@(i8*|s8|int8*)", "i8" },
    { "c@(f|bf|i|p)[0-9]*", "complex" },
    { "@([a-z]?([a-z])|uint)[0-9]*", "" }, /* any other */
    { 0 },
};

/* With no such word, the operation's first letter may give the type, as in BLAS. */
static const struct spelling blas_types[] = {
    { "@(sgemm|scudnn)", "f32" },
    { "d@(gemm|[0-9]*)", "f64" },
    { "h@(gemm|cudnn|[0-9]*)", "f16" },
    { "?(g)[cz]@(gemm|[0-9]*)", "complex" },
    { 0 },
};

/* nvjet has a letter each for the input, the sum and the output. */
static const struct spelling nvjet_types[] = { { "ts?", "bf16" }, { "h[sh]?", "f16" }, { 0 } };

static void add_product(struct phrase *label, const char *name)
{
    static const struct spelling passes[] = {
        { "*fprop_*", "conv fwd" },
        { "*dgrad_*", "conv dgrad" },
        { "*wgrad_*", "conv wgrad" },
        { 0 },
    };
    /* Narrow loads are the mark of a slow path. */
    static const struct spelling alignments[] = { { "*align1?(_*)", "align1" },
                                                  { "*align2?(_*)", "align2" },
                                                  { 0 } };
    const char *start = strchr(name, '<') ? strchr(name, '<') + 1 : name;
    struct phrase words = phrase_printf("%.*s", (int)name_word_bytes(start), start);
    const char *pass = respell(passes, words.text);
    char *rest = words.text;
    const char *operation = NULL, *type = NULL;

    while (rest && !(operation && respell(products, operation)))
        operation = strsep(&rest, "_");
    if (!rest)
        return;

    bool is_nvjet = strcmp(operation, "nvjet") == 0;
    char *word = NULL;
    while (rest && !(word && matches("?(tilesize)+([0-9])x[0-9]*", word))) {
        word = strsep(&rest, "_");
        if (!type)
            type = respell(is_nvjet ? nvjet_types : product_types, word);
    }
    if (!type || matches("?(g)[cz]gemm", operation))
        type = respell(blas_types, operation);
    add(label, " ", pass ? pass : respell(products, operation));
    add(label, " ", type && strcmp(type, "f32") == 0 && strstr(name, "tf32") ? "tf32" : type);

    unsigned long rows = strtoul(word + strspn(word, "tilesz"), &word, 10);
    if (rows > 1 && *word == 'x')
        add(label, " ", phrase_printf("%lux%lu", rows, strtoul(word + 1, NULL, 10)).text);
    add(label, " ", respell(alignments, rest ? rest : ""));
}

/* The first that fits decides. */
static const struct family {
    const char *pattern;   /* for the qualified name */
    const char *holds;     /* text that the whole name must have, which is quicker to look for */
    const char *operation; /* how the label starts; or NULL */
    void (*add_rest)(struct phrase *label, const char *name);
} families[] = {
    /* cuBLAS, cuDNN and CUTLASS. cuDNN's attention says f16 for bf16 too. */
    { "@(nvjet|cutlass?(3x)|sm+([0-9])_xmma)_*[!<(]", "_", NULL, add_product },
    { NAMED_FOR_A_CHIP, "x", NULL, add_product },
    { "cutlass*::Kernel?(2)<", "<cutlass_", NULL, add_product },
    { "cudnn_generated_*_sdpa_*_fprop_*", "cudnn", "attention fwd", NULL },
    { "cudnn_generated_*_sdpa_*_bprop_*", "cudnn", "attention bwd", NULL },
    { "@(gemv*|std::enable_if<)", "cublasGemvParams", "gemv", NULL },
    { "@(gemmSN_*|gemmk1_kernel<)", "cublasGem", "gemm small", NULL },
    { "?(cublasLt::)splitKreduce_kernel<", "cublasSplitKParams", "gemm splitK reduce", NULL },
    { "cudnn::*", "cudnn", "cudnn", add_own_name },
    { "nccl?(Symk)?(Dev)Kernel_*", "nccl", "nccl", add_collective },

    /* CUB and Thrust. */
    { "@(thrust::*_kernel_agent|?(*::)cub::*static_kernel)<", "cuda_cub::__", "thrust",
      add_algorithm },
    { "?(*::)cub::*for_each::static_kernel<", "cub::", "for_each", add_functor },
    { "?(*::)cub::*transform_kernel<", "cub::", "transform", add_functor },
    { "?(*::)cub::*Device*Kernel<", "cub::", "cub", add_own_name },

    /* PyTorch. A generator's first type is that of its arithmetic. */
    { "at::native::*elementwise_kernel<", "::bfloat16_copy_kernel_cuda(", "copy f32 to bf16",
      NULL },
    { "at::native::*elementwise_kernel<", "::float16_copy_kernel_cuda(", "copy f32 to f16", NULL },
    { "at::native::?(vectorized_?(templated_)|unrolled_|index_)elementwise_kernel*<", "at::", NULL,
      add_elementwise },
    { "at::native::distribution_elementwise_*<", "at::", NULL, add_functor },
    { "elementwise_kernel_with_index<", "at::native::", NULL, add_functor },
    { "at::native::reduce_kernel<", "at::", "reduce", add_functor_and_type },
    { "at::native::multi_tensor_apply_kernel<", "PointwiseOp", "foreach pointwise",
      add_functor_and_type },
    { "at::native::multi_tensor_apply_kernel<", "at::", "foreach", add_functor_and_type },
    { "at::native::cunn_*SoftMaxForward*", "LogSoftMax", "log_softmax fwd", add_type },
    { "at::native::cunn_*SoftMaxBackward*", "LogSoftMax", "log_softmax bwd", add_type },
    { "at::@(native|cuda)::*", "at::", NULL, add_own_name_and_type },
    { "?(pytorch_)flash::flash_[fb]wd*", "flash::", NULL, add_own_name },
    { "fmha_cutlassF_*", "fmha", "attention fwd", NULL },
    { "fmha_cutlassB_*", "fmha", "attention bwd", NULL },
};

struct phrase library_describe(const char *name)
{
    struct phrase qualified = qualified_name(name);
    struct phrase label = { "" };

    /* Only a user names things in other scripts, and words are cut here by the byte. */
    if (text_length(name) != strlen(name))
        return label;
    for (const struct family *family = families; family < families + COUNT(families); family++) {
        if (!strstr(name, family->holds) || !matches(family->pattern, qualified.text))
            continue;
        add(&label, " ", family->operation);
        if (family->add_rest)
            family->add_rest(&label, name);
        return label;
    }
    return generated_describe(name);
}

static const char *const library_names[] = {
    "*cublas*",
    "*cudnn*",
    "*cusparse*",
    "*cusolver*",
    "*cufft*",
    "cutlass*", /* users' own kernels take its types too */
    "*cutensor*",
    "*xmma*",
    "nvjet_*",
    NAMED_FOR_A_CHIP,
    "@(ampere|volta)_first_layer_filter*",
    "gemv2[NT]_kernel*",
    "gemvNSP_kernel*",
    "*flash_[fb]wd_*kernel<*",
    "gemmSN_*",
    "splitKreduce_kernel*",
    "at::*",
    "at_cuda_*",
    "*at::native::*",
    "*pytorch_flash::*",
    "fmha_*",
    "*softmax_warp_*ward<*",
    "cub::*",
    "thrust::*",
    "stream_executor::*", /* XLA's */
    NULL,
};

bool library_owns(const char *name, bool has_line_info)
{
    const char *const *pattern = library_names;

    while (*pattern && !matches(*pattern, name))
        pattern++;
    return (*pattern && !has_line_info) || generated_is_one(name, has_line_info);
}

/* It marks its kernels with the version of its calling convention. */
bool library_is_numba(const char *name)
{
    return strstr(name, "[abi:v");
}
