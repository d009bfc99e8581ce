#include "analysis/recording/host_log.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/util/memory.h"
#include "analysis/util/text.h"

#define NAME_BYTES 64

void host_log_deinit(struct host_log *log)
{
    for (size_t i = 0; i < log->call_count; i++)
        free(log->calls[i].name);
    free(log->calls);
    free(log->gaps);
}

bool host_log_update_call(struct host_log *log, const struct record_host_call *call,
                          const char *name, size_t name_bytes)
{
    uint64_t bits = call->calls | call->total_ns | call->idle_ns | call->host_ns | call->queued_ns |
                    call->exposed_ns | call->copy_ns | call->reach.first_kernel_ns |
                    call->reach.last_kernel_ns;

    if (call->id > log->call_count || call->id >= RECORD_MAX_HOST_CALLS || bits > INT64_MAX)
        return false;
    if (call->id == log->call_count) {
        char *plain = text_valid(name, MIN(name_bytes, NAME_BYTES));

        plain[strcspn(plain, "_")] = '\0';
        APPEND(log->calls, log->call_count, (struct host_log_call){ .name = plain });
    }
    log->calls[call->id].record = *call;
    return true;
}

bool host_log_update_gap(struct host_log *log, const struct record_host_gap *gap)
{
    uint64_t bits = gap->count | gap->idle_ns | gap->longest_ns | gap->reach.first_kernel_ns |
                    gap->reach.last_kernel_ns;

    if (gap->id > log->gap_count || gap->id >= RECORD_MAX_HOST_GAPS || bits > INT64_MAX ||
        gap->after >= log->call_count ||
        (gap->before != RECORD_NO_HOST_CALL && gap->before >= log->call_count))
        return false;
    if (gap->id == log->gap_count)
        APPEND(log->gaps, log->gap_count, *gap);
    log->gaps[gap->id] = *gap;
    return true;
}
