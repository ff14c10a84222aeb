#pragma once

#include <string>

#include "data_arguments.hpp"
#include "markova/fit.hpp"

namespace markova::cli {

/// The flags that say how a model is fitted, which `fit` and `bootstrap` share.
struct FitArguments {
  /// The states, their emission and their moves.
  void declare_model(Command& command);
  void declare_labels(Command& command);
  void declare_controls(Command& command);
  /// Reads the data, and its labels into `options`.
  Dataset read(DataArguments& data);
  /// What read() does to the options for reading.
  void prepare(DataArguments& data) const;

  FitOptions options;
  std::string labels;
  bool reports_iterations = false;
};

}  // namespace markova::cli
