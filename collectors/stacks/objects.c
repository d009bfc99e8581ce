#include "collectors/stacks/objects.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "collectors/stacks/mix.h"

#define DELETED " (deleted)"

struct mapping {
    uintptr_t start, end;
    uintptr_t header; /* where the same file's first bytes are; or 0 */
    uint64_t inode;
    bool is_code;
    char *path; /* holds until the next line is read */
};

/* Takes the line that follows *mapping: "START-END PERMISSIONS OFFSET DEVICE INODE PATH". */
static void parse_line(char *line, struct mapping *mapping)
{
    mapping->start = strtoull(line, &line, 16);
    mapping->end = strtoull(line + (*line == '-'), &line, 16);
    mapping->is_code = strnlen(line, 5) == 5 && line[3] == 'x';

    uint64_t offset = strtoull(line + strnlen(line, 5), &line, 16);
    uint64_t inode = strtoull(strchrnul(line + (*line == ' '), ' '), &line, 10);
    mapping->path = line + strspn(line, " ");
    if (*mapping->path == '/' && (offset == 0 || inode != mapping->inode)) {
        /* The segments of a small file may all begin in its first page. */
        if (inode != mapping->inode || !mapping->is_code)
            mapping->header = offset == 0 ? mapping->start : 0;
        mapping->inode = inode;
    }
}

static bool find_mapping(struct objects *objects, uintptr_t address, struct mapping *ret)
{
    int fd = open("/proc/self/maps", O_RDONLY | O_CLOEXEC);
    char *line = objects->lines, *end = line;

    *ret = (struct mapping){ 0 };
    while (fd >= 0 && ret->end <= address) {
        size_t rest = (size_t)(end - line);
        char *newline = memchr(line, '\n', rest);

        if (newline) {
            *newline = '\0';
            parse_line(line, ret);
            line = newline + 1;
            continue;
        }
        line = memmove(objects->lines, line, rest);

        ssize_t size = read(fd, line + rest, sizeof objects->lines - rest);
        if (size <= 0)
            break;
        end = line + rest + size;
    }
    if (fd >= 0)
        close(fd);
    return ret->start <= address && address < ret->end && ret->is_code && *ret->path == '/';
}

static void read_build_id(struct safe_reader *reader, const ElfW(Phdr) * segment,
                          struct object *object)
{
    uintptr_t at = object->bias + segment->p_vaddr;
    uintptr_t end = at + MIN(segment->p_memsz, SAFE_READ_BLOCK_BYTES);
    size_t align = segment->p_align == 8 ? 8 : 4;
    ElfW(Nhdr) note;

    while (at + sizeof note < end && safe_read(reader, at, &note, sizeof note)) {
        uintptr_t name = at + sizeof note, content = roundup(name + note.n_namesz, align);
        size_t size = MIN(note.n_descsz, sizeof object->record.build_id);
        char owner[sizeof ELF_NOTE_GNU];

        if (note.n_type == NT_GNU_BUILD_ID && safe_read(reader, name, owner, sizeof owner) &&
            memcmp(owner, ELF_NOTE_GNU, sizeof owner) == 0 &&
            safe_read(reader, content, object->record.build_id, size))
            object->record.build_id_bytes = (uint32_t)size;
        at = roundup(content + note.n_descsz, align);
    }
}

/* Fills in what object->header leads to. */
static bool read_headers(struct safe_reader *reader, struct object *object)
{
    bool has_bias = false;
    ElfW(Ehdr) header;
    ElfW(Phdr) segment;

    if (!safe_read(reader, object->header, &header, sizeof header) ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return false;
    for (size_t i = 0; i < header.e_phnum; i++) {
        if (!safe_read(reader, object->header + header.e_phoff + i * sizeof segment, &segment,
                       sizeof segment))
            return false;
        object->fingerprint = mix(mix(object->fingerprint, segment.p_vaddr), segment.p_memsz);
        if (segment.p_type == PT_LOAD && !has_bias)
            object->bias = object->header - (segment.p_vaddr - segment.p_offset);
        has_bias |= segment.p_type == PT_LOAD;
        if (segment.p_type == PT_GNU_EH_FRAME && has_bias)
            object->eh_frame_hdr = object->bias + segment.p_vaddr;
        if (segment.p_type == PT_NOTE && has_bias)
            read_build_id(reader, &segment, object);
    }
    for (size_t i = 0; i < object->record.build_id_bytes; i++)
        object->fingerprint = mix(object->fingerprint, object->record.build_id[i]);
    return has_bias;
}

static bool is_plumbing(const struct mapping *mapping)
{
    uintptr_t own = (uintptr_t)is_plumbing;

    return (mapping->start <= own && own < mapping->end) ||
           fnmatch("*/libcuda.so*", mapping->path, 0) == 0 ||
           fnmatch("*/libcupti.so*", mapping->path, 0) == 0;
}

static const struct object *add_object(struct objects *objects, struct safe_reader *reader,
                                       uintptr_t address)
{
    uint32_t id = objects->count + 1;
    struct mapping mapping;

    if (id == RECORD_MAX_OBJECTS || !find_mapping(objects, address, &mapping))
        return NULL;

    struct object *object = &objects->by_id[id];
    size_t length = strlen(mapping.path);
    if (fnmatch("*" DELETED, mapping.path, 0) == 0)
        length -= strlen(DELETED);
    *object = (struct object){ .record.id = id,
                               .start = mapping.start,
                               .end = mapping.end,
                               .header = mapping.header,
                               .is_plumbing = is_plumbing(&mapping) };
    if (objects->path_bytes + length >= sizeof objects->paths || !read_headers(reader, object))
        return NULL;
    object->path = memcpy(objects->paths + objects->path_bytes, mapping.path, length);
    objects->path_bytes += length + 1;
    objects->count = id;
    return object;
}

const struct object *objects_find(struct objects *objects, struct safe_reader *reader,
                                  uintptr_t address)
{
    for (uint32_t id = objects->count; id > 0; id--) {
        struct object *known = &objects->by_id[id];
        struct object now = { .header = known->header };

        if (address < known->start || address >= known->end)
            continue;
        if (read_headers(reader, &now) && now.fingerprint == known->fingerprint)
            return known;
        known->start = known->end = 0;
        objects->unloads++;
    }
    return add_object(objects, reader, address);
}
