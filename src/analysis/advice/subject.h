// A hot row, as the rules of advice see it.
#pragma once

#include <vector>

#include "analysis/advice/advice.h"
#include "analysis/objects.h"
#include "model/roofs.h"

namespace rafter::analysis {

inline constexpr double fewest_advised_samples = 8;

// What all rows have in common.
struct Setting {
  const Profile& profile;
  const Findings& findings;
  const Device& device;
  Roofs roofs;
  std::vector<Uses> uses;  // of each kernel, with those under it
};

class Subject {
 public:
  Subject(const Setting& common, std::size_t row);

  const DataObject& object(const ObjectUse& use) const {
    return setting.profile.objects[use.object];
  }
  const Kernel* loop_around(const Kernel& kernel) const;  // null if there is none
  // Of its members that lie in a library's functions, whose names have one of the parts.
  Work work_in(std::initializer_list<std::string_view> parts) const;
  // The kernel that does most with the object.
  const Kernel& user_of(const ObjectUse& use) const;

  // The least time that the lines of one object, or of all, take to move.
  double seconds_to_move(const ObjectUse& use) const;
  double seconds_to_move() const;
  // What is left of the time when the instructions take none, and when the memory takes none.
  double memory_seconds() const;
  double core_seconds() const;
  // What the model says that lifting a limit would save; none without a model.
  double saved_without(Lifted lifted) const;
  // The line that has most to do with a cause. Null if there is none.
  const Culprit* culprit(Cause cause) const;

  // Of this row, at the place of `kernel`; or of the call, if the row is a library's.
  Advice advice(std::string id, std::string evidence, std::string change, double saved_seconds,
                const Kernel& kernel) const;
  // Likewise, at the line of that cause's culprit if it has one.
  Advice advice(std::string id, std::string evidence, std::string change, double saved_seconds,
                Cause cause) const;

  const Setting& setting;
  const Judged& judged;
  const Work& work;
  const std::vector<const Kernel*>& members;
  const Uses uses;
  const double seconds;                 // without the system's
  const std::optional<Modelled> model;  // unless it is far from the measured time
  const LeastTimes least;
  const double threads;
  // The innermost loop that does most FLOPs, or else the row's own kernel.
  const Kernel* loop = nullptr;
};

// "`a`", as the text of advice names an object.
std::string quoted(const DataObject& object);

// The rules. Those of the first kind look at one row, and the others at all.
using Found = std::vector<Advice>;
void advise_on_instructions(const Subject& row, Found& found);
void advise_on_control(const Subject& row, Found& found);
void advise_on_waiting(const Subject& row, Found& found);
void advise_on_calls(const Subject& row, Found& found);
void advise_on_copies(const Subject& row, Found& found);
void advise_on_accesses(const Subject& row, Found& found);
void advise_on_threads(const Subject& row, Found& found);
void advise_on_python(const Subject& row, Found& found);  // the only one for a line of Python
void advise_on_flags(const std::vector<Subject>& rows, Found& found);
void advise_on_allocations(const std::vector<Subject>& rows, Found& found);
void advise_on_temporaries(const std::vector<Subject>& rows, Found& found);

}  // namespace rafter::analysis
