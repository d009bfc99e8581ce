/* python_layout.c: prints a CPython's row of collectors/stacks/python_layouts.h, from its headers.
 *
 *     cc -I PREFIX/include/python3.N tools/python_layout.c -o layout && ./layout */
#define Py_BUILD_CORE
#include <Python.h>
#include <stddef.h>

#if PY_MINOR_VERSION == 10
#include <frameobject.h>
#elif PY_MINOR_VERSION < 14
#include <internal/pycore_frame.h>
#else
#include <internal/pycore_interpframe_structs.h>
#endif

#define SHOW(name, value)         printf("    ." #name " = %d,\n", (int)(value))
#define OFFSET(name, type, field) SHOW(name, offsetof(type, field))

static int kind_bit(void)
{
    PyASCIIObject string = { .state.kind = 1 };
    unsigned bits;

    memcpy(&bits, &string.state, sizeof bits);
    return __builtin_ctz(bits);
}

int main(void)
{
    puts("{");
    SHOW(minor, PY_MINOR_VERSION);
#ifdef Py_GIL_DISABLED
    SHOW(is_free_threaded, 1);
#if PY_MINOR_VERSION >= 14
    OFFSET(frame_copy, _PyInterpreterFrame, tlbc_index);
    OFFSET(code_copies, PyCodeObject, co_tlbc);
    OFFSET(copies_entries, _PyCodeArray, entries);
#endif
#endif
#if PY_MINOR_VERSION == 10
    OFFSET(thread_frame, PyThreadState, frame);
    OFFSET(frame_caller, PyFrameObject, f_back);
    OFFSET(frame_code, PyFrameObject, f_code);
    OFFSET(frame_instruction, PyFrameObject, f_lasti);
    OFFSET(code_name, PyCodeObject, co_name);
#else
#if PY_MINOR_VERSION < 13
    OFFSET(thread_cframe, PyThreadState, cframe);
    OFFSET(thread_frame, _PyCFrame, current_frame);
    OFFSET(frame_code, _PyInterpreterFrame, f_code);
    OFFSET(frame_instruction, _PyInterpreterFrame, prev_instr);
#else
    OFFSET(thread_frame, PyThreadState, current_frame);
    OFFSET(frame_code, _PyInterpreterFrame, f_executable);
    OFFSET(frame_instruction, _PyInterpreterFrame, instr_ptr);
#endif
    OFFSET(frame_caller, _PyInterpreterFrame, previous);
    OFFSET(frame_owner, _PyInterpreterFrame, owner);
    SHOW(last_python_owner, FRAME_OWNED_BY_FRAME_OBJECT);
    OFFSET(code_name, PyCodeObject, co_qualname);
    OFFSET(code_first_traceable, PyCodeObject, _co_firsttraceable);
    OFFSET(code_instructions, PyCodeObject, co_code_adaptive);
#endif
#if PY_MINOR_VERSION >= 12
    OFFSET(code_version, PyCodeObject, co_version);
#endif
    OFFSET(code_file, PyCodeObject, co_filename);
    OFFSET(code_first_line, PyCodeObject, co_firstlineno);
    OFFSET(code_line_table, PyCodeObject, co_linetable);
    OFFSET(type, PyObject, ob_type);
    OFFSET(length, PyVarObject, ob_size);
    OFFSET(bytes_data, PyBytesObject, ob_sval);
    OFFSET(string_state, PyASCIIObject, state);
    SHOW(string_kind_bit, kind_bit());
    SHOW(ascii_data, sizeof(PyASCIIObject));
    SHOW(compact_data, sizeof(PyCompactUnicodeObject));
    puts("},");
}
