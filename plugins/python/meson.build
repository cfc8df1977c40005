shared_module(
  'python',
  'frames.cpp',
  'interpreter_hooks.cpp',
  'plugin.cpp',
  'stacks.cpp',
  dependencies: sdk_dep,
  link_args: plugin_link_args + entry_only_link_args,
  install: true,
  kwargs: plugin_kwargs,
)
