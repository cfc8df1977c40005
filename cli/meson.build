subdir('check')

# The way from the command to the library, so that an install can move.
bin_parts = (get_option('prefix') / bin_dir).split('/')
lib_parts = (get_option('prefix') / lib_dir).split('/')
if get_option('python')
  bin_parts = ['bin']
  lib_parts = ['lib']
endif
shared_parts = 0
diverged = false
bin_to_lib = '.'
foreach part : bin_parts
  diverged = diverged or shared_parts == lib_parts.length() or lib_parts[shared_parts] != part
  if diverged
    bin_to_lib = bin_to_lib / '..'
  else
    shared_parts += 1
  endif
endforeach
foreach index : range(shared_parts, lib_parts.length())
  bin_to_lib = bin_to_lib / lib_parts[index]
endforeach

tracebay_cli = executable(
  'tracebay',
  'check_plugin.cpp',
  'control/answers.cpp',
  'control/job.cpp',
  'diff.cpp',
  'export.cpp',
  'installation.cpp',
  'main.cpp',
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
  cpp_args: '-DTRACEBAY_BIN_TO_LIB="@0@"'.format(bin_to_lib),
  dependencies: [
    analysis_dep,
    check_dep,
    input_dep,
    ranks_dep,
    session_dep,
    dependency('CLI11', include_type: 'system'),
    fmt_dep,
    json_dep,
  ],
  link_args: static_runtime_args + ['-Wl,--gc-sections'],
  install: true,
  install_dir: bin_dir,
)
