#include "analysis/emulation/transfer.h"

#include <string.h>

#include "analysis/emulation/request.h"
#include "analysis/util/util.h"

/* Those that leave an access's addresses and width as decode.h reads them. */
static const char known_modifiers[] =
    ".E.U.U8.S8.U16.S16.32.64.128.256.U32.S32.U64.S64.CONSTANT.SYS.GPU.SM.CTA.STRONG.MMIO.PRIVATE."
    "EF.EL.EN.EU.LU.NA.ENL2.EFL2.ELL2.LTC64B.LTC128B.LTC256B.BYPASS.ZFILL.16.M88.MT88.2.4."
    "ADD.MIN.MAX.INC.DEC.AND.OR.XOR.EXCH.CAS.CAST.SPIN.POPC.FTZ.RN.F32.F64.F16x2.BF16x2.F32x2."
    "F32x4.";

static const struct code_instruction *instruction_of(const struct issue *issue)
{
    return &issue->warp->program.code->instructions[issue->index];
}

/* A copy names shared memory first, and global memory last. */
static const struct operand *find_address(const struct decoded *decoded)
{
    for (size_t i = decoded->operand_count; i--;) {
        if (decoded->operands[i].kind == OPERAND_ADDRESS ||
            decoded->operands[i].kind == OPERAND_CONSTANT)
            return &decoded->operands[i];
        if (decoded->operands[i].kind == OPERAND_OTHER && strchr(decoded->operands[i].text, '['))
            break;
    }
    return NULL;
}

static uint32_t find_row_starts(const struct warp *warp)
{
    const uint32_t *block = warp->launch->block;
    uint32_t row = block[0] > 1 ? block[0] : block[1] > 1 ? block[1] : block[2];
    uint32_t starts = 0;

    for (uint32_t lane = (row - warp->first_thread % row) % row; lane < VECTOR_LANES; lane += row)
        starts |= 1U << lane;
    return starts;
}

/* The addresses of trips that were not run would all look new. */
static void watch_reuse(const struct issue *issue, const struct request *request)
{
    struct warp *warp = issue->warp;
    struct tally *tally = &warp->tallies[issue->index];

    if (warp->reuse.is_closed || (issue->path->is_abridged && tally->watched_lanes > 0) ||
        (request->space != CODE_GLOBAL && request->space != CODE_SHARED))
        return;
    tally->watched_lanes += __builtin_popcount(request->lanes);
    tally->reloaded_lanes +=
        reuse_note(&warp->reuse, request, instruction_of(issue)->kind == CODE_LOAD);
}

static void measure(const struct issue *issue, const struct vector *address)
{
    const struct decoded *decoded = &issue->step->decoded;
    const struct code_instruction *instruction = instruction_of(issue);
    const struct operand *last = &decoded->operands[MAX(decoded->operand_count, 1) - 1];
    struct condition taking = issue->condition;
    bool is_matrix = strcmp(decoded->opcode + 2, "SM") == 0;
    struct request request = {
        .space = instruction->space,
        .width_bytes = decode_width(decoded),
        .is_plain_load = instruction->kind == CODE_LOAD && !is_matrix,
        .row_starts = find_row_starts(issue->warp),
    };

    /* A last predicate keeps a lane from reading. */
    if (last->kind == OPERAND_PREDICATE && last > decoded->operands + issue->step->result_count) {
        struct condition reading =
            vector_condition(warp_read(issue, last, 0), false, taking.can_hold);

        taking.can_hold = reading.can_hold;
        taking.can_fail |= reading.can_fail;
        taking.doubt = MAX(taking.doubt, reading.doubt);
    }
    request.lanes = taking.can_hold;
    if (is_matrix) {
        request.width_bytes = 16;
        request.lanes &= decode_has(decoded, ".4.")   ? UINT32_MAX
                         : decode_has(decoded, ".2.") ? 0xffff
                                                      : 0xff;
    }
    /* Atomics on one word of shared memory take turns, which is no conflict between banks. */
    if (instruction->kind == CODE_ATOMIC && request.space == CODE_SHARED)
        request.space = CODE_NO_SPACE;
    if (!request.lanes)
        return;
    FOR_LANES(lane, request.lanes)
        request.addresses[lane] = vector_at(address, lane);

    /* Figures for all of these lanes together would be those of a request that is never made. */
    if (issue->path->is_exclusive || issue->condition.is_exclusive[true]) {
        FOR_LANES(lane, address->is_uniform ? 0 : request.lanes)
            request.addresses[lane] = value_wild(request.addresses[lane], VALUE_WIDENED);
    }

    struct access access = request_measure(&request);
    if (access_is_resolved(access.pattern))
        watch_reuse(issue, &request);
    access.doubt = MAX(issue->path->doubt, taking.doubt);
    access.is_optional = issue->guard && vector_is_optional(issue->guard) &&
                         issue->condition.can_hold & issue->condition.can_fail;
    if (address->is_assumed)
        access.doubt = MAX(access.doubt, ACCESS_GUARDED);
    tally_add(
        &issue->warp->tallies[issue->index], &access,
        MAX(warp_count(issue), taking.can_hold & taking.can_fail ? TALLY_PERHAPS : TALLY_ONCE));
}

/* The slot for a word of the stack, or CODE_NONE. */
static int find_spill(struct warp *warp, struct value address, bool may_add)
{
    size_t i = 0;

    while (i < warp->spill_count && !value_matches(warp->spill_addresses[i], address))
        i++;
    if (i == warp->spill_count) {
        if (!may_add || i == COUNT(warp->spill_addresses))
            return CODE_NONE;
        warp->spill_addresses[warp->spill_count++] = address;
    }
    return SLOT_SPILL + (int)i;
}

static void spill_or_refill(const struct issue *issue, struct value address)
{
    const struct decoded *decoded = &issue->step->decoded;
    const struct operand *data = &decoded->operands[issue->step->result_count ? 0 : 1];
    const struct vector *opaque = vector_uniform(&issue->warp->pool, VALUE_OPAQUE, false);
    bool is_store = !issue->step->result_count, is_whole = decode_width(decoded) >= 4;

    address.number &= ~3U;
    for (unsigned word = 0; word < issue->step->result_words; word++) {
        int slot = find_spill(issue->warp, value_add(address, value_of(4 * word)), is_store);

        if (is_store)
            warp_write(issue, slot, is_whole ? warp_read(issue, data, word) : opaque);
        else if (data->slot != CODE_NONE)
            warp_write(issue, data->slot + (int)word,
                       is_whole && slot != CODE_NONE ? warp_read_slot(issue, slot) : opaque);
    }
}

static void load_constant(const struct issue *issue, const struct operand *place)
{
    const struct decoded *decoded = &issue->step->decoded;
    unsigned spare = 32 - 8 * MIN(decode_width(decoded), 4);
    bool is_signed = decode_has(decoded, ".S8.") || decode_has(decoded, ".S16.");
    const struct vector *words[4];

    for (unsigned word = 0; word < issue->step->result_words; word++)
        words[word] = warp_read(issue, place, word);
    for (unsigned word = 0; word < issue->step->result_words; word++) {
        struct value value =
            value_shift_right(value_shift_left(words[word]->values[0], spare), spare, is_signed);

        warp_write(issue, decoded->operands[0].slot + (int)word,
                   vector_uniform(&issue->warp->pool, value, words[word]->is_assumed));
    }
}

void transfer(const struct issue *issue)
{
    const struct decoded *decoded = &issue->step->decoded;
    const struct code_instruction *instruction = instruction_of(issue);
    const struct operand *place =
        decode_has_only(decoded, known_modifiers) ? find_address(decoded) : NULL;
    const struct vector *address = place ? warp_read_address(issue, place)
                                         : vector_uniform(&issue->warp->pool, VALUE_OPAQUE, false);
    bool is_uniform = address->is_uniform && !value_is_wild(address->values[0]);
    bool is_constant = instruction->space == CODE_CONSTANT;

    /* A spill has no pattern that its author could change, nor has a fetch of a parameter. */
    if (instruction->marks & CODE_MARK_SPILL && is_uniform) {
        spill_or_refill(issue, address->values[0]);
        return;
    }
    if (!(is_constant && place && place->slot == CODE_NONE))
        measure(issue, address);

    /* Each thread has its own local memory, to which a generic address may lead too. */
    bool is_broadcast = is_uniform && instruction->kind == CODE_LOAD &&
                        !strstr(decoded->opcode, "SM") &&
                        (instruction->space == CODE_GLOBAL || instruction->space == CODE_SHARED);
    if (is_constant && place && decoded->operands[0].slot != CODE_NONE)
        load_constant(issue, place);
    else
        warp_write_unknown(issue, is_broadcast ? value_of(0) : VALUE_LOADED, address->is_assumed);
}
