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

writer_dep = declare_dependency(
  link_with: static_library(
    'writer',
    'array_entry.cpp',
    'capture.cpp',
    'chunk_pool.cpp',
    'definitions.cpp',
    'descriptions.cpp',
    'disk_floor.cpp',
    'host_clock.cpp',
    'reclaim_fence.cpp',
    'ledger.cpp',
    'pool_memory.cpp',
    'private_file.cpp',
    'producer.cpp',
    'record_entry.cpp',
    'writer.cpp',
    dependencies: [support_dep, json_dep],
    link_with: checksums,
    kwargs: core_kwargs,
  ),
  dependencies: support_dep,
)
