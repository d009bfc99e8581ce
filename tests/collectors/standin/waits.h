/* waits.h: ways in which a thread can be found by `warptop attach`, each of which checks that it
 * was not disturbed. */
#pragma once

/* Goes on in that way until the FIFO can be read. It ends the process if anything was amiss. */
void waits_run(const char *way, const char *fifo);
