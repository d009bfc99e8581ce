/* reasons.h: why a sampled figure is missing, as a clause that can follow "unknown:", and why a
 * launch was refused. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "analysis/util/strbuf.h"
#include "collectors/record/format.h"

/* Two clauses for an enum record_access; both are NULL if samplers can run. */
struct reasons_clauses {
    const char *cause;
    const char *remedy;
} reasons_clauses(uint32_t access);

/* The cause and the remedy for an enum record_access, or NULL if samplers can run. detail is what
 * CUPTI said. The caller frees the result. */
char *reasons_access(uint32_t access, const char *detail);

/* The same, for a process that `warptop attach` has entered. */
char *reasons_attached_access(uint32_t access, const char *detail);

/* "12.8", from what cuptiGetVersion gives. */
struct phrase reasons_cupti_release(uint32_t version);

/* What a release of CUPTI lacks, as a clause that can follow its name; NULL if it lacks nothing. */
const char *reasons_cupti_lacks(uint32_t version);

/* A sentence with the one package that gives everything, to a program that now gets the CUPTI at
 * path. driver_version is 13000 for 13.0. The caller frees the result. */
char *reasons_cupti_remedy(const char *path, uint32_t driver_version);

/* What is known about the process and device that a row or function ran on. */
struct reasons_setting {
    const struct record_device *device;
    const char *problem; /* what keeps samplers off altogether, or NULL */
    const char *lacking; /* why the device lacks counters, if that may not be the chip; or NULL */
    bool running;
    bool was_run_again; /* by --complete */
};

/* Why a sampler has nothing for a kernel: a literal, or setting->problem. */
const char *reasons_unsampled(const struct reasons_setting *setting, enum record_sampler sampler);

/* Why the GPU could not be quiesced for an exact capture: a literal. */
const char *reasons_uncaptured(const struct record_device *device);

/* Sentences for a job_failure's why. The caller frees them. */
char *reasons_refused_launch(const struct record_device *device,
                             const struct record_failure *failure);
