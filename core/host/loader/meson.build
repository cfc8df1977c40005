loader_dep = declare_dependency(
  link_with: static_library(
    'loader',
    'discovery.cpp',
    'library_file.cpp',
    'plugin.cpp',
    'selection.cpp',
    cpp_args: '-DBOOST_DLL_USE_STD_FS',
    dependencies: [support_dep, dl_dep, boost_dep],
    kwargs: core_kwargs,
  ),
  dependencies: [support_dep, dl_dep],
)
