#include "collectors/probe/nvml_poll.h"

#include <fcntl.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "collectors/probe/child.h"
#include "collectors/record/clock.h"
#include "collectors/record/redact.h"

#define PERIOD_MS       500
#define FIRST_PERIOD_MS 300

struct watch {
    enum nvml_poll_gpm state;
    struct gpm *gpm;
};

static FILE *open_in_proc(unsigned pid, const char *name)
{
    char path[64];

    snprintf(path, sizeof path, "/proc/%u/%s", pid, name);
    return fopen(path, "re");
}

/* In a container, NVML may give the host's pid, which here can be some other process's. */
static bool may_use_gpu(unsigned pid)
{
    FILE *maps = open_in_proc(pid, "maps");
    char line[512];
    bool found = !maps;

    while (!found && fgets(line, sizeof line, maps))
        found = strstr(line, "nvidia") || strstr(line, "libcuda");
    if (maps)
        fclose(maps);
    return found;
}

/* Masked before it is cut to size, so that the cut hides no sign of a secret. */
static void read_command(FILE *file, struct nvml_poll_process *process)
{
    char line[4096];
    size_t bytes = redact_arguments(line, fread(line, 1, sizeof line - 1, file));

    for (size_t i = 0; i + 1 < bytes; i++)
        line[i] = (char)(line[i] ? line[i] : ' ');
    memcpy(process->command, line, MIN(bytes, sizeof process->command - 1));
}

static void identify(struct nvml_poll_process *process)
{
    FILE *file = open_in_proc(process->process.pid, "cmdline");
    struct stat owner;

    if (!file)
        return;
    if (may_use_gpu(process->process.pid) && fstat(fileno(file), &owner) == 0) {
        const struct passwd *user = getpwuid(owner.st_uid);

        read_command(file, process);
        if (user)
            snprintf(process->user, sizeof process->user, "%s", user->pw_name);
        else
            snprintf(process->user, sizeof process->user, "%u", (unsigned)owner.st_uid);
    }
    fclose(file);
}

static int compare_memory(const void *left, const void *right)
{
    const struct nvml_process *a = left;
    const struct nvml_process *b = right;

    if (a->memory_bytes != b->memory_bytes)
        return a->memory_bytes > b->memory_bytes ? -1 : 1;
    return (a->pid > b->pid) - (a->pid < b->pid);
}

static void list_processes(const struct nvml *nvml, struct nvml_poll_gpu *message)
{
    struct nvml_process all[NVML_MOST_PROCESSES];
    size_t count = nvml_processes(nvml, message->gpu.uuid, all);

    qsort(all, count, sizeof *all, compare_memory);
    message->process_count = MIN(count, NVML_POLL_PROCESSES);
    for (size_t i = 0; i < message->process_count; i++) {
        message->processes[i].process = all[i];
        identify(&message->processes[i]);
    }
}

/* A GPU may claim to have GPM and give no figures, so its first span decides. */
static void read_gpm(const struct nvml *nvml, struct watch *watch, struct nvml_poll_gpu *message)
{
    if (watch->state == NVML_POLL_GPM_UNTRIED && !watch->gpm) {
        if (!(watch->gpm = gpm_create(nvml, nvml_device(nvml, message->gpu.uuid))))
            watch->state = NVML_POLL_GPM_ABSENT;
    } else if (watch->state != NVML_POLL_GPM_ABSENT && gpm_read(watch->gpm, &message->span) &&
               watch->state == NVML_POLL_GPM_UNTRIED) {
        watch->state = message->span.values.known >> GPM_WARPS & 1 ? NVML_POLL_GPM_WORKS
                                                                   : NVML_POLL_GPM_ABSENT;
    }
    message->gpm = watch->state;
}

static bool send_all(const struct nvml *nvml, struct watch *watches, int socket)
{
    unsigned count = MIN(nvml_count(nvml), RECORD_MAX_DEVICES);
    bool any = false;

    for (unsigned index = 0; index < count; index++) {
        struct nvml_poll_gpu message = { .index = index, .gpu_count = count };

        if (!nvml_describe(nvml, index, &message.gpu))
            continue;
        message.telemetry = nvml_sample(nvml, message.gpu.uuid);
        read_gpm(nvml, &watches[index], &message);
        list_processes(nvml, &message);
        message.at_ns = clock_steady_ns();
        child_send(socket, &message, sizeof message);
        any = true;
    }
    return any;
}

void nvml_poll_run(int socket)
{
    struct nvml nvml;
    struct watch watches[RECORD_MAX_DEVICES] = { 0 };
    int period_ms = FIRST_PERIOD_MS;

    if (!nvml_start(&nvml))
        return;
    while (send_all(&nvml, watches, socket) && child_sleep(socket, period_ms))
        period_ms = PERIOD_MS;
    for (size_t i = 0; i < RECORD_MAX_DEVICES; i++)
        gpm_destroy(watches[i].gpm);
    nvml.shutdown();
}
