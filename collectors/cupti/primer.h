/* primer.h: an empty kernel of the collector's own. CUPTI leaves most of enabling PC sampling to
 * the next launch, which would otherwise be the program's, and inside its timers. */
#pragma once

#include <stdbool.h>

/* In the current context, with the GPU quiesced. It waits for the kernel's end. */
bool primer_launch(void);

/* Whether a trace record or a sample is of that kernel. name may be NULL. */
bool primer_is_named(const char *name);
