file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(rafter ${sources})
set_target_properties(rafter PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${RAFTER_BIN_DIR})
target_compile_definitions(rafter PRIVATE RAFTER_VERSION="${PROJECT_VERSION}")
target_compile_options(rafter PRIVATE -O1)
target_link_libraries(rafter PRIVATE
  rafter_model
  $<TARGET_NAME_IF_EXISTS:rafter_machine>
  $<TARGET_NAME_IF_EXISTS:rafter_record>
  $<TARGET_NAME_IF_EXISTS:rafter_store>
  $<TARGET_NAME_IF_EXISTS:rafter_report>)
add_dependencies(product rafter)
