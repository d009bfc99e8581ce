#include "tui/session/run/run.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/model/profile_code.h"
#include "analysis/output/json/snapshot.h"
#include "analysis/util/memory.h"
#include "collectors/record/events.h"
#include "collectors/record/redact.h"
#include "tui/session/program/inherited.h"
#include "tui/session/run/archive.h"
#include "tui/session/run/installed.h"
#include "tui/util/clock.h"
#include "tui/util/status.h"

#define INJECTION_VARIABLE "CUDA_INJECTION64_PATH"

#define FIRST_PREFETCH_MS 40
#define PREFETCH_SLOWING  1.05 /* most kernels appear early */
#define LAST_PREFETCH_MS  5000
#define IDLE_PER_WORK     50

bool run_can_inject(const char *collector, struct error *err)
{
    const char *taken = getenv(INJECTION_VARIABLE);

    if (!taken || !*taken || strcmp(basename(taken), basename(collector)) == 0)
        return true;
    return error_set(err,
                     "another tool has set " INJECTION_VARIABLE " (to %s), and CUDA loads only one."
                     "\nRun warptop outside that tool, or unset the variable.",
                     taken);
}

/* The log outlasts the recording, unless there is no archive to put it in. */
static bool open_log(struct run *run, const char *last_stem, struct error *err)
{
    run->stem = last_stem ? archive_next_stem(last_stem) : archive_new_stem(err);
    run->log_path = run->stem ? memory_printf("%s" ARCHIVE_LOG_SUFFIX, run->stem)
                              : memory_printf("%s/" RUN_FOLDER_LOG, run->recording.path);
    run->log_fd = open(run->log_path, O_RDWR | O_APPEND | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (run->log_fd < 0)
        return error_set(err, "cannot keep the program's output in %s: %s.", run->log_path,
                         strerror(errno));
    flock(run->log_fd, LOCK_SH); /* the keeper shares it, so pruning spares the log while in use */
    if (run->stem && symlinkat(run->log_path, run->recording.fd, RUN_FOLDER_LOG) != 0)
        errno = 0; /* only `warptop attach` misses it */
    return true;
}

static bool log_is_empty(const struct run *run)
{
    struct stat log;

    return run->log_fd < 0 || (fstat(run->log_fd, &log) == 0 && log.st_size == 0);
}

static void remove_empty_log(struct run *run)
{
    if (run->log_fd >= 0 && log_is_empty(run))
        unlink(run->log_path);
}

static bool write_plan(const struct run *run, struct error *err)
{
    const struct run_plan *plan = run->spec->plan;
    int fd = openat(run->recording.fd, PLAN_FILE, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    FILE *file = fd < 0 ? NULL : memory_check(fdopen(fd, "w"));
    bool ok = file && fwrite(plan, plan_bytes(plan->count), 1, file) == 1;

    return (file && fclose(file) == 0 && ok) ||
           error_set(err, "cannot write to %s: %s.", run->recording.path, strerror(errno));
}

/* Returns 0 or an errno. */
static int start_program(struct run *run, const char *collector)
{
    const char *nvtx = getenv(RECORD_ENV_NVTX);
    enum settings_instrument instrument = run->spec->complete ? SETTINGS_PC : run->spec->instrument;
    const struct program_setting settings[] = {
        { INJECTION_VARIABLE, collector },
        { RECORD_ENV_FOLDER, run->recording.path },
        { RECORD_ENV_NVTX, nvtx && *nvtx ? NULL : collector },
        { RECORD_ENV_KERNEL, run->spec->kernel_pattern },
        { RECORD_ENV_TRACE_ONLY, run->spec->trace_only ? "1" : NULL },
        { RECORD_ENV_EXACT, run->spec->exact ? "1" : NULL },
        { SETTINGS_ENV_INSTRUMENT, instrument ? settings_instruments[instrument] : NULL },
        { RECORD_ENV_OVERHEAD, run->spec->overhead },
        { RECORD_ENV_SKIP, run->spec->skip },
        { RECORD_ENV_TIMELINE, run->spec->timeline ? "1" : NULL },
        { 0 },
    };
    struct program_spec spec = {
        .argv = run->spec->argv,
        .settings = settings,
        .folder_fd = run->recording.fd,
        .log_fd = run->log_fd,
        .unattended = run->spec->unattended,
        .profiled = true,
    };

    inherited_rewind_input();
    return program_start(&spec, &run->program);
}

/* Why a program would not start, in words that name the likely slip. meant is the command that its
 * name resembles, or NULL. Returns the status that a shell would give. */
static int explain_exec(const char *program, const char *meant, int error, struct error *err)
{
    struct stat info = { 0 };
    bool is_here = stat(program, &info) == 0 && S_ISREG(info.st_mode);
    bool is_path = strchr(program, '/') != NULL;

    if (error == EACCES && S_ISDIR(info.st_mode))
        error_set(err, "cannot run %s: it is a folder.\nTo open a recording, use `warptop view`.",
                  program);
    else if (error == EACCES)
        error_set(err,
                  "cannot run %s: it is not executable.\n"
                  "Use chmod +x on a program, or `warptop view` to open a saved run.",
                  program);
    else if (error != ENOENT)
        error_set(err, "cannot run %s: %s.", program, strerror(error));
    else if (is_path && is_here)
        error_set(err,
                  "cannot run %s: the interpreter that it names is missing.\n"
                  "If it is a script, check its #! line, and that its lines do not end in CRLF.",
                  program);
    else if (is_path)
        error_set(err, "cannot run %s: there is no such file.", program);
    else if (is_here && info.st_mode & S_IXUSR)
        error_set(err, "cannot run %s: it is not on PATH.\nFor the one in this folder, write ./%s",
                  program, program);
    else if (is_here)
        error_set(err,
                  "cannot run %s: it is not a program on PATH.\n"
                  "To open a saved run, use `warptop view %s`.",
                  program, program);
    else if (meant && strcmp(meant, program) != 0)
        error_set(err,
                  "'%s' is neither a command nor a program on PATH.\nDid you mean `warptop %s`?",
                  program, meant);
    else
        error_set(err,
                  "cannot run %s: there is no such program on PATH.\n"
                  "`warptop --help` lists warptop's own commands.",
                  program);
    return error == ENOENT ? COMMAND_NOT_FOUND : COMMAND_CANNOT_EXECUTE;
}

int run_init(struct run *run, const struct run_spec *spec, const char *last_stem, struct error *err)
{
    char collector[PATH_MAX];
    int status = COMMAND_BAD_INPUT;

    *run = (struct run){ .spec = spec, .recording.fd = -1, .log_fd = -1 };
    if (spec->exact && spec->trace_only) {
        error_set(err, "--exact reads the GPU's counters, which --trace-only leaves alone.\nGive "
                       "one or the other.");
        return status;
    }
    if (spec->complete && (spec->trace_only || spec->overhead)) {
        error_set(err, "--complete fetches every figure, and %s.\nGive one or the other.",
                  spec->trace_only ? "--trace-only leaves the GPU's counters alone"
                                   : "--overhead leaves launches untraced");
        return status;
    }
    if (spec->overhead && !settings_parse_overhead(spec->overhead, &(double){ 0 })) {
        error_set(err, "--overhead needs %s, not '%s'.", SETTINGS_OVERHEAD_WANTED, spec->overhead);
        return status;
    }
    if (spec->skip && !settings_parse_skip(spec->skip, &(uint64_t){ 0 })) {
        error_set(err, "--skip needs %s, not '%s'.", SETTINGS_SKIP_WANTED, spec->skip);
        return status;
    }
    if (installed_find(INSTALLED_COLLECTOR, err, collector) && run_can_inject(collector, err) &&
        (!spec->snapshot_path || snapshot_check_path(spec->snapshot_path, err)) &&
        run_folder_create(&run->recording, err) && (!spec->plan || write_plan(run, err)) &&
        feed_open(run->recording.path, spec->kernel_pattern, err, &run->feed) &&
        feed_set_sources(run->feed, &spec->sources, err) &&
        (!spec->own_terminal || open_log(run, last_stem, err))) {
        int error = start_program(run, collector);
        char *name = memory_strdup(spec->argv[0]); /* it may be a misplaced API_KEY=X */

        redact_line(name);
        status = error ? explain_exec(name, spec->similar_command, error, err) : COMMAND_OK;
        free(name);
    }
    if (status != COMMAND_OK) {
        remove_empty_log(run);
        run_folder_remove(&run->recording);
        run_deinit(run);
    }
    return status;
}

void run_deinit(struct run *run)
{
    program_destroy(run->program);
    feed_destroy(run->feed);
    run_folder_deinit(&run->recording);
    close(run->log_fd);
    free(run->stem);
    free(run->log_path);
    free(run->saved_path);
}

static void prefetch_code(struct run *run)
{
    double started_ms = clock_ms(CLOCK_THREAD_CPUTIME_ID);
    struct error unread; /* the end of the run tells of it, if it lasts */

    feed_poll(run->feed, &unread);

    const struct profile *profile = feed_profile(run->feed, FEED_WHOLE_RUN);
    profile_code_prefetch(profile);

    bool more = profile_code_can_prefetch(profile);
    double idle_ms = (clock_ms(CLOCK_THREAD_CPUTIME_ID) - started_ms) * IDLE_PER_WORK;
    run->prefetch_every_ms =
        fmin(fmax(run->prefetch_every_ms * PREFETCH_SLOWING, FIRST_PREFETCH_MS), LAST_PREFETCH_MS);
    run->prefetch_due_ms =
        more ? clock_ms(CLOCK_MONOTONIC) + fmax(run->prefetch_every_ms, idle_ms) : INFINITY;
}

bool run_wait(struct run *run, int timeout_ms)
{
    double until_ms = timeout_ms < 0 ? INFINITY : clock_ms(CLOCK_MONOTONIC) + timeout_ms;

    for (double now_ms; (now_ms = clock_ms(CLOCK_MONOTONIC)) < until_ms;) {
        double left_ms = fmin(until_ms, run->prefetch_due_ms) - now_ms;

        if (left_ms <= 0)
            prefetch_code(run);
        if (!program_wait(run->program, isinf(left_ms) ? -1 : (int)ceil(fmax(left_ms, 0))))
            break;
    }
    return program_running(run->program);
}

void run_discard(struct run *run)
{
    if (run->log_path)
        unlink(run->log_path);
    run_folder_remove(&run->recording);
}

bool run_used_cuda(const struct run *run)
{
    return feed_profile(run->feed, FEED_WHOLE_RUN)->process_count > 0;
}

static bool save_snapshot(struct run *run, struct error *err)
{
    const struct profile *profile = feed_profile(run->feed, FEED_WHOLE_RUN);
    const char *named = run->spec->snapshot_path;

    if (named && snapshot_save(profile, named, &run->unsaved)) {
        run->saved_path = memory_strdup(named);
        return true;
    }
    return !run_used_cuda(run) || (run->saved_path = archive_save(&run->stem, profile, err));
}

bool run_save(struct run *run, struct error *err)
{
    program_settle(run->program);
    if (!run->program->lost)
        feed_set_exit(run->feed, run->program->status);

    /* Asked first: a process that ends after the last read has written more than is saved. */
    bool complete = !run_folder_running(&run->recording);
    bool log_in_recording = !run->stem && !log_is_empty(run);
    struct error unread;
    bool read = feed_poll(run->feed, &unread);

    if ((read || run_used_cuda(run)) && !save_snapshot(run, err))
        return false;
    if (complete)
        remove_empty_log(run);
    if (run->stem)
        archive_prune(run->stem);
    if (!read) {
        *err = unread;
        return false;
    }
    /* What could not be read is in no snapshot, so it stays where it is. */
    if (complete && !log_in_recording && !feed_profile(run->feed, FEED_WHOLE_RUN)->left_out_count)
        run_folder_remove(&run->recording);
    return true;
}
