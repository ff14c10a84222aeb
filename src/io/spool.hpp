#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace markova::io {

/// Bytes that wait in a temporary file. It has no name, so it goes however the process ends.
class Spool {
 public:
  struct Place {
    std::size_t start;
    std::size_t size;
  };

  Spool() = default;
  Spool(const Spool&) = delete;
  Spool& operator=(const Spool&) = delete;
  ~Spool();

  Place put(std::string_view bytes);
  std::string get(Place place) const;

 private:
  /// The file is made on first use.
  int descriptor_ = -1;
  std::size_t size_ = 0;
};

}  // namespace markova::io
