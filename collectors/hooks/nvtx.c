#include "collectors/hooks/nvtx.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "collectors/hooks/nvtx_events.h"
#include "collectors/record/clock.h"

#define MAX_THREADS    1024
#define MAX_DEPTH      64
#define STREAM_SLOTS   256
#define STRETCHES_KEPT 8

/* PyTorch's name for them, before the number of their GPU. */
#define AUTOGRAD_THREAD "pt_autograd_"

/* A thread's signal handler may have called exit with the mutex held. */
#define FINISH_WAIT_NS (20 * CLOCK_MS)

struct entry {
    struct nvtx_label label;
    uint64_t id;    /* of a started range; 0 for a pushed one */
    uint32_t range; /* that of the entry below, if it makes none of its own */
    bool is_timed;
    struct nvtx_opening opening;
};

/* It outlasts the thread while a range that it started is open. */
struct thread {
    atomic_bool is_taken;
    _Atomic uint32_t innermost; /* its top entry's range + 1; 0 if it has no entry */
    _Atomic uint32_t actions;   /* its launches and changes of range: none during backward() */
    atomic_bool is_independent; /* it has had an outermost range of its own */

    /* The thread's own. */
    uint32_t tid;
    bool is_autograd;
    uint64_t stream;       /* of its latest launch */
    struct thread *caller; /* of backward(); or NULL */
    uint32_t caller_actions;

    /* Its latest innermost ranges, of those that lasted. */
    _Atomic uint64_t changed_ns;
    struct stretch {
        _Atomic uint64_t from_ns, until_ns;
        _Atomic uint32_t range;
    } stretches[STRETCHES_KEPT];

    /* The mutex guards the rest. */
    unsigned stretch_count;
    bool has_exited;
    uint32_t base;      /* the range round its entries */
    unsigned uncounted; /* pushes past MAX_DEPTH */
    unsigned depth;
    /* Of all domains, in the order of their opening, so that each is inside the one before it. */
    struct entry entries[MAX_DEPTH];
};

/* Not in the collector's state: NVTX's calls are handed no pointer, and may come before that. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool is_off;
static pthread_key_t exit_key;
static struct thread threads[MAX_THREADS];
static atomic_uint thread_count; /* none beyond it has ever been taken */
static uint64_t starts;

static _Atomic uint32_t shared = RECORD_NO_RANGE;   /* the started range that threads borrow */
static _Atomic uint32_t profiled = RECORD_NO_RANGE; /* from cudaProfilerStart to its Stop */
static struct nvtx_opening profiled_opening;

/* The latest thread to launch, but for autograd's: on a stream, as the hash of that plus the
 * thread's index; and on any. */
static _Atomic uint64_t launchers[STREAM_SLOTS];
static _Atomic(struct thread *) latest_launcher;

static _Thread_local struct thread *own;
static _Thread_local bool has_no_room;

static void identify(struct thread *thread)
{
    char name[16] = "";

    prctl(PR_GET_NAME, name);
    thread->is_autograd = strncmp(name, AUTOGRAD_THREAD, strlen(AUTOGRAD_THREAD)) == 0;
    thread->tid = (uint32_t)syscall(SYS_gettid);
}

/* The calling thread; NULL if there are too many. */
static struct thread *self(void)
{
    for (unsigned i = 0; !own && !has_no_room; has_no_room = ++i == MAX_THREADS) {
        if (threads[i].is_taken || atomic_exchange(&threads[i].is_taken, true))
            continue;
        for (unsigned count = thread_count; count <= i;)
            atomic_compare_exchange_weak(&thread_count, &count, i + 1);
        own = &threads[i];
        identify(own);
        pthread_setspecific(exit_key, own);
    }
    return own;
}

static uint32_t range_of(struct thread *thread);

/* backward() runs on the streams of the forward pass, after a launch of its own, and then blocks.
 * So its caller is the last to have launched on the stream, until that thread does anything more.
 */
static struct thread *caller_of(struct thread *thread)
{
    if (thread->caller && thread->caller->actions == thread->caller_actions)
        return thread->caller;

    uint64_t index = launchers[thread->stream / MAX_THREADS % STREAM_SLOTS] - thread->stream;
    thread->caller = !thread->stream       ? latest_launcher
                     : index < MAX_THREADS ? &threads[index]
                                           : NULL;
    if (thread->caller && (!thread->caller->is_taken || thread->caller->is_autograd))
        thread->caller = NULL;
    thread->caller_actions = thread->caller ? thread->caller->actions : 0;
    return thread->caller;
}

/* The range round a thread that has none open. thread may be NULL. */
static uint32_t borrowed_by(struct thread *thread)
{
    uint32_t started = shared;

    if (thread && thread == own && thread->is_autograd && caller_of(thread))
        return range_of(thread->caller);
    return started == RECORD_NO_RANGE || (thread && thread->is_independent) ? profiled : started;
}

static uint32_t range_of(struct thread *thread)
{
    uint32_t innermost = thread ? thread->innermost : 0;

    return innermost ? innermost - 1 : borrowed_by(thread);
}

static uint32_t current_range(void)
{
    return nvtx_count() ? range_of(self()) : RECORD_NO_RANGE;
}

uint32_t nvtx_launching(const void *context, const void *stream)
{
    struct thread *thread = nvtx_count() ? self() : NULL;

    if (!thread)
        return current_range();

    uint64_t hash = ((uintptr_t)context * 31 + (uintptr_t)stream) * UINT64_C(0x9e3779b97f4a7c15);
    thread->stream = ((hash >> 16) + 1) * MAX_THREADS;
    if (!thread->is_autograd) {
        atomic_store_explicit(&launchers[thread->stream / MAX_THREADS % STREAM_SLOTS],
                              thread->stream + (uint64_t)(thread - threads), memory_order_relaxed);
        atomic_store_explicit(&latest_launcher, thread, memory_order_relaxed);
        atomic_fetch_add_explicit(&thread->actions, 1, memory_order_relaxed);
    }
    return range_of(thread);
}

/* A stretch, as far as it lies in the time that is asked about. */
struct part {
    uint64_t ns, until_ns;
    uint32_t range;
};

static struct part part_of(uint32_t range, uint64_t from_ns, uint64_t until_ns)
{
    return (struct part){ until_ns - MIN(from_ns, until_ns), until_ns, range };
}

/* RECORD_NO_RANGE is round every range. */
static bool is_within(uint32_t range, uint32_t outer)
{
    while (range != outer && range != RECORD_NO_RANGE)
        range = nvtx_at(range)->record.parent;
    return range == outer;
}

static struct part sum_within(const struct part *parts, size_t count, uint32_t range)
{
    struct part sum = { .range = range };

    for (const struct part *part = parts; part < parts + count; part++) {
        if (part->ns && is_within(part->range, range)) {
            sum.ns += part->ns;
            sum.until_ns = MAX(sum.until_ns, part->until_ns);
        }
    }
    return sum;
}

struct nvtx_stay nvtx_mostly_in(uint64_t since_ns, uint64_t now_ns)
{
    struct part parts[STRETCHES_KEPT + 1];
    uint32_t current = current_range();
    size_t count = 0;

    if (!own || own->changed_ns <= since_ns)
        return (struct nvtx_stay){ current, now_ns };
    parts[count++] = part_of(current, own->changed_ns, now_ns);
    for (const struct stretch *each = own->stretches; each < own->stretches + STRETCHES_KEPT;
         each++)
        parts[count++] = part_of(each->range, MAX(each->from_ns, since_ns), each->until_ns);

    /* Ranges with over half lie within each other, and an inner one has the greater id. */
    struct part all = sum_within(parts, count, RECORD_NO_RANGE), most = all;
    for (const struct part *part = parts; part < parts + count; part++) {
        for (uint32_t range = part->ns ? part->range : RECORD_NO_RANGE; range + 1 > most.range + 1;
             range = nvtx_at(range)->record.parent) {
            struct part sum = sum_within(parts, count, range);

            most = sum.ns > all.ns / 2 ? sum : most;
        }
    }
    return (struct nvtx_stay){ most.range, MIN(most.until_ns, now_ns) };
}

/* All from here to lock() need the mutex. */

static void publish(struct thread *thread)
{
    uint32_t top = thread->depth ? thread->entries[thread->depth - 1].range : RECORD_NO_RANGE;
    uint64_t now_ns = clock_wall_ns();

    if (now_ns >= thread->changed_ns + RECORD_SHORT_GAP_NS) {
        struct stretch *stretch = &thread->stretches[thread->stretch_count++ % STRETCHES_KEPT];

        stretch->range = range_of(thread);
        stretch->from_ns = thread->changed_ns;
        stretch->until_ns = now_ns;
    }
    atomic_store_explicit(&thread->changed_ns, now_ns, memory_order_relaxed);
    atomic_store_explicit(&thread->innermost, top + 1, memory_order_release);
    thread->actions++;
    if (thread->has_exited && !thread->depth) {
        thread->has_exited = false;
        thread->is_independent = false;
        thread->caller = NULL;
        thread->stream = thread->uncounted = 0;
        thread->is_taken = false;
    }
}

/* Started ranges of one name are mostly requests that overlap, which are not within each other. */
static bool is_like(const struct entry *entry, const struct entry *below)
{
    return entry->id && below->id && below->label.name &&
           entry->label.domain == below->label.domain &&
           strncmp(entry->label.name, below->label.name, NVTX_MAX_NAME_BYTES) == 0;
}

/* Opens the entry within the one below it. */
static void place(struct thread *thread, unsigned index)
{
    struct entry *entry = &thread->entries[index];
    uint32_t parent = index ? entry[-1].range : thread->base;
    bool is_beside = index && entry->label.name && is_like(entry, entry - 1);

    entry->range =
        entry->label.name && !is_beside ? nvtx_names_child(parent, entry->label) : parent;
    entry->is_timed = is_beside || entry->range != parent;
    /* The caller's text does not last, so one that got no range has no name from here on. */
    if (!entry->is_timed) {
        entry->label.name = NULL;
        return;
    }
    entry->label.name = nvtx_at(entry->range)->label.name;
    entry->opening = nvtx_events_open(entry->range, thread->tid, entry->id != 0);
}

static void close_entry(const struct entry *entry, enum nvtx_event_kind kind)
{
    if (entry->is_timed)
        nvtx_events_close(&entry->opening, kind);
}

/* Innermost first. */
static void lift_from(struct thread *thread, unsigned index, enum nvtx_event_kind kind)
{
    for (unsigned i = thread->depth; i-- > index;)
        close_entry(&thread->entries[i], kind);
}

static void place_from(struct thread *thread, unsigned index)
{
    for (unsigned i = index; i < thread->depth; i++)
        place(thread, i);
}

static void remove_entry(struct thread *thread, unsigned index)
{
    struct entry *entry = &thread->entries[index];
    /* Then the others stay where they are. */
    bool has_twin =
        (index && entry[-1].range == entry->range) ||
        (index + 1 < thread->depth && entry[1].is_timed && entry[1].range == entry->range);

    if (!has_twin)
        lift_from(thread, index + 1, NVTX_EVENT_MOVE);
    close_entry(entry, NVTX_EVENT_CLOSE);
    memmove(entry, entry + 1, (--thread->depth - index) * sizeof *entry);
    if (!has_twin)
        place_from(thread, index);
}

static void rebase(struct thread *thread, uint32_t base)
{
    if (!thread->depth || base == thread->base)
        return;
    lift_from(thread, 0, NVTX_EVENT_MOVE);
    thread->base = base;
    place_from(thread, 0);
    publish(thread);
}

static uint32_t innermost_started(const struct thread *thread)
{
    for (unsigned i = thread->depth; i-- > 0;)
        if (thread->entries[i].id && thread->entries[i].is_timed)
            return thread->entries[i].range;
    return RECORD_NO_RANGE;
}

/* With different ranges started by several threads, nothing says which one a third works for. */
static uint32_t sole_started(void)
{
    uint32_t sole = RECORD_NO_RANGE;

    for (unsigned i = 0; i < thread_count; i++) {
        uint32_t started = innermost_started(&threads[i]);

        if (started != RECORD_NO_RANGE && sole != RECORD_NO_RANGE && started != sole)
            return RECORD_NO_RANGE;
        sole = started == RECORD_NO_RANGE ? sole : started;
    }
    return sole;
}

/* What other threads have opened within a started range leaves it as it ends. */
static void share_started(void)
{
    uint32_t before = shared;

    shared = sole_started();
    for (unsigned i = 0; before != RECORD_NO_RANGE && i < thread_count; i++)
        if (threads[i].base == before && !threads[i].is_independent)
            rebase(&threads[i], shared == RECORD_NO_RANGE ? profiled : shared);
}

static void add_entry(struct thread *thread, struct entry entry)
{
    if (!thread->depth) {
        bool is_outermost = shared == RECORD_NO_RANGE && !entry.label.domain;

        thread->is_independent = thread->is_independent || entry.id || is_outermost;
        thread->base = borrowed_by(thread);
    }
    thread->entries[thread->depth++] = entry;
    place(thread, thread->depth - 1);
    publish(thread);
}

/* Removes the entry, and tells everyone. */
static void end_entry(struct thread *thread, unsigned index)
{
    bool moves_started = false;

    for (unsigned i = index; i < thread->depth; i++)
        moves_started |= thread->entries[i].id != 0;
    remove_entry(thread, index);
    publish(thread);
    if (moves_started)
        share_started();
}

/* False if ranges are not followed. host_errno is for unlock. */
static bool lock(int *host_errno)
{
    if (is_off)
        return false;
    *host_errno = errno;
    pthread_mutex_lock(&mutex);
    if (!is_off)
        return true;
    pthread_mutex_unlock(&mutex);
    return false;
}

static void unlock(int host_errno)
{
    pthread_mutex_unlock(&mutex);
    errno = host_errno;
}

const char *nvtx_register(const char *text)
{
    int host_errno;

    if (!text || !lock(&host_errno))
        return NULL;
    text = nvtx_names_keep(text);
    unlock(host_errno);
    return text;
}

void nvtx_push(struct nvtx_label label)
{
    int host_errno;

    if (!lock(&host_errno))
        return;
    if (self() && own->depth < MAX_DEPTH && !own->uncounted)
        add_entry(own, (struct entry){ .label = label });
    else if (own)
        own->uncounted++;
    unlock(host_errno);
}

/* It ends the latest of its own domain, which need not be the last. */
void nvtx_pop(const char *domain)
{
    int host_errno;

    if (!own || !lock(&host_errno))
        return;

    unsigned depth = own->depth;
    while (depth && (own->entries[depth - 1].id || own->entries[depth - 1].label.domain != domain))
        depth--;
    if (own->uncounted)
        own->uncounted--;
    else if (depth)
        end_entry(own, depth - 1);
    unlock(host_errno);
}

uint64_t nvtx_start(struct nvtx_label label)
{
    uint64_t id = 0;
    int host_errno;

    if (!lock(&host_errno))
        return id;
    if (self() && own->depth < MAX_DEPTH) {
        id = ++starts * MAX_THREADS + (uint64_t)(own - threads);
        add_entry(own, (struct entry){ .label = label, .id = id });
        share_started();
        own->is_independent = true;
    }
    unlock(host_errno);
    return id;
}

void nvtx_end(uint64_t id)
{
    struct thread *thread = &threads[id % MAX_THREADS];
    int host_errno;

    if (!id || !lock(&host_errno))
        return;
    for (unsigned i = 0; i < thread->depth; i++)
        if (thread->entries[i].id == id)
            end_entry(thread, i);
    unlock(host_errno);
}

static void leave_thread(void *context)
{
    struct thread *thread = context;
    int host_errno;

    own = NULL;
    if (!lock(&host_errno))
        return;
    for (unsigned i = thread->depth; i-- > 0;)
        if (!thread->entries[i].id)
            end_entry(thread, i);
    thread->has_exited = true;
    publish(thread);
    unlock(host_errno);
}

/* With the mutex held. Threads that borrow come last, since what they borrow moves. */
static void move_all_to(uint32_t outermost)
{
    profiled = outermost;
    for (unsigned i = 0; i < thread_count; i++)
        if (threads[i].base != shared || shared == RECORD_NO_RANGE)
            rebase(&threads[i], outermost);
    share_started();
}

void nvtx_set_profiling(bool is_on)
{
    static uint32_t range = RECORD_NO_RANGE;
    int host_errno;

    nvtx_init();
    if (!lock(&host_errno))
        return;
    if (is_on && range == RECORD_NO_RANGE)
        range = nvtx_names_add_own("cudaProfilerStart");
    if (is_on && profiled != range) {
        profiled_opening = nvtx_events_open(range, (uint32_t)syscall(SYS_gettid), true);
        move_all_to(range);
    } else if (!is_on && profiled != RECORD_NO_RANGE) {
        move_all_to(RECORD_NO_RANGE);
        nvtx_events_close(&profiled_opening, NVTX_EVENT_CLOSE);
    }
    unlock(host_errno);
}

void nvtx_finish(void)
{
    struct timespec deadline = clock_timespec(clock_wall_ns() + FINISH_WAIT_NS);

    if (atomic_exchange(&is_off, true) || pthread_mutex_timedlock(&mutex, &deadline) != 0)
        return;
    for (unsigned i = 0; i < thread_count; i++)
        lift_from(&threads[i], 0, NVTX_EVENT_CLOSE);
    if (profiled != RECORD_NO_RANGE)
        nvtx_events_close(&profiled_opening, NVTX_EVENT_CLOSE);
    pthread_mutex_unlock(&mutex);
}

/* The child may yet start CUDA, within the ranges of the thread that forked. If another was busy
 * with them, they are in no state to be used. */
static void begin_child(void)
{
    if (is_off || pthread_mutex_trylock(&mutex) != 0) {
        is_off = true;
        return;
    }
    nvtx_events_reset();
    profiled = RECORD_NO_RANGE;
    for (struct thread *thread = threads; thread < threads + thread_count; thread++) {
        thread->base = RECORD_NO_RANGE;
        if (thread == own) {
            identify(thread);
            place_from(thread, 0);
        } else {
            thread->depth = 0;
            thread->has_exited = true;
        }
        publish(thread);
    }
    shared = sole_started();
    pthread_mutex_unlock(&mutex);
}

static void watch_threads(void)
{
    is_off = pthread_key_create(&exit_key, leave_thread) != 0 ||
             pthread_atfork(NULL, NULL, begin_child) != 0;
}

void nvtx_init(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, watch_threads);
}
