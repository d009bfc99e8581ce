/* attach.h: how `warptop attach` starts the collector in a process that is already running. It has
 * a new thread of that process load libwarptop.so and call this. */
#pragma once

#define ATTACH_ENTRY      "warptop_attach"
#define ATTACH_PATH_BYTES 1024

struct attach_request {
    char folder[ATTACH_PATH_BYTES]; /* the recording to join */
    char cupti[ATTACH_PATH_BYTES];  /* the viewer's WARPTOP_CUPTI; or empty */
};

/* Returns NULL once the collector has a recording. Otherwise it returns sentences that say why not,
 * and may be called again. */
typedef const char *attach_entry(const struct attach_request *request);
