/* stub.h: the machine code that a borrowed thread of the program runs, and its arguments. It starts
 * a new thread, which loads the collector, and goes back to where it was with every register as it
 * found it. It needs nothing more from warptop. stub.S includes this too. */
#pragma once

/* Where a thread is sent. To restart an interrupted system call, the kernel moves it back by the
 * length of that instruction, and the stub then does the same to the place that it returns to. */
#define STUB_SYSCALL_BYTES 2

#define STUB_RIP            0
#define STUB_RSP            8
#define STUB_ERRNO_LOCATION 16
#define STUB_PTHREAD_CREATE 24
#define STUB_PTHREAD_DETACH 32
#define STUB_DLOPEN         40
#define STUB_DLSYM          48
#define STUB_DLERROR        56
#define STUB_SYMLINK        64
#define STUB_ENTRY          72
#define STUB_COLLECTOR      128
#define STUB_REFUSAL        1152
#define STUB_REQUEST        2176
#define STUB_ARGUMENT_BYTES 4224

#ifndef __ASSEMBLER__

#include <assert.h>
#include <stddef.h>
#include <stdint.h>

#include "collectors/record/attach.h"

/* At the thread's stack pointer. Addresses are the program's. */
struct stub_arguments {
    uint64_t rip, rsp; /* to return to */
    uint64_t errno_location, pthread_create, pthread_detach, dlopen, dlsym, dlerror, symlink;
    char entry[STUB_COLLECTOR - STUB_ENTRY];
    char collector[ATTACH_PATH_BYTES];
    char refusal[ATTACH_PATH_BYTES]; /* on failure, it becomes a symbolic link to the reason */
    struct attach_request request;
};

#define STUB_CHECK(field, at) static_assert(offsetof(struct stub_arguments, field) == (at), #field)
STUB_CHECK(rip, STUB_RIP);
STUB_CHECK(rsp, STUB_RSP);
STUB_CHECK(errno_location, STUB_ERRNO_LOCATION);
STUB_CHECK(pthread_create, STUB_PTHREAD_CREATE);
STUB_CHECK(pthread_detach, STUB_PTHREAD_DETACH);
STUB_CHECK(dlopen, STUB_DLOPEN);
STUB_CHECK(dlsym, STUB_DLSYM);
STUB_CHECK(dlerror, STUB_DLERROR);
STUB_CHECK(symlink, STUB_SYMLINK);
STUB_CHECK(entry, STUB_ENTRY);
STUB_CHECK(collector, STUB_COLLECTOR);
STUB_CHECK(refusal, STUB_REFUSAL);
STUB_CHECK(request, STUB_REQUEST);
static_assert(sizeof(struct stub_arguments) == STUB_ARGUMENT_BYTES, "its size");

/* It runs at any address. Its size is a multiple of 8, and 0 on a processor that has none. */
extern const uint8_t stub_code[];
extern const uint64_t stub_bytes;

#endif
