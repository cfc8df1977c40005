#include <pthread.h>

#include <cmath>
#include <cstring>
#include <functional>
#include <thread>
#include <tracebay/sdk/bandwidth.hpp>
#include <tracebay/sdk/buffer_pool.hpp>
#include <tracebay/sdk/clock.hpp>
#include <tracebay/sdk/plugin_table.hpp>
#include <tracebay/sdk/record_batch.hpp>
#include <tracebay/sdk/settling.hpp>
#include <tracebay/sdk/vendor_library.hpp>

#include "tests/support/catch.hpp"

namespace tracebay::sdk {
namespace {

// A host whose sink is the address of what it has seen. A record's name is its number of values.
struct Seen {
  Seen() {
    host.emit = [](tracebay_sink sink, const tracebay_record* records, std::size_t count) {
      Seen& seen = *reinterpret_cast<Seen*>(sink);
      ++seen.batches;
      for (const tracebay_record& record : std::span(records, count)) {
        seen.values.emplace_back();
        for (const tracebay_value& value : std::span(record.values, record.name)) {
          seen.values.back().push_back(value.u);
        }
      }
      return tracebay_status{TRACEBAY_OK};
    };
    host.declare_schema = [](tracebay_sink sink, const tracebay_schema* declared) {
      reinterpret_cast<Seen*>(sink)->schema = *declared;
      return tracebay_id{7};
    };
    host.declare_track = [](tracebay_sink, const tracebay_track* track) { return track->size; };
  }

  Sink sink(std::uint64_t kinds = 0) {
    return Sink({.host = &host, .sink = reinterpret_cast<tracebay_sink>(this), .kinds = kinds});
  }

  tracebay_host host{};
  int batches = 0;
  std::string logged;
  std::vector<std::vector<std::uint64_t>> values;
  tracebay_schema schema{};
};

std::string text_of(const tracebay_message& message) { return message.text; }

TEST_CASE("work is awaited until it comes, be that before its launch") {
  AwaitedWork work;
  work.launched(1);
  work.finished(2);
  work.launched(2);
  work.launched(3);
  CHECK(work.latest_id() == 3);
  CHECK_FALSE(work.has_finished(2));
  work.finished(1);
  CHECK(work.has_finished(2));
  CHECK_FALSE(work.has_finished(3));
}

TEST_CASE("a host that cannot unwrap gets a plain clock and a warning") {
  Seen seen;
  seen.host.declare_clock = [](tracebay_sink, const char*, std::uint64_t) {
    return tracebay_id{1};
  };
  seen.host.declare_wrapping_clock = [](tracebay_sink, const char*, std::uint64_t,
                                        std::uint32_t bits) { return bits; };
  seen.host.log = [](tracebay_sink sink, std::uint32_t, const char* text) {
    reinterpret_cast<Seen*>(sink)->logged += text;
  };
  seen.host.size = sizeof seen.host;
  CHECK(seen.sink().declare_wrapping_clock("card", 1000, 32) == 32);
  CHECK(seen.logged.empty());
  seen.host.size = offsetof(tracebay_host, declare_wrapping_clock);
  CHECK(seen.sink().declare_wrapping_clock("card", 1000, 32) == 1);
  CHECK(seen.logged.find("too old to unwrap the clock \"card\"") != std::string::npos);
}

TEST_CASE("a sink fills in sizes and knows the selected kinds") {
  Seen seen;
  const Sink sink = seen.sink(TRACEBAY_KIND_BIT(TRACEBAY_KIND_COPY));
  CHECK(sink.wants(TRACEBAY_KIND_COPY));
  CHECK_FALSE(sink.wants(TRACEBAY_KIND_KERNEL));
  CHECK(sink.declare_track({.stream = 3}) == sizeof(tracebay_track));

  CHECK(sink.declare_schema({.kind = TRACEBAY_KIND_COPY,
                             .place = TRACEBAY_ON_DEVICE,
                             .clock = 9,
                             .flow = TRACEBAY_FLOW_END,
                             .shape = TRACEBAY_SHAPE_ROW},
                            {field("bytes", TRACEBAY_TYPE_UINT), bandwidth_field}) == 7);
  CHECK(seen.schema.size == sizeof(tracebay_schema));
  CHECK(seen.schema.kind == TRACEBAY_KIND_COPY);
  CHECK(seen.schema.place == TRACEBAY_ON_DEVICE);
  CHECK(seen.schema.clock == 9);
  CHECK(seen.schema.flow == TRACEBAY_FLOW_END);
  CHECK(seen.schema.shape == TRACEBAY_SHAPE_ROW);
  CHECK(seen.schema.field_count == 2);
}

TEST_CASE("a batch delivers every record with its own values, in order") {
  const std::uint32_t value_count = GENERATE(0U, 3U, 127U, 128U);
  Seen seen;
  std::vector<std::vector<std::uint64_t>> expected;
  {
    RecordBatch batch(seen.sink());
    for (std::uint64_t index = 0; index < 150; ++index) {
      batch.add({.name = value_count}, std::vector<tracebay_value>(value_count, {.u = index}));
      expected.emplace_back(value_count, index);
    }
  }
  CHECK(seen.values == expected);
  CHECK(seen.batches <= 38);
}

TEST_CASE("an empty batch makes no call") {
  Seen seen;
  RecordBatch(seen.sink()).flush();
  CHECK(seen.batches == 0);
}

TEST_CASE("a pool is bounded, and lends its lowest free buffer") {
  BufferPool pool(4096, 2);
  std::uint8_t* first = pool.lend();
  std::uint8_t* second = pool.lend();
  REQUIRE(second == first + 4096);
  CHECK(pool.lend() == nullptr);
  second[4095] = 1;

  pool.take_back(second);
  pool.take_back(first);
  CHECK_FALSE(pool.is_lent(first));
  CHECK(pool.lend() == first);
  CHECK(pool.is_lent(first));
}

TEST_CASE("a pool ignores pointers that are not its buffers") {
  BufferPool pool(4096, 1);
  const std::uint8_t* buffer = pool.lend();
  const std::uint8_t elsewhere = 0;
  for (const std::uint8_t* foreign :
       {buffer + 1, buffer + 4096, &elsewhere, static_cast<const std::uint8_t*>(nullptr)}) {
    CHECK_FALSE(pool.is_lent(foreign));
    pool.take_back(foreign);
  }
  CHECK(pool.is_lent(buffer));
}

TEST_CASE("a pool without memory lends nothing") {
  CHECK(BufferPool(std::size_t{1} << 60U, 2).lend() == nullptr);
}

TEST_CASE("a pool never lends one buffer to two threads") {
  BufferPool pool(4096, 2);
  std::array<int, 4> clashes{};
  {
    std::vector<std::jthread> threads;
    threads.reserve(clashes.size());
    for (std::uint8_t mark = 0; mark < 4; ++mark) {
      threads.emplace_back([&, mark] {
        for (int round = 0; round < 500; ++round) {
          if (std::uint8_t* buffer = pool.lend()) {
            std::memset(buffer, mark, 4096);
            clashes[mark] += std::count(buffer, buffer + 4096, mark) != 4096 ? 1 : 0;
            pool.take_back(buffer);
          }
        }
      });
    }
  }
  CHECK(clashes == std::array<int, 4>{});
}

TEST_CASE("a guard turns exceptions into a status and a message") {
  tracebay_message message{};
  CHECK(guard(&message, [] { return TRACEBAY_ARMED; }) == TRACEBAY_ARMED);
  CHECK(text_of(message).empty());
  CHECK(guard(&message, []() -> int { throw Error(TRACEBAY_UNAVAILABLE, "no card"); }) ==
        TRACEBAY_UNAVAILABLE);
  CHECK(text_of(message) == "no card");
  CHECK(guard(&message, []() -> int { throw std::length_error(std::string(5000, 'x')); }) ==
        TRACEBAY_FAILED);
  CHECK(text_of(message) == std::string(sizeof message.text - 1, 'x'));
  CHECK(guard(nullptr, []() -> int { throw 1; }) == TRACEBAY_FAILED);
}

TEST_CASE("a guard lets a thread be cancelled") {
  pthread_t thread{};
  const auto body = [](void*) -> void* {
    guard(nullptr, [] {
      pthread_cancel(pthread_self());
      pthread_testcancel();
      return TRACEBAY_OK;
    });
    return nullptr;
  };
  REQUIRE(pthread_create(&thread, nullptr, body, nullptr) == 0);
  void* result = nullptr;
  pthread_join(thread, &result);
  CHECK(result == PTHREAD_CANCELED);
}

struct Backend {
  static inline std::string calls;

  static void probe(std::uint32_t /*flags*/, std::string& library) {
    library = "libacme 0.9";
    throw Error(TRACEBAY_UNAVAILABLE, "too old");
  }
  explicit Backend(const tracebay_plugin_options& options) {
    if (options.setting_count != 0) {
      throw Error(TRACEBAY_INVALID_ARGUMENT, "bad setting");
    }
  }
  ~Backend() { calls += "destroy"; }
  tracebay_status start() { return TRACEBAY_ARMED; }
  void flush() { calls += "flush "; }
  void stop() { throw std::runtime_error("stuck"); }
};

TEST_CASE("a table made from a class passes on its results and its failures") {
  constexpr tracebay_plugin table = plugin_table<Backend>("acme", "1");
  CHECK(table.size == sizeof table);
  CHECK(table.abi_version == TRACEBAY_ABI_VERSION);
  tracebay_message library{};
  tracebay_message message{};
  CHECK(table.probe(0, &library, &message) == TRACEBAY_UNAVAILABLE);
  CHECK(text_of(library) + ", " + text_of(message) == "libacme 0.9, too old");

  void* instance = nullptr;
  tracebay_plugin_options options{.setting_count = 1};
  CHECK(table.create(&options, &instance, &message) == TRACEBAY_INVALID_ARGUMENT);
  options.setting_count = 0;
  REQUIRE(table.create(&options, &instance, &message) == TRACEBAY_OK);
  CHECK(table.start(instance, &message) == TRACEBAY_ARMED);
  CHECK(table.flush(instance, &message) == TRACEBAY_OK);
  CHECK(table.stop(instance, &message) == TRACEBAY_FAILED);
  CHECK(text_of(message) == "stuck");
  table.destroy(instance);
  CHECK(Backend::calls == "flush destroy");
}

std::string failure_of(tracebay_status status, const std::function<void()>& body) {
  tracebay_message message{};
  CHECK(guard(&message, [&] {
          body();
          return TRACEBAY_OK;
        }) == status);
  return text_of(message);
}

TEST_CASE("a vendor's library is opened from the first place that has it") {
  const std::string path = environment("SDK_TEST_LIBRARY");
  CHECK_FALSE(VendorLibrary::mapped("libsdk_vendor.so"));

  const VendorLibrary library =
      VendorLibrary::open(std::array<std::string, 2>{"/absent/a.so", path});
  CHECK(library.path() == path);
  CHECK(VendorLibrary::mapped("libsdk_vendor.so")->path() == path);
  CHECK_FALSE(mapped_path("sdk_vendor"));

  int (*function)(int) = nullptr;
  library.require(function, "vendor_double");
  CHECK(function(21) == 42);
  CHECK(library.find<void()>("vendor_triple") == nullptr);
  CHECK(failure_of(TRACEBAY_FAILED, [&] { library.require(function, "vendor_triple"); }) ==
        path + " lacks the symbol vendor_triple");
}

TEST_CASE("a library that is nowhere is unavailable, with each place that was tried") {
  const std::string failure = failure_of(TRACEBAY_UNAVAILABLE, [] {
    VendorLibrary::open(std::array<std::string, 2>{"/absent/a.so", "/absent/b.so"});
  });
  CHECK(failure.find("/absent/a.so") < failure.find("/absent/b.so"));
  CHECK(failure.find("/absent/b.so") != std::string::npos);
}

TEST_CASE("bandwidth is in GB/s, and has no value without a duration") {
  CHECK(bandwidth(4096, 1000, 3000) == 2.048);
  CHECK(std::isnan(bandwidth(200, 5, 5)));
  CHECK(std::isnan(bandwidth(200, 6, 5)));
}

TEST_CASE("the clock is in nanoseconds") {
  const auto seconds = static_cast<std::int64_t>(now_ns(CLOCK_REALTIME) / 1'000'000'000);
  CHECK(std::abs(seconds - std::time(nullptr)) < 60);
}

}  // namespace
}  // namespace tracebay::sdk
