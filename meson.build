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
    # Each target as one file: most of the time goes into headers and their templates.
    'unity=on',
    'unity_size=100',
    'libdir=lib',
    'pkgconfig.relocatable=true',
  ],
)

fs = import('fs')
cpp = meson.get_compiler('cpp')
sanitized = get_option('b_sanitize') != 'none'
one_plugin = get_option('plugin') != ''

if cpp.get_id() == 'gcc' and cpp.version().version_compare('<12')
  error('GCC 12 or newer is needed, and this is', cpp.version() + '; scripts/package brings its own')
endif

add_project_arguments(
  '-D_GNU_SOURCE',
  '-DTRACEBAY_RELEASE="@0@"'.format(meson.project_version()),
  # In one file, a name may shadow that of another file.
  cpp.get_supported_arguments('-Wshadow=local'),
  # Designated initialisers rely on the other members being zero.
  '-Wno-missing-field-initializers',
  '-ffunction-sections',
  '-fdata-sections',
  language: ['c', 'cpp'],
)

# In one file, GCC takes each source for a header.
add_project_arguments(cpp.get_supported_arguments('-Wno-subobject-linkage'), language: 'cpp')

# What enters a traced process brings its own hidden C++ runtime: a preloaded system libstdc++
# would displace the newer one that a conda program needs. Sanitizers need the shared one.
static_runtime_args = sanitized ? [] : ['-static-libstdc++', '-static-libgcc']
# Before glibc 2.34, that runtime's locks do nothing unless libpthread is linked too.
static_runtime_args += ['-Wl,--push-state,--no-as-needed,-lpthread,--pop-state']
in_process_link_args = static_runtime_args + [
  '-Wl,--exclude-libs,ALL',
  '-Wl,--gc-sections',
  '-Wl,-z,nodelete',
  '-Wl,-z,now',
]

bin_dir = get_option('bindir')
lib_dir = get_option('libdir')
include_dir = get_option('includedir')
data_dir = get_option('datadir')
devel_tag = 'devel'
if get_option('python')
  # A wheel holds a whole prefix inside its package. Its data goes to the root of the environment.
  python = import('python').find_installation(pure: false)
  package_dir = python.get_install_dir() / 'tracebay'
  bin_dir = package_dir / 'bin'
  lib_dir = package_dir / 'lib'
  include_dir = package_dir / 'include'
  data_dir = data_dir / 'share'
  devel_tag = 'python-runtime'
endif
plugin_dir = lib_dir / 'tracebay' / 'plugins'

root_dep = declare_dependency(include_directories: '.')
threads_dep = dependency('threads')
dl_dep = cpp.find_library('dl')
# For what is preloaded. musl lacks the fortified functions. Weak symbols alone would not keep
# libdl linked, which glibc before 2.34 needs.
any_libc_dep = declare_dependency(
  compile_args: '-U_FORTIFY_SOURCE',
  include_directories: 'plugins/sdk/preload',
  link_args: '-Wl,--push-state,--no-as-needed,-ldl,--pop-state',
)

# As scripts/build-plugin does it: the headers are an installation's, and the prefix gets the plugin.
if one_plugin
  json_dep = dependency('nlohmann_json', include_type: 'system', required: get_option('plugin') == 'aie')
  installed_dep = dependency('tracebay', method: 'pkg-config', version: meson.project_version())
  sdk_dep = declare_dependency(
    dependencies: [installed_dep.partial_dependency(compile_args: true), dl_dep, threads_dep],
  )
  plugin_dir = get_option('prefix')
  subdir('plugins/sdk')
  subdir('plugins' / get_option('plugin'))
  subdir_done()
endif

# An installation can move, so its parts find each other by relative paths.
ways = {'bin_to_lib': [bin_dir, lib_dir], 'lib_to_include': [lib_dir, include_dir]}
foreach name, ends : ways
  from = (get_option('prefix') / ends[0]).split('/')
  to = (get_option('prefix') / ends[1]).split('/')
  shared = 0
  foreach part : from
    if shared == to.length() or to[shared] != part
      break
    endif
    shared += 1
  endforeach
  way = '.'
  foreach index : range(shared, from.length())
    way = way / '..'
  endforeach
  foreach index : range(shared, to.length())
    way = way / to[index]
  endforeach
  ways += {name: way}
endforeach

subdir('third_party')
subdir('abi')
subdir('core')
subdir('plugins')
subdir('cli')
subdir('python')
subdir('packaging')

if get_option('tests')
  subdir('tests')
  subdir('bench')
endif
if get_option('tests') or get_option('fuzz')
  subdir('tests/fuzz')
endif
