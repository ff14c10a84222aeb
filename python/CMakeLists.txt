find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE
                COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

# Not stripped here, so that profilers see names; building a wheel strips it.
nanobind_add_module(markova_python NOMINSIZE NOSTRIP NB_SUPPRESS_WARNINGS
  src/arguments.cpp
  src/bind_batches.cpp
  src/bind_cases.cpp
  src/bind_chain.cpp
  src/bind_classifier.cpp
  src/bind_custom_family.cpp
  src/bind_data.cpp
  src/bind_dynamic.cpp
  src/bind_emission.cpp
  src/bind_files.cpp
  src/bind_fit.cpp
  src/bind_hmm.cpp
  src/bind_marginals.cpp
  src/bind_network.cpp
  src/bind_network_fit.cpp
  src/bind_observations.cpp
  src/bind_stepwise.cpp
  src/bind_stream.cpp
  src/bind_text.cpp
  src/durations.cpp
  src/known.cpp
  src/module.cpp
  src/names.cpp
  src/parameters.cpp
  src/read_arrays.cpp
  src/read_columns.cpp
  src/read_lists.cpp
  src/watcher.cpp)
set_target_properties(markova_python PROPERTIES OUTPUT_NAME _core)
target_link_libraries(markova_python PRIVATE markova fmt::fmt)
target_compile_options(markova_python PRIVATE ${MARKOVA_FRONT_END_FLAGS})
markova_warnings(markova_python)
markova_precompile(markova_python <nanobind/nanobind.h> <nanobind/ndarray.h>)
markova_compile_in_groups(markova_python)

if(SKBUILD)
  install(TARGETS markova_python LIBRARY DESTINATION markova COMPONENT wheel)
  if(MARKOVA_BUILD_CLI)
    # The native program, not a Python launcher: it starts in a millisecond.
    install(TARGETS markova_cli RUNTIME DESTINATION "${SKBUILD_SCRIPTS_DIR}" COMPONENT wheel)
  endif()
endif()
