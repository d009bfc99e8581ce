stacks_sources = files(
  'cfi.c',
  'objects.c',
  'python.c',
  'python_lines.c',
  'safe_read.c',
  'stack_table.c',
  'stacks.c',
  'unwind.c',
)
