#include <bit>
#include <cmath>
#include <numbers>
#include <numeric>

#include "emission/law_parts.hpp"
#include "kernels/elementary.hpp"

namespace markova::emission {
namespace {

using std::numbers::pi;

// The size has no sufficient statistic, so the statistics are a histogram. A small count has a
// place of its own. A larger one adds the powers of its place in its octave. Those give its shares
// of the octave's Chebyshev nodes, which interpolate a smooth function to about eleven digits.
class NegativeBinomialLaw final : public Declared<NegativeBinomialLaw> {
 public:
  static constexpr std::string_view family = "negative_binomial";
  static constexpr std::array declared{
      Slot{"means", Slot::Kind::not_negative, 0, largest_count, Slot::Collapse::never,
           largest_count},
      Slot{"sizes", Slot::Kind::positive, 1e-6, 1e8, Slot::Collapse::never, 1e15}};

  Support support() const override { return all_counts; }
  Theta blank(const ColumnScale& scale) const override {
    return {std::min(typical_size(scale), largest_count), 1};
  }
  // Each state's log-probabilities of the small counts.
  std::vector<double> constants(std::span<const Theta> thetas) const override {
    std::vector<double> table((small + 1) * thetas.size(), 0.0);
    for (std::size_t j = 0; j < thetas.size(); ++j) {
      const auto [mean, size, unused] = thetas[j];
      double value = -size * std::log1p(mean / size);
      for (std::size_t k = 0; k < small; ++k) {
        table[k * thetas.size() + j] = value;
        const auto count = static_cast<double>(k);
        value += std::log((size + count) / (size + mean) * mean / (count + 1));
      }
    }
    return table;
  }
  void log_likelihoods(const LawCells& cells, const Block& out) const override {
    if (kernels::encode(cells.x.data, out.cells, 0, small, cells.codes))
      return kernels::look_up(cells.constants, cells.codes, out);
    write_large(cells, out);
    for (std::size_t cell = 0; cell < out.cells; ++cell) {
      if (cells.x.data[cell] >= small) continue;
      const auto count = static_cast<std::size_t>(static_cast<std::int32_t>(cells.x.data[cell]));
      for (std::size_t j = 0; j < out.rows; ++j)
        out(j, cell) = cells.constants[count * out.rows + j];
    }
  }
  // The weight, the sum of the counts, and the histogram.
  std::size_t statistics_size() const override { return 2 + small + octaves * nodes; }
  void accumulate(const LawCells& cells, const Block& weights, double* statistics) const override {
    const std::size_t size = statistics_size();
    const double zero = 0;
    for (std::size_t j = 0; j < weights.rows; ++j) {
      std::array<double, 3> moments{};
      kernels::add_moments(cells.x, false, weights.slice(j, 1), &zero, moments.data());
      statistics[j * size] += moments[0];
      statistics[j * size + 1] += moments[1];
    }
    for (std::size_t cell = 0; cell < weights.cells; ++cell) {
      const double count = cells.x.data[cell];
      if (count >= small) {
        add_large(count, weights, cell, statistics);
        continue;
      }
      double* place = statistics + 2 + static_cast<std::int32_t>(count);
      for (std::size_t j = 0; j < weights.rows; ++j) place[j * size] += weights(j, cell);
    }
  }
  void update(std::span<const double> sums, Move& move) const override {
    move.set(0, sums[1] / sums[0]);
    const double mean = move[0];
    if (mean == 0) return;
    const std::span<const double> histogram = sums.subspan(2);
    const std::vector<std::pair<double, double>> large = weights_of_nodes(histogram.subspan(small));
    move.solve(1, [&](double size) {
      double slope = (sums[0] * mean - sums[1]) / (size + mean) - sums[0] * std::log1p(mean / size);
      // digamma(size + count) - digamma(size).
      double rise = 0;
      for (std::size_t k = 0; k < small; ++k) {
        slope += histogram[k] * rise;
        rise += 1 / (size + static_cast<double>(k));
      }
      const double base = digamma(size);
      for (const auto& [count, weight] : large) slope += weight * (digamma(size + count) - base);
      return slope;
    });
  }
  double draw(const Theta& theta, core::Random& random) const override {
    const double rate = std::min(draw_gamma(theta[1], random) * theta[0] / theta[1], largest_count);
    return std::min(static_cast<double>(random.poisson(rate)), largest_count);
  }
  Tails tails(const Theta& theta, double value) const override {
    const double total = theta[0] + theta[1];
    return count_tails(value, [&](double count) {
      return beta_tails(theta[1], count + 1, theta[1] / total, theta[0] / total);
    });
  }
  std::optional<Marginal> marginal(const Theta& theta) const override {
    return Marginal{theta[0], theta[0] * (1 + theta[0] / theta[1]), true};
  }

 private:
  static constexpr std::size_t small = 128;
  // From `small` to 2^53.
  static constexpr std::size_t octaves = 47;
  static constexpr std::size_t nodes = 14;

  struct Node {
    /// From -1 at the start of an octave to 1 at its end.
    double place;
    /// Of the polynomial that is 1 here and 0 at the other nodes, lowest power first.
    std::array<double, nodes> coefficients;
  };

  static std::array<Node, nodes> make_nodes() {
    std::array<Node, nodes> all{};
    for (std::size_t k = 0; k < nodes; ++k)
      all[k] = {std::cos(pi * (static_cast<double>(k) + 0.5) / nodes), {1}};
    for (auto& [place, coefficients] : all) {
      for (const Node& other : all) {
        for (std::size_t m = nodes; other.place != place && m-- > 0;) {
          const double lower = m == 0 ? 0 : coefficients[m - 1];
          coefficients[m] = (lower - other.place * coefficients[m]) / (place - other.place);
        }
      }
    }
    return all;
  }

  // The count at each node of the octaves in use, and its weight.
  static std::vector<std::pair<double, double>> weights_of_nodes(std::span<const double> powers) {
    static const std::array<Node, nodes> all = make_nodes();
    std::vector<std::pair<double, double>> result;
    for (std::size_t octave = 0; octave < octaves; ++octave) {
      const double* sums = &powers[octave * nodes];
      for (std::size_t k = 0; sums[0] > 0 && k < nodes; ++k) {
        result.emplace_back(
            std::ldexp(small * (3 + all[k].place) / 2, static_cast<int>(octave)),
            std::inner_product(sums, sums + nodes, all[k].coefficients.begin(), 0.0));
      }
    }
    return result;
  }

  void add_large(double count, const Block& weights, std::size_t cell, double* statistics) const {
    // The octave is the exponent of count / small, and the place is in its fraction.
    constexpr std::uint64_t fraction = (std::uint64_t{1} << 52U) - 1;
    constexpr auto one = std::bit_cast<std::uint64_t>(1.0);
    const auto bits = std::bit_cast<std::uint64_t>(count / small);
    std::array<double, nodes> powers{1, 2 * std::bit_cast<double>((bits & fraction) | one) - 3};
    const double square = powers[1] * powers[1];
    for (std::size_t k = 2; k < nodes; ++k) powers[k] = powers[k - 2] * square;
    double* octave = statistics + 2 + small + ((bits - one) >> 52U) * nodes;
    for (std::size_t j = 0; j < weights.rows; ++j, octave += statistics_size()) {
      const double weight = weights(j, cell);
      for (std::size_t k = 0; k < nodes; ++k) octave[k] += weight * powers[k];
    }
  }

  // As stirling_error(), for the inverse of a large count.
  static double stirling_series(double inverse) {
    const double square = inverse * inverse;
    return inverse * (1.0 / 12 - square * (1.0 / 360 - square * (1.0 / 1260)));
  }

  // What the logarithm of `ratio`, which is 1 + `change`, has lost to rounding. Far from 1 that is
  // nothing worth having, and `change` is the one with fewer digits.
  static double lost_digits(double ratio, double change) {
    // The compiler will not vectorise a comparison here, but it does a mask made from the sign.
    const std::uint64_t is_near = std::bit_cast<std::uint64_t>(std::abs(change) - 0.5) >> 63U;
    const double lost = (change - (ratio - 1)) * (1 - change);
    return std::bit_cast<double>(std::bit_cast<std::uint64_t>(lost) & (0 - is_near));
  }

  // With Stirling's series, so that the large terms cancel on paper. Small counts get nonsense.
  static void write_large(const LawCells& cells, const Block& out) {
    const std::size_t width = out.cells;
    double* counts = cells.scratch.row(0);
    double* shared = cells.scratch.row(1);
    double* shrinks = cells.scratch.row(2);
    double* stretches = cells.scratch.row(3);
    for (std::size_t cell = 0; cell < width; ++cell)
      counts[cell] = std::max(cells.x.data[cell], 1.0);
    kernels::logarithms(counts, width, shared);
    for (std::size_t cell = 0; cell < width; ++cell)
      shared[cell] = shared[cell] / 2 + stirling_series(1 / counts[cell]);
    for (std::size_t j = 0; j < out.rows; ++j) {
      const double mean = cells.thetas[j][0];
      const double size = cells.thetas[j][1];
      double* row = out.row(j);
      if (mean == 0) {
        std::fill_n(row, width, -std::numeric_limits<double>::infinity());
        continue;
      }
      const double peak =
          (std::log(size) - std::log(2 * pi * (size + mean))) / 2 - stirling_error(size);
      // Below this mean, a ratio could overflow, and a large count has a probability under
      // 1e-30000.
      const double per_mean = 1 / std::max(mean, 1e-280);
      for (std::size_t cell = 0; cell < width; ++cell) {
        const double count = counts[cell];
        const double per_total = 1 / (size + count);
        const double excess = (count - mean) * per_total;
        const double shrink = (size + mean) * per_total;
        const double stretch = shrink * count * per_mean;
        shrinks[cell] = shrink;
        stretches[cell] = stretch;
        row[cell] = peak + stirling_series(per_total) - size * lost_digits(shrink, -excess) -
                    count * lost_digits(stretch, excess * size * per_mean);
      }
      kernels::logarithms(shrinks, width, shrinks);
      kernels::logarithms(stretches, width, stretches);
      for (std::size_t cell = 0; cell < width; ++cell)
        row[cell] -= shared[cell] + (size - 0.5) * shrinks[cell] + counts[cell] * stretches[cell];
    }
  }
};

}  // namespace

extern constexpr Registration negative_binomial =
    for_each_column<law_registration<NegativeBinomialLaw>>;

}  // namespace markova::emission
