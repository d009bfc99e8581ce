#include "tui/app/cli/options.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "collectors/record/redact.h"
#include "tui/app/dashboard/dashboard.h"

enum {
    MOST_THREADS = 1 << 16
};

const struct command_option option_kernel = {
    .name = "kernel",
    .value = "REGEX",
    .help = "only the kernels whose name matches",
};

const struct command_option option_trace_only = {
    .name = "trace-only",
    .help = "time launches, and leave the GPU's counters alone",
};

const struct command_option option_complete = {
    .name = "complete",
    .help = "run it again, quietly, until every figure is in",
};

const struct command_option option_exact = {
    .name = "exact",
    .help = "count exactly; a few launches of each kernel run alone",
};

const struct command_option option_overhead = {
    .name = "overhead",
    .value = "PCT",
    .help = "cost about this much (0.5); 100 traces every launch",
};

const struct command_option option_skip = {
    .name = "skip",
    .value = "SECONDS",
    .help = "leave warm-up out, counted from the first launch",
};

const struct command_option option_sudo = {
    .name = "sudo",
    .help = "get permission for the counters from sudo; stay you",
};

const struct command_option option_source_map = {
    .name = "source-map",
    .value = "OLD=NEW",
    .help = "look in NEW for source files that were built in OLD",
};

const struct command_option option_embed_source = {
    .name = "embed-source",
    .help = "put the kernels' source in the snapshot or HTML page",
};

const struct command_option option_build = {
    .name = "build",
    .value = "COMMAND",
    .help = "a shell command to run before each run",
};

const struct command_option option_watch = {
    .name = "watch",
    .value = "PATH",
    .help = "run again when this file or folder changes",
    .word = COMMAND_WORD_PATH,
};

const struct command_option option_baseline = {
    .name = "baseline",
    .value = "FILE",
    .help = "show the change against this snapshot",
    .word = COMMAND_WORD_PATH,
};

static const char *const text_or_json[] = { "text", "json", NULL };

const struct command_option option_text_or_json = COMMAND_FORMAT_OPTION(text_or_json);

bool options_wants_json(const struct arguments *arguments)
{
    return arguments_choice(arguments, &option_text_or_json) == 1;
}

struct source_settings options_sources(const struct arguments *arguments)
{
    struct source_settings settings = { .embed = arguments_value(arguments, &option_embed_source) };

    for (size_t i = 0; arguments_next(arguments, &option_source_map, &i); i++) {
        if (settings.map_count++ < SOURCE_MAX_MAPS)
            settings.maps[settings.map_count - 1] = arguments->given[i].value;
    }
    return settings;
}

struct run_spec options_run_spec(const struct arguments *arguments)
{
    return (struct run_spec){
        .argv = arguments->operands,
        .similar_command =
            arguments->operand_count ? command_nearest(arguments->operands[0]) : NULL,
        .kernel_pattern = arguments_value(arguments, &option_kernel),
        .sources = options_sources(arguments),
        .trace_only = arguments_value(arguments, &option_trace_only) != NULL,
        .exact = arguments_value(arguments, &option_exact) != NULL,
        .complete = arguments_value(arguments, &option_complete) != NULL,
        .overhead = arguments_value(arguments, &option_overhead),
        .skip = arguments_value(arguments, &option_skip),
    };
}

static void add_word(struct strbuf *words, const char *word)
{
    strbuf_add_bytes(words, word, strlen(word) + 1);
}

static void add_quoted(struct strbuf *line, const char *word)
{
    bool is_plain = *word;

    for (const char *at = word; *at; at++)
        is_plain &= isalnum((unsigned char)*at) || strchr("_-+=.,:/@%", *at);
    strbuf_add(line, is_plain ? " " : " '");
    for (; *word; word++) {
        if (*word == '\'')
            strbuf_add(line, "'\\''");
        else
            strbuf_add_bytes(line, word, 1);
    }
    strbuf_add(line, is_plain ? "" : "'");
}

char *options_complete_command(const struct arguments *arguments)
{
    struct strbuf words = { 0 }, line = { 0 };

    if (arguments->command->name)
        add_word(&words, arguments->command->name);
    add_word(&words, "--complete");
    for (size_t i = 0; i < arguments->given_count; i++) {
        const struct command_option *option = arguments->given[i].option;

        if (option == &option_overhead)
            continue;
        add_word(&words, option->letter ? phrase_printf("-%c", option->letter).text
                                        : phrase_printf("--%s", option->name).text);
        if (option->value)
            add_word(&words, arguments->given[i].value);
    }
    if (arguments->separated)
        add_word(&words, "--");
    for (size_t i = 0; i < arguments->operand_count; i++)
        add_word(&words, arguments->operands[i]);

    size_t size = redact_arguments(words.text, words.length - 1);
    words.text[size] = '\0';
    strbuf_add(&line, "warptop");
    for (const char *word = words.text; word <= words.text + size; word += strlen(word) + 1)
        add_quoted(&line, word);
    free(words.text);
    return strbuf_take(&line);
}

bool options_rerun(const struct arguments *arguments, struct error *err, struct rerun *rerun)
{
    const char *baseline = arguments_value(arguments, &option_baseline);

    rerun->runs.kernel_pattern = arguments_value(arguments, &option_kernel);
    rerun->build_command = arguments_value(arguments, &option_build);
    if (arguments_value(arguments, &option_watch) && !terminal_available())
        return error_set(
            err, "--watch needs the dashboard, and there is no terminal for it.\nIn a script, "
                 "use `warptop record` and `warptop diff`.");
    for (size_t i = 0; arguments_next(arguments, &option_watch, &i); i++) {
        if (!watcher_add(&rerun->watcher, arguments->given[i].value, err))
            return false;
    }
    return !baseline || rerun_set_baseline(rerun, baseline, err);
}

struct feed *options_load(const struct arguments *arguments, const char *path, struct error *err)
{
    const struct source_settings sources = options_sources(arguments);

    return feed_load(path, arguments_value(arguments, &option_kernel), &sources, err);
}

/* Returns what follows the digits, or NULL if there are none or too many. */
static const char *take_digits(const char *text, uint64_t *ret)
{
    char *end = NULL;

    *ret = isdigit((unsigned char)*text) ? strtoull(text, &end, 10) : 0;
    return *ret <= UINT32_MAX ? end : NULL;
}

bool options_number(const struct arguments *arguments, const struct command_option *option,
                    uint32_t least, uint32_t most, struct error *err, uint32_t *ret)
{
    const char *text = arguments_value(arguments, option);
    if (!text)
        return true;

    uint64_t value;
    const char *rest = take_digits(text, &value);
    bool bytes = strcmp(option->value, "BYTES") == 0;
    bool kib = rest && bytes && (strcasecmp(rest, "K") == 0 || strcasecmp(rest, "KiB") == 0);

    value *= kib ? 1024 : 1;
    if (!rest || (*rest && !kib) || value < least || value > most)
        return error_set(err, "--%s takes a whole number from %u to %u%s, not '%s'.", option->name,
                         least, most, bytes ? " (48K is 49152)" : "", text);
    *ret = (uint32_t)value;
    return true;
}

bool options_block(const struct arguments *arguments, const struct command_option *option,
                   struct error *err, uint32_t ret[3])
{
    const char *text = arguments_value(arguments, option);
    const char *rest = text;
    uint32_t block[3] = { 1, 1, 1 };
    uint64_t threads = 1;

    for (int axis = 0; rest && axis < 3 && threads <= MOST_THREADS; axis++) {
        uint64_t size;

        rest = take_digits(rest, &size);
        threads *= size;
        block[axis] = (uint32_t)size;
        if (rest && !*rest && threads >= 1 && threads <= MOST_THREADS) {
            memcpy(ret, block, sizeof block);
            return true;
        }
        rest = rest && (*rest == 'x' || *rest == ',') ? rest + 1 : NULL;
    }
    return !text ||
           error_set(err, "--%s takes a number of threads, such as 256 or 16x16, not '%s'.",
                     option->name, text);
}

bool options_architecture(const struct arguments *arguments, const struct command_option *option,
                          struct error *err, const struct architecture **ret)
{
    const char *text = arguments_value(arguments, option);
    const struct architecture *found = text ? architecture_find(text) : NULL;
    struct phrase known = { "" };

    if (found)
        *ret = found;
    if (found || !text)
        return true;
    for (size_t i = 0; i < architecture_count; i++)
        phrase_join(&known, ", ", architecture_table[i].name);
    return error_set(err, "the limits of '%s' are unknown.\n--%s takes %s.", text, option->name,
                     known.text);
}
