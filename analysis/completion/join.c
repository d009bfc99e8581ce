#include "analysis/completion/join.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/completion/amend.h"
#include "analysis/util/memory.h"

static bool have_one_rank(const struct record_process *a, const struct record_process *b)
{
    return a->has_rank == b->has_rank && a->rank == b->rank;
}

static size_t place_of(const struct recording *recording, const struct process_state *state)
{
    size_t earlier = 0;

    for (size_t i = 0; i < recording->count; i++) {
        const struct process_state *other = &recording->files[i]->state;

        earlier += other->started && have_one_rank(&other->process, &state->process) &&
                   other->process.start_ns < state->process.start_ns;
    }
    return earlier;
}

bool join_are_paired(const struct join *join, const struct process_state *first,
                     const struct process_state *later)
{
    return have_one_rank(&first->process, &later->process) &&
           place_of(join->first.recording, first) == place_of(join->later.recording, later);
}

void join_check(struct join *join, bool is_written)
{
    if (!is_written)
        join->error = errno;
}

static void mark(struct join *join, const struct profile_kernel *kernel, uint32_t flags,
                 const char *why)
{
    struct record_joined joined = { (uint32_t)kernel->id, flags };

    join_check(join, AMEND(planning_file(&join->first, kernel), RECORD_JOINED, &joined, why));
}

static const struct process_row *row_of(const struct join *join,
                                        const struct profile_kernel *kernel)
{
    return &planning_file(&join->first, kernel)->state.rows[(uint32_t)kernel->id];
}

void join_succeed(struct join *join, const struct profile_kernel *kernel, uint32_t flags)
{
    const struct tail *file = planning_file(&join->first, kernel);
    struct record_device device =
        file->state.devices[planning_ordinal(&join->first, kernel)]->record;

    join->joined_rows++;
    if (join->planning->instrument != SETTINGS_PC)
        mark(join, kernel, flags ? flags : row_of(join, kernel)->joined.flags, "");
    if (device.access == RECORD_ACCESS_OTHER_WARPTOP || device.access == RECORD_ACCESS_UNTRIED) {
        device.access = RECORD_ACCESS_OK;
        join_check(join, AMEND(file, RECORD_DEVICE, &device, ""));
    }
}

void join_explain(struct join *join, const struct profile_kernel *kernel, const char *why)
{
    if (join->planning->instrument != SETTINGS_PC)
        mark(join, kernel, row_of(join, kernel)->joined.flags, why);
}

void join_differ(struct join *join, const struct profile_kernel *kernel, const char *how)
{
    if (!join->differing_rows++) {
        join->difference.length = 0;
        strbuf_printf(&join->difference, "%s %s",
                      join->first.profile->functions[kernel->function].label, how);
    }
    join_explain(join, kernel,
                 phrase_printf("run %u differed from the first: it %s", join->number, how).text);
}

void join_differ_in_time(struct join *join, const struct profile_kernel *kernel, double later_ns)
{
    join_differ(
        join, kernel,
        phrase_printf("took %s, not %s", text_figure(later_ns, METRIC_UNIT_NS).text,
                      text_figure(kernel->metrics[METRIC_MEAN_NS].value, METRIC_UNIT_NS).text)
            .text);
}

bool join_blame_device(struct join *join, const struct profile_kernel *kernel)
{
    const struct process_state *first = &planning_file(&join->first, kernel)->state;

    for (size_t i = 0; i < join->later.recording->count; i++) {
        const struct process_state *later = &join->later.recording->files[i]->state;
        const struct process_device *device =
            later->devices[planning_ordinal(&join->first, kernel)];
        const char *problem = device && device->problem ? device->problem : later->problem;

        if (later->started && problem && join_are_paired(join, first, later)) {
            join_explain(join, kernel, problem);
            return true;
        }
    }
    return false;
}

bool join_conclude(const struct recording *first, unsigned later_runs, const char *problem)
{
    struct record_later_runs runs = { .count = later_runs };

    for (size_t i = 0; i < first->count; i++) {
        if (first->files[i]->state.started && !first->files[i]->state.damage)
            return AMEND(first->files[i], RECORD_LATER_RUNS, &runs, problem);
    }
    return true;
}
