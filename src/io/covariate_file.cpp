#include <utility>

#include "markova/covariates.hpp"
#include "markova/error.hpp"

namespace markova {

namespace {

// The table is read as the data of a model that observes those columns.
Dataset read_only(const std::filesystem::path& path, ReadOptions options, const InputFormat& input,
                  const std::vector<std::string>& names, std::size_t count) {
  const Gaussian numbers(Array::filled({1, count}, 0.0), Array::filled({1, count}, 1.0),
                         {.covariance = "diagonal"});
  const HMM observer({1.0}, {{1.0}}, numbers,
                     {.input = {.columns = names, .time = input.time, .group = input.group}});
  options.model = observer;
  options.columns = std::exchange(options.covariates, {});
  options.transform = Transform::none;
  options.values = Values::numbers;
  options.labels.clear();
  options.label_file.clear();
  return read_data(path, options);
}

}  // namespace

Dataset read_covariates(const std::filesystem::path& path, const ReadOptions& options) {
  if (!options.model || !options.model->covariates())
    throw Error("covariates were given, but the model has none");
  const InputFormat& input = options.model->input();
  return read_only(path, options, input, input.covariates,
                   options.model->covariates()->centre.size());
}

Dataset read_regressors(const std::filesystem::path& path, const ReadOptions& options) {
  if (!options.model || options.model->emission().family() != "regression")
    throw Error("regressors were given, but the model has none");
  const InputFormat& input = options.model->input();
  std::vector<std::string> names = input.columns;
  if (!names.empty()) names.erase(names.begin());
  ReadOptions plain = options;
  plain.covariates.clear();
  return read_only(path, plain, input, names, options.model->emission().dimensions() - 1);
}

}  // namespace markova
