#include "tui/session/run/run_folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/util/memory.h"
#include "analysis/util/strbuf.h"
#include "analysis/util/util.h"
#include "collectors/record/folder.h"
#include "collectors/record/plan.h"
#include "collectors/record/request.h"

#define NAME_PREFIX "run-"
#define HEX         "[0-9a-f]"

/* A collector's or a keeper's. A folder with none is no recording, whatever its name. */
#define PROCESS_FILES "@(*" RECORD_FILE_SUFFIX "|[0-9]*-keeper)"
/* Whatever a collector keeps beside its file. */
#define SIDE_FILES "[0-9]*-" HEX HEX HEX HEX HEX HEX ".*"
/* Anything else in the folder is the user's, and stays. */
#define OUR_FILES                                                                                  \
    "@(" PROCESS_FILES "|" SIDE_FILES "|*" RECORD_REQUEST_SUFFIX                                   \
    "|????????????????.cubin|????????????????.symbols|.*.draft|" PLAN_FILE "|" PLAN_RESULTS_FILE   \
    "|" RUN_FOLDER_LOG ")"

static bool refuse_root(const char *path, int error, struct error *err)
{
    struct stat info;
    const char *cause = strerror(error);

    if (lstat(path, &info) == 0 && S_ISLNK(info.st_mode))
        cause = "it is a symbolic link";
    else if (error == EPERM && lstat(path, &info) == 0 && info.st_uid != geteuid())
        cause = "it belongs to another user";
    return error_set(err,
                     "cannot keep recordings in %s: %s.\n"
                     "Set " RECORD_ENV_ROOT " to a folder of your own.",
                     path, cause);
}

static bool hold(struct run_folder *recording)
{
    recording->fd = folder_open(recording->path);
    if (recording->fd < 0)
        return false;
    flock(recording->fd, LOCK_SH);
    return true;
}

bool run_folder_create(struct run_folder *recording, struct error *err)
{
    recording->fd = -1;
    return (folder_create(recording->path) && hold(recording)) ||
           refuse_root(recording->path, errno, err);
}

/* Whether a name in the folder matches the pattern, and passes the test if there is one. */
static bool any_file(int folder_fd, const char *pattern,
                     bool (*test)(int folder_fd, const char *name))
{
    struct dirent **entries = NULL;
    int count = scandirat(folder_fd, ".", &entries, NULL, NULL);
    bool found = false;

    for (int i = 0; i < count; i++) {
        if (!found && fnmatch(pattern, entries[i]->d_name, FNM_EXTMATCH) == 0)
            found = !test || test(folder_fd, entries[i]->d_name);
        free(entries[i]);
    }
    free((void *)entries);
    return found;
}

void run_folder_join(struct run_folder *recording, const char *path)
{
    char named_root[PATH_MAX];
    char root[PATH_MAX];

    recording->fd = -1;
    folder_root(named_root);
    if (!realpath(named_root, root) || !realpath(path, recording->path))
        return;

    const char *name = strrchr(recording->path, '/') + 1;
    if (name == recording->path + strlen(root) + 1 &&
        strncmp(recording->path, root, strlen(root)) == 0 &&
        strncmp(name, NAME_PREFIX, strlen(NAME_PREFIX)) == 0 && hold(recording) &&
        !any_file(recording->fd, PROCESS_FILES, NULL))
        run_folder_deinit(recording);
}

void run_folder_deinit(struct run_folder *recording)
{
    if (recording->fd >= 0)
        close(recording->fd);
    recording->fd = -1;
}

static bool is_locked(int folder_fd, const char *name)
{
    struct flock lock = { .l_type = F_RDLCK, .l_whence = SEEK_SET };
    struct stat info;
    int fd = openat(folder_fd, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);

    /* A file that has just gone, or been replaced, shows a collector that is compacting. */
    if (fd < 0)
        return errno == ENOENT;

    bool locked = (fcntl(fd, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK) ||
                  (fstat(fd, &info) == 0 && S_ISREG(info.st_mode) && info.st_nlink == 0);
    close(fd);
    return locked;
}

static bool remove_file(int folder_fd, const char *name)
{
    unlinkat(folder_fd, name, 0);
    return false;
}

bool run_folder_running(const struct run_folder *recording)
{
    return any_file(recording->fd, "*", is_locked);
}

bool run_folder_has_process(const struct run_folder *recording)
{
    return any_file(recording->fd, PROCESS_FILES, NULL);
}

void run_folder_remove(struct run_folder *recording)
{
    if (recording->fd < 0 || run_folder_running(recording) ||
        flock(recording->fd, LOCK_EX | LOCK_NB) != 0)
        return;
    any_file(recording->fd, OUR_FILES, remove_file);
    rmdir(recording->path);
    run_folder_deinit(recording);
}

static int compare_entries(const void *left, const void *right)
{
    const struct run_folder_entry *a = left;
    const struct run_folder_entry *b = right;

    return THEN(b->running - a->running,
                THEN(ORDER(b->changed, a->changed), strcmp(a->path, b->path)));
}

static bool describe(const char *root, const char *name, int pid, struct run_folder_entry *entry)
{
    if (strncmp(name, NAME_PREFIX, strlen(NAME_PREFIX)) != 0)
        return false;

    char *path = memory_printf("%s/%s", root, name);
    int fd = folder_open(path);
    struct phrase of_pid = phrase_printf("%d-*", pid);
    struct stat info;
    bool wanted = fd >= 0 && fstat(fd, &info) == 0 &&
                  (pid == 0 || fnmatch(of_pid.text, name + strlen(NAME_PREFIX), 0) == 0 ||
                   any_file(fd, of_pid.text, NULL));

    if (wanted)
        *entry = (struct run_folder_entry){ path, any_file(fd, "*", is_locked), info.st_mtime };
    else
        free(path);
    close(fd);
    return wanted;
}

bool run_folder_list(int pid, struct error *err, struct run_folder_entry **ret, size_t *count)
{
    char root[PATH_MAX];
    struct dirent **names = NULL;
    int name_count = 0;

    folder_root(root);
    int fd = folder_open(root);
    if (fd >= 0) {
        name_count = scandirat(fd, ".", &names, NULL, NULL);
        close(fd);
    }
    if (name_count < 0 || (fd < 0 && errno != ENOENT))
        return refuse_root(root, errno, err);

    *ret = memory_array((size_t)name_count, sizeof **ret);
    *count = 0;
    for (int i = 0; i < name_count; i++) {
        *count += describe(root, names[i]->d_name, pid, *ret + *count);
        free(names[i]);
    }
    free((void *)names);
    qsort(*ret, *count, sizeof **ret, compare_entries);
    return true;
}

void run_folder_list_destroy(struct run_folder_entry *entries, size_t count)
{
    for (size_t i = 0; i < count; i++)
        free(entries[i].path);
    free(entries);
}

bool run_folder_is_running_for(int pid)
{
    struct run_folder_entry *entries = NULL;
    size_t count = 0;
    bool is_running = run_folder_list(pid, &(struct error){ "" }, &entries, &count) && count &&
                      entries[0].running;

    run_folder_list_destroy(entries, count);
    return is_running;
}
