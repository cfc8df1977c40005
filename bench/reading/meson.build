executable('long_job', 'long_job.cpp', dependencies: [root_dep, abi_dep, format_dep])
