/* tensor.h: what type a kernel's matrix products have, and how fast the tensor cores do those. */
#pragma once

#include "analysis/findings/evidence.h"

/* From its machine code, or else from a library's name for it. False if neither tells, and for
 * products of integers or of sparse matrices. */
bool tensor_precision(const struct evidence *evidence, enum roofline_precision *ret);

/* The FLOPs that one SM's tensor cores do in a cycle in which they are active; NAN if they lack the
 * type, or the GPU is not known. */
double tensor_flops_per_cycle(const struct record_device *device,
                              enum roofline_precision precision);

/* The share of that rate that its instructions reach while they keep the pipe busy; NAN if it is
 * not known. From Hopper to the data-centre Blackwells, a single warp's products reach only part.
 */
double tensor_efficiency(const struct evidence *evidence);
