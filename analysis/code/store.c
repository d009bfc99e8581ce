#include "analysis/code/store.h"

#include <dirent.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <uthash.h>
#include <utlist.h>

#include "analysis/code/disassemble.h"
#include "analysis/util/memory.h"
#include "analysis/util/strbuf.h"
#include "collectors/record/clock.h"
#include "collectors/record/format.h"

enum {
    MOST_WORKERS = 16,
    CPUS_PER_WORKER = 2, /* it runs nvdisasm twice at once */
    /* Starting nvdisasm costs as much as some thousands of instructions, so work on one cubin is
     * batched; its listing of live registers takes up to 600 bytes an instruction. */
    BATCH_FUNCTIONS = 64,
    BATCH_INSTRUCTIONS = 20000,
};

struct entry {
    char *mangled;
    const struct cubin *cubin;             /* NULL until it has been looked up there */
    const struct cubin_function *function; /* NULL if there is nothing to disassemble */
    struct callgraph calls;
    const struct code *stored;
    struct code brief;
    struct code full; /* a worker's, until it is DONE */
    enum {
        IDLE,
        PENDING,
        DONE
    } state;
    struct memo {
        uint64_t tag;
        void *kept;
    } * memos;
    size_t memo_count;
    bool urgent;               /* someone is waiting for it */
    struct entry *prev, *next; /* in the queue */
    UT_hash_handle hh;
};

struct holder {
    uint64_t id;
    char *path; /* of a recording's file that has not been opened yet */
    size_t misses;
    const void *bytes;
    size_t size;
    bool mapped; /* from a recording */
    bool parsed;
    struct cubin cubin;
    struct entry *entries;
    UT_hash_handle hh;
};

struct store {
    bool is_of_attached;
    size_t owners;
    struct sources sources;
    struct folder {
        char *path;
        time_t listed_s; /* wall clock */
    } * folders;
    size_t folder_count;
    struct holder *holders;

    pthread_t workers[MOST_WORKERS];
    size_t worker_count;
    atomic_bool closing;
    atomic_size_t version;
    pthread_mutex_t lock; /* over the queue, and each entry's state */
    pthread_cond_t changed;
    struct entry *queue;
    size_t requested_instructions;
};

struct store *store_create(void)
{
    struct store *store = memory_array(1, sizeof *store);
    pthread_condattr_t attributes;

    store->owners = 1;
    pthread_mutex_init(&store->lock, NULL);
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&store->changed, &attributes);
    pthread_condattr_destroy(&attributes);
    return store;
}

static void entry_destroy(struct entry *entry)
{
    for (size_t i = 0; i < entry->memo_count; i++)
        free(entry->memos[i].kept);
    free(entry->memos);
    free(entry->calls.callees);
    code_deinit(&entry->brief);
    code_deinit(&entry->full);
    free(entry->mangled);
    free(entry);
}

static void holder_destroy(struct holder *holder)
{
    HASH_DESTROY(holder->entries, entry_destroy);
    cubin_deinit(&holder->cubin);
    if (holder->mapped)
        munmap((void *)holder->bytes, holder->size);
    free(holder->path);
    free(holder);
}

struct store *store_share(struct store *store)
{
    store->owners++;
    return store;
}

void store_release(struct store *store)
{
    if (!store || --store->owners)
        return;

    pthread_mutex_lock(&store->lock);
    atomic_store(&store->closing, true);
    pthread_cond_broadcast(&store->changed);
    pthread_mutex_unlock(&store->lock);
    for (size_t i = 0; i < store->worker_count; i++)
        pthread_join(store->workers[i], NULL);
    HASH_DESTROY(store->holders, holder_destroy);
    for (size_t i = 0; i < store->folder_count; i++)
        free(store->folders[i].path);
    free(store->folders);
    sources_deinit(&store->sources);
    pthread_cond_destroy(&store->changed);
    pthread_mutex_destroy(&store->lock);
    free(store);
}

struct sources *store_sources(struct store *store)
{
    return &store->sources;
}

static struct holder *find_holder(struct store *store, uint64_t id)
{
    struct holder *holder;

    HASH_FIND(hh, store->holders, &id, sizeof id, holder);
    if (!holder) {
        holder = memory_array(1, sizeof *holder);
        holder->id = id;
        HASH_ADD(hh, store->holders, id, sizeof id, holder);
    }
    return holder;
}

static void list_folder(struct store *store, struct folder *folder)
{
    DIR *listing = opendir(folder->path);
    if (!listing)
        return;

    folder->listed_s = time(NULL);
    for (const struct dirent *entry; (entry = readdir(listing));) {
        unsigned long long id = strtoull(entry->d_name, NULL, 16);
        if (strcmp(entry->d_name, phrase_printf(RECORD_CUBIN_FORMAT, id).text) != 0)
            continue;

        struct holder *holder = find_holder(store, id);
        struct stat status;

        /* Each rank may have a copy. The first that can be read serves them all. */
        if (!holder->bytes && !holder->path &&
            fstatat(dirfd(listing), entry->d_name, &status, 0) == 0 && S_ISREG(status.st_mode) &&
            status.st_size && faccessat(dirfd(listing), entry->d_name, R_OK, 0) == 0)
            holder->path = memory_printf("%s/%s", folder->path, entry->d_name);
    }
    closedir(listing);
}

void store_add_folder(struct store *store, const char *folder)
{
    size_t i = 0;

    while (i < store->folder_count && strcmp(store->folders[i].path, folder) != 0)
        i++;
    if (i == store->folder_count)
        APPEND(store->folders, store->folder_count,
               (struct folder){ .path = memory_strdup(folder) });
    list_folder(store, &store->folders[i]);
}

/* A file system's times can be a second coarse. */
static void list_if_changed(struct store *store, struct folder *folder)
{
    struct stat status;

    if (stat(folder->path, &status) == 0 && status.st_mtime + 1 >= folder->listed_s)
        list_folder(store, folder);
}

void store_add_cubin(struct store *store, uint64_t cubin, const void *bytes, size_t size)
{
    struct holder *holder = find_holder(store, cubin);

    holder->bytes = bytes;
    holder->size = size;
}

static void map_cubin(struct holder *holder)
{
    int fd = open(holder->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status;

    free(holder->path);
    holder->path = NULL;
    if (fd < 0)
        return;
    if (fstat(fd, &status) == 0) {
        void *bytes = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);

        holder->mapped = bytes != MAP_FAILED;
        holder->bytes = holder->mapped ? bytes : NULL;
        holder->size = (size_t)status.st_size;
    }
    close(fd);
}

/* Returns the problem, or NULL. */
static char *read_facts(struct holder *holder, struct entry *entry)
{
    struct error err;

    entry->cubin = &holder->cubin;
    if (!holder->parsed && !cubin_init(&holder->cubin, holder->bytes, holder->size, &err))
        return memory_printf("This function's cubin cannot be used: %s.", err.text);
    holder->parsed = true;

    entry->function = cubin_find(entry->cubin, entry->mangled);
    if (!entry->function)
        return memory_strdup("There is no machine code: its cubin lacks this function.");
    entry->brief.has_facts = true;
    entry->brief.facts = entry->function->facts;
    if (holder->mapped && entry->function->facts.kernel) {
        callgraph_init(&entry->calls, entry->cubin, entry->function);
        callgraph_add_facts(&entry->calls, &entry->brief.facts);
    }
    return NULL;
}

static struct entry *find_entry(struct holder *holder, const char *mangled)
{
    struct entry *entry;

    HASH_FIND_STR(holder->entries, mangled, entry);
    if (!entry) {
        entry = memory_array(1, sizeof *entry);
        entry->mangled = memory_strdup(mangled);
        HASH_ADD_KEYPTR(hh, holder->entries, entry->mangled, strlen(mangled), entry);
    }
    return entry;
}

static struct entry *load_entry(struct store *store, struct store_key key)
{
    struct holder *holder = find_holder(store, key.cubin);
    struct entry *entry = find_entry(holder, key.mangled);

    if (entry->stored || entry->cubin)
        return entry;

    /* A running program's cubin may yet appear. Every rank asks, so each tries one folder. */
    if (!holder->bytes && !holder->path && store->folder_count)
        list_if_changed(store, &store->folders[holder->misses++ % store->folder_count]);
    if (holder->path)
        map_cubin(holder);
    if (holder->bytes) {
        free(entry->brief.problem);
        entry->brief.problem = read_facts(holder, entry);
    } else if (!entry->brief.problem) {
        entry->brief.problem =
            memory_strdup(store->is_of_attached && !key.cubin
                              ? "There is no machine code: it was loaded before warptop attached. "
                                "It appears once stalls are sampled for a launch outside a graph."
                              : "There is no machine code: this function's cubin was not kept.");
    }
    return entry;
}

void store_note_attached(struct store *store)
{
    store->is_of_attached = true;
}

void store_put(struct store *store, struct store_key key, const struct code *code)
{
    find_entry(find_holder(store, key.cubin), key.mangled)->stored = code;
}

const struct code *store_get(struct store *store, struct store_key key)
{
    struct entry *entry = load_entry(store, key);

    pthread_mutex_lock(&store->lock);
    bool done = entry->state == DONE;
    pthread_mutex_unlock(&store->lock);
    if (entry->stored)
        return entry->stored;
    return done ? &entry->full : &entry->brief;
}

void **store_memo(struct store *store, struct store_key key, uint64_t tag)
{
    struct entry *entry = load_entry(store, key);
    size_t i = 0;

    while (i < entry->memo_count && entry->memos[i].tag != tag)
        i++;
    if (i == entry->memo_count)
        APPEND(entry->memos, entry->memo_count, (struct memo){ .tag = tag });
    return &entry->memos[i].kept;
}

const struct callgraph *store_callgraph(struct store *store, struct store_key key)
{
    return &load_entry(store, key)->calls;
}

struct arithmetic store_arithmetic(struct store *store, struct store_key key)
{
    const struct entry *entry = load_entry(store, key);

    return entry->function ? arithmetic_of(entry->cubin, entry->function, &entry->calls)
                           : (struct arithmetic){ 0 };
}

/* The first in the queue that someone is waiting for, or else the first. */
static struct entry *most_wanted(const struct store *store)
{
    struct entry *entry = store->queue;

    while (entry && !entry->urgent)
        entry = entry->next;
    return entry ? entry : store->queue;
}

/* The first, and later ones from its cubin. */
static size_t take_batch(struct store *store, struct entry *first,
                         struct entry *batch[BATCH_FUNCTIONS])
{
    const struct cubin *cubin = first->cubin;
    size_t count = 0;
    size_t instructions = 0;

    for (struct entry *entry = first, *next; entry && count < BATCH_FUNCTIONS; entry = next) {
        size_t more = entry->brief.facts.instructions;

        next = entry->next;
        if (entry->cubin == cubin && (!count || instructions + more <= BATCH_INSTRUCTIONS)) {
            DL_DELETE(store->queue, entry);
            batch[count++] = entry;
            instructions += more;
        }
    }
    return count;
}

static void *work(void *context)
{
    struct store *store = context;
    struct entry *batch[BATCH_FUNCTIONS];
    struct disassemble_item items[BATCH_FUNCTIONS];

    pthread_mutex_lock(&store->lock);
    while (!atomic_load(&store->closing)) {
        if (!store->queue) {
            pthread_cond_wait(&store->changed, &store->lock);
            continue;
        }

        struct entry *first = most_wanted(store);
        struct listing_options options = { &store->closing, !first->urgent };
        size_t count = take_batch(store, first, batch);
        pthread_mutex_unlock(&store->lock);
        for (size_t i = 0; i < count; i++)
            items[i] =
                (struct disassemble_item){ batch[i]->function, &batch[i]->calls, &batch[i]->full };
        disassemble(first->cubin, items, count, options);
        pthread_mutex_lock(&store->lock);
        for (size_t i = 0; i < count; i++)
            batch[i]->state = DONE;
        atomic_fetch_add(&store->version, 1);
        pthread_cond_broadcast(&store->changed);
    }
    pthread_mutex_unlock(&store->lock);
    return NULL;
}

static void start_workers(struct store *store)
{
    cpu_set_t cpus;
    int wanted = sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : 1;
    sigset_t all;
    sigset_t before;

    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    while (store->worker_count < MOST_WORKERS &&
           (int)store->worker_count * CPUS_PER_WORKER < wanted &&
           pthread_create(&store->workers[store->worker_count], NULL, work, store) == 0)
        store->worker_count++;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

/* With the lock held. */
static void enqueue(struct store *store, struct entry *entry)
{
    if (!entry->function || entry->state != IDLE)
        return;
    if (!store->worker_count)
        start_workers(store);
    if (!store->worker_count) {
        free(entry->brief.problem);
        entry->brief.problem =
            memory_strdup("There is no disassembly: no thread could be started.");
        return;
    }
    entry->state = PENDING;
    store->requested_instructions += entry->brief.facts.instructions;
    DL_APPEND(store->queue, entry);
    pthread_cond_broadcast(&store->changed);
}

bool store_request(struct store *store, struct store_key key)
{
    return store_start(store, &key, 1, false);
}

size_t store_start(struct store *store, const struct store_key *keys, size_t count, bool urgent)
{
    struct entry **entries = memory_array(count, sizeof(struct entry *));
    size_t pending = 0;

    for (size_t i = 0; i < count; i++)
        entries[i] = load_entry(store, keys[i]);

    /* All under one hold of the lock, so that workers see whole batches. */
    pthread_mutex_lock(&store->lock);
    for (size_t i = 0; i < count; i++) {
        enqueue(store, entries[i]);
        entries[i]->urgent |= urgent;
        pending += entries[i]->state == PENDING;
    }
    pthread_mutex_unlock(&store->lock);
    free(entries);
    return pending;
}

size_t store_version(const struct store *store)
{
    return atomic_load(&store->version);
}

size_t store_requested_instructions(const struct store *store)
{
    return store->requested_instructions;
}

void store_complete(struct store *store, const struct store_key *keys, size_t count, int timeout_ms)
{
    struct timespec deadline = clock_timespec(clock_steady_ns() + (uint64_t)timeout_ms * CLOCK_MS);
    bool late = false;

    store_start(store, keys, count, true);
    for (size_t i = 0; i < count && !late; i++) {
        const struct entry *entry = load_entry(store, keys[i]);

        pthread_mutex_lock(&store->lock);
        while (entry->state == PENDING && !late)
            late = timeout_ms < 0
                       ? pthread_cond_wait(&store->changed, &store->lock)
                       : pthread_cond_timedwait(&store->changed, &store->lock, &deadline);
        pthread_mutex_unlock(&store->lock);
    }
}
