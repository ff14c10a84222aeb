#include "io/spool.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>

#include "core/fail.hpp"
#include "io/errors.hpp"

namespace markova::io {
namespace {

// On many systems /tmp lies in memory, and /var/tmp is the place for large files.
std::filesystem::path spool_folder() {
  const char* const chosen = std::getenv("TMPDIR");  // NOLINT(concurrency-mt-unsafe)
  if (chosen != nullptr && *chosen != '\0') return chosen;
  return ::access("/var/tmp", W_OK) == 0 ? "/var/tmp" : "/tmp";
}

[[noreturn]] void refuse_spool(std::string_view cause) {
  core::fail(
      "the batches cannot be kept in a temporary file in {}: {}; set TMPDIR to a folder with room "
      "for them",
      spool_folder().string(), cause);
}

int open_nameless() {
  std::string name = spool_folder() / "markova-XXXXXX";
  const int descriptor = ::mkostemp(name.data(), O_CLOEXEC);
  if (descriptor < 0) refuse_spool(errno_text());
  ::unlink(name.c_str());
  return descriptor;
}

// One call may move fewer bytes than it was asked to.
template <class Move, class Bytes>
void move_all(Move move, int descriptor, Bytes& bytes, Spool::Place place) {
  for (std::size_t done = 0; done < place.size;) {
    const ssize_t count =
        move(descriptor, &bytes[done], place.size - done, static_cast<off_t>(place.start + done));
    if (count <= 0) refuse_spool(errno_text());
    done += static_cast<std::size_t>(count);
  }
}

}  // namespace

Spool::~Spool() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

Spool::Place Spool::put(std::string_view bytes) {
  if (descriptor_ < 0) descriptor_ = open_nameless();
  const Place place{size_, bytes.size()};
  move_all(::pwrite, descriptor_, bytes, place);
  size_ += bytes.size();
  return place;
}

std::string Spool::get(Place place) const {
  std::string bytes(place.size, '\0');
  move_all(::pread, descriptor_, bytes, place);
  return bytes;
}

}  // namespace markova::io
