#include "hmm/model.hpp"

#include <algorithm>

namespace markova::hmm {
namespace {

Array stored_values(const Table& table) {
  return table.is_sparse() ? Array(std::vector(table.values().begin(), table.values().end()))
                           : table.to_dense();
}

}  // namespace

std::vector<std::pair<std::string, Array>> numeric_parameters(const Dynamics& dynamics,
                                                              const emission::Family& family) {
  std::vector<std::pair<std::string, Array>> numbers{
      {"start", dynamics.start()}, {"transitions", stored_values(dynamics.transitions())}};
  if (const auto& end = dynamics.end()) numbers.emplace_back("end", *end);
  const std::vector<emission::Group> groups = family.groups();
  for (auto& [name, value] : family.parameters()) {
    if (std::ranges::find(groups, name, &emission::Group::name) == groups.end()) continue;
    const auto* table = std::get_if<Table>(&value);
    numbers.emplace_back(
        name, table != nullptr ? stored_values(*table) : std::move(std::get<Array>(value)));
  }
  return numbers;
}

}  // namespace markova::hmm
