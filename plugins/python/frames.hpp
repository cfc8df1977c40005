// Reads the calling thread's own Python frames, without the GIL: they cannot change while the
// thread is in C. Taking the GIL back would cost milliseconds beside a busy thread.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

namespace tracebay::python {

// A place in the program. An address can be used again, so it has three.
struct Frame {
  const void* code;
  const void* name;
  const void* file;
  std::int64_t offset;    // In its bytecode.
  std::uint64_t content;  // A hash, for generated and top-level code, which is soon freed.

  bool operator==(const Frame&) const = default;
};

class FrameReader {
public:
  // Throws "unavailable" for an interpreter whose layout is not known.
  FrameReader();

  // The innermost first. They hold for as long as the thread stays in C.
  [[nodiscard]] std::span<Frame> read(std::span<Frame> room) const;
  // "file(line): function", or empty for a frame that the interpreter has made up.
  [[nodiscard]] std::string describe(const Frame& frame) const;

  struct Layout;

private:
  [[nodiscard]] std::uint64_t content_of(const Frame& frame) const;
  [[nodiscard]] std::string text_of(const void* string) const;

  const Layout* layout_;
  const void* code_type_;
  const void* (*thread_state_)();
  int (*line_at_)(const void*, int);
  std::ptrdiff_t (*length_of_)(const void*);
  std::uint32_t (*character_at_)(const void*, std::ptrdiff_t);
};

}  // namespace tracebay::python
