#include "collectors/hooks/gpm_watch.h"

#include "collectors/hooks/nvml_guard.h"
#include "collectors/record/clock.h"
#include "collectors/record/thread.h"

/* Long enough that NVML is not started afresh for each of a run of long kernels. */
#define LINGER_NS          (2 * CLOCK_S)
#define ROOM_FOR_PROCESSES 8

/* By number, because a container's pids need not be NVML's. An empty list lacks this process, and
 * so may lack others. */
static bool is_alone(const struct nvml *nvml, void *device)
{
    struct nvml_process_info infos[ROOM_FOR_PROCESSES];
    unsigned computing = ROOM_FOR_PROCESSES, drawing = ROOM_FOR_PROCESSES;

    if (!nvml->processes || nvml->processes(device, &computing, infos) != 0 || computing != 1)
        return false;

    unsigned own_pid = infos[0].pid;
    if (!nvml->graphics_processes)
        return true;

    int result = nvml->graphics_processes(device, &drawing, infos);
    return result == NVML_ERROR_NOT_SUPPORTED ||
           (result == 0 && (drawing == 0 || (drawing == 1 && infos[0].pid == own_pid)));
}

/* Inside the guard. False if it was left for good, as the program exits. */
static bool read_while_wanted(struct gpm_watch *watch, const struct nvml *nvml, void *device,
                              struct gpm *gpm)
{
    bool was_alone = is_alone(nvml, device);

    while (clock_steady_ns() < watch->wanted_until_ns) {
        struct gpm_span span;

        nvml_guard_leave();
        clock_sleep_ns(GPM_LEAST_SPAN_MS * CLOCK_MS);
        if (!nvml_guard_enter())
            return false;
        if (!gpm_read(gpm, &span))
            continue;

        bool alone = is_alone(nvml, device);
        unsigned sm_mhz;
        if (!nvml->clock || nvml->clock(device, NVML_CLOCK_SM, &sm_mhz) != 0)
            sm_mhz = 0;
        if (watch->written - watch->taken < GPM_WATCH_SPANS) {
            watch->ring[watch->written % GPM_WATCH_SPANS] =
                (struct gpm_watch_span){ span, sm_mhz, was_alone && alone };
            watch->written++;
        }
        was_alone = alone;
    }
    return true;
}

/* NVML counts its users, so shutting it down leaves the program's own use alone. */
static void *run(void *argument)
{
    struct gpm_watch *watch = argument;
    struct nvml nvml;
    void *device;

    if (!nvml_guard_enter())
        return NULL;

    bool has_started = nvml_guard_load(&nvml) && nvml.by_index && nvml.init() == 0;
    struct gpm *gpm = has_started && nvml.by_index(watch->smi_index, &device) == 0
                          ? gpm_create(&nvml, device)
                          : NULL;
    watch->is_absent = !gpm;
    if (gpm && !read_while_wanted(watch, &nvml, device, gpm))
        return NULL;
    gpm_destroy(gpm);
    if (has_started)
        nvml.shutdown();
    nvml_guard_leave();
    watch->is_running = false;
    return NULL;
}

void gpm_watch_ask(struct gpm_watch *watch, unsigned smi_index)
{
    watch->wanted_until_ns = clock_steady_ns() + LINGER_NS;
    if (watch->is_running || watch->is_absent)
        return;
    watch->smi_index = smi_index;
    watch->is_running = true;
    if (!thread_start(run, watch, NULL))
        watch->is_running = false;
}

bool gpm_watch_take(struct gpm_watch *watch, struct gpm_watch_span *ret)
{
    if (watch->taken == watch->written)
        return false;
    *ret = watch->ring[watch->taken % GPM_WATCH_SPANS];
    watch->taken++;
    return true;
}
