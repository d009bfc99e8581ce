/* stub.S: see stub.h. It is data to warptop, and runs only in the program. */
#include <asm/unistd.h>

#include "tui/session/attach/stub.h"

#define SIG_BLOCK         0
#define SIG_SETMASK       2
#define PROT_READ_WRITE   3
#define MAP_PRIVATE_ANON  0x22
#define RTLD_NOW          2
/* Every signal but glibc's own number 33, without which setuid would wait for the new thread. */
#define BLOCKED           0xfffffffeffffffff
/* x87, SSE, AVX, AVX-512 and APX. The C library leaves the tiles of AMX alone. */
#define SAVED_STATE       0x800e7
#define SAVED_STATE_BYTES 2688
#define XSAVE_HEADER      512

    .section .rodata
    .globl stub_code, stub_bytes
    .hidden stub_code, stub_bytes
    .balign 8
stub_code:

#ifdef __x86_64__

/* The thread is at a system call, which has destroyed rcx and r11 already. */
    jmp .Lrestart
    .org stub_code + STUB_SYSCALL_BYTES
    mov STUB_RIP(%rsp), %rcx
    jmp .Lsave
.Lrestart:
    mov STUB_RIP(%rsp), %rcx
    lea -STUB_SYSCALL_BYTES(%rcx), %rcx
.Lsave:
    mov %rsp, %r11
    pushfq
    .irp register, rax, rbx, rcx, rdx, rsi, rdi, rbp, r8, r9, r10
    push %\register
    .endr
    mov %r11, %rbx
    mov %rsp, %rbp

/* Below rbp: the signals that were blocked, those to block, errno's address and its value, and the
 * new thread. */
    sub $40 + SAVED_STATE_BYTES, %rsp
    and $-64, %rsp
    lea XSAVE_HEADER(%rsp), %rdi
    xor %eax, %eax
    mov $64, %ecx
    cld
    rep stosb
    mov $SAVED_STATE, %eax
    xor %edx, %edx
    xsave64 (%rsp)

    movabs $BLOCKED, %rax
    mov %rax, -16(%rbp)
    mov $SIG_BLOCK, %edi
    lea -16(%rbp), %rsi
    lea -8(%rbp), %rdx
    mov $8, %r10d
    mov $__NR_rt_sigprocmask, %eax
    syscall

    call *STUB_ERRNO_LOCATION(%rbx)
    mov %rax, -24(%rbp)
    mov (%rax), %eax
    mov %eax, -32(%rbp)

/* The new thread gets a copy of the arguments. */
    xor %edi, %edi
    mov $STUB_ARGUMENT_BYTES, %esi
    mov $PROT_READ_WRITE, %edx
    mov $MAP_PRIVATE_ANON, %r10d
    or $-1, %r8
    xor %r9d, %r9d
    mov $__NR_mmap, %eax
    syscall
    test %rax, %rax
    js .Lrestore
    mov %esi, %ecx
    mov %rbx, %rsi
    mov %rax, %rdi
    rep movsb

    lea -40(%rbp), %rdi
    xor %esi, %esi
    lea .Lload(%rip), %rdx
    mov %rax, %rcx
    call *STUB_PTHREAD_CREATE(%rbx)
    test %eax, %eax
    jnz .Lrestore
    mov -40(%rbp), %rdi
    call *STUB_PTHREAD_DETACH(%rbx)

.Lrestore:
    mov -24(%rbp), %rax
    mov -32(%rbp), %edx
    mov %edx, (%rax)

    mov $SIG_SETMASK, %edi
    lea -8(%rbp), %rsi
    xor %edx, %edx
    mov $8, %r10d
    mov $__NR_rt_sigprocmask, %eax
    syscall

    mov $SAVED_STATE, %eax
    xrstor64 (%rsp)
    mov %rbp, %rsp
    .irp register, r10, r9, r8, rbp, rdi, rsi, rdx, rcx, rbx, rax
    pop %\register
    .endr
    popfq
    mov STUB_RSP(%rsp), %rsp
    jmp *%rcx

/* The new thread. */
.Lload:
    push %rbx
    mov %rdi, %rbx
    lea STUB_COLLECTOR(%rbx), %rdi
    mov $RTLD_NOW, %esi
    call *STUB_DLOPEN(%rbx)
    test %rax, %rax
    jz .Lnot_loaded
    mov %rax, %rdi
    lea STUB_ENTRY(%rbx), %rsi
    call *STUB_DLSYM(%rbx)
    test %rax, %rax
    jz .Lnot_loaded
    lea STUB_REQUEST(%rbx), %rdi
    call *%rax
    jmp .Lanswer
.Lnot_loaded:
    call *STUB_DLERROR(%rbx)
.Lanswer:
    test %rax, %rax
    jz .Lend
    mov %rax, %rdi
    lea STUB_REFUSAL(%rbx), %rsi
    call *STUB_SYMLINK(%rbx)
.Lend:
    mov %rbx, %rdi
    mov $STUB_ARGUMENT_BYTES, %esi
    mov $__NR_munmap, %eax
    syscall
    pop %rbx
    ret

#endif

    .balign 8
stub_bytes:
    .quad stub_bytes - stub_code

    .section .note.GNU-stack, "", %progbits
