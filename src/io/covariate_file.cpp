#include <utility>

#include "markova/covariates.hpp"
#include "markova/error.hpp"

namespace markova {

Dataset read_covariates(const std::filesystem::path& path, ReadOptions options) {
  if (!options.model || !options.model->covariates())
    throw Error("covariates were given, but the model has none");
  const InputFormat& input = options.model->input();
  const std::size_t count = options.model->covariates()->centre.size();
  // The table is read as the data of a model that observes the covariates.
  const Gaussian numbers(Array::filled({1, count}, 0.0), Array::filled({1, count}, 1.0),
                         {.covariance = "diagonal"});
  const HMM observer(
      {1.0}, {{1.0}}, numbers,
      {.input = {.columns = input.covariates, .time = input.time, .group = input.group}});
  options.model = observer;
  options.columns = std::exchange(options.covariates, {});
  options.transform = Transform::none;
  options.values = Values::numbers;
  options.labels.clear();
  options.label_file.clear();
  return read_data(path, options);
}

}  // namespace markova
