#include "core/trace/export/batch_writer.hpp"

#include <algorithm>
#include <condition_variable>
#include <cstdint>
#include <exception>
#include <mutex>
#include <utility>

#include "core/support/parallel.hpp"

namespace tracebay::exporting {
namespace {

// Reading and writing each take one thread at a time, so more would only wait.
constexpr std::size_t max_threads = 8;
// A trace this short is not worth a thread.
constexpr std::uint64_t batches_done_alone = 4;

// Each thread reads, formats and writes whole batches, which so stay in its cache.
class BatchWriter {
public:
  BatchWriter(timeline::Timeline& input, const std::function<Formatter()>& make_formatter,
              OutputFile& file, const timeline::Progress& progress)
      : input_(input), make_formatter_(make_formatter), file_(file), progress_(progress) {}

  void run() {
    input_.rewind();
    if (work(batches_done_alone)) {
      const auto helpers =
          start_helpers(std::min(usable_cores(), max_threads) - 1, [this] { work(UINT64_MAX); });
      work(UINT64_MAX);
    }
    if (failure_) {
      std::rethrow_exception(failure_);
    }
  }

private:
  // Returns whether batches may be left.
  bool work(std::uint64_t limit) {
    try {
      const Formatter format = make_formatter_();
      timeline::Batch batch;
      OutputFile::Piece piece;
      for (std::uint64_t done = 0; done < limit; ++done) {
        std::uint64_t turn = 0;
        if (!read(batch, turn)) {
          return false;
        }
        file_.prepare(format(batch), piece);
        if (!write(piece, turn, batch.progress)) {
          return false;
        }
      }
      return true;
    } catch (...) {
      const std::scoped_lock lock(writing_);
      failure_ = failure_ ? failure_ : std::current_exception();
      turn_changed_.notify_all();
      return false;
    }
  }

  bool read(timeline::Batch& batch, std::uint64_t& turn) {
    const std::scoped_lock lock(reading_);
    if (!std::exchange(readable_, false)) {
      return false;  // It has ended, or has thrown.
    }
    turn = next_turn_++;
    return readable_ = input_.next(batch);
  }

  bool write(const OutputFile::Piece& piece, std::uint64_t turn, double progress) {
    std::unique_lock lock(writing_);
    turn_changed_.wait(lock, [&] { return turn == current_turn_ || failure_; });
    if (failure_) {
      return false;
    }
    file_.append(piece);
    if (progress_) {
      progress_(progress);
    }
    ++current_turn_;
    lock.unlock();
    turn_changed_.notify_all();
    return true;
  }

  timeline::Timeline& input_;
  const std::function<Formatter()>& make_formatter_;
  OutputFile& file_;
  const timeline::Progress& progress_;

  std::mutex reading_;
  bool readable_ = true;
  std::uint64_t next_turn_ = 0;

  std::mutex writing_;
  std::condition_variable turn_changed_;
  std::uint64_t current_turn_ = 0;
  std::exception_ptr failure_;
};

}  // namespace

void write_batches(timeline::Timeline& input, const std::function<Formatter()>& make_formatter,
                   OutputFile& file, const timeline::Progress& progress) {
  BatchWriter(input, make_formatter, file, progress).run();
}

}  // namespace tracebay::exporting
