#include "tui/views/parts/notices.h"

#include <stdlib.h>

#include "analysis/findings/findings.h"
#include "analysis/model/job.h"
#include "analysis/output/text/idle_print.h"
#include "analysis/output/text/notices.h"
#include "analysis/util/memory.h"
#include "tui/widgets/render_screen.h"

#define LONG_WAIT_NS 1000000000

static void add_completion(struct doc *doc, const struct rerun *rerun)
{
    const struct completion *completion = &rerun->completion;
    const struct run_spec *spec = rerun->run->spec;

    if (completion->first) {
        doc_block(doc, DOC_NOTICE,
                  "Run %u is under way, for %s; it has no output and no typed input.",
                  completion->later_runs + 1, completion_purpose(completion));
        return;
    }
    if (rerun->missing_share > 0)
        doc_block(doc, DOC_NOTICE,
                  "The figures are %s. F runs the program again until they are all in.",
                  completion_describe_offer(rerun->missing_share).text);
    else if (spec->complete && !rerun->has_begun_completion)
        doc_block(doc, DOC_NOTICE,
                  "This run gives times and stalls. Once it ends, another fetches the counters.");
    else
        return;

    char *warning = completion_input_warning(spec->argv);
    if (warning)
        doc_block(doc, DOC_NOTICE, "%s", warning);
    free(warning);
}

void notices_draw(const struct screen *screen, struct text_area *pane, bool lines_are_scarce)
{
    const struct profile *profile = screen->profile;
    const struct findings *findings = findings_of_program(profile);
    struct doc doc = { 0 };

    if (screen->feed_error.text[0])
        doc_block(&doc, DOC_NOTICE, "%s", screen->feed_error.text);
    notices_add_problems(&doc, profile, screen_device(screen));
    if (profile->waiting_ns >= LONG_WAIT_NS && screen_is_live(screen)) {
        notices_add_wait(&doc, profile);
        doc_add(&doc, "; they will come when it ends");
    }
    if (screen->subject.rerun && screen->subject.rerun->run)
        add_completion(&doc, screen->subject.rerun);
    if (profile->lost_records)
        doc_block(&doc, DOC_NOTICE,
                  "Records were lost, so launch counts and times may be too low.");
    render_screen(&doc, pane, 0);
    if (idle_print_headline(&doc, DOC_NOTICE, profile))
        doc_add(&doc, " Press e.");

    size_t count = lines_are_scarce ? MIN(findings->count, 1) : findings->count;
    for (const struct finding *each = findings->list; each < findings->list + count; each++) {
        struct phrase where = findings_where(each);

        doc_block(&doc, DOC_PROBLEM, "%s%s%s Press a.", where.text, *where.text ? ": " : "",
                  each->title);
    }
    render_screen(&doc, pane, 2);
}

static void explain(struct text_area *pane, const char *headline, const char *more)
{
    text_area_paragraph(pane, STYLE_STRONG, headline);
    text_area_paragraph(pane, STYLE_PLAIN, more);
}

void notices_draw_empty(const struct screen *screen, struct text_area *pane)
{
    const struct profile *profile = screen->profile;
    bool live = screen_is_live(screen);
    char *no_cuda =
        screen->why_no_cuda ? memory_printf("CUDA cannot start: %s.", screen->why_no_cuda) : NULL;

    if (profile->kernel_count > 0)
        explain(pane, "No kernel matches the filter.", "Esc clears it.");
    else if (profile->failure_count > 0)
        explain(pane, "No kernel ran.", "The driver refused its launch, as above.");
    else if (narrowing_splits_rows(&screen->narrowing) || screen->narrowing.process)
        explain(pane, "No kernel ran there.", "Esc shows more.");
    else if (screen->window == FEED_RECENT)
        explain(pane, "No kernel ran in the last few seconds.", "Press w for the whole run.");
    else if (profile->hidden_kernels > 0)
        explain(pane, "No kernel matches --kernel.",
                "Kernels did run. Leave the option out, or widen its pattern, to see them.");
    else if (profile->process_count == 1 && profile->processes[0].stopped)
        explain(pane, "No kernels were recorded.", "Collection is off, as above.");
    else if (job_leaves_out_warmup(profile) && live)
        explain(pane, "Waiting for the first kernel after the warm-up.",
                "What came before is left out, as above.");
    else if (job_leaves_out_warmup(profile))
        explain(pane, "No kernel ran after the warm-up.",
                "What came before is left out, as above.");
    else if (profile->process_count > 0 && live)
        explain(pane, "CUDA has started. Waiting for the first kernel to finish.",
                "Each kernel appears here within a second of its first launch ending.");
    else if (profile->process_count > 0)
        explain(pane, "No kernels were recorded.", "The program started CUDA, and then ended.");
    else if (no_cuda)
        explain(pane, no_cuda,
                "Run it on a machine with an NVIDIA GPU and its driver. `warptop doctor` checks "
                "this one.");
    else if (live)
        explain(pane, "Waiting for the program to start CUDA.", "Kernels appear here as they run.");
    else
        explain(pane, "The program never used CUDA.",
                "It ended without starting the driver. If it should have, `warptop doctor` checks "
                "this machine.");
    free(no_cuda);
}
