/* The emulator on listings that no compiler gives on request: with unknown opcodes, endless loops
 * and damaged text. test_emulation.py has those of real kernels. */
#include <stdlib.h>
#include <string.h>

#include "analysis/code/opcode.h"
#include "analysis/emulation/emulate.h"
#include "analysis/util/memory.h"
#include "tests/analysis/testing.h"

#define START "S2R R2, SR_TID.X;IMAD.SHL.U32 R4, R2, 0x80, RZ;"
#define END   ";LDS R0, [R4];EXIT"

/* Returns the last access to shared memory. Semicolons part the instructions. */
static struct access run_on(const char *arch, const char *listing)
{
    struct code code = { .facts = { .kernel = true, .registers = 32 } };
    struct access last = { 0 };
    char *copy = memory_strdup(listing);

    memcpy(code.facts.arch, arch, strlen(arch));
    for (char *rest = copy; rest;) {
        struct code_instruction instruction = { .text = memory_strdup(strsep(&rest, ";")) };

        opcode_classify(&instruction);
        instruction.marks |= instruction.space == CODE_LOCAL ? CODE_MARK_SPILL : 0;
        APPEND(code.instructions, code.instruction_count, instruction);
    }

    struct access *accesses =
        emulate(&code, &(struct emulate_launch){ .block = { 32, 1, 1 }, .grid = { 1, 1, 1 } });
    for (size_t i = 0; i < code.instruction_count; i++)
        last = code.instructions[i].space == CODE_SHARED ? accesses[i] : last;
    free(accesses);
    free(copy);
    code_deinit(&code);
    return last;
}

static struct access run(const char *listing)
{
    return run_on("sm_90", listing);
}

static void assert_conflicts(const char *listing, unsigned ways)
{
    struct access access = run(listing);

    assert_true(access.is_exact);
    assert_int_equal(access.cost, ways);
}

static void assert_unknown(const char *listing)
{
    struct access access = run(listing);

    assert_int_equal(access.pattern, ACCESS_UNKNOWN);
    assert_false(access.is_exact);
}

TEST(an_unknown_opcode_spoils_what_it_could_write)
{
    assert_conflicts(START "NOVEL R3, R7" END, 32);
    assert_conflicts(START "NOVEL R6" END, 32);
    assert_unknown(START "NOVEL R4, R7" END);
    assert_unknown(START "NOVEL R0, R7" END);
    assert_unknown(START "NOVEL R7, R4" END);
    assert_int_equal(run(START "ISETP.EQ.AND P0, PT, RZ, RZ, PT;NOVEL P0;@!P0 EXIT" END).doubt,
                     ACCESS_UNSURE);
}

TEST(an_unknown_modifier_spoils_the_result)
{
    assert_conflicts(START "IADD3 R4, R4, R2, -R2" END, 32);
    assert_unknown(START "IADD3.NOVEL R4, R4, R2, -R2" END);
    assert_unknown(START "IADD3 R4, R4.NOVEL, R2, -R2" END);
    assert_unknown(START "LDS.NOVEL R0, [R4];EXIT");
    assert_unknown(START "LDS R0, [R4.X32];EXIT");
}

TEST(a_call_that_cannot_be_followed_spoils_everything)
{
    assert_unknown(START "CALL.ABS.NOINC R14" END);
}

TEST(an_unknown_architecture_has_no_known_constants)
{
    static const char by_block[] = START "IMAD R4, R2, c[0x0][0x0], RZ" END;

    assert_int_equal(run_on("sm_90a", by_block).least_stride_bytes, 32);
    assert_int_equal(run_on("sm_130", by_block).pattern, ACCESS_RUN_TIME_STRIDE);
}

TEST(spilled_registers_and_packed_predicates_come_back)
{
    assert_conflicts("LDC R1, c[0x0][0x28];" START
                     "STL [R1+0x4], R4;STL [R1], R2;MOV R4, RZ;LDL R4, [R1+0x4]" END,
                     32);
    assert_conflicts(
        START "ISETP.LT.AND P1, PT, R2, 0x5, PT;LDC R9, c[0x0][0x210];P2R.B1 R9, PR, R9, 0x2;"
              "ISETP.LT.AND P1, PT, R2, 0x9, PT;R2P PR, R9.B1, 0x2;@!P1 EXIT" END,
        5);
}

TEST(a_vote_counts_lanes)
{
    assert_conflicts(
        START
        "ISETP.LT.AND P0, PT, R2, 0x8, PT;VOTE.ANY R5, PT, P0;POPC R5, R5;IMAD R4, R2, R5, RZ" END,
        2);
}

TEST(a_jump_through_a_table_takes_every_way)
{
    assert_conflicts(
        START "LDC R6, c[0x0][0x210];BRX R6 -0x40 (*\"BRANCH_TARGETS 0x40,0x50\"*);EXIT" END, 32);
}

TEST(an_endless_loop_ends)
{
    assert_conflicts(START "IADD3 R4, R4, 0x4, RZ;LDS R0, [R4];BRA 0x20", 32);
}

TEST(nothing_is_exact_once_a_path_is_lost)
{
    struct access access = run(START "LDS R0, [R4];BRX R6 -0x40");

    assert_int_equal(access.cost, 32);
    assert_false(access.is_exact);
}

TEST(damaged_text_gives_figures_that_make_sense)
{
    static const char whole[] =
        START "BSSY B0, 0x100;ISETP.GE.U32.AND P0, PT, R2, c[0x0][0x210], PT;@P0 BRA 0xf0;"
              "LDG.E.64 R6, desc[UR4][R4.64+-0x10];SHFL.BFLY PT, R8, R2, 0x1, 0x1f;"
              "HFMA2.MMA R9, -RZ, RZ, 0, 2.3e-07;LEA.HI.X R5, R8, UR5, R9, 0x2, P0;"
              "P2R R3, PR, RZ, 0x1;HGMMA.64x128x16.F32 R24, gdesc[UR4], R24;VOTE.ANY R5, PT, P0;"
              "LDC.U16 R7, c[0x3][R2+0x4];STL.64 [R1], R6;@!P0 BRA 0x50;BSYNC B0;"
              "PRMT R4, R4, 0x7710, R5;LDSM.16.M88.4 R8, [R4.X16+UR4];RET.REL.NODEC R2";
    static const char letters[] = "0123456789RUPZxf.,;[]+-!@| ";
    unsigned seed = 1;

    for (int round = 0; round < 1500; round++) {
        char *text = memory_strdup(whole);

        for (int i = 0; i <= round % 12; i++)
            text[(size_t)rand_r(&seed) % strlen(whole)] =
                letters[(size_t)rand_r(&seed) % strlen(letters)];

        struct access access = run(text), again = run(text);
        assert_true(access.lanes <= 32 && access.cost <= access.most_cost);
        assert_true(access.pattern == again.pattern && access.cost == again.cost);
        free(text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_unknown_opcode_spoils_what_it_could_write),
        cmocka_unit_test(an_unknown_modifier_spoils_the_result),
        cmocka_unit_test(a_call_that_cannot_be_followed_spoils_everything),
        cmocka_unit_test(an_unknown_architecture_has_no_known_constants),
        cmocka_unit_test(spilled_registers_and_packed_predicates_come_back),
        cmocka_unit_test(a_vote_counts_lanes),
        cmocka_unit_test(a_jump_through_a_table_takes_every_way),
        cmocka_unit_test(an_endless_loop_ends),
        cmocka_unit_test(nothing_is_exact_once_a_path_is_lost),
        cmocka_unit_test(damaged_text_gives_figures_that_make_sense),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
