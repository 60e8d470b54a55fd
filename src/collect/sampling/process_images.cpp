#include "collect/sampling/process_images.h"

#include "launch/family.h"

namespace rafter::collect {

void ProcessImages::read(int process) {
  const std::vector<pid_t> threads = launch::threads_of(process);
  if (threads.empty()) return;
  images_[process].threads = static_cast<int>(threads.size());
  images_[process].space.read(launch::read_process_file(threads.front(), "maps"), catalog_);
}

void ProcessImages::follow(const PerfEvent& event) {
  using Kind = PerfEvent::Kind;
  if (event.kind == Kind::mapping) {
    images_[event.process].space.map(
        event.begin, event.begin + event.size,
        symbols::Catalog::address(catalog_.module_at(event.bytes),
                                  event.bytes.starts_with('[') ? 0 : event.offset));
  } else if (event.kind == Kind::fork && event.process == event.parent) {
    ++images_[event.process].threads;
  } else if (event.kind == Kind::fork) {
    images_[event.process] = {images_[event.parent].space};
  } else if (event.kind == Kind::exec) {
    images_[event.process] = {};
  } else if (event.kind == Kind::exit && --images_[event.process].threads <= 0) {
    images_.erase(event.process);
    return;
  }
  if (event.kind == Kind::mapping || event.kind == Kind::fork)
    images_[event.process].space.belong_to(event.process, catalog_);
}

const AddressSpace* ProcessImages::find(int process) const {
  const auto image = images_.find(process);
  return image == images_.end() ? nullptr : &image->second.space;
}

}  // namespace rafter::collect
