/* format.h: the recording, which a collector appends to and the analysis reads.
 *
 * A recording is a folder with one RECORD_FILE_SUFFIX file per process and one file per cubin. A
 * process's file is a record_file_header and then records. Records hold running totals: the newest
 * record of a key is the truth, and a torn tail is ignored. A record names only ids that earlier
 * records defined. Ids count from 0 without gaps, per kind and per file.
 *
 * The collector holds a POSIX write lock (fcntl) on its file for as long as it lives. It compacts
 * by writing each key once to a new file, locking that and renaming it over the old one.
 *
 * Stored recordings must open for ever: append fields and enum values, never move them. A reader
 * skips types that it does not know, and takes fields beyond fixed_bytes as zero. Everything is
 * little-endian, and times are CLOCK_REALTIME. */
#pragma once

#include <assert.h>
#include <stdbool.h>
#include <stdint.h>

#define RECORD_MAGIC        "warptop-rec\n"
#define RECORD_VERSION      1
#define RECORD_FILE_SUFFIX  ".wtr"
#define RECORD_CUBIN_FORMAT "%016llx.cubin" /* named by CRC */

#define RECORD_MAX_TAIL_BYTES (1U << 20)
#define RECORD_MAX_DEVICES    64
#define RECORD_MAX_SHAPES     64 /* a function's further launch shapes fold into one row */

/* How the launcher, or a user with a bare preload, instructs the collector. */
#define RECORD_ENV_ROOT       "WARPTOP_DIR"        /* the folder that recordings are made in */
#define RECORD_ENV_FOLDER     "WARPTOP_RECORDING"  /* an existing recording to join */
#define RECORD_ENV_KERNEL     "WARPTOP_KERNEL"     /* --kernel */
#define RECORD_ENV_TRACE_ONLY "WARPTOP_TRACE_ONLY" /* --trace-only, when 1 */
#define RECORD_ENV_EXACT      "WARPTOP_EXACT"      /* --exact, when 1 */
#define RECORD_ENV_OVERHEAD   "WARPTOP_OVERHEAD"   /* --overhead */
#define RECORD_ENV_SKIP       "WARPTOP_SKIP"       /* --skip */
#define RECORD_ENV_CUPTI      "WARPTOP_CUPTI"      /* which CUPTI to use */
/* Names libwarptop.so too, unless another tool has set it: NVTX often starts before CUDA does. */
#define RECORD_ENV_NVTX "NVTX_INJECTION64_PATH"

struct record_file_header {
    char magic[12];
    uint32_t version;
};

enum record_type {
    RECORD_PROCESS = 1,
    RECORD_STATUS,
    RECORD_DEVICE,
    RECORD_FUNCTION,
    RECORD_ROW,
    RECORD_COUNTERS,
    RECORD_STALLS,
    RECORD_PCS,
    RECORD_BUCKET,
    RECORD_ACTIVITY,
    RECORD_RECENT,
    RECORD_RANGE,
    RECORD_RANGE_ROW,
    RECORD_FAILURE,
    RECORD_EXACT, /* record/exact.h */
    RECORD_ROW_STALLS,
    RECORD_HOST_CALL = 24, /* these two are in record/host.h */
    RECORD_HOST_GAP,
    RECORD_OBJECT = 28, /* these five are in record/stack.h */
    RECORD_CODE,
    RECORD_FRAMES,
    RECORD_STACK,
    RECORD_STACK_ROW,
    RECORD_RANGE_TIME = 40, /* record/range_time.h */
    RECORD_HISTORY,         /* record/history.h */
    RECORD_PARAMETERS = 50, /* record/parameters.h */
    RECORD_JOINED = 60,     /* record/exact.h */
    RECORD_LATER_RUNS,
};

/* Followed by the type's struct, then its tail, with no padding. Text tails have no final NUL and
 * may hold any bytes. */
struct record_header {
    uint16_t type;
    uint16_t fixed_bytes;
    uint32_t tail_bytes;
};

/* Releases of CUPTI, as cuptiGetVersion numbers them. */
#define RECORD_CUPTI_12_2          20
#define RECORD_CUPTI_12_4          22
#define RECORD_CUPTI_12_6          24
#define RECORD_CUPTI_12_8          26
#define RECORD_CUPTI_12_9          27
#define RECORD_CUPTI_13_0          130000
#define RECORD_CUPTI_13_0_UPDATE_1 130001

/* First in every file. Tail: the command's arguments, with a NUL between them. */
struct record_process {
    uint64_t start_ns;
    uint32_t pid;
    uint32_t cupti_version; /* cuptiGetVersion, or 0 if CUPTI did not load */
    char host[64];          /* NUL-padded */
    uint32_t has_rank;
    uint32_t rank;           /* as torchrun, mpirun or srun numbers it */
    char cupti_path[512];    /* NUL-padded */
    uint32_t driver_version; /* 13000 for 13.0 */
    uint32_t attached;       /* the collector was loaded while it ran; start_ns is then */
    /* When its warm-up ended; or 0. Totals are of what started after this, but for buckets,
     * failures, lost records and held time. It changes only as the file is replaced: a reader then
     * starts afresh. */
    uint64_t warmup_end_ns;
};

enum record_stop {
    RECORD_STOP_NONE,
    RECORD_STOP_FOR_GOOD,
    RECORD_STOP_QUIET, /* until a viewer comes; now_ns is when it stopped */
};

/* Closes every batch of records, a few times a second. Tail: if collection is off or incomplete, a
 * sentence with the cause and the remedy. */
struct record_status {
    uint64_t now_ns;
    uint64_t held_ns; /* for how long warptop has kept the program waiting */
    uint64_t longest_hold_ns;
    uint64_t lost_records;       /* launches and copies that no row or bucket counts */
    uint64_t dropped_samples;    /* PC samples that the hardware or a full table dropped */
    uint64_t waiting_ns;         /* for how long unfinished GPU work has kept records back */
    uint32_t ended;              /* the process exited in order, so nothing is missing at the end */
    uint32_t stopped;            /* enum record_stop: collection did, while the process went on */
    uint64_t capturing_since_ns; /* of an exact capture that has not returned; or 0 */
    uint64_t tracing_ns;  /* what tracing has added to the program; nominal unless measured */
    uint64_t untraced_ns; /* for how long the kernel trace has been paused */
    /* What --skip or RECORD_REQUEST_ZERO has left out of the totals. */
    struct record_warmup {
        uint64_t elapsed_ns;   /* from the first launch */
        uint64_t remaining_ns; /* of --skip; with any, nothing has been counted yet */
        uint64_t launches;
        uint64_t kernel_ns;
    } warmup;
    uint32_t is_tracing_measured;
    uint32_t ranges_hold_untraced; /* launches; 0.1.0 left them out */
};

enum record_sampler {
    RECORD_SAMPLER_NONE,
    RECORD_SAMPLER_STALLS,   /* PC sampling */
    RECORD_SAMPLER_COUNTERS, /* PM sampling */
    RECORD_SAMPLER_EXACT,    /* the range profiler */
};

/* Whether the samplers can run on a device. */
enum record_access {
    RECORD_ACCESS_UNTRIED,
    RECORD_ACCESS_OK,
    RECORD_ACCESS_TRACE_ONLY,
    RECORD_ACCESS_NO_PERMISSION,
    RECORD_ACCESS_BUSY,          /* another tool holds the counters */
    RECORD_ACCESS_OTHER_WARPTOP, /* another injected process holds them */
    RECORD_ACCESS_UNSUPPORTED,   /* this chip, or this kind of machine */
    RECORD_ACCESS_FAILED,        /* a CUPTI call failed; the tail names it */
};

/* Why the last attempt to hand the counters to the other sampler did not happen. */
enum record_refusal {
    RECORD_REFUSAL_NONE,
    RECORD_REFUSAL_NEVER_IDLE, /* the GPU could not be quiesced */
    RECORD_REFUSAL_CAPTURE,    /* a stream capture was open */
    RECORD_REFUSAL_BUDGET,     /* the budget of held time was spent */
    /* What may have begun before the collector was attached. */
    RECORD_REFUSAL_EARLIER_CALL,
    RECORD_REFUSAL_EARLIER_CAPTURE,
    RECORD_REFUSAL_EARLIER_CONTEXT,
};

static inline bool record_refusal_is_earlier(uint32_t refusal)
{
    return refusal >= RECORD_REFUSAL_EARLIER_CALL && refusal <= RECORD_REFUSAL_EARLIER_CONTEXT;
}

/* What PM sampling counts. A counter's capacity is in the same unit as its count. */
enum record_counter {
    RECORD_COUNTER_WARPS,       /* warp-cycles; capacity: active SM cycles x the SM's warp slots */
    RECORD_COUNTER_ISSUE,       /* warp instructions */
    RECORD_COUNTER_DRAM,        /* bytes read and written */
    RECORD_COUNTER_L2,          /* 32-byte sectors */
    RECORD_COUNTER_LOCAL_LOAD,  /* 32-byte sectors; capacity: L1's */
    RECORD_COUNTER_LOCAL_STORE, /* 32-byte sectors; capacity: L1's */
    RECORD_COUNTER_FMA,         /* for the pipes, only count / capacity has a meaning */
    RECORD_COUNTER_ALU,
    RECORD_COUNTER_FP64,
    RECORD_COUNTER_TENSOR,
    RECORD_COUNTER_L2_BUSY, /* its busiest part; as for a pipe */
    RECORD_COUNTER_COUNT,
};

/* Key: ordinal. Tail: what CUPTI said, when access is UNSUPPORTED or FAILED. */
struct record_device {
    uint32_t ordinal; /* as this process numbers it; uuid tells devices apart between processes */
    uint32_t compute_major;
    uint32_t compute_minor;
    uint32_t sm_count;
    uint8_t uuid[16];
    char name[96]; /* NUL-padded */
    char chip[16]; /* "GH100"; empty if it was never asked for */
    uint64_t memory_bytes;
    uint32_t threads_per_sm;
    uint32_t threads_per_block;
    uint32_t blocks_per_sm;
    uint32_t registers_per_sm;
    uint32_t registers_per_block;
    uint32_t shared_per_sm_bytes;
    uint32_t shared_per_block_bytes;
    uint32_t shared_per_block_optin_bytes;
    uint32_t reserved_shared_per_block_bytes;
    uint32_t l2_bytes;
    uint32_t sm_clock_khz;
    uint32_t memory_clock_khz;
    uint32_t memory_bus_bits;
    uint32_t sampler;        /* enum record_sampler: the one in use now */
    uint32_t access;         /* enum record_access */
    uint32_t refusal;        /* enum record_refusal */
    uint32_t lacks_counters; /* bit n: this chip cannot sample enum record_counter n */
    uint32_t counter_sets;   /* how many single-pass sets the bursts rotate through */
    uint32_t has_smi_index;
    uint32_t smi_index; /* its number in nvidia-smi, as this process's NVML gives it */
};

enum record_function_flag {
    RECORD_FUNCTION_HAS_CUBIN = 1 << 0, /* cubin_crc, barriers and stack_bytes are known */
    RECORD_FUNCTION_AMBIGUOUS = 1 << 1, /* several loaded cubins fit, so its code may be a mix */
    RECORD_FUNCTION_FILTERED = 1 << 2,  /* --kernel leaves it out; its time is still GPU time */
    RECORD_FUNCTION_UNBOUNDED_STACK = 1 << 3, /* recursion: stack_bytes is only a lower bound */
    RECORD_FUNCTION_SHADOWED = 1 << 4,        /* its samples may be confused with unloaded code's */
    /* registers is below the trace's least of 16 if the cubin says so, and UNBOUNDED_STACK covers
     * stacks that ptxas does not count. Without this flag, only the cubin can tell. */
    RECORD_FUNCTION_EXACT_RESOURCES = 1 << 5,
    RECORD_FUNCTION_NO_STACK = 1 << 6, /* AMBIGUOUS, but no kernel of its name has a stack */
};

/* Key: id. Only SHADOWED ever changes, except that one of an attached process may get its cubin.
 * Tail: the mangled name. */
struct record_function {
    uint32_t id;
    uint32_t device; /* ordinal */
    uint64_t cubin_crc;
    uint32_t flags;
    uint32_t registers;
    uint32_t static_shared_bytes;
    uint32_t stack_bytes;
    uint32_t barriers;
    uint32_t reserved;
};

struct record_shape {
    uint32_t grid[3];
    uint32_t block[3];
    uint32_t cluster[3]; /* zero without clusters */
    uint32_t dynamic_shared_bytes;
    int32_t carveout_pct;  /* the share of L1 that the program asked to be shared memory, or -1 */
    uint32_t cache_config; /* CUfunc_cache, as asked for */
};

#define RECORD_HISTORY_SLOTS 32

/* A launch call, as launch_counts.h counts them. */
struct record_call {
    uint32_t slot;
    uint32_t number;  /* of the slot's calls, from 1 */
    uint32_t kernels; /* the row's launches in it: one, unless it launched a graph; 0 for no call */
};

/* Key: id. One function launched with one shape. */
struct record_row {
    uint32_t id;
    uint32_t function;
    struct record_shape shape;
    uint32_t folded; /* stands for many: grid is zero, and so is the rest unless they share it */
    uint32_t shared_executed_bytes; /* the SM's shared-memory size at the latest launch */
    uint32_t max_active_clusters;   /* on the whole GPU, for a launch with clusters */
    uint32_t history_slots;         /* slots in use */
    uint64_t launches;
    uint64_t timed_launches;      /* those that came with times: every figure below is of these */
    uint64_t graph_launches;      /* of launches, those made by a graph */
    uint64_t overlapped_launches; /* those that shared the GPU with another kernel or a copy */
    uint64_t total_ns;
    uint64_t min_ns;
    uint64_t max_ns;
    uint64_t last_end_ns;
    double squared_deviations_ns2; /* Welford's M2: the variance times (timed_launches - 1) */
    /* Mean durations from the first launch to the latest; each slot has an equal share of them. */
    float history_ns[RECORD_HISTORY_SLOTS];
    /* Estimates for the time in which the trace was paused. Nothing above includes them. */
    uint64_t untraced_launches;
    uint64_t untraced_graph_launches;
    uint64_t untraced_ns;
    struct record_call latest_call; /* to have a record in this row */
    uint32_t sm_count;              /* that its green context owns; 0 for the whole GPU */
    uint64_t blocks;                /* of all its launches, if it is folded */
    uint64_t counted_launches;      /* of the untraced ones, those that are no estimate */
    uint64_t untraced_error_ns;     /* the standard error of untraced_ns */
};

/* One counter, over the parts of launches that samples covered. A rate is count / busy_ns, a share
 * of peak is count / capacity, and an amount per launch is the rate x launch_ns / launches. */
struct record_sum {
    double count;
    double capacity; /* the most that the hardware could have counted in busy_ns */
    double busy_ns;
    double launch_ns; /* the whole duration of the launches that were sampled */
    uint64_t launches;
};

/* Key: row. Clean sums are the row's alone; mixed ones hold whatever else ran at the time too. */
struct record_counters {
    uint32_t row;
    uint32_t provisional; /* bit n: better samples will replace the clean sums of counter n */
    uint64_t sampled_ns;  /* when a sample last added to these */
    struct {
        struct record_sum clean;
        struct record_sum mixed;
    } sums[RECORD_COUNTER_COUNT];
};

/* Why a sampled warp did not issue; SELECTED means that it did. record/stall.h has the names. */
enum record_stall {
    RECORD_STALL_OTHER, /* a reason that this list lacks */
    RECORD_STALL_SELECTED,
    RECORD_STALL_NOT_SELECTED,
    RECORD_STALL_LONG_SCOREBOARD,
    RECORD_STALL_SHORT_SCOREBOARD,
    RECORD_STALL_WAIT,
    RECORD_STALL_MATH_PIPE_THROTTLE,
    RECORD_STALL_MIO_THROTTLE,
    RECORD_STALL_LG_THROTTLE,
    RECORD_STALL_TEX_THROTTLE,
    RECORD_STALL_BARRIER,
    RECORD_STALL_MEMBAR,
    RECORD_STALL_BRANCH_RESOLVING,
    RECORD_STALL_NO_INSTRUCTIONS,
    RECORD_STALL_IMC_MISS,
    RECORD_STALL_DISPATCH_STALL,
    RECORD_STALL_DRAIN,
    RECORD_STALL_SLEEPING,
    RECORD_STALL_WARPGROUP_ARRIVE,
    RECORD_STALL_MISC,
    RECORD_STALL_COUNT,
};

/* Key: id. The PC samples of one function of one cubin. Tail: the mangled name.
 *
 * They belong to the record_function with this device, name and CRC; one without HAS_CUBIN takes
 * all that have its device and name and that no other function claims. Some belong to none: device
 * functions that were not inlined, and kernels launched from the device. */
struct record_stalls {
    uint32_t id;
    uint32_t device;
    uint64_t cubin_crc;
    uint64_t sampled_ns; /* when a sample last added to these */
    uint64_t samples[RECORD_STALL_COUNT];
};

/* Key: row. Those of its function's samples that were taken while no other row of that function
 * ran. Only a function with several rows has these. */
struct record_row_stalls {
    uint32_t row;
    uint32_t reserved;
    uint64_t sampled_ns; /* when a sample last added to these */
    uint64_t samples[RECORD_STALL_COUNT];
};

/* A function's samples by instruction, written less often. Tail: an array of record_pc, each keyed
 * by (stalls, offset, reason). */
struct record_pcs {
    uint32_t stalls; /* record_stalls.id */
    uint32_t reserved;
};

struct record_pc {
    uint32_t offset; /* bytes from the start of the function */
    uint32_t reason; /* enum record_stall */
    uint64_t samples;
};

#define RECORD_BUCKET_NS    250000000ULL
#define RECORD_BUCKETS_KEPT 512

/* Key: (device, index). What a device did from index x RECORD_BUCKET_NS. A bucket that is missing
 * was idle. Counts are estimates: each kernel's time in the bucket, at its row's sampled rates. */
struct record_bucket {
    uint32_t device;
    uint32_t reserved;
    uint64_t index;
    uint64_t kernel_ns; /* time with at least one kernel running */
    struct record_estimate {
        double count;
        double capacity;
        double busy_ns; /* the part of kernel_ns whose rows had this counter */
    } warps, issue, dram;
    uint64_t copy_ns; /* time with at least one copy or memset running */
};

enum record_copy_kind {
    RECORD_COPY_TO_DEVICE,
    RECORD_COPY_TO_HOST,
    RECORD_COPY_ON_DEVICE,
    RECORD_COPY_BETWEEN_DEVICES,
    RECORD_COPY_MEMSET,
    RECORD_COPY_KIND_COUNT,
};

/* A gap shorter than this is the cost of launching; a longer one is the program doing other things,
 * or warptop holding it. */
#define RECORD_SHORT_GAP_NS 50000

/* Key: device. How its time went between the start of the first kernel and the end of the last. */
struct record_activity {
    uint32_t device;
    uint32_t has_held; /* held_ns is known */
    uint64_t first_ns;
    uint64_t last_ns;
    uint64_t kernel_ns;    /* with at least one kernel running */
    uint64_t copy_only_ns; /* with a copy or memset running and no kernel */
    uint64_t short_gap_ns; /* with nothing running, in short gaps */
    /* These are of the whole run. */
    struct record_copies {
        uint64_t count;
        uint64_t bytes;
        uint64_t pageable_bytes; /* of bytes, those to or from host memory that is not pinned */
        uint64_t total_ns;
    } copies[RECORD_COPY_KIND_COUNT];
    uint64_t untraced_ns; /* with the kernel trace paused; the three times above leave it out */
    uint64_t held_ns;     /* with nothing running, in long gaps, while warptop held the program */
    uint64_t untraced_copy_ns; /* an estimate of the copy_only_ns within untraced_ns */
};

#define RECORD_RECENT_KEPT 1024

/* Key: device. Tail: its latest launches and copies as record_event, in the order of their records,
 * which is not that of time. */
struct record_recent {
    uint32_t device;
    uint32_t reserved;
};

struct record_event {
    uint64_t start_ns;
    uint64_t end_ns;
    uint32_t stream; /* CUPTI's id */
    uint32_t is_copy;
    uint32_t id; /* a row, or an enum record_copy_kind */
    uint32_t reserved;
};

#define RECORD_MAX_RANGES         4096
#define RECORD_MAX_RANGE_CHILDREN 64 /* a range's further children fold into one */
#define RECORD_NO_RANGE           UINT32_MAX

/* Key: id. Never changes. An NVTX range, within the one that was open round it. Tail: its name, and
 * then its domain's. */
struct record_range {
    uint32_t id;
    uint32_t parent; /* or RECORD_NO_RANGE */
    uint32_t folded; /* stands for many, and has no name */
    uint32_t domain_bytes;
};

/* Key: (range, row). The launches made while this was the thread's innermost range. A graph's
 * kernels count under the range that launched the graph. */
struct record_range_row {
    uint32_t range;
    uint32_t row;
    uint64_t launches;
    uint64_t total_ns;
    uint64_t untraced_launches; /* parts of those two */
    uint64_t untraced_ns;
};

#define RECORD_MAX_FAILURES 64

/* Key: id. Launches of one shape that the driver refused for what they asked. Tail: the mangled
 * name, which may be empty. */
struct record_failure {
    uint32_t id;
    uint32_t device;
    struct record_shape shape;
    uint32_t error;     /* CUresult */
    uint32_t has_facts; /* the next three are known */
    uint32_t registers;
    uint32_t static_shared_bytes;
    uint32_t max_threads; /* the launch bound, or 0 */
    uint32_t reserved;
    uint64_t count;
};

static_assert(sizeof(struct record_file_header) == 16, "stored layout");
static_assert(sizeof(struct record_header) == 8, "stored layout");
static_assert(sizeof(struct record_process) == 616, "stored layout");
static_assert(sizeof(struct record_status) == 120, "stored layout");
static_assert(sizeof(struct record_device) == 232, "stored layout");
static_assert(sizeof(struct record_function) == 40, "stored layout");
static_assert(sizeof(struct record_row) == 336, "stored layout");
static_assert(sizeof(struct record_counters) == 896, "stored layout");
static_assert(sizeof(struct record_stalls) == 184, "stored layout");
static_assert(sizeof(struct record_row_stalls) == 176, "stored layout");
static_assert(sizeof(struct record_pc) == 16, "stored layout");
static_assert(sizeof(struct record_bucket) == 104, "stored layout");
static_assert(sizeof(struct record_activity) == 232, "stored layout");
static_assert(sizeof(struct record_event) == 32, "stored layout");
static_assert(sizeof(struct record_failure) == 88, "stored layout");
