/* python_lines.h: the line of a bytecode instruction, from its code object's co_linetable. CPython
 * describes the formats in Objects/lnotab_notes.txt (3.10) and InternalDocs/code_objects.md. */
#pragma once

#include "collectors/stacks/safe_read.h"

struct python_lines {
    struct safe_cursor cursor; /* at the table */
    uint64_t bytes;
    int64_t first_line;
};

/* Both give 0 if it has no line. The first takes an offset in bytes, and the second in code units.
 */
uint32_t python_lines_find_310(struct python_lines lines, uint64_t offset);
uint32_t python_lines_find(struct python_lines lines, uint64_t unit);
