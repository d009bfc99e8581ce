#include "analysis/recording/segments.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "analysis/util/memory.h"
#include "analysis/util/strbuf.h"

void segments_deinit(struct segments *segments)
{
    free(segments->sources);
}

static bool read_name(FILE *in, const struct segments_source *source,
                      const struct segments_sink *sink)
{
    struct record_name name;

    if (fread(&name, sizeof name, 1, in) != 1 || name.bytes > RECORD_MAX_TAIL_BYTES)
        return false;

    char *text = memory_array(name.bytes + 1, 1);
    bool is_whole = fread(text, 1, name.bytes, in) == name.bytes;
    if (is_whole)
        sink->name(sink->context, source, text, name.is_symbol);
    free(text);
    return is_whole;
}

static bool read_event(FILE *in, const struct segments_source *source,
                       const struct segments_sink *sink)
{
    struct record_timeline_event event;

    if (fread_unlocked(&event, sizeof event, 1, in) != 1 ||
        event.kind >= RECORD_TIMELINE_KIND_COUNT || event.device >= RECORD_MAX_DEVICES ||
        event.end_ns < event.start_ns)
        return false;
    sink->event(sink->context, source, &event);
    return true;
}

static bool read_segment(FILE *in, struct segments_source *source, const struct segments_sink *sink)
{
    struct record_segment segment;
    bool is_sound = fread(&segment, sizeof segment, 1, in) == 1;

    if (is_sound) {
        source->latest = segment;
        sink->segment(sink->context, source);
    }
    for (uint32_t i = 0; is_sound && i < segment.name_count; i++)
        is_sound = read_name(in, source, sink);
    for (uint32_t i = 0; is_sound && i < segment.event_count; i++)
        is_sound = read_event(in, source, sink);
    return is_sound;
}

/* False if it has not arrived. */
static bool take_next(struct segments_source *source, int folder_fd,
                      const struct segments_sink *sink)
{
    struct phrase name = phrase_printf("%s.%zu" RECORD_SEGMENT_SUFFIX, source->stem, source->taken);
    int fd = openat(folder_fd, name.text, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);

    if (fd < 0)
        return false;

    FILE *in = memory_check(fdopen(fd, "r"));
    if (sink && !source->is_damaged)
        source->is_damaged = !read_segment(in, source, sink);
    fclose(in);
    unlinkat(folder_fd, name.text, 0);
    source->taken++;
    return true;
}

static int is_first_segment(const struct dirent *entry)
{
    return fnmatch("*.0" RECORD_SEGMENT_SUFFIX, entry->d_name, FNM_PERIOD) == 0;
}

static void find_sources(struct segments *segments, int folder_fd)
{
    struct dirent **entries = NULL;
    int count = scandirat(folder_fd, ".", &entries, is_first_segment, versionsort);

    for (int i = 0; i < count; i++) {
        struct segments_source source = { .index = segments->count };
        const char *name = entries[i]->d_name;

        snprintf(source.stem, sizeof source.stem, "%.*s", (int)strcspn(name, "."), name);

        bool is_known = false;
        for (size_t at = 0; at < segments->count; at++)
            is_known |= strcmp(segments->sources[at].stem, source.stem) == 0;
        if (!is_known)
            APPEND(segments->sources, segments->count, source);
        free(entries[i]);
    }
    free((void *)entries);
}

bool segments_take(struct segments *segments, int folder_fd, const struct segments_sink *sink)
{
    bool took = false;

    find_sources(segments, folder_fd);
    for (size_t i = 0; i < segments->count; i++)
        took |= take_next(&segments->sources[i], folder_fd, sink);
    return took;
}
