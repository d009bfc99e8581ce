jansson_dep = dependency('jansson', version: '>= 2.11')
analysis_deps = [record_dep, cuda_dep, jansson_dep, m_dep]
analysis_sources = files('feed.c')

# Each folder includes only those before it.
subdir('util')
subdir('code')
subdir('emulation')
subdir('model')
subdir('recording')
subdir('completion')
subdir('findings')
subdir('diff')
subdir('output')

analysis_dep = declare_dependency(
  link_with: static_library('analysis', analysis_sources, dependencies: analysis_deps),
  dependencies: analysis_deps)
