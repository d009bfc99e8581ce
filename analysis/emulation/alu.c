#include "analysis/emulation/alu.h"

#include <math.h>
#include <string.h>

#include "analysis/util/util.h"

static bool has(const struct alu_lane *lane, unsigned flags)
{
    return lane->form->flags & flags;
}

static bool is_negated(const struct alu_lane *lane, size_t source)
{
    return source < lane->form->source_count && lane->form->sources[source].negated;
}

static struct value invert(struct value value)
{
    return value_subtract(value_of(UINT32_MAX), value);
}

static struct value signed_source(const struct alu_lane *lane, size_t source)
{
    return is_negated(lane, source) ? value_subtract(value_of(0), lane->low[source])
                                    : lane->low[source];
}

/* Returns whether every source is known. If not, it makes the result a function of them. */
static bool has_numbers(struct alu_lane *lane)
{
    uint64_t name = lane->form->name;
    struct value result = value_of(0);
    bool known = true;

    for (size_t i = 0; i < lane->form->source_count; i++)
        known &= value_is_known(lane->low[i]) && value_is_known(lane->high[i]);
    if (known)
        return true;
    for (size_t i = 0; i < lane->form->source_count; i++)
        result = value_function(name, result, value_function(name, lane->low[i], lane->high[i]));
    lane->result[0] = result;
    lane->result[1] = value_function(name, result, result);
    return false;
}

/* A sum of words, and what it carries out of them. */
struct sum {
    struct value low, carry;
};

/* A carry that is wild from the start is not worked out. */
static struct sum start_sum(const struct alu_lane *lane)
{
    bool is_wanted = lane->form->sets_predicates || has(lane, BITS_64);

    return (struct sum){ .carry = is_wanted ? value_of(0) : VALUE_OPAQUE };
}

static void accumulate(struct sum *sum, struct value word)
{
    if (value_zeros(word) == 32)
        return;

    bool was_empty = value_zeros(sum->low) == 32;
    sum->low = value_add(sum->low, word);
    if (!was_empty && !value_is_wild(sum->carry))
        sum->carry = value_add(sum->carry, value_less(sum->low, word, false));
}

/* A negated source is inverted and has 1 added, so negating zero carries. */
static void accumulate_source(struct sum *low, struct sum *high, const struct alu_lane *lane,
                              size_t source)
{
    bool negated = is_negated(lane, source);

    accumulate(low, negated ? invert(lane->low[source]) : lane->low[source]);
    accumulate(low, value_of(negated));
    if (lane->form->wide_sources >> source & 1)
        accumulate(high, negated ? invert(lane->high[source]) : lane->high[source]);
}

/* Two predicates hold a carry of up to 2, and only their sum is ever used. */
static void set_carries(struct alu_lane *lane, struct value carry)
{
    if (!lane->form->sets_predicates)
        return;
    lane->predicates[0] = value_less(value_of(0), carry, false);
    lane->predicates[1] = value_less(value_of(1), carry, false);
}

static void add(struct alu_lane *lane)
{
    struct sum low = start_sum(lane), high = { .carry = VALUE_OPAQUE };

    for (size_t i = 0; i < lane->form->source_count; i++)
        accumulate_source(&low, &high, lane, i);
    lane->result[0] = low.low;
    lane->result[1] = value_add(high.low, low.carry);
    if (!has(lane, BITS_64))
        set_carries(lane, low.carry);
}

static void multiply_add(struct alu_lane *lane)
{
    struct value a = signed_source(lane, 0), b = signed_source(lane, 1);
    struct sum low = { .low = value_multiply(a, b) };

    if (!has(lane, WIDE | HIGH)) {
        lane->result[0] = value_add(value_add(low.low, signed_source(lane, 2)), lane->low[3]);
        return;
    }

    struct sum high = start_sum(lane);
    high.low = value_multiply_high(a, b, !has(lane, UNSIGNED));
    accumulate_source(&low, &high, lane, 2);
    accumulate(&low, lane->low[3]);
    accumulate(&high, low.carry);
    if (is_negated(lane, 0) || is_negated(lane, 1))
        high = (struct sum){ VALUE_OPAQUE, VALUE_OPAQUE };
    lane->result[0] = has(lane, HIGH) ? high.low : low.low;
    lane->result[1] = high.low;
    set_carries(lane, high.carry);
}

/* The 32 bits from a position, which may be negative, of a 64-bit number. */
static struct value extract(struct value low, struct value high, int position, bool is_signed)
{
    if (position <= 0)
        return value_shift_left(low, (unsigned)-position);
    if (position >= 32)
        return value_shift_right(high, (unsigned)position - 32, is_signed);
    return value_add(value_shift_right(low, (unsigned)position, false),
                     value_shift_left(high, 32 - (unsigned)position));
}

static void shift_add(struct alu_lane *lane)
{
    size_t shift_at = has(lane, HIGH) && !has(lane, SIGN_EXTENDED) ? 3 : 2;
    struct value a = lane->low[0], shift = lane->low[shift_at];
    struct value above = has(lane, SIGN_EXTENDED) ? value_shift_right(a, 31, true) : lane->low[2];
    struct sum sum = start_sum(lane);

    if (!value_is_known(shift) || lane->form->sources[0].inverted)
        return;
    /* It is the shifted word that is negated. */
    lane->low[0] = extract(a, above, (has(lane, HIGH) ? 32 : 0) - (int)(shift.number & 31), false);
    accumulate_source(&sum, &sum, lane, 0);
    accumulate_source(&sum, &sum, lane, 1);
    accumulate(&sum, lane->low[shift_at + 1]);
    lane->result[0] = sum.low;
    set_carries(lane, sum.carry);
}

static void funnel_shift(struct alu_lane *lane)
{
    struct value low = lane->low[0], high = lane->low[2];
    uint32_t most = has(lane, BITS_64) ? 64 : 32;
    struct value amount = has(lane, WRAP) ? value_and(lane->low[1], most - 1) : lane->low[1];
    int bits = (int)MIN(amount.number, most);

    if (value_is_known(amount))
        lane->result[0] =
            extract(low, high, (has(lane, HIGH) ? 32 : 0) + (has(lane, LEFT) ? -bits : bits),
                    !has(lane, UNSIGNED));
    else if (has(lane, LEFT) && !has(lane, HIGH))
        lane->result[0] = value_multiply(low, value_function(lane->form->name, amount, amount));
    else
        has_numbers(lane);
}

static void logic(struct alu_lane *lane)
{
    const struct value *in = lane->low;

    lane->result[0] = value_logic(in[0], in[1], in[2], in[3].number);
    if (lane->form->sets_predicates)
        lane->predicates[0] = value_logic(value_not(value_equal(lane->result[0], value_of(0))),
                                          in[4], value_of(0), VALUE_A | VALUE_B);
}

static struct value predicate_of(struct value a, struct value b, struct value c, unsigned table)
{
    return value_and(value_logic(a, b, c, table), 1);
}

static void predicate_logic(struct alu_lane *lane)
{
    const struct value *in = lane->low;

    for (size_t i = 0; i < 3; i++) {
        if (lane->form->sources[i].kind != OPERAND_PREDICATE)
            return;
    }
    lane->predicates[0] = predicate_of(in[0], in[1], in[2], in[3].number);
}

/* Whether two words compare as the flags ask. If they are equal, the answer is if_equal. */
static struct value compare_words(struct value a, struct value b, unsigned flags,
                                  struct value if_equal)
{
    bool less = flags & IF_LESS, greater = flags & IF_GREATER;
    struct value if_unequal = less == greater ? value_of(less)
                              : less          ? value_less(a, b, !(flags & UNSIGNED))
                                              : value_less(b, a, !(flags & UNSIGNED));

    return value_select(value_equal(a, b), if_equal, if_unequal);
}

static struct value compare(const struct alu_lane *lane, unsigned flags, struct value if_equal)
{
    if (!(flags & BITS_64))
        return compare_words(lane->low[0], lane->low[1], flags, if_equal);
    return compare_words(lane->high[0], lane->high[1], flags,
                         compare_words(lane->low[0], lane->low[1], flags | UNSIGNED, if_equal));
}

static void set_predicate(struct alu_lane *lane)
{
    struct value with = lane->low[2];
    struct value holds =
        compare(lane, lane->form->flags,
                has(lane, EXTENDED) ? lane->low[3] : value_of(has(lane, IF_EQUAL)));
    unsigned table = has(lane, OR)    ? VALUE_A | VALUE_B
                     : has(lane, XOR) ? VALUE_A ^ VALUE_B
                                      : VALUE_A & VALUE_B;

    lane->predicates[0] = value_logic(holds, with, value_of(0), table);
}

static void choose(struct alu_lane *lane, struct value takes_first)
{
    lane->result[0] = value_select(takes_first, lane->low[0], lane->low[1]);
    if (has(lane, BITS_64))
        lane->result[1] = value_select(takes_first, lane->high[0], lane->high[1]);
}

static void select_source(struct alu_lane *lane)
{
    choose(lane, lane->low[2]);
}

/* The predicate asks for the minimum. */
static void min_or_max(struct alu_lane *lane)
{
    struct value less = compare(lane, lane->form->flags | IF_LESS, value_of(0));

    if (value_zeros(lane->low[3]) == 32)
        choose(lane, value_equal(less, lane->low[2]));
}

static void min_or_max_of_three(struct alu_lane *lane)
{
    struct value third = lane->low[2];

    lane->low[2] = lane->low[3];
    lane->low[3] = value_of(0);
    min_or_max(lane);
    lane->low[0] = lane->result[0];
    lane->low[1] = third;
    min_or_max(lane);
}

static void add_then_min_or_max(struct alu_lane *lane)
{
    lane->low[0] = lane->low[1] = value_add(signed_source(lane, 0), signed_source(lane, 1));
    min_or_max_of_three(lane);
}

static void move(struct alu_lane *lane)
{
    lane->result[0] = lane->low[0];
    lane->result[1] = lane->high[0];
}

static void permute_bytes(struct alu_lane *lane)
{
    struct value result = value_of(0);

    if (!value_is_known(lane->low[1])) {
        has_numbers(lane);
        return;
    }
    for (unsigned i = 0; i < 4; i++) {
        unsigned selector = lane->low[1].number >> 4 * i & 15;
        struct value word = lane->low[selector & 4 ? 2 : 0];
        unsigned at = 8 * (selector & 3);
        struct value byte = selector & 8
                                ? value_shift_right(value_shift_left(word, 24 - at), 31, true)
                                : value_shift_right(word, at, false);

        result = value_add(result, value_shift_left(value_and(byte, 0xff), 8 * i));
    }
    lane->result[0] = result;
}

static void extend_sign(struct alu_lane *lane)
{
    unsigned spare = 32 - MIN(lane->low[1].number, 32);

    if (value_is_known(lane->low[1]))
        lane->result[0] =
            value_shift_right(value_shift_left(lane->low[0], spare), spare, !has(lane, UNSIGNED));
    else
        has_numbers(lane);
}

static void absolute(struct alu_lane *lane)
{
    uint32_t number = lane->low[0].number;

    if (has_numbers(lane))
        lane->result[0] = value_of(number >> 31 ? -number : number);
}

static void count_bits(struct alu_lane *lane)
{
    if (has_numbers(lane))
        lane->result[0] = value_of((uint32_t)__builtin_popcount(lane->low[0].number));
}

static void find_leading_one(struct alu_lane *lane)
{
    uint32_t number = lane->low[0].number;

    if (!has_numbers(lane))
        return;
    number = number >> 31 && !has(lane, UNSIGNED) ? ~number : number;
    lane->result[0] = value_of(
        number ? (uint32_t)__builtin_clz(number) ^ (has(lane, SHIFT_AMOUNT) ? 0 : 31) : UINT32_MAX);
}

static void reverse_bits(struct alu_lane *lane)
{
    uint32_t reversed = 0;

    if (!has_numbers(lane))
        return;
    for (unsigned bit = 0; bit < 32; bit++)
        reversed = reversed << 1 | (lane->low[0].number >> bit & 1);
    lane->result[0] = value_of(reversed);
}

static void bit_mask(struct alu_lane *lane)
{
    uint32_t position = MIN(lane->low[0].number, 32), width = MIN(lane->low[1].number, 32);

    if (has_numbers(lane))
        lane->result[0] = value_of((uint32_t)(((1ULL << width) - 1) << position));
}

/* Floats are followed only as far as integer division needs. Its last steps correct the quotient,
 * so the reciprocal need not match the hardware's to the last bit. */
static float float_source(const struct alu_lane *lane, size_t source)
{
    float real;

    memcpy(&real, &lane->low[source].number, sizeof real);
    real = lane->form->sources[source].absolute ? fabsf(real) : real;
    return is_negated(lane, source) ? -real : real;
}

static void set_float(struct alu_lane *lane, long double exact)
{
    float real = (float)exact;

    if (has(lane, ROUND_UP) && real < exact)
        real = nextafterf(real, INFINITY);
    if (has(lane, ROUND_TO_ZERO) && fabsf(real) > fabsl(exact))
        real = nextafterf(real, 0);
    lane->result[0] = value_of(0);
    memcpy(&lane->result[0].number, &real, sizeof real);
}

static void integer_to_float(struct alu_lane *lane)
{
    uint32_t low = lane->low[0].number & (has(lane, BITS_16) ? UINT16_MAX : UINT32_MAX);

    if (has_numbers(lane))
        set_float(lane,
                  has(lane, UNSIGNED) ? ldexpl(lane->high[0].number, 32) + low : (int32_t)low);
}

static void reciprocal(struct alu_lane *lane)
{
    if (has_numbers(lane) && isnormal(float_source(lane, 0)))
        set_float(lane, 1.0L / float_source(lane, 0));
}

/* Any other product could carry the reciprocal's last bit into an address. */
static void multiply_floats(struct alu_lane *lane)
{
    float a = float_source(lane, 0), b = float_source(lane, 1);
    int exponent;
    bool scales = frexpf(a, &exponent) == 0.5F || frexpf(b, &exponent) == 0.5F;

    if (has_numbers(lane) && (scales || has(lane, ROUND_TO_ZERO)) &&
        (a == 0 || b == 0 || isnormal(a * b)))
        set_float(lane, (long double)a * b);
}

static void compare_floats(struct alu_lane *lane)
{
    float a = float_source(lane, 0), b = float_source(lane, 1);

    if (!has_numbers(lane))
        lane->predicates[0] = value_and(lane->result[0], 1);
    else if (isnormal(a) && isnormal(b))
        lane->predicates[0] = value_of(lane->low[2].number && has(lane, a < b   ? IF_LESS
                                                                        : a > b ? IF_GREATER
                                                                                : IF_EQUAL));
}

static void float_to_integer(struct alu_lane *lane)
{
    float real = float_source(lane, 0);
    int bits = has(lane, BITS_64) ? 64 : has(lane, UNSIGNED) ? 32 : 31;

    if (has_numbers(lane) && real >= 0 && real < ldexpf(1, bits)) {
        lane->result[0] = value_of((uint32_t)(uint64_t)real);
        lane->result[1] = value_of((uint32_t)((uint64_t)real >> 32));
    }
}

/* The bits of a finite half-precision number, or else -1. */
static int32_t half_bits(const struct operand *operand)
{
    double real = operand->real;
    int32_t sign = signbit(real) ? 0x8000 : 0;

    if (!(fabs(real) < 65536))
        return -1;

    int exponent = fabs(real) < 0x1p-14 ? -14 : ilogb(real);
    return sign | (((exponent + 14) << 10) + (int32_t)lrint(ldexp(fabs(real), 10 - exponent)));
}

/* "HFMA2 R0, -RZ, RZ, 0, 2.384185791015625e-07" loads the integer 4. */
static void load_halves(struct alu_lane *lane)
{
    int32_t high = half_bits(&lane->form->sources[2]), low = half_bits(&lane->form->sources[3]);

    if (high >= 0 && low >= 0)
        lane->result[0] = value_of((uint32_t)high << 16 | (uint32_t)low);
}

static const struct alu_opcode opcodes[] = {
    { "BMSK", bit_mask, "", 2, 2, 0 },
    { "BREV", reverse_bits, "", 1, 1, 0 },
    { "CS2R", move, ".32.", 1, 1, WIDE_BOTH },
    { "F2I", float_to_integer, ".FTZ.U32.U64.TRUNC.NTZ.", 1, 1, WIDE_RESULT | TRUNCATES },
    { "FLO", find_leading_one, ".U32.SH.", 1, 1, 0 },
    { "FMUL", multiply_floats, ".RZ.FTZ.", 2, 2, FLOATS },
    { "FSEL", select_source, "", 3, 3, FLOATS },
    { "FSETP", compare_floats, ".GT.GEU.AND.", 3, 3, FLOATS | MAGNITUDES },
    { "HFMA2", load_halves, ".MMA.", 4, 4, NEGATES | LOADS_HALVES },
    { "I2F", integer_to_float, ".U16.U32.U64.RP.RZ.", 1, 1, WIDE_SOURCES },
    { "I2FP", integer_to_float, ".F32.U32.S32.RZ.", 1, 1, 0 },
    { "IABS", absolute, "", 1, 1, 0 },
    { "IADD", add, ".X.64.", 2, 3, NEGATES | WIDE_BOTH },
    { "IADD3", add, ".X.64.", 3, 5, NEGATES | WIDE_BOTH },
    { "IMAD", multiply_add, ".MOV.IADD.SHL.U32.WIDE.HI.X.", 3, 4, NEGATES | WIDE_ADDEND },
    { "IMNMX", min_or_max, ".U32.S32.U64.S64.", 3, 4, WIDE_BOTH },
    { "ISETP", set_predicate, ".LT.LE.EQ.NE.GE.GT.U32.S32.U64.S64.AND.OR.XOR.EX.", 3, 4,
      WIDE_SOURCES | COMPARES },
    { "LEA", shift_add, ".HI.X.SX32.", 3, 5, NEGATES },
    { "LOP3", logic, ".LUT.", 4, 5, TESTS_BITS },
    { "MOV", move, ".64.", 1, 1, WIDE_BOTH },
    { "MUFU", reciprocal, ".RCP.", 1, 1, 0 },
    { "PLOP3", predicate_logic, ".LUT.", 5, 5, 0 },
    { "POPC", count_bits, "", 1, 1, 0 },
    { "PRMT", permute_bytes, "", 3, 3, 0 },
    { "R2UR", move, ".BROADCAST.", 1, 1, 0 },
    { "S2R", move, "", 1, 1, 0 },
    { "S2UR", move, "", 1, 1, 0 },
    { "SEL", select_source, ".64.", 3, 3, WIDE_BOTH },
    { "SGXT", extend_sign, ".U32.", 2, 2, 0 },
    { "SHF", funnel_shift, ".L.R.W.U32.S32.U64.S64.HI.", 3, 3, 0 },
    { "VIADD", add, "", 2, 2, NEGATES },
    { "VIADDMNMX", add_then_min_or_max, ".U32.S32.", 4, 4, NEGATES },
    { "VIMNMX", min_or_max, ".U32.S32.", 3, 3, 0 },
    { "VIMNMX3", min_or_max_of_three, ".U32.S32.", 4, 4, 0 },
};

const struct alu_opcode *alu_opcode(const char *name)
{
    for (const struct alu_opcode *opcode = opcodes; opcode < opcodes + COUNT(opcodes); opcode++) {
        if (strcmp(opcode->name, name) == 0)
            return opcode;
    }
    return NULL;
}
