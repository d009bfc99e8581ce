#include "analysis/recording/tail.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "analysis/model/profile.h"
#include "analysis/recording/varying_grids.h"
#include "analysis/util/memory.h"
#include "analysis/util/text.h"
#include "collectors/record/launch_counts.h"

#define LONGEST_RECORD_BYTES (sizeof(struct record_header) + UINT16_MAX + RECORD_MAX_TAIL_BYTES)

struct tail *tail_create(const char *path, struct process_name **names)
{
    struct tail *tail = memory_array(1, sizeof *tail);

    tail->path = memory_strdup(path);
    tail->fd = -1;
    tail->state.names = names;
    return tail;
}

static void close_file(struct tail *tail)
{
    if (tail->fd >= 0)
        close(tail->fd);
    tail->fd = -1;
    tail->offset = 0;
}

void tail_destroy(struct tail *tail)
{
    close_file(tail);
    process_state_deinit(&tail->state);
    free(tail->path);
    free(tail);
}

char *tail_sibling(const struct tail *tail, const char *suffix)
{
    const char *own = strrchr(tail->path, '.');

    return memory_printf("%.*s%s", own ? (int)(own - tail->path) : -1, tail->path, suffix);
}

static int open_file(const char *path)
{
    return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
}

static bool starts_with_magic(const struct record_file_header *header, ssize_t bytes)
{
    return bytes > 0 &&
           memcmp(header->magic, RECORD_MAGIC, MIN((size_t)bytes, sizeof header->magic)) == 0;
}

/* As read, from the start of the file at a path. */
static ssize_t read_start(const char *path, void *ret, size_t size)
{
    int fd = open_file(path);
    ssize_t bytes = fd < 0 ? -1 : pread(fd, ret, size, 0);

    if (fd >= 0)
        close(fd);
    return bytes;
}

bool tail_recognises(const char *path)
{
    struct record_file_header header;

    return starts_with_magic(&header, read_start(path, &header, sizeof header));
}

static bool refuse(struct tail *tail, const char *why, const char *remedy, struct error *err)
{
    tail->refusal = phrase_printf("%s", why);
    return error_set(err, "cannot read %s: %s.%s%s", tail->path, why, *remedy ? "\n" : "", remedy);
}

static bool fail_with_errno(struct tail *tail, struct error *err)
{
    return refuse(tail, strerror(errno), "", err);
}

/* Leaves the offset at 0 while the header is incomplete. */
static bool read_file_header(struct tail *tail, struct error *err)
{
    struct record_file_header header;
    ssize_t bytes = pread(tail->fd, &header, sizeof header, 0);

    if (bytes < 0)
        return fail_with_errno(tail, err);
    if (bytes > 0 && !starts_with_magic(&header, bytes))
        return refuse(tail, "it is not a warptop recording",
                      "If it does not belong in this folder, move it away.", err);
    if (bytes < (ssize_t)sizeof header)
        return true;
    if (header.version != RECORD_VERSION)
        return refuse(tail,
                      phrase_printf("it is format %u and this build reads up to %d", header.version,
                                    RECORD_VERSION)
                          .text,
                      "Upgrade warptop, or record the run again with this build.", err);
    tail->offset = sizeof header;
    return true;
}

/* Applies the whole records in the buffer, and moves the offset past them. */
static bool apply_records(struct tail *tail, const char *buffer, size_t bytes)
{
    struct record_header header;

    while (bytes >= sizeof header) {
        memcpy(&header, buffer, sizeof header);
        if (header.tail_bytes > RECORD_MAX_TAIL_BYTES)
            return false;

        size_t length = sizeof header + header.fixed_bytes + header.tail_bytes;
        if (length > bytes)
            break;
        if (!process_state_apply(&tail->state, &header, buffer + sizeof header))
            return false;
        tail->offset += (off_t)length;
        buffer += length;
        bytes -= length;
    }
    return true;
}

static bool report_result(struct tail *tail, bool sound, struct error *err)
{
    free(tail->state.damage);
    tail->state.damage = NULL;
    if (sound)
        return true;
    if (tail->state.too_large)
        return error_set(err,
                         "cannot read %s: it has more than %s rows or functions.\n"
                         "Record a shorter part of the program.",
                         tail->path, text_count(PROFILE_MAX_ROWS).text);
    if (!tail->state.started)
        return refuse(tail, "its first record is damaged", "Record the run again.", err);
    tail->state.damage =
        memory_printf("its recording is damaged at byte %lld, so everything after that is missing",
                      (long long)tail->offset);
    return true;
}

static bool read_records(struct tail *tail, struct error *err)
{
    if (tail->offset == 0 && !read_file_header(tail, err))
        return false;
    if (tail->offset == 0 || tail->offset >= tail->seen.st_size)
        return true;

    size_t size = MIN((size_t)(tail->seen.st_size - tail->offset), LONGEST_RECORD_BYTES);
    char *buffer = memory_check(malloc(size));
    bool sound = true;
    ssize_t bytes = 0;

    for (off_t before = 0;
         sound && before < tail->offset && tail->offset < tail->seen.st_size && bytes >= 0;) {
        before = tail->offset;
        bytes = pread(tail->fd, buffer, size, before);
        if (bytes > 0)
            sound = apply_records(tail, buffer, (size_t)bytes);
    }

    bool ok = bytes < 0 ? fail_with_errno(tail, err) : report_result(tail, sound, err);
    tail->whole_bytes = tail->offset;
    varying_grids_link(&tail->state);
    free(buffer);
    return ok;
}

static bool is_locked(int fd)
{
    struct flock lock = { .l_type = F_RDLCK, .l_whence = SEEK_SET };

    return fcntl(fd, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* Opens the file that now has the name. The lock is tested before the name, because compaction
 * unlocks the old file only after it has renamed the new one. */
static bool follow_name(struct tail *tail, bool *alive)
{
    for (;;) {
        struct stat named;

        if (tail->fd < 0 && (tail->fd = open_file(tail->path)) < 0)
            return false;
        *alive = is_locked(tail->fd);
        if (fstat(tail->fd, &tail->seen) != 0)
            return false;
        if (stat(tail->path, &named) != 0 || is_same_file(&named, &tail->seen))
            return true;
        close_file(tail);
    }
}

static bool is_finished(const struct tail *tail)
{
    struct stat named;

    return tail->fd < 0 && tail->state.started && stat(tail->path, &named) == 0 &&
           is_same_file(&named, &tail->seen) && named.st_size == tail->seen.st_size;
}

/* How many calls of its slot came after the row's latest; negative if the row makes no sense. */
static int32_t calls_since(const struct record_launch_counts *made, const struct record_call *call)
{
    if (!call->kernels || call->slot >= RECORD_LAUNCH_SLOTS)
        return -1;
    return (int32_t)(made->calls[call->slot] - call->number);
}

/* Gives the rows of a process that was killed the launches whose records never came, from the
 * counts that its launch calls left behind. Those launches have no times. Calling it again adds
 * nothing. */
static void recover_launches(struct tail *tail)
{
    struct process_state *state = &tail->state;
    char *path = tail_sibling(tail, RECORD_LAUNCH_COUNTS_SUFFIX);
    struct record_launch_counts *made = memory_array(1, sizeof *made);
    uint32_t *unrecorded = memory_array(RECORD_LAUNCH_SLOTS, sizeof *unrecorded);
    size_t row_count = read_start(path, made, sizeof *made) == sizeof *made ? state->row_count : 0;

    memset(unrecorded, 0xff, RECORD_LAUNCH_SLOTS * sizeof *unrecorded);
    for (size_t id = 0; id < row_count; id++) {
        const struct record_call *call = &state->rows[id].totals.row.latest_call;
        int32_t since = calls_since(made, call);

        if (since >= 0 && (uint32_t)since < unrecorded[call->slot])
            unrecorded[call->slot] = (uint32_t)since;
    }
    /* A graph can be changed, so only the rows of its latest recorded launch stand for later ones.
     */
    for (uint32_t id = 0; id < row_count; id++) {
        const struct record_call *call = &state->rows[id].totals.row.latest_call;
        int32_t since = calls_since(made, call);

        if (since > 0 && (uint32_t)since == unrecorded[call->slot]) {
            struct record_row *row = &process_state_change_row(state, id)->row;
            uint64_t launches = (uint64_t)since * call->kernels;

            row->graph_launches += row->graph_launches == row->launches ? launches : 0;
            row->launches += launches;
            row->latest_call.number += (uint32_t)since;
        }
    }
    free(unrecorded);
    free(made);
    free(path);
}

bool tail_poll(struct tail *tail, struct error *err, bool *changed)
{
    struct stat before = tail->seen;
    bool alive = false;

    if (is_finished(tail))
        return true;
    *tail->refusal.text = '\0';
    /* Another viewer may have removed a finished recording; what was read of it stands. */
    if (!follow_name(tail, &alive))
        return (errno == ENOENT && tail->state.started) || fail_with_errno(tail, err);

    bool ok = S_ISREG(tail->seen.st_mode) ? read_records(tail, err)
                                          : refuse(tail, "it is not a regular file", "", err);
    *changed |= alive != tail->state.alive || !is_same_file(&before, &tail->seen) ||
                before.st_size != tail->seen.st_size;
    tail->state.alive = alive;
    if (!alive && !tail->state.status.ended)
        recover_launches(tail);
    if (!alive)
        close_file(tail);
    return ok;
}

const char *tail_why_empty(const struct tail *tail)
{
    if (tail->state.started)
        return NULL;
    if (*tail->refusal.text)
        return tail->refusal.text;
    if (tail->state.alive)
        return NULL;
    return tail->seen.st_size ? "it is cut short before its first record" : "it is empty";
}
