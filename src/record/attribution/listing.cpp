#include "record/attribution/listing.h"

#include <filesystem>
#include <fstream>

#include "isa/instruction.h"

namespace rafter::record {

const std::vector<std::string>& SourceFiles::lines(const std::string& file) {
  constexpr std::size_t longest_line = 400;
  const auto [entry, added] = files_.try_emplace(file);
  if (std::error_code ignored; added && std::filesystem::is_regular_file(file, ignored)) {
    std::ifstream stream(file);
    for (std::string text; std::getline(stream, text);) {
      if (text.ends_with('\r')) text.pop_back();
      entry->second.push_back(text.substr(0, longest_line));
    }
  }
  return entry->second;
}

std::optional<std::string> SourceFiles::line(const std::string& file, int number) {
  const std::vector<std::string>& all = lines(file);
  if (number < 1 || number > std::ssize(all)) return std::nullopt;
  return all[number - 1];
}

std::string disassemble(std::span<const std::uint8_t> code, std::uint64_t offset) {
  isa::Instruction instruction;
  if (offset >= code.size() || !isa::decode(code.subspan(offset), instruction)) return "(unknown)";
  ZydisFormatter formatter;
  ZydisFormatterInit(&formatter, ZYDIS_FORMATTER_STYLE_ATT);
  ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE);
  ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE,
                            ZYDIS_PADDING_DISABLED);
  char text[160] = "";
  ZydisFormatterFormatInstruction(&formatter, &instruction.info, instruction.operand,
                                  instruction.info.operand_count_visible, text, sizeof text, offset,
                                  nullptr);
  return text;
}

}  // namespace rafter::record
