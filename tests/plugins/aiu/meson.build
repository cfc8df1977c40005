if get_option('aiu').disabled()
  subdir_done()
endif

# tests/support/aiu.py arranges these files as an install. None of them is installed.
aiu_layouts = {
  'older': [],
  'newest': ['-DTRACEBAY_AIU_PEER_COPIES', '-DTRACEBAY_AIU_THREADS'],
  'newer': ['-DTRACEBAY_AIU_PEER_COPIES'],
}
foreach layout, defines : aiu_layouts
  headers = include_directories('stand_in' / layout / 'include/libaiupti')
  shared_module(
    'plugin_' + layout,
    aiu_sdk_layout,
    include_directories: headers,
    cpp_args: defines,
    kwargs: aiu_kwargs,
  )
  stand_in = shared_module(
    'aiupti_' + layout,
    'stand_in/library.cpp',
    'stand_in/records.cpp',
    include_directories: headers,
    cpp_args: defines,
    link_args: in_process_link_args,
    kwargs: unit_test_kwargs,
  )
endforeach

shared_module(
  'aiupti_without_flush',
  objects: stand_in.extract_all_objects(recursive: false),
  link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'stand_in/without_flush.map',
)
# The installed plugin is this one too, except on a machine that has IBM's SDK.
shared_module('plugin_public', aiu_public_layout, kwargs: aiu_kwargs)
shared_module('flex', 'stand_in/flex.c')
shared_module('flex_with_ids', 'stand_in/flex.c', 'stand_in/flex_ids.cpp', link_args: in_process_link_args)
