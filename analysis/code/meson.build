# Where warptop looks for nvdisasm and cuobjdump when they are not on PATH.
tool_folders = nvcc.found() ? [cuda_path / 'bin'] : []
foreach name : ['nvdisasm', 'cuobjdump']
  tool = find_program(name, required: false)
  if tool.found() and fs.parent(tool.full_path()) not in tool_folders
    tool_folders += fs.parent(tool.full_path())
  endif
endforeach
if get_option('portable')
  tool_folders = []
endif
configure_file(output: 'tool_folders.h',
  configuration: { 'WARPTOP_TOOL_FOLDERS': '"' + ':'.join(tool_folders) + '"' })

cc.has_header('uthash.h', required: true)
analysis_deps += [dependency('libdw'), dependency('libelf'), dependency('zlib'), threads_dep]
analysis_sources += files(
  'architecture.c',
  'arithmetic.c',
  'binary.c',
  'cache.c',
  'callgraph.c',
  'code.c',
  'cubin.c',
  'describe.c',
  'disassemble.c',
  'dwarf_files.c',
  'fatbin.c',
  'fatbin_header.c',
  'flow.c',
  'host_object.c',
  'lines.c',
  'listing.c',
  'occupancy.c',
  'occupancy_model.c',
  'omissions.c',
  'opcode.c',
  'pc_samples.c',
  'sass.c',
  'source.c',
  'source_page.c',
  'store.c',
  'tool.c',
)
