#include "collect/places/python_path.h"

#include <algorithm>
#include <cstring>

namespace rafter::collect {
namespace {

std::string take_text(std::string_view& bytes) {
  const std::string_view text = bytes.substr(0, bytes.find('\0'));
  bytes.remove_prefix(std::min(bytes.size(), text.size() + 1));
  return std::string(text);
}

}  // namespace

std::vector<symbols::Frame> python_frames_in(std::string_view bytes) {
  std::vector<symbols::Frame> frames;
  while (bytes.size() > sizeof(int)) {
    symbols::Frame& frame = frames.emplace_back();
    std::memcpy(&frame.line, bytes.data(), sizeof frame.line);
    bytes.remove_prefix(sizeof frame.line);
    frame.name = take_text(bytes);
    frame.file = take_text(bytes);
  }
  return frames;
}

void splice_python_frames(std::string_view frames, CallPaths& paths, CallPath& path) {
  if (frames.empty() || path.frames.empty()) return;
  path.frames.resize(1);
  for (const symbols::Frame& frame : python_frames_in(frames))
    path.frames.push_back(paths.name_frame(frame));
  path.frames.push_back(symbols::unsampled);  // for the entry point that heads a complete path
  path.complete = true;
}

}  // namespace rafter::collect
