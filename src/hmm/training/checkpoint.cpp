#include "hmm/training/checkpoint.hpp"

#include <algorithm>
#include <fstream>
#include <utility>

#include "core/fail.hpp"
#include "hmm/batches/source.hpp"
#include "hmm/model.hpp"
#include "markova/model_file.hpp"

namespace markova::hmm {
namespace {

constexpr std::string_view checkpoint_kind = "checkpoint";

// Empty if there is no such file. Any other kind of file, such as the data, is refused unread.
std::string contents_of(const std::filesystem::path& path) {
  if (path.extension() == ".gz") core::fail("a checkpoint is not compressed");
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(path, error);
  if (error == std::errc::no_such_file_or_directory) return {};
  const auto first = [&](std::size_t count) {
    std::string bytes(error ? 0 : count, '\0');
    if (error || !std::ifstream(path, std::ios::binary).read(bytes.data(), std::ssize(bytes)))
      core::fail("it cannot be read as an ordinary file");
    return bytes;
  };
  const std::string heading = core::heading_of(checkpoint_kind);
  if (!heading.starts_with(first(std::min<std::uintmax_t>(size, heading.size()))))
    core::fail("this is not a Markova checkpoint");
  return first(size);
}

std::uint64_t digest_of_data(const Setup& setup) {
  if (const Source* source = setup.data().source) return source->fingerprint().contents();
  return Fingerprint({setup.given_data(), setup.options().labels, setup.options().weights})
      .contents();
}

// All that sets a fit's course, but for max_iterations, which only ends it.
std::uint64_t digest_of_options(const Setup& setup) {
  const FitOptions& o = setup.options();
  Estimate init;
  if (o.init) init = {o.init->implementation().dynamics, o.init->emission().implementation()};
  const std::vector<std::pair<std::string, Array>> prior(o.prior.begin(), o.prior.end());
  const std::uint64_t held_out = o.held_out ? Fingerprint({*o.held_out}).contents() : 0;
  return digest(core::pack(setup.state_counts(), o.emission, o.covariance, o.min_variance,
                           o.components, o.lags, o.families, init, o.smoothing, o.unseen, o.symbols,
                           setup.order(), o.durations, o.longest_duration, o.end, o.topology,
                           o.band, o.stationary, o.freeze, prior, o.method, o.criterion, held_out,
                           o.tolerance, o.parameter_tolerance, o.accelerate, o.seed));
}

}  // namespace

Checkpoint::Checkpoint(const Setup& setup)
    : path_(setup.options().checkpoint),
      data_(digest_of_data(setup)),
      options_(digest_of_options(setup)) {
  std::string bytes;
  try {
    bytes = contents_of(path_);
    if (!bytes.empty()) read(bytes);
  } catch (const Error& error) {
    core::fail("{}: {}; {}name another file", path_.string(), error.what(),
               bytes.empty() ? "" : "remove it to start afresh, or ");
  }
  // A file that cannot be written is found out now, and the first iteration is still kept at once.
  write();
  next_write_ = {};
}

void Checkpoint::read(std::string_view bytes) {
  core::Archive archive(core::unseal(checkpoint_kind, bytes));
  std::uint64_t data = 0;
  std::uint64_t options = 0;
  archive(data, options);
  if (data != data_) core::fail("this checkpoint is of other data, labels or weights");
  if (options != options_) core::fail("this checkpoint is of a fit with other options");
  archive(stages_);
  is_written_ = true;
}

std::optional<std::vector<Climb>> Checkpoint::begin_stage(std::size_t effort) {
  effort_ = effort;
  if (begun_++ >= stages_.size()) return std::nullopt;
  const Stage& stage = stages_[begun_ - 1];
  if (stage.effort == effort)
    return stage.climbs.empty() ? std::nullopt : std::optional(stage.climbs);
  stages_.resize(begun_ - 1);
  return std::nullopt;
}

void Checkpoint::keep(std::vector<Climb> climbs) {
  stages_.resize(begun_);
  stages_.back() = {effort_, std::move(climbs)};
  is_written_ = false;
  if (Clock::now() >= next_write_) write();
}

void Checkpoint::write() {
  if (is_written_) return;
  const Clock::time_point start = Clock::now();
  write_file(path_, core::seal(checkpoint_kind, core::pack(data_, options_, stages_)));
  is_written_ = true;
  // Writing takes at most a twentieth of the time.
  const Clock::time_point now = Clock::now();
  next_write_ = now + std::max<Clock::duration>(std::chrono::seconds(1), 20 * (now - start));
}

void Checkpoint::Stage::fields(core::Archive& archive) { archive(effort, climbs); }

}  // namespace markova::hmm
