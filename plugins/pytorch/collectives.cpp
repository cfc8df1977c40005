#include "collectives.hpp"

#include <algorithm>
#include <charconv>
#include <tracebay/sdk/sink.hpp>

namespace tracebay::pytorch {

std::vector<tracebay_arg> collective_args(Library::Texts& texts) {
  constexpr std::size_t most = 48;
  std::vector<tracebay_arg> args;
  for (auto& [key, text] : texts) {
    std::int64_t number = 0;
    const char* end = text.data() + text.size();
    if (const auto parsed = std::from_chars(text.data(), end, number);
        parsed.ec == std::errc() && parsed.ptr == end) {
      args.push_back({key.c_str(), TRACEBAY_TYPE_INT, 0, {.i = number}});
      continue;
    }
    if (text.size() >= 2 && text.starts_with('"') && text.ends_with('"')) {
      text = text.substr(1, text.size() - 2);
    }
    args.push_back(sdk::arg(key.c_str(), text.c_str()));
  }
  std::ranges::sort(args, {}, [](const tracebay_arg& arg) { return std::string_view(arg.key); });
  args.resize(std::min(args.size(), most));
  return args;
}

}  // namespace tracebay::pytorch
