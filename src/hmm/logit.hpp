#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "hmm/chain_form.hpp"
#include "hmm/dynamics.hpp"
#include "markova/hmm.hpp"

namespace markova::hmm {

/// The effects of covariates on a chain, whose own transitions are those at the centre.
class Logit final : public ChainForm {
 public:
  /// What a fit has found out about the covariates.
  struct Findings {
    /// A coefficient that the data sends toward infinity.
    struct Unbounded {
      std::size_t from;
      std::size_t to;
      std::size_t covariate;
    };

    /// How far each covariate usually lies from its centre; 1 if empty.
    std::vector<double> scales = {};
    /// A covariate, and a value of it that lies vastly farther out than most.
    std::vector<std::pair<std::size_t, double>> outliers = {};
    /// Those that are constant, or follow from the ones before them.
    std::vector<std::size_t> redundant = {};
    std::vector<Unbounded> unbounded = {};
  };

  /// Nothing is checked. There may be no `names`.
  Logit(Covariates effects, std::vector<std::string> names, Findings findings);
  static std::shared_ptr<const Logit> checked(Covariates effects, std::size_t states,
                                              std::vector<std::string> names);

  std::size_t size() const { return centre().size(); }
  const Covariates& effects() const { return effects_; }
  std::span<const double> centre() const { return effects_.centre.values(); }
  std::span<const double> slopes(std::size_t from, std::size_t to) const {
    return effects_.coefficients.row(from).subspan(to * size(), size());
  }
  const std::vector<std::string>& names() const { return names_; }
  const Findings& findings() const { return findings_; }

  std::string_view name() const override { return "covariates"; }
  std::vector<std::pair<std::string, Array>> parameters() const override;
  std::size_t free_parameters(const Dynamics& plain) const override;
  std::shared_ptr<const Dynamics> over(std::shared_ptr<const Dynamics> plain) const override;
  /// In training/logit_update.cpp.
  std::shared_ptr<const Dynamics> update(const Dynamics& old, ChainCounts counts,
                                         const Rules& rules) const override;
  std::vector<std::string> notes(const Dynamics& plain,
                                 std::span<const std::string> states) const override;
  std::shared_ptr<const ChainForm> reordered(std::span<const std::size_t> order) const override;
  void append_coordinates(std::vector<double>& out) const override;
  std::shared_ptr<const ChainForm> at(std::span<const double>& coordinates,
                                      const Dynamics& plain) const override;

 private:
  double scale(std::size_t k) const { return findings_.scales.empty() ? 1 : findings_.scales[k]; }

  Covariates effects_;
  std::vector<std::string> names_;
  Findings findings_;
};

/// Null unless the chain has covariates.
inline const Logit* logit_of(const Dynamics& dynamics) {
  return dynamic_cast<const Logit*>(dynamics.form());
}

}  // namespace markova::hmm
