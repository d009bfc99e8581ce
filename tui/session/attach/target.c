#include "tui/session/attach/target.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <linux/capability.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "analysis/util/memory.h"
#include "analysis/util/strbuf.h"
#include "analysis/util/text.h"
#include "collectors/record/redact.h"
#include "tui/session/program/capability.h"

#define DELETED " (deleted)"

/* The values of kernel.yama.ptrace_scope. */
enum {
    YAMA_OFF,
    YAMA_NO_ATTACH = 3,
};

struct status {
    char state;
    int process, tracer;
    unsigned owner;
};

static bool read_status(int pid, struct status *ret)
{
    FILE *file = fopen(phrase_printf("/proc/%d/status", pid).text, "re");
    char line[256];

    *ret = (struct status){ 0 };
    while (file && fgets(line, sizeof line, file)) {
        sscanf(line, "State: %c", &ret->state);
        sscanf(line, "Tgid: %d", &ret->process);
        sscanf(line, "TracerPid: %d", &ret->tracer);
        sscanf(line, "Uid: %*u %u", &ret->owner);
    }
    if (file)
        fclose(file);
    return ret->state && ret->state != 'Z' && ret->state != 'X';
}

static char *read_command(int pid)
{
    int fd = open(phrase_printf("/proc/%d/cmdline", pid).text, O_RDONLY | O_CLOEXEC);
    char line[4096] = "";
    ssize_t read_bytes = fd < 0 ? 0 : read(fd, line, sizeof line - 1);
    size_t size = read_bytes > 0 ? (size_t)read_bytes - (line[read_bytes - 1] == '\0') : 0;

    if (fd >= 0)
        close(fd);
    size = redact_arguments(line, size);
    for (size_t i = 0; i < size; i++)
        line[i] = (char)(line[i] ? line[i] : ' ');
    return text_valid(line, size);
}

static void add_mapping(struct target *target, char *line)
{
    struct target_mapping mapping = { 0 };
    char access[5];
    int path_at = 0;

    line[strcspn(line, "\n")] = '\0';
    if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %*s %*s %n", &mapping.start,
               &mapping.end, access, &mapping.offset, &path_at) != 4)
        return;

    /* As the C library is, once it has been upgraded. */
    char *deleted = strstr(line, DELETED);
    if (deleted && strcmp(deleted, DELETED) == 0)
        *deleted = '\0';
    mapping.is_code = strcmp(access, "r-xp") == 0;
    mapping.path = memory_strdup(path_at ? line + path_at : "");
    APPEND(target->mappings, target->mapping_count, mapping);
}

static bool read_mappings(struct target *target)
{
    FILE *file = fopen(phrase_printf("/proc/%d/maps", target->pid).text, "re");
    char *line = NULL;
    size_t room = 0;

    if (!file)
        return false;
    target->maps = fcntl(fileno(file), F_DUPFD_CLOEXEC, 0);
    while (getline(&line, &room, file) > 0)
        add_mapping(target, line);
    free(line);
    fclose(file);
    return true;
}

static bool has_driver(const struct target *target)
{
    for (size_t i = 0; i < target->mapping_count; i++)
        if (target_mapping_is(&target->mappings[i], "libcuda.so*"))
            return true;
    return false;
}

static int yama_scope(void)
{
    FILE *file = fopen("/proc/sys/kernel/yama/ptrace_scope", "re");
    int digit = file ? fgetc(file) : '0';

    if (file)
        fclose(file);
    return digit - '0';
}

static bool refuse_permission(int pid, int error, struct error *err)
{
    int scope = yama_scope();

    if (error != EACCES && error != EPERM)
        return error_set(err, "Its memory cannot be read: %s.", strerror(error));
    if (scope == YAMA_NO_ATTACH)
        return error_set(err, "kernel.yama.ptrace_scope is 3, which forbids that until the machine "
                              "restarts. Start it as `warptop PROGRAM`.");
    if (capability_is_held(CAP_SYS_PTRACE))
        return error_set(err, "A seccomp filter, SELinux or AppArmor denies ptrace. "
                              "Start it as `warptop PROGRAM`.");

    const char *cause = scope > YAMA_OFF ? "kernel.yama.ptrace_scope is above 0"
                                         : "it has privileges of its own, or is not dumpable";
    if (!capability_is_possible(CAP_SYS_PTRACE))
        return error_set(err,
                         "That takes CAP_SYS_PTRACE, since %s. If this is a container, start it "
                         "with --cap-add SYS_PTRACE.",
                         cause);
    return error_set(err, "That takes CAP_SYS_PTRACE, since %s. Run: warptop attach --sudo %d",
                     cause, pid);
}

static bool refuse_owner(int pid, unsigned owner, struct error *err)
{
    const struct passwd *user = getpwuid(owner);
    struct phrase name = user ? phrase_printf("%s", user->pw_name) : phrase_printf("\\#%u", owner);

    return error_set(
        err,
        "It is another user's, and a recording is for its owner alone. Run: sudo -u %s "
        "warptop attach %d",
        name.text, pid);
}

bool target_init(struct target *target, int pid, struct error *err)
{
    struct status status;

    *target = (struct target){ .pid = pid, .maps = -1 };
    if (!read_status(pid, &status))
        return error_set(err, "There is no such process here. One in another container or on "
                              "another host must be attached to from there.");
    if (status.process != pid)
        return error_set(err, "That is a thread of process %d.", status.process);

    bool is_listed = read_mappings(target);
    int error = errno;
    if (is_listed && !has_driver(target))
        return error_set(err, "It has not loaded the CUDA driver. `warptop` by itself lists the "
                              "processes that use a GPU.");
    if (status.owner != geteuid())
        return refuse_owner(pid, status.owner, err);
    if (!is_listed)
        return refuse_permission(pid, error, err);
    if (status.tracer)
        return error_set(err, "Process %d is debugging or tracing it. Detach that first.",
                         status.tracer);
    if (status.state == 'T')
        return error_set(err, "It is stopped. Continue it first, with `fg`, `bg` or SIGCONT.");
    target->command = read_command(pid);
    /* Reading takes the same permission as ptrace, which is checked before the address is. */
    return target_read(target, target->mappings[0].start, &(char){ 0 }, 1) || errno == EFAULT ||
           refuse_permission(pid, errno, err);
}

void target_deinit(struct target *target)
{
    for (size_t i = 0; i < target->mapping_count; i++)
        free(target->mappings[i].path);
    free(target->mappings);
    free(target->command);
    if (target->maps >= 0)
        close(target->maps);
}

bool target_uses_cuda(int pid)
{
    struct target target = { .pid = pid, .maps = -1 };
    bool uses = read_mappings(&target) && has_driver(&target);

    target_deinit(&target);
    return uses;
}

bool target_read(const struct target *target, uint64_t address, void *ret, size_t size)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): an address in that process */
    struct iovec ours = { ret, size }, theirs = { (void *)address, size };

    return process_vm_readv(target->pid, &ours, 1, &theirs, 1, 0) == (ssize_t)size;
}

const struct target_mapping *target_mapping_at(const struct target *target, uint64_t address)
{
    for (size_t i = 0; i < target->mapping_count; i++)
        if (target->mappings[i].start <= address && address < target->mappings[i].end)
            return &target->mappings[i];
    return NULL;
}

bool target_mapping_is(const struct target_mapping *mapping, const char *pattern)
{
    const char *slash = strrchr(mapping->path, '/');

    return fnmatch(pattern, slash ? slash + 1 : mapping->path, FNM_EXTMATCH) == 0;
}

/* Some sandboxes have no such link, and no mounts of a process's own either. */
bool target_sees(const struct target *target, const char *path)
{
    struct phrase root = phrase_printf("/proc/%d/root", target->pid);
    char *theirs = memory_printf("%s%s", root.text, path);
    struct stat a, b;
    bool sees = (lstat(root.text, &a) != 0 && errno == ENOENT) ||
                (stat(path, &a) == 0 && stat(theirs, &b) == 0 && a.st_dev == b.st_dev &&
                 a.st_ino == b.st_ino);

    free(theirs);
    return sees;
}

/* Once it has ended or has called exec, its old list reads as empty. */
bool target_is_alive(const struct target *target)
{
    char byte;

    return pread(target->maps, &byte, 1, 0) == 1;
}
