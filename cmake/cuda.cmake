# CUDA is optional, and nothing links against it. RAFTER_NVCC is set if it is there.
option(RAFTER_CUDA "Use the CUDA toolkit if there is one" ON)
if(RAFTER_CUDA AND NOT CMAKE_CROSSCOMPILING AND NOT RAFTER_FUZZ AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  find_program(RAFTER_NVCC nvcc HINTS ENV CUDA_HOME /usr/local/cuda PATH_SUFFIXES bin)
endif()
if(RAFTER_NVCC)
  file(REAL_PATH ${RAFTER_NVCC} nvcc)
  cmake_path(GET RAFTER_NVCC PARENT_PATH nvcc_folder)
  cmake_path(GET nvcc PARENT_PATH real_folder)
  find_path(RAFTER_CUPTI_INCLUDE cupti.h HINTS ${nvcc_folder}/.. ${real_folder}/.. PATH_SUFFIXES include extras/CUPTI/include)
  find_path(RAFTER_CUDA_INCLUDE cuda.h HINTS ${nvcc_folder}/.. ${real_folder}/.. PATH_SUFFIXES include)
endif()

# rafter_nvcc(OUTPUT SOURCE FLAG...)
function(rafter_nvcc output source)
  add_custom_command(OUTPUT ${output} DEPENDS ${source} VERBATIM
    COMMAND ${RAFTER_NVCC} ${ARGN} -o ${output} ${source})
endfunction()
