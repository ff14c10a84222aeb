#pragma once

#include "emission/custom_definition.hpp"

// A user's family behind the seam.
namespace markova::emission {

class CustomStates final : public Family {
 public:
  /// `thetas` has a row for each state.
  CustomStates(const Definition& definition, Array thetas)
      : definition_(definition), thetas_(std::move(thetas)) {}

  const Definition& definition() const { return definition_; }
  const Array& thetas() const { return thetas_; }
  /// From each state's weight and weighted sums of the user's statistics.
  Update updated(std::span<const double> sums, const UpdateRules& rules) const;

  std::string_view name() const override { return definition_.form().name; }
  std::size_t states() const override { return thetas_.shape()[0]; }
  std::size_t dimensions() const override { return definition_.form().columns; }
  std::vector<Group> groups() const override;
  Parameters parameters() const override;
  bool makes_tape() const override { return definition_.form().large_blocks; }
  std::unique_ptr<Density> bind(const Observations& x) const override;
  Observations sample(const Path& path, std::span<const std::size_t> lengths,
                      core::Random& random) const override;
  Tails tails(std::size_t state, std::size_t /*column*/, double value) const override {
    return definition_.tails(value, thetas_.row(state));
  }
  std::optional<Marginal> marginal(std::size_t state, std::size_t column) const override;
  double log_prior(const UpdateRules& rules) const override;
  double least_occupancy() const override;
  double sort_key(std::size_t state) const override;
  std::shared_ptr<const Family> reordered(std::span<const std::size_t> order) const override;
  void append_coordinates(const UpdateRules& rules, std::vector<double>& out) const override;
  std::shared_ptr<const Family> at(std::span<const double> coordinates,
                                   const UpdateRules& rules) const override;

 private:
  bool is_frozen(const UpdateRules& rules) const;

  const Definition& definition_;
  Array thetas_;
};

std::shared_ptr<const Family> make_custom(const Definition& definition,
                                          const Parameters& parameters);
std::shared_ptr<const Family> blank_custom(const Definition& definition, const Request& request);

/// Whether the family, or that of one of its columns, is a user's own.
bool has_custom_part(const Family& family);

}  // namespace markova::emission
