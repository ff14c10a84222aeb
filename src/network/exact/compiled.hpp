#pragma once

#include <atomic>
#include <limits>
#include <memory>

#include "network/exact/structure.hpp"
#include "network/exact/supports.hpp"

namespace markova::network {

class Compiled {
 public:
  Compiled(const Tables& tables, const exact::Tuning& tuning)
      : structure(tables, tuning), supports(structure, tables.factors) {}

  /// The first call decides the tuning.
  static const Compiled& of(const Model& model, exact::Tuning tuning = {}) {
    return *model.compiled.get([&] { return std::make_shared<const Compiled>(model, tuning); });
  }

  exact::Structure structure;
  exact::Supports supports;
  /// With nothing known; NaN until it is first needed.
  mutable std::atomic<double> log_partition = std::numeric_limits<double>::quiet_NaN();
};

}  // namespace markova::network
