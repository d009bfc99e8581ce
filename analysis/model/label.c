#include "analysis/model/label.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/model/library.h"
#include "analysis/model/name.h"
#include "analysis/model/operator_label.h"
#include "analysis/util/memory.h"
#include "collectors/record/symbol.h"

enum {
    MOST_ADDED_WORDS = 2,
    MOST_COMPARED = 32, /* more names than this with one label are only numbered */
    WORD_CHARS = 24,
};

/* The functions of one name, in the profile's order. */
struct namesakes {
    struct profile_function **functions;
    size_t count;
    const char *name;
    const char *label;
    const char *operator_name; /* as operator_label.h has it */
};

static int compare_names(const void *left, const void *right)
{
    const struct profile_function *a = left;
    const struct profile_function *b = right;

    return strcmp(a->name, b->name);
}

static int compare_labels(const void *left, const void *right)
{
    const struct namesakes *a = left;
    const struct namesakes *b = right;
    int order = strcmp(a->label, b->label);

    return THEN(order, ORDER(a->functions[0], b->functions[0]));
}

static void number_forms(const struct namesakes *namesakes)
{
    const struct profile_function **forms = NULL;
    size_t count = 0;

    for (size_t i = 0; i < namesakes->count; i++) {
        struct profile_function *function = namesakes->functions[i];
        size_t form = 0;

        while (form < count && profile_compare_code(forms[form], function) != 0)
            form++;
        if (form == count)
            APPEND(forms, count, function);
        function->form = (uint32_t)form + 1;
    }
    for (size_t i = 0; count == 1 && i < namesakes->count; i++)
        namesakes->functions[i]->form = 0;
    free(forms);
}

static bool has_word(const char *name, const char *word)
{
    for (const char *at = name; (at = strstr(at, word)); at++) {
        if ((at == name || !isalnum((unsigned char)at[-1])) &&
            !isalnum((unsigned char)at[strlen(word)]))
            return true;
    }
    return false;
}

/* A C++ integer type is as often an index's as the data's, and so would mislead. */
static bool says_little(const char *word, const char *after)
{
    return *after == ':' || has_word("int long short char signed unsigned const true false", word);
}

/* The first word of a name that some of the others lack; or empty. */
static struct phrase own_word(const char *name, const struct namesakes *others, size_t count,
                              bool letters)
{
    for (const char *at = name; *at; at += *at != '\0') {
        int length = 0;

        while (isalnum((unsigned char)at[length]))
            length++;

        struct phrase word = phrase_printf("%.*s", length, at);
        bool wanted = letters ? isalpha((unsigned char)*at) && length > 1 : length > 0;

        wanted = wanted && length <= WORD_CHARS && !says_little(word.text, at + length);
        for (size_t i = 0; wanted && i < count; i++) {
            if (!has_word(others[i].name, word.text))
                return word;
        }
        at += length;
    }
    return (struct phrase){ "" };
}

/* Names that share a label each gain a word of their own. The first rounds take only words of
 * letters, which say more than a tile's size; the last gives numbers to those that are left. */
static void tell_apart(struct profile *profile, struct namesakes *alike, size_t count, int round)
{
    for (size_t i = 0; i < count; i++) {
        struct phrase word = phrase_printf("#%zu", i + 1);

        if (round <= MOST_ADDED_WORDS && count <= MOST_COMPARED)
            word = own_word(alike[i].name, alike, count, round < MOST_ADDED_WORDS);
        if (*word.text)
            alike[i].label =
                profile_take(profile, memory_printf("%s %s", alike[i].label, word.text));
    }
}

void label_functions(struct profile *profile)
{
    struct profile_function **sorted =
        memory_sorted(profile->functions, profile->function_count, sizeof **sorted, compare_names);
    struct namesakes *names = memory_array(profile->function_count, sizeof *names);
    const char **operators = operator_label_find(profile);
    size_t count = 0;

    for (size_t i = 0; i < profile->function_count; i++) {
        if (!count || strcmp(names[count - 1].name, sorted[i]->name) != 0) {
            struct phrase label = library_describe(sorted[i]->name);

            names[count++] =
                (struct namesakes){ &sorted[i], 0, sorted[i]->name,

                                    .label = *label.text ? profile_text(profile, label.text)
                                                         : sorted[i]->short_name };
        }
        names[count - 1].count++;
        names[count - 1].operator_name = operator_label_join(
            names[count - 1].operator_name, operators[sorted[i] - profile->functions]);
    }
    for (struct namesakes *each = names; each < names + count; each++) {
        char *label = operator_label_apply(each->operator_name, each->name, each->label);

        each->label = label ? profile_take(profile, label) : each->label;
        for (size_t i = 0; i < each->count; i++)
            each->functions[i]->has_operator_label = label != NULL;
    }

    for (int round = 0; round <= MOST_ADDED_WORDS + 1; round++) {
        qsort(names, count, sizeof *names, compare_labels);
        for (size_t start = 0, end = 0; start < count; start = end) {
            while (end < count && strcmp(names[end].label, names[start].label) == 0)
                end++;
            if (end - start > 1)
                tell_apart(profile, names + start, end - start, round);
        }
    }

    for (struct namesakes *each = names; each < names + count; each++) {
        number_forms(each);
        for (size_t i = 0; i < each->count; i++)
            each->functions[i]->label = each->label;
    }
    free((void *)operators);
    free(names);
    free(sorted);
}

char *label_alone(const char *mangled)
{
    char *name = memory_check(symbol_demangle(mangled));
    struct phrase described = library_describe(name);
    char *label = *described.text ? memory_strdup(described.text) : name_shorten(name);

    free(name);
    return label;
}

/* A table may cut a label at "..", and add words of the name or a #number after it. */
static bool is_printed_form(const char *text, const char *label, const char *name)
{
    size_t same = 0;

    while (label[same] && label[same] == text[same])
        same++;

    const char *rest = text + same;
    bool is_whole = !label[same] && (!*rest || *rest == ' ');
    if (!same || !(is_whole || strncmp(rest, "..", 2) == 0))
        return false;
    while (*rest) {
        size_t bytes = name_word_bytes(rest);

        if (rest[-1] != '#' && !memmem(name, strlen(name), rest, bytes) &&
            !memmem(label, strlen(label), rest, bytes))
            return false;
        rest += MAX(bytes, 1);
    }
    return true;
}

static bool matches_label(const regex_t *regex, const char *pattern, const char *label,
                          const char *name)
{
    return regexec(regex, label, 0, NULL, 0) == 0 || is_printed_form(pattern, label, name);
}

bool label_matches_operator(const regex_t *regex, const char *pattern,
                            const struct profile_function *function)
{
    return function->has_operator_label &&
           matches_label(regex, pattern, function->label, function->name);
}

bool label_matches(const regex_t *regex, const char *pattern, const char *mangled)
{
    if (symbol_matches(regex, mangled))
        return true;

    char *name = memory_check(symbol_demangle(mangled));
    char *short_name = name_shorten(name);
    struct phrase described = library_describe(name);
    const char *labels[] = { short_name, *described.text ? described.text : short_name };
    bool matches = false;

    for (size_t i = 0; i < COUNT(labels); i++)
        matches |= matches_label(regex, pattern, labels[i], name);
    free(short_name);
    free(name);
    return matches;
}
