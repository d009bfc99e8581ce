#include "collectors/hooks/call_sites.h"

#include "collectors/stacks/mix.h"

#define SAMPLED     (UINT32_C(1) << 31)
#define PENDING     (UINT32_C(1) << 30)
#define NODE_PROBES 8

/* The calling thread's launch call. */
static _Thread_local struct {
    bool is_open, is_sampled;
    uint32_t correlation;
    struct stacks_guess guess;
} launch;

static uint32_t stack_and_flags(void)
{
    return launch.guess.stack | (launch.is_sampled ? SAMPLED : 0) |
           (launch.guess.is_due ? PENDING : 0);
}

static void publish(struct call_sites *sites)
{
    atomic_store_explicit(&sites->by_correlation[launch.correlation % LAUNCH_TABLE_RING_SLOTS],
                          (uint64_t)launch.correlation << 32 | stack_and_flags(),
                          memory_order_release);
}

static void sample(struct call_sites *sites, struct stacks *stacks)
{
    launch.is_sampled = stacks_sample(stacks, &launch.guess);
    launch.guess.is_due = false;
    publish(sites);
}

void call_sites_start(struct stacks *stacks, CUpti_SubscriberHandle subscriber)
{
    stacks_start(stacks);
    /* Without the second, the first would give each clone the stack that instantiated it. */
    if (api.cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE,
                                CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED) == CUPTI_SUCCESS)
        api.cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE,
                                CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED);
}

void call_sites_enter(struct call_sites *sites, struct stacks *stacks, uint32_t correlation,
                      const void *handle, const struct launch_key *key)
{
    launch.is_open = true;
    launch.is_sampled = false;
    launch.correlation = correlation;
    launch.guess = stacks_predict(stacks, (uintptr_t)handle, key ? key->hash : 0);
    stacks_note_launch((uintptr_t)handle);
    publish(sites);
}

uint32_t call_sites_leave(struct call_sites *sites, struct stacks *stacks)
{
    if (launch.guess.is_due)
        sample(sites, stacks);
    launch.is_open = false;
    return launch.guess.stack;
}

static uint64_t node_tag(uint64_t node)
{
    return mix(1, node) >> 32 | 1;
}

/* The node's own, or else a free one, or else one to take over. */
static size_t node_slot(const struct call_sites *sites, uint64_t node)
{
    uint64_t hash = mix(0, node);

    for (unsigned probe = 0; probe < NODE_PROBES; probe++) {
        uint64_t entry = sites->by_node[(hash + probe) % CALL_SITES_NODE_SLOTS];

        if (!entry || entry >> 32 == node_tag(node))
            return (hash + probe) % CALL_SITES_NODE_SLOTS;
    }
    return (hash + (hash >> 32) % NODE_PROBES) % CALL_SITES_NODE_SLOTS;
}

/* Its stack and flags, or 0. */
static uint32_t get_node(const struct call_sites *sites, uint64_t node)
{
    uint64_t entry = node ? sites->by_node[node_slot(sites, node)] : 0;

    return entry >> 32 == node_tag(node) ? (uint32_t)entry : 0;
}

static void set_node(struct call_sites *sites, uint64_t node, uint32_t value)
{
    if (node && value)
        sites->by_node[node_slot(sites, node)] = node_tag(node) << 32 | value;
}

static uint64_t id_of(CUgraphNode node)
{
    uint64_t id;

    return node && api.cuptiGetGraphNodeId(node, &id) == CUPTI_SUCCESS ? id : 0;
}

/* A node is replayed many times, so it gets its own stack for as long as new signatures do. Outside
 * a launch call, it is being added by hand or is about to be a clone. */
void call_sites_node_created(struct call_sites *sites, struct stacks *stacks,
                             const CUpti_GraphData *graph)
{
    uint64_t node = graph ? id_of(graph->node) : 0;

    if (!node || get_node(sites, node))
        return;
    if (!launch.is_open) {
        set_node(sites, node, stacks_guess(stacks, graph->nodeType));
        return;
    }
    if (!launch.is_sampled && stacks_insist(stacks, &launch.guess))
        sample(sites, stacks);
    set_node(sites, node, stack_and_flags());
}

void call_sites_node_cloned(struct call_sites *sites, const CUpti_GraphData *graph)
{
    if (graph)
        set_node(sites, id_of(graph->node), get_node(sites, id_of(graph->originalNode)));
}

struct call_site call_sites_find(const struct call_sites *sites, uint32_t correlation,
                                 uint64_t node)
{
    uint64_t entry = atomic_load_explicit(
        &sites->by_correlation[correlation % LAUNCH_TABLE_RING_SLOTS], memory_order_acquire);
    uint32_t value = get_node(sites, node);

    if (!value && entry >> 32 == correlation)
        value = (uint32_t)entry;
    return (struct call_site){ value & ~(SAMPLED | PENDING), value & SAMPLED, value & PENDING };
}
