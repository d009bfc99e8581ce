/* store.h: the machine code of a run or a file, by cubin and function. It disassembles on demand,
 * on threads of its own, and keeps what it has made. One thread makes all the calls, and results
 * last as long as the store. */
#pragma once

#include "analysis/code/arithmetic.h"
#include "analysis/code/source.h"

struct store;

struct store_key {
    uint64_t cubin; /* a recording's CRC, or any other number that tells cubins apart */
    const char *mangled;
};

/* The last of its owners to release a store destroys it. Releasing NULL is harmless. */
struct store *store_create(void);
struct store *store_share(struct store *store);
void store_release(struct store *store);

/* Where cubins come from: a recording's folder, or bytes that outlast the store. */
void store_add_folder(struct store *store, const char *folder);
void store_add_cubin(struct store *store, uint64_t cubin, const void *bytes, size_t size);

/* Code as a snapshot stored it, which outlasts the store. */
void store_put(struct store *store, struct store_key key, const struct code *code);

struct sources *store_sources(struct store *store);

/* What is known now: the facts at least, or else a problem. It reads the cubin if need be. */
const struct code *store_get(struct store *store, struct store_key key);

/* What a kernel of a recording calls. Its facts and listing cover those too. */
const struct callgraph *store_callgraph(struct store *store, struct store_key key);

/* All false without the cubin. */
struct arithmetic store_arithmetic(struct store *store, struct store_key key);

/* A place to keep what has been worked out from a function's code, one for each tag. It starts as
 * NULL, and the store frees what is put there. The place itself holds until the next call. */
void **store_memo(struct store *store, struct store_key key, uint64_t tag);

/* Starts the disassembly, unless it has been. True while it is under way. */
bool store_request(struct store *store, struct store_key key);

/* The same for several, which is cheaper than one by one; returns how many are under way. Urgent
 * work goes first, and other work runs at a low priority. */
size_t store_start(struct store *store, const struct store_key *keys, size_t count, bool urgent);

/* From now on, a function with no cubin lacks it because warptop attached after it was loaded. */
void store_note_attached(struct store *store);

/* Changes whenever a disassembly ends, which changes what store_get gives. */
size_t store_version(const struct store *store);

/* How much code it has been asked for in its life. */
size_t store_requested_instructions(const struct store *store);

/* Disassembles these, first things first, for at most timeout_ms; a negative one has no limit. */
void store_complete(struct store *store, const struct store_key *keys, size_t count,
                    int timeout_ms);
