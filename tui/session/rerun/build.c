#include "tui/session/rerun/build.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "analysis/util/memory.h"
#include "tui/session/run/excerpt.h"

struct program *build_start(const char *command, char *const *arguments, size_t count,
                            struct error *err)
{
    char *argv[4 + BUILD_MOST_ARGUMENTS + 1] = { "/bin/sh", "-c", (char *)command, "sh" };
    struct program_spec spec = {
        .argv = argv,
        .folder_fd = -1,
        .log_fd = memfd_create("build", MFD_CLOEXEC),
        .unattended = true,
    };
    struct program *build = NULL;

    for (size_t i = 0; i < count; i++)
        argv[4 + i] = arguments[i];

    int error = spec.log_fd < 0 ? errno : program_start(&spec, &build);
    close(spec.log_fd);
    if (error)
        error_set(err, "cannot start the build: %s.", strerror(error));
    return build;
}

void build_destroy(struct program *build)
{
    if (build)
        program_halt(build);
    program_destroy(build);
}

char *build_explain(const struct program *program)
{
    int status = program->status;
    char *line = excerpt_complaint(program->log_fd);
    const char *colon = *line ? ": " : "";
    char *text;

    if (WIFSIGNALED(status))
        text = memory_printf("%s%s%s", strsignal(WTERMSIG(status)), colon, line);
    else if (excerpt_speaks_of_error(line))
        text = memory_strdup(line);
    else
        text = memory_printf("exit status %d%s%s", WEXITSTATUS(status), colon, line);
    free(line);
    return text;
}
