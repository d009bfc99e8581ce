cmocka_dep = dependency('cmocka', required: get_option('tests'))
if not cmocka_dep.found()
  subdir_done()
endif
if cmocka_dep.version().version_compare('>= 2')
  # It deprecates assert_in_range, for names that cmocka 1 lacks.
  cmocka_dep = declare_dependency(dependencies: cmocka_dep,
                                  compile_args: '-Wno-deprecated-declarations')
endif

# Each folder adds its cmocka programs, and names itself in pytest_folders if it has Python tests.
pytest_folders = []
pytest_env = { 'PYTHONDONTWRITEBYTECODE': '1' }
pytest_depends = []

subdir('analysis')
subdir('code')
subdir('collectors')
subdir('commands')
subdir('loop')
subdir('findings')
subdir('screen')
subdir('package')

pytest_folders += ['machine', 'project']
if have_cuda
  pytest_folders += 'kernels'
  pytest_env += { 'WARPTOP_SAMPLES': samples_exe.full_path() }
  pytest_depends += samples_exe
endif
if fs.is_dir('gpu') and 'gpu' not in pytest_folders
  pytest_folders += 'gpu'
endif

# The distribution installs pytest for its own Python, which need not be the first on PATH.
test_python = disabler()
pythons = get_option('python') != '' ? [get_option('python')] : ['python3', '/usr/bin/python3']
foreach name : pythons
  python = find_program(name, required: false)
  if python.found() and run_command(python, '-c', 'import pytest', check: false).returncode() == 0
    test_python = python
  endif
endforeach
if is_disabler(test_python)
  assert(not get_option('tests').enabled(), 'The tests need pytest: install python3-pytest.')
  warning('Found no pytest, so only the C tests will run.')
  subdir_done()
endif

# Slow folders are split into shards, so that every core has work.
pytest_shards = { 'collectors': 4, 'screen': 2 }

# Each is a name, a folder, a suite and pytest's arguments.
pytest_runs = []
foreach folder : pytest_folders
  shards = pytest_shards.get(folder, 1)
  # ./dev test runs the suite 'standin' in its sanitized build, and 'python' in the plain one.
  suite = folder == 'collectors' ? 'standin' : 'python'
  marks = suite == 'standin' ? ['-m', 'not unsanitized'] : []
  foreach shard : range(1, shards + 1)
    name = '-'.join([folder, suite] + (shards > 1 ? [shard.to_string()] : []))
    pytest_runs += [[name, folder, suite, marks + '--shard=@0@/@1@'.format(shard, shards)]]
  endforeach
  if suite == 'standin'
    pytest_runs += [[folder + '-python', folder, 'python', ['-m', 'unsanitized']]]
  endif
endforeach

# The collector may be preloaded ahead of ASan, and keeps its memory until the process ends.
pytest_env += { 'ASAN_OPTIONS': 'verify_asan_link_order=0:detect_leaks=0' }

foreach run : pytest_runs
  folder = run[1]
  test(run[0], test_python,
    args: ['-m', 'pytest', '-rfEs', '-p', 'no:cacheprovider', meson.current_source_dir() / folder,
           run[3]],
    env: pytest_env + { 'WARPTOP': warptop_exe.full_path() },
    depends: [warptop_exe, pytest_depends],
    suite: run[2],
    is_parallel: folder != 'gpu',
    timeout: 1800)
endforeach
