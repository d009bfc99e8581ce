/* A filter of 32 taps. With one result for each thread, every multiply-add needs a load of a value
 * that 31 other threads load too, and an SM does several multiply-adds in the time of one load.
 * With four results, each value that a thread loads serves all four from a register. */
#include "harness/sample.h"

constexpr int BLOCK = 256;
constexpr int TAPS = 32;
constexpr int RESULTS = 1 << 25;

__host__ __device__ constexpr float weight(int tap)
{
    return static_cast<float>(tap % 7 + 3);
}

__global__ void low_reuse(const float *in, float *out)
{
    const float *window = in + thread_index();
    float sum = 0;

#pragma unroll
    for (int tap = 0; tap < TAPS; tap++)
        sum = fmaf(window[tap], weight(tap), sum); // a load for each multiply-add
    out[thread_index()] = sum;
}

__global__ void low_reuse_mended(const float4 *in, float4 *out)
{
    const float4 *window = in + thread_index();
    float sums[4] = {};
    float4 now = window[0];

#pragma unroll
    for (int tap = 0; tap < TAPS; tap += 4) {
        float4 next = window[tap / 4 + 1];
        float held[8] = { now.x, now.y, now.z, now.w, next.x, next.y, next.z, next.w };

        for (int step = 0; step < 4; step++)
            for (int result = 0; result < 4; result++)
                sums[result] = fmaf(held[step + result], weight(tap + step), sums[result]);
        now = next;
    }
    out[thread_index()] = make_float4(sums[0], sums[1], sums[2], sums[3]);
}

static float expected(size_t result)
{
    float sum = 0;

    for (int tap = 0; tap < TAPS; tap++)
        sum += input_at(result + tap) * weight(tap);
    return sum;
}

template <typename Unit> static Sample *prepare(void (*kernel)(const Unit *, Unit *))
{
    constexpr int threads = RESULTS / (sizeof(Unit) / sizeof(float));
    auto in = reinterpret_cast<const Unit *>(device_input());
    Unit *out = device_array<Unit>(threads);

    return make_sample(
        [=](cudaStream_t stream) { kernel<<<threads / BLOCK, BLOCK, 0, stream>>>(in, out); },
        [=] { return spot_check(reinterpret_cast<float *>(out), RESULTS, expected); });
}

static Listing slow("low-reuse", "A filter that loads a value for each multiply-add",
                    [] { return prepare(low_reuse); });
static Listing mended("low-reuse-mended", "The same with four results for each thread",
                      [] { return prepare(low_reuse_mended); });
