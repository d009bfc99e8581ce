telemetry_dep = declare_dependency(
  link_with: static_library('telemetry', gpm_sources, 'gpm_history.c', 'nvml.c', 'telemetry.c',
    include_directories: root_include,
    dependencies: [dl_dep, m_dep, threads_dep]),
  include_directories: root_include,
  dependencies: [dl_dep, m_dep, threads_dep])

probe_sources = files('nvml_poll.c', 'child.c')
probe_deps = [record_dep, telemetry_dep]
if have_cuda
  probe_sources += [files('examine.c', 'sample.c', 'setup.c'), cupti_sources]
  probe_deps += cupti_headers_dep
else
  probe_sources += files('absent.c')
endif

probe_dep = declare_dependency(
  link_with: static_library('probe', probe_sources, dependencies: probe_deps),
  dependencies: telemetry_dep)
