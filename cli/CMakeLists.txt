add_executable(markova_cli
  command.cpp
  data_arguments.cpp
  fit_arguments.cpp
  main.cpp
  model_sheets.cpp
  output.cpp
  report.cpp
  step_columns.cpp
  text_table.cpp
  verbs/bootstrap.cpp
  verbs/decode.cpp
  verbs/explain.cpp
  verbs/filter.cpp
  verbs/fit.cpp
  verbs/posterior.cpp
  verbs/residuals.cpp
  verbs/sample.cpp
  verbs/score.cpp
  verbs/show.cpp)
set_target_properties(markova_cli PROPERTIES OUTPUT_NAME markova)
target_include_directories(markova_cli PRIVATE .)
target_link_libraries(markova_cli PRIVATE markova CLI11::CLI11 fmt::fmt)
markova_warnings(markova_cli)
