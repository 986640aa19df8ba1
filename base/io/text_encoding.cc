#include "base/io/text_encoding.h"

#include <absl/strings/str_replace.h>
#include <unicode/ucnv.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <memory>

namespace clharvest {
namespace {

constexpr size_t kLongestMarkBytes = 5;

// The converter keeps a character that the end of `bytes` cuts, for its next
// call.
std::string ConvertChunk(UConverter& converter, std::string_view bytes) {
  std::u16string units(2 * bytes.size() + 2, u'\0');
  char16_t* end = units.data();
  const char* start = bytes.data();
  UErrorCode error = U_ZERO_ERROR;
  ucnv_toUnicode(&converter, &end, end + units.size(), &start,
                 start + bytes.size(), nullptr, 0, &error);
  std::string text;
  return icu::UnicodeString(units.data(),
                            static_cast<int32_t>(end - units.data()))
      .toUTF8String(text);
}

}  // namespace

StatusOr<std::string> DecodeText(std::string_view bytes) {
  ByteStream file = ByteStream::Of(bytes);
  ASSIGN_OR_RETURN(ByteStream unmarked, WithoutByteOrderMark(file));
  ASSIGN_OR_RETURN(std::string text, unmarked.ReadAll(INT32_MAX));
  // A dumped C string ends in NUL, and a DOS file in Ctrl-Z.
  const size_t end = text.find_last_not_of(std::string_view("\0\x1A", 2)) + 1;
  if (text.find('\0') < std::max<size_t>(end, 1))
    return InvalidArgument("it is binary, or UTF-16 without a byte order mark");
  text.resize(end);
  // CR CR LF is CRLF that was converted twice.
  return absl::StrReplaceAll(ToValidUtf8(text),
                             {{"\r\r\n", "\n"}, {"\r\n", "\n"}, {"\r", "\n"}});
}

StatusOr<ByteStream> WithoutByteOrderMark(ByteStream& stream) {
  ASSIGN_OR_RETURN(const std::string_view start,
                   stream.Peek(kLongestMarkBytes));
  UErrorCode error = U_ZERO_ERROR;
  int32_t mark_bytes = 0;
  const char* encoding = ucnv_detectUnicodeSignature(
      start.data(), static_cast<int32_t>(start.size()), &mark_bytes, &error);
  if (encoding == nullptr)
    return ByteStream([&stream] { return stream.Next(); });
  const std::shared_ptr<UConverter> converter(ucnv_open(encoding, &error),
                                              ucnv_close);
  if (converter == nullptr)
    return InvalidArgument("{} text cannot be read", encoding);
  return ByteStream(
      [&stream, converter, skip = static_cast<size_t>(mark_bytes),
       text = std::string()]() mutable -> StatusOr<std::string_view> {
        do {
          ASSIGN_OR_RETURN(const std::string_view chunk, stream.Next());
          if (chunk.empty()) return chunk;
          text = ConvertChunk(*converter, chunk.substr(std::exchange(skip, 0)));
        } while (text.empty());
        return std::string_view(text);
      });
}

std::string ToValidUtf8(std::string_view bytes) {
  std::string text;
  return icu::UnicodeString::fromUTF8(bytes).toUTF8String(text);
}

std::string BoundedLog(std::string_view bytes, int64_t max_bytes) {
  constexpr std::string_view kMarker = "\n[cut]";
  const auto limit = static_cast<size_t>(max_bytes);
  std::string text = ToValidUtf8(bytes.substr(0, limit + 4));
  std::replace(text.begin(), text.end(), '\0', ' ');
  if (text.size() <= limit) return text;
  const std::string_view marker = limit > kMarker.size() ? kMarker : "";
  size_t end = limit - marker.size();
  while (end > 0 && U8_IS_TRAIL(text[end])) --end;
  text.resize(end);
  return text.append(marker);
}

}  // namespace clharvest
