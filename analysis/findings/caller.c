#include "analysis/findings/caller.h"

#include "analysis/findings/rules.h"
#include "analysis/model/call_sites.h"
#include "analysis/model/library.h"
#include "analysis/util/text.h"

/* A library's kernel that is not known by its name is still called through the library. */
static bool is_someone_elses(const struct evidence *evidence, const struct call_frame *stack)
{
    return evidence->library || stack->operator_name ||
           *library_describe(evidence->function->name).text ||
           (stack->kind != CALL_USER && !evidence->code->facts.has_line_info);
}

void caller_point_to(const struct evidence *evidence, struct finding *finding)
{
    size_t count;
    struct call_share site = call_sites_heaviest(evidence->kernel, &count);
    double pct = 100 * (double)site.total_ns / (double)MAX(evidence->kernel->total_ns, 1);

    if (!site.frame || !is_someone_elses(evidence, site.frame))
        return;

    const struct call_frame *line = site.frame->user ? site.frame->user : site.frame->package;
    if (line && line->file && line->line && (!finding->file || evidence->library)) {
        finding->file = line->file;
        finding->line = line->line;
    }
    if (count == 1)
        finding->evidence = rule_printf(evidence, "%s It is launched from %s.", finding->evidence,
                                        call_site_text(site.frame).text);
    else
        finding->evidence = rule_printf(
            evidence, "%s Of its %zu call sites, %s has %s of its time.", finding->evidence, count,
            call_site_text(site.frame).text, text_figure(pct, METRIC_UNIT_PCT).text);
}
