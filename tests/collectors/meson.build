gate_args = []
if cc.links('int main(void) { return 0; }', args: '-fsanitize=thread', name: 'ThreadSanitizer')
  gate_args = ['-fsanitize=thread']
endif
test('collectors-gate',
  executable('test_gate', 'test_gate.c', '../../collectors/hooks/gate.c',
    include_directories: root_include,
    dependencies: [cmocka_dep, threads_dep],
    c_args: gate_args,
    link_args: gate_args,
    override_options: ['b_sanitize=none']),
  suite: 'collectors',
  timeout: 300)

policy_dep = declare_dependency(
  link_with: static_library('policy', policy_sources, 'simulation.c',
    '../../collectors/totals/attribute.c', '../../collectors/totals/span.c',
    '../../collectors/totals/history.c', '../../collectors/totals/timeline.c',
    include_directories: root_include),
  include_directories: root_include)
foreach name : ['attribute', 'duty_cycle', 'pause_sample', 'schedule', 'timeline', 'trace_cost']
  test('collectors-' + name,
    executable('test_' + name, 'test_' + name + '.c', dependencies: [policy_dep, cmocka_dep, m_dep]),
    suite: 'collectors',
    timeout: 300)
endforeach

test('collectors-launch_table',
  executable('test_launch_table', 'test_launch_table.c', '../../collectors/hooks/launch_table.c',
    include_directories: root_include,
    dependencies: cmocka_dep),
  suite: 'collectors')

# The linker drops what runs in a callback.
test('collectors-idle',
  executable('test_idle', 'test_idle.c', '../../collectors/hooks/host_calls.c',
    '../../collectors/totals/host_totals.c', '../../collectors/totals/idle.c',
    include_directories: root_include,
    dependencies: cmocka_dep,
    c_args: '-ffunction-sections',
    link_args: '-Wl,--gc-sections'),
  suite: 'collectors')

test('collectors-redact',
  executable('test_redact', 'test_redact.c', dependencies: [record_dep, cmocka_dep]),
  suite: 'collectors')

if not have_cuda
  subdir_done()
endif

test('collectors-policy',
  executable('test_policy', 'test_policy.c',
    dependencies: [policy_dep, cupti_headers_dep, cmocka_dep]),
  suite: 'collectors')

# The linker drops quiesce, which needs a driver; the stand-in's tests cover it.
test('collectors-quiesce',
  executable('test_quiesce', 'test_quiesce.c', '../../collectors/sampling/quiesce.c',
    include_directories: root_include,
    dependencies: [cupti_headers_dep, cmocka_dep],
    c_args: '-ffunction-sections',
    link_args: '-Wl,--gc-sections,--wrap=clock_gettime,--wrap=nanosleep'),
  suite: 'collectors')

cubins = files('../code/fixtures/cuda12/kernels.cubin')
foreach arch : ['sm_75', 'sm_86', 'sm_90']
  cubins += custom_target(input: '../code/fixtures/cuda12.cu', output: arch + '.cubin',
    build_by_default: true, # from Meson 1.7, being a test's argument is not enough
    command: [nvcc, '-cubin', '-arch=' + arch, '-o', '@OUTPUT@', '@INPUT@'])
endforeach
test('collectors-modules',
  executable('test_modules', 'test_modules.c',
    '../../collectors/hooks/modules.c',
    dependencies: [record_dep, cmocka_dep, threads_dep]),
  args: cubins,
  suite: 'collectors',
  timeout: 300)

subdir('hollow')

# These load a real CUPTI, which uses RTLD_DEEPBIND, which ASan refuses.
real_cupti_dep = declare_dependency(
  link_with: static_library('gpu', cupti_sources, record_sources,
    dependencies: [cupti_headers_dep, iberty_dep],
    override_options: ['b_sanitize=none']),
  dependencies: [cupti_headers_dep, iberty_dep, hollow_driver_dep])
test_chips = executable('test_chips', 'test_chips.c',
  dependencies: [real_cupti_dep, cmocka_dep],
  override_options: ['b_sanitize=none'])
which_cupti = executable('which_cupti', 'which_cupti.c',
  dependencies: real_cupti_dep,
  override_options: ['b_sanitize=none'])
pytest_depends += [test_chips, which_cupti]

test('collectors-chips', test_chips,
  env: { 'CUDA_HOME': cuda_path },
  suite: 'collectors',
  timeout: 300)

subdir('standin')

pytest_folders += 'collectors'
