/* The case in which occupancy really is the problem. Each warp has one load in flight, so it takes
 * many warps to keep DRAM busy. A shared array far larger than the block needs lets only a few
 * blocks onto each SM. Sizing the array for the block mends it. */
#include "harness/sample.h"

constexpr int BLOCK = 64;
constexpr size_t VECTORS = INPUT_COUNT / 8;

/* Adds each thread's total to its neighbour's. */
template <int CAPACITY>
__device__ __forceinline__ void pair_totals(const float4 *in, float *out, int reads)
{
    __shared__ float totals[CAPACITY];
    float total = 0;

#pragma unroll 1
    for (int read = 0; read < reads; read++) {
        float4 v = in[read * thread_count() + thread_index()]; // too few warps to hide this wait

        total += v.x + v.y + v.z + v.w;
    }
    totals[threadIdx.x] = total;
    __syncthreads();
    out[thread_index()] = total + totals[threadIdx.x ^ 1];
}

__global__ void exposed_latency(const float4 *in, float *out, int reads)
{
    pair_totals<12288>(in, out, reads);
}

__global__ void exposed_latency_mended(const float4 *in, float *out, int reads)
{
    pair_totals<BLOCK>(in, out, reads);
}

static Sample *prepare(void (*kernel)(const float4 *, float *, int))
{
    int blocks = 128 * sm_count();
    size_t threads = blocks * BLOCK;
    int reads = VECTORS / threads;
    auto in = reinterpret_cast<const float4 *>(device_input());
    float *out = device_array<float>(threads);
    auto expected = [=](size_t thread) {
        float total = 0;

        for (int read = 0; read < reads; read++)
            total += input_sum((read * threads + thread / 2 * 2) * 4, 8);
        return total;
    };

    return make_sample(
        [=](cudaStream_t stream) { kernel<<<blocks, BLOCK, 0, stream>>>(in, out, reads); },
        [=] { return spot_check(out, threads, expected); });
}

static Listing slow("exposed-latency", "48 KB of shared memory leaves too few warps to hide loads",
                    [] { return prepare(exposed_latency); });
static Listing mended("exposed-latency-mended", "The same with only the shared memory that it uses",
                      [] { return prepare(exposed_latency_mended); });
