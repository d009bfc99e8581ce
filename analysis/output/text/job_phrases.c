#include "analysis/output/text/job_phrases.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/model/job.h"
#include "analysis/util/memory.h"
#include "analysis/util/text.h"

enum {
    MOST_LEFT_OUT = 4,
    COMMAND_CHARS = 200,
};

char *job_phrase_left_out(const struct profile *profile)
{
    struct strbuf text = { 0 };

    if (!profile->left_out_count)
        return NULL;
    for (size_t i = 0; i < MIN(profile->left_out_count, MOST_LEFT_OUT); i++)
        strbuf_printf(&text, "%s%s (%s)",
                      i ? ", " : "Left out, so totals may be too low: ", profile->left_out[i].name,
                      profile->left_out[i].why);
    if (profile->left_out_count > MOST_LEFT_OUT)
        strbuf_printf(&text, " and %s more, which the JSON report lists",
                      text_count(profile->left_out_count - MOST_LEFT_OUT).text);
    strbuf_add(&text, ".");
    return strbuf_take(&text);
}

void job_add_command(struct doc *doc, const struct profile_process *process)
{
    const char *command =
        doc->posted ? doc_keep(doc, text_program(process->command)) : process->command;
    int shown = (int)text_prefix_bytes(command, COMMAND_CHARS);

    doc_span(doc, DOC_NAME, "%.*s%s", shown, command, command[shown] ? ".." : "");
}

char *job_phrase_owner(const struct profile *profile, const struct job_activity *activity)
{
    const char *label =
        profile->process_count > 1 ? profile->processes[activity->process].label : "";

    if (profile->device_count > 1)
        return memory_printf("%s%s%s", label, *label ? " on " : "",
                             profile->devices[activity->device].label);
    return memory_strdup(label);
}

struct phrase job_phrase_copies(const struct record_copies *copies)
{
    double bytes = (double)copies->bytes;
    struct phrase rate = { "" };
    struct phrase pageable = { "" };

    if (copies->total_ns)
        rate = phrase_printf(
            " in %s, %s", text_figure((double)copies->total_ns, METRIC_UNIT_NS).text,
            text_figure(bytes / (double)copies->total_ns * 1e9, METRIC_UNIT_BYTES_PER_S).text);
    if (copies->pageable_bytes && copies->pageable_bytes <= copies->bytes)
        pageable = phrase_printf(
            ", %s pageable",
            text_figure(100 * (double)copies->pageable_bytes / bytes, METRIC_UNIT_PCT).text);
    return phrase_printf("%s%s%s", text_figure(bytes, METRIC_UNIT_BYTES).text, rate.text,
                         pageable.text);
}

struct job_phrase_part job_phrase_part(const struct job_activity *activity, size_t index)
{
    uint64_t held_ns = MIN((uint64_t)MAX(activity->held_ns, 0), activity->long_gap_ns);
    const struct {
        const char *title;
        uint64_t ns;
    } parts[JOB_PHRASE_PARTS] = {
        { "kernels", activity->kernel_ns },
        { "copies alone", activity->copy_only_ns },
        { "launch gaps", activity->short_gap_ns },
        { activity->held_ns < 0 ? "idle or held" : "idle", activity->long_gap_ns - held_ns },
        { held_ns ? "held" : NULL, held_ns },
    };

    return (struct job_phrase_part){ parts[index].title, 100 * (double)parts[index].ns /
                                                             (double)MAX(activity->span_ns, 1) };
}

char *job_phrase_range(const struct job_range *range, const char *name)
{
    return range->domain ? memory_printf("%s (%s)", name, range->domain) : memory_strdup(name);
}

struct phrase job_phrase_range_launches(const struct profile *profile,
                                        const struct job_range *range)
{
    bool is_estimate = range->untraced_ns && job_any_count_is_estimated(profile);

    return phrase_printf("%s%s", text_count(range->launches).text,
                         is_estimate ? JOB_ESTIMATE_MARK : "");
}

struct job_phrase_figure job_phrase_range_time(const struct job_range *range,
                                               enum job_phrase_time which)
{
    struct job_range_time time = job_range_time(range);
    struct reading idle = job_range_idle_ns(range);
    const double values[] = {
        [JOB_PHRASE_WALL] = (double)time.wall_ns,
        [JOB_PHRASE_IDLE] = idle.source == READING_UNKNOWN ? NAN : idle.value,
        [JOB_PHRASE_HELD] = (double)time.held_ns,
        [JOB_PHRASE_EACH] = time.calls ? (double)time.summed_ns / (double)time.calls : NAN,
        [JOB_PHRASE_CALLS] = (double)time.calls,
    };
    bool is_estimate = which == JOB_PHRASE_IDLE && idle.source == READING_SAMPLED;

    return (struct job_phrase_figure){ range->time_count ? values[which] : NAN,
                                       is_estimate ? JOB_ESTIMATE_MARK : "" };
}

const struct profile_kernel *job_phrase_top_kernel(const struct profile *profile, size_t range)
{
    uint64_t *sums_ns = memory_array(profile->kernel_count, sizeof *sums_ns);
    const struct profile_kernel *top = NULL;

    for (size_t i = range, end = job_range_end(profile, range); i < end; i++) {
        for (size_t k = 0; k < profile->ranges[i].kernel_count; k++) {
            const struct job_share *share = &profile->ranges[i].kernels[k];
            const struct profile_kernel *kernel = profile_find_kernel(profile, share->kernel);

            if (!kernel)
                continue;
            sums_ns[kernel - profile->kernels] += share->total_ns;
            if (!top || sums_ns[kernel - profile->kernels] > sums_ns[top - profile->kernels])
                top = kernel;
        }
    }
    free(sums_ns);
    return top;
}
