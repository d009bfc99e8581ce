#include "tui/session/attach/injection.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "analysis/util/util.h"
#include "collectors/record/clock.h"
#include "collectors/record/format.h"
#include "tui/session/attach/borrow.h"
#include "tui/session/attach/image.h"
#include "tui/session/run/installed.h"

#define REFUSAL_LINK "refusal"
/* Loading CUPTI from a cold disk takes seconds. */
#define TIMEOUT_S 30
#define POLL_NS   (2 * CLOCK_MS)

/* Objects that are never unloaded. */
#define LASTING "@(" BORROW_LIBC "|ld-*.so*|libcuda.so*|@(libm|librt)@(.so.*|-2.*.so))"

#define START_INSTEAD " Start it as `warptop PROGRAM`."

static bool has_sanitizer(const struct target *target)
{
    static const char *const marks[] = { "__asan_init", "__tsan_init", "__msan_init" };

    for (size_t i = 0; i < COUNT(marks); i++)
        if (image_find_function(target, "*", marks[i]))
            return true;
    return false;
}

static bool find_functions(const struct target *target, struct stub_arguments *arguments)
{
    const struct {
        const char *name;
        uint64_t *address;
    } wanted[] = {
        { "__errno_location", &arguments->errno_location },
        { "pthread_create", &arguments->pthread_create },
        { "pthread_detach", &arguments->pthread_detach },
        { "dlopen", &arguments->dlopen },
        { "dlsym", &arguments->dlsym },
        { "dlerror", &arguments->dlerror },
        { "symlink", &arguments->symlink },
    };

    for (size_t i = 0; i < COUNT(wanted); i++)
        if (!(*wanted[i].address = image_find_function(target, BORROW_LIBC, wanted[i].name)))
            return false;
    return true;
}

static bool copy_path(char to[ATTACH_PATH_BYTES], const char *path, const char *more,
                      struct error *err)
{
    return snprintf(to, ATTACH_PATH_BYTES, "%s%s", path, more) < ATTACH_PATH_BYTES ||
           error_set(err, "A path is too long to hand over: %s", path);
}

/* Absolute, because the process has a working folder of its own. */
static bool pass_cupti_on(struct attach_request *request, struct error *err)
{
    const char *pin = getenv(RECORD_ENV_CUPTI);
    char path[PATH_MAX];

    return !pin || !*pin || copy_path(request->cupti, realpath(pin, path) ? path : pin, "", err);
}

bool injection_init(struct injection *injection, int pid, struct error *err)
{
    const struct target *target = &injection->target;
    struct stub_arguments *arguments = &injection->arguments;
    char collector[PATH_MAX];

    *arguments = (struct stub_arguments){ .entry = ATTACH_ENTRY };
    if (!target_init(&injection->target, pid, err) ||
        !installed_find(INSTALLED_COLLECTOR, err, collector))
        return false;
    if (stub_bytes == 0)
        return error_set(err, BORROW_UNSUPPORTED);
    if (!target_sees(target, collector))
        return error_set(
            err, "It cannot see %s. If it is in a container, install and run warptop there.",
            collector);
    /* Their runtimes end a program that loads CUPTI's libraries, or has a thread unknown to them.
     */
    if (has_sanitizer(target))
        return error_set(err, "It runs under a sanitizer, which would end it. Build it without.");
    if (image_count(target, "libc@(.so.*|-2.*.so)") != 1 || !find_functions(target, arguments))
        return error_set(err, "It does not have exactly one copy of glibc." START_INSTEAD);
    if (!(injection->code = image_find_padding(target, LASTING, stub_bytes)))
        return error_set(err, "Its libraries have no room for the code that loads the "
                              "collector." START_INSTEAD);
    return copy_path(arguments->collector, collector, "", err) &&
           pass_cupti_on(&arguments->request, err);
}

void injection_deinit(struct injection *injection)
{
    target_deinit(&injection->target);
}

static bool await_collector(const struct target *target, const struct run_folder *recording,
                            struct error *err)
{
    uint64_t deadline_ns = clock_steady_ns() + TIMEOUT_S * CLOCK_S;
    char refusal[sizeof err->text] = "";

    while (!run_folder_has_process(recording) || !run_folder_running(recording)) {
        if (readlinkat(recording->fd, REFUSAL_LINK, refusal, sizeof refusal - 1) > 0) {
            unlinkat(recording->fd, REFUSAL_LINK, 0);
            return error_set(err, "%s", refusal);
        }
        if (!target_is_alive(target))
            return error_set(err, "It has ended.");
        if (clock_steady_ns() >= deadline_ns)
            return error_set(err,
                             "The collector has not answered in %d s. The process may be stopped, "
                             "or stuck in loading a library.",
                             TIMEOUT_S);
        clock_sleep_ns(POLL_NS);
    }
    return true;
}

bool injection_run(struct injection *injection, struct error *err, struct run_folder *ret)
{
    const struct target *target = &injection->target;
    struct stub_arguments *arguments = &injection->arguments;

    if (!run_folder_create(ret, err))
        return false;

    bool is_shared =
        target_sees(target, ret->path) ||
        error_set(err, "It cannot see %s. Set " RECORD_ENV_ROOT " to a folder that both can.",
                  ret->path);
    if (is_shared && copy_path(arguments->request.folder, ret->path, "", err) &&
        copy_path(arguments->refusal, ret->path, "/" REFUSAL_LINK, err) &&
        borrow_thread(target, injection->code, arguments, err) && await_collector(target, ret, err))
        return true;
    run_folder_remove(ret);
    run_folder_deinit(ret);
    return false;
}
