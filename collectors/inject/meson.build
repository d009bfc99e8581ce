cc.has_header('uthash.h', required: true)
cc.has_header('xxhash.h', required: true)

inject_sources = files(
  'attach_guard.c',
  'quiet.c',
  'recorder.c',
  'segments.c',
  'serialize.c',
  'serialize_stacks.c',
  'worker.c',
)
