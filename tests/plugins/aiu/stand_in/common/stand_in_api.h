// The part of the stand-in that all layouts share. Its names and signatures are those that IBM's
// published clients use. Except for AIUPTI_SUCCESS, its numbers are invented.
#pragma once

#include <cstddef>
#include <cstdint>

enum AIUpti_ResultTypes { AIUPTI_SUCCESS = 0, AIUPTI_ERROR = 9 };

struct AIUpti_Activity {
  std::uint8_t kind;
};

using AIUpti_RequestBuffer = void (*)(std::uint8_t**, std::size_t*, std::size_t*);
using AIUpti_CompleteBuffer = void (*)(std::uint8_t*, std::size_t, std::size_t);

AIUpti_ResultTypes aiuptiActivityRegisterCallbacks(AIUpti_RequestBuffer, AIUpti_CompleteBuffer);
AIUpti_ResultTypes aiuptiActivityEnable(AIUpti_ActivityKind);
AIUpti_ResultTypes aiuptiActivityDisable(AIUpti_ActivityKind);
AIUpti_ResultTypes aiuptiFlushAllActivities();
AIUpti_ResultTypes aiuptiActivityGetNextRecord(std::uint8_t*, std::size_t, AIUpti_Activity**);
AIUpti_ResultTypes aiuptiActivityGetNumDroppedRecords(std::size_t*);
