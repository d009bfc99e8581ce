/* options.h: the options that several commands share, and the kinds of value that they read. */
#pragma once

#include "analysis/code/architecture.h"
#include "tui/app/cli/arguments.h"
#include "tui/session/rerun/rerun.h"

extern const struct command_option option_kernel;
extern const struct command_option option_trace_only;
extern const struct command_option option_complete;
extern const struct command_option option_exact;
extern const struct command_option option_overhead;
extern const struct command_option option_skip;
extern const struct command_option option_sudo; /* main acts on it */
extern const struct command_option option_source_map;
extern const struct command_option option_embed_source;
extern const struct command_option option_build;
extern const struct command_option option_watch;
extern const struct command_option option_baseline;
extern const struct command_option option_text_or_json;

/* For the list of every command that runs a program. */
#define OPTIONS_OF_A_RUN                                                                           \
    &option_kernel, &option_complete, &option_exact, &option_trace_only, &option_overhead,         \
        &option_skip, &option_sudo, &option_source_map, &option_embed_source

bool options_wants_json(const struct arguments *arguments);

/* It borrows from the arguments. */
struct source_settings options_sources(const struct arguments *arguments);

/* The run that those options and the operands describe. It borrows from the arguments. */
struct run_spec options_run_spec(const struct arguments *arguments);

/* The command line with --complete added, and its secrets masked. The caller frees it. */
char *options_complete_command(const struct arguments *arguments);

/* Applies --build, --watch and --baseline to a zeroed rerun, which borrows from the arguments. */
bool options_rerun(const struct arguments *arguments, struct error *err, struct rerun *rerun);

/* feed_load, as --kernel and the source options ask. */
struct feed *options_load(const struct arguments *arguments, const char *path, struct error *err);

/* Leaves *ret alone if the option was not given. If its value is named BYTES, K or KiB may follow
 * the digits. */
bool options_number(const struct arguments *arguments, const struct command_option *option,
                    uint32_t least, uint32_t most, struct error *err, uint32_t *ret);

/* A block's shape: "256", "16x16" or "8,8,4". */
bool options_block(const struct arguments *arguments, const struct command_option *option,
                   struct error *err, uint32_t ret[3]);

bool options_architecture(const struct arguments *arguments, const struct command_option *option,
                          struct error *err, const struct architecture **ret);
