/* timeline_file.h: the file of `record --timeline`, which grows beside its path while the program
 * runs, and takes that path at the end. */
#pragma once

#include "tui/session/run/run.h"

/* Before the program starts. NULL if the path cannot be written, or holds another kind of file. */
struct timeline_file *timeline_file_begin(const char *path, struct error *err);

/* Adds the next of the run's events, and returns whether more may be waiting. It tells of a failure
 * once, and from then on drops them. */
bool timeline_file_update(struct timeline_file *file, const struct run *run);

/* Once the program has ended, and before its recording is removed: adds the rest. */
void timeline_file_drain(struct timeline_file *file, const struct run *run);

/* Saves and frees it, and says what it lacks. With no profile, or one in which nothing was
 * recorded, the path is left as it was. False if it could not be written whole. */
bool timeline_file_finish(struct timeline_file *file, const struct profile *profile);
