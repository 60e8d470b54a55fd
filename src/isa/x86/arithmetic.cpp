#include "isa/x86/arithmetic.h"

#include <algorithm>
#include <array>
#include <initializer_list>
#include <string_view>

namespace rafter::isa::x86 {
namespace {

using enum Operation;
using enum Precision;

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

Arithmetic irregular(std::string_view name) {
  if (name == "vdpbf16ps") return {dot, bf16, 4, 32};
  if (is_one_of(name, {"vpdpbusd", "vpdpbusds"})) return {dot, int8, 8, 32};
  if (is_one_of(name, {"vpdpwssd", "vpdpwssds"})) return {dot, int8, 4, 32};
  if (is_one_of(name, {"vp4dpwssd", "vp4dpwssds"})) return {dot, int8, 16, 32};
  // A tile's "lane" is one 32-bit element of the result times one of the inner dimension.
  if (name == "tdpbf16ps") return {tile, bf16, 4, 32};
  if (is_one_of(name, {"tdpbssd", "tdpbsud", "tdpbusd", "tdpbuud"})) return {tile, int8, 8, 32};
  if (is_one_of(name, {"fadd", "faddp", "fiadd", "fsub", "fsubp", "fisub", "fsubr", "fsubrp",
                       "fisubr"})) {
    return {add, x87, 1};
  }
  if (is_one_of(name, {"fmul", "fmulp", "fimul"})) return {multiply, x87, 1};
  if (is_one_of(name, {"fdiv", "fdivp", "fidiv", "fdivr", "fdivrp", "fidivr"})) {
    return {divide, x87, 1};
  }
  if (name == "fsqrt") return {square_root, x87, 1};
  return {};
}

// The SSE and AVX mnemonics are an optional "v", a stem, "p" or "s", and the element's letter.
Arithmetic regular(std::string_view name) {
  if (name.starts_with('v')) name.remove_prefix(1);
  if (name.size() < 4) return {};
  const std::string_view suffix = name.substr(name.size() - 2);
  if (!is_one_of(suffix, {"ps", "pd", "ph", "ss", "sd", "sh"})) return {};
  std::string_view stem = name.substr(0, name.size() - 2);
  stem = stem.substr(0, stem.find_last_not_of("0123456789") + 1);

  const Precision precision = suffix[1] == 'd' ? fp64 : suffix[1] == 's' ? fp32 : fp16;
  const int element_bits = precision == fp64 ? 64 : precision == fp32 ? 32 : 16;
  const auto make = [&](Operation operation, std::uint8_t flops, int elements = 1) {
    const auto lane_bits = static_cast<std::uint8_t>(elements * element_bits);
    return Arithmetic{operation, precision, flops, suffix[0] == 'p' ? lane_bits : std::uint8_t{}};
  };
  if (is_one_of(stem, {"add", "sub", "addsub", "hadd", "hsub", "min", "max", "range"})) {
    return make(add, 1);
  }
  if (is_one_of(stem, {"mul", "rcp", "rsqrt"})) return make(multiply, 1);
  if (stem == "div") return make(divide, 1);
  if (stem == "sqrt") return make(square_root, 1);
  if (is_one_of(stem, {"fmadd", "fmsub", "fnmadd", "fnmsub", "fmaddsub", "fmsubadd"})) {
    return make(fma, 2);
  }
  if (is_one_of(stem, {"4fmadd", "4fnmadd"})) return make(fma, 8);
  if (is_one_of(stem, {"fmulc", "fcmulc"})) return make(fma, 6, 2);
  if (is_one_of(stem, {"fmaddc", "fcmaddc"})) return make(fma, 8, 2);
  if (stem == "dp") return make(dot, 0);  // its immediate chooses the products
  return {};
}

}  // namespace

Arithmetic arithmetic_of(ZydisMnemonic mnemonic) {
  static const auto table = [] {
    std::array<Arithmetic, ZYDIS_MNEMONIC_MAX_VALUE + 1> rows;
    for (std::size_t row = 0; row < rows.size(); ++row) {
      const std::string_view name = ZydisMnemonicGetString(static_cast<ZydisMnemonic>(row));
      rows[row] = irregular(name);
      if (rows[row].operation == none) rows[row] = regular(name);
    }
    return rows;
  }();
  return table[mnemonic];
}

}  // namespace rafter::isa::x86
