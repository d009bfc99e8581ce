#include "collectors/cupti/locate.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <glob.h>
#include <libgen.h>
#include <link.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* Patterns for glob, by the kind of folder that they start from. */
#define IN_FOLDER "libcupti.so.{13,12}"
#define IN_ROOT   "{lib64,lib,extras/CUPTI/lib64,targets/*/lib}/" IN_FOLDER
#define IN_SITE   "nvidia/{cu13,cuda_cupti}/lib/" IN_FOLDER
#define IN_PYTHON "{,local/}lib{,64}/python3*/{site,dist}-packages/" IN_SITE

#define MAX_COPIES 64

/* Each release is the first to hold this name, of a call that it exports or traces. */
static const struct {
    const char *name;
    int release;
} marks[] = {
    { "libcupti.so.14", 0 }, /* it may have changed anything */
    { "cuptiProfilerHostGetSinglePassSets", 13020 },
    { "cuGraphExecGetId", 13010 },
    { "libcupti.so.13", 13000 },
    { "cuGreenCtxGetId", 12090 },
    { "cuptiActivityEnableHWTrace", 12080 },
    { "cuptiPmSamplingEnable", 12060 },
    { "cuptiGetGraphExecId", 12040 },
    { "libcupti.so.12", 12000 },
};

/* Whose a copy is. A program that asks for CUPTI by name later gets the one that was loaded first,
 * so that must not be older than its own. */
enum owner {
    MACHINES,
    PROGRAMS
};

struct search {
    int driver_version;
    struct locate_result *result;
    long best_rank;
    struct seen {
        dev_t device;
        ino_t inode;
    } seen[MAX_COPIES];
    size_t seen_count;
    char last_site[PATH_MAX];
};

struct mapping {
    char *bytes;
    size_t size;
};

static bool map_file(const char *path, struct mapping *ret)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status;
    void *bytes = MAP_FAILED;

    if (fd < 0)
        return false;
    if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode))
        bytes = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
    close(fd);
    if (bytes != MAP_FAILED)
        *ret = (struct mapping){ bytes, (size_t)status.st_size };
    return bytes != MAP_FAILED;
}

/* A conda prefix or a toolkit can hold another machine's libraries too, for cross-compiling. */
static bool is_native(const struct mapping *file)
{
    const Elf64_Ehdr *theirs = (const void *)file->bytes;
    Dl_info self;

    return file->size >= sizeof *theirs && memcmp(theirs->e_ident, ELFMAG, SELFMAG) == 0 &&
           dladdr((const void *)is_native, &self) &&
           theirs->e_machine == ((const Elf64_Ehdr *)self.dli_fbase)->e_machine;
}

static int release_of(const char *path)
{
    struct mapping file;
    int release = 0;

    if (!map_file(path, &file))
        return 0;
    for (size_t i = 0; is_native(&file) && i < sizeof marks / sizeof *marks; i++) {
        if (memmem(file.bytes, file.size, marks[i].name, strlen(marks[i].name))) {
            release = marks[i].release;
            break;
        }
    }
    munmap(file.bytes, file.size);
    return release;
}

bool locate_beside(const char *cupti, const char *name, char ret[PATH_MAX])
{
    char resolved[PATH_MAX];

    return realpath(cupti, resolved) &&
           snprintf(ret, PATH_MAX, "%s/%s", dirname(resolved), name) < PATH_MAX &&
           access(ret, R_OK) == 0;
}

static bool is_new(struct search *search, const char *path)
{
    struct stat status;

    if (search->seen_count == MAX_COPIES || stat(path, &status) != 0)
        return false;
    for (size_t i = 0; i < search->seen_count; i++)
        if (search->seen[i].device == status.st_dev && search->seen[i].inode == status.st_ino)
            return false;
    search->seen[search->seen_count++] = (struct seen){ status.st_dev, status.st_ino };
    return true;
}

/* Sampling needs libnvperf, which conda packs apart. Counters came in 12.6, and the last of them in
 * 12.9. Among equals, one that the driver or the
 * program vouches for beats one that relies on minor version compatibility. Newer ones know more
 * chips. */
static long rank(const struct search *search, const char *path, int release, enum owner owner)
{
    char nvperf[PATH_MAX];
    long figures = locate_beside(path, "libnvperf_host.so", nvperf)
                       ? 1 + (release >= 12060) + (release >= 12090)
                       : 0;
    long is_safe = owner == PROGRAMS || release <= search->driver_version;

    return (2 * figures + is_safe) * 100000 + release;
}

/* Of equals the first stays, so the program's own are offered first. */
static void offer(struct search *search, const char *path, enum owner owner)
{
    int release = is_new(search, path) ? release_of(path) : 0;
    long its_rank = release ? rank(search, path, release, owner) : 0;
    struct locate_copy *copy = &search->result->best;

    if (release / 1000 > search->driver_version / 1000)
        copy = &search->result->too_new;
    else if (its_rank > search->best_rank)
        search->best_rank = its_rank;
    else
        return;
    copy->release = release;
    if (*path == '/' || !realpath(path, copy->path))
        snprintf(copy->path, sizeof copy->path, "%s", path);
}

static void offer_matches(struct search *search, const char *pattern, enum owner owner)
{
    glob_t matches = { 0 };

    if (glob(pattern, GLOB_BRACE, NULL, &matches) == 0)
        for (size_t i = 0; i < matches.gl_pathc; i++)
            offer(search, matches.gl_pathv[i], owner);
    globfree(&matches);
}

static void offer_under(struct search *search, const char *folder, const char *pattern,
                        enum owner owner)
{
    char whole[PATH_MAX];
    size_t length = 0;

    if (!folder || !*folder)
        return;
    for (; *folder && length + 2 < sizeof whole; folder++) {
        if (strchr("*?[]{},\\", *folder))
            whole[length++] = '\\';
        whole[length++] = *folder;
    }
    if (snprintf(whole + length, sizeof whole - length, "/%s", pattern) <
        (int)(sizeof whole - length))
        offer_matches(search, whole, owner);
}

/* Only absolute ones: nothing is loaded from wherever the program happens to be. */
static void offer_under_each(struct search *search, const char *variable, const char *pattern,
                             enum owner owner)
{
    for (const char *rest = secure_getenv(variable); rest && *rest;) {
        size_t length = strcspn(rest, ":");
        char folder[PATH_MAX];

        snprintf(folder, sizeof folder, "%.*s", (int)length, rest);
        if (*folder == '/')
            offer_under(search, folder, pattern, owner);
        rest += length + (rest[length] == ':');
    }
}

/* For a file two levels below the root, such as bin/nvcc. Links are not followed: a virtual
 * environment's python is one. */
static void offer_in_root_of(struct search *search, const char *file, const char *pattern,
                             enum owner owner)
{
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%s", file);
    offer_under(search, dirname(dirname(path)), pattern, owner);
}

static void offer_for_library(struct search *search, const char *path)
{
    const char *name = strrchr(path, '/');
    const char *site = strstr(path, "-packages/");
    char folder[PATH_MAX];

    if (!name)
        return;
    if (fnmatch("/libcupti*.so*", name, 0) == 0)
        offer(search, path, PROGRAMS);
    if (fnmatch("/libcudart*.so*", name, 0) == 0 && realpath(path, folder)) {
        offer_in_root_of(search, folder, IN_ROOT, PROGRAMS);
        offer_in_root_of(search, folder, "../cuda_cupti/lib/" IN_FOLDER, PROGRAMS);
    }
    if (site) {
        snprintf(folder, sizeof folder, "%.*s-packages", (int)(site - path), path);
        if (strcmp(folder, search->last_site) != 0)
            offer_under(search, folder, IN_SITE, PROGRAMS);
        memcpy(search->last_site, folder, sizeof folder);
    }
}

static void offer_for_program(struct search *search, const char *path)
{
    char resolved[PATH_MAX];

    if (!path || fnmatch("*/python*", path, 0) != 0 || !realpath(path, resolved))
        return;
    offer_under_each(search, "PYTHONPATH", IN_SITE, PROGRAMS);
    offer_in_root_of(search, path, IN_PYTHON, PROGRAMS);
    offer_in_root_of(search, resolved, IN_PYTHON, MACHINES);
    offer_in_root_of(search, resolved, IN_ROOT, MACHINES);
}

static int offer_for_loaded(struct dl_phdr_info *library, size_t size, void *search)
{
    (void)size;
    offer_for_library(search, library->dlpi_name);
    return 0;
}

/* The program's run path, LD_LIBRARY_PATH and the system's folders. */
static void offer_on_loaders_path(struct search *search)
{
    void *program = dlopen(NULL, RTLD_LAZY);
    Dl_serinfo size, *folders;

    if (!program)
        return;
    if (dlinfo(program, RTLD_DI_SERINFOSIZE, &size) == 0 && (folders = malloc(size.dls_size))) {
        *folders = size;
        if (dlinfo(program, RTLD_DI_SERINFO, folders) == 0)
            for (size_t i = 0; i < folders->dls_cnt; i++)
                offer_under(search, folders->dls_serpath[i].dls_name, IN_FOLDER, PROGRAMS);
        free(folders);
    }
    dlclose(program);
}

/* Every version of the cache's format ends in its paths, as C strings. */
static void offer_in_loaders_cache(struct search *search)
{
    struct mapping cache;

    if (!map_file("/etc/ld.so.cache", &cache))
        return;
    for (const char *text = cache.bytes, *end;
         (end = memchr(text, '\0', (size_t)(cache.bytes + cache.size - text))); text = end + 1)
        if (*text == '/' && fnmatch("*/libcupti.so.1[23]", text, 0) == 0)
            offer(search, text, PROGRAMS);
    munmap(cache.bytes, cache.size);
}

static void offer_beside_nvcc(struct search *search)
{
    for (const char *rest = secure_getenv("PATH"); rest && *rest;) {
        size_t length = strcspn(rest, ":");
        char nvcc[PATH_MAX], resolved[PATH_MAX];

        snprintf(nvcc, sizeof nvcc, "%.*s/nvcc", (int)length, rest);
        if (*rest == '/' && realpath(nvcc, resolved))
            offer_in_root_of(search, resolved, IN_ROOT, MACHINES);
        rest += length + (rest[length] == ':');
    }
}

static void offer_installed(struct search *search)
{
    offer_under_each(search, "CUDA_HOME", IN_ROOT, MACHINES);
    offer_under_each(search, "CUDA_PATH", IN_ROOT, MACHINES);
    offer_under_each(search, "CONDA_PREFIX", "{" IN_ROOT "," IN_PYTHON "}", MACHINES);
    offer_under_each(search, "VIRTUAL_ENV", IN_PYTHON, MACHINES);
    offer_under_each(search, "HOME", ".local/" IN_PYTHON, MACHINES);
    offer_matches(search, "{/usr/local/cuda,/usr/local/cuda-*,/opt/cuda}/" IN_ROOT, MACHINES);
    offer_beside_nvcc(search);
}

void locate_cupti_at(int driver_version, const char *pin, struct locate_result *ret)
{
    struct search search = { .driver_version = driver_version, .result = ret };

    ret->best.release = ret->too_new.release = 0;
    offer(&search, pin, PROGRAMS);
    offer_under(&search, pin, IN_FOLDER, PROGRAMS);
}

void locate_cupti(int driver_version, const char *const *files, struct locate_result *ret)
{
    struct search search = { .driver_version = driver_version, .result = ret };
    const char *pin = secure_getenv(LOCATE_ENV_PIN);

    if (pin && *pin) {
        locate_cupti_at(driver_version, pin, ret);
        return;
    }
    ret->best.release = ret->too_new.release = 0;
    if (files) {
        for (size_t i = 0; files[i]; i++)
            offer_for_library(&search, files[i]);
        offer_for_program(&search, files[0]);
    } else {
        dl_iterate_phdr(offer_for_loaded, &search);
        /* After a script's "#!" line, this is the interpreter as that line names it. */
        offer_for_program(&search, program_invocation_name);
        /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
        offer_for_program(&search, (const char *)getauxval(AT_EXECFN));
    }
    offer_on_loaders_path(&search);
    offer_in_loaders_cache(&search);
    offer_installed(&search);
}
