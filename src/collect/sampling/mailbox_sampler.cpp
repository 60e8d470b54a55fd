#include "collect/sampling/mailbox_sampler.h"

#include <algorithm>
#include <chrono>
#include <cstring>

#include "collect/facts/clock.h"
#include "collect/places/python_path.h"
#include "launch/family.h"

namespace rafter::collect {
namespace {

using wire::MessageKind;

constexpr std::size_t most_images = 4096;

double time_of(const wire::MessageHeader& header) {
  return 1e-9 * static_cast<double>(header.time_ns);
}

}  // namespace

std::size_t MailboxSampler::wanted_bytes() {
  return wire::Mailbox::bytes_for(std::max(1024U, 25 * std::thread::hardware_concurrency()));
}

MailboxSampler::MailboxSampler(std::span<std::byte> memory, Registry& registry, TimeLedger& ledger)
    : mailbox_(*reinterpret_cast<wire::Mailbox*>(memory.data())),
      slots_(mailbox_.slots(), (memory.size() - sizeof(wire::Mailbox)) / sizeof(wire::Slot)),
      registry_(registry),
      catalog_(registry.catalog),
      paths_(registry.paths),
      ledger_(ledger) {
  mailbox_.slot_count = slots_.size();
  drainer_ = std::jthread([this](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      std::this_thread::sleep_for(std::chrono::milliseconds(8));
      drain();
    }
  });
}

void MailboxSampler::drain() {
  const std::lock_guard lock(mutex_);
  for (wire::Slot& slot : slots_) {
    // Senders take the lowest that is free, so none beyond this has been used either.
    if (slot.state == wire::SlotState::free && slot.header.thread == 0) break;
    if (slot.state != wire::SlotState::full) continue;
    pending_.push_back(
        {slot.header,
         {slot.data.data(), std::min<std::size_t>(slot.header.size, slot.data.size())}});
    slot.state = wire::SlotState::free;
  }
}

void MailboxSampler::receive_mappings(const Message& message) {
  Image& image = images_[message.header.image];
  image.process = message.header.process;
  image.unread_maps += message.data;
  std::uint32_t& current = current_images_[image.process];
  current = std::max(current, message.header.image);
  // Its role is read anew, and at once, while it still lives.
  if (kill(image.process, 0) == 0) registry_.ranks.forget(image.process);
  registry_.ranks.of_process(image.process);
}

AddressSpace& MailboxSampler::space_of(Image& image) {
  if (!image.unread_maps.empty()) image.space.read(std::exchange(image.unread_maps, {}), catalog_);
  image.space.belong_to(image.process, catalog_);
  return image.space;
}

const AddressSpace* MailboxSampler::space_of(int process) {
  const auto current = current_images_.find(process);
  return current == current_images_.end() ? nullptr : &space_of(images_[current->second]);
}

CallPath MailboxSampler::path_of(const Message& message) {
  const wire::MessageHeader& header = message.header;
  Image& image = images_[header.image];
  symbols::Registers registers;
  std::ranges::copy(header.registers, registers.begin());
  std::string_view stack = message.data;
  const std::string_view python =
      stack.substr(stack.size() - std::min<std::size_t>(stack.size(), header.python_bytes));
  if (header.python_bytes != 0) stack = {};
  // By now the stack of an allocation is another.
  const int thread = header.kind == MessageKind::allocation ? 0 : header.thread;
  CallPath path = unwind(catalog_, space_of(image), registers, stack, thread);
  // The path may lead through code that was loaded after the process last described itself.
  const double now = launch::monotonic_seconds();
  if (!path.complete && (python.empty() || path.frames.empty()) &&
      now - image.refreshed > (path.frames.empty() ? 0.005 : 0.2) &&
      current_images_.try_emplace(header.process, header.image).first->second == header.image) {
    image.refreshed = now;
    image.process = header.process;
    image.unread_maps = launch::read_process_file(header.thread, "maps");
    path = unwind(catalog_, space_of(image), registers, stack, thread);
  }
  splice_python_frames(python, paths_, path);
  return path;
}

PlacedPath MailboxSampler::place(const Message& message) {
  if (message.header.python == wire::PythonState::unknown_version) {
    registry_.warn({"python-version",
                    "There are no Python lines: Rafter reads those of CPython 3.10 to 3.15, "
                    "built with the interpreter lock. Use one of them."});
  }
  PlacedPath path = paths_.place(path_of(message));
  const Regions::Place place =
      registry_.regions.place(mailbox_.regions, message.header.whereabouts);
  path.region = place.region;
  path.place = static_cast<int>(message.header.place);
  path.selected = path.selected || place.selected;
  return path;
}

Sample MailboxSampler::progress_of(const wire::MessageHeader& header) {
  wire::MessageHeader& last = last_readings_[header.thread];
  if (last.process != header.process) last = {};
  Sample sample{.process = header.process,
                .thread = header.thread,
                .time = time_of(header),
                .family = header.family};
  if (header.cpu_ns < last.cpu_ns) return sample;
  const double seconds = seconds_between(last.cpu_ns, header.cpu_ns);
  sample.overhead_seconds =
      std::min(seconds, seconds_between(last.overhead_ns, header.overhead_ns) +
                            seconds_between(last.traced_ns, header.traced_ns));
  sample.cpu_seconds = seconds - sample.overhead_seconds;
  sample.system_seconds = std::min(seconds, seconds_between(last.system_ns, header.system_ns));
  sample.page_faults = static_cast<double>(header.page_faults - last.page_faults);
  if (books_time_ && last.time_ns != 0 && header.sleeps == last.sleeps)
    ledger_.note_queued(header.thread, time_of(last), sample.time - seconds);
  last = header;
  if (header.kind == MessageKind::thread_end) last.overhead_ns = last.traced_ns = 0;
  return sample;
}

// A tick stands for the time since the last, but for what Rafter's own clocks have taken out.
void MailboxSampler::receive_tick(const Message& message) {
  const wire::MessageHeader& header = message.header;
  const std::optional<PlacedPath> path =
      header.kind == MessageKind::time_sample ? std::optional(place(message)) : std::nullopt;
  if (path && header.is_uncounted && ledger_.covers(time_of(header))) uncounted_.insert(path->leaf);
  if (!books_time_) return;
  if (windows_ != nullptr && !header.is_uncounted && registry_.ranks.of_process(header.process))
    windows_->add_tick(header, path && path->spinning);
  Sample sample = progress_of(header);
  if (path && header.is_tracing) {
    // Of a burst, only the time in the kernel is as long as it is natively.
    Sample traced = sample;
    traced.is_traced = true;
    traced.system_seconds = traced.cpu_seconds =
        std::min(sample.system_seconds, sample.overhead_seconds);
    traced.overhead_seconds -= traced.cpu_seconds;
    traced.samples = 2 * traced.cpu_seconds > sample.overhead_seconds ? 1 : 0;
    ledger_.add(traced, *path);
    sample = {sample.process, sample.thread, sample.time - sample.overhead_seconds,
              sample.cpu_seconds};
    return ledger_.extend(sample);
  }
  if (header.kind == MessageKind::own_time)
    sample.overhead_seconds += std::exchange(sample.cpu_seconds, 0);
  sample.system_seconds = path ? std::min(sample.system_seconds, sample.cpu_seconds) : 0;
  if (header.is_counting) sample.doubtful_seconds = sample.cpu_seconds;
  path ? ledger_.add(sample, *path) : ledger_.extend(sample);
}

void MailboxSampler::receive(const Message& message) {
  const wire::MessageHeader& header = message.header;
  const bool has_time =
      header.kind == MessageKind::time_sample || header.kind == MessageKind::own_time ||
      header.kind == MessageKind::clocked_time || header.kind == MessageKind::thread_end;
  if (header.kind != MessageKind::mappings && !has_time &&
      !registry_.ranks.of_process(header.process))
    return;
  switch (header.kind) {
    case MessageKind::mappings:
      return receive_mappings(message);
    case MessageKind::allocation: {
      std::vector<symbols::CodeAddress> frames = path_of(message).frames;
      // Python's frames have replaced the allocator's caller, who is at the top of the stack.
      if (std::uint64_t caller = 0; header.python_bytes != 0 && !frames.empty() &&
                                    message.data.size() >= header.python_bytes + sizeof caller) {
        std::memcpy(&caller, message.data.data(), sizeof caller);
        if (const auto found = space_of(images_[header.image]).locate(caller - 1))
          frames.insert(frames.begin() + 1, *found);
      }
      frames.resize(std::min<std::size_t>(frames.size(), 40));
      allocations_[static_cast<wire::ObjectId>(header.work)] = std::move(frames);
      return;
    }
    case MessageKind::counts:
      if (ledger_.has_begun(time_of(header))) windows_->add_counts(header, message.data);
      return;
    case MessageKind::window_end:
      if (ledger_.has_begun(time_of(header))) return windows_->end_window(header);
      return windows_->pass_over(header);
    case MessageKind::thread_found:
      last_readings_[header.thread] = header;
      if (windows_ != nullptr) windows_->pass_over(header);
      return;
    case MessageKind::thread_end: {
      Sample sample = progress_of(header);
      sample.system_seconds = std::min(sample.system_seconds, sample.cpu_seconds);
      if (books_time_) ledger_.end_thread(sample);
      if (header.thread != header.process) last_readings_.erase(header.thread);
      return;
    }
    case MessageKind::time_sample:
    case MessageKind::own_time:
    case MessageKind::clocked_time:
      return receive_tick(message);
    case MessageKind::work_sample: {
      const PlacedPath path = place(message);
      large_blocks_.look(header, message.data, space_of(images_[header.image]));
      if (!path.selected || !ledger_.covers(time_of(header))) return;
      paths_.nodes()[path.id].work += static_cast<double>(header.work);
      return registry_.contexts.add_work(header.context, path, static_cast<double>(header.work));
    }
    case MessageKind::call_context:
      return registry_.contexts.describe(header.context, place(message),
                                         static_cast<wire::ContextId>(header.work));
    case MessageKind::large_block:
      return large_blocks_.add(header, message.data);
    case MessageKind::path:
      if (ledger_.covers(time_of(header)))
        modelling_->add_path(header, message.data, space_of(images_[header.image]));
      return;
    case MessageKind::running:
    case MessageKind::simulating: {
      const symbols::CodeAddress at = space_of(images_[header.image])
                                          .locate(header.registers.back())
                                          .value_or(symbols::unsampled);
      if (windows_ != nullptr)
        windows_->add_tick(
            header, catalog_[at.module].is_of_mpi() || catalog_[at.module].is_spin_wait(at.offset));
      const double seconds = progress_of(header).cpu_seconds;
      if (!ledger_.covers(time_of(header))) return;
      Pace& pace = pace_[at];
      (header.kind == MessageKind::running ? pace.running : pace.simulating) += seconds;
      return;
    }
  }
}

void MailboxSampler::collect(bool last) {
  if (last) drainer_ = {};
  drain();
  std::vector<Message> messages;
  {
    const std::lock_guard lock(mutex_);
    messages.swap(pending_);
  }
  std::ranges::sort(messages, {}, [](const Message& message) {
    return std::pair(message.header.kind != MessageKind::mappings, message.header.time_ns);
  });
  for (const Message& message : messages) receive(message);
  // A process that outlives its entry has its mappings read again.
  while (images_.size() > most_images) {
    const auto& [number, image] = *images_.begin();
    if (current_images_[image.process] <= number) current_images_.erase(image.process);
    if (kill(image.process, 0) != 0) last_readings_.erase(image.process);
    images_.erase(images_.begin());
  }
}

}  // namespace rafter::collect
