if not have_cuda
  subdir_done()
endif

# nvcc is called directly: Meson's own CUDA support would apply the C options, sanitizers included.
# All machine code comes from one PTX file, so the slow front end runs once for each source.
known_archs = run_command(nvcc, '--list-gpu-code', check: true).stdout().split()
sample_code = ['compute_75']
foreach arch : get_option('sample_archs')
  if arch in known_archs
    sample_code += arch
  else
    warning('This nvcc cannot compile for @0@; the samples leave it out.'.format(arch))
  endif
endforeach
sample_gencode = ['-arch=compute_75', '-code=' + ','.join(sample_code)]

# The CPU's results must match to the bit, so it may not fuse operations of its own accord.
sample_args = ['-std=c++17', '-Xcompiler=-Wall,-Wextra,-Wno-unknown-pragmas,-ffp-contract=off']
if get_option('werror')
  sample_args += ['-Werror=all-warnings', '-Xcompiler=-Werror']
endif

sample_sources = [
  'harness/device.cpp',
  'harness/main.cpp',
  'harness/run.cpp',
  'atomics.cu',
  'bank_conflicts.cu',
  'barrier.cu',
  'constant_divergence.cu',
  'copy_bound.cu',
  'debug_build.cu',
  'divergence.cu',
  'exposed_latency.cu',
  'fma_chain.cu',
  'fp64.cu',
  'grids.cu',
  'imbalance.cu',
  'indexed_array.cu',
  'l2_resident.cu',
  'launch_bound.cu',
  'low_reuse.cu',
  'narrow_access.cu',
  'reads.cu',
  'registers.cu',
  'scattered_gather.cu',
  'shallow_pipeline.cu',
  'slow_math.cu',
  'stream_copy.cu',
  'tiled_sgemm.cu',
  'uncoalesced.cu',
]
if cc.has_header('cublas_v2.h', dependencies: cuda_dep)
  sample_sources += 'tensor_gemm.cpp'
endif

compile_sample = [nvcc, sample_args, sample_gencode,
                  '-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT@']
sample_objects = [custom_target(
  input: 'debug_build.cu',
  output: 'debug_build_G.o',
  depfile: 'debug_build_G.d',
  command: [compile_sample, '-G'])]
# Line tables name the sources by this folder; an installed warptop maps it to its own copy.
configure_file(output: 'source_folder.h',
  configuration: { 'SOURCE_FOLDER': 'R"folder(' + meson.current_source_dir() + ')folder"' })
foreach source : sample_sources
  includes = source == 'harness/main.cpp' ? ['-I', meson.current_build_dir()] : []
  sample_objects += custom_target(
    input: source,
    output: '@BASENAME@.o',
    depfile: '@BASENAME@.d',
    command: [compile_sample, '-lineinfo', includes])
endforeach

samples_exe = custom_target(
  input: sample_objects,
  output: 'warptop-samples',
  command: [nvcc, sample_gencode, '--cudart=static', '--no-device-link',
            '@INPUT@', '-o', '@OUTPUT@'],
  install: true,
  install_dir: private_libdir,
  install_mode: 'rwxr-xr-x')
