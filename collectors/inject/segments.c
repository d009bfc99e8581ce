#include "collectors/inject/segments.h"

#include <errno.h>
#include <unistd.h>

/* The most that waits in the recording's folder, which may be in memory. */
#define MOST_UNREAD_BYTES (128 << 20)

struct segment_name {
    char text[80];
};

static struct segment_name name_of(const struct collector *collector, uint64_t number)
{
    struct segment_name name;

    snprintf(name.text, sizeof name.text, "%s.%llu" RECORD_SEGMENT_SUFFIX, collector->recorder.stem,
             (unsigned long long)number);
    return name;
}

static bool viewer_keeps_up(struct collector *collector)
{
    struct segments *segments = &collector->segments;

    while (segments->read < segments->written &&
           faccessat(collector->recorder.folder, name_of(collector, segments->read).text, F_OK,
                     0) != 0)
        segments->unread_bytes -= segments->bytes[segments->read++ % RECORD_MOST_UNREAD_SEGMENTS];
    return segments->unread_bytes < MOST_UNREAD_BYTES &&
           segments->written - segments->read < RECORD_MOST_UNREAD_SEGMENTS - 1;
}

static struct record_segment describe(struct collector *collector, size_t events, bool is_last)
{
    const struct record_process *process = &collector->serializer.process;
    const struct event_log *log = &collector->totals.events.log;
    struct record_segment segment = {
        .lost = log->lost + collector->totals.lost,
        .error = (uint32_t)collector->segments.error,
        .ended = is_last,
        .name_count = HASH_COUNT(log->names) - collector->segments.names,
        .event_count = (uint32_t)events,
        .pid = process->pid,
        .has_rank = process->has_rank,
        .rank = process->rank,
    };

    memcpy(segment.host, process->host, sizeof segment.host);
    for (uint32_t ordinal = 0; ordinal < RECORD_MAX_DEVICES; ordinal++) {
        const struct record_device *device = &collector->serializer.gpus[ordinal].device;

        segment.gpu_numbers[ordinal] = device->has_smi_index ? device->smi_index : ordinal;
    }
    return segment;
}

/* False with errno set. */
static bool store(struct collector *collector, size_t events, bool is_last)
{
    struct segments *segments = &collector->segments;
    struct event_log *log = &collector->totals.events.log;
    struct record_segment segment = describe(collector, events, is_last);
    char *bytes = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&bytes, &size);

    if (!out)
        return false;
    fwrite(&segment, sizeof segment, 1, out);
    TABLE_EACH(name, log->names) {
        if (name->id < segments->names)
            continue;

        struct record_name header = { (uint32_t)strlen(name->key), name->is_symbol };
        fwrite(&header, sizeof header, 1, out);
        fputs(name->key, out);
    }
    if (events)
        fwrite(log->events, sizeof *log->events, events, out);

    bool is_stored = !ferror(out);
    is_stored = fclose(out) == 0 && is_stored &&
                recorder_store(&collector->recorder, name_of(collector, segments->written).text,
                               bytes, size);
    if (is_stored) {
        segments->names += segment.name_count;
        segments->unread_bytes +=
            segments->bytes[segments->written++ % RECORD_MOST_UNREAD_SEGMENTS] = size;
    }
    free(bytes);
    return is_stored;
}

void segments_write(struct collector *collector, bool is_last)
{
    struct event_log *log = &collector->totals.events.log;

    if (!log->is_on)
        return;

    size_t ready =
        event_log_sort(log, is_last ? UINT64_MAX : collector->totals.consumer.complete_ns);
    bool is_stored = false;

    if ((ready || is_last) && viewer_keeps_up(collector)) {
        is_stored = store(collector, ready, is_last);
        collector->segments.error = is_stored ? collector->segments.error : errno;
    }
    log->lost += is_stored ? 0 : ready;
    event_log_remove(log, ready);
    if (is_last && !is_stored)
        store(collector, 0, true);
}
