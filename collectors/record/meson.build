# Static, so that the collector still depends on libc alone.
iberty_dep = cc.find_library('iberty', static: true, has_headers: 'libiberty/demangle.h')

record_sources = files(
  'cubin_file.c', 'folder.c', 'nvinfo.c', 'plan.c', 'redact.c', 'secret.c', 'settings.c',
  'stall.c', 'symbol.c')
record_dep = declare_dependency(
  link_with: static_library('record', record_sources,
    include_directories: root_include,
    gnu_symbol_visibility: 'hidden'),
  include_directories: root_include,
  dependencies: iberty_dep)

# Only the injected library has this.
injected_record_sources = files('log.c')
