subdir('check')

commands_deps = [check_dep, session_dep, trace_dep, json_dep]
commands = static_library(
  'commands',
  'check_plugin.cpp',
  'control/answers.cpp',
  'control/job.cpp',
  'diff.cpp',
  'export.cpp',
  'help/help_text.cpp',
  'help/suggestion.cpp',
  'installation.cpp',
  'output.cpp',
  'parquet.cpp',
  'plugin_trial.cpp',
  'plugins.cpp',
  'reading.cpp',
  'record.cpp',
  'record/closing.cpp',
  'record/crash_notice.cpp',
  'record/descriptors.cpp',
  'record/destination.cpp',
  'record/launch.cpp',
  'record/program.cpp',
  'record/shared_folder.cpp',
  'record/status_pipe.cpp',
  'record/witness.cpp',
  'report.cpp',
  'snapshot.cpp',
  'start_stop.cpp',
  'status.cpp',
  'summary.cpp',
  cpp_args: '-DTRACEBAY_BIN_TO_LIB="@0@"'.format(ways['bin_to_lib']),
  dependencies: commands_deps,
  kwargs: core_kwargs,
)
# Optimising it would take a tenth of the build, to save microseconds.
parser = static_library(
  'parser',
  'parser.cpp',
  dependencies: [support_dep, cli11_dep],
  override_options: 'optimization=0',
)
program_kwargs = {'dependencies': commands_deps, 'link_args': static_runtime_args + '-Wl,--gc-sections'}

tracebay_cli = executable(
  'tracebay',
  'main.cpp',
  link_with: [commands, parser],
  kwargs: program_kwargs,
  install: true,
  install_dir: bin_dir,
)

if not meson.is_cross_build()
  write_support_file = executable(
    'write_support_file',
    'help/completion.cpp',
    'help/man_page.cpp',
    'help/write_support_file.cpp',
    link_with: commands,
    override_options: 'optimization=0',
    kwargs: program_kwargs,
  )
  foreach kind, path : {
    'man': 'man/man1/tracebay.1',
    'bash': 'bash-completion/completions/tracebay.bash',
    'zsh': 'zsh/site-functions/_tracebay',
  }
    custom_target(
      output: fs.name(path),
      command: [write_support_file, kind],
      capture: true,
      install: true,
      install_dir: data_dir / fs.parent(path),
      install_tag: 'runtime',
    )
  endforeach
endif
