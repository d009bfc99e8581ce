warptop(1)

# NAME

warptop - top for CUDA kernels

# SYNOPSIS

*warptop* [_option_...] [*--*] _program_ [_arg_...]

*warptop* _command_ [_option_...] [_arg_...]

*warptop*

# DESCRIPTION

warptop runs an unmodified CUDA program and shows, live, each kernel's
occupancy, stalls, local-memory traffic and throughput beside their limits. A
figure is exact, sampled, mixed with another kernel's, or unknown with a reason.

While the program runs, a collector inside it appends to a _recording_, a folder
with a file for each process. When it has ended, warptop saves a _snapshot_, one
JSON file that opens on any machine, and only then removes the recording.

# COMMANDS

*warptop* [_option_...] [*--*] _program_ [_arg_...]
	Run _program_ and watch it. F1 explains every key and figure. Quitting
	after it has ended prints its last output and a summary, and saves a
	snapshot. With no terminal, a report goes to standard error at the end.
	Put *--* before a program that has the name of a command.

*warptop*
	Show every GPU, with no injection: busy time, active SMs, resident warps,
	pipes and DRAM, and the processes on it. Enter attaches to one.
	On Hopper and later the figures are NVML's GPM, with PCIe and
	NVLink rates. On other GPUs it samples the counters, which add issue rate and
	L2: it lends them to any run under warptop, but keeps other profilers from
	them until it quits. If standard output is not a terminal, it prints one
	reading.

*warptop record* [_option_...] [*--*] _program_ [_arg_...]
	Run _program_ with no screen, save a snapshot and print a summary to
	standard error. Output paths are checked before the program starts. What
	was collected before a crash or Ctrl-C is saved too.

*warptop attach* [_option_...] [_pid_|_folder_]
	Watch a program that is already running. With no argument it takes the only
	one that is being recorded, or lists them: one that was started with
	*LD_PRELOAD*=_libwarptop.so_ or by *warptop record*, or was left running.
	Quitting after the program has ended saves a snapshot and removes the
	recording, unless *--kernel* was given or the recording is outside
	*WARPTOP_DIR*. With no terminal, it prints a report of the run so far.

	_pid_ may be any CUDA process of yours, on x86-64. If it is not being
	recorded, warptop loads the collector into it through *ptrace*(2). On a
	terminal it asks first, unless *--yes* is given. *--sudo* here gets
	*CAP_SYS_PTRACE* for that, and no permission for the counters. When the last
	viewer leaves, a snapshot is saved and the collector goes quiet; the next
	*attach* starts afresh. Earlier launches, NVTX ranges, kernels' arguments and
	the code of earlier graphs stay unknown.

*warptop view* [_option_...] _file_
	Open a snapshot or a recording on the dashboard. It changes nothing.

*warptop report* [_option_...] _file_
	Print a snapshot or a recording to standard output: where the time went, the
	findings, and then the kernels, summed over ranks. Here and for *view*,
	_file_ may be a folder of recordings, from any number of hosts; those named
	_run-\*_ are merged. For *report*, *-* is a snapshot on standard input.

*warptop diff* [_option_...] _old_ _new_
	Compare two snapshots or recordings: the whole run, then each kernel's time
	per launch and what else moved, by the time gained or lost. A change within
	the noise is no change. Another GPU, a debug build and an exact capture are
	called out.

*warptop sweep* *--param* _name_=_a_,_b_,... [_option_...] [*--*] _program_ [_arg_...]
	For each value, or each combination of several parameters' values, build,
	run _program_ and print a row: the time from its first kernel to its last,
	GPU busy time, and its largest kernel's registers, occupancy, spills and top
	stall. The fastest is marked, or those that tie. A value that fails to build
	or run gets its reason in its row.

*warptop inspect* [_option_...] _file_
	Show the registers, shared memory, stack, spills, occupancy ceiling and
	source lines of each kernel in a program, shared library, object, archive or
	cubin. It needs no GPU. On a terminal it opens a screen, unless *--format*,
	*--source*, *--sass* or *--fail-on* is given.

*warptop occupancy* *--arch* _arch_ *--registers* _n_ *--block* _n_ [_option_...]
	Work out how many warps a launch keeps resident, what limits it, and how far
	the next steps are. It never predicts speed. On a terminal, and without
	*--format*, keys change each input and no option is needed.

*warptop demo* [_option_...] [_name_]
	Watch a tour of the sample kernels, or the sample called _name_. With no
	GPU it shows a recording of them, labelled as one.

*warptop doctor* [_option_...] [_program_ [_arg_...]]
	Try the driver, each GPU, CUPTI, the counters, the collector and the
	toolkit's tools; give the remedy for what does not work; and print the
	*LD_PRELOAD* line. It changes no setting. With _program_, which it does not
	run, it tries the CUPTI that that program would get.

# OPTIONS

*warptop* _command_ *--help* lists those that a command takes.

*-o*, *--output* _file_
	Save the snapshot as _file_, in one step. It replaces only a snapshot or an
	empty file; anything else is refused before the program starts. A run with
	no kernels never replaces one that has some. If _file_ cannot take the run,
	warptop fails, and saves it with the others under *FILES*.

*--prometheus* _file_
	Replace _file_ every two seconds, and at the end, with the run so far in
	Prometheus's text format. Name a _.prom_ file in the folder of
	node_exporter's textfile collector. A file that holds anything but warptop's
	metrics is refused.

*--timeline* _file_
	For *record*: save every kernel, copy, CUDA call, NVTX range and hold in the
	Trace Event Format, which Perfetto opens. It is written as the program runs,
	with bounded memory. A file that holds anything but an earlier timeline is
	refused.

*--format* _format_
	*text* (the default), *json* (a snapshot), *csv*, *markdown* or
	*prometheus*. *inspect*, *occupancy* and *doctor* take *text* and *json*;
	*diff* and *sweep* take all but *prometheus*. *report* also takes *brief*:
	the answer alone, as JSON of at most 8 KB. *report* and *diff* also take
	*html*: one page that needs no network.

*--top* _n_
	For *report*: list at most _n_ kernels and _n_ findings, in any format but
	*json*.

*--kernel* _regex_
	Keep only the kernels whose mangled or demangled name matches, as
	*grep -E* would. The others still count towards GPU time. For *report*,
	*view*, *diff* and *attach*, the name that tables show matches too, and may
	be given just as it is printed.

*--range* _regex_
	For *report*: keep only the launches made in NVTX ranges whose path, such as
	_step/forward_, matches. Figures that also cover launches elsewhere are
	marked as mixed. Launches from *cudaProfilerStart* to *cudaProfilerStop* are
	in the range _cudaProfilerStart_.

*--rank* _n_, *--pid* _pid_
	For *report*: keep only the kernels of that process.

*--complete*
	Run the program again until every figure is in, with one instrument a run.
	The first run has the program's streams and exit status, gives times and
	stalls, and holds no launch. Later runs have no output, and no input unless
	that is a file; they count a few launches of each row exactly, and sample
	graphs. Whatever else the program does, such as writing files, it does each
	time. A row whose code, shape or time differs in a later run gets nothing
	from it, and a later run that hangs is stopped. With *--exact*, a later run
	replays launches outside graphs. It excludes *--trace-only* and *--overhead*.

*--exact*
	Capture every kernel exactly, as *x* does for the selected one. This adds
	sectors per request, hit rates, bank conflicts, active threads and FLOPs.
	Each pass takes one launch, and nothing is run twice. A captured launch
	runs alone, so a kernel that waits for another, or for the host, hangs;
	leave it out with *--kernel*. Graph launches stay sampled. Among more than
	16 rows, one with under 1% of the time gets only the first pass.

*--trace-only*
	Time launches, and leave the GPU's counters alone. Stalls, achieved
	occupancy and traffic are then unknown.

*-y*, *--yes*
	For *attach*: load the collector into the process without asking.

*--seconds* _seconds_
	For *attach* with no terminal, on a process that it has entered: collect for
	so long before the report, in place of 5 seconds.

*--sudo*
	Get permission to read the GPU's counters from *sudo*(8), which asks once.
	The program keeps its user, groups, environment, descriptors and limits, and
	gains only *CAP_PERFMON*, or *CAP_SYS_ADMIN* before driver 565. It needs
	*setpriv*(1). It also serves *doctor*, and *warptop* with no program.

*--skip* _seconds_
	Leave warm-up out: whatever starts on the GPU until _seconds_ after each
	process's first launch. Sampling begins after it. On the dashboard, *z*
	leaves out all so far. Reports say what was left out.

*--overhead* _pct_
	Pause the trace and the samplers for as long as it takes to cost about _pct_
	percent of the time, from 0.1; 100 traces every launch. Launches are counted
	meanwhile, and their GPU time is extrapolated and marked *e*. Without this
	option the budget is 0.5, after the first 5 s of busy launching; or 100 with
	*--timeline*, *--exact* or a CUPTI before 13.0 Update 1. It covers what
	pausing can win back: launch calls stay a little slower throughout.

*--source-map* _old_=_new_
	Look in the folder _new_ for source files that were built in _old_. It may be
	repeated.

*--embed-source*
	Put the text of the kernels' source files in the snapshot, or their hot lines
	in the HTML page. Otherwise neither holds any.

*--arch* _arch_
	An architecture, from *sm_75* to *sm_121*. For *inspect*, only its code.

*--block* _shape_
	Threads per block, such as *256* or *16x16*. With it, *inspect* also gives
	each line's access patterns: strides, sectors and bank conflicts. Without
	it, *inspect* gives each kernel's occupancy at its best block size.

*--registers* _n_, *--shared* _bytes_, *--barriers* _n_
	Registers per thread; static and dynamic shared memory, and named barriers,
	per block. *48K* is 49152 bytes.

*--carveout* _bytes_
	The part of an SM's cache that the program asks to be shared memory.

*--source*, *--sass*
	Print the source lines of every chosen function, however many there are;
	with *--sass*, their machine code too.

*--fail-on* _list_
	Exit with 1 if any function has *spills*, or uses any *local* memory. Give
	one, or both with a comma. Otherwise, exit with 2 if part of the file could
	not be judged, as with PTX or LTO code.

*--build* _command_
	A command for *sh*(1) to run before each run of the program. On the
	dashboard, *r* builds and runs again, and the last run becomes the baseline.
	A build that fails shows its output, and the last run stays on screen.

*--watch* _path_
	Do as *r* does whenever _path_ changes, stopping the program if need be. In a
	folder, only source files and build scripts count. It may be repeated.

*--baseline* _file_
	Show the change against a snapshot or recording. It stays the baseline when
	the program runs again, until F7 picks another.

*-p*, *--param* _name_=_a_,_b_,...
	Try each value in place of *{*_name_*}*, in *--build* and in the program's
	command. A value stays one word, whatever it holds; *\\,* is a comma within
	one. It may be repeated, for up to 1000 combinations.

*--by* _time_
	Make *diff* or *sweep* compare runs in *total*, or per *launch*, which
	discounts changed launch counts. By default (*auto* for *diff*, *both* for
	*sweep*) they compare per round if the program runs for a fixed time, and else
	in total; in a sweep, a run with fewer rounds then has to lead by each.

*--keep* _folder_
	Save the snapshot of row _n_ of a sweep as _folder_/_n_.json, by the rules of
	*--output*.

*--fail-slower* _pct_
	Exit with 1 if GPU busy time rose by more than _pct_ percent and by more than
	its noise; if a kernel with 1% or more of the time did, unless busy time fell
	by more than _pct_ percent; if either run died or lost its times; or if the
	runs' work cannot be compared.

*-h*, *--help*
	Print help, for warptop or for a command.

*--version*
	Print the version.

# THE PROGRAM

The program keeps its arguments, environment, signal dispositions and mask, and
redirected streams. warptop adds only *CUDA_INJECTION64_PATH*,
*NVTX_INJECTION64_PATH* and the *WARPTOP_* variables below.

Under the dashboard, those of its streams that were the terminal go to a pane,
where it can be typed to. A process called *wt-keeper* copies that output to a
log, so the program never waits for the screen, and goes on if warptop is
stopped, killed or quit with "leave running". *warptop attach* then shows its
kernels and output again, but it can no longer be typed to. Each time that the
log reaches 256 MiB, its older half is dropped.

If standard output or error is piped to something that uses the terminal, as with
*| tee log* or *| less*, there is no dashboard, and the report follows at the end.
Output that ends in a file, as with *> log* or *| gzip > log.gz*, leaves the
dashboard on.

With no screen, the program shares warptop's terminal and process group. HUP,
INT, QUIT, TERM, USR1, USR2 and ALRM reach it once, whether they are sent to
warptop or to the group.

If processes that the program started outlive it, warptop saves the run so far
and leaves the recording for *warptop attach*.

# SECRETS

The value of an argument that names a token, key, secret or password is recorded
as _\*\*\*_, and so is a password in a URL. Markdown and HTML name the program
without its arguments, and CSV and Prometheus's format hold neither. The log of the program's
output is kept as it was printed, where only you can read it.

# EXIT STATUS

warptop exits as the program did, and dies by the same signal. Quitting with
"leave running" gives 0. If a signal ends the dashboard, warptop saves a run that
has ended or leaves the program running, and dies by that signal. Its own statuses are:

*1*
	*--fail-slower*, *--fail-on* or one of *doctor*'s checks failed, or *sweep*
	could time no value.

*2*
	Wrong usage or input; *--fail-on* could not judge part of the file; or the
	program succeeded and the run could not be saved whole where it was asked
	for. If it could be saved nowhere, the recording stays.

*126*
	The program cannot be executed.

*127*
	The program was not found.

# ENVIRONMENT

*WARPTOP_DIR*
	Where recordings are made. It must be your own folder, and not a symbolic
	link.

*WARPTOP_KERNEL*, *WARPTOP_SKIP*, *WARPTOP_OVERHEAD*, *WARPTOP_EXACT*, *WARPTOP_TRACE_ONLY*
	*--kernel*, *--skip*, *--overhead* and, when 1, *--exact* and *--trace-only*,
	for a program started with *LD_PRELOAD*.

*WARPTOP_RECORDING*
	Set by warptop: the recording that the program's processes join.

*WARPTOP_INSTRUMENT*
	Set by warptop: the one instrument of a run of *--complete*.

*WARPTOP_TIMELINE*
	Set by warptop, for *--timeline*.

*CUDA_INJECTION64_PATH*
	Set by warptop, so that the driver loads the collector. warptop refuses to
	run a program if another tool has set it.

*NVTX_INJECTION64_PATH*
	Set by warptop, so that the collector sees NVTX ranges. If another tool has
	set it, it stays, and there are no ranges.

*WARPTOP_CUPTI*
	The CUPTI library to use, or its folder. It replaces the search for the copy
	that gives most.

*WARPTOP_NO_STACKS*
	When 1, no call stack is taken, so kernels and idle time name no line.

*WARPTOP_DEBUG*
	When 1, the collector says on standard error what it does with the counters,
	and for how long it holds the program.

*WARPTOP_CUDA_TOOLS*
	Folders, separated by colons, that hold *nvdisasm* and *cuobjdump*. They
	replace the search of *PATH* and the usual toolkit folders.

*TMPDIR*
	Where *inspect* keeps a file's cubins while it runs.

*TERM*
	A type that is not installed is taken for an xterm. With *dumb*, or none, there
	is no dashboard.

*NO_COLOR*
	Turns colour off, if it is not empty.

# FILES

_/tmp/warptop-UID/run-\*_
	Recordings, which only their owner can enter. That of a running process is
	never removed.

_$XDG_STATE_HOME/warptop_, or _~/.local/state/warptop_
	The last 20 snapshots and the last 20 logs of programs' output. The runs of
	one dashboard count as one, of which the first and the last 20 reruns stay.
	Rename a file to keep it.

_$XDG_CACHE_HOME/warptop_, or _~/.cache/warptop_
	Disassembled code, up to 256 MiB. It is safe to delete.

# EXAMPLES

Watch a program:

	warptop ./nbody 4096

Record on a server, and read it elsewhere:

	warptop record -o run.json -- python train.py++
warptop report --format csv run.json

Build, run and compare whenever a source file is saved:

	warptop --build make --watch src ./nbody 4096

Fail a CI job if the run, or a main kernel, has become more than 5% slower:

	warptop diff --fail-slower 5 base.json run.json

Time three register caps:

	warptop sweep -p CAP=32,64,128 --build 'make -B CAP={CAP}' ./nbody

# SEE ALSO

*nvidia-smi*(1), *top*(1)
