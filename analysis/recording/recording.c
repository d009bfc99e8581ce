#include "analysis/recording/recording.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <uthash.h>

#include "analysis/recording/stack_names.h"
#include "analysis/util/memory.h"
#include "analysis/util/text.h"

#define RUN_PATTERN "run-*"

/* What a folder holds. */
struct contents {
    size_t entries;
    size_t files;
    size_t runs;
};

static void add_file(struct recording *recording, const char *path)
{
    struct tail *tail;

    HASH_FIND_STR(recording->by_path, path, tail);
    if (tail)
        return;
    tail = tail_create(path, &recording->names);
    HASH_ADD_KEYPTR(hh, recording->by_path, tail->path, strlen(path), tail);
    APPEND(recording->files, recording->count, tail);
}

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

static bool is_process_file(const char *name)
{
    return fnmatch("*" RECORD_FILE_SUFFIX, name, 0) == 0;
}

static bool is_run(const char *name)
{
    return fnmatch(RUN_PATTERN, name, 0) == 0;
}

enum depth {
    DEPTH_TOP,     /* its files and sub-folders are taken */
    DEPTH_RUN,     /* its files are taken */
    DEPTH_FOREIGN, /* its entries are only counted */
};

static void scan_subfolder(struct recording *recording, const char *path, const char *name);

static bool scan(struct recording *recording, const char *folder, enum depth depth,
                 struct contents *ret)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, is_visible, versionsort);

    if (count < 0)
        return false;
    *ret = (struct contents){ .entries = (size_t)count };
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        char *path = memory_printf("%s/%s", folder, name);

        ret->files += is_process_file(name);
        ret->runs += is_run(name) && entries[i]->d_type != DT_REG;
        if (is_process_file(name) && depth != DEPTH_FOREIGN)
            add_file(recording, path);
        else if (depth == DEPTH_TOP && entries[i]->d_type != DT_REG)
            scan_subfolder(recording, path, name);
        free(path);
        free(entries[i]);
    }
    free(entries);
    return true;
}

static void scan_subfolder(struct recording *recording, const char *path, const char *name)
{
    struct contents contents = { 0 };
    bool is_read = scan(recording, path, is_run(name) ? DEPTH_RUN : DEPTH_FOREIGN, &contents);
    int cause = errno;
    struct recording_skipped skipped = { 0 };
    struct stat link;

    if (!is_run(name) && contents.files + contents.runs)
        skipped.why = "only sub-folders named " RUN_PATTERN " are read";
    else if (is_run(name) && is_read && !contents.files)
        skipped.why = "no process has recorded anything in it";
    else if (is_run(name) && !is_read && cause != ENOTDIR && lstat(path, &link) == 0)
        skipped.why = strerror(cause);
    snprintf(skipped.name, sizeof skipped.name, "%s", name);
    if (skipped.why)
        APPEND(recording->skipped, recording->skipped_count, skipped);
}

static bool scan_top(struct recording *recording, struct contents *ret)
{
    recording->skipped_count = 0;
    return scan(recording, recording->path, DEPTH_TOP, ret);
}

static size_t count_left_out(const struct recording *recording)
{
    size_t count = recording->skipped_count;

    for (size_t i = 0; i < recording->count; i++)
        count += tail_why_empty(recording->files[i]) != NULL;
    return count;
}

static bool read_files(struct recording *recording, struct error *err, bool *changed)
{
    size_t rows = 0;
    size_t functions = 0;
    bool ok = true;
    bool lost_halfway = false;
    bool any_started = false;

    for (size_t i = 0; i < recording->count; i++) {
        struct tail *tail = recording->files[i];
        struct error own;

        /* One bad file does not stop the others from being followed. Losing one halfway is the
         * worse failure: one that gave nothing at all is only left out. */
        if (!tail_poll(tail, &own, changed) && (ok || tail->state.started)) {
            *err = own;
            ok = false;
            lost_halfway |= tail->state.started;
        }
        any_started |= tail->state.started;
        rows += tail->state.row_count;
        functions += tail->state.function_count;
        if (rows > PROFILE_MAX_ROWS || functions > PROFILE_MAX_ROWS)
            return error_set(err,
                             "cannot read %s: it has more than %s rows or functions.\n"
                             "Open one process's " RECORD_FILE_SUFFIX " file at a time.",
                             recording->path, text_count(PROFILE_MAX_ROWS).text);
    }

    size_t left_out = count_left_out(recording);
    *changed |= left_out != recording->left_out_count;
    recording->left_out_count = left_out;
    return ok || (!lost_halfway && any_started);
}

bool recording_poll(struct recording *recording, struct error *err, bool *changed)
{
    struct contents contents = { 0 };

    if (recording->is_folder && !scan_top(recording, &contents) && errno != ENOENT)
        return error_set(err, "cannot read %s: %s.", recording->path, strerror(errno));
    return read_files(recording, err, changed);
}

/* Before its program starts CUDA, a run's folder has no process file, but may have others. */
static bool is_named_as_run(const char *folder)
{
    char *resolved = realpath(folder, NULL);
    bool named = resolved && is_run(basename(resolved));

    free(resolved);
    return named;
}

static bool find_files(struct recording *recording, struct error *err)
{
    struct contents contents = { 0 };

    recording->is_folder = scan_top(recording, &contents);
    if (!recording->is_folder && errno != ENOTDIR)
        return error_set(err, "cannot read %s: %s.", recording->path, strerror(errno));
    if (!recording->is_folder)
        add_file(recording, recording->path);
    if (!recording->count && contents.entries && !contents.runs &&
        !is_named_as_run(recording->path))
        return error_set(err,
                         "cannot read %s: it is a folder with no recording in it.\n"
                         "Name a snapshot, or a folder that holds " RECORD_FILE_SUFFIX
                         " files or folders named " RUN_PATTERN ".",
                         recording->path);
    return true;
}

static bool check_started(const struct recording *recording, struct error *err)
{
    return recording->is_folder || !tail_why_empty(recording->files[0]) ||
           error_set(err,
                     "cannot read %s: it is cut short before its first record.\n"
                     "Copy it again, or record the run again.",
                     recording->path);
}

bool recording_open(const char *path, struct error *err, struct recording **ret)
{
    struct recording *recording = memory_array(1, sizeof *recording);
    bool changed = false;

    recording->path = memory_strdup(path);
    recording->stack_names = stack_names_create(&recording->names);
    if (!find_files(recording, err) || !read_files(recording, err, &changed) ||
        !check_started(recording, err)) {
        recording_destroy(recording);
        return false;
    }
    *ret = recording;
    return true;
}

void recording_destroy(struct recording *recording)
{
    if (!recording)
        return;
    HASH_DESTROY(recording->by_path, tail_destroy);
    HASH_DESTROY(recording->names, process_name_destroy);
    stack_names_destroy(recording->stack_names);
    free(recording->skipped);
    free(recording->files);
    free(recording->path);
    free(recording);
}

static void leave_out(struct profile *profile, const char *name, const char *why)
{
    profile->left_out[profile->left_out_count++] =
        (struct job_left_out){ profile_field(profile, name, strlen(name)),
                               profile_text(profile, why) };
}

void recording_list_left_out(const struct recording *recording, struct profile *profile)
{
    profile->left_out =
        profile_array(profile, count_left_out(recording), sizeof *profile->left_out);
    for (size_t i = 0; i < recording->count; i++) {
        const struct tail *tail = recording->files[i];

        if (tail_why_empty(tail))
            leave_out(profile,
                      recording->is_folder ? tail->path + strlen(recording->path) + 1
                                           : basename(tail->path),
                      tail_why_empty(tail));
    }
    for (size_t i = 0; i < recording->skipped_count; i++)
        leave_out(profile, recording->skipped[i].name, recording->skipped[i].why);
}
