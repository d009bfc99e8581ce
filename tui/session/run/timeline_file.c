#include "tui/session/run/timeline_file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/model/job.h"
#include "analysis/output/json/trace_events.h"
#include "analysis/util/memory.h"
#include "analysis/util/replace.h"
#include "analysis/util/text.h"
#include "collectors/record/clock.h"
#include "tui/util/message.h"

struct timeline_file {
    const char *path;
    struct replacement *replacement; /* NULL once it has failed */
    struct trace_events *writer;
    struct segments segments;
};

static bool is_timeline(const char *path)
{
    return replace_starts_with(path, TRACE_EVENTS_SIGNATURE);
}

static const struct file_format format = { .name = "a timeline of warptop's",
                                           .recognize = is_timeline };

struct timeline_file *timeline_file_begin(const char *path, struct error *err)
{
    struct replacement *replacement = replace_begin(path, &format, err);

    if (!replacement)
        return NULL;

    struct timeline_file *file = memory_array(1, sizeof *file);
    file->path = path;
    file->replacement = replacement;
    file->writer = trace_events_begin(replace_stream(replacement), clock_wall_ns());
    return file;
}

/* Returns whether the file has taken its path. */
static bool close_file(struct timeline_file *file, bool is_wanted)
{
    struct error err;

    errno = trace_events_end(file->writer); /* which a stream's error flag does not keep */
    if (!is_wanted)
        replace_cancel(file->replacement);
    else if (!(is_wanted = replace_finish(file->replacement, &err)))
        message_print("%s", err.text);
    file->replacement = NULL;
    return is_wanted;
}

bool timeline_file_update(struct timeline_file *file, const struct run *run)
{
    if (!file->replacement)
        return segments_take(&file->segments, run->recording.fd, NULL);

    struct segments_sink sink = trace_events_sink(file->writer);
    bool took = segments_take(&file->segments, run->recording.fd, &sink);

    if (ferror(replace_stream(file->replacement)))
        close_file(file, true);
    return took;
}

void timeline_file_drain(struct timeline_file *file, const struct run *run)
{
    /* Processes that outlive the program could go on adding for ever. */
    for (int round = 0; round < RECORD_MOST_UNREAD_SEGMENTS && timeline_file_update(file, run);)
        round++;
}

static const struct segments_source *source_of(const struct timeline_file *file,
                                               const struct profile_process *process)
{
    for (size_t i = file->segments.count; i-- > 0;) {
        if (file->segments.sources[i].latest.pid == (uint32_t)process->pid)
            return &file->segments.sources[i];
    }
    return NULL;
}

/* False if a collector could not write. */
static bool tell_of_gaps(const struct timeline_file *file, const struct profile *profile)
{
    uint64_t lost = 0;
    size_t unfinished = 0;
    int error = 0;

    for (size_t i = 0; i < file->segments.count; i++) {
        lost += file->segments.sources[i].latest.lost;
        error = error ? error : (int)file->segments.sources[i].latest.error;
    }
    for (size_t i = 0; i < profile->process_count; i++) {
        const struct segments_source *source = source_of(file, &profile->processes[i]);

        unfinished += !source || !source->latest.ended || source->is_damaged;
    }
    if (lost && error)
        message_print("the timeline lacks %s, which could not be written to the recording's "
                      "folder: %s.\nFree some space there, or name another in " RECORD_ENV_ROOT ".",
                      phrase_counted(lost, "event", "events").text, strerror(error));
    else if (lost)
        message_print("the timeline lacks %s, which had no times or came faster than they could "
                      "be written. It marks where.",
                      phrase_counted(lost, "event", "events").text);
    if (unfinished)
        message_print("the timeline lacks the end of %s, which did not end in order, or could not "
                      "write to the recording's folder.",
                      phrase_counted(unfinished, "process", "processes").text);
    if (job_is_partly_traced(profile))
        message_print("the timeline holds traced launches only. For all of them, use --trace-only "
                      "without --overhead.");
    return !(lost && error);
}

bool timeline_file_finish(struct timeline_file *file, const struct profile *profile)
{
    bool is_wanted = profile && profile->process_count;
    bool is_whole = file->replacement && close_file(file, is_wanted && file->segments.count);

    if (is_whole)
        message_print("saved the timeline as %s; https://ui.perfetto.dev opens it", file->path);
    if (is_wanted && (is_whole || !file->segments.count))
        is_whole &= tell_of_gaps(file, profile);
    segments_deinit(&file->segments);
    free(file);
    return is_whole || !is_wanted;
}
