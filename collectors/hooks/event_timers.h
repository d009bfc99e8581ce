/* event_timers.h: keeps the program's own event timers true. Where the program was held between two
 * events, the time for which the GPU stood idle meanwhile is taken out of cuEventElapsedTime.
 * Times are by the wall clock, as the trace's are. */
#pragma once

#include "collectors/hooks/checkpoint.h"
#include "collectors/hooks/contexts.h"
#include "collectors/record/format.h"

/* An event whose slot another has taken since goes uncorrected. */
#define EVENT_TIMERS_SLOTS (1 << 16)

struct event_timers {
    struct gate *gate;
    struct contexts *contexts;
    struct checkpoint *checkpoint;

    /* Since when a device may have run work that the trace has no times for; or 0. */
    _Atomic uint64_t blind_from_ns[RECORD_MAX_DEVICES];
    _Atomic uint64_t complete_ns; /* the trace has told of all idle time before this */
    _Atomic uint64_t drained_ns;  /* since when a blind device has been idle; or 0 */
    atomic_uint drained_device;

    pthread_mutex_t mutex; /* guards the next four */
    struct gate_hold latest_wait;
    uint64_t idle_until_ns[RECORD_MAX_DEVICES];
    uint64_t gap_count;
    struct held_gap {
        uint64_t from_ns, until_ns;
        uint32_t device;
    } gaps[GATE_RECENT_HOLDS]; /* a ring of the idle stretches that a hold overlaps */

    struct recorded_event {
        _Atomic uint64_t at_ns;
        _Atomic(CUcontext) context;
        _Atomic uint64_t check; /* of the handle and those two, so that a torn slot is no match */
    } events[EVENT_TIMERS_SLOTS];
};

/* In zeroed storage. */
void event_timers_init(struct event_timers *timers, struct gate *gate, struct contexts *contexts,
                       struct checkpoint *checkpoint);

/* For the program's threads, as a call returns. Only a timer with a hold in it takes a lock. */

/* context is NULL for an event that a graph may record, at times that no callback shows. */
void event_timers_recorded(struct event_timers *timers, CUevent event, CUcontext context);
void event_timers_launched(struct event_timers *timers);

/* Work that takes a stream's time and leaves no record, such as a prefetch. So does a wait for an
 * event of another context or process. */
void event_timers_queued_untraced(struct event_timers *timers);
void event_timers_queued_wait(struct event_timers *timers, CUevent event, CUcontext context);

/* Outside the gate. It may wait a moment for the trace. */
float event_timers_correct_ms(struct event_timers *timers, CUevent start, CUevent stop,
                              float elapsed_ms);

/* For the worker. */

/* The trace shows nothing running in this stretch. A device's stretches come in order. */
void event_timers_note_idle(struct event_timers *timers, uint32_t device, uint64_t from_ns,
                            uint64_t until_ns);

/* Until they are next quiesced, a gap in these devices' trace does not show that they were idle. */
void event_timers_note_untimed(struct event_timers *timers, uint64_t devices);

/* With the records taken. is_traced: its next launches will have records. */
void event_timers_note_quiesced(struct event_timers *timers, uint32_t device, uint64_t drained_ns,
                                bool is_traced);
