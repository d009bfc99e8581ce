// Launches one kernel from two lines, others through Thrust, and one from a captured graph.
#include <cstdio>
#include <thrust/device_vector.h>
#include <thrust/reduce.h>

template <int rounds> __global__ void advance(float *values)
{
    for (int i = 0; i < rounds; i++)
        values[threadIdx.x] = values[threadIdx.x] * 0.5f + 1;
}

__global__ void replayed(float *values)
{
    values[threadIdx.x] += 1;
}

__attribute__((noinline)) void step(float *values, int number)
{
    advance<8><<<1, 32>>>(values); // every step
    if (number % 4 != 3)
        advance<8><<<1, 32>>>(values); // three steps in four
    cudaDeviceSynchronize();
}

int main()
{
    thrust::device_vector<float> vector(1 << 20);
    float *values = vector.data().get();
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t executable;

    for (int number = 0; number < 400; number++)
        step(values, number);
    cudaStreamCreate(&stream);
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    replayed<<<1, 32, 0, stream>>>(values); // the capture
    cudaStreamEndCapture(stream, &graph);
    cudaGraphInstantiate(&executable, graph);
    for (int i = 0; i < 10; i++)
        cudaGraphLaunch(executable, stream);
    cudaDeviceSynchronize();
    std::printf("%.0f\n", thrust::reduce(vector.begin(), vector.end())); // the reduction
}
