#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "emission/law.hpp"
#include "markova/custom_family.hpp"

namespace markova::emission {

/// A user's family, with everything that it returns checked. It lasts as long as the process.
struct Definition {
  using Range = CustomFamily::Range;
  using Numbers = std::span<const double>;

  /// One number of a state's theta.
  struct Element {
    Range range;
    Slot slot;
    /// Whose units it has, if any.
    std::size_t column;
  };

  /// Throws Error unless the family's form is valid.
  explicit Definition(std::shared_ptr<const CustomFamily> family);

  const CustomFamily::Form& form() const { return code->form(); }
  /// That of a block.
  Shape shape(std::size_t rows) const;
  /// False for infinities and NaN too.
  bool supports(double value) const;
  /// "means = 2, shapes = 0.5".
  std::string describe(Numbers theta) const;

  Array log_density(const Array& x, Numbers theta) const;
  /// 0 if it has none.
  std::size_t statistics_count(const Array& x, Numbers theta) const;
  Array statistics(const Array& x, Numbers theta) const;
  /// Of the right size, but with any values.
  std::vector<double> update(Numbers means, Numbers theta) const;
  Array sample(std::size_t rows, std::uint64_t seed, Numbers theta) const;
  Tails tails(double value, Numbers theta) const;
  std::optional<Marginal> marginal(Numbers theta) const;

  std::shared_ptr<const CustomFamily> code;
  Support support;
  std::vector<Element> elements;

 private:
  void require_shape(std::string_view method, const Array& result, const Shape& wanted) const;

  /// Learnt from the first call.
  mutable std::atomic<std::size_t> statistics_count_ = 0;
};

}  // namespace markova::emission
