/* traffic.h: how much a kernel's accesses of some sort ask of an SM, and how long warps wait for
 * them. Emulation says what each request is, and samples say how often each is made. */
#pragma once

#include "analysis/findings/waste.h"

/* All zero without samples by instruction, or without patterns. */
struct traffic {
    struct pattern_site site; /* the one that warps wait for most, at its hottest instruction */
    double pct;               /* of warps' time */

    /* For each cycle of one SM; NAN if the issue rate is not known. */
    double requests;
    double sectors;       /* of global accesses whose cost is known */
    double ideal_sectors; /* of all global ones */
    double passes;        /* through L1 or shared memory, which makes one in a cycle */

    double reloaded; /* the share of its bytes that the same block had loaded before */
};

struct traffic traffic_of(const struct evidence *evidence,
                          bool (*includes)(const struct pattern_site *site));

/* Of the gathers that step along a run of each thread's own, in its loop or peeled from it. */
struct traffic traffic_of_walks(const struct evidence *evidence);

/* What a thread loads from global memory in the straight run of code around an instruction. It can
 * have no more than that in flight. */
double traffic_bytes_in_flight(const struct evidence *evidence, size_t instruction);

/* The share of DRAM's peak that global accesses would take in today's time, if they were coalesced
 * and L2 kept nothing for other blocks. */
double traffic_needed_dram_pct(const struct evidence *evidence);

/* Lets that stand for DRAM's use, where the issue rate is inferred. It emulates the kernel. */
void traffic_infer_dram(struct evidence *evidence);

/* DRAM's use, counted or inferred. */
double traffic_dram_pct(const struct evidence *evidence);

/* Whether neither DRAM nor the schedulers have much to do, so that long waits for coalesced loads
 * can only be waits behind something else. */
bool traffic_is_stalled(const struct evidence *evidence);

/* A global load or store at an address that each thread has loaded. */
bool traffic_is_gather(const struct pattern_site *site);

/* Whether arithmetic is the limit, which no change to accesses would lift. Instruction issue is
 * not: it can be busy while accesses cost much of the time. */
bool traffic_is_outweighed(const struct evidence *evidence);
