#include "tui/session/attach/borrow.h"

#ifdef __x86_64__

#include <cpuid.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <linux/futex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include "analysis/util/strbuf.h"
#include "analysis/util/util.h"
#include "collectors/record/clock.h"

/* What the driver calls its threads: cuda-EvtHandlr, cuda00001400006. */
#define DRIVER_THREADS "cuda[-0]*"

#define SEARCH_NS (3 * CLOCK_S)
#define PAUSE_NS  (2 * CLOCK_MS)
/* For a thread that does not stop. */
#define TIMEOUT_S 10

#define RED_ZONE_BYTES 128
/* For the arguments, the saved registers and pthread_create. */
#define STACK_BYTES (32 << 10)

/* What the kernel leaves in rax for a call that it will restart, unless a handler runs. */
enum {
    ERESTARTSYS = 512,
    ERESTARTNOHAND = 514,
    ERESTART_RESTARTBLOCK = 516,
};

/* The search's exit status. */
enum outcome {
    BORROWED,
    NONE_WAITS,
    DENIED,
    NOT_WRITTEN,
};

struct search {
    const struct target *target;
    uint64_t code;
    struct stub_arguments *arguments;
};

/* These go on after an interruption as if there had been none. Locks are taken with another kind of
 * futex call, and a thread that waits for one may hold others. */
static bool is_wait(long long call, unsigned long long second_argument)
{
    static const long long waits[] = {
        SYS_poll,  SYS_ppoll,  SYS_select, SYS_pselect6,        SYS_nanosleep,
        SYS_wait4, SYS_waitid, SYS_pause,  SYS_clock_nanosleep, SYS_restart_syscall,
    };

    for (size_t i = 0; i < COUNT(waits); i++)
        if (call == waits[i])
            return true;
    return call == SYS_futex && ((int)second_argument & FUTEX_CMD_MASK) == FUTEX_WAIT_BITSET;
}

static bool read_line(const struct search *search, pid_t thread, const char *name, char ret[256])
{
    int fd = open(phrase_printf("/proc/%d/task/%d/%s", search->target->pid, thread, name).text,
                  O_RDONLY | O_CLOEXEC);
    ssize_t size = fd < 0 ? -1 : read(fd, ret, 255);

    if (fd >= 0)
        close(fd);
    ret[size > 0 ? size : 0] = '\0';
    return size > 0;
}

static bool is_the_drivers(const struct search *search, pid_t thread)
{
    char name[256];

    return read_line(search, thread, "comm", name) && fnmatch(DRIVER_THREADS, name, 0) == 0;
}

/* Other calls are better not interrupted: a write would come back short. Where /proc does not show
 * a thread's call, only the driver's threads are tried. */
static bool seems_to_wait(const struct search *search, pid_t thread)
{
    unsigned long long second_argument;
    long long call;
    char line[256];

    if (!read_line(search, thread, "syscall", line))
        return is_the_drivers(search, thread);
    return sscanf(line, "%lld %*x %llx", &call, &second_argument) == 2 &&
           is_wait(call, second_argument);
}

/* Outside the C library it could be on a small stack of some runtime's own. */
static bool may_borrow(const struct target *target, const struct user_regs_struct *registers)
{
    const struct target_mapping *code = target_mapping_at(target, registers->rip);
    const struct target_mapping *stack = target_mapping_at(target, registers->rsp);
    long long error = -(long long)registers->rax;

    return target_is_alive(target) && is_wait((long long)registers->orig_rax, registers->rsi) &&
           error >= ERESTARTSYS && error <= ERESTART_RESTARTBLOCK && code &&
           target_mapping_is(code, BORROW_LIBC) && stack &&
           registers->rsp - stack->start >= STACK_BYTES;
}

static bool write_words(pid_t thread, uint64_t address, const void *bytes, size_t size)
{
    for (size_t at = 0; at < size; at += sizeof(long)) {
        long word;

        memcpy(&word, (const char *)bytes + at, sizeof word);
        if (ptrace(PTRACE_POKETEXT, thread, address + at, word) != 0)
            return false;
    }
    return true;
}

/* Nothing uses either place in memory, so only the last step has any effect. */
static bool send_to_stub(const struct search *search, pid_t thread,
                         struct user_regs_struct registers)
{
    struct stub_arguments *arguments = search->arguments;

    arguments->rip = registers.rip;
    arguments->rsp = registers.rsp;
    registers.rip = search->code + STUB_SYSCALL_BYTES;
    registers.rsp = (registers.rsp - RED_ZONE_BYTES - sizeof *arguments) & ~15ULL;
    return write_words(thread, search->code, stub_code, stub_bytes) &&
           write_words(thread, registers.rsp, arguments, sizeof *arguments) &&
           ptrace(PTRACE_SETREGS, thread, NULL, &registers) == 0;
}

/* It may have gone on to a call such as epoll_wait, which fails when it is interrupted at all. */
static void undo_interruption(pid_t thread, struct user_regs_struct registers)
{
    long long call = (long long)registers.orig_rax;

    if (call < 0 || call == SYS_close || call == SYS_connect || call == SYS_rt_sigreturn ||
        (long long)registers.rax != -EINTR || is_wait(call, registers.rsi))
        return;
    registers.rax = (unsigned long long)-ERESTARTNOHAND;
    ptrace(PTRACE_SETREGS, thread, NULL, &registers);
}

static enum outcome try_thread(const struct search *search, pid_t thread)
{
    struct user_regs_struct registers;
    enum outcome outcome = NONE_WAITS;
    int status;

    if (ptrace(PTRACE_SEIZE, thread, NULL, NULL) != 0)
        return errno == ESRCH ? NONE_WAITS : DENIED;
    if (ptrace(PTRACE_INTERRUPT, thread, NULL, NULL) != 0 ||
        waitpid(thread, &status, __WALL) != thread || !WIFSTOPPED(status))
        return NONE_WAITS;

    /* Otherwise a signal came first, which it must still get, or the whole process has stopped. */
    bool is_event = status >> 16 == PTRACE_EVENT_STOP;
    if (is_event && WSTOPSIG(status) == SIGTRAP &&
        ptrace(PTRACE_GETREGS, thread, NULL, &registers) == 0) {
        if (may_borrow(search->target, &registers))
            outcome = send_to_stub(search, thread, registers) ? BORROWED : NOT_WRITTEN;
        else
            undo_interruption(thread, registers);
    }
    ptrace(PTRACE_DETACH, thread, NULL, (long)(is_event ? 0 : WSTOPSIG(status)));
    return outcome;
}

static enum outcome try_threads(const struct search *search, bool of_the_driver)
{
    DIR *folder = opendir(phrase_printf("/proc/%d/task", search->target->pid).text);
    enum outcome outcome = NONE_WAITS;

    for (const struct dirent *entry;
         folder && outcome == NONE_WAITS && (entry = readdir(folder));) {
        pid_t thread = (pid_t)strtol(entry->d_name, NULL, 10);

        if (thread && is_the_drivers(search, thread) == of_the_driver &&
            seems_to_wait(search, thread))
            outcome = try_thread(search, thread);
    }
    if (folder)
        closedir(folder);
    return outcome;
}

/* In a process of its own, which Ctrl-Z cannot stop with a thread in hand. However it ends, the
 * kernel lets that thread go. */
static _Noreturn void run_search(const struct search *search)
{
    uint64_t deadline_ns = clock_steady_ns() + SEARCH_NS;
    enum outcome outcome;
    sigset_t none;

    setsid();
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    signal(SIGALRM, SIG_DFL);
    alarm(TIMEOUT_S);
    /* A thread may be denied only because another warptop has it just now. */
    for (;; clock_sleep_ns(PAUSE_NS)) {
        outcome = try_threads(search, true);
        if (outcome == NONE_WAITS)
            outcome = try_threads(search, false);
        if ((outcome != NONE_WAITS && outcome != DENIED) || clock_steady_ns() >= deadline_ns ||
            !target_is_alive(search->target))
            break;
    }
    _exit((int)outcome);
}

bool borrow_thread(const struct target *target, uint64_t code, struct stub_arguments *arguments,
                   struct error *err)
{
    unsigned unused, features = 0;
    int status = 0;

    if (!__get_cpuid(1, &unused, &unused, &features, &unused) || !(features & bit_OSXSAVE))
        return error_set(err, "This processor lacks XSAVE, which attaching needs.");

    pid_t child = fork();
    if (child == 0)
        run_search(&(struct search){ target, code, arguments });
    if (child < 0)
        return error_set(err, "warptop cannot fork: %s.", strerror(errno));
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    if (WIFEXITED(status) && WEXITSTATUS(status) == BORROWED)
        return true;
    if (!target_is_alive(target))
        return error_set(err, "It has ended.");
    if (WIFEXITED(status) && WEXITSTATUS(status) == NONE_WAITS)
        return error_set(err, "None of its threads came to wait at a point where it is safe to "
                              "load the collector. It is unchanged; try again.");
    if (WIFEXITED(status) && WEXITSTATUS(status) == DENIED)
        return error_set(err, "ptrace was refused: something else is tracing it, or a seccomp "
                              "filter forbids that. A container needs --cap-add SYS_PTRACE.");
    return error_set(err, "Its thread could not be stopped, or not written to.");
}

#else

bool borrow_thread(const struct target *target, uint64_t code, struct stub_arguments *arguments,
                   struct error *err)
{
    (void)target, (void)code, (void)arguments;
    return error_set(err, BORROW_UNSUPPORTED);
}

#endif
