#include "collectors/hooks/nvtx_events.h"

#include <stdatomic.h>
#include <sys/param.h>

#include "collectors/hooks/nvtx_names.h"
#include "collectors/record/clock.h"

/* 3 MiB: over half a second of a PyTorch program that names every operator. */
#define SLOTS (1 << 17)

static_assert(RECORD_MAX_RANGES <= UINT16_MAX, "an event has 16 bits for its range");

static struct nvtx_event ring[SLOTS];
static _Atomic uint64_t added, taken;
static uint64_t reserved; /* slots, for the ends of what is open */
static struct {
    _Atomic uint64_t calls, total_ns;
} unqueued[RECORD_MAX_RANGES];

static void add(struct nvtx_event event)
{
    uint64_t at = atomic_load_explicit(&added, memory_order_relaxed);

    ring[at % SLOTS] = event;
    atomic_store_explicit(&added, at + 1, memory_order_release);
}

struct nvtx_opening nvtx_events_open(uint32_t range, uint32_t thread, bool is_started)
{
    struct nvtx_opening opening = {
        .event = { .at_ns = clock_wall_ns(),
                   .thread = thread,
                   .range = (uint16_t)range,
                   .kind = NVTX_EVENT_OPEN,
                   .is_started = is_started },
        .is_queued = added - taken + reserved + 2 <= SLOTS,
    };

    if (opening.is_queued) {
        reserved++;
        add(opening.event);
    }
    return opening;
}

void nvtx_events_close(const struct nvtx_opening *opening, enum nvtx_event_kind kind)
{
    struct nvtx_event event = opening->event;

    event.kind = (uint8_t)kind;
    event.since_ns = event.at_ns;
    event.at_ns = clock_wall_ns();
    event.at_ns = MAX(event.at_ns, event.since_ns);
    if (opening->is_queued) {
        reserved--;
        add(event);
    } else {
        unqueued[event.range].total_ns += event.at_ns - event.since_ns;
        unqueued[event.range].calls += kind == NVTX_EVENT_CLOSE;
    }
}

void nvtx_events_reset(void)
{
    added = taken = reserved = 0;
    for (uint32_t range = 0; range < nvtx_count(); range++)
        nvtx_events_take_unqueued(range);
}

bool nvtx_events_take(uint64_t until_ns, struct nvtx_event *ret)
{
    uint64_t at = atomic_load_explicit(&taken, memory_order_relaxed);

    if (at == added || ring[at % SLOTS].at_ns > until_ns)
        return false;
    *ret = ring[at % SLOTS];
    atomic_store_explicit(&taken, at + 1, memory_order_release);
    return true;
}

struct nvtx_unqueued nvtx_events_take_unqueued(uint32_t range)
{
    if (!unqueued[range].calls && !unqueued[range].total_ns)
        return (struct nvtx_unqueued){ 0 };
    return (struct nvtx_unqueued){ atomic_exchange(&unqueued[range].calls, 0),
                                   atomic_exchange(&unqueued[range].total_ns, 0) };
}
