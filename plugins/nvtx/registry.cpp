#include "registry.hpp"

#include <set>
#include <tracebay/sdk/fork_safe.hpp>
#include <utility>

#include "api.hpp"

namespace tracebay::nvtx {
namespace {

struct Registered {
  std::set<std::string, std::less<>> texts;
  std::map<const char*, Domain> domains;
  std::uint64_t next_layout = api::first_dynamic_schema;
};

// It also guards the members of each domain.
using Registry = sdk::ForkSafe<Registered>;

}  // namespace

const char* keep_text(std::string_view text) {
  const Registry registry;
  const auto known = registry->texts.find(text);
  return (known != registry->texts.end() ? known : registry->texts.emplace(text).first)->c_str();
}

Domain* Domain::named(std::string_view name) {
  const char* kept = keep_text(name);
  const Registry registry;
  const auto [entry, is_new] = registry->domains.try_emplace(kept);
  if (is_new) {
    entry->second.name_ = kept;
  }
  return &entry->second;
}

Domain& Domain::of(Domain* handle) {
  static auto* const by_default = new Domain;
  return handle != nullptr ? *handle : *by_default;
}

void Domain::name_category(std::uint32_t category, std::string_view name) {
  const char* kept = keep_text(name);
  const Registry registry;
  categories_[category] = kept;
}

const char* Domain::category_name(std::uint32_t category) const {
  const Registry registry;
  const auto found = categories_.find(category);
  return found != categories_.end() ? found->second : nullptr;
}

std::uint64_t Domain::add_layout(std::uint64_t id, std::shared_ptr<const Layout> layout) {
  const Registry registry;
  id = id != 0 ? id : registry->next_layout++;
  layouts_[id] = std::move(layout);
  return id;
}

std::shared_ptr<const Layout> Domain::layout(std::uint64_t id) const {
  const Registry registry;
  const auto found = layouts_.find(id);
  return found != layouts_.end() ? found->second : nullptr;
}

}  // namespace tracebay::nvtx
