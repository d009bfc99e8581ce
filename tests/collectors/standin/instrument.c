#include "tests/collectors/standin/instrument.h"

#define MAX_DEVICES        8
#define SAMPLES_PER_LAUNCH 500

static const char *const names[] = {
    [INSTRUMENT_PC] = "pc", [INSTRUMENT_PM] = "pm", [INSTRUMENT_RANGE] = "range"
};
static struct instrument instruments[MAX_DEVICES];

struct instrument *instrument_of(uint32_t device)
{
    standin_require(device < MAX_DEVICES, "there is no such device");
    return &instruments[device];
}

static bool sample(const struct standin_work *work)
{
    struct instrument *instrument = instrument_of(work->context->device);

    if (instrument->context != work->context || !work->function)
        return true;
    if (instrument->kind == INSTRUMENT_PC) {
        if (standin_setting("STANDIN_SILENCED", 0))
            return false;
        work->function->device = instrument->device;
        work->function->samples +=
            standin.traces_kernels && STANDIN_VERSION < 26 ? 0 : SAMPLES_PER_LAUNCH;
    } else if (instrument->is_running) {
        standin_require(!work->graph, "a graph launch under the range profiler");
        instrument->launch_ns[instrument->launches++ % INSTRUMENT_MOST_RANGES] =
            work->end_ns - work->start_ns;
    }
    return true;
}

static void lose_context(CUcontext context)
{
    struct instrument *instrument = instrument_of(context->device);

    if (instrument->context == context) {
        standin_note("orphaned", names[instrument->kind]);
        *instrument = (struct instrument){ 0 };
    }
}

struct instrument *instrument_enable(enum instrument_kind kind, uint32_t device, CUcontext context)
{
    struct instrument *instrument = instrument_of(device);

    standin_require(instrument->kind == INSTRUMENT_NONE, "two instruments enabled at once");
    standin_require(!context || !context->is_gone, "an instrument in a destroyed context");
    *instrument = (struct instrument){ .kind = kind, .device = device, .context = context };
    standin.sample = sample;
    standin.lose_context = lose_context;
    standin_note("enabled", names[kind]);
    return instrument;
}

struct instrument *instrument_check(void *handle, enum instrument_kind kind)
{
    struct instrument *instrument = handle;

    standin_require(instrument && instrument->kind == kind, "use of an instrument that is off");
    return instrument;
}

void instrument_disable(struct instrument *instrument)
{
    standin_note("disabled", names[instrument->kind]);
    *instrument = (struct instrument){ 0 };
}
