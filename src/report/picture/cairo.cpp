#include <cairo-pdf.h>
#include <cairo.h>
#include <fontconfig/fontconfig.h>

#include <array>
#include <memory>
#include <stdexcept>

#include "base/install.h"
#include "report/picture/scene.h"

namespace rafter::report {
namespace {

using Surface = std::unique_ptr<cairo_surface_t, void (*)(cairo_surface_t*)>;
using Context = std::unique_ptr<cairo_t, void (*)(cairo_t*)>;

cairo_status_t append(void* bytes, const unsigned char* data, unsigned length) {
  static_cast<std::string*>(bytes)->append(data, data + length);
  return CAIRO_STATUS_SUCCESS;
}

void check(cairo_status_t status) {
  if (status != CAIRO_STATUS_SUCCESS) throw std::runtime_error(cairo_status_to_string(status));
}

void use_colour(cairo_t* cairo, Colour colour) {
  cairo_set_source_rgb(cairo, (colour >> 16) / 255.0, (colour >> 8 & 255) / 255.0,
                       (colour & 255) / 255.0);
}

// Unhinted, so that a text is equally wide in every format.
// The bundle brings its own, for machines that have none.
bool use_own_fonts() {
  const std::filesystem::path folder = data_file("fonts");
  if (!std::filesystem::exists(folder)) return false;
  FcConfig* fonts = FcConfigCreate();
  for (const std::filesystem::path& file : std::filesystem::directory_iterator(folder))
    FcConfigAppFontAddFile(fonts, reinterpret_cast<const FcChar8*>(file.c_str()));
  return FcConfigSetCurrent(fonts) == FcTrue;
}

double choose_font(cairo_t* cairo, const Text& text) {
  [[maybe_unused]] static const bool has_own_fonts = use_own_fonts();
  cairo_font_options_t* options = cairo_font_options_create();
  cairo_font_options_set_hint_metrics(options, CAIRO_HINT_METRICS_OFF);
  cairo_set_font_options(cairo, options);
  cairo_font_options_destroy(options);
  cairo_select_font_face(cairo, font_family, CAIRO_FONT_SLANT_NORMAL,
                         text.bold ? CAIRO_FONT_WEIGHT_BOLD : CAIRO_FONT_WEIGHT_NORMAL);
  cairo_set_font_size(cairo, text.size);
  cairo_text_extents_t extents;
  cairo_text_extents(cairo, text.text.c_str(), &extents);
  return extents.x_advance;
}

void draw(cairo_t* cairo, const Stroke& line) {
  constexpr std::array<double, 2> dashes{5, 3};
  cairo_set_dash(cairo, dashes.data(), line.dashed ? 2 : 0, 0);
  cairo_set_line_width(cairo, line.width);
  use_colour(cairo, line.colour);
  cairo_move_to(cairo, line.from.x, line.from.y);
  cairo_line_to(cairo, line.to.x, line.to.y);
  cairo_stroke(cairo);
}

void draw(cairo_t* cairo, const Polygon& polygon) {
  cairo_new_path(cairo);
  for (const Point& corner : polygon.corners) cairo_line_to(cairo, corner.x, corner.y);
  cairo_close_path(cairo);
  use_colour(cairo, polygon.fill);
  cairo_fill_preserve(cairo);
  use_colour(cairo, polygon.edge);
  cairo_set_line_width(cairo, 1);
  cairo_stroke(cairo);
}

void draw(cairo_t* cairo, const Text& text) {
  cairo_translate(cairo, text.at.x, text.at.y);
  cairo_rotate(cairo, text.angle);
  cairo_move_to(cairo, -text.anchor * choose_font(cairo, text), 0);
  use_colour(cairo, text.colour);
  cairo_show_text(cairo, text.text.c_str());
}

void draw_scene(const Surface& surface, const Scene& scene, double scale) {
  const Context context(cairo_create(surface.get()), cairo_destroy);
  cairo_t* cairo = context.get();
  cairo_scale(cairo, scale, scale);
  use_colour(cairo, 0xffffff);
  cairo_paint(cairo);
  for (const auto& shape : scene.shapes) {
    cairo_save(cairo);
    std::visit([&](const auto& known) { draw(cairo, known); }, shape);
    cairo_restore(cairo);
  }
  check(cairo_status(cairo));
}

}  // namespace

double drawn_width(const Text& text) {
  const Surface surface(cairo_image_surface_create(CAIRO_FORMAT_A8, 1, 1), cairo_surface_destroy);
  const Context context(cairo_create(surface.get()), cairo_destroy);
  return choose_font(context.get(), text);
}

std::string to_png(const Scene& scene) {
  constexpr double scale = 2;
  const Surface surface(
      cairo_image_surface_create(CAIRO_FORMAT_RGB24, static_cast<int>(scale * scene.width),
                                 static_cast<int>(scale * scene.height)),
      cairo_surface_destroy);
  draw_scene(surface, scene, scale);
  std::string bytes;
  check(cairo_surface_write_to_png_stream(surface.get(), append, &bytes));
  return bytes;
}

std::string to_pdf(const Scene& scene) {
  std::string bytes;
  const Surface surface(
      cairo_pdf_surface_create_for_stream(append, &bytes, scene.width, scene.height),
      cairo_surface_destroy);
  draw_scene(surface, scene, 1);
  cairo_surface_finish(surface.get());
  check(cairo_surface_status(surface.get()));
  return bytes;
}

}  // namespace rafter::report
