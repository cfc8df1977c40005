#include "core/trace/tables/arrow/stream.hpp"

#include <cerrno>
#include <exception>
#include <optional>
#include <string>
#include <utility>

#include "core/support/text.hpp"

namespace tracebay::tables {
namespace {

struct StreamState {
  Columns specimen;
  NextRow next_row;
  Columns rows;
  std::optional<std::string> error;

  static StreamState& of(ArrowArrayStream* stream) {
    return *static_cast<StreamState*>(stream->private_data);
  }

  // A stream that has failed stays so: reading on would skip rows.
  template <typename Action>
  int attempt(Action action) {
    try {
      if (!error) {
        action();
      }
    } catch (const std::exception& fault) {
      error = printable(fault.what());
    }
    return error ? EIO : 0;
  }

  void next_batch(ArrowArray& out) {
    while (!rows.full() && next_row(rows)) {
      rows.end_row();
    }
    out = {};
    if (!rows.empty()) {
      rows.export_rows(out);
    }
  }
};

}  // namespace

ArrowArrayStream arrow_stream(Columns specimen, NextRow next_row) {
  return {.get_schema =
              [](ArrowArrayStream* stream, ArrowSchema* out) {
                StreamState& state = StreamState::of(stream);
                return state.attempt([&] { state.specimen.export_schema(*out); });
              },
          .get_next =
              [](ArrowArrayStream* stream, ArrowArray* out) {
                StreamState& state = StreamState::of(stream);
                return state.attempt([&] { state.next_batch(*out); });
              },
          .get_last_error = [](ArrowArrayStream* stream) -> const char* {
            const std::optional<std::string>& error = StreamState::of(stream).error;
            return error ? error->c_str() : nullptr;
          },
          .release =
              [](ArrowArrayStream* stream) {
                delete &StreamState::of(stream);
                stream->release = nullptr;
              },
          .private_data = new StreamState{std::move(specimen), std::move(next_row)}};
}

}  // namespace tracebay::tables
