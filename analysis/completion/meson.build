analysis_sources += files(
  'amend.c',
  'join.c',
  'join_counted.c',
  'join_sampled.c',
  'needs.c',
  'picks.c',
  'planning.c',
)
