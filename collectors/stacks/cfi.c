#include "collectors/stacks/cfi.h"

/* As DWARF numbers them. */
#ifdef __aarch64__
enum {
    SP = 31,
    FP = 29
};
#else
enum {
    SP = 7,
    FP = 6
};
#endif

#define MOST_REMEMBERED  8
#define MOST_ENTRY_BYTES (1 << 20)

enum {
    EH_PE_ULEB128 = 0x01,
    EH_PE_SIGNED = 0x08,
    EH_PE_SDATA4 = 0x0b,
    EH_PE_DATAREL = 0x30,
    OP_DEREF = 0x06,
    OP_BREG0 = 0x70,
};

enum instruction {
    CFA_NOP = 0x00,
    CFA_ADVANCE_LOC1 = 0x02,
    CFA_ADVANCE_LOC2,
    CFA_ADVANCE_LOC4,
    CFA_OFFSET_EXTENDED,
    CFA_RESTORE_EXTENDED,
    CFA_UNDEFINED,
    CFA_SAME_VALUE,
    CFA_REGISTER,
    CFA_REMEMBER_STATE,
    CFA_RESTORE_STATE,
    CFA_DEF_CFA,
    CFA_DEF_CFA_REGISTER,
    CFA_DEF_CFA_OFFSET,
    CFA_DEF_CFA_EXPRESSION,
    CFA_EXPRESSION,
    CFA_OFFSET_EXTENDED_SF,
    CFA_DEF_CFA_SF,
    CFA_DEF_CFA_OFFSET_SF,
    CFA_AARCH64_NEGATE_RA_STATE = 0x2d,
    CFA_GNU_ARGS_SIZE,
    /* These have an operand in their low six bits. */
    CFA_ADVANCE_LOC = 0x40,
    CFA_OFFSET = 0x80,
    CFA_RESTORE = 0xc0,
};

struct machine {
    struct safe_cursor cursor;
    uint64_t code_align, data_align; /* signed numbers wrap, here and below */
    uint64_t return_register;
    uint8_t address_encoding;
    bool has_augmentation_data;
    uintptr_t location;
    struct cfi_rule rule, initial, remembered[MOST_REMEMBERED];
    size_t depth;
    struct cfi_address unfollowed; /* takes the rules of every other register */
};

static uint64_t read_leb128(struct safe_cursor *cursor, bool is_signed)
{
    uint64_t number = 0, byte = 0x80;
    unsigned shift = 0;

    for (; byte & 0x80 && shift < 64; shift += 7) {
        byte = safe_cursor_next(cursor, 1);
        number |= (byte & 0x7f) << shift;
    }
    return is_signed && byte & 0x40 && shift < 64 ? number | UINT64_MAX << shift : number;
}

#define ULEB(machine) read_leb128(&(machine)->cursor, false)
#define SLEB(machine) read_leb128(&(machine)->cursor, true)

/* The number as it is stored, without what it is relative to. */
static uint64_t read_encoded(struct safe_cursor *cursor, uint8_t encoding)
{
    static const uint8_t sizes[8] = { sizeof(void *), 0, 2, 4, 8 };

    if ((encoding & 7) == EH_PE_ULEB128)
        return read_leb128(cursor, encoding & EH_PE_SIGNED);
    cursor->failed |= !sizes[encoding & 7];
    return safe_cursor_next(cursor, sizes[encoding & 7]);
}

static uintptr_t table_entry(struct safe_reader *reader, uintptr_t header, uintptr_t at)
{
    return header + (uintptr_t)(int32_t)safe_read_number(reader, at, sizeof(int32_t));
}

/* The last description that starts at or before pc; or 0. */
static uintptr_t find_fde(struct safe_reader *reader, uintptr_t header, uintptr_t pc,
                          uintptr_t *ret_start)
{
    const size_t entry_bytes = 2 * sizeof(int32_t);
    struct safe_cursor cursor = { .reader = reader, .at = header };
    uint64_t version = safe_cursor_next(&cursor, 1);
    uint8_t pointer_encoding = (uint8_t)safe_cursor_next(&cursor, 1);
    uint8_t count_encoding = (uint8_t)safe_cursor_next(&cursor, 1);

    if (version != 1 || safe_cursor_next(&cursor, 1) != (EH_PE_DATAREL | EH_PE_SDATA4))
        return 0;
    read_encoded(&cursor, pointer_encoding);

    uint64_t low = 0, high = read_encoded(&cursor, count_encoding);
    while (low < high) {
        uint64_t middle = low + (high - low) / 2;

        if (table_entry(reader, header, cursor.at + middle * entry_bytes) <= pc)
            low = middle + 1;
        else
            high = middle;
    }
    if (!low)
        return 0;
    *ret_start = table_entry(reader, header, cursor.at + (low - 1) * entry_bytes);
    return table_entry(reader, header, cursor.at + low * entry_bytes - sizeof(int32_t));
}

/* Returns where the entry ends. */
static uintptr_t read_length(struct safe_cursor *cursor)
{
    uint64_t length = safe_cursor_next(cursor, sizeof(uint32_t));

    cursor->failed |= length > MOST_ENTRY_BYTES;
    return cursor->at + length;
}

static struct cfi_address *rule_of(struct machine *machine, struct cfi_rule *rule, uint64_t reg)
{
    if (reg == machine->return_register)
        return &rule->return_address;
    return reg == FP ? &rule->frame_pointer : &machine->unfollowed;
}

static void set(struct machine *machine, uint64_t reg, enum cfi_base base, uint64_t factored)
{
    *rule_of(machine, &machine->rule, reg) =
        (struct cfi_address){ base, (int32_t)(factored * machine->data_align) };
}

static void restore(struct machine *machine, uint64_t reg)
{
    *rule_of(machine, &machine->rule, reg) = *rule_of(machine, &machine->initial, reg);
}

static enum cfi_base base_of(uint64_t reg)
{
    return reg == SP ? CFI_FROM_SP : reg == FP ? CFI_FROM_FP : CFI_UNKNOWN;
}

/* Only the two forms that compilers write for a realigned stack. */
static struct cfi_address read_expression(struct machine *machine)
{
    struct safe_cursor *cursor = &machine->cursor;
    uint64_t size = ULEB(machine);
    uintptr_t end = cursor->at + size;
    struct cfi_address address = { .base = CFI_UNKNOWN };

    cursor->failed |= size > MOST_ENTRY_BYTES;
    if (safe_cursor_next(cursor, 1) == OP_BREG0 + FP) {
        address.offset = (int32_t)SLEB(machine);
        if (cursor->at == end)
            address.base = CFI_FROM_FP;
        else if (safe_cursor_next(cursor, 1) == OP_DEREF && cursor->at == end)
            address.base = CFI_THROUGH_FP;
    }
    cursor->at = end;
    return address;
}

static void step_register(struct machine *machine, enum instruction instruction, uint64_t reg)
{
    switch (instruction) {
    case CFA_OFFSET:
    case CFA_OFFSET_EXTENDED:
        return set(machine, reg, CFI_FROM_CFA, ULEB(machine));
    case CFA_OFFSET_EXTENDED_SF:
        return set(machine, reg, CFI_FROM_CFA, SLEB(machine));
    case CFA_RESTORE:
    case CFA_RESTORE_EXTENDED:
        return restore(machine, reg);
    case CFA_SAME_VALUE:
        return set(machine, reg, CFI_UNCHANGED, 0);
    case CFA_UNDEFINED:
        return set(machine, reg, CFI_UNKNOWN, 0);
    case CFA_REGISTER:
        return set(machine, reg, CFI_UNKNOWN, ULEB(machine));
    case CFA_EXPRESSION:
        *rule_of(machine, &machine->rule, reg) = read_expression(machine);
        break;
    default:
        machine->cursor.failed = true;
    }
}

static void step(struct machine *machine)
{
    struct safe_cursor *cursor = &machine->cursor;
    struct cfi_address *cfa = &machine->rule.cfa;
    uint64_t byte = safe_cursor_next(cursor, 1);
    enum instruction instruction = byte & 0xc0 ? byte & 0xc0 : byte;

    switch (instruction) {
    case CFA_NOP:
    case CFA_AARCH64_NEGATE_RA_STATE:
        break;
    case CFA_GNU_ARGS_SIZE:
        ULEB(machine);
        break;
    case CFA_ADVANCE_LOC:
        machine->location += (byte & 0x3f) * machine->code_align;
        break;
    case CFA_ADVANCE_LOC1:
    case CFA_ADVANCE_LOC2:
    case CFA_ADVANCE_LOC4:
        machine->location +=
            safe_cursor_next(cursor, 1U << (byte - CFA_ADVANCE_LOC1)) * machine->code_align;
        break;
    case CFA_REMEMBER_STATE:
        cursor->failed |= machine->depth == MOST_REMEMBERED;
        machine->remembered[machine->depth++ % MOST_REMEMBERED] = machine->rule;
        break;
    case CFA_RESTORE_STATE:
        cursor->failed |= machine->depth == 0;
        machine->rule = machine->remembered[--machine->depth % MOST_REMEMBERED];
        break;
    case CFA_DEF_CFA:
        cfa->base = base_of(ULEB(machine));
        /* fall through */
    case CFA_DEF_CFA_OFFSET:
        cfa->offset = (int32_t)ULEB(machine);
        break;
    case CFA_DEF_CFA_SF:
        cfa->base = base_of(ULEB(machine));
        /* fall through */
    case CFA_DEF_CFA_OFFSET_SF:
        cfa->offset = (int32_t)(SLEB(machine) * machine->data_align);
        break;
    case CFA_DEF_CFA_REGISTER:
        cfa->base = base_of(ULEB(machine));
        break;
    case CFA_DEF_CFA_EXPRESSION:
        *cfa = read_expression(machine);
        break;
    default:
        step_register(machine, instruction, byte & 0xc0 ? byte & 0x3f : ULEB(machine));
    }
}

static void run(struct machine *machine, uintptr_t end, uintptr_t pc)
{
    while (!machine->cursor.failed && machine->cursor.at < end && machine->location <= pc)
        step(machine);
}

/* letters: the augmentation string, from its second letter, a byte each. */
static void read_augmentation_data(struct machine *machine, uint64_t letters)
{
    struct safe_cursor *cursor = &machine->cursor;
    uint64_t size = ULEB(machine);
    uintptr_t end = cursor->at + size;

    for (; letters; letters >>= 8) {
        char letter = (char)letters;

        if (letter == 'R')
            machine->address_encoding = (uint8_t)safe_cursor_next(cursor, 1);
        else if (letter == 'P')
            read_encoded(cursor, (uint8_t)safe_cursor_next(cursor, 1));
        else if (letter == 'L')
            cursor->at++;
    }
    cursor->at = end;
}

static void read_cie(struct machine *machine)
{
    struct safe_cursor *cursor = &machine->cursor;
    uintptr_t end = read_length(cursor);
    uint64_t id = safe_cursor_next(cursor, sizeof(uint32_t)), version = safe_cursor_next(cursor, 1);
    uint64_t letters = 0, letter = 1;

    for (unsigned shift = 0; letter && shift < 64; shift += 8) {
        letter = safe_cursor_next(cursor, 1);
        letters |= letter << shift;
    }
    machine->has_augmentation_data = (char)letters == 'z';
    cursor->failed |= id || letter || (letters && !machine->has_augmentation_data);
    machine->code_align = ULEB(machine);
    machine->data_align = SLEB(machine);
    machine->return_register = version == 1 ? safe_cursor_next(cursor, 1) : ULEB(machine);
    if (machine->has_augmentation_data)
        read_augmentation_data(machine, letters >> 8);
    run(machine, end, UINTPTR_MAX);
    machine->initial = machine->rule;
}

struct cfi_rule cfi_find(struct safe_reader *reader, uintptr_t eh_frame_hdr, uintptr_t pc)
{
    const struct cfi_rule none = { .cfa.base = CFI_UNKNOWN };
    uintptr_t start = 0;
    struct safe_cursor fde = { .reader = reader, .at = find_fde(reader, eh_frame_hdr, pc, &start) };
    uintptr_t end = read_length(&fde), pointer_at = fde.at;
    uintptr_t cie = pointer_at - safe_cursor_next(&fde, sizeof(uint32_t));
    struct machine machine = { .cursor = { reader, cie, fde.failed }, .rule = none };

    read_cie(&machine);
    read_encoded(&fde, machine.address_encoding);
    if (pc - start >= read_encoded(&fde, machine.address_encoding) || machine.cursor.failed)
        return none;
    if (machine.has_augmentation_data) {
        uint64_t size = read_leb128(&fde, false);

        fde.at += size;
        fde.failed |= size > MOST_ENTRY_BYTES;
    }
    machine.cursor = fde;
    machine.location = start;
    run(&machine, end, pc);
    return machine.cursor.failed ? none : machine.rule;
}
