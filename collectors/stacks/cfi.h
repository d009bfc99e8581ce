/* cfi.h: how to get from a native frame to its caller's, from the call frame information in
 * .eh_frame (DWARF 5, section 6.4, and the Linux Standard Base's "Exception Frames"). It follows
 * only the stack pointer, the frame pointer and the return address. */
#pragma once

#include "collectors/stacks/safe_read.h"

/* An address: a register's value, or the canonical frame address, plus an offset. */
struct cfi_address {
    enum cfi_base {
        CFI_UNCHANGED, /* for a register: the function has left it as it was */
        CFI_UNKNOWN,
        CFI_FROM_CFA,
        CFI_FROM_SP,
        CFI_FROM_FP,
        CFI_THROUGH_FP, /* the word at that offset from it: the function realigns its stack */
    } base;
    int32_t offset;
};

struct cfi_rule {
    struct cfi_address cfa;            /* which is the caller's stack pointer */
    struct cfi_address frame_pointer;  /* where the caller's is saved */
    struct cfi_address return_address; /* likewise */
};

/* For the instruction at pc. Where there is none to follow, the rule's cfa is CFI_UNKNOWN. */
struct cfi_rule cfi_find(struct safe_reader *reader, uintptr_t eh_frame_hdr, uintptr_t pc);
