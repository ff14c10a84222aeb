#include "io/text_input.hpp"

#include <iconv.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cstdint>
#include <utility>

#include "io/errors.hpp"

namespace markova::io {
namespace {

constexpr std::size_t block_bytes = std::size_t{1} << 18U;
constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

bool ends_line(char c) { return c == '\n' || c == '\r'; }

}  // namespace

class TextInput::Decoder {
 public:
  enum class Outcome : std::uint8_t { more, finished, bad_bytes };

  Decoder(const std::filesystem::path& path, std::string name, std::string encoding)
      : name_(std::move(name)), encoding_(std::move(encoding)) {
    file_.reset(path == "-" ? gzdopen(::dup(STDIN_FILENO), "rb") : gzopen(path.c_str(), "rb"));
    if (!file_) fail_in(name_, "cannot be opened: {}", errno_text());
    iconv_t converter = iconv_open("UTF-8", encoding_.c_str());
    if (reinterpret_cast<std::intptr_t>(converter) == -1) {
      fail_in(name_, "unknown encoding {}; `iconv -l` lists the known ones", quote(encoding_));
    }
    converter_.reset(converter);
  }

  const std::string& encoding() const { return encoding_; }

  /// Appends the next block to `text`, up to the first bytes that are not text.
  Outcome append_block(std::string& text) {
    const bool finished = read_bytes() == 0;
    if (finished) return bytes_.empty() ? Outcome::finished : Outcome::bad_bytes;

    char* in = bytes_.data();
    char* out = converted_.data();
    std::size_t in_left = bytes_.size();
    std::size_t out_left = converted_.size();
    // EINVAL is a character that the next block completes.
    const bool valid =
        iconv(converter_.get(), &in, &in_left, &out, &out_left) != SIZE_MAX || errno == EINVAL;
    bytes_.erase(0, bytes_.size() - in_left);

    const std::string_view converted(converted_.data(), out);
    const std::size_t first_nul = converted.find('\0');
    text += converted.substr(0, first_nul);
    return valid && first_nul == std::string_view::npos ? Outcome::more : Outcome::bad_bytes;
  }

 private:
  struct Close {
    void operator()(gzFile file) const { gzclose(file); }
    void operator()(iconv_t converter) const { iconv_close(converter); }
  };

  int read_bytes() {
    const std::size_t kept = bytes_.size();
    bytes_.resize(block_bytes);
    const int count = gzread(file_.get(), &bytes_[kept], static_cast<unsigned>(block_bytes - kept));
    int status = Z_OK;
    gzerror(file_.get(), &status);
    if (status == Z_ERRNO) fail_in(name_, "cannot be read: {}", errno_text());
    if (status != Z_OK) fail_in(name_, "the gzip data is damaged or cut short");
    bytes_.resize(kept + static_cast<std::size_t>(count));
    return count;
  }

  std::string name_;
  std::string encoding_;
  std::unique_ptr<gzFile_s, Close> file_;
  std::unique_ptr<std::remove_pointer_t<iconv_t>, Close> converter_;
  std::string bytes_;
  // A character takes at most four bytes of UTF-8.
  std::string converted_ = std::string(4 * block_bytes, '\0');
};

TextInput::TextInput(const std::filesystem::path& path, const std::string& encoding)
    : name_(path == "-" ? "standard input" : path.string()),
      decoder_(std::make_unique<Decoder>(path, name_, encoding)) {
  read_block();
  if (buffer_.starts_with(byte_order_mark)) position_ = byte_order_mark.size();
}

TextInput::TextInput(std::string name, std::string_view text, std::size_t line_number)
    : name_(std::move(name)), buffer_(text), line_number_(line_number) {}

TextInput::TextInput(TextInput&& other) noexcept = default;
TextInput::~TextInput() = default;

bool TextInput::read_block() {
  if (!decoder_) return false;
  buffer_.erase(0, std::exchange(position_, 0));
  const Decoder::Outcome outcome = decoder_->append_block(buffer_);
  if (outcome == Decoder::Outcome::bad_bytes) {
    const auto lines_ahead = static_cast<std::size_t>(
        std::max(std::ranges::count(buffer_, '\n'), std::ranges::count(buffer_, '\r')));
    fail_at(name_, line_number_ + lines_ahead + 1,
            "this is not {} text; save the file as UTF-8 text or, for data, name its encoding "
            "with --encoding (such as GBK, UTF-16 or CP1252)",
            decoder_->encoding());
  }
  if (outcome == Decoder::Outcome::finished) decoder_.reset();
  return decoder_ != nullptr;
}

bool TextInput::read_line(std::string_view& line) {
  std::size_t length = 0;
  // One byte beyond the line end is needed, to tell CR from CRLF.
  do {
    const std::string_view text = unread();
    while (length < text.size() && !ends_line(text[length])) ++length;
  } while (length + 1 >= unread().size() && read_block());

  const std::string_view text = unread();
  if (text.empty()) return false;
  line = text.substr(0, length);
  position_ += std::min(text.size(), length + (text.substr(length, 2) == "\r\n" ? 2 : 1));
  ++line_number_;
  return true;
}

std::string TextInput::read_all() {
  while (read_block()) {
  }
  buffer_.erase(0, std::exchange(position_, 0));
  return std::exchange(buffer_, {});
}

TextInput TextInput::look_ahead() {
  while (unread().size() <= block_bytes && read_block()) {
  }
  std::string_view text = utf8_prefix(unread(), block_bytes);
  if (text.size() < unread().size()) {
    const std::size_t last_end = text.find_last_of("\r\n");
    // Dropping the cut line must leave enough to judge the file by.
    if (last_end != std::string_view::npos && last_end > text.size() / 2) {
      text = text.substr(0, last_end);
    }
  }
  return {name_, text, line_number_};
}

}  // namespace markova::io
