/* nvml_guard.h: keeps the program's forks and its exit apart from the collector's calls to NVML. A
 * child must not inherit NVML's locks while they are held, and NVML's destructors must not run
 * under a call to it. The program waits for at most a second after the latest call began. */
#pragma once

#include "collectors/cupti/nvml_api.h"
#include "collectors/hooks/gate.h"

/* On the worker, before any of the others. The program's waits count as held time there. */
void nvml_guard_init(struct gate *gate);

/* Around each run of calls, on any thread. It waits out a fork, and fails once the program is
 * exiting. */
bool nvml_guard_enter(void);
void nvml_guard_leave(void);

/* nvml_load, for a thread that has entered. */
bool nvml_guard_load(struct nvml *nvml);

/* Waits for the calls under way. */
void nvml_guard_wait(void);
