# The peers' programs are compiled by `run`, so that the build needs no peer.
shared_module(
  'bench',
  'backend.cpp',
  dependencies: [root_dep, sdk_dep],
  name_prefix: '',
  gnu_symbol_visibility: 'inlineshidden',
  link_args: plugin_link_args,
)
foreach program : ['job', 'kernels', 'ranges']
  executable(
    program,
    program + '.cpp',
    dependencies: [root_dep, sdk_dep, tracebay_dep],
  )
endforeach
