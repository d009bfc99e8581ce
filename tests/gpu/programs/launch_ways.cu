/* One kernel for each way to give a kernel its parameters. Each stores with a stride of 24 floats,
 * but for `changed` and `updated`, whose later launches have another. */
#include <cuda.h>

#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <initializer_list>

constexpr int BLOCKS = 1024, BLOCK = 256, STRIDE = 24;

struct Spacing {
    char unused;
    short stride;
};

#define KERNEL(name)                                                                               \
    extern "C" __global__ void name(char mark, float *out, Spacing spacing)                        \
    {                                                                                              \
        out[(blockIdx.x * BLOCK + threadIdx.x) * spacing.stride] = mark;                           \
    }

KERNEL(plain)
KERNEL(configured)
KERNEL(cooperative)
KERNEL(packed)
KERNEL(by_function)
KERNEL(by_kernel)
KERNEL(captured)
KERNEL(changed)
KERNEL(updated)

#define CHECK(call) check(static_cast<int>(call), #call)

static void check(int status, const char *call)
{
    if (status) {
        fprintf(stderr, "%s gave %d\n", call, status);
        exit(1);
    }
}

template <typename Kernel> static CUfunction function_of(Kernel *kernel)
{
    CUfunction function;

    CHECK(cudaGetFuncBySymbol(&function, reinterpret_cast<void *>(kernel)));
    return function;
}

/* With an argument, it also changes a graph's node. */
int main(int argc, char **)
{
    struct {
        char mark = 1;
        float *out;
        Spacing spacing{ 0, STRIDE };
    } given;
    void *list[] = { &given.mark, &given.out, &given.spacing };
    size_t size = offsetof(decltype(given), spacing) + sizeof given.spacing;
    void *extra[] = { CU_LAUNCH_PARAM_BUFFER_POINTER, &given, CU_LAUNCH_PARAM_BUFFER_SIZE, &size,
                      CU_LAUNCH_PARAM_END };
    cudaLaunchConfig_t config = { BLOCKS, BLOCK };
    cudaKernel_t kernel;

    CHECK(cudaMalloc(&given.out, sizeof(float) * BLOCKS * BLOCK * STRIDE));
    CHECK(cudaGetKernel(&kernel, by_kernel));
    plain<<<BLOCKS, BLOCK>>>(1, given.out, given.spacing);
    CHECK(cudaLaunchKernelEx(&config, configured, 1, given.out, given.spacing));
    CHECK(cudaLaunchCooperativeKernel(cooperative, 8, BLOCK, list));
    CHECK(cuLaunchKernel(function_of(packed), BLOCKS, 1, 1, BLOCK, 1, 1, 0, 0, nullptr, extra));
    CHECK(cuLaunchKernel(function_of(by_function), BLOCKS, 1, 1, BLOCK, 1, 1, 0, 0, list, nullptr));
    CHECK(cuLaunchKernel(reinterpret_cast<CUfunction>(kernel), BLOCKS, 1, 1, BLOCK, 1, 1, 0, 0,
                         list, nullptr));
    for (short stride : { STRIDE, 1 })
        changed<<<BLOCKS, BLOCK>>>(1, given.out, { 0, stride });

    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    CHECK(cudaStreamCreate(&stream));
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    (argc > 1 ? updated : captured)<<<BLOCKS, BLOCK, 0, stream>>>(1, given.out, given.spacing);
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiate(&executable, graph));
    if (argc > 1) {
        cudaKernelNodeParams change = { reinterpret_cast<void *>(updated), BLOCKS, BLOCK, 0, list };
        cudaGraphNode_t node;
        size_t nodes = 1;

        given.spacing.stride = 1;
        CHECK(cudaGraphGetNodes(graph, &node, &nodes));
        CHECK(cudaGraphExecKernelNodeSetParams(executable, node, &change));
    }
    CHECK(cudaGraphLaunch(executable, stream));
    CHECK(cudaDeviceSynchronize());
}
