/* steer.h: what the worker does with the samplers unasked: it keeps long runs fresh, and winds them
 * down when a context or the process ends. */
#pragma once

#include "collectors/inject/gpus.h"

void steer_tick(void);

/* Those that ticks have planned. It returns when the next is due, or UINT64_MAX. */
uint64_t steer_start_bursts(void);

/* On the thread that is destroying the context, which holds `own` places in the gate. */
void steer_retire(CUcontext context, unsigned own);

/* At exit. */
void steer_finish(void);
