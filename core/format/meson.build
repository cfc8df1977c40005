checksums = []
foreach name, arguments : {'portable': [], 'avx2': '-mavx2'}
  if name == 'portable' or host_machine.cpu_family() == 'x86_64'
    checksums += static_library(
      name + '_checksum',
      'checksum.cpp',
      cpp_args: ['-DCHECKSUM_NAME=@0@_checksum'.format(name), arguments],
      dependencies: [root_dep, xxhash_dep],
      kwargs: core_kwargs,
    )
  endif
endforeach

format_dep = declare_dependency(
  link_with: static_library(
    'format',
    'chunk_index.cpp',
    'file_names.cpp',
    'packing.cpp',
    'sealing.cpp',
    dependencies: [root_dep, zstd_dep],
    link_with: checksums,
    kwargs: core_kwargs,
  ),
  dependencies: root_dep,
)
