#include "analysis/output/document/flame_graph.h"

#include <math.h>

#include "analysis/output/document/markup.h"

/* Writes the frames of that depth from first on, and returns the block after all of theirs. A width
 * is rounded down, so that a row of boxes never wraps. */
static const struct doc_block *put_frames(const struct doc_block *first,
                                          const struct doc_block *end, size_t depth, double whole,
                                          FILE *out)
{
    const struct doc_block *frame = first;

    while (frame < end && frame->role == DOC_FRAME && frame->depth == depth) {
        fprintf(out, "<div class=\"%s\" style=\"--part:%.2f%%\"><button title=\"", frame->label,
                floor(1e4 * frame->weight / whole) / 100);
        markup_put_block(frame, out);
        fputs("\">", out);
        markup_put_text(frame->spans[0].content.text, out);
        fputs("</button>", out);
        frame = put_frames(frame + 1, end, depth + 1, frame->weight, out);
        fputs("</div>\n", out);
    }
    return frame;
}

const struct doc_block *flame_graph_put(const struct doc *doc, const struct doc_block *graph,
                                        FILE *out)
{
    fputs("<div class=\"flame\"><div style=\"--part:100%\"><button>Every launch</button>\n", out);

    const struct doc_block *end =
        put_frames(graph + 1, doc->blocks + doc->count, 0, graph->weight, out);
    fputs("</div><p>", out);
    markup_put_block(graph, out);
    fputs("</p></div>\n", out);
    return end - 1;
}
