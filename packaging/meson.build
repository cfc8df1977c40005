# What lets other builds find an installation. Each file goes by its own folder, so that can move.
if get_option('python')
  configure_file(
    input: 'wheel.pc.in',
    output: 'tracebay.pc',
    configuration: {'version': meson.project_version()},
    install_dir: lib_dir / 'pkgconfig',
    install_tag: devel_tag,
  )
else
  import('pkgconfig').generate(
    name: 'tracebay',
    description: 'Accelerator tracing runtime',
    version: meson.project_version(),
    libraries: ['-L${libdir}', '-ltracebay'],
    variables: ['plugindir=${libdir}/tracebay/plugins'],
  )
endif

foreach name : ['tracebay-config.cmake', 'tracebay-config-version.cmake']
  configure_file(
    input: name + '.in',
    output: name,
    configuration: {'version': meson.project_version(), 'lib_to_include': ways['lib_to_include']},
    format: 'cmake@',
    install_dir: lib_dir / 'cmake/tracebay',
    install_tag: devel_tag,
  )
endforeach

if get_option('notices') != ''
  install_data(get_option('notices'), install_dir: data_dir / 'doc/tracebay', install_tag: 'runtime')
endif
