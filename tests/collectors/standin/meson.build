standin_args = ['-Wno-unused-parameter']

standin_cuda = shared_library('cuda', 'call.c', 'device.c', 'driver.c', 'faults.c',
  soversion: 1,
  c_args: standin_args,
  dependencies: [cupti_headers_dep, threads_dep])

standin_cupti = shared_library('cupti',
  'activity.c', 'callbacks.c', 'host.c', 'instrument.c', 'pc.c', 'pm.c', 'range.c',
  soversion: 13,
  link_args: '-Wl,-z,relro,-z,now', # the harder case for redirecting its strdup
  c_args: standin_args + '-DSTANDIN_CUPTI_VERSION=130001',
  link_with: standin_cuda,
  dependencies: [cupti_headers_dep, threads_dep])

# libcupti.so.12, from before the counters. Two targets cannot both be named cupti.
standin_old_cupti = shared_library('libcupti.so',
  'activity.c', 'callbacks.c', 'host.c', 'instrument.c', 'pc.c',
  name_prefix: '',
  name_suffix: '12',
  c_args: standin_args + '-DSTANDIN_CUPTI_VERSION=18',
  link_with: standin_cuda,
  dependencies: [cupti_headers_dep, threads_dep])

standin_program = executable('program', 'program.c', 'profiler.c', 'waits.c',
  c_args: standin_args + '-DSTANDIN_CUBIN="@0@"'.format(
    meson.project_source_root() / 'tests/code/fixtures/cuda12/kernels.cubin'),
  link_with: standin_cuda,
  dependencies: [cupti_headers_dep, threads_dep, dl_dep])

pytest_env += { 'WARPTOP_STANDIN': meson.current_build_dir() }
pytest_depends += [collector_lib, standin_cupti, standin_old_cupti, standin_program]
