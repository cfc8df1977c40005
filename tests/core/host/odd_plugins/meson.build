odd_dependency = shared_library('odd_dependency', 'dependency.c', soversion: 1)

foreach name, arguments : {
  'plain': [],
  'shorter': ['-DODD_SIZE=offsetof(tracebay_plugin,get_extension)'],
  'longer': ['-DODD_SIZE=sizeof(table)', '-DODD_VERSION=TRACEBAY_MAKE_VERSION(1,7)'],
  'too_short': ['-DODD_SIZE=offsetof(tracebay_plugin,stop)'],
  'other_major': ['-DODD_VERSION=TRACEBAY_MAKE_VERSION(2,0)'],
  'no_entry': ['-DODD_ENTRY=some_other_entry'],
  'declines': ['-DODD_DECLINES'],
  'null_member': ['-DODD_NULL_MEMBER'],
  'crashing_probe': ['-DODD_CRASH'],
  'none': [],
  'no_symbol': ['-DODD_DEPENDENCY'],
  'no_library': ['-DODD_DEPENDENCY'],
}
  shared_module(
    name,
    'odd.c',
    c_args: arguments + ['-DODD_NAME="@0@"'.format(name)],
    dependencies: abi_dep,
    # It finds this library beside itself, until a test copies it elsewhere.
    link_with: name == 'no_library' ? odd_dependency : [],
    name_prefix: '',
  )
endforeach

shared_module(
  'unruly',
  'unruly.c',
  c_args: '-Wno-unused-parameter',
  dependencies: abi_dep,
  name_prefix: '',
)
