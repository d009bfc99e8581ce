/* sample.h: what a sample is, and the few things that it borrows from the harness. It leaves out
 * the C++ library, which would double the time that each sample takes to compile. */
#pragma once

#include <cuda_runtime.h>
#include <math.h>
#include <stddef.h>
#include <stdint.h>

struct Sample {
    virtual ~Sample() = default;

    /* Queues one round of work, without waiting for it, so that a graph can capture it. */
    virtual void launch(cudaStream_t stream) = 0;

    /* Compares the result with the CPU's, once every round has finished. */
    virtual bool correct() = 0;

    int launches_per_round = 1;
};

template <typename Launch, typename Check>
Sample *make_sample(Launch launch, Check check, int launches_per_round = 1)
{
    struct Made : Sample {
        Launch queue;
        Check check;

        Made(Launch queue, Check check) : queue(queue), check(check)
        {
        }

        void launch(cudaStream_t stream) override
        {
            queue(stream);
        }

        bool correct() override
        {
            return check();
        }
    };
    Sample *sample = new Made(launch, check);

    sample->launches_per_round = launches_per_round;
    return sample;
}

/* A static Listing makes a sample known by name. Memory that `prepare` takes is never freed. */
struct Listing {
    Listing(const char *name, const char *description, Sample *(*prepare)());

    const char *name;
    const char *description;
    Sample *(*prepare)();
};

/* Both end the program with a message and status 1; require does so unless status is success. */
[[noreturn]] void fail(const char *format, ...) __attribute__((format(printf, 1, 2)));
void require(cudaError_t status, const char *action);

int device_attribute(cudaDeviceAttr attribute);
int sm_count();

/* Every byte starts as 0xff, so an element that no thread wrote fails its check. */
void *device_bytes(size_t size);

template <typename T> T *device_array(size_t count)
{
    return static_cast<T *>(device_bytes(count * sizeof(T)));
}

/* Returns `size` bytes of device memory, filled with copies of a pattern. */
void *device_pattern(const void *pattern, size_t pattern_size, size_t size);

/* All samples share one read-only input of 512 MB, far more than an L2 cache holds. Its values are
 * whole numbers from 0 to 15, so sums of them are exact in any order. */
constexpr int INPUT_BITS = 27;
constexpr size_t INPUT_COUNT = size_t{ 1 } << INPUT_BITS;
constexpr size_t INPUT_PERIOD = 65521; // a prime, so that no stride falls into step with it
const float *device_input();
float input_at(size_t index);
float input_sum(size_t first, size_t count);

/* A new array of so many halves, with the same values. */
const void *device_half_input(size_t count);

__host__ __device__ inline uint32_t scramble(uint32_t x)
{
    x = (x ^ (x >> 16)) * 0x9e3779b1u;
    x = (x ^ (x >> 15)) * 0x9e3779b1u;
    return x ^ (x >> 16);
}

#ifdef __CUDACC__
__device__ inline uint32_t thread_index()
{
    return blockIdx.x * blockDim.x + threadIdx.x;
}

__device__ inline uint32_t thread_count()
{
    return gridDim.x * blockDim.x;
}
#endif

constexpr int SPOTS = 12;

/* The first element, the last, and scattered ones between them. */
size_t spot_index(int spot, size_t count);

/* Prints the difference, if it is more than the given share of the expected value. */
bool agree(size_t index, double got, double expected, double tolerance);

/* Checks a few elements of a device array against expected(index). */
template <typename T, typename Expected>
bool spot_check(const T *array, size_t count, Expected expected, double tolerance = 0)
{
    for (int spot = 0; spot < SPOTS; spot++) {
        size_t index = spot_index(spot, count);
        T got;

        require(cudaMemcpy(&got, array + index, sizeof got, cudaMemcpyDeviceToHost),
                "read a result");
        if (!agree(index, got, expected(index), tolerance))
            return false;
    }
    return true;
}

/* The commonest sample: each thread of kernel(out) writes one value, which is expected(thread). */
#ifdef __CUDACC__
template <typename T, typename Expected>
Sample *value_per_thread(void (*kernel)(T *), int blocks, int block, Expected expected,
                         double tolerance = 0)
{
    T *out = device_array<T>(blocks * block);

    return make_sample([=](cudaStream_t stream) { kernel<<<blocks, block, 0, stream>>>(out); },
                       [=] { return spot_check(out, blocks * block, expected, tolerance); });
}
#endif
