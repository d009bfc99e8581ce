#include "analysis/util/text.h"

#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/util/memory.h"

/* The length of the UTF-8 sequence that bytes starts with, or 0 if it is not a valid one. */
static size_t decode(const unsigned char *bytes, size_t size, uint32_t *code)
{
    static const uint32_t least[] = { 0, 1, 0x80, 0x800, 0x10000 };
    size_t length = bytes[0] < 0x80 ? 1 : bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;

    if (length > size || (bytes[0] & 0xc0) == 0x80 || bytes[0] > 0xf4)
        return 0;
    *code = length == 1 ? bytes[0] : bytes[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        *code = *code << 6 | (bytes[i] & 0x3fU);
    }
    bool surrogate = *code >= 0xd800 && *code <= 0xdfff;
    return *code < least[length] || *code > 0x10ffff || surrogate ? 0 : length;
}

static bool is_control(uint32_t code)
{
    return code < 0x20 || (code >= 0x7f && code <= 0x9f) || code == 0x61c || code == 0x200e ||
           code == 0x200f || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

static char *escape(const char *bytes, size_t size, bool controls)
{
    char *text = memory_array(size + 1, sizeof "\\xNN" - 1);
    size_t used = 0;

    for (size_t at = 0; at < size;) {
        const unsigned char *next = (const unsigned char *)bytes + at;
        uint32_t code = 0;
        size_t length = decode(next, size - at, &code);
        bool hide = !length || (controls && is_control(code));

        if (hide && length <= 1) {
            length = 1;
            used += (size_t)snprintf(text + used, sizeof "\\xNN", "\\x%02x", *next);
        } else if (hide) {
            used += (size_t)snprintf(text + used, sizeof "\\uNNNN", "\\u%04" PRIx32, code);
        } else {
            memcpy(text + used, next, length);
            used += length;
        }
        at += length;
    }
    return memory_check(realloc(text, used + 1));
}

char *text_valid(const char *bytes, size_t size)
{
    return escape(bytes, size, false);
}

bool text_is_valid(const char *bytes)
{
    char *valid = text_valid(bytes, strlen(bytes));
    bool same = strcmp(valid, bytes) == 0;

    free(valid);
    return same;
}

char *text_printable(const char *text)
{
    const char *end = text;

    /* Nearly all text is printable ASCII, and a frame or a report passes a great deal of it. */
    while (*end >= ' ' && *end <= '~')
        end++;
    return *end ? escape(text, strlen(text), true) : memory_strdup(text);
}

size_t text_length(const char *text)
{
    size_t length = 0;

    for (; *text; text++)
        length += (*text & 0xc0) != 0x80;
    return length;
}

size_t text_prefix_bytes(const char *text, size_t characters)
{
    size_t at = 0;

    for (; text[at]; at++) {
        if ((text[at] & 0xc0) != 0x80 && characters-- == 0)
            break;
    }
    return at;
}

__attribute__((format(printf, 1, 2))) static struct phrase print_in_c(const char *format, ...)
{
    struct phrase figure;
    locale_t plain = memory_check(newlocale(LC_ALL_MASK, "C", NULL));
    locale_t users = uselocale(plain);
    va_list args;

    va_start(args, format);
    vsnprintf(figure.text, sizeof figure.text, format, args);
    va_end(args);
    uselocale(users);
    freelocale(plain);
    return figure;
}

/* Rounds to at most so many decimals, and drops trailing zeros. What is a half in a snapshot's ten
 * digits counts as one, so that a run reads the same before and after it is saved. */
static struct phrase with_unit(double value, int decimals, const char *unit)
{
    double scale = pow(10, decimals);

    return print_in_c("%.7g%s", round(value * scale * (1 + 1e-9)) / scale + 0.0, unit);
}

static int three_digits(double value)
{
    return fabs(value) < 10 ? 2 : fabs(value) < 100 ? 1 : 0;
}

struct phrase text_figure(double value, enum metric_unit unit)
{
    static const char *const scales[][7] = {
        [METRIC_UNIT_NUMBER] = { "" },
        [METRIC_UNIT_NS] = { " ns", " us", " ms", " s" },
        [METRIC_UNIT_BYTES] = { " B", " KB", " MB", " GB", " TB", " PB" },
        [METRIC_UNIT_BYTES_PER_S] = { " B/s", " KB/s", " MB/s", " GB/s", " TB/s", " PB/s" },
        [METRIC_UNIT_FLOPS] = { " FLOP", " kFLOP", " MFLOP", " GFLOP", " TFLOP" },
        [METRIC_UNIT_FLOPS_PER_S] = { " FLOP/s", " kFLOP/s", " MFLOP/s", " GFLOP/s", " TFLOP/s" },
    };
    const char *const *scale = scales[unit];

    /* Something is never shown as nothing. */
    if (unit == METRIC_UNIT_PCT)
        return value > 0 && value < 0.05 ? print_in_c("<0.1%%") : with_unit(value, 1, "%");
    if (unit == METRIC_UNIT_NUMBER && value > 0 && value < 0.005)
        return print_in_c("<0.01");
    for (; fabs(value) >= 999.5 && scale[1]; scale++)
        value /= 1000;
    return with_unit(value, three_digits(value), *scale);
}

struct phrase text_number(double value)
{
    return print_in_c("%.10g", value);
}

struct phrase text_count(uint64_t count)
{
    struct phrase figure = { 0 };
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRIu64, count);
    char *next = figure.text;

    for (int i = 0; i < length; i++) {
        if (i && (length - i) % 3 == 0)
            *next++ = ',';
        *next++ = digits[i];
    }
    return figure;
}

char *text_program(const char *command)
{
    const char *end = command + strcspn(command, " ");
    const char *slash = *command == '/' ? memrchr(command, '/', (size_t)(end - command)) : NULL;
    const char *name = slash ? slash + 1 : command;

    return memory_printf("%.*s", (int)(end - name), name);
}

struct phrase phrase_counted(uint64_t count, const char *one, const char *many)
{
    return phrase_printf("%s %s", text_count(count).text, count == 1 ? one : many);
}
