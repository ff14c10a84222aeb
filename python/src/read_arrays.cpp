#include "read_arrays.hpp"

#include <fmt/format.h>
#include <nanobind/ndarray.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string_view>
#include <vector>

#include "bindings.hpp"
#include "markova/error.hpp"
#include "to_numpy.hpp"

namespace markova::python {
namespace {

struct Element {
  NumberType type;
  nb::dlpack::dtype dtype;

  std::ptrdiff_t bytes() const { return dtype.bits / 8; }
};

constexpr std::array<Element, 10> elements{{
    {NumberType::float64, nb::dtype<double>()},
    {NumberType::float32, nb::dtype<float>()},
    {NumberType::int64, nb::dtype<std::int64_t>()},
    {NumberType::int32, nb::dtype<std::int32_t>()},
    {NumberType::int16, nb::dtype<std::int16_t>()},
    {NumberType::int8, nb::dtype<std::int8_t>()},
    {NumberType::uint64, nb::dtype<std::uint64_t>()},
    {NumberType::uint32, nb::dtype<std::uint32_t>()},
    {NumberType::uint16, nb::dtype<std::uint16_t>()},
    {NumberType::uint8, nb::dtype<std::uint8_t>()},
}};

const Element& element_of(NumberType type) {
  return *std::ranges::find(elements, type, &Element::type);
}

/// NumPy writes a single letter only for elements that are aligned and in native byte order.
std::optional<NumberType> number_type(const Py_buffer& buffer) {
  using Code = nb::dlpack::dtype_code;
  const std::string_view format = buffer.format;
  const auto is_one_of = [&](const char* letters) {
    return format.size() == 1 && format.find_first_of(letters) == 0;
  };
  if (!is_one_of("dfbhilqBHILQ")) return std::nullopt;
  const Code code = is_one_of("df") ? Code::Float : is_one_of("bhilq") ? Code::Int : Code::UInt;
  for (const Element& element : elements) {
    if (element.dtype.code == static_cast<std::uint8_t>(code) &&
        element.bytes() == buffer.itemsize) {
      return element.type;
    }
  }
  return std::nullopt;
}

/// Where an array's numbers lie. The address holds while the array is referenced, since NumPy
/// refuses to resize such an array.
std::optional<NumberView> locate_numbers(nb::handle array) {
  Py_buffer buffer;
  if (PyObject_GetBuffer(array.ptr(), &buffer, PyBUF_RECORDS_RO) != 0) {
    PyErr_Clear();
    return std::nullopt;
  }
  std::optional<NumberView> numbers;
  const bool has_columns = buffer.ndim == 2;
  if (const auto type = number_type(buffer); type && (buffer.ndim == 1 || has_columns)) {
    numbers = NumberView{.data = buffer.buf,
                         .type = *type,
                         .rows = static_cast<std::size_t>(buffer.shape[0]),
                         .columns = has_columns ? static_cast<std::size_t>(buffer.shape[1]) : 1,
                         .row_stride = buffer.strides[0],
                         .column_stride = has_columns ? buffer.strides[1] : buffer.itemsize};
  }
  PyBuffer_Release(&buffer);
  return numbers;
}

/// A reference that may be dropped on any thread.
std::shared_ptr<const void> keep_alive(nb::handle object) {
  return {object.inc_ref().ptr(), [](PyObject* held) {
            if (const nb::gil_scoped_acquire gil; gil) Py_DECREF(held);
          }};
}

/// Writes the rows of `source` next to each other as `type`: its own, or float64.
void pack(const NumberView& source, NumberType type, std::byte* out) {
  const std::ptrdiff_t bytes = element_of(type).bytes();
  const auto rows = static_cast<std::ptrdiff_t>(source.rows);
  const auto columns = static_cast<std::ptrdiff_t>(source.columns);
  if (source.type != type) {
    const Observations reader = Observations::view(source);
    for (std::ptrdiff_t k = 0; k < rows * columns; ++k) {
      const double value = reader.value(k / columns, k % columns);
      std::memcpy(out + k * bytes, &value, bytes);
    }
  } else if (source.row_stride == columns * bytes && source.column_stride == bytes) {
    std::memcpy(out, source.data, rows * columns * bytes);
  } else {
    const auto* in = static_cast<const std::byte*>(source.data);
    for (std::ptrdiff_t t = 0; t < rows; ++t) {
      for (std::ptrdiff_t d = 0; d < columns; ++d, out += bytes) {
        std::memcpy(out, in + t * source.row_stride + d * source.column_stride, bytes);
      }
    }
  }
}

/// The type and size that hold all the parts. Empty ones, such as `np.array([])`, have no say.
NumberView joined_layout(const std::vector<NumberView>& parts) {
  NumberView joined;
  for (std::size_t s = 0; s < parts.size(); ++s) {
    const NumberView& part = parts[s];
    if (part.rows == 0) continue;
    if (joined.rows == 0) {
      joined.type = part.type;
      joined.columns = part.columns;
    }
    if (part.columns != joined.columns) {
      throw Error(fmt::format("sequence {} has {} columns, but those before it have {}", s,
                              part.columns, joined.columns));
    }
    if (part.type != joined.type) joined.type = NumberType::float64;
    joined.rows += part.rows;
  }
  joined.column_stride = element_of(joined.type).bytes();
  joined.row_stride = joined.column_stride * static_cast<std::ptrdiff_t>(joined.columns);
  return joined;
}

}  // namespace

std::optional<Observations> view_array(nb::handle array) {
  const auto numbers = locate_numbers(array);
  if (!numbers) return std::nullopt;
  return Observations::view(*numbers, keep_alive(array));
}

std::optional<Observations> join_arrays(const nb::list& arrays, nb::handle array_type) {
  std::vector<NumberView> parts;
  std::vector<std::size_t> lengths;
  parts.reserve(arrays.size());
  lengths.reserve(arrays.size());
  for (const nb::handle array : arrays) {
    const auto numbers = array.type().is(array_type) ? locate_numbers(array) : std::nullopt;
    if (!numbers) return std::nullopt;
    parts.push_back(*numbers);
    lengths.push_back(numbers->rows);
  }
  NumberView joined = joined_layout(parts);
  const auto row_bytes = static_cast<std::size_t>(joined.row_stride);
  auto memory = std::make_shared<Buffer<std::byte>>(joined.rows * row_bytes);
  std::byte* out = memory->data();
  joined.data = out;
  for (const NumberView& part : parts) {
    if (part.rows * row_bytes > 0) pack(part, joined.type, out);
    out += part.rows * row_bytes;
  }
  return Observations::view(joined, std::move(memory)).with_lengths(lengths);
}

nb::object numbers_to_numpy(const Observations& x) {
  const NumberView& numbers = x.numbers();
  const Element& element = element_of(numbers.type);
  const std::array shape{numbers.rows, numbers.columns};
  const std::array<std::int64_t, 2> strides{numbers.row_stride / element.bytes(),
                                            numbers.column_stride / element.bytes()};
  // Writable, because a sample is the user's to change and nothing else refers to it.
  const nb::ndarray<nb::numpy> array(const_cast<void*>(numbers.data), numbers.columns == 1 ? 1 : 2,
                                     shape.data(), hand_over(x).second, strides.data(),
                                     element.dtype);
  return nb::cast(array, nb::rv_policy::reference);
}

}  // namespace markova::python
