/* alu_form.h: which computation an integer instruction asks for, from its opcode, modifiers and
 * operands. alu.h has the computations. */
#pragma once

#include "analysis/emulation/alu_lane.h"

/* Its first so many operands are results. False for an opcode, modifier or operand that is not
 * known here. The form points into the instruction. */
bool alu_form_find(const struct decoded *decoded, size_t result_count, struct alu_form *ret);
