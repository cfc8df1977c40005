# Each NAME_fuzzer.cpp has its seeds and findings in corpus/NAME/. With -Dfuzz=true it is built for
# libFuzzer; otherwise it is a test that replays that corpus.
# Each row: NAME, its other sources, its dependencies.
fuzzers = []
fuzzers += [['capture', [], [embedded_trace_dep, json_dep]]]
fuzzers += [['packing', [], [format_dep, zstd_dep]]]
fuzzers += [['config', [], [session_dep]]]
foreach name : is_variable('aie_logic_dep') ? ['aie_config', 'aie_elf', 'aie_result'] : []
  fuzzers += [[name, [], [aie_logic_dep]]]
endforeach
fuzzers += [['kineto', [], [trace_dep]]]

foreach fuzzer : fuzzers
  program = executable(
    fuzzer[0] + '_fuzzer',
    [fuzzer[0] + '_fuzzer.cpp', fuzzer[1], get_option('fuzz') ? [] : 'replay.cpp'],
    dependencies: [root_dep, fuzzer[2]],
    link_args: get_option('fuzz') ? '-fsanitize=fuzzer' : [],
  )
  if not get_option('fuzz')
    test(fuzzer[0] + '_corpus', program, args: meson.current_source_dir() / 'corpus' / fuzzer[0])
  endif
endforeach
