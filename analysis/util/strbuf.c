#include "analysis/util/strbuf.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/util/memory.h"

struct phrase phrase_printf(const char *format, ...)
{
    struct phrase words;
    va_list args;

    va_start(args, format);
    bool is_cut = vsnprintf(words.text, sizeof words.text, format, args) >= (int)sizeof words.text;
    va_end(args);

    /* Half a character would not be UTF-8. */
    size_t last = sizeof words.text - 2;
    while (is_cut && last > 0 && (words.text[last] & 0xc0) == 0x80)
        last--;
    if (is_cut && words.text[last] & 0x80)
        words.text[last] = '\0';
    return words;
}

void phrase_join(struct phrase *phrase, const char *joint, const char *text)
{
    *phrase = phrase_printf("%s%s%s", phrase->text, *phrase->text ? joint : "", text);
}

void strbuf_add_bytes(struct strbuf *buffer, const char *bytes, size_t size)
{
    buffer->text = memory_grow(buffer->text, &buffer->capacity, buffer->length + size + 1, 1);
    memcpy(buffer->text + buffer->length, bytes, size);
    buffer->text[buffer->length += size] = '\0';
}

void strbuf_add(struct strbuf *buffer, const char *text)
{
    strbuf_add_bytes(buffer, text, strlen(text));
}

void strbuf_join(struct strbuf *buffer, const char *joint, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    char *text = memory_vprintf(format, args);
    va_end(args);
    strbuf_add(buffer, buffer->length ? joint : "");
    strbuf_add(buffer, text);
    free(text);
}

char *strbuf_take(struct strbuf *buffer)
{
    char *text = buffer->text ? buffer->text : memory_strdup("");

    *buffer = (struct strbuf){ 0 };
    return text;
}
