#pragma once

#include <stdexcept>

namespace markova {

/// Bad data, a bad model or a bad option. The message names the place and the rule it broke.
/// Sequences, steps, rows and states count from 0; lines of a file count from 1.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace markova
