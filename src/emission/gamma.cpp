#include <cmath>
#include <numbers>

#include "emission/law_parts.hpp"
#include "kernels/elementary.hpp"

namespace markova::emission {
namespace {

class GammaLaw final : public Declared<GammaLaw, TwoFeatures> {
 public:
  static constexpr std::string_view family = "gamma";
  static constexpr std::array declared{
      Slot{"shapes", Slot::Kind::positive, 1e-4, tightest, Slot::Collapse::at_most, 10 * tightest},
      Slot{"scales", Slot::Kind::positive, tiniest}};

  Support support() const override { return positive_numbers; }
  Theta blank(const ColumnScale& scale) const override { return {1, typical_size(scale)}; }
  void update(std::span<const double> sums, Move& move) const override {
    const double mean = sums[1] / sums[0];
    move.solve(0, [&](double shape) {
      return sums[2] / sums[0] - std::log(move.is_free(1) ? mean / shape : move[1]) -
             digamma(shape);
    });
    move.set(1, mean / move[0]);
  }
  double draw(const Theta& theta, core::Random& random) const override {
    return std::clamp(draw_gamma(theta[0], random) * theta[1], tiniest, hugest);
  }
  Tails tails(const Theta& theta, double value) const override {
    return gamma_tails(theta[0], value / theta[1]);
  }
  std::optional<Marginal> marginal(const Theta& theta) const override {
    return Marginal{theta[0] * theta[1], theta[0] * theta[1] * theta[1]};
  }
  double sort_key(const Theta& theta) const override { return theta[0] * theta[1]; }

 private:
  void features(const Block& x, double* values, double* logs) const override {
    std::copy_n(x.data, x.cells, values);
    kernels::logarithms(x.data, x.cells, logs);
  }
  std::array<double, 3> coefficients(const Theta& theta) const override {
    return {-log_gamma(theta[0]) - theta[0] * std::log(theta[1]), -1 / theta[1], theta[0] - 1};
  }
  void sharpen(const Theta& theta, const double* x, std::span<double> out) const override {
    const auto [shape, scale, unused] = theta;
    if (shape < 1e4) return;
    const double peak =
        -std::log(2 * std::numbers::pi * shape) / 2 - stirling_error(shape) - std::log(scale);
    for (std::size_t cell = 0; cell < out.size(); ++cell) {
      const double excess = (x[cell] / scale - shape) / shape;
      if (std::abs(excess) < 0.5)
        out[cell] = peak + (shape - 1) * std::log1p(excess) - shape * excess;
    }
  }
};

}  // namespace

extern constexpr Registration gamma = for_each_column<law_registration<GammaLaw>>;

}  // namespace markova::emission
