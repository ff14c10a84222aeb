#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/random.hpp"
#include "markova/markova.hpp"

namespace markova::test {

enum class Chain : std::uint8_t { dense, sticky, zeros, tiny, left_to_right, ring };

/// One row of the family test table.
struct FamilyCase {
  std::string name;
  Emission (*make)(std::size_t states, core::Random& random);
  /// Written from the definition, and not from the library. NaNs in `row` are missing. For a family
  /// with a memory, the row before follows it.
  long double (*log_density)(const Emission& emission, std::size_t state,
                             const std::vector<double>& row);
  /// A valid value that is very unlikely, or 0 if there is none.
  double outlier;
  /// Parameters that a fit without labels leaves alone.
  std::vector<std::string> held = {};
};

const std::vector<FamilyCase>& family_cases();
const FamilyCase& family_case(std::string_view name);

/// With `zeros`, about half of the entries are 0.
std::vector<double> random_distribution(std::size_t size, bool zeros, core::Random& random);

HMM random_model(std::size_t states, Chain topology, const FamilyCase& family, bool with_end,
                 core::Random& random);

struct Damage {
  double missing = 0;
  double outliers = 0;
};

/// Sequences that the model can produce, of these lengths, with some values then replaced.
Observations random_data(const HMM& model, const FamilyCase& family,
                         const std::vector<std::size_t>& lengths, const Damage& damage,
                         core::Random& random);

/// Rows [first, last) as one sequence.
Observations rows_of(const Observations& x, std::size_t first, std::size_t last);

}  // namespace markova::test
