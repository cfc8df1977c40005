if get_option('aiu').disabled()
  subdir_done()
endif

# All but the record layout. The tests link it to layouts of their own.
aiu_common = static_library(
  'aiu_common',
  'arming.cpp',
  'buffers.cpp',
  'emitter.cpp',
  'external_ids.cpp',
  'library.cpp',
  'loader_path.cpp',
  'plugin.cpp',
  'runtime.cpp',
  'subscription.cpp',
  'walker.cpp',
  dependencies: sdk_dep,
  gnu_symbol_visibility: 'inlineshidden',
  pic: true,
)
aiu_kwargs = plugin_kwargs + {
  'dependencies': sdk_dep,
  # As objects, since what comes from an archive is not exported.
  'objects': aiu_common.extract_all_objects(recursive: false),
  'link_args': plugin_link_args + entry_only_link_args,
}
aiu_public_layout = files('layout_public.cpp')
aiu_sdk_layout = files('layout_sdk.cpp')

aiu_roots = [get_option('aiu_sdk')]
if get_option('aiu_sdk') == ''
  aiu_roots = []
  foreach variable : ['LIBAIUPTI_INSTALL_DIR', 'RUNTIME_FULL_INSTALL_DIR', 'SENDNN_DIR']
    aiu_roots += run_command('printenv', variable, check: false).stdout().strip()
  endforeach
  aiu_roots += '/opt/ibm/spyre/runtime'
endif

aiu_args = []
foreach root : aiu_roots
  if aiu_args.length() == 0 and root != '' and fs.exists(root / 'include/libaiupti/aiupti_activity.h')
    aiu_args = ['-isystem', root / 'include/libaiupti', '-isystem', root / 'include']
    message('AIU backend: using the libaiupti SDK in', root)
  endif
endforeach

if aiu_args.length() != 0
  aiu_check = {'prefix': '#include <aiupti_activity.h>', 'args': aiu_args + '-std=c++20'}
  if cpp.get_define('AIUPTI_STAND_IN_MARKER', kwargs: aiu_check) != ''
    error('These libaiupti headers are the stand-in of the tests, whose numbers are invented')
  endif
  foreach record, define : {'MemcpyPtoP': 'PEER_COPIES', 'Thread': 'THREADS'}
    if cpp.has_type('AIUpti_Activity' + record, kwargs: aiu_check)
      aiu_args += '-DTRACEBAY_AIU_' + define
    endif
  endforeach
elif get_option('aiu_sdk') != ''
  error('aiu_sdk: there is no include/libaiupti/aiupti_activity.h in', get_option('aiu_sdk'))
else
  message('AIU backend: no libaiupti SDK, so kernels only; see the option aiu_sdk')
endif

shared_module(
  'aiu',
  aiu_args.length() != 0 ? aiu_sdk_layout : aiu_public_layout,
  cpp_args: aiu_args,
  kwargs: aiu_kwargs,
  install: true,
)

# It is preloaded into every program that is recorded where libaiupti is, so it is plain C.
shared_module(
  'hook',
  'hook/hook.c',
  c_args: '-fno-sanitize=all',
  dependencies: any_libc_dep,
  kwargs: plugin_kwargs + {'gnu_symbol_visibility': 'hidden', 'install_dir': plugin_dir / 'aiu'},
  link_args: ['-fno-sanitize=all', '-Wl,-z,nodelete', '-Wl,-z,now'],
  install: true,
)
