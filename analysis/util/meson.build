cc.has_header('xxhash.h', required: true)
analysis_sources += files(
  'error.c',
  'hash.c',
  'memory.c',
  'packed.c',
  'replace.c',
  'strbuf.c',
  'text.c',
  'xdg.c',
)
