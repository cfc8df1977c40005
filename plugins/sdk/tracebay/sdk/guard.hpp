// Keeps exceptions from crossing the C ABI.
#pragma once

#include <tracebay/plugin.h>
#include <unwind.h>

#include <cxxabi.h>
#include <exception>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>

namespace tracebay::sdk {

// A failure with the status that the host should see.
class Error : public std::runtime_error {
public:
  Error(tracebay_status status, const std::string& what)
      : std::runtime_error(what), status_(status) {}
  [[nodiscard]] tracebay_status status() const { return status_; }

private:
  tracebay_status status_;
};

inline void set_text(tracebay_message* message, std::string_view text) noexcept {
  if (message != nullptr) {
    message->text[text.copy(message->text, sizeof message->text - 1)] = '\0';
  }
}

// A statically linked unwinder sets itself up at its first use. Until then it aborts on a vendor's
// exception, or a thread's cancellation, that passes through the plugin's frames.
inline void prepare_for_foreign_exceptions() {
  _Unwind_Backtrace([](_Unwind_Context*, void*) { return _URC_NORMAL_STOP; }, nullptr);
}

// Runs `body`, which returns a status or nothing. An exception becomes a status and, if asked for,
// a message.
template <typename Body>
tracebay_status guard(tracebay_message* message, Body&& body) {
  try {
    if constexpr (std::is_void_v<decltype(body())>) {
      body();
      return TRACEBAY_OK;
    } else {
      return body();
    }
  } catch (const abi::__forced_unwind&) {
    throw;  // The program cancelled this thread; swallowing that aborts the process.
  } catch (const Error& error) {
    set_text(message, error.what());
    return error.status();
  } catch (const std::exception& error) {
    set_text(message, error.what());
  } catch (...) {
    set_text(message, "unknown exception");
  }
  return TRACEBAY_FAILED;
}

}  // namespace tracebay::sdk
