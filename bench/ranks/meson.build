executable('fleet', 'fleet.cpp', dependencies: [root_dep, abi_dep, format_dep])
