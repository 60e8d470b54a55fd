// Names objects as their programmers do.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "attribute/code/listing.h"
#include "collect/counting/object_tally.h"
#include "collect/places/call_paths.h"

namespace rafter::attribute {

class Namer {
 public:
  Namer(symbols::Catalog& catalog, const collect::CallPaths& paths,
        const std::vector<collect::FoundObject>& all);

  // Tells it of an object before any is named, so that it knows which classes hold just one array.
  void learn(const collect::FoundObject& object);
  // Its name, kind and place.
  DataObject operator()(const collect::FoundObject& object);

  // Source files that were changed after the build, and so gave no names.
  const std::set<std::string>& changed_files() const { return changed_; }

 private:
  struct Caller {
    symbols::Frame frame;
    symbols::CodeAddress address;
  };

  // A variable or a member, with the line that names it.
  struct Word {
    std::string text;
    Caller caller;
    std::string owner;  // the class, if a method names it as its own member
  };

  bool is_library(symbols::CodeAddress address);
  std::vector<Caller> callers_in_source(const collect::FoundObject& object);
  std::span<const std::string> lines_of(const Caller& caller);
  int ordinal_of(const Caller& caller);
  // From the block outwards, to the variable that the user knows it by.
  const std::vector<Word>& words_for(const collect::FoundObject& object);
  DataObject heap_object(const collect::FoundObject& object);

  symbols::Catalog& catalog_;
  const collect::CallPaths& paths_;
  SourceFiles sources_;
  std::set<std::string> changed_;
  std::map<std::string, std::set<std::string>> members_;                  // by class
  std::map<std::vector<symbols::CodeAddress>, std::vector<Word>> words_;  // by path
  std::map<symbols::CodeAddress, wire::ObjectId> first_made_;  // by each call on any path
};

}  // namespace rafter::attribute
