#include "core/host/session/steps.hpp"

#include <array>
#include <charconv>

#include "core/host/session/thread_spans.hpp"

namespace tracebay::session::steps {
namespace {

// A step that begins or ends in a pause only takes its number. This stands for such a start.
constexpr std::uint64_t unrecorded = 1;

std::atomic<bool> program_has_steps{false};
std::atomic<std::uint64_t> marked_at{0};
std::atomic<std::uint64_t> marked_count{0};

class Step {
public:
  Step(std::uint64_t number, std::uint16_t source) {
    char* digits = text_.data() + prefix.copy(text_.data(), prefix.size());
    annotation = {.kind = TRACEBAY_KIND_RANGE,
                  .shape = TRACEBAY_SHAPE_SLICE,
                  .name = {text_.data(), std::to_chars(digits, text_.end(), number).ptr},
                  .source = source};
  }
  Step(const Step&) = delete;
  Step& operator=(const Step&) = delete;

  [[nodiscard]] std::size_t size() const { return capture::annotation_size(annotation.name); }

  capture::Annotation annotation{};

private:
  static constexpr std::string_view prefix = capture::step_prefix;

  std::array<char, prefix.size() + 20> text_{};
};

}  // namespace

bool begin(const capture::WriteTurn& turn, std::uint64_t number) {
  program_has_steps.store(true, std::memory_order_relaxed);
  end(turn);
  turn.capture().board().set_step(number);
  if (turn.capture().is_paused()) {
    return true;
  }
  const Step step(number, capture::host_source);
  turn.producer().spans.step = spans::open_record(turn, step.annotation, step.size());
  return turn.producer().spans.step != 0;
}

void end(const capture::WriteTurn& turn) {
  capture::OpenSpans& open = turn.producer().spans;
  if (spans::Span* step = open.step != 0 ? open.find(TRACEBAY_SCOPE_RANGE, open.step) : nullptr) {
    spans::close(turn, *step, capture::ticks());
    turn.capture().count_step();
  }
  open.step = 0;
}

void mark(const capture::WriteTurn& turn, std::uint16_t source, std::uint32_t edge) {
  const std::uint64_t now = capture::ticks();
  capture::Capture& capture = turn.capture();
  const std::uint64_t start = marked_at.exchange(capture.window().is_paused() ? unrecorded : now);
  if (program_has_steps) {
    return;
  }
  if (edge == TRACEBAY_STEP_ENDS && start != 0) {
    const Step step(marked_count++, source);
    if (start != unrecorded && !capture.window().is_paused()) {
      spans::write_whole(turn, step.annotation, step.size(), spans::new_id(turn), start, now);
      capture.count_step();
    }
    if (capture.window().is_paused()) {
      marked_at = unrecorded;
    }
  }
  capture.board().set_step(marked_count);
}

void reset() {
  program_has_steps = false;
  marked_at = 0;
  marked_count = 0;
}

}  // namespace tracebay::session::steps
