cupti_sources = files(
  'api.c',
  'chips.c',
  'config.c',
  'counters.c',
  'device.c',
  'locate.c',
  'lock.c',
  'pc.c',
  'pm.c',
  'primer.c',
  'range_batch.c',
  'range_calls.c',
  'range_group.c',
  'range_profiler.c',
  'redirect.c',
)
cupti_headers_dep = declare_dependency(
  include_directories: [root_include, include_directories('shim')],
  dependencies: [cuda_dep, dl_dep])
