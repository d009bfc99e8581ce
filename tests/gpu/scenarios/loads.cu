/* The benchmark's launch-bound loads. Each prints its rate, after a warm-up of half its time or at
 * most 3 s, and the GPU memory then in use. */
#include <algorithm>

#include "scenario.h"

constexpr int kernels_in_round = 200;

static long rounds_made;

__global__ void empty()
{
}

template <typename Round> static double rate_for(double seconds, cudaStream_t stream, Round round)
{
    constexpr int batch = 10;
    Timer timer;
    long rounds = 0;

    for (; timer.seconds() < seconds; rounds += batch) {
        for (int i = 0; i < batch; i++)
            round();
        CHECK(cudaStreamSynchronize(stream));
    }
    rounds_made += rounds;
    return rounds / timer.seconds();
}

template <typename Round> static void measure(cudaStream_t stream, Round round)
{
    double seconds = seconds_or(4), warm_up_s = std::min(seconds / 2, 3.0);
    size_t free_bytes, total_bytes;

    rate_for(warm_up_s, stream, round);
    double rate = rate_for(seconds - warm_up_s, stream, round);
    CHECK(cudaMemGetInfo(&free_bytes, &total_bytes));
    std::printf("%zu GPU bytes\n%.2f rounds/s\n", total_bytes - free_bytes, rate);
}

static void launch_empties(cudaStream_t stream)
{
    for (int i = 0; i < kernels_in_round; i++)
        empty<<<1, 1, 0, stream>>>();
}

static void report_empties()
{
    std::printf("launched empty %ld\n", rounds_made * kernels_in_round);
}

static Scenario empty_stream("empty-stream", [] {
    cudaStream_t stream = new_stream();

    measure(stream, [&] { launch_empties(stream); });
    report_empties();
});

static Scenario empty_graph("empty-graph", [] {
    cudaStream_t stream = new_stream();
    cudaGraphExec_t graph =
        capture(stream, cudaStreamCaptureModeGlobal, [&] { launch_empties(stream); });

    measure(stream, [&] { CHECK(cudaGraphLaunch(graph, stream)); });
    report_empties();
});

/* As a language model's decoding is: one graph of many kernels of 5 to 20 us. */
static Scenario decode("decode", [] {
    cudaStream_t stream = new_stream();
    Cells cells;
    cudaGraphExec_t graph = capture(stream, cudaStreamCaptureModeGlobal, [&] {
        for (int i = 0; i < kernels_in_round; i++) {
            int size = i % 4 + 1;

            (i % 3 ? work : other_work)<<<cells.grid / 4 * size, Cells::block, 0, stream>>>(
                cells.data, 520);
        }
    });

    measure(stream, [&] { CHECK(cudaGraphLaunch(graph, stream)); });
});
