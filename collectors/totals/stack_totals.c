#include "collectors/totals/stack_totals.h"

/* A launch with no stack counts under STACK_NONE, so that the others stay shares of the whole. */
static struct stack_total *total_for(struct stack_totals *totals, uint32_t stack, uint32_t row)
{
    uint64_t key = (uint64_t)stack << 32 | row;
    struct stack_total *total;

    TABLE_FIND(totals->table, &key, total);
    if (total)
        return total;
    if (stack != STACK_NONE && HASH_COUNT(totals->table) >= RECORD_MAX_STACK_ROWS)
        return total_for(totals, STACK_NONE, row);
    TABLE_NEW(totals->table, &key, total);
    if (total)
        total->record = (struct record_stack_row){ .stack = stack, .row = row };
    return total;
}

void stack_totals_add(struct stack_totals *totals, const struct call_sites *sites,
                      struct stack_launch launch)
{
    struct call_site site = call_sites_find(sites, launch.correlation, launch.node);

    if (site.is_pending && totals->waiting_count < STACK_TOTALS_MOST_WAITING) {
        totals->waiting[totals->waiting_count++] = launch;
        return;
    }

    struct stack_total *total = total_for(totals, site.stack, launch.row->record.id);
    if (!total)
        return;
    total->record.launches++;
    total->record.total_ns += launch.duration_ns;
    total->record.sampled_launches += site.is_sampled && total->record.stack != STACK_NONE;
    total->changed = true;
    recent_mean_add(&total->traced, launch.span, launch.duration_ns);
    recent_mean_add(&launch.row->stacks.traced, launch.span, launch.duration_ns);
}

static void add_untraced(struct stack_total *total, const struct row *row)
{
    const struct row_stacks *all = &row->stacks;
    double launches = (double)(row->record.untraced_launches - all->shared_launches);
    double time_ns = (double)(row->record.untraced_ns - all->shared_ns);

    if (launches == 0 || total->traced.latest.launches == 0 ||
        total->traced.span != all->traced.span)
        return;
    total->owed += launches * total->traced.latest.launches / all->traced.latest.launches;

    uint64_t whole = (uint64_t)total->owed;
    total->owed -= (double)whole;
    total->record.launches += whole;
    total->record.total_ns +=
        (uint64_t)(time_ns * total->traced.latest.total_ns / all->traced.latest.total_ns);
    total->changed = true;
}

void stack_totals_share_untraced(struct stack_totals *totals, struct rows *rows)
{
    TABLE_EACH(total, totals->table)
        add_untraced(total, rows->by_id[total->record.row]);
    TABLE_EACH(row, rows->table) {
        row->stacks.shared_launches = row->record.untraced_launches;
        row->stacks.shared_ns = row->record.untraced_ns;
    }
}

void stack_totals_settle(struct stack_totals *totals, const struct call_sites *sites)
{
    size_t count = totals->waiting_count;

    totals->waiting_count = 0;
    for (size_t i = 0; i < count; i++)
        stack_totals_add(totals, sites, totals->waiting[i]);
}

void stack_totals_zero(struct stack_totals *totals)
{
    TABLE_FREE(totals->table);
    totals->waiting_count = 0;
}
