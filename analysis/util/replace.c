#include "analysis/util/replace.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/util/memory.h"

/* A new file beside the one that it will replace. */
struct draft {
    char *target;
    char *path;
    bool exists; /* at that path */
    int fd;
    bool in_place;
    bool foreign; /* the target holds something else, which must stay */
    bool too_large;
};

static bool fail(const struct draft *draft, const char *path, const struct file_format *format,
                 struct error *err)
{
    if (draft->foreign)
        return error_set(err,
                         "will not replace %s: it is not %s.\nChoose another path, or remove it.",
                         path, format->name);
    if (draft->too_large)
        return error_set(
            err,
            "will not write %s: %s of over %llu MiB cannot be opened.\nKeep the recording instead.",
            path, format->name, (unsigned long long)format->most_bytes >> 20);

    const char *remedy = errno == ENOENT   ? "Create its folder first"
                         : errno == EISDIR ? "Name a file inside it"
                         : errno == ENOSPC || errno == EDQUOT
                             ? "Free some space"
                             : "Check the path and its permissions";

    return error_set(err, "cannot write %s: %s.\n%s, or choose another path.", path,
                     strerror(errno), remedy);
}

static bool create_beside(struct draft *draft, mode_t mode)
{
    int folder_bytes = (int)(strrchr(draft->target, '/') + 1 - draft->target);

    /* mkstemp would ignore the umask, and node_exporter runs as another user. */
    for (unsigned attempt = 0;; attempt++) {
        draft->path = memory_printf("%.*s.warptop-%d-%u.tmp", folder_bytes, draft->target,
                                    (int)getpid(), attempt);
        draft->fd = open(draft->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        draft->exists = draft->fd >= 0;
        if (draft->exists || errno != EEXIST)
            return draft->exists;
        free(draft->path);
    }
}

/* The standard stream that already goes to this file, or -1. Replacing the file would lose what
 * others have written to that stream. */
static int stream_to(const struct stat *file)
{
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++) {
        struct stat stream;

        if (fstat(fd, &stream) == 0 && stream.st_dev == file->st_dev &&
            stream.st_ino == file->st_ino)
            return fd;
    }
    return -1;
}

/* The absolute path of the file that writing to path would reach or make, which the caller frees;
 * or NULL, with errno set. */
static char *resolve(const char *path)
{
    char *target = realpath(path, NULL);

    if (target || errno != ENOENT || !*path || path[strlen(path) - 1] == '/')
        return target;

    char link[PATH_MAX] = "";
    char *copy = memory_strdup(path);
    char *folder = realpath(dirname(copy), NULL);
    const char *slash = strrchr(path, '/');

    if (folder && readlink(path, link, sizeof link - 1) > 0) {
        char *next = *link == '/' ? memory_strdup(link) : memory_printf("%s/%s", folder, link);

        target = resolve(next);
        free(next);
    } else if (folder) {
        target = memory_printf("%s/%s", folder, slash ? slash + 1 : path);
    }
    free(folder);
    free(copy);
    return target;
}

static bool is_foreign(const char *path, const struct stat *file, const struct file_format *format)
{
    return S_ISBLK(file->st_mode) ||
           (S_ISREG(file->st_mode) && file->st_size > 0 && !format->recognize(path));
}

/* Failures set errno, or foreign. */
static bool draft_init(struct draft *draft, const char *path, const struct file_format *format)
{
    struct stat old;

    *draft = (struct draft){ .fd = -1 };
    if (stat(path, &old) != 0) {
        draft->target = resolve(path);
        return draft->target && create_beside(draft, 0666);
    }
    if (S_ISDIR(old.st_mode)) {
        errno = EISDIR;
        return false;
    }

    int stream = stream_to(&old);
    draft->in_place = stream >= 0 || !S_ISREG(old.st_mode);
    if (stream >= 0)
        return (draft->fd = fcntl(stream, F_DUPFD_CLOEXEC, 0)) >= 0;
    draft->foreign = is_foreign(path, &old, format);
    if (draft->foreign || access(path, W_OK) != 0)
        return false;
    if (draft->in_place)
        return true;
    draft->target = resolve(path);
    return draft->target && create_beside(draft, 0600) &&
           fchmod(draft->fd, old.st_mode & 0777) == 0;
}

static void draft_deinit(struct draft *draft)
{
    if (draft->fd >= 0)
        close(draft->fd);
    if (draft->exists)
        unlink(draft->path);
    free(draft->path);
    free(draft->target);
}

bool replace_check(const char *path, const struct file_format *format, struct error *err)
{
    struct draft draft;
    bool ok = draft_init(&draft, path, format) || fail(&draft, path, format, err);

    draft_deinit(&draft);
    return ok;
}

struct replacement {
    struct draft draft;
    const char *path;
    const struct file_format *format;
    FILE *out;
};

struct replacement *replace_begin(const char *path, const struct file_format *format,
                                  struct error *err)
{
    struct replacement *replacement = memory_array(1, sizeof *replacement);
    struct draft *draft = &replacement->draft;

    replacement->path = path;
    replacement->format = format;
    if (draft_init(draft, path, format))
        replacement->out = draft->fd < 0 ? fopen(path, "we") : fdopen(draft->fd, "w");
    if (!replacement->out) {
        fail(draft, path, format, err);
        replace_cancel(replacement);
        return NULL;
    }
    draft->fd = -1;
    return replacement;
}

FILE *replace_stream(const struct replacement *replacement)
{
    return replacement->out;
}

void replace_cancel(struct replacement *replacement)
{
    if (replacement->out)
        fclose(replacement->out);
    draft_deinit(&replacement->draft);
    free(replacement);
}

static bool close_stream(struct replacement *replacement)
{
    struct draft *draft = &replacement->draft;
    uint64_t most_bytes = replacement->format->most_bytes;
    FILE *out = replacement->out;

    replacement->out = NULL;
    draft->too_large = !draft->in_place && most_bytes && ftello(out) > (off_t)most_bytes;

    bool ok = !draft->too_large && fflush(out) == 0 && !ferror(out) &&
              (draft->in_place || fsync(fileno(out)) == 0);
    int cause = errno;
    if (fclose(out) != 0 && ok)
        return false;
    errno = cause;
    return ok;
}

bool replace_finish(struct replacement *replacement, struct error *err)
{
    struct draft *draft = &replacement->draft;
    const struct file_format *format = replacement->format;
    bool is_written = close_stream(replacement);
    struct stat now;

    /* Something else may have been put there since the draft was begun. Both then stay. */
    bool is_taken = is_written && !draft->in_place && stat(draft->target, &now) == 0 &&
                    is_foreign(draft->target, &now, format);
    bool ok =
        is_written && !is_taken && (draft->in_place || rename(draft->path, draft->target) == 0);

    if (is_taken)
        error_set(
            err,
            "will not replace %s: something else was put there meanwhile.\nThe new one is at %s.",
            replacement->path, draft->path);
    else if (!ok)
        fail(draft, replacement->path, format, err);
    draft->exists &= !ok && !is_taken;
    replace_cancel(replacement);
    return ok;
}

bool replace_file(const char *path, const struct file_format *format, const void *data,
                  struct error *err)
{
    struct replacement *replacement = replace_begin(path, format, err);

    if (!replacement)
        return false;
    format->write(data, replacement->out);
    return replace_finish(replacement, err);
}

bool replace_same_target(const char *path, const char *other)
{
    char *targets[] = { resolve(path), resolve(other) };
    bool same = targets[0] && targets[1] && strcmp(targets[0], targets[1]) == 0;

    free(targets[0]);
    free(targets[1]);
    return same;
}

bool replace_starts_with(const char *path, const char *signature)
{
    FILE *file = fopen(path, "re");

    if (!file)
        return false;
    while (*signature && getc(file) == (unsigned char)*signature)
        signature++;
    fclose(file);
    return !*signature;
}
