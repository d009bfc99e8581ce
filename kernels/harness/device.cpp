/* device.cpp: memory, input and result checks for the samples. None of it launches a kernel, so a
 * profile holds the samples' kernels alone. */
#include "sample.h"

#include <algorithm>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cuda_fp16.h>
#include <vector>

void fail(const char *format, ...)
{
    va_list arguments;

    fflush(stdout);
    fputs("warptop-samples: ", stderr);
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    exit(1);
}

void require(cudaError_t status, const char *action)
{
    if (status != cudaSuccess)
        fail("cannot %s: %s.", action, cudaGetErrorString(status));
}

int device_attribute(cudaDeviceAttr attribute)
{
    int value;

    require(cudaDeviceGetAttribute(&value, attribute, 0), "query the GPU");
    return value;
}

int sm_count()
{
    return device_attribute(cudaDevAttrMultiProcessorCount);
}

void *device_bytes(size_t size)
{
    void *memory;

    require(cudaMalloc(&memory, size), "allocate GPU memory");
    require(cudaMemset(memory, 0xff, size), "fill GPU memory");
    return memory;
}

/* Uploads one copy and doubles it on the GPU, which is far quicker than uploading them all. */
void *device_pattern(const void *pattern, size_t pattern_size, size_t size)
{
    char *memory = device_array<char>(size);

    require(cudaMemcpy(memory, pattern, std::min(pattern_size, size), cudaMemcpyHostToDevice),
            "upload the input");
    for (size_t filled = pattern_size; filled < size; filled *= 2)
        require(cudaMemcpy(memory + filled, memory, std::min(filled, size - filled),
                           cudaMemcpyDeviceToDevice),
                "extend the input");
    return memory;
}

float input_at(size_t index)
{
    return static_cast<float>(scramble(index % INPUT_PERIOD + 1) >> 28);
}

float input_sum(size_t first, size_t count)
{
    float sum = 0;

    for (size_t i = first; i < first + count; i++)
        sum += input_at(i);
    return sum;
}

const void *device_half_input(size_t count)
{
    std::vector<__half> period(INPUT_PERIOD);

    for (size_t i = 0; i < INPUT_PERIOD; i++)
        period[i] = __float2half(input_at(i));
    return device_pattern(period.data(), INPUT_PERIOD * sizeof(__half), count * sizeof(__half));
}

static const float *make_input()
{
    std::vector<float> period(INPUT_PERIOD);

    for (size_t i = 0; i < INPUT_PERIOD; i++)
        period[i] = input_at(i);
    return static_cast<float *>(
        device_pattern(period.data(), INPUT_PERIOD * sizeof(float), INPUT_COUNT * sizeof(float)));
}

const float *device_input()
{
    static const float *input = make_input();

    return input;
}

size_t spot_index(int spot, size_t count)
{
    return spot == 0 ? 0 : spot == 1 ? count - 1 : scramble(spot) % count;
}

bool agree(size_t index, double got, double expected, double tolerance)
{
    if (fabs(got - expected) <= tolerance * fabs(expected))
        return true;
    fprintf(stderr, "warptop-samples: element %zu is %.10g, but the CPU gives %.10g.\n", index, got,
            expected);
    return false;
}
