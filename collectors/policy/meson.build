policy_sources = files('attribute.c', 'coverage.c', 'duty.c', 'newcomers.c', 'rhythm.c',
  'schedule.c', 'span.c', 'timeline.c', 'turn.c')
