#include <cmath>

#include "core/probability.hpp"
#include "emission/law_parts.hpp"

namespace markova::emission {
namespace {

class BernoulliLaw final : public Declared<BernoulliLaw, TwoFeatures> {
 public:
  static constexpr std::string_view family = "bernoulli";
  static constexpr std::array declared{Slot{"probabilities", Slot::Kind::probability}};

  Support support() const override { return {0, 1, true, "0 or 1"}; }
  Theta blank(const ColumnScale& /*scale*/) const override { return {0.5}; }
  double draw(const Theta& theta, core::Random& random) const override {
    return random.uniform() < theta[0] ? 1 : 0;
  }
  Tails tails(const Theta& theta, double value) const override {
    return count_tails(value, [&](double count) {
      return count < 1 ? Tails{std::log1p(-theta[0]), std::log(theta[0])}
                       : Tails{0, core::impossible};
    });
  }
  std::optional<Marginal> marginal(const Theta& theta) const override {
    return Marginal{theta[0], theta[0] * (1 - theta[0]), true};
  }

 private:
  void features(const Block& x, double* ones, double* zeros) const override {
    std::copy_n(x.data, x.cells, ones);
    std::transform(x.data, x.data + x.cells, zeros, [](double value) { return 1 - value; });
  }
  std::array<double, 3> coefficients(const Theta& theta) const override {
    return {0, std::log(theta[0]), std::log1p(-theta[0])};
  }
};

}  // namespace

extern constexpr Registration bernoulli = for_each_column<law_registration<BernoulliLaw>>;

}  // namespace markova::emission
