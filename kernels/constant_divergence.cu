/* The constant cache gives a warp one address at a time. That suits a value that all of its threads
 * read, but not a table in which each looks up its own entry. Shared memory serves 32 at once. */
#include "harness/sample.h"

constexpr int BLOCK = 256;
constexpr int LEVELS = 32;
constexpr int WORDS = 4;
constexpr int CODES_PER_WORD = 6;

__constant__ float levels[LEVELS];

__host__ __device__ __forceinline__ float level_at(uint32_t code)
{
    return static_cast<float>(code * code);
}

/* A weighted sum of the levels that a thread's 5-bit codes stand for. */
template <typename Table>
__host__ __device__ __forceinline__ float decode(uint32_t thread, Table look_up)
{
    float x = 0;

#pragma unroll
    for (int word = 0; word < WORDS; word++) {
        uint32_t codes = scramble(thread * WORDS + word);

        for (int i = 0; i < CODES_PER_WORD; i++, codes /= LEVELS)
            x = fmaf(x, 0.5f, look_up(codes % LEVELS));
    }
    return x;
}

__global__ void constant_divergence(float *out)
{
    out[thread_index()] = decode(thread_index(), [](uint32_t code) {
        return levels[code]; // each thread reads its own constant
    });
}

__global__ void constant_divergence_mended(float *out)
{
    __shared__ float near[LEVELS];

    if (threadIdx.x < LEVELS)
        near[threadIdx.x] = level_at(threadIdx.x);
    __syncthreads();
    out[thread_index()] = decode(thread_index(), [](uint32_t code) { return near[code]; });
}

static Sample *prepare(void (*kernel)(float *))
{
    float table[LEVELS];

    for (uint32_t code = 0; code < LEVELS; code++)
        table[code] = level_at(code);
    require(cudaMemcpyToSymbol(levels, table, sizeof table), "fill the table");
    return value_per_thread(kernel, 128 * sm_count(), BLOCK,
                            [](uint32_t thread) { return decode(thread, level_at); });
}

static Listing slow("constant-divergence", "Each thread looks up its own entry in constant memory",
                    [] { return prepare(constant_divergence); });
static Listing mended("constant-divergence-mended", "The same with the table in shared memory",
                      [] { return prepare(constant_divergence_mended); });
