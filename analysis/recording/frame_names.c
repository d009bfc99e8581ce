#include "analysis/recording/frame_names.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

#include "analysis/model/name.h"
#include "analysis/util/memory.h"

#define OPERATORS "at::_ops::"
#define STUB      "__device_stub_"
#define AUTOGRAD  "torch::autograd::"

static bool matches_any(const char *text, const char *const *patterns, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (fnmatch(patterns[i], text, FNM_EXTMATCH) == 0)
            return true;
    }
    return false;
}

bool frame_names_is_library_path(const char *path)
{
    static const char *const patterns[] = {
        "*/site-packages/*",
        "*/dist-packages/*",
        "*/lib?(64)/python3.[0-9]*",
        "?(/usr|/usr/local)/@(lib|lib64|include)/*",
        "*/@(bin/|lib)python?(3*([0-9.t])?(so*))",
        "@(/usr/local/src/conda|*/conda-bld|*/feedstock_root)/*", /* where its packages are built */
        "*/include/c++/*",
        /* The toolkit, wherever it is, and libraries of templates that programs often copy. */
        "/usr/local/cuda*",
        "/opt/@(cuda|nvidia|hpcx)*",
        "*/targets/*-linux/*",
        "*/include/@(cuda_runtime.h|crt/*|cccl/*)",
        "*/@(thrust|cub|cutlass|cute)/*.@(h|hpp|cuh|inl)",
        "*/"
        "lib@(cu@(da|dart|blas|blasLt|dnn|fft|rand|solver|sparse|tensor)|nccl|torch|c10|mpi)[._]*",
        "*/lib@(c|m|pthread|stdc++|gomp|ffi)[.-]*",
        /* Generated. */
        "<@(frozen |eval_with_key)*",
        "*/tmpxft_*",
        "*.cudafe1.*",
        "*/torchinductor_*",
        "*/[a-z2-7][a-z2-7]/c???????????????????????????????????????????????????.py", /* anywhere */
        "*/.triton/*",
        "*/.cache/@(torch*|vllm|flashinfer|huggingface)/*",
    };

    return matches_any(path, patterns, COUNT(patterns));
}

enum call_kind frame_names_python_kind(const char *path)
{
    static const char *const frameworks[] = {
        "*-packages/@(torch|triton|jax|jaxlib|cupy*|numpy|numba*|cuda|warp|pycuda|tensorflow)/*",
    };
    static const char *const packages[] = { "*/@(site|dist)-packages/*", "*/.cache/huggingface/*" };

    if (!frame_names_is_library_path(path))
        return CALL_USER;
    return matches_any(path, packages, COUNT(packages)) &&
                   !matches_any(path, frameworks, COUNT(frameworks))
               ? CALL_PACKAGE
               : CALL_LIBRARY;
}

bool frame_names_is_plumbing(const char *path)
{
    static const char *const patterns[] = {
        "lib@(c|pthread|stdc++|gomp|ffi|asan|python3)[.-]*",
        "lib@(torch|c10)*",
        "ld-*",
        "python?(3*)",
        "*.cpython-3*",
        "*.abi3.so",
    };

    return frame_names_is_library_path(path) &&
           matches_any(basename(path), patterns, COUNT(patterns));
}

bool frame_names_is_stub_of(const char *symbol, const char *name)
{
    const char *stub = strstr(symbol, STUB);
    int length = (int)name_word_bytes(name);

    if (!stub || !length)
        return false;
    stub += strlen(STUB);
    if (*stub == '_' && stub[1] == 'Z')
        return strstr(stub, phrase_printf("%d%.*s", length, length, name).text) != NULL;
    return (int)name_word_bytes(stub) == length && strncmp(stub, name, (size_t)length) == 0;
}

/* The struct is named NAME_OVERLOAD, or NAME alone. An overload that names a type begins with a
 * capital, and these are the usual ones that do not. */
static char *name_operator(const char *name)
{
    static const char *const overloads =
        "_@(out|dim?(s)|int|self|grad_input|dtype|device|other|stable|value?(s)|generator|from|to"
        "|low|start|correction|src|vec|padding|memory_format|tensor_lr|float|unary_out|hacked_twin"
        "|input|output|two|decimals|padding_idx|no_stats|periodic|[mp]|?([nx]_)scalar"
        "|@(dim|int|self|dtype|other|out|value|values|generator|low|start|correction|float)_*)";
    /* Words of an operator's own name that would pass for an overload. */
    static const char *const own =
        "@(*affine_grid_generator|unique_dim|take_along_dim|_copy_from|_nested_get_values)";
    size_t length = name_word_bytes(name);

    for (size_t at = 1; at < length; at++) {
        struct phrase rest = phrase_printf("%.*s", (int)(length - at), name + at);
        struct phrase through =
            phrase_printf("%.*s", (int)(at + 1 + strcspn(name + at + 1, "_:")), name);

        if (name[at] == '_' && (isupper((unsigned char)name[at + 1]) ||
                                (fnmatch(overloads, rest.text, FNM_EXTMATCH) == 0 &&
                                 fnmatch(own, through.text, FNM_EXTMATCH) != 0)))
            length = at;
    }
    return memory_printf("aten::%.*s", (int)length, name);
}

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* NULL unless it is a node's apply method. One that Python defines has frames of its own. */
static char *name_backward(const char *name)
{
    static const char generated[] = AUTOGRAD "generated::";

    if (!starts_with(name, AUTOGRAD))
        return NULL;

    const char *node = name + strlen(starts_with(name, generated) ? generated : AUTOGRAD);
    size_t length = name_word_bytes(node);
    return starts_with(node + length, "::apply(") && !starts_with(node, "PyNode:")
               ? memory_printf("%.*s", (int)length, node)
               : NULL;
}

static enum frame_role role_of(const char *name)
{
    static const char *const launchers[] = {
        "*" STUB "*",
        "__cuda*",
        "libcudart_*",
        "?(__)cuda?(Graph)Launch*",
    };
    /* These are C's, so they have no parameters in their names. */
    static const char *const entries[] = { "@(cu*([a-z])|nccl|nvshmem)[A-Z_]*([A-Za-z0-9_])" };
    static const char *const libraries[] = {
        "@(thrust|cub|cuda|cutlass|std|__gnu_cxx|at|c10|torch|pybind11|nanobind|Kokkos|RAJA)::*",
        "cuda@(Malloc|MallocHost|MallocManaged|MallocAsync|MemcpyToSymbol|MemcpyFromSymbol)<*",
    };

    if (strcmp(name, "_start") == 0)
        return FRAME_STARTUP;
    if (matches_any(name, launchers, COUNT(launchers)))
        return FRAME_LAUNCHER;
    if (matches_any(name, entries, COUNT(entries)) && strpbrk(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ"))
        return FRAME_ENTRY;
    return matches_any(name, libraries, COUNT(libraries)) ? FRAME_LIBRARY : FRAME_PLAIN;
}

enum frame_role frame_names_read(const char *name, char **ret_name)
{
    if (starts_with(name, OPERATORS)) {
        *ret_name = name_operator(name + strlen(OPERATORS));
        return FRAME_OPERATOR;
    }
    if ((*ret_name = name_backward(name)))
        return FRAME_BACKWARD;
    /* An inlined lambda has no other name. */
    *ret_name = strcmp(name, "operator()") == 0 ? memory_strdup(name) : name_shorten(name);
    return role_of(name);
}
