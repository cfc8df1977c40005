// What a program registers with NVTX. Its handles outlive sessions and forks, so nothing is freed.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>

namespace tracebay::nvtx {

struct Layout;

// Equal texts give the same pointer, which is the handle of a registered string.
const char* keep_text(std::string_view text);

class Domain {
public:
  // Equal names give the same one.
  static Domain* named(std::string_view name);
  // Null is the default domain.
  static Domain& of(Domain* handle);

  [[nodiscard]] const char* name() const { return name_; }

  void name_category(std::uint32_t category, std::string_view name);
  // Null if it has none.
  [[nodiscard]] const char* category_name(std::uint32_t category) const;

  // Gives its id, which is a new one if `id` is 0.
  std::uint64_t add_layout(std::uint64_t id, std::shared_ptr<const Layout> layout);
  [[nodiscard]] std::shared_ptr<const Layout> layout(std::uint64_t id) const;

private:
  const char* name_ = nullptr;
  std::map<std::uint32_t, const char*> categories_;
  std::map<std::uint64_t, std::shared_ptr<const Layout>> layouts_;
};

}  // namespace tracebay::nvtx
