configure_file(
  input: 'report_files.hpp.in',
  output: 'report_files.hpp',
  configuration: {
    'page': fs.read('report/page.html'),
    'style': fs.read('report/style.css'),
    'script': '\n'.join(
      fs.read('report/widgets.js'),
      fs.read('report/charts.js'),
      fs.read('report/sections.js'),
    ),
  },
)

analysis_dep = declare_dependency(
  link_with: static_library(
    'analysis',
    'activities.cpp',
    'copies.cpp',
    'csv_view.cpp',
    'device_time.cpp',
    'html_view.cpp',
    'json_view.cpp',
    'launch_delay.cpp',
    'lines.cpp',
    'owners.cpp',
    'process_index.cpp',
    'status_views.cpp',
    'summarise.cpp',
    'text_table.cpp',
    'text_view.cpp',
    'verdict.cpp',
    dependencies: [timeline_dep, rapidjson_dep],
    kwargs: core_kwargs,
  ),
  dependencies: timeline_dep,
)
