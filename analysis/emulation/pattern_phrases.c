#include "analysis/emulation/pattern_phrases.h"

#include <math.h>

#include "analysis/emulation/vector.h"

struct phrase pattern_spacing(const struct access *access)
{
    static const char *const others[ACCESS_PATTERN_COUNT] = {
        [ACCESS_NONE] = "no emulated thread gets here",
        [ACCESS_ONE_THREAD] = "one thread of a warp takes part",
        [ACCESS_STRIDED] = "neighbouring threads use the same address",
        [ACCESS_IRREGULAR] = "threads are unevenly spaced",
        [ACCESS_RUN_TIME_STRIDE] = "neighbouring threads are a run-time stride apart",
        [ACCESS_RUN_TIME] = "the spacing depends on run-time values",
        [ACCESS_UNKNOWN] = "the address could not be worked out",
        [ACCESS_WALK] = "each thread steps on from a start that it has loaded",
        [ACCESS_LOADED] = "the address depends on loaded data",
    };
    uint32_t least = access->least_stride_bytes, most = access->most_stride_bytes;
    const char *when = access->is_partial ? " on a loop's first trips" : "";

    if (access->pattern != ACCESS_STRIDED || !most)
        return phrase_printf("%s%s", others[access->pattern], when);
    return phrase_printf("neighbouring threads are %s%u byte%s apart%s",
                         least < most ? phrase_printf("%u to ", least).text : "", most,
                         most > 1 ? "s" : "", when);
}

/* "4", "3.8" */
static struct phrase number(double figure)
{
    return phrase_printf("%g", round(10 * figure) / 10);
}

/* "32", "about 3.8", or if the parameters decide, "4 to 5" */
static struct phrase range(const struct access *access, double unit)
{
    struct phrase least = number(access->cost / unit);

    if (round(10 * access->cost / unit) < round(10 * access->most_cost / unit))
        return phrase_printf("%s to %s", least.text, number(access->most_cost / unit).text);
    return phrase_printf("%s%s", access->is_exact || access->doubt != ACCESS_SURE ? "" : "about ",
                         least.text);
}

static struct phrase bare_cost(const struct pattern_site *site)
{
    const struct access *access = &site->access;
    const char *plural = access->most_cost > 1 ? "s" : "";

    if (access->cost == 0)
        return (struct phrase){ "" };
    if (site->space == CODE_CONSTANT)
        return phrase_printf("%s address%s", range(access, 1).text,
                             *plural ? "es, served in turn" : "");
    if (site->space == CODE_SHARED)
        return access->most_cost == access->ideal_cost
                   ? phrase_printf("no bank conflict")
                   : phrase_printf("%s-way bank conflicts", range(access, access->ideal_cost).text);
    if (round(10 * access->cost) == round(10 * access->ideal_cost))
        return phrase_printf("%s sector%s", range(access, 1).text, plural);
    return phrase_printf("%s sectors where %s would do", range(access, 1).text,
                         number(access->ideal_cost).text);
}

struct phrase pattern_cost(const struct pattern_site *site)
{
    struct phrase cost = bare_cost(site);

    if (*cost.text && site->access.doubt != ACCESS_SURE && site->access.most_cost > 1)
        phrase_join(&cost, ", ", "if all threads take part");
    return cost;
}

struct phrase pattern_describe(const struct pattern_site *site)
{
    const struct access *access = &site->access;
    struct phrase text =
        phrase_printf("%u-byte %s %s: %s", site->access.width_bytes, code_space_names[site->space],
                      code_kind_names[site->kind], pattern_spacing(&site->access).text);
    struct phrase cost = pattern_cost(site);

    if (access->pattern == ACCESS_ONE_THREAD)
        return text;
    if (*cost.text)
        phrase_join(&text, "; ", cost.text);
    if (access->doubt == ACCESS_SURE && access->lanes < VECTOR_LANES)
        phrase_join(&text, "; ",
                    phrase_printf("%s%s of 32 threads", access->has_exact_lanes ? "" : "about ",
                                  number(access->lanes).text)
                        .text);
    return text;
}

const char *pattern_mark(const struct pattern_site *site)
{
    if (patterns_is_wasteful(&site->access, site->space))
        return site->space == CODE_SHARED     ? "banks"
               : site->space == CODE_CONSTANT ? "const"
                                              : "spread";
    if (site->space != CODE_GLOBAL)
        return NULL;
    return access_is_by_data(site->access.pattern)          ? "gather"
           : site->access.pattern == ACCESS_RUN_TIME_STRIDE ? "stride"
                                                            : NULL;
}
