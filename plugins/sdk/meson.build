# For a plugin that exports its entry alone.
entry_only_link_args = ['-Wl,--version-script=' + meson.current_source_dir() / 'entry_only.map']

# Pass as `kwargs` to shared_module.
plugin_kwargs = {
  'name_prefix': '',
  'gnu_symbol_visibility': 'inlineshidden',
  'install_dir': plugin_dir,
}
plugin_link_args = in_process_link_args + (sanitized ? [] : ['-Wl,--no-undefined'])
plugin_link_args += cpp.get_supported_link_arguments(
  '-Wl,-T,' + meson.current_source_dir() / 'no_exit_handlers.ld',
)

if one_plugin
  subdir_done()
endif

sdk_dep = declare_dependency(include_directories: '.', dependencies: [abi_dep, dl_dep, threads_dep])

install_subdir('tracebay/sdk', install_dir: get_option('includedir') / 'tracebay')

# A wheel too has all that a plugin is built against.
if get_option('python')
  in_wheel = {'install_dir': package_dir / 'include/tracebay', 'install_tag': 'python-runtime'}
  install_subdir('tracebay/sdk', kwargs: in_wheel)
  install_data('../../abi/tracebay/plugin.h', kwargs: in_wheel)
  configure_file(
    input: 'wheel.pc.in',
    output: 'tracebay.pc',
    configuration: {'version': meson.project_version()},
    kwargs: in_wheel + {'install_dir': lib_dir / 'pkgconfig'},
  )
endif
