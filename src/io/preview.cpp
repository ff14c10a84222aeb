#include "io/preview.hpp"

#include <algorithm>

#include "markova/error.hpp"

namespace markova::io {
namespace {

constexpr std::size_t rows_examined = 1000;

}  // namespace

void Tally::add(CellKind kind) {
  numbers += kind == CellKind::number ? 1 : 0;
  number_like += kind == CellKind::number_like ? 1 : 0;
  words += kind == CellKind::word ? 1 : 0;
}

Preview::Preview(TextInput first_lines, Dialect how, std::span<const std::string> missing)
    : file(first_lines.name()), dialect(how) {
  const auto reader = dialect.read(std::move(first_lines));
  try {
    for (Record record; rows.size() < rows_examined && reader->read(record);) {
      const bool same_line = !rows.empty() && rows.back().line == record.line;
      if (same_line || std::ranges::all_of(record.cells, &std::string_view::empty)) continue;
      PreviewRow& row = rows.emplace_back();
      row.line = record.line;
      for (const std::string_view cell : record.cells) {
        const bool is_missing = std::ranges::find(missing, cell) != missing.end();
        row.cells.emplace_back(trim(cell));
        row.kinds.push_back(is_missing ? CellKind::missing : classify(cell));
      }
    }
  } catch (const Error&) {
    // The preview may end inside quotes. A real fault is met again when the whole file is read, but
    // among the first rows it would be hidden by a wrong guess at the form.
    if (rows.size() < 3) throw;
  }
}

Tally tally(PreviewRows rows) {
  Tally total;
  for (const PreviewRow& row : rows) {
    for (const CellKind kind : row.kinds) total.add(kind);
  }
  return total;
}

Tally tally(PreviewRows rows, std::size_t column) {
  Tally total;
  for (const PreviewRow& row : rows) {
    if (column < row.kinds.size()) total.add(row.kinds[column]);
  }
  return total;
}

}  // namespace markova::io
