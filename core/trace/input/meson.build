input_dep = declare_dependency(
  link_with: static_library(
    'input',
    'inputs.cpp',
    dependencies: [capture_input_dep, collectives_dep, kineto_input_dep],
    kwargs: core_kwargs,
  ),
  dependencies: [capture_input_dep, collectives_dep, kineto_input_dep],
)
