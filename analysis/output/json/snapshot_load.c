/* snapshot_load.c: a snapshot file as a profile. The file is untrusted. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/model/job.h"
#include "analysis/model/label.h"
#include "analysis/model/name.h"
#include "analysis/output/json/snapshot.h"
#include "analysis/output/json/snapshot_schema.h"
#include "analysis/util/memory.h"
#include "analysis/util/replace.h"
#include "analysis/util/text.h"
#include "collectors/record/redact.h"

#define MAKE_ONE "Make one with `warptop record -o FILE -- PROGRAM`."

enum {
    READ_BYTES = 1 << 16,
};

static const char byte_order_mark[] = "\xef\xbb\xbf";

static bool fail_too_large(const char *path, struct error *err)
{
    return error_set(err,
                     "cannot read %s: it is larger than the %d MiB that a snapshot can be.\n"
                     "If it is one, record fewer kernels with --kernel.",
                     path, (int)(SNAPSHOT_MAX_BYTES >> 20));
}

static bool starts_with(const struct strbuf *text, const char *bytes)
{
    return strncmp(text->text, bytes, strlen(bytes)) == 0;
}

/* The first byte that is not white space; the end, if there is none. */
static const char *first_token(const struct strbuf *text)
{
    return text->text + strspn(text->text, " \t\r\n");
}

static bool explain_syntax(const char *path, const struct strbuf *text, const json_error_t *syntax,
                           struct error *err)
{
    if (first_token(text) == text->text + text->length)
        return error_set(err, "cannot read %s: it is empty, so not a snapshot.\n" MAKE_ONE, path);
    if (starts_with(text, "\xff\xfe") || starts_with(text, "\xfe\xff"))
        return error_set(err,
                         "cannot read %s: it is UTF-16 text, and a snapshot is UTF-8.\n"
                         "Convert it with `iconv -f UTF-16 -t UTF-8`.",
                         path);
    if (starts_with(text, "\x1f\x8b"))
        return error_set(err, "cannot read %s: it is compressed.\nUnpack it with gunzip.", path);
    if (*first_token(text) != '{')
        return error_set(err, "cannot read %s: it is not a warptop snapshot.\n" MAKE_ONE, path);
    if ((size_t)syntax->position >= text->length)
        return error_set(err,
                         "cannot read %s: it is cut short at line %d.\n"
                         "Copy it again, or record the run again.",
                         path, syntax->line);
    return error_set(err,
                     "cannot read %s: its JSON is damaged at line %d, column %d: %s.\n"
                     "Copy it again, or record the run again.",
                     path, syntax->line, syntax->column, syntax->text);
}

/* It stops early in what cannot be JSON, which may have no end. */
static void read_all(FILE *file, struct strbuf *text)
{
    bool may_be_json = true;

    do {
        bool first = !text->length;

        text->text = memory_grow(text->text, &text->capacity, text->length + READ_BYTES + 1, 1);
        text->length += fread(text->text + text->length, 1, READ_BYTES, file);
        if (first && starts_with(text, byte_order_mark))
            memset(text->text, ' ', strlen(byte_order_mark));
        if (first && first_token(text) < text->text + text->length)
            may_be_json = *first_token(text) == '{' || *first_token(text) == '[';
    } while (may_be_json && text->length <= SNAPSHOT_MAX_BYTES && !feof(file) && !ferror(file));
}

/* Closes the file, which is NULL if it could not be opened. The path is only for messages. The
 * caller frees the text, whatever the result. */
static bool read_file(FILE *file, const char *path, struct error *err, struct strbuf *text)
{
    struct stat info = { 0 };

    if (!file)
        return error_set(err, "cannot read %s: %s.", path, strerror(errno));
    fstat(fileno(file), &info);
    if ((uint64_t)info.st_size <= SNAPSHOT_MAX_BYTES) {
        text->capacity = (size_t)info.st_size + READ_BYTES + 1;
        text->text = memory_array(text->capacity, 1);
        read_all(file, text);
    }

    bool ok = ferror(file) ? error_set(err, "cannot read %s: %s.", path, strerror(errno))
              : !text->text || text->length > SNAPSHOT_MAX_BYTES ? fail_too_large(path, err)
                                                                 : true;
    fclose(file);
    return ok;
}

/* The top level and its lists. Their items stay as text, until each is read. NULL if it is not
 * JSON. */
static json_t *open_text(const struct strbuf *text)
{
    return raw_open((struct raw_span){ text->text, text->text + text->length }, 2);
}

/* After a failure: if the text is not JSON, that is what to say, and only a whole parse knows
 * where. */
static void check_syntax(const char *path, const struct strbuf *text, struct error *err)
{
    json_error_t syntax;
    json_t *root = json_loadb(text->text, text->length, JSON_REJECT_DUPLICATES, &syntax);

    if (!root)
        explain_syntax(path, text, &syntax, err);
    json_decref(root);
}

static bool names_format(const json_t *root)
{
    const char *format = json_string_value(json_object_get(root, "format"));

    return format && strcmp(format, SNAPSHOT_FORMAT) == 0;
}

/* Only one that another tool has laid out anew needs parsing. */
bool snapshot_recognize(const char *path)
{
    if (replace_starts_with(path, "{\"format\": \"" SNAPSHOT_FORMAT "\""))
        return true;

    struct strbuf text = { 0 };
    json_t *root =
        read_file(fopen(path, "re"), path, &(struct error){ "" }, &text) ? open_text(&text) : NULL;
    bool named = names_format(root);
    json_decref(root);
    free(text.text);
    return named;
}

static bool check_format(const char *path, const json_t *root, struct error *err)
{
    double version = json_number_value(json_object_get(root, "version"));

    if (!names_format(root))
        return error_set(err, "cannot read %s: it is JSON, but not a warptop snapshot.\n" MAKE_ONE,
                         path);
    if (version > SNAPSHOT_VERSION)
        return error_set(err,
                         "cannot read %s: it is format %.0f and this build reads up to %d.\n"
                         "Upgrade warptop, or record the run again with this build.",
                         path, version, SNAPSHOT_VERSION);
    if (version != SNAPSHOT_VERSION)
        return error_set(err, "cannot read %s: it has no valid \"version\".\nRecord the run again.",
                         path);
    return true;
}

static void complete_function(struct profile *profile, size_t index)
{
    struct profile_function *function = &profile->functions[index];

    function->id = index;
    if (!function->short_name)
        function->short_name = profile_take(profile, name_shorten(function->name));
    if (!function->stalls.why && function->stalls.source != READING_SAMPLED)
        function->stalls.why = SCHEMA_NOT_STORED;
}

/* Version 0.1.0 stored a mixed occupancy even above the row's ceiling. Such a figure describes the
 * SMs and not the kernel, so it moves into the reason. */
static void bound_occupancy(struct profile *profile, struct reading *occupancy)
{
    if (!occupancy->has_limit || occupancy->value <= occupancy->limit)
        return;

    char *why = memory_printf(READING_SWAMPED "; together they reached %s",
                              text_figure(occupancy->value, METRIC_UNIT_PCT).text);
    *occupancy = (struct reading){ .has_limit = true,
                                   .limit = occupancy->limit,
                                   .why = profile_take(profile, why) };
}

/* An older build stored them with their secrets. */
static void redact_commands(struct profile *profile)
{
    for (size_t i = 0; i < profile->process_count; i++) {
        char *line = memory_strdup(profile->processes[i].command);

        redact_line(line);
        profile->processes[i].command = profile_take(profile, line);
    }
}

static bool complete_ranges(struct schema_reader *reader)
{
    struct profile *profile = reader->profile;
    uint64_t *outer = memory_array(profile->range_count + 1, sizeof *outer);
    size_t i = 0;

    for (uint32_t deepest = 0; i < profile->range_count; i++) {
        struct job_range *range = &profile->ranges[i];

        if (range->depth > deepest)
            break;
        range->id = outer[range->depth + 1] =
            job_range_id(outer[range->depth], range->name, range->domain);
        deepest = range->depth + 1;
    }
    free(outer);
    reader->where = phrase_printf("ranges[%zu].depth", i);
    reader->problem = SCHEMA_NO_SUCH;
    return i == profile->range_count;
}

/* A snapshot from elsewhere may list no GPU. */
static void add_unnamed_device(json_t *root)
{
    const json_t *devices = json_object_get(root, "devices");
    bool has_none =
        !devices || json_is_null(devices) || (json_is_array(devices) && !json_array_size(devices));

    if (has_none && json_array_size(json_object_get(root, "functions")))
        json_object_set_new(
            root, "devices",
            json_pack("[{ss ss ss}]", "name", "unknown GPU", "uuid", "", "arch", ""));
}

/* Also fills in what a snapshot need not store. */
static bool read_profile(struct schema_reader *reader, json_t *root)
{
    struct profile *profile = reader->profile;

    add_unnamed_device(root);
    if (!schema_read(reader, snapshot_schema, root, profile) || !complete_ranges(reader))
        return false;
    for (size_t i = 0; i < profile->function_count; i++)
        complete_function(profile, i);
    for (size_t i = 0; i < profile->kernel_count; i++) {
        profile->kernels[i].id = i;
        bound_occupancy(profile, &profile->kernels[i].metrics[METRIC_OCCUPANCY_PCT]);
    }
    job_label_processes(profile);
    job_label_devices(profile);
    redact_commands(profile);
    profile_sort(profile);
    label_functions(profile);
    return true;
}

bool snapshot_load(const char *path, struct error *err, struct profile **ret)
{
    struct schema_reader reader = { .profile = profile_create() };
    struct strbuf text = { 0 };
    const char *title = path ? path : "standard input";
    FILE *file = path ? fopen(path, "re") : fdopen(dup(STDIN_FILENO), "r");
    bool is_read = read_file(file, title, err, &text);
    json_t *root = is_read ? open_text(&text) : NULL;
    bool ok = is_read && check_format(title, root, err);

    if (ok && !read_profile(&reader, root))
        ok = error_set(err,
                       "cannot read %s: %s %s.\n"
                       "The snapshot was changed or damaged; restore it, or record the run again.",
                       title, reader.where.text, reader.problem);
    json_decref(root);
    if (is_read && !ok)
        check_syntax(title, &text, err);
    free(text.text);
    if (ok)
        *ret = reader.profile;
    else
        profile_destroy(reader.profile);
    return ok;
}
