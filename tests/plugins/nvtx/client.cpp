// Uses NVTX through its real headers, and holds the backend's declarations against them.
#include <nvtx3/nvToolsExt.h>
#include <nvtx3/nvToolsExtPayload.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <string_view>
#include <thread>

#include "plugins/nvtx/api.hpp"

namespace {

namespace api = tracebay::nvtx::api;

static_assert(sizeof(api::Attributes) == sizeof(nvtxEventAttributes_t));
static_assert(offsetof(api::Attributes, message) == offsetof(nvtxEventAttributes_t, message));
static_assert(api::Attributes::extended == NVTX_PAYLOAD_TYPE_EXT);
static_assert(sizeof(api::Data) == sizeof(nvtxPayloadData_t));
static_assert(sizeof(api::Entry) == sizeof(nvtxPayloadSchemaEntry_t));
static_assert(api::Entry::is_message == NVTX_PAYLOAD_ENTRY_FLAG_EVENT_MESSAGE);
static_assert(api::Entry::is_hidden == NVTX_PAYLOAD_ENTRY_FLAG_HIDE);
static_assert(offsetof(api::Schema, id) == offsetof(nvtxPayloadSchemaAttr_t, schemaId));
static_assert(api::Schema::has_id == NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_SCHEMA_ID);
static_assert(offsetof(api::Enum, id) == offsetof(nvtxPayloadEnumAttr_t, schemaId));
static_assert(api::Enum::has_id == NVTX_PAYLOAD_ENUM_ATTR_FIELD_SCHEMA_ID);
static_assert(sizeof(api::EnumValue) == sizeof(nvtxPayloadEnum_t));
static_assert(api::first_dynamic_schema == NVTX_PAYLOAD_SCHEMA_ID_DYNAMIC_START);
static_assert(offsetof(api::Extension, segments) == offsetof(nvtxExtModuleInfo_t, segments));

nvtxEventAttributes_t named(const char* name) {
  return {.version = NVTX_VERSION,
          .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
          .messageType = NVTX_MESSAGE_TYPE_ASCII,
          .message = {.ascii = name}};
}

void ranges() {
  nvtxNameOsThreadA(static_cast<std::uint32_t>(gettid()), "main loop");
  nvtxDomainHandle_t domain = nvtxDomainCreateW(L"solver");
  nvtxDomainNameCategoryA(domain, 4, "setup");
  nvtxEventAttributes_t event = named(nullptr);
  event.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
  event.message.registered = nvtxDomainRegisterStringA(domain, "registered");
  event.category = 4;
  event.payloadType = NVTX_PAYLOAD_TYPE_INT32;
  event.payload.iValue = -5;

  // The two domains cross.
  const std::array depths{nvtxRangePushA("first"),
                          nvtxDomainRangePushEx(domain, &event),
                          nvtxRangePushW(L"wide \u00e9\U0001F600"),
                          nvtxRangePop(),
                          nvtxRangePop(),
                          nvtxDomainRangePop(domain),
                          nvtxRangePop()};
  for (const int depth : depths) {
    std::printf("%d ", depth);
  }
  event = named("mark");
  event.category = 9;
  event.payloadType = NVTX_PAYLOAD_TYPE_FLOAT;
  event.payload.fValue = 1.5;
  nvtxMarkEx(&event);
  std::thread(nvtxRangeEnd, nvtxRangeStartA("started")).join();
}

void payloads() {
  nvtxDomainHandle_t domain = nvtxDomainCreateA("d");
  const std::array<nvtxPayloadEnum_t, 2> colours{{{"red", 1}, {"green", 2}}};
  const nvtxPayloadEnumAttr_t colour{.fieldMask = NVTX_PAYLOAD_ENUM_ATTR_FIELD_ENTRIES |
                                                  NVTX_PAYLOAD_ENUM_ATTR_FIELD_NUM_ENTRIES |
                                                  NVTX_PAYLOAD_ENUM_ATTR_FIELD_SIZE,
                                     .entries = colours.data(),
                                     .numEntries = colours.size(),
                                     .sizeOfEnum = 4};
  const struct {
    std::int8_t small;
    double ratio;
    std::array<char, 3> code;
    std::uint32_t colour;
    const char* title;
    std::uint16_t secret;
    std::array<int, 2> pair;
  } values{-3, 0.25, {'a', 'b', 'c'}, 2, "titled", 1, {}};
  const std::array<nvtxPayloadSchemaEntry_t, 8> entries{{
      {0, NVTX_PAYLOAD_ENTRY_TYPE_INT8, "small"},
      {0, NVTX_PAYLOAD_ENTRY_TYPE_DOUBLE, "ratio"},
      {0, NVTX_PAYLOAD_ENTRY_TYPE_CSTRING, "code", nullptr, 3},
      {0, nvtxPayloadEnumRegister(domain, &colour), "colour"},
      {NVTX_PAYLOAD_ENTRY_FLAG_EVENT_MESSAGE, NVTX_PAYLOAD_ENTRY_TYPE_CSTRING},
      {NVTX_PAYLOAD_ENTRY_FLAG_HIDE, NVTX_PAYLOAD_ENTRY_TYPE_UINT16, "secret"},
      {NVTX_PAYLOAD_ENTRY_FLAG_ARRAY_FIXED_SIZE, NVTX_PAYLOAD_ENTRY_TYPE_INT, "pair", nullptr, 2},
  }};
  const nvtxPayloadSchemaAttr_t schema{
      .fieldMask = NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_TYPE | NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_ENTRIES,
      .type = NVTX_PAYLOAD_SCHEMA_TYPE_STATIC,
      .entries = entries.data()};
  const nvtxPayloadData_t whole{nvtxPayloadSchemaRegister(domain, &schema), sizeof values, &values};
  const std::uint64_t count = 7;
  const nvtxPayloadData_t late{NVTX_PAYLOAD_ENTRY_TYPE_UINT64, sizeof count, &count};
  nvtxRangePushPayload(domain, &whole, 1);
  nvtxRangePopPayload(domain, &late, 1);
  const nvtxPayloadData_t cut{whole.schemaId, 1, &values};
  nvtxMarkPayload(domain, &cut, 1);
}

void deep() {
  for (int depth = 0; depth < 515; ++depth) {
    nvtxRangePushA("nested");
  }
  while (nvtxRangePop() > 0) {
  }
}

void forked() {
  nvtxRangePushA("parent");
  if (fork() == 0) {
    nvtxMarkA("helper");
    nvtxRangePop();
    return;
  }
  wait(nullptr);
  nvtxRangePop();
}

}  // namespace

int main(int /*count*/, char** words) {
  const std::string_view mode = words[1];
  (mode == "ranges" ? ranges : mode == "payloads" ? payloads : mode == "deep" ? deep : forked)();
}
