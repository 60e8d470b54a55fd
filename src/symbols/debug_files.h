// Debug information in the forms in which it is shipped. Each function gives null if it finds none.
#pragma once

#include <memory>

#include "symbols/elf_file.h"

namespace rafter::symbols {

// The file on this machine that holds this one's symbols and debug information, by its build id or
// its debug link.
std::unique_ptr<ElfFile> find_debug_file(const ElfFile& file);

// Likewise, from the servers that the user has named in DEBUGINFOD_URLS.
std::unique_ptr<ElfFile> fetch_debug_file(const ElfFile& file);

// A copy in which the sections that zstd compressed are plain, as libdw needs them.
std::unique_ptr<ElfFile> without_zstd(const ElfFile& file);

}  // namespace rafter::symbols
