rafter_library(coresim rafter_model rafter_isa)
rafter_optimise(coresim)
if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  return()
endif()

# LLVM's own CMake package wants every one of its tools and libraries to be installed.
find_path(RAFTER_LLVM include/llvm/MC/MCSchedule.h HINTS /usr/lib/llvm-22 NO_DEFAULT_PATH REQUIRED)
target_include_directories(rafter_coresim SYSTEM PRIVATE ${RAFTER_LLVM}/include)
foreach(part X86Disassembler X86Desc X86Info MCDisassembler MC DebugInfoDWARFLowLevel CodeGenTypes
             BinaryFormat TargetParser Support Demangle)
  target_link_libraries(rafter_coresim PRIVATE ${RAFTER_LLVM}/lib/libLLVM${part}.a)
endforeach()
target_link_options(rafter_coresim INTERFACE -Wl,--gc-sections)
