/* slice.h: one instrument's time slice on a GPU's counters, and which settings suit which kernel.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "collectors/cupti/chips.h"
#include "collectors/record/clock.h"

/* A slice that meets its demand lasts this long, so that minor kernels are sampled too. */
#define SLICE_NS (500 * CLOCK_MS)

/* What can have a slice: PC sampling, or PM sampling of set n, which is INSTRUMENT_PM + n. */
enum {
    INSTRUMENT_NONE = -1,
    INSTRUMENT_PC,
    INSTRUMENT_PM,
    INSTRUMENT_COUNT = INSTRUMENT_PM + CHIP_MAX_SETS,
};

struct slice {
    int instrument;
    unsigned period;      /* for PC: a sample every 2^period cycles */
    uint64_t interval_ns; /* for PM */
};

/* Of PC sampling. A busy GH100 gives 8 samples a microsecond at 2^15, and overflows the buffer at
 * 2^12. */
#define SLICE_LASTING_PERIOD 15
/* One that is up to four times too long still serves. Each overflow makes all that much longer. */
#define SLICE_PERIOD_SLACK 2

/* For a few launches that each keep SMs busy for this long in all; 0 stands for an unknown time. */
unsigned slice_period(uint64_t sm_ns);

unsigned slice_sparser_period(unsigned period, unsigned overflows);

/* The PM interval for kernels of this duration; 0 stands for an unknown one. */
uint64_t slice_interval_ns(uint64_t kernel_ns);

/* One that suits fewer other kernels, but whose longer bursts are likelier to meet this one. */
uint64_t slice_sparse_interval_ns(uint64_t kernel_ns);

/* The longest burst at an interval. */
uint64_t slice_window_ns(uint64_t interval_ns);

/* Whether an interval resolves such a kernel's ends, and a burst can hold all of it; or else no
 * other interval would do better. */
bool slice_interval_suits(uint64_t interval_ns, uint64_t kernel_ns);
