#pragma once

#include <string>

#include "data_arguments.hpp"
#include "markova/fit.hpp"

namespace markova::cli {

/// The flags that say how a model is fitted, which `fit` and `bootstrap` share.
struct FitArguments {
  void declare_labels(Command& command);
  void declare_controls(Command& command);
  /// Reads the data, and its labels into `options`.
  Dataset read(DataArguments& data);

  FitOptions options;
  std::string labels;
  bool reports_iterations = false;
};

/// While it lives, Ctrl-C interrupts the fit and not the program, and a terminal shows a bar.
class Attendance {
 public:
  explicit Attendance(FitArguments& arguments);
  ~Attendance();
  Attendance(const Attendance&) = delete;
  Attendance& operator=(const Attendance&) = delete;

 private:
  ProgressBar bar_;
};

}  // namespace markova::cli
