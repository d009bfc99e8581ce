/* nvtx_injection.c: the functions that NVTX calls in place of its own, in all their forms. */
#define NVTX_NO_IMPL
#include <errno.h>
#include <nvtx3/nvToolsExt.h>
#include <stdio.h>
#include <string.h>

#include "collectors/hooks/nvtx.h"

__attribute__((visibility("default"))) int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get);

/* A handle of a domain or a string is its text. This is the domain whose name could not be kept. */
static const char unnamed_domain[] = "";

struct text {
    char bytes[NVTX_MAX_NAME_BYTES + 1];
};

/* In the program's locale; a name that it cannot encode is left empty. */
static const char *narrowed(const wchar_t *name, struct text *room)
{
    int host_errno = errno;

    if (!name || snprintf(room->bytes, sizeof room->bytes, "%ls", name) < 0)
        room->bytes[0] = '\0';
    errno = host_errno;
    return room->bytes;
}

/* What PyTorch's emit_nvtx appends to an operator's name, and is new at every call. If text starts
 * with one, it returns what follows that. */
static const char *after_counter(const char *text)
{
    static const struct {
        const char *start, *rest;
    } counters[] = {
        { ", seq = ", "0123456789" },
        { ", op_id = ", "0123456789" },
        { ", input_op_ids = [", "0123456789-(), ]" },
    };

    for (size_t i = 0; *text == ',' && i < sizeof counters / sizeof *counters; i++) {
        size_t length = strlen(counters[i].start);

        if (strncmp(text, counters[i].start, length) == 0)
            return text + length + strspn(text + length, counters[i].rest);
    }
    return NULL;
}

/* name may be in room already. */
static struct nvtx_label label_of(nvtxDomainHandle_t domain, const char *name, struct text *room)
{
    struct nvtx_label label = { .domain = (const char *)domain };
    size_t length = 0;

    while (name && *name && length < NVTX_MAX_NAME_BYTES) {
        const char *rest = after_counter(name);

        if (!rest)
            room->bytes[length++] = *name++;
        name = rest ? rest : name;
        label.is_operator |= rest != NULL;
    }
    room->bytes[length] = '\0';
    label.name = length ? room->bytes : NULL;
    return label;
}

static struct nvtx_label label_of_event(nvtxDomainHandle_t domain,
                                        const nvtxEventAttributes_t *event, struct text *room)
{
    switch (event ? event->messageType : NVTX_MESSAGE_UNKNOWN) {
    case NVTX_MESSAGE_TYPE_ASCII:
        return label_of(domain, event->message.ascii, room);
    case NVTX_MESSAGE_TYPE_UNICODE:
        return label_of(domain, narrowed(event->message.unicode, room), room);
    case NVTX_MESSAGE_TYPE_REGISTERED:
        return label_of(domain, (const char *)event->message.registered, room);
    default:
        return label_of(domain, NULL, room);
    }
}

/* Pushes and pops return what they would with no tool attached. */

static int push(const char *name)
{
    struct text room;

    nvtx_push(label_of(NULL, name, &room));
    return NVTX_NO_PUSH_POP_TRACKING;
}

static int push_wide(const wchar_t *name)
{
    struct text room;

    return push(narrowed(name, &room));
}

static int push_event_to(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *event)
{
    struct text room;

    nvtx_push(label_of_event(domain, event, &room));
    return NVTX_NO_PUSH_POP_TRACKING;
}

static int push_event(const nvtxEventAttributes_t *event)
{
    return push_event_to(NULL, event);
}

static int pop_from(nvtxDomainHandle_t domain)
{
    nvtx_pop((const char *)domain);
    return NVTX_NO_PUSH_POP_TRACKING;
}

static int pop(void)
{
    return pop_from(NULL);
}

static nvtxRangeId_t start(const char *name)
{
    struct text room;

    return nvtx_start(label_of(NULL, name, &room));
}

static nvtxRangeId_t start_wide(const wchar_t *name)
{
    struct text room;

    return start(narrowed(name, &room));
}

static nvtxRangeId_t start_event_in(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *event)
{
    struct text room;

    return nvtx_start(label_of_event(domain, event, &room));
}

static nvtxRangeId_t start_event(const nvtxEventAttributes_t *event)
{
    return start_event_in(NULL, event);
}

static void end_in(nvtxDomainHandle_t domain, nvtxRangeId_t id)
{
    (void)domain;
    nvtx_end(id);
}

static nvtxStringHandle_t register_string(nvtxDomainHandle_t domain, const char *text)
{
    (void)domain;
    return (nvtxStringHandle_t)nvtx_register(text);
}

static nvtxStringHandle_t register_wide_string(nvtxDomainHandle_t domain, const wchar_t *text)
{
    struct text room;

    return register_string(domain, narrowed(text, &room));
}

/* One name is one domain. Some bindings take a null domain to mean that nobody is listening. */
static nvtxDomainHandle_t create_domain(const char *name)
{
    const char *kept = nvtx_register(name);

    return (nvtxDomainHandle_t)(kept ? kept : unnamed_domain);
}

static nvtxDomainHandle_t create_wide_domain(const wchar_t *name)
{
    struct text room;

    return create_domain(narrowed(name, &room));
}

#define HOOK(module, call, function)                                                               \
    {                                                                                              \
        NVTX_CB_MODULE_##module, NVTX_CBID_##module##_##call, (NvtxFunctionPointer)(function)      \
    }

/* Each library that was built with NVTX calls this once, for its own table. */
int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get)
{
    static const struct {
        NvtxCallbackModule module;
        unsigned call;
        NvtxFunctionPointer function;
    } hooks[] = {
        HOOK(CORE, RangePushA, push),
        HOOK(CORE, RangePushW, push_wide),
        HOOK(CORE, RangePushEx, push_event),
        HOOK(CORE, RangePop, pop),
        HOOK(CORE, RangeStartA, start),
        HOOK(CORE, RangeStartW, start_wide),
        HOOK(CORE, RangeStartEx, start_event),
        HOOK(CORE, RangeEnd, nvtx_end),
        HOOK(CORE2, DomainRangePushEx, push_event_to),
        HOOK(CORE2, DomainRangePop, pop_from),
        HOOK(CORE2, DomainRangeStartEx, start_event_in),
        HOOK(CORE2, DomainRangeEnd, end_in),
        HOOK(CORE2, DomainRegisterStringA, register_string),
        HOOK(CORE2, DomainRegisterStringW, register_wide_string),
        HOOK(CORE2, DomainCreateA, create_domain),
        HOOK(CORE2, DomainCreateW, create_wide_domain),
    };
    const NvtxExportTableCallbacks *callbacks = get(NVTX_ETID_CALLBACKS);

    if (!callbacks)
        return 0;
    nvtx_init();
    for (size_t i = 0; i < sizeof hooks / sizeof *hooks; i++) {
        NvtxFunctionTable table = NULL;
        unsigned size = 0;

        if (callbacks->GetModuleFunctionTable(hooks[i].module, &table, &size) &&
            hooks[i].call < size && table[hooks[i].call])
            *table[hooks[i].call] = hooks[i].function;
    }
    return 1;
}
