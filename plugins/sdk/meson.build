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

install_subdir('tracebay/sdk', install_dir: include_dir / 'tracebay', install_tag: devel_tag)
