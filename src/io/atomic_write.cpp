#include "io/atomic_write.hpp"

#include <unistd.h>

#include <cstdio>
#include <memory>
#include <random>

#include "io/errors.hpp"

namespace markova::io {
namespace {

namespace fs = std::filesystem;

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

void require(bool succeeded) {
  if (!succeeded) throw std::system_error(errno, std::generic_category());
}

File open(const fs::path& path, const char* mode) {
  File file(std::fopen(path.c_str(), mode));
  require(file != nullptr);
  return file;
}

void write(const File& file, std::string_view text) {
  require(std::fwrite(text.data(), 1, text.size(), file.get()) == text.size());
  require(std::fflush(file.get()) == 0);
}

void replace(const fs::path& target, std::string_view text) {
  // A rename is atomic only within one file system, so the draft lies beside the target.
  const fs::path draft =
      target.parent_path() / fmt::format(".markova-{:08x}.tmp", std::random_device()());
  const File file = open(draft, "wbx");
  try {
    if (fs::exists(target)) fs::permissions(draft, fs::status(target).permissions());
    write(file, text);
    require(::fsync(::fileno(file.get())) == 0);
    fs::rename(draft, target);
  } catch (const std::system_error&) {
    std::error_code ignored;
    fs::remove(draft, ignored);
    throw;
  }
}

}  // namespace

void write_atomically(const fs::path& path, std::string_view text) {
  try {
    if (fs::exists(path) && !fs::is_regular_file(path)) {
      write(open(path, "wb"), text);
    } else {
      replace(fs::weakly_canonical(path), text);
    }
  } catch (const std::system_error& error) {
    fail_in(path.string(), "cannot be written: {}", error.code().message());
  }
}

}  // namespace markova::io
