subdir('record')
subdir('policy')
subdir('totals')

# It needs none of the toolkit's headers.
gpm_sources = files('cupti/gpm.c')
if have_cuda
  subdir('cupti')
endif
subdir('probe')
if not have_cuda
  subdir_done()
endif
subdir('stacks')
subdir('hooks')
subdir('sampling')
subdir('inject')

# Loaded into other programs: it links to libc alone, exports only its entry points, and is never
# unloaded. A sanitized build of it works only in sanitized programs, such as the stand-in's.
collector_lib = shared_module('warptop',
  'inject/entry.c', inject_sources, sampling_sources, totals_sources, hooks_sources,
  stacks_sources, policy_sources, cupti_sources, gpm_sources, injected_record_sources, record_sources,
  dependencies: [cupti_headers_dep, iberty_dep, threads_dep],
  # utlist asserts. With -fno-plt, which conda and Arch set, its call of _exit can go through the
  # program's own import, and that has been redirected to the collector.
  c_args: ['-DNDEBUG', '-fplt'],
  gnu_symbol_visibility: 'hidden',
  link_args: ['-Wl,--exclude-libs,ALL', '-Wl,-z,nodelete',
              get_option('b_lundef') ? '-Wl,-z,defs' : []],
  install: true,
  install_dir: private_libdir)
