policy_sources = files(
  'coverage.c',
  'demand.c',
  'duty_cycle.c',
  'pause_sample.c',
  'periodicity.c',
  'schedule.c',
  'schedule_next.c',
  'slice.c',
  'trace_cost.c',
)
