#include "collectors/stacks/python_lines.h"

#include <sys/param.h>

/* Bounds the time that one table takes. */
#define MOST_BYTES (1 << 18)

#define STARTS_ENTRY 0x80
#define CONTINUES    0x40

enum form {
    FORM_ONE_LINE = 10, /* and the next two: the line moves by 0, 1 or 2 */
    FORM_NO_COLUMNS = 13,
    FORM_LONG,
    FORM_NO_LOCATION,
};

uint32_t python_lines_find_310(struct python_lines lines, uint64_t offset)
{
    int64_t line = lines.first_line;

    for (uint64_t at = 0, end = 0; at + 1 < MIN(lines.bytes, MOST_BYTES); at += 2) {
        end += safe_cursor_next(&lines.cursor, 1);

        int8_t change = (int8_t)safe_cursor_next(&lines.cursor, 1);
        line += change == INT8_MIN ? 0 : change;
        if (offset < end)
            return change == INT8_MIN ? 0 : (uint32_t)line;
    }
    return 0;
}

static int64_t read_signed(struct safe_cursor *cursor)
{
    uint64_t number = 0, byte = CONTINUES;

    for (unsigned shift = 0; byte & CONTINUES && shift < 36; shift += 6) {
        byte = safe_cursor_next(cursor, 1);
        number |= (byte & (CONTINUES - 1)) << shift;
    }
    return number & 1 ? -(int64_t)(number >> 1) : (int64_t)(number >> 1);
}

uint32_t python_lines_find(struct python_lines lines, uint64_t unit)
{
    uintptr_t start = lines.cursor.at;
    int64_t line = lines.first_line;

    for (uint64_t end = 0; lines.cursor.at - start < MIN(lines.bytes, MOST_BYTES);) {
        uint64_t byte = safe_cursor_next(&lines.cursor, 1), form = byte >> 3 & 15;

        if (!(byte & STARTS_ENTRY))
            continue;
        if (form == FORM_NO_COLUMNS || form == FORM_LONG)
            line += read_signed(&lines.cursor);
        else if (form > FORM_ONE_LINE && form < FORM_NO_COLUMNS)
            line += (int64_t)form - FORM_ONE_LINE;
        end += (byte & 7) + 1;
        if (unit < end)
            return form == FORM_NO_LOCATION ? 0 : (uint32_t)line;
    }
    return 0;
}
