/* simulation.h: a program and a GPU on a clock of their own. The collector's own policy decides for
 * them; this file only keeps time, and counts what each instrument would have seen. */
#pragma once

#include <stddef.h>

#include "collectors/policy/schedule.h"
#include "tests/collectors/chance.h"

#define SIMULATION_MAX_KERNELS 128

struct simulation {
    /* The test's to set. */
    bool never_idle; /* as beside a kernel that waits for the host */
    int unmet;       /* an instrument whose slices give nothing, or INSTRUMENT_NONE */
    int selected;    /* a kernel, or -1 */

    /* The test's to read, and to zero. */
    uint64_t held_ns, cpu_ns;
    uint64_t open_ns;           /* with a PM session open */
    uint64_t longest_unseen_ns; /* between two samples of one kernel by one instrument */
    unsigned switches, quiesce_attempts;

    struct schedule schedule;
    struct budget budget;
    struct chance chance;
    uint64_t now_ns, ticked_ns, calls;
    uint64_t burst, burst_from_ns, burst_until_ns; /* the latest; until is 0 once it is read */
    uint64_t planned_ns;                           /* of the next burst, or 0 */
    size_t kernel_count;
    struct simulated_kernel {
        uint64_t duration_ns;
        struct coverage coverage;
        struct periodicity periodicity;
        struct key_history history;
        double recent_ns;
        uint32_t launches, sync_at;
        uint32_t in_burst; /* launches that are counted once it is read */
    } kernels[SIMULATION_MAX_KERNELS];
};

#define KERNELS_EACH(name, sim)                                                                    \
    for (struct simulated_kernel * (name) = (sim)->kernels;                                        \
         (name) < (sim)->kernels + (sim)->kernel_count; (name)++)

void simulation_init(struct simulation *sim, int sets, const uint64_t *durations_ns, size_t count);
void simulation_launch(struct simulation *sim, size_t kernel);

/* The host works, and the GPU is idle. */
void simulation_pause(struct simulation *sim, uint64_t length_ns);

/* Launches the kernels round and round. */
void simulation_run(struct simulation *sim, uint64_t length_ns);

/* Reads the last burst, as the end of a program does. */
void simulation_finish(struct simulation *sim);
