#include "hmm/online/step_reader.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <string>
#include <utility>

#include "core/fail.hpp"
#include "core/scratch.hpp"
#include "hmm/online/symbol_table.hpp"
#include "kernels/one_step.hpp"
#include "kernels/target.hpp"

namespace markova::hmm {
namespace {

// The last row of `x` by the batch methods' way, which is slow, but takes whatever they take and
// objects in their words.
Array last_likelihoods(const emission::Family& family, const Observations& x) {
  try {
    const Array table = emission_table(family, x);
    const std::span<const double> last = table.row(x.steps() - 1);
    return std::vector(last.begin(), last.end());
  } catch (const Error& error) {
    const std::string_view message = error.what();
    const std::string place = x.locate(x.steps() - 1);
    if (!message.starts_with(place)) throw;
    throw Error(std::string(message.substr(message.find_first_not_of(":, ", place.size()))));
  }
}

void require_columns(std::span<const double> row, std::size_t columns) {
  if (row.size() == columns) return;
  core::fail("the observation has {} value{}, but the model's emissions have {}", row.size(),
             row.size() == 1 ? "" : "s", columns);
}

[[noreturn]] void refuse_text(const emission::Family& family, std::string_view symbol) {
  core::fail("the observation {} is text, but {} emissions are numbers", core::quote(symbol),
             family.name());
}

// The family's own kernels, on the smallest block there is, whose cells all hold the same row.
class NumberSteps : public StepReader {
 public:
  NumberSteps(const emission::Family& family, const InputFormat& input)
      : family_(family),
        row_(family.dimensions()),
        x_(Observations::view({.data = row_.data(),
                               .rows = 1,
                               .columns = row_.size(),
                               .column_stride = sizeof(double)})
               .with_input({.columns = input.columns})),
        density_(emission::bind(family, x_)),
        memory_((row_.size() + density_->scratch_rows() + family.states()) * kernels::max_lanes) {
    const Block all{memory_.data(), 0, kernels::lanes(), kernels::max_lanes};
    cells_.values = all.slice(0, row_.size());
    cells_.scratch = all.slice(row_.size(), density_->scratch_rows());
    cells_.codes = codes_.data();
    out_ = all.slice(row_.size() + cells_.scratch.rows, family.states());
    // A family may make its tables on first use.
    NumberSteps::read(std::vector(row_.size(), std::nan("")));
  }

  Evidence read(std::span<const double> row) override {
    require_columns(row, row_.size());
    bool infinite = false;
    cells_.missing = false;
    for (std::size_t column = 0; column < row.size(); ++column) {
      const double value = row_[column] = row[column];
      infinite |= std::isinf(value);
      cells_.missing |= std::isnan(value);
    }
    kernels::one_step::spread(row.data(), cells_.values);
    if ((infinite && !density_->takes_infinities()) || !accepts()) last_likelihoods(family_, x_);
    density_->log_likelihoods(cells_, out_);
    return {out_.data, out_.rows, out_.stride};
  }

  Evidence read(std::string_view symbol) override { refuse_text(family_, symbol); }

 private:
  using Block = kernels::Block;

  bool accepts() const {
    try {
      return density_->read(cells_);
    } catch (const Error&) {
      return false;
    }
  }

  const emission::Family& family_;
  std::vector<double> row_;
  /// A view of `row_`.
  Observations x_;
  std::unique_ptr<emission::Density> density_;
  core::Scratch memory_;
  alignas(64) std::array<std::int32_t, kernels::max_lanes> codes_{};
  emission::Cells cells_;
  Block out_;
};

// One Gaussian column, for which a block costs as much as all the rest of a step.
class NormalSteps final : public NumberSteps {
 public:
  NormalSteps(const emission::Family& family, const InputFormat& input)
      : NumberSteps(family, input), likelihoods_(family.states()) {
    for (std::size_t j = 0; j < family.states(); ++j) {
      const auto [mean, variance, whole] = family.marginal(j, 0).value_or(emission::Marginal{});
      const double scale = 1 / (std::numbers::sqrt2 * std::sqrt(variance));
      bells_.push_back({mean, scale, std::log(scale * std::numbers::inv_sqrtpi)});
    }
  }

  using NumberSteps::read;
  Evidence read(std::span<const double> row) override {
    if (row.size() != 1 || !std::isfinite(row[0])) return NumberSteps::read(row);
    double* out = likelihoods_.data();
    for (const auto& [mean, scale, peak] : bells_) {
      const double z = (row[0] - mean) * scale;
      *out++ = peak - z * z;
    }
    return {likelihoods_};
  }

 private:
  struct Bell {
    double mean;
    double scale;
    double peak;
  };

  std::vector<Bell> bells_;
  std::vector<double> likelihoods_;
};

// For a family that makes its own tape. It is shown the latest rows as a short sequence.
class HistorySteps final : public StepReader {
 public:
  HistorySteps(const emission::Family& family, const InputFormat& input)
      : family_(family),
        input_{.columns = input.columns},
        rows_(Array::filled({family.memory() + 1, family.dimensions()}, std::nan(""))) {}

  Evidence read(std::span<const double> row) override {
    require_columns(row, family_.dimensions());
    std::ranges::copy(row, rows_.row(family_.memory()).begin());
    likelihoods_ = last_likelihoods(family_, Observations(rows_).with_input(input_));
    return {likelihoods_.values()};
  }
  Evidence read(std::string_view symbol) override { refuse_text(family_, symbol); }

  void advance() override {
    std::ranges::copy(rows_.values().subspan(family_.dimensions()), rows_.data());
  }
  void forget() override { std::ranges::fill(rows_.values(), std::nan("")); }
  std::span<const double> history() const override {
    return rows_.values().first(family_.memory() * family_.dimensions());
  }

 private:
  const emission::Family& family_;
  InputFormat input_;
  Array rows_;
  Array likelihoods_;
};

// A table made beforehand, unless it would be large or the symbol is new.
class SymbolSteps final : public StepReader {
 public:
  explicit SymbolSteps(const emission::Family& family)
      : family_(family),
        alphabet_(*family.symbols()),
        remembers_(family.memory() > 0),
        table_(SymbolTable::of(family, std::size_t{1} << 20U)),
        gap_(family.states(), 0.0) {
    // The alphabet makes its index on first use.
    alphabet_.find("");
  }

  Evidence read(std::span<const double> row) override {
    require_columns(row, 1);
    if (std::isnan(row[0])) {
      latest_.index = gap;
      return {gap_};
    }
    latest_.index = alphabet_.find(row[0]);
    if (latest_.index != unknown) return look_up();
    latest_.word = fmt::format("{}", row[0]);
    likelihoods_ = last_likelihoods(family_, Observations{row[0]});
    return {likelihoods_.values()};
  }

  Evidence read(std::string_view symbol) override {
    latest_.index = alphabet_.find(symbol);
    if (latest_.index == unknown) latest_.word = symbol;
    return look_up();
  }

  void advance() override {
    if (remembers_) std::swap(previous_, latest_);
  }
  void forget() override { previous_.index = gap; }
  std::size_t context() const override {
    return previous_.index < 0 ? 0 : static_cast<std::size_t>(previous_.index) + 1;
  }

 private:
  static constexpr std::int32_t unknown = emission::Alphabet::unknown;
  static constexpr std::int32_t gap = unknown - 1;

  struct Symbol {
    std::int32_t index = gap;
    /// Only if it is unknown.
    std::string word = {};
  };

  std::string spell(const Symbol& symbol) const {
    return symbol.index == unknown ? symbol.word
                                   : alphabet_.name(static_cast<std::size_t>(symbol.index));
  }

  std::span<const double> look_up() {
    if (table_ && latest_.index != unknown && previous_.index != unknown)
      return table_->row(context(), static_cast<std::size_t>(latest_.index));
    std::vector<std::string> words;
    if (previous_.index != gap) words.push_back(spell(previous_));
    words.push_back(spell(latest_));
    likelihoods_ = last_likelihoods(family_, words);
    return likelihoods_.values();
  }

  const emission::Family& family_;
  const emission::Alphabet& alphabet_;
  bool remembers_;
  std::optional<SymbolTable> table_;
  std::vector<double> gap_;
  Array likelihoods_;
  Symbol previous_;
  Symbol latest_;
};

}  // namespace

std::unique_ptr<StepReader> StepReader::of(const Model& model) {
  const emission::Family& family = *model.emission.implementation();
  if (family.symbols() != nullptr) return std::make_unique<SymbolSteps>(family);
  if (family.makes_tape()) return std::make_unique<HistorySteps>(family, model.input);
  if (family.name() == "gaussian" && family.dimensions() == 1)
    return std::make_unique<NormalSteps>(family, model.input);
  return std::make_unique<NumberSteps>(family, model.input);
}

}  // namespace markova::hmm
