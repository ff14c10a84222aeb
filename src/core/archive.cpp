#include "core/archive.hpp"

#include <zlib.h>

#include <bit>
#include <cstring>

#include "core/fail.hpp"
#include "core/number_type.hpp"
#include "core/own.hpp"

namespace markova::core {
namespace {

static_assert(std::endian::native == std::endian::little && sizeof(std::size_t) == 8,
              "archives hold numbers as they lie in memory");

// It rises whenever the fields of anything that is sealed change.
constexpr std::uint32_t archive_version = 2;

std::uint32_t checksum(std::string_view bytes) {
  return static_cast<std::uint32_t>(
      crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

template <class Number>
void write_numbers(Archive& archive, const NumberView& view) {
  constexpr auto size = static_cast<std::ptrdiff_t>(sizeof(Number));
  const auto write = [&](std::size_t row, std::size_t column, std::size_t count) {
    const std::byte* first = address(view, static_cast<std::ptrdiff_t>(row), column);
    archive.raw(const_cast<std::byte*>(first), count * sizeof(Number));
  };
  const std::size_t count = archive.length(view.rows * view.columns);
  if ((view.columns == 1 || view.column_stride == size) &&
      view.row_stride == size * static_cast<std::ptrdiff_t>(view.columns)) {
    return write(0, 0, count);
  }
  for (std::size_t k = 0; k < count; ++k) write(k / view.columns, k % view.columns, 1);
}

template <class Number>
Buffer<Number> read_numbers(Archive& archive) {
  Buffer<Number> values;
  archive(values);
  return values;
}

}  // namespace

void Archive::raw(void* data, std::size_t size) {
  if (size == 0) return;
  if (!reads_) {
    written_.append(static_cast<const char*>(data), size);
    return;
  }
  if (size > unread_.size()) fail("the bytes are cut short");
  std::memcpy(data, unread_.data(), size);
  unread_.remove_prefix(size);
}

std::size_t Archive::length(std::size_t present) {
  (*this)(present);
  if (reads_ && present > unread_.size()) fail("the bytes are cut short");
  return present;
}

void transfer(Archive& archive, std::string& text) {
  const std::size_t size = archive.length(text.size());
  if (archive.reads()) text.resize(size);
  archive.raw(text.data(), size);
}

void transfer(Archive& archive, Array& array) {
  Shape shape = array.shape();
  archive(shape);
  archive.length(array.size());
  if (archive.reads()) array = Array::uninitialized(std::move(shape));
  archive.raw(array.data(), array.values().size_bytes());
}

void transfer(Archive& archive, Table& table) {
  std::size_t rows = table.rows();
  std::size_t columns = table.columns();
  bool is_sparse = table.is_sparse();
  archive(rows, columns, is_sparse);
  if (!is_sparse) {
    if (archive.reads()) table = Array::uninitialized({rows, columns});
    return archive.raw(table.values().data(), table.values().size_bytes());
  }
  std::vector<Table::Entry> entries;
  if (!archive.reads())
    table.for_each([&](std::size_t i, std::size_t j, double p) { entries.push_back({i, j, p}); });
  entries.resize(archive.length(entries.size()));
  archive.raw(entries.data(), std::span(entries).size_bytes());
  if (archive.reads()) table = Table::sparse(rows, columns, std::move(entries));
}

void transfer(Archive& archive, InputFormat& input) {
  // A field that is added to the struct and not here does not compile.
  auto& [columns, characters, time, group, labels, transform, format, segment, covariates, words] =
      input;
  archive(columns, characters, time, group, labels, transform, format, segment, covariates, words);
}

void transfer(Archive& archive, Observations& x) {
  NumberView view = x.numbers();
  bool is_text = x.is_text();
  std::vector<std::string> vocabulary(x.vocabulary().begin(), x.vocabulary().end());
  std::vector<std::size_t> lengths(x.sequences());
  for (std::size_t s = 0; s < lengths.size(); ++s)
    lengths[s] = x.boundaries()[s + 1] - x.boundaries()[s];
  InputFormat input = x.input();
  auto covariates = x.has_covariates() ? std::optional(x.covariates()) : std::nullopt;
  archive(view.type, view.rows, view.columns, is_text, vocabulary, lengths, input, covariates);

  visit_number_type(view.type, [&]<class Number>(Number /*zero*/) {
    if (!archive.reads()) return write_numbers<Number>(archive, view);
    x = is_text ? Observations::coded(read_numbers<std::int32_t>(archive), std::move(vocabulary))
                : own(read_numbers<Number>(archive), view.type, view.rows, view.columns);
  });
  if (!archive.reads()) return;
  x = x.with_lengths(lengths);
  if (covariates) x = x.with_covariates(*covariates);
  x = x.with_input(std::move(input));
}

std::string heading_of(std::string_view kind) { return fmt::format("markova {}\n", kind); }

std::string seal(std::string_view kind, std::string_view contents) {
  return heading_of(kind).append(pack(archive_version, checksum(contents))).append(contents);
}

std::string_view unseal(std::string_view kind, std::string_view bytes) {
  const std::string heading = heading_of(kind);
  if (!bytes.starts_with(heading)) fail("this is not a Markova {}", kind);
  bytes.remove_prefix(heading.size());
  const auto [version, sum] = unpack<std::pair<std::uint32_t, std::uint32_t>>(bytes);
  if (version != archive_version) {
    fail("this {} has format {}, but this version of Markova reads format {}", kind, version,
         archive_version);
  }
  bytes.remove_prefix(sizeof version + sizeof sum);
  if (sum != checksum(bytes)) fail("this {} is damaged or cut short", kind);
  return bytes;
}

}  // namespace markova::core
