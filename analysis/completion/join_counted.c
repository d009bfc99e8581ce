#include "analysis/completion/join_counted.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/completion/amend.h"
#include "analysis/model/job.h"
#include "analysis/model/phrases.h"
#include "analysis/util/memory.h"

struct results {
    struct plan_result *each; /* by key */
    size_t count;
};

static int compare_results(const void *left, const void *right)
{
    return ORDER(((const struct plan_result *)left)->key, ((const struct plan_result *)right)->key);
}

static struct results read_results(const struct recording *later)
{
    char *path = memory_printf("%s/" PLAN_RESULTS_FILE, later->path);
    FILE *file = fopen(path, "re");
    struct results results = { 0 };
    struct plan_result result;

    while (file && fread(&result, sizeof result, 1, file) == 1) {
        result.why[sizeof result.why - 1] = '\0';
        APPEND(results.each, results.count, result);
    }
    if (results.count)
        qsort(results.each, results.count, sizeof result, compare_results);
    if (file)
        fclose(file);
    free(path);
    return results;
}

static struct results results_of(struct results all, uint64_t key)
{
    const struct plan_result wanted = { .key = key };
    struct plan_result *found =
        all.count ? bsearch(&wanted, all.each, all.count, sizeof wanted, compare_results) : NULL;
    struct results some = { .each = found };

    while (found && some.each > all.each && some.each[-1].key == key)
        some.each--;
    while (found && some.each + some.count < all.each + all.count &&
           some.each[some.count].key == key)
        some.count++;
    return some;
}

/* What one process of the later run has for a row. */
struct offer {
    const struct plan_result *measured[PLAN_MOST_WANTED]; /* by pick */
    size_t measured_count;
    const struct plan_result *other_code, *other_time, *refused;
    uint64_t launches;
};

static struct offer offer_of(const struct join *join, const struct planned_row *row,
                             struct results results, uint32_t pid)
{
    const struct profile_kernel *kernel = profile_find_kernel(join->first.profile, row->id);
    uint64_t crc = join->first.profile->functions[kernel->function].cubin_crc;
    struct offer offer = { 0 };

    for (size_t i = 0; i < results.count; i++) {
        const struct plan_result *result = &results.each[i];

        if (result->pid == pid && result->outcome == PLAN_COUNTED)
            offer.launches = result->launch;
        for (size_t pick = 0; result->pid == pid && pick < row->picks.count; pick++) {
            if (result->outcome == PLAN_COUNTED || result->launch != row->picks.each[pick].launch)
                continue;
            if (result->outcome != PLAN_MEASURED) {
                offer.refused = result;
            } else if (crc && result->cubin_crc && crc != result->cubin_crc) {
                offer.other_code = result;
            } else if (!picks_agree(kernel, result->values[RECORD_EXACT_DURATION_NS])) {
                offer.other_time = result;
            } else if (!offer.measured[pick]) {
                offer.measured[pick] = result;
                offer.measured_count++;
            }
        }
    }
    return offer;
}

/* One pass met the caches as the program leaves them, which a replay does not. But it has only
 * sampling's forms of L2's use and the pipes. */
static void keep_one_pass(const struct process_row *row, struct record_exact *replayed)
{
    if (!row->exact || !(row->joined.flags & RECORD_JOINED_ONE_PASS))
        return;
    for (int id = 0; id < RECORD_EXACT_VALUE_COUNT; id++) {
        bool is_unit = id == RECORD_EXACT_L2_PCT || id >= RECORD_EXACT_TENSOR_PCT;

        if (row->exact->known >> id & 1 && !is_unit) {
            replayed->values[id] = row->exact->values[id];
            replayed->known |= UINT64_C(1) << id;
        }
    }
}

static bool take(struct join *join, const struct planned_row *row, const struct offer *offer,
                 bool is_paired)
{
    const struct profile_kernel *kernel = profile_find_kernel(join->first.profile, row->id);
    const struct tail *file = planning_file(&join->first, kernel);
    struct record_exact exact = { .row = (uint32_t)row->id, .state = RECORD_EXACT_DONE };
    bool is_estimate =
        row->picks.is_estimate || !is_paired || offer->measured_count < row->picks.count;

    if (offer->other_code || offer->other_time ||
        !picks_combine(&row->picks, offer->measured, &exact))
        return false;
    if (join->planning->instrument == SETTINGS_REPLAY)
        keep_one_pass(&file->state.rows[exact.row], &exact);
    join_check(join, AMEND(file, RECORD_EXACT, &exact, ""));
    join_succeed(join, kernel,
                 RECORD_JOINED_EXACT | (is_estimate ? RECORD_JOINED_ESTIMATE : 0) |
                     (join->planning->instrument == SETTINGS_RANGE ? RECORD_JOINED_ONE_PASS : 0));
    return true;
}

static struct phrase other_count(uint64_t later, uint64_t first)
{
    return phrase_printf("had %s, not %s", phrase_counted(later, "launch", "launches").text,
                         text_count(first).text);
}

static void explain(struct join *join, const struct profile_kernel *kernel,
                    const struct offer *offer)
{
    if (offer->other_code)
        join_differ(join, kernel, "had other code");
    else if (offer->other_time)
        join_differ_in_time(join, kernel, offer->other_time->values[RECORD_EXACT_DURATION_NS]);
    else if (offer->refused && offer->refused->outcome == PLAN_NEVER_IDLE)
        join_explain(join, kernel, "counting takes an idle GPU, and it was busy at this launch");
    else if (join_blame_device(join, kernel))
        return;
    else if (offer->refused)
        join_explain(join, kernel, phrase_printf("counting failed (%s)", offer->refused->why).text);
    else if (offer->launches == kernel->launches - kernel->graph_launches)
        join_explain(join, kernel, "the program ended before this kernel did");
    else
        join_differ(join, kernel,
                    other_count(offer->launches, kernel->launches - kernel->graph_launches).text);
}

/* A program that loops by the clock makes another number each time, of launches that are alike. */
static void compare_counts(struct join *join, const struct profile_kernel *kernel,
                           const struct offer *offer)
{
    const struct profile *first = join->first.profile;
    uint64_t launches = kernel->launches - kernel->graph_launches;
    bool is_comparable = offer->launches && !job_leaves_out_warmup(first) &&
                         !first->failure_count && !first->lost_records &&
                         !kernel->untraced_launches;

    if (is_comparable && offer->launches != launches && !join->difference.length)
        strbuf_printf(&join->difference, "%s %s", first->functions[kernel->function].label,
                      other_count(offer->launches, launches).text);
}

/* Of processes that share a GPU, one has its counters. The others take that one's figures. */
static void join_row(struct join *join, const struct planned_row *row, struct results results)
{
    const struct profile_kernel *kernel = profile_find_kernel(join->first.profile, row->id);
    const struct recording *later = join->later.recording;
    struct offer own = { 0 };

    for (size_t i = 0; i < later->count; i++) {
        const struct process_state *state = &later->files[i]->state;

        if (state->started &&
            join_are_paired(join, &planning_file(&join->first, kernel)->state, state))
            own = offer_of(join, row, results, state->process.pid);
    }
    if (take(join, row, &own, true)) {
        compare_counts(join, kernel, &own);
        return;
    }
    for (size_t i = 0; i < later->count; i++) {
        struct offer other = offer_of(join, row, results, later->files[i]->state.process.pid);

        if (other.launches == kernel->launches - kernel->graph_launches &&
            take(join, row, &other, false))
            return;
    }
    explain(join, kernel, &own);
}

void join_counted(struct join *join)
{
    const struct profile *first = join->first.profile;
    struct results results = read_results(join->later.recording);

    for (size_t i = 0; i < join->planning->row_count; i++) {
        const struct planned_row *row = &join->planning->rows[i];

        join_row(join, row, results_of(results, row->key));
    }
    if (results_of(results, 0).count && !join->difference.length && !first->hidden_kernels &&
        !first->failure_count && !first->lost_records && !job_leaves_out_warmup(first))
        strbuf_add(&join->difference, "it launched other kernels or shapes too");
    free(results.each);
}
