#include <cmath>
#include <numbers>

#include "emission/law_parts.hpp"
#include "kernels/elementary.hpp"

namespace markova::emission {
namespace {

using std::numbers::pi;

// With room for one that was rounded up.
constexpr double turn = 6.3;

class VonMisesLaw final : public Declared<VonMisesLaw, TwoFeatures> {
 public:
  static constexpr std::string_view family = "von_mises";
  static constexpr std::array declared{
      Slot{"means", Slot::Kind::real, -turn, turn, Slot::Collapse::never, turn},
      Slot{"concentrations", Slot::Kind::not_negative, 0, tightest, Slot::Collapse::at_most,
           10 * tightest}};

  Support support() const override {
    return {-turn, turn, false, "an angle in radians, from -2 pi to 2 pi"};
  }
  Theta blank(const ColumnScale& /*scale*/) const override { return {0, 0}; }
  void update(std::span<const double> sums, Move& move) const override {
    move.set(0, std::atan2(sums[2], sums[1]));
    const double length = (sums[1] * std::cos(move[0]) + sums[2] * std::sin(move[0])) / sums[0];
    move.solve(1, [length](double concentration) {
      return length - scaled_bessel(1, concentration) / scaled_bessel(0, concentration);
    });
  }
  // Best and Fisher's rejection from a wrapped Cauchy distribution.
  double draw(const Theta& theta, core::Random& random) const override {
    const double concentration = std::max(theta[1], 1e-9);
    const double r = 0.5 / concentration + std::hypot(1.0, 0.5 / concentration);
    while (true) {
      const double angle = pi * (2 * random.uniform() - 1);
      const double z = std::cos(angle);
      const double cosine = std::clamp((1 + r * z) / (r + z), -1.0, 1.0);
      const double c = concentration * (r - cosine);
      if (random.uniform() < c * std::exp(1 - c))
        return std::remainder(theta[0] + std::copysign(std::acos(cosine), angle), 2 * pi);
    }
  }
  // The circle is cut at -pi, in every state.
  Tails tails(const Theta& theta, double value) const override {
    const double below = von_mises_mass(theta[1], std::remainder(value, 2 * pi) - theta[0]) -
                         von_mises_mass(theta[1], -pi - theta[0]);
    const double kept = std::clamp(below, 1e-15, 1 - 1e-15);
    return {std::log(kept), std::log1p(-kept)};
  }
  std::optional<Marginal> marginal(const Theta& theta) const override {
    return Marginal{theta[0], 1 - scaled_bessel(1, theta[1]) / scaled_bessel(0, theta[1])};
  }
  bool is_angle() const override { return true; }

 private:
  void features(const Block& x, double* cosines, double* sines) const override {
    kernels::cosines_and_sines(x.data, x.cells, cosines, sines);
  }
  std::array<double, 3> coefficients(const Theta& theta) const override {
    return {-theta[1] - std::log(2 * pi * scaled_bessel(0, theta[1])),
            theta[1] * std::cos(theta[0]), theta[1] * std::sin(theta[0])};
  }
  void sharpen(const Theta& theta, const double* x, std::span<double> out) const override {
    if (theta[1] < 1e5) return;
    const double peak = -std::log(2 * pi * scaled_bessel(0, theta[1]));
    for (std::size_t cell = 0; cell < out.size(); ++cell)
      out[cell] = peak - 2 * theta[1] * std::pow(std::sin((x[cell] - theta[0]) / 2), 2);
  }
};

}  // namespace

extern constexpr Registration von_mises = for_each_column<law_registration<VonMisesLaw>>;

}  // namespace markova::emission
