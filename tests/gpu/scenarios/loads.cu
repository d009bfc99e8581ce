/* Launch-bound loads. Each prints its rate, after a warm-up of half its time or at most 3 s. */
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

    rate_for(warm_up_s, stream, round);
    std::printf("%.2f rounds/s\n", rate_for(seconds - warm_up_s, stream, round));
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
