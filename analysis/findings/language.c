#include "analysis/findings/language.h"

#include <fnmatch.h>
#include <string.h>

#include "analysis/model/library.h"

/* Triton keeps the function's name as it is, fixes the block size, and gives lines of Python. Numba
 * mangles names, and CuTe's Python starts them with "kernel_cutlass". */
static bool is_triton(const struct profile_function *function, const struct code *code)
{
    if (fnmatch("@(_Z|kernel_cutlass)*", function->mangled, FNM_EXTMATCH) == 0)
        return false;
    for (size_t i = 0; i < code->file_count; i++) {
        if (fnmatch("*.py", code->files[i].path, 0) == 0)
            return true;
    }
    return !code->file_count && code->facts.required_threads && code->facts.has_line_info;
}

enum language language_of(const struct profile_function *function, const struct code *code)
{
    if (library_owns(function->name, code->facts.has_line_info))
        return LANGUAGE_LIBRARY;
    if (is_triton(function, code))
        return LANGUAGE_TRITON;
    return library_is_numba(function->name) ? LANGUAGE_NUMBA : LANGUAGE_CUDA;
}

struct advice {
    const char *id; /* NULL ends a table */
    const char *text;
};

#define SMALLER_TENSORS                                                                            \
    "Use smaller block sizes, or raise num_warps, so that each thread holds less."

static const struct advice triton[] = {
    { "small-grid", "Use smaller block sizes, so that the grid has more programs; or split "
                    "the reduction among several." },
    { "tail-wave", "Use smaller block sizes, or launch one program for each SM and loop over "
                   "the tiles." },
    { "imbalance", "Cut long rows or sequences into pieces, each with a program of its own, "
                   "or give the longest the lowest program ids." },
    { "indexed-array", SMALLER_TENSORS },
    { "register-spill", SMALLER_TENSORS " Remove any maxnreg." },
    { "atomics", "Reduce with tl.sum first, so that a program makes one atomic for each "
                 "address, and give it sem=\"relaxed\". That reorders sums, so floating-point "
                 "results change in the last bits." },
    { "uncoalesced", "Let a block's last dimension run along the tensor's stride of 1, or "
                     "make the tensor contiguous that way." },
    { "narrow-access", "Give each thread 16 bytes: use a larger block or fewer num_warps, and "
                       "sizes that are multiples of 16. Hint the rest with tl.multiple_of." },
    { "low-reuse", "Use larger block sizes, so that each value loaded is used more often, and "
                   "tl.dot for products." },
    { "bank-conflicts", "Triton lays shared memory out itself, so try other block shapes and "
                        "num_warps, and avoid tl.trans and reshapes in the loop." },
    { "fp64", "Cast with .to(tl.float32), and pass no float64 tensors. That changes the last "
              "bits of the results." },
    { "slow-math", "Make integer divisors tl.constexpr, multiply by a reciprocal, or use "
                   "tl.rsqrt and tl.exp2. That can change the last bits of the results." },
    { "divergence", "Use a block of at least 32 elements for each warp, or fewer num_warps." },
    { "barrier", "Try fewer num_warps, and move reductions such as tl.sum out of the loop." },
    { "exposed-latency", "Keep more loads in flight: try a larger block, other num_warps, or "
                         "num_stages in tl.range." },
    { "shallow-pipeline", "Raise num_stages to 3 or 4, with smaller blocks if shared memory "
                          "runs out, so that the next tiles load while tl.dot runs." },
    { "scattered-gather",
      "Sort or renumber the data, so that neighbouring elements of a block load nearby addresses. "
      "Failing that, gather whole rows, so that the block's last dimension is contiguous." },
    { "debug-build",
      "Run it without the setting that turns the optimiser off, such as DISABLE_PTXAS_OPT." },
    { 0 },
};

static const struct advice numba[] = {
    { "debug-build", "Give cuda.jit lineinfo=True in place of debug=True and opt=False." },
    { "register-spill",
      "Raise or remove max_registers and launch_bounds in cuda.jit, or keep fewer values live." },
    { "indexed-array", "A cuda.local.array stays in registers only if every index is a constant. "
                       "Use scalars, or a cuda.shared.array." },
    { "fp64", "Python's literals are 64 bits wide, and widen what they meet. Unless you need the "
              "precision, write float32(0.1) for 0.1. That changes the last bits of the results." },
    { "slow-math", "Give cuda.jit fastmath=True, multiply by a reciprocal that is worked out once, "
                   "and keep integers to int32. That changes the last bits of the results." },
    { "narrow-access", "Give each thread several elements, in a loop with the grid's stride, or "
                       "view the array as a wider type." },
    { 0 },
};

const char *language_advice(enum language language, const char *id)
{
    const struct advice *advice = language == LANGUAGE_TRITON  ? triton
                                  : language == LANGUAGE_NUMBA ? numba
                                                               : NULL;

    while (advice && advice->id && strcmp(advice->id, id) != 0)
        advice++;
    return advice ? advice->text : NULL;
}
