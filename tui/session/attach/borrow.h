/* borrow.h: has one thread of a running process run the stub, through ptrace.
 *
 * It takes a thread that sleeps in a wait of the C library's, and so is not inside the allocator or
 * the loader; the driver's own come first. No other thread is stopped. The only change that matters
 * is one write of that thread's registers, so warptop may be killed at any moment. */
#pragma once

#include "tui/session/attach/stub.h"
#include "tui/session/attach/target.h"

/* The objects that hold the C library, as a pattern for target_mapping_is. */
#define BORROW_LIBC "@(libc|libpthread|libdl)@(.so.*|-2.*.so)"

#define BORROW_UNSUPPORTED "Attaching works on x86-64 only. Start it as `warptop PROGRAM`."

/* code is where the stub may go in the process. It fills in rip and rsp. */
bool borrow_thread(const struct target *target, uint64_t code, struct stub_arguments *arguments,
                   struct error *err);
