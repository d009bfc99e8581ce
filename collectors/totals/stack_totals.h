/* stack_totals.h: each row's launches and time, by the stack that launched them. The worker's own.
 */
#pragma once

#include "collectors/hooks/call_sites.h"
#include "collectors/record/table.h"
#include "collectors/totals/rows.h"

#define STACK_TOTALS_MOST_WAITING 1024

/* Zeroed is empty. */
struct stack_totals {
    struct stack_total {
        uint64_t key;
        struct record_stack_row record;
        struct recent_mean traced;
        double owed; /* the fraction of an untraced launch not yet counted */
        bool changed;
        UT_hash_handle hh;
    } * table;
    /* Records that came before their calls had returned. */
    struct stack_launch {
        struct row *row;
        uint32_t correlation;
        uint64_t node, duration_ns;
        uint64_t span; /* the number of the traced one */
    } waiting[STACK_TOTALS_MOST_WAITING];
    size_t waiting_count;
};

void stack_totals_add(struct stack_totals *totals, const struct call_sites *sites,
                      struct stack_launch launch);

/* Counts those whose calls have returned since. */
void stack_totals_settle(struct stack_totals *totals, const struct call_sites *sites);

/* Shares each row's new untraced launches among its stacks, as in its latest traced span. */
void stack_totals_share_untraced(struct stack_totals *totals, struct rows *rows);

void stack_totals_zero(struct stack_totals *totals);
