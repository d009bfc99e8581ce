/* modules.h: the cubins that the program has loaded, JIT-compiled ones included. A trace record
 * names no module, so a launch is matched to its code by name, by when it was made, and by its
 * registers. Any thread may call these; times are correlation ids. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "collectors/record/cubin_file.h"

#define MODULES_NAME_BUCKETS 16384
/* The trace reports no fewer. */
#define MODULES_MIN_REGISTERS 16

struct modules {
    bool is_partial;             /* after a late start, a name may be that of an unknown cubin */
    _Atomic uint64_t generation; /* it grows at each load */
    _Atomic uint64_t unloads, unloads_before_sampling;
    atomic_uint unloads_by_name[MODULES_NAME_BUCKETS];

    pthread_mutex_t mutex; /* guards the rest, of which only modules are ever freed */
    struct loaded_cubin *cubins, *copied;
    struct module *by_id;
    struct kernel_name *names;
    size_t copied_bytes;
    uint64_t latest_time;
};

/* In zeroed storage. */
void modules_init(struct modules *modules);

struct module_load {
    uint32_t id; /* CUPTI's */
    uint32_t device;
    uint32_t correlation;
    uint64_t crc;
    const uint8_t *bytes; /* copied */
    size_t size;
    bool is_earlier;    /* it was loaded before a late start, and may be known already */
    uint64_t cupti_crc; /* after a late start, PC samples name it by this */
};

void modules_loaded(struct modules *modules, const struct module_load *load);
bool modules_is_known(struct modules *modules, uint32_t id);
void modules_unloaded(struct modules *modules, uint32_t id, uint32_t correlation);

struct module_match {
    enum {
        MODULE_UNKNOWN,
        MODULE_FOUND,
        MODULE_AMBIGUOUS,
    } outcome;
    bool is_stable;    /* every launch gets this answer, while the generation stays */
    bool has_moved;    /* it was unloaded, and may have come back at another's address */
    bool has_no_stack; /* it is ambiguous, but no kernel of that name has one */
    uint64_t crc;
    struct cubin_resources resources;
};

/* registers may be 0 if unknown. The cubin that is found becomes one to store. */
struct module_match modules_match(struct modules *modules, const char *name, uint32_t device,
                                  uint32_t registers, uint32_t correlation);

/* After a late start, the CRC of the cubin that a function's samples name by CUPTI's. That is left
 * as it is unless it fits just one, since forms of a kernel often share it. */
uint64_t modules_crc_of_samples(struct modules *modules, uint64_t cupti_crc, const char *function);

/* The first parameters on which all kernels of a name agree. A launch call gives only a name, so
 * these alone are safe to read. The count can only fall, and is 0 once such a kernel has been
 * unloaded: CUPTI may then give its name to another. */
struct module_parameters {
    _Atomic uint32_t count;
    struct cubin_parameter items[];
};

/* NULL if they are not known. They are never freed. */
const struct module_parameters *modules_parameters(struct modules *modules, const char *name);

/* With a handle, this tells a kernel from any that had the handle before: it changes when code with
 * a kernel of this name is unloaded, and seldom otherwise. It takes no lock. name may be NULL. */
uint64_t modules_identity(struct modules *modules, const char *name);

/* Correlation ids wrap, so this must be told the latest more often than they go half way round. */
void modules_note_correlation(struct modules *modules, uint32_t correlation);

/* For a device that has been without a context. */
void modules_forget_addresses(struct modules *modules, uint32_t device);

/* For the first launch in a slice of PC sampling: CUPTI notices the unloads that follow it. */
void modules_note_sampling(struct modules *modules);

/* If the cubin has been gone since before that, the count of unloads just after it went; otherwise
 * 0. */
uint64_t modules_unsampled_unload(struct modules *modules, uint64_t crc);

/* Offers store each cubin that was launched, and others if they take too much memory. Once it has
 * taken one, the copy is freed. One thread at a time. */
void modules_store(struct modules *modules,
                   bool (*store)(void *context, uint64_t crc, const uint8_t *bytes, size_t size),
                   void *context);
