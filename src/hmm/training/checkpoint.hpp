#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "hmm/training/setup.hpp"

namespace markova::hmm {

/// A fit's progress, in a file. A fit is a fixed series of *stages*, each a search or a climb, so
/// one that resumes takes the same course, and is handed what each stage had come to.
class Checkpoint {
 public:
  /// Throws Error if the file is anything but a checkpoint of this fit, or cannot be written.
  explicit Checkpoint(const Setup& setup);

  /// The climbs that the next stage had, if it was begun with the same `effort`.
  std::optional<std::vector<Climb>> begin_stage(std::size_t effort = 0);
  /// This stage has come further, so what later ones had is void. It is written now and then.
  void keep(std::vector<Climb> climbs);
  void write();

  const std::filesystem::path& path() const { return path_; }

 private:
  using Clock = std::chrono::steady_clock;

  struct Stage {
    void fields(core::Archive& archive);

    std::size_t effort = 0;
    std::vector<Climb> climbs = {};
  };

  void read(std::string_view bytes);

  std::filesystem::path path_;
  std::uint64_t data_;
  std::uint64_t options_;
  std::vector<Stage> stages_;
  std::size_t begun_ = 0;
  std::size_t effort_ = 0;
  bool is_written_ = false;
  Clock::time_point next_write_;
};

}  // namespace markova::hmm
