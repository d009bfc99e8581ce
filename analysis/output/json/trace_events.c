#include "analysis/output/json/trace_events.h"

#include <errno.h>
#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <uthash.h>

#include "analysis/model/activity.h"
#include "analysis/model/label.h"
#include "analysis/util/memory.h"
#include "analysis/util/text.h"

static const char *const categories[RECORD_TIMELINE_KIND_COUNT] = {
    [RECORD_TIMELINE_KERNEL] = "kernel", [RECORD_TIMELINE_COPY] = "copy",
    [RECORD_TIMELINE_CALL] = "call",     [RECORD_TIMELINE_WAIT] = "wait",
    [RECORD_TIMELINE_PUSHED] = "range",  [RECORD_TIMELINE_STARTED] = "range",
    [RECORD_TIMELINE_HOLD] = "warptop",
};

/* The format lets a thread's events nest, but not overlap. So a track is as many of its threads as
 * it has had events at once. */
struct track {
    struct track_key {
        uint32_t process, kind, device, lane;
    } key;
    struct track_row {
        uint32_t tid;
        uint64_t free_from_ns;
    } * rows;
    size_t row_count;
    UT_hash_handle hh;
};

struct process {
    uint32_t pid; /* in the file; 0 before its first segment */
    char **names; /* as JSON */
    size_t name_count;
    uint64_t lost;
    uint64_t latest_ns;
};

struct trace_events {
    FILE *out;
    int error;
    uint64_t origin_ns;
    /* Processes and threads share one series of ids: real ones repeat between containers. */
    uint32_t ids;
    struct process *processes; /* by the index of their source */
    size_t capacity;
    struct track *tracks;
};

struct trace_events *trace_events_begin(FILE *out, uint64_t origin_ns)
{
    struct trace_events *writer = memory_array(1, sizeof *writer);

    *writer = (struct trace_events){ .out = out, .origin_ns = origin_ns };
    fputs(TRACE_EVENTS_SIGNATURE "\"traceEvents\":[", out);
    fflush(out); /* or a child could write it again */
    return writer;
}

/* The format's unit is the microsecond. */
static void write_time(FILE *out, const char *key, uint64_t ns)
{
    fprintf(out, ",\"%s\":%" PRIu64 ".%03u", key, ns / 1000, (unsigned)(ns % 1000));
}

/* Returns the new id. Its name needs no escaping. */
static uint32_t add_named(struct trace_events *writer, uint32_t pid, const char *name)
{
    uint32_t id = ++writer->ids;

    fprintf(writer->out,
            "%s\n{\"ph\":\"M\",\"name\":\"%s_name\",\"pid\":%u,\"tid\":%u,\"ts\":0,"
            "\"args\":{\"name\":\"%s\"}}",
            id > 1 ? "," : "", pid ? "thread" : "process", pid ? pid : id, id, name);
    return id;
}

static uint64_t since_origin(const struct trace_events *writer, uint64_t at_ns)
{
    return at_ns - MIN(at_ns, writer->origin_ns);
}

static void take_segment(void *context, const struct segments_source *source)
{
    struct trace_events *writer = context;
    const struct record_segment *segment = &source->latest;

    writer->processes = memory_grow(writer->processes, &writer->capacity, source->index + 1,
                                    sizeof *writer->processes);

    struct process *process = &writer->processes[source->index];
    struct phrase name = segment->has_rank
                             ? phrase_printf("rank %u (pid %u)", segment->rank, segment->pid)
                             : phrase_printf("CUDA process (pid %u)", segment->pid);
    if (!process->pid)
        process->pid = add_named(writer, 0, name.text);
    if (segment->lost <= process->lost)
        return;
    fprintf(writer->out,
            ",\n{\"ph\":\"i\",\"s\":\"p\",\"cat\":\"warptop\",\"name\":\"events lost\",\"pid\":%u,"
            "\"tid\":%u,\"args\":{\"count\":%" PRIu64 "}",
            process->pid, process->pid, segment->lost - process->lost);
    write_time(writer->out, "ts", since_origin(writer, process->latest_ns));
    fputc('}', writer->out);
    process->lost = segment->lost;
}

static void take_name(void *context, const struct segments_source *source, const char *text,
                      bool is_symbol)
{
    struct trace_events *writer = context;
    struct process *process = &writer->processes[source->index];
    char *shown = is_symbol ? label_alone(text) : memory_strdup(*text ? text : JOB_FOLDED_RANGES);
    char *valid = text_valid(shown, strlen(shown));
    json_t *string = memory_check(json_string(valid));

    APPEND(process->names, process->name_count, memory_check(json_dumps(string, JSON_ENCODE_ANY)));
    json_decref(string);
    free(valid);
    free(shown);
}

static struct phrase track_name(const struct segments_source *source, struct track_key key)
{
    switch (key.kind) {
    case RECORD_TIMELINE_KERNEL:
        return phrase_printf("GPU %u stream %u", source->latest.gpu_numbers[key.device], key.lane);
    case RECORD_TIMELINE_CALL:
        return phrase_printf("thread %u: CUDA calls", key.lane);
    case RECORD_TIMELINE_PUSHED:
        return phrase_printf("thread %u: NVTX ranges", key.lane);
    case RECORD_TIMELINE_STARTED:
        return phrase_printf("started NVTX ranges");
    default:
        return phrase_printf("warptop's holds");
    }
}

static struct track *track_of(struct trace_events *writer, const struct segments_source *source,
                              const struct record_timeline_event *event)
{
    struct track_key key = { (uint32_t)source->index, event->kind, event->device, event->lane };
    struct track *track;

    if (key.kind == RECORD_TIMELINE_COPY)
        key.kind = RECORD_TIMELINE_KERNEL;
    if (key.kind == RECORD_TIMELINE_WAIT)
        key.kind = RECORD_TIMELINE_CALL;
    if (key.kind == RECORD_TIMELINE_STARTED)
        key.lane = 0;
    HASH_FIND(hh, writer->tracks, &key, sizeof key, track);
    if (!track) {
        track = memory_array(1, sizeof *track);
        track->key = key;
        HASH_ADD(hh, writer->tracks, key, sizeof key, track);
    }
    return track;
}

static uint32_t place(struct trace_events *writer, const struct segments_source *source,
                      const struct record_timeline_event *event)
{
    struct track *track = track_of(writer, source, event);
    bool nests = event->kind == RECORD_TIMELINE_PUSHED;
    size_t row = 0;

    while (row < track->row_count && !nests && track->rows[row].free_from_ns > event->start_ns)
        row++;
    if (row == track->row_count) {
        struct phrase name = track_name(source, track->key);

        if (row)
            name = phrase_printf("%s, overlap %zu", name.text, row);
        APPEND(track->rows, track->row_count,
               (struct track_row){
                   .tid = add_named(writer, writer->processes[source->index].pid, name.text) });
    }
    track->rows[row].free_from_ns = event->end_ns;
    return track->rows[row].tid;
}

static const char *name_at(const struct process *process, uint32_t id)
{
    return id < process->name_count ? process->names[id] : NULL;
}

static void write_name(FILE *out, const struct process *process,
                       const struct record_timeline_event *event)
{
    const char *name = name_at(process, event->name);

    if (event->kind == RECORD_TIMELINE_COPY)
        fprintf(out, "\"%s\"", job_kind_titles[event->name % RECORD_COPY_KIND_COUNT]);
    else if (event->kind == RECORD_TIMELINE_HOLD)
        fputs("\"held by warptop\"", out);
    else
        fputs(name ? name : "\"(unnamed)\"", out);
}

static void write_arguments(FILE *out, const struct process *process,
                            const struct record_timeline_event *event)
{
    const char *detail = name_at(process, event->detail);
    const uint32_t *grid = event->grid, *block = event->block;

    if (event->kind == RECORD_TIMELINE_KERNEL)
        fprintf(out,
                ",\"args\":{\"grid\":\"%ux%ux%u\",\"block\":\"%ux%ux%u\",\"correlation\":%u%s%s}",
                grid[0], grid[1], grid[2], block[0], block[1], block[2], event->correlation,
                detail ? ",\"range\":" : "", detail ? detail : "");
    else if (event->kind == RECORD_TIMELINE_COPY)
        fprintf(out, ",\"args\":{\"bytes\":%" PRIu64 ",\"correlation\":%u}", event->bytes,
                event->correlation);
    else if (event->correlation)
        fprintf(out, ",\"args\":{\"correlation\":%u}", event->correlation);
    else if (detail)
        fprintf(out, ",\"args\":{\"domain\":%s}", detail);
}

static void take_event(void *context, const struct segments_source *source,
                       const struct record_timeline_event *event)
{
    struct trace_events *writer = context;
    struct process *process = &writer->processes[source->index];
    uint64_t start_ns = since_origin(writer, event->start_ns);
    uint32_t tid = place(writer, source, event);
    bool is_on_gpu = event->kind == RECORD_TIMELINE_KERNEL || event->kind == RECORD_TIMELINE_COPY;
    FILE *out = writer->out;

    fprintf(out, ",\n{\"ph\":\"X\",\"cat\":\"%s\",\"pid\":%u,\"tid\":%u,\"name\":",
            categories[event->kind], process->pid, tid);
    write_name(out, process, event);
    write_time(out, "ts", start_ns);
    write_time(out, "dur", since_origin(writer, event->end_ns) - start_ns);
    /* An arrow from the call to its work. It can have only one head, and a graph has many. */
    if (event->correlation && !event->in_graph)
        fprintf(out, ",\"bind_id\":\"0x%x%08x\",\"flow_%s\":true", process->pid, event->correlation,
                is_on_gpu ? "in" : "out");
    write_arguments(out, process, event);
    fputc('}', out);
    if (!writer->error && ferror(out))
        writer->error = errno;
    process->latest_ns = MAX(process->latest_ns, event->start_ns);
}

struct segments_sink trace_events_sink(struct trace_events *writer)
{
    return (struct segments_sink){ take_segment, take_name, take_event, writer };
}

static void free_track(struct track *track)
{
    free(track->rows);
    free(track);
}

int trace_events_end(struct trace_events *writer)
{
    int error = writer->error;

    fputs("\n]}\n", writer->out);
    HASH_DESTROY(writer->tracks, free_track);
    for (size_t i = 0; i < writer->capacity; i++) {
        for (size_t id = 0; id < writer->processes[i].name_count; id++)
            free(writer->processes[i].names[id]);
        free((void *)writer->processes[i].names);
    }
    free(writer->processes);
    free(writer);
    return error;
}
