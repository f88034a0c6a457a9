// One call of a kernel by XLA: its buffers, its settings and its threads.
#pragma once

#include "threads.h"
#include "xla_abi.h"

class Call {
 public:
  explicit Call(const xla_abi::CallFrame& frame) : threads(frame), frame_(frame) {}

  // Null for an optional operand that was left out at the end.
  template <class T = float>
  const T* operand(Index index) const {
    bool is_given = index < frame_.arguments.size;
    return is_given ? static_cast<const T*>(frame_.arguments.buffers[index]->data) : nullptr;
  }

  float* result(Index index = 0) const {
    return static_cast<float*>(frame_.results.buffers[index]->data);
  }

  Bounds bounds() const { return {numbers()[0], numbers()[1]}; }
  float number(Index index) const { return numbers()[2 + index]; }

  // A structure of nothing but `Index` fields, in the order in which Python lists them.
  template <class Settings>
  const Settings& settings() const {
    return *static_cast<const Settings*>(frame_.attributes.arrays[1]->data);
  }

  const Threads threads;

 private:
  const float* numbers() const {
    return static_cast<const float*>(frame_.attributes.arrays[0]->data);
  }

  const xla_abi::CallFrame& frame_;
};

// Answers XLA's question for the version, or else runs the kernel. Returns an error, or null.
inline void* handle(const xla_abi::CallFrame* frame, void (*kernel)(const Call&)) {
  using namespace xla_abi;
  if (Extension* extension = frame->header.extension;
      extension && extension->type == kMetadataExtension) {
    Metadata* metadata = reinterpret_cast<MetadataExtension*>(extension)->metadata;
    metadata->version = {{sizeof(Version), nullptr}, kMajorVersion, kMinorVersion};
    metadata->traits = 0;
    return nullptr;
  }
  try {
    kernel(Call(*frame));
    return nullptr;
  } catch (const std::bad_alloc&) {
    NewError error{{sizeof error, nullptr}, "a kernel ran out of memory", kResourceExhausted};
    return frame->api->new_error(&error);
  }
}
