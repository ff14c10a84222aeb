#pragma once

#include <string>
#include <vector>

#include "io/collector.hpp"
#include "io/plan.hpp"
#include "io/records.hpp"

namespace markova::io {

struct RowSummary {
  /// The time column runs newest first.
  bool backwards = false;
  std::vector<std::string> notes;
};

/// Reads a file in which each line is a step.
RowSummary read_rows(RecordReader& records, const Plan& plan, const ReadOptions& options,
                     Collector& collector);

}  // namespace markova::io
