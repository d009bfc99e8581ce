#include "analysis/emulation/schedule.h"

#include <stdlib.h>

#include "analysis/emulation/execute.h"
#include "analysis/emulation/loop.h"
#include "analysis/util/memory.h"

enum {
    MOST_PATHS = 64,
    VECTORS_PER_STEP = 8, /* an instruction that makes more, as at a merge, counts for more */
    STACK_POINTER = SLOT_R + 1,
};

struct schedule {
    struct warp *warp;
    struct path *paths[MOST_PATHS];
    size_t path_count;
    struct loop **loops; /* by the instruction at their head */
    size_t hurry_step;
    bool is_lost; /* some path could not be followed */
};

static uint32_t *place_of(struct path *path)
{
    return &path->at[path->depth];
}

static const struct step *step_of(struct schedule *schedule, struct path *path)
{
    return program_step(&schedule->warp->program, *place_of(path));
}

static void give_up(struct schedule *schedule, struct path *path)
{
    schedule->is_lost = true;
    free(path);
}

/* Lanes that are known to have parted stay apart until an instruction makes them wait. */
static void enqueue(struct schedule *schedule, struct path *path)
{
    for (size_t i = 0; i < schedule->path_count; i++) {
        struct path *other = schedule->paths[i];

        if (path_compare(path, other) == 0 &&
            (path->lanes & other->lanes || step_of(schedule, path)->action == ACTION_MEET)) {
            path_merge(path, other, &schedule->warp->pool);
            free(other);
            schedule->paths[i--] = schedule->paths[--schedule->path_count];
        }
    }
    if (schedule->path_count == MOST_PATHS)
        give_up(schedule, path);
    else
        schedule->paths[schedule->path_count++] = path;
}

/* The trips that are not run would end as the last one did, so its way out gets their weight. */
static void end_loop(struct schedule *schedule, const struct loop *loop, struct path *path)
{
    struct path *heir = NULL;

    for (size_t i = 0; i < schedule->path_count; i++) {
        struct path *other = schedule->paths[i];

        if (other->split_step >= loop->start_step &&
            (!heir || other->split_step > heir->split_step))
            heir = other;
    }
    if (heir)
        path_absorb(heir, path);
    free(path);
}

/* Takes the path, and sends it to an instruction. */
static void go(struct schedule *schedule, struct path *path, uint32_t target, bool is_backward)
{
    struct warp *warp = schedule->warp;

    if (target >= warp->program.code->instruction_count) {
        give_up(schedule, path);
        return;
    }
    uint32_t from = *place_of(path);
    *place_of(path) = target;
    if (warp->program.is_loop_head[target]) {
        struct loop **loop = &schedule->loops[target];

        if (!*loop)
            *loop = memory_array(1, sizeof **loop);
        if (!is_backward) {
            loop_enter(*loop, path, warp->steps);
        } else if (!loop_repeat(*loop, path, warp->steps, warp->steps > schedule->hurry_step,
                                &warp->pool)) {
            while (target <= from)
                warp->tallies[target++].sum.is_repeated = true;
            end_loop(schedule, *loop, path);
            return;
        }
    }
    enqueue(schedule, path);
}

static void go_on(struct schedule *schedule, struct path *path)
{
    go(schedule, path, *place_of(path) + 1, false);
}

/* Takes the path. Lanes for which the condition can fail go on; the rest are returned, if any. */
static struct path *divide(struct schedule *schedule, struct path *path,
                           const struct condition *condition)
{
    struct path *taken = condition->can_hold ? path : NULL;

    if (condition->can_hold && condition->can_fail) {
        path->split_step = schedule->warp->steps;
        taken = path_split(path, condition, &schedule->warp->pool);
    }
    if (condition->can_fail)
        go_on(schedule, path);
    return taken;
}

static struct condition unknown_condition(const struct path *path, enum access_doubt doubt)
{
    return (struct condition){ path->lanes, path->lanes, doubt, .wild = VALUE_OPAQUE };
}

/* Whether lanes that have passed the guard do what the instruction says. */
static struct condition second_condition(const struct issue *issue)
{
    const struct path *path = issue->path;
    const struct decoded *decoded = &issue->step->decoded;
    const struct operand *first = &decoded->operands[0];
    bool is_branch = issue->step->action == ACTION_BRANCH;

    /* This leads to code that does the same for a warp that has diverged. */
    if (is_branch && decode_has(decoded, ".DIV."))
        return (struct condition){ .can_fail = path->lanes };
    if (is_branch && !decode_has_only(decoded, ".U.CONV."))
        return unknown_condition(path, ACCESS_UNSURE);
    if (first->kind != OPERAND_PREDICATE)
        return (struct condition){ .can_hold = path->lanes };
    return vector_condition(warp_read(issue, first, 0), false, path->lanes);
}

static void branch(struct schedule *schedule, const struct issue *issue)
{
    struct path *path = issue->path;
    const struct program *program = &schedule->warp->program;
    const char *cursor = NULL;
    uint32_t target, next;

    if (!program_next_target(program, issue->index, &cursor, &target)) {
        give_up(schedule, path);
        return;
    }
    for (; program_next_target(program, issue->index, &cursor, &next); target = next) {
        const struct vector *chooser = warp_read(issue, &issue->step->decoded.operands[0], 0);
        bool is_uniform =
            chooser->is_uniform && !value_is_wild(chooser->values[0]) && !chooser->is_assumed;
        struct condition condition =
            unknown_condition(path, is_uniform ? ACCESS_SURE : ACCESS_UNSURE);

        go(schedule, path_split(path, &condition, &schedule->warp->pool), target,
           target <= issue->index);
    }
    go(schedule, path, target, target <= issue->index);
}

static void call(struct schedule *schedule, const struct issue *issue)
{
    struct path *path = issue->path;
    uint32_t callee = schedule->warp->program.code->instructions[issue->index].callee;

    if (issue->step->decoded.operands[0].kind == OPERAND_NUMBER &&
        decode_has(&issue->step->decoded, ".REL.")) {
        branch(schedule, issue); /* to a label, from which nothing returns */
    } else if (callee && path->depth < PATH_MOST_CALLS) {
        path->depth++;
        go(schedule, path, callee, false);
    } else {
        for (size_t slot = 0; slot < path->slot_count; slot++) {
            if (slot != STACK_POINTER)
                path->slots[slot] = vector_uniform(&schedule->warp->pool, VALUE_OPAQUE, false);
        }
        go_on(schedule, path);
    }
}

static void steer(struct schedule *schedule, struct issue issue)
{
    enum action action = issue.step->action;

    issue.path = divide(schedule, issue.path, &issue.condition);
    if (!issue.path)
        return;

    struct condition second = second_condition(&issue);
    struct path *path = issue.path = divide(schedule, issue.path, &second);
    if (!path || action == ACTION_EXIT) {
        free(path);
    } else if (action == ACTION_BRANCH) {
        branch(schedule, &issue);
    } else if (action == ACTION_CALL) {
        call(schedule, &issue);
    } else if (path->depth) {
        path->depth--;
        go_on(schedule, path);
    } else {
        give_up(schedule, path);
    }
}

/* That of a BSSY, BREAK or BSYNC, or CODE_NONE. */
static int barrier_of(const struct step *step)
{
    for (size_t i = 0; i < step->decoded.operand_count; i++) {
        const struct operand *operand = &step->decoded.operands[i];

        if (operand->kind == OPERAND_BARRIER && operand->number < PATH_BARRIERS)
            return (int)operand->number;
    }
    return CODE_NONE;
}

static void mark_barrier(const struct issue *issue)
{
    int barrier = barrier_of(issue->step);
    uint32_t lanes = issue->condition.can_hold;

    if (barrier == CODE_NONE || !lanes)
        return;
    lanes &= second_condition(issue).can_hold;
    if (issue->step->action == ACTION_EXPECT)
        issue->path->awaited[barrier] |= lanes;
    else
        issue->path->awaited[barrier] &= ~lanes;
}

static bool must_wait(struct schedule *schedule, struct path *path)
{
    const struct step *step = step_of(schedule, path);
    int barrier = step->action == ACTION_MEET ? barrier_of(step) : CODE_NONE;

    for (size_t i = 0; barrier != CODE_NONE && i < schedule->path_count; i++) {
        const struct path *other = schedule->paths[i];

        if (other != path && other->awaited[barrier] & other->lanes)
            return true;
    }
    return false;
}

static struct path *dequeue(struct schedule *schedule)
{
    size_t best = 0;
    bool best_waits = must_wait(schedule, schedule->paths[0]);

    for (size_t i = 1; i < schedule->path_count; i++) {
        bool waits = must_wait(schedule, schedule->paths[i]);

        if (THEN(ORDER(waits, best_waits),
                 path_compare(schedule->paths[i], schedule->paths[best])) < 0) {
            best = i;
            best_waits = waits;
        }
    }

    struct path *path = schedule->paths[best];
    schedule->paths[best] = schedule->paths[--schedule->path_count];
    return path;
}

static void run_instruction(struct schedule *schedule, struct path *path)
{
    struct issue issue = warp_issue(schedule->warp, path);
    enum action action = issue.step->action;

    if (action != ACTION_MEMORY) {
        struct access issued = { .doubt = path->doubt, .lanes = __builtin_popcount(path->lanes) };

        tally_add(&schedule->warp->tallies[issue.index], &issued, warp_count(&issue));
    }
    if (schedule->warp->program.code->instructions[issue.index].kind == CODE_BARRIER)
        schedule->warp->reuse.barriers++;
    if (action >= ACTION_BRANCH && action <= ACTION_EXIT) {
        steer(schedule, issue);
        return;
    }
    if (action >= ACTION_EXPECT)
        mark_barrier(&issue);
    else
        execute(&issue);
    go_on(schedule, path);
}

bool schedule_run(struct warp *warp, uint32_t lanes, size_t loop_steps, size_t most_steps)
{
    size_t count = warp->program.code->instruction_count, last_step = warp->steps + most_steps;
    struct schedule schedule = {
        .warp = warp,
        .loops = memory_array(count, sizeof(struct loop *)),
        .hurry_step = warp->steps + loop_steps,
    };

    vector_pool_empty(&warp->pool);
    warp->spill_count = 0;
    warp->reuse.barriers = 0;
    go(&schedule,
       path_create(warp->program.slot_count, lanes,
                   vector_uniform(&warp->pool, VALUE_OPAQUE, false)),
       0, false);
    while (schedule.path_count) {
        struct path *path = dequeue(&schedule);
        size_t vectors = warp->pool.vectors;

        if (warp->steps++ < last_step)
            run_instruction(&schedule, path);
        else
            give_up(&schedule, path);
        warp->steps += (warp->pool.vectors - vectors) / VECTORS_PER_STEP;
    }
    for (size_t i = 0; i < count; i++) {
        if (schedule.loops[i])
            loop_deinit(schedule.loops[i]);
        free(schedule.loops[i]);
    }
    free(schedule.loops);
    return !schedule.is_lost;
}
