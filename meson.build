project(
  'tracebay',
  'c',
  'cpp',
  version: '0.1.0',
  meson_version: '>=1.0',
  default_options: [
    'c_std=c11',
    'cpp_std=c++20',
    'warning_level=2',
    'optimization=2',
    'debug=false',
    'libdir=lib',
    'pkgconfig.relocatable=true',
  ],
)

fs = import('fs')
cpp = meson.get_compiler('cpp')
sanitized = get_option('b_sanitize') != 'none'
one_plugin = get_option('plugin') != ''

add_project_arguments(
  '-D_GNU_SOURCE',
  '-DTRACEBAY_RELEASE="@0@"'.format(meson.project_version()),
  '-Wshadow',
  # Designated initialisers rely on the other members being zero.
  '-Wno-missing-field-initializers',
  '-ffunction-sections',
  '-fdata-sections',
  language: ['c', 'cpp'],
)

# What enters a traced process brings its own hidden C++ runtime: a preloaded system libstdc++
# would displace the newer one that a conda program needs. Sanitizers need the shared one.
static_runtime_args = sanitized ? [] : ['-static-libstdc++', '-static-libgcc']
in_process_link_args = static_runtime_args + [
  '-Wl,--exclude-libs,ALL',
  '-Wl,--gc-sections',
  '-Wl,-z,nodelete',
  '-Wl,-z,now',
]

bin_dir = get_option('bindir')
lib_dir = get_option('libdir')
if get_option('python')
  # A wheel holds a whole prefix inside its package.
  python = import('python').find_installation(pure: false)
  package_dir = python.get_install_dir() / 'tracebay'
  bin_dir = package_dir / 'bin'
  lib_dir = package_dir / 'lib'
endif
plugin_dir = lib_dir / 'tracebay' / 'plugins'

root_dep = declare_dependency(include_directories: '.')
threads_dep = dependency('threads')
dl_dep = cpp.find_library('dl')
# For what is preloaded. musl lacks the fortified functions.
any_libc_dep = declare_dependency(
  compile_args: '-U_FORTIFY_SOURCE',
  include_directories: 'plugins/sdk/preload',
  dependencies: dl_dep,
)
json_dep = dependency('nlohmann_json', include_type: 'system', required: not one_plugin)

# As scripts/build-plugin does it: the headers are an installation's, and the prefix gets the plugin.
if one_plugin
  installed_dep = dependency('tracebay', method: 'pkg-config', version: meson.project_version())
  sdk_dep = declare_dependency(
    dependencies: [installed_dep.partial_dependency(compile_args: true), dl_dep, threads_dep],
  )
  plugin_dir = get_option('prefix')
  subdir('plugins/sdk')
  subdir('plugins' / get_option('plugin'))
  subdir_done()
endif

fmt_dep = declare_dependency(
  compile_args: '-DFMT_HEADER_ONLY',
  dependencies: dependency('fmt').partial_dependency(includes: true),
)
xxhash_dep = declare_dependency(
  compile_args: '-DXXH_INLINE_ALL',
  dependencies: dependency('libxxhash').partial_dependency(includes: true),
)
zstd_dep = dependency('libzstd', static: true)
zlib_dep = dependency('zlib', static: true)
# It packs whole blocks as tightly as zlib in half the time, but cannot stream.
deflate_dep = dependency('libdeflate', static: true)

subdir('abi')
subdir('core')
subdir('plugins')
subdir('cli')
subdir('python')

if get_option('tests')
  subdir('tests')
  subdir('bench')
endif
if get_option('tests') or get_option('fuzz')
  subdir('tests/fuzz')
endif
