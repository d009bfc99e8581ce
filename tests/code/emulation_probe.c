/* emulation_probe.c: emulates launches of a cubin's kernels, for test_emulation.py.
 *
 * Each line of input is a mangled name, a block and a grid of three numbers each, and the
 * parameters' bytes in hexadecimal, or "-". Each line of output lists that launch's instructions.
 */
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/code/binary.h"
#include "analysis/emulation/emulate.h"
#include "analysis/util/memory.h"

static json_t *describe(const struct code *code, size_t index, const struct access *access)
{
    static const char *const patterns[ACCESS_PATTERN_COUNT] = {
        "none",     "one",     "strided", "irregular", "run-time stride",
        "run-time", "unknown", "walk",    "loaded",
    };
    static const char *const doubts[] = { "sure", "guarded", "unsure" };
    const struct code_instruction *instruction = &code->instructions[index];
    const struct code_place *home = code_home(code, index);

    return json_pack("{sssssssi sssssbsbsbsb sis[ii] sfsfsfsfsfsf}", "text", instruction->text,
                     "kind", code_kind_names[instruction->kind], "space",
                     code_space_names[instruction->space], "line", home ? (int)home->line : 0,
                     "pattern", patterns[access->pattern], "doubt", doubts[access->doubt], "exact",
                     access->is_exact, "partial", access->is_partial, "optional",
                     access->is_optional, "exact_lanes", access->has_exact_lanes, "width",
                     (int)access->width_bytes, "stride", (int)access->least_stride_bytes,
                     (int)access->most_stride_bytes, "requests", access->requests, "lanes",
                     access->lanes, "cost", access->cost, "most", access->most_cost, "ideal",
                     access->ideal_cost, "reloaded", access->reloaded);
}

static void answer(const struct binary *binary, char *line)
{
    const char *name = strsep(&line, " ");
    uint8_t parameters[4096];
    struct emulate_launch launch = { .parameters = parameters };
    json_t *list = json_array();

    for (size_t i = 0; line && i < 6; i++)
        (i < 3 ? launch.block : launch.grid)[i % 3] = (uint32_t)strtoul(line, &line, 10);
    for (line += line != NULL;
         line && strlen(line) > 2 && launch.parameter_bytes < sizeof parameters; line += 2)
        parameters[launch.parameter_bytes++] =
            (uint8_t)strtoul((char[]){ line[0], line[1], 0 }, NULL, 16);

    for (size_t i = 0; i < binary->function_count; i++) {
        if (strcmp(binary->functions[i].key.mangled, name) != 0)
            continue;

        const struct code *code = store_get(binary->store, binary->functions[i].key);
        struct access *accesses = emulate(code, &launch);
        for (size_t at = 0; accesses && at < code->instruction_count; at++) {
            if (accesses[at].requests > 0 || code->instructions[at].space != CODE_NO_SPACE)
                json_array_append_new(list, describe(code, at, &accesses[at]));
        }
        free(accesses);
    }
    json_dumpf(list, stdout, JSON_COMPACT);
    json_decref(list);
    putchar('\n');
    fflush(stdout);
}

int main(int argc, char **argv)
{
    struct binary binary;
    struct error err;
    char *line = NULL;
    size_t capacity = 0;

    if (argc != 2)
        return 2;

    bool ok = binary_init(&binary, argv[1], &(struct binary_options){ 0 }, &err);
    struct store_key *keys = memory_array(binary.function_count, sizeof *keys);
    for (size_t i = 0; i < binary.function_count; i++)
        keys[i] = binary.functions[i].key;
    if (ok)
        store_complete(binary.store, keys, binary.function_count, -1);
    else
        fprintf(stderr, "%s\n", err.text);
    while (ok && getline(&line, &capacity, stdin) > 0)
        answer(&binary, line);
    free(line);
    free(keys);
    binary_deinit(&binary);
    return !ok;
}
