/* flame_graph.h: a document's flame graph, as nested boxes of HTML. */
#pragma once

#include <stdio.h>

#include "analysis/output/document/document.h"

/* Takes a DOC_FLAME_GRAPH block, and returns the last of its frames. */
const struct doc_block *flame_graph_put(const struct doc *doc, const struct doc_block *graph,
                                        FILE *out);
