// The protocol between a supervisor and its worker: a stream socket that
// carries protocol buffers, each after its length as four bytes in host order.
#pragma once

#include <google/protobuf/message_lite.h>

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

namespace clharvest {

// The socket's descriptor in the worker. It is apart from stdout and stderr,
// which belong to kernels and runtimes.
inline constexpr int kWorkerSocket = 3;

inline constexpr size_t kFrameHeaderBytes = sizeof(uint32_t);

inline std::string Frame(const google::protobuf::MessageLite& message) {
  const auto length = static_cast<uint32_t>(message.ByteSizeLong());
  std::string frame(kFrameHeaderBytes, '\0');
  std::memcpy(frame.data(), &length, kFrameHeaderBytes);
  message.AppendToString(&frame);
  return frame;
}

// `header` holds at least kFrameHeaderBytes.
inline size_t PayloadBytes(std::string_view header) {
  uint32_t length = 0;
  std::memcpy(&length, header.data(), kFrameHeaderBytes);
  return length;
}

}  // namespace clharvest
