#include "collectors/probe/telemetry.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "collectors/record/clock.h"
#include "collectors/record/thread.h"

#define PERIOD_NS    (500 * CLOCK_MS)
#define TOO_OLD_NS   (5 * CLOCK_S)
#define JOIN_WAIT_NS CLOCK_S
#define UUID_BYTES   96

struct followed {
    char uuid[UUID_BYTES]; /* never changes */
    bool tried;            /* these two are the thread's alone */
    struct gpm *gpm;
    struct gpm_history history;
};

struct telemetry {
    pthread_t thread;
    pthread_mutex_t lock; /* guards what follows; never held across an NVML call */
    pthread_cond_t wake;
    bool stopping;
    char uuid[UUID_BYTES];
    struct telemetry_sample sample;
    uint64_t sampled_ns;
    struct followed followed[RECORD_MAX_DEVICES];
    size_t followed_count;
};

/* Call with the lock held. False if another device was asked for meanwhile. */
static bool take_sample(struct telemetry *telemetry, const struct nvml *nvml)
{
    char uuid[UUID_BYTES];

    memcpy(uuid, telemetry->uuid, sizeof uuid);
    pthread_mutex_unlock(&telemetry->lock);
    struct telemetry_sample sample = nvml_sample(nvml, uuid);
    pthread_mutex_lock(&telemetry->lock);

    if (strcmp(uuid, telemetry->uuid) != 0)
        return false;
    telemetry->sample = sample;
    telemetry->sampled_ns = clock_steady_ns();
    return true;
}

/* Call with the lock held. */
static void extend_histories(struct telemetry *telemetry, const struct nvml *nvml)
{
    for (size_t i = 0; i < telemetry->followed_count; i++) {
        struct followed *device = &telemetry->followed[i];
        struct gpm_span span;

        pthread_mutex_unlock(&telemetry->lock);
        if (!device->tried)
            device->gpm = gpm_create(nvml, nvml_device(nvml, device->uuid));
        device->tried = true;
        bool was_read = device->gpm && gpm_read(device->gpm, &span);
        pthread_mutex_lock(&telemetry->lock);
        if (was_read)
            gpm_history_add(&device->history, &span);
    }
}

static void *watch(void *argument)
{
    struct telemetry *telemetry = argument;
    struct nvml nvml;

    if (!nvml_start(&nvml))
        return NULL;
    pthread_mutex_lock(&telemetry->lock);
    while (!telemetry->stopping) {
        if (telemetry->uuid[0]) {
            extend_histories(telemetry, &nvml);
            if (!take_sample(telemetry, &nvml) || telemetry->stopping)
                continue;
        }

        struct timespec until = clock_timespec(clock_steady_ns() + PERIOD_NS);
        pthread_cond_timedwait(&telemetry->wake, &telemetry->lock, &until);
    }

    pthread_mutex_unlock(&telemetry->lock);
    for (size_t i = 0; i < telemetry->followed_count; i++)
        gpm_destroy(telemetry->followed[i].gpm);
    nvml.shutdown();
    return NULL;
}

struct telemetry *telemetry_create(void)
{
    struct telemetry *telemetry = calloc(1, sizeof *telemetry);

    if (!telemetry)
        return NULL;
    pthread_mutex_init(&telemetry->lock, NULL);
    thread_cond_init(&telemetry->wake);

    if (thread_start(watch, telemetry, &telemetry->thread))
        return telemetry;
    free(telemetry);
    return NULL;
}

void telemetry_destroy(struct telemetry *telemetry)
{
    if (!telemetry)
        return;

    pthread_mutex_lock(&telemetry->lock);
    telemetry->stopping = true;
    pthread_cond_signal(&telemetry->wake);
    pthread_mutex_unlock(&telemetry->lock);

    /* A thread that is stuck in the driver must not keep the user from quitting. It then keeps the
     * memory. */
    struct timespec until = clock_timespec(clock_wall_ns() + JOIN_WAIT_NS);
    if (pthread_timedjoin_np(telemetry->thread, NULL, &until) == 0)
        free(telemetry);
}

struct telemetry_sample telemetry_read(struct telemetry *telemetry, const char *uuid)
{
    struct telemetry_sample sample = { 0 };

    if (!telemetry)
        return sample;

    pthread_mutex_lock(&telemetry->lock);
    if (strncmp(telemetry->uuid, uuid, UUID_BYTES - 1) != 0) {
        snprintf(telemetry->uuid, UUID_BYTES, "%s", uuid);
        telemetry->sample = sample;
        pthread_cond_signal(&telemetry->wake);
    } else if (clock_steady_ns() - telemetry->sampled_ns <= TOO_OLD_NS) {
        sample = telemetry->sample;
    }
    pthread_mutex_unlock(&telemetry->lock);
    return sample;
}

/* Call with the lock held. */
static struct followed *find_followed(struct telemetry *telemetry, const char *uuid)
{
    for (size_t i = 0; i < telemetry->followed_count; i++) {
        if (strncmp(telemetry->followed[i].uuid, uuid, UUID_BYTES - 1) == 0)
            return &telemetry->followed[i];
    }
    return NULL;
}

void telemetry_follow(struct telemetry *telemetry, const char *uuid)
{
    if (!telemetry)
        return;

    pthread_mutex_lock(&telemetry->lock);
    if (!find_followed(telemetry, uuid) && telemetry->followed_count < RECORD_MAX_DEVICES)
        snprintf(telemetry->followed[telemetry->followed_count++].uuid, UUID_BYTES, "%s", uuid);
    pthread_mutex_unlock(&telemetry->lock);
}

bool telemetry_read_gpm(struct telemetry *telemetry, const char *uuid, uint64_t at_ns,
                        struct gpm_history *ret)
{
    if (!telemetry)
        return false;

    pthread_mutex_lock(&telemetry->lock);
    const struct followed *device = find_followed(telemetry, uuid);
    bool reaches = device && gpm_history_reaches(&device->history, at_ns);
    if (reaches)
        *ret = device->history;
    pthread_mutex_unlock(&telemetry->lock);
    return reaches;
}

bool telemetry_equal(const struct telemetry_sample *a, const struct telemetry_sample *b)
{
    return a->clock_mhz == b->clock_mhz && a->power_mw == b->power_mw &&
           a->power_limit_mw == b->power_limit_mw && a->temperature_c == b->temperature_c &&
           a->memory_used_bytes == b->memory_used_bytes && a->throttle == b->throttle;
}
