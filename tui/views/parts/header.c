#include "tui/views/parts/header.h"

#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "analysis/model/job.h"
#include "analysis/util/memory.h"
#include "tui/views/parts/compare.h"
#include "tui/views/parts/value.h"

#define MIN_COMMAND_CELLS 16
#define FEW_SECONDS_NS    10000000000ULL

struct state {
    struct phrase words;
    enum style style;
};

int header_lines(const struct screen *screen)
{
    if (!screen->subject.feed)
        return 1;
    return 2 + !!screen->subject.notice + !!screen->profile->scope + compare_has_line(screen);
}

const char *header_command(const struct screen *screen)
{
    size_t processes = screen->profile->process_count;

    /* Several processes of a program are better named by what started them. */
    if (processes == 1 || (processes > 1 && !screen->subject.program))
        return screen->profile->processes[0].command;
    return screen->subject.title;
}

static struct state exit_state(int status)
{
    return (struct state){ WIFSIGNALED(status)
                               ? phrase_printf("killed by signal %d", WTERMSIG(status))
                               : phrase_printf("exited %d", WEXITSTATUS(status)),
                           status == 0 ? STYLE_PLAIN : STYLE_BAD };
}

static struct state run_state(const struct screen *screen)
{
    const struct profile *profile = screen->profile;

    if (screen->subject.program && screen->subject.program->lost)
        return (struct state){ { "lost track" }, STYLE_BAD };
    if (screen->subject.program && !screen->program_running)
        return exit_state(screen->subject.program->status);
    if (!screen->subject.feed)
        return (struct state){ { "" }, STYLE_PLAIN };
    if (!feed_is_recording(screen->subject.feed))
        return (struct state){ { "snapshot" }, STYLE_PLAIN };
    if (screen->program_running || job_has_process(profile, PROFILE_RUNNING))
        return (struct state){ { "running" }, STYLE_GOOD };
    if (job_has_process(profile, PROFILE_CUT_SHORT))
        return (struct state){ { "cut short" }, STYLE_BAD };
    return (struct state){ phrase_printf("%s", profile->process_count ? "ended" : ""),
                           STYLE_PLAIN };
}

static struct phrase process_words(const struct screen *screen)
{
    const struct profile *profile = screen->profile;

    if (profile->process_count > 1)
        return phrase_printf("  %zu processes", profile->process_count);
    if (profile->process_count == 1)
        return phrase_printf("  pid %d", profile->processes[0].pid);
    return screen->subject.program ? phrase_printf("  pid %d", screen->subject.program->pid)
                                   : (struct phrase){ "" };
}

/* The architecture gives way first, and whole. */
static void draw_device(const struct screen *screen, struct line_writer *out, int keep_cells)
{
    const struct profile_device *device = screen_device(screen);

    if (!device)
        return;

    int room = line_room(out) - keep_cells;
    bool labelled = screen->profile->device_count > 1 || device->smi_index >= 0;
    struct phrase words = phrase_printf("  %s%s%s ", labelled ? device->label : "",
                                        labelled ? ": " : "", device->name);
    struct phrase with_arch = phrase_printf("%s %s ", words.text, device->arch);

    if (line_cells(with_arch.text) <= room)
        words = with_arch;
    line_put(line_take_right(out, MIN(line_cells(words.text), room)), STYLE_PLAIN, words.text);
}

/* Of the program, and of arguments that are absolute paths: "python3 train.py". The caller frees
 * it. */
static char *without_folders(const char *command)
{
    char *words = memory_array(strlen(command) + 1, 1);
    char *end = words;

    for (const char *at = command; *at;) {
        size_t length = strcspn(at, " ");
        const char *slash = at == command || *at == '/' ? memrchr(at, '/', length) : NULL;
        const char *start = slash && slash + 1 < at + length ? slash + 1 : at;

        at += length + strspn(at + length, " ");
        end = mempcpy(end, start, (size_t)(at - start));
    }
    return words;
}

static void draw_title(const struct screen *screen, struct line_writer out)
{
    const char *command = header_command(screen);
    char *brief = without_folders(command);
    struct state state = run_state(screen);
    struct phrase process = process_words(screen);
    struct phrase clock = { "" };

    if (screen->profile->process_count > 0)
        clock = phrase_printf("%s%s",
                              screen->subject.program && !screen->program_running ? " after " : " ",
                              value_clock(screen->profile->elapsed_ns).text);

    int tail_cells =
        line_cells(process.text) + 2 + line_cells(state.words.text) + line_cells(clock.text);
    line_text(&out, STYLE_TITLE, " warptop  ");
    draw_device(screen, &out, MIN(line_cells(brief), MIN_COMMAND_CELLS) + tail_cells);

    if (line_cells(command) > line_room(&out) - tail_cells)
        command = brief;
    line_put(line_take(&out, MIN(line_cells(command), line_room(&out) - tail_cells)), STYLE_STRONG,
             command);
    line_whole(&out, STYLE_FAINT, "%s", process.text);
    line_take(&out, 2);
    line_whole(&out, state.style, "%s", state.words.text);
    line_whole(&out, STYLE_PLAIN, "%s", clock.text);
    free(brief);
}

static void draw_item(struct line_writer *out, const char *label, enum style style,
                      const char *value)
{
    if (line_cells(label) + line_cells(value) > line_room(out))
        return;
    line_text(out, STYLE_LABEL, label);
    line_text(out, style, value);
    line_take(out, 2);
}

static const char *sampler_words(const struct screen *screen)
{
    const struct profile_device *device = screen_device(screen);

    if (!device || !screen_is_live(screen))
        return NULL;
    if (device->sampler == RECORD_SAMPLER_EXACT)
        return "capturing exactly";
    if (device->sampler == RECORD_SAMPLER_STALLS)
        return "sampling stalls";
    return device->sampler == RECORD_SAMPLER_COUNTERS ? "sampling counters" : "tracing only";
}

void header_draw_telemetry(const struct telemetry_sample *now, struct line_writer *line)
{
    struct phrase items[5] = { 0 };
    int cells = 0;
    size_t count = 0;

    /* In order of importance: what does not fit is dropped from the end. */
    if (now->throttle)
        items[0] = phrase_printf("slowed: %s", now->throttle);
    if (now->has_clock)
        items[1] = phrase_printf("%u MHz", now->clock_mhz);
    if (now->has_power && now->has_power_limit)
        items[2] = phrase_printf("%.0f/%.0f W", now->power_mw / 1e3, now->power_limit_mw / 1e3);
    else if (now->has_power)
        items[2] = phrase_printf("%.0f W", now->power_mw / 1e3);
    if (now->has_temperature)
        items[3] = phrase_printf("%u%sC", now->temperature_c, glyphs->degree);
    if (now->has_memory) {
        struct reading memory = { READING_EXACT, .has_limit = true,
                                  .value = (double)now->memory_used_bytes,
                                  .limit = (double)now->memory_total_bytes };
        items[4] = value_pair(memory, METRIC_UNIT_BYTES);
    }

    for (; count < COUNT(items); count++) {
        int more = items[count].text[0] ? line_cells(items[count].text) + 2 : 0;
        if (cells + more - 1 > line_room(line))
            break;
        cells += more;
    }

    struct line_writer out = line_take_right(line, cells - 1);
    for (size_t i = 0; i < count; i++) {
        if (items[i].text[0])
            draw_item(&out, "", i == 0 ? STYLE_WARNING : STYLE_PLAIN, items[i].text);
    }
}

/* The cost is marked as too low, since launch calls are slower while the trace is paused too. */
static void draw_tracing(const struct profile *profile, struct line_writer *out)
{
    struct job_tracing tracing = job_tracing(profile);
    struct phrase traced =
        phrase_printf("%s of the time", value_brief(job_traced_pct(profile), METRIC_UNIT_PCT).text);
    struct phrase cost = phrase_printf("%s" JOB_UNDERCOUNT_MARK,
                                       value_brief(tracing.slowdown_pct, METRIC_UNIT_PCT).text);

    if (job_is_partly_traced(profile))
        draw_item(out, "traced ", STYLE_WARNING, traced.text);
    if (tracing.is_measured)
        draw_item(out, "tracing costs ",
                  tracing.time_pct > JOB_NOTABLE_TRACING_PCT ? STYLE_WARNING : STYLE_PLAIN,
                  cost.text);
    else if (tracing.may_be_notable)
        draw_item(out, "", STYLE_WARNING,
                  job_is_partly_traced(profile) ? "slowed by tracing"
                                                : "slowed by tracing (try --overhead)");
}

/* A finished recording holds only totals, so when it is opened its window is the whole run. */
static struct phrase window_words(const struct profile *profile)
{
    if (profile->elapsed_ns <= FEW_SECONDS_NS)
        return (struct phrase){ " last few seconds " };
    return phrase_printf(" last %s ", value_text((double)profile->elapsed_ns, METRIC_UNIT_NS).text);
}

static void draw_status(const struct screen *screen, struct line_writer out)
{
    const struct profile *profile = screen->profile;
    const char *sampler = sampler_words(screen);

    line_take(&out, 1);
    draw_item(&out, "held ", STYLE_PLAIN,
              profile->held_ns ? value_text((double)profile->held_ns, METRIC_UNIT_NS).text : "0 s");
    draw_item(&out, "lost ", profile->lost_records ? STYLE_BAD : STYLE_PLAIN,
              text_count(profile->lost_records).text);
    draw_tracing(profile, &out);
    if (screen->paused)
        draw_item(&out, "", STYLE_ALERT, " PAUSED ");
    if (job_leaves_out_warmup(profile))
        draw_item(&out, "", STYLE_WARNING, "warm-up left out");
    if (screen->window == FEED_RECENT)
        draw_item(&out, "", STYLE_ALERT, window_words(profile).text);
    if (sampler)
        draw_item(&out, "", STYLE_PLAIN, sampler);
    if (profile->dropped_samples)
        draw_item(&out, "samples dropped ", STYLE_PLAIN, text_count(profile->dropped_samples).text);
    if (profile->hidden_kernels)
        draw_item(&out, "hidden by --kernel ", STYLE_PLAIN,
                  text_count(profile->hidden_kernels).text);
    header_draw_telemetry(&screen->telemetry, &out);
    line_take_right(&out, 2);
    if (profile->kernel_ns)
        draw_item(&out, profile->untraced_kernel_ns ? "in kernels about " : "in kernels ",
                  STYLE_PLAIN, value_text((double)profile->kernel_ns, METRIC_UNIT_NS).text);
}

void header_draw(const struct screen *screen, struct rect area)
{
    struct line_writer notice = line_at(area, 2);
    struct line_writer scope = line_at(area, 2 + !!screen->subject.notice);

    draw_title(screen, line_at(area, 0));
    draw_status(screen, line_at(area, 1));
    if (screen->subject.notice)
        line_printf(&notice, STYLE_WARNING, " %s", screen->subject.notice);
    if (screen->profile->scope) {
        line_take(&scope, 1);
        line_printf(&scope, STYLE_ALERT, " only %s ", screen->profile->scope);
        if (screen->view == screen->subject.home)
            line_whole(&scope, STYLE_FAINT, "  Esc widens");
    }
    if (compare_has_line(screen))
        compare_draw_line(screen, line_at(area, header_lines(screen) - 1));
}
