/* Several threads, streams and contexts at once. */
#include <atomic>
#include <cuda.h>
#include <thread>
#include <vector>

#include "scenario.h"

static Scenario threads("threads", [] {
    constexpr int thread_count = 8, batches = 100, batch = 10;
    std::vector<Cells> cells(thread_count);
    std::vector<std::thread> running;

    for (Cells &own : cells)
        running.emplace_back([&own] {
            cudaStream_t stream = new_stream();
            for (int i = 0; i < batches; i++) {
                launch_work(own, batch, stream);
                CHECK(cudaStreamSynchronize(stream));
            }
        });
    for (std::thread &thread : running)
        thread.join();
    cells.back().report("work", thread_count * batches * batch);
});

/* The calls that do not pass warptop's gate, made without pause while its samplers change. */
static void read_values(CUcontext primary, const std::atomic<bool> &done)
{
    CUcontext context;
    CUdevice device;
    unsigned flags;
    int value;
    const char *text;

    CHECK(cuCtxSetCurrent(primary));
    while (!done) {
        CHECK(cuCtxGetCurrent(&context));
        CHECK(cuCtxGetDevice(&device));
        CHECK(cudaGetDevice(&value));
        CHECK(cuDevicePrimaryCtxGetState(device, &flags, &value));
        CHECK(cuDriverGetVersion(&value));
        CHECK(cuGetErrorString(CUDA_ERROR_NOT_READY, &text));
    }
}

template <int number> __global__ void numbered(unsigned *cells)
{
    count_slowly(cells, usual_rounds + number);
}

static Scenario readers("readers", [] {
    constexpr int thread_count = 4, launches = 20;
    Cells cells;
    CUcontext primary;
    std::atomic<bool> done{ false };
    std::vector<std::thread> running;

    CHECK(cuCtxGetCurrent(&primary));
    for (int i = 0; i < thread_count; i++)
        running.emplace_back(read_values, primary, std::cref(done));
    launch_work(cells, launches);
    /* Each new kernel brings a change of sampler. */
    for (auto kernel :
         { numbered<0>, numbered<1>, numbered<2>, numbered<3>, numbered<4>, numbered<5> })
        for (int i = 0; i < launches; i++)
            kernel<<<cells.grid, Cells::block>>>(cells.data);
    cells.report("work", launches);
    done = true;
    for (std::thread &thread : running)
        thread.join();
});

static Scenario streams("streams", [] {
    constexpr int stream_count = 64, rounds = 50;
    std::vector<Cells> cells(stream_count);
    std::vector<cudaStream_t> all;

    for (int i = 0; i < stream_count; i++)
        all.push_back(new_stream());
    for (int round = 0; round < rounds; round++)
        for (int i = 0; i < stream_count; i++)
            work<<<2, Cells::block, 0, all[i]>>>(cells[i].data, usual_rounds);
    CHECK(cudaDeviceSynchronize());
    cells.back().report("work", stream_count * rounds);
});

/* Two kernels that each fill a quarter of the GPU, and always run together. */
static Scenario overlap("overlap", [] {
    constexpr int rounds = 200;
    Cells first, second;
    cudaStream_t one = new_stream(), two = new_stream();

    for (int i = 0; i < rounds; i++) {
        work<<<first.grid / 4, Cells::block, 0, one>>>(first.data, 8 * usual_rounds);
        other_work<<<first.grid / 4, Cells::block, 0, two>>>(second.data, 8 * usual_rounds);
        CHECK(cudaDeviceSynchronize());
    }
    first.report("work", rounds);
    second.report("other_work", rounds);
});

static CUcontext new_context()
{
    CUcontext context;

#if CUDA_VERSION >= 13000
    CHECK(cuCtxCreate(&context, nullptr, 0, 0));
#else
    CHECK(cuCtxCreate(&context, 0, 0));
#endif
    return context;
}

static Scenario contexts("contexts", [] {
    CHECK(cuInit(0));
    CUcontext one = new_context();
    Cells first;
    CUcontext two = new_context();
    Cells second;

    for (int i = 0; i < 30; i++) {
        CHECK(cuCtxSetCurrent(one));
        launch_work(first, 1);
        CHECK(cudaDeviceSynchronize());
        CHECK(cuCtxSetCurrent(two));
        other_work<<<second.grid, Cells::block>>>(second.data, usual_rounds);
        CHECK(cudaDeviceSynchronize());
    }
    second.report("other_work", 30);
    CHECK(cuCtxDestroy(two));
    CHECK(cuCtxSetCurrent(one));
    launch_work(first, 30);
    first.report("work", 60);
    CHECK(cuCtxDestroy(one));
});
