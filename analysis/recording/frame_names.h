/* frame_names.h: what a frame's file and function say of it: whose code it is, and which of
 * PyTorch's operators it stands for. */
#pragma once

#include "analysis/model/call_tree.h"

/* Whether a source file, an executable or a library is installed or generated, and so not the
 * user's to edit. */
bool frame_names_is_library_path(const char *path);

/* Of a Python function in that file. */
enum call_kind frame_names_python_kind(const char *path);

/* Whether a library only starts threads or passes calls on, so that its frames say nothing. */
bool frame_names_is_plumbing(const char *path);

/* Whether a symbol is that of nvcc's stub for the kernel with that plain name: "flip<0>". */
bool frame_names_is_stub_of(const char *symbol, const char *name);

enum frame_role {
    FRAME_PLAIN,
    FRAME_STARTUP,  /* what calls main */
    FRAME_LIBRARY,  /* by its name, though it may be compiled into the user's program */
    FRAME_ENTRY,    /* a call of one of NVIDIA's libraries: all within it is theirs */
    FRAME_LAUNCHER, /* what nvcc writes for <<<>>>, and the runtime's launch calls */
    FRAME_OPERATOR,
    FRAME_BACKWARD,
};

/* name is a C function's, or a C++ one's with no return type and with "()" after it. The caller
 * frees *ret_name, which is what to show. */
enum frame_role frame_names_read(const char *name, char **ret_name);
