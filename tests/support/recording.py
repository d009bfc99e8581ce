"""Builds hand-made recordings in the layout of collectors/record/format.h. Nothing is measured.

with Recording(folder) as run:            # holds the lock, so the process counts as running
    copy = run.kernel("_Z4copyPf", launches=100, mean_ns=124_000, occupancy=79, dram=90,
                      stalls={"long_scoreboard": 9300, "selected": 700})
    run.status()                          # closes a batch and moves the clock on
    run.launch(copy, 50)
    run.status()
# leaving the block ends the process in order; run.crash() ends it without warning
"""

import fcntl
import struct
from dataclasses import dataclass, field
from pathlib import Path

PROCESS, STATUS, DEVICE, FUNCTION, ROW, COUNTERS, STALLS, PCS, BUCKET = range(1, 10)
ACTIVITY, RECENT, RANGE, RANGE_ROW, FAILURE, EXACT, ROW_STALLS = range(10, 17)
HOST_CALL, HOST_GAP = 24, 25
PARAMETERS = 50
CAUSES = ["sync", "copy", "alloc", "launch", "load"]
LATER_TOTALS = ("capturing_since_ns", "tracing_ns", "untraced_ns", "measured")
COPY_KINDS = ["to_device", "to_host", "on_device", "between_devices", "memset"]
HAS_CUBIN, AMBIGUOUS, FILTERED, UNBOUNDED_STACK = 1, 2, 4, 8
SAMPLERS = ["none", "stalls", "counters", "exact"]
EXACT_STATES = ["waiting", "capturing", "done", "never_idle", "in_graph", "communication", "failed"]
EXACT_VALUES = [
    *("duration_ns", "occupancy_pct", "dram_bytes", "local_load_sectors", "local_store_sectors"),
    *("issue_pct", "long_scoreboard_pct", "short_scoreboard_pct", "clock_hz"),
    *(f"{way}_{what}" for way in ("load", "store") for what in ("requests", "sectors", "used_pct")),
    *("l1_hit_pct", "l2_hit_pct", "l2_sectors", "shared_wavefronts", "shared_conflicts"),
    "threads_per_instruction",
    *(f"fp{bits}_{kind}" for bits in (16, 32, 64) for kind in ("adds", "muls", "fmas")),
    *("fp32_peak", "fp64_peak", "compute_pct", "memory_pct", "l1_pct", "l2_pct"),
    "thread_instructions",
]
ACCESS = [
    *("untried", "ok", "trace_only", "no_permission", "busy", "other_warptop", "unsupported"),
    "failed",
]
REFUSALS = ["none", "never_idle", "capture", "budget"]
STALL_NAMES = [
    *("other", "selected", "not_selected", "long_scoreboard", "short_scoreboard", "wait"),
    *("math_pipe_throttle", "mio_throttle", "lg_throttle", "tex_throttle", "barrier", "membar"),
    *("branch_resolving", "no_instructions", "imc_miss", "dispatch_stall", "drain", "sleeping"),
    *("warpgroup_arrive", "misc"),
]
# Each counter's capacity per nanosecond, in the order of enum record_counter.
PEAKS = {
    "occupancy": 16000.0,
    "issue": 1000.0,
    "dram": 4800.0,
    "l2": 300.0,
    "local_load": 1000.0,
    "local_store": 1000.0,
    "fma": 1000.0,
    "alu": 500.0,
    "fp64": 500.0,
    "tensor": 1000.0,
    "l2_busy": 1.0,
}
FILE_HEADER = b"warptop-rec\n" + struct.pack("<I", 1)
START_NS = 1_700_000_000_000_000_000
BUCKET_NS = 250_000_000


def as_bytes(text):
    return text if isinstance(text, bytes) else text.encode()


def dim3(size):
    return (size, 1, 1) if isinstance(size, int) else tuple(size)


@dataclass
class Function:
    id: int
    mangled: bytes
    device: int
    crc: int


@dataclass
class Row:
    id: int
    function: Function
    shape: bytes
    mean_ns: int
    green_sms: int = 0
    launches: int = 0
    timed: int = 0
    graph: int = 0
    overlapped: int = 0
    total_ns: int = 0
    min_ns: int = 0
    max_ns: int = 0
    untraced: int = 0
    counted: int = 0
    untraced_ns: int = 0
    untraced_error_ns: int = 0
    m2: float = 0.0
    batches: list = field(default_factory=list)


def slot_means(row):
    """The mean duration in each of at most 32 equal shares of the launches."""
    slots = min(row.timed, 32)
    totals = [0] * slots
    start = 0
    for count, each_ns in row.batches:
        end = start + count * slots
        for slot in range(start // row.timed, (end - 1) // row.timed + 1):
            overlap = min(end, (slot + 1) * row.timed) - max(start, slot * row.timed)
            totals[slot] += each_ns * overlap
        start = end
    return [total / row.timed for total in totals]


class Recording:
    """One process's file. Options beyond these describe device 0, as `device` takes them."""

    def __init__(
        self,
        folder,
        pid=4121,
        command=("./hand-made",),
        start_ns=START_NS,
        host="",
        rank=None,
        **device,
    ):
        self.folder = Path(folder)
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.path = self.folder / f"{pid}-{host}byhand.wtr"
        self.now_ns = start_ns
        self._newest = {}
        self._totals = {}
        self._function_count = 0
        self._row_count = 0
        self._stall_ids = {}
        self._range_ids = {}
        self._file = self._create(self.path)
        arguments = b"\0".join(map(as_bytes, command))
        fields = (start_ns, pid, 130000, as_bytes(host), rank is not None, rank or 0)
        self.append(PROCESS, struct.pack("<QII64sII", *fields), arguments)
        self.device(**device)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if not self._file.closed:
            self.end()

    @staticmethod
    def _create(path):
        file = path.open("wb", buffering=0)
        fcntl.lockf(file, fcntl.LOCK_EX)
        file.write(FILE_HEADER)
        return file

    def write(self, data):
        """Raw bytes, for torn and damaged files."""
        self._file.write(data)

    def append(self, kind, fixed, tail=b"", key=None):
        record = struct.pack("<HHI", kind, len(fixed), len(tail)) + fixed + tail
        self._newest[kind, key] = record
        self.write(record)

    def device(
        self,
        ordinal=0,
        name="Hand-made GPU",
        uuid=None,
        access="ok",
        sampler="stalls",
        refusal="none",
        lacks=(),
        detail="",
        smi_index=None,
        arch=(9, 0),
    ):
        """Defines or updates a device that has the limits of an sm_90 part with 132 SMs."""
        identity = (uuid or bytes([ordinal + 1]) * 16, as_bytes(name), b"GH100", 141 << 30)
        limits = (2048, 1024, 32, 65536, 65536, 233472, 49152, 232448, 1024, 50 << 20)
        clocks = (1_980_000, 3_200_000, 6000)
        state = (SAMPLERS.index(sampler), ACCESS.index(access), REFUSALS.index(refusal))
        lacking = sum(1 << list(PEAKS).index(counter) for counter in lacks)
        number = (smi_index is not None, smi_index or 0)
        fields = (ordinal, *arch, 132, *identity, *limits, *clocks, *state, lacking, 1, *number)
        self.append(DEVICE, struct.pack("<4I16s96s16sQ20I", *fields), as_bytes(detail), ordinal)

    def function(
        self, mangled, registers=32, shared=0, stack=0, barriers=0, flags=HAS_CUBIN, device=0, crc=1
    ):
        function = Function(self._function_count, as_bytes(mangled), device, crc)
        self._function_count += 1
        fields = (function.id, device, crc, flags, registers, shared, stack, barriers, 0)
        self.append(FUNCTION, struct.pack("<IIQ6I", *fields), function.mangled, function.id)
        return function

    def row(
        self,
        function,
        grid=1056,
        block=128,
        dynamic_shared=0,
        cluster=(0, 0, 0),
        active_clusters=0,
        carveout=0,
        folded=False,
        mean_ns=100_000,
        green_sms=0,
    ):
        """A launch shape of a function. Call `launch` on it before making the next row."""
        sizes = (0,) * 9 if folded else (*dim3(grid), *dim3(block), *dim3(cluster))
        fields = (*sizes, dynamic_shared, -1, 0, folded, carveout, active_clusters)
        self._row_count += 1
        shape = struct.pack("<10Ii4I", *fields)
        return Row(self._row_count - 1, function, shape, mean_ns, green_sms)

    def launch(self, row, count=1, each_ns=None, timed=True, graph=False, overlapped=False):
        """Adds launches of one duration to a row."""
        each_ns = row.mean_ns if each_ns is None else each_ns
        row.launches += count
        row.graph += count * graph
        row.overlapped += count * overlapped
        if timed and count:
            if row.timed:
                step = each_ns - row.total_ns / row.timed
                row.m2 += step * step * row.timed * count / (row.timed + count)
            row.min_ns = min(row.min_ns, each_ns) if row.timed else each_ns
            row.max_ns = max(row.max_ns, each_ns)
            row.timed += count
            row.total_ns += count * each_ns
            row.batches.append((count, each_ns))
        history = slot_means(row)
        slots = len(history)
        history += [0] * (32 - slots)
        counts = (row.launches, row.timed, row.graph, row.overlapped)
        times = (row.total_ns, row.min_ns, row.max_ns, self.now_ns)
        totals = struct.pack("<I8Qd32f", slots, *counts, *times, row.m2, *history)
        if row.green_sms or row.untraced:
            later = (row.untraced, row.untraced_ns, row.green_sms, row.counted)
            totals += struct.pack("<Q8xQ12xI8xQQ", *later, row.untraced_error_ns)
        self.append(
            ROW, struct.pack("<II", row.id, row.function.id) + row.shape + totals, key=row.id
        )

    def launch_untraced(self, row, count, each_ns=None, counted=True, error_ns=0):
        """Adds launches that came while the trace was paused, at their estimated duration."""
        row.untraced += count
        row.untraced_error_ns += count * error_ns
        row.counted += count * counted
        row.untraced_ns += count * (row.mean_ns if each_ns is None else each_ns)
        self.launch(row, 0)

    def counters(
        self,
        row,
        mixed=False,
        launches=10,
        covered=1.0,
        active=1.0,
        provisional=False,
        **pct_of_peak,
    ):
        """Adds samples of so many launches. Keywords are those of PEAKS, in percent of peak. SMs
        have a warp for the share `active` of the time. Later samples replace provisional ones."""
        sums = self._totals.setdefault((COUNTERS, row.id), [[0] * 5 for _ in range(2 * len(PEAKS))])
        launch_ns = launches * row.mean_ns
        for name, pct in pct_of_peak.items():
            capacity = PEAKS[name] * launch_ns * covered * (active if name == "occupancy" else 1)
            added = (capacity * pct / 100, capacity, launch_ns * covered, launch_ns, launches)
            at = 2 * list(PEAKS).index(name) + mixed
            sums[at] = [old + new for old, new in zip(sums[at], added, strict=True)]
        packed = b"".join(struct.pack("<4dQ", *each) for each in sums)
        mask = sum(provisional << list(PEAKS).index(name) for name in pct_of_peak)
        self.append(COUNTERS, struct.pack("<IIQ", row.id, mask, self.now_ns) + packed, key=row.id)
        if provisional:
            del self._totals[COUNTERS, row.id]

    def exact(self, row, state="done", passes_done=15, detail="", **values):
        """A capture of a row, or of a row's id. Keywords are those of EXACT_VALUES."""
        number = row.id if isinstance(row, Row) else row
        known = sum(1 << EXACT_VALUES.index(name) for name in values)
        fields = (number, EXACT_STATES.index(state), passes_done, 15, known)
        stored = [values.get(name, 0) for name in EXACT_VALUES]
        fixed = struct.pack(f"<4IQ{len(stored)}d", *fields, *stored)
        self.append(EXACT, fixed, as_bytes(detail), number)

    def parameters(self, row, *launches):
        """The parameter bytes of some of a row's launches."""
        varying = bytearray(len(launches[0]))
        for other in launches:
            for at, (a, b) in enumerate(zip(launches[0], other, strict=True)):
                varying[at] |= a ^ b
        self.append(PARAMETERS, struct.pack("<II", row.id, 0), launches[0] + varying, row.id)

    def stalls(self, function, samples, offset=0):
        """Adds PC samples, as {"long_scoreboard": 900}, at one instruction."""
        key = (function.device, function.crc, function.mangled)
        number = self._stall_ids.setdefault(key, len(self._stall_ids))
        pcs = self._totals.setdefault((PCS, number), {})
        for name, count in samples.items():
            pc = (offset, STALL_NAMES.index(name))
            pcs[pc] = pcs.get(pc, 0) + count
        totals = [0] * len(STALL_NAMES)
        for (_, reason), count in pcs.items():
            totals[reason] += count
        fixed = struct.pack("<IIQQ20Q", number, function.device, function.crc, self.now_ns, *totals)
        self.append(STALLS, fixed, function.mangled, number)
        tail = b"".join(struct.pack("<IIQ", *pc, count) for pc, count in pcs.items())
        self.append(PCS, struct.pack("<II", number, 0), tail, number)

    def row_stalls(self, row, samples, offset=0):
        """Adds PC samples that were taken while no other shape of the row's function ran."""
        self.stalls(row.function, samples, offset)
        totals = self._totals.setdefault((ROW_STALLS, row.id), dict.fromkeys(STALL_NAMES, 0))
        for name, count in samples.items():
            totals[name] += count
        fixed = struct.pack("<IIQ20Q", row.id, 0, self.now_ns, *totals.values())
        self.append(ROW_STALLS, fixed, key=row.id)

    def kernel(self, mangled, launches=100, stalls=None, **options):
        """A function, a row, launches and samples at once; options go to whichever takes them."""
        pct_of_peak = {name: options.pop(name) for name in PEAKS if name in options}
        mixed = options.pop("mixed", False)
        code = ("registers", "shared", "stack", "barriers", "flags", "device", "crc")
        function = self.function(mangled, **{k: options.pop(k) for k in code if k in options})
        row = self.row(function, **options)
        self.launch(row, launches)
        if pct_of_peak:
            self.counters(row, mixed, **pct_of_peak)
        if stalls:
            self.stalls(function, stalls)
        return row

    def bucket(self, busy=100, occupancy=None, issue=None, dram=None, device=0, copy=0):
        """What a device does in the quarter second that starts now, all in percent."""
        index = self.now_ns // BUCKET_NS
        kernel_ns = int(BUCKET_NS * busy / 100)
        fixed = struct.pack("<IIQQ", device, 0, index, kernel_ns)
        for name, pct in (("occupancy", occupancy), ("issue", issue), ("dram", dram)):
            busy_ns = 0 if pct is None else kernel_ns
            capacity = PEAKS[name] * busy_ns
            fixed += struct.pack("<3d", capacity * (pct or 0) / 100, capacity, busy_ns)
        fixed += struct.pack("<Q", int(BUCKET_NS * copy / 100))
        self.append(BUCKET, fixed, key=(device, index))

    def activity(
        self,
        span_ns,
        kernel_ns,
        copy_only_ns=0,
        short_gap_ns=0,
        device=0,
        held_ns=None,
        untraced_ns=0,
        untraced_copy_ns=0,
        first_ns=START_NS,
        **copies,
    ):
        """Other keywords are those of COPY_KINDS, each (count, bytes, pageable_bytes, total_ns).
        With no held_ns, that is not known, as in a recording by 0.1.0."""
        times = (first_ns, first_ns + span_ns, kernel_ns, copy_only_ns, short_gap_ns)
        totals = [n for kind in COPY_KINDS for n in copies.get(kind, (0, 0, 0, 0))]
        fields = (device, held_ns is not None, *times, *totals, untraced_ns, held_ns or 0)
        self.append(ACTIVITY, struct.pack("<II28Q", *fields, untraced_copy_ns), key=device)

    def recent(self, events, device=0):
        """Events are (start_ns after START_NS, duration_ns, stream, a row or one of COPY_KINDS)."""
        tail = b""
        for start_ns, duration_ns, stream, what in events:
            identity = (0, what.id) if isinstance(what, Row) else (1, COPY_KINDS.index(what))
            times = (START_NS + start_ns, START_NS + start_ns + duration_ns)
            tail += struct.pack("<QQ4I", *times, stream, *identity, 0)
        self.append(RECENT, struct.pack("<II", device, 0), tail, device)

    def in_range(self, names, row, launches):
        """Counts so many of a row's launches under nested NVTX ranges, the outermost first."""
        number = 0xFFFFFFFF
        for name in names:
            key = (number, name)
            if key not in self._range_ids:
                fresh = self._range_ids[key] = len(self._range_ids)
                fixed = struct.pack("<4I", fresh, number, name is None, 0)
                self.append(RANGE, fixed, as_bytes(name or ""), fresh)
            number = self._range_ids[key]
        key = (number, row.id)
        total = self._totals[RANGE_ROW, key] = self._totals.get((RANGE_ROW, key), 0) + launches
        self.append(RANGE_ROW, struct.pack("<IIQQ", *key, total, total * row.mean_ns), key=key)

    def host_call(self, name, cause, calls, reach=(0, 0), stack=0, **times):
        """Calls of a driver function from one stack; returns their id. reach is the kernel time at
        the first and at the last. Times are total_ns, idle_ns, host_ns, queued_ns, exposed_ns and
        copy_ns."""
        number = self._totals[HOST_CALL] = self._totals.get(HOST_CALL, -1) + 1
        names = ("total_ns", "idle_ns", "host_ns", "queued_ns", "exposed_ns", "copy_ns")
        fields = (number, CAUSES.index(cause), stack, "Free" in name, calls)
        fixed = struct.pack("<4I9Q", *fields, *(times.get(each, 0) for each in names), *reach)
        self.append(HOST_CALL, fixed, as_bytes(name), number)
        return number

    def host_gap(self, before, after, count, each_ns, reach, longest_ns=None, range_id=0xFFFFFFFF):
        """Long gaps between two host calls, of one length but for the longest."""
        number = self._totals[HOST_GAP] = self._totals.get(HOST_GAP, -1) + 1
        longest_ns = longest_ns or each_ns
        fields = (number, before, after, range_id, count, (count - 1) * each_ns + longest_ns)
        self.append(HOST_GAP, struct.pack("<4I5Q", *fields, longest_ns, *reach), key=number)

    def failure(self, mangled, grid=1, block=1024, dynamic_shared=0, error=701, count=1, **facts):
        """A refused launch. Facts are registers, shared and max_threads."""
        number = self._totals[FAILURE] = self._totals.get(FAILURE, -1) + 1
        shape = (*dim3(grid), *dim3(block), 0, 0, 0, dynamic_shared, -1, 0)
        known = [facts.get(name, 0) for name in ("registers", "shared", "max_threads")]
        fields = (number, 0, *shape, error, bool(facts), *known, 0, count)
        self.append(FAILURE, struct.pack("<12Ii7IQ", *fields), as_bytes(mangled), number)

    def status(self, after_s=0.25, ended=False, stopped=False, problem="", **totals):
        """Closes a batch. Totals keep their last value: held_ns, longest_hold_ns, lost_records,
        dropped_samples, waiting_ns, capturing_since_ns, tracing_ns, untraced_ns and measured."""
        names = ("held_ns", "longest_hold_ns", "lost_records", "dropped_samples", "waiting_ns")
        kept = self._totals.setdefault(STATUS, dict.fromkeys(names, 0))
        kept.update(totals)
        self.now_ns += int(after_s * 1e9)
        counts = [kept[name] for name in names]
        later = [kept.get(name, 0) for name in LATER_TOTALS]
        fixed = struct.pack("<6QII3Q32xI", self.now_ns, *counts, ended, stopped, *later)
        self._newest.pop((STATUS, None), None)
        self.append(STATUS, fixed, as_bytes(problem))

    def compact(self):
        """Writes each key once to a new file and renames it over the old one."""
        fresh = self.path.with_suffix(".new")
        file = self._create(fresh)
        file.write(b"".join(self._newest.values()))
        fresh.rename(self.path)
        self._file.close()
        self._file = file

    def end(self, **status):
        self.status(ended=True, **status)
        self._file.close()

    def crash(self):
        self._file.close()


def typical(folder, **options):
    """A running process with three kernels, all sampled. End it, or use it in a `with`."""
    run = Recording(folder, **options)
    quiet = {"fp64": 0, "tensor": 0}
    run.kernel(
        "_Z9integrateIfEvPT_",
        launches=3374,
        mean_ns=364_000,
        registers=72,
        stack=256,
        stalls={"long_scoreboard": 11520, "math_pipe_throttle": 512, "wait": 640, "selected": 128},
        **dict(occupancy=41, issue=7, dram=18, l2=35, local_load=8, local_store=2, fma=4, alu=5),
        **quiet,
    )
    run.kernel(
        "_Z10copy_statePfPKf",
        launches=3374,
        mean_ns=124_000,
        registers=16,
        grid=65536,
        block=256,
        stalls={"long_scoreboard": 4650, "drain": 150, "wait": 120, "selected": 80},
        **dict(occupancy=79, issue=10, dram=90, l2=60, fma=2, alu=6),
        **quiet,
    )
    run.kernel(
        "_Z9fma_chainPf",
        launches=3374,
        mean_ns=81_000,
        grid=2112,
        block=256,
        stalls={"not_selected": 2000, "math_pipe_throttle": 1500, "wait": 200, "selected": 300},
        **dict(occupancy=78, issue=96, dram=0.4, l2=1, fma=94, alu=3),
        **quiet,
    )
    for _ in range(8):
        run.bucket(busy=96, occupancy=54, issue=20, dram=31)
        run.status(held_ns=400_000_000, longest_hold_ns=190_000_000)
    return run
