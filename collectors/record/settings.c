#include "collectors/record/settings.h"

#include <locale.h>
#include <stdlib.h>
#include <string.h>

#include "collectors/record/clock.h"
#include "collectors/record/events.h"
#include "collectors/record/format.h"

#define LEAST_OVERHEAD_PCT 0.1
#define MOST_SKIP_S        1e6

const char *const settings_instruments[SETTINGS_INSTRUMENT_COUNT] = {
    [SETTINGS_MULTIPLEXED] = "", [SETTINGS_PC] = "pc",         [SETTINGS_PM] = "pm",
    [SETTINGS_RANGE] = "range",  [SETTINGS_REPLAY] = "replay",
};

/* Digits with at most one point, whatever the locale, which the unit may follow. Otherwise -1. */
static double parse_amount(const char *text, const char *unit)
{
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    char *end;

    if (!plain)
        return -1;

    double amount = strtod_l(text, &end, plain);
    freelocale(plain);
    if (end == text || end != text + strspn(text, "0123456789.") ||
        (*end && strcmp(end, unit) != 0))
        return -1;
    return amount;
}

bool settings_parse_overhead(const char *text, double *ret_pct)
{
    double pct = parse_amount(text, "%");

    if (pct < LEAST_OVERHEAD_PCT || pct > SETTINGS_TRACE_ALL_PCT)
        return false;
    *ret_pct = pct;
    return true;
}

bool settings_parse_skip(const char *text, uint64_t *ret_ns)
{
    double seconds = parse_amount(text, "s");

    if (seconds < 0 || seconds > MOST_SKIP_S)
        return false;
    *ret_ns = (uint64_t)(seconds * CLOCK_S);
    return true;
}

/* Copied, because the program may change its environment. */
static const char *text(const char *name)
{
    const char *value = getenv(name);

    return value && *value ? strdup(value) : NULL;
}

static bool flag(const char *name)
{
    const char *value = getenv(name);

    return value && strcmp(value, "1") == 0;
}

/* The innermost launcher first: torchrun is often started by srun or mpirun. */
static void read_rank(struct settings *settings)
{
    static const char *const names[] = { "RANK", "OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK",
                                         "SLURM_PROCID" };

    for (size_t i = 0; i < sizeof names / sizeof *names && !settings->has_rank; i++) {
        const char *value = getenv(names[i]);
        char *end;

        if (value && *value >= '0' && *value <= '9') {
            unsigned long rank = strtoul(value, &end, 10);

            settings->has_rank = *end == '\0' && rank <= INT32_MAX;
            settings->rank = settings->has_rank ? (uint32_t)rank : 0;
        }
    }
}

static enum settings_instrument read_instrument(void)
{
    const char *name = getenv(SETTINGS_ENV_INSTRUMENT);

    for (enum settings_instrument i = 0; name && i < SETTINGS_INSTRUMENT_COUNT; i++)
        if (strcmp(name, settings_instruments[i]) == 0)
            return i;
    return SETTINGS_MULTIPLEXED;
}

/* Whoever asks for every event, or every figure, has chosen those over speed. */
static void read_overhead(struct settings *settings)
{
    const char *value = getenv(RECORD_ENV_OVERHEAD);

    settings->overhead_pct = SETTINGS_TRACE_ALL_PCT;
    if (settings->instrument != SETTINGS_MULTIPLEXED)
        return;
    settings->overhead_is_given = value && *value;
    if (settings->overhead_is_given)
        settings->overhead_is_bad = !settings_parse_overhead(value, &settings->overhead_pct);
    else if (!settings->timeline && !settings->exact)
        settings->overhead_pct = SETTINGS_DEFAULT_OVERHEAD_PCT;
}

void settings_read(struct settings *settings)
{
    const char *skip = getenv(RECORD_ENV_SKIP);

    *settings = (struct settings){
        .debug = flag(SETTINGS_ENV_DEBUG),
        .no_stacks = flag(SETTINGS_ENV_NO_STACKS),
        .folder = text(RECORD_ENV_FOLDER),
        .kernel_pattern = text(RECORD_ENV_KERNEL),
        .timeline = flag(RECORD_ENV_TIMELINE),
        .trace_only = flag(RECORD_ENV_TRACE_ONLY),
        .exact = flag(RECORD_ENV_EXACT) && !flag(RECORD_ENV_TRACE_ONLY),
    };
    read_rank(settings);
    settings->instrument = settings->trace_only ? SETTINGS_MULTIPLEXED : read_instrument();
    settings->exact &= settings->instrument == SETTINGS_MULTIPLEXED;
    read_overhead(settings);
    settings->skip_is_bad = skip && *skip && !settings_parse_skip(skip, &settings->skip_ns);
}
