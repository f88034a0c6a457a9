// Shares a kernel's work among the threads of XLA's pool, and gives each some scratch memory.
#pragma once

#include <sys/mman.h>

#include <atomic>
#include <cstdlib>
#include <memory>
#include <new>
#include <thread>
#include <vector>

#include "simd.h"
#include "xla_abi.h"

struct Range {
  Index begin, end;

  Index size() const { return end - begin; }

  // One of `count` nearly equal parts, each of which starts at a multiple of `unit`.
  Range part(Index index, Index count, Index unit = 1) const {
    Index units = divide_up(size(), unit);
    auto edge = [&](Index i) { return std::min(begin + units * i / count * unit, end); };
    return {edge(index), edge(index + 1)};
  }

  // Calls `visit` with nearly equal parts that are no longer than `most`.
  template <class Visit>
  void for_parts(Index most, Index unit, Visit visit) const {
    Index count = divide_up(size(), most);
    for (Index index = 0; index < count; ++index) visit(part(index, count, unit));
  }
};

// Floats for the length of a scope. A thread keeps its blocks, since fresh pages are slow to touch.
class Scratch {
 public:
  explicit Scratch(Index floats) {
    if (depth == blocks.size()) blocks.emplace_back();
    Block& block = blocks[depth];
    if (block.floats < floats) block.grow(floats);
    data_ = block.data.get();
    ++depth;
  }
  Scratch(const Scratch&) = delete;
  ~Scratch() { --depth; }
  operator float*() const { return data_; }

 private:
  struct Block {
    std::unique_ptr<float, decltype(&std::free)> data{nullptr, &std::free};
    Index floats = 0;

    void grow(Index wanted) {
      constexpr Index kHugePage = 2 << 20;
      Index alignment = wanted * 4 > kHugePage / 16 ? kHugePage : 64;
      Index bytes = round_up(wanted * 4, alignment);
      floats = 0;
      data.reset(static_cast<float*>(std::aligned_alloc(alignment, bytes)));
      if (!data) throw std::bad_alloc();
#ifdef MADV_HUGEPAGE
      // On small pages, a block falls unevenly on the sets of the second-level cache.
      if (alignment == kHugePage) madvise(data.get(), bytes, MADV_HUGEPAGE);
#endif
      floats = bytes / 4;
    }
  };
  static inline thread_local std::vector<Block> blocks;
  static inline thread_local size_t depth = 0;
  float* data_;
};

class Threads {
 public:
  Threads() = default;  // The calling thread alone.

  explicit Threads(const xla_abi::CallFrame& frame) : frame_(&frame) {
    xla_abi::CountThreads request{{sizeof request, nullptr}, frame.context, &count_};
    if (frame.api->count_threads(&request) || count_ < 1) count_ = 1;
  }

  Index count() const { return count_; }

  // Calls `task(index)` for each index, and returns when all have.
  template <class Task>
  void for_each(Index tasks, Task task) const {
    if (tasks <= 1 || count_ == 1) {
      for (Index index = 0; index < tasks; ++index) task(index);
      return;
    }
    auto job = std::make_shared<Job>();
    job->tasks = tasks;
    job->task = &task;
    job->run = [](void* task, Index index) { (*static_cast<Task*>(task))(index); };
    for (Index helper = 1; helper < std::min(tasks, count_); ++helper) ask_for_help(job);
    job->work();
    // Only tasks that have started are waited for, so a pool that is busy cannot block this.
    for (int spins = 0; job->finished < tasks; ++spins) {
      spins < 4000 ? _mm_pause() : std::this_thread::yield();
    }
    if (job->lacked_memory) throw std::bad_alloc();
  }

  // Into how many tasks to cut items that each touch about `floats` floats.
  Index tasks_for(Index items, Index floats) const {
    constexpr Index kLeastFloats = 32 << 10;  // Less is done before another thread wakes.
    return std::clamp<Index>(items * floats / kLeastFloats, 1, std::min(items, 4 * count_));
  }

  template <class Task>
  void for_ranges(Index items, Index floats, Task task) const {
    Index tasks = tasks_for(items, floats);
    for_each(tasks, [&](Index index) { task(Range{0, items}.part(index, tasks)); });
  }

 private:
  struct Job {
    Index tasks;
    void* task;
    void (*run)(void*, Index);
    std::atomic<Index> started{0}, finished{0};
    std::atomic<bool> lacked_memory{false};

    void work() {
      for (Index index; (index = started++) < tasks; ++finished) {
        try {
          run(task, index);
        } catch (const std::bad_alloc&) {
          lacked_memory = true;
        }
      }
    }
  };

  // A helper may start after the job has ended, so it holds the job alive.
  void ask_for_help(const std::shared_ptr<Job>& job) const {
    using Held = std::shared_ptr<Job>;
    auto help = [](void* held) { (*std::unique_ptr<Held>(static_cast<Held*>(held)))->work(); };
    Held* held = new (std::nothrow) Held(job);
    xla_abi::Schedule request{{sizeof request, nullptr}, frame_->context, help, held};
    if (held && frame_->api->schedule(&request)) delete held;
  }

  const xla_abi::CallFrame* frame_ = nullptr;
  Index count_ = 1;
};

// Adds up `parts` arrays of `count` floats that lie one after another.
inline void add_parts(const Threads& threads, const float* from, Index parts, Index count,
                      float* to) {
  threads.for_ranges(divide_up(count, kLine), parts * kLine, [&](Range lines) {
    Index start = lines.begin * kLine;
    for_vectors(std::min(lines.end * kLine, count) - start, [&](Index i, Index lanes) {
      Vector total{};
      for (Index part = 0; part < parts; ++part) {
        total += load(from + part * count + start + i, lanes);
      }
      store(to + start + i, total, lanes);
    });
  });
}
