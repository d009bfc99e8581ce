#include "collectors/hooks/planned.h"

#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "collectors/record/descriptor.h"

bool planned_load(struct planned *planned, int folder)
{
    int fd = openat(folder, PLAN_FILE, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    struct stat info;

    if (fd < 0)
        return false;

    size_t size = fstat(fd, &info) == 0 ? (size_t)info.st_size : 0;
    struct run_plan *plan = size >= sizeof *plan ? malloc(size) : NULL;
    bool is_read = plan && read(fd, plan, size) == (ssize_t)size && plan->count < size &&
                   plan_bytes(plan->count) == size;

    close(fd);
    planned->launches = is_read ? calloc(plan->count + 1, sizeof *planned->launches) : NULL;
    if (!planned->launches) {
        free(plan);
        return false;
    }
    planned->plan = plan;
    planned->folder = folder;
    return true;
}

struct planned_launch planned_count(struct planned *planned, const char *name, uint32_t device,
                                    const struct record_shape *shape)
{
    const struct run_plan *plan = planned->plan;
    const struct plan_target *target = NULL;
    uint64_t name_hash = plan_hash_name(name ? name : "", device);

    for (enum plan_fold fold = 0; !target && fold < PLAN_FOLD_COUNT; fold++)
        target = plan_find(plan, plan_key(name_hash, shape, fold));

    struct planned_launch launch = {
        .target = target,
        .number = planned->launches[target ? (uint64_t)(target - plan->targets) : plan->count]++,
        .until_wanted = UINT64_MAX,
    };
    for (uint32_t i = 0; target && i < target->wanted_count && i < PLAN_MOST_WANTED; i++)
        if (target->wanted[i] >= launch.number)
            launch.until_wanted = MIN(launch.until_wanted, target->wanted[i] - launch.number);
    launch.is_wanted = launch.until_wanted == 0;
    launch.is_warm_up = launch.until_wanted == 1 && planned->wants_warm_up;
    return launch;
}

/* One write, so that the results of several processes do not mix. */
void planned_report(const struct planned *planned, struct plan_result result)
{
    int fd = descriptor_above_streams(openat(planned->folder, PLAN_RESULTS_FILE,
                                             O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC,
                                             0600));

    if (fd < 0)
        return;
    result.pid = (uint32_t)getpid();
    (void)!write(fd, &result, sizeof result);
    close(fd);
}

void planned_report_counts(const struct planned *planned)
{
    const struct run_plan *plan = planned->plan;

    for (uint64_t i = 0; i <= plan->count; i++) {
        if (planned->launches[i])
            planned_report(planned,
                           (struct plan_result){ .key = i < plan->count ? plan->targets[i].key : 0,
                                                 .outcome = PLAN_COUNTED,
                                                 .launch = planned->launches[i] });
    }
}
