#include "frames.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <string_view>
#include <tracebay/sdk/guard.hpp>
#include <tracebay/sdk/python.hpp>
#include <tracebay/sdk/utf8.hpp>

namespace tracebay::python {

// Offsets in bytes. `none` where a version lacks the member.
struct FrameReader::Layout {
  static constexpr int none = -1;

  std::string_view version;
  int top;                              // In the thread's state.
  int inner_top;                        // In what that points to, if it is not yet the frame.
  int previous, code, position, owner;  // In a frame.
  int bytecode, name, file;             // In a code object.
};

namespace {

using Layout = FrameReader::Layout;
constexpr int none = Layout::none;

constexpr std::array layouts{
    Layout{"3.10.", 24, none, 24, 32, 96, none, none, 112, 104},
    Layout{"3.11.", 56, 8, 48, 32, 56, 69, 184, 128, 112},
    Layout{"3.12.", 56, 0, 8, 0, 56, 70, 192, 128, 112},
    Layout{"3.13.", 72, none, 8, 0, 56, 70, 200, 128, 112},
    Layout{"3.14.", 72, none, 8, 0, 56, 74, 208, 128, 112},
};

constexpr int type_at = 8;
constexpr char first_owner_of_no_code = 3;
constexpr std::uintptr_t tag_bits = 3;

template <typename Member = const char*>
Member at(const void* object, int offset) {
  Member member{};
  std::memcpy(static_cast<void*>(&member), static_cast<const char*>(object) + offset,
              sizeof member);
  return member;
}

template <typename Type>
void need(Type*& symbol, const char* name) {
  symbol = sdk::python_symbol<Type>(name);
  if (symbol == nullptr) {
    throw sdk::Error(TRACEBAY_UNAVAILABLE, std::string("this Python lacks ") + name);
  }
}

const Layout* layout_of_this_python() {
  const char* (*get_version)() = nullptr;
  need(get_version, "Py_GetVersion");
  const std::string_view version = get_version();
  const auto* layout = std::ranges::find_if(
      layouts, [&](const Layout& known) { return version.starts_with(known.version); });
  if (layout == layouts.end()) {
    throw sdk::Error(TRACEBAY_UNAVAILABLE, "they can be read in Python 3.10 to 3.14, and this is " +
                                               std::string(version.substr(0, version.find(' '))));
  }
  if (sdk::python_symbol<void>("_Py_DecRefShared") != nullptr ||
      sdk::python_symbol<void>("_Py_RefTotal") != nullptr) {
    throw sdk::Error(TRACEBAY_UNAVAILABLE, "this is a free-threaded or a debug build of Python");
  }
  return layout;
}

}  // namespace

FrameReader::FrameReader() : layout_(layout_of_this_python()) {
  need(code_type_, "PyCode_Type");
  need(thread_state_, "PyGILState_GetThisThreadState");
  need(line_at_, "PyCode_Addr2Line");
  need(length_of_, "PyUnicode_GetLength");
  need(character_at_, "PyUnicode_ReadChar");
}

std::span<Frame> FrameReader::read(std::span<Frame> room) const {
  const Layout& layout = *layout_;
  const void* state = thread_state_();
  const char* frame = state != nullptr ? at(state, layout.top) : nullptr;
  if (frame != nullptr && layout.inner_top != none) {
    frame = at(frame, layout.inner_top);
  }
  std::size_t count = 0;
  for (; frame != nullptr && count < room.size(); frame = at(frame, layout.previous)) {
    if (layout.owner != none && at<char>(frame, layout.owner) >= first_owner_of_no_code) {
      continue;
    }
    const char* code = at(frame, layout.code);
    code -= reinterpret_cast<std::uintptr_t>(code) & tag_bits;
    if (code != nullptr && at(code, type_at) == code_type_) {
      Frame& found = room[count++];
      found = {code, at(code, layout.name), at(code, layout.file),
               layout.bytecode == none ? std::int64_t{2} * at<int>(frame, layout.position)
                                       : at(frame, layout.position) - (code + layout.bytecode)};
      found.content = content_of(found);
    }
  }
  return room.first(count);
}

std::uint64_t FrameReader::content_of(const Frame& frame) const {
  const auto starts_with = [&](const void* string, char first) {
    return length_of_(string) != 0 && character_at_(string, 0) == static_cast<std::uint32_t>(first);
  };
  if (starts_with(frame.file, '/') && !starts_with(frame.name, '<')) [[likely]] {
    return 0;
  }
  constexpr std::ptrdiff_t telling = 24;  // Characters at the end of a text.
  auto hash = static_cast<std::uint64_t>(line_at_(frame.code, static_cast<int>(frame.offset)));
  for (const void* string : {frame.file, frame.name}) {
    const std::ptrdiff_t length = length_of_(string);
    for (auto index = std::max<std::ptrdiff_t>(length - telling, 0); index < length; ++index) {
      hash = (hash * 0x100000001b3) ^ character_at_(string, index);
    }
  }
  return hash;
}

std::string FrameReader::describe(const Frame& frame) const {
  const int line = line_at_(frame.code, static_cast<int>(frame.offset));
  return line <= 0 ? ""
                   : text_of(frame.file) + "(" + std::to_string(line) + "): " + text_of(frame.name);
}

// Python's own conversion would allocate, which needs the GIL.
std::string FrameReader::text_of(const void* string) const {
  std::string text;
  for (std::ptrdiff_t index = 0, length = length_of_(string); index < length; ++index) {
    sdk::append_utf8(text, character_at_(string, index));
  }
  return text;
}

}  // namespace tracebay::python
