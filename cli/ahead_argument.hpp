#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "command.hpp"
#include "markova/data_file.hpp"

namespace markova::cli {

/// --ahead: the covariates and regressors of the steps that a forecast covers.
class AheadArgument {
 public:
  void declare(Command& command);
  /// For a forecast of `steps` steps after `data`, which was read with `like` and its model.
  std::optional<Observations> read(const ReadOptions& like, const Dataset& data,
                                   std::size_t steps) const;
  std::optional<Observations> regressors(const ReadOptions& like, const Dataset& data) const;

 private:
  std::string path_;
};

}  // namespace markova::cli
