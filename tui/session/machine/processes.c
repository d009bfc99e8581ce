#include "tui/session/machine/processes.h"

#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "analysis/util/memory.h"
#include "analysis/util/text.h"
#include "analysis/util/util.h"
#include "tui/session/run/run_folder.h"

void live_runs_deinit(struct live_runs *runs)
{
    for (size_t i = 0; i < runs->count; i++) {
        feed_destroy(runs->list[i].feed);
        free(runs->list[i].path);
    }
    free(runs->list);
}

static struct feed *take_feed(struct live_runs *runs, const char *path)
{
    struct feed *feed = NULL;
    struct error err;

    for (size_t i = 0; i < runs->count && !feed; i++) {
        if (strcmp(runs->list[i].path, path) == 0) {
            feed = runs->list[i].feed;
            runs->list[i].feed = NULL;
        }
    }
    if (feed)
        feed_poll(feed, &err);
    else
        feed_open(path, NULL, &err, &feed);
    return feed;
}

void live_runs_update(struct live_runs *runs)
{
    struct run_folder_entry *entries = NULL;
    size_t count = 0;
    struct error err;

    run_folder_list(0, &err, &entries, &count);

    struct live_runs now = { .list = memory_array(count, sizeof *now.list) };
    for (size_t i = 0; i < count && entries[i].running; i++) {
        struct feed *feed = take_feed(runs, entries[i].path);

        if (feed)
            now.list[now.count++] = (struct live_run){ memory_strdup(entries[i].path), feed,
                                                       feed_profile(feed, FEED_WHOLE_RUN) };
    }
    run_folder_list_destroy(entries, count);
    live_runs_deinit(runs);
    *runs = now;
}

const char *processes_keep(struct profile *arena, const char *text)
{
    char *valid = text ? text_valid(text, strlen(text)) : NULL;
    const char *kept = profile_text(arena, valid);

    free(valid);
    return kept;
}

static void add_listed(const struct nvml_poll_gpu *nvml, int gpu, struct profile *arena,
                       struct machine_state *state)
{
    for (size_t i = 0; i < nvml->process_count; i++) {
        const struct nvml_poll_process *listed = &nvml->processes[i];

        state->processes[state->process_count++] = (struct machine_process){
            .pid = (int)listed->process.pid,
            .gpu = gpu,
            .user = processes_keep(arena, listed->user),
            .command = processes_keep(arena, listed->command),
            .memory_bytes = { listed->process.has_memory ? READING_EXACT : READING_UNKNOWN,
                              .value = (double)listed->process.memory_bytes },
        };
    }
}

static int gpu_of(const struct machine_state *state, const struct profile *profile, size_t process)
{
    for (size_t k = 0; k < profile->kernel_count; k++) {
        const struct profile_kernel *kernel = &profile->kernels[k];

        for (size_t i = 0; kernel->process == process && i < state->gpu_count; i++) {
            if (strcmp(state->gpus[i].device.uuid, profile->devices[kernel->device].uuid) == 0)
                return (int)i;
        }
    }
    return -1;
}

/* A shared folder holds other hosts' processes too. */
static bool is_here(const struct profile_process *process)
{
    char host[sizeof((struct record_process *)0)->host] = "";

    gethostname(host, sizeof host - 1);
    return !process->host || strcmp(process->host, host) == 0;
}

static void add_recorded(const struct live_run *run, size_t index, size_t listed_count,
                         const char *user, struct machine_state *state)
{
    const struct profile_process *process = &run->profile->processes[index];
    bool listed = false;

    if (process->state != PROFILE_RUNNING || process->quiet || !is_here(process))
        return;
    for (size_t i = 0; i < listed_count; i++) {
        if (state->processes[i].pid == process->pid) {
            state->processes[i].recording = run->path;
            listed = true;
        }
    }
    if (!listed)
        state->processes[state->process_count++] = (struct machine_process){
            .pid = process->pid,
            .gpu = gpu_of(state, run->profile, index),
            .user = user,
            .command = process->command,
            .recording = run->path,
        };
}

static int compare_processes(const void *left, const void *right)
{
    const struct machine_process *a = left;
    const struct machine_process *b = right;

    return THEN(THEN(!a->recording - !b->recording, ORDER(a->gpu, b->gpu)),
                THEN(ORDER(b->memory_bytes.value, a->memory_bytes.value), ORDER(a->pid, b->pid)));
}

void processes_list(const struct nvml_poll_gpu *const *polled, const struct live_runs *runs,
                    struct profile *arena, struct machine_state *state)
{
    const struct passwd *me = runs->count ? getpwuid(geteuid()) : NULL;
    const char *user = processes_keep(arena, me ? me->pw_name : "");
    size_t most = state->gpu_count * NVML_POLL_PROCESSES;

    for (size_t i = 0; i < runs->count; i++)
        most += runs->list[i].profile->process_count;
    state->processes = profile_array(arena, most, sizeof *state->processes);
    for (size_t i = 0; i < state->gpu_count; i++)
        add_listed(polled[i], (int)i, arena, state);

    size_t listed_count = state->process_count;
    for (const struct live_run *run = runs->list; run < runs->list + runs->count; run++) {
        for (size_t i = 0; i < run->profile->process_count; i++)
            add_recorded(run, i, listed_count, user, state);
    }
    qsort(state->processes, state->process_count, sizeof *state->processes, compare_processes);
}
