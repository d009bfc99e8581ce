#include "analysis/output/json/findings_json.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/findings/findings.h"

static json_t *findings_to_json(const struct findings *findings)
{
    json_t *array = json_array();

    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *finding = &findings->list[i];
        char *text = findings_text(finding);

        json_array_append_new(
            array, json_pack("{ss sb sb so so so ss? so ss ss ss ss ss}", "id", finding->id,
                             "problem", finding->is_problem, "suspected", finding->suspected,
                             "stake_ns", to_json_count(true, finding->stake_ns), "speedup",
                             to_json_number(finding->speedup > 0, finding->speedup), "saved_ns",
                             to_json_count(finding->speedup > 0, finding->saved_ns), "file",
                             finding->file, "line", to_json_count(finding->file, finding->line),
                             "title", finding->title, "evidence", finding->evidence, "advice",
                             finding->advice, "check", finding->check, "text", text));
        free(text);
    }
    return array;
}

json_t *findings_json_verdict(struct schema_slot slot)
{
    const struct findings_verdict *verdict = &findings_of_kernel(slot.profile, slot.owner)->verdict;

    return json_pack("{ss ss sb ss}", "bound", findings_bound_names[verdict->bound], "label",
                     verdict->label, "suspected", verdict->suspected, "evidence",
                     verdict->evidence);
}

json_t *findings_json_headroom(struct schema_slot slot)
{
    const struct findings_headroom *headroom =
        &findings_of_kernel(slot.profile, slot.owner)->headroom;

    if (!headroom->text)
        return NULL;
    return json_pack("{sf ss ss ss}", "times", headroom->times, "roof", headroom->roof, "busiest",
                     headroom->busiest, "text", headroom->text);
}

json_t *findings_json_kernel(struct schema_slot slot)
{
    return findings_to_json(findings_of_kernel(slot.profile, slot.owner));
}

json_t *findings_json_program(struct schema_slot slot)
{
    return findings_to_json(findings_of_program(slot.profile));
}

/* Four digits: made from a snapshot's rounded figures, the tenth would differ. */
static double rounded(double value)
{
    double scale = pow(10, 3 - floor(log10(value)));

    return round(value * scale) / scale;
}

json_t *findings_json_roofline(struct schema_slot slot)
{
    struct roofline_point point = findings_of_kernel(slot.profile, slot.owner)->roofline;

    if (point.why)
        return NULL;
    return json_pack("{ss ss sf sf sf sf}", "source", point.exact ? "exact" : "sampled",
                     "precision", roofline_precision_names[point.precision], "flops_per_s",
                     rounded(point.flops_per_s), "flops_per_byte", rounded(point.flops_per_byte),
                     "peak_flops_per_s", rounded(point.peak_flops_per_s), "ceiling_flops_per_s",
                     rounded(point.ceiling_flops_per_s));
}
