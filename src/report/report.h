// The forms that a profile is shown in. None depends on the locale.
#pragma once

#include <string>

#include "analysis/scaling/resources.h"
#include "model/profile.h"

namespace rafter::report {

struct TextOptions {
  bool colour = false;
  bool all_rows = false;  // not only those that fit on one screen
  std::string next;       // a command to suggest in the last line
  analysis::ResourceGroups groups;
};

enum class View { roofline, objects, timeline, latency, ranks, sizes, scaling };

// The one to draw unless another is asked for.
View usual_view(const Profile& profile);

// Refuses a profile that lacks the view's data, and says how to record one.
void require_data(const Profile& profile, View view);

// The run, its hot kernels, regions and warnings. Without a run, the roofs.
std::string summary(const Profile& profile, const TextOptions& options = {});

std::string json(const Profile& profile, bool with_callers,
                 const analysis::ResourceGroups& groups = {});

// One line per kernel, node of the tree of callers, object or window.
std::string csv(const Profile& profile, bool of_callers, View view = View::roofline,
                const analysis::ResourceGroups& groups = {});

std::string caller_tree(const Profile& profile, const TextOptions& options = {});

std::string markdown_summary(const Profile& profile, const TextOptions& options);
// Whole lines of text, which stay as they are.
std::string markdown_block(const std::string& text);

std::string view_text(const Profile& profile, View view, const TextOptions& options);

enum class PictureFormat { svg, png, pdf };
std::string picture(const Profile& profile, PictureFormat format, View view = View::roofline);

}  // namespace rafter::report
