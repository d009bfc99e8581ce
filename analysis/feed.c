#include "analysis/feed.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#include <uthash.h>

#include "analysis/code/store.h"
#include "analysis/model/label.h"
#include "analysis/model/name.h"
#include "analysis/output/json/snapshot.h"
#include "analysis/recording/derive.h"
#include "analysis/util/memory.h"

#define WINDOW_COUNT 2

/* Whether --kernel picks a name. Matching a long one is too slow to repeat at every poll. */
struct known_name {
    bool matches;
    UT_hash_handle hh;
    char mangled[];
};

struct feed {
    struct recording *recording; /* NULL for a snapshot */
    struct store *store;         /* outlasts each profile of a recording */
    struct profile *profiles[WINDOW_COUNT];
    bool current[WINDOW_COUNT];
    uint64_t changes;
    int exit;      /* as waitpid gives it */
    char *pattern; /* or NULL */
    regex_t regex;
    struct known_name *known_names;
};

static bool matches(struct feed *feed, const char *mangled)
{
    struct known_name *known;

    HASH_FIND_STR(feed->known_names, mangled, known);
    if (!known) {
        known = memory_array(1, sizeof *known + strlen(mangled) + 1);
        memcpy(known->mangled, mangled, strlen(mangled) + 1);
        known->matches = label_matches(&feed->regex, feed->pattern, mangled);
        HASH_ADD_KEYPTR(hh, feed->known_names, known->mangled, strlen(mangled), known);
    }
    return known->matches;
}

static void filter(struct feed *feed, struct profile *profile)
{
    if (!feed->pattern)
        return;

    bool *hidden = memory_array(profile->function_count, sizeof *hidden);
    for (size_t i = 0; i < profile->function_count; i++)
        hidden[i] = !matches(feed, profile->functions[i].mangled) &&
                    !label_matches_operator(&feed->regex, feed->pattern, &profile->functions[i]);
    profile_hide(profile, hidden);
    free(hidden);
}

static bool open_source(struct feed *feed, const char *path, struct error *err)
{
    struct stat info;

    /* Looking into a pipe would take bytes from it, and only a snapshot can come through one. */
    if (path && stat(path, &info) == 0 &&
        (S_ISDIR(info.st_mode) || (S_ISREG(info.st_mode) && tail_recognises(path))))
        return recording_open(path, err, &feed->recording);
    if (!snapshot_load(path, err, &feed->profiles[FEED_WHOLE_RUN]))
        return false;
    filter(feed, feed->profiles[FEED_WHOLE_RUN]);
    return true;
}

bool feed_open(const char *path, const char *kernel_pattern, struct error *err, struct feed **ret)
{
    struct feed *feed = memory_array(1, sizeof *feed);

    if (kernel_pattern && name_compile_pattern(&feed->regex, kernel_pattern, err))
        feed->pattern = memory_strdup(kernel_pattern);
    if ((kernel_pattern && !feed->pattern) || !open_source(feed, path, err)) {
        feed_destroy(feed);
        return false;
    }
    feed->store =
        feed->recording ? store_create() : store_share(feed->profiles[FEED_WHOLE_RUN]->store);
    *ret = feed;
    return true;
}

struct feed *feed_load(const char *path, const char *kernel_pattern,
                       const struct source_settings *sources, struct error *err)
{
    struct feed *feed = NULL;

    if (feed_open(path, kernel_pattern, err, &feed) &&
        (!sources || feed_set_sources(feed, sources, err)) && feed_poll(feed, err))
        return feed;
    feed_destroy(feed);
    return NULL;
}

void feed_destroy(struct feed *feed)
{
    if (!feed)
        return;
    HASH_DESTROY(feed->known_names, free);
    if (feed->pattern)
        regfree(&feed->regex);
    free(feed->pattern);
    for (size_t window = 0; window < WINDOW_COUNT; window++)
        profile_destroy(feed->profiles[window]);
    recording_destroy(feed->recording);
    store_release(feed->store);
    free(feed);
}

bool feed_is_recording(const struct feed *feed)
{
    return feed->recording != NULL;
}

const struct recording *feed_recording(const struct feed *feed)
{
    return feed->recording;
}

bool feed_poll(struct feed *feed, struct error *err)
{
    bool changed = false;
    bool ok = !feed->recording || recording_poll(feed->recording, err, &changed);

    for (size_t window = 0; changed && window < WINDOW_COUNT; window++)
        feed->current[window] = false;
    feed->changes += changed;
    return ok;
}

static void note_exit(struct profile *profile, int status)
{
    profile->exit_status = WIFEXITED(status) ? (uint32_t)WEXITSTATUS(status) : 0;
    profile->exit_signal = WIFSIGNALED(status) ? (uint32_t)WTERMSIG(status) : 0;
}

void feed_set_exit(struct feed *feed, int status)
{
    feed->exit = status;
    for (size_t window = 0; window < WINDOW_COUNT; window++) {
        if (feed->profiles[window])
            note_exit(feed->profiles[window], status);
    }
}

uint64_t feed_changes(const struct feed *feed)
{
    return feed->changes;
}

bool feed_set_sources(struct feed *feed, const struct source_settings *settings, struct error *err)
{
    return sources_configure(store_sources(feed->store), settings, err);
}

/* The files of one folder follow each other. */
static void add_folders(struct feed *feed)
{
    char *previous = NULL;

    for (size_t i = 0; i < feed->recording->count; i++) {
        char *path = memory_strdup(feed->recording->files[i]->path);
        char *folder = memory_strdup(dirname(path));

        if (!previous || strcmp(folder, previous) != 0)
            store_add_folder(feed->store, folder);
        free(previous);
        free(path);
        previous = folder;
    }
    free(previous);
}

const struct profile *feed_profile(struct feed *feed, enum feed_window window)
{
    if (!feed->recording)
        return feed->profiles[FEED_WHOLE_RUN];
    if (!feed->current[window]) {
        profile_destroy(feed->profiles[window]);
        add_folders(feed);
        feed->profiles[window] =
            derive_profile(feed->recording, feed->store, window == FEED_RECENT);
        name_tell_apart(feed->profiles[window]);
        label_functions(feed->profiles[window]);
        filter(feed, feed->profiles[window]);
        note_exit(feed->profiles[window], feed->exit);
        feed->current[window] = true;
    }
    return feed->profiles[window];
}

static bool send_request(const struct tail *file, struct record_request request, struct error *err)
{
    char *path = tail_sibling(file, RECORD_REQUEST_SUFFIX);
    int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
    bool ok = fd >= 0 && write(fd, &request, sizeof request) == sizeof request;

    if (!ok)
        error_set(err, "Cannot write to %s: %s.", path, strerror(errno));
    if (fd >= 0)
        close(fd);
    free(path);
    return ok;
}

bool feed_request(struct feed *feed, const struct profile_kernel *kernel,
                  enum record_request_kind kind, struct error *err)
{
    const struct tail *file = feed->recording ? feed->recording->files[kernel->id >> 32] : NULL;

    if (!file || !process_state_is_running(&file->state))
        return error_set(err, "Its process has ended. For exact figures, run it with --exact.");
    return send_request(file, (struct record_request){ kind, (uint32_t)kernel->id }, err);
}

bool feed_zero(struct feed *feed, struct error *err)
{
    bool any = false, ok = true;

    for (size_t i = 0; feed->recording && i < feed->recording->count; i++) {
        const struct tail *file = feed->recording->files[i];

        if (process_state_is_running(&file->state) && !file->state.status.stopped) {
            any = true;
            ok &= send_request(file, (struct record_request){ .kind = RECORD_REQUEST_ZERO }, err);
        }
    }
    return any ? ok : error_set(err, "No process is being recorded now.");
}
