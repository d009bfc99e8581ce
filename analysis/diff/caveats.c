#include "analysis/diff/caveats.h"

#include <string.h>

#include "analysis/model/job.h"
#include "analysis/model/profile_code.h"
#include "analysis/util/memory.h"

/* Each function that is looked at costs a read of its cubin. */
#define MOST_CHECKED_ROWS 64

/* With no id if the paired rows ran on the same GPUs. */
static struct caveat compare_gpus(const struct profile *before, const struct profile *after,
                                  const struct profile_kernel **partners)
{
    const struct profile_device *other_card = NULL;

    for (size_t i = 0; i < after->kernel_count; i++) {
        if (!partners[i])
            continue;

        const struct profile_device *old = &before->devices[partners[i]->device];
        const struct profile_device *new = &after->devices[after->kernels[i].device];
        if (strcmp(old->name, new->name) != 0 || old->limits.sm_count != new->limits.sm_count)
            return (struct caveat){
                "gpu", memory_printf("another GPU: %s (%u SMs) before, %s (%u SMs) now", old->name,
                                     old->limits.sm_count, new->name, new->limits.sm_count)
            };
        if (strcmp(old->uuid, new->uuid) != 0)
            other_card = new;
    }
    if (!other_card)
        return (struct caveat){ 0 };
    return (struct caveat){
        "card", memory_printf("another card of the same model (%s), whose clocks may differ",
                              other_card->name)
    };
}

/* Its name is left out, because two builds often have two names. */
static const char *arguments_of(const struct profile *profile)
{
    const char *command = profile->processes[0].command;

    return command + strcspn(command, " ");
}

static bool has_debug_code(const struct profile *profile)
{
    for (size_t i = 0; i < profile->kernel_count && i < MOST_CHECKED_ROWS; i++) {
        if (profile_code_is_debug(profile, &profile->functions[profile->kernels[i].function]))
            return true;
    }
    return false;
}

static bool has_captures(const struct profile *profile)
{
    for (size_t i = 0; i < profile->kernel_count; i++) {
        if (profile->kernels[i].capture.launches)
            return true;
    }
    return false;
}

size_t caveats_find(const struct profile *old, const struct profile *new,
                    const struct profile_kernel **partners, struct caveat **ret)
{
    const struct {
        const char *id;
        bool in_old, in_new;
        const char *text;
    } conditions[] = {
        { "debug", has_debug_code(old), has_debug_code(new),
          "a debug build (-G), which says nothing about speed" },
        { "exact", has_captures(old), has_captures(new),
          "an exact capture, which ran launches alone; their times are left out" },
        { "failed_launches", old->failure_count, new->failure_count,
          "the driver refused launches; `warptop report` says why" },
        { "cut_short", job_has_process(old, PROFILE_CUT_SHORT),
          job_has_process(new, PROFILE_CUT_SHORT),
          "a process ended without warning, so launches may be missing" },
        { "failed", old->exit_status || old->exit_signal, new->exit_status || new->exit_signal,
          "the program exited with an error, or was ended by a signal" },
        { "lost_records", old->lost_records, new->lost_records,
          "records were lost, so launches are missing" },
        { "left_out", old->left_out_count, new->left_out_count,
          "part of the recording could not be read; `warptop report` names it" },
        { "warmup", job_leaves_out_warmup(old), job_leaves_out_warmup(new),
          "warm-up is left out, so totals are of a part of the work" },
        { "untraced", job_is_partly_traced(old), job_is_partly_traced(new),
          "the trace ran for part of the time, so times are extrapolated; --overhead 100 traces "
          "all" },
    };
    struct caveat *list = *ret = memory_array(COUNT(conditions) + 2, sizeof *list);

    *list = compare_gpus(old, new, partners);
    list += list->id != NULL;
    for (size_t i = 0; i < COUNT(conditions); i++) {
        const char *runs = !conditions[i].in_new   ? "old run"
                           : !conditions[i].in_old ? "new run"
                                                   : "both runs";

        if (conditions[i].in_old || conditions[i].in_new)
            *list++ = (struct caveat){ conditions[i].id,
                                       memory_printf("%s: %s", runs, conditions[i].text) };
    }
    if (old->process_count && new->process_count &&
        strcmp(arguments_of(old), arguments_of(new)) != 0)
        *list++ = (struct caveat){ "arguments", memory_strdup("the program's arguments differ") };
    return (size_t)(list - *ret);
}
