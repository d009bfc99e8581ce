#include "analysis/recording/symbol_files.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/code/host_object.h"
#include "analysis/util/hash.h"
#include "analysis/util/memory.h"
#include "analysis/util/text.h"
#include "collectors/record/symbol.h"

#define DRAFT_SUFFIX ".draft"

/* An object of addresses, each with a list of [symbol, file, line]. */
static json_t *load_kept(const char *path)
{
    struct stat info;
    json_t *kept =
        lstat(path, &info) == 0 && S_ISREG(info.st_mode) ? json_load_file(path, 0, NULL) : NULL;

    if (json_is_object(kept))
        return kept;
    json_decref(kept);
    return memory_check(json_object());
}

struct symbol_file *symbol_files_get(struct symbol_file **table, const struct record_object *record,
                                     const char *path, const char *folder)
{
    const size_t from = offsetof(struct record_object, build_id_bytes);
    uint64_t identity = hash_bytes(
        hash_bytes(0, (const char *)record + from, sizeof *record - from), path, strlen(path));
    struct symbol_file *file;

    HASH_FIND(hh, *table, &identity, sizeof identity, file);
    if (file)
        return file;
    file = memory_array(1, sizeof *file);
    *file = (struct symbol_file){
        .identity = identity,
        .record = *record,
        .path = memory_strdup(path),
        .kept_path = memory_printf("%s/%016" PRIx64 SYMBOL_FILES_SUFFIX, folder, identity),
        .is_library = frame_names_is_library_path(path),
        .is_plumbing = frame_names_is_plumbing(path),
    };
    file->kept = load_kept(file->kept_path);
    HASH_ADD(hh, *table, identity, sizeof identity, file);
    return file;
}

static void destroy_address(struct symbol_address *address)
{
    for (size_t i = 0; i < address->count; i++) {
        free(address->places[i].symbol);
        free(address->places[i].name);
        free(address->places[i].file);
    }
    free(address->places);
    free(address);
}

void symbol_file_destroy(struct symbol_file *file)
{
    HASH_DESTROY(file->addresses, destroy_address);
    host_object_close(file->object);
    json_decref(file->kept);
    free(file->kept_path);
    free(file->path);
    free(file);
}

static json_t *to_text(const char *bytes)
{
    char *text = bytes ? text_valid(bytes, strlen(bytes)) : NULL;
    json_t *value = text ? json_string(text) : json_null();

    free(text);
    return value;
}

/* NULL if the build is gone. */
static json_t *look_up(struct symbol_file *file, uint64_t return_address, const char *key)
{
    struct host_place places[HOST_OBJECT_MOST_INLINED];

    if (!file->is_tried)
        file->object = host_object_open(file->path, &file->record, !file->is_library);
    file->is_tried = true;
    if (!file->object)
        return NULL;

    json_t *list = json_array();
    size_t count = host_object_find(file->object, return_address - 1, places);
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, json_pack("[ooI]", to_text(places[i].symbol),
                                              to_text(places[i].file), (json_int_t)places[i].line));
    file->has_news = true;
    return json_object_set_new(file->kept, key, list) == 0 ? list : NULL;
}

static struct symbol_place describe(const struct symbol_file *file, uint64_t address,
                                    const json_t *kept)
{
    const char *symbol = json_string_value(json_array_get(kept, 0));
    const char *source = json_string_value(json_array_get(kept, 1));
    struct symbol_place place = { 0 };

    if (source) {
        place.file = memory_strdup(source);
        place.line = (uint32_t)json_integer_value(json_array_get(kept, 2));
        place.is_library_file = frame_names_is_library_path(source);
    }
    if (!symbol) {
        char *name = text_valid(basename(file->path), strlen(basename(file->path)));

        place.name = memory_printf("%s+0x%" PRIx64, name, address);
        free(name);
        return place;
    }

    /* Without what a compiler adds to a copy or a part of a function: ".isra.0", ".cold". */
    place.symbol = memory_printf("%.*s", (int)strcspn(symbol, "."), symbol);

    char *bare = symbol_demangle_name(place.symbol);
    char *demangled = bare ? memory_printf("%s()", bare) : memory_strdup(place.symbol);
    char *valid = text_valid(demangled, strlen(demangled));
    place.role = frame_names_read(valid, &place.name);
    free(valid);
    free(demangled);
    free(bare);
    return place;
}

const struct symbol_address *symbol_file_find(struct symbol_file *file, uint64_t return_address)
{
    struct symbol_address *found;

    HASH_FIND(hh, file->addresses, &return_address, sizeof return_address, found);
    if (found)
        return found;

    struct phrase key = phrase_printf("%" PRIx64, return_address);
    json_t *list = json_object_get(file->kept, key.text);
    if (!json_array_size(list))
        list = look_up(file, return_address, key.text);
    found = memory_array(1, sizeof *found);
    found->address = return_address;
    for (size_t i = 0; i == 0 || i < MIN(json_array_size(list), HOST_OBJECT_MOST_INLINED); i++)
        APPEND(found->places, found->count,
               describe(file, return_address, json_array_get(list, i)));
    HASH_ADD(hh, file->addresses, address, sizeof return_address, found);
    return found;
}

/* Not through a link, which a recording from elsewhere could hold. */
static void keep(struct symbol_file *file)
{
    char *folder =
        memory_printf("%.*s", (int)(basename(file->kept_path) - file->kept_path), file->kept_path);
    char *draft = memory_printf("%s.XXXXXX" DRAFT_SUFFIX, folder);
    struct stat info;
    int fd = stat(folder, &info) == 0 && info.st_uid == geteuid()
                 ? mkstemps(draft, strlen(DRAFT_SUFFIX))
                 : -1;

    if (fd >= 0) {
        char *text = memory_check(json_dumps(file->kept, JSON_COMPACT));
        bool is_written = write(fd, text, strlen(text)) == (ssize_t)strlen(text);

        if (close(fd) != 0 || !is_written || rename(draft, file->kept_path) != 0)
            unlink(draft);
        free(text);
    }
    free(draft);
    free(folder);
}

void symbol_files_keep(struct symbol_file *table)
{
    for (struct symbol_file *file = table; file; file = file->hh.next) {
        if (file->has_news)
            keep(file);
        file->has_news = false;
    }
}
