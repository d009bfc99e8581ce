/* settings.h: what the environment asks of the collector. Read once, as CUDA starts. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define SETTINGS_ENV_DEBUG     "WARPTOP_DEBUG"
#define SETTINGS_ENV_NO_STACKS "WARPTOP_NO_STACKS"

/* For the runs of --complete: the one instrument of a run, by its name in settings_instruments. */
#define SETTINGS_ENV_INSTRUMENT "WARPTOP_INSTRUMENT"

enum settings_instrument {
    SETTINGS_MULTIPLEXED, /* the default: all take turns */
    SETTINGS_PC,
    SETTINGS_PM,
    SETTINGS_RANGE,  /* one pass of the range profiler */
    SETTINGS_REPLAY, /* all of its passes, by kernel replay */
    SETTINGS_INSTRUMENT_COUNT,
};

extern const char *const settings_instruments[SETTINGS_INSTRUMENT_COUNT];

#define SETTINGS_DEFAULT_OVERHEAD_PCT 0.5
#define SETTINGS_TRACE_ALL_PCT        100

struct settings {
    const char *folder; /* a recording to join, or NULL */
    const char *kernel_pattern;
    bool trace_only;
    bool exact;
    enum settings_instrument instrument;
    double overhead_pct;
    bool overhead_is_given, overhead_is_bad;
    uint64_t skip_ns;
    bool skip_is_bad;
    bool has_rank;
    uint32_t rank;
    bool no_stacks;
    bool timeline;
    bool debug;
    bool is_late; /* `warptop attach` has loaded the collector into a running process */
};

void settings_read(struct settings *settings);

/* Whether sampling/single.h takes the multiplexer's place. */
static inline bool settings_has_one_instrument(const struct settings *settings)
{
    return settings->instrument != SETTINGS_MULTIPLEXED && settings->instrument != SETTINGS_PM;
}

static inline bool settings_has_trace(const struct settings *settings)
{
    return settings->instrument != SETTINGS_RANGE && settings->instrument != SETTINGS_REPLAY;
}

/* The launcher checks its options with these too. */
#define SETTINGS_OVERHEAD_WANTED "a percentage from 0.1 to 100, such as 5"
#define SETTINGS_SKIP_WANTED     "a number of seconds up to 1000000, such as 2.5"
bool settings_parse_overhead(const char *text, double *ret_pct);
bool settings_parse_skip(const char *text, uint64_t *ret_ns);
