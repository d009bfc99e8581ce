/* symbol_files.h: names and lines for the return addresses of a recording. What has been looked up
 * in a program or library is kept in a file in the recording's folder, so that it outlasts that
 * build. */
#pragma once

#include <jansson.h>
#include <uthash.h>

#include "analysis/recording/frame_names.h"
#include "collectors/record/stack.h"

#define SYMBOL_FILES_SUFFIX ".symbols"

/* A function at one address. */
struct symbol_place {
    char *symbol; /* mangled; NULL if it has none */
    char *name;
    char *file; /* or NULL */
    uint32_t line;
    enum frame_role role;
    bool is_library_file;
};

struct symbol_address {
    uint64_t address;
    struct symbol_place *places; /* from the outermost, as they are inlined; at least one */
    size_t count;
    UT_hash_handle hh;
};

/* One build of a program or library, whichever processes loaded it. */
struct symbol_file {
    uint64_t identity;
    struct record_object record;
    char *path, *kept_path;
    bool is_library, is_plumbing;
    bool is_tried, has_news;
    struct host_object *object; /* NULL until it is needed, or if it is gone */
    json_t *kept;
    struct symbol_address *addresses;
    UT_hash_handle hh;
};

/* From a table that starts as NULL. A new one is kept in the folder. */
struct symbol_file *symbol_files_get(struct symbol_file **table, const struct record_object *record,
                                     const char *path, const char *folder);
void symbol_file_destroy(struct symbol_file *file);

const struct symbol_address *symbol_file_find(struct symbol_file *file, uint64_t return_address);

/* Writes what is new, where the folder is the user's own. */
void symbol_files_keep(struct symbol_file *table);
