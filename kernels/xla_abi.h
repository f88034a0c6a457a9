// The part of XLA's foreign function interface that the kernels use, at its version 0.3.
//
// The layouts are those of jaxlib's xla/ffi/api/c_api.h, which a test compares them with. They are
// declared here so that building gradc does not take jaxlib.
#pragma once

#include <cstddef>
#include <cstdint>

namespace xla_abi {

constexpr int kMajorVersion = 0, kMinorVersion = 3;
constexpr int kMetadataExtension = 1;
constexpr int kResourceExhausted = 8;

struct Extension {
  size_t struct_size;
  int type;
  Extension* next;
};

// Most structures begin like this.
struct Header {
  size_t struct_size;
  Extension* extension;
};

struct Version {
  Header header;
  int major_version, minor_version;
};

struct Metadata {
  size_t struct_size;
  Version version;
  uint32_t traits;
};

struct MetadataExtension {
  Extension base;
  Metadata* metadata;
};

struct Buffer {
  Header header;
  int dtype;
  void* data;
};

struct Buffers {
  Header header;
  int64_t size;
  int* types;
  Buffer** buffers;
};

struct Array {
  int dtype;
  size_t size;
  void* data;
};

struct Attributes {
  Header header;
  int64_t size;
  int* types;
  void** names;
  Array** arrays;  // In the order of their names. The kernels' attributes are all arrays.
};

struct NewError {
  Header header;
  const char* message;
  int code;
};

struct Schedule {
  Header header;
  void* context;
  void (*task)(void*);
  void* data;
};

struct CountThreads {
  Header header;
  void* context;
  int64_t* count;
};

// A call returns an error, or null.
struct Api {
  Header header;
  Version version;
  const void* internal;
  void* (*new_error)(NewError*);
  void* not_used[10];
  void* (*schedule)(Schedule*);
  void* (*count_threads)(CountThreads*);
};

struct CallFrame {
  Header header;
  const Api* api;
  void* context;
  int stage;
  Buffers arguments, results;
  Attributes attributes;
};

}  // namespace xla_abi
