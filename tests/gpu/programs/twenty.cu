// A benchmark of twenty kernels, from 10 µs to 2 ms. Each has one warm-up, and then fifty launches
// between two events. It prints each one's number and mean time in microseconds.
#include <cstdio>

constexpr int COUNT = 1 << 24;

template <int N> __global__ void kernel(float *out, const float *in, int steps)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float x = in[i];

    for (int step = 0; step < steps; step++)
        x = x * 0.5f + N;
    out[i] = x;
}

template <int N> void run(float *out, const float *in)
{
    // Sizes come in no order, so that no one sampling interval suits neighbours.
    int size = N * 7 % 20, blocks = (COUNT / 256) >> (size < 4 ? 3 - size : 0),
        steps = size * size * 8;
    cudaEvent_t start, stop;
    float ms;

    cudaEventCreate(&start);
    cudaEventCreate(&stop);
    kernel<N><<<blocks, 256>>>(out, in, steps);
    cudaEventRecord(start);
    for (int i = 0; i < 50; i++)
        kernel<N><<<blocks, 256>>>(out, in, steps);
    cudaEventRecord(stop);
    cudaEventSynchronize(stop);
    cudaEventElapsedTime(&ms, start, stop);
    printf("%d %.2f\n", N, ms * 1000 / 50);
    if constexpr (N < 19)
        run<N + 1>(out, in);
}

int main()
{
    float *in, *out;

    cudaMalloc(&in, COUNT * sizeof *in);
    cudaMalloc(&out, COUNT * sizeof *out);
    cudaMemset(in, 0, COUNT * sizeof *in);
    run<0>(out, in);
    return cudaDeviceSynchronize();
}
