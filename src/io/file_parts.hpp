#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <memory>

#include "io/spool.hpp"
#include "markova/data_file.hpp"

namespace markova::io {

/// Makes a part of a file again, for the line of a step that a message is about.
using Remake = std::function<Dataset()>;
/// `remake` is empty if the part is all of the file.
using TakePart = std::function<void(Dataset part, Remake remake)>;

/// Hands over the sequences that read_data() would give, about `size` values at a time.
void read_parts(const std::filesystem::path& path, const ReadOptions& options, std::size_t size,
                const std::shared_ptr<Spool>& spool, const TakePart& take);

class PlainFile;
/// The same for a plain file, whose rows are sorted into their parts by way of the spool.
void read_plain_parts(const std::shared_ptr<PlainFile>& file, std::size_t size,
                      const std::shared_ptr<Spool>& spool, const TakePart& take);

}  // namespace markova::io
