/* call_sites.h: which stack launched each kernel. The program's threads note a stack for each
 * launch call and each graph node, and the worker joins them to the trace's records. */
#pragma once

#include "collectors/hooks/trace.h"
#include "collectors/stacks/stacks.h"

#define CALL_SITES_NODE_SLOTS (1 << 18)

/* Zeroed is ready. */
struct call_sites {
    _Atomic uint64_t by_correlation[LAUNCH_TABLE_RING_SLOTS]; /* the id, above flags and a stack */
    _Atomic uint64_t by_node[CALL_SITES_NODE_SLOTS];          /* likewise, for the id's hash */
};

/* If CUPTI will not announce graph nodes, their kernels get the stacks that launch their graphs. */
void call_sites_start(struct stacks *stacks, CUpti_SubscriberHandle subscriber);

/* Around a launch call. A stack that is due is taken afterwards, while the kernel runs. The second
 * returns the launch's stack. */
void call_sites_enter(struct call_sites *sites, struct stacks *stacks, uint32_t correlation,
                      const void *handle, const struct launch_key *key);
uint32_t call_sites_leave(struct call_sites *sites, struct stacks *stacks);

/* For CUPTI's callbacks. Instantiating a graph clones its nodes. */
void call_sites_node_created(struct call_sites *sites, struct stacks *stacks,
                             const CUpti_GraphData *graph);
void call_sites_node_cloned(struct call_sites *sites, const CUpti_GraphData *graph);

struct call_site {
    uint32_t stack;
    bool is_sampled; /* and not a guess */
    bool is_pending; /* the call has not returned, and its stack is yet to be taken */
};

/* For the worker. node is 0 outside a graph. A node whose making was not seen has the stack that
 * launched its graph. */
struct call_site call_sites_find(const struct call_sites *sites, uint32_t correlation,
                                 uint64_t node);
