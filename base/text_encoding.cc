#include "base/text_encoding.h"

#include <iconv.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>
#include <memory>
#include <optional>

#include "base/strings.h"

namespace clharvest {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kUtf8Mark = "\xEF\xBB\xBF";

// Converts the whole characters at the start of `input`, and leaves the rest in
// it. Returns nothing if it is invalid.
std::optional<std::string> ConvertStart(std::string& input, const char* from) {
  iconv_t opened = iconv_open("UTF-8", from);
  if (reinterpret_cast<intptr_t>(opened) == -1) return std::nullopt;
  const std::unique_ptr<void, int (*)(iconv_t)> converter(opened, iconv_close);
  std::string output(3 * input.size(), '\0');
  char* in = input.data();
  char* out = output.data();
  size_t in_left = input.size();
  size_t out_left = output.size();
  if (iconv(opened, &in, &in_left, &out, &out_left) == SIZE_MAX &&
      errno != EINVAL) {
    return std::nullopt;
  }
  input.erase(0, input.size() - in_left);
  output.resize(output.size() - out_left);
  return output;
}

std::optional<std::string> Convert(std::string_view bytes, const char* from) {
  std::string input(bytes);
  std::optional<std::string> output = ConvertStart(input, from);
  return input.empty() ? output : std::nullopt;
}

// The name of the UTF-16 or UTF-32 form that `bytes` are in, or null.
const char* WideEncoding(std::string_view bytes) {
  if (bytes.starts_with("\xFF\xFE\0\0"sv)) return "UTF-32LE";
  if (bytes.starts_with("\0\0\xFE\xFF"sv)) return "UTF-32BE";
  if (bytes.starts_with("\xFF\xFE")) return "UTF-16LE";
  if (bytes.starts_with("\xFE\xFF")) return "UTF-16BE";
  // With no mark, text that is mostly ASCII has a zero in every other byte.
  const size_t pairs = std::min<size_t>(bytes.size(), 4096) / 2;
  size_t little = 0;
  size_t big = 0;
  for (size_t i = 0; i < pairs; ++i) {
    const bool first = bytes[2 * i] == 0;
    const bool second = bytes[2 * i + 1] == 0;
    if (!first && second) ++little;
    if (first && !second) ++big;
  }
  if (pairs >= 2 && 2 * little > pairs) return "UTF-16LE";
  if (pairs >= 2 && 2 * big > pairs) return "UTF-16BE";
  return nullptr;
}

bool IsContinuation(char c) { return (c & 0xC0) == 0x80; }

// The length of the UTF-8 sequence that starts `bytes`, or 0 if it is invalid.
size_t SequenceLength(std::string_view bytes) {
  const auto lead = static_cast<uint8_t>(bytes[0]);
  if (lead < 0x80) return 1;
  if (lead < 0xC2 || lead > 0xF4) return 0;
  const size_t length = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  if (bytes.size() < length) return 0;
  uint32_t code = lead & (0xFFU >> (length + 1));
  for (size_t i = 1; i < length; ++i) {
    if (!IsContinuation(bytes[i])) return 0;
    code = code << 6 | (static_cast<uint8_t>(bytes[i]) & 0x3FU);
  }
  constexpr std::array<uint32_t, 5> kSmallest = {0, 0, 0x80, 0x800, 0x10000};
  const bool surrogate = code >= 0xD800 && code <= 0xDFFF;
  return code < kSmallest.at(length) || code > 0x10FFFF || surrogate ? 0
                                                                     : length;
}

std::string Windows1252ToUtf8(char c) {
  const auto byte = static_cast<uint8_t>(c);
  // Only this range differs from Latin-1, and five of its bytes have no
  // meaning.
  if (byte < 0xA0) {
    if (auto converted = Convert({&c, 1}, "CP1252")) return *converted;
  }
  return {static_cast<char>(0xC0 | byte >> 6),
          static_cast<char>(0x80 | (byte & 0x3F))};
}

bool LooksBinary(std::string_view text) {
  if (text.find('\0') != std::string_view::npos) return true;
  const auto controls = std::count_if(text.begin(), text.end(), [](char c) {
    return (c > 0 && c < '\t') || (c > '\r' && c < ' ' && c != '\x1B');
  });
  return controls > 2 && static_cast<size_t>(controls) * 50 > text.size();
}

}  // namespace

StatusOr<std::string> DecodeText(std::string_view bytes) {
  std::optional<std::string> converted;
  if (const char* encoding = WideEncoding(bytes)) {
    converted = Convert(bytes, encoding);
    if (!converted) {
      return InvalidArgument("it is binary, or damaged {} text", encoding);
    }
    bytes = *converted;
  }
  while (bytes.starts_with(kUtf8Mark)) bytes.remove_prefix(kUtf8Mark.size());
  if (LooksBinary(bytes.substr(0, 1))) {
    return InvalidArgument("it is binary, not text");
  }
  // A dumped C string ends in NUL, and a DOS file in Ctrl-Z.
  while (bytes.ends_with('\0') || bytes.ends_with('\x1A')) {
    bytes.remove_suffix(1);
  }
  std::string text = ToValidUtf8(bytes);
  if (text.find('\r') != std::string::npos) {
    // CR CR LF is CRLF that was converted twice.
    text = ReplaceAll(ReplaceAll(text, "\r\r\n", "\n"), "\r\n", "\n");
    std::replace(text.begin(), text.end(), '\r', '\n');
  }
  if (LooksBinary(text)) return InvalidArgument("it is binary, not text");
  return text;
}

StatusOr<ByteStream> WithoutWideEncoding(ByteStream& stream) {
  ASSIGN_OR_RETURN(const std::string_view start, stream.Peek(4096));
  return ByteStream([&stream, encoding = WideEncoding(start), first = true,
                     rest = std::string(), text = std::string()]() mutable
                    -> StatusOr<std::string_view> {
    while (true) {
      ASSIGN_OR_RETURN(std::string_view chunk, stream.Next());
      if (chunk.empty()) return chunk;
      if (encoding != nullptr) {
        std::optional<std::string> converted =
            ConvertStart(rest += chunk, encoding);
        if (!converted) {
          return InvalidArgument("it is binary, or damaged {} text", encoding);
        }
        chunk = text = *std::move(converted);
      }
      if (std::exchange(first, false) && chunk.starts_with(kUtf8Mark)) {
        chunk.remove_prefix(kUtf8Mark.size());
      }
      if (!chunk.empty()) return chunk;
    }
  });
}

std::string ToValidUtf8(std::string_view bytes) {
  std::string text;
  size_t copied = 0;
  for (size_t at = 0; at < bytes.size();) {
    if (const size_t length = SequenceLength(bytes.substr(at)); length > 0) {
      at += length;
      continue;
    }
    text.append(bytes.substr(copied, at - copied));
    text += Windows1252ToUtf8(bytes[at]);
    copied = ++at;
  }
  return text.append(bytes.substr(copied));
}

std::string BoundedLog(std::string_view bytes, int64_t max_bytes) {
  constexpr std::string_view kMarker = "\n[cut]";
  const auto limit = static_cast<size_t>(max_bytes);
  std::string text = ToValidUtf8(bytes.substr(0, limit + 4));
  std::replace(text.begin(), text.end(), '\0', ' ');
  if (text.size() <= limit) return text;
  const std::string_view marker = limit > kMarker.size() ? kMarker : "";
  size_t end = limit - marker.size();
  while (end > 0 && IsContinuation(text[end])) --end;
  text.resize(end);
  return text.append(marker);
}

}  // namespace clharvest
