/* metric_table.h: a row for each metric, from which metric.h makes enum metric_id and metric.c the
 * table. A row is an id and then a struct metric: its name, title, unit, source and group, and the
 * rest by designator. The order is that of reports, and means nothing else.
 *
 * A metric that is one counter or one exact value needs only its row, with .counter or .exact.
 * Any other takes a formula in recording/row_metrics.c or recording/exact_metrics.c. Document it
 * in docs/metrics.md and docs/snapshot.schema.json. */

/* clang-format off */
METRIC(METRIC_TIME_PCT, "time_pct", "GPU time",
       METRIC_UNIT_PCT, METRIC_FROM_TRACE, METRIC_GROUP_TIME,
       .meaning = "This kernel's share of the time of all kernels.",
       .healthy = "Start with the largest: tuning a kernel can save no more than its share.")
METRIC(METRIC_MEAN_NS, "mean_ns", "Mean time",
       METRIC_UNIT_NS, METRIC_FROM_TRACE, METRIC_GROUP_TIME,
       .meaning = "How long one launch runs on the GPU, on average.",
       .healthy = "Lower is better. This is the figure that says whether a change helped.")
METRIC(METRIC_STDDEV_NS, "stddev_ns", "Spread",
       METRIC_UNIT_NS, METRIC_FROM_TRACE, METRIC_GROUP_TIME,
       .meaning = "The standard deviation of the launches' durations.",
       .healthy = "A few percent of the mean. More points to varying input or a shared GPU.")
METRIC(METRIC_WAVES, "waves", "Waves",
       METRIC_UNIT_NUMBER, METRIC_FROM_TRACE, METRIC_GROUP_WARPS,
       .meaning = "How many times the grid fills every SM with as many blocks as fit.",
       .healthy = "Under 1 leaves room unused; just over a small whole number ends in a nearly "
                  "empty wave.")
METRIC(METRIC_OCCUPANCY_PCT, "occupancy_pct", "Occupancy",
       METRIC_UNIT_PCT, METRIC_FROM_SAMPLING, METRIC_GROUP_WARPS,
       .exact = EXACT(OCCUPANCY_PCT),
       .meaning = "The share of an active SM's warp slots that hold a warp.",
       .limit = "Theoretical occupancy: what registers, shared memory and block size allow.",
       .healthy = "Near its limit. A higher limit helps only a kernel that waits on latency.")
METRIC(METRIC_SM_ACTIVE_PCT, "sm_active_pct", "SMs active",
       METRIC_UNIT_PCT, METRIC_FROM_SAMPLING, METRIC_GROUP_WARPS,
       .meaning = "The share of a launch in which an SM has a warp, on average over the SMs.",
       .healthy = "Over 90%. Less means a small grid, a last wave, or blocks of unlike lengths.")
METRIC(METRIC_SM_CLOCK_MHZ, "sm_clock_mhz", "SM clock, MHz",
       METRIC_UNIT_NUMBER, METRIC_FROM_SAMPLING, METRIC_GROUP_WARPS,
       .meaning = "The clock of the SMs while the kernel runs.",
       .healthy = "Near the GPU's top clock. Less means that power or heat holds it back.")
METRIC(METRIC_ISSUE_PCT, "issue_pct", "Issue rate",
       METRIC_UNIT_PCT, METRIC_FROM_SAMPLING, METRIC_GROUP_WARPS,
       .counter = COUNTER(ISSUE), .exact = EXACT(ISSUE_PCT),
       .meaning = "The share of issue slots in which a warp issued an instruction.",
       .limit = "One instruction per scheduler in every cycle.",
       .healthy = "Over 80% is bound by instruction count. When low, the stalls say why.")
METRIC(METRIC_CYCLES_PER_ISSUE, "cycles_per_issue", "Cycles per issue",
       METRIC_UNIT_NUMBER, METRIC_FROM_SAMPLING, METRIC_GROUP_WARPS,
       .meaning = "The cycles that a warp spends for each instruction that it issues.",
       .healthy = "The higher it is, the more warps it takes to keep the schedulers busy.")
METRIC(METRIC_DRAM_BYTES_PER_S, "dram_bytes_per_s", "DRAM",
       METRIC_UNIT_BYTES_PER_S, METRIC_FROM_SAMPLING, METRIC_GROUP_MEMORY,
       .exact = EXACT(DRAM_BYTES),
       .meaning = "The rate of reads and writes of device memory while the kernel runs.",
       .limit = "The memory's peak bandwidth.",
       .healthy = "Over 80% of peak is at the roof: only moving fewer bytes helps.")
METRIC(METRIC_L2_BYTES_PER_S, "l2_bytes_per_s", "L2",
       METRIC_UNIT_BYTES_PER_S, METRIC_FROM_SAMPLING, METRIC_GROUP_MEMORY,
       .counter = COUNTER(L2), .exact = EXACT(L2_SECTORS), .in_sectors = true,
       .meaning = "The rate of traffic through the L2 cache, in whole 32-byte sectors.",
       .limit = "The rate at which accesses like these would fill the busiest part of L2.",
       .healthy = "Far above the DRAM rate means data is reused from L2, or accesses scatter.")
METRIC(METRIC_L2_PCT, "l2_pct", "L2 use",
       METRIC_UNIT_PCT, METRIC_FROM_SAMPLING, METRIC_GROUP_MEMORY,
       .counter = COUNTER(L2_BUSY), .exact = EXACT(L2_PCT),
       .meaning = "The use of the busiest part of L2: its tags, its data or one of its links.",
       .limit = "That part at its peak.",
       .healthy = "Over 80% is bound by L2.")
METRIC(METRIC_LOCAL_LOAD_BYTES, "local_load_bytes", "Local loads",
       METRIC_UNIT_BYTES, METRIC_FROM_SAMPLING, METRIC_GROUP_MEMORY,
       .exact = EXACT(LOCAL_LOAD_SECTORS), .in_sectors = true,
       .meaning = "Bytes that one launch reads from local memory: spills, indexed arrays, calls.",
       .healthy = "Zero is best. It matters when L1TEX stalls are high too.")
METRIC(METRIC_LOCAL_STORE_BYTES, "local_store_bytes", "Local stores",
       METRIC_UNIT_BYTES, METRIC_FROM_SAMPLING, METRIC_GROUP_MEMORY,
       .exact = EXACT(LOCAL_STORE_SECTORS), .in_sectors = true,
       .meaning = "Bytes that one launch writes to local memory: spills, indexed arrays, calls.",
       .healthy = "Zero is best. Stores go on to L2, so they cost more than loads that hit.")
METRIC(METRIC_LOCAL_BYTES_PER_S, "local_bytes_per_s", "Local rate",
       METRIC_UNIT_BYTES_PER_S, METRIC_FROM_SAMPLING, METRIC_GROUP_MEMORY,
       .meaning = "The rate of local-memory loads and stores together.",
       .limit = "The peak sector rate of all L1 caches.",
       .healthy = "Zero is best; a large share of the peak crowds out other accesses.")
METRIC(METRIC_FMA_PCT, "fma_pct", "FMA pipe",
       METRIC_UNIT_PCT, METRIC_FROM_SAMPLING, METRIC_GROUP_PIPE,
       .counter = COUNTER(FMA),
       .meaning = "Use of the pipe for FP32 arithmetic and integer multiplication.",
       .limit = PIPE_LIMIT,
       .healthy = "Over 80% is bound by arithmetic.")
METRIC(METRIC_ALU_PCT, "alu_pct", "ALU pipe",
       METRIC_UNIT_PCT, METRIC_FROM_SAMPLING, METRIC_GROUP_PIPE,
       .counter = COUNTER(ALU),
       .meaning = "Use of the pipe for integer, logic and comparison instructions.",
       .limit = PIPE_LIMIT,
       .healthy = "High in floating-point code points to index arithmetic.")
METRIC(METRIC_FP64_PCT, "fp64_pct", "FP64 pipe",
       METRIC_UNIT_PCT, METRIC_FROM_SAMPLING, METRIC_GROUP_PIPE,
       .counter = COUNTER(FP64),
       .meaning = "Use of the double-precision pipe.",
       .limit = PIPE_LIMIT,
       .healthy = "Above zero in float code means a double crept in, such as 0.5 for 0.5f.")
METRIC(METRIC_TENSOR_PCT, "tensor_pct", "Tensor pipe",
       METRIC_UNIT_PCT, METRIC_FROM_SAMPLING, METRIC_GROUP_PIPE,
       .meaning = "Use of the tensor cores.",
       .limit = PIPE_LIMIT " On GeForce, half of that for products that accumulate in FP32.",
       .healthy = "High for matrix products; zero means that they run on other pipes.")
METRIC(METRIC_COMPUTE_PCT, "compute_pct", "Compute",
       METRIC_UNIT_PCT, METRIC_FROM_CAPTURE, METRIC_GROUP_ARITHMETIC,
       .exact = EXACT(COMPUTE_PCT),
       .meaning = "Compute throughput: the use of the busiest part of the SMs.",
       .limit = "That part at its peak on every SM.",
       .healthy = "Over 80% is bound by compute. With memory also under 60%, it is bound by "
                  "latency.")
METRIC(METRIC_MEMORY_PCT, "memory_pct", "Memory",
       METRIC_UNIT_PCT, METRIC_FROM_CAPTURE, METRIC_GROUP_MEMORY,
       .exact = EXACT(MEMORY_PCT),
       .meaning = "Memory throughput: the use of the busiest part of L1, L2 and DRAM.",
       .limit = "That part at its peak.",
       .healthy = "Over 80% is bound by memory, even if DRAM is idle.")
METRIC(METRIC_L1_PCT, "l1_pct", "L1 use",
       METRIC_UNIT_PCT, METRIC_FROM_CAPTURE, METRIC_GROUP_MEMORY,
       .exact = EXACT(L1_PCT),
       .meaning = "The use of the busiest part of L1, which serves shared memory too.",
       .limit = "That part at its peak.",
       .healthy = "Over 80% is bound by L1: look at sectors per request and bank conflicts.")
METRIC(METRIC_SHARED_PCT, "shared_pct", "Shared use",
       METRIC_UNIT_PCT, METRIC_FROM_CAPTURE, METRIC_GROUP_MEMORY,
       .meaning = "The share of cycles in which shared memory serves a warp.",
       .limit = "One access of up to 128 bytes in every cycle on every SM.",
       .healthy = "Over 80% is bound by shared memory, with or without conflicts.")
METRIC(METRIC_BANK_CONFLICT_PCT, "bank_conflict_pct", "Conflicts",
       METRIC_UNIT_PCT, METRIC_FROM_CAPTURE, METRIC_GROUP_MEMORY,
       .meaning = "The share of shared memory's cycles that bank conflicts added.",
       .healthy = "Under 10% is normal. It matters when shared memory is busy.")
METRIC(METRIC_LOAD_SECTORS, "load_sectors_per_request", "Load sectors",
       METRIC_UNIT_NUMBER, METRIC_FROM_CAPTURE, METRIC_GROUP_MEMORY,
       .meaning = "The 32-byte sectors that one warp's global load touches, on average.",
       .limit = "The ideal: the sectors that the bytes it uses would fill.",
       .limit_is_ideal = true,
       .healthy = "Near the ideal. Twice that or more is uncoalesced.")
METRIC(METRIC_STORE_SECTORS, "store_sectors_per_request", "Store sectors",
       METRIC_UNIT_NUMBER, METRIC_FROM_CAPTURE, METRIC_GROUP_MEMORY,
       .meaning = "The 32-byte sectors that one warp's global store touches, on average.",
       .limit = "The ideal: the sectors that the bytes it writes would fill.",
       .limit_is_ideal = true,
       .healthy = "Near the ideal. Twice that or more is uncoalesced.")
METRIC(METRIC_GLOBAL_LOAD_BYTES, "global_load_bytes", "Global loads",
       METRIC_UNIT_BYTES, METRIC_FROM_CAPTURE, METRIC_GROUP_MEMORY,
       .exact = EXACT(GLOBAL_LOAD_SECTORS), .in_sectors = true,
       .meaning = "Bytes that one launch's global loads ask of L1, in whole sectors. Bulk copies (TMA) "
                  "bypass L1, and are left out.",
       .healthy = "Compare it with the bytes that the algorithm needs.")
METRIC(METRIC_GLOBAL_STORE_BYTES, "global_store_bytes", "Global stores",
       METRIC_UNIT_BYTES, METRIC_FROM_CAPTURE, METRIC_GROUP_MEMORY,
       .exact = EXACT(GLOBAL_STORE_SECTORS), .in_sectors = true,
       .meaning = "Bytes that one launch's global stores give to L1, in whole sectors. Bulk "
                  "copies (TMA) are left out here too.",
       .healthy = "Compare it with the size of the result.")
METRIC(METRIC_L1_HIT_PCT, "l1_hit_pct", "L1 hits",
       METRIC_UNIT_PCT, METRIC_FROM_CAPTURE, METRIC_GROUP_MEMORY,
       .exact = EXACT(L1_HIT_PCT),
       .meaning = "The share of sectors that L1 already held.",
       .healthy = "Low is normal for data that is read once. Scattered accesses can raise it.")
METRIC(METRIC_L2_HIT_PCT, "l2_hit_pct", "L2 hits",
       METRIC_UNIT_PCT, METRIC_FROM_CAPTURE, METRIC_GROUP_MEMORY,
       .exact = EXACT(L2_HIT_PCT),
       .meaning = "The share of sectors that L2 already held. Stores count as hits.",
       .healthy = "High when the data fits in L2; low is normal for streaming.")
METRIC(METRIC_ACTIVE_THREADS, "threads_per_instruction", "Threads",
       METRIC_UNIT_NUMBER, METRIC_FROM_CAPTURE, METRIC_GROUP_WARPS,
       .meaning = "The threads of a warp that take part in an instruction, on average.",
       .limit = "A whole warp.",
       .healthy = "Near 32. At 16, half of what is issued is wasted.")
METRIC(METRIC_LONG_SCOREBOARD_PCT, "long_scoreboard_pct", "L1TEX wait",
       METRIC_UNIT_PCT, METRIC_FROM_CAPTURE, METRIC_GROUP_WARPS,
       .exact = EXACT(LONG_SCOREBOARD_PCT),
       .meaning = "The share of warps' time spent waiting for global, local or texture memory.",
       .healthy = "It matters when the issue rate is low and DRAM is not at its roof.")
METRIC(METRIC_SHORT_SCOREBOARD_PCT, "short_scoreboard_pct", "Shared wait",
       METRIC_UNIT_PCT, METRIC_FROM_CAPTURE, METRIC_GROUP_WARPS,
       .exact = EXACT(SHORT_SCOREBOARD_PCT),
       .meaning = "The share of warps' time spent waiting for shared memory or a special "
                  "function.",
       .healthy = "It matters when the issue rate is low.")
METRIC(METRIC_FLOPS, "flops", "Arithmetic",
       METRIC_UNIT_FLOPS, METRIC_FROM_CAPTURE, METRIC_GROUP_ARITHMETIC,
       .meaning = "Floating-point operations in one launch, outside the tensor cores. An FMA is "
                  "two.",
       .scope = "outside the tensor cores",
       .healthy = "Over the DRAM bytes, it places the kernel on the roofline.")
METRIC(METRIC_FP16_FLOPS_PER_S, "fp16_flops_per_s", "FP16",
       METRIC_UNIT_FLOPS_PER_S, METRIC_FROM_CAPTURE, METRIC_GROUP_ARITHMETIC,
       .meaning = "The rate of half-precision operations outside the tensor cores, counted as "
                  "pairs.",
       .healthy = "Matrix products in half precision belong on the tensor cores.")
METRIC(METRIC_FP32_FLOPS_PER_S, "fp32_flops_per_s", "FP32",
       METRIC_UNIT_FLOPS_PER_S, METRIC_FROM_CAPTURE, METRIC_GROUP_ARITHMETIC,
       .meaning = "The rate of single-precision operations.",
       .limit = "An FMA on every FP32 lane in every cycle.",
       .healthy = "Code without FMAs reaches half of the peak at most.")
METRIC(METRIC_FP64_FLOPS_PER_S, "fp64_flops_per_s", "FP64",
       METRIC_UNIT_FLOPS_PER_S, METRIC_FROM_CAPTURE, METRIC_GROUP_ARITHMETIC,
       .meaning = "The rate of double-precision operations outside the tensor cores.",
       .limit = "An FMA on every FP64 lane in every cycle.",
       .healthy = "Above zero in float code means a double crept in.")
/* clang-format on */
#undef METRIC
